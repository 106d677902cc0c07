"""Counting a table of results, and keeping some evenly spaced rows of it for the gates."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from errbound.claims.request import Request
from errbound.engine.batches import LossUnits, count_losses, count_predictions
from errbound.engine.counting import Answers, Counted, count
from errbound.engine.number_losses import count_measures, measures_of
from errbound.engine.subgroups import subgroup_cells
from errbound.signoff.grades import read_losses
from errbound.signoff.numbers import Predicted
from errbound.signoff.roles import CheckRoles
from errbound.support.workers import Workers
from errbound.tables.stream import Batch, Stream
from errbound.tables.table import Table, joined
from errbound.tables.true_numbers import read_numbers

_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000


class CountedRows(NamedTuple):
    """The `counts` of words as they were written, and every `stride`-th row in `spaced`."""

    counts: pl.DataFrame
    spaced: Table
    stride: int

    @classmethod
    def of(cls, counted: Counted[Table], stream: Stream) -> "CountedRows":
        return cls(counted.counts, joined(counted.noted), spacing(stream))


def count_rows(stream: Stream, answers: Callable[[Table], Answers], workers: Workers) -> CountedRows:
    return CountedRows.of(count(stream.batches(), partial(_read, answers, spacing(stream)), workers), stream)


def _read(answers: Callable[[Table], Answers], stride: int, batch: Batch) -> tuple[Answers, Table]:
    table = batch.load()
    return answers(table), spaced_rows(table, batch, stride)


def given_answers(roles: CheckRoles, request: Request, table: Table) -> Answers:
    """Read the candidates' columns of labels, numbers or losses."""
    keys = named_keys(roles, table)
    if roles.numbers is not None:
        measures, models = measures_of(request), (Predicted.read(roles, table, name) for name in roles.candidates)
        units = (each.losses(roles.units, loss) for each in models for loss in measures)
        return Answers(keys, units, partial(count_measures, measures))
    if roles.truth is None:
        losses = (read_losses(roles, table, name) for name in roles.candidates)
        if roles.judge is None:
            return Answers(keys, losses, count_losses)
        # Any fixed reading of the judge will do, so a blank is the worst grade towards a refutation too.
        own, (judged, _, is_blank) = next(losses), read_losses(roles, table, roles.judge)
        both = LossUnits(judged, judged, is_blank), LossUnits(own.up - judged, own.down - judged, own.is_missing)
        return Answers(keys | {"is_trusted": pl.Series(~own.is_missing)}, (own, *both), count_losses)
    columns = dict(zip(table.column_names, table.frame.get_columns(), strict=True))
    return Answers(keys, map(columns.__getitem__, roles.candidates), count_predictions)


def named_keys(roles: CheckRoles, table: Table) -> dict[str, pl.Series]:
    named = {"truth": roles.truth, "group": roles.group, "judge": roles.truth and roles.judge, "is_spare": roles.spare}
    keys = {part: table.column(name) for part, name in named.items() if name is not None}
    if roles.numbers is not None:
        keys["is_trusted"] = pl.Series(~np.isnan(read_numbers(table, roles.numbers.truth, is_truth=True)))
    return keys | ({"by": subgroup_cells(list(map(table.column, roles.by_columns)))} if roles.by else {})


def spacing(stream: Stream) -> int:
    """Return the stride for sampling rows."""
    # It is odd, so that it does not fall in step with rows that alternate.
    return stream.n_rows // max(100, min(_MOST_ROWS, _MOST_CELLS // len(stream.schema))) | 1


def spaced_rows(table: Table, batch: Batch, stride: int) -> Table:
    if stride == 1:
        return table
    spaced = replace(table, frame=table.frame.gather_every(stride, -batch.start % stride))
    return spaced if isinstance(batch.source, Table) else spaced.detached()
