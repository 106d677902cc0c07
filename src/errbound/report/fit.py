"""The view of `fit`, and the part of its record that goes into JSON."""

import math
from collections.abc import Sequence
from dataclasses import fields, replace

from errbound.breaches.identifiers import left_out_text
from errbound.claims.costs import Costs
from errbound.claims.metrics import METRICS, Requirement
from errbound.claims.records import FitCertificate, Run, metric_words, value_text
from errbound.models.families import FAMILY_TITLES, READABLE_FAMILIES
from errbound.models.forms import Branches
from errbound.report.answer import answer_text, brief_lines
from errbound.report.candidates import frontier_table, objective_bound_text, size_lines
from errbound.report.model_drawing import draw_model
from errbound.report.periods import period_lines, period_tables
from errbound.report.regressors import band_tables, regressor_lines
from errbound.report.requests import (
    not_shown_text,
    outlook_lines,
    request_lines,
    request_workings,
    run_lines,
)
from errbound.report.risks import risk_tables
from errbound.report.statements import (
    baseline_line,
    certificate_lines,
    claims_table,
    confusion_tables,
    contrast_lines,
    contrast_tables,
    errors_in,
    estimate_lines,
    explanation_lines,
    guessing_line,
    mean_over_groups,
    pooled_line,
    undecided_line,
    void_view,
)
from errbound.report.view import Lines, ShownModel, View
from errbound.storage.candidates import JudgedModel
from errbound.storage.fitted_model import FittedModel
from errbound.storage.provenance import SavedCode
from errbound.support.text import counted, listed, percent, percent_up, quoted
from errbound.tables.seeds import is_drawn
from errbound.tables.word_keys import word_key
from errbound.theorems.catalogue import NOTATION, THEOREMS
from errbound.theorems.holdout import BINOMIAL_AVERAGE
from errbound.theorems.studies import STUDY_RUNS

_MOST_RECALLS_SHOWN = 6


def fit_summary(fitted: FittedModel) -> dict[str, object]:
    return {
        **{each.name: getattr(fitted.certificate, each.name) for each in fields(fitted.certificate)},
        "model": fitted.summary,
        "objective": fitted.objective,
        "positive": fitted.positive,
        "estimates": fitted.estimates,
        "recalls": [{"label": label, "n_caught": k, "n_rows": n} for label, (k, n) in fitted.recalls.items()],
        "shortfall": fitted.shortfall,
        "best_readable": _best_readable(fitted),
        "baseline": {"label": fitted.baseline.label, "error": fitted.baseline.error},
        "candidates": fitted.candidates,
        "frontier": fitted.frontier,
        "risks": fitted.risks,
        "periods": fitted.periods,
        **({"bands": fitted.bands, "blind_width": fitted.blind_width} if fitted.schema.is_numeric else {}),
        "left_out": [{"column": name, "kind": kind} for name, kind in fitted.schema.left_out.items()],
        "seed": fitted.split.seed,
        "warnings": (*fitted.notes, *fitted.warnings),
    }


def void_summary(causes: Sequence[str], n_rows: int, delta: float, run: Run | None) -> dict[str, object]:
    """The same keys for a fit that is void, and so gives no model."""
    nothing = [*(each.name for each in fields(FitCertificate)), "model", "objective", "positive", "shortfall"]
    empty = ["assumes", "claims", "estimates", "recalls", "candidates", "frontier", "risks", "periods", "left_out"]
    return {
        **dict.fromkeys([*nothing, "best_readable", "baseline", "seed"]),
        **dict.fromkeys([*empty, "warnings"], ()),
        "verdict": "void",
        "void_if": causes,
        "n_rows": n_rows,
        "delta": delta,
        "run": run,
    }


