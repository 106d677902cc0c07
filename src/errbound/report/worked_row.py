"""One made-up row, taken through a readable model step by step."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from errbound.models.by_column import ColumnTable, Points, Sheet, as_printed
from errbound.models.condition import Cell, all_hold, cell_text, word_text
from errbound.models.forms import Totals
from errbound.models.intervals import OUTPUTS, NumberTree
from errbound.report.view import Lines
from errbound.storage.predictor import Predictor
from errbound.support.text import number_text
from errbound.tables.rows import Rows
from errbound.tables.schema import Column

# With more totals than this, only that of the row's own label is added up.
_MOST_TOTALS = 3


class WorkedRow(NamedTuple):
    """The row's `cells` by column, its `path` through the tests, and the lines of its `sums`, each under its name.

    The `answer` is from the code that predicts.
    """

    cells: list[tuple[str, str]]
    path: str
    sums: dict[str, Lines]
    answer: str


def worked_row(fitted: Predictor) -> WorkedRow | None:
    form, columns, words = fitted.form, fitted.used_columns, fitted.wording
    if isinstance(form, str) or not columns:
        return None
    cells = {column.name: _usual_cell(fitted, column) for column in columns}
    values = {
        column.name: np.array(
            [[*column.categories, ""].index(cell) - (not cell) if isinstance(cell := cells[column.name], str) else cell]
        )
        for column in columns
    }
    rows, path, sums = Rows({column.name: column for column in columns}, values, 1), "", {}
    part = fitted.regressor and fitted.regressor.parts[-1]
    if leaves := part.tree if isinstance(part, NumberTree) else fitted.printed_leaves:
        path = words.leaves(leaves)[leaves.leaves(rows)[0]]
        path += ", and no earlier rule holds" if leaves.family == "list" and path != "no rule holds" else ""
    label = int(fitted.label(rows)[0])
    if isinstance(form, Totals):
        names = (
            [f"total for {words.labels[each]}" for each in form.shown]
            if fitted.regressor is None
            else ["prediction", "spread"][bool(path) :]
        )
        for place, (name, (_, sheet)) in enumerate(zip(names, words.sheets(form), strict=False)):
            if len(names) <= _MOST_TOTALS or place == label:
                sums[name] = _sum_lines(fitted, sheet, cells, rows, is_spread=name == "spread")
    if (model := fitted.regressor) is None:
        answer = f"So, by the rule, the model answers {words.labels[label]}."
    else:
        found = dict(zip(OUTPUTS, (number_text(float(each[0])) for each in model.intervals(rows)), strict=True))
        ends = " and ".join(f"{'an' if end == 'upper' else 'a'} {end} end of {found[end]}" for end in model.outputs[1:])
        answer = f"By the rest of the rule, the model predicts {found['prediction']}, with {ends}."
    shown = [(word_text(each.name), cell_text(each, cells[each.name])) for each in columns]
    return WorkedRow(shown, path, sums, answer)


def _usual_cell(fitted: Predictor, column: Column) -> Cell:
    """Pick a round and ordinary value, from what the model's file already holds."""
    if (cell := fitted.typical.stand_ins.get(column.name)) is not None:
        return cell
    if column.kind == "category":
        return column.categories[0] if column.categories else ""
    edges = fitted.profile[column.name].edges if column.name in fitted.profile else ()
    on_scale = [each for each in edges if each not in column.specials] or [0.0]
    return on_scale[len(on_scale) // 2]


def _sum_lines(fitted: Predictor, sheet: Sheet, cells: dict[str, Cell], rows: Rows, *, is_spread: bool) -> Lines:
    words = fitted.wording
    amounts = [(_points_of(table, cells[table.column.name]), word_text(table.column.name)) for table in sheet.tables]
    amounts += [
        (as_printed(each.weight), words.tests(each.tests)) for each in sheet.combined if all_hold(each.tests, rows)[0]
    ]

    if is_spread and (model := fitted.regressor) is not None and model.power:
        size = float(model.intervals(rows).point[0]) + model.shift
        cause = "the square root of the prediction" if model.power < 1 else "the prediction"
        cause += f" plus {number_text(model.shift)}" if model.shift else ""
        # A spread of 0 has no logarithm, and its product prints as 0.
        amounts.insert(0, (Fraction(model.power * math.log(size) if size else -1000), f"{cause}, {number_text(size)}"))

    def text(amount: Fraction, *, is_step: bool = False) -> str:
        own = words.points(Points(amount), sheet).strip()
        return own if is_step else own.removeprefix("+").removeprefix("x ")

    steps = [(f"for {cause}", text(amount, is_step=True)) for amount, cause in amounts]
    total = sum((each for each, _ in amounts), sheet.start)
    return [("start at", text(sheet.start)), *steps, ("which makes", text(total))]


def _points_of(table: ColumnTable, cell: Cell) -> Fraction:
    if cell in table.column.specials:
        return table.if_special[table.column.specials.index(cell)]
    if table.column.kind == "category":
        return next(
            (each.points.constant for each in table.lines if cell in each.categories or each.takes_others),
            table.if_missing,
        )
    constant, slope, _ = next(each.points for each in table.lines if float(cell) <= each.high)
    return constant + slope * as_printed(float(cell))
