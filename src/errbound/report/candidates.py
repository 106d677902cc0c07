"""The frontier of `fit`: the best that each size of model offers, and how to pick from it."""

import math
from collections.abc import Callable

from errbound.claims.metrics import METRICS
from errbound.claims.records import is_share, metric_words, value_text
from errbound.models.families import FAMILY_TITLES
from errbound.report.statements import given_percent
from errbound.report.view import Lines, ReportTable
from errbound.storage.candidates import JudgedModel
from errbound.storage.fitted_model import FittedModel
from errbound.storage.provenance import SavedCode
from errbound.support.text import counted, percent_up

_MOST_SHOWN = 14


def objective_bound_text(fitted: FittedModel, bound: float) -> str:
    if METRICS[fitted.objective].is_complement:
        return f">= {value_text(fitted.objective, bound, 'down')}"
    return f"<= {value_text(fitted.objective, bound, 'up')}"


def frontier_table(fitted: FittedModel) -> ReportTable:
    """Tabulate the candidates that beat every smaller one."""
    chosen, total, frontier = (
        fitted.candidates[fitted.chosen],
        counted(len(fitted.candidates), "candidate"),
        fitted.frontier,
    )
    stride = math.ceil(len(frontier) / _MOST_SHOWN)
    shown = [each for place, each in enumerate(frontier) if place % stride == 0 or each in (chosen, frontier[-1])]
    holds = "Every pass holds" if chosen.verdict else "All bounds hold"
    caption = f"The frontier: of {total}, those that beat every smaller one. {holds} at once, and * is the pick"
    columns: dict[str, Callable[[JudgedModel], str]] = {
        "": lambda each: "*" if each == chosen else "",
        "model": lambda each: FAMILY_TITLES[each.family] if each.size else "constant",
        "size": lambda each: f"{each.size:,}",
        **(_objective_columns(fitted) if fitted.has_request else _error_columns(fitted)),
    }
    rows = [list(columns), *([cell(each) for cell in columns.values()] for each in shown)]
    return ReportTable(
        rows,
        "<<" + ">" * (len(columns) - 2),
        title="Candidates",
        is_working=True,
        caption=caption,
        caption_end=":\n\n",
        marked={(place, column) for place, row in enumerate(rows) if row[0] for column in range(len(row))},
    )


def _error_columns(fitted: FittedModel) -> dict[str, Callable[[JudgedModel], str]]:
    places = len(percent_up(fitted.certificate.error_upper or 0).partition(".")[2]) - 1
    first: dict[str, Callable[[JudgedModel], str]] = (
        {"bits": lambda each: f"{round(-each.log_prior / math.log(2)):,}"}
        if isinstance(fitted.prior, SavedCode)
        else {"training": lambda each: f"{each.proposal_error:.{places}%}"}
    )
    return first | {
        "observed": lambda each: f"{each.error:.{places}%}",
        "+ penalty": lambda each: f"{each.penalty:.{places}%}",
        "= bound": lambda each: percent_up(each.error_upper or 0, places),
    }


def _objective_columns(fitted: FittedModel) -> dict[str, Callable[[JudgedModel], str]]:
    def observed(each: JudgedModel) -> str:
        return "-" if each.objective is None else value_text(fitted.objective, each.observed)

    def outcome(each: JudgedModel) -> str:
        return str(each.verdict).replace("_", " ") if each.bound is None else objective_bound_text(fitted, each.bound)

    return {
        "share of delta": lambda each: f"{math.exp(each.log_prior):.1%}",
        f"observed {metric_words(fitted.objective)}": observed,
        "verdict" if fitted.certificate.verdict else "guarantee": outcome,
    }


def size_lines(fitted: FittedModel) -> Lines:
    within, measure = fitted.settings.within, "objective" if fitted.certificate.verdict else "bound"
    if within is None and len(fitted.frontier) < 2:
        return []
    free, best = "picks from the same candidates, so trying several costs nothing", fitted.frontier[-1]
    if within is None and best != fitted.candidates[fitted.chosen]:
        figure = (
            f"about {value_text(fitted.objective, best.observed)}"
            if best.bound is None
            else objective_bound_text(fitted, best.bound)
        )
        other = f"size {best.size:,}, {metric_words(fitted.objective)} {figure}"
        return [("Size", f"the simplest that is not clearly worse. --within 0 is free, and gives {other}")]
    if within is None:
        example = "1%" if is_share(fitted.objective) else "0.01"
        return [("Size", f"for the smallest model whose {measure} is near the best, add --within {example}. It {free}")]
    amount = given_percent(within) if is_share(fitted.objective) else f"{within:g}"
    return [("Size", f"the smallest whose {measure} is within {amount} of the best. Any other --within {free}")]
