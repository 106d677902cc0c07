"""The mean of any loss in [0, 1] on rows that played no part in making a model, and the difference between two."""

import math
from collections.abc import Sequence

from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.tails.dirichlet import mean_upper
from errbound.tails.kl import kl_lower, kl_upper
from errbound.theorems.arithmetic import up
from errbound.theorems.checks import checked_number, checked_rate, checked_rows, log_level
from errbound.theorems.holdout import WEIGHTS_FIXED
from errbound.theorems.statement import HOEFFDING_1963, INDEPENDENT_ROWS, MODEL_FIXED, ROWS_FIXED, UNIT_LOSS, Theorem

_CONDITIONS = (INDEPENDENT_ROWS, UNIT_LOSS, MODEL_FIXED, ROWS_FIXED)

HOLDOUT_KL = Theorem(
    id="holdout-kl/1",
    name="Test-set bound, kl form",
    statement="true mean loss <= klinv(r, ln(1/delta) / n); "
    "at a delta of its own, true mean loss >= 1 - klinv(1 - r, ln(1/delta) / n)",
    conditions=_CONDITIONS,
    side="one-sided",
    source=HOEFFDING_1963,
)

HOLDOUT_HOEFFDING = Theorem(
    id="holdout-hoeffding/1",
    name="Test-set bound, Hoeffding form",
    statement="true mean loss <= r + sqrt(ln(1/delta) / (2n))",
    conditions=_CONDITIONS,
    side="one-sided",
    source=HOEFFDING_1963,
)

EMPIRICAL_BERNSTEIN = Theorem(
    id="empirical-bernstein/1",
    name="Empirical Bernstein bound",
    statement="true mean loss <= r + sqrt(2 V ln(2/delta) / n) + 7 ln(2/delta) / (3 (n - 1)), "
    "where V is the losses' sample variance, with divisor n - 1",
    conditions=(*_CONDITIONS, "n >= 2"),
    side="one-sided",
    source="Maurer and Pontil (2009), Empirical Bernstein bounds and sample variance penalization",
)

MODELS_FIXED = "both models were fixed before the rows were seen"

GAFFKE = (
    "Gaffke (2005), Three test statistics for a nonparametric one-sided hypothesis on the mean of a nonnegative "
    "variable; proved by Vlassis and Thomas (2026), arXiv 2607.08415"
)
_SAME_MEAN = "the draws are independent, each with the mean loss of a future one"
_AT_MOST_B = "no draw's loss can exceed b"

HOLDOUT_GAFFKE = Theorem(
    id="holdout-gaffke/1",
    name="Test-set bound, Gaffke's",
    statement="true mean loss <= Gaffke(x, b, delta), where x are the n draws' losses; at a delta of its own, the same "
    "holds from below",
    conditions=(_SAME_MEAN, _AT_MOST_B, MODEL_FIXED, ROWS_FIXED),
    side="one-sided",
    source=GAFFKE,
)

OCCAM_GAFFKE = Theorem(
    id="occam-gaffke/1",
    name="Occam bound, Gaffke's",
    statement="true mean loss(h) <= Gaffke(x, b, delta P(h)) for every h at once, where x are the losses of h "
    "on n draws",
    conditions=(_SAME_MEAN, _AT_MOST_B, WEIGHTS_FIXED),
    side="one-sided",
    source=f"{GAFFKE}; with a union bound",
)

PAIRED_GAFFKE = Theorem(
    id="paired-gaffke/1",
    name="Paired difference, Gaffke's",
    statement="A's true mean loss minus B's is from -Gaffke(-x, b, delta/2) to Gaffke(x, b, delta/2), where x are the "
    "draws' differences in loss",
    conditions=(_SAME_MEAN, "no difference can exceed b, either way", MODELS_FIXED, ROWS_FIXED),
    side="two-sided",
    source=GAFFKE,
)


def checked_mean(mean_loss: object) -> float:
    return checked_rate(mean_loss, "mean_loss", zero=True, one=True)


def hoeffding_gap(n_rows: int, log_delta: float) -> float:
    """The distance by which a mean of losses in [0, 1] falls short with chance at most delta. Rounded up."""
    return up(math.sqrt(-log_delta / (2 * n_rows)))


def kl_loss_upper(*, mean_loss: float, n_rows: int, delta: float = 0.05, log_share: float = 0.0) -> float:
    """Bound a model's true mean loss from above, from its mean loss on a test set.

    The theorem is holdout-kl/1. The rows must be independent draws like the future ones, and both the model and the
    number of rows must be fixed before the rows are seen. For a count of errors, `holdout_error_upper` is tighter.

    Parameters
    ----------
    mean_loss : float
        The mean loss on the rows. Every row's loss must lie from 0 to 1.
    n_rows : int
        How many rows the model was tested on.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.

    Returns
    -------
    float
        The true mean loss is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import kl_loss_upper
    >>> round(kl_loss_upper(mean_loss=0.038, n_rows=1000), 6)
    0.054674
    """
    return kl_upper(checked_mean(mean_loss), up(-log_level(delta, log_share) / checked_rows(n_rows)))