def fit_view(fitted: FittedModel) -> View:
    certificate, asked, claims = fitted.certificate, fitted.settings.asked, fitted.certificate.claims
    if certificate.void_if:
        return replace(void_view(certificate.void_if), model=shown_model(fitted), terminal_order=("facts", "model"))
    if fitted.shortfall is not None:
        view, chosen = draft_view(fitted), fitted.candidates[fitted.chosen]
        closest = f"a {FAMILY_TITLES[chosen.family]} of size {chosen.size:,}, which the figures below are about"
        first = [*run_lines(fitted), ("Closest", closest)]
        return replace(view, facts=[*first, *view.facts], brief=[*first, *view.brief])
    guarantee = certificate_lines(certificate, asked.abstain)
    is_no_better = (certificate.error_upper or 0) >= fitted.baseline.error and not fitted.has_request
    risks, page_risks = risk_tables(fitted)
    is_numeric = fitted.schema.is_numeric
    tables = [*(band_tables(fitted) if is_numeric else [*risks, frontier_table(fitted)]), *period_tables(fitted)]
    tables += contrast_tables(claims, certificate.delta)
    if len(claims) > 1:
        tables.append(
            claims_table(claims, is_grouped=certificate.groups is not None, is_walked=bool(certificate.verdict))
        )
    for_average = [BINOMIAL_AVERAGE.id] if "like-its-average" in fitted.assumptions else []
    besides = [*for_average, *([] if certificate.run is None else [STUDY_RUNS.id])]
    own = regressor_lines(fitted) if is_numeric else _classifier_lines(fitted, is_no_better=is_no_better)
    facts = [*run_lines(fitted), *period_lines(fitted), *own, *_table_lines(fitted)]
    theorems = dict.fromkeys([*(claim.theorem for claim in claims), certificate.theorem, *besides])
    return View(
        title=f"Certificate for a model of {quoted(fitted.schema.target.name)}",
        headline=answer_text(fitted, is_no_better=is_no_better),
        tone="not_shown" if is_no_better else certificate.verdict or "neutral",
        guarantee=guarantee,
        facts=facts,
        brief=brief_lines(fitted, facts),
        assumptions=certificate.assumes,
        theorem_names=[THEOREMS[theorem].name for theorem in theorems],
        model=shown_model(fitted),
        tables=tables,
        page_tables=[*page_risks, *confusion_tables(fitted.confusion, "Confusion matrix on the judging rows")],
        figure="The true numbers and the share inside, by prediction" * bool(fitted.bands)
        if is_numeric
        else f"The {'objective' if fitted.has_request else 'bound and the observed errors'} against the size of "
        "the model",
        explanation=[*map(explanation_lines, theorems), request_workings(fitted)]
        if fitted.has_request
        else [_explanation(fitted), *map(explanation_lines, besides)],
        warnings=fitted.warnings,
        terminal_order=("facts", "model", "tables", "explanation"),
    )


def _classifier_lines(fitted: FittedModel, *, is_no_better: bool) -> Lines:
    return [
        *contrast_lines(fitted.certificate.claims),
        *(request_lines(fitted) if fitted.has_request else ()),
        *_observed_lines(fitted),
        *_recall_lines(fitted),
        *(estimate_lines(fitted.estimates, fitted.positive, fitted.certificate.groups) if fitted.has_request else ()),
        *_direction_lines(fitted),
        *size_lines(fitted),
        *_readability_lines(fitted),
        _guessing_line(fitted, "; the bound is no better" if is_no_better else ""),
    ]


def draft_view(fitted: FittedModel) -> View:
    """Show a model that has only the open rows behind it."""
    certificate, chosen = fitted.certificate, fitted.candidates[fitted.chosen]
    if fitted.schema.is_numeric:
        facts = regressor_lines(fitted, "validation")
    else:
        facts = [
            *request_lines(fitted),
            *_observed_lines(fitted, "validation"),
            *_recall_lines(fitted),
            *estimate_lines(fitted.estimates, fitted.positive, certificate.groups),
            _guessing_line(fitted, ""),
        ]
    facts += _left_out_lines(fitted)
    is_many = len(certificate.claims) > 1 and certificate.claims[0].limit is not None
    how = (
        f"each open row was predicted by a model like this one, which had not learned from it. This one has "
        f"{math.exp(chosen.log_prior):.0%} of the weight, among {counted(len(fitted.candidates), 'candidate')}"
    )
    return View(
        title=f"No guarantee for a model of {quoted(fitted.schema.target.name)}",
        headline=not_shown_text(fitted),
        tone="not_shown",
        guarantee=[("Guarantee", "none")],
        facts=facts,
        brief=brief_lines(fitted, facts),
        advice=outlook_lines(fitted),
        tables=[
            claims_table(
                [replace(each, verdict=None) for each in certificate.claims],
                is_grouped=certificate.groups is not None,
                is_walked=True,
            )
        ]
        if is_many
        else [],
        page_tables=confusion_tables(fitted.confusion, "Confusion matrix in validation on the open rows"),
        explanation=[[("Estimates", how)]],
        warnings=fitted.warnings,
        terminal_order=("facts", "model", "tables", "explanation"),
    )


