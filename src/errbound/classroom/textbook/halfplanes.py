"""Fewest errors among half-planes, by turning a line about each point.

A half-plane can be tilted and slid, with no label changing, until one point and no other is on its edge. In the best
one that point gains by being inside. So it is enough to try every direction about each such point.
"""

import numpy as np

from errbound.classes.counts import look_at_clock
from errbound.classes.members import Halfspace
from errbound.classroom.textbook.halfspaces import consistent_halfspace
from errbound.classroom.textbook.rows import Doubles, Flags, Places, distinct_rows, gains_by
from errbound.errors import InputError
from errbound.support.compilation import kernel

MOST_PAIRS = 200_000_000
# Between 2^-480 and 2^480, neither a product of two cells nor its rounding error leaves the range of doubles.
_MOST_EXPONENT = 480


@kernel
def _halves(value: float) -> tuple[float, float]:
    stretched = (2.0**27 + 1) * value
    high = stretched - (stretched - value)
    return high, value - high


@kernel
def _add(parts: Doubles, n_parts: int, value: float) -> int:
    """Add exactly to a sum held as non-zero doubles that do not overlap, the largest last."""
    n_kept = 0
    for place in range(n_parts):
        part = parts[place]
        total = value + part
        taken = total - value
        lost = (value - (total - taken)) + (part - taken)
        if lost != 0:
            parts[n_kept] = lost
            n_kept += 1
        value = total
    parts[n_kept] = value
    return n_kept + (value != 0)


@kernel
def _add_product(parts: Doubles, n_parts: int, left: float, right: float) -> int:
    """Dekker's product: the rounded one, and what rounding lost."""
    (left_high, left_low), (right_high, right_low), rounded = _halves(left), _halves(right), left * right
    lost = left_low * right_low - (((rounded - left_high * right_high) - left_low * right_high) - left_high * right_low)
    return _add(parts, _add(parts, n_parts, lost), rounded)


@kernel
def _exact_turn(x: Doubles, y: Doubles, a: int, b: int, c: int) -> float:
    parts, n_parts = np.empty(13), 0
    for start, end in ((a, b), (b, c), (c, a)):
        n_parts = _add_product(parts, _add_product(parts, n_parts, x[start], y[end]), -x[end], y[start])
    return float(parts[n_parts - 1]) if n_parts else 0.0


@kernel
def _is_before(x: Doubles, y: Doubles, pivot: int, first: int, second: int) -> bool:
    """Whether a line that starts upright and turns anticlockwise about the pivot meets one point before another."""
    left, right = (x[first] - x[pivot]) * (y[second] - y[pivot]), (y[first] - y[pivot]) * (x[second] - x[pivot])
    turn = left - right
    if abs(turn) < 2.0**-50 * (abs(left) + abs(right)):
        turn = _exact_turn(x, y, pivot, first, second)
    return bool(turn > 0 if (first > pivot) == (second > pivot) else turn < 0)


@kernel
def _by_angle(x: Doubles, y: Doubles, pivot: int) -> Places:
    """A merge sort of the other points."""
    n = len(x) - 1
    order, merged, width = np.arange(n), np.arange(n), 1
    order[pivot:] += 1
    while width < n:
        for start in range(0, n, 2 * width):
            middle, end = min(start + width, n), min(start + 2 * width, n)
            low, high = start, middle
            for place in range(start, end):
                if low == middle or (high < end and _is_before(x, y, pivot, order[high], order[low])):
                    merged[place], high = order[high], high + 1
                else:
                    merged[place], low = order[low], low + 1
        order, merged, width = merged, order, 2 * width
    return order


@kernel
def _best_about(x: Doubles, y: Doubles, gains: Places, pivot: int) -> tuple[int, Flags]:
    """The greatest gain of a half-plane with the pivot on its edge, and its points. They are sorted by x, then y."""
    order, total = _by_angle(x, y, pivot), gains.sum() - gains[pivot]
    one_side = gains[pivot + 1 :].sum()
    best, best_side, n_passed = max(one_side, total - one_side), one_side, 0
    for place, point in enumerate(order):
        one_side += -gains[point] if point > pivot else gains[point]
        gain = max(one_side, total - one_side)
        if gain > best and (place + 1 == len(order) or _is_before(x, y, pivot, point, order[place + 1])):
            best, best_side, n_passed = gain, one_side, place + 1
    inside = np.arange(len(x)) > pivot
    for point in order[:n_passed]:
        inside[point] = not inside[point]
    if best_side != best:
        inside = ~inside
    inside[pivot] = True
    return best + gains[pivot], inside


def _in_safe_range(values: Doubles) -> Doubles:
    exponents = np.frexp(values[values != 0])[1] if values.any() else np.zeros(1, dtype=np.intc)
    if exponents.max() - exponents.min() >= 2 * _MOST_EXPONENT:
        raise InputError("A column's non-zero cells differ by a factor of over 1e288, which is the limit. Round them.")
    scaled: Doubles = np.ldexp(values, _MOST_EXPONENT - exponents.max())
    return scaled


def _best_side(points: Doubles, gains: Places) -> Flags:
    pivots = np.flatnonzero(gains > 0)
    if len(pivots) * len(points) > MOST_PAIRS:
        raise InputError(
            f"The exact search would pair each of {len(pivots):,} points of the rarer label with all {len(points):,}, "
            f"and the limit is {MOST_PAIRS:,} pairs. Use fewer rows, or the consistent learner for half-spaces."
        )
    x, y = map(_in_safe_range, points.T)
    best, best_inside, perfect = 0, np.zeros(len(points), dtype=np.bool_), gains[pivots].sum()
    for pivot in pivots.tolist():
        look_at_clock.get()()
        gain, inside = _best_about(x, y, gains, pivot)
        if gain > best:
            best, best_inside = gain, inside
        if best == perfect:
            break
    return best_inside


def best_halfplane(points: Doubles, labels: Flags) -> Halfspace:
    """The member of `Halfspaces(2)` with the fewest errors, in time n^2 log n.

    >>> points = np.array([(0.0, 0), (0, 1), (2, 0), (2, 1), (2, 1), (2, 1)])
    >>> print(best_halfplane(points, np.isin(range(6), [2, 3, 4])))
    x1 > 1
    """
    distinct, inverse = distinct_rows(points)
    gains = gains_by(inverse, labels)
    inside = _best_side(distinct, gains) if (gains > 0).sum() <= (gains < 0).sum() else ~_best_side(distinct, -gains)
    # Only the points that are right need to stay so, which leaves room for a wider margin.
    is_right = np.where(inside, gains > 0, gains < 0)
    if not is_right.any():
        return Halfspace((0, 0), -1)
    # Every round adds a point, so these are enough.
    attempt = consistent_halfspace(distinct[is_right], inside[is_right], max_rounds=len(distinct))
    assert attempt.status == "consistent"
    return attempt.hypothesis
