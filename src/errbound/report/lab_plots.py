"""Each experiment as a picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from errbound.claims.metrics import METRICS
from errbound.claims.records import is_share, metric_words
from errbound.lab.experiments.bias_variance import SHAPES, SineFits
from errbound.lab.experiments.coverage import Coverage
from errbound.lab.experiments.ghost import Ghost
from errbound.lab.experiments.hoeffding import Tails
from errbound.lab.experiments.no_free_lunch import NoFreeLunch
from errbound.lab.experiments.pac import Pac
from errbound.lab.experiments.selection import Selection
from errbound.lab.experiments.srm import Srm
from errbound.lab.experiments.version_space import VersionSpace
from errbound.lab.trials import Estimate
from errbound.report.figures import (
    COLOURS,
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    THIRD,
    is_narrow,
    panels,
    plain,
    plain_log_axis,
    sized,
    tidy,
)
from errbound.report.statements import given_percent
from errbound.support.text import counted
from errbound.theorems.catalogue import THEOREMS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_THEOREMS_DRAWN = 5


def _in_lines(ax: "Axes", n_panels: int) -> list["Axes"]:
    """Set panels three to a line, or one under another in a narrow figure."""
    n_columns = 1 if is_narrow(ax) else min(3, n_panels)
    return panels(ax, -(-n_panels // n_columns), n_columns)


def _band(
    ax: "Axes", x: Sequence[float], estimates: Sequence[Estimate], colour: str, label: str, style: str = ".-"
) -> None:
    ax.plot(x, [each.value for each in estimates], style, color=colour, label=label)
    ax.fill_between(
        x, [each.lower for each in estimates], [each.upper for each in estimates], color=colour, alpha=0.15, linewidth=0
    )


def _dots(
    ax: "Axes", x: Any, estimates: Sequence[Estimate], label: str | None = "simulated, with 95% interval"
) -> None:
    """A rate of 0 has no place on a log axis, and is left out there."""
    values, lower, upper = np.array([(each.value, each.lower, each.upper) for each in estimates]).T
    values = np.where((values > 0) | (ax.get_yscale() != "log"), values, np.nan)
    ax.errorbar(
        x,
        values,
        np.abs([values - lower, upper - values]),
        fmt="o",
        color="black",
        markersize=3.5,
        linewidth=1,
        label=label,
    )


def _bars(ax: "Axes", groups: Sequence[str], series: dict[str, Sequence[float]]) -> list[Any]:
    width, places = 0.8 / len(series), []
    for place, ((label, heights), colour) in enumerate(zip(series.items(), COLOURS, strict=False)):
        places.append(np.arange(len(groups)) + (place + 0.5) * width - 0.4)
        ax.bar(places[-1], heights, 0.92 * width, color=colour, label=label, alpha=0.85)
    ax.set_xticks(range(len(groups)), groups)
    return places


@sized((7, 4.5))
def hoeffding(result: Tails, ax: "Axes") -> None:
    gaps = [row.gap for row in result.table]
    ax.set(yscale="log", xlabel="gap: true error minus observed error", ylabel="chance of at least that gap")
    ax.plot(gaps, [row.hoeffding for row in result.table], "--", color=NEGATIVE, label="Hoeffding bound")
    ax.plot(gaps, [row.kl for row in result.table], "-.", color=THIRD, label="kl bound")
    ax.plot(gaps, [row.exact for row in result.table], color=POSITIVE, label="exact binomial tail")
    _dots(ax, gaps, [row.simulated for row in result.table])
    tidy(
        ax, f"One model with a true error of {given_percent(result.true_error)}, on {result.n_rows:,} rows", percent="x"
    )


@sized((11, 4.5))
def selection(result: Selection, ax: "Axes") -> None:
    left, right = _in_lines(ax, 2)
    table, groups = result.table, [f"best of {row.n_tried:,}" for row in result.table]
    _, apparent = _bars(
        left, groups, {"true": [result.true_error] * len(table), "apparent": [row.apparent_error for row in table]}
    )
    _dots(left, apparent, [row.simulated_apparent_error for row in table])
    left.set(ylabel="the winner's error", ylim=(0, 1.4 * result.true_error))
    tidy(left, f"The winner's error, over {result.n_rows:,} days", percent="y", legend="upper right")
    series: dict[str, Sequence[float]] = {
        "corrected": [row.corrected_coverage for row in table],
        "naive": [row.naive_coverage for row in table],
    }
    corrected, naive = _bars(right, groups, series)
    _dots(right, corrected, [row.simulated_corrected_coverage for row in table], None)
    _dots(right, naive, [row.simulated_naive_coverage for row in table], None)
    right.axhline(1 - result.delta, color=NEUTRAL, linestyle=":", label="promised")
    right.set(ylabel="how often the winner's bound holds", ylim=(0, 1.32), yticks=np.linspace(0, 1, 6))
    tidy(right, "Does the bound keep its promise?", percent="y", legend="upper right")


@sized((11, 4.5))
def pac(result: Pac, ax: "Axes") -> None:
    sizes = [row.n_rows for row in result.table]
    _band(ax, sizes, [row.failure_rate for row in result.table], "black", "failure rate, with 95% interval")
    ax.axhline(result.delta, color=NEUTRAL, linestyle=":", label=f"delta = {given_percent(result.delta)}")
    if result.needed_rows is not None:
        ax.axvline(
            result.needed_rows, color="black", linewidth=0.8, label=f"really needed: about {result.needed_rows:,}"
        )
    for each, colour in zip(result.theorems[:_MOST_THEOREMS_DRAWN], COLOURS, strict=False):
        ax.axvline(
            each.n_rows,
            color=colour,
            linestyle="--",
            linewidth=1.2,
            label=f"{THEOREMS[each.theorem].name}: {each.n_rows:,}",
        )
    ax.set(
        xlabel="training rows",
        ylabel=f"trials with {'excess' if result.noise else 'true'} error above {given_percent(result.max_error)}",
        ylim=(0, 1.02),
    )
    plain_log_axis(ax)
    tidy(ax, f"Learning {plain(result.description)}", percent="y", legend=None)
    ax.legend(loc="upper left", bbox_to_anchor=(-0.2, -0.25) if is_narrow(ax) else (1, 1), fontsize=9, frameon=False)


@sized((11, 4.5))
def version_space(result: VersionSpace, ax: "Axes") -> None:
    left, right = _in_lines(ax, 2)
    table, sizes = result.table, [row.n_rows for row in result.table]
    left.set(yscale="log", xlabel="rows", ylabel="members that fit every row")
    left.plot(sizes, [row.size for row in table], color=POSITIVE, label="expected, exactly")
    _dots(left, sizes, [row.simulated_size for row in table])
    left.yaxis.set_major_formatter(lambda size, _: f"{size:,.6g}")
    tidy(left, plain(f"The version space of {result.description}", 64))
    right.set(
        yscale="log",
        xlabel="rows",
        ylabel=f"chance that one with error above {given_percent(result.max_error)} is left",
    )
    right.plot(sizes, [row.bound for row in table], "--", color=NEGATIVE, label=r"$|H|\,e^{-\epsilon n}$")
    if table[0].not_exhausted is not None:
        right.plot(sizes, [row.not_exhausted or np.nan for row in table], color=POSITIVE, label="exact")
    _dots(right, sizes, [row.simulated_not_exhausted for row in table])
    tidy(right, r"Not yet $\epsilon$-exhausted")


@sized((11, 4.5))
def ghost(result: Ghost, ax: "Axes") -> None:
    left, right = _in_lines(ax, 2)
    lemmas = result.lemmas
    series: dict[str, Sequence[float]] = {
        "P(A): far from the true error": [each.chance_a for each in lemmas],
        "2 P(B): far from the ghost's": [2 * each.chance_b for each in lemmas],
    }
    left.set(yscale="log", ylabel="chance, or twice the chance")
    a, b = _bars(left, [f"{each.case} case" for each in lemmas], series)
    _dots(left, a, [each.simulated_a for each in lemmas])
    _dots(
        left,
        b,
        [Estimate(2 * each.value, 2 * each.lower, 2 * each.upper) for each in (each.simulated_b for each in lemmas)],
        None,
    )
    least = min(max(each.chance_a, 1e-12) for each in lemmas)
    left.set_ylim(least / 5, 2 * (10 / least) ** 0.3)
    left.yaxis.set_major_formatter(lambda chance, _: f"{chance:g}")
    tidy(left, f"Symmetrisation on {result.n_rows:,} rows, with a gap of {result.gap:g}", legend="upper right")
    sizes = [row.n_rows for row in result.table]
    right.plot(sizes, [row.vc_bound for row in result.table], ".--", color=NEGATIVE, label="VC bound")
    right.plot(sizes, [row.gap for row in result.table], ".-", color=POSITIVE, label="exact")
    right.set(xlabel="rows", ylabel=f"gap that is passed with chance {given_percent(result.delta)}", ylim=(0, None))
    plain_log_axis(right)
    tidy(right, "The largest gap over all thresholds", percent="y")


@sized((11, 4.5))
def srm(result: Srm, ax: "Axes") -> None:
    left, right = _in_lines(ax, 2)
    sizes = [row.k for row in result.table]
    _band(left, sizes, [row.bound for row in result.table], NEGATIVE, "bound, a guarantee")
    _band(left, sizes, [row.true_error for row in result.table], POSITIVE, "true error")
    _band(left, sizes, [row.training_error for row in result.table], THIRD, "training error")
    # Rules often choose alike, so each has a line of its own under the curves.
    for place, (choice, marker) in enumerate(zip(result.choices, "s^D", strict=True), start=1):
        k, height = choice.k.value, -0.08 * place
        left.plot([k, k], [0, choice.true_error.value], ":", color=NEUTRAL, linewidth=1)
        left.plot(k, height, f"k{marker}", markersize=6)
        side, offset = ("right", -8) if k**2 > sizes[-1] else ("left", 8)
        left.annotate(
            f"by {choice.rule}", (k, height), (offset, 0), textcoords="offset points", ha=side, va="center", size=9
        )
    left.axhline(0, color=NEUTRAL, linewidth=0.8)
    left.set(xlabel="intervals allowed, and on average chosen", ylabel="error")
    left.set(ylim=(-0.3, 1.02), yticks=np.linspace(0, 1, 6))
    plain_log_axis(left)
    tidy(
        left,
        f"A target of {counted(result.k, 'interval')}, on {result.n_rows:,} rows",
        percent="y",
        legend="upper left",
    )
    weights = [row.n_weights.value for row in result.path]
    _band(right, weights, [row.estimated_bound for row in result.path], NEGATIVE, "bound, only an estimate", ".:")
    _band(right, weights, [row.true_error for row in result.path], POSITIVE, "true error")
    _band(right, weights, [row.training_error for row in result.path], THIRD, "training error")
    right.set(xlabel="non-zero weights, as the penalty falls", ylim=(0, 1))
    tidy(right, "Along an L1 regularisation path", percent="y")


@sized(lambda result: (4.5 * min(3, len(result.table)) + 1, 4.3 * -(-len(result.table) // 3)))
def bias_variance(result: SineFits, ax: "Axes") -> None:
    x, n_models = np.linspace(-1, 1, 200), len(result.table)
    grid = _in_lines(ax, n_models)
    for spare in grid[n_models:]:
        spare.set_axis_off()
    for panel, row in zip(grid, result.table, strict=False):
        term = x ** SHAPES[row.model].power
        for place, (intercept, multiple) in enumerate(row.examples):
            label = None if place else f"fits to {result.n_rows:,} points"
            panel.plot(x, intercept + multiple * term, color=NEUTRAL, alpha=0.25, linewidth=0.8, label=label)
        panel.plot(x, np.sin(np.pi * x), color=POSITIVE, linewidth=2.5, label=r"$\sin \pi x$")
        if row.average is not None:
            panel.plot(
                x, row.average[0] + row.average[1] * term, color=NEGATIVE, linewidth=2.5, label="the average fit"
            )
        panel.set(xlim=(-1, 1), ylim=(-2.2, 2.2), xlabel="x", xticks=np.linspace(-1, 1, 5))
        bias, variance = _size_text(row.bias, row.simulated_bias), _size_text(row.variance, row.simulated_variance)
        sizes = f"squared bias {bias}, variance {variance}" if bias else "no mean, and so no bias or variance"
        tidy(panel, f"{row.model}\n{sizes}", legend="lower right")


def _size_text(exact: float | None, simulated: Estimate | None) -> str:
    if exact is None:
        return "" if simulated is None else f"about {simulated.value:.3f}"
    return "infinite" if exact == np.inf else f"{exact:.3f}"


@sized((8, 4.5))
def no_free_lunch(result: NoFreeLunch, ax: "Axes") -> None:
    names = [row.learner.replace("the ", "").replace(" n", "\nn").replace(" c", "\nc") for row in result.table]
    series: dict[str, Sequence[float]] = {
        f"all {result.n_trials:,} targets": [row.error for row in result.table],
        "targets that are conjunctions": [row.error_on_conjunctions for row in result.table],
    }
    _bars(ax, names, series)
    ax.set(ylabel="error off the training set", ylim=(0, 1))
    tidy(ax, "No learner beats a coin, until some targets are ruled out", percent="y", legend="upper left")


@sized((7, 4.5))
def coverage(result: Coverage, ax: "Axes") -> None:
    shown = [run for run in result.table if run.verdict != "not_shown"]
    true, bounds = np.array([(run.true_value, run.bound) for run in shown]).reshape(-1, 2).T
    failed, name = np.array([run.has_failed for run in shown], np.bool_), f"true {metric_words(result.metric)}"
    labels, in_percent = [f"held: {(~failed).sum():,}", f"failed: {failed.sum():,}"], is_share(result.metric)
    title = f"{result.failure_rate.value:.1%} of {'runs' if result.limit else 'certificates'} failed, where "
    title += f"{given_percent(result.delta)} may"
    if result.limit is not None:
        ax.hist([true[~failed], true[failed]], 25, stacked=True, color=[POSITIVE, NEGATIVE], label=labels)
        ax.axvline(result.limit, color=NEUTRAL, linewidth=1, label="required")
        ax.set(xlabel=name, ylabel="runs that passed")
        tidy(ax, title, percent="x" * in_percent, legend="best")
        return
    top = 1.08 * max(true.max(), bounds.max())
    ax.fill_between(
        [0, top], [0, top], top * (not METRICS[result.metric].is_complement), color=NEGATIVE, alpha=0.07, linewidth=0
    )
    ax.plot([0, top], [0, top], color=NEUTRAL, linewidth=1)
    ax.scatter(bounds[~failed], true[~failed], s=14, color=POSITIVE, alpha=0.6, label=labels[0])
    ax.scatter(bounds[failed], true[failed], s=30, color=NEGATIVE, marker="x", label=labels[1])
    ax.set(xlabel="certified bound", ylabel=name, xlim=(0, top), ylim=(0, top))
    tidy(ax, title, percent="xy" * in_percent, legend="upper left")
