"""Plan a test set: the chance of passing an exact test, and the sizes at which it is high enough.

That chance is saw-toothed in n: it jumps when one more error is allowed, and sinks until the next jump. So bisection
cannot find these sizes. It only brackets them, through a smooth stand-in, and a walk over the teeth finishes the job.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from errbound.errors import InputError
from errbound.planning.results import HoldoutPlan, TheoremRows, as_workings, delta_warnings
from errbound.support.arguments import checked_count, checked_delta
from errbound.support.text import percent
from errbound.tails.binomial import binomial_log_cdf_lower, binomial_log_cdf_upper, binomial_upper
from errbound.tails.kl import kl_divergence
from errbound.tails.saddle import log_pmf
from errbound.theorems.arithmetic import down, least_integer, least_real
from errbound.theorems.checks import MOST_EXACT_ROWS, checked_rate
from errbound.theorems.finite import FINITE_BINOMIAL
from errbound.theorems.holdout import HOLDOUT_BINOMIAL

# The walk takes about sqrt(k) steps. Past this many allowed errors, a size that is safe but not the least will do.
MOST_ERRORS_WALKED = 100_000

DEFAULT_POWER = 0.8
# The chance that the rows collected hold enough of a rare class.
SUPPLY_CHANCE = 0.95


def chance_of_at_most(k: int, n: int, rate: float) -> float:
    """P(Binomial(n, rate) <= k), rounded down."""
    log_chance = binomial_log_cdf_lower(k, n, rate)
    return 1.0 if rate == 0 and k >= 0 else down(math.exp(log_chance))


def _least_rows(holds: Callable[[int], bool], least: int = 1, guess: int = 0) -> int:
    rows = least_integer(holds, least, MOST_EXACT_ROWS, guess)
    if rows is None:
        raise InputError(
            f"That plan would take more than {MOST_EXACT_ROWS:.0e} rows. Raise max_error, or expect an error further "
            "below it."
        )
    return rows


def rows_to_collect(n_wanted: int, rate: float, chance: float) -> int:
    """The fewest rows that hold `n_wanted` of a kind, which occurs at this rate, with at least this chance."""
    return _least_rows(lambda n: binomial_log_cdf_upper(n_wanted - 1, n, rate) <= math.log1p(-chance), n_wanted)


@dataclass(frozen=True)
class ExactTest:
    """The test that a model passes if its test-set bound, at level exp(log_delta), is at most `max_error`."""

    max_error: float
    log_delta: float

    def passes(self, k: int, n: int) -> bool:
        return binomial_upper(k, n, self.log_delta) <= self.max_error

    def rows_allowing(self, k: int, guess: int = 0) -> int:
        """The fewest rows on which k errors pass."""
        return _least_rows(lambda n: self.passes(k, n), k + 1, guess)

    def allowed_errors(self, n: int) -> int:
        """The most errors that pass on n rows, or -1 if none do."""
        return (least_integer(lambda k: not self.passes(k, n), 0, n, round(n * self.max_error)) or 0) - 1


@dataclass(frozen=True)
class PowerSearch:
    """Sizes at which a model whose true error is `expect` passes the test with chance at least `power`."""

    test: ExactTest
    expect: float
    power: float

    def pass_chance(self, n: int) -> float:
        return chance_of_at_most(self.test.allowed_errors(n), n, self.expect)

    def _errors_to_allow(self, n: int) -> int:
        """The allowance that the model stays within often enough. It never falls as n grows."""
        guess = round(n * self.expect)
        enough = least_integer(lambda k: chance_of_at_most(k, n, self.expect) >= self.power, 0, n - 1, guess)
        return n if enough is None else enough

    def _mass(self, k: int, n: int) -> float:
        return math.exp(log_pmf(k, n, self.expect, 1 - self.expect))

    def _smooth_chance(self, n: int) -> float:
        """The pass chance of the test that spends all of delta, by tossing a coin at one error over the allowance.

        That test is the most powerful (Neyman-Pearson), so this rises with n and is never below `pass_chance`.
        """
        k, limit, log_delta = self.test.allowed_errors(n), self.test.max_error, self.test.log_delta
        unspent = -math.expm1(min(0.0, binomial_log_cdf_upper(k, n, limit) - log_delta))
        coin = unspent * math.exp(min(700.0, log_delta - log_pmf(k + 1, n, limit, 1 - limit)))
        return chance_of_at_most(k, n, self.expect) + min(1.0, coin) * self._mass(k + 1, n)

    def _surely_stable(self) -> int:
        """A size from which the chance never dips, by the better of two arguments."""
        limit, log_delta, log_miss = self.test.max_error, self.test.log_delta, math.log1p(-self.power)

        # Chernoff: with an allowed rate between the two, both tails fall exponentially in n.
        def rows_by_chernoff(rate: float) -> tuple[float, float]:
            to_limit, to_expect = (max(kl_divergence(rate, p), 1e-300) for p in (limit, self.expect))
            return min(1e300, -log_delta / to_limit), min(1e300, -log_miss / to_expect)

        rate = least_real(lambda rate: (rows := rows_by_chernoff(rate))[0] >= rows[1], self.expect, limit)
        chernoff = math.ceil(1.001 * max(rows_by_chernoff(rate)))

        # The coin adds at most the likeliest count's chance, and that never rises with n.
        def clears(n: int) -> bool:
            likeliest = self._mass(min(n, math.floor((n + 1) * self.expect)), n)
            return n >= chernoff or self._smooth_chance(n) - likeliest >= self.power + 1e-9

        return _least_rows(clears)

    def least_rows(self) -> int:
        if self.expect == 0:
            return self.test.rows_allowing(0)
        n = _least_rows(lambda n: self._smooth_chance(n) >= self.power - 1e-9)
        if n * self.expect > MOST_ERRORS_WALKED:
            return _least_rows(lambda rows: self.pass_chance(rows) >= self.power, n)
        # No size below the first to allow as many errors as n needs can do, since a larger size needs no fewer.
        while (enough := self.test.rows_allowing(self._errors_to_allow(n), n)) > n:
            n = enough
        return n

    def stable_from(self) -> int:
        if self.expect == 0:
            return self.test.rows_allowing(0)
        n = self._surely_stable()
        if n * self.expect > 2 * MOST_ERRORS_WALKED:
            return n
        # Every size from the first to allow as many errors as n needs, up to n, will do.
        while n and (enough := self.test.rows_allowing(self._errors_to_allow(n), n)) <= n:
            n = enough - 1
        return n + 1


def checked_power(power: float | None) -> float:
    power = checked_rate(DEFAULT_POWER if power is None else power, "power")
    if power > 1 - 1e-12:
        raise InputError("power is too close to 1 to compute with. Use at most power=0.999999999999.")
    return power


def _checked_expectation(expect: float, max_error: float, *, for_recall: bool) -> float:
    expect = checked_rate(expect, "expect", zero=True)
    if expect >= max_error:
        advice = (
            "Both are miss rates: for recall of at least 90%, expecting 95%, use max_error=0.1 expect=0.05."
            if for_recall
            else "Raise the limit, or improve the model."
        )
        raise InputError(
            f"The expected error ({percent(expect)}) must be below the limit ({percent(max_error)}), "
            f"or more rows only make passing rarer. {advice}"
        )
    return expect


def plan_holdout(
    *,
    max_error: float,
    expect: float | None,
    power: float | None,
    allowed_errors: int | None,
    n_tried: int,
    prevalence: float | None,
    delta: float,
) -> HoldoutPlan:
    """Plan a test at level delta / n_tried. See `plan` for the arguments."""
    max_error, delta = checked_rate(max_error, "max_error"), checked_delta(delta)
    n_tried = checked_count(n_tried, "n_tried", least=1)
    test = ExactTest(max_error, math.log(delta) - math.log(n_tried))
    if prevalence is not None:
        prevalence = checked_rate(prevalence, "prevalence", one=True)
    if expect is not None:
        expect = _checked_expectation(expect, max_error, for_recall=prevalence is not None)
    if power is not None and expect is None:
        raise InputError(
            "The chance of passing depends on the model's true error. Add your guess, such as expect=0.03."
        )
    if power is not None and allowed_errors is not None:
        raise InputError("allowed_errors fixes the plan, and with it the chance of passing. Leave power=... out.")

    warnings = delta_warnings(delta)
    zero_error_rows = test.rows_allowing(0)
    stable_from = None
    if expect is not None and allowed_errors is None:
        power = checked_power(power)
        search = PowerSearch(test, expect, power)
        n_tested, stable_from = search.least_rows(), search.stable_from()
    else:
        n_tested = test.rows_allowing(checked_count(0 if allowed_errors is None else allowed_errors, "allowed_errors"))
    allowed = test.allowed_errors(n_tested)
    if expect is None:
        chance = chance_of_at_most(allowed, n_tested, max_error / 2)
        if chance < DEFAULT_POWER:
            warnings += (
                f"Real models often fail this plan: one whose true error is {percent(max_error / 2)}, half the limit, "
                f"passes {percent(chance)} of the time. For a plan that such a model would pass, add "
                f"expect={max_error / 2:g}.",
            )

    n_rows = n_tested if prevalence is None else rows_to_collect(n_tested, prevalence, SUPPLY_CHANCE)
    theorem = HOLDOUT_BINOMIAL if n_tried == 1 else FINITE_BINOMIAL.theorem
    values = {"k": allowed, "n": n_tested, "delta": delta} | ({"H": n_tried} if n_tried > 1 else {})
    return HoldoutPlan(
        n_rows=n_rows,
        allowed_errors=allowed,
        theorem=theorem.id,
        delta=delta,
        max_error=max_error,
        theorems=(TheoremRows(theorem=theorem.id, side=theorem.side, n_rows=n_rows),),
        workings=as_workings(values),
        warnings=warnings,
        expect=expect,
        power=power,
        pass_chance=None if expect is None else chance_of_at_most(allowed, n_tested, expect),
        stable_from=stable_from,
        n_tried=n_tried,
        prevalence=prevalence,
        n_positives=None if prevalence is None else n_tested,
        zero_error_rows=zero_error_rows,
        zero_error_pass_chance=None if expect is None else chance_of_at_most(0, zero_error_rows, expect),
    )
