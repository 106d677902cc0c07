"""Judging the candidates of `fit` on the engine of `check`, and choosing one: by its bound, or by a walk."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple, cast

import polars as pl

from errbound.claims.judging import (
    Judgement,
    error_upper_of,
    joint_verdict,
    rates_of,
)
from errbound.claims.metrics import ERROR
from errbound.claims.questions import find_positive, objective_quantity, pose_questions
from errbound.claims.rates import LOSS_UNITS, Part, Quantity
from errbound.claims.records import Claim, GroupTally
from errbound.claims.request import Request
from errbound.engine.candidates import Candidate, Ending
from errbound.engine.certifying import Outcome, certify
from errbound.engine.marking import Marking
from errbound.engine.tally import Tally
from errbound.engine.walking import ScoreTally
from errbound.errors import InputError
from errbound.fitting.counting import JudgingRows, SecondReading
from errbound.fitting.priors import WeightedModel
from errbound.fitting.search_guide import ModelPath
from errbound.fitting.target import Target
from errbound.models.decision import Decision
from errbound.storage.candidates import JudgedModel, picked
from errbound.storage.fitted_model import Outlook
from errbound.storage.provenance import Walk
from errbound.storage.walks import saved_walk, walked_places
from errbound.support.text import listed

# With groups, each model's counts have about a row for each, so only this many rows' worth are judged in one pass.
_MOST_COUNTS = 20_000_000


@dataclass(frozen=True)
class Winner:
    """How every candidate fared, and the one that was `chosen`. The `tally` is its own, as is that `in_reading`."""

    judged: tuple[JudgedModel, ...]
    chosen: int
    claims: tuple[Claim, ...]
    tally: Tally
    in_reading: Callable[[SecondReading], Tally]
    positive: str | None
    decision: Decision | None
    walk: Walk | None = None
    shortfall: Outlook | None = None
    # What a regressor's result has besides, or in place of, what follows from the rest.
    of_numbers: Mapping[str, Any] = field(default_factory=dict)


def refuse_unanswerable(request: Request, target: Target) -> None:
    """Raise InputError if the request names a class that the table lacks, or leaves one unnamed."""
    evidence = Tally(target.memberships, (), Marking(target.labels, request.costs, request.abstain), 0)
    positive = find_positive(request, evidence)
    pose_questions(request, evidence, positive)
    objective_quantity(request.objective, request, evidence, positive)
    if request.has_scores and len(evidence.classes) > 2:
        raise InputError(
            f"auc is for two classes, and the labels are {listed(evidence.classes)}. Use macro_f1 or recall instead."
        )


class _Round(NamedTuple):
    """Some candidates' `counts` and their `outcome`, with what counts them in a second reading."""

    candidates: Sequence[WeightedModel]
    counts: Tally | list[ScoreTally]
    outcome: Outcome
    recount: Callable[[SecondReading], Tally | list[ScoreTally]]


