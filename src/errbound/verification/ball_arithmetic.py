"""The inequalities behind a certificate, in ball arithmetic. A comparison of balls is true only if it is certain."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction

from flint import arb, ctx

_BITS = 256


@contextmanager
def precise() -> Iterator[None]:
    before, ctx.prec = ctx.prec, _BITS
    try:
        yield
    finally:
        ctx.prec = before


def ball(number: Fraction) -> arb:
    return arb(number.numerator) / number.denominator


def log_is_at_most(log_prior: float, weight: Fraction) -> bool:
    with precise():
        return weight > 0 and bool(arb(log_prior) <= ball(weight).log())


def logs_sum_to_at_most(log_shares: Iterable[float], weight: Fraction) -> bool:
    with precise():
        return bool(sum(arb(log_share).exp() for log_share in log_shares) <= ball(weight))


def log_rounded_down(weight: Fraction) -> float:
    with precise():
        return math.nextafter(float(ball(weight).log().lower()), -math.inf)


def binomial_tail_is_small(n_errors: int, n_rows: int, bound: float, delta: float, log_prior: float) -> bool:
    """Whether P(Binomial(n_rows, bound) <= n_errors) <= delta exp(log_prior)."""
    if bound >= 1 or bound <= 0 or n_errors >= n_rows:
        return bound >= 1
    with precise():
        p, allowed = arb(bound), arb(delta) * arb(log_prior).exp()
        log_ways = arb(n_rows + 1).lgamma() - arb(n_errors + 1).lgamma() - arb(n_rows - n_errors + 1).lgamma()
        term = (log_ways + n_errors * p.log() + (n_rows - n_errors) * (-p).log1p()).exp()
        if n_errors > (n_rows + 1) * bound:
            return bool(
                1 - _falling_sum(term, n_rows - n_errors, n_rows, p / (1 - p), 1 - allowed)[0] + term <= allowed
            )
        return bool(_falling_sum(term, n_errors, n_rows, (1 - p) / p, allowed)[1] <= allowed)


def _falling_sum(term: arb, count: int, n_rows: int, odds: arb, compared_with: arb) -> tuple[arb, arb]:
    """Lower and upper bounds on the sum of the binomial terms from `count` down to 0, the first being `term`."""
    total = term
    for remaining in range(count, 0, -1):
        ratio = odds * remaining / (n_rows - remaining + 1)
        # The ratios fall, so a geometric series bounds all that is left.
        if remaining % 64 == 0 and ratio < 1:
            rest = term * ratio / (1 - ratio)
            if rest < total * 1e-30 or total + rest < compared_with * 1e-3:
                return total, total + rest
        term *= ratio
        total += term
    return total, total


def kl_tail_is_small(mean: Fraction, n_draws: int, bound: float, delta: float, log_prior: float) -> bool:
    """Whether bound > mean and exp(-n_draws kl(mean || bound)) <= delta exp(log_prior)."""
    if bound >= 1 or bound <= mean:
        return bound >= 1
    with precise():
        q, p = ball(mean), arb(bound)
        divergence = (1 - q) * ((1 - q) / (1 - p)).log() + (q * (q / p).log() if mean else 0)
        return bool(-n_draws * divergence <= arb(delta).log() + log_prior)


def mixture_is_small(n_errors: int, n_rows: int, bound: float, delta: float, log_prior: float) -> bool:
    """Whether bound > k / n and (n + 1) P(Binomial(n, bound) = k) <= delta exp(log_prior), for k errors in n rows."""
    if bound >= 1 or Fraction(bound) * n_rows <= n_errors:
        return bound >= 1
    with precise():
        log_ways = arb(n_rows + 2).lgamma() - arb(n_errors + 1).lgamma() - arb(n_rows - n_errors + 1).lgamma()
        log_mass = log_ways + n_errors * arb(bound).log() + (n_rows - n_errors) * (-arb(bound)).log1p()
        return bool(log_mass <= arb(delta).log() + log_prior)
