"""Redoing a model's walk, of one step for the least error, from its saved counts and by arithmetic of its own."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate

from errbound.claims.metrics import EVERY_CLASS, METRICS, Requirement
from errbound.claims.records import Claim
from errbound.errors import InputError
from errbound.storage.fitted_model import FittedModel
from errbound.storage.provenance import CountedRate, SavedCode, Walk, Wanted
from errbound.support.text import counted, listed
from errbound.verification.ball_arithmetic import (
    binomial_tail_is_small,
    kl_tail_is_small,
    log_is_at_most,
    log_rounded_down,
    logs_sum_to_at_most,
)
from errbound.verification.labels import class_keys, label_key
from errbound.verification.mean_tail import mean_tail_is_small
from errbound.verification.metric_rules import RULES
from errbound.verification.results import Finding

Tallies = list[tuple[Fraction, int]]

# Estimates are saved as doubles, and summed in another order here.
ROUNDING = 1e-9
# No model's code is so long, and the power would fill the memory.
_MOST_BITS = 10**8
# Format 1's theorem for groups.
OCCAM_KL = "occam-kl/1"


def check_walk(fitted: FittedModel, walk: Walk) -> Iterator[Finding]:
    claims = fitted.certificate.claims
    if unknown := sorted({claim.metric for claim in claims} - RULES.keys()):
        yield Finding("claims", False, f"verify has a rule of its own for {listed(unknown)}")
        return
    is_whole = (
        bool(claims)
        and walk.steps[-1].decision == fitted.decision
        and all(len(step.rates) == len(claims) and step.weight >= 0 for step in walk.steps)
        and len({(type(step.decision), step.decision and step.decision.ruler.positive) for step in walk.steps}) == 1
        and all(
            len(rates) == _n_parts(fitted, claim)
            for step in walk.steps
            for claim, rates in zip(claims, step.rates, strict=True)
        )
        and all(
            0 <= amount <= size * _largest(fitted, claim)
            for step in walk.steps
            for claim, rates in zip(claims, step.rates, strict=True)
            for rate in rates
            for amount, size, _ in rate.tallies
        )
        and all(0 <= claim.bound < math.inf and claim.log_share <= 0 for claim in claims)
    )
    yield Finding(
        "claims",
        is_whole and _answer_the_request(fitted, walk),
        "the claims are those that were asked for, and their figures are those counted",
    )
    if not is_whole:
        return
    if fitted.certificate.verdict is None:
        yield Finding(
            "bound", _bounds_hold(fitted, walk), "the tail at each bound is at most its share of delta * P(h)"
        )
    else:
        steps = counted(len(walk.steps), "step")
        yield Finding(
            "walk",
            _walk_holds(fitted, walk),
            f"in the {steps} up to this decision, every requirement is confirmed at its level",
        )


def _n_parts(fitted: FittedModel, claim: Claim) -> int:
    return len(class_keys(fitted)) if RULES[claim.metric].is_over_classes else 1


def _largest(fitted: FittedModel, claim: Claim) -> Fraction:
    prices = fitted.settings.asked.costs if claim.metric == "cost" else ()
    return max([Fraction(1), *(round(Fraction(price.cost), 9) for price in prices)])


def _requirements(fitted: FittedModel) -> list[Requirement]:
    asked = fitted.settings.asked
    found = [each.requirement for each in asked.require]
    found += [] if asked.max_error is None else [Requirement(METRICS["error"], asked.max_error)]
    return found or [(asked.objective or Wanted(metric="cost" if asked.costs else "error")).requirement]


def _answer_the_request(fitted: FittedModel, walk: Walk) -> bool:
    saved, asked, classes = fitted.certificate, fitted.settings.asked, class_keys(fitted)
    try:
        requirements = _requirements(fitted)
    except InputError:
        return False

    def labels(requirement: Requirement) -> set[str | None]:
        word = requirement.label or asked.positive
        if requirement.metric.loss.about != "one class":
            return {None}
        if word == EVERY_CLASS or (word is None and len(classes) > 2):
            return set(classes)
        # With two classes and none named, it is the one that custom makes positive, which the claim itself names.
        own = (claim.label for claim in saved.claims if claim.metric == requirement.metric.name)
        return {label_key(fitted, word or next(own, None))} & classes or {""}

    subgroups = {claim.subgroup for claim in saved.claims}
    wanted = {
        (each.metric.name, each.limit, label, subgroup)
        for each in requirements
        for label in labels(each)
        for subgroup in subgroups
    }
    is_walked = requirements[0].limit is not None
    return (
        wanted
        == {(claim.metric, claim.limit, label_key(fitted, claim.label), claim.subgroup) for claim in saved.claims}
        and (None in subgroups) == (fitted.data.by is None or fitted.data.group is not None)
        and (subgroups == {None}) == (fitted.data.by is None)
        and saved.verdict == ("pass" if is_walked else None)
        and saved.theorem == ("fallback-walk/1" if is_walked else saved.claims[0].theorem)
        and (fitted.decision is None or fitted.decision.undecided in (None, asked.abstain))
        and _error_upper_follows(fitted)
        and all(
            (claim.verdict, claim.refuting_bound) == (saved.verdict, None)
            and claim.side == ("lower" if METRICS[claim.metric].is_complement else "upper")
            and claim.limit in (None, claim.bound)
            and claim.theorem in _theorems_for(fitted, claim, rates)
            and _is_as_counted(fitted, claim, rates)
            for claim, rates in zip(saved.claims, walk.steps[-1].rates, strict=True)
        )
    )


def _theorems_for(fitted: FittedModel, claim: Claim, rates: Sequence[CountedRate]) -> tuple[str, ...]:
    """Those whose arithmetic is rechecked for a claim of this shape."""
    if fitted.walk is None:
        return ("occam-binomial/1",) if fitted.data.group is None else (OCCAM_KL, "occam-gaffke/1")
    if claim.metric == "auc":
        return ("auc-blocks/1",)
    if len(rates) > 1:
        return "class-rates/1", "balanced-kl/1"
    return "holdout-binomial/1", "occam-binomial/1", "holdout-gaffke/1", "occam-gaffke/1"


def _error_upper_follows(fitted: FittedModel) -> bool:
    saved = fitted.certificate
    claims = [each for each in saved.claims if each.metric == "error"] or [
        each for each in saved.claims if each.metric == "accuracy"
    ]
    claims = [each for each in claims if each.subgroup is None] or claims
    if not claims or fitted.settings.asked.abstain is not None:
        return saved.error_upper is None
    return saved.error_upper is not None and saved.error_upper >= max(map(on_mistakes, claims))


def on_mistakes(claim: Claim) -> Fraction:
    return Fraction(claim.bound) if claim.side == "upper" else 1 - Fraction(claim.bound)


def _is_as_counted(fitted: FittedModel, claim: Claim, rates: Sequence[CountedRate]) -> bool:
    if claim.metric == "auc":
        return True
    means = [_mean(tallies_of(rate)) for rate in rates]
    if None in means:
        return claim.observed is None
    mistakes = sum(RULES[claim.metric].from_share(mean or Fraction(0)) for mean in means) / len(means)
    n_errors, n_rows = (sum(each[part] * each[2] for rate in rates for each in rate.tallies) for part in (0, 1))
    if claim.theorem == OCCAM_KL:
        n_errors, n_rows = fitted.certificate.n_errors, fitted.certificate.n_judged
    if claim.metric == "error" and not math.isclose(claim.pooled or 0, n_errors / n_rows, abs_tol=ROUNDING):
        return False
    n_draws = sum(n for *_, n in rates[0].tallies)
    return (
        claim.n_groups == (n_draws if fitted.data.group is not None and len(rates) == 1 else None)
        and math.isclose(
            mistakes if claim.side == "upper" else 1 - mistakes,
            -1 if claim.observed is None else claim.observed,
            abs_tol=ROUNDING,
        )
        and (claim.metric == "cost" or (claim.n_errors, claim.n_rows) == (n_errors, n_rows))
    )


def tallies_of(rate: CountedRate) -> Tallies:
    """Each loss that occurs, in rising order, with its number of draws."""
    found: Counter[Fraction] = Counter()
    for amount, size, n_draws in rate.tallies:
        found[Fraction(amount, size)] += n_draws
    return sorted((+found).items())


def _mean(tallies: Tallies) -> Fraction | None:
    n_draws = sum(n for _, n in tallies)
    return sum((loss * n for loss, n in tallies), Fraction(0)) / n_draws if n_draws else None


def _weight(fitted: FittedModel) -> Fraction:
    """The model's share of delta: its own weight, times that of its run."""
    run = fitted.certificate.run
    return _prior_weight(fitted) * (1 if run is None else Fraction(run.weight))


