"""Sparse sums for a number: terms are added one at a time, each the one that best explains what is left."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from errbound.models.additive import LinearRule, Term
from errbound.models.code import Vocabulary
from errbound.models.condition import Condition, Value
from errbound.models.monotone import Directions
from errbound.models.typical import typical_number
from errbound.search import tuning
from errbound.search.scans import Singles
from errbound.support.arrays import Numbers, Positions
from errbound.support.digits import roundings, shortest_between
from errbound.tables.rows import Rows

# What each row asks to be added to its total, given the totals so far. It is the slope of a loss whose curvature is
# at most about 1.
Pull = Callable[[Numbers], Numbers]

# Outside this range a square could vanish or overflow. Tests still serve such a column.
_TINY, _HUGE = 1e-100, 1e100
# A term must have this share of its variance left, once those in the sum are allowed for.
_LEAST_NEW, _LEAST_NEW_OF_A_COLUMN = 1e-3, 0.03
_MOST_DOUBLINGS = 30


class Terms:
    """Every term that a sum may have, with a weight of 1, and its standardised `values` in each row.

    A number is held within about the range that was seen. Otherwise one odd cell could give any prediction at all.
    """

    def __init__(self, rows: Rows, vocabularies: Sequence[Vocabulary], directions: Directions) -> None:
        kinds = [own for each in vocabularies for own in _kinds_of_term(rows, each)]
        self.terms = [term for own in kinds for term in own]
        self.costs = np.array([math.log(len(own)) for own in kinds for _ in own])
        names = [str(term.amount.column) for term in self.terms]
        self.columns = np.unique(names, return_inverse=True)[1]
        self.signs = np.array([_sign(rows, each, directions) for each in self.terms])
        self.is_test = np.array([term.value is None for term in self.terms], np.bool_)
        self.values: Singles = np.empty((len(names), rows.n_rows), np.float32)
        self.is_broad = self.is_test.copy()
        self.means, self.spreads = np.zeros((2, len(names)))
        for place, term in enumerate(self.terms):
            own = term.amount.factors(rows)
            self.means[place], self.spreads[place] = own.mean(), own.std() or 1.0
            if term.value is not None:
                self.is_broad[place] = np.isin(own, term.value.caps).mean() < 1 - tuning.SHARE_ON_BROAD_SLOPE
            self.values[place] = (own - self.means[place]) / self.spreads[place]

    def rule(self, start: float, chosen: Positions, weights: Numbers, precision: float) -> LinearRule:
        """Write a sum of standardised terms in the columns' own units. No rounding moves it by over `precision`."""
        terms = []
        for place, weight in zip(chosen.tolist(), (weights / self.spreads[chosen]).tolist(), strict=True):
            if own := rounded(weight, precision / self.spreads[place]):
                terms.append(Term(0, own, self.terms[place].value, self.terms[place].tests))
                start -= own * self.means[place]
        return LinearRule((rounded(float(start), precision),), tuple(terms))


def rounded(number: float, precision: float) -> float:
    return next(each for each in roundings(number) if abs(each - number) <= precision)


def _kinds_of_term(rows: Rows, vocabulary: Vocabulary) -> Iterator[list[Term]]:
    """List a column's terms, by kind. The more there are of a kind, the more one of them must gain."""
    name, categories, cuts = vocabulary.column, vocabulary.categories, vocabulary.thresholds

    def tests(conditions: Iterator[Condition]) -> list[Term]:
        return [Term(0, 1.0, None, (each,)) for each in conditions]

    if vocabulary.has_missing:
        yield tests(iter([Condition(name, "missing")]))
    groups = [categories[at:] for at in range(1, len(categories))] if vocabulary.is_ordered else zip(categories)
    yield tests(Condition(name, "in", None, tuple(group)) for group in groups)
    yield tests(Condition(name, ">", cut) for cut in cuts)
    if len(cuts) > 1 and rows.columns[name].kind == "number" and len(present := rows.finite(name)):
        least, most, usual = float(present.min()), float(present.max()), typical_number(present)
        if least < most and _TINY < max(-least, most) < _HUGE:
            room = tuning.ROOM_PAST_RANGE * (most - least)
            low = 0.0 if 0 <= least <= room else 0.0 - shortest_between(room / 10 - least, room - least)
            high = shortest_between(most + room / 10, most + room)
            yield [Term(0, 1.0, Value(name, usual, low, high))]
            spans = [span for cut in cuts if low < cut < high for span in ((low, cut), (cut, high))]
            yield [Term(0, 1.0, Value(name, usual, *span)) for span in spans]


