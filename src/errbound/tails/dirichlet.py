"""The tail and the quantile behind Gaffke's bound on a mean.

Both are of D_0 largest + D_1 x_1 + ... + D_n x_n, where D is uniform on the simplex and the x are the draws, given as
values with counts. NumPy is loaded only if the draws take two or more values below `largest`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from errbound.tails.binomial import log_cdf_and_slope

# Added to every log tail, beyond its own errors, so that `verify` can confirm a bound with an enclosure of its own.
_ROOM, _RELATIVE_ROOM = 1e-10, 1e-12


@dataclass(frozen=True)
class _Sum:
    """A sum that is not constant. Inside its range, `inner_tail` bounds ln P(sum > limit) and estimates its fall."""

    least: float
    largest: float
    mean: float
    deviation: float
    inner_tail: Callable[[float], tuple[float, float]]

    def tail(self, limit: float) -> tuple[float, float]:
        log_tail, fall = self.inner_tail(limit)
        return min(0.0, log_tail * (1.0 - _RELATIVE_ROOM) + _ROOM), fall


def _two_values(least: float, largest: float, n_largest: int, n: int) -> _Sum:
    """The sum for draws of two values. It is a beta variable, stretched, so its tail is binomial."""
    width, share = largest - least, (n_largest + 1) / (n + 1)

    def tail(limit: float) -> tuple[float, float]:
        p, q = (limit - least) / width, max((largest - limit) / width, 1e-300)
        if p < 1e-300:
            return 0.0, 0.0
        log_cdf, slope = log_cdf_and_slope(float(n_largest), float(n), p, q)
        # The rounding of p, q and their products with n acts like a small shift in the logit.
        return log_cdf * (1.0 - 1e-12) + 4e-15 * slope, slope / p / q / width

    return _Sum(least, largest, least + width * share, width * math.sqrt(share * (1.0 - share) / (n + 2)), tail)


def _many_values(values: Sequence[float], counts: Sequence[int], largest: float) -> _Sum:
    """The sum for any draws. As D is exponentials E over their total, it is above a limit if sum (x - limit) E > 0."""
    import numpy as np

    from errbound.tails.gamma_sum import log_chance_positive

    given = np.append(np.asarray(counts, dtype=float), 1.0)
    # Sorting and merging makes the result depend on the draws alone, to the last bit.
    points, places = np.unique(np.append(np.asarray(values, dtype=float), largest)[given > 0], return_inverse=True)
    shapes = np.bincount(places, given[given > 0]).astype(float)
    least, n = float(points[0]), float(shapes.sum()) - 1.0
    width = largest - least
    shares = (points - least) / width
    share = float(shares @ shapes) / (n + 1.0)

    def tail(limit: float) -> tuple[float, float]:
        with np.errstate(over="ignore", under="ignore"):
            log_tail, hazard = log_chance_positive((points - limit) / (largest - limit), shapes)
        return log_tail, n * hazard / (largest - limit)

    deviation = math.sqrt((shares - share) ** 2 @ shapes / (n + 1.0) / (n + 2.0))
    return _Sum(least, largest, least + width * share, width * deviation, tail)


def _sum_of(values: Sequence[float], counts: Sequence[int], largest: float) -> _Sum | None:
    """The sum for these draws, or None if it is always `largest`."""
    least, n_least = largest, 0
    for value, count in zip(values, counts, strict=True):
        if count and value < largest:
            if n_least and value != least:
                return _many_values(values, counts, largest)
            least, n_least = float(value), n_least + int(count)
    n = int(sum(counts))
    return _two_values(least, largest, n - n_least, n) if n_least else None


def mean_log_tail(values: Sequence[float], counts: Sequence[int], largest: float, limit: float) -> float:
    """ln P(sum > limit), rounded up by about 1e-10, and by a shift in the limit of about 1e-13 of the values' spread.

    >>> round(math.exp(mean_log_tail([0, 0.5], [1, 1], 1, 0.75)), 6)
    0.125
    """
    if limit >= largest:
        return -math.inf
    total = _sum_of(values, counts, float(largest))
    return total.tail(float(limit))[0] if total and limit > total.least else 0.0


def mean_upper(values: Sequence[float], counts: Sequence[int], largest: float, log_level: float) -> float:
    """The sum's quantile at 1 - exp(log_level), rounded up: a limit at which `mean_log_tail` is at most `log_level`.

    >>> round(mean_upper([0, 1, 10], [1880, 90, 30], 10, math.log(0.05)), 6)
    0.248239
    """
    largest = float(largest)
    if (total := _sum_of(values, counts, largest)) is None:
        return largest
    low, high = total.least, largest
    # Closer to `largest` than this, the tail is bounded too loosely to be worth a search.
    nearest = min(largest - 1e-130 * (largest - low), math.nextafter(largest, -math.inf))
    depth = math.sqrt(max(0.0, -2.0 * log_level))
    limit = min(total.mean + (depth - 1.18) * total.deviation, 0.5 * (total.mean + largest))
    # Newton's method on sqrt(-ln P) against ln(largest - limit), inside a bracket whose upper end is always safe.
    for _ in range(200):
        if not low < limit < high:
            limit = low + 0.5 * (high - low)
        if low >= nearest or not low < limit < high:
            break
        log_tail, fall = total.tail(limit)
        is_safe = log_tail <= log_level
        low, high = (low, limit) if is_safe else (limit, high)
        if not (log_tail < 0.0 and 0.0 < fall < math.inf):
            continue
        gap, reached = largest - limit, math.sqrt(-2.0 * log_tail)
        step = (depth - reached) * reached / fall
        tolerance = max(_ROOM / fall, 1e-13 * min(gap, limit - total.least), math.ulp(limit))
        if is_safe and -step <= tolerance:
            break
        # Aiming a little past the root makes the last step land on its safe side.
        shrink = min(700.0, -(step + 0.5 * tolerance) / gap)
        limit = limit - gap * math.expm1(shrink) if shrink > -1.0 else largest - gap * math.exp(shrink)
        if not is_safe:
            limit = min(max(limit, math.nextafter(low, math.inf)), nearest)
    return high
