"""Bounds whose complexity is read from the rows in hand: PAC-Bayes, and Rademacher complexity."""

import math

from errbound.tails.kl import kl_upper
from errbound.theorems.arithmetic import up
from errbound.theorems.checks import checked_counts, checked_number, checked_rows, log_level
from errbound.theorems.means import checked_mean, hoeffding_gap
from errbound.theorems.statement import CLASS_FIXED, INDEPENDENT_ROWS, MOHRI_2018, UNIT_LOSS, Theorem

_CONDITIONS = (
    INDEPENDENT_ROWS,
    UNIT_LOSS,
    "the prior was fixed before the rows were seen",
    "the training error is the exact average over the posterior, not an estimate from draws",
)
_MAURER_2004 = "Maurer (2004), A note on the PAC Bayesian theorem"

# Maurer proves the constant 2 sqrt(n) for n >= 8. The tests sum it exactly for the smaller n.
PAC_BAYES_KL = Theorem(
    id="pac-bayes-kl/1",
    name="PAC-Bayes-kl bound",
    statement="for every posterior, the true error of a model drawn from it for each prediction is at most "
    "klinv(r, (KL + ln(2 sqrt(n) / delta)) / n), where KL is its divergence from the prior in nats",
    conditions=_CONDITIONS,
    side="one-sided",
    source=f"Seeger (2002); {_MAURER_2004}",
)

PAC_BAYES_PINSKER = Theorem(
    id="pac-bayes-pinsker/1",
    name="PAC-Bayes bound, square-root form",
    statement="for every posterior, the true error of a model drawn from it for each prediction is at most "
    "r + sqrt((KL + ln(2 sqrt(n) / delta)) / (2n))",
    conditions=_CONDITIONS,
    side="one-sided",
    source=f"{_MAURER_2004}, with Pinsker's inequality",
)

MAJORITY_VOTE = Theorem(
    id="majority-vote/1",
    name="Majority vote, first order",
    statement="the true error of the posterior's weighted vote is at most twice that of a model drawn from it",
    conditions=("the loss counts errors",),
    side="one-sided",
    source="Markov's inequality: where the vote is wrong, at least half of the weight is wrong",
)

EMPIRICAL_RADEMACHER = Theorem(
    id="empirical-rademacher/1",
    name="Empirical Rademacher bound",
    statement="true error <= r + Rad + 3 sqrt(ln(2/delta) / (2n)) for every model, where Rad is the expected best "
    "correlation, on these rows, of a model's +1/-1 predictions with random signs",
    conditions=(
        INDEPENDENT_ROWS,
        CLASS_FIXED,
        "there are two labels",
        "Rad is exact or bounded from above: a heuristic fit understates it, and an average over draws of the signs "
        "needs a confidence term of its own",
    ),
    side="one-sided",
    source=MOHRI_2018,
)

# Turning one of the nT signs moves the mean by at most 2 / (nT).
SAMPLED_RADEMACHER = Theorem(
    id="sampled-rademacher/1",
    name="Rademacher complexity from draws",
    statement="Rad <= the mean best correlation over T draws of the signs + sqrt(2 ln(1/delta) / (nT))",
    conditions=("each best correlation is exact", "the signs are independent of the rows, and were drawn once"),
    side="one-sided",
    source="McDiarmid's inequality",
)


def sampled_rademacher_upper(mean: float, n_rows: int, n_draws: int, log_delta: float) -> float:
    """Bound the Rademacher complexity from its mean over draws, by `SAMPLED_RADEMACHER`. Rounded up."""
    return min(1.0, up(max(0.0, mean) + math.sqrt(-2 * log_delta / (n_rows * n_draws))))


def _budget(kl: float, n_rows: int, log_delta: float) -> float:
    n = checked_rows(n_rows)
    return up((checked_number(kl, "kl") + math.log(2 * math.sqrt(n)) - log_delta) / n)


def pac_bayes_loss_upper(
    *, mean_loss: float, n_rows: int, kl: float, delta: float = 0.05, log_share: float = 0.0
) -> float:
    """Bound the true mean loss of a predictor that draws a model at random for each prediction.

    The theorem is pac-bayes-kl/1. Models are drawn from the posterior, a distribution that may depend on the rows. It
    is charged for its distance from the prior, a distribution fixed before the rows were seen. The rows must be
    independent draws like the future ones. This does not bound the posterior's mean or mode.

    Parameters
    ----------
    mean_loss : float
        The mean training loss, averaged exactly over the posterior and not estimated from draws. Every row's loss must
        lie from 0 to 1.
    n_rows : int
        How many rows the model was trained on.
    kl : float
        The Kullback-Leibler divergence of the posterior from the prior, in nats.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.

    Returns
    -------
    float
        The posterior's average true loss is at most this, with probability at least 1 - delta exp(log_share). Rounded
        up.

    Examples
    --------
    >>> from errbound.theorems import pac_bayes_loss_upper
    >>> round(pac_bayes_loss_upper(mean_loss=0.1, n_rows=1000, kl=5), 6)
    0.15311
    """
    return kl_upper(checked_mean(mean_loss), _budget(kl, n_rows, log_level(delta, log_share)))


def pinsker_loss_upper(*, mean_loss: float, n_rows: int, kl: float, delta: float = 0.05) -> float:
    """Bound the posterior's true loss by `PAC_BAYES_PINSKER`, which is looser, and may be above 1. Rounded up."""
    return up(checked_mean(mean_loss) + math.sqrt(_budget(kl, n_rows, log_level(delta)) / 2))


def rademacher_error_upper(
    *, n_errors: int, n_rows: int, rademacher: float, delta: float = 0.05, log_share: float = 0.0
) -> float:
    """Bound a model's true error from its training errors and from how well its class can fit random labels.

    The theorem is empirical-rademacher/1. There must be two labels, the rows must be independent draws like the future
    ones, and the class of models must be fixed before they are seen.

    Parameters
    ----------
    n_errors : int
        How many of the rows the model gets wrong.
    n_rows : int
        How many rows the model was trained on.
    rademacher : float
        The expected best correlation, on these rows, of a model's +1/-1 predictions with random signs, or an upper
        bound on that. A heuristic fit understates it, and an average over draws of the signs needs a confidence term of
        its own.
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
    >>> from errbound.theorems import rademacher_error_upper
    >>> round(rademacher_error_upper(n_errors=50, n_rows=1000, rademacher=0.08), 6)
    0.258841
    """
    k, n = checked_counts(n_errors, n_rows)
    return min(
        1.0, up(k / n + rademacher_gap(n, checked_number(rademacher, "rademacher"), log_level(delta, log_share)))
    )


def rademacher_gap(n_rows: int, rademacher: float, log_delta: float) -> float:
    """How far true error may be above training error, by `EMPIRICAL_RADEMACHER`. Rounded up."""
    return up(rademacher + 3 * hoeffding_gap(n_rows, log_delta - math.log(2)))
