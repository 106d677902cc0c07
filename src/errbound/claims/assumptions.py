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
    "sealed-unseen", "runs-recorded",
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
}


def in_words(
    assumptions: Iterable[Assumption], classes: Iterable[str] = (), used: Sequence[str] = ()
) -> tuple[str, ...]:
    """Word each assumption, with the `classes` and the `used` columns that some of them name."""
    names = {"classes": listed(sorted(classes), 5), "used": listed(used, len(used))}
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
        "only-labelled": has_unlabelled,
        "sealed-unseen" if is_in_study else "no-peeking": True,
        "no-step-fitted": not is_in_study,
        "runs-recorded" if is_in_study else "one-run": True,
        "rows-apart": has_estimators,
        "used-columns": has_used,
    }
    return (*(each for each, is_needed in applies.items() if is_needed), *declared(facts))
