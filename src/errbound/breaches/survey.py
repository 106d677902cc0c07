"""Rows in the form that the searches for breaches read, and what those searches find."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.breaches.identifiers import identifier_kind, identifiers_in, period_numbers
from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.tables.cell_hashes import MISSING_HASH, cell_hashes
from errbound.tables.numbers import as_numbers
from errbound.tables.rows import QUARTERS, Rows
from errbound.tables.sample import Sample
from errbound.tables.schema import Identifier, Schema
from errbound.tables.table import Table


class Breach(NamedTuple):
    """A sign that an assumption is broken. Unless it `voids` the guarantee, it is only advice.

    The `message` names the cause, and the one flag that mends it or declares a fact. It quotes no cell but a label.
    """

    message: str
    voids: bool = False


def void_causes(breaches: Sequence[Breach]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.message for each in breaches if each.voids))


def advice_from(breaches: Sequence[Breach]) -> tuple[str, ...]:
    return tuple(each.message for each in breaches if not each.voids)


@dataclass(frozen=True)
class Survey:
    """Some or all of a table's `n_table_rows`, in its order. A column is doubles if it has an order, or else hashes.

    `labels` are places in `label_names`, or negative for any other label. `identifiers` are the columns that hold IDs
    or calendar dates.
    """

    columns: Mapping[str, NDArray[Any]]
    target: str
    labels: NDArray[np.integer]
    label_names: Sequence[str]
    n_table_rows: int
    identifiers: Mapping[str, Identifier] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    def take(self, positions: Positions) -> Self:
        columns = {name: cells[positions] for name, cells in self.columns.items()}
        return replace(self, columns=columns, labels=self.labels[positions])

    def without(self, names: Collection[str]) -> Self:
        return replace(self, columns={name: cells for name, cells in self.columns.items() if name not in names})


def first_rows(draws: Positions) -> Positions:
    return np.sort(np.unique(draws, return_index=True)[1])


def surveyed_columns(table: Table, names: Sequence[str], parsed: Mapping[str, Numbers]) -> dict[str, NDArray[Any]]:
    """The columns of a `Survey`. `parsed` holds those that are known to be numbers or dates."""

    def column(name: str) -> NDArray[Any]:
        cells, decimal = table.column(name), table.reading.decimal
        is_whole = cells.dtype == pl.String and cells.cast(pl.Int64, strict=False).null_count() == cells.null_count()
        if is_whole or cells.dtype.is_numeric():
            return as_numbers(cells, decimal)
        return cell_hashes(cells, decimal) if (periods := period_numbers(cells)) is None else periods

    return {name: parsed[name] if name in parsed else column(name) for name in names}


def identifiers_among(
    table: Table, columns: Mapping[str, NDArray[Any]], names: Sequence[str], n_table_rows: int
) -> dict[str, Identifier]:
    """Find the IDs, and the dates written as numbers, among some surveyed `columns` that no schema has typed."""
    kinds = {
        name: identifier_kind(table.column(name), columns[name] if is_ordered(columns[name]) else None, n_table_rows)
        for name in names
    }
    return {name: kind for name, kind in kinds.items() if kind is not None}


def survey_sample(
    sample: Sample, schema: Schema, rows: Rows, labels: Codes, n_table_rows: int, others: Sequence[str] = ()
) -> Survey:
    """A sample, with its parsed `rows` and `labels` and any `others` of its columns, put back in the table's order."""
    parsed = {name: rows.as_read(name) for name, column in rows.columns.items() if column.kind != "category"}
    columns = surveyed_columns(sample.table, [*rows.columns, *others], parsed)
    identifiers = identifiers_in(sample, rows, n_table_rows) | identifiers_among(sample.table, columns, others, 0)
    survey = Survey(columns, schema.target.name, labels, schema.labels or QUARTERS, n_table_rows, identifiers)
    return survey.take(np.argsort(sample.places))


def is_ordered(cells: NDArray[Any]) -> bool:
    return cells.dtype.kind == "f"


def is_missing(cells: NDArray[Any]) -> Mask:
    missing: Mask = np.isnan(cells) if is_ordered(cells) else cells == MISSING_HASH
    return missing


def as_bits(cells: NDArray[Any]) -> NDArray[np.uint64]:
    """The cells as integers that are equal for equal cells, missing ones included."""
    return np.where(np.isnan(cells), np.nan, cells).view(np.uint64) if is_ordered(cells) else cells


def surprise(n_hits: Any, n_rows: Any, n_other_hits: Any, n_other_rows: Any) -> Any:
    """How unlike two rates are, in nats: were they alike, chance would give this much about exp(-nats) of the time."""

    def fit(hits: Any, rows: Any) -> Any:
        return sum(count * np.log(np.maximum(count, 1) / np.maximum(rows, 1)) for count in (hits, rows - hits))

    return fit(n_hits, n_rows) + fit(n_other_hits, n_other_rows) - fit(n_hits + n_other_hits, n_rows + n_other_rows)


def beyond_chance(n_looks: int) -> float:
    """The `surprise` that the luckiest of this many looks at clean rows reaches less than once in a thousand."""
    return float(np.log(2000 * n_looks))
