"""Models counted on rows that played no part in making them: one alone, or each with a weight fixed in advance."""

import math

from errbound.errors import InputError
from errbound.support.arguments import checked_count, checked_delta
from errbound.tails.binomial import binomial_lower, binomial_upper
from errbound.tails.kl import kl_upper
from errbound.theorems.checks import checked_counts, log_level
from errbound.theorems.statement import INDEPENDENT_ROWS, LANGFORD_2005, MODEL_FIXED, ROWS_FIXED, Theorem

HOLDOUT_BINOMIAL = Theorem(
    id="holdout-binomial/1",
    name="Test-set bound, exact binomial",
    statement="true error <= BinInv(k, n, delta); at a delta of its own, true error >= 1 - BinInv(n - k, n, delta)",
    conditions=(INDEPENDENT_ROWS, MODEL_FIXED, ROWS_FIXED),
    side="one-sided",
    source=f"Clopper and Pearson (1934); {LANGFORD_2005}",
)

WEIGHTS_FIXED = "the shares P(h) sum to at most 1 and were fixed before the counted rows were seen"

OCCAM_BINOMIAL = Theorem(
    id="occam-binomial/1",
    name="Occam bound, exact binomial",
    statement="true error(h) <= BinInv(k, n, delta P(h)) for every h at once, where h makes k errors on n rows",
    conditions=("the rows are independent draws from the distribution that future rows come from", WEIGHTS_FIXED),
    side="one-sided",
    source="Langford (2005), Tutorial on practical prediction theory for classification, JMLR 6",
)

BINOMIAL_AVERAGE = Theorem(
    id="binomial-average/1",
    name="Binomial bound for rows that are not alike",
    statement="BinInv(k, n, delta) also bounds the average of n rows' own chances of an error, however those differ",
    conditions=("the rows are independent", "delta is at most 1/4", "at least two rows are right"),
    side="one-sided",
    source="Hoeffding (1956), On the distribution of the number of successes in independent trials",
)

OCCAM_KL = Theorem(
    id="occam-kl/1",
    name="Occam bound, kl form",
    statement="true mean loss(h) <= klinv(r, ln(1 / (delta P(h))) / n) for every h at once, "
    "where h has mean loss r on n draws",
    conditions=(
        "the draws are independent, from the distribution that future ones come from",
        "each draw's loss lies in [0, 1]",
        WEIGHTS_FIXED,
    ),
    side="one-sided",
    source="Hoeffding (1963), Probability inequalities for sums of bounded random variables, with a union bound",
)


def holdout_error_upper(*, n_errors: int, n_rows: int, delta: float = 0.05, log_share: float = 0.0) -> float:
    """Bound a model's true error from above, from its errors on a test set.

    The theorem is holdout-binomial/1. The rows must be independent draws like the future ones, and both the model and
    the number of rows must be fixed before the rows are seen.

    Parameters
    ----------
    n_errors : int
        How many of the rows the model gets wrong.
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
        The true error is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import holdout_error_upper
    >>> round(holdout_error_upper(n_errors=0, n_rows=100), 6)
    0.029513
    """
    return binomial_upper(*checked_counts(n_errors, n_rows), log_level(delta, log_share))


def holdout_error_lower(*, n_errors: int, n_rows: int, delta: float = 0.05, log_share: float = 0.0) -> float:
    """Bound a model's true error from below, from its errors on a test set.

    The theorem is holdout-binomial/1, with the conditions of `holdout_error_upper`. Each end spends a delta of its own,
    so halve `delta` to use both.

    Parameters
    ----------
    n_errors : int
        How many of the rows the model gets wrong.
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
        The true error is at least this, with probability at least 1 - delta exp(log_share). Rounded down.

    Examples
    --------
    >>> from errbound.theorems import holdout_error_lower
    >>> round(holdout_error_lower(n_errors=38, n_rows=1000), 6)
    0.028583
    """
    return binomial_lower(*checked_counts(n_errors, n_rows), log_level(delta, log_share))


def _log_share(delta: float, log_prior: float) -> float:
    if not -math.inf < log_prior <= 0:
        raise InputError(f"log_prior is the natural log of a weight in (0, 1], so at most 0; got {log_prior!r}.")
    return math.log(checked_delta(delta)) + log_prior


def occam_error_upper(*, n_errors: int, n_rows: int, log_prior: float, delta: float = 0.05) -> float:
    """Bound the true error of a model that was chosen from many, each of which was given a weight in advance.

    The theorem is occam-binomial/1, which holds for all the models at once. The rows must be independent draws like the
    future ones. The weights must sum to at most 1, and be fixed before the counted rows are seen.

    Parameters
    ----------
    n_errors : int
        How many of the rows the model gets wrong.
    n_rows : int
        How many rows the errors were counted on.
    log_prior : float
        The natural log of the model's weight, so at most 0. A model written in b bits of a prefix-free code may take -b
        ln 2.
    delta : float, default=0.05
        The chance that the bound fails.

    Returns
    -------
    float
        The true error is at most this, with probability at least 1 - delta. Rounded up.

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import occam_error_upper
    >>> round(occam_error_upper(n_errors=20, n_rows=1000, log_prior=-64 * math.log(2)), 6)
    0.093046
    """
    n_rows = checked_count(n_rows, "n_rows", least=1)
    n_errors = checked_count(n_errors, "n_errors", most=n_rows)
    return binomial_upper(n_errors, n_rows, _log_share(delta, log_prior))


def occam_loss_upper(*, mean_loss: float, n_rows: int, log_prior: float, delta: float = 0.05) -> float:
    """Bound the true mean loss of a model that was chosen from many, each of which was given a weight in advance.

    The theorem is occam-kl/1, with the conditions of `occam_error_upper`.

    Parameters
    ----------
    mean_loss : float
        The mean loss on the rows. Every row's loss must lie from 0 to 1.
    n_rows : int
        How many independent draws the mean is over.
    log_prior : float
        The natural log of the model's weight, so at most 0. A model written in b bits of a prefix-free code may take -b
        ln 2.
    delta : float, default=0.05
        The chance that the bound fails.

    Returns
    -------
    float
        The true mean loss is at most this, with probability at least 1 - delta. Rounded up.

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import occam_loss_upper
    >>> round(occam_loss_upper(mean_loss=0.02, n_rows=1000, log_prior=-64 * math.log(2)), 6)
    0.095567
    """
    if not 0 <= mean_loss <= 1:
        raise InputError(f"mean_loss must lie between 0 and 1, got {mean_loss!r}. Rescale the loss to that range.")
    return kl_upper(mean_loss, -_log_share(delta, log_prior) / checked_count(n_rows, "n_rows", least=1))
