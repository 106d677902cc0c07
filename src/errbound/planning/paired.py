"""Plan a comparison of two models on the same rows: the chance that `compare` shows the aim, and the size it takes.

A row is a win if only the rival is wrong, and a loss if only the favourite is. Nothing here is a guarantee.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from statistics import NormalDist

from errbound.errors import InputError
from errbound.planning.holdout import chance_of_at_most, checked_power
from errbound.planning.results import Aim, PairedPlan, TheoremRows, as_workings, delta_warnings
from errbound.support.arguments import checked_delta
from errbound.support.text import percent
from errbound.tails.dirichlet import mean_log_tail
from errbound.tails.saddle import log_pmf
from errbound.theorems.arithmetic import least_integer
from errbound.theorems.catalogue import THEOREMS
from errbound.theorems.checks import MOST_EXACT_ROWS, checked_rate

THEOREM = "paired-gaffke/1"
# The exact sum has a term for each likely count of losses. Past this variance, the normal approximation stands in.
MOST_VARIANCE_SUMMED = 1000
# The search for an earlier tooth of the saw stops after this many terms, which take about half a second.
_MOST_TERMS = 12_000
_NORMAL = NormalDist()


@dataclass(frozen=True)
class PairedTest:
    """The test that Gaffke's bound on the favourite's error less the rival's, at delta / 2, is at most `margin`."""

    margin: float
    delta: float

    @cached_property
    def critical_score(self) -> float:
        return -_NORMAL.inv_cdf(max(self.delta / 2, math.ulp(0.0)))

    def score(self, wins: float, losses: float, n: int) -> tuple[float, float]:
        """The normal score of the test's tail, by the saddle-point formula r*, and a generous size for its error."""
        up, level, down = 1 - self.margin, -self.margin, -1 - self.margin
        parts = (losses + 1, up), (max(0, n - wins - losses), level), (wins, down)
        mean, square = sum(k * w for k, w in parts), sum(k * w * w for k, w in parts)
        fewest = max(1, min(losses + 1, n - losses))
        if (plain := -mean / math.sqrt(square)) < 0.05:
            return plain, 1 / math.sqrt(fewest)
        # With three weights, the saddle point solves a quadratic.
        linear = mean * (up + level + down) - square
        saddle = 2 * mean / (linear - math.sqrt(linear**2 - 4 * mean * (n + 1) * up * level * down))
        root = math.sqrt(2 * sum(k * math.log1p(-saddle * w) for k, w in parts))
        curvature = sum(k * (w / (1 - saddle * w)) ** 2 for k, w in parts)
        return root + math.log(saddle * math.sqrt(curvature) / root) / root, 0.05 / fewest

    def passes(self, wins: int, losses: int, n: int) -> bool:
        """The test's verdict. The tail itself costs a hundred times what its score does, so it settles close calls."""
        log_level = math.log(self.delta) - math.log(2)
        if not self.margin:
            return mean_log_tail((-1, 1), (wins, losses), 1, 0) <= log_level
        score, error = self.score(wins, losses, n)
        if abs(score - self.critical_score) > error:
            return score > self.critical_score
        return mean_log_tail((-1, 0, 1), (wins, n - wins - losses, losses), 1, self.margin) <= log_level


