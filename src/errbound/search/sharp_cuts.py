"""Finding where labels change abruptly between two thresholds of the grid, as at a policy's cut-off.

The grid is too coarse to place such a cut, and a search would patch the missed rows with tests on other columns.
"""

from collections import deque

import numpy as np
from msgspec import structs
from scipy.special import xlogy

from errbound.models.condition import Condition
from errbound.search import tuning
from errbound.search.conjunctions import BinAlgebra
from errbound.search.training import Training
from errbound.search.trees import best_split
from errbound.support.arrays import Numbers, Positions
from errbound.support.digits import shortest_between


def find_sharp_cuts(training: Training) -> dict[str, list[float]]:
    """By column, the thresholds that the grid lacks and that one of a tree's first splits clearly wants."""
    grids = {each.column: each.thresholds for each in training.grid.vocabularies if each.thresholds}
    algebra, waiting = BinAlgebra(training), deque([training.everywhere()])
    cuts: dict[str, list[float]] = {}
    n_splits = 0
    while waiting and n_splits < tuning.SPLITS_SHARPENED:
        found = best_split(training, positions := waiting.popleft(), 1)
        if found is None or found[0] < tuning.SHARP_GAIN:
            continue
        (test,), n_splits = algebra.printable((found[1],)), n_splits + 1
        if (cut := _sharper(training, positions, test, grids.get(test.column, ()))) is not None:
            cuts.setdefault(test.column, []).append(cut)
            test = structs.replace(test, threshold=cut)
        passes = training.holds(test, positions)
        waiting += [positions[passes], positions[~passes]]
    return cuts


def _sharper(training: Training, positions: Positions, test: Condition, grid: tuple[float, ...]) -> float | None:
    """The best cut between the test's neighbours on the grid, unless its own is nearly as good."""
    if test.threshold is None:
        return None
    edges, values = (-np.inf, *grid, np.inf), training.rows.values[test.column][positions]
    place = edges.index(test.threshold)
    is_near = (values > edges[place - 1]) & (values <= edges[place + 1])
    is_low = training.holds(test, positions) == (test.op == "<=")
    near, places = np.unique(values[is_near], return_inverse=True)
    if len(near) < 2:
        return None

    def counts(rows: Positions) -> Numbers:
        return training.label_counts(rows) * training.label_weights

    by_value = np.zeros((len(near), training.n_labels))
    np.add.at(by_value, (places, training.labels[positions[is_near]]), training.stakes[positions[is_near]])
    lows = np.vstack([counts(positions[is_low]), counts(positions[is_low & ~is_near]) + by_value.cumsum(axis=0)[:-1]])
    losses = _entropy(lows) + _entropy(counts(positions) - lows)
    best = int(losses[1:].argmin())
    if losses[0] - losses[1 + best] < max(tuning.SHARP_GAIN, tuning.SHARP_SHARE * losses[0]):
        return None
    return shortest_between(near[best], near[best + 1])


def _entropy(counts: Numbers) -> Numbers:
    """For each row of counts by label, the log-loss of constant chances."""
    counts = counts.clip(min=0)
    totals = counts.sum(axis=1)
    return np.asarray(xlogy(totals, totals) - xlogy(counts, counts).sum(axis=1))
