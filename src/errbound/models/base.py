"""What every model family provides."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Self, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from errbound.errors import InputError
from errbound.models.condition import Cell, Condition
from errbound.models.decision import Decision, Ruler
from errbound.models.forms import Branches, Form
from errbound.support.arrays import Codes, Numbers
from errbound.tables.rows import Rows
from errbound.tables.schema import Column, Schema

# Added to each label's count in a leaf, so that a leaf of few rows claims no certainty.
_PRIOR_COUNT = 0.5
_WEIGHT_PLACES, _MOST_WEIGHT = 3, 1e15

Prepared = TypeVar("Prepared")


class BaseModel(Struct, frozen=True, dict=True, tag_field="family", forbid_unknown_fields=True):
    """A label is a place in the schema's list of labels. A row's label and scores depend on that row alone."""

    def predict(self, rows: Rows) -> Codes:
        """The labels that the model was trained to give."""
        raise NotImplementedError

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        """A column for each label, higher where it is likelier. They are in the family's own units."""
        raise NotImplementedError

    def decide(self, rows: Rows, decision: Decision | Ruler, n_labels: int) -> Codes:
        """The labels that a decision makes of the scores, or the readings of a ruler."""
        return decision.labels(self.scores(rows, n_labels))

    def log_odds(self, rows: Rows, n_labels: int) -> Numbers:
        """The scores, on a scale that is a multiple of the labels' log probabilities, or nearly so."""
        return self.scores(rows, n_labels)

    def facing(self, positive: int) -> Self:
        """Of two labels, the same scores, written as a total for this one if the family has totals."""
        return self

    def with_scores(self, rows: Rows, labels: Codes, weights: Numbers) -> Self:
        """The same classifier, with whatever its scores need from the rows that it learned from."""
        return self

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        """The model with each test that is printed changed in this way."""
        return self

    def with_stand_ins(self, schema: Schema, cells: Mapping[str, Cell]) -> Self:
        """The same model, but that in each of these columns a missing cell fares as the given one does."""
        columns = {column.name: column for column in schema.features}
        return self.with_tests(
            lambda test: test.standing_in(columns[test.column], cells[test.column]) if test.column in cells else test
        )

    def form(self, decision: Decision | None, n_labels: int) -> Form:
        """The model, with its decision, in a form that can be printed."""
        raise NotImplementedError

    def conditions(self) -> Iterator[Condition]:
        """The tests that are printed."""
        return iter(())

    def _labels(self) -> Iterator[int]:
        raise NotImplementedError

    def _prepared(self, rows: Rows, prepare: Callable[[Mapping[str, Column]], Prepared]) -> Prepared:
        """What the model needs to run on rows with these columns, which is kept until the columns change."""
        kept: tuple[object, Prepared] | None = vars(self).get("_kept")
        if kept is None or (kept[0] is not rows.columns and kept[0] != rows.columns):
            kept = vars(self)["_kept"] = rows.columns, prepare(rows.columns)
        return kept[1]

    @property
    def family(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def size(self) -> int:
        """The number of tests or non-zero weights."""
        return sum(1 for _ in self.conditions())

    @property
    def columns(self) -> set[str]:
        return {condition.column for condition in self.conditions()}

    def check(self, schema: Schema) -> None:
        """Raise ValueError unless the model can run on this schema."""
        columns = {column.name: column for column in schema.features}
        for condition in self.conditions():
            condition.check(columns)
        if not all(0 <= label < len(schema.labels) for label in self._labels()):
            raise ValueError("it predicts a label that the schema does not list")


class LeafCounts(Struct, frozen=True, forbid_unknown_fields=True):
    """The weight of the training rows with each label in each leaf, for the pairs that occur."""

    leaves: tuple[int, ...]
    labels: tuple[int, ...]
    weights: tuple[float, ...]


class LeafModel(BaseModel, frozen=True, kw_only=True):
    """Each row ends in a leaf, and gets its label. The scores are the labels' shares of that leaf's training rows."""

    leaf_counts: LeafCounts | None = None

    def relabelled(self, labels: Iterable[int]) -> Self:
        """The model with these labels in its leaves, in the order of `_labels`."""
        raise NotImplementedError

    @property
    def leaf_labels(self) -> list[int]:
        return list(self._labels())

    def pruned(self) -> Self:
        """The same classifier, without its scores or the tests that change no label."""
        raise NotImplementedError

    def paths(self) -> list[tuple[Condition, ...]]:
        """For each leaf, the tests that lead to it. In a list, no earlier rule may hold either."""
        raise NotImplementedError

    def precedence(self) -> Sequence[int]:
        """The leaves, such that a row ends in the first whose path holds."""
        return range(len(self.paths()))

    def _branches(self) -> Branches:
        raise NotImplementedError

    def leaves(self, rows: Rows) -> Codes:
        return self.relabelled(count()).predict(rows)

    def shares(self, n_labels: int) -> Numbers:
        """Each leaf's scores."""
        if self.leaf_counts is None:
            raise InputError("This model was saved in format 1, which holds its labels but no scores. Fit it again.")
        counts = np.full((len(self.leaf_labels), n_labels), _PRIOR_COUNT)
        counts[self.leaf_counts.leaves, self.leaf_counts.labels] += self.leaf_counts.weights
        shares: Numbers = counts / counts.sum(axis=1, keepdims=True)
        return shares

    def with_scores(self, rows: Rows, labels: Codes, weights: Numbers) -> Self:
        width = int(labels.max(initial=0)) + 1
        sums = np.bincount(self.leaves(rows).astype(np.intp) * width + labels, weights)
        parts = (*np.divmod(np.flatnonzero(sums), width), sums[sums > 0].round(_WEIGHT_PLACES))
        return replace(self, leaf_counts=LeafCounts(*(tuple(part.tolist()) for part in parts)))

    def log_odds(self, rows: Rows, n_labels: int) -> Numbers:
        return np.log(self.scores(rows, n_labels))

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        return self.shares(n_labels).take(self.leaves(rows), axis=0)

    def decided(self, decision: Decision | None, n_labels: int) -> Self:
        """The model with the decision's labels in its leaves."""
        return self if decision is None else self.relabelled(decision.labels(self.shares(n_labels)).tolist())

    def form(self, decision: Decision | None, n_labels: int) -> Form:
        return self.decided(decision, n_labels)._branches()

    def check(self, schema: Schema) -> None:
        super().check(schema)
        if (counts := self.leaf_counts) is not None and not (
            0 < len(counts.leaves) == len(counts.labels) == len(counts.weights)
            and set(counts.leaves) <= set(range(len(self.leaf_labels)))
            and set(counts.labels) <= set(range(len(schema.labels)))
            and all(0 <= weight <= _MOST_WEIGHT for weight in counts.weights)
        ):
            raise ValueError("its counts are not those of its leaves and labels")
