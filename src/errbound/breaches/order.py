"""Rows whose order is not that of independent draws: drift along a table, and sorting."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from errbound.breaches.columns import are_sorted
from errbound.breaches.survey import Breach, Survey, beyond_chance, is_ordered, surprise
from errbound.support.text import percent, quoted
from errbound.tables.split import position_keys

_N_STRETCHES = 20
_MOST_LABELS_FOLLOWED = 20
# With many rows, a change too small to matter is still beyond chance. One rate must be this many times the other.
_LEAST_RATIO = 1.25
_ADVICE = (
    "If the rows are in order of time, the latest say most about the future: judge on those alone, as fit --time "
    "does. If they were only sorted, no harm is done."
)
_ADVICE_BY_TIME = (
    "The latest rows do not refute the guarantee, but look at the results by period, and check the model often."
)


def find_drift(
    target: str | None,
    labels: NDArray[np.integer],
    label_names: Sequence[str],
    losses: dict[str, NDArray[Any]],
    *,
    is_judged_period: bool = False,
) -> list[Breach]:
    """Find a stretch of the rows in which the labels, or else the first of the `losses`, have an unusual rate.

    `losses` are from 0 to 1, each under a phrase that names it. With no `target`, the labels are all alike. The
    rows of a judged period are known to be in order of time.
    """
    if are_sorted(labels) and not is_judged_period:
        # Sorted by label, which says nothing of time.
        return []
    series = _label_shares(target or "", labels, label_names) | losses
    for subject, values in series.items():
        steps = np.diff(values.astype(np.float64))
        is_sorted = not steps.any() if is_judged_period else (steps >= 0).all() or (steps <= 0).all()
        if not is_sorted and (change := _largest_change(values, len(series))):
            rows, advice = ("rows of the judged period", _ADVICE_BY_TIME) if is_judged_period else ("rows", _ADVICE)
            return [Breach(f"{subject} drifts along the {rows}: {change}. {advice}")]
    return []


def drift_along(survey: Survey, name: str, mistakes: NDArray[np.bool_] | None = None) -> str | None:
    """Say how the labels, or else a model's `mistakes`, change along a column of dates or numbers, if they do."""
    cells = survey.columns[name]
    # Rows of one day go in random order, or a table that is sorted by label would seem to drift within each day.
    order = np.lexsort((position_keys(0, np.arange(survey.n_rows)), cells))[: np.count_nonzero(~np.isnan(cells))]
    if mistakes is None:
        series = _label_shares(survey.target, survey.labels[order], survey.label_names)
    else:
        series = {"The model's error": mistakes[order]}
    for subject, values in series.items():
        if change := _largest_change(values, len(series)):
            return f"{subject} drifts along column {quoted(name)}: {change}"
    return None


def _label_shares(target: str, labels: NDArray[np.integer], names: Sequence[str]) -> dict[str, NDArray[Any]]:
    present, counts = np.unique(labels, return_counts=True)
    followed = [label for label in present[np.argsort(-counts)][:_MOST_LABELS_FOLLOWED].tolist() if label >= 0]
    # Of two classes, the rarer says it all.
    return {
        f"The share of {quoted(names[label])} in column {quoted(target)}": labels == label
        for label in followed[len(followed) <= 2 :]
    }


def _largest_change(values: NDArray[Any], n_series: int) -> str | None:
    n_rows = len(values)
    cuts = np.arange(_N_STRETCHES + 1) * n_rows // _N_STRETCHES
    totals = np.append(0, np.cumsum(values))[cuts]
    starts, stops = np.triu_indices(_N_STRETCHES + 1, 1)
    n_inside, hits = cuts[stops] - cuts[starts], totals[stops] - totals[starts]
    nats = surprise(hits, n_inside, totals[-1] - hits, n_rows - n_inside)
    # A stretch and the rest are equally surprising, so the shorter is named.
    best = int((nats - 1e-6 * n_inside / max(1, n_rows)).argmax())
    if nats[best] < beyond_chance(n_series * len(nats)):
        return None
    inside, outside = hits[best] / n_inside[best], (totals[-1] - hits[best]) / (n_rows - n_inside[best])
    low, high = sorted((inside, outside))
    if high < _LEAST_RATIO * low and 1 - low < _LEAST_RATIO * (1 - high):
        return None
    first, last = (f"{place / _N_STRETCHES:.0%}" for place in (starts[best], stops[best]))
    stretch = f"from {first} to {last} of the way through"
    if starts[best] == 0 or stops[best] == _N_STRETCHES:
        stretch = (
            f"in the {'last' if starts[best] else 'first'} {(stops[best] - starts[best]) / _N_STRETCHES:.0%} of them"
        )
    return f"it is {percent(inside)} {stretch}, and {percent(outside)} in the rest"


def find_sorting(survey: Survey) -> str | None:
    """A column in which one row says much of the next, as in a table that is sorted or in blocks."""
    features = {name: cells for name, cells in survey.columns.items() if survey.identifiers.get(name) != "id"}
    for name, cells in {survey.target: survey.labels, **features}.items():
        values, counts = np.unique(cells, return_counts=True)
        middle = min(int(np.searchsorted(np.cumsum(counts), len(cells) / 2)), len(values) - 2)
        side = cells <= values[middle] if is_ordered(cells) else cells == values[counts.argmax()]
        after, others = side[1:][side[:-1]], side[1:][~side[:-1]]
        if surprise(after.sum(), len(after), others.sum(), len(others)) > beyond_chance(1 + len(features)):
            return name
    return None
