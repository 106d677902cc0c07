"""Redoing a model's walk, of one step for the least error, from its saved counts and by arithmetic of its own."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate

from errbound.claims.costs import Price
from errbound.claims.metrics import EVERY_CLASS, METRICS, OF_NUMBERS, Requirement, base_name
from errbound.claims.records import Claim
from errbound.errors import InputError
from errbound.storage.fitted_model import FittedModel
from errbound.storage.provenance import CountedRate, SavedCode, Walk, Wanted
from errbound.support.text import counted, listed
from errbound.verification.ball_arithmetic import log_is_at_most, log_rounded_down, logs_sum_to_at_most
from errbound.verification.claim_tails import OCCAM_KL, Terms, draws_of, from_0_to_1, mean_of, on_mistakes
from errbound.verification.labels import class_keys, label_key
from errbound.verification.metric_rules import RULES
from errbound.verification.results import Finding

# Estimates are saved as doubles, and summed in another order here.
ROUNDING = 1e-9
# No model's code is so long, and the power would fill the memory.
_MOST_BITS = 10**8


def check_walk(fitted: FittedModel, walk: Walk) -> Iterator[Finding]:
    claims = fitted.certificate.claims
    if unknown := sorted({base_name(claim.metric) for claim in claims} - RULES.keys()):
        yield Finding("claims", False, f"verify has a rule of its own for {listed(unknown)}")
        return
    terms = Terms(
        delta=fitted.certificate.delta,
        is_grouped=fitted.data.group is not None,
        leaves_one_out=walk.leaves_one_out,
        largest_cost=largest_cost(fitted.settings.asked.costs),
    )
    is_whole = (
        bool(claims)
        and walk.steps[-1].decision == fitted.decision
        and all(len(step.rates) == len(claims) and step.weight >= 0 for step in walk.steps)
        and len({(type(step.decision), step.decision and step.decision.ruler.positive) for step in walk.steps}) == 1
        and all(
            len(rates) == _n_parts(fitted, claim) and terms.are_whole(claim, rates)
            for step in walk.steps
            for claim, rates in zip(claims, step.rates, strict=True)
        )
    )
    is_whole = is_whole and (not fitted.schema.is_numeric or (len(walk.steps) == 1 and _has_the_ends_asked(fitted)))
    yield Finding(
        "claims",
        is_whole and _answer_the_request(fitted, walk),
        "the claims are those that were asked for, and their figures are those counted",
    )
    if not is_whole:
        return
    if fitted.certificate.verdict is None:
        yield Finding(
            "bound",
            _bounds_hold(terms, claims, walk, _weight(fitted)),
            "the tail at each bound is at most its share of delta * P(h)",
        )
    else:
        steps = counted(len(walk.steps), "step")
        yield Finding(
            "walk",
            walk_holds(terms, list(map(from_0_to_1, claims)), walk, _weight(fitted)),
            f"in the {steps} up to this decision, every requirement is confirmed at its level",
        )


def _has_the_ends_asked(fitted: FittedModel) -> bool:
    """Say whether a regressor's claims have the cap and the tolerance that were asked for, and its intervals too."""
    model, asked = fitted.regressor, fitted.settings.asked.numbers
    if (
        model is None
        or asked is None
        or (model.below is None, model.above is None) != (asked.side == "upper", asked.side == "lower")
    ):
        return False
    for claim in fitted.certificate.claims:
        own = (None, asked.tolerance) if claim.metric in ("inside", "outside") else (asked.cap, None)
        if claim.metric not in OF_NUMBERS or (claim.cap, claim.tolerance) != own:
            return False
    if (tolerance := asked.units.tolerance) is None:
        return True
    amount, is_relative = tolerance
    reaches = (amount / (100 + amount), amount / max(1e-9, 100 - amount)) if is_relative else (amount, amount)
    return (
        (model.spread.starts, model.spread.terms, model.power, model.places)
        == ((0,), (), is_relative, model.point_places)
        and (model.below, model.above) == reaches
        and not (is_relative and model.shift)
    )


def _n_parts(fitted: FittedModel, claim: Claim) -> int:
    return len(class_keys(fitted)) if RULES[base_name(claim.metric)].is_over_classes else 2 * len(claim.between) or 1


