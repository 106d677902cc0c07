"""Counts to claims: every candidate's answer to every question, each at its share of delta."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from errbound.claims.contrasts import Contrast
from errbound.claims.metrics import FRACTIONAL, METRICS, MISORDERED, base_name
from errbound.claims.questions import Evidence, Question, choose_method, find_positive, pose_questions, quantity_of
from errbound.claims.rates import NO_ROWS, Method, Quantity, Rate
from errbound.claims.records import Claim, Estimate, Verdict, metric_text, value_text
from errbound.claims.request import Request
from errbound.theorems.arithmetic import float_up, one_minus_down
from errbound.theorems.selection import equal_log_share

_MOST_GAPS_NAMED = 4


@dataclass(frozen=True)
class Judgement:
    """Each candidate's `claims`, one for each of the `questions`. They all hold at once."""

    positive: str | None
    method: Method
    questions: Sequence[Question]
    claims: Sequence[tuple[Claim, ...]]


def judge_candidates(request: Request, evidence: Evidence, log_shares: Sequence[float]) -> Judgement:
    """Answer every question for each candidate, at the log of its weight. Those were fixed, and sum to at most 1."""
    positive, method = find_positive(request, evidence), choose_method(request, evidence)
    questions = pose_questions(request, evidence, positive)

    @cache
    def answers(log_share: float, *by_question: tuple[Rate, ...]) -> tuple[Claim, ...]:
        """Make one candidate's claims. Among many candidates, many have the same counts."""
        pairs = zip(questions, by_question, strict=True)
        return tuple(make_claim(each, rates, method, each.log_share + log_share) for each, rates in pairs)

    claims = [
        answers(log_share, *(rates_of(each.quantity, evidence, position) for each in questions))
        for position, log_share in enumerate(log_shares)
    ]
    return Judgement(positive, method, questions, claims)


def rates_of(quantity: Quantity, evidence: Evidence, candidate: int, *, alone: bool = False) -> tuple[Rate, ...]:
    """The observed rate of each of a quantity's parts. With `alone`, the other candidates are not counted."""
    return tuple(
        evidence.rates(loss, label, by_subgroup=subgroup is not None, only=candidate if alone else None).get(
            (candidate, subgroup), NO_ROWS
        )
        for loss, label, subgroup, _ in quantity.parts
    )


def make_claim(
    question: Question, rates: Sequence[Rate], method: Method, log_share: float, *, may_refute: bool = True
) -> Claim:
    """Bound one metric at delta exp(`log_share`). If that misses its limit, try to refute it from the other side."""
    metric, limit, quantity = question.requirement.metric, question.requirement.limit, question.quantity
    flip = metric.is_complement
    bound = quantity.bound(rates, method, log_share, upper=True)
    bound = one_minus_down(bound) if flip else bound
    observed = quantity.observed(rates, complement=flip)

    def meets(value: float) -> bool:
        return limit is not None and (value >= limit if flip else value <= limit)

    verdict: Verdict | None = None if limit is None else "pass" if meets(bound) else "not_shown"
    refuting_bound = None
    if may_refute and verdict == "not_shown" and (observed is None or not meets(observed)):
        other = quantity.bound(rates, method, log_share, upper=False)
        other = float_up(1 - Fraction(other)) if flip else other
        if not meets(other):
            verdict, refuting_bound = "fail", other
    claim = Claim(
        metric=metric.name,
        label=question.label,
        subgroup=question.subgroup,
        side="lower" if flip else "upper",
        bound=bound,
        limit=limit,
        verdict=verdict,
        refuting_bound=refuting_bound,
        observed=observed,
        pooled=quantity.observed([Rate.of_rows(rate.pooled, rate.n_rows) for rate in rates], complement=flip),
        n_rows=sum(rate.n_rows for rate in rates),
        n_errors=None if method.has_losses or metric.loss in FRACTIONAL else sum(int(rate.pooled) for rate in rates),
        n_groups=rates[0].n_draws if method.is_grouped and len(rates) == 1 else None,
        theorem=quantity.theorems(rates, method, log_share)[0],
        log_share=log_share,
    )
    if not isinstance(quantity, Contrast) or quantity.stops_at_limit:
        return claim
    between = quantity.subgroup_rates(rates, method, complement=METRICS[base_name(metric.name)].is_complement)
    return replace(claim, n_errors=None, by=quantity.by, between=between)


def passes(questions: Iterable[Question], evidence: Evidence, candidate: int, method: Method, log_share: float) -> bool:
    """Whether every requirement is confirmed at this share of delta."""
    quick = (
        replace(each, quantity=replace(each.quantity, stops_at_limit=True))
        if isinstance(each.quantity, Contrast)
        else each
        for each in questions
    )
    return all(_confirmation(each, evidence, candidate, method, log_share).verdict == "pass" for each in quick)


