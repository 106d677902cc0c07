"""A share such as precision where groups are the draws: each has the same weight, spread over its rows."""

import math
from bisect import bisect_left
from collections import Counter
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from errbound.tails.dirichlet import mean_log_tail
from errbound.theorems.arithmetic import float_up

_GRID, _PARTS_OF_A_ROW = 10**6, 1000


class GroupShares(NamedTuple):
    """How many groups had each count, as (wrong rows, counted rows, all rows, groups). Each has a counted row."""

    tallies: tuple[tuple[int, int, int, int], ...]

    @property
    def n_draws(self) -> int:
        return sum(n for *_, n in self.tallies)

    @property
    def mean(self) -> Fraction:
        wrong, counted = (sum(Fraction(each[part] * each[3], each[2]) for each in self.tallies) for part in (0, 1))
        return Fraction(wrong) / counted

    def bound(self, log_level: float, *, upper: bool, leaves_one_out: bool) -> float:
        """Bound the true share by `grouped-share/1`. A lower bound is one on the rows that are right."""
        rows = [(wrong if upper else counted - wrong, counted, size) for wrong, counted, size, _ in self.tallies]

        def passes(step: int) -> bool:
            # Divided by the largest that one can be, each value falls as the share that is claimed rises.
            values = [float_up(Fraction(k * _GRID - step * n, size * (_GRID - step))) for k, n, size in rows]
            counts = [n for *_, n in self.tallies]
            counts[values.index(min(values))] -= leaves_one_out
            return mean_log_tail(values, counts, 1.0, 0.0) <= log_level

        step = bisect_left(range(_GRID), True, key=passes)
        # The nearest double may lie on the wrong side of the step.
        return (
            math.nextafter(step / _GRID, 1) if upper else math.nextafter(1 - step / _GRID - 1e-16 * (step < _GRID), 0)
        )

    def moved(self, n_draws: int, deviations: float) -> "GroupShares":
        """Make about so many groups like these, if their share came out so many standard errors higher."""
        share, n = float(self.mean), self.n_draws
        variance = (
            sum(((wrong - share * counted) / size) ** 2 * each for wrong, counted, size, each in self.tallies) / n
        )
        weight = sum(counted / size * each for _, counted, size, each in self.tallies) / n
        # The shift is made up by the groups that have room for it.
        shift = deviations * math.sqrt(variance / n_draws) / weight / max(1e-9, 1 - share if deviations > 0 else share)
        ends, moved = [0, *accumulate(each for *_, each in self.tallies)], Counter[tuple[int, int, int]]()
        for (wrong, counted, size, _), (start, stop) in zip(self.tallies, pairwise(ends), strict=True):
            own = wrong + max(-1, min(1, shift)) * (counted - wrong if deviations > 0 else wrong)
            counts = round(own * _PARTS_OF_A_ROW), counted * _PARTS_OF_A_ROW, size * _PARTS_OF_A_ROW
            moved[counts] += round(stop * n_draws / n) - round(start * n_draws / n)
        return GroupShares(tuple((*counts, each) for counts, each in moved.items() if each))
