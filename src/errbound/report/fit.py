"""The view of `fit`, and the part of its record that goes into JSON."""

from collections.abc import Sequence
from dataclasses import fields, replace

from errbound.breaches.identifiers import left_out_text
from errbound.claims.costs import Costs
from errbound.claims.metrics import METRICS, Requirement
from errbound.claims.records import FitCertificate, metric_words, value_text
from errbound.models.families import FAMILY_TITLES, READABLE_FAMILIES
from errbound.models.forms import Branches
from errbound.report.candidates import frontier_table, objective_bound_text, size_lines
from errbound.report.model_drawing import draw_model
from errbound.report.periods import period_lines, period_tables
from errbound.report.requests import (
    request_lines,
    request_workings,
    shortfall_lines,
    verdict_text,
)
from errbound.report.risks import risk_tables
from errbound.report.statements import (
    baseline_line,
    certificate_lines,
    claims_table,
    confusion_tables,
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
from errbound.storage.fitted_model import FittedModel, SavedCode
from errbound.support.text import counted, listed, percent, percent_up, quoted
from errbound.tables.variety import is_drawn
from errbound.tables.word_keys import word_key
from errbound.theorems.catalogue import NOTATION, THEOREMS
from errbound.theorems.holdout import BINOMIAL_AVERAGE

_MOST_RECALLS_SHOWN = 6


def fit_summary(record: FittedModel) -> dict[str, object]:
    return {
        **{each.name: getattr(record.certificate, each.name) for each in fields(record.certificate)},
        "model": {"family": record.model.family, "size": record.model.size, "text": record.model_text},
        "objective": record.objective,
        "positive": record.positive,
        "estimates": record.estimates,
        "recalls": [{"label": label, "n_caught": k, "n_rows": n} for label, (k, n) in record.recalls.items()],
        "shortfall": record.shortfall,
        "best_readable": _best_readable(record),
        "baseline": {"label": record.baseline.label, "error": record.baseline.error},
        "candidates": record.candidates,
        "frontier": record.frontier,
        "risks": record.risks,
        "periods": record.periods,
        "left_out": [{"column": name, "kind": kind} for name, kind in record.schema.left_out.items()],
        "seed": record.split.seed,
        "warnings": (*record.notes, *record.warnings),
    }


def void_summary(causes: Sequence[str], n_rows: int, delta: float) -> dict[str, object]:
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
    }


def fit_view(record: FittedModel) -> View:
    certificate, asked, claims = record.certificate, record.settings.asked, record.certificate.claims
    if certificate.void_if:
        model = ShownModel(_model_heading(record), record.model_text, draw_model(record))
        return replace(void_view(certificate.void_if), model=model, terminal_order=("facts", "model"))
    guarantee = certificate_lines(certificate, asked.abstain)
    is_no_better = (certificate.error_upper or 0) >= record.baseline.error and not record.has_request
    summary = f"This model's {guarantee[0][1].replace('<=', 'is at most').replace('>=', 'is at least')}."
    risks, page_risks = risk_tables(record)
    tables = [*risks, frontier_table(record), *period_tables(record)]
    if len(claims) > 1:
        tables.append(
            claims_table(claims, is_grouped=certificate.groups is not None, is_walked=bool(certificate.verdict))
        )
    for_average = [BINOMIAL_AVERAGE.id] * ("like-its-average" in record.assumptions)
    theorems = dict.fromkeys([*(claim.theorem for claim in claims), certificate.theorem, *for_average])
    return View(
        title=f"Certificate for a model of {quoted(record.schema.target.name)}",
        headline=verdict_text(record),
        summary=summary if len(claims) == 1 else "These bounds hold together.",
        tone="not_shown" if is_no_better else certificate.verdict or "neutral",
        guarantee=guarantee,
        facts=[
            *period_lines(record),
            *(request_lines(record) if record.has_request else ()),
            *_observed_lines(record),
            *_recall_lines(record),
            *(estimate_lines(record.estimates, record.positive, certificate.groups) if record.has_request else ()),
            *_direction_lines(record),
            *size_lines(record),
            *_readability_lines(record),
            _guessing_line(record, "; the bound is no better" if is_no_better else ""),
            *_table_lines(record),
        ],
        assumptions=certificate.assumes,
        theorem_names=[THEOREMS[theorem].name for theorem in theorems],
        advice=shortfall_lines(record),
        model=None if record.shortfall else ShownModel(_model_heading(record), record.model_text, draw_model(record)),
        tables=tables,
        page_tables=[*page_risks, *confusion_tables(record.confusion, "Confusion matrix on the judging rows")],
        figure=f"The {'objective' if record.has_request else 'bound and the observed errors'} against the size of "
        "the model",
        explanation=[*map(explanation_lines, theorems), request_workings(record)]
        if record.has_request
        else [_explanation(record), *map(explanation_lines, for_average)],
        warnings=record.warnings,
        # A long model would push the guarantee off the screen.
        terminal_order=("model", "tables", "facts", "explanation"),
    )


