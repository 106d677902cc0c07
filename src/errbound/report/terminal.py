"""A view as plain text, which has no markup to escape."""

import shutil
import textwrap
from collections.abc import Iterable

from errbound.report.view import Part, ReportTable, View
from errbound.support.text import in_columns, printable

_LABEL_WIDTH = 11


def as_text(view: View, *, explain: bool = False, source: str | None = None) -> str:
    """All but the warnings, which go to another stream. `source` says what was read."""
    basis = [("Assumes", view.assumptions), ("Theorem", view.theorem_names)]
    lines = [
        *view.guarantee,
        *view.facts,
        *((label, "; ".join(parts)) for label, parts in basis if parts),
        *view.advice,
        *([("Read", source)] if source else []),
    ]
    blocks: dict[Part, list[str]] = {
        "model": [],
        "facts": ["\n".join(filter(None, [view.headline, labelled(lines)]))],
        "tables": [_table_text(table) for table in view.tables],
        "notes": [labelled(view.notes)],
        "explanation": [labelled(each) for each in view.explanation if explain],
    }
    if view.model is not None:
        blocks["model"] = [f"{view.model.heading}:", "\n".join(f"  {line}" for line in view.model.text.split("\n"))]
    ordered = [block for part in view.terminal_order for block in blocks[part]]
    return "\n\n".join(filter(None, [*ordered, view.footer]))


def labelled(lines: Iterable[tuple[str, str]], width: int | None = None) -> str:
    """Set each text beside its label, wrapped under itself. An empty label continues the one above."""
    width = width or max(60, min(shutil.get_terminal_size((110, 24)).columns, 110))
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


def _table_text(table: ReportTable) -> str:
    lines = in_columns([list(map(printable, row)) for row in table.rows], table.alignments)
    caption = table.caption and table.caption + table.caption_end
    return caption + "\n".join([*lines, table.footer] if table.footer else lines)
