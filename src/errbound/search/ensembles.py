"""Gradient boosting, and forests of extremely randomised trees."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from errbound.models.families import Model
from errbound.models.large import MOST_NODES, Boosting, Ensemble, Forest, Inputs, packed
from errbound.search import tuning
from errbound.search.inputs import BinnedInputs, choose_inputs, constant_if_unlearnable
from errbound.search.random_trees import grow_tree
from errbound.search.training import Training
from errbound.support.arrays import Codes, Numbers
from errbound.tables.split import position_keys

SomeEnsemble = TypeVar("SomeEnsemble", bound=Ensemble)

# Beyond any real total, and still finite in single precision.
_HUGE = 1e30


class Grower:
    """Grows trees, and keeps them. A leaf's line has -1 - its label, and then its amount."""

    def __init__(self, training: Training, inputs: Inputs, depth: int, fewest: int, ridge: float) -> None:
        self._inputs, self._binned = inputs, BinnedInputs.of(training, inputs)
        n_tried = max(tuning.FEWEST_TRIED, math.ceil(tuning.SHARE_TRIED * len(self._binned.n_bins)))
        self._limits, self._luck = (depth, fewest, n_tried, ridge), np.ones(1, np.uint64)
        self.trees: list[Numbers] = []
        self.values = np.empty(training.rows.n_rows)

    def grow(self, slopes: Numbers, channels: Codes, n_channels: int) -> Numbers:
        binned = self._binned
        lines = (binned.by_column, binned.n_bins, binned.is_single, binned.directions)
        self.trees.append(grow_tree(*lines, slopes, channels, n_channels, self._limits, self._luck, self.values))
        return self.trees[-1]

    def ensemble(self, kind: type[SomeEnsemble], starts: Numbers, most: int) -> SomeEnsemble:
        ends = np.cumsum([len(tree) for tree in self.trees[:most]])
        ends = ends[: max(1, int(np.searchsorted(ends, MOST_NODES, side="right")))]
        roots, (columns, numbers, seconds) = np.append(0, ends[:-1]), np.concatenate(self.trees[: len(ends)]).T
        features, is_branch, exact = columns.astype(np.intp), columns >= 0, numbers.copy()
        cuts = features[is_branch], numbers[is_branch].astype(np.intp)
        features[is_branch], exact[is_branch] = self._binned.places[cuts], self._binned.thresholds[cuts]
        rights, values = np.where(is_branch, seconds + np.repeat(roots, ends - roots), 0), exact.astype(np.float32)
        # Inputs are single precision too, so a threshold rounded down parts them as the exact one did.
        values = np.where(is_branch & (values > exact), np.nextafter(values, np.float32(-np.inf)), values)
        arrays = (packed(roots, "<i4"), packed(features, "<i4"), packed(values, "<f4"), packed(rights, "<i4"))
        return kind(self._inputs, tuple(starts.tolist()), *arrays)


def learn_boosting(training: Training, sizes: Sequence[int], *, depth: int, n_rounds: int, rate: float) -> list[Model]:
    """Learn gradient-boosted trees, and give the ensemble at each of several stages, whatever the `sizes`."""
    inputs = choose_inputs(training)
    if constant := constant_if_unlearnable(training, inputs):
        return [constant] * len(tuning.SHARES_OF_ROUNDS)
    present, places = np.unique(training.labels, return_inverse=True)
    scored = range(len(present) == 2, len(present))
    affordable = max(tuning.LEAST_ROUNDS, min(n_rounds, tuning.MOST_BOOSTED_TREES // len(scored)))
    rate, stakes = min(tuning.MOST_LEARNING_RATE, rate * n_rounds / affordable), training.stakes
    if training.is_pilot:
        haste = min(1 / tuning.SHARE_OF_PILOT, tuning.MOST_LEARNING_RATE / rate)
        affordable, rate = math.ceil(affordable / haste), rate * haste
    shares = np.bincount(places, stakes) + tuning.LABEL_PSEUDOCOUNT
    # A label that these rows lack is never predicted.
    starts = np.full(training.n_labels, -_HUGE)
    starts[present] = np.log(shares / shares[0])

    n_rows, grower = len(places), Grower(training, inputs, depth, 2, tuning.BOOSTING_RIDGE)
    totals, is_own = np.repeat(starts[present, None], n_rows, axis=1), places == np.arange(len(present))[:, None]
    luck, channels = position_keys(0, np.arange(2 * n_rows)) / 2.0**64, np.zeros(n_rows, np.int32)
    slopes = np.empty((n_rows, 2))
    for _ in range(affordable):
        chances = np.exp(totals - totals.max(axis=0))
        chances /= chances.sum(axis=0)
        for place in scored:
            residuals = is_own[place] - chances[place]
            # Each tree learns from a sample that favours the hard rows, in which an easy one stands for its like.
            need = np.abs(residuals) + tuning.LEAST_NEED
            odds = np.minimum(need * (tuning.SHARE_TEACHING / need.mean()), tuning.MOST_TEACHING)
            weights = stakes / odds * (luck[int(luck[len(grower.trees) % len(luck)] * n_rows) :][:n_rows] < odds)
            slopes[:, 0] = residuals * weights
            slopes[:, 1] = (chances[place] * (1 - chances[place]) + tuning.LEAST_CURVATURE) * weights
            tree = grower.grow(slopes, channels, 1)
            is_leaf = tree[:, 0] < 0
            tree[is_leaf, 0], tree[is_leaf, 1] = -1 - present[place], rate * tree[is_leaf, 2]
            totals[place] += rate * grower.values
    stages = (len(scored) * max(1, round(share * affordable)) for share in tuning.SHARES_OF_ROUNDS)
    return [grower.ensemble(Boosting, starts, n_trees) for n_trees in stages]


def learn_forest(training: Training, sizes: Sequence[int], *, n_trees: int, fewest: int) -> list[Model]:
    """Learn one forest, whatever the `sizes`. A node is cut only if it has `fewest` rows.

    Most leaves hold one label however the rows are weighted, so the objective weighs the votes instead.
    """
    inputs = choose_inputs(training)
    if constant := constant_if_unlearnable(training, inputs):
        return [constant]
    # Keeps the nodes within the limit, however noisy the labels are.
    fewest += 4 * training.rows.n_rows * n_trees // MOST_NODES
    grower, pulls = Grower(training, inputs, tuning.FOREST_DEPTH, fewest, 0.0), training.label_weights
    slopes = np.column_stack([training.weights] * 2)
    n_grown = math.ceil(n_trees * tuning.SHARE_OF_PILOT) if training.is_pilot else n_trees
    pulls = pulls * (n_trees / n_grown)
    for _ in range(n_grown):
        tree = grower.grow(slopes, training.labels, training.n_labels)
        leaves = tree[is_leaf := tree[:, 0] < 0]
        if training.n_labels == 2:
            leads = leaves[:, 2] * pulls[1] - (1 - leaves[:, 2]) * pulls[0]
            leaves[:, 0], leaves[:, 1] = -1 - (leads > 0), np.abs(leads)
        else:
            leaves[:, 1] *= pulls[(-1 - leaves[:, 0]).astype(np.intp)]
        tree[is_leaf] = leaves
    return [grower.ensemble(Forest, np.zeros(training.n_labels), n_trees)]
