"""Decision lists, by local search: rules are added and revised for as long as they repay a price that keeps falling."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from errbound.models.branching import DecisionList, Rule
from errbound.search import tuning
from errbound.search.conjunctions import BinAlgebra, BinnedRows, BinTest, BinTests, Splits, shortened
from errbound.search.training import Tests, Training
from errbound.support.arrays import Codes, Mask, Numbers


class _Rule(NamedTuple):
    tests: BinTests
    label: int
    covers: Mask


def learn_lists(training: Training, sizes: Sequence[int], *, max_literals: int, caution: float) -> list[DecisionList]:
    """For each of the rising `sizes`, a list with at most that many tests.

    A new rule counts each row that it spoils `caution` times. Data with exact rules in it rewards a high caution.
    """
    merits = training.scaled_objective.merits(training.label_counts(training.everywhere()))
    best_first = np.argsort(-merits, kind="stable").tolist()
    # Of two labels, often only one has short exact rules.
    defaults = best_first if training.n_labels == 2 and caution > 1 else best_first[:1]
    search = _Search(training, max_literals, caution)
    for default in defaults:
        search.run(default, sizes[-1])

    @cache
    def printable(tests: BinTests) -> Tests:
        return training.tidied(search.algebra.printable(tests), training.everywhere())

    lists = []
    for most in sizes:
        _, _, rules, default = min((each for each in search.met if each[1] <= most), key=lambda each: each[:2])
        lists.append(DecisionList(tuple(Rule(printable(tests), label) for tests, label in rules), default))
    return lists


class _Search:
    def __init__(self, training: Training, max_literals: int, caution: float) -> None:
        self._training, self._max_literals, self._caution = training, max_literals, caution
        self._rows, self.algebra = BinnedRows(training), BinAlgebra(training)
        self._rules: list[_Rule] = []
        self._default = 0
        # The loss, size, rules and default of every list on the way.
        self.met: list[tuple[float, int, list[tuple[BinTests, int]], int]] = []

    def run(self, default: int, most: int) -> None:
        """Grow a list with this default to `most` tests, noting each list on the way in `met`."""
        self._rules, self._default = [], default
        predicted, n_labels = self._revise(0.0), self._training.n_labels
        least_price = tuning.LIST_LEAST_PRICE_UNDER_CODE if self._training.code else tuning.LIST_LEAST_PRICE
        # For each label, and for the end and the start of the list, what the best new rule last earned for its cost.
        rates = {(label, first): math.inf for first in (False, True) for label in range(n_labels)}
        price = tuning.LIST_FIRST_PRICE * len(predicted) * float(self._training.stakes.max())
        while self._size() < most and price > least_price and self._training.grid.vocabularies:
            price = max(least_price, tuning.LIST_PRICE_FALL * min(price, max(rates.values())))
            n_rules = len(self._rules)
            for (label, first), rate in rates.items():
                if rate > price * tuning.LIST_PRICE_FALL**2 and (self._rules if first else label != default):
                    rates[label, first] = self._add_rules(label, first, predicted, price, most)
                else:
                    rates[label, first] = min(rate * tuning.LIST_HOPE_GROWTH, price)
            if len(self._rules) > n_rules:
                predicted = self._revise(price)

    def _add_rules(self, label: int, first: bool, predicted: Codes, price: float, most: int) -> float:
        """Add rules for one label while they repay the price. Returns what the next would earn for its cost."""
        while self._size() < most:
            reached = np.ones(len(predicted), np.bool_) if first else predicted == self._default
            for rule in () if first else self._rules:
                if rule.label == self._default:
                    reached &= ~rule.covers
            gains = self._gains(label, predicted) * reached
            gains[gains < 0] *= self._caution
            tests, gain = self._best_rule(label, gains, [()], min(self._max_literals, most - self._size()), price)
            if not tests or gain <= price * self._cost(tests):
                return gain / self._cost(tests) if tests else 0.0
            rule = self._rule(tests, label)
            self._rules.insert(0 if first else len(self._rules), rule)
            predicted[rule.covers & reached] = label
            self._remember(predicted)
        return price

    def _revise(self, price: float) -> Codes:
        """From the last rule to the first, drop each or change one of its tests if that pays. Returns the labels."""
        deciding = np.full(self._training.rows.n_rows, len(self._rules))
        for place, rule in reversed(list(enumerate(self._rules))):
            deciding[rule.covers] = place
        predicted = np.full(len(deciding), self._default, np.int32)
        for place, rule in reversed(list(enumerate(self._rules))):
            gains = self._gains(rule.label, predicted) * (deciding >= place)
            parents = ([rule.tests] if len(rule.tests) < self._max_literals else []) + shortened(rule.tests)
            tests, gain = self._best_rule(rule.label, gains, parents, 1, price)
            worth = float(gains @ rule.covers) - price * self._cost(rule.tests)
            if tests and gain - price * self._cost(tests) > worth + tuning.LEAST_IMPROVEMENT:
                rule, worth = self._rule(tests, rule.label), gain - price * self._cost(tests)
            if worth > -tuning.RULE_SHORTFALL_ALLOWED * price * self._cost(rule.tests):
                self._rules[place] = rule
                predicted[rule.covers] = rule.label
            else:
                del self._rules[place]
        self._remember(predicted)
        return predicted

    def _best_rule(
        self, label: int, gains: Numbers, beam: list[BinTests], n_steps: int, price: float
    ) -> tuple[BinTests, float]:
        """Extend the beam by up to `n_steps` tests. Returns the conjunction that is worth most, and its summed gain."""
        slopes, costs = np.array([gains, np.abs(gains)], np.float32), self._training.choice_costs
        found: dict[BinTests, float] = {}
        for step in range(n_steps):
            histograms = self._rows.histograms(beam, slopes)
            closing = self._steered(self._rows.splits(histograms, costs * 0, 0.0, by_sum=True), label)
            totals = histograms[:, : self._training.grid.offsets[1], 0].sum(axis=1).tolist()
            found.update((parent, total) for parent, total in zip(beam, totals, strict=True) if parent)
            for parent, column in enumerate(closing.gains.argmax(axis=1).tolist()):
                if closing.gains[parent, column] > 0:
                    found[self._extended(beam, closing, parent, column)] = closing.gains[parent, column]
            if step + 1 < n_steps:
                opening = self._steered(self._rows.splits(histograms, costs, tuning.BEAM_SMOOTHING), label)
                ranked = np.argsort(-opening.gains, axis=None, kind="stable")[: 2 * tuning.BEAM_WIDTH].tolist()
                places = [divmod(flat, opening.gains.shape[1]) for flat in ranked]
                extended = [self._extended(beam, opening, *place) for place in places if opening.gains[place] > -np.inf]
                if not (beam := list(dict.fromkeys(extended))[: tuning.BEAM_WIDTH]):
                    break
        if not found:
            return (), 0.0
        best = max(found, key=lambda tests: found[tests] - price * self._cost(tests))
        if found[best] <= price * self._cost(best) and n_steps > 1:
            best = max(found, key=lambda tests: found[tests] / self._cost(tests))
        return best, float(found[best])

    def _steered(self, splits: Splits, label: int) -> Splits:
        """The splits, with no gain for a test that would lead to this label against its column's direction."""
        for column, vocabulary in enumerate(self._training.grid.vocabularies if self._training.directions else ()):
            for parent in range(len(splits.gains)) if vocabulary.column in self._training.directions else ():
                if (1 if label else -1) not in self.algebra.allowed_pulls((self._better_side(splits, parent, column),)):
                    splits.gains[parent, column] = -np.inf
        return splits

    def _better_side(self, splits: Splits, parent: int, column: int) -> BinTest:
        test = splits.test(parent, column)
        return self.algebra.opposite(test) if splits.is_reversed[parent, column] else test

    def _extended(self, beam: list[BinTests], splits: Splits, parent: int, column: int) -> BinTests:
        return self.algebra.joined(beam[parent], self._better_side(splits, parent, column))

    def _gains(self, label: int, predicted: Codes) -> Numbers:
        """What each row gains if it is given this label in place of the predicted one."""
        gains: Numbers = np.subtract(self._losses(predicted), self._losses(label), dtype=np.float64)
        return gains * self._training.weights

    def _losses(self, predicted: Codes | int) -> Mask | Numbers:
        return self._training.scaled_objective.losses(self._training.labels, predicted)

    def _rule(self, tests: BinTests, label: int) -> _Rule:
        return _Rule(tests, label, self._rows.indicators([tests])[0] > 0)

    def _cost(self, tests: BinTests) -> float:
        return self.algebra.cost(tests, signed=True)

    def _size(self) -> int:
        return sum(len(rule.tests) for rule in self._rules)

    def _remember(self, predicted: Codes) -> None:
        loss = round(float(self._training.weights @ self._losses(predicted)), 6)
        self.met.append((loss, self._size(), [rule[:2] for rule in self._rules], self._default))
