"""A table as it was read, before any column has been given a type."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from msgspec import Meta, Struct
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.support.arrays import Positions
from errbound.support.text import counted, printable, quoted, suggestion
from errbound.tables.distinct import Distinct
from errbound.tables.options import DateOrder, Kind
from errbound.tables.options import DecimalMark as DecimalMark

# What pandas and R call a column of row numbers that was saved with no name, and then read and saved again.
INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|\.\.\.1")
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}
_Count = Annotated[int, Meta(ge=0, le=2**31)]


@dataclass(frozen=True)
class CallerData:
    """A Python caller's own X and y. Only copies of the rows at `positions` are ever handed out."""

    X: Any
    y: NDArray[Any] | None
    positions: NDArray[np.intp]
    groups: NDArray[Any] | None = None

    def take(self, places: NDArray[np.intp] | slice) -> Self:
        return replace(self, positions=self.positions[places])

    def features(self) -> Any:
        import narwhals as nw

        if not nw.dependencies.is_into_dataframe(self.X):
            return self.X[self.positions]
        # An index could carry a row's place in a table sorted by label.
        return nw.maybe_reset_index(nw.from_native(self.X)[self.positions]).to_native()

    def labels(self) -> NDArray[Any]:
        assert self.y is not None
        return self.y[self.positions]


class Reading(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a table was written. Saved with a model.

    `fingerprint` recognises the same file, which is then read by these settings with nothing detected afresh.
    `decimal_known` is False if no cell and no option showed the decimal mark, so that it says nothing of other files.
    `n_columns` is kept for a table with no header, whose columns are known only by their places.
    `floats_by_bits` widens single precision by its bits, as format 1 did, and not to the decimal that it prints as.
    `durations_as_dates` reads a workbook's durations as the dates near 1900 that it stores, as format 1 did.
    `restored` is True if merged cells were filled in, or the apostrophes of `predict` taken off.
    `n_blank` rows with every cell empty were kept, so that the output lines up.
    `warnings` name whatever was left out or renamed.
    """

    format: str = "frame"
    encoding: str | None = None
    separator: Annotated[str, Meta(pattern=r'^[^\x00\r\n"\x80-\U0010ffff]\Z')] | None = None
    decimal: DecimalMark = "."
    decimal_known: bool = False
    dates: DateOrder | None = None
    sheet: str | None = None
    header: bool = True
    n_columns: _Count | None = None
    title_lines: _Count = 0
    units_rows: _Count = 0
    footer_rows: _Count = 0
    types: dict[str, Kind] = {}
    fingerprint: str | None = None
    floats_by_bits: bool = False
    durations_as_dates: bool = False
    restored: bool = False
    n_blank: _Count = 0
    warnings: tuple[str, ...] = ()

    def describe(self) -> str:
        parts = [self.format]
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator, quoted(self.separator))
            parts = [f"{self.encoding} text", f"{separator} between cells"]
        details = {
            f"sheet {quoted(self.sheet or '')}": self.sheet is not None,
            "decimal commas": self.decimal == ",",
            f"{self.dates} dates": self.dates is not None,
            "no header": not self.header,
            f"{counted(self.title_lines, 'title line')} skipped": self.title_lines > 0,
            f"{counted(self.units_rows, 'units row')} skipped": self.units_rows > 0,
            f"{counted(self.footer_rows, 'footer row')} skipped": self.footer_rows > 0,
        }
        return printable(", ".join(parts)) + "".join(f", {detail}" for detail, holds in details.items() if holds)


@dataclass(frozen=True)
class Table:
    """Named columns of cells, and how they were read.

    Cells from a text file are strings. Parquet files and frames keep the types that they declare.
    The columns in `uncalculated` hold formulas with no real result, and are refused as soon as they are used.
    """

    frame: pl.DataFrame
    name: str = "the table"
    reading: Reading = field(default_factory=Reading)
    originals: CallerData | None = None
    uncalculated: frozenset[str] = frozenset()

    @property
    def n_rows(self) -> int:
        return self.frame.height

    @property
    def column_names(self) -> list[str]:
        return self.frame.columns

    def columns(self) -> list[pl.Series]:
        return [self.column(name) for name in self.column_names]

    @cached_property
    def _distinct(self) -> dict[str, Distinct]:
        return {}

    def by_value(self, name: str, function: Callable[[pl.Series], NDArray[Any]]) -> NDArray[Any]:
        """Apply a function of single cells to a column of few values, which are found only once for all such calls."""
        distinct = self.distinct(name)
        return distinct.array(function(distinct.values))

    def distinct(self, name: str) -> Distinct:
        if name not in self._distinct:
            self._distinct[name] = Distinct.of(self.column(name))
        return self._distinct[name]

    def column(self, name: str) -> pl.Series:
        if name in self.uncalculated:
            raise InputError(
                f"Column {quoted(name)} of {self.name} holds formulas that were never calculated, so what is saved for "
                "them means nothing. Open it in a spreadsheet, recalculate and save it; or write the values instead."
            )
        try:
            return self.frame.get_column(name)
        except (pl.exceptions.ColumnNotFoundError, UnicodeError):
            raise _no_column(name, self.column_names, self.name) from None

    def take(self, positions: Positions) -> Self:
        return replace(self, frame=self.frame[positions], originals=self.originals and self.originals.take(positions))

    def slice(self, start: int, n_rows: int) -> Self:
        if n_rows == self.n_rows:
            return self
        originals = self.originals and self.originals.take(slice(start, start + n_rows))
        return replace(self, frame=self.frame.slice(start, n_rows), originals=originals)

    def detached(self) -> Self:
        """A copy whose text no longer keeps alive the buffers of the larger table that it was taken from."""
        columns = self.frame.get_columns()
        return replace(self, frame=pl.DataFrame([each + "" if each.dtype == pl.String else each for each in columns]))


def joined(tables: Sequence[Table]) -> Table:
    """Parts of one table, end to end."""
    originals = tables[0].originals
    if originals is not None:
        positions = np.concatenate([table.originals.positions for table in tables if table.originals])
        originals = replace(originals, positions=positions)
    return replace(tables[0], frame=pl.concat([table.frame for table in tables]), originals=originals)


def require_columns(wanted: Iterable[str], present: list[str], table_name: str) -> None:
    known = set(present)
    for name in wanted:
        if name not in known:
            raise _no_column(name, present, table_name)


def _no_column(name: str, present: list[str], table_name: str) -> InputError:
    return InputError(f"There is no column {quoted(name)} in {table_name}. {advice_on_absent(name, present)}")


def advice_on_absent(name: str, present: list[str]) -> str:
    advice = suggestion(name, present)
    if {f"{name} (1)", f"{name} (2)"} <= set(present):
        advice = f"Several had that name, and are told apart as {quoted(f'{name} (1)')} and so on."
    elif INDEX_NAME.fullmatch(name) or name == "column 1":
        advice += " A saved index is left out already, unless you give --keep-index."
    elif len(present) == 1 and name in present[0]:
        advice += " If that is several names, say what is between them with --separator."
    return advice
