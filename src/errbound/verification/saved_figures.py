"""The checks that need only the model file: that its figures agree, and that its bounds follow from them."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from math import isclose, log

from msgspec.structs import replace as amend

from errbound.claims.assumptions import Assumption, fit_assumptions, needs_alike_rows
from errbound.claims.metrics import METRICS
from errbound.claims.records import GroupTally
from errbound.models.families import FAMILY_TITLES
from errbound.storage.candidates import JudgedModel, worst_allowed
from errbound.storage.fitted_model import MOST_CLASSES_IN_CONFUSION, FittedModel
from errbound.storage.provenance import CountedRate, SavedWeights, Walk, WalkedStep
from errbound.support.text import counted
from errbound.tables.labels import is_mark
from errbound.tables.split import MAX_SEED, SPLIT_BY_POSITION, SPLIT_BY_STUDY
from errbound.tables.word_keys import word_key
from errbound.verification.ball_arithmetic import binomial_tail_is_small, kl_tail_is_small, log_is_at_most
from errbound.verification.claim_tails import OCCAM_KL, on_mistakes
from errbound.verification.code_length import code_length
from errbound.verification.directions import check_directions
from errbound.verification.labels import class_keys, keyed_confusion
from errbound.verification.results import Finding
from errbound.verification.walk import ROUNDING, check_walk

_MAX_ROWS = 10**12


def check_saved_figures(fitted: FittedModel) -> Iterator[Finding]:
    yield (counts := _counts(fitted))
    if counts.passed:
        yield _prior(fitted)
        yield from check_walk(fitted, fitted.walk or one_step(fitted))
        of_classes = () if fitted.schema.is_numeric else (_confusion, _baseline)
        yield from (check(fitted) for check in (_candidates, *of_classes, _assumptions))
        if fitted.settings.increasing or fitted.settings.decreasing:
            yield from check_directions(fitted)


def n_judging_draws(fitted: FittedModel) -> int:
    groups = fitted.certificate.groups
    return fitted.certificate.n_judged if groups is None else sum(each.n_groups for each in groups)


def _counts(fitted: FittedModel) -> Finding:
    claim, listed_as, split = fitted.certificate, fitted.candidates[fitted.chosen], fitted.split
    consistent = (
        0 < claim.delta < 1
        and 0 <= claim.n_errors <= claim.n_judged
        and 0 < claim.n_judged <= claim.n_rows - split.n_proposal <= _MAX_ROWS
        and (claim.groups is None) == (fitted.data.group is None)
        and (listed_as.family, listed_as.size) == (fitted.model.family, fitted.model.size)
        and (listed_as.n_errors, listed_as.error_upper) == (claim.n_errors, claim.error_upper)
        and listed_as.log_prior == claim.log_prior
        and (split.hash != SPLIT_BY_POSITION or (split.ordering_seed == split.seed and split.time is None))
        and _periods_add_up(fitted)
        and split.seed <= MAX_SEED
        and (claim.run is not None or (split.unjudged is None and split.hash != SPLIT_BY_STUDY))
        # No schedule gives a run more than this.
        and (claim.run is None or claim.run.number * Fraction(claim.run.weight) <= 1)
        and listed_as.verdict == claim.verdict
        and (fitted.walk is not None or _is_plain(fitted))
        and all(map(is_mark, fitted.data.no_label))
    )
    if claim.groups is None:
        consistent &= claim.n_judged + split.n_proposal == claim.n_rows
    else:
        consistent &= (
            all(
                each.size > 0 and each.n_groups > 0 and 0 <= each.n_errors <= each.size * each.n_groups
                for each in claim.groups
            )
            and all(_adds_up(each) if claim.theorem != OCCAM_KL else not each.by_errors for each in claim.groups)
            and sum(each.size * each.n_groups for each in claim.groups) == claim.n_judged
            and sum(each.n_errors for each in claim.groups) == claim.n_errors
        )
    return Finding("counts", consistent, "the certificate, the split and the list of candidates agree")


def _periods_add_up(fitted: FittedModel) -> bool:
    claim, judged = fitted.certificate, [each for each in fitted.periods if each.is_judged]
    if fitted.split.time is None:
        return not fitted.periods
    n_set_aside = claim.n_rows - sum(each.n_rows for each in fitted.periods)
    return (
        fitted.settings.holdout
        and 0 <= n_set_aside <= claim.n_rows * (fitted.data.group is not None or fitted.split.unjudged is not None)
        and (sum(each.n_rows for each in judged), sum(each.n_errors for each in judged))
        == (claim.n_judged, claim.n_errors)
    )


def _is_plain(fitted: FittedModel) -> bool:
    """Say whether only the least error was asked for and is claimed, as it must be with no walk."""
    asked = fitted.settings.asked
    return (
        not (asked.require or asked.max_error or asked.costs or asked.abstain or fitted.data.by)
        and (fitted.decision, fitted.certificate.verdict, fitted.objective) == (None, None, "error")
        and all(each.error_upper is not None and each.penalty is not None for each in fitted.candidates)
        and [each.log_share for each in fitted.certificate.claims]
        == [fitted.certificate.log_prior + _log_of_run(fitted)]
    )


def _log_of_run(fitted: FittedModel) -> float:
    return 0.0 if fitted.certificate.run is None else fitted.certificate.run.log_weight


def _adds_up(tally: GroupTally) -> bool:
    return (
        all(0 <= n_errors <= tally.size and n > 0 for n_errors, n in tally.by_errors)
        and sum(n for _, n in tally.by_errors) == tally.n_groups
        and sum(n_errors * n for n_errors, n in tally.by_errors) == tally.n_errors
    )


def _prior(fitted: FittedModel) -> Finding:
    prior, log_prior = fitted.prior, fitted.certificate.log_prior
    if isinstance(prior, SavedWeights):
        weights = [Fraction(weight) for weight in prior.weights]
        passed = (
            fitted.settings.holdout
            and len(weights) == len(fitted.candidates)
            and min(weights) >= 0
            and sum(weights) <= 1
            and all(map(log_is_at_most, (each.log_prior for each in fitted.candidates), weights))
        )
        return Finding(
            "prior", passed, f"the {counted(len(weights), 'weight')} sum to at most 1, and each is the one used"
        )
    # Opening the file has shown that the stand-ins alone settle where these tests send a missing cell.
    filled = fitted.typical.stand_ins
    coded = fitted.model.with_tests(lambda test: amend(test, or_missing=False) if test.column in filled else test)
    passed = (
        not fitted.settings.holdout
        and not any(each.has_missing and each.column in filled for each in prior.vocabularies)
        and prior.code == "readable-code/1"
        and code_length(coded, prior.vocabularies, len(fitted.schema.labels)) == prior.bits
        and log_is_at_most(log_prior, Fraction(1, 2**prior.bits))
        and sum(2.0 ** -round(-each.log_prior / log(2)) if each.log_prior < 0 else 2 for each in fitted.candidates) <= 1
    )
    return Finding("prior", passed, f"the model's code is {counted(prior.bits, 'bit')} long, and that weight is used")


def one_step(fitted: FittedModel) -> Walk:
    """Write a fit for the least error as a walk of one step, with the counts in its certificate."""
    saved = fitted.certificate
    tallies = [(0, 1, saved.n_judged - saved.n_errors), (1, 1, saved.n_errors)] if saved.groups is None else []
    for each in saved.groups or ():
        # Format 1 has only the sum for each size, which is all that its theorem needs.
        own = [(k, each.size, n) for k, n in each.by_errors]
        tallies += own or [(each.n_errors, each.size * each.n_groups, each.n_groups)]
    step = WalkedStep(decision=None, weight=1.0, rates=((CountedRate(tallies=tuple(tallies)),),))
    return Walk(steps=(step,), leaves_one_out=False)


def _candidates(fitted: FittedModel) -> Finding:
    chosen, claims = fitted.candidates[fitted.chosen], fitted.certificate.claims
    overall = [each for each in claims if each.subgroup is None] or claims
    worst = max(overall, key=on_mistakes).bound if claims else None
    passed = (
        all(_is_possible(fitted, each) for each in fitted.candidates)
        and _is_the_pick(fitted)
        and chosen.bound == (worst if chosen.verdict is None else None)
        and (
            fitted.walk is not None
            or all(isclose(chosen.error, each.observed or 0, rel_tol=ROUNDING) for each in claims)
        )
    )
    better = "is better" if fitted.settings.leeway == 0 else "is better by more than was allowed"
    return Finding("candidates", passed, f"the other candidates' figures are possible, and by them none {better}")


def _is_possible(fitted: FittedModel, each: JudgedModel) -> bool:
    """Say whether a candidate's figures agree. Only for the least error are its counts all that its bound rests on."""
    saved, settings = fitted.certificate, fitted.settings
    is_possible = (
        each.family in FAMILY_TITLES
        and (each.family in settings.families or each.size == 0)
        and each.size >= 0
        and (settings.max_size is None or each.size <= settings.max_size or each.family == "estimator")
        and 0 <= each.n_errors <= saved.n_judged
        and 0 <= each.proposal_error <= 1 + ROUNDING
        and 0 <= each.error <= 1
        and (each.error > 0) == (each.n_errors > 0)
    )
    if not is_possible or fitted.walk is not None:
        return is_possible
    share = (each.error_upper or 0.0, saved.delta, each.log_prior + _log_of_run(fitted))
    if not isclose(each.error + (each.penalty or 0), share[0], rel_tol=ROUNDING):
        return False
    if saved.groups is None:
        is_counted = isclose(each.error, each.n_errors / saved.n_judged, rel_tol=ROUNDING)
        return is_counted and binomial_tail_is_small(each.n_errors, saved.n_judged, *share)
    # Only the winner's groups are saved, and the others' means may have been rounded up.
    mean = Fraction(each.error) * (1 - Fraction(1, 2**52))
    return kl_tail_is_small(mean, n_judging_draws(fitted), *share) if saved.theorem == OCCAM_KL else share[0] >= mean


