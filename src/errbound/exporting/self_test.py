"""A query that tests a database: made-up rows at the model's edges, put to the very query that an export holds."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from errbound.exporting.inputs import Input, inputs_of, printed_tests
from errbound.exporting.sql import Query, layer, statement
from errbound.exporting.sql_cells import case
from errbound.exporting.sql_dialects import Dialect
from errbound.models.condition import Condition
from errbound.models.forms import Branches, Totals
from errbound.models.intervals import OUTPUTS
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import counted, number_text
from errbound.tables.dates import SECONDS_A_DAY
from errbound.tables.rows import Rows
from errbound.tables.table import Table
from errbound.version import __version__

_N_TRIED, _MOST_ROWS = 200, 100
_UNREADABLE = {"number": ("1,234.5", "12 kg"), "date": ("2023-02-29", "31/03/2024"), "category": ("\uff3f?",)}
_OFFSETS = {"+0200": 120, "-03": -180, ".250+05:30": 330, "-08:00": -480}

# A cell is None, a number, a word, or a count of seconds since 1970.
Row = dict[str, Any]


def self_test_export(fitted: FittedModel, form: Branches | Totals, dialect: Dialect) -> str:
    """The rows are made from the model's tests alone. They go in as typed cells, and again as text."""
    inputs = inputs_of(fitted)
    rows = _edge_rows(fitted, form, inputs)
    # A time goes in twice, with offsets of either sign.
    n_copies = 1 + any(each.column.kind == "date" for each in inputs.values())
    sets = {"typed": rows, "text": [row for row in rows for _ in range(n_copies)]}
    if "single" in dialect.constants and any(each.column.kind == "number" for each in inputs.values()):
        sets["single"] = [{name: _as_single(cell) for name, cell in row.items()} for row in rows]
    outputs = ["prediction"] if (model := fitted.regressor) is None else model.outputs
    number, expected = "errbound_row", ["errbound_label", *(f"errbound_{end}" for end in outputs[1:])]
    layers, results, n_rows = [], [], 0
    for kind, own in sets.items():
        labels = _expected(fitted, dialect, own)
        cells = [
            [_constant(dialect, read, row[name], kind, place) for name, read in inputs.items()]
            for place, row in enumerate(own)
        ]
        for place, read in enumerate(list(inputs.values())[:_MOST_ROWS] if kind == "text" else ()):
            for word in _UNREADABLE[read.column.kind] * (read.column.kind != "category" or read.ignores_case):
                cells.append([*cells[0][:place], _typed(dialect, "text", word), *cells[0][place + 1 :]])
                labels.append([_typed(dialect, "text" if model is None else "double", None)] * len(outputs))
        query = Query(fitted, dialect, (), [number, *expected], f"{kind}_rows")
        lines = [
            [str(place), *label, *row] for place, (label, row) in enumerate(zip(labels, cells, strict=True), n_rows + 1)
        ]
        lines[0] = [
            f"{cell} AS {query.name(name)}" for cell, name in zip(lines[0], [number, *expected, *inputs], strict=True)
        ]
        select, n_rows = query.select(form), n_rows + len(lines)
        made_up = "\nUNION ALL ".join(f"SELECT {', '.join(line)}" for line in lines)
        results.append(query.name(f"{kind}_labels"))
        layers += [layer(query.name(f"{kind}_rows"), made_up), *query.layers, layer(results[-1], select)]
    number, wrong = map(query.name, (number, "wrong_row"))
    alike = (
        "{0} = {1}"
        if model is None
        else f"ABS({{0}} - {{1}}) < {dialect.number(1.5 * 10.0**-model.point_places)} + ABS({{1}}) * 1e-10"
    )
    pairs = zip(map(query.name, outputs), map(query.name, expected), strict=True)
    is_right = " AND ".join(f"({alike} OR ({{0}} IS NULL AND {{1}} IS NULL))".format(*pair) for pair in pairs)
    marks = (f"SELECT {case((is_right, 'NULL'), otherwise=number)} AS {wrong} FROM {each}" for each in results)
    layers.append(layer(query.name("marks"), "\nUNION ALL ".join(marks)))
    verdict = case((f"COUNT(*) = {n_rows} AND COUNT({wrong}) = 0", "'PASS'"), otherwise="'FAIL'")
    select = (
        f"SELECT {verdict} AS verdict, COUNT(*) AS n_rows, COUNT({wrong}) AS n_wrong, MIN({wrong}) AS first_wrong\n"
        f"FROM {query.name('marks')}"
    )
    about = [
        ("Self-test", f"of a model's query for {dialect.title}, exported by errbound {__version__}"),
        (
            "Use",
            f"run it as you will run the model. It reads no table, but labels {counted(n_rows, 'made-up row')}, and "
            "answers PASS if each gets the label that is written beside its number. If not, do not use the export",
        ),
    ]
    return statement(about, layers, select)


def _expected(fitted: FittedModel, dialect: Dialect, rows: Sequence[Row]) -> list[list[str]]:
    """Write each row's right answers as constants."""
    if (model := fitted.regressor) is None:
        return [[_typed(dialect, "text", [*fitted.labels, None][code])] for code in _codes(fitted, rows)]
    found = dict(zip(OUTPUTS, model.intervals(_parsed(fitted, rows)), strict=True))
    return [
        [dialect.constants["double"].format("NULL" if np.isnan(each) else dialect.number(each)) for each in own]
        for own in np.transpose([found[name] for name in model.outputs]).tolist()
    ]


