"""Finding what separates the cells of UTF-8 text, and cutting it there. No row is padded or dropped in silence."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.readers.cells import HEAD_ROWS, Cells, Record
from errbound.readers.fast_csv import read_regular
from errbound.readers.layout import MOST_FOOTER_ROWS
from errbound.readers.stray_quotes import swallowing_row
from errbound.support.text import counted, quoted
from errbound.tables.limits import MAX_CELL_CHARACTERS, check_width, long_cell
from errbound.tables.options import ReadOptions
from errbound.tables.table import Reading

# Excel's way of naming the separator, on a line of its own.
SEPARATOR_LINE = re.compile(rb'"?sep=([\t -!#-~])"?[,;\t]*[\r\n]', re.IGNORECASE)

_SEPARATORS = ("\t", ";", "|", ",")
_SNIFFED_BYTES = 1 << 20
_QUOTED_WITH_SPACES = re.compile(r'"[^"\r\n]*"(?: "[^"\r\n]*")+[\r\n]+[^ \r\n]+ ')
_ARFF = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)

_BATCH_CELLS = 500_000
_HEAD_CELLS = 500_000
_LINE_END = re.compile(rb"\r\n?|\n")


class UnclosedQuoteError(InputError):
    """The text ends inside a quoted cell, of the row that starts on this `line`."""

    line = 0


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
    if like and like.separator and like.separator not in _SEPARATORS and _fit(start, like.separator)[0] == 1:
        usual = max(_fit(start, separator)[0] for separator in _SEPARATORS)
        if usual < 1:
            return like.separator
    fits = {separator: _fit(start, separator) for separator in _SEPARATORS}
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


def _fit(start: str, separator: str) -> tuple[float, bool, int]:
    """The share of lines that have the commonest number of cells, whether all quotes are in place, and that number."""
    if separator not in start:
        return 0.0, False, 1
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=separator != " ")
    records = []
    try:
        for record in islice(reader, 100):
            if len(record) > 1 or "".join(record).strip():
                records.append(record)
    except csv.Error:
        pass  # A cell over the limit, which is named when the table is read. The lines before it still count.
    cut = Counter(len(record) for record in records if len(record) > 1)
    if not cut:
        return 0.0, False, 1
    width, count = cut.most_common(1)[0]
    return count / len(records), not any('"' in "".join(record) for record in records), width


def after_lines(content: bytes, n_lines: int) -> bytes:
    if n_lines == 0:
        return content
    last = next(islice(_LINE_END.finditer(content), n_lines - 1, None), None)
    return content[last.end() :] if last else b""


def read_head(content: bytes, separator: str, n_skipped: int, name: str) -> list[Record]:
    """The first records that hold something. A title may misuse quotes, so they are read loosely here."""
    head: list[Record] = []
    for line, cells in _records(content, separator, n_skipped, name, strict=False):
        record = Record(line, [cell.strip() for cell in cells])
        if record.filled:
            check_width(len(cells), name)
            head.append(record)
            if len(head) >= min(HEAD_ROWS, max(12, _HEAD_CELLS // len(cells))):
                break
    return head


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
        separator, width = self.separator, self.width
        frame = read_regular(content, separator, width)
        if frame is not None and all(cells.null_count() == len(cells) for cells in frame.get_columns()[self.n_named :]):
            return Cells(self.header, frame, n_skipped + 1 + np.arange(frame.height))
        rows = _rows(content, separator, n_skipped, self.name, width)
        most_footer = max(MOST_FOOTER_ROWS, options.footer_rows or 0)
        frame, lines, faults = _gather(rows, width, self.n_named, most_footer, separator, self.name)
        if b'"' in content and not options.accepts("line-breaks"):
            self._refuse_swallowed_rows(frame, lines)
        return Cells(self.header, frame, lines, faults)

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
    _, written = next(_records(after_lines(content, n_skipped), separator, n_skipped, name))
    if max(map(len, written)) > MAX_CELL_CHARACTERS:
        raise long_cell(first.line, name)
    width = _row_width(first, head[1:], separator, name)
    header = Record(first.line, [*first.cells, *[""] * width][:width])
    n_above = first.line + count_lines(",".join(written).encode())
    return Cutter(separator, header, width, len(first.cells), name, is_spaced), n_above


def count_lines(content: bytes) -> int:
    """The number of line ends."""
    return content.count(b"\n") + (content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0)


def _gather(
    rows: Iterator[tuple[int, list[str]]], width: int, n_named: int, most_footer: int, separator: str, name: str
) -> tuple[pl.DataFrame, NDArray[np.intp], dict[int, str]]:
    """The frame, lines and faults of Cells. A faulty line that is too far from the end to be a footer stops it."""
    schema = {str(place): pl.String for place in range(width)}
    batches, batch, lines, faults = [], [], [], {}
    n_since_fault = 0
    for line, cells in rows:
        if len(cells) != width or (width > n_named and "".join(cells[n_named:]).strip()):
            if "".join(cells).strip():
                others = f"other rows have {width:,}" if len(cells) == n_named else f"the first line has {n_named:,}"
                faults[line] = (
                    f"Line {line:,} of {name} has {counted(len(cells), 'cell')}, but {others}. "
                    f"Mend that line; a cell that holds {quoted(separator)} needs quotes around it."
                )
            # Whatever lies past the last column joins it, so that the row cannot pass for a blank one.
            cells = [*(cells + [""] * width)[: width - 1], "".join(cells[width - 1 :])]
        if faults and "".join(cells).strip() and (n_since_fault := n_since_fault + 1) > most_footer:
            raise InputError(next(iter(faults.values())))
        batch.append(cells)
        lines.append(line)
        if len(batch) * width >= _BATCH_CELLS:
            batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
            batch = []
    frame = pl.concat([*batches, pl.DataFrame(batch, schema=schema, orient="row")], rechunk=True)
    return frame.select(pl.all().replace("", None)), np.array(lines, dtype=np.intp), faults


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


def _rows(content: bytes, separator: str, n_skipped: int, name: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """The records, less blank lines. With one column, any but a lone last one is that column's empty cell."""
    waiting: list[int] = []
    for line, cells in _records(content, separator, n_skipped, name):
        if len(cells) > 1 or (cells and (width == 1 or cells[0].strip())):
            if waiting:
                yield from ((blank, [""]) for blank in waiting)
                waiting = []
            yield line, cells
        elif width == 1:
            waiting.append(line)
    if len(waiting) > 1:
        yield from ((blank, [""]) for blank in waiting)


def _records(
    content: bytes, separator: str, n_skipped: int, name: str, *, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the line on which it starts."""
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    reader = csv.reader(text, delimiter=separator, strict=strict, skipinitialspace=separator != " ")
    line = n_skipped + 1
    try:
        for record in reader:
            yield line, record
            line = n_skipped + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise long_cell(line, name) from error
        message = (
            f'Line {line:,} of {name} cannot be read ({error}). Close each opening ", and write "" for one inside it.'
        )
        if "end of data" not in str(error):
            raise InputError(message) from error
        unclosed = UnclosedQuoteError(message)
        unclosed.line = line
        raise unclosed from error
