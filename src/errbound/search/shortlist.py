"""The features that an additive model could take on next, and their values on the rows in play."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from errbound.search import tuning
from errbound.search.conjunctions import BinAlgebra, BinnedRows, BinTests, shortened
from errbound.search.number_features import NumberColumns, NumberFeature
from errbound.search.scans import Singles
from errbound.search.training import Training
from errbound.support.arrays import Positions

# The empty conjunction is the intercept.
Feature = BinTests | NumberFeature


@dataclass(frozen=True)
class Menu:
    """Conjunctions of up to `max_tests` tests, on numbers only if `thresholds`, and perhaps the numbers themselves."""

    max_tests: int
    numbers: bool = False
    thresholds: bool = True


def size_of(feature: Feature) -> int:
    """What a feature adds to a model's size."""
    return 1 if isinstance(feature, NumberFeature) else len(feature)


class RowsInPlay(BinnedRows):
    """The rows that a fit is using, on which features can be worked out."""

    def __init__(self, search: "FeatureSearch", positions: Positions | None = None) -> None:
        super().__init__(search.training, positions)
        self._numbers = numbers = search.numbers
        if numbers is not None:
            self._standard = numbers.standard if positions is None else numbers.standard.take(positions, axis=1)

    def design(self, features: Sequence[Feature]) -> Singles:
        """A row of values for each feature."""
        design = self.indicators([() if isinstance(each, NumberFeature) else each for each in features])
        if self._numbers is not None:
            numbers = [(row, each) for row, each in enumerate(features) if isinstance(each, NumberFeature)]
            self._numbers.fill(design, numbers, self._standard)
        return design


class FeatureSearch:
    """Finds the features of a menu that are worth weighing, and says what each costs."""

    def __init__(self, training: Training, menu: Menu) -> None:
        self.training, self.tests, self._menu = training, BinAlgebra(training), menu
        self.numbers = NumberColumns(training) if menu.numbers else None
        self._has_numbers = np.array([not each.categories for each in training.grid.vocabularies], np.bool_)
        self._is_yes_or_no = [
            len(each.categories) == 2 and not (each.has_missing or is_special)
            for each, is_special in zip(training.grid.vocabularies, training.grid.is_special, strict=True)
        ]
        self._promise: dict[tuple[int, BinTests], float] = {}
        self._breadth = tuning.BREADTH_FOR_SCORES if training.is_for_scores and training.n_labels == 2 else 1
        # A code also pays for an item's label.
        self._overhead = math.log(training.n_labels) if training.code and training.n_labels > 2 else 0.0

    def cost(self, feature: Feature) -> float:
        """A feature's size or, under a code, its length in nats."""
        if self.training.code is None or isinstance(feature, NumberFeature) or not feature:
            return size_of(feature)
        return self.tests.cost(feature, signed=len(feature) > 1) + self._overhead

    def shortlist(
        self, label: int, present: Sequence[Feature], rows: RowsInPlay, slopes: Singles, ridge: float
    ) -> list[Feature]:
        """The features that look best one at a time, to be weighed properly against those already present."""
        grid, parents, taken = self.training.grid, self._parents(label, present), set(present)
        if not grid.vocabularies:
            return []
        histograms = rows.histograms(parents, slopes)
        splits = rows.splits(histograms, self.training.choice_costs, ridge + tuning.SHORTLIST_SMOOTHING)
        gains = splits.gains
        self._promise.update(zip([(label, parent) for parent in parents], gains.max(axis=1).tolist(), strict=True))
        if not self._menu.thresholds:
            gains[0, self._has_numbers & (splits.bins[0, :, 0] != 1)] = -math.inf
        # Of two categories, a test for the second would only repeat one for the first.
        lone = [each[0][0] for each in present if not isinstance(each, NumberFeature) and len(each) == 1]
        gains[0, [column for column in lone if self._is_yes_or_no[column]]] = -math.inf
        # A lone test costs half as much as a pair.
        gains[0, gains[0] > 0] *= 2

        ranked = np.argsort(-gains, axis=1, kind="stable")[:, : tuning.TESTS_SHORTLISTED * self._breadth].tolist()
        ranked[1:] = [columns[: tuning.TESTS_PER_PARENT] for columns in ranked[1:]]
        best = [(place, column) for place, columns in enumerate(ranked) for column in columns]
        features: list[Feature] = []
        for place, column in sorted(best, key=gains.__getitem__, reverse=True):
            if gains[place, column] == -math.inf or len(features) >= 2 * tuning.TESTS_SHORTLISTED * self._breadth:
                break
            test = splits.test(place, column)
            for each in (test, self.tests.opposite(test)) if place else (test,):
                tests = self.tests.joined(parents[place], each)
                # Beside an intercept, a lone test and its opposite are one feature.
                features.append((self.tests.unsigned(tests[0]),) if len(tests) == 1 else tests)
        if self.numbers is not None:
            n_capped = tuning.CAPS_SHORTLISTED * self._menu.thresholds
            whole, capped = self.numbers.promising(histograms[0], ridge, n_capped)
            features += [*[each for each in whole if each not in taken][: tuning.NUMBERS_SHORTLISTED], *capped]
        return [feature for feature in dict.fromkeys(features) if feature not in taken]

    def _parents(self, label: int, present: Sequence[Feature]) -> list[BinTests]:
        """The conjunctions to extend: the empty one, those never tried, then those that did best when last tried."""
        if self._menu.max_tests == 1:
            return [()]
        parents: list[BinTests] = []
        for feature in reversed(present[1:]):
            if isinstance(feature, NumberFeature):
                continue
            if len(feature) < self._menu.max_tests:
                parents.append(feature)
            if len(feature) == 1:
                parents.append((self.tests.opposite(feature[0]),))
            else:
                parents += shortened(feature)
        promise = self._promise
        parents = sorted(dict.fromkeys(parents), key=lambda parent: -promise.get((label, parent), math.inf))
        for passed_over in parents[tuning.PARENTS_PER_STEP * self._breadth :]:
            if (label, passed_over) in promise:
                promise[label, passed_over] += tuning.PROMISE_GROWTH
        return [(), *parents[: tuning.PARENTS_PER_STEP * self._breadth]]
