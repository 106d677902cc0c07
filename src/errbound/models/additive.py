"""Scorecards, with whole points for tests that hold, and sparse linear rules, in the columns' own units."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from itertools import accumulate, pairwise
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace as amend
from numpy.typing import NDArray

from errbound.models.base import BaseModel
from errbound.models.by_column import as_printed
from errbound.models.condition import Condition, Value
from errbound.models.decision import Decision, Ruler, best_labels, has_clear_winner
from errbound.models.factors import Conjunctions, Values, spans
from errbound.models.forms import Amount, Totals
from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.support.text import quoted
from errbound.tables.rows import Rows
from errbound.tables.schema import Column, Schema

# Small enough that no sum of them can wrap around in 64 bits.
Points = Annotated[int, Meta(ge=-(2**31), le=2**31)]

# Far above the relative error of one operation, and above any result that loses digits to underflow.
_ROUNDING, _UNDERFLOW = 1e-14, 1e-290
# A calibration takes a far lower score for that of a label which the model never saw.
_MOST_LOG_ODDS = 1e5
# Enough for any sum of products of doubles.
_EXACT_DIGITS = 2000


class _Adder:
    """Works out the totals of a form, in doubles. Whole points add up exactly."""

    def __init__(self, form: Totals, columns: Mapping[str, Column]) -> None:
        amounts = [each for own in form.amounts for each in own]
        ends = list(accumulate(map(len, form.amounts)))
        self._totals = [(start, slice(*own)) for start, own in zip(form.starts, pairwise([0, *ends]), strict=True)]
        self._weights = np.array([each.weight for each in amounts], dtype=np.float64)[:, None]
        self._valued = np.flatnonzero([each.value is not None for each in amounts])
        self._values = Values([each.value for each in amounts if each.value is not None])
        self._tests = Conjunctions([each.tests for each in amounts], columns)
        # As if every test held, which is quicker than to look.
        self._most_fixed = max(map(abs, form.starts)) + sum(abs(each.weight) for each in amounts if each.value is None)

    def totals(self, rows: Rows, magnitude: Numbers | None = None) -> Numbers:
        """The totals, a column for each label. `magnitude` is filled with at least the size of all that a row adds."""
        totals = np.empty((len(self._totals), rows.n_rows))
        for span in spans(rows.n_rows, len(self._weights)):
            amounts, size = self._tests.hold(rows, span) * self._weights, 0.0
            if len(self._valued):
                amounts[self._valued] = valued = self._values.of(rows, span) * self._weights[self._valued]
                size = 0.0 if magnitude is None else np.abs(valued, out=valued).sum(axis=0)
            # NumPy adds up a lone column in another order, which would change a score's last digit.
            amounts, n_rows = amounts.repeat(2, axis=1) if amounts.shape[1] == 1 else amounts, amounts.shape[1]
            for total, (start, own) in zip(totals, self._totals, strict=True):
                total[span] = np.add.reduce(amounts[own], axis=0, initial=start)[:n_rows]
            if magnitude is not None:
                magnitude[span] = self._most_fixed + size
        return totals.T


class Item(Struct, frozen=True, forbid_unknown_fields=True):
    """Points for one label, given when all the tests hold."""

    tests: tuple[Condition, ...]
    label: int
    points: Points

    @property
    def amount(self) -> Amount:
        return Amount(self.points, None, self.tests)


class Scorecard(BaseModel, frozen=True, tag="scorecard"):
    starts: tuple[Points, ...]
    items: tuple[Item, ...]

    def predict(self, rows: Rows) -> Codes:
        return best_labels(self.scores(rows, len(self.starts)))

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        return self._prepared(rows, lambda columns: _Adder(self.form(None, n_labels), columns)).totals(rows)

    def facing(self, positive: int) -> Self:
        items = (Item(item.tests, positive, item.points * (1 if item.label == positive else -1)) for item in self.items)
        return type(self)(_one_start(self.starts, positive), tuple(items))

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        return amend(self, items=tuple(amend(item, tests=tuple(map(changed, item.tests))) for item in self.items))

    def conditions(self) -> Iterator[Condition]:
        return (test for item in self.items for test in item.tests)

    def _labels(self) -> Iterator[int]:
        return (item.label for item in self.items)

    def check(self, schema: Schema) -> None:
        super().check(schema)
        if len(self.starts) != len(schema.labels):
            raise ValueError("it needs one start for each label")

    def form(self, decision: Decision | None, n_labels: int) -> Totals:
        return Totals.of(self.starts, ((item.label, item.amount) for item in self.items), decision)


class Term(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Adds to one label's total: the weight times a value, or the weight if all its tests hold."""

    label: int
    weight: float
    value: Value | None = None
    tests: tuple[Condition, ...] = ()

    @property
    def amount(self) -> Amount:
        return Amount(self.weight, self.value, self.tests)


