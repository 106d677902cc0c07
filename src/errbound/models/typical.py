"""What the rows that a model learned from were like: for missing cells, for reasons, and for drawing."""

from collections.abc import Mapping
from itertools import chain
from typing import Self

import numpy as np
from msgspec import Struct

from errbound.models.base import BaseModel
from errbound.models.condition import Cell
from errbound.models.decision import Decision
from errbound.models.forms import Totals
from errbound.support.arrays import Numbers
from errbound.support.digits import roundings
from errbound.tables.dates import SECONDS_A_DAY
from errbound.tables.rows import Rows
from errbound.tables.schema import Schema

# A typical number is the roundest between the outer two of these percentiles, near the middle one.
_AROUND_THE_MEDIAN = (45, 50, 55)
# A time to the second is one row's own.
_TIME_UNITS = (SECONDS_A_DAY, 3_600, 60)
# Nearly all rows lie within a span. No one row's value can be read from so few digits, or from its ends.
_SPAN_PERCENTILES, _SPAN_DIGITS, _MEAN_DIGITS = (5, 95), 2, 6
# The rows that get a label have means of their own if there are this many, and no more than so many labels.
_FEWEST_AVERAGED, _MOST_LABELS_AVERAGED = 5, 8

Means = tuple[tuple[float, ...], ...]


class Typical(Struct, frozen=True, forbid_unknown_fields=True):
    """What was usual in the rows that a model learned from.

    `stand_ins` are the cells whose path a missing one takes, in the tested columns that had none.
    A model with totals also has the `means` of its amounts' factors, by label, and the `spans` of the numbers.
    The `means_by_answer` are those of the rows that it gives each label, if there were enough.
    """

    stand_ins: dict[str, Cell] = {}
    means: Means = ()
    spans: dict[str, tuple[float, float]] = {}
    means_by_answer: tuple[Means, ...] = ()

    @classmethod
    def of(
        cls,
        model: BaseModel,
        decision: Decision | None,
        rows: Rows,
        weights: Numbers,
        cells: Mapping[str, Cell],
        n_labels: int,
    ) -> Self:
        tested = {name: cells[name] for name in sorted({test.column for test in model.conditions()} & cells.keys())}
        if not isinstance(form := model.form(None, n_labels), Totals):
            return cls(tested)

        def means(among: Numbers) -> Means:
            found = ((np.average(each.factors(rows), weights=among) for each in own) for own in form.amounts)
            return tuple(tuple(_in_digits(mean, _MEAN_DIGITS) for mean in own) for own in found)

        answers = model.predict(rows) if decision is None else model.decide(rows, decision, n_labels)
        by_answer = tuple(
            means(weights * is_given) if _FEWEST_AVERAGED <= is_given.sum() <= rows.n_rows - _FEWEST_AVERAGED else ()
            for is_given in (answers == label for label in range(n_labels if n_labels <= _MOST_LABELS_AVERAGED else 0))
        )
        spans = {}
        for name in sorted(model.columns):
            if rows.columns[name].kind == "number" and len(present := rows.finite(name)):
                low, high = _percentiles(present, _SPAN_PERCENTILES)
                spans[name] = _in_digits(low, _SPAN_DIGITS), _in_digits(high, _SPAN_DIGITS)
        return cls(tested, means(weights), spans, by_answer)

    def check(self, model: BaseModel, schema: Schema) -> None:
        """Raise ValueError unless this is true to the model, whose printed text relies on it."""
        columns, form = {column.name: column for column in schema.features}, model.form(None, len(schema.labels))
        if (
            any(
                name not in columns
                or columns[name].specials
                or (cell not in columns[name].categories if columns[name].kind == "category" else isinstance(cell, str))
                for name, cell in self.stand_ins.items()
            )
            or model.with_stand_ins(schema, self.stand_ins) != model
            or any(test.op in ("missing", "present") and test.column in self.stand_ins for test in model.conditions())
        ):
            raise ValueError("its stand-ins for missing cells are not those that its tests use")
        shape = [*map(len, form.amounts)] if isinstance(form, Totals) else None
        every = filter(None, [self.means, *self.means_by_answer])
        if any([*map(len, each)] != shape for each in every) or len(self.means_by_answer) not in (
            0,
            len(schema.labels),
        ):
            raise ValueError("its means are not those of its amounts")


def stand_ins_for(rows: Rows) -> dict[str, Cell]:
    """Pick a typical cell of each column with no gaps: a round number near the median, or the commonest word."""
    cells: dict[str, Cell] = {}
    for name, column in rows.columns.items():
        values = rows.values[name]
        if column.specials or rows.is_missing(name).any():
            continue
        if column.kind != "category":
            values = finite if len(finite := rows.finite(name)) else values
            is_in_seconds = column.kind == "duration" or (column.kind == "date" and column.has_time)
            cells[name] = typical_number(values, _TIME_UNITS if is_in_seconds else ())
        elif len(known := values[values >= 0]):
            place = _percentiles(known, (50,))[0] if column.is_ordered else np.bincount(known).argmax()
            cells[name] = column.categories[int(place)]
    return cells


def typical_number(present: Numbers, units: tuple[int, ...] = ()) -> float:
    """Pick a round number near the median: a whole number of the first of the `units` that gives one, if any does."""
    low, median, high = _percentiles(present, _AROUND_THE_MEDIAN)
    in_units = (float(np.round(median / unit) * unit) for unit in units)
    return next(each for each in chain(in_units, roundings(median)) if low <= each <= high)


def _percentiles(present: Numbers, percents: tuple[int, ...]) -> list[float]:
    """The percentiles, as values that occur, so that nothing is added up that could overflow."""
    found: list[float] = np.sort(present)[len(present) * np.array(percents) // 100].tolist()
    return found


def _in_digits(number: float, n_digits: int) -> float:
    return float(np.nan_to_num(float(f"{number:.{n_digits}g}")))
