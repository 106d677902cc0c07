"""`selection`: the best of many forecasters, none of whom is better than another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import binom

from errbound.errors import InputError
from errbound.lab.trials import Estimate, Experiment, Generator, Trials, as_chance, mean_rate, rate
from errbound.support.arguments import checked_count, checked_delta
from errbound.support.arrays import Numbers
from errbound.theorems.checks import checked_rate
from errbound.theorems.holdout import holdout_error_upper
from errbound.theorems.selection import equal_log_share

# The winner's errors in the three classroom situations, over 10 days.
_CLASSROOM = {1: 5, 3: 1, 1003: 0}


@dataclass(frozen=True, kw_only=True)
class Situation:
    """The winner among `n_tried` forecasters.

    Coverage is the chance that the winner's bound holds. The naive bound ignores that there were others. `n_errors` is
    an example of the winner's count, for which `naive_upper` and `corrected_upper` are the bounds.
    """

    n_tried: int
    apparent_error: float
    simulated_apparent_error: Estimate
    naive_coverage: float
    simulated_naive_coverage: Estimate
    corrected_coverage: float
    simulated_corrected_coverage: Estimate
    n_errors: int
    naive_upper: float
    corrected_upper: float


@dataclass(frozen=True, kw_only=True)
class Selection(Experiment):
    n_rows: int
    true_error: float
    delta: float
    table: tuple[Situation, ...]


def selection(
    *,
    n_tried: int | Iterable[int] = tuple(_CLASSROOM),
    n_rows: int = 10,
    true_error: float = 0.5,
    delta: float = 0.05,
    n_trials: int = 10_000,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Selection:
    """Show how good the best of many equally good forecasters looks, and how often a bound on the winner holds.

    The naive bound ignores that there were others. The corrected bound shares delta among them all.

    Parameters
    ----------
    n_tried : int or iterable of int, default=(1, 3, 1003)
        How many independent forecasters compete. Each number gives a row of the table.
    n_rows : int, default=10
        How many forecasts each makes, at most 10,000.
    true_error : float, default=0.5
        The true error of every one of them.
    delta : float, default=0.05
        The chance with which a bound may fail.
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
    Selection
        Each row of `table` has the winner's mean `apparent_error`, and the chance that each bound holds, as
        `naive_coverage` and `corrected_coverage`. Those are exact, and each has a simulated value beside it.

    Examples
    --------
    >>> from errbound.lab import selection
    >>> (row,) = selection(n_tried=1000, n_trials=10).table
    >>> round(row.apparent_error, 3), round(row.naive_coverage, 3), round(row.corrected_coverage, 3)
    (0.038, 0.0, 1.0)
    """
    given = n_tried if isinstance(n_tried, Iterable) else [n_tried]
    if not (fields := [checked_count(each, "n_tried", least=1, most=10**12) for each in given]):
        raise InputError("n_tried is empty. Give at least one number of forecasters.")
    n, p = checked_count(n_rows, "n_rows", least=1, most=10_000), checked_rate(true_error, "true_error")
    delta, trials = checked_delta(delta), Trials(n_trials, random_state, n_jobs, scheduler)
    counts = np.arange(n + 1)
    alone = binom.pmf(counts, n, p)
    winners = np.array(trials.run(partial(_winners, fields, alone / alone.sum()))).T

    def uppers(n_models: int) -> Numbers:
        share = equal_log_share(n_models)
        return np.array([holdout_error_upper(n_errors=k, n_rows=n, delta=delta, log_share=share) for k in range(n + 1)])

    naive, table = uppers(1), []
    for n_models, simulated in zip(fields, winners, strict=True):
        # The best has k or more errors only if every one has.
        chances = -np.diff(np.append(np.exp(n_models * binom.logsf(counts - 1, n, p)), 0))
        corrected, typical = uppers(n_models), int(np.searchsorted(chances.cumsum(), 0.5))
        example = _CLASSROOM[n_models] if (fields, n, p) == (list(_CLASSROOM), 10, 0.5) else typical
        table.append(
            Situation(
                n_tried=n_models,
                apparent_error=as_chance(chances @ counts / n),
                simulated_apparent_error=mean_rate(simulated / n),
                naive_coverage=as_chance(chances[naive >= p].sum()),
                simulated_naive_coverage=rate(naive[simulated] >= p),
                corrected_coverage=as_chance(chances[corrected >= p].sum()),
                simulated_corrected_coverage=rate(corrected[simulated] >= p),
                n_errors=example,
                naive_upper=float(naive[example]),
                corrected_upper=float(corrected[example]),
            )
        )
    return Selection(experiment="selection", **trials.record, n_rows=n, true_error=p, delta=delta, table=tuple(table))


def _winners(fields: Sequence[int], chances: Numbers, generator: Generator) -> list[int]:
    """Draw each field's winning count, from how many make each number of errors, which is quick for any field."""
    return [int((generator.multinomial(n_models, chances) > 0).argmax()) for n_models in fields]
