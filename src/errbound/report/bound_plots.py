"""Each theorem's bound against the number of rows."""

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from errbound.planning.bounds import at_other_size
from errbound.planning.results import Bound
from errbound.report.figures import COLOURS, NEUTRAL, plain, plain_log_axis, sized, tidy
from errbound.support.text import percent
from errbound.theorems.catalogue import THEOREMS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The sizes run from the user's over this factor to theirs times it.
_REACH, _N_SIZES, _FEWEST_ROWS = 100, 49, 5


@sized((11, 5.5))
def plot_bound(result: Bound, ax: "Axes") -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    n = result.n_rows
    wanted = np.geomspace(float(min(n, max(_FEWEST_ROWS, n // _REACH))), float(n * _REACH), _N_SIZES)
    curves: dict[str, list[tuple[int, float]]] = {}
    for size in sorted({n, *map(round, wanted.tolist())}):
        for theorem, value in at_other_size(result, size).items():
            curves.setdefault(theorem, []).append((size, value))
    # In the order in which they end, so that the legend reads as the lines do.
    ranked = sorted(curves, key=lambda theorem: (-curves[theorem][-1][0], -curves[theorem][-1][1]))
    styles = product(("-", "--", ":"), COLOURS)
    for theorem, (line, colour) in zip(ranked, styles, strict=False):
        is_headline = theorem == result.theorem
        label = THEOREMS[theorem].name + " (the guarantee)" * is_headline
        ax.plot(
            *np.array(curves[theorem], dtype=np.float64).T,
            line,
            color=colour,
            linewidth=3 if is_headline else 1.3,
            label=label,
        )
    ax.plot([float(n)], [dict(curves[result.theorem])[n]], "ko", label=f"your {n:,} rows")
    ax.set(yscale="log", xlabel="training rows, n", ylabel="bound on true error")
    if (top := ax.get_ylim()[1]) > 1:
        ax.axhspan(1, top, color=NEUTRAL, alpha=0.12, linewidth=0, label="vacuous")
        ax.set_ylim(top=top)
    plain_log_axis(ax)
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if top < 1000 * ax.get_ylim()[0] else (1,)))
    ax.yaxis.set_minor_formatter(NullFormatter())
    title = f"Bounds at a training error of {percent(result.n_errors / n)}, for\n{plain(result.description, 80)}"
    tidy(ax, title, legend=None, percent="y")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9, frameon=False)
