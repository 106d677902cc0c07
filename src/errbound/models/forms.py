"""The two forms that every readable model takes: branches and totals.

A printer for another target, such as a page or a query, needs only these forms. What is printed is what predicts.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from errbound.models.condition import Condition, Value, all_hold
from errbound.models.decision import Cut, Decision, Margin
from errbound.support.arrays import Numbers
from errbound.tables.rows import Rows


@dataclass(frozen=True)
class Branches:
    """Cases in turn: the first whose tests all hold gives a label or more branches, and else `otherwise` does."""

    cases: "tuple[tuple[tuple[Condition, ...], Branches | int], ...]"
    otherwise: int

    @property
    def tests(self) -> list[Condition]:
        return [test for tests, each in self.cases for test in (*tests, *(() if isinstance(each, int) else each.tests))]

    def rules(self, above: tuple[Condition, ...] = ()) -> Iterator[tuple[tuple[Condition, ...], int]]:
        """The same classifier with no nesting: the first rule whose tests all hold gives its label."""
        for tests, outcome in self.cases:
            if isinstance(outcome, int):
                yield (*above, *tests), outcome
            else:
                yield from outcome.rules((*above, *tests))
        yield above, self.otherwise


@dataclass(frozen=True)
class Amount:
    """`weight` times a `value`, or else `weight` if all the `tests` hold."""

    weight: float
    value: Value | None
    tests: tuple[Condition, ...]

    @property
    def column(self) -> str | None:
        """The one column that it depends on, or None if it combines several."""
        names = {test.column for test in self.tests} if self.value is None else {self.value.column}
        return names.pop() if len(names) == 1 else None

    def factors(self, rows: Rows) -> Numbers:
        """What the weight is multiplied by in each row."""
        return all_hold(self.tests, rows).astype(np.float64) if self.value is None else self.value.of(rows)


@dataclass(frozen=True)
class Totals:
    """A start and amounts for each label. With no `decision`, the highest total wins, and in a tie the first."""

    starts: Sequence[float]
    amounts: Sequence[Sequence[Amount]]
    decision: Decision | None

    @classmethod
    def of(cls, starts: Sequence[float], amounts: Iterable[tuple[int, Amount]], decision: Decision | None) -> Self:
        by_label: list[list[Amount]] = [[] for _ in starts]
        for label, amount in amounts:
            by_label[label].append(amount)
        return cls(starts, by_label, decision)

    @property
    def shown(self) -> Sequence[int]:
        """The labels whose totals matter. Of two labels, that is one if the other's total is always 0."""
        if len(self.starts) == 2 and not isinstance(self.decision, Margin):
            for own in [self.decision.positive] if isinstance(self.decision, Cut) else [1, 0]:
                if not self.starts[1 - own] and not self.amounts[1 - own]:
                    return [own]
        return range(len(self.starts))

    @property
    def tests(self) -> list[Condition]:
        """The tests of the amounts that combine columns. The others are printed as bands."""
        return [test for amounts in self.amounts for each in amounts if each.column is None for test in each.tests]

    def facing(self, label: int) -> Self:
        """The same classifier, with its one total written for this label."""
        if self.decision is not None or len(self.starts) != 2 or self.shown != [1 - label]:
            return self
        amounts = [[replace(each, weight=-each.weight) for each in own] for own in reversed(self.amounts)]
        return replace(self, starts=[0 - start for start in reversed(self.starts)], amounts=amounts)


# A model that is too large to read is only described.
Form = Branches | Totals | str
