"""The exact test of a gap or a ratio, worked afresh. Its limits are confirmed in ball arithmetic.

Its sums have too many terms for that, and are taken in doubles. Their terms are all positive, and the margin is over
ten times what their rounding can come to.
"""

import math
from functools import lru_cache

import numpy as np

from errbound.support.arrays import Numbers
from errbound.verification.ball_arithmetic import binomial_tail_is_small

_CELLS, _MARGIN, _NATS, _MOST_ROWS = 256, 1e-7, 18.0, 10**8


def difference_is_shown(
    first: tuple[int, int], second: tuple[int, int], ordering: float, r: float, g: float, log_level: float
) -> bool:
    """Say whether these counts, each (k, n), show r p1 - p2 < g. The statistic has `ordering` in place of r."""
    if not all(0 <= k <= n and 0 < n <= _MOST_ROWS for k, n in (first, second)):
        return False
    (low1, high1), (low2, high2) = _limits(*first, log_level), _limits(*second, log_level)
    if (low2 + g) / r > high1:
        return True
    ones, twos = _likely(first[1], low1, high1, log_level), _likely(second[1], low2, high2, log_level)
    most = _statistic(first[0], first[1], second[0], second[1], ordering) + 1e-12
    # For each of the second's counts, how many of the first's are as favourable, found one bit at a time.
    n_low = np.zeros(len(twos), np.intp)
    for bit in reversed(range(len(ones).bit_length())):
        tried = np.minimum(n_low + (1 << bit), len(ones))
        n_low = np.where(_statistic(ones[tried - 1], first[1], twos, second[1], ordering) <= most, tried, n_low)
    ends, allowed = np.linspace(low2, high2, _CELLS + 1), math.exp(log_level) * (0.96 - _MARGIN - 4 * math.exp(-_NATS))

    def holds(start: int, stop: int) -> bool:
        if (p1 := (ends[start] + g) / r) > high1:
            return True
        below = np.append(0, _masses(ones, first[1], max(p1, low1)).cumsum())[n_low]
        if below @ _masses(twos, second[1], ends[stop]) < allowed:
            return True
        return stop - start > 1 and holds(start, (start + stop) // 2) and holds((start + stop) // 2, stop)

    return holds(0, _CELLS)


@lru_cache(maxsize=256)
def _limits(k: int, n: int, log_level: float) -> tuple[float, float]:
    return 1 - _upper(n - k, n, log_level) - 2e-16 * (k > 0), _upper(k, n, log_level)


def _upper(k: int, n: int, log_level: float) -> float:
    """Find an exact upper limit at a hundredth of the level. SciPy only suggests it."""
    from scipy.special import betainccinv

    limit, step = 1.0 if k == n else float(np.nan_to_num(betainccinv(k + 1, n - k, math.exp(log_level) / 100))), 1e-13
    while not binomial_tail_is_small(k, n, limit := min(1.0, limit + step), 0.01 * (1 - 1e-15), log_level):
        step *= 4
    return limit


def _likely(n: int, low: float, high: float, log_level: float) -> Numbers:
    """List the counts but for two tails, each of under exp(-_NATS) of the level, by Hoeffding's inequality."""
    reach = math.sqrt(n * (_NATS - log_level) / 2)
    return np.arange(max(0, math.floor(n * low - reach)), min(n, math.ceil(n * high + reach)) + 1, dtype=np.float64)


def _masses(counts: Numbers, n: int, p: float) -> Numbers:
    """Give each count's chance, from the ratios of neighbours. Scaling them to sum to 1 only raises them."""
    if not 0 < p < 1:
        return np.where(counts == (n if p >= 1 else 0), 1.0, 0.0)
    logs = np.append(0, np.log((n - counts[:-1]) * p / (counts[1:] * (1 - p))).cumsum())
    masses: Numbers = np.exp(logs - logs.max())
    masses /= masses.sum()
    return masses


def _statistic(i: Numbers | int, n1: int, j: Numbers | int, n2: int, r: float) -> Numbers:
    def reach(k: Numbers | int, n: int) -> Numbers:
        return np.asarray((k + 1.5 + np.sqrt(3 * k * (1 - k / n) + 2.25)) / (n + 3) - k / n)

    return np.asarray(r * i / n1 - j / n2 + np.sqrt((r * reach(i, n1)) ** 2 + reach(n2 - j, n2) ** 2))