def shown_model(fitted: FittedModel) -> ShownModel:
    return ShownModel(_model_heading(fitted), fitted.model_text, draw_model(fitted))


def _model_heading(fitted: FittedModel) -> str:
    family, form = fitted.model.family, fitted.form
    unit = {"linear": "weight", "kernel": "support vector", "blend": "part"}.get(family, "test")
    size = "" if family == "estimator" else f", with {counted(fitted.model.size, unit)}"
    if (isinstance(form, Branches) and not form.cases) or (
        fitted.schema.is_numeric and family == "linear" and not fitted.model.size
    ):
        return f"A constant for {quoted(fitted.schema.target.name)}"
    if isinstance(form, Branches) and (n_hidden := fitted.model.size - len(form.tests)):
        size = f", with {counted(len(form.tests), unit)} (and {n_hidden:,} more that only refine its scores)"
    return f"A {FAMILY_TITLES[family]} for {quoted(fitted.schema.target.name)}{size}"


def _left_out_lines(fitted: FittedModel) -> Lines:
    left_out = fitted.schema.left_out
    texts = [f"{left_out_text(left_out)}. --use makes a feature of such a column"] if left_out else []
    if fitted.data.by is not None:
        texts.append(f"{quoted(fitted.data.by)}, which names the subgroups")
    return [("" if place else "Left out", text) for place, text in enumerate(texts)]


def _table_lines(fitted: FittedModel) -> Lines:
    lines = _left_out_lines(fitted)
    if is_drawn(seed := fitted.split.seed):
        lines.append(("Seed", f"{seed}, drawn at random. --seed {seed} repeats this run"))
    return lines


def _best_readable(fitted: FittedModel) -> JudgedModel | None:
    readable = [
        each for each in fitted.candidates if each.family in READABLE_FAMILIES and each.verdict in (None, "pass")
    ]
    return min(readable, key=fitted.standing, default=None)


def _observed_lines(fitted: FittedModel, kind: str = "judging") -> Lines:
    certificate, abstain = fitted.certificate, fitted.settings.asked.abstain
    n_left = sum(cell.n_rows for cell in fitted.confusion if cell.prediction == abstain) if abstain else 0
    if abstain and (not fitted.confusion or n_left == certificate.n_judged):
        return [("Observed", f"{errors_in(certificate.n_errors, certificate.n_judged, f'{kind} row')}, decided or not")]
    n_decided = certificate.n_judged - n_left
    errors = errors_in(certificate.n_errors, n_decided, "decided row" if abstain else f"{kind} row")
    errors += f" ({percent(certificate.n_errors / n_decided)})"
    undecided = [undecided_line(n_left, certificate.n_judged, abstain, f"{kind} row")] if abstain else []
    if certificate.groups is None:
        return [*undecided, ("Observed", f"{errors}, an estimate")]
    mean = mean_over_groups(
        f"an error of {percent(fitted.candidates[fitted.chosen].error)}", _n_draws(certificate), f"{kind} group"
    )
    return [*undecided, ("Observed", f"{mean}, an estimate"), pooled_line(errors)]


def _recall_lines(fitted: FittedModel) -> Lines:
    """Of many classes, those that fare worst."""
    recalls = sorted(fitted.recalls.items(), key=lambda each: (each[1][0] / max(1, each[1][1]), each[0]))
    shown = ", ".join(
        f"{quoted(label)} {k:,} of {n:,} ({percent(k / n)})" for label, (k, n) in recalls[:_MOST_RECALLS_SHOWN] if n
    )
    more = (
        f", and {len(recalls) - _MOST_RECALLS_SHOWN:,} classes fare no worse"
        if len(recalls) > _MOST_RECALLS_SHOWN
        else ""
    )
    return [("Recall", f"{shown}{more}: estimates")] if shown else []


def _guessing_line(fitted: FittedModel, remark: str) -> tuple[str, str]:
    asked, objective = fitted.settings.asked, Requirement(METRICS[fitted.objective], None, fitted.positive)
    spelled = {word_key(label, fitted.schema.spelling): label for label in fitted.recalls}
    prices = Costs(asked.costs).about(lambda word: spelled.get(word_key(word, fitted.schema.spelling), word)).prices
    own = (
        None
        if asked.abstain or fitted.objective_label not in (None, fitted.positive)
        else guessing_line(objective, fitted.estimates, fitted.confusion, prices)
    )
    return own or baseline_line(fitted.baseline.label, fitted.baseline.error, remark)


