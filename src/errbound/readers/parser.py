"""The one parser of delimited text, which is Polars.

It pads short rows and guesses at stray quotes. So it gets only regular quotes, and each row's width is counted for it.
"""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.tables.limits import MAX_CELL_CHARACTERS, long_cell

_QUOTE, _RETURN, _NEWLINE = b'"\r\n'
_PLAIN_START = re.compile(rb"(?!x\^)[ -~]{2}")
_CHUNK_BYTES = 1 << 18


class UnclosedQuoteError(InputError):
    """The error for a text that ends inside a quoted cell, of the row that starts on this `line`."""

    line = 0


@dataclass(frozen=True)
class Parsed:
    """Text whose row i has `widths[i]` cells, and runs from `lines[i]` to just above `lines[i + 1]`."""

    content: bytes
    separator: str
    lines: NDArray[np.intp]
    widths: NDArray[np.intp]

    def frame(self, width: int, n_rows: int | None = None) -> pl.DataFrame:
        """The first rows as strings, each padded or cut to this width."""
        # Polars takes the width from the first line, and looks there for a byte-order mark or compression.
        n_added = int(self.widths[:1].tolist() != [width] or not _PLAIN_START.match(self.content))
        added = self.separator.join(['""'] * width) + "\n" if n_added else ""
        frame = pl.read_csv(
            added.encode() + self.content,
            separator=self.separator,
            has_header=False,
            infer_schema=False,
            truncate_ragged_lines=True,
            n_rows=None if n_rows is None else n_added + n_rows,
        ).slice(n_added, n_rows)
        if frame.shape != (len(self.widths[:n_rows]), width):
            raise RuntimeError("Polars found other rows in the text than were counted.")
        return frame.select(pl.all().replace("", None)) if b'"' in self.content else frame


def parse(content: bytes, separator: str, n_skipped: int, name: str, *, strict: bool = True) -> Parsed:
    """Find the rows of a text that starts after `n_skipped` lines. Unless `strict`, no use of quotes is refused."""
    if content and not content.endswith(b"\n"):
        content += b"\n"
    codes = np.frombuffer(content, dtype=np.uint8)
    has_lone_return = b"\r" in content and (codes[1:][np.flatnonzero(codes == _RETURN)] != _NEWLINE).any()
    if has_lone_return or (b'"' in content and not _has_regular_quotes(codes, separator)):
        content = _made_regular(content, separator, n_skipped, name, strict=strict)
    lines = re.sub(rb"\r\n?", b"\n", content) if has_lone_return else content
    # Separators, line ends and quotes are all that it takes to count cells. Small chunks stay in the cache.
    chunks = np.array_split(np.frombuffer(lines, dtype=np.uint8), 1 + len(lines) // _CHUNK_BYTES)
    marks = np.concat(
        [each.compress((each == ord(separator)) | (each == _NEWLINE) | (each == _QUOTE)) for each in chunks]
    )
    ends = np.flatnonzero(marks == _NEWLINE)
    row_lines = n_skipped + 1 + np.arange(len(ends) + 1)
    if b'"' in content:
        is_outside = ~np.logical_xor.accumulate(marks == _QUOTE)
        row_lines = row_lines[np.append(True, is_outside[ends])]
        if not is_outside[-1]:
            raise _unclosed(content, int(row_lines[-1]), name)
        marks = np.frombuffer((marks * is_outside).tobytes().translate(None, b'\0"'), dtype=np.uint8)
        ends = np.flatnonzero(marks == _NEWLINE)
    return Parsed(content, separator, row_lines, np.diff(ends, prepend=-1))


def _has_regular_quotes(codes: NDArray[np.uint8], separator: str) -> bool:
    """Whether each pair of quotes has, on both sides, the edge of a cell or another pair."""
    quotes = np.flatnonzero(codes == _QUOTE)
    beside = codes[quotes[::2] - 1].tobytes() + codes[1:][quotes[1::2]].tobytes()
    return len(quotes) % 2 == 0 and not beside.translate(None, f'{separator}"\r\n'.encode())


def _made_regular(content: bytes, separator: str, n_skipped: int, name: str, *, strict: bool) -> bytes:
    """Put quotes around a cell such as 5" nail, drop spaces before an opening quote, and end rows with newlines."""

    def regular(cell: re.Match[bytes]) -> bytes:
        if cell[0] == b"\r":
            return b"\n"
        inside, closing, rest = cell.groups(b"")
        if strict and closing and rest:
            line = n_skipped + 1 + count_lines(content[: cell.start()])
            raise InputError(_misquoted(line, name, "text follows a closing quote"))
        is_open = strict and cell[1] is not None and not closing
        return b'"' + inside + rest.replace(b'"', b'""') + (b"" if is_open else b'"')

    ends, spaces = rf"\x{ord(separator):02x}\r\n", "" if separator == " " else " *+"
    pattern = rf'\r(?!\n)|(?<![^{ends}])(?=[^"{ends}]*+")(?:{spaces}"((?:[^"]++|"")*+)("?))?([^{ends}]*+)'
    return re.sub(pattern.encode(), regular, content).removesuffix(b"\n") + b"\n"


def _unclosed(content: bytes, line: int, name: str) -> InputError:
    # A character has up to four bytes. Past that, reading on to find the cell's end would only fill the memory.
    if len(content) - content.replace(b'""', b"  ").rindex(b'"') > 4 * MAX_CELL_CHARACTERS:
        return long_cell(line, name)
    error = UnclosedQuoteError(_misquoted(line, name, "a quote is never closed"))
    error.line = line
    return error


def _misquoted(line: int, name: str, cause: str) -> str:
    return f'Line {line:,} of {name} cannot be read ({cause}). Close each opening ", and write "" for one inside it.'


def count_lines(content: bytes) -> int:
    """The number of line ends."""
    return content.count(b"\n") + (content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0)
