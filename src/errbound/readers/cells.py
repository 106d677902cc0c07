"""The cells of a text file or a sheet, before it is settled which rows and columns are the table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.support.text import listed
from errbound.tables import labels

# The layout is judged from this many rows at the top.
HEAD_ROWS = 130

_VALUE = re.compile(r"[(+\-\u2212$€£¥ ]*[.,]?\d[\d.,'\s:/+\-]*([eET][\d:.+\-]+Z?)?[%)$€£¥ ]*")


class Record(NamedTuple):
    """A row of cells, and the line on which it starts. `cells` have no spaces around them."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def shown(self) -> str:
        return f"line {self.line:,} ({listed(self.filled, 3)})"


@dataclass(frozen=True)
class Cells:
    """The rows under the header, as strings, with the line on which each starts.

    `faults` holds a message for each line that had too few or too many cells. Unless it is left out, it is an error.
    """

    header: Record | None
    frame: pl.DataFrame
    lines: NDArray[np.intp]
    faults: Mapping[int, str] = field(default_factory=dict)

    def records(self, start: int, stop: int) -> list[Record]:
        rows = self.frame[start:stop].rows()
        return [
            Record(int(line), [(cell or "").strip() for cell in row])
            for line, row in zip(self.lines[start:stop], rows, strict=True)
        ]

    def keep(self, is_kept: NDArray[np.bool_]) -> Self:
        if is_kept.all():
            return self
        return replace(self, frame=self.frame.filter(pl.Series(is_kept)), lines=self.lines[is_kept])

    def blank_rows(self) -> NDArray[np.bool_]:
        blank = np.ones(self.frame.height, dtype=np.bool_)
        for cells in self.frame.iter_columns():
            if not blank.any():
                break
            blank[blank] = is_empty(cells if blank.all() else cells.filter(pl.Series(blank))).to_numpy()
        return blank


def is_empty(cells: pl.Series) -> pl.Series:
    return (cells.str.strip_chars_start() == "").fill_null(True)


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date, in any convention."""
    return len(cell) < 50 and _VALUE.fullmatch(cell) is not None


def is_mark(cell: str) -> bool:
    return not cell or labels.is_mark(cell)


def holds_values(column: Sequence[str]) -> bool:
    """Whether nearly all of a column's cells are numbers or dates, leaving aside the missing ones."""
    present = [cell for cell in column if not is_mark(cell)]
    return bool(present) and sum(map(is_value, present)) >= 0.8 * len(present)


def columns_of(records: Sequence[Record], width: int) -> list[list[str]]:
    """The cells of these records, column by column. Of a very wide table, fewer records are used."""
    records = records[: max(10, 20_000 // max(1, width))]
    return [[each.cells[place] for each in records if place < len(each.cells)] for place in range(width)]
