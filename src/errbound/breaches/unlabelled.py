"""Rows with no label that are unlike those with one, as when only the flagged ones were reviewed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from errbound.breaches.survey import beyond_chance, is_missing, is_ordered, surprise

_PERCENTILES, _MOST_CATEGORIES = np.array([5, 25, 50, 75, 95]), 8


def find_unlike_column(labelled: Mapping[str, NDArray[Any]], unlabelled: Mapping[str, NDArray[Any]]) -> str | None:
    """Name the column, as in a `Survey`, in which the two kinds of row differ most, if that is beyond chance."""
    nats = {name: _surprises(labelled[name], cells) for name, cells in unlabelled.items()}
    name = max(nats, key=lambda name: max(nats[name]), default=None)
    return name if name is not None and max(nats[name]) > beyond_chance(sum(map(len, nats.values()))) else None


def _surprises(labelled: NDArray[Any], unlabelled: NDArray[Any]) -> list[float]:
    cells = np.append(labelled, unlabelled)
    sides = [is_missing(cells)]
    if not is_ordered(cells):
        values, counts = np.unique(cells, return_counts=True)
        sides += [cells == value for value in values[np.argsort(-counts)][:_MOST_CATEGORIES]]
    elif len(present := np.sort(cells[~sides[0]])):
        sides += [cells <= cut for cut in np.unique(present[len(present) * _PERCENTILES // 100])]
        sides.append(cells == present[-1])
    n = len(labelled)
    return [float(surprise(side[:n].sum(), n, side[n:].sum(), len(unlabelled))) for side in sides]
