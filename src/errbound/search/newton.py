"""The compiled arithmetic of one label's logistic total: fitting it, and forecasting what a change would gain."""

import math

import numpy as np
from numpy.typing import NDArray

from errbound.search.scans import Singles
from errbound.support.arrays import Numbers
from errbound.support.compilation import lean_kernel, part_of_kernel, summing_part

# These are here and not in `tuning`, because Numba's cache notices a change only in the kernel's own file.

# Enough to keep the intercept finite when a label has all the rows or none.
_INTERCEPT_RIDGE = 0.01
# Fits start from a forecast, so a few steps do, and the next move carries on from them.
_MAX_STEPS = 6
# Forecast weights with more than this multiple of the last loss have overshot, so the cautious ones are tried too.
_HOPEFUL_LOSS = 1.05
# A step promises half its decrement, in nats. Below this, that is too little to change which feature wins.
_SETTLED_DECREMENT = 0.1
# A step that raises the loss is cut by this factor, down to this share. Each try costs a pass over the rows.
_STEP_FALL, _LEAST_STEP = 0.3, 0.01
# A step is the last if its decrement is under this share of the loss, and it gains this share of the decrement. The
# loss is then nearly quadratic, which saves working out the curvature again.
_SHORT_STEP, _AS_FORECAST = 0.01, 0.4
# The share of the price that a move must be worth, so that no refit goes on swapping near equals.
_LEAST_WORTH = 0.05
# A swap may cost nothing more. Its gain is rated as if it cost this, so that the next price stays finite.
_LEAST_EXTRA_COST = 0.5
# Shares of a feature's own curvature that cover single-precision rounding, which could make a near copy singular.
_DIAGONAL_MARGIN, _LEAST_NOVELTY = 1e-5, 1e-4
# These keep a quotient finite, and a row's curvature above 0.
_LEAST_PIVOT, _MOST_MARGIN = 1e-9, 30
# Rows summed in single precision at a time: few enough to stay in the cache, and to lose no digits that matter.
_BLOCK = 512


@summing_part
def _products(
    left: Singles, right: Singles, scale: Singles, lower_only: bool, products: Numbers, scaled: Singles
) -> None:
    """Write the sum over rows of left[i] * right[j] * scale, for every i and j, or only for j <= i.

    `products` needs three spare columns, and `scaled` is room for a block.
    """
    for i in range(len(products)):
        for j in range(products.shape[1]):
            products[i, j] = 0.0
    for start in range(0, len(scale), _BLOCK):
        stop = min(start + _BLOCK, len(scale))
        factors = scale[start:stop]
        for i in range(len(left)):
            own = left[i, start:stop]
            for row in range(len(own)):
                scaled[row] = own[row] * factors[row]
            last = i if lower_only else len(right) - 1
            for j in range(0, last + 1, 4):
                first, second = right[j, start:stop], right[min(j + 1, last), start:stop]
                third, fourth = right[min(j + 2, last), start:stop], right[min(j + 3, last), start:stop]
                a = b = c = d = np.float32(0)
                for row in range(len(own)):
                    a += scaled[row] * first[row]
                    b += scaled[row] * second[row]
                    c += scaled[row] * third[row]
                    d += scaled[row] * fourth[row]
                products[i, j] += a
                products[i, j + 1] += b
                products[i, j + 2] += c
                products[i, j + 3] += d


@summing_part
def _dot(left: NDArray[np.floating], right: NDArray[np.floating]) -> float:
    total = 0.0
    for place in range(len(left)):
        total += left[place] * right[place]
    return total


@part_of_kernel
def _invert(matrix: Numbers) -> None:
    """Gauss-Jordan elimination in place, which needs no pivoting on a positive definite matrix."""
    size = len(matrix)
    for pivot in range(size):
        scale, matrix[pivot, pivot] = 1 / max(matrix[pivot, pivot], _LEAST_PIVOT), 1.0
        for j in range(size):
            matrix[pivot, j] *= scale
        for i in range(size):
            if i != pivot:
                factor, matrix[i, pivot] = matrix[i, pivot], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[pivot, j]


