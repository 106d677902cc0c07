"""The result of `check`, once the rows have been counted: equal shares of delta, the best candidate, and estimates."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from errbound.claims.assumptions import in_words
from errbound.claims.judging import (
    Judgement,
    error_upper_of,
    estimates_of,
    joint_verdict,
    rates_of,
    shortfall,
)
from errbound.claims.metrics import ERROR, ON_SCALE, UNDECIDED
from errbound.claims.questions import BareRates, Evidence, quantity_of, subgroup_theorem
from errbound.claims.rates import NO_ROWS, Judged, Method, Quantity, Rate
from errbound.claims.records import Baseline, CheapJudge, Claim, commonest_label
from errbound.claims.request import Request
from errbound.claims.scales import Units
from errbound.engine.candidates import Candidate as EnteredModel
from errbound.engine.certifying import Outcome, certify
from errbound.planning.next_test import plan_next_test
from errbound.signoff.job import CheckJob
from errbound.signoff.results import Candidate, Check, Luck
from errbound.signoff.roles import only_end
from errbound.signoff.warnings import assumptions, left_out, result_warnings
from errbound.theorems.checks import checked_counts
from errbound.theorems.decisions import FALLBACK_WALK, MONOTONE_THRESHOLD
from errbound.theorems.selection import equal_log_share, luck_chance

_RANKS = {None: 0, "pass": 0, "not_shown": 1, "fail": 2}


def judge_counts(job: CheckJob, n_errors: object, n_rows: object) -> Check:
    """Judge one count of errors."""
    return judge(job, BareRates(Rate.of_rows(*checked_counts(n_errors, n_rows))))


def at_equal_shares(request: Request, evidence: Evidence) -> Outcome:
    return certify(request, evidence, [EnteredModel(equal_log_share(request.n_tried))] * len(evidence.candidates))


def judge(job: CheckJob, evidence: Evidence, outcome: Outcome | None = None) -> Check:
    """Give every model that was tried an equal share of delta, and report on the best.

    Where decisions were chosen, there is their `outcome` already, and those that pass are ranked by their objectives.
    """
    request = job.request
    endings, evidence, judged = outcome or at_equal_shares(request, evidence)
    positive, method = judged.positive, judged.method
    error = quantity_of(ERROR, None, request, evidence, positive)
    candidates = _candidates(job, judged, error, evidence)
    # The best passes if any does, and fails only if all do, so its verdict is the verdict.
    position = min(
        range(len(candidates)),
        key=lambda place: _standing(candidates[place], endings[place].loss),
    )
    best = candidates[position]
    answers = [
        (question, rates_of(question.quantity, evidence, position), claim)
        for question, claim in zip(judged.questions, best.claims, strict=True)
    ]
    decided = evidence.rates(ERROR, None).get((position, None), NO_ROWS)
    everything = decided if request.abstain is None else evidence.rates(UNDECIDED, None)[position, None]
    theorems = [
        theorem
        for question, rates, claim in answers
        for theorem in question.quantity.theorems(rates, method, claim.log_share)
    ]
    choice = (FALLBACK_WALK if job.sets_rows_aside else MONOTONE_THRESHOLD).id if request.is_walked else None
    has_labels = best.observed_error is not None
    pooled_error = float(decided.pooled / decided.n_rows) if has_labels else None
    baseline = _baseline(evidence, request.prevalence, positive) if has_labels else None
    is_by_error = not (job.chooses or request.is_numeric) and all(
        claim.metric not in ("auc", "cost", *ON_SCALE) for claim in best.claims
    )
    advice = tuple(result_warnings(job, evidence, best, pooled_error, baseline))
    return Check(
        verdict=best.verdict,
        error_upper=best.error_upper,
        delta=request.delta,
        n_rows=everything.n_rows,
        n_errors=best.n_errors,
        observed_error=best.observed_error,
        claims=best.claims,
        best=best.name,
        n_tried=job.request.n_tried,
        candidates=tuple(candidates),
        luck=_weigh_luck(job, error, rates_of(error, evidence, position), len(evidence.classes))
        if is_by_error and has_labels
        else None,
        next_test=plan_next_test(answers, method, everything, is_walked=request.is_walked)
        if best.verdict == "not_shown"
        else None,
        estimates=tuple(
            each
            for each in estimates_of(request, evidence, position, positive)
            if each.metric == "auc" or job.counts_errors
        ),
        baseline=baseline,
        confusion=evidence.confusion(position) if job.counts_errors else (),
        positive=positive,
        prevalence=request.prevalence,
        anytime=request.anytime,
        n_groups=everything.n_draws if request.is_grouped else None,
        pooled_error=pooled_error,
        n_missing=best.n_missing,
        n_unlabelled=left_out(job, evidence),
        leakage=None,
        theorems=tuple(dict.fromkeys(filter(None, [*theorems, choice, subgroup_theorem(request, evidence)]))),
        assumes=in_words(assumed := assumptions(job, evidence), evidence.classes, n_tried=request.n_tried),
        _assumptions=assumed,
        warnings=advice,
        _advice=advice,
        _by=request.by,
        _side=only_end(numbers.lower, numbers.upper) if job.roles and (numbers := job.roles.numbers) else None,
        objective=_objective(request, evidence, positive) if job.chooses else None,
        abstain=request.abstain,
        confidence=None if job.roles is None else job.roles.confidence,
        n_decided=None if request.abstain is None else decided.n_rows,
        costs=() if request.costs is None else request.costs.about(evidence.find_label).prices,
        judge=decided.judge and _about_judge(decided.judge, is_graded=request.has_losses),
    )


def _about_judge(judged: Judged, *, is_graded: bool) -> CheapJudge:
    every_row, counts = judged.every_row.rate, [n for *_, n in judged.correction.tallies]
    return CheapJudge(
        n_rows=every_row.n_draws,
        by_judge=float(every_row.mean),
        corrected=min(1.0, max(0.0, float(every_row.mean + judged.correction.rate.mean))),
        n_differing=None if is_graded else int(every_row.total),
        n_only_truly_wrong=None if is_graded else counts[2],
        n_only_judged_wrong=None if is_graded else counts[0],
    )


def _objective(request: Request, evidence: Evidence, positive: str | None) -> str:
    """The objective's name as the positive class sees it, whose false alarms are the other's misses."""
    name, label = request.objective.metric.name, request.objective.label
    return name if label is None or evidence.find_label(label) == positive else {"fpr": "recall", "recall": "fpr"}[name]


def _candidates(job: CheckJob, judged: Judgement, error: Quantity, evidence: Evidence) -> list[Candidate]:
    request = job.request

    @cache
    def summary(rates: tuple[Rate, ...], claims: tuple[Claim, ...]) -> dict[str, Any]:
        overall = partial(error.bound, rates, judged.method, upper=True)
        are_whole = not request.has_losses or (
            job.roles is not None
            and job.roles.kind == "correct"
            and not job.roles.scale
            and all(map(_is_all_or_nothing, rates))
        )
        observed = error.observed(rates) if job.counts_errors else None
        return {
            "verdict": joint_verdict(claims),
            "error_upper": error_upper_of(claims, request, overall),
            "observed_error": observed,
            "n_errors": sum(int(rate.pooled) for rate in rates) if are_whole and job.counts_errors else None,
            "claims": claims,
        }

    return [
        Candidate(name=name, n_missing=evidence.n_missing[place], **summary(rates_of(error, evidence, place), claims))
        for place, (name, claims) in enumerate(zip(evidence.candidates, judged.claims, strict=True))
    ]


def _is_all_or_nothing(rate: Rate) -> bool:
    return rate.spread is not None and all(amount in (0, size) for amount, size, _ in rate.spread.tallies)


def _standing(candidate: Candidate, objective: float) -> tuple[float, ...]:
    worst, first = max(map(shortfall, candidate.claims)), candidate.claims[0]
    # With no count of errors to go by, the first claim says which is better.
    own = first.bound * (1 if first.side == "upper" else -1) if first.metric in ("auc", "cost", "mae", "rmse") else 0.0
    return (
        _RANKS[candidate.verdict],
        worst,
        objective,
        own,
        candidate.error_upper or 0.0,
        candidate.observed_error or 0.0,
    )


def _baseline(evidence: Evidence, prevalence: float | None, positive: str | None) -> Baseline | None:
    if not evidence.classes:
        return None
    if prevalence is not None:
        label = next(label for label in evidence.classes if (label == positive) == (prevalence > 0.5))
        return Baseline(label=label, error=min(prevalence, 1 - prevalence))
    return commonest_label(evidence.classes)


def _weigh_luck(job: CheckJob, error: Quantity, rates: Sequence[Rate], n_classes: int) -> Luck | None:
    """How much of a winner's score the choosing alone could explain."""
    if job.request.n_tried == 1:
        return None
    # The best of M does this well half the time when each does with chance 1 - 2^(-1/M), which tends to ln(2) / M.
    log_rate = math.log(math.log(2)) - math.log(job.request.n_tried)
    log_chance = log_rate if log_rate < -40 else math.log(-math.expm1(-math.exp(log_rate)))
    method = Method(delta=0.5, is_grouped=job.request.is_grouped, has_losses=job.request.has_losses)
    guessing_chance = None
    if len(rates) == 1 and not method.is_fractional(ERROR):
        guessing_chance = luck_chance(
            n_errors=int(rates[0].total),
            n_rows=rates[0].n_rows,
            n_tried=job.request.n_tried,
            true_error=1 - 1 / max(2, n_classes),
        )
    equal_error = error.bound(
        [rate._replace(judge=None) for rate in rates], method, log_chance + math.log(2), upper=True
    )
    return Luck(equal_error=equal_error, guessing_chance=guessing_chance)


def in_own_units(result: Check, job: CheckJob, units: Units) -> Check:
    """Give a result's claims, and what a judge finds, in the units of its grades or numbers."""
    assert job.roles is not None
    judge, is_unfound = result.judge, job.chooses_tolerance and result.verdict != "pass"
    units = replace(units, tolerance=None) if is_unfound else units
    if judge is not None and (scale := units.range) is not None:
        shares = (judge.by_judge, judge.corrected)
        by_judge, corrected = (scale.from_unit(1 - each if job.roles.kind == "correct" else each) for each in shares)
        judge = replace(judge, by_judge=by_judge, corrected=corrected)
    return replace(
        result,
        claims=units.claims(result.claims, job.asked),
        candidates=tuple(replace(each, claims=units.claims(each.claims, job.asked)) for each in result.candidates),
        judge=judge,
        range=units.range and units.range[:2],
        tolerance=None if units.tolerance is None else str(units.tolerance),
        cap=units.cap,
    )
