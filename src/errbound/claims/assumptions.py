"""What a certificate may assume. Files and checks go by the ids, so the words can change."""

from collections.abc import Iterable, Sequence
from typing import Literal, cast

from errbound.claims.verdicts import Fact
from errbound.support.text import listed

Assumption = Literal[
    "independent-rows", "independent-groups", "period-rows", "period-groups", "period-rows-alike",
    "period-groups-alike", "like-the-period", "like-its-average", "only-labelled", "no-peeking", "no-step-fitted",
    "one-run", "rows-apart", "used-columns", "declared-independent", "declared-labelled-only", "declared-unordered",
    "declared-unsteered", "no-other-class", "one-subgroup-each", "seen-subgroups", "decided-groups",
    "sealed-unseen", "runs-recorded", "new-groups", "test-rows", "test-groups", "test-classes", "exact-prevalence",
    "model-fixed", "models-fixed", "threshold-fixed", "band-fixed", "one-check", "judge-fixed", "trusted-at-random",
    "every-look", "rows-fixed", "groups-fixed", "labelled-rows",
]  # fmt: skip

WORDS: dict[Assumption, str] = {
    "independent-rows": "independent rows like the future ones",
    "independent-groups": "independent groups like the future ones",
    "period-rows": "the rows of the judged period are independent",
    "period-groups": "the groups of the judged period are independent",
    "period-rows-alike": "the rows of the judged period are independent and alike",
    "period-groups-alike": "the groups of the judged period are independent and alike",
    "like-the-period": "the future is like that period",
    "like-its-average": "the future is like that period as a whole",
    "only-labelled": "only rows that get a label count",
    "no-peeking": "no column or option was chosen by looking at these labels",
    "no-step-fitted": "no earlier step, such as scaling or PCA, was fitted on these rows, with or without their labels",
    "one-run": "this is your one run, not the best of several seeds or options",
    "sealed-unseen": "no column or option was chosen, and no step such as scaling was fitted, by looking at the "
    "sealed rows",
    "runs-recorded": "every run on these rows is in the study, and the figures of each steered no more than one "
    "choice, to keep or to undo a change",
    "rows-apart": "the estimator's label for a row depends on that row alone, and it holds nothing learned from these "
    "rows",
    "used-columns": "future rows are like these in {used} too (declared with --use)",
    "declared-independent": "repeats and copies among the rows are natural (declared with --assume independent)",
    "declared-labelled-only": "the claim is only about rows that get a label (declared with --assume labelled-only)",
    "declared-unordered": "the order of the rows is no order in time (declared with --assume unordered)",
    "declared-unsteered": "these rows were seen before, but that did not shape this run (declared with --assume "
    "unsteered)",
    "no-other-class": "there are no classes but {classes}",
    "one-subgroup-each": "each group lies within one subgroup, as all of these do",
    "seen-subgroups": "only the subgroups that occur in these rows are of interest",
    "decided-groups": "a group with no decided row is left out of the average",
    "new-groups": "the claim is about a group that is active in that period, and was not learned from",
    "test-rows": "the rows are independent draws from the distribution that future rows come from",
    "test-groups": "the groups are independent draws like future groups, and each counts equally",
    "test-classes": "within each class, the rows are independent draws like future ones",
    "exact-prevalence": "the prevalence is exact",
    "model-fixed": "the model was fixed before {when}",
    "models-fixed": "all {n_tried} models were fixed before {when}, with no tuning on these rows",
    "threshold-fixed": "the threshold was fixed before {when}",
    "band-fixed": "the band was fixed before {when}",
    "one-check": "this is your one run, not the best of several requirements or seeds",
    "judge-fixed": "the judge was fixed without the trusted labels, and not tuned on them",
    "trusted-at-random": "the rows with a trusted label were chosen at random",
    "every-look": "each look has the same options, and all the rows so far",
    "rows-fixed": "the number of rows was fixed in advance",
    "groups-fixed": "the number of groups was fixed in advance",
    "labelled-rows": "only rows that get a label are of interest",
}


def in_words(
    assumptions: Iterable[Assumption], classes: Iterable[str] = (), used: Sequence[str] = (), n_tried: int = 1
) -> tuple[str, ...]:
    """Word each assumption, with the `classes`, the `used` columns and the number of models that some of them name."""
    assumptions = list(assumptions)
    names = {
        "classes": listed(sorted(classes), 5) or "those seen",
        "used": listed(used, len(used)),
        "n_tried": f"{n_tried:,}",
    }
    names["when"] = "the first row was seen" if "every-look" in assumptions else "the rows were seen"
    return tuple(WORDS[each].format_map(names) for each in assumptions)


def declared(facts: Iterable[Fact]) -> tuple[Assumption, ...]:
    return tuple(cast(Assumption, f"declared-{fact}") for fact in facts)


def declarations(facts: Iterable[Fact]) -> tuple[str, ...]:
    """Word each fact as an assumption, for a result to carry."""
    return in_words(declared(facts))


def needs_alike_rows(is_binomial: bool, delta: float, n_right: int) -> bool:
    """Say whether the judging rows must be alike. If not, `binomial-average/1` covers their average error."""
    return not is_binomial or delta > 0.25 or n_right < 2


def fit_assumptions(
    *,
    is_grouped: bool,
    has_unlabelled: bool,
    has_estimators: bool,
    is_timed: bool,
    is_panel: bool,
    are_alike: bool,
    has_used: bool,
    is_in_study: bool,
    facts: Iterable[Fact],
) -> tuple[Assumption, ...]:
    """List what every certificate of `fit` must say that it assumes."""
    applies: dict[Assumption, bool] = {
        "independent-groups" if is_grouped else "independent-rows": not is_timed,
        "period-groups" if is_grouped else "period-rows": is_timed and not are_alike,
        "period-groups-alike" if is_grouped else "period-rows-alike": is_timed and are_alike,
        "like-the-period" if are_alike else "like-its-average": is_timed,
        "new-groups": is_panel,
        "only-labelled": has_unlabelled,
        "sealed-unseen" if is_in_study else "no-peeking": True,
        "no-step-fitted": not is_in_study,
        "runs-recorded" if is_in_study else "one-run": True,
        "rows-apart": has_estimators,
        "used-columns": has_used,
    }
    return (*(each for each, is_needed in applies.items() if is_needed), *declared(facts))
