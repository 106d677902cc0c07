"""The results of `fit`, `check` and `compare` as pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from textwrap import fill
from typing import TYPE_CHECKING, Any

from errbound.claims.metrics import METRICS, base_name
from errbound.claims.records import Claim, TradeOff, is_share, metric_text, metric_words
from errbound.errors import InputError
from errbound.models.families import FAMILY_TITLES
from errbound.report.comparison import compared_text
from errbound.report.figures import NEGATIVE, NEUTRAL, POSITIVE, THIRD, is_narrow, panels, plain, sized, tidy
from errbound.report.regressors import plot_regressor
from errbound.report.signoff import has_band, is_walked, ranked_candidates, threshold_text
from errbound.report.statements import per_group, with_confidence
from errbound.signoff.results import Check, Comparison
from errbound.support.text import confidence

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from errbound.storage.fitted_model import FittedModel

_MOST_CLAIMS_DRAWN, _MOST_GAPS_DRAWN = 30, 6
_TRADE_OFF_HEIGHT = 4.2


def _refuse_void(causes: Sequence[str]) -> None:
    if causes:
        raise InputError(f"The verdict is void, so there is no bound to plot. {causes[0]}")


def _fit_panels(fitted: "FittedModel") -> list[tuple[float, Callable[["Axes"], None]]]:
    certificate = fitted.certificate
    return [(4.2, partial(_plot_sizes, fitted)), *_subgroup_panels(certificate.claims, certificate.delta)]


@sized(lambda fitted: (9, 4) if fitted.schema.is_numeric else (8, sum(height for height, _ in _fit_panels(fitted))))
def plot_fit(fitted: "FittedModel", ax: "Axes") -> None:
    _refuse_void(fitted.certificate.void_if)
    if fitted.schema.is_numeric:
        plot_regressor(fitted, ax)
    else:
        _draw_panels(_fit_panels(fitted), ax)


def _plot_sizes(fitted: "FittedModel", ax: "Axes") -> None:
    chosen = fitted.candidates[fitted.chosen]
    (_plot_objectives if fitted.has_request else _plot_errors)(fitted, ax)
    if fitted.shortfall is None:
        value = chosen.observed if chosen.bound is None else chosen.bound
        ax.plot(chosen.size, value, "k*", markersize=14, markerfacecolor="none", label="chosen")
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    largest = max(each.size for each in fitted.candidates)
    steps = (1, 2, 5) if largest < 1000 else (1,)
    ticks = [0, *(step * 10**power for power in range(8) for step in steps if step * 10**power <= 1.5 * largest + 1)]
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.minorticks_off()
    words = metric_words(fitted.objective)
    ax.set(xlabel="size", ylabel=words, ylim=(0, None), xlim=(-0.1, 1.3 * largest + 1))
    title = (
        f"Each candidate's {words}, by size"
        if fitted.has_request
        else f"Error and bound by size: {FAMILY_TITLES[chosen.family]}"
    )
    tidy(ax, title, percent="y" * is_share(fitted.objective))


def _plot_errors(fitted: "FittedModel", ax: "Axes") -> None:
    family = fitted.model.family
    worst_first = sorted(fitted.candidates, key=fitted.standing, reverse=True)
    by_size = {each.size: each for each in worst_first if each.family == family or each.size == 0}
    ladder = [by_size[size] for size in sorted(by_size)]
    sizes, others = sorted(by_size), [each for each in fitted.candidates if each.family != family and each.size]
    if others:
        bounds = [each.bound or 0 for each in others]
        ax.scatter(
            [each.size for each in others], bounds, s=9, color=NEUTRAL, alpha=0.45, label="bounds of other families"
        )
    ax.plot(sizes, [each.bound or 0 for each in ladder], ".-", color=NEGATIVE, label="bound, a guarantee")
    ax.plot(sizes, [each.error for each in ladder], ".-", color=POSITIVE, label="error on the judging rows")
    ax.plot(sizes, [each.proposal_error for each in ladder], ".--", color=THIRD, label="error on the proposal rows")


def _plot_objectives(fitted: "FittedModel", ax: "Axes") -> None:
    styles = {
        "pass": ("o", POSITIVE, "passed; an estimate"),
        "not_shown": ("x", NEUTRAL, "not shown"),
        None: ("o", POSITIVE, "observed, an estimate"),
    }
    for verdict, (marker, colour, label) in styles.items():
        if points := [
            (each.size, each.objective)
            for each in fitted.candidates
            if each.verdict == verdict and each.objective is not None
        ]:
            ax.plot(*zip(*points, strict=True), marker, color=colour, label=label)
    if bounds := [(each.size, each.bound) for each in fitted.candidates if each.bound is not None]:
        ax.plot(*zip(*bounds, strict=True), "s", color=NEGATIVE, markersize=4, label="bound, a guarantee")


def _drawn_claims(result: Check) -> list[tuple[str, Claim]]:
    if len(result.candidates) > 1 and len(result.claims) == 1:
        return [(str(each.name), each.claims[0]) for each in ranked_candidates(result) if each.claims]
    unmet_first = sorted(result.claims, key=lambda claim: claim.verdict == "pass")
    return [
        (metric_text(claim), claim)
        for claim in (result.claims if len(unmet_first) <= _MOST_CLAIMS_DRAWN else unmet_first[:_MOST_CLAIMS_DRAWN])
    ]


def _panels(result: Check) -> list[tuple[float, Callable[["Axes"], None]]]:
    """List the height of each part of a check's plot, and what draws it."""
    found: list[tuple[float, Callable[[Axes], None]]] = []
    if result._trade_off is not None:
        found.append((_TRADE_OFF_HEIGHT, partial(_plot_trade_off, result, result._trade_off)))
    # After a walk the bounds are just the limits, so the trade-off says it all.
    if not (is_walked(result) and found):
        found.append((_height(len(_drawn_claims(result))), partial(_plot_claims, result)))
    return found + _subgroup_panels(result.claims, result.delta)


