"""The rows that a search learns from, and the questions that every search asks of them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import structs

from errbound.models.base import LeafModel
from errbound.models.code import Code, Vocabulary
from errbound.models.condition import Condition
from errbound.models.monotone import (
    Directions,
    SomeModel,
    has_monotone_labels,
    with_pooled_scores,
    without_contrary_amounts,
)
from errbound.search import tuning
from errbound.search.grid import BinGrid
from errbound.search.objective import PLAIN_ERROR, Objective
from errbound.search.scans import Bins
from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.support.digits import shortest_between
from errbound.tables.rows import OTHER, Rows

Tests = tuple[Condition, ...]


@dataclass(frozen=True)
class Training:
    """Labelled rows in bins, and the objective that a search should lower on them.

    `weights` say how much each row counts, whatever its label: the objective's costs are not in them. With a `code`,
    tests stay within its vocabularies and cost their length. Otherwise each test costs 1. A model `is_for_scores` if a
    decision will be made of them, so that a test may be worth its place though it changes no label. One that
    `is_pilot` is only to be validated, so a slow learner may make a rougher one on the same scale. Unless it
    `is_for_reading`, its shapes may be rougher.
    """

    rows: Rows
    labels: Codes
    weights: Numbers
    n_labels: int
    grid: BinGrid
    bins: Bins
    choice_costs: Numbers
    code: Code | None
    objective: Objective
    is_for_scores: bool = False
    is_pilot: bool = False
    is_for_reading: bool = True
    directions: Directions = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        rows: Rows,
        labels: Codes,
        weights: Numbers,
        n_labels: int,
        vocabularies: Sequence[Vocabulary],
        code: Code | None = None,
        *,
        objective: Objective = PLAIN_ERROR,
    ) -> Self:
        """Put the rows in the bins of these vocabularies."""
        if objective.costs is not None and len(objective.costs) != n_labels:
            raise ValueError(f"The objective has costs for {len(objective.costs)} labels, but there are {n_labels}.")
        grid = BinGrid(vocabularies, rows.columns)
        costs = grid.choice_costs() * (1.0 if code else tuning.SHARE_OF_CHOICE_COST)
        return cls(rows, labels, weights, n_labels, grid, grid.bins(rows), costs, code, objective)

    @cached_property
    def scaled_objective(self) -> Objective:
        """The objective as the learners use it, with a typical row's mistake costing 1."""
        return self.objective.scaled(self.label_counts(self.everywhere()))

    @cached_property
    def label_weights(self) -> Numbers:
        """What a mistake on each label counts for, with a mean of 1 over the rows."""
        return self.scaled_objective.label_weights(self.n_labels)

    @cached_property
    def stakes(self) -> Numbers:
        """Each row's weight times its label's: the weights for a stand-in loss, such as entropy or log-loss."""
        return self.weights * self.label_weights[self.labels]

    def scored(self, model: SomeModel) -> SomeModel:
        """The model with its scores from these rows, which keep to the `directions`."""
        model = model.with_scores(self.rows, self.labels, self.weights)
        return with_pooled_scores(model, self.directions, self.rows.columns) if self.directions else model

    def made_monotone(self, model: SomeModel) -> SomeModel:
        """The model, mended wherever it slipped past the `directions` that the searches steer by."""
        if not self.directions:
            return model
        if not isinstance(model, LeafModel):
            return without_contrary_amounts(model, self.directions, self.rows.columns)
        # Under a decision, a leaf's own label is never used.
        if self.is_for_scores or has_monotone_labels(model, self.directions, self.rows.columns):
            return model
        return model.relabelled(self.scored(model).shares(2).argmax(axis=1).tolist()).pruned()

    def take(self, positions: Positions) -> Self:
        """The same task on only these rows."""
        return replace(
            self,
            rows=self.rows.take(positions),
            labels=self.labels[positions],
            weights=self.weights[positions],
            bins=self.bins[positions],
        )

    def narrowed(self, names: Collection[str]) -> Self:
        """The same task, in which a search can test only these columns."""
        places = [place for place, each in enumerate(self.grid.vocabularies) if each.column in names]
        grid, bins = (
            BinGrid([self.grid.vocabularies[place] for place in places], self.rows.columns),
            self.bins.take(places, axis=1),
        )
        return replace(self, grid=grid, bins=bins, choice_costs=self.choice_costs[places])

    def with_thresholds(self, added: Mapping[str, Collection[float]]) -> Self:
        """The same task, in which a search can also test these columns at these thresholds."""
        if not added:
            return self
        vocabularies, bins = list(self.grid.vocabularies), self.bins.copy()
        for place, each in enumerate(vocabularies):
            if (cuts := added.get(each.column)) and not each.categories:
                vocabularies[place] = structs.replace(each, thresholds=tuple(sorted({*each.thresholds, *cuts})))
                for cut in set(cuts) - set(each.thresholds):
                    bins[:, place] += self.rows.values[each.column] > cut
        return replace(self, grid=BinGrid(vocabularies, self.rows.columns), bins=bins)

    def everywhere(self) -> Positions:
        """The positions of all the rows."""
        return np.arange(self.rows.n_rows)

    def label_counts(self, positions: Positions) -> Numbers:
        """The weight of each label among these rows, with no regard to costs."""
        return np.bincount(self.labels[positions], self.weights[positions], self.n_labels).astype(np.float64)

    def holds(self, test: Condition, positions: Positions) -> Mask:
        """For each of these rows, whether it passes the test."""
        return test.holds(self.rows.take(positions, [test.column]))

    def where(self, tests: Tests, positions: Positions) -> Positions:
        """Those of these rows that pass every test."""
        for test in tests:
            positions = positions[self.holds(test, positions)]
        return positions

    def cost(self, tests: Tests, *, signed: bool) -> float:
        """The number of tests or, under a code, their length in nats."""
        if self.code is None:
            return len(tests)
        chance = self.code.conjunction_chance(tests, signed=signed)
        return math.log(chance.denominator) - math.log(chance.numerator) if chance else math.inf

    def tidied(self, tests: Tests, positions: Positions) -> Tests:
        """Tests that pick the same of these rows, and are as short to print as those rows allow."""
        if self.code is not None:
            return tests
        tidy = list(tests)
        for place, test in enumerate(tests):
            deciding = self.where((*tidy[:place], *tidy[place + 1 :]), positions)
            values = self.rows.values[test.column][deciding]
            if test.threshold is not None:
                below, above = values[values <= test.threshold], values[values > test.threshold]
                if len(below) and len(above):
                    tidy[place] = structs.replace(test, threshold=shortest_between(below.max(), above.min()))
            elif test.op == "not in" and not self.rows.columns[test.column].specials and (values != OTHER).all():
                others = tuple(
                    each for each in self.rows.columns[test.column].categories if each not in test.categories
                )
                if 0 < len(others) <= len(test.categories):
                    tidy[place] = structs.replace(test, op="in", categories=others)
        return tuple(tidy)