def largest_cost(prices: Iterable[Price]) -> Fraction:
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

    subgroups = {claim.subgroup for claim in saved.claims if not claim.between}
    wanted = {
        (each.metric.name, each.limit, label, subgroup)
        for each in requirements
        for label in labels(each)
        for subgroup in ([None] if each.metric.loss.contrast else subgroups)
    }
    is_walked = requirements[0].limit is not None
    return (
        wanted
        == {(claim.metric, claim.limit, label_key(fitted, claim.label), claim.subgroup) for claim in saved.claims}
        and (not subgroups or (None in subgroups) == (fitted.data.by is None or fitted.data.group is not None))
        and (subgroups == {None}) == (fitted.data.by is None)
        and all(claim.by == (fitted.data.by if claim.between else None) for claim in saved.claims)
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
    if claim.between:
        return "exact-gap/1", "gap-of-bounds/1"
    if len(rates) == 1 and fitted.data.group is not None and RULES[claim.metric].counts_by_flag:
        return ("grouped-share/1",)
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


def _is_as_counted(fitted: FittedModel, claim: Claim, rates: Sequence[CountedRate]) -> bool:
    if claim.metric == "auc":
        return True
    means = [mean_of(draws_of(rate)) for rate in rates]
    if claim.between:
        return _are_apart_as_counted(claim, means[: len(claim.between)])
    if None in means:
        return claim.observed is None
    if claim.metric in ("mae", "rmse"):
        # The counts have each error rounded up.
        counted_mean = float(means[0] or 0) ** (0.5 if claim.metric == "rmse" else 1)
        return math.isclose(counted_mean, (claim.observed or 0) / (claim.cap or 1), abs_tol=0.005)
    mistakes = sum(RULES[claim.metric].from_share(mean or Fraction(0)) for mean in means) / len(means)
    n_errors, n_rows = (sum(each[part] * each[2] for rate in rates for each in rate.tallies) for part in (0, 1))
    if any(rate.counted for rate in rates):
        n_rows = sum(own * each[2] for rate in rates for own, each in zip(rate.counted, rate.tallies, strict=True))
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


def _are_apart_as_counted(claim: Claim, means: Sequence[Fraction | None]) -> bool:
    is_complement = METRICS[base_name(claim.metric)].is_complement
    values = [float(1 - mean if is_complement else mean) for mean in means if mean is not None]
    if len(values) < len(means):
        return False
    apart = max(values) - min(values) if claim.side == "upper" else min(values) / (max(values) or 1)
    saved = [*(each.observed for each in claim.between), claim.observed]
    return all(
        own is not None and math.isclose(own, value, abs_tol=ROUNDING)
        for own, value in zip(saved, [*values, apart], strict=True)
    )


def _weight(fitted: FittedModel) -> Fraction:
    """The model's share of delta: its own weight, times that of its run."""
    run = fitted.certificate.run
    return _prior_weight(fitted) * (1 if run is None else Fraction(run.weight))


def _prior_weight(fitted: FittedModel) -> Fraction:
    if isinstance(prior := fitted.prior, SavedCode):
        return Fraction(1, 2**prior.bits) if prior.bits <= _MOST_BITS else Fraction(0)
    return Fraction(prior.weights[fitted.chosen]) if fitted.chosen < len(prior.weights) else Fraction(0)


def most_share(terms: Terms, claims: Sequence[Claim], claim: Claim) -> Fraction:
    """Give the most of a level that a claim may use. With groups, the subgroups do not imply the whole."""
    subgroups = {each.subgroup for each in claims} - {None}
    if claim.between or not subgroups:
        return Fraction(1)
    if terms.n_partitions > 1:
        subgroups = {name for name in subgroups if str(name).partition("=")[0] == str(claim.subgroup).partition("=")[0]}
    is_discovered = (terms.leaves_one_out or terms.anytime) and claim.subgroup is not None
    return Fraction(1, (1 + terms.is_grouped) * (len(subgroups) * (len(subgroups) + 1) if is_discovered else 1))


def _bounds_hold(terms: Terms, claims: Sequence[Claim], walk: Walk, weight: Fraction) -> bool:
    return logs_sum_to_at_most([claim.log_share for claim in claims], weight) and step_holds(
        terms, claims, walk, weight
    )


def step_holds(terms: Terms, claims: Sequence[Claim], walk: Walk, weight: Fraction) -> bool:
    """Say whether there is just one step, which confirms each claim at its own share."""
    return len(walk.steps) == 1 and all(
        log_is_at_most(claim.log_share, weight * most_share(terms, claims, claim))
        and terms.confirms(claim, rates, claim.log_share)
        for claim, rates in zip(claims, walk.steps[0].rates, strict=True)
    )


def walk_holds(terms: Terms, claims: Sequence[Claim], walk: Walk, weight: Fraction) -> bool:
    """Say whether every step confirms the claims. All passed, so each one's level is the sum of the weights so far."""
    shares = list(accumulate(Fraction(step.weight) for step in walk.steps))
    levels, parts = [weight * share for share in shares], [most_share(terms, claims, claim) for claim in claims]
    return (
        shares[-1] <= 1
        and levels[0] > 0
        and all(log_is_at_most(claim.log_share, levels[-1] * part) for claim, part in zip(claims, parts, strict=True))
        and all(
            terms.confirms(claim, rates, log_rounded_down(level * part))
            for step, level in zip(walk.steps, levels, strict=True)
            for claim, rates, part in zip(claims, step.rates, parts, strict=True)
        )
    )
