"""What every export says of itself: the certificate that it carries, and the input on which it is that very model."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from errbound.exporting.formulas import ROUNDED_OUTWARD
from errbound.exporting.inputs import Input, inputs_of
from errbound.report.fit import fit_view
from errbound.report.terminal import labelled
from errbound.report.view import Lines
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import listed, printable, quoted
from errbound.tables.numbers import INFINITY
from errbound.tables.options import Kind
from errbound.version import __version__

_WIDTH, _MOST_CATEGORIES_NAMED = 110, 12


def preamble(fitted: FittedModel, use: str, types: Mapping[Kind, str], differences: Sequence[str]) -> Lines:
    """`types` say what a cell of each kind may be, and `differences` where the export and `predict` may part."""
    view, inputs = fit_view(fitted), inputs_of(fitted).values()
    columns = [each.column for each in inputs]
    assert view.model is not None
    claims = [line for table in view.tables if table.title == "Claims" for line in _claim_lines(table.rows)]
    if fitted.reader.floats_by_bits and any(column.kind == "number" for column in columns):
        differences = [*differences, "this model is from format 1, so give it doubles, and no single-precision numbers"]
    if fitted.regressor is not None:
        differences = [*differences, ROUNDED_OUTWARD]
    return [
        ("Model", f"{view.model.heading}, exported by errbound {__version__}"),
        ("Use", use),
        ("Labels", listed(fitted.labels, len(fitted.labels)))
        if fitted.regressor is None
        else ("Gives", ", ".join(fitted.regressor.outputs)),
        *view.guarantee,
        *(claims if len(view.guarantee) == 1 else ()),
        *(line for line in view.facts if line[0] in ("Run", "Period", "Width", "Observed")),
        ("Assumes", "; ".join([*view.assumptions, "the input is as described below, and nothing here is edited"])),
        ("Theorem", "; ".join(view.theorem_names)),
        ("Digest", f"{fitted.data.digest}, of the table that it was fitted on"),
        *(("Warning", warning) for warning in view.warnings),
        *_under("Columns", list(map(_column_text, inputs)) or ["it reads none"]),
        *_under("Input", [text for kind, text in types.items() if any(column.kind == kind for column in columns)]),
        *_under("Differs", differences),
        ("Watching", "nothing here warns if the rows change. Run errbound predict, or check --model, on a sample"),
    ]


def as_comments(lines: Lines, mark: str) -> str:
    """No line end or control character survives, so a user's word cannot close its comment."""
    return "".join(f"{mark} {line}\n" for line in labelled(lines, _WIDTH).split("\n"))


def model_comments(fitted: FittedModel, mark: str) -> str:
    return textwrap.indent("".join(f"{printable(line)}\n" for line in fitted.model_text.split("\n")), f"{mark}   ")


def _under(label: str, texts: Sequence[str]) -> Lines:
    return [("" if place else label, text) for place, text in enumerate(texts)]


def _claim_lines(rows: Sequence[Sequence[str]]) -> Iterator[tuple[str, str]]:
    place = rows[0].index("guarantee" if "guarantee" in rows[0] else "required")
    return (("", f"true {row[0]} {row[place]}") for row in rows[1:])


def _column_text(read: Input) -> str:
    column, name = read.column, quoted(read.column.name)
    if column.kind == "date":
        return f"{name}: a date{' and time' * column.has_time}, in UTC"
    if column.is_flag:
        return f"{name}: {'a number' if column.kind == 'number' else 'a category'}, where true is 1 and false is 0"
    if column.kind == "number":
        infinity = f"stands for {INFINITY:g}, with its sign" if column.takes_infinity else "is missing"
        infinity = "gets no label" if column.refuses_unreadable and not column.takes_infinity else infinity
        point = ". That table had decimal commas, so text with a point gets no label" * read.has_comma
        point += f". The codes {', '.join(column.special_names)} are on no scale" * bool(column.specials)
        return f"{name}: a number, in the units of the model's table{point}. Infinity {infinity}"
    other = "gets no label" if column.is_ordered else "equals none of them"
    return f"{name}: a category among {listed(column.categories, _MOST_CATEGORIES_NAMED)}. Any other {other}"
