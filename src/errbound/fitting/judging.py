"""Judging the candidates of `fit` on the engine of `check`, and choosing one: by its bound, or by a walk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtri_exp

from errbound.claims.judging import (
    error_upper_of,
    joint_verdict,
    judge_candidates,
    make_claim,
    rates_of,
)
from errbound.claims.metrics import ERROR, UNDECIDED
from errbound.claims.questions import Question, find_positive, objective_quantity, pose_questions
from errbound.claims.rates import Part, Quantity
from errbound.claims.records import Claim, GroupTally
from errbound.claims.request import Request
from errbound.engine.certifying import Candidate, Ending, certify
from errbound.engine.marking import Marking
from errbound.engine.scores import Step
from errbound.engine.tally import Tally
from errbound.engine.walking import ScoreTally, Walker
from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.counting import JudgingRows
from errbound.fitting.priors import WeightedModel
from errbound.fitting.search_guide import ModelPath
from errbound.fitting.target import Target
from errbound.models.decision import Decision
from errbound.planning.next_test import plan_next_test
from errbound.storage.candidates import JudgedModel, frontier, picked
from errbound.storage.fitted_model import CountedRate, Shortfall, Walk, WalkedStep
from errbound.support.text import listed

# With groups, each model's counts have about a row for each, so only this many rows' worth are judged in one pass.
_MOST_COUNTS = 20_000_000


@dataclass(frozen=True)
class Winner:
    """How every candidate fared, and the one that was `chosen`. The `tally` is of that one alone."""

    judged: tuple[JudgedModel, ...]
    chosen: int
    claims: tuple[Claim, ...]
    tally: Tally
    positive: str | None
    step: Step = Step(0, 0)  # noqa: RUF009
    decision: Decision | None = None
    walk: Walk | None = None
    shortfall: Shortfall | None = None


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


def judge_by_error(
    candidates: Sequence[WeightedModel], rows: JudgingRows, request: Request, n_groups: int, within: float | None
) -> Winner:
    """Bound each model's error at its weight, and take the smallest whose bound is `within` this of the lowest."""
    size, judged, outcomes = max(1, _MOST_COUNTS // max(1, 2 * n_groups)), list[JudgedModel](), dict[int, Winner]()
    for start in range(0, len(candidates), size):
        part = candidates[start : start + size]
        tally = rows.tally([each.model for each in part])
        judgement = judge_candidates(request, tally, [each.log_prior for each in part])
        judged += [
            _judged(each, claim.observed, claim.n_errors, claim.bound)
            for each, (claim,) in zip(part, judgement.claims, strict=True)
        ]
        # The best can only get better, so no smaller model than today's pick will be wanted.
        places = frontier(judged, "error")
        outcomes = {
            place: outcomes.get(place)
            or Winner((), place, judgement.claims[place - start], tally.of(place - start), judgement.positive)
            for place in places[places.index(picked(judged, "error", within) or 0) :]
        }
    return replace(next(iter(outcomes.values())), judged=tuple(judged))


def _judged(
    candidate: WeightedModel, error: float | None, n_errors: int | None, error_upper: float | None
) -> JudgedModel:
    return JudgedModel(
        family=candidate.model.family,
        size=candidate.model.size,
        log_prior=candidate.log_prior,
        proposal_error=candidate.proposal_error,
        n_errors=n_errors or 0,
        error=error or 0.0,
        penalty=None if error_upper is None else error_upper - (error or 0.0),
        error_upper=error_upper,
    )


def judge_by_request(
    candidates: Sequence[WeightedModel],
    scores: Sequence[ScoreTally],
    request: Request,
    n_rows: int,
    within: float | None,
    recounts: Sequence[Sequence[ScoreTally]] = (),
) -> Winner:
    """Walk each model's path and, of those that pass, take the smallest whose objective is `within` this of the best.

    With no requirement nothing is walked: each model's objective is bounded at its weight, and the best bound wins.
    The `recounts` are other readings of the same rows.
    """
    entered = [
        Candidate(own, each.log_prior, each.plan.steps, each.plan.weights, others)
        for each, own, *others in zip(candidates, scores, *recounts, strict=True)
    ]
    outcome = certify(request, entered)
    walker, tally, claims, ends = outcome.walker, outcome.tally, outcome.judgement.claims, outcome.endings
    positive, method, steps = walker.positive, walker.method, [end.step for end in ends]
    objective, error = (
        objective_quantity(request.objective, request, tally, positive),
        Quantity(ERROR, (Part(ERROR),)),
    )
    is_floor, judged = request.objective.metric.is_complement, []
    for place, (candidate, own) in enumerate(zip(candidates, claims, strict=True)):
        errors = rates_of(error, tally, place)
        upper = error_upper_of(own, request, partial(error.bound, errors, method, upper=True))
        overall = [claim for claim in own if claim.subgroup is None] or own
        judged.append(
            replace(
                _judged(candidate, error.observed(errors), int(errors[0].pooled), upper),
                verdict=joint_verdict(own),
                objective=objective.observed(rates_of(objective, tally, place), complement=is_floor),
                objective_bound=None
                if request.is_walked
                else (min if is_floor else max)(claim.bound for claim in overall),
            )
        )

    def shortage(place: int) -> tuple[float, float]:
        """A model with little weight needs more room to pass."""
        room = float(scores[place].curve.room(walker.questions, np.array([steps[place]]), 1.0)[0])
        return -float(ndtri_exp(math.log(request.delta) + judged[place].log_prior)) - room, -judged[place].log_prior

    if (chosen := picked(judged, request.objective.metric.name, within)) is None:
        chosen = min(range(len(judged)), key=shortage)
    plan, is_shown = candidates[chosen].plan, judged[chosen].verdict != "not_shown"
    return Winner(
        tuple(judged),
        chosen,
        claims[chosen],
        tally.of(chosen),
        positive,
        steps[chosen],
        plan.decision(steps[chosen], request.abstain),
        _saved_walk(walker, plan, scores[chosen], ends[chosen], request.abstain) if is_shown else None,
        None if is_shown else _shortfall(walker, tally.of(chosen), claims[chosen], judged[chosen].log_prior, n_rows),
    )


def _saved_walk(walker: Walker, plan: ModelPath, scores: ScoreTally, end: Ending, abstain: str | None) -> Walk:
    """What `verify` needs to redo the walk, from the last step before which one failed."""
    places = range(next(place for place in range(end.place, -1, -1) if place - 1 not in end.passed), end.place + 1)
    tally_of = scores.along([plan.steps[place] for place in places])

    def counted(question: Question, place: int) -> tuple[CountedRate, ...]:
        rates = rates_of(question.quantity, *tally_of(place - places.start))
        log_share = end.passed[place] + question.log_share
        bounds = (
            question.quantity.part_bounds(rates, walker.method, log_share, upper=True) if len(rates) > 1 else [None]
        )
        return tuple(CountedRate(tallies=rate.tallies, bound=bound) for rate, bound in zip(rates, bounds, strict=True))

    steps = (
        WalkedStep(
            decision=plan.decision(plan.steps[place], abstain),
            weight=plan.weights[place],
            rates=tuple(counted(question, place) for question in walker.questions),
        )
        for place in places
    )
    return Walk(steps=tuple(steps), leaves_one_out=walker.method.leaves_one_out)


def _shortfall(walker: Walker, tally: Tally, claims: Sequence[Claim], log_prior: float, n_rows: int) -> Shortfall:
    """Estimate the claims within reach, as if the closest model had the same luck in validation again."""
    log_share = log_prior + tuning.LOG_SHARE_OF_START
    questions = [replace(each, log_share=each.log_share + log_share) for each in walker.questions]
    lesser = [(each, rates_of(each.quantity, tally, 0), claim) for each, claim in zip(questions, claims, strict=True)]
    reach = [make_claim(each, rates, walker.method, each.log_share, may_refute=False) for each, rates, _ in lesser]
    everything = tally.rates(UNDECIDED, None)[0, None]
    n_judging = plan_next_test(lesser, walker.method, everything, is_walked=True).n_rows
    return Shortfall(
        within_reach=tuple(reach),
        n_rows=n_judging and max(n_rows + 1, math.ceil(n_judging * n_rows / everything.n_rows)),
    )


def group_tallies(tally: Tally) -> tuple[GroupTally, ...]:
    """One model's errors by the size of the group, which give each group's own rate exactly."""
    assert tally.marking is not None
    is_wrong = pl.col("pred").ne_missing(pl.col("truth")) & pl.col("pred").ne(tally.marking.abstain or "").fill_null(
        True
    )
    groups = tally.counts.group_by("group").agg(size=pl.sum("n"), wrong=(pl.col("n") * is_wrong).sum())
    by_size: dict[int, list[tuple[int, int]]] = {}
    for size, n_errors, n_groups in sorted(groups.group_by("size", "wrong").len().rows()):
        by_size.setdefault(size, []).append((n_errors, n_groups))
    return tuple(
        GroupTally(
            size=size, n_groups=sum(n for _, n in pairs), n_errors=sum(k * n for k, n in pairs), by_errors=tuple(pairs)
        )
        for size, pairs in by_size.items()
    )