def _prior_weight(fitted: FittedModel) -> Fraction:
    if isinstance(prior := fitted.prior, SavedCode):
        return Fraction(1, 2**prior.bits) if prior.bits <= _MOST_BITS else Fraction(0)
    return Fraction(prior.weights[fitted.chosen]) if fitted.chosen < len(prior.weights) else Fraction(0)


def _most_share(fitted: FittedModel, walk: Walk, claim: Claim) -> Fraction:
    """The most of a step's level that a claim may use. With groups, the subgroups do not imply the whole."""
    if fitted.data.by is None or fitted.data.group is None:
        return Fraction(1)
    n_subgroups = len({each.subgroup for each in fitted.certificate.claims}) - 1
    return Fraction(1, 2 * n_subgroups * (n_subgroups + 1) if walk.leaves_one_out and claim.subgroup is not None else 2)


def _bounds_hold(fitted: FittedModel, walk: Walk) -> bool:
    claims, weight = fitted.certificate.claims, _weight(fitted)
    return (
        len(walk.steps) == 1
        and logs_sum_to_at_most([claim.log_share for claim in claims], weight)
        and all(
            log_is_at_most(claim.log_share, weight * _most_share(fitted, walk, claim))
            and _confirms(fitted, walk, claim, rates, claim.log_share)
            for claim, rates in zip(claims, walk.steps[0].rates, strict=True)
        )
    )


