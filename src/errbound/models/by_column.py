"""A total as a small table for each column, whose lines do not overlap. Sums are exact, so it is the same total."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple, Self

from errbound.models.condition import all_hold, telling_cells
from errbound.models.forms import Amount
from errbound.support.text import number_text
from errbound.tables.schema import Column


class Points(NamedTuple):
    """A `constant`, plus `slope` times the cell's number, which lies in the `span`."""

    constant: Fraction
    slope: Fraction = Fraction(0)
    span: tuple[float, float] | None = None


@dataclass(frozen=True)
class Line:
    """The points for numbers over `low` and up to `high`, or for these `categories`, and perhaps any other."""

    points: Points
    low: float = -math.inf
    high: float = math.inf
    categories: tuple[str, ...] = ()
    takes_others: bool = False


@dataclass(frozen=True)
class ColumnTable:
    column: Column
    lines: Sequence[Line]
    if_missing: Fraction
    if_special: Sequence[Fraction] = ()

    def lowered(self, by: Fraction) -> Self:
        lines = [replace(line, points=Points(line.points.constant - by, line.points.slope)) for line in self.lines]
        return replace(
            self, lines=lines, if_missing=self.if_missing - by, if_special=[each - by for each in self.if_special]
        )


@dataclass(frozen=True)
class Sheet:
    """One total: its start, a table for each column, and the amounts that combine columns."""

    start: Fraction
    tables: Sequence[ColumnTable]
    combined: Sequence[Amount]
    # Whether it is the logarithm of what is printed.
    is_product: bool = False

    @classmethod
    def of(cls, start: float, amounts: Sequence[Amount], columns: Mapping[str, Column]) -> Self:
        """Lay a total out by column. A column's lowest step gets no points, and the start makes up for that."""
        total, tables = as_printed(start), []
        for name, column in columns.items():
            if own := [each for each in amounts if each.column == name]:
                table = _column_table(column, own)
                steps = [line.points.constant for line in table.lines if not line.points.slope]
                lowest = min(
                    steps + ([table.if_missing, *table.if_special] if len(steps) == len(table.lines) else []), default=0
                )
                total += lowest
                tables.append(table.lowered(Fraction(lowest)))
        return cls(total, tables, [each for each in amounts if each.column is None])


def _column_table(column: Column, amounts: Sequence[Amount]) -> ColumnTable:
    caps = [cap for each in amounts if each.value for cap in (each.value.at_least, each.value.at_most)]
    edges = [edge for edge in (*caps, *(t.threshold for each in amounts for t in each.tests)) if edge is not None]
    cells = telling_cells(column, edges)
    values, sums = cells.values[column.name].tolist(), [Points(Fraction(0))] * cells.n_rows
    for amount in amounts:
        weight = as_printed(amount.weight)
        if amount.value is None:
            factors = [Points(Fraction(holds)) for holds in all_hold(amount.tests, cells).tolist()]
        else:
            # A band ends at each cap, so its highest number says whether all of it is capped.
            factors = [
                Points(Fraction(0), Fraction(1))
                if capped == cell != amount.value.at_least
                else Points(as_printed(capped))
                for cell, capped in zip(values, amount.value.of(cells).tolist(), strict=True)
            ]
        sums = [
            Points(old.constant + weight * new.constant, old.slope + weight * new.slope)
            for old, new in zip(sums, factors, strict=True)
        ]
    *present, missing = sums
    n_on_scale = len(present) - len(column.specials)
    present, special = present[:n_on_scale], present[n_on_scale:]
    if column.is_ordered:
        # A level that the order lacks is read as missing.
        present[-1] = missing
    lines = _category_lines(column, present) if column.kind == "category" else _bands(values, present)
    return ColumnTable(column, lines, missing.constant, [each.constant for each in special])


def _bands(highs: Sequence[float], points: Sequence[Points]) -> list[Line]:
    lines: list[Line] = []
    for own, places in groupby(range(len(points)), key=points.__getitem__):
        lines.append(Line(own, lines[-1].high if lines else -math.inf, highs[max(places)]))
    return lines


def _category_lines(column: Column, points: Sequence[Points]) -> list[Line]:
    """The lines of categories, in their own order or else from the most points down, with any other category last."""
    *known, other = points
    places = sorted(range(len(known)), key=lambda at: () if column.is_ordered else (known[at] == other, -known[at][0]))
    lines = [
        Line(own, categories=tuple(column.categories[place] for place in run))
        for own, run in groupby(places, key=known.__getitem__)
    ]
    if column.is_ordered and column.refuses_unreadable:
        return lines
    if lines and lines[-1].points == other and not column.is_ordered:
        return [*lines[:-1], replace(lines[-1], takes_others=True)]
    return [*lines, Line(other, takes_others=True)]


def as_printed(number: float) -> Fraction:
    """The decimal that a reader sees, and that predictions are exact in."""
    return Fraction(number_text(number))
