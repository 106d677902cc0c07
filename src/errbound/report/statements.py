"""What several views say, written once."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from errbound.claims.assumptions import WORDS
from errbound.claims.costs import COST_UNITS, Costs, Price
from errbound.claims.metrics import METRICS, Requirement, base_name
from errbound.claims.records import (
    Certificate,
    Claim,
    Confusion,
    Estimate,
    FitCertificate,
    is_share,
    metric_text,
    metric_words,
    value_text,
)
from errbound.planning.results import Working
from errbound.report.view import Lines, ReportTable, View
from errbound.support.text import confidence, counted, number_text, percent, percent_up, printable, quoted
from errbound.theorems.catalogue import NOTATION, THEOREMS

AVERAGE_GROUP = "average group"
OF_LABELLED_ROWS = "of rows that get a label"
MOST_CLAIM_LINES = 4
_MOST_LABELS_IN_MATRIX = 14
_MOST_CONFUSIONS_LISTED = 15


def given_percent(rate: float, *, complement: bool = False) -> str:
    """Show a rate that the user gave, or 1 minus it, with no rounding.

    >>> given_percent(0.05), given_percent(0.00125), given_percent(0.1, complement=True)
    ('5%', '0.125%', '90%')
    """
    value = Decimal(repr(rate))
    return f"{(1 - value if complement else value).scaleb(2).normalize():f}%"


def with_confidence(delta: float) -> str:
    return f"with {confidence(delta)} confidence"


def per_group(groups: object, preposition: str = "of", claims: Iterable[Claim] = ()) -> str:
    """The words that make some `claims` ones about groups, or none if `groups` is None.

    >>> per_group(40, "in"), per_group(None)
    (' in the average group', '')
    """
    if groups is not None and any(METRICS[claim.metric].loss.follows_predictions for claim in claims):
        # Precision pools rows, and is no mean of the groups' own.
        return " with each group weighted equally"
    return "" if groups is None else f" {preposition} the {AVERAGE_GROUP}"


def error_claim(error_upper: float, delta: float, groups: object = None, relation: str = "<=") -> str:
    """The guarantee on plain error.

    >>> error_claim(0.111856, 0.05)
    'true error <= 11.19% with 95% confidence'
    """
    return f"true error{per_group(groups)} {relation} {percent_up(error_upper)} {with_confidence(delta)}"


def labelled_scope(certificate: Certificate) -> str:
    """The words that limit a claim to rows that get a label, or none if all did."""
    return f", {OF_LABELLED_ROWS}" if WORDS["only-labelled"] in certificate.assumes else ""


def scope_among(claims: Sequence[Claim], *, flags_all_rows: bool) -> str:
    """Keep claims to the rows that get a label. The share that is flagged may have been counted on all."""
    are_of_all = [flags_all_rows and not METRICS[each.metric].loss.needs_labels for each in claims]
    if claims and all(are_of_all):
        return ""
    return f", {OF_LABELLED_ROWS}" + " (but flagged is of all rows)" * any(are_of_all)


def certificate_text(certificate: Certificate, relation: str = "<=") -> str:
    assert certificate.error_upper is not None
    claim = error_claim(certificate.error_upper, certificate.delta, getattr(certificate, "groups", None), relation)
    claim += labelled_scope(certificate)
    return f"{claim} (vacuous: it is true of any model)" if certificate.is_vacuous else claim


def certificate_lines(certificate: Certificate, abstain: str | None = None) -> Lines:
    """All that a certificate guarantees."""
    if not isinstance(certificate, FitCertificate) or [(each.metric, each.limit) for each in certificate.claims] == [
        ("error", None)
    ]:
        return [("Guarantee", certificate_text(certificate))]
    if certificate.verdict == "not_shown":
        return [("Guarantee", "none")]
    if certificate.error_upper is None and any(claim.metric in ("error", "accuracy") for claim in certificate.claims):
        abstain = abstain or ""
    level = with_confidence(certificate.delta) + labelled_scope(certificate)
    return guarantee_lines(certificate.claims, level, certificate.groups, abstain)


def void_view(causes: Sequence[str]) -> View:
    """The whole view of any result whose verdict is void. It gives no figure, since none could be relied on."""
    return View(
        headline="VOID: no guarantee can be given.",
        tone="not_shown",
        facts=[("" if place else "Because", cause) for place, cause in enumerate(causes)],
    )


def errors_in(n_errors: int, n_rows: int, noun: str = "row") -> str:
    return f"{counted(n_errors, 'error')} in {counted(n_rows, noun)}"


def mean_over_groups(error: str, n_groups: int, noun: str = "group") -> str:
    return f"{error} on average over {counted(n_groups, noun)}, each weighted equally"


def pooled_line(observed: str) -> tuple[str, str]:
    return "Pooled", f"{observed}, an estimate that the guarantee does not cover"


def undecided_line(n_left: int, n_rows: int, label: str, noun: str = "row") -> tuple[str, str]:
    return (
        "Undecided",
        f"{n_left:,} of {counted(n_rows, noun)} ({percent(n_left / n_rows)}) go to {quoted(label)}, an estimate",
    )


def working_text(claim: Claim, delta: float) -> str:
    """A claim's counts, and its part of delta."""
    counts = f"n = {claim.n_groups or claim.n_rows:,}"
    if claim.between:
        counts = "n = " + ", ".join(f"{each.n_rows:,}" for each in claim.between)
    if claim.n_errors is not None and claim.n_groups is None:
        counts = f"k = {claim.n_errors:,}, {counts}"
    share = f" / {math.exp(-claim.log_share):,.6g}" if -700 < claim.log_share < 0 else ""
    share = f" * exp({claim.log_share:.6g})" if claim.log_share <= -700 else share
    return f"{metric_text(claim)}: {counts} and delta = {delta!r}{share} give {bound_text(claim)}"


