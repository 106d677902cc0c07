"""Telling text with line breaks from the one valid cell that two stray quotes make of all the rows between them."""

import re
from collections.abc import Iterator
from functools import cache

import polars as pl

from errbound.readers.cells import HEAD_ROWS, holds_values, is_value

# So many lines like rows are no accident, however many cells of real text there are beside them.
_SURELY_ROWS = 3


def swallowing_row(frame: pl.DataFrame, separator: str, *, is_spaced: bool) -> int | None:
    """The position of a row with a cell whose lines look like rows. If the file `is_spaced`, so may they be."""

    @cache
    def known(place: int) -> tuple[set[str], bool]:
        cells = frame.to_series(place).drop_nulls().str.strip_chars_start(" ")
        return set(cells.unique()) - {""}, holds_values(cells.head(HEAD_ROWS).to_list())

    def is_row(line: str, places: range, own: int) -> bool:
        """Whether a line has a cell for each of these columns, and one of those is like the others there."""
        cells = line.split(separator)
        # Prose has a space after its commas.
        if len(cells) != len(places) or (not is_spaced and f"{separator} " in line):
            return False
        others = ((cell.strip(), *known(at)) for cell, at in zip(cells, places, strict=True) if at != own or width == 1)
        return any(cell in seen or (has_values and is_value(cell)) for cell, seen, has_values in others)

    def count_rows(text: str, own: int) -> Iterator[int]:
        """How many of its lines are rows, unless most are not. The first and the last are each part of one."""
        first, *inner, last = re.split(r"[\r\n]+", text)
        n_rows = sum(is_row(line, range(width), own) for line in inner)
        n_rows += is_row(first, range(own, width), own) or is_row(last, range(own + 1), own)
        if 2 * n_rows > len(inner) + 1 or n_rows >= max(_SURELY_ROWS, len(inner) / 4):
            yield n_rows

    width = frame.width
    for own, cells in enumerate(frame.iter_columns()):
        has_breaks = cells.str.contains_any(["\n", "\r"])
        places = (has_breaks & cells.str.contains(separator, literal=True) if width > 1 else has_breaks).arg_true()
        found = {
            place: n for place, text in zip(places, cells.gather(places), strict=True) for n in count_rows(text, own)
        }
        if found and (max(found.values()) >= _SURELY_ROWS or 2 * len(found) >= has_breaks.sum()):
            return int(max(found, key=found.__getitem__))
    return None
