"""The binomial tail P(Binomial(n, p) <= k) and its inverses in p."""

import math

from errbound.tails.logit import LOGIT_LIMIT, complement_down, probability_up, sigmoid
from errbound.tails.saddle import log_pmf


def tail_slope(k: float, n: float, p: float, q: float) -> float:
    """(n - k) p P(X = k) / P(X <= k), for (n + 1) p >= k + 1. This is also -d ln P(X <= k) / d logit(p).

    It is the continued fraction of the incomplete beta function in DiDonato and Morris's arrangement, whose terms
    are all positive on this side of the mean. It ends after k + 1 terms, and settles far sooner in a tail.
    """
    a, b = n - k, k + 1.0
    excess = a * p - b * q + 1.0
    value = a * excess / (a + 1.0)
    upper_ratio, lower_ratio = value, 0.0
    m = 1.0
    while m < b:
        width = a + 2.0 * m - 1.0
        shared = m * (b - m) * q / width
        numerator = shared * (a + m - 1.0) * (a + b + m - 1.0) * q / width
        denominator = m + shared + (a + m) * (excess + m * (1.0 + p)) / (width + 2.0)
        lower_ratio = 1.0 / (denominator + numerator * lower_ratio)
        upper_ratio = denominator + numerator / upper_ratio
        change = upper_ratio * lower_ratio
        value *= change
        if abs(change - 1.0) < 1e-15:
            break
        m += 1.0
    return value


def log_cdf_and_slope(k: float, n: float, p: float, q: float) -> tuple[float, float]:
    """ln P(X <= k) and minus its derivative in logit(p), for 0 <= k < n and 0 < p < 1, with q = 1 - p."""
    log_density = log_pmf(k, n, p, q) + math.log((n - k) * p)
    if (n - k) * p >= (k + 1.0) * q:
        slope = tail_slope(k, n, p, q)
        return log_density - math.log(slope), slope
    density = math.exp(log_density)
    above = density / tail_slope(n - k - 1.0, n, q, p)
    return math.log1p(-above), density / (1.0 - above)


def _first_guess(k: float, n: float, log_delta: float, spread: float) -> float:
    """A start near the root of `root_logit`. It affects only the speed."""
    t = math.sqrt(-2.0 * log_delta)
    if t > 1.0 and t * spread < 2.0:
        # Hastings's normal quantile, with the Cornish-Fisher term for the skew of a beta variable's logit.
        z = t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
        a, b = 1.0 / (k + 0.5), 1.0 / (n - k - 0.5)
        return math.log(b / a) + z * math.sqrt(a + b) + (b - a) * (z * z - 1.0) / 6.0
    normal_quantile = math.sqrt(max(0.0, -2.0 * log_delta - math.log(1.0 - 4.0 * math.pi * log_delta)))
    return math.log((k + 1.0) / (n - k)) + math.log1p(normal_quantile * spread)


def root_logit(k: float, n: float, log_delta: float) -> float:
    """The logit of the p at which ln P(X <= k) = log_delta < 0, for 0 <= k < n.

    Halley's method on ln(-ln P), which is close to linear in the logit for small counts, kept inside a bracket.
    """
    low, high = -LOGIT_LIMIT, LOGIT_LIMIT
    spread = math.sqrt(1.0 / (k + 1.0) + 1.0 / (n - k))
    logit = _first_guess(k, n, log_delta, spread)
    for _ in range(200):
        p, q = sigmoid(logit), sigmoid(-logit)
        log_cdf, slope = log_cdf_and_slope(k, n, p, q)
        if log_cdf > log_delta:
            low = logit
        else:
            high = logit
        following = 0.5 * (low + high)
        if log_cdf < -1e-290:
            step = math.log(log_delta / log_cdf) * -log_cdf / slope
            bend = 0.5 * step * ((k + 1.0) * q - (n - k) * p + slope + slope / log_cdf)
            # Newton's step leaves an error of about its square, and Halley's of about its cube. The bend is a
            # difference that loses its digits where the slope is steep, so there Newton's step stands.
            tolerance = 1e-8
            if abs(bend) < 0.5 and slope < 1e6:
                step /= 1.0 + bend
                tolerance = 1e-5
            if abs(step) < max(tolerance * spread, 1e-14 * (1.0 + abs(logit))):
                return logit + step
            if low < logit + step < high:
                following = logit + step
        if not low < following < high:
            break
        logit = following
    return high


def binomial_upper(k: float, n: float, log_delta: float) -> float:
    """The largest p with P(Binomial(n, p) <= k) >= delta, rounded up by less than 1e-10 of itself.

    >>> round(binomial_upper(38, 1000, math.log(0.05)), 6)
    0.049513
    """
    if k >= n:
        return 1.0
    return probability_up(root_logit(float(k), float(n), log_delta))


def binomial_lower(k: float, n: float, log_delta: float) -> float:
    """The smallest p with P(Binomial(n, p) >= k) >= delta, rounded down by less than 1e-10 of itself."""
    if k <= 0:
        return 0.0
    return complement_down(root_logit(float(n - k), float(n), log_delta))


def binomial_log_cdf_upper(k: float, n: float, p: float) -> float:
    """ln P(Binomial(n, p) <= k), rounded up."""
    if k >= n or (p <= 0.0 and k >= 0):
        return 0.0
    if k < 0 or p >= 1.0:
        return -math.inf
    log_cdf, slope = log_cdf_and_slope(float(k), float(n), p, 1.0 - p)
    # The second term covers the rounding of n p and n q, which acts like a small shift in p.
    return min(0.0, log_cdf * (1.0 - 1e-12) + 1e-15 * slope)


def binomial_log_cdf_lower(k: float, n: float, p: float) -> float:
    """ln P(Binomial(n, p) <= k), rounded down."""
    if k >= n or k < 0 or not 0.0 < p < 1.0:
        return binomial_log_cdf_upper(k, n, p)
    log_cdf, slope = log_cdf_and_slope(float(k), float(n), p, 1.0 - p)
    return log_cdf * (1.0 + 1e-12) - 1e-15 * slope