def _readability_lines(fitted: FittedModel) -> Lines:
    if set(fitted.settings.families) <= set(READABLE_FAMILIES) or (best := _best_readable(fitted)) is None:
        return []
    if fitted.model.family in READABLE_FAMILIES:
        return [("Readable", "the winner is a readable model, so here readability costs nothing")]
    model, words = f"a {FAMILY_TITLES[best.family]} of size {best.size:,}", metric_words(fitted.objective)
    if best.bound is None:
        return [
            (
                "Readable",
                f"the best readable candidate that passed, {model}, has {words} of about "
                f"{value_text(fitted.objective, best.observed)}",
            )
        ]
    return [
        (
            "Readable",
            f"the best readable candidate, {model}, has true {words} {objective_bound_text(fitted, best.bound)}",
        )
    ]


def _direction_lines(fitted: FittedModel) -> Lines:
    if fitted.monotone_label is None:
        return []
    ways = {"less": fitted.settings.increasing, "more": fitted.settings.decreasing}
    promises = [f"never {way} likely with a higher {listed(names, len(names))}" for way, names in ways.items() if names]
    promise = f"whatever else a row holds, {quoted(fitted.monotone_label)} is {', and '.join(promises)}"
    return [("Monotone", f"{promise}. A missing or special cell is on no scale")]


def _n_draws(certificate: FitCertificate) -> int:
    return certificate.n_judged if certificate.groups is None else sum(each.n_groups for each in certificate.groups)


def reading_text(fitted: FittedModel, source: str = "its table") -> str:
    kinds = [column.kind for column in fitted.schema.features if not column.left_out]
    of_kind = {"number": "numbers", "category": "categories", "date": "dates", "duration": "durations"}
    columns = ", ".join(f"{kinds.count(kind):,} of {words}" for kind, words in of_kind.items() if kind in kinds)
    rows = counted(fitted.certificate.n_rows, "row")
    return f"{source} ({fitted.reader.describe()}): {rows}, {counted(len(kinds), 'column')} to predict from ({columns})"


def _explanation(fitted: FittedModel) -> Lines:
    certificate, theorem = fitted.certificate, THEOREMS[fitted.certificate.theorem]
    unit = "row" if certificate.groups is None else "group"
    proposal, n_draws = counted(fitted.split.n_proposal, f"proposal {unit}"), _n_draws(certificate)
    if isinstance(fitted.prior, SavedCode):
        weight = f"2^-{fitted.prior.bits}"
        prior = f"{proposal} fixed the tests that a model may use. This model's code is {fitted.prior.bits:,} bits long"
    else:
        weight = f"{fitted.prior.weights[fitted.chosen]:.4g}"
        prior = f"{proposal} trained the candidates, and validation within them set their shares of delta"
    prior += f", so P(h) = {weight}"
    weight += "" if certificate.run is None else f" * {certificate.run.weight:.4g}"
    if certificate.groups is None:
        formula = f"BinInv({certificate.n_errors}, {n_draws}, {certificate.delta!r} * {weight})"
        meaning = "BinInv(k, n, d) is the largest error rate at which k or fewer errors in n rows have chance d or more"
    elif "Gaffke" in theorem.statement:
        formula = f"Gaffke(the {n_draws:,} groups' error rates, 1, {certificate.delta!r} * {weight})"
        meaning = NOTATION["Gaffke"]
    else:
        mean = fitted.candidates[fitted.chosen].error
        formula = f"klinv({mean:.6g}, ln(1 / ({certificate.delta!r} * {weight})) / {n_draws})"
        meaning = "klinv(r, c) is the largest p with r ln(r/p) + (1-r) ln((1-r)/(1-p)) <= c"
    return [
        ("Statement", f"with probability at least 1 - delta, {theorem.statement}"),
        ("", meaning),
        ("Conditions", "; ".join(theorem.conditions)),
        ("Prior", f"{prior}. The other {counted(n_draws, unit)} played no part in that"),
        ("Here", f"{formula} <= {percent_up(certificate.error_upper or 0)}"),
        ("Source", f"{theorem.source} [{theorem.id}]"),
    ]