def _is_the_pick(fitted: FittedModel) -> bool:
    is_out, own = fitted.standing(fitted.candidates[fitted.chosen])
    return not is_out and own <= worst_allowed(fitted.candidates, fitted.objective, fitted.settings.leeway)


def _confusion(fitted: FittedModel) -> Finding:
    cells, claim = keyed_confusion(fitted), fitted.certificate
    if not cells and len(fitted.classes) > MOST_CLASSES_IN_CONFUSION:
        return Finding("confusion", True, "there are too many labels for a confusion matrix")
    classes, labels = {None, *class_keys(fitted)}, {word_key(label, fitted.schema.spelling) for label in fitted.labels}
    undecided = [word_key(label, fitted.schema.spelling) for label in fitted.labels[len(fitted.schema.labels) :]]
    passed = (
        len(cells) == len(fitted.confusion)
        and all(truth in classes and predicted in (None, *labels) for truth, predicted in cells)
        and min(cells.values(), default=-1) >= 0
        and sum(cells.values()) == claim.n_judged
        and sum(n_rows for (truth, predicted), n_rows in cells.items() if predicted not in (truth, *undecided))
        == claim.n_errors
    )
    return Finding("confusion", passed, "the confusion matrix adds up to the judging rows and their errors")


def _baseline(fitted: FittedModel) -> Finding:
    """Check the baseline. The judging rows pin the count of each label to within the proposal rows."""
    claim, schema, baseline = fitted.certificate, fitted.schema, fitted.baseline
    keys, key = [word_key(label, schema.spelling) for label in schema.labels], word_key(baseline.label, schema.spelling)
    classes = class_keys(fitted)
    passed = {key, *keys} <= classes and 0 <= baseline.error <= 1 - 1 / len(classes) + ROUNDING
    if claim.groups is None:
        # Under a split by time, the baseline is that of the judging rows alone.
        n_others = 0 if fitted.split.time else fitted.split.n_proposal
        n_right = (1 - baseline.error) * (claim.n_judged + n_others)
        judged: Counter[str | None] = Counter()
        for (truth, _), n_rows in keyed_confusion(fitted).items():
            judged[truth] += n_rows
        most = judged[key] + judged[None] * (key not in keys) + n_others
        least = max((n_rows for truth, n_rows in judged.items() if truth is not None), default=0)
        passed &= isclose(n_right, round(n_right), rel_tol=ROUNDING) and (not judged or least <= round(n_right) <= most)
    return Finding("baseline", passed, "the baseline and the classes are possible, given those counts")


