"""Labellings with their separators, and growth against 2^n and Sauer's bound."""

import math
from collections.abc import Sequence
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import numpy as np

from errbound.classes import Dichotomies, HypothesisClass
from errbound.classroom.shattering.examples import example_points
from errbound.classroom.shattering.given_points import MOST_LABELLINGS_SHOWN, clearest
from errbound.classroom.shattering.results import Capacity
from errbound.report.figures import NEGATIVE, NEUTRAL, POSITIVE, panels, plain, sized, tidy
from errbound.report.regions import Scene
from errbound.support.arrays import Numbers
from errbound.theorems.growth import log_growth_upper

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS_IN_FULL = 5
_MOST_POINTS_COUNTED = 2000


def _drawn_labellings(result: Capacity) -> Dichotomies | None:
    """Those of the user's points or, with none given, of just too many to shatter, or as many as can be drawn."""
    built = result._class
    if built is None or result.bounds:
        return None
    if result._found is not None:
        return result._found if len(result._found.points[0]) <= 2 else None
    if built.dim not in (1, 2):
        return None
    return built.dichotomies(example_points(built, min(max(3, built.break_point or 4), _MOST_POINTS_IN_FULL)))


@sized(lambda result: (7.0, 4.5) if _drawn_labellings(result) is None else (12.0, 5.8))
def plot_capacity(result: Capacity, ax: "Axes") -> None:
    if (found := _drawn_labellings(result)) is None:
        _plot_growth(result, ax)
        return
    left, right = panels(ax, 1, 2, width_ratios=(1.15, 1))
    assert result._class is not None
    _plot_labellings(result._class, found, left)
    _plot_growth(result, right)


def _plot_growth(result: Capacity, ax: "Axes") -> None:
    built = result._class
    upper = result.vc_upper if built is None else built.vc_upper
    last = min(10**9, max(12, result.n_rows or 0, 4 * int(upper) if upper < math.inf else 0))
    sizes = np.unique(np.linspace(1, last if built else result.n_points or 1, 60).astype(np.int64)).tolist()
    highest = float(sizes[-1])
    ax.plot(sizes, sizes, ":", color=NEUTRAL, label="all labellings, $2^n$")
    if upper < 10**12:
        sauer = [log_growth_upper(n_points=n, vc_dim=int(upper)) / math.log(2) for n in sizes]
        ax.plot(
            sizes, sauer, "--", color=NEGATIVE, linewidth=2.5, label=f"Sauer's bound for VC dimension {int(upper):,}"
        )
        highest = min(highest, 1.4 * sauer[-1] + 1)
    if built is not None:
        growth = np.array([built.log_growth(n) / math.log(2) for n in sizes])
        is_exact = np.array([n <= _MOST_POINTS_COUNTED and built.growth(n).exact for n in sizes])
        if is_exact.any():
            ax.plot(
                sizes,
                np.where(is_exact, growth, np.nan),
                "o-",
                color=POSITIVE,
                markersize=4,
                label="growth function, exactly",
            )
        if not is_exact.all():
            style: dict[str, Any] = {"color": POSITIVE, "markersize": 5, "markerfacecolor": "white"}
            ax.plot(sizes, np.where(is_exact, np.nan, growth), "v", label="growth function, at most", **style)
    if result.dichotomies and result.n_points:
        ax.plot([result.n_points], [math.log2(result.dichotomies)], "k*", markersize=11, label="these points")
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.yaxis.set_major_formatter(lambda power, _: f"$2^{{{power:.0f}}}$")
    ax.set(xlabel="points, n", ylabel="labellings", ylim=(0, highest + 0.5))
    tidy(ax, plain(result.description[0].upper() + result.description[1:]), legend="lower right")


def _plot_labellings(built: HypothesisClass, found: Dichotomies, ax: "Axes") -> None:
    scene, n_points, dim = Scene.of(built, found.points), len(found.points), len(found.points[0])
    every = (
        product((0, 1), repeat=n_points) if n_points <= _MOST_POINTS_IN_FULL else islice(found, MOST_LABELLINGS_SHOWN)
    )
    labellings = list(every)
    n_columns = math.ceil(math.sqrt(len(labellings) / (1 if dim == 2 else 4)))
    n_lines = math.ceil(len(labellings) / n_columns)
    shown = "" if len(labellings) >= len(found) else f", the first {len(labellings)} shown"
    cross = "" if scene.origin is None else ", and + is the origin"
    ax.set_title(f"{len(found):,} of $2^{{{n_points}}}$ labellings{shown}. Filled points are 1{cross}", fontsize=11)
    ax.set_axis_off()
    for place, labels in enumerate(labellings):
        line, column = divmod(place, n_columns)
        panel = ax.inset_axes((column / n_columns, 1 - (line + 1) / n_lines, 0.94 / n_columns, 0.9 / n_lines))
        if labels not in found:
            panel.set_facecolor("#fbe6d9")
            panel.text(
                0.5, 0.03, "impossible", transform=panel.transAxes, ha="center", va="bottom", color=NEGATIVE, size=8
            )
        else:
            _shade(panel, scene.outlines(clearest(built, found, labels)))
        colours, size = [POSITIVE if label else "white" for label in labels], 36 if len(labellings) <= 16 else 16
        panel.scatter(
            scene.places[:, 0], scene.places[:, 1], s=size, c=colours, edgecolors="black", linewidths=0.7, zorder=3
        )
        if scene.origin is not None:
            panel.plot(*scene.origin, "k+", markersize=8, zorder=4)
        panel.set(xticks=[], yticks=[], xlim=(0, 1), ylim=(0, 1), aspect="equal" if dim == 2 else "auto")
        for spine in panel.spines.values():
            spine.set_color("#bbbbbb")


def _shade(ax: "Axes", outlines: Sequence[Numbers]) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    if outlines:
        path = Path.make_compound_path(*(Path(line, closed=True) for line in outlines))
        ax.add_patch(PathPatch(path, facecolor="#cce3f0", edgecolor=POSITIVE, linewidth=0.9))
