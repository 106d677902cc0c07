"""Labelling one row of Python values, with no table around it.

A number is taken as it is. Any other cell is read by the code that reads tables, once, and then remembered. A row that
leaves any doubt is declined, and goes the way of a table. The model itself runs as it always does.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace as amend
from numpy.typing import NDArray

from errbound.predicting.labelling import Labelled, read_cells
from errbound.predicting.watching import Sightings
from errbound.storage.fitted_model import FittedModel
from errbound.tables.dates import as_dates
from errbound.tables.doubts import UnparsedCells, refuse_unread
from errbound.tables.frames import is_absent, table_from_records
from errbound.tables.rows import MISSING, Rows
from errbound.tables.schema import Column
from errbound.tables.specials import marked
from errbound.tables.stream import Stream

_MOST_REMEMBERED = 100_000
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_WORD_TYPES = (str, bool, int, float, np.bool_, np.integer, np.float64)
_POLARS_TYPES = (pl.Float64, pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Datetime, pl.Null)


class _Cell(NamedTuple):
    value: float
    strays: UnparsedCells | None = None
    notes: Sequence[str] = ()


class SingleRows:
    def __init__(self, fitted: FittedModel) -> None:
        self._record, self._columns = fitted, {column.name: column for column in fitted.used_columns}
        self._remembered: dict[tuple[str, type, object], _Cell] = {}
        # Otherwise one cell could settle the decimal mark of another.
        self._has_points = fitted.reader.decimal == "." and fitted.reader.separator in (None, ",")

    def label(self, row: Mapping[Any, Any]) -> tuple[Labelled, list[str]] | None:
        """The label and the warnings that a table of this row would get, or None if it is declined."""
        values: dict[str, NDArray[Any]] = {}
        sightings = Sightings(n_rows=1, n_missing=Counter())
        for name, column in self._columns.items():
            if name not in row or (cell := self._read(column, row[name])) is None:
                return None
            is_word = column.kind == "category"
            values[name] = (
                np.array([cell.value], np.int32)
                if is_word
                else marked(np.array([cell.value], np.float64), column.specials)
            )
            if cell.value == MISSING if is_word else math.isnan(cell.value):
                sightings.n_missing[name] = 1
            if cell.strays or cell.notes:
                sightings.strays |= cell.strays or {}
                sightings.notes += tuple(cell.notes)
        refused = (name for name in sightings.strays if self._columns[name].refuses_unreadable)
        rows = Rows(self._columns, values, 1, unreadable={name: np.ones(1, np.bool_) for name in refused})
        is_usual = not (sightings.n_missing or sightings.strays or sightings.notes)
        warnings = [] if is_usual else sightings.warnings(self._record, list(self._columns.values()))
        return Labelled(rows, self._record.label(rows)), warnings

    def _read(self, column: Column, cell: Any) -> _Cell | None:
        if column.kind == "number":
            return None if (number := self._number(cell)) is None else _Cell(number)
        if is_absent(cell):
            cell = None
        elif column.kind == "date" and isinstance(cell, date):
            return _typed_date(column, cell)
        elif not isinstance(cell, _WORD_TYPES if column.kind == "category" else str):
            return None
        if (known := self._remembered.get(key := (column.name, type(cell), cell))) is None:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            known = self._remembered[key] = self._as_a_table_would(column, cell)
        return known

    def _number(self, cell: Any) -> float | None:
        if isinstance(cell, float):
            number = cell
        elif isinstance(cell, int | np.integer) and not isinstance(cell, bool | np.timedelta64):
            return float(cell) if -(2**63) < int(cell) < 2**63 else None
        elif isinstance(cell, np.float32) and not self._record.reader.floats_by_bits:
            number = float(str(cell))
        elif isinstance(cell, str) and self._has_points and _PLAIN_NUMBER.fullmatch(cell):
            number = float(cell)
        else:
            return math.nan if is_absent(cell) or (isinstance(cell, str) and not cell) else None
        return None if math.isinf(number) else number + 0.0

    def _as_a_table_would(self, column: Column, cell: object) -> _Cell:
        table = table_from_records([{column.name: cell}], ())
        stream, matched = self._record.matched(Stream.of_table(table), [column])
        rows, strays, notes = read_cells(stream.collect(), amend(self._record.schema, features=tuple(matched)))
        refuse_unread(rows, strays, table.name)
        return _Cell(rows.values[column.name][0].item(), strays, notes)


def _typed_date(column: Column, cell: date) -> _Cell | None:
    """Times seldom repeat, so it is no use remembering them."""
    if isinstance(cell, datetime):
        offset = cell.utcoffset() or timedelta(0)
        if offset.total_seconds() % 60 or not datetime.min.year < cell.year < datetime.max.year:
            return None
        cell = datetime(*cell.timetuple()[:6]) - offset
    return _Cell(as_dates(pl.Series([cell]), None, has_time=column.has_time)[0])


def only_row(X: Any, array_names: Sequence[str] | None) -> Mapping[Any, Any] | None:
    """The cells of X by name, if it is one row of plain types. An array's columns need `array_names`."""
    if isinstance(X, list | tuple) and len(X) == 1 and isinstance(X[0], Mapping):
        X = X[0]
    if isinstance(X, Mapping):
        return X
    if isinstance(X, list) and len(X) == 1 and isinstance(X[0], list | tuple):
        names, cells = array_names, X[0]
    elif len(getattr(X, "shape", ())) != 2 or X.shape[0] != 1:
        return None
    elif type(X) is np.ndarray:
        names, cells = array_names if X.dtype.kind in "fiuOU" else None, list(X[0])
    elif isinstance(X, pl.DataFrame):
        names, cells = X.columns, list(map(_from_polars, X.row(0), X.dtypes))
    elif type(X).__module__.partition(".")[0] == "pandas":
        names, cells = X.columns.tolist(), list(map(_from_pandas, X.to_numpy(dtype=object)[0], X.dtypes.tolist()))
    else:
        return None
    if names is None or len(names) != len(cells) or len(row := dict(zip(names, cells, strict=True))) < len(names):
        return None
    return row if all(type(name) is str for name in names) else None


def _from_polars(cell: Any, kind: pl.DataType) -> Any:
    """A cell whose type Python has lost is one that nothing reads, so its row is declined if the model needs it."""
    if kind == pl.Float32:
        return np.float32(math.nan if cell is None else cell)
    return cell if isinstance(kind, _POLARS_TYPES) or kind.is_integer() else NotImplemented


def _from_pandas(cell: Any, kind: Any) -> Any:
    if kind.kind != "f" or kind.itemsize == 8 or is_absent(cell):
        return cell
    return np.float32(cell) if kind.itemsize == 4 else NotImplemented
