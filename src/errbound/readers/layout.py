"""From the cells under a header to the table itself, less its units, blank rows, totals, notes and index."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.readers.cells import HEAD_ROWS, Cells, Record, columns_of, holds_values, is_empty, is_mark, is_value
from errbound.readers.header import index_columns
from errbound.support.text import counted
from errbound.tables.limits import first_long_row, long_cell
from errbound.tables.numbers import as_numbers
from errbound.tables.options import DecimalMark, ReadOptions

MOST_FOOTER_ROWS = 20
# Where a larger share of a column's cells is empty, a gap there is no sign of anything.
_FEW_GAPS = 0.1

_TOTAL = r"(grand |sub-? ?)?totals?|sum|summe|gesamt(summe)?|totaal|totale|total général|suma|итого|合計|合计|总计"
_TOTAL_WORD = re.compile(rf"({_TOTAL})( ?[:(].*)?", re.IGNORECASE)
_SUMMARY_WORD = re.compile(rf"({_TOTAL}|all|overall|average|avg|mean|median|count|min|max)\b.{{0,20}}", re.IGNORECASE)
_NOTE = re.compile(r"# .*|```|\(\d+ rows?( affected)?\)|\d+ rows selected\.?")
_UNIT_OR_RULE = re.compile(r"\(.*\)|\[.*\]|:?[-=\u2013\u2014]+:?")


def count_units_rows(cells: Cells, name: str, *, must_be_sure: bool) -> int:
    """Count a row of units: one with no number or recurring word, and words where numbers belong or only brackets."""
    first, *below = cells.records(0, HEAD_ROWS)
    if len(below) < 2 or first.line in cells.faults or any(is_value(cell) and cell != "1" for cell in first.cells):
        return 0
    pairs = [pair for pair in zip(first.cells, columns_of(below, len(first.cells)), strict=True) if pair[0]]
    words = [(cell, column) for cell, column in pairs if not is_mark(cell) and cell != "1"]
    # A lone dash stands for a missing value, as it may in any row.
    if not words or any(cell in column for cell, column in words):
        return 0
    if all(_UNIT_OR_RULE.fullmatch(cell) for cell, _ in pairs):
        is_usual = any(not holds_values(column) and any(map(_UNIT_OR_RULE.fullmatch, column)) for _, column in pairs)
        return int(not is_usual)
    # A 1 can be the unit of a pure number, but only beside several other units.
    n_needed = 3 if "1" in first.cells else 1
    n_units = sum(holds_values(column) for _, column in words)
    if must_be_sure and n_needed <= n_units <= sum(map(holds_values, columns_of(below, len(first.cells)))) / 2:
        raise InputError(
            f"In {name}, {first.shown()} may hold units. "
            "Use --units-rows 1 to leave it out, or --units-rows 0 to keep it as a row."
        )
    return int(n_units >= n_needed)


def count_footer_rows(cells: Cells, decimal: DecimalMark, name: str) -> int:
    """Count the notes at the very end, and above them any totals. `cells` has no blank rows."""
    n_rows = cells.frame.height
    tail = cells.records(max(0, n_rows - MOST_FOOTER_ROWS - 2), n_rows)
    count = _count_notes(tail, cells)
    while count < min(MOST_FOOTER_ROWS, n_rows - 2) and _is_total(cells, n_rows - count - 1, decimal, name):
        count += 1
    return count


def _refuse_subtotals(cells: Cells, name: str) -> None:
    """Refuse totals among the rows. They may be a category of that name, so they must have gaps that others lack."""
    first = cells.frame.to_series(0)
    found = first.str.contains_any(["total"], ascii_case_insensitive=True).arg_true()
    found = found.filter(first.gather(found).str.contains(r"(?i)^\s*(grand |sub-? ?)?totals?\b|\stotal\s*$"))
    gapped = (is_empty(column) for column in cells.frame.iter_columns() if is_empty(column.gather(found)).all())
    if len(found) and any(gaps.sum() - len(found) < _FEW_GAPS * (len(gaps) - len(found)) for gaps in gapped):
        raise InputError(
            f"{name} has {counted(len(found), 'row')} that may hold subtotals, such as "
            f"{cells.records(found[0], found[0] + 1)[0].shown()}. Remove them or, if they are rows like any other, "
            "give --accept subtotals."
        )


def _count_notes(tail: Sequence[Record], cells: Cells) -> int:
    """Count last comments, or lone remarks set off by a blank line. Any other short line may be a row cut off."""
    if cells.frame.width == 1:
        return 0
    count = 0
    for place in range(len(tail) - 1, 0, -1):
        record = tail[place]
        is_lone = len(record.filled) == 1 or record.line in cells.faults
        if not is_lone or is_value(record.filled[0]):
            break
        gaps = [tail[each].line > tail[each - 1].line + 1 for each in range(max(1, place - 1), place + 1)]
        is_remark = gaps == [False, True] and re.search(r"[\s:]", record.filled[0])
        if is_remark or (count == len(tail) - place - 1 and _NOTE.fullmatch(record.cells[0])):
            count = len(tail) - place
    return count


def _is_total(cells: Cells, position: int, decimal: DecimalMark, name: str) -> bool:
    """Whether a row holds totals. A word such as Total needs a second sign: gaps where others have words, or a sum."""
    (row,), above = cells.records(position, position + 1), cells.records(0, min(position, HEAD_ROWS))
    columns = columns_of(above, len(row.cells))
    has_gap = any(not cell and all(column) for cell, column in zip(row.cells, columns, strict=True))
    place = row.cells.index(row.filled[0])
    word = row.cells[place]
    if _SUMMARY_WORD.fullmatch(word):
        earlier = cells.frame.to_series(place)[:position].str.strip_chars()
        if (earlier.str.to_lowercase() == word.lower()).any():
            return False
        # Max Weber and All Saints start as summaries do, but their rows have a label or a category like any other.
        has_usual_word = any(
            cell in column and not is_value(cell) and not is_mark(cell)
            for cell, column in zip(row.cells, columns, strict=True)
        )
        is_plain = _TOTAL_WORD.match(word) is not None or " " not in word
        if not has_usual_word and ((has_gap and is_plain) or holds_values(columns[place])):
            return True
        is_doubtful = _TOTAL_WORD.fullmatch(word) is not None or (has_gap and not has_usual_word)
        if _sums_match(cells, position, row, columns, decimal):
            if not has_usual_word or is_doubtful:
                return True
            is_doubtful = True
    else:
        only_values = all(is_value(cell) for cell in row.filled)
        is_doubtful = only_values and _sums_match(cells, position, row, columns, decimal, every=True)
        if is_doubtful and has_gap:
            return True
    if is_doubtful:
        n_below = cells.frame.height - position - 1
        raise InputError(
            f"In {name}, {row.shown()} may hold totals. "
            f"Use --footer-rows {n_below + 1} to leave it out, or --footer-rows {n_below} to keep it as a row."
        )
    return False


def _sums_match(
    cells: Cells, position: int, row: Record, columns: list[list[str]], decimal: DecimalMark, *, every: bool = False
) -> bool:
    """Whether one of the row's numbers, or with `every` each of two or more, is the sum of the cells above it."""
    totals = as_numbers(pl.Series(row.cells, dtype=pl.String), decimal)
    places = np.flatnonzero(~np.isnan(totals)).tolist()

    def is_sum(place: int) -> bool:
        if every and row.cells[place] in columns[place]:
            return False
        values = np.nan_to_num(as_numbers(cells.frame.to_series(place)[:position], decimal))
        with np.errstate(all="ignore"):
            return bool(
                np.count_nonzero(values) > (3 if every else 1) and np.isclose(totals[place], values.sum(), 1e-4)
            )

    return len(places) > 1 and all(map(is_sum, places)) if every else any(map(is_sum, places))


