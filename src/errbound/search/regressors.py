"""Choosing a regressor by validation: its family, scale and size, and then its spread and the balance of its ends."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace as amend

from errbound.models.additive import LinearRule
from errbound.models.intervals import IntervalModel, Part
from errbound.models.monotone import Directions
from errbound.search import tuning
from errbound.search.grid import find_vocabularies
from errbound.search.number_terms import Sum, Terms, grow_sums, robust_pull, size_pull
from errbound.search.number_trees import NumberBooster, grow_number_trees
from errbound.search.training import Training
from errbound.support.arrays import Numbers, Positions
from errbound.support.digits import shortest_between
from errbound.tables.rows import Rows

_MOST_PLACES, _MOST_DIGITS, _FENCE = 100, 9, 3
# Over a narrower range than this ratio, a product is all but a sum.
_NARROW = 1.5
# The shares of the misses that may fall below the interval.
_SHARES_BELOW = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.0)


class Rung(NamedTuple):
    """A model that could be trained: its `size`, the `totals` of rows that were held out, and how to `train` it."""

    size: float
    is_log: bool
    totals: Numbers
    train: Callable[[], Sequence[Part]]


class Regressor(NamedTuple):
    """A `model`, with the `points` and `spreads` that validation gave each of the `rows`."""

    model: IntervalModel
    rows: Positions
    points: Numbers
    spreads: Numbers


class _Scale(NamedTuple):
    """The `numbers` as a search sees them, how much each row counts, and the `turns` of their losses."""

    is_log: bool
    numbers: Numbers
    weights: Numbers
    turns: Numbers


class RegressorSearch:
    """Rows with true `numbers`. Those of one of the `draws` share a weight, and a fold."""

    def __init__(self, rows: Rows, numbers: Numbers, draws: Positions, directions: Directions) -> None:
        self._exact, (least, most) = numbers, np.quantile(numbers, (0.01, 0.99))
        if room := _FENCE * (most - least):
            # A few wild values would otherwise be all that a mean error showed.
            numbers = numbers.clip(least - room, most + room)
        self._rows, self._numbers, self._directions = rows, numbers, directions
        self._most_places = _places_for(float(np.abs(numbers).max()) * 10.0**-_MOST_DIGITS)
        self._weights = 1 / np.bincount(draws)[draws]
        self._vocabularies = find_vocabularies(rows, tuning.NUMBER_THRESHOLDS, for_code=False)
        n_terms = sum(3 * len(each.thresholds) + len(each.categories) + 1 for each in self._vocabularies)
        # The draws are in random order, so the first of them will do for the search of a large table.
        self.rows = np.arange(min(rows.n_rows, max(1000, tuning.MOST_TERM_CELLS // max(1, n_terms))))
        self._terms = Terms(rows.take(self.rows), self._vocabularies, directions)
        self._all_folds = draws % tuning.NUMBER_FOLDS
        folds = self._all_folds[self.rows]
        self.folds = [(np.flatnonzero(folds != each), np.flatnonzero(folds == each)) for each in np.unique(folds)]
        self.folds = self.folds if len(self.folds) > 1 else [(self.rows, self.rows)]
        positive, error = numbers[numbers > 0], float(np.abs(numbers - np.median(numbers)).mean())
        low = float(np.quantile(positive, 0.25)) if 0 < len(positive) < len(numbers) else 0.0
        self._frame = IntervalModel(
            parts=(LinearRule((0.0,), ()),),
            shift=(1.0 if (self._exact % 1 == 0).all() and low < 5 else shortest_between(low / 2, low)) if low else 0.0,
            is_never_negative=bool(self._exact.min() >= 0),
            point_places=_places_for(error * 1e-4),
            places=0,
        )

    def rungs(self, families: Collection[str], size: int) -> Iterator[Rung]:
        """Try these families on each scale. A readable one has at most this `size`."""
        can_be_log = self._frame.is_never_negative and self._numbers.max() > _NARROW * self._numbers.min()
        best = list[tuple[float, _Scale, Rung]]()
        for scale in map(self._scale, (False, True)[: 1 + can_be_log]):
            longest = (
                max(size, tuning.MOST_LARGE_TERMS) if "boosting" in families else size if "linear" in families else 0
            )
            sums = list(self._sums(scale, longest))
            yield from sums[: 1 + size * ("linear" in families)]
            best.append((self.error(own := min(sums, key=self.error)), scale, own))
            if "tree" in families and not scale.is_log and not self._directions:
                yield from self._trees(scale, size)
        if "boosting" in families and self._vocabularies:
            yield from self._boosted(*min(best, key=lambda each: each[0])[1:])

    def outside(self, train: Callable[[Positions], Part]) -> Rung:
        """Try a model that is trained by other means."""
        totals = np.empty(len(self.rows))
        for taught, held in self.folds:
            totals[held] = train(taught).scores(self._rows.take(held), 1)[:, 0]
        return Rung(math.inf, False, totals, lambda: [train(np.arange(self._rows.n_rows))])

    def error(self, rung: Rung) -> float:
        """Give the mean absolute error in validation, which is infinite if any prediction is lacking."""
        errors = np.abs(self._points(rung) - self._numbers[self.rows])
        return float(np.nan_to_num(np.average(errors, weights=self._weights[self.rows]), nan=np.inf, posinf=np.inf))

    def _points(self, rung: Rung) -> Numbers:
        with np.errstate(all="ignore"):
            points: Numbers = amend(self._frame, is_log=rung.is_log).point_from(rung.totals)
        return points

    def _scale(self, is_log: bool) -> _Scale:
        """Find how large each row's error is likely to be, from a first rough model. Hard rows then count for less."""
        every = np.log(self._numbers + self._frame.shift) if is_log else self._numbers
        numbers, weights, middle = every[self.rows], self._weights[self.rows], float(np.median(every))
        turns = np.full(len(numbers), np.abs(numbers - middle).mean() or 1.0)
        grow = partial(grow_sums, self._terms, self.rows, weights, price=tuning.PRICE_OF_SPREAD_TERM)
        totals = grow(robust_pull(numbers, turns), middle, 10, is_spread=False)[-1].totals(self._terms, self.rows)
        sizes = np.abs(numbers - totals) + 0.02 * turns
        spread = grow(size_pull(sizes), math.log(sizes.mean()), 4, is_spread=True)[-1].totals(self._terms, self.rows)
        turns = np.exp(spread).clip(sizes.mean() / 5, sizes.mean() * 5)
        # An error in a logarithm costs as much as the number is large.
        costs = np.exp(tuning.POWER_OF_COST * (totals - middle).clip(-3, 3)) if is_log else 1.0
        return _Scale(is_log, every, weights * costs / turns * turns.mean(), tuning.HUBER * turns)

    def _sums(self, scale: _Scale, most: int) -> Iterator[Rung]:
        def grow(rows: Positions, size: int) -> list[Sum]:
            numbers = scale.numbers[rows]
            pull, start = robust_pull(numbers, scale.turns[rows]), float(np.median(numbers))
            return grow_sums(self._terms, rows, scale.weights[rows], pull, start, size, price=0.0, is_spread=False)

        def train(size: int) -> list[Part]:
            return [self._terms.rule(*grow(self.rows, size)[-1], tuning.NUMBER_PRECISION * float(scale.turns.mean()))]

        paths = [grow(taught, most) for taught, _ in self.folds]
        for size in range(max(map(len, paths))):
            totals = np.empty(len(self.rows))
            for path, (_, held) in zip(paths, self.folds, strict=True):
                totals[held] = path[min(size, len(path) - 1)].totals(self._terms, held)
            yield Rung(size, scale.is_log, totals, partial(train, size))

    def _trees(self, scale: _Scale, most: int) -> Iterator[Rung]:
        def grow(rows: Positions, size: int) -> list[Part]:
            precision = tuning.NUMBER_PRECISION * float(scale.turns.mean())
            trees = grow_number_trees(self._terms, rows, scale.numbers[rows], self._weights[rows], size, precision)
            return list(trees) or [LinearRule((float(np.median(scale.numbers[rows])),), ())]

        paths = [(grow(taught, most), held, self._rows.take(held)) for taught, held in self.folds]
        for size in range(1, 1 + min(most, max(len(path) for path, *_ in paths))):
            totals = np.empty(len(self.rows))
            for path, held, rows in paths:
                totals[held] = path[min(size, len(path)) - 1].scores(rows, 1)[:, 0]
            yield Rung(size, False, totals, partial(lambda size: grow(self.rows, size)[-1:], size))

    def _boosted(self, scale: _Scale, additive: Rung) -> Iterator[Rung]:
        """Boost trees, and blend them with the best sum in several proportions."""
        n_rows, start = self._rows.n_rows, float(np.median(scale.numbers))
        training = Training.of(self._rows, np.zeros(n_rows, np.int32), self._weights, 1, self._vocabularies)
        if not (booster := NumberBooster(replace(training, directions=self._directions))).inputs.width:
            return
        stages = np.empty((tuning.NUMBER_ROUNDS // 20, len(self.rows)))

        def boost(weights: Numbers, n_rounds: int) -> Iterator[Numbers]:
            return booster.boost(scale.numbers, weights, np.full(n_rows, start), n_rounds, tuning.NUMBER_DEPTH)

        for _, held in self.folds:
            weights = self._weights * ((self._all_folds != self._all_folds[held[0]]) | (len(self.folds) == 1))
            for at, totals in enumerate(boost(weights, tuning.NUMBER_ROUNDS)):
                stages[at // 20, held] = totals[held]

        def train(n_rounds: int, share: float) -> list[Part]:
            (rule,) = additive.train()
            assert isinstance(rule, LinearRule)
            terms = tuple(amend(term, weight=term.weight * (1 - share)) for term in rule.terms)
            for _ in boost(self._weights, n_rounds):
                pass
            rules: list[Part] = [LinearRule((rule.starts[0] * (1 - share),), terms)] if share < 1 else []
            return [*rules, booster.ensemble(start, share)]

        for at, totals in enumerate(stages, 1):
            for share in (1.0, 0.8, 0.6, 0.4, 0.2):
                blend = share * totals + (1 - share) * additive.totals
                yield Rung(math.inf, scale.is_log, blend, partial(train, 20 * at, share))

    def finished(self, rung: Rung, most: int, share: float, side: Literal["upper", "lower"] | None) -> Regressor:
        """Train a rung. Its spread has at `most` so many terms, and its reaches hold about this `share` of the rows."""
        points, numbers, weights = self._points(rung), self._numbers[self.rows], self._weights[self.rows]
        points = np.where(np.isfinite(points), points, np.median(numbers))
        error = float(np.abs(numbers - points).mean()) or float(np.abs(numbers).max()) * 1e-6 or 1.0
        point_places = min(self._most_places, _places_for(error / 500))
        places = next((at for at in range(point_places) if (self._exact.round(at) == self._exact).all()), point_places)
        model = amend(
            self._frame, parts=tuple(rung.train()), is_log=rung.is_log, point_places=point_places, places=places
        )
        points, sizes = points.round(point_places), np.abs(numbers - points) + 0.02 * error

        def spread(power: float) -> tuple[float, IntervalModel, Numbers]:
            bases = ((points + model.shift) ** power if power else np.ones(len(points))).clip(1e-3 * error**power)
            pull, start = size_pull(sizes / bases), math.log((sizes / bases).mean())
            found = grow_sums(
                self._terms, self.rows, weights, pull, start, most, price=tuning.PRICE_OF_SPREAD_TERM, is_spread=True
            )[-1]
            own = amend(model, power=power, spread=self._terms.rule(*found, 0.01))
            spreads = own.spread_from(own.spread.scores(self._rows.take(self.rows), 1)[:, 0], points).clip(1e-3 * error)
            return float(weights @ (np.log(spreads) + sizes / spreads)) + 2 * own.spread.size, own, spreads

        _, model, spreads = min(
            map(spread, (0.0, 0.5, 1.0) if model.is_never_negative else (0.0,)), key=lambda each: each[0]
        )
        scores, largest = (numbers - points) / spreads, float(spreads.max())
        model = amend(
            model,
            most=shortest_between(1.5 * numbers.max(), 2 * numbers.max()) if model.is_log else None,
            most_spread=shortest_between(largest, 1.5 * largest) if model.spread.terms else None,
        )

        def reaching(share_below: float) -> IntervalModel:
            low, high = np.quantile(scores, [(1 - share) * share_below, 1 - (1 - share) * (1 - share_below)]).tolist()
            least = 0.05 * max(-low, high, 0.2)
            return amend(model, below=max(-low, least), above=max(high, least))

        def width(each: IntervalModel) -> float:
            _, lower, upper = each.around(points, spreads)
            return float(weights @ (upper - lower))

        if side is not None:
            model = amend(model, below=None if side == "upper" else 1.0, above=None if side == "lower" else 1.0)
        else:
            model = min(map(reaching, _SHARES_BELOW), key=width)
        return Regressor(model, self.rows, points, spreads)


def _places_for(size: float) -> int:
    """Count the decimals that show a difference of this size."""
    return int(np.clip(-math.floor(math.log10(size or 1)), 0, _MOST_PLACES))
