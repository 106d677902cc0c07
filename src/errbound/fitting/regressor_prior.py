"""The prior for a number: one model, chosen by validation within the proposal rows, with all the weight.

Its intervals then have one thing left to settle, which is how far they reach.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from msgspec.structs import replace as amend

from errbound.claims.metrics import ERROR
from errbound.claims.request import Request
from errbound.claims.scales import Tolerance
from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.directions import directions_for
from errbound.fitting.job import FitJob
from errbound.fitting.priors import WeightedModel
from errbound.fitting.proposal_rows import ParsedSample, ProposalRows
from errbound.fitting.user_estimator import learn_outside_regressor
from errbound.models.additive import LinearRule
from errbound.models.intervals import IntervalModel
from errbound.search import tuning as search_tuning
from errbound.search.regressors import RegressorSearch, Rung
from errbound.storage.provenance import SavedWeights
from errbound.support.progress import Progress


def share_inside(request: Request) -> float:
    """Find the largest share that is required to be inside."""
    return max(
        (each.limit or 0.0) if each.metric.is_complement else 1 - (each.limit or 0.0)
        for each in request.requirements
        if each.metric.loss == ERROR
    )


class RegressorPrior:
    """The `regressor` has the model, and what validation predicted of the proposal rows."""

    def __init__(self, rows: ProposalRows, job: FitJob, request: Request, progress: Progress) -> None:
        settings, asked, share = job.settings, job.settings.asked.numbers, share_inside(request)
        self.proposal = sample = rows.first(rows.most if rows.is_fixed else _n_learned(rows.n_draws, request))
        assert asked is not None
        assert sample.numbers is not None
        progress("Searching", 0, 1)
        search = RegressorSearch(sample.rows, sample.numbers, sample.draws, directions_for(settings, sample.schema))
        tolerance, most = asked.units.tolerance, settings.max_size
        n_spread = search_tuning.MOST_SPREAD_TERMS if settings.prefers_simple else search_tuning.MOST_LARGE_SPREAD_TERMS
        n_spread = 0 if tolerance else min(n_spread, n_spread if most is None else most // 4)
        size = tuning.USUAL_REGRESSOR_SIZE - search_tuning.MOST_SPREAD_TERMS if most is None else most - n_spread
        # No boosted ensemble is worth having at the sizes that people ask for.
        families = [each for each in settings.families if each != "boosting" or most is None]
        rungs = list(search.rungs(families, size)) if families != ["estimator"] else []
        rungs += [
            search.outside(partial(learn_outside_regressor, each, sample.rows, sample.numbers))
            for each in job.estimators
        ]
        # Where the error itself is required, none of it is given up for size.
        is_free = settings.prefers_simple and tolerance is None and len(request.requirements) == 1
        leeway = tuning.LEEWAY_OF_REGRESSOR * is_free if settings.within is None else settings.within
        self.regressor = search.finished(_smallest_within(rungs, search, leeway), n_spread, share, asked.side)
        model = self.regressor.model
        if tolerance is not None:
            model = _within(model, tolerance, is_positive=bool(sample.numbers.min() > 0))
            points = self.regressor.points
            self.regressor = self.regressor._replace(spreads=model.spread_from(0 * points, points))
        completed = sample.completed(model if tolerance else amend(model, margin=sample.rounding))
        assert isinstance(completed, IntervalModel)
        self.regressor = self.regressor._replace(model=completed)
        progress("Searching", 1, 1)

    def candidates(self, seen: ParsedSample) -> list[WeightedModel]:
        return [WeightedModel(self.regressor.model, 0.0, self.proposal.error(self.regressor.model))]

    def with_scores(self, chosen: int) -> tuple[IntervalModel, None]:
        return self.regressor.model, None

    def saved(self, chosen: int) -> SavedWeights:
        return SavedWeights(weights=(1.0,))


def _n_learned(n_draws: int, request: Request) -> int:
    """Leave more to judge where a high share, or each of some subgroups, needs many."""
    fewest = math.log(request.delta) / math.log(share_inside(request)) * (1 + 3 * request.has_subgroups)
    left = n_draws - tuning.ROOM_TO_JUDGE * fewest
    return round(
        min(
            tuning.SHARE_FOR_NUMBERS * n_draws,
            max(tuning.LEAST_SHARE_FOR_NUMBERS * n_draws, left, n_draws / 2 - fewest),
        )
    )


def _smallest_within(rungs: Sequence[Rung], search: RegressorSearch, leeway: float) -> Rung:
    errors = list(map(search.error, rungs))
    allowed = min(errors) * (1 + leeway)
    return rungs[min((each.size, errors[at], at) for at, each in enumerate(rungs) if errors[at] <= allowed)[2]]


def _within(model: IntervalModel, tolerance: Tolerance, *, is_positive: bool) -> IntervalModel:
    """Give a model the intervals of all the true values from which its prediction is off by at most this."""
    amount = tolerance.amount
    places = max(model.point_places, -int(Decimal(repr(amount)).normalize().as_tuple().exponent))
    model = amend(
        model,
        spread=LinearRule((0.0,), ()),
        power=0.0,
        most_spread=None,
        below=amount,
        above=amount,
        places=places,
        point_places=places,
    )
    if not tolerance.is_relative:
        return model
    if not is_positive:
        raise InputError("A --tolerance in per cent needs a target that is always above 0. Give it as an amount.")
    return amend(model, power=1.0, below=amount / (100 + amount), above=amount / (100 - amount))