def _edge_rows(fitted: FittedModel, form: Branches | Totals, inputs: Mapping[str, Input]) -> list[Row]:
    """For each two neighbouring cells of a column, two rows that differ just there, and in their labels if they can."""
    generator, tests, rows = np.random.default_rng(0), printed_tests(fitted), list[Row]()
    edges = {name: [*dict.fromkeys(_edge_cells(form, tests, read)), None] for name, read in inputs.items()}
    tried = [{name: cells[generator.integers(len(cells))] for name, cells in edges.items()} for _ in range(_N_TRIED)]
    for name, cells in edges.items():
        codes = _codes(fitted, [row | {name: cell} for cell in cells for row in tried]).reshape(len(cells), -1)
        for place, chosen in enumerate((codes[1:] != codes[:-1]).argmax(axis=1)):
            rows += [tried[chosen] | {name: cell} for cell in cells[place : place + 2]]
    rows = list({tuple(row.values()): row for row in rows or tried}.values())
    return [rows[place] for place in sorted(generator.permutation(len(rows))[:_MOST_ROWS])]


def _edge_cells(form: Branches | Totals, tests: Sequence[Condition], read: Input) -> Iterator[Any]:
    column = read.column
    amounts = [] if isinstance(form, Branches) else [each for own in form.amounts for each in own]
    tests = [test for test in tests if test.column == column.name]
    if column.kind == "category":
        for word in [each for test in tests for each in test.categories[:3]] or column.categories[:1]:
            yield from [word, *(each for each in [word.swapcase(), "any other"] if each.isascii() and each != word)]
        yield from column.categories if column.is_ordered or column.is_flag else ()
        return
    yield from column.specials
    thresholds = sorted({test.threshold for test in tests if test.threshold is not None})
    for threshold in thresholds or [0.0]:
        if column.kind == "date":
            following = (int(threshold // 1) + 1) * (1 if column.has_time else SECONDS_A_DAY)
            yield from (following - 1, following)
        elif column.is_flag:
            yield from (0.0, 1.0)
        else:
            yield from (threshold, float(f"{threshold + (abs(threshold) or 1) * 1e-9:.12g}"))
    for amount in amounts:
        if amount.value is not None and amount.value.column == column.name and amount.weight:
            yield from (float(f"{amount.value.if_missing + step / amount.weight:.6g}") for step in (-3, -1, 1, 3))


def _codes(fitted: FittedModel, rows: Sequence[Row]) -> Any:
    """Give the labels or the predicted numbers, from the code that `predict` runs."""
    parsed = _parsed(fitted, rows)
    return fitted.label(parsed) if fitted.regressor is None else fitted.regressor.intervals(parsed).point


def _parsed(fitted: FittedModel, rows: Sequence[Row]) -> Rows:
    """A column that only pruned tests use is left empty."""
    columns = [_series(each.name, each.kind, [row.get(each.name) for row in rows]) for each in fitted.used_columns]
    return fitted.parse(Table(pl.DataFrame(columns or [pl.Series("none", [0] * len(rows))])))


def _series(name: str, kind: str, cells: list[Any]) -> pl.Series:
    if kind == "date":
        return (pl.Series(name, cells, pl.Int64) * 1000).cast(pl.Datetime("ms"))
    return pl.Series(name, cells, pl.String if kind == "category" else pl.Float64)


def _as_single(cell: Any) -> Any:
    """A number as single precision prints it, or missing if it is of an extreme size."""
    if not isinstance(cell, float):
        return cell
    return float(str(np.float32(cell))) if not cell or 1e-9 < abs(cell) < 1e9 else None


def _typed(dialect: Dialect, kind: str, text: str | None) -> str:
    return dialect.constants[kind].format("NULL" if text is None else dialect.text(text))


def _constant(dialect: Dialect, read: Input, cell: Any, kind: str, place: int) -> str:
    """A cell in SQL. As text, its `place` picks one of the ways to write it."""
    column = read.column
    if column.kind == "category":
        return _typed(dialect, "text", (f" {cell or ''}\t" if kind == "text" else cell))
    if column.kind == "number" and kind != "text":
        return dialect.constants["single" if kind == "single" else "double"].format(
            "NULL" if cell is None else dialect.number(cell)
        )
    if cell is None:
        return _typed(dialect, "text", (None, "", "NA")[place % 3]) if kind == "text" else _typed(dialect, "time", None)
    if column.kind == "number":
        return _typed(dialect, "text", _without_point(cell) if read.has_comma else f" {number_text(cell)}")
    ending, minutes = list(_OFFSETS.items())[place % len(_OFFSETS)] if kind == "text" else ("", 0)
    moment = datetime(1970, 1, 1) + timedelta(seconds=cell, minutes=minutes)
    return _typed(dialect, "text" if kind == "text" else "time", moment.isoformat(" T"[bool(ending)]) + ending)


def _without_point(number: float) -> str:
    sign, digits, exponent = Decimal(number_text(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
