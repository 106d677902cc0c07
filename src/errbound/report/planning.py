"""The views of `bound` and `plan`."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, Context, Decimal

from errbound.planning.holdout import SUPPLY_CHANCE
from errbound.planning.plans import ROWS_PER_DIMENSION
from errbound.planning.results import Bound, HoldoutPlan, PairedPlan, Refusal, TrainingPlan
from errbound.report.statements import error_claim, explanation_lines, given_percent, with_confidence
from errbound.report.view import Lines, Part, ReportTable, View
from errbound.support.text import counted, percent, percent_down, percent_up
from errbound.theorems.catalogue import THEOREMS, short_id
from errbound.theorems.compression import CAMPI_GARATTI, COMPRESSION
from errbound.theorems.data_dependent import MAJORITY_VOTE
from errbound.theorems.selection import FEWEST_ERRORS

# The leading theorem is explained before the others are listed.
_ORDER: tuple[Part, ...] = ("facts", "explanation", "tables", "notes")


def bound_view(result: Bound) -> View:
    explanation = [explanation_lines(result.theorem, result.workings)]
    if result.vote_error_upper is not None:
        explanation.append(explanation_lines(MAJORITY_VOTE.id))
    return View(
        facts=_bound_lines(result),
        assumptions=THEOREMS[result.theorem].conditions,
        tables=[_comparison(result)] if len(result.theorems) > 1 else [],
        notes=_refusal_lines(result.refused),
        explanation=explanation,
        warnings=result.warnings,
        terminal_order=_ORDER,
    )


def _upper(unclipped: float) -> str:
    if unclipped < 1:
        return percent_up(unclipped)
    return "vacuous" if unclipped == 1 else f"vacuous ({unclipped:,.1%})"


def _chance(chance: float) -> str:
    return "vacuous" if chance >= 1 else f"{Context(prec=3, rounding=ROUND_CEILING).plus(Decimal(repr(chance))):g}"


def _bound_lines(result: Bound) -> Lines:
    if result.vacuous:
        lines = [("VACUOUS", "these rows are too few for this class: the bound is 100%, which says nothing")]
    else:
        lines = [("Guarantee", error_claim(result.error_upper, result.delta))]
        if result.error_upper >= 0.5:
            lines.append(("", "with two labels, that is no better than tossing a coin"))
    if result.vote_error_upper is not None and not result.vacuous:
        vote = "is vacuous" if result.vote_error_upper >= 1 else f"is {percent_up(result.vote_error_upper)}"
        lines.append(("", f"that is for the random model; the bound for the posterior's weighted vote {vote}"))
    if result.gap is not None and result.failure_chance is not None:
        chance = "not bounded below 1" if result.failure_chance >= 1 else f"at most {_chance(result.failure_chance)}"
        event = f"some model with these errors has a true error more than {given_percent(result.gap)} above their rate"
        lines.append(("Tail", f"the chance that {event} is {chance}"))

    observed = (
        f"{result.n_errors:,} error{'' if result.n_errors == 1 else 's'} in {counted(result.n_rows, 'training row')}"
    )
    if result.theorem not in (COMPRESSION.id, CAMPI_GARATTI.id):
        observed += f" ({percent(result.n_errors / result.n_rows)})"
    return [*lines, ("Observed", observed), *_basis_lines(result)]


def _comparison(result: Bound) -> ReportTable:
    rows = [["Theorem", "True error <=", "Side", "Tail <=" if result.gap else ""]]
    rows += [
        [
            short_id(each.theorem),
            _upper(each.unclipped),
            each.side,
            "" if each.failure_chance is None else _chance(each.failure_chance),
        ]
        for each in result.theorems
    ]
    caption = "For comparison only. Picking the smallest after looking voids the guarantee"
    return ReportTable(rows, "<><>", caption=caption, caption_end=".\n")


def _basis_lines(result: Bound | TrainingPlan) -> Lines:
    return [("For", result.description), _theorem_line(result.theorem)]


def _theorem_line(theorem_id: str) -> tuple[str, str]:
    return "By", f"{THEOREMS[theorem_id].name} ({short_id(theorem_id)})"


def _refusal_lines(refused: Iterable[Refusal]) -> Lines:
    """One line for each reason, with the theorems that it rules out."""
    by_reason: dict[str, list[str]] = {}
    for refusal in refused:
        by_reason.setdefault(refusal.reason, []).append(short_id(refusal.theorem))
    return [
        ("" if position else "Left out", f"{', '.join(names)}: {reason}")
        for position, (reason, names) in enumerate(by_reason.items())
    ]


def _allowance(count: int | None, one: str, many: str) -> str:
    return f"at most {count:,} {one if count == 1 else many}" if count else f"no {many}"


def holdout_plan_view(plan: HoldoutPlan) -> View:
    assert plan.max_error is not None
    if plan.prevalence is None or plan.n_positives is None:
        unit, errors, rate = "row", "errors", "true error"
        claim = f"true error <= {given_percent(plan.max_error)}"
        allowance = _allowance(plan.allowed_errors, "error", errors)
        lines = [("Plan", f"test on {counted(plan.n_rows, unit)}, and pass with {allowance}")]
    else:
        unit, errors, rate = "positive", "misses", "true miss rate"
        claim = f"recall >= {given_percent(plan.max_error, complement=True)}"
        allowance = _allowance(plan.allowed_errors, "miss", errors)
        supply = f"{given_percent(SUPPLY_CHANCE)} chance of that many at {given_percent(plan.prevalence)} prevalence"
        lines = [
            ("Plan", f"test on the first {counted(plan.n_positives, unit)}, and pass with {allowance}"),
            ("Collect", f"{counted(plan.n_rows, 'row')}, for a {supply}"),
        ]
    among = f", even for the best of {plan.n_tried:,} models" if plan.n_tried > 1 else ""
    lines.append(("Guarantee", f"a pass shows {claim} {with_confidence(plan.delta)}{among}"))
    if plan.expect is not None and plan.pass_chance is not None:
        chance = f"{percent_down(plan.pass_chance)} of the time"
        lines.append(("Estimate", f"a model whose {rate} is {given_percent(plan.expect)} passes {chance}"))
    if plan.power is not None and plan.stable_from is not None:
        stays = f"stays at or above {given_percent(plan.power)} from {counted(plan.stable_from, unit)}"
        dips = plan.stable_from > (plan.n_positives or plan.n_rows)
        lines.append(("", f"that chance {'dips at some larger sizes, and ' if dips else ''}{stays}"))
    if plan.zero_error_pass_chance is not None and plan.allowed_errors:
        shortest = f"{counted(plan.zero_error_rows, unit)} with no {errors}"
        lines.append(
            ("", f"it passes the shortest plan, {shortest}, {percent(plan.zero_error_pass_chance)} of the time")
        )
    no_tuning = "this does not cover tuning: no model may be designed after seeing results on these rows"
    return View(
        facts=lines,
        assumptions=THEOREMS[plan.theorem].conditions,
        advice=[("", no_tuning)] if plan.n_tried > 1 else [],
        explanation=[explanation_lines(plan.theorem, plan.workings)],
        warnings=plan.warnings,
    )


def paired_plan_view(plan: PairedPlan) -> View:
    command = "errbound compare results.csv --truth label --pred old --pred new"
    if plan.margin is None:
        aim = f"the {'new' if plan.aim == 'new_better' else 'old'} model is better"
    else:
        aim = f"the new model is no worse than the old by more than {given_percent(plan.margin)}"
        command += f" --margin {given_percent(plan.margin)}"
    if plan.delta != 0.05:
        command += f" --delta {plan.delta!r}"
    rates = f"{given_percent(plan.only_old)} of rows and only the new on {given_percent(plan.only_new)}"
    chance = percent_down(plan.pass_chance) if plan.is_exact else f"about {percent(plan.pass_chance)}"
    lines = [
        ("Plan", f"run both models on the same {counted(plan.n_rows, 'row')}"),
        ("Aim", f"to show that {aim}, {with_confidence(plan.delta)}"),
        ("Estimate", f"that is shown {chance} of the time, if only the old model is wrong on {rates}"),
        ("", "wrong guesses at those rates change that chance, never the guarantee that compare gives"),
    ]
    if not plan.is_exact:
        lines.append(("", "at this size, the chance and the number of rows come from a normal approximation"))
    elif not plan.is_least:
        lines.append(("", f"a slightly smaller size may also reach {given_percent(plan.power)}"))
    return View(
        facts=[*lines, _theorem_line(plan.theorem)],
        assumptions=THEOREMS[plan.theorem].conditions,
        advice=[("Next", command)],
        explanation=[explanation_lines(plan.theorem, plan.workings)],
        warnings=plan.warnings,
    )


def _training_claim(plan: TrainingPlan) -> str:
    if plan.max_error is not None:
        allowance = _allowance(plan.allowed_errors, "training error", "training errors")
        return f"every model with {allowance} has true error <= {given_percent(plan.max_error)}"
    if plan.excess is not None:
        return f"the model with fewest training errors is within {given_percent(plan.excess)} of the best true error"
    assert plan.gap is not None
    if THEOREMS[plan.theorem].side == "one-sided":
        return f"no model's true error is more than {given_percent(plan.gap)} above its training error"
    return f"every model's training error is within {given_percent(plan.gap)} of its true error"


def training_plan_view(plan: TrainingPlan) -> View:
    rows = [["Theorem", "Rows", ""]]
    rows += [[short_id(each.theorem), f"{each.n_rows:,}", f"sufficient, {each.side}"] for each in plan.theorems]
    rows += [[short_id(each.theorem), f"{each.n_rows:,}", "necessary"] for each in plan.necessary]
    if plan.rule_of_thumb_rows is not None:
        rule = f"{ROWS_PER_DIMENSION} times the VC dimension"
        rows.append([rule, f"{plan.rule_of_thumb_rows:,}", "a heuristic, with no guarantee"])
    notes: Lines = []
    if plan.gap is not None:
        notes.append(("One-sided", "limits only how far true error lies above training error"))
    if plan.necessary:
        purpose = "a two-sided gap on " if plan.gap is not None else ""
        notes.append(("Necessary", f"for {purpose}the hardest distribution; yours may need fewer rows"))
    explanation = explanation_lines(plan.theorem, plan.workings)
    if plan.excess is not None:
        explanation += explanation_lines(FEWEST_ERRORS.id)
    return View(
        facts=[
            ("Plan", f"train on {counted(plan.n_rows, 'row')}"),
            ("Guarantee", f"{_training_claim(plan)}, {with_confidence(plan.delta)}"),
            *_basis_lines(plan),
        ],
        assumptions=THEOREMS[plan.theorem].conditions,
        tables=[ReportTable(rows, "<><")],
        notes=[*notes, *_refusal_lines(plan.refused)],
        explanation=[explanation],
        warnings=plan.warnings,
        terminal_order=_ORDER,
    )
