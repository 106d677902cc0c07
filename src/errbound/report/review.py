"""What a page says to a reviewer who has not read the manual: what the model is for, and what is promised of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from errbound.claims.records import Claim, Run
from errbound.models.families import FAMILY_TITLES
from errbound.report.answer import Subject, plain_text, subject_of
from errbound.report.plain_terms import without_advice
from errbound.report.signoff import of_labelled_rows
from errbound.report.statements import for_each, given_percent, labelled_scope, per_group, without_subgroups
from errbound.report.view import Lines, View
from errbound.report.worked_row import WorkedRow, worked_row
from errbound.signoff.results import Check, Comparison
from errbound.signoff.saving import as_check
from errbound.storage.fitted_model import FittedModel
from errbound.storage.saved_check import SavedCheck
from errbound.support.text import confidence, counted, listed, quoted

_MOST_CLAIMS_WORDED, _MOST_NAMED = 8, 8
# These lines of a view are for the author, or are said in the opening.
_NOT_FACTS = ("Size", "Run")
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
        promises = _promises(own.claims, subject_of(result), [result.data.by], own.groups, labelled_scope(own))
    elif isinstance(result, Comparison):
        purpose = f"This page compares two models, {' and '.join(map(quoted, result.names))}, on the same rows."
        promises, delta = [_sentence(view.guarantee[0][1])], result.delta
    elif isinstance(result, Check | SavedCheck):
        check, run = (as_check(result), result.run) if isinstance(result, SavedCheck) else (result, None)
        subject = Subject("the target", check.positive, check.abstain is not None)
        purpose, delta, scope = _purpose_of_check(check), check.delta, of_labelled_rows(check)
        if check.prevalence is not None:
            scope += f", if {given_percent(check.prevalence)} of future rows are {quoted(str(check.positive))}"
        promises = _promises(check.claims, subject, check._by, check.n_groups, scope)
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
    reads = (
        f"It reads {counted(len(names), 'column')}: {listed(names, _MOST_NAMED)}."
        if names
        else "It gives every row the same answer."
    )
    passes = (
        ""
        if fitted.abstain is None
        else f" Where it is in doubt it answers {quoted(fitted.abstain)}, for a person to decide."
    )
    rows = counted(fitted.certificate.n_rows, "row")
    made = f"errbound made it, as a {FAMILY_TITLES[fitted.model.family]}, from a table of {rows}."
    return f"This model predicts {what}. {reads}{passes} {made}"


def _purpose_of_check(result: Check) -> str:
    whose = "a model's answers" if result.best is None else f"the model's answers in {quoted(result.best)}"
    best = f" It did best of the {result.n_tried:,} that were tried, and the guarantee allows for that choice." * (
        result.n_tried > 1
    )
    return f"This page tests {whose} on {counted(result.n_rows, 'row')}. It does not show how the model works.{best}"


def _promises(
    claims: Sequence[Claim], subject: Subject, by: Sequence[str | None], groups: object, scope: str
) -> list[str]:
    joined = without_subgroups(claims)

    def text(claim: Claim) -> str:
        where = ("" if claim.between else for_each(claims, *by), per_group(groups, "in", [claim]))
        return _sentence(plain_text(claim, subject) + "".join(f",{each}" for each in where if each) + scope)

    more = [f"So do {len(joined) - _MOST_CLAIMS_WORDED:,} more bounds, in the table of claims."]
    return [*map(text, joined[:_MOST_CLAIMS_WORDED]), *more * (len(joined) > _MOST_CLAIMS_WORDED)]


def _in_full(assumption: str) -> str:
    """Make a sentence of an assumption. The terminal's two shortest have no verb."""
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
        return "No record was kept of any other attempt on these rows, so the guarantee rests on the assumptions above."
    which = "the first attempt" if run.number == 1 else f"attempt {run.number:,}"
    return (
        f"This was {which} on these rows. Each is recorded, and all share one allowance for bad luck, so that trying "
        "again cannot win a guarantee by chance."
    )
