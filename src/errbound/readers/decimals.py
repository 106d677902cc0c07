"""Which mark starts the decimals. 1,5 and 1.234,5 show it; 1,234 makes sense either way."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.labels import are_marks
from errbound.tables.numbers import NUMBER_WITH, bare_digits
from errbound.tables.options import DecimalMark
from errbound.tables.table import Reading

_SNIFFED_ROWS = 1000
_SNIFFED_CELLS = 200_000


class _Evidence:
    """Some cells of each column, sorted by the marks under which they are numbers."""

    def __init__(self, columns: Sequence[pl.Series]) -> None:
        self._columns = columns
        self.owners = np.repeat(np.arange(len(columns)), [len(cells) for cells in columns])
        self.digits = bare_digits(pl.concat(columns, rechunk=True)).fill_null("")
        with_point, with_comma = (self.contains(NUMBER_WITH[mark]) for mark in ".,")
        is_present = ((self.digits != "") & ~are_marks(self.digits.str.to_lowercase())).to_numpy()
        self.is_numeric = self._by_column(with_point | with_comma) > self._by_column(is_present) / 2
        self.n_point = self._by_column(with_point & ~with_comma) * self.is_numeric
        self.n_comma = self._by_column(with_comma & ~with_point) * self.is_numeric
        is_unsettled = self.is_numeric & (self.n_point + self.n_comma == 0)
        self._is_open = with_point & with_comma & is_unsettled[self.owners]

    def contains(self, pattern: str) -> NDArray[np.bool_]:
        return self.digits.str.contains(pattern).to_numpy()

    def _by_column(self, holds: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(self.owners[holds], minlength=len(self._columns))

    def refuse_doubt(self, marks: str, wanted: Collection[str] | None, name: str) -> None:
        """Stop at a cell with one of these marks that its own column leaves open."""
        is_wanted = np.array([wanted is None or cells.name in wanted for cells in self._columns])
        for place in np.flatnonzero(self._is_open & is_wanted[self.owners] & self.contains(f"[{marks}]"))[:1]:
            column = self._columns[int(self.owners[place])].name
            raise InputError(
                f"The mark in {quoted(self.digits[int(place)])}, in column {quoted(column)} of {name}, could start "
                "decimals or group thousands. Name the decimal mark with --decimal . or --decimal ,"
            )


def find_decimal_mark(
    columns: Sequence[pl.Series],
    separator: str | None,
    name: str,
    like: Reading | None,
    wanted: Collection[str] | None = None,
) -> DecimalMark | None:
    """Find the mark, or None if none shows and a point will do. Doubt is an error only in a `wanted` column."""
    if not columns or columns[0].is_empty():
        return None
    n_cells = max(10, min(_SNIFFED_ROWS, _SNIFFED_CELLS // len(columns)))
    stride = max(1, len(columns[0]) // n_cells)
    seen = _Evidence([cells.gather_every(stride) for cells in columns] if stride > 1 else columns)
    if stride > 1 and separator != "," and not (seen.n_point + seen.n_comma).any() and seen.is_numeric.any():
        # Among whole numbers, the few with a mark are easily missed.
        numeric = [columns[place] for place in np.flatnonzero(seen.is_numeric).tolist()]
        seen = _Evidence([_with_marked(cells, n_cells) for cells in numeric])

    n_point, n_comma = seen.n_point.sum(), seen.n_comma.sum()
    has_points, has_commas = (seen.n_point > seen.n_comma).any(), (seen.n_comma > seen.n_point).any()
    if has_commas and (has_points or separator == ","):
        # A column of lists, such as "1,2", may be all that speaks for a comma.
        seen.refuse_doubt(".,", wanted, name)
    if has_points and separator == ",":
        return "."
    if n_point or n_comma:
        return "," if n_comma > n_point else "."
    if like and like.decimal_known and like.separator == separator:
        return like.decimal
    if separator != ",":
        seen.refuse_doubt(".," if separator == ";" else ",", wanted, name)
    return None


def _with_marked(cells: pl.Series, n_cells: int) -> pl.Series:
    marked = cells.filter(cells.str.contains_any([".", ","]))
    return pl.concat([each.gather_every(max(1, len(each) // n_cells)) for each in (cells, marked)])


def with_numbers(texts: pl.DataFrame, numbers: pl.DataFrame, decimal: DecimalMark) -> pl.DataFrame:
    """Join the cells that a file stores as text and those that it stores as numbers, all with one decimal mark."""
    return pl.DataFrame(
        [
            text.fill_null(number.str.replace(".", decimal, literal=True))
            for text, number in zip(texts.iter_columns(), numbers.iter_columns(), strict=True)
        ]
    )


def with_other_mark(cells: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Text that was written with the other decimal mark, as this one would have it. Words stay as they are."""
    # Those that are numbers only by the new mark are swapped too, so that they stay no numbers.
    is_number = bare_digits(cells).str.contains("|".join(NUMBER_WITH.values())).fill_null(False)
    swapped = cells.str.replace_many([".", ","], [",", "."])
    return (without_zero_decimals(swapped.to_frame()).to_series() if decimal == "," else swapped).zip_with(
        is_number, cells
    )


def without_zero_decimals(frame: pl.DataFrame) -> pl.DataFrame:
    """Drop zeros after a decimal comma. 1,0 is the same number as 1, and as a label must be the same word."""
    return pl.DataFrame(
        [
            cells.str.replace(r"^(\s*-?[0-9]+),0+\s*$", "${1}")
            if cells.str.contains(",0", literal=True).any()
            else cells
            for cells in frame.iter_columns()
        ]
    )
