"""The view of `check`."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from errbound.claims.assumptions import declarations
from errbound.claims.metrics import METRICS, ON_SCALE, Requirement, base_name
from errbound.claims.records import Confusion, metric_text, value_text
from errbound.claims.scales import Scale
from errbound.report.statements import (
    MOST_CLAIM_LINES,
    baseline_line,
    bound_text,
    claims_table,
    confusion_tables,
    contrast_lines,
    contrast_tables,
    cost_lines,
    errors_in,
    estimate_lines,
    explanation_lines,
    given_percent,
    guarantee_lines,
    guessing_line,
    mean_over_groups,
    number_lines,
    objective_text,
    per_group,
    pooled_line,
    scope_among,
    subject_text,
    undecided_line,
    void_view,
    wanted_text,
    with_confidence,
    working_text,
)
from errbound.report.view import Lines, ReportTable, View
from errbound.signoff.job import Cutoffs
from errbound.signoff.results import MOST_RIVALS_SHOWN, Candidate, Check, Comparison
from errbound.support.text import counted, number_text, percent, percent_up, printable, quoted
from errbound.theorems.catalogue import THEOREMS

_VERDICTS = {"pass": "PASS", "not_shown": "NOT SHOWN", "fail": "FAIL", "void": "VOID", None: ""}


def check_view(result: Check) -> View:
    if result.verdict == "void":
        return void_view(result.void_if)
    guarantee = _guarantee_lines(result)
    lead = guarantee[0][1] if len(result.claims) == 1 else f"these bounds hold together{of_labelled_rows(result)}"
    tables = []
    if len(result.claims) > 1:
        tables.append(claims_table(result.claims, is_grouped=result.n_groups is not None, is_walked=is_walked(result)))
    tables += contrast_tables(result.claims, result.delta)
    if len(result.candidates) > 1:
        tables.append(_candidates_table(result))
    workings = [
        ("" if place else "With", working_text(claim, result.delta)) for place, claim in enumerate(result.claims)
    ]
    has_workings = not result._is_loosened and not (is_walked(result) and result.verdict != "pass")
    return View(
        title="Sign-off of a model" if result.verdict in (None, "pass") else "Test of a model",
        headline=_verdict_text(result),
        summary=f"{lead[0].upper()}{lead[1:]}.",
        tone=result.verdict or "neutral",
        guarantee=guarantee,
        facts=_facts(result),
        assumptions=result.assumes,
        theorem_names=[THEOREMS[theorem].name for theorem in result.theorems],
        advice=[*_retest_lines(result), *_next_lines(result)],
        tables=tables,
        page_tables=confusion_of(result.best, result.confusion, result.abstain),
        figure="Each observed value beside its bound"
        if result._trade_off is None
        else "The trade-off that the scores offer",
        explanation=[*map(explanation_lines, result.theorems), *([workings] if has_workings else [])],
        warnings=result._advice,
    )


def confusion_of(model: str | None, cells: Sequence[Confusion], abstain: str | None = None) -> list[ReportTable]:
    """Predictions that are no true label may be any text, so they are counted together."""
    known, counts = {None, abstain, *(cell.truth for cell in cells)}, Counter[tuple[str | None, str | None]]()
    for cell in cells:
        counts[cell.truth, cell.prediction if cell.prediction in known else "(no true label)"] += cell.n_rows
    merged = [Confusion(truth=truth, prediction=prediction, n_rows=n) for (truth, prediction), n in counts.items()]
    return confusion_tables(merged, "Confusion matrix" + ("" if model is None else f" of {quoted(model)}"))


def of_labelled_rows(result: Check | Comparison) -> str:
    """The words that keep a claim to the rows that it is about, where some have no label."""
    is_declared = declarations(["labelled-only"])[0] in result.assumes
    claims, is_given = (result.claims, result.objective is None) if isinstance(result, Check) else ((), False)
    return scope_among(claims, flags_all_rows=is_given) if result.n_unlabelled or is_declared else ""


def is_walked(result: Check) -> bool:
    """Whether a threshold was sought that meets requirements."""
    return result.objective is not None and result.verdict is not None


def threshold_text(threshold: Cutoffs | None) -> str:
    if threshold is None:
        return "-"
    return " to ".join(map(number_text, dict.fromkeys(threshold if isinstance(threshold, tuple) else [threshold])))


def has_band(result: Check) -> bool:
    """Say whether some scores are passed to a person. Two thresholds that are equal are just one."""
    if isinstance(result.threshold, tuple):
        return result.threshold[0] < result.threshold[1]
    return result.abstain is not None


def _decision_word(result: Check) -> str:
    if result.objective == "width":
        return "tolerance"
    return "least confidence" if result.confidence else "band" if has_band(result) else "threshold"


def _level(result: Check) -> str:
    return with_confidence(result.delta) + (", at every look" if result.anytime else "") + of_labelled_rows(result)


def _verdict_text(result: Check) -> str:
    deciding = [claim for claim in result.claims if claim.verdict == result.verdict]
    if result.verdict is None or not deciding:
        return ""
    has_rivals, wanted = (
        len(result.candidates) > 1,
        wanted_text(deciding, result.abstain, *result._by, are_all=len(deciding) == len(result.claims)),
    )
    whose = per_group(result.n_groups, "in", deciding) + (f" for {quoted(str(result.best))}" if has_rivals else "")
    whose += of_labelled_rows(result)
    if result.threshold is not None:
        whose += f", with the {_decision_word(result)} {threshold_text(result.threshold)}"
    if result.verdict == "pass":
        return f"PASS: these rows confirm {wanted}{whose}."
    if is_walked(result):
        return (
            f"NOT SHOWN: these rows cannot confirm {wanted}{whose} with any {_decision_word(result)}. That does not "
            "prove that none would do."
        )
    if result.verdict == "not_shown":
        side = "it is false" if len(deciding) > 1 else f"it is {'higher' if deciding[0].side == 'upper' else 'lower'}"
        return f"NOT SHOWN: these rows cannot confirm {wanted}{whose}. That does not prove {side}."
    others = f" Each of the {len(result.candidates):,} models here fails." if has_rivals else ""
    return f"FAIL: these rows refute {wanted}{whose}.{others}"


def _guarantee_lines(result: Check) -> Lines:
    if is_walked(result) and result.verdict != "pass":
        below = "" if result.blind else f". The figures below are for a {_decision_word(result)} that came close"
        return [("Guarantee", f"none{below}")]
    level = _level(result)
    lines = guarantee_lines(result.claims, level, result.n_groups, result.abstain)
    for claim in [claim for claim in result.claims if claim.refuting_bound is not None][:MOST_CLAIM_LINES]:
        other = replace(
            claim, side="lower" if claim.side == "upper" else "upper", bound=claim.refuting_bound or 0.0, limit=None
        )
        ((_, text),) = guarantee_lines([other], level, result.n_groups, result.abstain)
        lines.append(("Refuted", f"{text}, by a separate test"))
    return lines


def _decision_lines(result: Check) -> Iterator[tuple[str, str]]:
    if result.threshold is not None:
        low, high = result.threshold if isinstance(result.threshold, tuple) else (result.threshold,) * 2
        rule = f"predict {quoted(str(result.positive))} if {quoted(str(result.best))} is at least {number_text(high)}"
        if result.confidence is not None:
            rule = (
                f"take {quoted(str(result.best))} if {quoted(result.confidence)} is at least {number_text(high)}, and "
                f"otherwise {quoted(str(result.abstain))}"
            )
        elif has_band(result):
            rule += f", the other class if it is below {number_text(low)}, and otherwise {quoted(str(result.abstain))}"
        yield "Decision", rule
        if result.objective is not None:
            among = "of those that passed, it has" if is_walked(result) else "it was chosen for"
            yield "", f"{among} {objective_text(result.objective)}"
    if result.n_set_aside:
        yield "Set aside", f"{counted(result.n_set_aside, 'row')} planned the choice, and so are not judged"
    if result.n_decided is not None:
        yield undecided_line(result.n_rows - result.n_decided, result.n_rows, str(result.abstain))


def _number_lines(result: Check) -> Iterator[tuple[str, str]]:
    if is_walked(result) and result.verdict != "pass":
        yield (
            "Observed",
            counted(result.n_rows, "row")
            + (result.n_missing > 0) * f", of which {result.n_missing:,} lack a prediction",
        )
    else:
        if is_walked(result):
            yield "Tolerance", f"{result.tolerance} is the least that these rows confirm"
        limit = result.tolerance or (
            "width" not in {each.metric for each in result.estimates} and result.cap and number_text(result.cap)
        )
        winner = f" for {quoted(str(result.best))}, the best of {result.n_tried:,} models" if result.n_tried > 1 else ""
        yield (
            "Observed",
            (
                f"{result.n_errors:,} of {counted(result.n_rows, 'row')} ({percent(result.pooled_error or 0)}) are "
                + (f"off by over {limit}" if limit else "outside")
                + winner
            ),
        )
        if result.n_groups is not None:
            yield "", mean_over_groups(f"{percent(result.observed_error or 0)} outside", result.n_groups)
    yield from number_lines(result.estimates, result.blind, result.cap)


def _facts(result: Check) -> Lines:
    if result.blind:
        return [*contrast_lines(result.claims), *_number_lines(result), *_leakage_lines(result)]
    lines = [
        *_decision_lines(result),
        *contrast_lines(result.claims),
        *_observed_lines(result),
        *cost_lines(result.costs),
    ]
    lines += estimate_lines(result.estimates, result.positive, result.n_groups)
    if result.abstain is not None and any(each.metric not in ("auc", "coverage") for each in result.estimates):
        others = "coverage and AUC" if any(each.metric == "auc" for each in result.estimates) else "coverage"
        lines.append(("", f"all but {others} are among decided rows"))
    if result.luck is not None:
        equal = f"if all {result.n_tried:,} models had a true error of {percent(result.luck.equal_error)}"
        lines.append(("Luck", f"{equal}, the best would look this good about half the time (an estimate)"))
        if (result.luck.guessing_chance or 0) >= 1e-4:
            chance = percent(result.luck.guessing_chance or 0)
            lines.append(("", f"if all only guessed, it would {chance} of the time"))
    measure = Requirement(METRICS[result.objective or result.claims[0].metric], None, result.positive)
    is_about_positive = all(claim.label in (None, result.positive) for claim in result.claims)
    has_own = is_about_positive and result.abstain is None
    if has_own and (line := guessing_line(measure, result.estimates, result.confusion, result.costs)):
        lines.append(line)
    elif result.baseline is not None:
        lines.append(baseline_line(result.baseline.label, result.baseline.error))
    return [*lines, *_leakage_lines(result)]


def _leakage_lines(result: Check) -> Lines:
    lines = []
    if (leakage := result.leakage) is not None:
        found = [] if leakage.id_column is None else [f"no shared {quoted(leakage.id_column)}"]
        if leakage.columns:
            found.append(
                f"{counted(leakage.n_copied, 'test row')} equal to one in {counted(len(leakage.columns), 'column')}"
            )
        lines.append(("Leakage", f"against {counted(leakage.n_train_rows, 'training row')}: {'; '.join(found)}"))
    return lines


def _asked_name(result: Check) -> str:
    """Name the mean over the rows in the terms of the first requirement that is about it."""
    names = {"accuracy": "an accuracy", "score": "a mean score", "error": "an error", "loss": "a mean loss"}
    usual = "a mean loss" if result.n_errors is None else "an error"
    return next((names[each.metric] for each in result.claims if each.metric in names), usual)


def _observed_lines(result: Check) -> Iterator[tuple[str, str]]:
    if result.pooled_error is None or result.observed_error is None:
        yield "Observed", counted(result.n_rows, "row") + (", none of them decided" if result.n_decided == 0 else "")
        return
    pooled, kind = (
        percent(result.pooled_error),
        "trusted row" if result.judge else "decided row" if result.abstain else "row",
    )
    name, shares = _asked_name(result), (result.pooled_error, result.observed_error)
    own, mean = (percent(1 - each if name in ("an accuracy", "a mean score") else each) for each in shares)
    counts, mean = f"{name} of {own} on {counted(result.n_rows, kind)}", f"{name} of {mean}"
    if result.range is not None:
        is_score = base_name(result.claims[0].metric) == "score"
        name, scale = "score" if is_score else "loss", Scale(*result.range)
        pooled, mean = (value_text("score", scale.from_unit(1 - each if is_score else each)) for each in shares)
        counts, mean = (
            f"a mean {name} of {pooled} on {counted(result.n_rows, kind)}, graded {scale.text}",
            f"a {name} of {mean}",
        )
    if result.n_errors is not None:
        counts = f"{errors_in(result.n_errors, result.n_decided or result.n_rows, kind)} ({pooled})"
        counts += f", so {name} of {own}" * (name == "an accuracy")
    winner = ""
    if result.n_tried > 1:
        winner = (
            "," if result.best is None else f" by {quoted(result.best)},"
        ) + f" the best of {result.n_tried:,} models"
    if result.n_groups is None:
        yield "Observed", counts + winner
    else:
        yield "Observed", mean_over_groups(mean, result.n_groups) + winner
        yield pooled_line(counts)
        claim, *others = result.claims
        if not others and claim.metric not in ("error", "loss", *ON_SCALE) and claim.pooled is not None:
            average = value_text(claim.metric, claim.observed or 0) + per_group(result.n_groups, "in", [claim])
            yield (
                "",
                f"{metric_text(claim)} is about {value_text(claim.metric, claim.pooled)} over pooled rows, against "
                f"{average}",
            )
    if (judge := result.judge) is not None:
        by_judge, corrected = (
            value_text("score" if result.range else "error", each) for each in (judge.by_judge, judge.corrected)
        )
        if judge.n_differing is None:
            what = "a mean of" if result.range else "a mean loss of"
            yield "Judge", f"it gives {what} {by_judge} on {counted(judge.n_rows, 'row')}"
            yield "", f"correcting that by the trusted rows gives {corrected}, an estimate"
        else:
            yield "Judge", f"it finds {errors_in(judge.n_differing, judge.n_rows)} ({by_judge})"
            slips = (
                f"it misses {counted(judge.n_only_truly_wrong or 0, 'error')} and blames "
                f"{counted(judge.n_only_judged_wrong or 0, 'right answer')}"
            )
            yield "", f"on the trusted rows {slips}; correcting for that gives {corrected}, an estimate"
    if result.prevalence is not None:
        mix = f"{given_percent(result.prevalence)} of future rows are {quoted(str(result.positive))}"
        yield "", f"about {percent(result.observed_error)} if {mix}, as the bounds and estimates take it"


def _has_doubts(result: Check) -> bool:
    labels = {cell.truth for cell in result.confusion} | {result.abstain} - {None}
    return bool(result.n_missing) or any(cell.prediction not in labels for cell in result.confusion)


def _retest_lines(result: Check) -> Lines:
    text = "these rows do not refute the certificate. With few rows this verdict is usual: the alarm is a FAIL"
    return [("Retest", text)] if result._is_retest and result.verdict == "not_shown" else []


def _next_lines(result: Check) -> Lines:
    if (step := result.next_test) is None:
        return []
    claim = result.claims[step.claim]
    if step.n_rows is None and is_walked(result) and claim.observed is not None:
        missed = f"{subject_text(claim, result.abstain)} was about {value_text(claim.metric, claim.observed)}"
        return [
            ("Next", f"more rows are unlikely to help: {missed}. Ask for less, on fresh rows, or improve the model")
        ]
    if step.n_rows is None:
        why = "there are no rows for it" if claim.observed is None else "it was observed right at its limit"
        if claim.observed is not None and _has_doubts(result) and not math.isclose(claim.observed, claim.limit or 0):
            why = "it turns on predictions or losses that are missing or unknown, so mend those first"
        return [("Next", f"no size of test is likely to settle {metric_text(claim)}: {why}")]
    size = counted(step.n_rows, "row") if step.n_groups is None else counted(step.n_groups, "group")
    if result.judge is not None:
        size = (
            f"{counted(step.n_rows, 'trusted row')}, and {step.n_rows * result.judge.n_rows // result.n_rows:,} "
            "judged ones,"
        )
    verb = "confirm" if step.outcome == "pass" else "refute"
    likely = f"would {verb} it 4 times in 5, if the observed rate is the true one"
    if result.anytime:
        return [("Next", f"keep adding rows: about {size} in all {likely}")]
    alone = " of the winner alone" if result.n_tried > 1 else ""
    lines = [("Next", f"a fresh test{alone} on about {size} {likely}")]
    is_plannable = len(result.claims) == 1 and claim.metric == "error" and result.n_groups is None
    is_plannable &= not (result.objective or result.judge or result.abstain)
    if is_plannable and step.outcome == "pass" and result.prevalence is None and claim.limit and claim.observed:
        delta = "" if result.delta == 0.05 else f" --delta {result.delta!r}"
        expect = given_percent(float(f"{claim.observed:.4g}"))
        lines.append(("", f"errbound plan --max-error {given_percent(claim.limit)} --expect {expect}{delta}"))
    can_grow = not (
        result.n_set_aside or result.judge or result.n_groups or any(each.metric == "auc" for each in result.claims)
    )
    remedy = "; to be free to, use --anytime from the start" if can_grow else ""
    return [*lines, ("", f"adding rows to this test set would be peeking{remedy}")]


def ranked_candidates(result: Check) -> list[Candidate]:
    ranked = sorted(result.candidates, key=lambda each: (each.name != result.best, each.observed_error or 0))
    return ranked[:MOST_RIVALS_SHOWN]


def _candidates_table(result: Check) -> ReportTable:
    claim, has_thresholds = result.claims[0], any(each.threshold is not None for each in result.candidates)
    is_by_error = result.error_upper is not None or (
        len(result.claims) > 1 and result.observed_error is not None and not (result.range or result.blind)
    )
    subject = "error" if is_by_error else metric_text(claim)
    rows = [
        [
            "model",
            *([_decision_word(result)] if has_thresholds else []),
            "observed",
            f"true {subject}{per_group(result.n_groups)}",
            "verdict",
        ]
    ]
    for each in ranked_candidates(result):
        observed, bound = (each.claims[0].observed, bound_text(each.claims[0])) if each.claims else (None, "void")
        if is_by_error and each.claims:
            observed, bound = (
                each.observed_error,
                "-" if each.error_upper is None else f"<= {percent_up(each.error_upper)}",
            )
        cells = ["-" if observed is None else value_text("error" if is_by_error else claim.metric, observed), bound]
        rows.append(
            [
                printable(str(each.name)),
                *([threshold_text(each.threshold)] if has_thresholds else []),
                *cells,
                _VERDICTS[each.verdict].lower(),
            ]
        )
    n_given = len(result.candidates)
    which = f"The best {MOST_RIVALS_SHOWN} of {n_given:,}" if n_given > MOST_RIVALS_SHOWN else f"All {n_given}"
    caption = f"{which} models. Every model's bounds hold at once"
    end = None if result.verdict else -1
    return ReportTable(
        [row[:end] for row in rows], f"<{'>' * has_thresholds}>><"[:end], title="Models", caption=caption
    )