def _subgroup_panels(claims: Sequence[Claim], delta: float) -> list[tuple[float, Callable[["Axes"], None]]]:
    by_subject = {(base_name(claim.metric), claim.label, claim.by): claim for claim in claims if claim.between}
    drawn = list(by_subject.values())[:_MOST_GAPS_DRAWN]
    return [(_height(len(claim.between)), partial(_plot_subgroups, claim, delta)) for claim in drawn]


def _height(n_lines: int) -> float:
    return 1.2 + 0.32 * max(2, n_lines)


def _draw_panels(parts: Sequence[tuple[float, Callable[["Axes"], None]]], ax: "Axes") -> None:
    heights, drawings = zip(*parts, strict=True)
    own = [ax] if len(parts) == 1 else panels(ax, len(parts), 1, height_ratios=[each - 0.8 for each in heights])
    for draw, panel in zip(drawings, own, strict=True):
        draw(panel)


@sized(lambda result: (8, sum(height for height, _ in _panels(result))))
def plot_check(result: Check, ax: "Axes") -> None:
    _refuse_void(result.void_if)
    _draw_panels(_panels(result), ax)


def _plot_subgroups(claim: Claim, delta: float, ax: "Axes") -> None:
    base = base_name(claim.metric)
    for place, each in enumerate(claim.between):
        ax.plot([each.lower, each.upper], [place, place], "|-", color=NEUTRAL, label=f"{confidence(delta)} interval")
        if each.observed is not None:
            ax.plot(each.observed, place, "o", color=POSITIVE, label="observed, an estimate")
    _name_lines(ax, [each.subgroup for each in claim.between])
    ax.set_ylim(len(claim.between) - 0.4, -0.6)
    tidy(
        ax,
        f"Each subgroup's {plain(metric_text(replace(claim, metric=base, by=None)), 60)}",
        percent="x" * is_share(base),
        legend=None,
    )
    _legend_beside(ax)


def _plot_trade_off(result: Check, trade_off: TradeOff, ax: "Axes") -> None:
    ax.plot(*zip(*trade_off.points, strict=True), color=POSITIVE, label="observed, an estimate")
    if trade_off.metrics[0] == "fpr":
        ax.plot([0, 1], [0, 1], ":", color=NEUTRAL, label="flagging at random")
    for claim in result.claims:
        for metric, draw in zip(map(METRICS.__getitem__, trade_off.metrics), (ax.axvline, ax.axhline), strict=True):
            own = METRICS[claim.metric]
            if claim.limit is not None and own.loss == metric.loss and claim.label in (None, result.positive):
                limit = claim.limit if own.is_complement == metric.is_complement else 1 - claim.limit
                draw(limit, color="black", linestyle="--", linewidth=1, label="required")
    if trade_off.chosen is not None:
        what = "band" if isinstance(result.threshold, tuple) and has_band(result) else "threshold"
        ax.plot(
            *trade_off.chosen, "*", color=NEGATIVE, markersize=15, label=f"{what} {threshold_text(result.threshold)}"
        )
    seen = {each.metric: each.value for each in result.estimates} | {"error": result.observed_error or 0.0}
    seen |= {"fpr": 1 - seen["specificity"]} if "specificity" in seen else {}
    if trade_off.chosen is None and seen.keys() >= set(trade_off.metrics):
        ax.plot(*map(seen.__getitem__, trade_off.metrics), "X", color=NEGATIVE, markersize=10, label="came close")
    words = {"fpr": "false alarms", "coverage": "rows decided", "error": "error among decided rows"}
    ax.set(**{f"{axis}label": words.get(metric, metric) for axis, metric in zip("xy", trade_off.metrics, strict=True)})
    tidy(
        ax,
        f"What {plain(str(result.confidence or result.best), 24)} offers"
        + ("" if result.confidence else f" for {plain(str(result.positive), 24)}"),
        percent="xy",
        legend=None,
    )
    _legend_beside(ax)


