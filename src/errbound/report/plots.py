"""Plotting any result that has a picture: in the user's axes, as bytes, or in a file."""

import io
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from errbound.errors import InputError
from errbound.report.figures import NARROW
from errbound.report.view import drawing_of, result_in
from errbound.support.files import PathLike, write_atomically
from errbound.support.outputs import PLOT_MARK
from errbound.support.text import quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Dates are left out, so that the same plot is the same bytes.
_METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": PLOT_MARK},
    "svg": {"Creator": PLOT_MARK, "Date": None},
    "pdf": {"Creator": PLOT_MARK, "CreationDate": None},
}


def plot(result: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw a result with Matplotlib.

    Parameters
    ----------
    result : object
        A fitted `CertifiedClassifier`, or what `check`, `compare`, `bound`, `capacity` or an experiment in
        `errbound.lab` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure of a size that suits the result. A plot with several panels
        divides the place of `ax` among them, so `ax` must then come from `subplots` or `add_subplot`.

    Returns
    -------
    matplotlib.axes.Axes
        `ax`, or the new axes. Save the plot with ``ax.figure.savefig(path)``.

    Raises
    ------
    InputError
        If this kind of result has no plot.

    Examples
    --------
    >>> import errbound
    >>> from matplotlib.figure import Figure
    >>> result = errbound.check(truth=[0, 1] * 50, pred=[0, 1] * 50, max_error=0.05)
    >>> errbound.plot(result, Figure().add_subplot()).get_title()
    'Bounds that hold together with 95% confidence'
    """
    result = result_in(result)
    drawing = drawing_of(result)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=drawing.size(result), layout="constrained").add_subplot()
    drawing.draw(result, ax)
    return ax


def figure_of(result: Any, *, is_for_phone: bool = False) -> "Figure":
    """Draw a figure that needs no display and leaves pyplot's state alone."""
    from matplotlib.figure import Figure

    drawing = drawing_of(result)
    width, height = drawing.size(result)
    figure = Figure(figsize=(NARROW if is_for_phone else width, height), layout="constrained")
    drawing.draw(result, figure.add_subplot())
    if is_for_phone:
        # Panels stand one under another, each with its legend below, and the axes that they replace hold nothing.
        n_panels = max(1, len(figure.axes) - 1)
        figure.set_figheight(max(height + 0.8 * n_panels, 3.6 * n_panels))
        for ax in figure.axes:
            ax.title.set(wrap=True, fontsize=10)
    return figure


def check_plot_format(path: PathLike | None) -> None:
    """Refuse, before any long work, a format that a plot cannot be saved in."""
    if path is not None:
        _format(path)


def rendered(figure: "Figure", file_format: str) -> bytes:
    """The figure as "png", "svg" or "pdf"."""
    from matplotlib import rc_context

    content = io.BytesIO()
    with rc_context({"svg.hashsalt": "errbound"}), warnings.catch_warnings():
        # A character that the font lacks is drawn as a box, which says enough.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure.savefig(content, format=file_format, dpi=150, metadata=_METADATA[file_format])
    return content.getvalue()


def save_plot(result: Any, path: PathLike) -> None:
    """Write the plot atomically, in the format that the name ends with."""
    write_atomically(path, rendered(figure_of(result), _format(path)))


def _format(path: PathLike) -> str:
    file_format = Path(path).suffix.lower().removeprefix(".") or "png"
    if file_format not in _METADATA:
        raise InputError(f"Cannot save a plot as {quoted(os.fspath(path))}. End the name with .png, .svg or .pdf.")
    return file_format