@part_of_kernel
def _evaluate(design: Singles, weights: Numbers, rows: Singles, ridge: float, slopes: Singles) -> float:
    """The penalised loss. Writes each row's residual and curvature to `slopes`."""
    targets, row_weights, rivals = rows[0], rows[1], rows[2]
    margins, loss = slopes[0], 0.0
    for row in range(len(margins)):
        margins[row] = -rivals[row]
    for feature in range(len(weights)):
        weight, column = np.float32(weights[feature]), design[feature]
        loss += 0.5 * (ridge if feature else _INTERCEPT_RIDGE) * weights[feature] ** 2
        for row in range(len(margins)):
            margins[row] += weight * column[row]
    one = np.float32(1)
    for row in range(len(margins)):
        margin = margins[row]
        odds = math.exp(-min(abs(margin), np.float32(_MOST_MARGIN)))
        larger = one / (one + odds)
        loss += row_weights[row] * (max(margin, np.float32(0)) - targets[row] * margin - math.log(larger))
        slopes[0, row] = row_weights[row] * (targets[row] - (larger if margin > 0 else odds * larger))
        slopes[1, row] = row_weights[row] * odds * larger * larger
    return loss


def fit_weights(
    design: Singles, hopeful: Numbers, cautious: Numbers, loss_before: float, rows: Singles, ridge: float
) -> tuple[Numbers, Numbers, Numbers, Singles, float]:
    """Fit by Newton's method from the `hopeful` weights or, if much worse than `loss_before`, the `cautious` ones.

    `design` has a row for each feature. `rows` holds the targets, the row weights and the rival labels' log odds.
    Returns the weights, their covariance, the gradient towards a lower loss, the slopes and the loss. The curvatures
    among the slopes are those that the covariance came from, which may be one short step old.
    """
    size, n_rows = design.shape
    vectors, slopes = np.array([hopeful, cautious, hopeful, hopeful]), np.empty((2, 2, n_rows), np.float32)
    covariance, room = np.empty((size, size)), (np.empty((size, size + 3)), np.empty(_BLOCK, np.float32))
    own, loss = _fit(design, loss_before, rows, ridge, vectors, slopes, covariance, *room)
    return vectors[own], covariance, vectors[2], slopes[own], loss


@lean_kernel
def _fit(
    design: Singles,
    loss_before: float,
    rows: Singles,
    ridge: float,
    vectors: Numbers,
    both_slopes: Singles,
    covariance: Numbers,
    products: Numbers,
    scaled: Singles,
) -> tuple[int, float]:
    """Take Newton's steps, with two `vectors` in turn as the weights and a trial. Returns which won, and its loss."""
    size, n_rows, own = design.shape[0], design.shape[1], 0
    weights, trial, gradient, step = vectors[0], vectors[1], vectors[2], vectors[3]
    slopes, trial_slopes = both_slopes[0], both_slopes[1]
    loss = _evaluate(design, weights, rows, ridge, slopes)
    if not loss < _HOPEFUL_LOSS * loss_before:
        trial_loss = _evaluate(design, trial, rows, ridge, trial_slopes)
        if not loss < trial_loss:
            own, loss = 1, trial_loss

    is_last = False
    for n_steps in range(_MAX_STEPS + 1):
        weights, trial, slopes, trial_slopes = vectors[own], vectors[1 - own], both_slopes[own], both_slopes[1 - own]
        for i in range(size):
            gradient[i] = _dot(design[i], slopes[0]) - (ridge if i else _INTERCEPT_RIDGE) * weights[i]
        if is_last:
            break
        _products(design, design, slopes[1], size > 0, products, scaled)
        for i in range(size):
            for j in range(i):
                covariance[i, j] = covariance[j, i] = products[i, j]
            covariance[i, i] = products[i, i] * (1 + _DIAGONAL_MARGIN) + (ridge if i else _INTERCEPT_RIDGE)
        _invert(covariance)
        for i in range(size):
            step[i] = _dot(covariance[i], gradient)
        decrement = _dot(step, gradient)
        if n_steps == _MAX_STEPS or decrement < _SETTLED_DECREMENT:
            break
        share, trial_loss = 1.0, math.inf
        while share > _LEAST_STEP and not trial_loss < loss:
            for i in range(size):
                trial[i] = weights[i] + share * step[i]
            trial_loss = _evaluate(design, trial, rows, ridge, trial_slopes)
            share *= _STEP_FALL
        if not trial_loss < loss:
            break
        is_last = decrement < _SHORT_STEP * loss and loss - trial_loss > _AS_FORECAST * decrement
        if is_last:
            for row in range(n_rows):
                trial_slopes[1, row] = slopes[1, row]
        own, loss = 1 - own, trial_loss
    return own, loss