def baseline_line(label: str, error: float, remark: str = "") -> tuple[str, str]:
    return "Baseline", f"always guessing {quoted(label)} errs on about {percent(error)}{remark}"


def limit_text(claim: Claim) -> str:
    return "" if claim.limit is None else f"{_sign(claim)} {given_value(claim.metric, claim.limit)}"


def bound_text(claim: Claim) -> str:
    if claim.bound == claim.limit:
        return limit_text(claim)
    return f"{_sign(claim)} {value_text(claim.metric, claim.bound, 'up' if claim.side == 'upper' else 'down')}"


def _sign(claim: Claim) -> str:
    return "<=" if claim.side == "upper" else ">="


def given_value(metric: str, value: float) -> str:
    return given_percent(value) if is_share(metric) else number_text(value)


def subject_text(claim: Claim, abstain: str | None) -> str:
    """What a claim is about, and among which rows."""
    return metric_text(claim) + (" among decided rows" if abstain is not None and is_among_decided(claim) else "")


def is_among_decided(claim: Claim) -> bool:
    """Say whether a claim leaves out any rows that the model passes to a person."""
    return METRICS[claim.metric].loss.measure not in ("undecided", "flagged", "unflagged")


def wanted_text(claims: Sequence[Claim], abstain: str | None, *by: str | None, are_all: bool = True) -> str:
    """Name the first few requirements. Unless the claims `are_all` that were made, each names its subgroup of `by`."""
    each = for_each(claims, *by) if are_all else ""
    claims = without_subgroups(claims) if each else claims
    column = by[0] if len(by) == 1 else None

    def text(claim: Claim) -> str:
        own = f" where {quoted(column)} is {quoted(claim.subgroup)}" if column and claim.subgroup is not None else ""
        subject = subject_text(replace(claim, subgroup=None) if own else claim, abstain)
        return f"{subject} {limit_text(claim) or bound_text(claim)}{own}"

    # The words for each subgroup go with the claims that come last.
    claims = sorted(claims, key=lambda claim: not claim.between)
    return " and ".join(map(text, claims[:2])) + (f" and {len(claims) - 2:,} more" if len(claims) > 2 else "") + each


def for_each(claims: Sequence[Claim], *by: str | None) -> str:
    """Give the words that make claims ones about every subgroup, or none if they are not."""
    names = " and each ".join(quoted(name) for name in by if name)
    return f" for each {names}" if names and any(claim.subgroup is not None for claim in claims) else ""


def without_subgroups(claims: Sequence[Claim]) -> list[Claim]:
    """Join the subgroups' claims of each requirement into the weakest of them, which holds for all."""
    found: dict[object, Claim] = {}
    for claim in claims:
        other = found.setdefault(key := (claim.metric, claim.label, claim.limit, claim.by), claim)
        bound = (max if claim.side == "upper" else min)(claim.bound, other.bound)
        found[key] = replace(claim, subgroup=None, bound=bound)
    return list(found.values())


def guarantee_lines(claims: Sequence[Claim], level: str, groups: object, abstain: str | None) -> Lines:
    """Claims that hold together. Beyond a few, they are left to `claims_table`."""
    texts = [
        f"true {subject_text(claim, abstain)}{per_group(groups, claims=[claim])} {bound_text(claim)}"
        for claim in claims
    ]
    if len(claims) == 1:
        return [("Guarantee", f"{texts[0]} {level}")]
    if len(claims) <= MOST_CLAIM_LINES:
        return [("Guarantee", f"all of these together, {level}:"), *(("", text) for text in texts)]
    return [
        ("Guarantee", f"all {len(claims):,} bounds{per_group(groups, claims=claims)} in the table together, {level}")
    ]