@dataclass
class PairedSearch:
    """Sizes at which the test passes with chance at least `power`, given the true rates of wins and losses."""

    test: PairedTest
    win_rate: float
    loss_rate: float
    power: float
    n_terms: int = 0

    def is_summed(self, n: int) -> bool:
        return n * self.loss_rate * (1 - self.loss_rate) <= MOST_VARIANCE_SUMMED

    def normal_chance(self, n: int) -> float:
        score, _ = self.test.score(n * self.win_rate, n * self.loss_rate, n)
        return _NORMAL.cdf(score - self.test.critical_score)

    def _likely_losses(self, n: int) -> list[tuple[int, float]]:
        """Each count of losses with its chance, in order, but for those too rare to matter."""
        if not self.loss_rate:
            return [(0, 1.0)]
        mean, least = n * self.loss_rate, 1e-7 * min(self.power, 1 - self.power)
        reach = 9 * math.sqrt(mean * (1 - self.loss_rate)) + 20
        counts = range(max(0, int(mean - reach)), min(n, int(mean + reach)) + 1)
        return [
            (k, mass) for k in counts if (mass := math.exp(log_pmf(k, n, self.loss_rate, 1 - self.loss_rate))) > least
        ]

    def _wins_needed(self, losses: int, n: int, guess: int) -> int | None:
        return least_integer(lambda wins: self.test.passes(wins, losses, n), 0, n - losses, guess)

    def best_chance(self, fewest: int, n: int) -> float:
        """At least the chance of passing at any size from `fewest` to n, and that chance itself if they are equal.

        It counts losses on the first `fewest` rows only. Fewer losses, more wins and more rows can each only help.
        """
        share, total, guess = min(1.0, self.win_rate / (1 - self.loss_rate)), 0.0, 0
        for losses, mass in self._likely_losses(fewest):
            self.n_terms += 1
            if (wins := self._wins_needed(losses, n, guess)) is None:
                break
            total += mass * (1 - chance_of_at_most(wins - 1, n - losses, share))
            guess = wins + 1
        return min(1.0, total)

    def pass_chance(self, n: int) -> float:
        return self.best_chance(n, n) if self.is_summed(n) else self.normal_chance(n)

    def _crossing(self, most: int, guess: int) -> int | None:
        return least_integer(lambda n: self.pass_chance(n) >= self.power, 1, most, guess)

    def least_rows(self) -> tuple[int, bool]:
        """A size that reaches the power where one row fewer does not, and whether every smaller size is ruled out."""
        guess = least_integer(lambda n: self.normal_chance(n) >= self.power, 1, MOST_EXACT_ROWS)
        if guess is None or (best := self._crossing(MOST_EXACT_ROWS, guess)) is None:
            raise InputError(
                f"That plan would take more than {MOST_EXACT_ROWS:.0e} rows. Allow a wider margin=..., or expect a "
                "larger difference."
            )
        # The chance is saw-toothed in n, so rule out the smaller sizes a stretch at a time.
        unsettled, width = best - 2, 1
        while unsettled > 0 and self.is_summed(best) and self.n_terms < _MOST_TERMS:
            if self.best_chance(max(1, unsettled - width + 1), unsettled) < self.power:
                unsettled, width = unsettled - width, width + 1 + width // 3
            elif width > 1:
                width //= 2
            else:
                best = self._crossing(unsettled, unsettled) or unsettled
                unsettled = best - 2
        return best, unsettled <= 0


def _aim(only_old: float, only_new: float, margin: float | None) -> Aim:
    """What the rates allow a comparison to show."""
    # As they were typed, since in doubles 0.03 - 0.02 is below 0.01.
    old, new, allowed = (Fraction(repr(rate)) for rate in (only_old, only_new, margin or 0.0))
    if only_old + only_new > 1:
        raise InputError(
            f"only_old={only_old:g} and only_new={only_new:g} are separate shares of the same rows, so they cannot sum "
            "to more than 1."
        )
    if margin is None and old == new:
        raise InputError(
            "At equal rates neither model is better, so no number of rows can show that one is. To show that the new "
            "one is no worse by more than 1%, add margin=0.01."
        )
    if margin is not None and new - old >= allowed:
        raise InputError(
            f"You expect the new model to be worse by {percent(only_new - only_old)}, which must be below the margin "
            f"({percent(margin)}), or no number of rows can show a pass. Widen margin=..., or improve the model."
        )
    return "no_worse" if margin is not None else "new_better" if old > new else "old_better"


def plan_paired(
    *, only_old: float | None, only_new: float | None, margin: float | None, power: float | None, delta: float
) -> PairedPlan:
    """Plan the rows for `compare`. See `plan` for the arguments."""
    if only_old is None or only_new is None:
        raise InputError(
            "A comparison needs both rates: how often only the old model is wrong, and how often only the new one is. "
            "Try only_old=0.04 only_new=0.02."
        )
    only_old = checked_rate(only_old, "only_old", zero=True, one=True)
    only_new = checked_rate(only_new, "only_new", zero=True, one=True)
    margin = None if margin is None else checked_rate(margin, "margin", zero=True)
    power, delta, aim = checked_power(power), checked_delta(delta), _aim(only_old, only_new, margin)
    rates = (only_new, only_old) if aim == "old_better" else (only_old, only_new)
    search = PairedSearch(PairedTest(margin or 0.0, delta), *rates, power)
    n_rows, is_least = search.least_rows()
    return PairedPlan(
        n_rows=n_rows,
        allowed_errors=None,
        theorem=THEOREM,
        delta=delta,
        max_error=None,
        theorems=(TheoremRows(theorem=THEOREM, side=THEOREMS[THEOREM].side, n_rows=n_rows),),
        workings=as_workings({"n": n_rows, "delta": delta}),
        warnings=delta_warnings(delta),
        only_old=only_old,
        only_new=only_new,
        margin=margin,
        aim=aim,
        power=power,
        pass_chance=search.pass_chance(n_rows),
        is_exact=search.is_summed(n_rows),
        is_least=is_least,
    )
