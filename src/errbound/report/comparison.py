"""The view of `compare`."""

from typing import Literal

from errbound.claims.records import metric_words, value_text
from errbound.report.signoff import confusion_of, of_labelled_rows
from errbound.report.statements import (
    baseline_line,
    cost_lines,
    explanation_lines,
    given_value,
    per_group,
    pooled_line,
    void_view,
    with_confidence,
)
from errbound.report.view import Lines, ReportTable, View
from errbound.signoff.results import Comparison
from errbound.support.text import counted, number_text, percent, printable, quoted
from errbound.theorems.catalogue import THEOREMS


def comparison_view(result: Comparison) -> View:
    if result.difference_lower is None or result.difference_upper is None:
        return void_view(result.void_if)
    first, second = map(quoted, result.names)
    where = per_group(result.n_groups, "in")
    difference = f"the true {compared_text(result)} of {first} minus that of {second}{where and f',{where},'}"
    interval = (
        f"from {_signed(result, result.difference_lower, 'down')} to {_signed(result, result.difference_upper, 'up')}"
    )
    return View(
        title="Comparison of two models",
        headline=_verdict_text(result),
        tone=result.verdict or "neutral",
        guarantee=[
            ("Guarantee", f"{difference} is {interval}, {with_confidence(result.delta)}{of_labelled_rows(result)}")
        ],
        facts=_facts(result),
        assumptions=result.assumes,
        theorem_names=[THEOREMS[theorem].name for theorem in result.theorems],
        advice=_next_lines(result),
        tables=[_subgroup_table(result)] if result.subgroups else [],
        page_tables=[table for tables in map(confusion_of, result.names, result.confusion) for table in tables],
        figure="Each observed value beside its bound",
        explanation=[[*explanation_lines(result.theorems[0]), ("With", _working(result))]],
        warnings=result._advice,
    )


def compared_text(result: Comparison) -> str:
    """The mistakes that are compared."""
    if result._is_of_grades:
        return "mean shortfall from the top grade"
    if result.metric == "mae":
        return f"mean absolute error (each capped at {number_text(result.cap or 0)})"
    if result.metric == "outside" and result.tolerance is not None:
        return f"share off by over {result.tolerance.replace('%', '% of the truth')}"
    rate = {"fnr": "miss rate", "fpr": "false alarm rate"}.get(result.metric)
    return metric_words(result.metric) if rate is None else f"{rate} for {quoted(str(result.positive))}"


def _signed(result: Comparison, difference: float, rounded: Literal["up", "down", "nearest"] = "nearest") -> str:
    text = value_text(result.metric, difference, rounded)
    return f"+{text}" if difference > 0 else text


def _subgroup_table(result: Comparison) -> ReportTable:
    rows = [
        [
            printable(each.subgroup),
            f"{each.n_rows:,}",
            "-" if each.observed_difference is None else _signed(result, each.observed_difference),
            f"{_signed(result, each.difference_lower, 'down')} to {_signed(result, each.difference_upper, 'up')}",
            each.verdict.replace("_", " ") if each.verdict else printable(each.better or "-"),
        ]
        for each in result.subgroups
    ]
    header = ["subgroup", "rows", "observed", "guarantee", "better" if result.margin is None else "verdict"]
    return ReportTable(
        [header, *rows],
        "<>>><",
        title="Subgroups",
        caption="The same difference in each subgroup. These and the whole hold together",
    )


def _verdict_text(result: Comparison) -> str:
    first, second = map(quoted, result.names)
    where = per_group(result.n_groups, "in")
    if result.by:
        which = " or some " if result.verdict == "fail" else " and each "
        where += f" for{which[-6:]}{which.join(map(quoted, result.by))}"
        if result.margin is None and result.better is None:
            return f"NO WINNER: neither model is shown to be the better{where}{of_labelled_rows(result)}."
    if result.margin is None:
        if result.better is None:
            rivals = f"{first} from {second}{where}{of_labelled_rows(result)}"
            return f"NO WINNER: these rows cannot tell {rivals}. That does not prove they are equal."
        loser = second if result.better == result.names[0] else first
        lower = f"a lower true {compared_text(result)}{where} than {loser}{of_labelled_rows(result)}"
        return f"BETTER: {quoted(result.better)} has {lower}."
    wanted = f"that {second} is no worse{where} than {first} by more than {given_value(result.metric, result.margin)}"
    wanted += "" if result.metric == "error" else f" in {compared_text(result)}"
    wanted += of_labelled_rows(result)
    if result.verdict == "not_shown":
        return f"NOT SHOWN: these rows cannot confirm {wanted}. That does not prove it is worse."
    return f"PASS: these rows confirm {wanted}." if result.verdict == "pass" else f"FAIL: these rows refute {wanted}."


def _facts(result: Comparison) -> Lines:
    first, second = map(quoted, result.names)
    where = "" if result.n_groups is None else f", in the average of {counted(result.n_groups, 'group')}"
    lines, n_rows = (
        [("Observed", f"{_signed(result, result.observed_difference or 0)}{where}, an estimate")],
        result.n_rows,
    )
    if result.n_errors is None or result.n_both_wrong is None:
        own, other = (value_text(result.metric, each) for each in result.observed or ())
        lines.append(
            (
                "",
                f"in {counted(n_rows, 'row')}, the {compared_text(result)} of {first} is {own}, and of "
                f"{second} {other}",
            )
        )
    else:
        both, (a, b) = result.n_both_wrong, result.n_errors
        which = {"fnr": " that are", "fpr": " that are not"}.get(result.metric)
        rows = counted(n_rows, "row") + ("" if which is None else f"{which} {quoted(str(result.positive))}")
        lines += [
            (
                "",
                f"in {rows}, {first} has {counted(a, 'error')} ({percent(a / n_rows)}) and {second} has {b:,} "
                f"({percent(b / n_rows)})",
            ),
            *([pooled_line(f"{_signed(result, (a - b) / n_rows)} over rows")] if where else []),
            ("", f"both are wrong on {both:,}, only {first} on {a - both:,} and only {second} on {b - both:,}"),
        ]
    if result.recalls is not None:
        own, other = map(percent, result.recalls)
        lines.append(
            ("Recall", f"of {quoted(str(result.positive))}, {first} catches {own} and {second} {other}: estimates")
        )
    baseline = [] if result.baseline is None else [baseline_line(result.baseline.label, result.baseline.error)]
    return [*lines, *cost_lines(result.costs), *baseline]


def _next_lines(result: Comparison) -> Lines:
    if result.n_fresh_rows is not None:
        size = counted(result.n_fresh_rows, "row")
        return [("Next", f"a fresh test on about {size} would settle it 4 times in 5, if the observed rates are true")]
    if result.margin is None and result.better is None:
        return [("Next", "to show that they are close, test on fresh rows with --margin")]
    return []


def _working(result: Comparison) -> str:
    counts = f"x from {counted(result.n_groups or result.n_rows, 'row' if result.n_groups is None else 'group')}"
    if result.n_groups is None and result.n_errors is not None:
        only_a, only_b = (each - (result.n_both_wrong or 0) for each in result.n_errors)
        counts += f", being 1 on {only_a:,} and -1 on {only_b:,}"
    largest = max([1.0, *(price.cost for price in result.costs)])
    return f"{counts}; b = {number_text(largest)}; delta = {result.delta!r}"