def claims_table(claims: Sequence[Claim], *, is_grouped: bool, is_walked: bool) -> ReportTable:
    """After a walk, the guarantee is just what was required."""
    columns: list[tuple[str, str, Callable[[Claim], str]]] = [
        ("claim", "<", metric_text),
        # Each mistake counts towards the F1 of two classes.
        ("rows", ">", lambda claim: f"{claim.n_rows - (claim.n_errors or 0) // 2 * (claim.metric == 'macro_f1'):,}"),
        *([("pooled", ">", lambda claim: _observed_text(claim, claim.pooled))] if is_grouped else []),
        (AVERAGE_GROUP if is_grouped else "observed", ">", lambda claim: _observed_text(claim, claim.observed)),
        *([("guarantee", ">", bound_text)] if not is_walked else []),
    ]
    if claims[0].limit is not None:
        columns.append(("required", ">", limit_text))
    if claims[0].verdict is not None:
        columns.append(("verdict", "<", lambda claim: str(claim.verdict).replace("_", " ")))
    rows = [[title for title, *_ in columns], *([cell(claim) for *_, cell in columns] for claim in claims)]
    return ReportTable(rows, "".join(side for _, side, _ in columns), title="Claims")


def contrast_lines(claims: Sequence[Claim]) -> Lines:
    """Name the two subgroups that are furthest apart in each gap or ratio."""

    def text(claim: Claim) -> str:
        (low, high), base = claim.extremes, base_name(claim.metric)
        subject = metric_text(replace(claim, metric=base, by=None))
        if low.observed is None or high.observed is None:
            return f"no row of {quoted(low.subgroup)} counts towards {subject}, so that can never pass"
        ends = (f"{value_text(base, each.observed or 0)} in {quoted(each.subgroup)}" for each in (low, high))
        return f"{subject} is from {' to '.join(ends)}, as observed"

    texts = list(dict.fromkeys(text(claim) for claim in claims if claim.between))[:MOST_CLAIM_LINES]
    return [("" if place else "Apart", each) for place, each in enumerate(texts)]


def contrast_tables(claims: Sequence[Claim], delta: float) -> list[ReportTable]:
    """Tabulate the subgroups' own rates behind each gap or ratio."""
    tables = {}
    for claim in (each for each in claims if each.between):
        base = base_name(claim.metric)
        subject = metric_text(replace(claim, metric=base, by=None))
        rows = [
            [
                printable(each.subgroup.removeprefix(f"{claim.by}=")),
                f"{each.n_rows:,}",
                "-" if each.observed is None else value_text(base, each.observed),
                f"{value_text(base, each.lower, 'down')} to {value_text(base, each.upper, 'up')}",
            ]
            for each in claim.between
        ]
        tables[subject, claim.by] = ReportTable(
            [[printable(str(claim.by)), "rows", "observed", "interval"], *rows],
            "<>>>",
            title=f"Subgroups by {quoted(str(claim.by))}",
            caption=f"The {subject}. These are estimates, each with a {confidence(delta)} interval of its own",
        )
    return list(tables.values())


def _observed_text(claim: Claim, value: float | None) -> str:
    return "-" if value is None else value_text(claim.metric, value)


def estimate_lines(estimates: Iterable[Estimate], positive: str | None, groups: object) -> Lines:
    """Those about the positive class, and then those about all the rows."""
    by_scope: dict[str, list[str]] = {}
    for each in estimates:
        scope = f"for {quoted(str(positive))}" if METRICS[each.metric].loss.about == "one class" else ""
        by_scope.setdefault(scope, []).append(f"{metric_words(each.metric)} {value_text(each.metric, each.value)}")
    scopes = (", ".join(filter(None, [scope, per_group(groups, "in").strip()])) for scope in by_scope)
    texts = [
        (scope and f"{scope}: ") + ", ".join(values) for scope, values in zip(scopes, by_scope.values(), strict=True)
    ]
    return [("" if place else "Estimates", text) for place, text in enumerate(texts)]


def amount_text(value: float) -> str:
    """Show an estimate in a target's own units, to about four digits.

    >>> amount_text(82279.74), amount_text(0.43691), amount_text(12.0)
    ('82,280', '0.4369', '12')
    """
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def number_lines(estimates: Sequence[Estimate], blind: Sequence[Estimate], cap: float | None) -> Lines:
    """Give the figures of predicted numbers that have no bound, beside those of a constant."""
    own, other = ({each.metric: amount_text(each.value) for each in part} for part in (estimates, blind))
    lines = [("Estimates", ", ".join(f"{metric_words(name)} {value}" for name, value in own.items()))] if own else []
    if "mae" in own:
        remedy = "; for a guarantee on one, give --cap" if cap is None else ""
        lines.append(("", f"these means are not capped, and so have no bound{remedy}"))
    texts = [f"one number for all would be off by {other['mae']}"] if "mae" in own.keys() & other else []
    texts += (
        [f"one interval for all would be {other['width']} wide"]
        if "width" in other and (cap is None or "width" in own)
        else []
    )
    return lines + [("Baseline", f"with no features, {', and '.join(texts)}")] * bool(texts)