def pick_winner(
    candidates: Sequence[WeightedModel],
    rows: JudgingRows,
    n_draws: int,
    within: float | None,
    readings: Sequence[SecondReading],
) -> tuple[Winner | None, list[str]]:
    """Certify every candidate, and take the smallest whose bound or objective is `within` this of the best.

    With requirements, each model's path is walked, and if none passes that is all that is told. With none, its
    objective is bounded at its weight. Return the causes of any second `readings` that the winner fails in, too.
    """
    request, count = rows.request, lru_cache(maxsize=1)(lambda start, stop: rows.count(candidates[start:stop]))
    size = max(1, _MOST_COUNTS // (2 * n_draws)) if request.is_grouped else len(candidates)

    def round_from(start: int, others: Sequence[SecondReading]) -> _Round:
        part, read = candidates[start : start + size], count(start, start + size)
        entered = [Candidate(each.log_prior + request.log_share, each.plan.steps, each.plan.weights) for each in part]
        return _Round(part, counts := read(None), certify(request, counts, entered, list(map(read, others))), read)

    def pick(others: Sequence[SecondReading]) -> Winner | None:
        judged: list[JudgedModel] = []
        for start in range(0, len(candidates), size):
            last = round_from(start, others)
            judged += [judged_model(request, each, last.outcome, place) for place, each in enumerate(last.candidates)]
        if (chosen := picked(judged, request.objective.metric.name, within)) is None:
            return None
        own = last if chosen >= start else round_from(chosen - chosen % size, others)
        return _winner(request, tuple(judged), chosen, own, chosen % size)

    if (winner := pick(())) is None or not readings:
        return winner, []
    if not request.is_walked:
        return winner, [each.cause for each in readings if _belies(winner.in_reading(each), winner, request)]
    return (winner, [each.cause for each in readings]) if (cautious := pick(readings)) is None else (cautious, [])


def _winner(request: Request, judged: tuple[JudgedModel, ...], chosen: int, own: _Round, place: int) -> Winner:
    (endings, evidence, judgement), plan = own.outcome, own.candidates[place].plan
    end, claims, tally = endings[place], judgement.claims[place], cast(Tally, evidence).of(place)

    def in_reading(reading: SecondReading) -> Tally:
        counts = own.recount(reading)
        return counts.of(place) if isinstance(counts, Tally) else counts[place].at([end.step])

    walk = (
        None if isinstance(own.counts, Tally) else _saved_walk(judgement, plan, own.counts[place], end, request.abstain)
    )
    return Winner(
        judged, chosen, claims, tally, in_reading, judgement.positive, plan.decision(end.step, request.abstain), walk
    )


def _belies(tally: Tally, winner: Winner, request: Request) -> bool:
    """Say whether a model with no requirement is past one of its bounds, as observed in these counts."""
    (claims,) = certify(request, tally, [Candidate(0.0)]).judgement.claims
    return any(
        other.observed is not None
        and (other.observed > own.bound if own.side == "upper" else other.observed < own.bound)
        for own, other in zip(winner.claims, claims, strict=True)
    )


def judged_model(request: Request, candidate: WeightedModel, outcome: Outcome, place: int) -> JudgedModel:
    (_, tally, judgement), error = outcome, Quantity(ERROR, (Part(ERROR),))
    claims, errors = judgement.claims[place], rates_of(error, tally, place)
    observed = error.observed(errors) or 0.0
    upper = error_upper_of(claims, request, partial(error.bound, errors, judgement.method, upper=True))
    judged = JudgedModel(
        family=candidate.model.family,
        size=candidate.model.size,
        log_prior=candidate.log_prior,
        proposal_error=candidate.proposal_error,
        n_errors=int(errors[0].pooled),
        error=observed,
        penalty=None if upper is None else upper - observed,
        error_upper=upper,
    )
    if request.wants_least_error:
        return judged
    objective = objective_quantity(request.objective, request, tally, judgement.positive)
    is_floor, overall = (
        request.objective.metric.is_complement,
        [each for each in claims if each.subgroup is None] or claims,
    )
    return replace(
        judged,
        verdict=joint_verdict(claims),
        objective=objective.observed(rates_of(objective, tally, place), complement=is_floor),
        objective_bound=None if request.is_walked else (min if is_floor else max)(claim.bound for claim in overall),
    )


def _saved_walk(judgement: Judgement, plan: ModelPath, scores: ScoreTally, end: Ending, abstain: str | None) -> Walk:
    steps = [(plan.steps[place], plan.weights[place]) for place in walked_places(end)]
    decided = [(plan.decision(step, abstain), weight) for step, weight in steps]
    return saved_walk(judgement, end, decided, scores.along([step for step, _ in steps]))


def group_tallies(tally: Tally) -> tuple[GroupTally, ...]:
    """One model's errors by the size of the group, which give each group's own rate exactly."""
    if tally.marking is None:
        wrong = (pl.col("units") // LOSS_UNITS).cast(pl.Int64)
    else:
        is_decided = pl.col("pred").ne(tally.marking.abstain or "").fill_null(True)
        wrong = pl.col("n") * (pl.col("pred").ne_missing(pl.col("truth")) & is_decided)
    groups = tally.once_each.group_by("group").agg(size=pl.sum("n"), wrong=wrong.sum())
    by_size: dict[int, list[tuple[int, int]]] = {}
    for size, n_errors, n_groups in sorted(groups.group_by("size", "wrong").len().rows()):
        by_size.setdefault(size, []).append((n_errors, n_groups))
    return tuple(
        GroupTally(
            size=size, n_groups=sum(n for _, n in pairs), n_errors=sum(k * n for k, n in pairs), by_errors=tuple(pairs)
        )
        for size, pairs in by_size.items()
    )
