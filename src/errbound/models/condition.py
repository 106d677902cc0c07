"""What a model asks of one cell: a test, or its number."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from errbound.support.arrays import Mask, Numbers
from errbound.support.text import number_text, quoted
from errbound.tables.dates import END_SECOND, FIRST_SECOND, SECONDS_A_DAY, date_text
from errbound.tables.durations import LONGEST_SECONDS, duration_text
from errbound.tables.numbers import INFINITY
from errbound.tables.rows import MISSING, OTHER, Rows
from errbound.tables.schema import Column
from errbound.tables.specials import is_marked, marks

_PLAIN_WORD = re.compile(r"\w+([ ./-]\w+)*")
_KEYWORDS = {"and", "or", "not", "is", "if", "then", "else", "one", "missing", "start", "any"}


_OPPOSITES: dict[str, Any] = {"<=": ">", "in": "not in", "missing": "present"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}

# A number or a date as it is parsed, or a category.
Cell = float | str


class Condition(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A test on a cell. A missing one passes only `missing` or with `or_missing`. An unseen category is in no list.

    On a column of numbers, the `categories` name special values. Any other test takes such a value for a missing one.
    """

    column: str
    op: Literal["<=", ">", "in", "not in", "missing", "present"]
    threshold: float | None = None
    categories: tuple[str, ...] = ()
    or_missing: bool = False

    def holds(self, rows: Rows) -> Mask:
        values = rows.values[self.column]
        if self.op in ("missing", "present"):
            is_present = ~rows.is_off_scale(self.column)
            return is_present if self.op == "present" else ~is_present
        if self.threshold is None and (specials := rows.columns[self.column].special_names):
            is_named = np.any([is_marked(values, specials.index(each)) for each in self.categories], axis=0)
            passes: Mask = is_named if self.op == "in" else ~is_named
        elif self.threshold is None:
            known = rows.columns[self.column].categories
            named = set(self.categories)
            is_in = self.op == "in"
            # The last two places answer for the negative codes of other and missing cells.
            answers = [*((category in named) == is_in for category in known), not is_in, self.or_missing]
            passes = np.array(answers).take(values)
        elif self.or_missing:
            passes = ~(values > self.threshold if self.op == "<=" else values <= self.threshold)
        else:
            passes = values <= self.threshold if self.op == "<=" else values > self.threshold
        return passes

    @property
    def opposite(self) -> "Condition":
        """The test that holds for just the cells that fail this one."""
        is_on_value = self.op not in ("missing", "present")
        return replace(self, op=_OPPOSITES[self.op], or_missing=is_on_value and not self.or_missing)

    def implies(self, other: "Condition", column: Column) -> bool:
        """Whether both tests are on this column, and each cell that passes this one passes the other."""
        if not self.column == other.column == column.name:
            return False
        cells = telling_cells(column, (each.threshold for each in (self, other) if each.threshold is not None))
        return bool(other.holds(cells)[self.holds(cells)].all())

    def standing_in(self, column: Column, cell: Cell) -> "Condition":
        """The same test, but that a missing cell fares as this one does."""
        if self.op in ("missing", "present"):
            return self
        value = column.categories.index(cell) if isinstance(cell, str) else cell
        return replace(self, or_missing=bool(self.holds(_rows_of(column, [value]))[0]))

    def check(self, columns: Mapping[str, Column]) -> None:
        """Raise ValueError unless this test makes sense on these columns."""
        column = columns.get(self.column)
        compares, lists = self.op in ("<=", ">"), self.op in ("in", "not in")
        if (
            column is None
            or compares != (self.threshold is not None)
            or lists != bool(self.categories)
            or (compares and column.kind == "category")
            or (column.kind == "date" and not _is_date(self.threshold or 0, column))
            or (column.kind == "duration" and not abs(self.threshold or 0) < LONGEST_SECONDS)
            or not set(self.categories) <= {*column.categories, *column.special_names}
            or (lists and column.specials and self.or_missing == (self.op == "in"))
            or (self.or_missing and not compares and not lists)
        ):
            raise ValueError(f"a test on {quoted(self.column)} does not fit the schema")

    def text(self, columns: Mapping[str, Column]) -> str:
        name, column, named = word_text(self.column), columns[self.column], set(self.categories)
        *first, last = ("missing", *(() if named else column.special_names))
        missing, words = f"{', '.join(first)} or {last}" if first else last, [*self.categories]
        words = words if column.specials else list(map(word_text, words))
        if self.op in ("missing", "present"):
            return f"{name} is {missing}" if self.op == "missing" else f"{name} is not {missing}"
        if self.threshold is not None:
            test = f"{name} {self.op} {cell_text(column, self.threshold)}"
        elif len(named) == 1:
            test = f"{name} {'is' if self.op == 'in' else 'is not'} {words[0]}"
        elif column.is_ordered and self.op == "in" and named == set(column.categories[: len(named)]):
            test = f"{name} is {word_text(column.categories[len(named) - 1])} or lower"
        elif column.is_ordered and self.op == "in" and named == set(column.categories[-len(named) :]):
            test = f"{name} is {word_text(column.categories[-len(named)])} or higher"
        else:
            test = f"{name} {'is' if self.op == 'in' else 'is not'} one of {{{', '.join(words)}}}"
        return f"({test} or is {missing})" if self.or_missing else test


