"""`hoeffding`: how often one fixed model looks better than it is."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from errbound.lab.trials import Estimate, Experiment, Generator, Trials, as_chance, rate
from errbound.support.arguments import checked_count
from errbound.tails.binomial import binomial_log_cdf_lower
from errbound.tails.kl import kl_divergence
from errbound.theorems.checks import checked_rate


@dataclass(frozen=True, kw_only=True)
class Tail:
    """The chance of at most `n_errors`, which is an observed error at least `gap` below the true one."""

    n_errors: int
    gap: float
    exact: float
    simulated: Estimate
    kl: float
    hoeffding: float


@dataclass(frozen=True, kw_only=True)
class Tails(Experiment):
    n_rows: int
    true_error: float
    table: tuple[Tail, ...]


def hoeffding(
    *,
    n_rows: int = 100,
    true_error: float = 0.2,
    n_trials: int = 10_000,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Tails:
    """Show how often one fixed model looks better on a test set than it is, beside two bounds on that chance.

    Parameters
    ----------
    n_rows : int, default=100
        The rows in each test set.
    true_error : float, default=0.2
        The model's true error.
    n_trials : int, default=10000
        How many times to repeat the experiment, at least 2.
    random_state : int, default=0
        The seed, which fixes the result.
    n_jobs : int or None, default=None
        Processes that run the trials: None for one, -1 for every core. The result does not depend on it.
    scheduler : str or None, default=None
        The address of a Dask scheduler to run the trials on, in place of `n_jobs`.

    Returns
    -------
    Tails
        Each row of `table` has the chance of at most `n_errors` errors: `exact` from the binomial tail, `simulated`,
        and as the `kl` and `hoeffding` bounds allow.

    Examples
    --------
    >>> from errbound.lab import hoeffding
    >>> row = hoeffding(n_rows=100, true_error=0.2, n_trials=10).table[4]
    >>> row.n_errors, round(row.exact, 3), round(row.kl, 3), round(row.hoeffding, 3)
    (12, 0.025, 0.105, 0.278)
    """
    n, p = checked_count(n_rows, "n_rows", least=1, most=10**12), checked_rate(true_error, "true_error")
    trials = Trials(n_trials, random_state, n_jobs, scheduler)
    counts = np.array(trials.run(partial(_errors, n, p)))
    reach = 4.5 * math.sqrt(n * p * (1 - p))
    ladder = sorted({max(0, math.floor(n * p - share * reach + 1e-9)) for share in np.linspace(0, 1, 10).tolist()})
    table = tuple(
        Tail(
            n_errors=k,
            gap=max(0.0, p - k / n),
            exact=as_chance(math.exp(binomial_log_cdf_lower(k, n, p))),
            simulated=rate(counts <= k),
            kl=as_chance(math.exp(-n * kl_divergence(min(p, k / n), p))),
            hoeffding=math.exp(-2 * n * (p - k / n) ** 2),
        )
        for k in reversed(ladder)
    )
    return Tails(experiment="hoeffding", **trials.record, n_rows=n, true_error=p, table=table)


def _errors(n_rows: int, true_error: float, generator: Generator) -> int:
    return int(generator.binomial(n_rows, true_error))