def _assumptions(fitted: FittedModel) -> Finding:
    saved, data = fitted.certificate, fitted.data
    is_binomial = fitted.walk is None and data.group is None
    needed = fit_assumptions(
        is_grouped=fitted.data.group is not None,
        has_unlabelled=fitted.data.n_unlabelled > 0,
        has_estimators="estimator" in fitted.settings.families,
        is_timed=fitted.split.time is not None,
        is_panel=fitted.split.time is not None and fitted.split.time.is_panel,
        are_alike=needs_alike_rows(is_binomial, saved.delta, saved.n_judged - saved.n_errors),
        has_used=bool(data.used),
        is_in_study=saved.run is not None,
        facts=fitted.settings.assume,
    )
    losses = [METRICS[claim.metric].loss for claim in saved.claims]
    applies: dict[Assumption, bool] = {
        "no-other-class": any(each.about != "all rows" and each.needs_labels for each in losses),
        "one-subgroup-each": bool(data.group and data.by and fitted.walk and not fitted.walk.leaves_one_out),
        "seen-subgroups": data.by is not None and saved.verdict is not None,
        "decided-groups": data.group is not None and fitted.settings.asked.abstain is not None,
    }
    needed += tuple(assumption for assumption, is_needed in applies.items() if is_needed)
    excused = {"no-step-fitted"} if fitted.split.hash == SPLIT_BY_POSITION else set()
    passed = set(needed) - excused <= set(fitted.assumptions) <= set(needed)
    return Finding("assumptions", passed, "the certificate states the assumptions that its theorem needs")
