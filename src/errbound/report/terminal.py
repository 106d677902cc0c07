"""A view as plain text, which has no markup to escape."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from errbound.report.view import Part, ReportTable, View
from errbound.support.text import in_columns, printable

_LABEL_WIDTH, _USUAL_WIDTH, _NARROWEST, _NARROWEST_CELL, _GAP = 11, 110, 40, 12, 2


def as_text(view: View, *, explain: bool = False, source: str | None = None, is_brief: bool = False) -> str:
    """Write all but the warnings, which go to another stream. `source` says what was read.

    If it `is_brief`, the only table is that of claims which are too many for the lines.
    """
    basis = [("Assumes", view.assumptions), ("Theorem", view.theorem_names)]
    facts = [*view.facts, *((label, "; ".join(parts)) for label, parts in basis if parts)]
    read, tables = [("Read", source)] if source else [], view.tables
    if is_brief:
        lines = [*view.guarantee, *view.brief, *view.advice]
        tables = [each for each in tables if each.title == "Claims" and len(view.guarantee) == 1]
    else:
        lines, read = [*view.guarantee, *facts, *view.advice, *read], []
    blocks: dict[Part, list[str]] = {
        "model": [],
        "facts": ["\n".join(filter(None, [view.headline, labelled(lines)]))],
        "tables": [_table_text(table) for table in tables],
        "notes": [labelled(view.notes)],
        "explanation": [labelled(each) for each in view.explanation if explain],
    }
    if view.model is not None:
        blocks["model"] = [f"{view.model.heading}:", "\n".join(map(_model_line, view.model.text.split("\n")))]
    ordered = [block for part in view.terminal_order for block in blocks[part]]
    return "\n\n".join(filter(None, [*ordered, view.footer, labelled(read)]))


def labelled(lines: Iterable[tuple[str, str]], width: int | None = None) -> str:
    """Set each text beside its label, wrapped under itself. An empty label continues the one above."""
    width = width or min(_columns(), _USUAL_WIDTH)
    return "\n".join(
        textwrap.fill(
            # A saved file may hold any text.
            printable(text.replace("\n", " ")),
            width,
            initial_indent=f"{label} ".ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for label, text in lines
    )


def _columns() -> int:
    return max(_NARROWEST, shutil.get_terminal_size((_USUAL_WIDTH, 24)).columns)


def _model_line(line: str) -> str:
    """Indent a line, and carry it over between words if it is too long."""
    indent = " " * (len(line) - len(line.lstrip()) + 10)
    return textwrap.fill(
        f"  {line}", _columns(), subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _table_text(table: ReportTable) -> str:
    rows = [list(map(printable, row)) for row in table.rows]
    caption = table.caption and textwrap.fill(table.caption + table.caption_end.rstrip(), _columns())
    ending = table.caption and table.caption_end[len(table.caption_end.rstrip()) :]
    return caption + ending + "\n".join([*_fitted_lines(rows, table.alignments), *filter(None, [table.footer])])


def _fitted_lines(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Lay a table out within the terminal. Words and headings wrap, but no figure does: columns go below instead."""
    lines = in_columns(rows, alignments)
    if (excess := max(map(cell_len, lines), default=0) - _columns()) <= 0:
        return lines
    columns = list(zip(*rows, strict=True))
    widths = [max(map(cell_len, cells)) for cells in columns]
    least = [
        min(width, _NARROWEST_CELL) if side == "<" else max(map(cell_len, [*cells[0].split(), *cells[1:]]))
        for cells, width, side in zip(columns, widths, alignments, strict=True)
    ]
    if sum(least) + _GAP * (len(least) - 1) > _columns() and len(columns) > 3:
        # Each half keeps the first column with words in it, which says what a row is about.
        n_kept = 2 if widths[0] < 2 else 1
        middle = (n_kept + len(columns) + 1) // 2
        first = _fitted_lines([row[:middle] for row in rows], alignments[:middle])
        second = [[*row[:n_kept], *row[middle:]] for row in rows]
        return [*first, "", *_fitted_lines(second, alignments[:n_kept] + alignments[middle:])]
    for _ in range(max(excess, sum(widths) + _GAP * (len(widths) - 1) - _columns())):
        place = max(range(len(widths)), key=lambda at: widths[at] - least[at])
        widths[place] = max(least[place], widths[place] - 1)
    wrapped = ([_wrapped(cell, width) for cell, width in zip(row, widths, strict=True)] for row in rows)
    return in_columns([line for cells in wrapped for line in zip_longest(*cells, fillvalue="")], alignments)


def _wrapped(cell: str, width: int) -> list[str]:
    parts = textwrap.wrap(cell, max(1, width), break_on_hyphens=False)
    # A wide character takes two places.
    return [piece for part in parts for piece in chop_cells(part, max(2, width))] or [""]
