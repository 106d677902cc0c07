"""Testing decisions on the judging rows: along a path that was fixed without them, or over every threshold."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from errbound.claims.judging import passes
from errbound.claims.metrics import MISORDERED, MISS, Requirement
from errbound.claims.questions import Question, Rates
from errbound.claims.rates import Method, Quantity
from errbound.engine.curve import Curve
from errbound.engine.marking import Marking
from errbound.engine.scores import Step, at_steps
from errbound.engine.tally import Tally
from errbound.support.arrays import Positions
from errbound.theorems.decisions import walk
from errbound.theorems.selection import equal_log_share

# Steps are tallied together, for speed, until their counts would have this many rows.
_MOST_COUNTS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class ScoreTally:
    """One model's judging rows, counted by level. `rankings` are its own, and `whole` is as in `Tally`."""

    by_level: pl.DataFrame
    n_edges: int
    marking: Marking
    n_unlabelled: int
    rankings: Callable[[bool], Rates] | None
    whole: pl.DataFrame

    def at(self, steps: Sequence[Step]) -> Tally:
        """The tally with each of these steps as a candidate."""

        def rankings(by_subgroup: bool) -> Rates:
            own = {} if self.rankings is None else self.rankings(by_subgroup)
            return {(place, name): rate for (_, name), rate in own.items() for place in range(len(steps))}

        counts = at_steps(self.by_level, steps, self.marking.abstain)
        return Tally(counts, [None] * len(steps), self.marking, self.n_unlabelled, rankings=rankings, whole=self.whole)

    def along(self, steps: Sequence[Step]) -> Callable[[int], tuple[Tally, int]]:
        """For each place among these steps, taken in order, a tally that has it, and its position there."""
        size = max(1, _MOST_COUNTS_AT_ONCE // self.by_level.height)
        part = lru_cache(maxsize=1)(lambda start: self.at(steps[start : start + size]))
        return lambda place: (part(place - place % size), place % size)

    @cached_property
    def curve(self) -> Curve:
        return Curve(self.by_level, self.n_edges, self.marking)


def tally_at(models: Sequence[ScoreTally], steps: Sequence[Step], names: Sequence[str | None]) -> Tally:
    """The tally with each model as a candidate, at its own step."""

    def rankings(by_subgroup: bool) -> Rates:
        own = ({} if each.rankings is None else each.rankings(by_subgroup) for each in models)
        return {(place, name): rate for place, rates in enumerate(own) for (_, name), rate in rates.items()}

    first = models[0]
    counts = (
        at_steps(each.by_level, [step], first.marking.abstain).with_columns(candidate=pl.lit(place, pl.Int64))
        for place, (each, step) in enumerate(zip(models, steps, strict=True))
    )
    return Tally(pl.concat(counts), names, first.marking, first.n_unlabelled, rankings=rankings, whole=first.whole)


@dataclass(frozen=True)
class Walker:
    """The questions that a decision must pass, and the objective by which the best that passes is chosen."""

    questions: Sequence[Question]
    method: Method
    objective: Quantity
    positive: str | None

    def walk(
        self, scores: ScoreTally, steps: Sequence[Step], weights: Sequence[float], log_share: float = 0.0
    ) -> dict[int, float]:
        """The places on a path that pass, each with the log of its share of delta. `log_share` is the whole path's."""
        tally_of = scores.along(steps)

        def is_passed(place: int, own_share: float) -> bool:
            return passes(self.questions, *tally_of(place), self.method, own_share + log_share)

        return {place: own_share + log_share for place, own_share in walk(weights, is_passed)}

    def passing_thresholds(self, scores: ScoreTally, log_share: float) -> tuple[range, float]:
        """For monotone requirements: the edges that pass, and the log of their share of delta."""
        positive = str(self.positive)
        by_side = {
            side: [
                each for each in self.questions if favours_low(each.requirement, each.label, positive) in (side, None)
            ]
            for side in {favours_low(each.requirement, each.label, positive) for each in self.questions} - {None}
        }
        log_share, edges = log_share + equal_log_share(len(by_side)), range(scores.n_edges)

        def end(side: bool) -> int:
            """Where the passing edges begin or, if they are the low ones, stop."""

            def is_past(edge: int) -> bool:
                return passes(by_side[side], scores.at([Step(edge, edge)]), 0, self.method, log_share) != side

            return bisect_left(edges, True, key=is_past) if side in by_side else len(edges) * side

        return edges[end(False) : end(True)], log_share

    def nearest(self, scores: ScoreTally, steps: Sequence[Step]) -> int:
        """The place of the step that comes closest to passing."""
        return int(scores.curve.room(self.questions, np.array(steps), 1.0).argmax())

    def best(self, scores: ScoreTally, steps: Sequence[Step] | Positions) -> tuple[int, float]:
        """The place of the step with the best observed objective, the last of equals, and its rate of mistakes."""
        losses = np.nan_to_num(scores.curve.values(self.objective, np.array(steps)), nan=np.inf).round(12)
        place = len(steps) - 1 - int(losses[::-1].argmin())
        return place, float(losses[place])


def favours_low(requirement: Requirement, label: str | None, positive: str) -> bool | None:
    """Whether a monotone requirement is easier to meet at a lower threshold, or None if that makes no difference."""
    loss = requirement.metric.loss
    return None if loss == MISORDERED else (loss == MISS) == (label == positive)
