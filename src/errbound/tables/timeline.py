"""The split by time, in which the latest draws judge. Saved files depend on it, so it can never change."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from errbound.errors import InputError
from errbound.support.arrays import Mask, Numbers, Positions
from errbound.support.text import counted, listed, quoted
from errbound.support.workers import Workers
from errbound.tables.dates import order_evidence
from errbound.tables.numbers import unparsed
from errbound.tables.sample import LabelIndex, MarkedBatch
from errbound.tables.schema import Column, refuse_either_order

_TENTHS_JUDGED = 3
_MOST_SET_ASIDE = 0.2


@dataclass(frozen=True)
class Timeline:
    """Each draw's time, which for a group is that of its earliest row. Those from `judged_from` on judge.

    A row `is_set_aside`, and neither teaches nor judges, if it is that late but its group began earlier. Where that
    would lose too many, the table `is_panel`: its groups are split at random instead, and it must then be `parted`.
    """

    column: Column
    times: Numbers
    row_times: Numbers
    judged_from: float
    is_set_aside: Mask
    is_given: bool = False
    is_panel: bool = False

    @classmethod
    def read(cls, index: LabelIndex, column: Column, workers: Workers, start: float | None = None) -> Self:
        """The cut depends on the times alone. It is at the first from `start` on, if that is given."""
        batches = index.narrowed([column.name]).marked_batches(np.arange(0), index.stream.batch_rows)
        times = by_row = np.concatenate(list(workers.map(partial(_times, column), batches)))
        if by_row.min() == by_row.max():
            raise _one_time("Every row has", column)
        if start is not None and not by_row.min() < start <= by_row.max():
            raise InputError(
                f"No row comes {'before' if start <= by_row.min() else 'as late as'} --from-time in column "
                f"{quoted(column.name)}. Give a time with rows on both sides of it."
            )
        if index.draws is not None:
            times = np.full(index.n_draws, np.inf)
            np.minimum.at(times, index.draws, by_row)
        cuts = _usual_cut(times) if start is None else [by_row[by_row >= start].min()]
        cut = float(cuts[0]) if len(cuts) else np.inf
        is_set_aside = (by_row >= cut) & ((times if index.draws is None else times[index.draws]) < cut)
        is_panel = bool(times.max() < cut or is_set_aside.mean() > _MOST_SET_ASIDE)
        return cls(column, by_row if is_panel else times, by_row, cut, is_set_aside, start is not None, is_panel)

    def parted(self, draws: Positions, proposal: Positions) -> Self:
        """Keep the early rows of the `proposal` groups and the late rows of the others. `draws` has each row's group.

        A person's late rows depend on their early ones, and so cannot judge a model that learned from those.
        """
        is_proposal = np.isin(draws, proposal)
        if not (self.is_given or len(cuts := _usual_cut(self.row_times[is_proposal]))):
            raise _one_time("The groups that are learned from all have", self.column)
        is_late = self.row_times >= (cut := self.judged_from if self.is_given else float(cuts[0]))
        if is_late[is_proposal].all() or not is_late[~is_proposal].any():
            raise InputError(
                f"By {quoted(self.column.name)}, some groups must have early rows to learn from, and others late rows "
                "to judge. There are too few groups for that. Add more, or move the cut with --from-time."
            )
        return replace(self, judged_from=cut, is_set_aside=is_proposal == is_late)

    @property
    def last(self) -> float:
        return float(self.row_times.max())

    @property
    def is_late(self) -> Mask:
        return self.times >= self.judged_from

    @property
    def early_draws(self) -> Positions:
        return np.flatnonzero(~self.is_late)


def _usual_cut(times: Numbers) -> Numbers:
    return nearest_cuts(np.sort(times), np.array([10 - _TENTHS_JUDGED]))


def _one_time(subject: str, column: Column) -> InputError:
    return InputError(
        f"{subject} the same time in column {quoted(column.name)}, so none is later than another. Leave --time out, or "
        "name a finer column."
    )


def nearest_cuts(ordered: Numbers, tenths: Positions) -> Numbers:
    """For each number of tenths, the time that has most nearly that share before it. Equal times are never parted.

    >>> nearest_cuts(np.array([1.0, 1, 1, 1, 1, 1, 2, 2, 2, 3]), np.array([1, 7, 8])).tolist()
    [2.0, 2.0, 3.0]
    """
    starts = np.flatnonzero(np.diff(ordered)) + 1
    if not len(starts):
        return ordered[:0]
    return ordered[[starts[np.abs(10 * starts - each * len(ordered)).argmin()] for each in tenths.tolist()]]


def _times(column: Column, batch: MarkedBatch) -> Numbers:
    table = batch.load()
    table = table.take(batch.labelled_positions(table))
    times = column.values(table)
    if not (n_missing := int(np.isnan(times).sum())):
        return times
    strays = unparsed(table.column(column.name), times)
    if column.kind == "date" and column.order is None:
        refuse_either_order(order_evidence(column.usual(strays))[2], column.name, table.name)
    such_as = f", such as {listed(strays.unique(maintain_order=True), 3)}" if len(strays) else ""
    raise InputError(
        f"Column {quoted(column.name)} gives no time for {counted(n_missing, 'labelled row')}{such_as}, so there is no "
        "telling whether they came early or late. Give each its time, or leave those rows out."
    )
