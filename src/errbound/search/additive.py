"""Scorecards and linear rules, both rounded from one path of sparse logistic models.

A scorecard takes the smallest whole numbers that keep the fit. A linear rule is put back in the columns' units, in few
digits. Weights are rounded one by one, and those that remain make up for each change (Babai's method):
a change d to a weight of variance v adds d^2 / (2 v) to the loss. The first weight, the intercept, is left unrounded.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from errbound.models.additive import Item, LinearRule, Scorecard, Term
from errbound.models.condition import Value
from errbound.search import tuning
from errbound.search.conjunctions import BinTests
from errbound.search.number_features import NumberFeature
from errbound.search.path import Additive, LogisticTotal, additive_path
from errbound.search.shortlist import Feature, FeatureSearch, Menu
from errbound.search.training import Tests, Training
from errbound.support.arrays import Mask, Numbers
from errbound.support.compilation import lean_kernel
from errbound.support.digits import roundings

# The starts, and for each item its tests, its label and its points.
_Points = tuple[list[int], list[tuple[BinTests, int, int]]]


def learn_scorecards(training: Training, sizes: Sequence[int], *, max_tests: int, ridge: float) -> list[Scorecard]:
    """For each of the rising `sizes`, a scorecard with at most that many tests, and up to `max_tests` in an item."""
    search = FeatureSearch(training, Menu(max_tests))

    @cache
    def printable(tests: BinTests) -> Tests:
        conditions = search.tests.printable(tests)
        return training.tidied(conditions, training.everywhere()) if len(tests) > 1 else conditions

    cards: dict[int, Scorecard] = {}
    path = additive_path(search, sizes, ridge=ridge, least_price=tuning.PATH_LEAST_PRICE)
    for model in path:
        if id(model) not in cards:
            starts, points = _smallest_points(model, training)
            items = [Item(printable(tests), label, each) for tests, label, each in points]
            items.sort(key=lambda item: (item.label, [(test.column, test.threshold or 0) for test in item.tests]))
            cards[id(model)] = Scorecard(tuple(starts), tuple(items))
    return [cards[id(model)] for model in path]


def _smallest_points(model: Additive, training: Training) -> _Points:
    if training.code is not None:
        n_items = sum(len(total.features) - 1 for total in model.totals.values())
        rounded = [(*_rounded(model, training.n_labels, largest), largest) for largest in tuning.LARGEST_POINTS]
        return min(rounded, key=lambda each: each[1] + 2 * n_items * math.log(each[2]))[0]
    affordable = tuning.POINTS_LOSS + tuning.POINTS_SHARE_OF_LOSS * model.loss
    for largest in tuning.LARGEST_POINTS[:-1]:
        points, added_loss = _rounded(model, training.n_labels, largest, affordable)
        if added_loss <= affordable:
            return points
    return _rounded(model, training.n_labels, tuning.LARGEST_POINTS[-1])[0]


def _rounded(model: Additive, n_labels: int, largest: int, give_up_at: float = math.inf) -> tuple[_Points, float]:
    """Scale the largest weight to `largest` points and round. Also returns the loss that this adds."""
    heaviest = max(np.abs(total.weights[1:]).max(initial=0) for total in model.totals.values())
    unit = max(heaviest / largest, tuning.LEAST_POINT)
    starts, items, added_loss = [0] * n_labels, [], 0.0
    for label, total in model.totals.items():
        points, _, added, variance = _round_in_turn(total.weights / unit, total.covariance / unit**2, largest)
        # With two labels a tie goes to the first, and rounding up keeps the boundary just where it was.
        starts[label] = math.ceil(points[0]) if n_labels <= 2 else round(points[0])
        added_loss += added + (0 if n_labels <= 2 else (starts[label] - points[0]) ** 2 / (2 * variance))
        if added_loss > give_up_at:
            break
        for tests, each in zip(total.features[1:], points[1:].tolist(), strict=True):
            if each and not isinstance(tests, NumberFeature):
                items.append((tests, label, int(each)))
    if not items:
        best = int(np.argmax(starts))
        starts = [int(label == best > 0) for label in range(n_labels)]
    return (starts, items), added_loss


def learn_linear_rules(
    training: Training, sizes: Sequence[int], *, max_tests: int, thresholds: bool, ridge: float
) -> list[LinearRule]:
    """For each of the rising `sizes`, a rule of at most that size. With `thresholds`, it may test and cap numbers."""
    search = FeatureSearch(training, Menu(max_tests, numbers=True, thresholds=thresholds))
    numbers = search.numbers
    assert numbers is not None

    @cache
    def printable(feature: Feature) -> tuple[Value | None, Tests]:
        if isinstance(feature, NumberFeature):
            return numbers.printable(feature), ()
        tests = search.tests.printable(feature)
        return None, training.tidied(tests, training.everywhere()) if len(tests) > 1 else tests

    def in_own_units(label: int, total: LogisticTotal) -> tuple[float, list[Term]]:
        scales = [numbers.scale(each) if isinstance(each, NumberFeature) else (0.0, 1.0) for each in total.features]
        means, spreads = np.array(scales).T
        weights, variance = round_to_few_digits(total.weights / spreads, total.covariance / spreads / spreads[:, None])
        start, slack = weights[0] - float(means @ weights), (2 * DIGIT_LOSS * variance) ** 0.5
        terms = [
            Term(label, weight, *printable(feature))
            for feature, weight in zip(total.features[1:], weights[1:], strict=True)
            if weight
        ]
        return next(each for each in roundings(start) if abs(each - start) <= slack), sorted(terms, key=_reading_order)

    rules: dict[int, LinearRule] = {}
    least_price = tuning.PATH_LEAST_PRICE if thresholds else tuning.PATH_LEAST_PRICE_OF_COLUMNS
    path = additive_path(search, sizes, ridge=ridge, least_price=least_price)
    for model in path:
        if id(model) not in rules:
            starts, terms = [0.0] * training.n_labels, []
            for label, total in model.totals.items():
                starts[label], label_terms = in_own_units(label, total)
                terms += label_terms
            rules[id(model)] = LinearRule(tuple(starts), tuple(terms))
    return [rules[id(model)] for model in path]


def _reading_order(term: Term) -> tuple[int, list[tuple[str, float]]]:
    if term.value is not None:
        return 0, [(term.value.column, 0.0)]
    return len(term.tests), [(test.column, test.threshold or 0) for test in term.tests]


# The loss, in nats over all rows, that dropping one weight's last digits may add: too little to matter.
DIGIT_LOSS = 0.02
# With more, scaling by a power of ten would no longer round exactly.
_MOST_DIGITS = 14
# Floors that keep quotients and powers of ten finite. Weights in a column's own units can be extremely small.
_LEAST_VARIANCE, _LEAST_START_VARIANCE, _LEAST_WEIGHT = 1e-300, 1e-12, 1e-250


def _round_in_turn(weights: Numbers, covariance: Numbers, largest: int) -> tuple[Numbers, Numbers, float, float]:
    """Round to whole numbers up to `largest` or, if that is 0, to few digits.

    Returns the weights, the decimal places kept, the loss added, and the variance that is left to the intercept.
    """
    weights, covariance = weights.copy(), covariance.copy()
    places, along = np.zeros((2, len(weights)))
    added_loss = _round(weights, covariance, largest, np.zeros(len(weights), np.bool_), places, along)
    return weights, places, added_loss, max(covariance[0, 0], _LEAST_START_VARIANCE)


@lean_kernel
def _round(
    weights: Numbers, covariance: Numbers, largest: int, is_done: Mask, places: Numbers, along: Numbers
) -> float:
    size, added_loss = len(weights), 0.0
    for _ in range(1, size):
        # The best determined weight goes first, since it most needs the others to make up for it.
        place = 0
        for other in range(1, size):
            if not is_done[other] and (place == 0 or covariance[other, other] < covariance[place, place]):
                place = other
        weight, variance = weights[place], max(covariance[place, place], _LEAST_VARIANCE)
        if largest:
            chosen = float(max(-largest, min(largest, np.rint(weight))))
        else:
            chosen, places[place] = 0.0, -math.floor(math.log10(max(abs(weight), _LEAST_WEIGHT))) - 1
            for _ in range(_MOST_DIGITS):
                if (chosen - weight) ** 2 <= 2 * DIGIT_LOSS * variance:
                    break
                places[place] += 1
                chosen = np.rint(weight * 10.0 ** places[place]) / 10.0 ** places[place]
        added_loss += (chosen - weight) ** 2 / (2 * variance)
        for i in range(size):
            along[i] = 0.0 if is_done[i] else covariance[place, i] / variance
            weights[i] += (chosen - weight) * along[i]
        for i in range(size):
            for j in range(size):
                covariance[i, j] -= along[i] * along[j] * variance
        weights[place], is_done[place] = chosen, True
    return added_loss


def round_to_few_digits(weights: Numbers, covariance: Numbers) -> tuple[list[float], float]:
    """The rounded weights, and the variance that is left to the intercept."""
    weights, places, _, variance = _round_in_turn(weights, covariance, 0)
    # Python's own rounding gives the double that prints in that many places.
    rounded = [round(weight, int(each)) for weight, each in zip(weights[1:].tolist(), places[1:], strict=True)]
    return [float(weights[0]), *rounded], variance
