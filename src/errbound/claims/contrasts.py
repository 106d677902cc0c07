"""Gaps and ratios between subgroups: the worst pair's bound, which covers every pair with no sharing of delta."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations
from typing import Any

from errbound.claims.rates import Method, Quantity, Rate
from errbound.claims.records import SubgroupRate
from errbound.theorems.arithmetic import float_down, float_up
from errbound.theorems.checks import log_level
from errbound.theorems.gaps import EXACT_GAP, GAP_OF_BOUNDS
from errbound.theorems.selection import equal_log_share, srm_log_share

MOST_SUBGROUPS = 50
# Past this the exact test would take long, and two bounds are as good as exact.
_MOST_ROWS_EXACT = 10**8


@dataclass(frozen=True, kw_only=True)
class Contrast(Quantity):
    """A gap, or one minus a ratio, between the subgroups of the column `by`. It has a part for each.

    The ratio that is `required` puts the outcomes in order for the exact test. If it `stops_at_limit`, no bound
    is sought that is tighter than what is required, which is far quicker.
    """

    by: str
    required: float
    stops_at_limit: bool = False

    @property
    def _is_plain_mean(self) -> bool:
        return False

    def at(self, values: Sequence[Any]) -> Any:
        return self.between(values, values)

    def between(self, firsts: Sequence[Any], seconds: Sequence[Any]) -> Any:
        """Find how far one subgroup's rate among the `firsts` lies above another's among the `seconds`, at most.

        That is None for a ratio of nothing to nothing.
        """
        pairs = [(firsts[a], seconds[b]) for a, b in permutations(range(len(firsts)), 2)]
        if self.loss.contrast == "gap":
            return max(0, *(first - second for first, second in pairs))
        pairs = pairs if self.loss.contrast == "ratio" else [(1 - second, 1 - first) for first, second in pairs]
        return max((max(0, 1 - second / first) for first, second in pairs if first), default=None)

    def forecast(self, means: Any, sizes: Any, limit: float) -> tuple[Any, Any]:
        """Estimate the quantity for each ordered pair, and its standard error, from arrays with a row for each part."""
        means = 1 - means if self.loss.contrast == "ratio of the rest" else means
        smooth = (means * sizes + 1) / (sizes + 2)
        variances = smooth * (1 - smooth) / sizes
        first, second = map(list, zip(*permutations(range(len(means)), 2), strict=True))
        if self.loss.contrast == "gap":
            return means[first] - means[second], (variances[first] + variances[second]) ** 0.5
        errors = ((1 - limit) ** 2 * variances[first] + variances[second]) ** 0.5
        return 1 - means[second] / means[first], errors / means[first]

    def bound(self, rates: Sequence[Rate], method: Method, log_share: float, *, upper: bool) -> float:
        if self._is_exact(rates, method):
            return self._exact_bound(rates, log_level(method.delta, log_share), upper=upper)
        highs, lows = self.ends(rates, method, log_share, upper=upper)
        value = self.between(*([Fraction(end) for end in each] for each in ((highs, lows) if upper else (lows, highs))))
        return float(upper) if value is None else (float_up if upper else float_down)(Fraction(value))

    def theorems(self, rates: Sequence[Rate], method: Method, log_share: float) -> tuple[str, ...]:
        return (EXACT_GAP.id,) if self._is_exact(rates, method) else (GAP_OF_BOUNDS.id, method.theorem(self.loss.plain))

    def ends(
        self, rates: Sequence[Rate], method: Method, log_share: float, *, upper: bool = True
    ) -> tuple[list[float], list[float]]:
        """Bound each subgroup's rate from above and from below. Only to confirm need they not hold all at once."""
        is_open_ended = method.anytime or method.leaves_one_out
        log_share += srm_log_share(len(rates)) if is_open_ended else equal_log_share(1 if upper else len(rates))
        return self._ends(rates, method, log_share)

    def _ends(self, rates: Sequence[Rate], method: Method, log_share: float) -> tuple[list[float], list[float]]:
        log_share += equal_log_share(2)
        highs = [method.bound(rate, self.loss.plain, log_share, upper=True) for rate in rates]
        return highs, [method.bound(rate.lenient, self.loss.plain, log_share, upper=False) for rate in rates]

    def subgroup_rates(self, rates: Sequence[Rate], method: Method, *, complement: bool) -> tuple[SubgroupRate, ...]:
        """Describe each subgroup by itself, with an interval at the whole of delta."""
        return tuple(
            SubgroupRate(
                subgroup=str(part.subgroup),
                observed=float(1 - rate.mean if complement else rate.mean) if rate.n_draws else None,
                lower=float_down(1 - Fraction(high)) if complement else low,
                upper=float_up(1 - Fraction(low)) if complement else high,
                n_rows=rate.n_rows,
            )
            for part, rate, high, low in zip(self.parts, rates, *self._ends(rates, method, 0.0), strict=True)
        )

    def _is_exact(self, rates: Sequence[Rate], method: Method) -> bool:
        is_binomial = not (method.anytime or method.is_fractional(self.loss.plain))
        return is_binomial and all(max(rate.n_draws, rate.lenient.n_draws) <= _MOST_ROWS_EXACT for rate in rates)

    def _exact_bound(self, rates: Sequence[Rate], level: float, *, upper: bool) -> float:
        # Imported here, because it loads NumPy.
        from errbound.tails.two_binomials import GRID, DifferenceTest

        # Each subgroup's counts with all doubt towards a higher rate, and towards a lower.
        most, least = ([(int(each.total), each.n_draws) for each in own] for own in (rates, [r.lenient for r in rates]))
        if self.loss.contrast == "ratio of the rest":
            most, least = ([(n - k, n) for k, n in own] for own in (least, most))
        pairs = [(most[a], least[b]) for a, b in permutations(range(len(rates)), 2)]
        n_pairs, pairs = len(pairs), [pair for pair in pairs if pair[0][1] and pair[1][1]]
        if len(pairs) < (n_pairs if upper else 1):
            return float(upper)
        is_gap, ratio = self.loss.contrast == "gap", self.required if upper else 1 / self.required

        def likely(pair: tuple[tuple[int, int], tuple[int, int]]) -> float:
            first, second = ((k + 1) / (n + 2) for k, n in pair)
            error = math.sqrt(first * (1 - first) / pair[0][1] + second * (1 - second) / pair[1][1])
            return (first - second + math.sqrt(-level) * error) / (1 if is_gap else max(first, second))

        if not upper:
            test = DifferenceTest(*min(pairs, key=likely), level + equal_log_share(n_pairs), 1.0 if is_gap else ratio)
            return max(0.0, -test.gap_upper() if is_gap else float_down(1 - Fraction(test.ratio_upper())))
        found = float(not is_gap)
        if self.stops_at_limit:
            found = max(0.0, self.required - 2 / GRID) if is_gap else min(1.0, self.required + 2 / GRID)
        # With the worst first, most of the others pass at a glance.
        for pair in sorted(pairs, key=likely, reverse=True):
            test = DifferenceTest(*pair, level, 1.0 if is_gap else ratio)
            found = test.gap_upper(found) if is_gap else test.ratio_lower(found)
        return found if is_gap else float_up(1 - Fraction(found))
