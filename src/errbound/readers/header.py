"""Which line names the columns, past any title, and giving each column a name of its own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from errbound.errors import InputError
from errbound.readers.cells import Record, columns_of, holds_values, is_mark, is_value
from errbound.support.text import counted, listed, quoted
from errbound.tables.options import ReadOptions
from errbound.tables.table import INDEX_NAME, Reading

_MOST_TITLE_RECORDS = 30
_COMMENT = re.compile(r"#|//|```|sep=", re.IGNORECASE)


def find_start(
    head: Sequence[Record], options: ReadOptions, like: Reading | None, name: str
) -> tuple[int, bool, list[str]]:
    """The number of lines above the table, whether it has a header, and warnings."""
    records = [record for record in head if record.filled]
    if not records:
        below = f" below line {options.title_lines:,}" if options.title_lines else ""
        raise InputError(f"There is nothing in {name}{below}. Give a table with column names in its first line.")
    expects_header = options.header if options.header is not None else like is None or like.header
    start = 0 if options.title_lines is not None else _first_of_table(records, expects_header=expects_header)
    first, below_first = records[start], records[start + 1 :]

    warnings = []
    if title := [record for record in records[:start] if not record.cells[0].lower().startswith("sep=")]:
        warnings.append(
            f"Skipped {counted(first.line - 1, 'line')} above the table as a title, from {title[0].shown()}. "
            "--title-lines says how many to skip."
        )
    has_header = expects_header
    if not expects_header and _names_columns(first, below_first):
        if options.header is None:
            has_header = True
        else:
            warnings.append(f"With --no-header, {first.shown()} counts as a row, though it looks like column names.")
    elif expects_header and options.header is None and like is None:
        warnings += _check_not_data(first, below_first, name)
    return first.line - 1 if start else options.title_lines or 0, has_header, warnings


def _first_of_table(records: Sequence[Record], *, expects_header: bool) -> int:
    """Find the table's first record. Lines are passed over only while unlike the table, and to reach a plain start."""
    body = records[len(records) // 2 :]
    width = Counter(len(record.cells) for record in reversed(body)).most_common(1)[0][0]
    n_used = sum(any(column) for column in columns_of(body, width))
    is_spaced = all(below.line > above.line + 1 for above, below in pairwise(body)) and len(body) > 1

    def is_sparse(record: Record) -> bool:
        # A header may lack the name of an index column, so an empty first cell alone does not make it sparse.
        return len(record.filled) + (not record.cells[0] and n_used == 2) <= n_used / 2

    def is_comment(record: Record) -> bool:
        return bool(_COMMENT.match(record.cells[0])) and (len(record.cells) != width or is_sparse(record))

    for place, record in enumerate(records[1 : _MOST_TITLE_RECORDS + 1], 1):
        above, last = records[:place], records[place - 1]
        if is_sparse(record) or is_comment(record) or len(record.cells) < n_used:
            continue
        after_gap = record.line > last.line + 1 and not is_spaced
        all_sparse = all(is_sparse(each) or is_comment(each) for each in above)
        # With no header to stop at, a line of one cell is a note only if it could be no row that was cut short.
        are_notes = not expects_header and all(_is_note(each, body, width) for each in above)
        if (
            are_notes
            or all(map(is_comment, above))
            or (after_gap and all_sparse and not _could_be_row(last, expects_header, width))
        ):
            return place
        if expects_header and (all_sparse or after_gap) and _names_columns(record, records[place + 1 :], all_sparse):
            return place
        if len(last.cells) == len(record.cells) == width and not is_sparse(last) and not is_comment(last):
            break
    return 0


def _is_note(record: Record, body: Sequence[Record], width: int) -> bool:
    cell, first = record.cells[0], [each.cells[0] for each in body]
    return (
        len(record.cells) == 1 < width
        and holds_values(first)
        and not (is_mark(cell) or cell[0].isdigit() or is_value(cell))
    )


def _could_be_row(record: Record, expects_header: bool, width: int) -> bool:
    return not expects_header and len(record.cells) == width and any(map(is_value, record.cells))


def _names_columns(record: Record, below: Sequence[Record], is_expected: bool = False) -> bool:
    """Whether a record is words that do not recur below. Unless `is_expected`, a column must show the contrast."""
    pairs = [pair for pair in zip(record.cells, columns_of(below, len(record.cells)), strict=True) if pair[0]]
    n_values = sum(is_value(cell) for cell, _ in pairs)
    if n_values > (len(pairs) / 4 if is_expected else 0) or any(cell in column for cell, column in pairs):
        return False
    return is_expected or any(
        not is_mark(cell) and (holds_values(column) or 0 < len(set(column)) <= len(column) / 5)
        for cell, column in pairs
    )


def _check_not_data(header: Record, below: Sequence[Record], name: str) -> list[str]:
    """Refuse, or warn of, a header that looks like a row of data, which would be lost."""
    n_alike = 0
    for cell, column in zip(header.cells, columns_of(below, len(header.cells)), strict=True):
        if is_mark(cell) or not column:
            continue
        if cell in column or (is_value(cell) and holds_values(column)):
            n_alike += 1
        elif holds_values(column) or len(set(column)) < len(column):
            return []
    is_repeated = any(record.cells == header.cells for record in below) and not any(map(is_value, header.cells))
    if not n_alike or (is_repeated and any(map(holds_values, columns_of(below, len(header.cells))))):
        return []
    if _is_scale([cell for cell in header.cells if is_value(cell)]):
        return [f"The rising numbers in {header.shown()} were taken as column names. --no-header makes them a row."]
    if n_alike < len(header.filled) / 2 and not any(map(is_value, header.cells)):
        return []
    raise InputError(
        f"In {name}, {header.shown()} looks like a row of data, not column names. "
        "Use --no-header if it is data, or --header if it does name the columns."
    )


def _is_scale(cells: list[str]) -> bool:
    """Whether these rise as places, years or wavelengths do."""
    try:
        steps = np.diff([float(cell) for cell in cells if np.isfinite(float(cell))])
    except ValueError:
        return False
    is_even = len(set(steps)) == 1 and (len(steps) > 1 or (steps[0] == 1 and all(map(str.isdigit, cells))))
    return bool((steps > 0).all()) and (is_even or len(steps) >= 5)


def column_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names, and warnings. Every holder of a repeated name is numbered, so that none is picked by accident."""
    names = [unicodedata.normalize("NFC", cell.strip()) or f"column {place}" for place, cell in enumerate(header, 1)]
    repeated = {name: 0 for name, count in Counter(names).items() if count > 1}
    taken = set(names)
    for place, name in enumerate(names):
        while name in repeated and names[place] in taken:
            repeated[name] += 1
            names[place] = f"{name} ({repeated[name]})"
        taken.add(names[place])
    if not repeated:
        return names, []
    example = quoted(f"{next(iter(repeated))} (1)")
    return names, [f"Columns that share a name, {listed(repeated)}, were numbered from the left, as in {example}."]


def index_columns(header: Sequence[str], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns that hold a saved index, and warnings. Only names decide, so no cell sways what is learned from."""
    found = [
        name
        for place, (cell, name) in enumerate(zip(header, names, strict=True))
        if INDEX_NAME.fullmatch(cell) or (place == 0 and not cell)
    ]
    if not found or len(found) == len(names):
        return [], []
    return found, [f"Left out {listed(found)}, which has no name of its own, as a saved index. --keep-index keeps it."]