def weigh_offers(
    design: Singles, covariance: Numbers, gradient: Numbers, slopes: Singles, offered: Singles, ridge: float
) -> Numbers:
    """A line for each offered feature: how the present weights would make way for it, its weight, and its novelty."""
    offers, cross = np.empty((len(offered), len(gradient) + 2)), np.empty((len(offered), len(gradient) + 3))
    _weigh(
        design,
        covariance,
        gradient,
        slopes,
        offered,
        ridge,
        offers,
        cross,
        np.empty((1, 4)),
        np.empty(_BLOCK, np.float32),
    )
    return offers


@lean_kernel
def _weigh(
    design: Singles,
    covariance: Numbers,
    gradient: Numbers,
    slopes: Singles,
    offered: Singles,
    ridge: float,
    offers: Numbers,
    cross: Numbers,
    square: Numbers,
    scaled: Singles,
) -> None:
    size = len(gradient)
    # Not a constant, for which Numba would compile the products again.
    never = size < 0
    _products(offered, design, slopes[1], never, cross, scaled)
    for new in range(len(offered)):
        column, shared, along = offered[new : new + 1], cross[new, :size], offers[new, :size]
        for i in range(size):
            along[i] = _dot(covariance[i], shared)
        _products(column, column, slopes[1], never, square, scaled)
        novelty = max(square[0, 0] - _dot(along, shared), _LEAST_NOVELTY * square[0, 0]) + ridge
        offers[new, size] = (_dot(offered[new], slopes[0]) - _dot(along, gradient)) / novelty
        offers[new, size + 1] = novelty


def best_move(
    weights: Numbers,
    covariance: Numbers,
    gradient: Numbers,
    costs: Numbers,
    offers: Numbers,
    offered_costs: Numbers,
    price: float,
) -> tuple[int, int, float, Numbers]:
    """Forecast every addition, removal and swap from the curvature, each with all the weights refitted.

    Returns the offered feature to add (or -1), the feature to drop (or 0, the intercept's place), the best gain for
    its cost, and the forecast weights with the new one last.
    """
    room = np.zeros((4, len(weights) + 1))
    return *_find_move(weights, covariance, gradient, costs, offers, offered_costs, price, room), room[3]


@lean_kernel
def _find_move(
    weights: Numbers,
    covariance: Numbers,
    gradient: Numbers,
    costs: Numbers,
    offers: Numbers,
    offered_costs: Numbers,
    price: float,
    room: Numbers,
) -> tuple[int, int, float]:
    size, settled, along, shifted, forecast = len(weights), room[0], room[1], room[2], room[3]
    for i in range(size):
        settled[i] = weights[i] + _dot(covariance[i], gradient)
    added, dropped, best_worth, best_rate = -1, 0, _LEAST_WORTH * price, 0.0

    for new in range(-1, len(offers)):
        weight, novelty, cost = 0.0, 1.0, 0.0
        if new >= 0:
            along, weight, novelty, cost = offers[new], offers[new, size], offers[new, size + 1], offered_costs[new]
        for i in range(size):
            shifted[i] = settled[i] - weight * along[i]
        for old in range(size):
            variance = covariance[old, old] + along[old] ** 2 / novelty
            gain = 0.5 * (weight**2 * novelty - (shifted[old] ** 2 / variance if old else 0.0))
            extra = cost - costs[old]
            worth = gain - price * extra
            if new >= 0:
                best_rate = max(best_rate, gain / max(extra, _LEAST_EXTRA_COST))
            if worth > best_worth:
                added, dropped, best_worth = new, old, worth
                pull = shifted[old] / variance if old else 0.0
                for i in range(size):
                    forecast[i] = shifted[i] - pull * (covariance[old, i] + along[old] * along[i] / novelty)
                forecast[size] = weight + pull * along[old] / novelty
    return added, dropped, best_rate
