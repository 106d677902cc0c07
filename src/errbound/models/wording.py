"""A model in words, such that a person who applies them by hand gets its very labels."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction

from msgspec.structs import replace

from errbound.models.base import LeafModel
from errbound.models.by_column import ColumnTable, Line, Points, Sheet, as_printed
from errbound.models.condition import Cell, Condition, cell_text, word_text
from errbound.models.decision import Decision, Margin
from errbound.models.forms import Branches, Form, Totals
from errbound.support.text import in_columns, number_text
from errbound.tables.numbers import INFINITY
from errbound.tables.schema import Column, Schema

# A longer list goes on in another line. Of more categories than this, those that "any other" covers are not named.
_WIDEST_CATEGORIES, _WIDEST_NOTE, _MOST_OTHERS_NAMED = 44, 80, 8
# Enough for any sum of products of doubles.
_EXACT = Context(prec=2000)
_MOST_ZEROS = 12


class Wording:
    """Puts a model in words, with `labels` for its codes. A missing cell fares as its column's stand-in does."""

    def __init__(self, schema: Schema, labels: Sequence[str], stand_ins: Mapping[str, Cell]) -> None:
        self.columns, self._stand_ins = {column.name: column for column in schema.features}, stand_ins
        self.labels = [word_text(label) for label in labels]

    def tests(self, tests: Sequence[Condition]) -> str:
        plain = (replace(test, or_missing=False) if test.column in self._stand_ins else test for test in tests)
        return " and ".join(test.text(self.columns) for test in plain)

    def leaves(self, model: LeafModel) -> list[str]:
        """For each leaf, the rule or the path that ends in it."""
        paths = model.paths()
        otherwise = "no rule holds" if len(paths) > 1 else "any row"
        return [self.tests(list(self._without_repeats(path))) or otherwise for path in paths]

    def _without_repeats(self, path: Sequence[Condition]) -> Iterator[Condition]:
        """The tests that no later one implies: "grade is not A" adds nothing to "grade is B"."""
        for place, test in enumerate(path):
            column = self.columns[test.column]
            if not any(later.implies(test, column) for later in path[place + 1 :]):
                yield test

    def rule(self, form: Totals) -> str:
        """How the totals give a label."""
        if form.decision is not None:
            return self.decision(form.decision, "total", is_single=len(form.shown) == 1)
        if len(form.shown) == 1 < len(form.starts):
            own, other = form.shown[0], 1 - form.shown[0]
            side = "above" if own else "at least"
            return f"Predict {self.labels[own]} if the total is {side} 0, otherwise {self.labels[other]}."
        return "Predict the label with the highest total; in a tie, the one listed first."

    def decision(self, cut: Decision, score: str, *, is_single: bool = False) -> str:
        if isinstance(cut, Margin):
            return (
                f"Predict the label with the highest {score} if it leads the next by at least "
                f"{number_text(cut.at_least)}, otherwise {self.labels[-1]}; in a tie, the one listed first."
            )
        lead = f"the {score}" if is_single else f"its {score} minus the highest other"
        others = [name for place, name in enumerate(self.labels[: -1 if cut.band else None]) if place != cut.positive]
        band = "" if cut.band is None else f" {self.labels[-1]} if it is at least {number_text(cut.band.at_least)},"
        rest = others[0] if len(others) == 1 else "the highest of the others; in a tie, the one listed first"
        condition = f"{lead} is at least {number_text(cut.at_least)}"
        return f"Predict {self.labels[cut.positive]} if {condition},{band} otherwise {rest}."

    def sheets(self, form: Totals) -> Iterator[tuple[str, Sheet]]:
        """Each total that matters, with the sentence that starts it."""
        for label in form.shown:
            sheet = Sheet.of(form.starts[label], form.amounts[label], self.columns)
            start = f"The total for {self.labels[label]} starts at {exact_text(sheet.start)}."
            yield (f"{start} Add one line for each column:" if sheet.tables else start), sheet

    def table_lines(self, table: ColumnTable) -> Iterator[tuple[str, Points]]:
        for name, own in zip(table.column.special_names, table.if_special, strict=True):
            yield f"exactly {name}", Points(own)
        other = "else " * bool(table.if_special)
        lines = [
            (other + text, line.points._replace(span=(line.low, line.high)) if line.points.slope else line.points)
            for line in table.lines
            for text in _cells_text(table.column, line)
        ]
        # A missing cell shares the last line that has its points.
        alike = [place for place, (_, points) in enumerate(lines) if points == Points(table.if_missing)]
        for place, (text, points) in enumerate(lines):
            yield text + ", or missing" * (place in alike[-1:]), points
        if not alike:
            yield "missing", Points(table.if_missing)

    def combined_lines(self, sheet: Sheet) -> list[tuple[str, Points]]:
        return [(self.tests(each.tests), Points(as_printed(each.weight))) for each in sheet.combined]

    def small_print(self, form: Branches | Totals) -> Iterator[str]:
        """What a reader must know to apply it to any row."""
        tests, amounts = form.tests, [each for own in getattr(form, "amounts", ()) for each in own]
        every_test = [test for each in (form, *amounts) for test in each.tests]
        if any(self.columns[test.column].has_time for test in every_test):
            yield "Take a time that has a zone or an offset in UTC."
        cuts = (test.threshold or 0 for test in every_test if self.columns[test.column].takes_infinity)
        if any(INFINITY / 10 <= abs(cut) < INFINITY for cut in cuts):
            yield f"Take infinity as {INFINITY:g}, so a cut near that sets it apart from ordinary numbers."
        columns = [self.columns[name] for name in dict.fromkeys(test.column for test in tests)]
        for column in (self.columns[name] for name in dict.fromkeys(test.column for test in every_test)):
            if column.is_ordered:
                levels = ", ".join(map(word_text, column.categories))
                other = "gets no label" if column.refuses_unreadable else "counts as missing"
                yield f"From lowest to highest, {word_text(column.name)} is {levels}. Any other {other}."
        for column in (each for each in columns if each.specials):
            codes = " or ".join(column.special_names)
            yield f"In {word_text(column.name)}, {codes} is a code, and is neither above nor below any number."
        filled = [each for each in columns if each.name in self._stand_ins]
        stand_ins = (f"{word_text(each.name)} as {cell_text(each, self._stand_ins[each.name])}" for each in filled)
        yield from (f"Take a missing {part}." for part in _in_parts(stand_ins, _WIDEST_NOTE))
        if len(filled) < len(columns):
            yield f'{"Any other" if filled else "A"} missing cell fails any test that does not say "is missing".'
        if any(each.categories and not each.is_ordered for each in columns):
            yield "An unseen category equals none of those named."

    def lines(self, form: Form) -> Iterator[str]:
        if isinstance(form, str):
            yield form
            return
        if isinstance(form, Totals):
            yield from self._total_lines(form)
        elif form.cases:
            yield from self._branch_lines(form, "")
        else:
            yield f"always predict {self.labels[form.otherwise]}"
        yield from (f"({note})" for note in self.small_print(form))

    def _branch_lines(self, form: Branches, indent: str) -> Iterator[str]:
        for place, (tests, outcome) in enumerate(form.cases):
            opening = f"{indent}{'else if' if place else 'if'} {self.tests(tests)}:"
            if isinstance(outcome, int):
                yield f"{opening} predict {self.labels[outcome]}"
            else:
                yield opening
                yield from self._branch_lines(outcome, indent + "    ")
        yield f"{indent}else: predict {self.labels[form.otherwise]}"

    def _total_lines(self, form: Totals) -> Iterator[str]:
        yield self.rule(form)
        yield from self._sheet_lines(form)

    def points(self, points: Points, sheet: Sheet) -> str:
        return points_text(points)

    def _sheet_lines(self, form: Totals) -> Iterator[str]:
        for start, sheet in self.sheets(form):
            yield start
            rows = [
                ("" if place else word_text(table.column.name), cells, self.points(points, sheet))
                for table in sheet.tables
                for place, (cells, points) in enumerate(self.table_lines(table))
            ]
            yield from (f"  {line}" for line in in_columns(rows, "<<<"))
            if combined := [(points_text(points), tests) for tests, points in self.combined_lines(sheet)]:
                width = max(len(points) for points, _ in combined)
                yield "Add each of these that holds:"
                yield from (f"  {points:>{width}}  if {tests}" for points, tests in combined)