def cost_lines(prices: Sequence[Price]) -> Lines:
    def text(price: Price) -> str:
        what = "wrong" if price.prediction is None else f"as {quoted(price.prediction)}"
        return f"getting a true {quoted(price.truth)} {what} costs {number_text(price.cost)}"

    return [("Costs", f"{', '.join(map(text, prices))}, and any other mistake 1")] if prices else []


def guessing_line(
    objective: Requirement, estimates: Iterable[Estimate], cells: Iterable[Confusion], prices: Sequence[Price]
) -> tuple[str, str] | None:
    """What guessing would score by a measure other than plain error, if there is a simple answer."""
    classes: Counter[str] = Counter()
    for cell in cells:
        classes[cell.truth or ""] += cell.n_rows
    observed, name = {each.metric: each.value for each in estimates}, objective.metric.name
    if name == "cost" and classes:
        costs = Costs(tuple(prices))
        totals = {guess: sum(n * costs.units(truth, guess) for truth, n in classes.items()) for guess in classes}
        guess = min(totals, key=totals.__getitem__)
        return (
            "Baseline",
            f"always guessing {quoted(guess)} costs about "
            f"{value_text(name, totals[guess] / COST_UNITS / classes.total())}",
        )
    if name in ("fpr", "specificity") and "recall" in observed:
        return (
            "Baseline",
            f"to catch as many, flagging rows at random would flag {percent(observed['recall'])} of the others",
        )
    if name in ("recall", "fnr") and "specificity" in observed:
        return (
            "Baseline",
            f"with as many false alarms, flagging rows at random would catch {percent(1 - observed['specificity'])}",
        )
    if name == "f1" and (n := classes[objective.label or ""]):
        return "Baseline", f"flagging every row has an F1 of about {value_text(name, 2 * n / (n + classes.total()))}"
    return None


def objective_text(metric: str) -> str:
    """What was made as good as could be."""
    words = {"fpr": "the fewest false alarms", "fnr": "the fewest misses"}
    return words.get(metric, f"the {'highest' if METRICS[metric].is_complement else 'lowest'} {metric_words(metric)}")


def confusion_tables(cells: Iterable[Confusion], title: str) -> list[ReportTable]:
    """One table of the rows by true and predicted label, or none if there are no counts."""
    counts = {(cell.truth or "(another label)", cell.prediction): cell.n_rows for cell in cells}
    truths = sorted({truth for truth, _ in counts})
    predictions = [*truths, *sorted({each for _, each in counts} - {*truths}, key=lambda each: (each is None, each))]

    def name(label: str | None) -> str:
        return "(missing)" if label is None else label

    if len(predictions) > _MOST_LABELS_IN_MATRIX:
        errors = sorted(
            ((n, truth, name(each)) for (truth, each), n in counts.items() if truth != each), key=lambda cell: -cell[0]
        )
        rows = [[truth, predicted, f"{n:,}"] for n, truth, predicted in errors[:_MOST_CONFUSIONS_LISTED]]
        caption = "There are too many labels for a matrix. These are the commonest errors"
        return [ReportTable([["true", "predicted", "rows"], *rows], "<<>", title=title, caption=caption)]
    rows = [["", *map(name, predictions)]]
    rows += [[truth, *(f"{counts.get((truth, each), 0):,}" for each in predictions)] for truth in truths]
    diagonal = {(place, place) for place in range(1, len(rows))}
    caption = "A row for each true label and a column for each prediction. These are counts, not guarantees"
    table = ReportTable(rows, "<" + ">" * len(predictions), title=title, caption=caption, marked=diagonal)
    return [table] if counts else []


def explanation_lines(theorem_id: str, workings: Iterable[Working] = ()) -> Lines:
    """The statement, its notation, the user's numbers for the symbols that it uses, and its source."""
    theorem = THEOREMS[theorem_id]
    notation = [("", meaning) for word, meaning in NOTATION.items() if word in theorem.statement]
    values = "; ".join(
        f"{each.symbol} = {each.value:,}" if isinstance(each.value, int) else f"{each.symbol} = {each.value:.6g}"
        for each in workings
        if each.symbol not in ("r", "E") or re.search(rf"\b{each.symbol}\b", theorem.statement)
    )
    return [
        ("Theorem", f"{theorem.name} ({theorem.id}, {theorem.side})"),
        ("", theorem.statement),
        *notation,
        *([("With", values)] if values else []),
        ("Source", theorem.source),
    ]