@dataclass(frozen=True)
class Body:
    """The rows that are kept. `lines` are those between any units and any footer, blank ones included."""

    frame: pl.DataFrame
    lines: NDArray[np.intp]
    units_rows: int
    footer_rows: int
    n_blank: int
    warnings: list[str]


def select_rows(
    cells: Cells, options: ReadOptions, decimal: DecimalMark, name: str, *, lined_up: bool, losses: Collection[str]
) -> Body:
    """Pick the table's rows, with blank ones if the output must be `lined_up`. In `losses`, an empty cell counts."""
    if (position := first_long_row(cells.frame)) is not None:
        raise long_cell(int(cells.lines[position]), name)
    is_blank = cells.blank_rows()
    filled = cells.keep(~is_blank)
    n_filled, warnings = filled.frame.height, []
    n_units, n_footer = options.units_rows, options.footer_rows
    if n_units is None:
        n_units = count_units_rows(filled, name, must_be_sure=lined_up) if n_filled and cells.header else 0
    if n_footer is None:
        n_footer = count_footer_rows(filled, decimal, name) if n_filled else 0
    if n_units + n_footer >= max(1, n_filled):
        raise InputError(f"No row of {name} is left. Lower --units-rows or --footer-rows.")

    is_inside = np.ones(len(is_blank), dtype=np.bool_)
    if n_units:
        is_inside &= cells.lines > filled.lines[n_units - 1]
        warnings.append(
            f"Left out {counted(n_units, 'row')} of units under the header: {filled.records(0, 1)[0].shown()}. "
            "--units-rows 0 keeps every row."
        )
    if n_footer:
        is_inside &= cells.lines <= filled.lines[-n_footer - 1]
        first = filled.records(n_filled - n_footer, n_filled - n_footer + 1)[0]
        warnings.append(
            f"Left out {counted(n_footer, 'row')} of totals or notes at the end, from {first.shown()}. "
            "--footer-rows 0 keeps every row."
        )
    if len(blank_lines := cells.lines[is_inside & is_blank]):
        blanks = f"{counted(len(blank_lines), 'row')} with every cell empty, from line {blank_lines[0]:,}"
        if losses and not every_row_is_named(cells.keep(is_inside & ~is_blank).frame, losses):
            raise InputError(
                f"{name} has {blanks}. They could be rows with no loss, and leaving those out would flatter the model. "
                "Write NA in each that is, and delete the others."
            )
        warnings.append(f"Kept {blanks}, so that the output lines up." if lined_up else f"Left out {blanks}.")
    body = cells.keep(is_inside if lined_up else is_inside & ~is_blank)
    for line, message in cells.faults.items():
        if line in body.lines:
            raise InputError(message)
    if options.header is None:
        _refuse_second_header(body, name)
    # A label for a subtotal does no harm, but a count of it does.
    if not lined_up and not options.accepts("subtotals"):
        _refuse_subtotals(body, name)
    return Body(body.frame, cells.lines[is_inside], n_units, n_footer, len(blank_lines) if lined_up else 0, warnings)


