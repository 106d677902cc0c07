"""A regressor in words: its prediction, its spread and its ends. A logarithm is printed as factors."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from errbound.models.additive import LinearRule
from errbound.models.by_column import Points, Sheet, as_printed
from errbound.models.condition import Cell
from errbound.models.forms import Branches, Form, Totals
from errbound.models.intervals import IntervalModel, NumberTree
from errbound.models.wording import Wording, exact_text, points_text
from errbound.support.text import counted, number_text
from errbound.tables.schema import Schema

_DIGITS = 5


class IntervalWording(Wording):
    """The `branches` of a tree have its leaves' values as labels."""

    def __init__(self, schema: Schema, model: IntervalModel, stand_ins: Mapping[str, Cell]) -> None:
        super().__init__(schema, (), stand_ins)
        self._model, self.branches = model, None
        self._digits = _DIGITS
        if model.is_log and isinstance(rule := model.parts[0], LinearRule):
            # Enough to give the prediction nearly to its last decimal.
            start = Sheet.of(rule.starts[0], rule.form(None, 1).amounts[0], self.columns).start
            self._digits = min(15, max(_DIGITS, math.floor(start / math.log(10)) + model.point_places))
        if isinstance(part := model.parts[-1], NumberTree):
            self.labels, self.branches = list(map(number_text, part.values)), part.tree.form(None, 0)

    def lines(self, form: Form) -> Iterator[str]:
        if isinstance(form, str):
            yield form
        elif isinstance(self.branches, Branches):
            yield from self._branch_lines(self.branches, "")
        totals = form if isinstance(form, Totals) else Totals([], [], None)
        yield from self._sheet_lines(totals)
        yield self.rule(totals)
        yield from (f"({note})" for note in self.small_print(totals))

    def sheets(self, form: Totals) -> Iterator[tuple[str, Sheet]]:
        model = self._model
        if form.starts and self.branches is None:
            sheet = replace(Sheet.of(form.starts[0], form.amounts[0], self.columns), is_product=model.is_log)
            start = _factor(sheet.start, self._digits) if model.is_log else exact_text(sheet.start)
            less = f", and then take away {number_text(model.shift)}" * bool(model.is_log and model.shift)
            how = f"{'Multiply it by' if model.is_log else 'Add'} one line for each column{less}:"
            alone = _factor(sheet.start, self._digits, model.shift) if model.is_log else start
            yield f"The prediction starts at {start}. {how}" if sheet.tables else f"The prediction is {alone}.", sheet
        if self._has_spread:
            own = model.spread.form(None, 1)
            sheet = replace(Sheet.of(own.starts[0], own.amounts[0], self.columns), is_product=True)
            start = _factor(sheet.start, self._digits) + self._times
            how = "Multiply it by one line for each column:"
            yield f"The spread starts at {start}. {how}" if sheet.tables else f"The spread is {start}.", sheet

    @property
    def _has_spread(self) -> bool:
        """Whether the ends take more to say than an amount or a percentage."""
        model = self._model
        return bool(model.spread.terms or model.power == 0.5 or (model.power and model.shift))

    @property
    def _times(self) -> str:
        model = self._model
        size = f"(the prediction + {number_text(model.shift)})" if model.shift else "the prediction"
        return {0: "", 0.5: f" times the square root of {size}", 1: f" times {size}"}[model.power]

    def rule(self, form: Totals) -> str:
        """Say where the interval ends."""
        model = self._model

        def reach(amount: float) -> str:
            if self._has_spread:
                return f"{number_text(amount)} spreads"
            amount *= math.exp(model.spread.starts[0])
            return f"{_short(100 * amount)}%" if model.power else _short(amount)

        if model.below is None or model.above is None:
            side, way = ("upper", "above") if model.below is None else ("lower", "below")
            return f"The {side} limit is {reach(model.below or model.above or 0)} {way} the prediction."
        return f"The interval runs from {reach(model.below)} below the prediction to {reach(model.above)} above it."

    def small_print(self, form: Branches | Totals) -> Iterator[str]:
        model = self._model
        to_point, to_ends = (
            counted(each, "decimal") if each else "a whole number" for each in (model.point_places, model.places)
        )
        most = {"prediction": model.most, "spread": model.most_spread}
        if held := [f"the {name} to at most {number_text(each)}" for name, each in most.items() if each is not None]:
            yield f"Hold {', and '.join(held)}."
        yield f"Round the prediction to {to_point}.{' Nothing is under 0.' * model.is_never_negative}"
        yield f"Round each end inward to {to_ends}, but not past the prediction so rounded."
        if model.is_log or self._has_spread:
            yield f"Factors are shown to {self._digits} digits."
        yield from super().small_print(self.branches if isinstance(self.branches, Branches) else form)

    def points(self, points: Points, sheet: Sheet) -> str:
        """Write what a line adds or multiplies by at its start, and then how that grows along it."""
        if points.span is None:
            return f"x {_factor(points.constant, self._digits)}" if sheet.is_product else points_text(points)
        low, high = points.span
        start = self.points(Points(points.constant + points.slope * as_printed(low)), sheet)
        unit = Fraction(10) ** math.floor(math.log10((high - low) / 2))
        return f"{start}, then {self.points(Points(points.slope * unit), sheet)} for each {exact_text(unit)} more"


def _factor(log: Fraction, digits: int, less: float = 0.0) -> str:
    return _short(math.exp(min(float(log), 700)) - less, digits)


def _short(number: float, digits: int = _DIGITS) -> str:
    return number_text(float(f"{number:.{digits}g}"))
