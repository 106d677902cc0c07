"""What a page says to a reviewer who has not read the manual: what the model is for, and what is promised of it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from errbound.claims.records import Claim, Run
from errbound.models.families import FAMILY_TITLES
from errbound.report.answer import Subject, plain_text, subject_of
from errbound.report.plain_terms import without_advice
from errbound.report.signoff import of_labelled_rows
from errbound.report.statements import (
    for_each,
    given_percent,
    labelled_scope,
    per_group,
    with_confidence,
    without_subgroups,
)
from errbound.report.view import Lines, View
from errbound.report.worked_row import WorkedRow, worked_row
from errbound.signoff.results import Check, Comparison
from errbound.signoff.saving import as_check
from errbound.storage.fitted_model import FittedModel
from errbound.storage.saved_check import SavedCheck
from errbound.support.text import confidence, counted, listed, number_text, quoted

_MOST_CLAIMS_WORDED, _MOST_NAMED = 8, 8
# These lines of a view are for the author.
_NOT_FACTS = ("Size",)
_CONSTANT = "It gives every row the same answer."
_DECLARED = re.compile(r" \(declared with --[a-z -]+\)$")


@dataclass(frozen=True, kw_only=True)
class Review:
    """With no `promises`, nothing is guaranteed. The `facts` and `warnings` are the view's, less its advice."""

    purpose: str
    promises: Sequence[str]
    sureness: str
    assumed: Sequence[str]
    declared: Sequence[str]
    run: str
    decision: str
    row: WorkedRow | None
    facts: Lines
    warnings: Sequence[str]


def review_of(result: Any, view: View) -> Review:
    row, run = None, None
    if isinstance(result, FittedModel):
        own, delta, run = result.certificate, result.certificate.delta, result.certificate.run
        purpose, row = _purpose_of_fit(result), worked_row(result)
        promises = _promises(
            own.claims, subject_of(result), [result.data.by], own.groups, lambda _: labelled_scope(own)
        )
    elif isinstance(result, Comparison):
        purpose = f"This page compares two models, {' and '.join(map(quoted, result.names))}, on the same rows."
        promises, delta = _promises_of_comparison(result, view), result.delta
    elif isinstance(result, Check | SavedCheck):
        check, run = (as_check(result), result.run) if isinstance(result, SavedCheck) else (result, None)
        purpose, promises, delta = _purpose_of_check(check), _promises_of_check(check), check.delta
    else:
        result = result._draft
        purpose, row, promises, delta = _purpose_of_fit(result), worked_row(result), [], 0.0
    facts, label = [], ""
    for line in (*view.guarantee, *view.facts):
        if (label := line[0] or label) not in _NOT_FACTS:
            facts.append((line[0], without_advice(line[1])))
    return Review(
        purpose=purpose,
        promises=promises if view.has_guarantee else (),
        sureness=_sureness(delta) if view.has_guarantee else "",
        assumed=[_in_full(each) for each in view.assumptions if not _DECLARED.search(each)],
        declared=[_in_full(_DECLARED.sub("", each)) for each in view.assumptions if _DECLARED.search(each)],
        run=_run_text(run) if view.has_guarantee or run else "",
        decision=next((_sentence(text) for label, text in view.facts if label == "Decision"), ""),
        row=row,
        facts=facts,
        warnings=list(map(without_advice, view.warnings)),
    )


def _purpose_of_fit(fitted: FittedModel) -> str:
    names, target = [column.name for column in fitted.used_columns], quoted(fitted.schema.target.name)
    what = (
        f"the number {target}, and gives a range for it"
        if fitted.schema.is_numeric
        else f"{target}, as one of {listed(fitted.schema.labels, _MOST_NAMED)}"
    )
    if fitted.model.family == "estimator":
        return f"This model predicts {what}. It is the author's own: errbound tested it, and cannot show how it works."
    reads = f"It reads {counted(len(names), 'column')}: {listed(names, _MOST_NAMED)}." if names else _CONSTANT
    rows = counted(fitted.certificate.n_rows, "row")
    made = f"errbound made it, as a {FAMILY_TITLES[fitted.model.family]}, from a table of {rows}."
    return f"This model predicts {what}. {reads}{_passing_text(fitted.abstain)} {made}"


def _purpose_of_check(result: Check) -> str:
    text = f"This page tests a model by its answers on {counted(result.n_rows, 'row')}, and does not show how it works."
    if result.n_tried > 1:
        name = "It" if result.best is None else f"The model is {quoted(result.best)}, which"
        text += f" {name} did best of the {result.n_tried:,} that were tried. The guarantee allows for that choice."
    return text + _passing_text(result.abstain)


def _passing_text(abstain: str | None) -> str:
    return "" if abstain is None else f" Where it is in doubt it answers {quoted(abstain)}, for a person to decide."


def _promises_of_check(check: Check) -> list[str]:
    def scope(claim: Claim) -> str:
        text = of_labelled_rows(replace(check, claims=(claim,)))
        if check.range is not None:
            text += f", on a scale from {' to '.join(map(number_text, check.range))}"
        if check.prevalence is not None:
            text += f", if {given_percent(check.prevalence)} of future rows are {quoted(str(check.positive))}"
        return text + ("" if check.threshold is None else ", under the rule below")

    subject = Subject("the target", check.positive, check.abstain is not None, check._side, check.n_errors is None)
    return _promises(check.claims, subject, check._by, check.n_groups, scope)


def _promises_of_comparison(result: Comparison, view: View) -> list[str]:
    whole = _sentence(view.guarantee[0][1].replace(f", {with_confidence(result.delta)}", ""))
    parts = ["So too, in each subgroup, that difference is within the range in the table of subgroups."]
    return [f"{whole} Above 0, {quoted(result.names[1])} is the better.", *(parts if result.subgroups else [])]


def _promises(
    claims: Sequence[Claim], subject: Subject, by: Sequence[str | None], groups: object, scope: Callable[[Claim], str]
) -> list[str]:
    def text(claim: Claim) -> str:
        where = ("" if claim.between else for_each(claims, *by), per_group(groups, "in", [claim]))
        return _sentence(plain_text(claim, subject) + "".join(f",{each}" for each in where if each) + scope(claim))

    texts = list(map(text, without_subgroups(claims)))
    more = [f"The table of claims has {counted(len(texts) - _MOST_CLAIMS_WORDED, 'more bound')}."]
    return texts if len(texts) <= _MOST_CLAIMS_WORDED else texts[:_MOST_CLAIMS_WORDED] + more


def _in_full(assumption: str) -> str:
    """Make a sentence of an assumption, for a reader who is not the author."""
    assumption = assumption.replace("this is your one run", "this is the author's one run")
    return _sentence(re.sub(r"^independent (rows|groups) like", r"the \1 are independent, and like", assumption))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _sureness(delta: float) -> str:
    return (
        f"This holds with {confidence(delta)} confidence. It was worked out from a sample, and a sample can be "
        f"unlucky: at most {given_percent(delta)} of samples would lead to a guarantee that is false. It is about "
        "future rows as a whole, and is not the chance that any one answer is right."
    )


def _run_text(run: Run | None) -> str:
    if run is None:
        return "errbound has no record of whether other attempts were made on these rows."
    which = "the first attempt" if run.number == 1 else f"attempt {run.number:,}"
    return (
        f"This was {which} on these rows. Each is recorded, and all share one allowance for bad luck, so trying "
        "again does not raise the chance of a false guarantee."
    )
