"""The candidates that were judged, and how one is picked. All their guarantees hold at once, so any may be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from errbound.claims.metrics import METRICS
from errbound.claims.records import Verdict

# So that 3% is within 1% of 2%, however their doubles fall.
_ROUNDING = 1e-12
# A model is clearly better than another that makes this share more mistakes.
CLEAR_MARGIN = 0.1


@dataclass(frozen=True, kw_only=True)
class JudgedModel:
    """`proposal_error` and `error` are observed on the proposal and the judging rows. `penalty` is the bound's rest.

    Under a request, the model has its best decision, and `objective` is that metric as observed. With requirements it
    has a `verdict`, and otherwise its `objective_bound` is a guarantee.
    """

    family: str
    size: int
    log_prior: float
    proposal_error: float
    n_errors: int
    error: float
    penalty: float | None
    error_upper: float | None
    verdict: Verdict | None = None
    objective: float | None = None
    objective_bound: float | None = None

    @property
    def observed(self) -> float:
        """The objective, as it was on the judging rows."""
        return self.error if self.objective is None else self.objective

    @property
    def bound(self) -> float | None:
        """The guarantee on the objective, which a walk does not give."""
        return None if self.verdict else self.error_upper if self.objective_bound is None else self.objective_bound


def standing(candidate: JudgedModel, objective: str) -> tuple[bool, float]:
    """What the candidates are ranked by: their bound or, after a walk, their objective. Lower is better."""
    value = candidate.objective if candidate.bound is None else candidate.bound
    sign = -1 if METRICS[objective].is_complement else 1
    return candidate.verdict == "not_shown", math.inf if value is None else sign * value


def frontier(candidates: Sequence[JudgedModel], objective: str) -> list[int]:
    """From the smallest up, the places of those that passed and that beat every smaller one. The last is the best.

    What is inside a user's own estimator is unknown, so it counts as the largest.
    """

    def rank(place: int) -> tuple[float, ...]:
        each = candidates[place]
        return math.inf if each.family == "estimator" else each.size, standing(each, objective)[1], -each.log_prior

    places: list[int] = []
    for place in sorted((at for at, each in enumerate(candidates) if each.verdict in (None, "pass")), key=rank):
        if not places or rank(place)[1] < rank(places[-1])[1]:
            places.append(place)
    return places


def worst_allowed(candidates: Sequence[JudgedModel], objective: str, within: float | None) -> float:
    """Find the worst standing that the pick may have: `within` this of the best, or by default the favourite's.

    The favourite has most weight. It gives way only to a model that is clearly better.
    """
    best = min(standing(each, objective) for each in candidates)[1]
    if within is not None:
        return best + (within + _ROUNDING if within else 0)
    mistakes = 1 + best if METRICS[objective].is_complement else best
    is_out, own = standing(max(candidates, key=lambda each: each.log_prior), objective)
    return min(math.inf if is_out else own, best + CLEAR_MARGIN * mistakes)


def picked(candidates: Sequence[JudgedModel], objective: str, within: float | None) -> int | None:
    """Find the place of the smallest that is good enough, or None if none passed."""
    most = worst_allowed(candidates, objective, within)
    return next((at for at in frontier(candidates, objective) if standing(candidates[at], objective)[1] <= most), None)