def judge_at_limits(request: Request, evidence: Evidence, passed_at: Sequence[float | None]) -> Judgement:
    """Say what each candidate can claim after a walk: the limits if it `passed_at` some share, and otherwise nothing.

    A tighter bound at that share is no guarantee, since the share depends on the rows. Nor is a miss a refutation.
    """
    positive, method = find_positive(request, evidence), choose_method(request, evidence)
    questions, most = pose_questions(request, evidence, positive), equal_log_share(request.n_tried)
    claims = [_at_limits(questions, evidence, place, method, share, most) for place, share in enumerate(passed_at)]
    return Judgement(positive, method, questions, claims)


def _at_limits(
    questions: Sequence[Question],
    evidence: Evidence,
    candidate: int,
    method: Method,
    passed_at: float | None,
    most: float,
) -> tuple[Claim, ...]:
    claims = [
        _confirmation(each, evidence, candidate, method, most if passed_at is None else passed_at) for each in questions
    ]
    if passed_at is not None and joint_verdict(claims) == "pass":
        return tuple(replace(claim, bound=claim.limit or 0.0) for claim in claims)
    return tuple(
        replace(claim, bound=float_up(method.worst(each.quantity.loss) * (claim.side == "upper")), verdict="not_shown")
        for each, claim in zip(questions, claims, strict=True)
    )


def _confirmation(question: Question, evidence: Evidence, candidate: int, method: Method, log_share: float) -> Claim:
    rates = rates_of(question.quantity, evidence, candidate)
    return make_claim(question, rates, method, question.log_share + log_share, may_refute=False)


def estimates_of(request: Request, evidence: Evidence, candidate: int, positive: str | None) -> tuple[Estimate, ...]:
    """The usual metrics that this request gives a meaning to, as observed."""
    names = [] if positive is None else ["recall", "specificity", "precision", "npv", "f1"]
    applies = {
        "auc": positive is not None and request.has_scores,
        "cost": request.costs is not None,
        "coverage": request.abstain is not None,
    }
    names += [name for name, is_given in applies.items() if is_given]
    estimates = []
    for metric in map(METRICS.__getitem__, names):
        loss = metric.loss
        if not (request.is_grouped and loss == MISORDERED):
            quantity = quantity_of(loss, positive if loss.about == "one class" else None, request, evidence, positive)
            value = quantity.observed(
                rates_of(quantity, evidence, candidate, alone=True), complement=metric.is_complement
            )
            estimates += [] if value is None else [Estimate(metric=metric.name, value=value)]
    return tuple(estimates)


def error_upper_of(claims: Sequence[Claim], request: Request, overall: Callable[[float], float]) -> float | None:
    """The claimed bound on the error over all rows, if there is one.

    With only subgroups it is the worst one's. Some may be yet unseen, so it is never below the `overall` bound, except
    after a walk, which guarantees its limits and nothing else.
    """
    about_error = [claim for claim in claims if claim.metric in ("error", "loss")]
    about_error = about_error or [claim for claim in claims if claim.metric == "accuracy"]
    chosen = [claim for claim in about_error if claim.subgroup is None] or about_error
    uppers = [claim.bound if claim.side == "upper" else float_up(1 - Fraction(claim.bound)) for claim in chosen]
    if chosen and chosen[0].subgroup is not None and not request.is_walked:
        uppers.append(overall(chosen[0].log_share))
    return max(uppers, default=None) if request.abstain is None else None


def pooled_warnings(claims: Iterable[Claim]) -> list[str]:
    """Warn of claims about the average group that would rule out the estimate over rows, were they about rows."""
    return [
        f"Over pooled rows, {metric_text(claim)} is about {value_text(claim.metric, claim.pooled)}, against "
        f"{value_text(claim.metric, claim.observed or 0)} in the average group. The bound weights groups equally, and "
        "large groups fare worse."
        for claim in claims
        if claim.pooled is not None
        and (claim.pooled > claim.bound if claim.side == "upper" else claim.pooled < claim.bound)
    ][:_MOST_GAPS_NAMED]


def joint_verdict(claims: Iterable[Claim]) -> Verdict | None:
    verdicts = {claim.verdict for claim in claims}
    return "fail" if "fail" in verdicts else "not_shown" if "not_shown" in verdicts else verdicts.pop()


def shortfall(claim: Claim) -> float:
    """How far the bound is from meeting the limit, or 0 if it does."""
    if claim.limit is None:
        return 0.0
    return max(0.0, claim.bound - claim.limit if claim.side == "upper" else claim.limit - claim.bound)