def _sign(rows: Rows, term: Term, directions: Directions) -> int:
    """Give the sign that a term's weight must have, or 0. Each term that is on its column's scale rises with it."""
    column = rows.columns[str(term.amount.column)]
    is_off_scale = any(test.op == "missing" or (test.categories and column.specials) for test in term.tests)
    return 0 if is_off_scale else directions.get(column.name, 0)


class Sum(NamedTuple):
    """A `start`, and the `weights` of some `chosen` terms."""

    start: float
    chosen: Positions
    weights: Numbers

    def totals(self, terms: Terms, rows: Positions) -> Numbers:
        totals: Numbers = self.start + self.weights @ terms.values[np.ix_(self.chosen, rows)]
        return totals


def grow_sums(
    terms: Terms,
    rows: Positions,
    weights: Numbers,
    pull: Pull,
    start: float,
    most: int,
    *,
    price: float,
    is_spread: bool,
) -> list[Sum]:
    """Give the sums of 0, 1, 2 and more terms on these rows, until no term gains its `price` in nats.

    This is orthogonal least squares on the rows' pulls. Each term keeps to its sign, unless the sum `is_spread`.
    That takes only broad terms, since a slope could carry it far out on the strength of a few rows.
    """
    roots = np.sqrt(weights / weights.sum())
    scaled = terms.values[:, rows] * roots.astype(np.float32)
    basis, triangle = np.zeros((most + 1, len(rows))), np.eye(most + 1)
    basis[0], totals = roots, np.full(len(rows), start)
    left = (whole := np.einsum("ij,ij->i", scaled, scaled) - (scaled @ roots.astype(np.float32)) ** 2).copy()
    signs, n_draws = terms.signs * (not is_spread), weights.sum() ** 2 / (weights @ weights)
    # So that no term rests on a row or two.
    is_open = whole > tuning.FEWEST_IN_TERM / len(rows) / terms.spreads.clip(1e-3, 1) ** 2 * terms.is_test + 1e-6
    is_open &= terms.is_broad | (not is_spread)
    chosen, sums, before = list[int](), list[Sum](), left
    while True:
        own = basis[: len(chosen) + 1]
        totals = _refitted(totals, own, roots, pull)
        start, *found = solve_triangular(triangle[: len(own), : len(own)], own @ (totals * roots))
        if (signs[chosen] * found < 0).any():
            # The last term turned another against its direction, so it is taken back.
            chosen.pop()
            left, totals = before, sums[-1].totals(terms, rows)
        elif len(sums) == len(chosen):
            sums.append(Sum(float(start), np.array(chosen, np.intp), np.array(found)))
        if len(chosen) == most or not len(left):
            return sums
        own, pulls = basis[: len(chosen) + 1], pull(totals) * roots
        slopes, is_new = (
            scaled @ (pulls - own @ pulls @ own).astype(np.float32),
            ~np.isin(terms.columns, terms.columns[chosen]),
        )
        gains = n_draws * slopes**2 / (left.clip(1e-9) * (pulls @ pulls + 1e-12)) / 2
        gains -= terms.costs + is_new * math.log(terms.columns.max() + 1)
        gains[
            ~is_open | (left < whole * np.where(is_new, _LEAST_NEW_OF_A_COLUMN, _LEAST_NEW)) | (signs * slopes < 0)
        ] = -np.inf
        if not gains[best := int(gains.argmax())] > price:
            return sums
        line, at = terms.values[best, rows] * roots, len(own)
        triangle[:at, at] = own @ line
        triangle[at, at] = np.linalg.norm(line := line - triangle[:at, at] @ own)
        basis[at], is_open[best], before = line / triangle[at, at], False, left
        left = left - (scaled @ basis[at].astype(np.float32)) ** 2
        chosen.append(best)


def _refitted(totals: Numbers, basis: Numbers, roots: Numbers, pull: Pull) -> Numbers:
    """Descend along the basis. Pulls are capped, so where rows are far off a step is doubled while that helps."""
    for _ in range(tuning.MOST_REFITS):
        slopes = basis @ (pulls := pull(totals) * roots)
        move = slopes @ basis / roots
        if slopes @ slopes <= tuning.SETTLED * (pulls @ pulls):
            return totals + move
        for _ in range(_MOST_DOUBLINGS):
            if (pull(totals + 2 * move) * roots) @ (move * roots) <= 0:
                break
            move *= 2
        totals = totals + move
    return totals


def robust_pull(numbers: Numbers, scales: Numbers) -> Pull:
    """Pull towards each number, but by no more than its row's scale. That is Huber's loss."""
    return lambda totals: (numbers - totals).clip(-scales, scales)


def size_pull(sizes: Numbers) -> Pull:
    """Pull a logarithm towards that of the mean size, as in a gamma model, but with no row counting for too much."""
    return lambda totals: (sizes * np.exp(-totals.clip(-300, 300))).clip(max=tuning.MOST_SIZE_PULL) - 1
