"""The split by time, in which the latest draws judge. Saved files depend on it, so it can never change."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from errbound.errors import InputError
from errbound.support.arrays import Mask, Numbers, Positions
from errbound.support.text import counted, listed, percent, quoted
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

    A row `is_set_aside`, and neither teaches nor judges, if it is that late but its group began earlier.
    """

    column: Column
    times: Numbers
    row_times: Numbers
    judged_from: float
    is_set_aside: Mask

    @classmethod
    def read(cls, index: LabelIndex, column: Column, workers: Workers) -> Self:
        """The cut depends on the times alone."""
        batches = index.narrowed([column.name]).marked_batches(np.arange(0), index.stream.batch_rows)
        times = by_row = np.concatenate(list(workers.map(partial(_times, column), batches)))
        if index.draws is not None:
            times = np.full(index.n_draws, np.inf)
            np.minimum.at(times, index.draws, by_row)
        if not len(cuts := nearest_cuts(np.sort(times), np.array([10 - _TENTHS_JUDGED]))):
            what = "row has" if index.draws is None else "group starts at"
            raise InputError(
                f"Every {what} the same time in column {quoted(column.name)}, so none is later than another. Leave "
                "--time out, or name a finer column."
            )
        is_set_aside = (by_row >= cuts[0]) & ((times if index.draws is None else times[index.draws]) < cuts[0])
        if is_set_aside.mean() > _MOST_SET_ASIDE:
            raise InputError(
                f"The groups last too long for --time: {percent(is_set_aside.mean())} of the rows belong to early "
                "groups, but come after the latest groups began. So no period is both late and new. Fit the earlier "
                "rows with --group alone, and test that model on the later ones with errbound check --model."
            )
        return cls(column, times, by_row, float(cuts[0]), is_set_aside)

    @property
    def last(self) -> float:
        return float(self.row_times.max())

    @property
    def is_late(self) -> Mask:
        return self.times >= self.judged_from

    @property
    def early_draws(self) -> Positions:
        return np.flatnonzero(~self.is_late)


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
        refuse_either_order(order_evidence(strays)[2], column.name, table.name)
    such_as = f", such as {listed(strays.unique(maintain_order=True), 3)}" if len(strays) else ""
    raise InputError(
        f"Column {quoted(column.name)} gives no time for {counted(n_missing, 'labelled row')}{such_as}, so there is no "
        "telling whether they came early or late. Give each its time, or leave those rows out."
    )
