"""A fit's answer in plain words, and the few lines that go with it on one screen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from errbound.claims.assumptions import Assumption
from errbound.claims.metrics import base_name
from errbound.claims.records import Claim, metric_text, metric_words
from errbound.report.statements import (
    bound_text,
    for_each,
    is_among_decided,
    labelled_scope,
    per_group,
    without_subgroups,
)
from errbound.report.view import Lines
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import confidence, number_text, percent, quoted
from errbound.tables.word_keys import word_key

_MOST_CLAIMS_WORDED = 3
# `rows` is the word for the rows that count, `label` the class, and `amount` such words as "at least 80%". To flag a
# row is to give it the label, so where another class could be meant, `as_label` names it.
_PLAIN_WORDS = {
    "error": "{it} gets {amount} of future {rows} wrong",
    "accuracy": "{it} gets {amount} of future {rows} right",
    "recall": "of future {label} {rows}, {it} {flags} {amount}{as_label}",
    "fnr": "of future {label} {rows}, {it} misses {amount}",
    "fpr": "of future {rows} that are not {label}, {it} {flags} {amount}{as_label}",
    "specificity": "of future {rows} that are not {label}, {it} gives {amount} another label",
    "precision": "of future rows that {it} {flags} as {label}, {amount} are so",
    "fdr": "of future rows that {it} {flags} as {label}, {amount} are not",
    "coverage": "{it} decides {amount} of future rows",
    "flagged": "{it} {flags} {amount} of future rows as {label}",
    "flagged_floor": "{it} {flags} {amount} of future rows as {label}",
    "inside": "{amount} of future values of {target} are {inside}",
    "outside": "{amount} of future values of {target} are not {inside}",
    "mae": "{it} is off by {amount} on average, {capped}",
    "rmse": "{its} root mean squared error is {amount}, {capped}",
    "cost": "on future {rows}, {its} mistakes cost {amount} a row",
}
_GRADED_WORDS = {
    "error": "on future {rows}, {its} mean loss is {amount}",
    "accuracy": "on future {rows}, {its} mean grade is {amount}",
}
_OTHER_WORDS = "on future {rows}, {its} {metric} is {amount}"
# Every certificate has these, or their like, so one screen leaves them to --explain.
_STANDING: set[Assumption] = {
    "no-peeking", "no-step-fitted", "sealed-unseen", "runs-recorded", "no-other-class", "seen-subgroups",
    "one-subgroup-each", "rows-apart",
}  # fmt: skip


def answer_text(fitted: FittedModel, *, is_no_better: bool) -> str:
    """Say what is guaranteed, as a sentence for a reader who knows no metric."""
    certificate = fitted.certificate
    claims, by = without_subgroups(certificate.claims), for_each(certificate.claims, fitted.data.by)
    # The words for each subgroup go with the claims that come last.
    claims.sort(key=lambda claim: not claim.between)
    parts = [
        plain_text(claim, subject_of(fitted), is_first=not at) for at, claim in enumerate(claims[:_MOST_CLAIMS_WORDED])
    ]
    if len(claims) > len(parts):
        parts.append(f"{len(claims) - len(parts):,} more bounds hold")
    scope = "".join(f",{each}" for each in (by, per_group(certificate.groups, "in", claims)) if each)
    remark = " But it is barely better than guessing." if certificate.verdict and fitted.is_barely_better else ""
    remark = " But that is no better than guessing." if is_no_better else remark
    sentence = (
        f"{'; and '.join(parts)}{scope}{labelled_scope(certificate)} ({confidence(certificate.delta)} confidence)"
    )
    return f"{'PASS' if certificate.verdict else 'GUARANTEED'}: {sentence}.{remark}"


def _is_flagged(label: str | None, fitted: FittedModel) -> bool:
    """Say whether a reader would take "flags" to be about this class: of two, the one named positive, or the rarer."""
    sizes, named = {each: n_rows for each, (_, n_rows) in fitted.recalls.items()}, fitted.settings.asked.positive
    keys = [
        word_key(each or "", fitted.schema.spelling)
        for each in (label, named or min(sizes, key=sizes.__getitem__, default=""))
    ]
    return len(fitted.classes) == 2 and keys[0] == keys[1]


class Subject(NamedTuple):
    """What plain words need to know of a model: the name of its `target`, and the class that it `flags`, if any."""

    target: str = "the target"
    flags: str | None = None
    abstains: bool = False
    side: str | None = None
    # Whether a row may be partly right.
    is_graded: bool = False


def subject_of(fitted: FittedModel) -> Subject:
    labels = (claim.label for claim in fitted.certificate.claims)
    flagged, numbers = next((each for each in labels if _is_flagged(each, fitted)), None), fitted.settings.asked.numbers
    return Subject(
        quoted(fitted.schema.target.name),
        flagged,
        fitted.abstain is not None,
        None if numbers is None else numbers.side,
    )


def plain_text(claim: Claim, subject: Subject, *, is_first: bool = True) -> str:
    """Word a claim for a reader who knows no metric."""
    label, is_flagged = "" if claim.label is None else quoted(claim.label), claim.label == subject.flags
    its, amount = (
        "this model's" if is_first else "its",
        bound_text(claim).replace("<=", "at most").replace(">=", "at least"),
    )
    rows = "decided rows" if subject.abstains and is_among_decided(claim) else "rows"
    if claim.between:
        rate = metric_text(replace(claim, metric=base_name(claim.metric), by=None))
        pair = f"any two of the subgroups by {quoted(str(claim.by))}"
        if claim.side == "upper":
            return (
                f"on future {rows}, {its} {rate} differs by {amount.replace('%', ' percentage points')} between {pair}"
            )
        return f"on future {rows} of {pair}, {its} {rate} in one is {amount} times that in the other"
    if claim.tolerance is not None and claim.tolerance.endswith("%"):
        # That is a share of the truth, and "within so much of the prediction" would be another claim.
        off = f"off by {'at most' if claim.metric == 'inside' else 'over'} {claim.tolerance}"
        return (
            f"for {amount} of future rows, {its} prediction is {off} of the true {subject.target.removeprefix('the ')}"
        )
    ends = {"upper": f"at or under {its} upper limit", "lower": f"at or over {its} lower limit"}
    inside = f"within {claim.tolerance} of {its} prediction" if claim.tolerance else ends.get(str(subject.side))
    words, cap = _PLAIN_WORDS | (_GRADED_WORDS if subject.is_graded else {}), number_text(claim.cap or 0)
    return words.get(claim.metric, _OTHER_WORDS).format(
        target=subject.target,
        inside=inside or f"inside {its} interval",
        capped=f"counting any error over {cap} as {cap}",
        it="this model" if is_first else "it",
        its=its,
        flags="flags" if is_flagged else "labels",
        as_label="" if is_flagged else f" as {label}",
        rows=rows,
        label=label,
        metric=metric_words(claim.metric) + (label and f" of {label}"),
        amount=amount,
    )


def price_lines(fitted: FittedModel) -> Lines:
    """Say what a limit on one kind of mistake costs in the other kind, beside what chance would give."""
    seen = {each.metric: each.value for each in fitted.estimates}
    if (
        fitted.abstain is not None
        or fitted.objective_label not in (None, fitted.positive)
        or not ({"recall", "specificity"} <= seen.keys())
    ):
        return []
    caught, alarms = _roughly(seen["recall"]), _roughly(1 - seen["specificity"])
    label = quoted(str(fitted.positive))
    if fitted.objective in ("fpr", "specificity") and _is_flagged(fitted.positive, fitted):
        return [("Cost", f"it also flags about {alarms} of the others; flagging at random would flag {caught}")]
    if fitted.objective in ("fpr", "specificity"):
        return [("Cost", f"it also labels about {alarms} of the others as {label}; chance would label {caught} so")]
    if fitted.objective in ("recall", "fnr"):
        return [("Cost", f"it catches about {caught} of {label}; chance would catch {alarms}")]
    return []


def _roughly(share: float) -> str:
    return f"{share:.0%}" if 0.1 <= share <= 0.95 else f"{share:.1%}" if 0.01 <= share <= 0.99 else percent(share)


def brief_lines(fitted: FittedModel, facts: Sequence[tuple[str, str]]) -> Lines:
    """Pick the facts that go on one screen, and add the assumptions that are this certificate's own."""
    price, kept, label = price_lines(fitted), [], ""
    hidden = {"Estimates", "Monotone", *(["Objective", "Baseline", "Recall"] if price else [])}
    hidden |= {"Objective"} if fitted.objective == "error" else set()
    hidden |= {"Size"} if fitted.shortfall or fitted.candidates[fitted.chosen] == fitted.frontier[-1] else set()
    for line in facts:
        if (label := line[0] or label) not in hidden:
            kept.append(line)
    if fitted.shortfall is not None:
        return [*price, *kept]
    own = zip(fitted.assumptions, fitted.certificate.assumes, strict=True)
    assumed = "; ".join(words for each, words in own if each not in _STANDING)
    return [*price, *kept, ("Assumes", f"{assumed}; no peeking. --explain says more")]
