"""A regressor: a predicted number, and an interval around it that reaches as far as the row's own spread."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from msgspec import Meta
from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.models.additive import LinearRule
from errbound.models.base import BaseModel
from errbound.models.branching import Tree
from errbound.models.condition import Condition
from errbound.models.decision import Decision
from errbound.models.forms import Amount, Totals
from errbound.models.large import Boosting
from errbound.support.arrays import Codes, Mask, Numbers
from errbound.tables.rows import Rows
from errbound.tables.schema import Column, Schema

Places = Annotated[int, Meta(ge=0, le=100)]
Reach = Annotated[float, Meta(ge=0)]

OUTPUTS = ("prediction", "lower", "upper")

# In units of the last digit. Round weights give exact ties, which the rounding of doubles must not decide.
_NUDGE = 1e-6
_LARGEST_LOG = 700


class NumberTree(BaseModel, frozen=True, tag="tree"):
    """A tree whose leaves, in order, have these `values`."""

    tree: Tree
    values: tuple[float, ...]

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        return np.array(self.values)[self.tree.leaves(rows), None]

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        return amend(self, tree=self.tree.with_tests(changed))

    def conditions(self) -> Iterator[Condition]:
        return self.tree.conditions()

    def _labels(self) -> Iterator[int]:
        return iter(())

    def check(self, schema: Schema) -> None:
        super().check(schema)
        if self.tree.leaf_labels != list(range(len(self.values))):
            raise ValueError("its tree needs one value for each leaf")

    def form(self, decision: Decision | None, n_labels: int) -> Totals:
        leaves = zip(self.values, self.tree.paths(), strict=True)
        return Totals([0.0], [[Amount(value, None, path) for value, path in leaves]], None)


class OutsideRegressor(BaseModel, frozen=True, tag="estimator", eq=False):
    """A user's own estimator, in memory only."""

    estimator: Any

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        assert rows.originals is not None
        predicted = np.asarray(self.estimator.predict(rows.originals.features()))
        if predicted.shape not in ((rows.n_rows,), (rows.n_rows, 1)) or predicted.dtype.kind not in "fiu":
            raise InputError(f"{type(self.estimator).__name__} must predict one number for each row. Use a regressor.")
        return predicted.astype(np.float64).reshape(-1, 1)

    def check(self, schema: Schema) -> None:
        raise ValueError("it names an outside estimator, which no file can hold")

    def form(self, decision: Decision | None, n_labels: int) -> str:
        return repr(self.estimator)


Part = LinearRule | NumberTree | Boosting | OutsideRegressor


class Intervals(NamedTuple):
    """Each row's numbers, or NaN if it has none. An open end is infinite."""

    point: Numbers
    lower: Numbers
    upper: Numbers

    def hold(self, truth: Numbers) -> Mask:
        return (self.lower <= truth) & (truth <= self.upper)


class Arithmetic(NamedTuple):
    """The functions that lead from totals to an interval: of arrays here, and of formulas in an export.

    `named` may keep a value under a name. The ends move out by a further `slack` of their size.
    """

    exp: Callable[[Any], Any] = np.exp
    sqrt: Callable[[Any], Any] = np.sqrt
    floor: Callable[[Any], Any] = np.floor
    larger: Callable[[Any, Any], Any] = np.maximum
    smaller: Callable[[Any, Any], Any] = np.minimum
    named: Callable[[str, Any], Any] = lambda _, value: value
    slack: float = 0.0


_OF_ARRAYS = Arithmetic()


