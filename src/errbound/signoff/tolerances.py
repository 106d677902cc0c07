"""Finding the least tolerance within which a share of the predictions provably lies."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial

from errbound.claims.judging import passes
from errbound.claims.metrics import ERROR
from errbound.claims.questions import choose_method, pose_questions
from errbound.claims.scales import Tolerance
from errbound.signoff.counting import count_rows, given_answers
from errbound.signoff.job import CheckJob
from errbound.signoff.predictions import Predictions
from errbound.signoff.roles import CheckRoles
from errbound.support.workers import Workers
from errbound.tables.stream import Stream
from errbound.theorems.selection import equal_log_share

# The tolerances that are tried are 0, and those of three digits from 1e-20 to 1e20.
_STEPS = range(1 + 900 * 40)


def _tolerance(step: int) -> Tolerance:
    power, digits = divmod(step - 1, 900)
    return Tolerance(float(f"{100 + digits}e{power - 22}") if step else 0.0)


def with_least_tolerance(stream: Stream, job: CheckJob, workers: Workers) -> CheckRoles:
    """Give the roles the least tolerance that some model passes at, or else the widest. A wider one does no worse."""
    roles = job.roles
    assert roles is not None
    request = replace(
        job.request, requirements=tuple(each for each in job.request.requirements if each.metric.loss == ERROR)
    )

    def at(step: int) -> CheckRoles:
        return replace(roles, units=replace(roles.units, tolerance=_tolerance(step)))

    def is_passed(step: int) -> bool:
        counts = count_rows(stream, partial(given_answers, at(step), request), workers).counts
        tally, log_share = Predictions(counts, roles, request).tally, equal_log_share(request.n_tried)
        questions, method = pose_questions(request, tally, None), choose_method(request, tally)
        return any(passes(questions, tally, place, method, log_share) for place in range(len(roles.candidates)))

    return at(bisect_left(_STEPS[:-1], True, key=is_passed))
