"""What every plot shares: a size, colours, axes, and users' words as plain text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from errbound.errors import InputError
from errbound.support.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Told apart under the common kinds of colour blindness.
POSITIVE = "#0072b2"
NEGATIVE = "#d55e00"
NEUTRAL = "#666666"
THIRD = "#009e73"
COLOURS = (POSITIVE, NEGATIVE, THIRD, "#cc79a7", "#e69f00", "#56b4e9", "#000000", NEUTRAL)

# In inches: about the width of a phone.
NARROW = 4.2

Size = tuple[float, float]
Draw = Callable[[Any, "Axes"], None]


@dataclass(frozen=True)
class Drawing:
    draw: Draw
    size: Callable[[Any], Size]


def sized(inches: Size | Callable[[Any], Size]) -> Callable[[Draw], Drawing]:
    """Give a plot the width and height of its own figure, which may depend on the result."""
    return lambda draw: Drawing(draw, inches if callable(inches) else lambda _: inches)


def plain(text: str, most: int = 60) -> str:
    r"""A user's words, shortened if need be, in a form that Matplotlib will not read as mathematics.

    >>> print(plain("$x^$"))
    \$x^\$
    """
    text = printable(text)
    return (text if len(text) <= most else text[: most - 3] + "...").replace("$", r"\$")


def is_narrow(ax: "Axes") -> bool:
    return bool(ax.figure.bbox.width < 1.1 * NARROW * ax.figure.dpi)


def panels(ax: "Axes", n_lines: int, n_columns: int, **layout: Any) -> list["Axes"]:
    """Put several axes where this one is."""
    ax.set_axis_off()
    figure, place = ax.get_figure(), ax.get_subplotspec()
    if figure is None or place is None:
        raise InputError("This plot has several panels, so its ax must come from subplots or add_subplot.")
    grid = place.subgridspec(n_lines, n_columns, **layout)
    return [figure.add_subplot(grid[cell]) for cell in range(n_lines * n_columns)]


def plain_log_axis(ax: "Axes") -> None:
    """A logarithmic x axis that is marked 1, 2, 5, 10 and so on."""
    from matplotlib.ticker import LogLocator, NullFormatter

    ax.set_xscale("log")
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    ax.xaxis.set_major_formatter(lambda size, _: f"{size:,.10g}")
    ax.xaxis.set_minor_formatter(NullFormatter())


def tidy(ax: "Axes", title: str, *, legend: Any = "best", percent: str = "") -> None:
    """`percent` names the axes that hold rates: "x", "y" or both."""
    from matplotlib.ticker import FuncFormatter

    ax.set_title(title, fontsize=11)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.2)
    for name in percent:
        getattr(ax, f"{name}axis").set_major_formatter(FuncFormatter(lambda rate, _: f"{100 * rate:.6g}%"))
    if legend:
        ax.legend(loc=legend, fontsize=9, framealpha=0.85, edgecolor="none")
