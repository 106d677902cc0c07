"""One counting of a test table, by `check` or `compare`, in the form that every gate reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from errbound.claims.metrics import ERROR, METRICS, MISORDERED, Loss
from errbound.claims.rates import LOSS_UNITS
from errbound.claims.request import Request
from errbound.signoff.counting import named_keys
from errbound.signoff.grades import read_losses
from errbound.signoff.predictions import Predictions
from errbound.signoff.results import Check, Comparison
from errbound.signoff.roles import CheckRoles
from errbound.support.arrays import Mask, Numbers, Positions
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.tables.words import as_keys, as_words

Result = TypeVar("Result", Check, Comparison)


@dataclass(frozen=True)
class Run(Generic[Result]):
    """The `result` is about the `models`. `spaced` holds every `stride`-th row, and `label` turns its scores to labels.

    `again` counts other rows, or the same in other roles, and `at_worst` gives the rows with no label their worst.
    Both raise `InputError` if there is no such reading. A saved model's scores are in the column `scores`.
    """

    result: Result
    stream: Stream
    roles: CheckRoles
    request: Request
    predictions: Predictions
    models: tuple[str, ...]
    spaced: Table
    stride: int
    label: Callable[[Table], Table]
    again: Callable[[Stream, CheckRoles], Result]
    at_worst: Callable[[], Result]
    scores: str | None = None

    @cached_property
    def sample(self) -> "Outcomes":
        return Outcomes(self, self.spaced, np.arange(self.spaced.n_rows) * self.stride)

    @property
    def chose_threshold(self) -> bool:
        return isinstance(self.result, Check) and self.result.objective is not None

    @property
    def mistakes(self) -> list[tuple[Loss, str | None]]:
        """Those that the result is about, each with its class. A mean over classes goes by the plain error."""
        if isinstance(self.result, Comparison):
            asked = [(METRICS[self.result.metric].loss, self.result.positive)]
        else:
            asked = [(METRICS[claim.metric].loss, claim.label) for claim in self.result.claims]
        return list(
            dict.fromkeys(
                (ERROR, None) if loss.about == "every class" else (loss.plain, label if loss != ERROR else None)
                for loss, label in asked
                if loss != MISORDERED
            )
        )


class Losses(NamedTuple):
    """Which rows count, and each one's loss from 0 to 1. Of two models, it is the second's less the first's."""

    is_counted: Mask
    values: Numbers


class Outcomes:
    """Some rows of a run, from these `places`. `words` has their `truth`, `by`, `group`, and each model's label."""

    def __init__(self, run: Run[Result], table: Table, places: Positions) -> None:
        self._roles, self._marking, self.table, self.places = run.roles, run.predictions.marking, table, places
        self._models = {f"pred {place}": name for place, name in enumerate(run.models)}
        cells, self.is_labelled = named_keys(run.roles, table), np.ones(table.n_rows, np.bool_)
        if self._marking is not None:
            labelled = run.label(table)
            cells |= {part: labelled.column(name) for part, name in self._models.items()}
        spelling = run.roles.spelling or "merge"
        self.words = pl.DataFrame(
            {part: as_keys(each, spelling) if part == "group" else as_words(each) for part, each in cells.items()}
        )
        if run.roles.judge is not None and self._marking is None:
            self.is_labelled = ~read_losses(run.roles, table, run.models[0]).is_missing
        self.is_test_row = cells["is_spare"].to_numpy() == 0 if "is_spare" in cells else np.ones(table.n_rows, np.bool_)
        if "is_trusted" in cells:
            self.is_labelled = cells["is_trusted"].to_numpy()
        if run.roles.by:
            self.words = self.words.with_columns(run.predictions.subgroups.names(self.words["by"]))
        if self._marking is not None:
            self.words = run.predictions.in_usual_spellings(self.words, list(self._models), keeps_all=True)
            if run.roles.lack_labels:
                self.words = self.words.with_columns(truth=pl.lit(next(iter(self._marking.labels.classes))))
            self.is_labelled = self.words["truth"].is_not_null().to_numpy()

    def codes(self, *parts: str) -> Positions:
        """A number for each row, the same for those that agree in these of the `words`."""
        codes = np.zeros(self.table.n_rows, np.intp)
        for cells in (self.words[part] for part in parts if part in self.words):
            ranks = numbered(cells)
            codes = np.unique(codes * (ranks.max(initial=0) + 1) + ranks, return_inverse=True)[1]
        return codes

    def places_among(self, classes: Sequence[str], rows: Positions) -> Positions:
        """Find where the true label of each of these labelled rows stands among the `classes`."""
        return self.words["truth"].gather(rows).replace_strict(classes, range(len(classes))).to_numpy()

    def one_of_each_group(self, is_wanted: Mask) -> Positions:
        """The wanted rows or, since a group is one draw, one of each group's at random."""
        rows = np.flatnonzero(is_wanted)
        if "group" not in self.words:
            return rows
        rows = np.random.default_rng(0).permutation(rows)
        return np.sort(rows[np.unique(self.codes("group")[rows], return_index=True)[1]])

    def losses(self, loss: Loss, label: str | None) -> Losses:
        first, *second = (self.losses_of(place, loss, label) for place in range(len(self._models)))
        return Losses(first.is_counted, second[0].values - first.values) if second else first

    def losses_of(self, model: int, loss: Loss, label: str | None) -> Losses:
        part = f"pred {model}"
        if self._marking is None:
            units = read_losses(self._roles, self.table, self._models[part], loss).up
            return Losses(self.is_labelled, units / LOSS_UNITS)
        truth = self.words["truth"].fill_null(next(iter(self._marking.labels.classes)))
        is_counted, amounts = self._marking.marks(truth, self.words[part], loss, label)
        unit, largest = self._marking.scale(loss)
        return Losses(
            is_counted.to_numpy() & (self.is_labelled | (not loss.needs_labels)),
            amounts.cast(pl.Float64).to_numpy() / float(unit * largest),
        )


def numbered(words: pl.Series) -> Positions:
    """A number from 1 for each word, and 0 for none."""
    return words.rank("dense").fill_null(0).to_numpy().astype(np.intp)


def with_frame(table: Table, frame: pl.DataFrame) -> Stream:
    return Stream.of_table(replace(table, frame=frame, originals=None))
