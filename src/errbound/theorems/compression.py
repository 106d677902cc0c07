"""Models that can be rebuilt from a few of their training rows."""

import math

from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.tails.binomial import binomial_upper, log_cdf_and_slope, tail_slope
from errbound.tails.logit import LOGIT_LIMIT, probability_up, sigmoid
from errbound.tails.saddle import log_choose_upper, log_pmf
from errbound.theorems.arithmetic import least_real, up
from errbound.theorems.checks import checked_counts, checked_rows, log_level
from errbound.theorems.finite import log_size_bits
from errbound.theorems.statement import INDEPENDENT_ROWS, LANGFORD_2005, Theorem

_REBUILT = "a rule fixed in advance rebuilds the model from the kept rows alone, in any order"

COMPRESSION = Theorem(
    id="compression/1",
    name="Sample compression bound",
    statement="true error <= BinInv(k, n - s, delta / (n C(n, s))), where the model is rebuilt from s rows and makes "
    "k errors on the other n - s",
    conditions=(
        INDEPENDENT_ROWS,
        _REBUILT,
        "nothing else, such as a scaler or a tuned setting, was fitted to the rows",
    ),
    side="one-sided",
    source=f"Littlestone and Warmuth (1986), Relating data compression and learnability; {LANGFORD_2005}",
)

CAMPI_GARATTI = Theorem(
    id="campi-garatti/1",
    name="Campi and Garatti's compression bound",
    statement="true error <= the p at which delta P(X > s) = n p P(X = s) for X ~ Binomial(n, p), "
    "where s < n rows are kept",
    conditions=(
        INDEPENDENT_ROWS,
        _REBUILT,
        "the rule that picks the kept rows was fixed in advance and ignores row order",
        "removing rows that were not kept never changes which rows are kept",
        "adding a row that the model gets wrong always changes which rows are kept",
    ),
    side="one-sided",
    source="Campi and Garatti (2023), Compression, generalization and learning, JMLR 24",
)


def compression_error_upper(
    *,
    n_errors: int,
    n_rows: int,
    n_kept: int,
    delta: float = 0.05,
    log_share: float = 0.0,
    side_bits: float = 0.0,
    ordered: bool = False,
    fixed_size: bool = False,
) -> float:
    """Bound the true error of a model that can be rebuilt from a few of its training rows.

    The theorem is compression/1. The rows must be independent draws like the future ones. A rule fixed in advance must
    rebuild the model from the kept rows alone, in any order, and nothing else, such as a scaler or a tuned setting, may
    be fitted to the rows.

    Parameters
    ----------
    n_errors : int
        How many of the rows that were not kept the model gets wrong.
    n_rows : int
        How many rows the model was trained on, the kept ones included.
    n_kept : int
        How many rows it is rebuilt from.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.
    side_bits : float, default=0.0
        Pays for this many bits of anything else that the rebuilding rule is told.
    ordered : bool, default=False
        Pays for the order of the kept rows, if the rule needs it.
    fixed_size : bool, default=False
        Whether `n_kept` was fixed before the rows were seen. That saves dividing delta by `n_rows`.

    Returns
    -------
    float
        The true error is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import compression_error_upper
    >>> round(compression_error_upper(n_errors=0, n_rows=1000, n_kept=10), 6)
    0.062442
    """
    k, n = checked_counts(n_errors, n_rows)
    s = checked_count(n_kept, "n_kept", most=n)
    if k > n - s:
        raise InputError(f"Only {n - s:,} rows were not kept, so they cannot hold {k:,} errors. Count errors on those.")
    log_choices = log_choose_upper(n, s) + log_size_bits(side_bits)
    log_choices += (math.lgamma(s + 1) if ordered else 0.0) + (0.0 if fixed_size else math.log(n))
    return binomial_upper(k, n - s, log_level(delta, log_share) - up(log_choices))


def _log_tail_ratio(s: float, n: float, p: float, q: float) -> float:
    """ln(P(X > s) / (n p P(X = s))), which rises with p."""
    if (n - s) * p < (s + 1) * q:
        return math.log((n - s) / (n * tail_slope(n - s - 1, n, q, p)))
    log_above = math.log(-math.expm1(log_cdf_and_slope(s, n, p, q)[0]))
    return log_above - math.log(n * p) - log_pmf(s, n, p, q)


def campi_garatti_error_upper(*, n_rows: int, n_kept: int, delta: float = 0.05, log_share: float = 0.0) -> float:
    """Bound the true error of a model rebuilt from a few training rows, more tightly if those are picked stably.

    The theorem is campi-garatti/1, whose conditions only you can vouch for. The rows are independent draws like the
    future ones. Rules that were fixed in advance, and ignore row order, pick the kept rows and rebuild the model from
    them alone. Removing rows that were not kept never changes which are kept, and adding a row that the model gets
    wrong always does.

    Parameters
    ----------
    n_rows : int
        How many rows the model was trained on, the kept ones included.
    n_kept : int
        How many rows it is rebuilt from.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.

    Returns
    -------
    float
        The true error is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import campi_garatti_error_upper
    >>> round(campi_garatti_error_upper(n_rows=1000, n_kept=10), 6)
    0.021663
    """
    n = checked_rows(n_rows)
    s = checked_count(n_kept, "n_kept", most=n)
    needed = up(-log_level(delta, log_share)) + 1e-13
    if s == n:
        return 1.0

    def is_ruled_out(logit: float) -> bool:
        return _log_tail_ratio(float(s), float(n), sigmoid(logit), sigmoid(-logit)) >= needed

    return probability_up(least_real(is_ruled_out, -LOGIT_LIMIT, LOGIT_LIMIT))
