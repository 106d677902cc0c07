"""The view and the plot of a certificate that has no model."""

from dataclasses import replace
from typing import TYPE_CHECKING

from errbound.report.claim_plots import plot_check
from errbound.report.figures import sized
from errbound.report.requests import share_text
from errbound.report.signoff import check_view
from errbound.report.view import View
from errbound.signoff.saving import as_check
from errbound.storage.saved_check import SavedCheck
from errbound.support.text import printable, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def saved_check_view(saved: SavedCheck) -> View:
    view, columns = check_view(as_check(saved)), saved.columns
    parts = [
        ("truth", columns.truth),
        ("pred" if columns.kind == "number" else columns.kind, columns.model if columns.has_points else None),
    ]
    parts += [(part, name) for part in ("lower", "upper", "by") for name in getattr(columns, part)]
    parts += [(part, getattr(columns, part)) for part in ("confidence", "judge", "group")]
    about = [("Columns", ", ".join(f"{quoted(name)} as {part}" for part, name in parts if name is not None))]
    if saved.estimator is not None:
        about.insert(0, ("Model", f"{printable(saved.estimator)}, which this file does not hold"))
    if saved.run is not None:
        about.append(("Run", f"{saved.run.number} on these rows, with {share_text(saved.run)}"))
    return replace(view, title="Certificate for a model", facts=[*view.facts, *about])


@sized(lambda saved: plot_check.size(as_check(saved)))
def plot_saved_check(saved: SavedCheck, ax: "Axes") -> None:
    plot_check.draw(as_check(saved), ax)
