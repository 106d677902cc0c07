"""Finding what separates the cells of UTF-8 text, and cutting it there. No row is padded or dropped in silence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.readers.cells import HEAD_ROWS, Cells, Record, is_empty
from errbound.readers.layout import MOST_FOOTER_ROWS
from errbound.readers.parser import count_lines, parse
from errbound.readers.stray_quotes import swallowing_row
from errbound.support.text import counted, quoted
from errbound.tables.limits import MAX_CELL_CHARACTERS, check_fits_in_memory, check_width, long_cell
from errbound.tables.options import ReadOptions
from errbound.tables.table import Reading

# Excel's way of naming the separator, on a line of its own.
SEPARATOR_LINE = re.compile(rb'"?sep=([\t -!#-~])"?[,;\t]*[\r\n]', re.IGNORECASE)

_SEPARATORS = ("\t", ";", "|", ",")
_SNIFFED_BYTES = 1 << 20
_QUOTED_WITH_SPACES = re.compile(r'"[^"\r\n]*"(?: "[^"\r\n]*")+[\r\n]+[^ \r\n]+ ')
_ARFF = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)

_HEAD_CELLS = 500_000
_HEAD_LINES = 2000
_LONE_BLANK_END = re.compile(rb"(^|[^\r\n]\r?\n)\r?\n\Z")
_LINE_END = re.compile(rb"\r\n?|\n")


def find_separator(content: bytes, given: str | None, name: str, like: Reading | None) -> str:
    """The separator that cuts the first lines into equally many cells."""
    if given is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise InputError(f"--separator takes one plain character, 'tab' or 'space'; got {given!r}.")
        return separator
    if declared := SEPARATOR_LINE.match(content):
        return declared[1].decode()
    start = content[:_SNIFFED_BYTES].decode(errors="ignore")
    if _QUOTED_WITH_SPACES.match(start) and not (like and like.separator == " "):
        raise InputError(
            f"Cells in {name} are separated by spaces, as R's write.table leaves them. Save it with write.csv or, if "
            "its rows have no names, give --separator space."
        )
    if _ARFF.match(start):
        raise InputError(
            f"{name} is an ARFF file, which is not read. Save it as CSV: a line with the names of the attributes, "
            "and then the lines after @data."
        )
    if like and like.separator and like.separator not in _SEPARATORS and _fit(start, like.separator, name)[0] == 1:
        usual = max(_fit(start, separator, name)[0] for separator in _SEPARATORS)
        if usual < 1:
            return like.separator
    fits = {separator: _fit(start, separator, name) for separator in _SEPARATORS}
    best = max(fits.values())
    if best[0] == 0:
        return like.separator if like and like.separator in _SEPARATORS else ","
    # Commas also occur inside names and numbers, so they lose a tie. Any other tie is for the user to settle.
    tied = [separator for separator in _SEPARATORS if fits[separator][:2] == best[:2] and separator != ","]
    widest = [separator for separator in tied if fits[separator] == max(fits[each] for each in tied)]
    if len(widest) > 1:
        raise InputError(
            f"Cells in {name} could be separated by {' or '.join(map(quoted, widest))}. Say which with --separator."
        )
    return widest[0] if widest else ","


def _fit(start: str, separator: str, name: str) -> tuple[float, bool, int]:
    """The share of lines that have the commonest number of cells, whether all quotes are in place, and that number."""
    if separator not in start:
        return 0.0, False, 1
    records = [record.cells for record in islice(_first_records(start.encode(), separator, 0, name), 100)]
    cut = Counter(len(record) for record in records if len(record) > 1)
    if not cut:
        return 0.0, False, 1
    width, count = cut.most_common(1)[0]
    return count / len(records), not any('"' in "".join(record) for record in records), width


def plain_line_ends(content: bytes) -> bytes:
    """The text less an end-of-file mark, and the second return that a careless writer on Windows gives each line."""
    is_doubled = b"\r\r\n" in content[:_SNIFFED_BYTES]
    return (content.replace(b"\r\r\n", b"\r\n") if is_doubled else content).removesuffix(b"\x1a")


def after_lines(content: bytes, n_lines: int) -> bytes:
    return content[_end_of_line(content, n_lines) :]


def _end_of_line(content: bytes, line: int) -> int:
    last = next(islice(_LINE_END.finditer(content), line - 1, None), None) if line else None
    return last.end() if last else len(content) if line else 0


def read_head(content: bytes, separator: str, n_skipped: int, name: str) -> list[Record]:
    """The first records that hold something."""
    filled = (record for record in _first_records(content, separator, n_skipped, name) if record.filled)
    return list(islice(filled, HEAD_ROWS))


def _first_records(content: bytes, separator: str, n_skipped: int, name: str) -> Iterator[Record]:
    """The first records, less blank lines. A title may misuse quotes, so they are read loosely here."""
    parsed = parse(content[: _end_of_line(content, _HEAD_LINES)], separator, n_skipped, name, strict=False)
    # The last may have been cut short, unless the text ends there.
    widths = parsed.widths[: max(1, len(parsed.widths) - (parsed.lines[-1] > n_skipped + _HEAD_LINES))]
    check_width(width := int(widths.max(initial=1)), name)
    rows = parsed.frame(width, min(len(widths), max(12, _HEAD_CELLS // width))).fill_null("").iter_rows()
    for line, n_cells, row in zip(parsed.lines, widths, rows, strict=False):
        if n_cells > 1 or row[0].strip():
            yield Record(int(line), [cell.strip() for cell in row[:n_cells]])


@dataclass(frozen=True)
class Cutter:
    """Cuts rows into `width` cells, of which the first `n_named` have a name or a place.

    In a file that `is_spaced`, a space follows each separator.
    """

    separator: str
    header: Record | None
    width: int
    n_named: int
    name: str
    is_spaced: bool

    def cut(self, content: bytes, n_skipped: int, options: ReadOptions) -> Cells:
        """The rows in `content`, which starts after `n_skipped` lines of its file."""
        parsed = parse(content, self.separator, n_skipped, self.name)
        widths, lines = parsed.widths, parsed.lines[:-1]
        check_fits_in_memory(len(widths), self.width, self.name)
        cells = Cells(self.header, parsed.frame(self.width), lines)
        is_faulty = widths != self.width
        for unnamed in cells.frame.get_columns()[self.n_named :]:
            is_faulty |= ~is_empty(unnamed).to_numpy()
        if is_faulty.any():
            is_blank = cells.blank_rows()
            is_faulty &= ~is_blank
            # A long row whose only text was cut off must not pass for a blank one.
            long = np.flatnonzero(is_blank & (widths > self.width))
            written = content.splitlines() if len(long) else []
            for row in long:
                if written[lines[row] - n_skipped - 1].strip(f"{self.separator} \t".encode()):
                    raise InputError(self._fault(lines[row], widths[row]))
            # A faulty line that is too far from the end to be a footer stops it.
            rows = np.flatnonzero(is_faulty)
            if len(rows) and np.count_nonzero(~is_blank[rows[0] :]) > max(MOST_FOOTER_ROWS, options.footer_rows or 0):
                raise InputError(self._fault(lines[rows[0]], widths[rows[0]]))
            faults = {int(lines[row]): self._fault(lines[row], widths[row]) for row in rows}
            cells = replace(cells, faults=faults).keep(~is_blank | (widths > 1) | (self.width == 1))
        # With one column, any blank line but a lone last one is that column's empty cell.
        if self.width == 1 and _LONE_BLANK_END.search(parsed.content[-5:]):
            cells = cells.keep(cells.lines < lines[-1])
        if len(widths) < parsed.lines[-1] - n_skipped - 1 and not options.accepts("line-breaks"):
            self._refuse_swallowed_rows(cells.frame, cells.lines)
        return cells

    def _fault(self, line: int, n_cells: int) -> str:
        others = (
            f"other rows have {self.width:,}" if n_cells == self.n_named else f"the first line has {self.n_named:,}"
        )
        advice = f"Mend that line; a cell that holds {quoted(self.separator)} needs quotes around it."
        if n_cells > self.n_named:
            advice += " If the table starts below a note, say how many lines to skip with --title-lines."
        return f"Line {line:,} of {self.name} has {counted(int(n_cells), 'cell')}, but {others}. {advice}"

    def _refuse_swallowed_rows(self, frame: pl.DataFrame, lines: NDArray[np.intp]) -> None:
        if (place := swallowing_row(frame, self.separator, is_spaced=self.is_spaced)) is not None:
            last = lines[place] + count_lines(" ".join(filter(None, frame.row(place))).encode())
            raise InputError(
                f"In {self.name}, a quoted cell runs on from line {lines[place]:,} to line {last:,}, over what look "
                'like other rows. If they are, mend the stray " there. If they are one text, give --accept line-breaks.'
            )


def find_rows(
    content: bytes, separator: str, head: Sequence[Record], name: str, *, has_header: bool
) -> tuple[Cutter, int]:
    """How to cut the table whose first records are `head`, and the number of lines above its rows."""
    first, n_skipped = head[0], head[0].line - 1
    line = _LINE_END.split(after_lines(content[:_SNIFFED_BYTES], n_skipped), maxsplit=1)[0]
    is_spaced = line.count(f"{separator} ".encode()) == line.count(separator.encode()) > 0
    if not has_header:
        return Cutter(separator, None, len(first.cells), len(first.cells), name, is_spaced), n_skipped
    below = content[_end_of_line(content, n_skipped) : _end_of_line(content, first.line + _HEAD_LINES)]
    n_above = int(parse(below, separator, n_skipped, name, strict=False).lines[1]) - 1
    # The head was read loosely, and a stray quote in the header could hide rows.
    parse(below[: _end_of_line(below, n_above - n_skipped)], separator, n_skipped, name)
    if max(map(len, first.cells)) > MAX_CELL_CHARACTERS:
        raise long_cell(first.line, name)
    width = _row_width(first, head[1:], separator, name)
    header = Record(first.line, [*first.cells, *[""] * width][:width])
    return Cutter(separator, header, width, len(first.cells), name, is_spaced), n_above


def _row_width(header: Record, rows: Sequence[Record], separator: str, name: str) -> int:
    """The header's width, unless it alone has trailing separators, or it alone lacks them."""
    widths = {len(row.cells) for row in rows}
    if len(widths) != 1:
        return len(header.cells)
    width = widths.pop()
    if not any(header.cells[width:]) and not any(any(row.cells[len(header.cells) :]) for row in rows):
        return width
    if width == len(header.cells) + 1 and len(rows) > 2:
        raise InputError(
            f"Line {rows[0].line:,} of {name} has {width:,} cells, as do those after it, but the header has "
            f"{width - 1:,}. If each row starts with its own name, as R writes it, put {quoted(separator)} at the "
            "start of the header. Otherwise add the missing name, or give the right --separator."
        )
    return len(header.cells)
