"""An exact test of r p1 - p2 < g for two independent binomials, and the bounds that inverting it gives.

Outcomes are put in the order of a statistic that rises with the first count and falls with the second. So the chance of
one as low as that observed falls with p1 and rises with p2, and one corner of a cell bounds the whole cell.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from errbound.support.arrays import Numbers
from errbound.tails.binomial import binomial_lower, binomial_upper

Counts = tuple[int, int]
# Gives the least p1 that breaks a claim, for each p2.
Boundary = Callable[[Numbers], Numbers]

N_CELLS = 256
# Each of four limits on the two rates spends a hundredth of the level, and the test itself the rest.
_SHARE_OF_A_LIMIT, _SHARE_OF_TEST = 0.01, 0.96
# Outcomes this close in the statistic tie, and so count against a pass.
_TIE = 1e-11
# This part of the level covers rounding and the outcomes that are too unlikely to sum, with room for `verify`'s own.
_ROOM, _NATS_LEFT_OUT = 1e-6, 20.0
_LEAST_LOG_LEVEL, _MOST_TERMS = -600.0, 1 << 21
# Bounds are found to one part in so many.
GRID = 10**6


def wilson_reach(count: NDArray[np.int64] | int, n: int) -> Numbers:
    """Give how far Wilson's upper limit, at a normal score of root 3, lies above the observed rate."""
    reach: Numbers = (count + 1.5 + np.sqrt(3.0 * count * (n - count) / n + 2.25)) / (n + 3) - count / n
    return reach


class _Rate:
    """Exact limits on one rate, and the counts that any rate between them can give."""

    def __init__(self, counts: Counts, log_level: float) -> None:
        self.k, self.n = counts
        log_end = (log_level + math.log(_SHARE_OF_A_LIMIT)) * (1 + 1e-9)
        self.low, self.high = binomial_lower(*counts, log_end), binomial_upper(*counts, log_end)
        self._nats = _NATS_LEFT_OUT - log_level

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        middle = min(max(0.5, self.low), self.high)
        # By Bernstein's inequality.
        reach = math.sqrt(2 * self.n * middle * (1 - middle) * self._nats) + self._nats
        return np.arange(max(0, int(self.n * self.low - reach)), min(self.n, int(self.n * self.high + reach) + 1) + 1)

    @cached_property
    def _log_ways(self) -> Numbers:
        """The log of each count's binomial coefficient, less a straight line that keeps the sums small."""
        steps = np.log((self.n - self.counts[:-1]) / self.counts[1:]) + math.log(
            (self.k + 0.5) / (self.n - self.k + 0.5)
        )
        return np.append(0.0, steps.cumsum())

    def masses(self, rates: Numbers) -> Numbers:
        """Give a row of chances for each rate. They are scaled to sum to 1, which can only raise them."""
        with np.errstate(divide="ignore"):
            tilts = (np.log(rates) - np.log1p(-rates)).clip(-800, 800)
        tilts -= math.log((self.k + 0.5) / (self.n - self.k + 0.5))
        logs = self._log_ways + tilts[:, None] * (self.counts - self.k)
        masses: Numbers = np.exp(logs - logs.max(axis=1, keepdims=True))
        masses /= masses.sum(axis=1, keepdims=True)
        return masses


