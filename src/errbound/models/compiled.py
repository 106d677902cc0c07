"""Prediction by the large families. Saved files depend on every operation here and on their order.

Only + - * / are used, in an order that is the same for every row, so that a label depends on neither the other rows
nor the machine. A BLAS product or the system's exp would promise neither.
"""

import numpy as np
from numpy.typing import NDArray

from errbound.models.large import Matrix
from errbound.support.arrays import Codes, Numbers
from errbound.support.compilation import kernel

_ROWS_AT_ONCE = 512


@kernel
def tree_totals(
    matrix: Matrix, starts: Numbers, roots: Codes, features: Codes, values: Matrix, rights: Codes
) -> Numbers:
    totals = np.empty((len(matrix), len(starts)))
    nodes, walking = np.empty(_ROWS_AT_ONCE, np.uintp), np.empty(_ROWS_AT_ONCE, np.uintp)
    for first in range(0, len(matrix), _ROWS_AT_ONCE):
        last = min(first + _ROWS_AT_ONCE, len(matrix))
        for row in range(first, last):
            for label in range(len(starts)):
                totals[row, label] = starts[label]
        for root in roots:
            # A level at a time and with no jump, so that the processor can work on many rows at once.
            n_walking = last - first if features[root] >= 0 else 0
            for place in range(last - first):
                nodes[place], walking[place] = root, place
            while n_walking:
                n_left = 0
                for step in range(n_walking):
                    own = walking[step]
                    node, right = nodes[own], np.uintp(rights[nodes[own]])
                    is_first = np.uintp(matrix[np.uintp(first) + own, np.uintp(features[node])] <= values[node])
                    nodes[own] = node = right - (right - node - np.uintp(1)) * is_first
                    walking[np.uintp(n_left)] = own
                    n_left += features[node] >= 0
                n_walking = n_left
            for place in range(last - first):
                totals[first + place, np.uintp(-1 - features[nodes[place]])] += values[nodes[place]]
    return totals


@kernel
def pair_votes(
    matrix: Matrix, vectors: Matrix, gamma: float, weights: Matrix, bounds: NDArray[np.intp], starts: Matrix
) -> tuple[Numbers, Numbers]:
    """For each row and label, the pairs that it wins, and the sum of its margins in all its pairs."""
    n_labels, n_vectors = len(bounds) - 1, vectors.shape[1]
    distances, likeness = np.empty(n_vectors, dtype=np.float32), np.empty(n_vectors)
    votes, margins = np.zeros((len(matrix), n_labels)), np.zeros((len(matrix), n_labels))
    for row in range(len(matrix)):
        distances.fill(0)
        for place in range(len(vectors)):
            value = matrix[row, place]
            for vector in range(n_vectors):
                step = value - vectors[place, vector]
                distances[vector] += step * step
        for vector in range(n_vectors):
            # exp(-gamma distance), as the 256th power of exp(-z).
            z = gamma * distances[vector] / 256
            power = 1 / (1 + z * (1 + z * (1 / 2 + z * (1 / 6))))
            for _ in range(8):
                power *= power
            likeness[vector] = power
        pair = 0
        for first in range(n_labels):
            for second in range(first + 1, n_labels):
                total = np.float64(starts[pair])
                for vector in range(bounds[first], bounds[first + 1]):
                    total += weights[second - 1, vector] * likeness[vector]
                for vector in range(bounds[second], bounds[second + 1]):
                    total += weights[first, vector] * likeness[vector]
                votes[row, first if total > 0 else second] += 1
                margins[row, first] += total
                margins[row, second] -= total
                pair += 1
    return votes, margins
