"""Keeping an additive model defensible: what it pays for a zigzag, an interaction, a motley group or a wrong sign."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from errbound.search import tuning
from errbound.search.number_features import NumberFeature
from errbound.search.shortlist import Feature, FeatureSearch
from errbound.support.arrays import Numbers

# More than any feature could earn, at any price.
_FORBIDDEN = 1e12

# For each column, the bins at which something rises, as 1, or falls, as -1.
Steps = dict[int, list[tuple[float, int]]]


class Rates(NamedTuple):
    """The `price` of a test, and the `loss` that is left, both in nats."""

    price: float
    loss: float

    def cost(self, flaws: float, nats: float = 0.0) -> float:
        """The cost in tests. A flaw also costs a share of the loss, or on a large table any quirk would pay."""
        return flaws + (flaws * tuning.FLAW_SHARE_OF_LOSS * self.loss + nats) / self.price


class _Traits(NamedTuple):
    """A feature's allowed signs, its steps under a positive weight, its own flaws, and the nats that luck may earn."""

    pulls: set[int]
    steps: Steps
    flaws: float = 0.0
    nats: float = 0.0


class Shapes:
    """Prices shapes in tests, beyond a feature's size. A code has its own account of what is simple, and pays none."""

    def __init__(self, search: FeatureSearch) -> None:
        self._search, self._traits = search, cache(self._traits_of)
        self._strictness = 1.0 if search.training.is_for_reading else tuning.STRICTNESS_BESIDE_LARGE

    def contrary(self, features: Sequence[Feature], weights: Numbers) -> int:
        """The place of the first feature whose weight goes against a column's direction, or 0."""
        signs = np.sign(weights).tolist() if self._search.training.directions else ()
        return next((at for at, sign in enumerate(signs) if sign and sign not in self._traits(features[at]).pulls), 0)

    def cost(self, features: Sequence[Feature], shapes: Steps, rates: Rates) -> float:
        """The cost of a whole total, whose steps are `shapes`."""
        traits = list(map(self._traits, features))
        flaws = sum([each.flaws for each in traits]) + sum(map(self._roughness, shapes.values()))
        return rates.cost(flaws, sum([each.nats for each in traits]))

    def added_cost(self, feature: Feature, weight: float, shapes: Steps, rates: Rates) -> float:
        """What a feature with this weight would add to the cost of a total with these `shapes`. Never below 0."""
        own, sign = self._traits(feature), -1 if weight < 0 else 1
        flaws = own.flaws
        for column, steps in own.steps.items():
            before = shapes.get(column, [])
            flaws += self._roughness(before + [(at, way * sign) for at, way in steps]) - self._roughness(before)
        return rates.cost(flaws, own.nats) if sign in own.pulls else _FORBIDDEN

    def steps(self, features: Sequence[Feature], weights: Numbers) -> Steps:
        """Where a total rises and falls, by column. Steps inside conjunctions count, or a zigzag would hide there."""
        shapes: Steps = {}
        for feature, is_positive in zip(features, (weights > 0).tolist(), strict=True):
            for column, steps in self._traits(feature).steps.items():
                shapes.setdefault(column, []).extend(steps if is_positive else [(at, -way) for at, way in steps])
        return shapes

    def _traits_of(self, feature: Feature) -> _Traits:
        search, training = self._search, self._search.training
        if isinstance(feature, NumberFeature):
            assert search.numbers is not None
            column, middle = search.numbers.location(feature)
            direction = training.directions.get(training.grid.vocabularies[column].column, 0)
            return _Traits({1, -1} - {-direction}, {column: [(middle, 1)]})
        if training.code is not None or not feature:
            return _Traits(search.tests.allowed_pulls(feature), {})
        steps: Steps = {}
        nats = 0.0
        for column, bins in feature:
            vocabulary, costs = training.grid.vocabularies[column], training.choice_costs[column]
            if training.grid.is_category[column]:
                n_named = (bins >> 2).bit_count()
                nats += max(0.0, costs[len(vocabulary.categories) - n_named if bins & 2 else n_named] - costs[1])
            # With so few values there is no shape to speak of.
            elif (way := search.tests.step((column, bins))) and len(vocabulary.thresholds + vocabulary.categories) > 2:
                values = bins >> 1
                edge = (values & -values if way > 0 else values + 1).bit_length() - 0.5
                steps.setdefault(column, []).append((edge, way))
        flaws = self._strictness * tuning.INTERACTION_COST * (len({column for column, _ in feature}) > 1)
        return _Traits(search.tests.allowed_pulls(feature), steps, flaws, nats * tuning.GROUP_STRICTNESS)

    def _roughness(self, steps: Sequence[tuple[float, int]]) -> float:
        if len(steps) < 2:
            return 0.0
        n_turns = sum([first[1] != second[1] for first, second in pairwise(sorted(steps))])
        return n_turns and self._strictness * tuning.FIRST_TURN_COST + tuning.FURTHER_TURN_COST * (n_turns - 1)