class DifferenceTest:
    """The test of two counts, each (k, n) with n > 0, at the level exp(`log_level`). The statistic uses `ratio`.

    >>> DifferenceTest((160, 200), (150, 200), math.log(0.05)).gap_upper()
    0.120721
    """

    def __init__(self, first: Counts, second: Counts, log_level: float, ratio: float = 1.0) -> None:
        self._first, self._second, self._ratio = _Rate(first, log_level), _Rate(second, log_level), ratio
        self._allowed = _SHARE_OF_TEST * (1 - _ROOM) * math.exp(log_level) * (log_level > _LEAST_LOG_LEVEL)
        self._ends = np.linspace(self._second.low, self._second.high, N_CELLS + 1)

    def gap_upper(self, least: float = -1.0) -> float:
        """Find the least g that passes with r = 1, or `least` if that does."""
        return self._least(lambda step: lambda p2: p2 + step / GRID, round(least * GRID), GRID) / GRID

    def ratio_lower(self, most: float = 1.0) -> float:
        """Find the greatest r that passes with g = 0, and so is under p2 / p1, or `most` if that does."""
        return 0.0 - self._least(lambda step: lambda p2: p2 / (-step / GRID), -round(most * GRID), 0) / GRID

    def ratio_upper(self) -> float:
        """Find the least q up to 1 that passes with r = 1 / q and g = 0, and so is over p1 / p2."""
        return self._least(lambda step: lambda p2: p2 * (step / GRID), 0, GRID) / GRID

    def _least(self, boundary: Callable[[int], Boundary], low: int, high: int) -> int:
        """Find the least step that passes. The `high` one claims nothing. Each round settles the worst cell left."""

        def settled(cell: NDArray[np.int64]) -> int:
            def passes(step: int) -> bool:
                return bool(self._chances(boundary(step), cell, cell + 1)[0] < self._allowed)

            return low if low == high or passes(low) else low + bisect_left(range(low, high), True, key=passes)

        # Far from the answer all cells fail alike, so the middle one comes first.
        cells, low = np.arange(N_CELLS), settled(np.array([N_CELLS // 2]))
        while low < high and len(cells := self._failing(boundary(low), cells)):
            low = max(low + 1, settled(cells[:1]))
        return low

    def _failing(self, boundary: Boundary, cells: NDArray[np.int64]) -> NDArray[np.int64]:
        """List those of the cells that do not pass, the worst first. A run of cells is tried as one, which is quick."""
        for width in (N_CELLS, 32, 8, 1):
            starts, places = np.unique(cells // width * width, return_inverse=True)
            chances = self._chances(boundary, starts, starts + width)[places]
            cells, chances = cells[chances >= self._allowed], chances[chances >= self._allowed]
        return cells[np.argsort(-chances, kind="stable")]

    def _chances(self, boundary: Boundary, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> Numbers:
        """Bound the p-value in each run of cells. It is -1 where no rates within the limits break the claim."""
        firsts = boundary(self._ends[starts]) * (1 - 1e-15) - 1e-16
        chances, places = np.full(len(starts), -1.0), np.flatnonzero(firsts <= self._first.high)
        size = len(places) and max(1, _MOST_TERMS // max(len(self._first.counts), len(self._second.counts)))
        for part in (places[start : start + size] for start in range(0, len(places), size or 1)):
            below = self._first.masses(firsts[part].clip(self._first.low)).cumsum(axis=1)[:, self._n_below - 1]
            chances[part] = (below * self._second.masses(self._ends[stops[part]])) @ (self._n_below > 0)
        return chances

    @cached_property
    def _n_below(self) -> NDArray[np.int64]:
        """For each of the second's counts, how many of the first's give a statistic as low as that observed."""
        first, second = self._first, self._second
        own, other = self._ratio * wilson_reach(first.counts, first.n), wilson_reach(second.n - second.counts, second.n)

        def statistic(i: NDArray[np.int64], j: NDArray[np.int64]) -> Numbers:
            rates = self._ratio * first.counts[i] / first.n - second.counts[j] / second.n
            return np.asarray(rates + np.hypot(own[i], other[j]))

        seen, every = statistic(first.k - first.counts[0], second.k - second.counts[0]), np.arange(len(other))
        low, high = np.zeros(len(other), np.int64), np.full(len(other), len(own))
        while (is_open := low < high).any():
            middle = np.minimum((low + high) // 2, len(own) - 1)
            is_low = statistic(middle, every) <= seen + _TIE * max(1.0, self._ratio)
            low, high = np.where(is_open & is_low, middle + 1, low), np.where(is_open & ~is_low, middle, high)
        return low