def _model_heading(record: FittedModel) -> str:
    family, form = record.model.family, record.form
    unit = {"linear": "weight", "kernel": "support vector", "blend": "part"}.get(family, "test")
    size = "" if family == "estimator" else f", with {counted(record.model.size, unit)}"
    if isinstance(form, Branches) and not form.cases:
        return f"A constant for {quoted(record.schema.target.name)}"
    if isinstance(form, Branches) and (n_hidden := record.model.size - len(form.tests)):
        size = f", with {counted(len(form.tests), unit)} (and {n_hidden:,} more that only refine its scores)"
    return f"A {FAMILY_TITLES[family]} for {quoted(record.schema.target.name)}{size}"


def _table_lines(record: FittedModel) -> Lines:
    lines = []
    if left_out := record.schema.left_out:
        lines.append(("Left out", f"{left_out_text(left_out)}. --use makes a feature of such a column"))
    if is_drawn(seed := record.split.seed):
        lines.append(("Seed", f"{seed}, drawn at random. --seed {seed} repeats this run"))
    return lines


def _best_readable(record: FittedModel) -> JudgedModel | None:
    readable = [
        each for each in record.candidates if each.family in READABLE_FAMILIES and each.verdict in (None, "pass")
    ]
    return min(readable, key=record.standing, default=None)


def _observed_lines(record: FittedModel) -> Lines:
    certificate, abstain = record.certificate, record.settings.asked.abstain
    n_left = sum(cell.n_rows for cell in record.confusion if cell.prediction == abstain) if abstain else 0
    if abstain and (not record.confusion or n_left == certificate.n_judged):
        return [("Observed", f"{errors_in(certificate.n_errors, certificate.n_judged, 'judging row')}, decided or not")]
    n_decided = certificate.n_judged - n_left
    errors = errors_in(certificate.n_errors, n_decided, "decided row" if abstain else "judging row")
    errors += f" ({percent(certificate.n_errors / n_decided)})"
    undecided = [undecided_line(n_left, certificate.n_judged, abstain, "judging row")] if abstain else []
    if certificate.groups is None:
        return [*undecided, ("Observed", f"{errors}, an estimate")]
    mean = mean_over_groups(record.candidates[record.chosen].error, _n_draws(certificate), "judging group")
    return [*undecided, ("Observed", f"{mean}, an estimate"), pooled_line(errors)]


def _recall_lines(record: FittedModel) -> Lines:
    """Of many classes, those that fare worst."""
    recalls = sorted(record.recalls.items(), key=lambda each: (each[1][0] / max(1, each[1][1]), each[0]))
    shown = ", ".join(
        f"{quoted(label)} {k:,} of {n:,} ({percent(k / n)})" for label, (k, n) in recalls[:_MOST_RECALLS_SHOWN] if n
    )
    more = (
        f", and {len(recalls) - _MOST_RECALLS_SHOWN:,} classes fare no worse"
        if len(recalls) > _MOST_RECALLS_SHOWN
        else ""
    )
    return [("Recall", f"{shown}{more}: estimates")] if shown else []


def _guessing_line(record: FittedModel, remark: str) -> tuple[str, str]:
    asked, objective = record.settings.asked, Requirement(METRICS[record.objective], None, record.positive)
    spelled = {word_key(label, record.schema.spelling): label for label in record.recalls}
    prices = Costs(asked.costs).about(lambda word: spelled.get(word_key(word, record.schema.spelling), word)).prices
    own = (
        None
        if asked.abstain or record.objective_label not in (None, record.positive)
        else guessing_line(objective, record.estimates, record.confusion, prices)
    )
    return own or baseline_line(record.baseline.label, record.baseline.error, remark)


