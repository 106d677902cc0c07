"""Certifying counted candidates, for `fit`, `check` and `compare`: each ends at one step, and gets its claims there."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from errbound.claims.judging import Judgement, judge_at_limits, judge_candidates
from errbound.claims.questions import Evidence
from errbound.claims.request import Request
from errbound.engine.candidates import Candidate, Ending

if TYPE_CHECKING:
    from errbound.engine.walking import ScoreTally

    Counts = Evidence | Sequence[ScoreTally]


class Outcome(NamedTuple):
    """Where each candidate's path ends, with the `evidence` and the `judgement` of them all at those steps."""

    endings: Sequence[Ending]
    evidence: Evidence
    judgement: Judgement


def certify(
    request: Request, counts: "Counts", candidates: Sequence[Candidate], other_readings: "Sequence[Counts]" = ()
) -> Outcome:
    """Bound each candidate at its one step or, if the request is walked, keep its best step that passes.

    The `counts` are of labels, or of each candidate's scores. A walked step must also pass in the `other_readings` of
    the rows. That spends no delta: it is enough that one reading is right.
    """
    assert (request.is_walked and isinstance(counts, Sequence)) or not other_readings
    endings = [Ending(each.steps[0], 0, 0.0, {0: each.log_share}) for each in candidates if each.steps]
    if isinstance(counts, Sequence):
        # Imported here, because it loads SciPy.
        from errbound.engine.walking import Walker, tally_at

        if request.is_walked:
            endings = list(map(Walker.of(request, counts[0]).ending, candidates, counts, *other_readings))
        counts = tally_at(counts, [each.step for each in endings])
    shares = [each.passed.get(each.place) for each in endings]
    if request.is_walked:
        return Outcome(endings, counts, judge_at_limits(request, counts, shares))
    return Outcome(endings, counts, judge_candidates(request, counts, [each.log_share for each in candidates]))
