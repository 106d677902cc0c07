"""Rows parsed by a schema, which learners learn from and models predict on."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace as amend
from numpy.typing import NDArray

from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.tables.distinct import by_value
from errbound.tables.numbers import INFINITY, MISSING_MARKS
from errbound.tables.schema import Column, Schema
from errbound.tables.specials import marked, unmarked
from errbound.tables.table import CallerData, Table
from errbound.tables.word_keys import Spelling, without_zeros, word_key
from errbound.tables.words import as_keys, as_words

# A category's code is its place in the schema's list, or one of these.
MISSING = -1
OTHER = -2


@dataclass(frozen=True)
class Rows:
    """Categories are codes. Any other column is doubles, with NaN for a missing or a special value.

    `unreadable` marks the cells that could not be read, in each column that has some and refuses them.
    """

    columns: Mapping[str, Column]
    values: Mapping[str, NDArray[Any]]
    n_rows: int
    originals: CallerData | None = None
    unreadable: Mapping[str, Mask] = field(default_factory=dict)

    def are_unreadable(self, names: Collection[str]) -> Mask:
        """Which rows have such a cell in any of these columns."""
        masks = (mask for name, mask in self.unreadable.items() if name in names)
        return reduce(np.logical_or, masks, np.zeros(self.n_rows, np.bool_))

    def is_missing(self, name: str) -> NDArray[np.bool_]:
        values = self.as_read(name)
        missing: NDArray[np.bool_] = values == MISSING if self.columns[name].kind == "category" else np.isnan(values)
        return missing

    def is_off_scale(self, name: str) -> Mask:
        """Say which cells are missing, or hold a special value."""
        return np.isnan(self.values[name]) if self.columns[name].specials else self.is_missing(name)

    def as_read(self, name: str) -> NDArray[Any]:
        """Give a column's values with any special ones as the numbers that they were."""
        return unmarked(self.values[name], self.columns[name].specials)

    def finite(self, name: str) -> Numbers:
        """A column's values, less the missing, the special and the infinite ones."""
        values: Numbers = self.values[name]
        return values[np.abs(values) < (INFINITY if self.columns[name].takes_infinity else np.inf)]

    def narrowed(self, names: Iterable[str]) -> "Rows":
        """With only these columns."""
        columns = {name: self.columns[name] for name in names}
        return Rows(
            columns, {name: self.values[name] for name in columns}, self.n_rows, self.originals, self.unreadable
        )

    def take(self, positions: Positions, names: Iterable[str] | None = None) -> "Rows":
        """Those rows, with every column or only the ones named."""
        values = {name: self.values[name][positions] for name in (self.values if names is None else names)}
        originals = self.originals.take(positions) if self.originals and names is None else None
        unreadable = {name: mask[positions] for name, mask in self.unreadable.items()}
        return Rows(self.columns, values, len(positions), originals, unreadable)


def parse_rows(table: Table, schema: Schema, names: Iterable[str] | None = None) -> Rows:
    """Parse the features that are not left out, or else just those named."""
    wanted = {each.name for each in schema.features if not each.left_out} if names is None else set(names)
    columns = {column.name: column for column in schema.features if column.name in wanted}
    values = {
        name: table.by_value(name, partial(feature_codes, column=column, spelling=schema.spelling))
        if column.kind == "category"
        else marked(column.values(table), column.specials)
        for name, column in columns.items()
    }
    rows = Rows(columns, values, table.n_rows, table.originals)
    masks = {name: unreadable_cells(table, rows, name) for name, column in columns.items() if column.refuses_unreadable}
    return replace(rows, unreadable={name: mask for name, mask in masks.items() if mask.any()})


def unreadable_cells(table: Table, rows: Rows, name: str) -> Mask:
    """Which cells of a column hold something, yet gave no number, date, duration or level."""
    cells, is_missing = table.column(name), rows.is_missing(name)
    if not is_missing.any():
        return is_missing
    words = as_words(cells.filter(pl.Series(is_missing)))
    is_missing[is_missing] = ~words.str.to_lowercase().is_in(MISSING_MARKS).fill_null(True).to_numpy()
    return is_missing


QUARTERS = ("lowest quarter", "second quarter", "third quarter", "highest quarter")


def quarters_of(numbers: Numbers) -> Codes:
    """Find each number's place among the `QUARTERS`. A missing one's is past them."""
    cuts = np.quantile(present, (0.25, 0.5, 0.75)) if len(present := numbers[~np.isnan(numbers)]) else np.zeros(0)
    return np.where(np.isnan(numbers), len(QUARTERS), np.searchsorted(cuts, numbers)).astype(np.int32)


def parse_labels(table: Table, schema: Schema) -> Codes:
    """A label outside the schema is OTHER, which no model predicts, so its row counts as an error.

    True numbers give the place of each among the `QUARTERS` of this table, for whatever looks at classes.
    """
    if schema.is_numeric:
        return quarters_of(schema.target.values(table))
    return as_codes(table.column(schema.target.name), schema.target, schema.spelling)


def as_codes(cells: pl.Series, column: Column, spelling: Spelling) -> Codes:
    return by_value(partial(_codes, column, spelling), cells)


def feature_codes(cells: pl.Series, column: Column, spelling: Spelling) -> Codes:
    """As `as_codes`, but that 1.50 is 1.5 where the column `drops_zeros`."""
    if not drops_zeros(column, spelling):
        return as_codes(cells, column, spelling)
    short = amend(column, categories=tuple(without_zeros(word_key(each, spelling)) for each in column.categories))

    def codes(distinct: pl.Series) -> Codes:
        keys = [key and without_zeros(key) for key in as_keys(distinct, spelling)]
        return _codes(short, spelling, pl.Series(keys, dtype=pl.String))

    return by_value(codes, cells)


def drops_zeros(column: Column, spelling: Spelling) -> bool:
    """Whether a decimal's last zeros mean nothing. They do in a column that holds two versions such as 1.1 and 1.10."""
    keys = [key for each in column.categories if not each.isalnum() and "." in (key := word_key(each, spelling))]
    return spelling == "merge" and not column.keeps_zeros and 0 < len(keys) == len(set(map(without_zeros, keys)))


def _codes(column: Column, spelling: Spelling, cells: pl.Series) -> Codes:
    keys = column.keys(cells, spelling)
    known = pl.Enum(
        column.keys(pl.Series(column.categories), spelling)
        if column.is_flag
        else [word_key(category, spelling) for category in column.categories]
    )
    codes = keys.cast(known, strict=False).to_physical().cast(pl.Int32).fill_null(OTHER).to_numpy()
    # A level that an order lacks has no place on it, and would otherwise fare as one of its ends.
    return np.where(keys.is_null().to_numpy() | ((codes == OTHER) & column.is_ordered), MISSING, codes).astype(np.int32)