def _readability_lines(record: FittedModel) -> Lines:
    if set(record.settings.families) <= set(READABLE_FAMILIES) or (best := _best_readable(record)) is None:
        return []
    if record.model.family in READABLE_FAMILIES:
        return [("Readable", "the winner is a readable model, so here readability costs nothing")]
    model, words = f"a {FAMILY_TITLES[best.family]} of size {best.size:,}", metric_words(record.objective)
    if best.bound is None:
        return [
            (
                "Readable",
                f"the best readable candidate that passed, {model}, has {words} of about "
                f"{value_text(record.objective, best.observed)}",
            )
        ]
    return [
        (
            "Readable",
            f"the best readable candidate, {model}, has true {words} {objective_bound_text(record, best.bound)}",
        )
    ]


def _direction_lines(record: FittedModel) -> Lines:
    if record.monotone_label is None or record.shortfall is not None:
        return []
    ways = {"less": record.settings.increasing, "more": record.settings.decreasing}
    promises = [f"never {way} likely with a higher {listed(names, len(names))}" for way, names in ways.items() if names]
    promise = f"whatever else a row holds, {quoted(record.monotone_label)} is {', and '.join(promises)}"
    return [("Monotone", f"{promise}. A missing cell is on no scale")]


def _n_draws(certificate: FitCertificate) -> int:
    return certificate.n_judged if certificate.groups is None else sum(each.n_groups for each in certificate.groups)


def reading_text(record: FittedModel, source: str = "its table") -> str:
    kinds = [column.kind for column in record.schema.features if not column.left_out]
    of_kind = {"number": "numbers", "category": "categories", "date": "dates", "duration": "durations"}
    columns = ", ".join(f"{kinds.count(kind):,} of {words}" for kind, words in of_kind.items() if kind in kinds)
    rows = counted(record.certificate.n_rows, "row")
    return f"{source} ({record.reader.describe()}): {rows}, {counted(len(kinds), 'column')} to predict from ({columns})"


def _explanation(record: FittedModel) -> Lines:
    certificate, theorem = record.certificate, THEOREMS[record.certificate.theorem]
    unit = "row" if certificate.groups is None else "group"
    proposal, n_draws = counted(record.split.n_proposal, f"proposal {unit}"), _n_draws(certificate)
    if isinstance(record.prior, SavedCode):
        weight = f"2^-{record.prior.bits}"
        prior = f"{proposal} fixed the tests that a model may use. This model's code is {record.prior.bits:,} bits long"
    else:
        weight = f"{record.prior.weights[record.chosen]:.4g}"
        prior = f"{proposal} trained the candidates, and validation within them set the weights"
    if certificate.groups is None:
        formula = f"BinInv({certificate.n_errors}, {n_draws}, {certificate.delta!r} * {weight})"
        meaning = "BinInv(k, n, d) is the largest error rate at which k or fewer errors in n rows have chance d or more"
    elif "Gaffke" in theorem.statement:
        formula = f"Gaffke(the {n_draws:,} groups' error rates, 1, {certificate.delta!r} * {weight})"
        meaning = NOTATION["Gaffke"]
    else:
        mean = record.candidates[record.chosen].error
        formula = f"klinv({mean:.6g}, ln(1 / ({certificate.delta!r} * {weight})) / {n_draws})"
        meaning = "klinv(r, c) is the largest p with r ln(r/p) + (1-r) ln((1-r)/(1-p)) <= c"
    return [
        ("Statement", f"with probability at least 1 - delta, {theorem.statement}"),
        ("", meaning),
        ("Conditions", "; ".join(theorem.conditions)),
        ("Prior", f"{prior}, so P(h) = {weight}. The other {counted(n_draws, unit)} played no part in that"),
        ("Here", f"{formula} <= {percent_up(certificate.error_upper or 0)}"),
        ("Source", f"{theorem.source} [{theorem.id}]"),
    ]
