"""A weighted sum of other models' scores."""

from collections.abc import Callable
from typing import Self

import numpy as np
from msgspec.structs import replace

from errbound.models.additive import LinearRule
from errbound.models.base import BaseModel
from errbound.models.condition import Condition
from errbound.models.decision import Decision, best_labels
from errbound.models.large import Boosting, Forest, KernelMachine
from errbound.support.arrays import Codes, Numbers
from errbound.support.text import counted
from errbound.tables.rows import Rows
from errbound.tables.schema import Schema

Member = LinearRule | Boosting | Forest | KernelMachine

LARGEST_SCORE = 1e5
_MOST_MEMBERS = 16
_PARTS = {
    "linear": ("a linear rule of", "weight"),
    "boosting": ("boosting with", "test"),
    "forest": ("a forest with", "test"),
    "kernel": ("a kernel machine with", "support vector"),
}


def member_scores(member: Member, rows: Rows, n_labels: int) -> Numbers:
    """A member's scores, made finite. Of two labels a kernel machine gives its margin, as a vote hides doubt."""
    is_margin = isinstance(member, KernelMachine) and len(member.labels) == n_labels == 2
    scores = member.margins(rows) if isinstance(member, KernelMachine) and is_margin else member.scores(rows, n_labels)
    return np.where(np.isnan(scores), 0, scores.clip(-LARGEST_SCORE, LARGEST_SCORE))


class Blend(BaseModel, frozen=True, tag="blend"):
    n_labels: int
    members: tuple[Member, ...]
    weights: tuple[float, ...]

    def predict(self, rows: Rows) -> Codes:
        return best_labels(self.scores(rows, self.n_labels))

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        scores = np.zeros((rows.n_rows, n_labels))
        for member, weight in zip(self.members, self.weights, strict=True):
            scores += weight * member_scores(member, rows, n_labels)
        return scores

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        return replace(self, members=tuple(member.with_tests(changed) for member in self.members))

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @property
    def columns(self) -> set[str]:
        return {name for member in self.members for name in member.columns}

    def check(self, schema: Schema) -> None:
        if not (self.n_labels == len(schema.labels) and 0 < len(self.members) == len(self.weights) <= _MOST_MEMBERS):
            raise ValueError(f"it needs the schema's labels, and from 1 to {_MOST_MEMBERS} members with a weight each")
        if not all(0 < weight <= LARGEST_SCORE for weight in self.weights):
            raise ValueError("a member's weight is out of range")
        for member in self.members:
            member.check(schema)

    def form(self, decision: Decision | None, n_labels: int) -> str:
        parts = [f"{_PARTS[each.family][0]} {counted(each.size, _PARTS[each.family][1])}" for each in self.members]
        return f"It adds up the scores of {'; '.join(parts)}: too large to print."
