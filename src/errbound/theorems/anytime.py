"""Bounds that hold at every sample size at once, so that a test may stop when it likes."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate

from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.tails.kl import kl_lower, kl_upper
from errbound.tails.saddle import log_peak
from errbound.theorems.arithmetic import least_real, one_minus_down, ratio_up, up
from errbound.theorems.checks import checked_counts, checked_number, checked_rate, log_level
from errbound.theorems.statement import INDEPENDENT_ROWS, UNIT_LOSS, Theorem

_MODEL_FIXED = "the model was fixed before the first row was seen"

ANYTIME_MIXTURE = Theorem(
    id="anytime-mixture/1",
    name="Anytime bound, uniform mixture",
    statement="at every n at once, the true error p satisfies (n + 1) C(n, k) p^k (1 - p)^(n - k) >= delta",
    conditions=(INDEPENDENT_ROWS, _MODEL_FIXED),
    side="two-sided",
    source="Robbins (1970), Statistical methods related to the law of the iterated logarithm",
)

ANYTIME_BETTING = Theorem(
    id="anytime-betting/1",
    name="Anytime bound, by betting",
    statement="at every n at once, true mean loss <= the least u at which, for some t <= n, the product over i <= t of "
    "1 + min(b_i, c / (1 - u)) (u - x_i) reaches 1/delta, where x_i is a loss and the bet b_i uses earlier losses only",
    conditions=(
        INDEPENDENT_ROWS,
        UNIT_LOSS,
        _MODEL_FIXED,
        "the losses are in their order of arrival",
        "the cap c in (0, 1) and any planned number of rows were fixed in advance",
    ),
    side="one-sided",
    source="Waudby-Smith and Ramdas (2024), Estimating means of bounded random variables by betting",
)


def _mixture_budget(k: int, n: int, log_delta: float) -> float:
    """The most that the mixture lets kl(k/n || p) be. The constant covers the rounding of two logs that cancel."""
    return up((math.log1p(n) + log_peak(k, n) + 1e-13 - log_delta) / n)


def anytime_error_upper(*, n_errors: int, n_rows: int, delta: float = 0.05, log_share: float = 0.0) -> float:
    """Bound a model's true error from above, on a test set that may stop growing whenever you like.

    The theorem is anytime-mixture/1, which holds at every number of rows at once: you may look after each row. The rows
    must be independent draws like the future ones, and the model fixed before the first is seen.

    Parameters
    ----------
    n_errors : int
        How many of the rows the model gets wrong.
    n_rows : int
        How many rows the model has been tested on so far.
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
    >>> from errbound.theorems import anytime_error_upper
    >>> round(anytime_error_upper(n_errors=38, n_rows=1000), 6)
    0.06544
    """
    k, n = checked_counts(n_errors, n_rows)
    return kl_upper(ratio_up(k, n), _mixture_budget(k, n, log_level(delta, log_share)))


def anytime_error_lower(*, n_errors: int, n_rows: int, delta: float = 0.05, log_share: float = 0.0) -> float:
    """Bound a model's true error from below, on a test set that may stop growing whenever you like.

    The theorem is anytime-mixture/1, with the conditions of `anytime_error_upper`. The two ends hold together, at the
    same delta.

    Parameters
    ----------
    n_errors : int
        How many of the rows the model gets wrong.
    n_rows : int
        How many rows the model has been tested on so far.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.

    Returns
    -------
    float
        The true error is at least this, with probability at least 1 - delta exp(log_share). Rounded down.

    Examples
    --------
    >>> from errbound.theorems import anytime_error_lower
    >>> round(anytime_error_lower(n_errors=38, n_rows=1000), 6)
    0.01934
    """
    k, n = checked_counts(n_errors, n_rows)
    return kl_lower(-ratio_up(-k, n), _mixture_budget(k, n, log_level(delta, log_share)))


def _bets(losses: Sequence[float], log_delta: float, n_planned: int | None) -> list[float]:
    """The bet on each loss, sized by the variance of the losses before it."""
    bets = []
    total, squares = 0.5, 0.25
    for position, loss in enumerate(losses, start=1):
        horizon = n_planned or position * math.log1p(position)
        bets.append(math.sqrt(-2 * log_delta * position / (squares * horizon)))
        total += loss
        squares += (loss - total / (position + 1)) ** 2
    return bets


def betting_loss_upper(
    losses: Iterable[float],
    *,
    delta: float = 0.05,
    log_share: float = 0.0,
    n_planned: int | None = None,
    cap: float = 0.5,
) -> float:
    """Bound a model's true mean loss from above, on a test set that may stop growing whenever you like.

    The theorem is anytime-betting/1. It rules out a mean if betting against it, one loss at a time, would have won too
    much to be luck. The rows must be independent draws like the future ones, and the model fixed before the first is
    seen.

    Parameters
    ----------
    losses : iterable of float
        Each row's loss, from 0 to 1, in order of arrival. Losses sorted by outcome give a false bound.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.
    n_planned : int or None, default=None
        Tunes the bets for one number of rows. It must stay the same from look to look, so never pass the number of
        losses so far.
    cap : float, default=0.5
        The most of its wealth that a bet may lose, above 0 and below 1. Fix it in advance.

    Returns
    -------
    float
        The true mean loss is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import betting_loss_upper
    >>> round(betting_loss_upper([0.1, 0.0, 0.3, 0.0] * 50), 4)
    0.1304
    """
    values = [checked_number(loss, "Each loss", most=1.0) for loss in losses]
    if not values:
        raise InputError("There are no losses. Pass at least one.")
    cap, log_delta = checked_rate(cap, "cap"), log_level(delta, log_share)
    bets = _bets(values, log_delta, None if n_planned is None else checked_count(n_planned, "n_planned", least=1))

    def is_ruled_out(mean: float) -> bool:
        most = cap / (1.0 - mean)
        gains = [math.log1p(max(-cap, min(bet, most) * (mean - loss))) for bet, loss in zip(bets, values, strict=True)]
        wealth = list(accumulate(gains))
        # The running sum only finds the peak. An exact sum, less each term's possible error, decides.
        best = gains[: wealth.index(max(wealth)) + 1]
        return math.fsum(best) - 1e-15 * sum(map(abs, best)) / one_minus_down(cap) >= up(-log_delta)

    return least_real(is_ruled_out, 0.0, 1.0)
