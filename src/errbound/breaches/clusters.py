"""Outcomes that cluster by a repeated value, as the rows of one patient or one question do."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from errbound.support.arrays import Numbers, Positions

_MOST_ROWS_SHUFFLED, _N_SHUFFLES = 20_000, 2_000
# Clustering multiplies the variance of a mean. By less than this, it is too little to matter.
_LEAST_DESIGN_EFFECT = 1.1
# Only a column that stands out by so many standard deviations is worth the shuffles.
_LEAST_DEVIATIONS = 2.5
_MOST_LABELS = 5


def cluster_by(keys: NDArray[Any], outcomes: NDArray[Any]) -> bool:
    """Whether rows with equal `keys` have more alike `outcomes`, which are numbers, than shuffling the rows would give.

    It is a permutation test, so independent rows trip it at most once in 2,000.
    """
    groups = np.unique(keys, return_inverse=True)[1]
    sizes, residuals = np.bincount(groups), outcomes.astype(np.float64)
    if not len(groups) or sizes.max() < 2 or not (residuals := residuals - residuals.mean()).any():
        return False
    variance, n_pairs = float((residuals**2).mean()), float((sizes * (sizes - 1)).sum() / 2)
    least = max(_LEAST_DEVIATIONS * math.sqrt(n_pairs), (_LEAST_DESIGN_EFFECT - 1) * len(groups) / 2)
    if _agreement(groups, residuals) < variance * least:
        return False
    generator = np.random.default_rng(0)
    is_kept = ((sizes > 1) & (generator.random(len(sizes)) * sizes[sizes > 1].sum() < _MOST_ROWS_SHUFFLED))[groups]
    if np.count_nonzero(np.bincount(groups[is_kept])) < min(100, int((sizes > 1).sum())):
        # The groups are few and large, so each gives some of its rows.
        is_kept = generator.random(len(groups)) * len(groups) < _MOST_ROWS_SHUFFLED
    groups = np.unique(groups[is_kept], return_inverse=True)[1]
    seen = _agreement(groups, residuals[is_kept]) - 1e-9
    return all(_agreement(groups, generator.choice(residuals, len(groups), False)) < seen for _ in range(_N_SHUFFLES))


def labels_cluster_by(keys: NDArray[Any], labels: NDArray[np.integer]) -> bool:
    """Whether any of the commonest few labels clusters by these `keys`. Of two, one says it all."""
    present, counts = np.unique(labels, return_counts=True)
    followed = present[np.argsort(-counts)][: 1 if len(present) <= 2 else _MOST_LABELS]
    return any(cluster_by(keys, labels == label) for label in followed)


def design_effect(groups: Positions, values: NDArray[Any]) -> float:
    """How many times more the mean of these numbers would vary than if the rows of a group had nothing in common."""
    residuals = values - values.mean()
    return 1 + 2 * _agreement(groups, residuals) / max(float((residuals**2).sum()), 1e-300)


def _agreement(groups: Positions, residuals: Numbers) -> float:
    """The sum of the products of residuals, over the pairs of rows that share a group."""
    return float((np.bincount(groups, residuals) ** 2).sum() - (residuals**2).sum()) / 2