def _plot_claims(result: Check, ax: "Axes") -> None:
    claims = _drawn_claims(result)
    for place, (_, claim) in enumerate(claims):
        marker = "<" if claim.side == "upper" else ">"
        if claim.observed is not None:
            ax.plot([claim.observed, claim.bound], [place, place], color=NEUTRAL, linewidth=1)
            ax.plot(claim.observed, place, "o", color=POSITIVE, label="observed, an estimate")
        ax.plot(claim.bound, place, marker, color=NEGATIVE, markersize=8, label="guarantee")
        if claim.limit is not None:
            ax.plot(claim.limit, place, "k|", markersize=16, markeredgewidth=2, label="required")
    _name_lines(ax, [name for name, _ in claims])
    ax.set_ylim(len(claims) - 0.4, -0.6)
    if all(claim.side == "upper" for _, claim in claims):
        ax.set_xlim(left=0)
    title = f"Bounds{per_group(result.n_groups, 'on')} that hold together {with_confidence(result.delta)}"
    tidy(ax, title, percent="x" * all(is_share(claim.metric) for _, claim in claims), legend=None)
    _legend_beside(ax)


@sized(lambda result: (8, 2 + 0.32 * min(_MOST_CLAIMS_DRAWN, len(result.subgroups))))
def plot_comparison(result: Comparison, ax: "Axes") -> None:
    _refuse_void(result.void_if)
    assert result.difference_lower is not None
    assert result.difference_upper is not None
    first, second = (plain(name, 30) for name in result.names)
    ax.plot(
        [result.difference_lower, result.difference_upper],
        [0, 0],
        "|-",
        color=NEGATIVE,
        linewidth=2.5,
        markersize=14,
        label="guarantee",
    )
    ax.plot(result.observed_difference or 0, 0, "o", color=POSITIVE, label="observed, an estimate")
    shown = result.subgroups[:_MOST_CLAIMS_DRAWN]
    for place, each in enumerate(shown, 1):
        ax.plot([each.difference_lower, each.difference_upper], [place, place], "|-", color=NEGATIVE, markersize=10)
        if each.observed_difference is not None:
            ax.plot(each.observed_difference, place, "o", color=POSITIVE)
    ax.axvline(0, color=NEUTRAL, linestyle=":", label="no difference")
    if result.margin:
        ax.axvline(-result.margin, color="black", label="margin")
    ax.set(yticks=[], xlabel=f"{plain(compared_text(result), 40)} of {first} minus that of {second}")
    if shown:
        _name_lines(ax, ["all rows", *(each.subgroup for each in shown)])
        ax.set_ylim(len(shown) + 0.6, -0.6)
    ax.margins(x=0.15)
    title = f"The true difference{per_group(result.n_groups, 'in')}, {with_confidence(result.delta)}"
    tidy(ax, title, percent="x" * is_share(result.metric), legend=None)
    ax.spines["left"].set_visible(False)
    _legend_beside(ax)


def _name_lines(ax: "Axes", names: Sequence[str]) -> None:
    # A line never breaks inside a word, where it could part a dollar sign from its escape.
    labels = [fill(plain(name, 44), 22 if is_narrow(ax) else 99, break_long_words=False) for name in names]
    ax.set_yticks(range(len(names)), labels, fontsize=9 if is_narrow(ax) else 10)


def _legend_beside(ax: "Axes") -> None:
    """Put the legend outside the axes: to their right or, on a phone, under them."""
    from matplotlib.transforms import offset_copy

    by_label = {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    if is_narrow(ax):
        ax.locator_params("x", nbins=4)
        ax.xaxis.label.set_wrap(True)
        place = {"loc": "upper right", "bbox_to_anchor": (1, 0), "borderaxespad": 0, "borderpad": 0}
        place["bbox_transform"] = offset_copy(ax.transAxes, ax.figure.figure, y=-0.65 if ax.get_xlabel() else -0.3)
    ax.legend(by_label.values(), by_label.keys(), fontsize=9, frameon=False, **place)
