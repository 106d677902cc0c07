"""A table in pieces, so that a large text file need not fit in memory. Each is read by the code that reads a whole."""

import codecs
import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.readers.delimited import Cutter, after_lines
from errbound.readers.json_lines import is_json
from errbound.readers.parser import UnclosedQuoteError, count_lines
from errbound.readers.read import Reader, open_table, refuse_idle
from errbound.readers.source import fingerprint, read_blocks, refuse_other_formats, source_name
from errbound.support.files import PathLike
from errbound.tables.nested import Named
from errbound.tables.options import ReadOptions
from errbound.tables.stream import Stream
from errbound.tables.table import Reading

PIECE_BYTES = 16 << 20

# A piece never ends in a blank line, which at the end of a text is no row.
_LAST_FILLED_LINE = re.compile(rb"(?s).*[^\r\n]\r*\n")


def open_pieces(
    path: PathLike, options: ReadOptions, *, like: Reading, numeric: Collection[str], keep_blank_rows: bool
) -> Iterator[Stream]:
    """The rows of `open_table`, in order. Only a delimited text of over two pieces, in a file on disk, is cut."""
    name = source_name(path)
    if not _is_large_text(path, name):
        yield open_table(path, options, like=like, numeric=numeric, keep_blank_rows=keep_blank_rows)
        return
    refuse_idle(options, Reading(format="text"), name)
    reader = Reader(name, replace(options, keep_index=True), like, None, Named(()), numeric, keep_blank_rows, ())
    yield from _pieces(reader.of_file(fingerprint(read_blocks(path, name, PIECE_BYTES))), path)


def _is_large_text(path: PathLike, name: str) -> bool:
    if os.fspath(path) == "-" or not os.path.isfile(path):
        return False
    blocks = read_blocks(path, name, PIECE_BYTES)
    start = next(blocks, b"")
    refuse_other_formats(start, name)
    # Parquet, workbooks and UTF-16 all hold NUL.
    return b"\0" not in start and not is_json(start.removeprefix(codecs.BOM_UTF8)) and any(islice(blocks, 1, 2))


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """The content cut between lines, and whether each part is the last. That one is long enough to show any footer."""
    waiting = b""
    for block in blocks:
        if len(block) == PIECE_BYTES and (lines := _LAST_FILLED_LINE.match(waiting)):
            yield lines[0], False
            waiting = waiting[lines.end() :]
        waiting += block
    yield waiting, True


def _pieces(reader: Reader, path: PathLike) -> Iterator[Stream]:
    cutter: Cutter | None = None
    n_skipped, unfinished, encodings, opening, first = 0, b"", set(), Reading(), None
    for source, is_last in _whole_lines(read_blocks(path, reader.name, PIECE_BYTES)):
        content, reading = reader.decoded(source, n_skipped + count_lines(unfinished))
        encodings |= set() if source.isascii() else {reading.encoding}
        if len(encodings) > 1:
            raise _changing(reader.name, n_skipped, "encoding", "Save the whole file in one encoding")
        content, unfinished = unfinished + content, b""
        if cutter is None:
            cutter, n_skipped, opening = reader.opening(content, reading)
            content = after_lines(content, n_skipped)
        options = reader.options if is_last else replace(reader.options, footer_rows=0)
        try:
            cells = cutter.cut(content, n_skipped, options)
        except UnclosedQuoteError as error:
            if is_last:
                raise
            # The piece ends inside a cell of several lines, so that row goes to the next.
            unfinished = after_lines(content, error.line - n_skipped - 1)
            content = content[: -len(unfinished)]
            cells = cutter.cut(content, n_skipped, options)
        if cells.frame.height:
            own = opening if source.isascii() else amend(opening, encoding=reading.encoding)
            table = replace(reader, options=options).rows(cells, own)
            first = first or table.reading
            if table.reading.decimal != first.decimal:
                raise _changing(reader.name, n_skipped, "decimal mark", "Say which it is, with --decimal")
            yield reader.finished(table)
            like = amend(first, decimal_known=True, encoding=reader.like.encoding if reader.like else None)
            reader = replace(reader, like=like, options=replace(reader.options, units_rows=0))
        n_skipped += count_lines(content)


def _changing(name: str, n_lines: int, what: str, advice: str) -> InputError:
    return InputError(f"The {what} of {name} seems to change somewhere after line {n_lines:,}. {advice}.")