def _cells_text(column: Column, line: Line) -> Iterator[str]:
    if column.kind != "category":
        sides = [(word, edge) for word, edge in (("over", line.low), ("up to", line.high)) if math.isfinite(edge)]
        yield ", ".join(f"{word} {cell_text(column, edge)}" for word, edge in sides) or "any value"
        return
    is_long = line.takes_others and len(line.categories) > _MOST_OTHERS_NAMED
    words = [*map(word_text, () if is_long else line.categories), *(["any other"] if line.takes_others else [])]
    yield from _in_parts(words, _WIDEST_CATEGORIES)


def _in_parts(items: Iterable[str], width: int) -> list[str]:
    """The items joined by commas, in as many parts as keep to this width with no item broken."""
    parts: list[str] = []
    for item in items:
        if parts and len(parts[-1]) + len(item) + 2 <= width:
            parts[-1] += f", {item}"
        else:
            parts.append(item)
    return parts


def points_text(points: Points) -> str:
    """Write points with their sign.

    >>> points_text(Points(Fraction(3))), points_text(Points(Fraction("-1.5"), Fraction("1.6e-6")))
    ('+3', '+0.0000016 * value - 1.5')
    """
    constant, slope, _ = points
    lead = slope or constant
    sign = "+" if lead > 0 else " " if lead == 0 else ""
    text = sign + exact_text(lead) + (" * value" if slope else "")
    return f"{text} {'+' if constant > 0 else '-'} {exact_text(abs(constant))}" if slope and constant else text


def exact_text(number: Fraction) -> str:
    decimal = _EXACT.divide(Decimal(number.numerator), Decimal(number.denominator)).normalize(_EXACT)
    return format(decimal, "f" if abs(decimal.adjusted()) <= _MOST_ZEROS else "e")