def every_row_is_named(frame: pl.DataFrame, losses: Collection[str]) -> bool:
    """Whether some column holds IDs, so that a row with no loss would not be blank."""
    return any(
        not is_empty(column).any() and column.is_unique().all() and not column.str.contains(r"^\W*\d*[.,]\d+$").any()
        for column in frame.iter_columns()
        if column.name not in losses
    )


def refuse_unseen_end(frame: pl.DataFrame, losses: Collection[str], name: str) -> None:
    """Refuse a sheet with no other column that is always filled, which would show last rows that have no loss."""
    if all(is_empty(column).any() for column in frame.iter_columns() if column.name not in losses):
        raise InputError(
            f"A sheet ends at its last filled row, so any rows at the end of {name} that have no loss cannot be seen, "
            f"and would flatter the model. Add a column of IDs or, if {frame.height:,} is the right count of rows, "
            "give --accept sheet-end."
        )


def _refuse_second_header(cells: Cells, name: str) -> None:
    """Refuse a repeat of the header, which files joined end to end each bring, and which would count as a row."""
    if cells.header is None or len(cells.header.filled) < 2:
        return
    positions = pl.int_range(cells.frame.height, eager=True)
    for place, (cell, column) in enumerate(zip(cells.header.cells, cells.frame.iter_columns(), strict=True)):
        if cell and len(positions):
            column = column if len(positions) == len(column) else column.gather(positions)
            positions = positions.filter(column.str.contains(cell, literal=True))
            found = cells.frame.to_series(place).gather(positions)
            positions = positions.filter(found.str.strip_chars('\ufeff" \t') == cell)
    if len(positions):
        raise InputError(
            f"Line {cells.lines[positions[0]]:,} of {name} repeats the column names, as when files are joined. "
            "Remove it. If it is a row of data, use --header to keep it, or --no-header if the first line is one too."
        )


def spare_columns(
    cells: Cells, frame: pl.DataFrame, *, keep_index: bool, n_expected: int | None
) -> tuple[Collection[str], list[str]]:
    """The columns with neither a name nor a cell, and any saved index; and warnings."""
    if cells.header is None:
        # Places are all that these columns go by, so only what a trailing separator adds can go.
        width = frame.width
        while width > (n_expected or 1) and is_empty(frame.to_series(width - 1)).all():
            width -= 1
        return frame.columns[width:], []
    header = dict(zip(frame.columns, cells.header.cells, strict=True))
    blank = {column for column, cell in header.items() if not cell and is_empty(frame.get_column(column)).all()}
    if keep_index:
        return blank, []
    names = [column for column in header if column not in blank]
    index, warnings = index_columns([header[column] for column in names], names)
    return blank.union(index), warnings