class IntervalModel(BaseModel, frozen=True, kw_only=True, tag="intervals"):
    """The `parts` add up to the prediction or, if it `is_log`, to the logarithm of that plus `shift`.

    The spread is e to the total of `spread`, times the prediction plus `shift` to a `power` of 0, 1/2 or 1. A product
    of odd cells can be vast, so the two are held under `most` and `most_spread`. The interval reaches `below` spreads
    down and `above` spreads up, or with None is open on that side. The prediction is rounded to `point_places`
    decimals. The ends are rounded inward to `places`, but never past the prediction so rounded. They then move out by
    a `margin` of their size, for a target in single precision, whose 1.1 is not quite 1.1.
    """

    parts: Annotated[tuple[Part, ...], Meta(min_length=1)]
    is_log: bool = False
    shift: Reach = 0.0
    is_never_negative: bool = False
    most: Reach | None = None
    point_places: Places
    spread: LinearRule = LinearRule((0.0,), ())
    power: float = 0.0
    most_spread: Reach | None = None
    below: Reach | None = 1.0
    above: Reach | None = 1.0
    places: Places
    margin: Annotated[float, Meta(ge=0, lt=1)] = 0.0

    def intervals(self, rows: Rows) -> Intervals:
        return self.around(*self.point_and_spread(rows))

    def point_and_spread(self, rows: Rows) -> tuple[Numbers, Numbers]:
        """Both are NaN for a row that has an unreadable cell, or that overflows."""
        with np.errstate(all="ignore"):
            point = self.point_from(sum(part.scores(rows, 1)[:, 0] for part in self.parts))
            spread = self.spread_from(self.spread.scores(rows, 1)[:, 0], point)
            is_lost = ~np.isfinite(point + spread) | rows.are_unreadable(self.columns)
        return np.where(is_lost, np.nan, point), np.where(is_lost, np.nan, spread)

    def around(self, point: Numbers, spread: Numbers, reaches: tuple[Any, Any] | None = None) -> Intervals:
        """Give the intervals of its own reaches, or of others. A longer reach never gives a narrower one."""
        with np.errstate(all="ignore"):
            lower, upper = self.ends_from(point, spread, reaches or (self.below, self.above))
        return Intervals(point, point - np.inf if lower is None else lower, point + np.inf if upper is None else upper)

    def point_from(self, total: Any, do: Arithmetic = _OF_ARRAYS) -> Any:
        point, scale = total, 10.0**self.point_places
        if self.is_log:
            point = do.named("product", do.exp(total) - self.shift)
        if self.most is not None:
            point = do.named("held", do.smaller(point, self.most))
        if self.is_never_negative:
            point = do.larger(point, 0.0)
        return do.named("point", do.floor(point * scale + (0.5 + _NUDGE)) / scale)

    def spread_from(self, total: Any, point: Any, do: Arithmetic = _OF_ARRAYS) -> Any:
        size = (point + self.shift if self.power == 1 else do.sqrt(point + self.shift)) if self.power else 1.0
        spread = do.named("spread", do.exp(total) * size)
        return spread if self.most_spread is None else do.named("held_spread", do.smaller(spread, self.most_spread))

    def ends_from(self, point: Any, spread: Any, reaches: tuple[Any, Any], do: Arithmetic = _OF_ARRAYS) -> Any:
        (below, above), scale, lower, upper = reaches, 10.0**self.places, None, None
        nearest, nudge = do.named("nearest", do.floor(point * scale + (0.5 + _NUDGE))), _NUDGE
        if do.slack:
            nudge = do.named("slack", (do.larger(point, 0.0 - point) + spread) * (scale * do.slack) + 2 * _NUDGE)
        if below is not None:
            lower = do.named("low", 0.0 - do.floor((spread * below - point) * scale + nudge))
            lower = do.smaller(do.larger(lower, 0.0) if self.is_never_negative else lower, nearest) / scale
        if above is not None:
            upper = do.larger(do.named("high", do.floor((spread * above + point) * scale + nudge)), nearest) / scale
        if self.margin:
            lower = (
                None if lower is None else (end := do.named("bottom", lower)) - do.larger(end, 0.0 - end) * self.margin
            )
            upper = None if upper is None else (end := do.named("top", upper)) + do.larger(end, 0.0 - end) * self.margin
        return lower, upper

    def predict(self, rows: Rows) -> Codes:
        """There is just one kind of answer: a number."""
        return np.zeros(rows.n_rows, np.int32)

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        parts = tuple(part.with_tests(changed) for part in self.parts)
        return amend(self, parts=parts, spread=self.spread.with_tests(changed))

    def conditions(self) -> Iterator[Condition]:
        return (test for part in (*self.parts, self.spread) for test in part.conditions())

    @property
    def outputs(self) -> list[str]:
        """The names of the numbers that it gives a row."""
        return [name for name, reach in zip(OUTPUTS, (0, self.below, self.above), strict=True) if reach is not None]

    @property
    def family(self) -> str:
        return self.parts[-1].family

    @property
    def size(self) -> int:
        return sum(part.size for part in (*self.parts, self.spread))

    @property
    def columns(self) -> set[str]:
        return {name for part in (*self.parts, self.spread) for name in part.columns}

    def check(self, schema: Schema) -> None:
        with_one_total = amend(schema, target=Column(schema.target.name, "category", ("total",)))
        for part in (*self.parts, self.spread):
            part.check(with_one_total)
        if self.power not in ((0, 0.5, 1) if self.is_never_negative else (0,)) or self.below is self.above is None:
            raise ValueError("its spread has no meaning, or its interval no end")
        terms = [term for part in (*self.parts, self.spread) if isinstance(part, LinearRule) for term in part.terms]
        if any(
            term.amount.column is None or (term.value and None in (term.value.at_least, term.value.at_most))
            for term in terms
        ):
            raise ValueError("each of its terms must be on one column, and each number held within a range")
        if abs(self.spread.starts[0]) > _LARGEST_LOG:
            raise ValueError("its spread is too large or too small to work out")
        if len(self.parts) > 1 and not isinstance(self.parts[-1], Boosting):
            raise ValueError("only a boosted ensemble may follow another part")

    def form(self, decision: Decision | None, n_labels: int) -> Totals | str:
        """The prediction's total and then the spread's, unless the first is too large to print."""
        own, spread = self.parts[-1].form(None, 1), self.spread.form(None, 1)
        if isinstance(own, str):
            return own
        return Totals([*own.starts, *spread.starts], [*own.amounts, *spread.amounts], None)
