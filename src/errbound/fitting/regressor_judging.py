"""Judging a regressor: the shortest reach at which its requirements are confirmed, and how it then fares."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from errbound.claims.judging import joint_verdict, passes, rates_of
from errbound.claims.metrics import ERROR
from errbound.claims.questions import choose_method, pose_questions
from errbound.claims.rates import Part, Quantity
from errbound.claims.records import Baseline, Estimate
from errbound.engine.candidates import Candidate
from errbound.engine.certifying import Outcome, certify
from errbound.engine.counting import Answers
from errbound.engine.reaches import Reaches, at_step, with_misses
from errbound.engine.tally import Tally
from errbound.fitting.counting import JudgedBatch, JudgingRows, SecondReading
from errbound.fitting.judging import Winner
from errbound.fitting.priors import WeightedModel
from errbound.models.intervals import IntervalModel, Intervals
from errbound.storage.candidates import JudgedModel
from errbound.storage.fitted_model import Band
from errbound.storage.walks import saved_walk
from errbound.support.arrays import Numbers
from errbound.support.text import number_text
from errbound.tables.true_numbers import narrowest_interval

_MOST_BANDS, _FEWEST_IN_BAND = 5, 20


class JudgingNumbers(JudgingRows):
    """Judging rows with true numbers."""

    def winner(
        self, candidate: WeightedModel, reaches: Reaches, readings: Sequence[SecondReading]
    ) -> tuple[Winner | None, list[str]]:
        """Take the first step that passes, in the second `readings` too. If none does there, give their causes.

        A longer reach never does worse, so this is the walk from the longest down, and all of it has one share of
        delta.
        """
        counts, request, target = self._count(partial(_answers, reaches))[0], self.request, self._target

        def tally(step: int, reading: SecondReading | None = None) -> Tally:
            own = counts.filter(self._rows_in(reading))
            own = with_misses(own, reading.unlabelled) if reading is not None and reading.unlabelled else own
            return Tally(at_step(own, step), [None], None, target.n_unlabelled, whole=target.memberships)

        questions, method = pose_questions(request, tally(0), None), choose_method(request, tally(0))

        def first_passed(reading: SecondReading | None) -> int:
            return bisect_left(
                reaches.steps,
                True,
                key=lambda step: passes(questions, tally(step, reading), 0, method, request.log_share),
            )

        if (step := first_passed(None)) not in reaches.steps:
            return None, []
        cautious = max([step, *map(first_passed, readings)])
        step, causes = (cautious, []) if cautious in reaches.steps else (step, [each.cause for each in readings])
        outcome, model = certify(request, tally(step), [Candidate(request.log_share)]), reaches.model_at(step)
        truth = np.concatenate([each.keys["truth"].to_numpy() for each in self._kept])
        found = Intervals(*np.hstack([model.intervals(each.rows) for each in self._kept]))
        return regressor_result(candidate, model, outcome, partial(tally, step), truth, found), causes


def _answers(reaches: Reaches, batch: JudgedBatch) -> Answers:
    keys = {part: cells for part, cells in batch.keys.items() if part != "truth"}
    found = (batch.keys["truth"].to_numpy(), *reaches.model.point_and_spread(batch.rows))
    return Answers(keys, found, lambda keys, found: reaches.count(keys, *found))


def regressor_result(
    candidate: WeightedModel,
    model: IntervalModel,
    outcome: Outcome,
    tally: Callable[..., Tally],
    truth: Numbers,
    found: Intervals,
) -> Winner:
    """Put together what was judged, with estimates from some rows that the model had not learned from."""
    (end,), evidence, judgement = outcome
    (claims,), outside = judgement.claims, Quantity(ERROR, (Part(ERROR),))
    rates, verdict = rates_of(outside, evidence, 0), joint_verdict(claims)
    is_answered = ~np.isnan(found.point)
    truth, found = truth[is_answered], Intervals(*(each[is_answered] for each in found))
    figures: dict[str, Any] = (
        _figures(model, truth, found) if len(truth) else {"baseline": Baseline(label="", error=0.0)}
    )
    judged = JudgedModel(
        family=model.family,
        size=model.size,
        log_prior=candidate.log_prior,
        proposal_error=candidate.proposal_error,
        n_errors=int(rates[0].pooled),
        error=outside.observed(rates) or 0.0,
        penalty=None,
        error_upper=None,
        verdict=verdict,
        objective=next((each.value for each in figures.get("estimates", ()) if each.metric == "width"), 0.0),
    )
    walk = saved_walk(judgement, end, [(None, 1.0)], lambda _: (evidence, 0)) if verdict == "pass" else None
    return Winner((judged,), 0, claims, tally(), tally, None, None, walk, of_numbers={"model": model, **figures})


def _figures(model: IntervalModel, truth: Numbers, found: Intervals) -> dict[str, Any]:
    """Estimate the errors and the width, beside those with no features. An open interval is measured from its point."""
    (point, lower, upper), middle, share = found, float(np.median(truth)), float(found.hold(truth).mean())
    low, high = narrowest_interval(truth, np.ones(len(truth)), share)
    if model.below is None:
        lower, low, high = point, middle, float(np.quantile(truth, share))
    if model.above is None:
        upper, low, high = point, float(np.quantile(truth, 1 - share)), middle
    blind_error = float(np.abs(truth - middle).mean())
    roughly = partial(_roughly, blind_error)
    errors = np.abs(truth - point).clip(max=1e150)
    means = {"mae": errors.mean(), "rmse": (errors**2).mean() ** 0.5, "width": (upper - lower).clip(max=1e150).mean()}
    return {
        "estimates": tuple(Estimate(metric=name, value=float(value)) for name, value in means.items()),
        "baseline": Baseline(label=number_text(roughly(middle)), error=blind_error),
        "blind_width": roughly(high - low),
        "bands": _bands(truth, found, roughly),
    }


def _bands(truth: Numbers, found: Intervals, roughly: Callable[[float], float]) -> tuple[Band, ...]:
    """Share the rows out by their predictions. No band is so small, or figure so exact, as to tell of one row."""
    n_bands = min(_MOST_BANDS, len(truth) // _FEWEST_IN_BAND)
    cuts = np.quantile(found.point, np.arange(1, n_bands) / max(1, n_bands))
    places = np.searchsorted(cuts, found.point)
    masks = [is_in for place in range(n_bands) if (is_in := places == place).sum() >= _FEWEST_IN_BAND / 2]
    return tuple(
        Band(
            n_rows=int(is_in.sum()),
            n_inside=int(found.hold(truth)[is_in].sum()),
            **{
                name: roughly(each) if np.isfinite(each := np.median(own[is_in])) else None
                for name, own in zip(("prediction", "lower", "upper"), found, strict=True)
            },
            truths=tuple(map(roughly, np.quantile(truth[is_in], (0.05, 0.5, 0.95)))),
        )
        for is_in in masks
    )


def _roughly(error: float, number: float) -> float:
    """Keep about three digits of what varies from row to row."""
    return round(float(number), 2 - math.floor(math.log10(error))) if error else float(number)
