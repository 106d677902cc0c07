"""Testing decisions on the judging rows: along a path that was fixed without them, or over every threshold."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from errbound.claims.judging import passes
from errbound.claims.metrics import MISORDERED, MISS, Requirement
from errbound.claims.questions import Question, choose_method, find_positive, pose_questions, steering_quantity
from errbound.claims.rates import Method, Quantity
from errbound.claims.request import Request
from errbound.engine.candidates import Candidate, Ending, Step
from errbound.engine.curve import Curve
from errbound.engine.marking import Marking
from errbound.engine.paths import all_steps
from errbound.engine.scores import Ranking, at_steps, each_at
from errbound.engine.tally import Tally
from errbound.support.arrays import Positions
from errbound.theorems.decisions import walk
from errbound.theorems.selection import equal_log_share

# Steps are tallied together, for speed, until their counts would have this many rows.
_MOST_COUNTS_AT_ONCE = 1_000_000
# Where no threshold passes, the one that comes closest is sought among about this many.
_THRESHOLDS_TRIED = 150


@dataclass(frozen=True)
class ScoreTally:
    """One model's judging rows, counted by level. `whole` is as in `Tally`."""

    by_level: pl.DataFrame
    n_edges: int
    marking: Marking
    n_unlabelled: int
    ranking: Ranking | None
    whole: pl.DataFrame
    name: str | None = None

    def at(self, steps: Sequence[Step]) -> Tally:
        """The tally with each of these steps as a candidate."""
        counts, rankings = at_steps(self.by_level, steps, self.marking.abstain), [self.ranking] * len(steps)
        return Tally(counts, [None] * len(steps), self.marking, self.n_unlabelled, rankings=rankings, whole=self.whole)

    def along(self, steps: Sequence[Step]) -> Callable[[int], tuple[Tally, int]]:
        """For each place among these steps, taken in order, a tally that has it, and its position there."""
        size = max(1, _MOST_COUNTS_AT_ONCE // self.by_level.height)
        part = lru_cache(maxsize=1)(lambda start: self.at(steps[start : start + size]))
        return lambda place: (part(place - place % size), place % size)

    @cached_property
    def curve(self) -> Curve:
        return Curve(self.by_level, self.n_edges, self.marking)


def tally_at(models: Sequence[ScoreTally], steps: Sequence[Step]) -> Tally:
    """The tally with each model as a candidate, at its own step."""
    first, names, rankings = models[0], [each.name for each in models], [each.ranking for each in models]
    counts = each_at([each.by_level for each in models], steps, first.marking.abstain)
    return Tally(counts, names, first.marking, first.n_unlabelled, rankings=rankings, whole=first.whole)


@dataclass(frozen=True)
class Walker:
    """The questions that a decision must pass, and the objective by which the best that passes is chosen."""

    questions: Sequence[Question]
    method: Method
    objective: Quantity
    positive: str | None

    @classmethod
    def of(cls, request: Request, scores: ScoreTally) -> "Walker":
        evidence = scores.at([Step(0, 0)])
        positive = find_positive(request, evidence)
        objective = steering_quantity(request, evidence, positive)
        return cls(pose_questions(request, evidence, positive), choose_method(request, evidence), objective, positive)

    def ending(self, candidate: Candidate, scores: ScoreTally, *other_readings: ScoreTally) -> Ending:
        """Find the best step that passes in every reading or, if none does, one that comes close."""
        if not (steps := candidate.steps):
            assert not other_readings
            return self._best_threshold(scores, candidate.log_share)
        passed, *elsewhere = (self._walk(each, candidate) for each in (scores, *other_readings))
        if not (places := [place for place in passed if all(place in each for each in elsewhere)]):
            places, passed = [self._nearest(scores, steps)], {}
        best, loss = self._best(scores, [steps[place] for place in places])
        return Ending(steps[places[best]], places[best], loss, passed)

    def _best_threshold(self, scores: ScoreTally, log_share: float) -> Ending:
        edges, log_share = self._passing_thresholds(scores, log_share)
        # Of thresholds with the same objective, the boldest is taken, which is where the walk stopped.
        is_rising = edges.start == 0 or edges.stop < scores.n_edges
        steps = all_steps(scores.n_edges, "cut")[edges.start : edges.stop][:: 1 if is_rising else -1]
        if not edges:
            tried = [Step(edge, edge) for edge in range(0, scores.n_edges, 1 + scores.n_edges // _THRESHOLDS_TRIED)]
            steps = np.array([tried[self._nearest(scores, tried)]])
        best, loss = self._best(scores, steps)
        return Ending(Step(*steps[best].tolist()), 0, loss, {0: log_share} if edges else {})

    def _walk(self, scores: ScoreTally, candidate: Candidate) -> dict[int, float]:
        """The places on a path that pass, each with the log of its share of delta."""
        log_share, steps, weights = candidate
        tally_of = scores.along(steps)

        def is_passed(place: int, own_share: float) -> bool:
            return passes(self.questions, *tally_of(place), self.method, own_share + log_share)

        return {place: own_share + log_share for place, own_share in walk(weights, is_passed)}

    def _passing_thresholds(self, scores: ScoreTally, log_share: float) -> tuple[range, float]:
        """Find the edges that pass monotone requirements, and the log of their share of delta."""
        positive = str(self.positive)
        by_side = {
            side: [
                each for each in self.questions if _favours_low(each.requirement, each.label, positive) in (side, None)
            ]
            for side in {_favours_low(each.requirement, each.label, positive) for each in self.questions} - {None}
        }
        log_share, edges = log_share + equal_log_share(len(by_side)), range(scores.n_edges)

        def end(side: bool) -> int:
            """Where the passing edges begin or, if they are the low ones, stop."""

            def is_past(edge: int) -> bool:
                return passes(by_side[side], scores.at([Step(edge, edge)]), 0, self.method, log_share) != side

            return bisect_left(edges, True, key=is_past) if side in by_side else len(edges) * side

        return edges[end(False) : end(True)], log_share

    def _nearest(self, scores: ScoreTally, steps: Sequence[Step]) -> int:
        """The place of the step that comes closest to passing."""
        return int(scores.curve.room(self.questions, np.array(steps), 1.0).argmax())

    def _best(self, scores: ScoreTally, steps: Sequence[Step] | Positions) -> tuple[int, float]:
        """The place of the step with the best observed objective, the last of equals, and its rate of mistakes."""
        losses = np.nan_to_num(scores.curve.values(self.objective, np.array(steps)), nan=np.inf).round(12)
        place = len(steps) - 1 - int(losses[::-1].argmin())
        return place, float(losses[place])


def _favours_low(requirement: Requirement, label: str | None, positive: str) -> bool | None:
    """Whether a monotone requirement is easier to meet at a lower threshold, or None if that makes no difference."""
    loss = requirement.metric.loss
    return None if loss == MISORDERED else (loss == MISS) == (label == positive)