class Value(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A column's number, or `if_missing` in place of a missing cell, then raised or lowered to a cap."""

    column: str
    if_missing: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def caps(self) -> tuple[float, float]:
        return -np.inf if self.at_least is None else self.at_least, np.inf if self.at_most is None else self.at_most

    def of(self, rows: Rows) -> Numbers:
        return capped(rows.values[self.column], self.if_missing, *self.caps)


def capped(cells: Numbers, if_missing: Numbers | float, least: Numbers | float, most: Numbers | float) -> Numbers:
    numbers = np.where(is_missing, if_missing, cells) if (is_missing := np.isnan(cells)).any() else cells
    return numbers.clip(least, most)


def _is_date(threshold: float, column: Column) -> bool:
    return FIRST_SECOND <= threshold * (1 if column.has_time else SECONDS_A_DAY) < END_SECOND


def all_hold(conditions: Iterable[Condition], rows: Rows) -> Mask:
    passes = np.ones(rows.n_rows, dtype=np.bool_)
    for condition in conditions:
        passes &= condition.holds(rows)
    return passes


def telling_cells(column: Column, thresholds: Iterable[float]) -> Rows:
    """A cell of each kind that tests with these thresholds can tell apart: in rising order, then a missing one.

    A number is the highest of its band, and special values follow. Categories are all there, and an unseen one follows
    them.
    """
    if column.kind == "category":
        return _rows_of(column, [*range(len(column.categories)), OTHER, MISSING])
    return _rows_of(column, [*sorted(set(thresholds)), np.inf, *marks(len(column.specials)), np.nan])


def _rows_of(column: Column, values: Sequence[float]) -> Rows:
    return Rows({column.name: column}, {column.name: np.array(values)}, len(values))


def cell_text(column: Column, cell: Cell) -> str:
    if isinstance(cell, str):
        return word_text(cell)
    if column.kind == "duration":
        return duration_text(cell)
    if column.takes_infinity and abs(cell) == INFINITY:
        return "-infinity" if cell < 0 else "infinity"
    return date_text(cell, has_time=column.has_time) if column.kind == "date" else number_text(cell)


def word_text(word: str) -> str:
    """A name or a label, in quotes if it could be mistaken for part of the rule around it."""
    needs_no_quotes = _PLAIN_WORD.fullmatch(word) and word.isprintable() and _KEYWORDS.isdisjoint(word.lower().split())
    return word if needs_no_quotes else quoted(word)
