"""Certifying scored candidates, for `fit` and `check` alike: each ends at one decision, and gets its claims there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from errbound.claims.judging import Judgement, claims_at_limits, judge_candidates
from errbound.claims.questions import choose_method, find_positive, pose_questions, steering_quantity
from errbound.claims.request import Request
from errbound.engine.paths import all_steps
from errbound.engine.scores import Step
from errbound.engine.tally import Tally
from errbound.engine.walking import ScoreTally, Walker, tally_at
from errbound.theorems.selection import equal_log_share

# Where no threshold passes, the one that comes closest is sought among about this many.
_THRESHOLDS_TRIED = 150


class Candidate(NamedTuple):
    """A model's judging rows, and what was fixed without them: its share of delta, and `steps` with their `weights`.

    With no steps every threshold is tried, which only monotone requirements allow. A step must also pass in each of the
    `other_readings` of the rows. That spends no delta: it is enough that one reading is right.
    """

    scores: ScoreTally
    log_share: float
    steps: Sequence[Step] = ()
    weights: Sequence[float] = ()
    other_readings: Sequence[ScoreTally] = ()
    name: str | None = None


class Ending(NamedTuple):
    """The `step` that is kept, its `place` and observed objective, and the log share of each place that passed."""

    step: Step
    place: int
    loss: float
    passed: dict[int, float]


@dataclass(frozen=True)
class Outcome:
    """The `tally` and the `judgement` have each candidate at its ending."""

    walker: Walker
    endings: Sequence[Ending]
    tally: Tally
    judgement: Judgement


def walker_for(request: Request, scores: ScoreTally) -> Walker:
    """Pose the questions that a decision on these rows must answer."""
    evidence = scores.at([Step(0, 0)])
    positive = find_positive(request, evidence)
    questions, objective = pose_questions(request, evidence, positive), steering_quantity(request, evidence, positive)
    return Walker(questions, choose_method(request, evidence), objective, positive)


def certify(request: Request, candidates: Sequence[Candidate]) -> Outcome:
    """Walk each candidate's steps and keep the best that passes. With no requirement, bound its one step."""
    walker = walker_for(request, candidates[0].scores)
    endings = [
        _ending(walker, each) if request.is_walked else Ending(each.steps[0], 0, 0.0, {0: each.log_share})
        for each in candidates
    ]
    steps, names = [each.step for each in endings], [each.name for each in candidates]
    tally = tally_at([each.scores for each in candidates], steps, names)
    if not request.is_walked:
        return Outcome(
            walker, endings, tally, judge_candidates(request, tally, [each.log_share for each in candidates])
        )
    most = equal_log_share(request.n_tried)
    claims = [
        claims_at_limits(walker.questions, tally, position, walker.method, each.passed.get(each.place), most)
        for position, each in enumerate(endings)
    ]
    return Outcome(walker, endings, tally, Judgement(walker.positive, walker.method, walker.questions, claims))


def _ending(walker: Walker, candidate: Candidate) -> Ending:
    """Find the best step that passes or, if none does, one that comes close."""
    scores, log_share, steps, weights, other_readings, _ = candidate
    if not steps:
        return _best_threshold(walker, scores, log_share)
    passed, *elsewhere = (walker.walk(each, steps, weights, log_share) for each in (scores, *other_readings))
    if not (places := [place for place in passed if all(place in each for each in elsewhere)]):
        places, passed = [walker.nearest(scores, steps)], {}
    best, loss = walker.best(scores, [steps[place] for place in places])
    return Ending(steps[places[best]], places[best], loss, passed)


def _best_threshold(walker: Walker, scores: ScoreTally, log_share: float) -> Ending:
    edges, log_share = walker.passing_thresholds(scores, log_share)
    # Of thresholds with the same objective, the boldest is taken, which is where the walk stopped.
    is_rising = edges.start == 0 or edges.stop < scores.n_edges
    steps = all_steps(scores.n_edges, "cut")[edges.start : edges.stop][:: 1 if is_rising else -1]
    if not edges:
        tried = [Step(edge, edge) for edge in range(0, scores.n_edges, 1 + scores.n_edges // _THRESHOLDS_TRIED)]
        steps = np.array([tried[walker.nearest(scores, tried)]])
    best, loss = walker.best(scores, steps)
    return Ending(Step(*steps[best].tolist()), 0, loss, {0: log_share} if edges else {})