class LinearRule(BaseModel, frozen=True, tag="linear"):
    """A weighted sum for each label, exact in the printed decimals, so that a tie falls as it would by hand."""

    starts: tuple[float, ...]
    terms: tuple[Term, ...]

    def predict(self, rows: Rows) -> Codes:
        return self._settled(rows, has_clear_winner, lambda totals, _: best_labels(totals))

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        return self._totals(rows)[0]

    def log_odds(self, rows: Rows, n_labels: int) -> Numbers:
        return self.scores(rows, n_labels).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)

    def decide(self, rows: Rows, decision: Decision | Ruler, n_labels: int) -> Codes:
        return self._settled(rows, decision.is_clear, decision.labels)

    def facing(self, positive: int) -> Self:
        terms = (
            amend(term, label=positive, weight=term.weight * (1 if term.label == positive else -1))
            for term in self.terms
        )
        return type(self)(_one_start(self.starts, positive), tuple(terms))

    def _totals(self, rows: Rows) -> tuple[Numbers, Numbers]:
        """The totals in doubles, and for each row a number far above all their rounding."""
        adder = self._prepared(rows, lambda columns: _Adder(self.form(None, len(self.starts)), columns))
        with np.errstate(all="ignore"):
            totals = adder.totals(rows, magnitude := np.empty(rows.n_rows))
            return totals, magnitude * (len(self.terms) + 4) * _ROUNDING + _UNDERFLOW

    def _settled(
        self, rows: Rows, is_clear: Callable[[Numbers, Numbers], Mask], labels: Callable[[Any, Any], Codes]
    ) -> Codes:
        """Labels from the doubles where those are clear, and from exact totals elsewhere."""
        totals, doubt = self._totals(rows)
        # Overflow gives NaN or infinity, and so is never clear.
        with np.errstate(all="ignore"):
            predicted, unclear = labels(totals, float), np.flatnonzero(~is_clear(totals, doubt))
        if len(unclear):
            exact, places = self._exact_totals(rows.take(unclear, self.columns))
            predicted[unclear] = labels(exact, as_printed)[places]
        return predicted

    def _exact_totals(self, rows: Rows) -> tuple[NDArray[Any], Positions]:
        """The different lines of totals, as fractions, and each row's line."""
        factors = np.column_stack([term.amount.factors(rows) for term in self.terms] or [np.zeros(rows.n_rows)])
        distinct, places = np.unique(factors, axis=0, return_inverse=True)
        # Decimals add up many times faster than fractions, and at this precision just as exactly.
        printed = cache(lambda number: Decimal(repr(float(number))))
        lines = [list(map(printed, self.starts)) for _ in distinct]
        with localcontext(prec=_EXACT_DIGITS):
            for totals, own in zip(lines, distinct.tolist(), strict=True):
                for term, factor in zip(self.terms, own, strict=False):
                    if factor:
                        totals[term.label] += printed(term.weight) * printed(factor)
        return np.array([list(map(Fraction, totals)) for totals in lines], dtype=object), places.ravel()

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        return amend(self, terms=tuple(amend(term, tests=tuple(map(changed, term.tests))) for term in self.terms))

    def conditions(self) -> Iterator[Condition]:
        return (test for term in self.terms for test in term.tests)

    @property
    def size(self) -> int:
        return sum(len(term.tests) or 1 for term in self.terms)

    @property
    def columns(self) -> set[str]:
        return super().columns | {term.value.column for term in self.terms if term.value is not None}

    def _labels(self) -> Iterator[int]:
        return (term.label for term in self.terms)

    def check(self, schema: Schema) -> None:
        super().check(schema)
        if len(self.starts) != len(schema.labels):
            raise ValueError("it needs one start for each label")
        numeric = {column.name for column in schema.features if column.kind == "number"}
        for term in self.terms:
            if (term.value is None) != bool(term.tests):
                raise ValueError("a term needs either a value or tests")
            if term.value is not None and term.value.column not in numeric:
                raise ValueError(f"{quoted(term.value.column)} is not a column of numbers")

    def form(self, decision: Decision | None, n_labels: int) -> Totals:
        return Totals.of(self.starts, ((term.label, term.amount) for term in self.terms), decision)


def _one_start(starts: tuple[Any, ...], positive: int) -> tuple[Any, ...]:
    lead = starts[positive] - starts[1 - positive]
    return (lead - lead, lead) if positive else (lead, lead - lead)
