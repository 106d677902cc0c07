"""The checks that need only the model file: that its figures agree, and that its bounds follow from them."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from math import isclose, log

from msgspec.structs import replace as amend

from errbound.claims.assumptions import Assumption, fit_assumptions, needs_alike_rows
from errbound.claims.metrics import METRICS
from errbound.claims.records import Claim, GroupTally
from errbound.models.families import FAMILY_TITLES
from errbound.storage.candidates import JudgedModel
from errbound.storage.fitted_model import MOST_CLASSES_IN_CONFUSION, FittedModel, SavedWeights
from errbound.support.text import counted
from errbound.tables.labels import is_mark
from errbound.tables.split import MAX_SEED, SPLIT_BY_POSITION, SPLIT_BY_VALUES
from errbound.tables.timeline import SPLIT_BY_TIME
from errbound.tables.word_keys import word_key
from errbound.verification.ball_arithmetic import binomial_tail_is_small, kl_tail_is_small, log_is_at_most
from errbound.verification.code_length import code_length
from errbound.verification.directions import check_directions
from errbound.verification.labels import class_keys, keyed_confusion
from errbound.verification.mean_tail import mean_tail_is_small
from errbound.verification.results import Finding
from errbound.verification.walk import ROUNDING, check_walk

_MAX_ROWS = 10**12
_GAFFKE = "occam-gaffke/1"


def check_saved_figures(record: FittedModel) -> Iterator[Finding]:
    yield (counts := _counts(record))
    if counts.passed:
        yield _prior(record)
        if record.walk is None:
            yield from (check(record) for check in (_bound, _claims, _candidates))
        else:
            yield from (*check_walk(record), _ranking(record))
        yield from (check(record) for check in (_confusion, _baseline, _assumptions))
        if record.settings.increasing or record.settings.decreasing:
            yield from check_directions(record)


def n_judging_draws(record: FittedModel) -> int:
    groups = record.certificate.groups
    return record.certificate.n_judged if groups is None else sum(each.n_groups for each in groups)


def _counts(record: FittedModel) -> Finding:
    claim, listed_as, split = record.certificate, record.candidates[record.chosen], record.split
    consistent = (
        0 < claim.delta < 1
        and 0 <= claim.n_errors <= claim.n_judged
        and 0 < claim.n_judged <= claim.n_rows - split.n_proposal <= _MAX_ROWS
        and (claim.groups is None) == (record.data.group is None)
        and (listed_as.family, listed_as.size) == (record.model.family, record.model.size)
        and (listed_as.n_errors, listed_as.error_upper) == (claim.n_errors, claim.error_upper)
        and listed_as.log_prior == claim.log_prior
        and split.hash
        == (SPLIT_BY_POSITION if split.derived_seed is None else SPLIT_BY_TIME if split.time else SPLIT_BY_VALUES)
        and _periods_add_up(record)
        and split.seed <= MAX_SEED
        and listed_as.verdict == claim.verdict
        and (record.walk is not None or _is_plain(record))
        and all(map(is_mark, record.data.no_label))
    )
    if claim.groups is None:
        consistent &= claim.n_judged + split.n_proposal == claim.n_rows
    else:
        consistent &= (
            all(
                each.size > 0 and each.n_groups > 0 and 0 <= each.n_errors <= each.size * each.n_groups
                for each in claim.groups
            )
            and all(_adds_up(each) if claim.theorem != "occam-kl/1" else not each.by_errors for each in claim.groups)
            and sum(each.size * each.n_groups for each in claim.groups) == claim.n_judged
            and sum(each.n_errors for each in claim.groups) == claim.n_errors
        )
    return Finding("counts", consistent, "the certificate, the split and the list of candidates agree")


def _periods_add_up(record: FittedModel) -> bool:
    claim, judged = record.certificate, [each for each in record.periods if each.is_judged]
    if record.split.time is None:
        return not record.periods
    n_set_aside = claim.n_rows - sum(each.n_rows for each in record.periods)
    return (
        record.settings.holdout
        and record.split.derived_seed is not None
        and 0 <= n_set_aside <= claim.n_rows * (record.data.group is not None)
        and (sum(each.n_rows for each in judged), sum(each.n_errors for each in judged))
        == (claim.n_judged, claim.n_errors)
    )


def _is_plain(record: FittedModel) -> bool:
    """A model with no walk must have been asked for the least error, and claim nothing else."""
    asked = record.settings.asked
    return (
        not (asked.require or asked.max_error or asked.costs or asked.abstain or record.data.by)
        and (record.decision, record.certificate.verdict, record.objective) == (None, None, "error")
        and all(each.error_upper is not None and each.penalty is not None for each in record.candidates)
    )


def _adds_up(tally: GroupTally) -> bool:
    return (
        all(0 <= n_errors <= tally.size and n > 0 for n_errors, n in tally.by_errors)
        and sum(n for _, n in tally.by_errors) == tally.n_groups
        and sum(n_errors * n for n_errors, n in tally.by_errors) == tally.n_errors
    )


def _prior(record: FittedModel) -> Finding:
    prior, log_prior = record.prior, record.certificate.log_prior
    if isinstance(prior, SavedWeights):
        weights = [Fraction(weight) for weight in prior.weights]
        passed = (
            record.settings.holdout
            and len(weights) == len(record.candidates)
            and min(weights) >= 0
            and sum(weights) <= 1
            and all(map(log_is_at_most, (each.log_prior for each in record.candidates), weights))
        )
        return Finding(
            "prior", passed, f"the {counted(len(weights), 'weight')} sum to at most 1, and each is the one used"
        )
    # Opening the file has shown that the stand-ins alone settle where these tests send a missing cell.
    filled = record.typical.stand_ins
    coded = record.model.with_tests(lambda test: amend(test, or_missing=False) if test.column in filled else test)
    passed = (
        not record.settings.holdout
        and not any(each.has_missing and each.column in filled for each in prior.vocabularies)
        and prior.code == "readable-code/1"
        and code_length(coded, prior.vocabularies, len(record.schema.labels)) == prior.bits
        and log_is_at_most(log_prior, Fraction(1, 2**prior.bits))
        and sum(2.0 ** -round(-each.log_prior / log(2)) if each.log_prior < 0 else 2 for each in record.candidates) <= 1
    )
    return Finding("prior", passed, f"the model's code is {counted(prior.bits, 'bit')} long, and that weight is used")


def _mean_error(record: FittedModel) -> Fraction:
    claim, n_draws = record.certificate, n_judging_draws(record)
    if claim.groups is None:
        return Fraction(claim.n_errors, n_draws)
    return sum((Fraction(each.n_errors, each.size * n_draws) for each in claim.groups), Fraction(0))


def _follows(record: FittedModel, candidate: JudgedModel, mean: Fraction) -> bool:
    share = (candidate.error_upper or 0.0, record.certificate.delta, candidate.log_prior)
    if record.certificate.groups is None:
        return binomial_tail_is_small(candidate.n_errors, record.certificate.n_judged, *share)
    if record.certificate.theorem != _GAFFKE:
        return kl_tail_is_small(mean, n_judging_draws(record), *share)
    if candidate is not record.candidates[record.chosen]:
        # The others' groups are not saved.
        return share[0] >= mean
    tallies = [(Fraction(k, each.size), n) for each in record.certificate.groups for k, n in each.by_errors]
    return mean_tail_is_small(tallies, Fraction(1), *share)


def _bound(record: FittedModel) -> Finding:
    theorems = ("occam-binomial/1",) if record.certificate.groups is None else ("occam-kl/1", _GAFFKE)
    passed = record.certificate.theorem in theorems and _follows(
        record, record.candidates[record.chosen], _mean_error(record)
    )
    return Finding("bound", passed, "the tail at the claimed bound is at most delta * P(h)")


def _claims(record: FittedModel) -> Finding:
    """A claim that is not rechecked here fails, so that a new kind can never pass unseen."""
    saved, n_draws = record.certificate, n_judging_draws(record)
    expected = Claim(
        metric="error",
        label=None,
        subgroup=None,
        side="upper",
        bound=saved.error_upper or 0.0,
        limit=None,
        verdict=None,
        refuting_bound=None,
        observed=float(_mean_error(record)),
        pooled=saved.n_errors / saved.n_judged,
        n_rows=saved.n_judged,
        n_errors=saved.n_errors,
        n_groups=None if saved.groups is None else n_draws,
        theorem=saved.theorem,
        log_share=saved.log_prior,
    )
    return Finding("claims", saved.claims == (expected,), "the certificate claims that bound, and nothing more")


def _candidates(record: FittedModel) -> Finding:
    claim, settings = record.certificate, record.settings

    def is_sound(each: JudgedModel) -> bool:
        # With groups, only the winner's exact mean is saved. The others' may have been rounded up.
        mean = Fraction(each.error) * (1 - Fraction(1, 2**52))
        return (
            each.family in FAMILY_TITLES
            and (each.family in settings.families or each.size == 0)
            and each.size >= 0
            and (settings.max_size is None or each.size <= settings.max_size or each.family == "estimator")
            and 0 <= each.n_errors <= claim.n_judged
            and 0 <= each.proposal_error <= 1 + ROUNDING
            and 0 <= each.error <= 1
            and (each.error > 0) == (each.n_errors > 0)
            and (claim.groups is not None or isclose(each.error, each.n_errors / claim.n_judged, rel_tol=ROUNDING))
            and isclose(each.error + (each.penalty or 0), each.error_upper or 0, rel_tol=ROUNDING)
            and _follows(record, each, mean)
        )

    passed = isclose(record.candidates[record.chosen].error, _mean_error(record), rel_tol=ROUNDING)
    passed = passed and all(map(is_sound, record.candidates)) and _is_the_pick(record)
    follow = "" if claim.theorem == _GAFFKE else "each candidate's bound follows from its saved errors, and "
    return Finding(
        "candidates", passed, f"{follow}the model's bound is {'within reach of the ' * bool(settings.within)}lowest"
    )


def _ranking(record: FittedModel) -> Finding:
    chosen, claims = record.candidates[record.chosen], record.certificate.claims
    worst = (
        (min if claims[0].side == "lower" else max)(
            claim.bound for claim in [each for each in claims if each.subgroup is None] or claims
        )
        if claims
        else None
    )
    passed = (
        all(each.family in FAMILY_TITLES for each in record.candidates)
        and _is_the_pick(record)
        and chosen.objective_bound == (worst if chosen.verdict is None else None)
    )
    better = "a better objective" + " by more than was allowed" * bool(record.settings.within)
    return Finding("candidates", passed, f"by their saved figures, no other candidate has {better}")


def _is_the_pick(record: FittedModel) -> bool:
    (is_out, own), (_, best) = (
        record.standing(record.candidates[record.chosen]),
        min(map(record.standing, record.candidates)),
    )
    return not is_out and own <= best + (record.settings.within + ROUNDING if record.settings.within else 0)


def _confusion(record: FittedModel) -> Finding:
    cells, claim = keyed_confusion(record), record.certificate
    if not cells and len(record.classes) > MOST_CLASSES_IN_CONFUSION:
        return Finding("confusion", True, "there are too many labels for a confusion matrix")
    classes, labels = {None, *class_keys(record)}, {word_key(label, record.schema.spelling) for label in record.labels}
    undecided = [word_key(label, record.schema.spelling) for label in record.labels[len(record.schema.labels) :]]
    passed = (
        len(cells) == len(record.confusion)
        and all(truth in classes and predicted in (None, *labels) for truth, predicted in cells)
        and min(cells.values(), default=-1) >= 0
        and sum(cells.values()) == claim.n_judged
        and sum(n_rows for (truth, predicted), n_rows in cells.items() if predicted not in (truth, *undecided))
        == claim.n_errors
    )
    return Finding("confusion", passed, "the confusion matrix adds up to the judging rows and their errors")


def _baseline(record: FittedModel) -> Finding:
    """Without the table, the judging rows still pin the count of each label to within the proposal rows."""
    claim, schema, baseline = record.certificate, record.schema, record.baseline
    keys, key = [word_key(label, schema.spelling) for label in schema.labels], word_key(baseline.label, schema.spelling)
    classes = class_keys(record)
    passed = {key, *keys} <= classes and 0 <= baseline.error <= 1 - 1 / len(classes) + ROUNDING
    if claim.groups is None:
        # Under a split by time, the baseline is that of the judging rows alone.
        n_others = 0 if record.split.time else record.split.n_proposal
        n_right = (1 - baseline.error) * (claim.n_judged + n_others)
        judged: Counter[str | None] = Counter()
        for (truth, _), n_rows in keyed_confusion(record).items():
            judged[truth] += n_rows
        most = judged[key] + judged[None] * (key not in keys) + n_others
        least = max((n_rows for truth, n_rows in judged.items() if truth is not None), default=0)
        passed &= isclose(n_right, round(n_right), rel_tol=ROUNDING) and (not judged or least <= round(n_right) <= most)
    return Finding("baseline", passed, "the baseline and the classes are possible, given those counts")


def _assumptions(record: FittedModel) -> Finding:
    saved, data = record.certificate, record.data
    is_binomial = record.walk is None and data.group is None
    needed = fit_assumptions(
        is_grouped=record.data.group is not None,
        has_unlabelled=record.data.n_unlabelled > 0,
        has_estimators="estimator" in record.settings.families,
        is_timed=record.split.time is not None,
        are_alike=needs_alike_rows(is_binomial, saved.delta, saved.n_judged - saved.n_errors),
        has_used=bool(data.used),
        facts=record.settings.assume,
    )
    applies: dict[Assumption, bool] = {
        "no-other-class": any(METRICS[claim.metric].mistake.about != "all rows" for claim in saved.claims),
        "one-subgroup-each": bool(data.group and data.by and record.walk and not record.walk.leaves_one_out),
        "seen-subgroups": data.by is not None and saved.verdict is not None,
        "decided-groups": data.group is not None and record.settings.asked.abstain is not None,
    }
    needed += tuple(assumption for assumption, is_needed in applies.items() if is_needed)
    excused = {"no-step-fitted"} if record.split.derived_seed is None else set()
    passed = set(needed) - excused <= set(record.assumptions) <= set(needed)
    return Finding("assumptions", passed, "the certificate states the assumptions that its theorem needs")
