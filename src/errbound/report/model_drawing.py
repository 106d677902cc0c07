"""A model laid out for a page: a tree as nested boxes, a list as a table, and a total as each column's shape."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from errbound.models.by_column import ColumnTable, Points, Sheet
from errbound.models.condition import cell_text, word_text
from errbound.models.forms import Branches, Totals
from errbound.models.interval_wording import IntervalWording
from errbound.models.wording import Wording
from errbound.storage.fitted_model import FittedModel

# The axis of a shape goes on past its outer edges by this share of its length.
_MARGIN = 0.1

Corners = list[tuple[float, float]]


@dataclass(frozen=True)
class Box:
    answer: str
    text: str
    children: "tuple[Box, ...]" = ()


class CardLine(NamedTuple):
    """Its bar's `share` is from -1 to 1."""

    text: str
    amount: str
    share: float = 0.0


@dataclass(frozen=True)
class Shape:
    """A line through these corners, each from 0 to 1 across and up, and what the ends of its axis stand for."""

    corners: Corners
    ends: tuple[str, str]


@dataclass(frozen=True)
class Card:
    """A `heading` goes above it."""

    header: tuple[str, str]
    lines: Sequence[CardLine]
    shape: Shape | None = None
    heading: str = ""


@dataclass(frozen=True)
class ModelDrawing:
    notes: list[str]
    tree: Box | None = None
    cards: tuple[Card, ...] = ()
    text: str | None = None
    rule: str = ""
    ends_with_rule: bool = False


def draw_model(fitted: FittedModel) -> ModelDrawing:
    form, words = fitted.form, fitted.wording
    if isinstance(form, str) or (isinstance(form, Branches) and not form.cases):
        return ModelDrawing([], text=fitted.model_text)
    notes = list(words.small_print(form))
    if isinstance(form, Totals):
        cards = [card for start, sheet in words.sheets(form) for card in _cards(start, sheet, fitted)]
        branches = words.branches if isinstance(words, IntervalWording) else None
        tree = _box("", branches, words) if isinstance(branches, Branches) else None
        return ModelDrawing(notes, tree, tuple(cards), rule=words.rule(form), ends_with_rule=fitted.schema.is_numeric)
    if fitted.model.family == "tree":
        return ModelDrawing(
            notes, _box("", form, words), rule="Start at the top, and follow each answer to a prediction."
        )
    rules = [CardLine(words.tests(tests), words.labels[label]) for tests, label in form.cases if isinstance(label, int)]
    rules.append(CardLine("otherwise", words.labels[form.otherwise]))
    return ModelDrawing(
        notes,
        cards=(Card(("at the first line that holds", "predict"), rules),),
        rule="Go down the list, and stop at the first line that holds.",
    )


def _cards(start: str, sheet: Sheet, fitted: FittedModel) -> Iterator[Card]:
    """All of a total's shapes and bars are to one scale, so that the columns can be compared."""
    words, spans = fitted.wording, fitted.typical.spans
    traced = [_corners(table, spans.get(table.column.name)) for table in sheet.tables]
    lines = [list(words.table_lines(table)) for table in sheet.tables]
    barred = [*(own for own, corners in zip(lines, traced, strict=True) if not corners), words.combined_lines(sheet)]
    reach = max(
        [max(y for _, y in corners) - min(y for _, y in corners) for corners in traced if corners]
        + [abs(float(points.constant)) for own in barred for _, points in own]
        + [math.ulp(0)]
    )

    def card_lines(own: Sequence[tuple[str, Points]]) -> list[CardLine]:
        return [
            CardLine(text, words.points(each, sheet), 0 if each.slope else each.constant / reach) for text, each in own
        ]

    yield Card(("", ""), [], heading=start)
    for table, own, corners in zip(sheet.tables, lines, traced, strict=True):
        yield Card(
            (word_text(table.column.name), "multiply by" if sheet.is_product else "add"),
            card_lines(own),
            _shape(table, corners, reach),
        )
    if sheet.combined:
        yield Card(("if", "add"), card_lines(barred[-1]), heading="Add each of these that holds:")


def _corners(table: ColumnTable, span: tuple[float, float] | None) -> Corners:
    """The points that a column of numbers earns, over its usual values and past all its edges."""
    edges = [line.high for line in table.lines[:-1]]
    if span is None or table.column.kind != "number":
        return []
    low, high = min(span[0], *edges, span[1]), max(span[0], *edges, span[1])
    margin = (high - low) * _MARGIN or 1
    low, high = low - margin * (low in edges), high + margin * (high in edges)
    corners = [
        (x, float(line.points.constant) + float(line.points.slope) * x)
        for line in table.lines
        for x in (max(line.low, low), min(line.high, high))
    ]
    return corners if low < high and all(math.isfinite(2 * x + 2 * y) for x, y in corners) else []


def _shape(table: ColumnTable, corners: Corners, reach: float) -> Shape | None:
    if not corners:
        return None
    (low, _), (high, _), bottom = corners[0], corners[-1], min(y for _, y in corners)
    first, last = (cell_text(table.column, float(f"{end:.3g}")) for end in (low, high))
    return Shape([((x - low) / (high - low), (y - bottom) / reach) for x, y in corners], (first, last))


def _box(answer: str, node: Branches | int, words: Wording) -> Box:
    if isinstance(node, int) or not node.cases:
        return Box(answer, f"predict {words.labels[node if isinstance(node, int) else node.otherwise]}")
    (tests, yes), *rest = node.cases
    sides = (_box("yes", yes, words), _box("no", Branches(tuple(rest), node.otherwise), words))
    return Box(answer, f"{words.tests(tests)} ?", sides)
