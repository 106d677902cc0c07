"""The checks of a certificate that has no model: that its claims are those asked for, and follow from its counts."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from errbound.claims.metrics import EVERY_CLASS, METRICS, base_name
from errbound.claims.records import Claim
from errbound.storage.provenance import CountedRate
from errbound.storage.saved_check import SavedCheck
from errbound.tables.word_keys import FLAGS, word_key
from errbound.verification.ball_arithmetic import logs_sum_to_at_most
from errbound.verification.claim_tails import JUDGE_THEOREMS, Terms, draws_of, from_0_to_1, on_mistakes
from errbound.verification.metric_rules import RULES
from errbound.verification.results import Finding
from errbound.verification.walk import largest_cost, step_holds, walk_holds

_MONOTONE = ("recall", "fnr", "specificity", "fpr", "auc")


def check_certificate(saved: SavedCheck) -> Iterator[Finding]:
    walk, claims = saved.walk, [from_0_to_1(claim, saved.columns.range) for claim in saved.claims]
    terms = Terms(
        delta=saved.delta,
        is_grouped=saved.columns.group is not None,
        leaves_one_out=walk.leaves_one_out,
        largest_cost=largest_cost(saved.asked.costs),
        n_partitions=len(saved.columns.by),
        anytime=saved.anytime,
        prevalence=saved.prevalence,
        positive=saved.observed.positive,
    )
    is_whole = all(base_name(claim.metric) in RULES for claim in claims) and all(
        len(step.rates) == len(claims) and step.weight >= 0 and all(map(terms.are_whole, claims, step.rates))
        for step in walk.steps
    )
    is_whole = is_whole and _answer_the_request(saved, claims)
    yield Finding("claims", is_whole, "the claims are those that were asked for, and their figures are those counted")
    if not is_whole:
        return
    weight = Fraction(saved.weight) * Fraction(saved.run.weight if saved.run else 1) / saved.n_tried
    if saved.is_walked:
        holds = walk_holds(terms, claims, walk, weight) and (saved.observed.n_set_aside > 0 or _is_monotone(saved))
        yield Finding("walk", holds, "up to this decision, every requirement is confirmed at its level")
        return
    # Two claims about the same mistakes rest on one bound.
    shares = {
        (
            METRICS[each.metric].loss,
            each.label,
            each.subgroup,
            each.by,
            "ratio" in each.metric and each.limit,
        ): each.log_share
        for each in sorted(claims, key=lambda claim: claim.log_share)
    }
    holds = logs_sum_to_at_most(shares.values(), weight) and step_holds(terms, claims, walk, weight)
    yield Finding("bound", holds, "the tail at each bound is at most its share of delta")


def _is_monotone(saved: SavedCheck) -> bool:
    """Say whether a threshold could be chosen on the rows that judged it. Limits that pull both ways share delta."""
    if saved.columns.kind == "number":
        return len(saved.walk.steps) == 1 and not any(claim.between for claim in saved.claims)
    claims = [claim for claim in saved.claims if claim.metric != "auc"]
    ways = {(claim.metric in _MONOTONE[:2]) == (claim.label == saved.observed.positive) for claim in claims}
    return (
        all(claim.metric in _MONOTONE for claim in claims)
        and saved.asked.abstain is None
        and [step.weight * len(ways) <= 1 for step in saved.walk.steps] == [True]
    )


def _answer_the_request(saved: SavedCheck, claims: Sequence[Claim]) -> bool:
    required = {(each.metric, each.limit) for each in saved.asked.require}
    required |= set() if saved.asked.max_error is None else {("error", saved.asked.max_error)}
    errors = [on_mistakes(claim) for claim in claims if claim.metric in ("error", "loss")]
    errors = errors or [on_mistakes(claim) for claim in claims if claim.metric == "accuracy"]
    overall = [on_mistakes(each) for each in claims if each.subgroup is None and on_mistakes(each) in errors]
    return (
        required == {(claim.metric, claim.limit) for claim in saved.claims if claim.limit is not None}
        and saved.verdict == ("pass" if required else None)
        and (saved.error_upper is None or saved.error_upper >= (min(overall) if overall else max(errors, default=2)))
        and all(
            claim.verdict == saved.verdict
            and claim.side == ("lower" if METRICS[claim.metric].is_complement else "upper")
            and (
                claim.limit is None
                or (claim.bound <= claim.limit if claim.side == "upper" else claim.bound >= claim.limit)
            )
            and (not saved.is_walked or claim.bound == claim.limit)
            and claim.theorem in saved.theorems
            and _is_of_the_class_asked(claim, saved)
            and claim.cap == (saved.columns.cap if claim.metric in ("mae", "rmse") else None)
            and claim.tolerance
            == (saved.columns.tolerance if base_name(claim.metric) in ("inside", "outside") else None)
            and (claim.theorem in JUDGE_THEOREMS) == (saved.columns.judge is not None)
            and _is_as_counted(claim, rates, saved)
            for claim, rates in zip(saved.claims, saved.walk.steps[-1].rates, strict=True)
        )
    )


def _is_of_the_class_asked(claim: Claim, saved: SavedCheck) -> bool:
    def key(word: str | None) -> str:
        return FLAGS.get(own := word_key((word or "").strip(), "merge"), own)

    asked = [each.label for each in saved.asked.require if (each.metric, each.limit) == (claim.metric, claim.limit)]
    usual = saved.asked.positive or saved.observed.positive
    return (
        None in (claim.label, claim.limit)
        or EVERY_CLASS in asked
        or key(claim.label) in [key(each or usual) for each in asked]
    )


def _is_as_counted(claim: Claim, rates: Sequence[CountedRate], saved: SavedCheck) -> bool:
    """Compare the numbers of draws and, where each is a row that is right or wrong, those of errors."""
    if claim.metric == "auc":
        return True
    draws = [draws_of(rate) for rate in rates[: len(claim.between) or (1 if saved.columns.judge else None)]]
    if saved.columns.group is not None:
        return claim.n_groups in (None, sum(n for *_, n in draws[0]))
    n_errors = sum(loss * n for own in draws for loss, _, n in own)
    return claim.n_rows == sum(n for own in draws for *_, n in own) and claim.n_errors in (None, math.floor(n_errors))