def _walk_holds(fitted: FittedModel, walk: Walk) -> bool:
    """Say whether every step confirms the claims. All passed, so each one's level is the sum of the weights so far."""
    claims = fitted.certificate.claims
    shares = list(accumulate(Fraction(step.weight) for step in walk.steps))
    levels = [_weight(fitted) * share for share in shares]
    return (
        shares[-1] <= 1
        and levels[0] > 0
        and all(log_is_at_most(claim.log_share, levels[-1] * _most_share(fitted, walk, claim)) for claim in claims)
        and all(
            _confirms(fitted, walk, claim, rates, log_rounded_down(level * _most_share(fitted, walk, claim)))
            for step, level in zip(walk.steps, levels, strict=True)
            for claim, rates in zip(claims, step.rates, strict=True)
        )
    )


def _confirms(fitted: FittedModel, walk: Walk, claim: Claim, rates: Sequence[CountedRate], log_share: float) -> bool:
    """Whether these counts show the claim, at delta exp(`log_share`)."""
    delta, most, rule = fitted.certificate.delta, on_mistakes(claim), RULES[claim.metric]
    if most < 0:
        # No rate is so low, and a rule's scale need not rise there.
        return False

    def tail_is_small(rate: CountedRate, bound: float, log_share: float) -> bool:
        tallies = tallies_of(rate)
        if walk.leaves_one_out and tallies:
            tallies[0] = tallies[0][0], tallies[0][1] - 1
        if claim.theorem == OCCAM_KL:
            return kl_tail_is_small(_mean(tallies) or Fraction(0), sum(n for _, n in tallies), bound, delta, log_share)
        if claim.metric != "cost" and all(loss in (0, 1) for loss, _ in tallies):
            n_errors, n_draws = sum(n for loss, n in tallies if loss), sum(n for _, n in tallies)
            return binomial_tail_is_small(n_errors, n_draws, bound, delta, log_share)
        return mean_tail_is_small(tallies, _largest(fitted, claim), bound, delta, log_share)

    if len(rates) == 1:
        return tail_is_small(rates[0], _rounded_down(rule.to_share(most)), log_share)
    each = log_share + log_rounded_down(Fraction(1, len(rates)))
    bounds = [1.0 if rate.bound is None else min(1.0, rate.bound) for rate in rates]
    if min(bounds) >= 0 and sum(rule.from_share(Fraction(bound)) for bound in bounds) <= most * len(rates):
        return all(
            tail_is_small(rate, bound, math.nextafter(each, -math.inf))
            for rate, bound in zip(rates, bounds, strict=True)
        )
    # Otherwise the classes were pooled, which only the mean of many plain rates allows.
    means = [_mean(tallies_of(rate)) for rate in rates]
    if len(rates) == 2 or None in means or not rule.is_the_share or fitted.data.group is not None:
        return False
    n_draws = len(rates) * min(sum(n for _, n in tallies_of(rate)) for rate in rates)
    return kl_tail_is_small(
        sum(filter(None, means), Fraction(0)) / len(rates), n_draws, _rounded_down(most), delta, log_share
    )


def _rounded_down(number: Fraction) -> float:
    nearest = float(number)
    return nearest if nearest <= number else math.nextafter(nearest, -math.inf)