def kl_loss_lower(*, mean_loss: float, n_rows: int, delta: float = 0.05, log_share: float = 0.0) -> float:
    """Bound a model's true mean loss from below, from its mean loss on a test set.

    The theorem is holdout-kl/1, with the conditions of `kl_loss_upper`. Each end spends a delta of its own, so halve
    `delta` to use both.

    Parameters
    ----------
    mean_loss : float
        The mean loss on the rows. Every row's loss must lie from 0 to 1.
    n_rows : int
        How many rows the model was tested on.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.

    Returns
    -------
    float
        The true mean loss is at least this, with probability at least 1 - delta exp(log_share). Rounded down.

    Examples
    --------
    >>> from errbound.theorems import kl_loss_lower
    >>> round(kl_loss_lower(mean_loss=0.038, n_rows=1000), 6)
    0.025004
    """
    return kl_lower(checked_mean(mean_loss), up(-log_level(delta, log_share) / checked_rows(n_rows)))


def hoeffding_loss_upper(*, mean_loss: float, n_rows: int, delta: float = 0.05, log_share: float = 0.0) -> float:
    """Bound a model's true mean loss by its mean loss on a test set plus sqrt(ln(1/delta) / (2 n_rows)).

    The theorem is holdout-hoeffding/1. It is simpler and looser than `kl_loss_upper`, and has the same conditions.

    Parameters
    ----------
    mean_loss : float
        The mean loss on the rows. Every row's loss must lie from 0 to 1.
    n_rows : int
        How many rows the model was tested on.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.

    Returns
    -------
    float
        The true mean loss is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import hoeffding_loss_upper
    >>> round(hoeffding_loss_upper(mean_loss=0.038, n_rows=1000), 6)
    0.076702
    """
    return min(1.0, up(checked_mean(mean_loss) + hoeffding_gap(checked_rows(n_rows), log_level(delta, log_share))))


def bernstein_loss_upper(
    *, mean_loss: float, variance: float, n_rows: int, delta: float = 0.05, log_share: float = 0.0
) -> float:
    """Bound a model's true mean loss from the mean and variance of its losses on a test set.

    The theorem is empirical-bernstein/1, which gains when losses vary little. It has the conditions of `kl_loss_upper`.

    Parameters
    ----------
    mean_loss : float
        The mean loss on the rows. Every row's loss must lie from 0 to 1.
    variance : float
        The sample variance of the losses, with divisor `n_rows` - 1.
    n_rows : int
        How many rows the model was tested on, at least 2.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.

    Returns
    -------
    float
        The true mean loss is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import bernstein_loss_upper
    >>> round(bernstein_loss_upper(mean_loss=0.3, variance=0.001, n_rows=1000), 6)
    0.311332
    """
    n = checked_rows(n_rows, least=2)
    log_term = math.log(2) - log_level(delta, log_share)
    spread = math.sqrt(2 * checked_number(variance, "variance") * log_term / n)
    return min(1.0, up(checked_mean(mean_loss) + spread + 7 * log_term / (3 * (n - 1))))


def gaffke_loss_upper(
    *,
    losses: Sequence[float],
    counts: Sequence[int] | None = None,
    largest: float = 1.0,
    delta: float = 0.05,
    log_share: float = 0.0,
) -> float:
    """Bound a model's true mean loss from above, from its losses on a test set.

    The theorem is holdout-gaffke/1, with the conditions of `kl_loss_upper`. On losses of 0 and 1 it is the exact
    binomial bound, and on many rows it is as tight as the normal interval. For a lower bound, negate everything.

    Parameters
    ----------
    losses : sequence of float
        The losses that were seen. They may be negative.
    counts : sequence of int, optional
        How many rows had each. By default, one.
    largest : float, default=1.0
        The largest loss that a row could have, known in advance.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.

    Returns
    -------
    float
        The true mean loss is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import gaffke_loss_upper
    >>> round(gaffke_loss_upper(losses=[0, 1, 10], counts=[1880, 90, 30], largest=10), 6)
    0.248239
    """
    largest = checked_number(largest, "largest", least=-1e100, most=1e100)
    values = [checked_number(loss, "Each loss", least=-1e100, most=largest) for loss in losses]
    counts = [1] * len(values) if counts is None else [checked_count(count, "Each count") for count in counts]
    if len(counts) != len(values):
        raise InputError(f"There are {len(values):,} losses but {len(counts):,} counts. Give one count for each.")
    checked_rows(sum(counts), most=10**12)
    return mean_upper(values, counts, largest, log_level(delta, log_share))
