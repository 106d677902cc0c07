"""`ghost`: trading the true error for the error on a second sample.

The class is the thresholds x > t, x is uniform on [0, 1] and every label is 0. So a threshold's errors are the points
above it, and the largest gaps are the Kolmogorov-Smirnov statistics, whose distributions are known.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
from scipy.stats import binom, kstwo

from errbound.classes import Thresholds
from errbound.errors import InputError
from errbound.lab.trials import Estimate, Experiment, Generator, Trials, as_chance, rate, size_ladder
from errbound.support.arguments import checked_count, checked_delta
from errbound.support.arrays import Numbers
from errbound.theorems.checks import checked_rate
from errbound.theorems.uniform import class_gap_upper


@dataclass(frozen=True, kw_only=True)
class Lemma:
    """A case of P(A) <= 2 P(B), for A about the true error and B about the ghost sample. `holds` is its condition."""

    case: str
    event_a: str
    event_b: str
    chance_a: float
    simulated_a: Estimate
    chance_b: float
    simulated_b: Estimate
    condition: str
    holds: bool


@dataclass(frozen=True, kw_only=True)
class LargestGap:
    """The `gap` that the class's largest passes with chance delta, exactly. `vc_bound` is what the theorem allows."""

    n_rows: int
    gap: float
    simulated_exceedance: Estimate
    vc_bound: float


@dataclass(frozen=True, kw_only=True)
class Ghost(Experiment):
    n_rows: int
    gap: float
    delta: float
    n_tried: int
    lemmas: tuple[Lemma, ...]
    table: tuple[LargestGap, ...]


def ghost(
    *,
    n_rows: int = 100,
    gap: float = 0.15,
    n_tried: int = 10,
    delta: float = 0.05,
    n_trials: int = 3000,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Ghost:
    """Show the step behind VC bounds, in which true error is traded for the error on a second, "ghost" sample.

    The symmetrisation lemma says that, if n_rows gap^2 >= 1, some model's error strays from its true error by over
    `gap` at most twice as often as some model's strays from its ghost error by over half of `gap`. The general case
    tries this on thresholds. In the symmetric case, `n_tried` models each toss a coin. A ghost error is then as likely
    to fall on either side of the true one, so the gap need not be halved.

    Parameters
    ----------
    n_rows : int, default=100
        The rows in each of the two samples, at most 5,000.
    gap : float, default=0.15
        The distance from the true error, below 0.5.
    n_tried : int, default=10
        How many models toss coins in the symmetric case.
    delta : float, default=0.05
        The chance with which a bound may fail.
    n_trials : int, default=3000
        How many times to repeat the experiment, at least 2.
    random_state : int, default=0
        The seed, which fixes the result.
    n_jobs : int or None, default=None
        Processes that run the trials: None for one, -1 for every core. The result does not depend on it.
    scheduler : str or None, default=None
        The address of a Dask scheduler to run the trials on, in place of `n_jobs`.

    Returns
    -------
    Ghost
        `lemmas` has both sides of the lemma in each case, as `chance_a` and `chance_b`. By sample size, `table` has the
        `gap` that the worst threshold passes with chance `delta`, beside the `vc_bound` on it.

    Examples
    --------
    >>> from errbound.lab import ghost
    >>> [(lemma.case, lemma.chance_a <= 2 * lemma.chance_b) for lemma in ghost(n_trials=10).lemmas]
    [('general', True), ('symmetric', True)]
    """
    n, gap = checked_count(n_rows, "n_rows", least=1, most=5000), checked_rate(gap, "gap")
    n_tried, delta = checked_count(n_tried, "n_tried", least=1, most=10_000), checked_delta(delta)
    if gap >= 0.5:
        raise InputError(f"gap must be below 0.5, the most by which a coin's error can stray; got {gap!r}.")
    trials, sizes = Trials(n_trials, random_state, n_jobs, scheduler), size_ladder(10, 3000, 6)
    # Counts are compared with exact multiples of the gap as it was written, so that ties fall the same way each time.
    reach = Fraction(repr(gap)) * n
    outcomes = np.array(trials.run(partial(_trial, n, n_tried, sizes))).T
    true_gaps, ghost_leads, doubled_strays, coin_leads, *gaps_by_size = outcomes

    def among_coins(chance: float) -> float:
        return 1 - (1 - as_chance(chance)) ** n_tried

    lemmas = (
        Lemma(
            case="general",
            event_a="some threshold's error is over the gap from its true error",
            event_b="some threshold's error is over half the gap from its ghost error",
            chance_a=as_chance(kstwo.sf(gap, n)),
            simulated_a=rate(true_gaps > gap),
            chance_b=_chance_of_lead(n, math.floor(reach / 2) + 1),
            simulated_b=rate(ghost_leads > math.floor(reach / 2)),
            condition="n gap^2 >= 1",
            holds=reach**2 >= n,
        ),
        Lemma(
            case="symmetric",
            event_a="some coin's error is over the gap from one half",
            event_b="some coin's error is over the gap from its ghost error",
            chance_a=among_coins(2 * float(binom.sf(math.floor(Fraction(n, 2) + reach), n, 0.5))),
            simulated_a=rate(doubled_strays > math.floor(2 * reach)),
            chance_b=among_coins(2 * float(binom.sf(n + math.floor(reach), 2 * n, 0.5))),
            simulated_b=rate(coin_leads > math.floor(reach)),
            condition="errors are symmetric about the true one",
            holds=True,
        ),
    )
    table = []
    for size, gaps in zip(sizes, gaps_by_size, strict=True):
        quantile = float(kstwo.isf(delta, size))
        allowed = class_gap_upper(Thresholds().complexity(), n_rows=size, delta=delta)
        table.append(
            LargestGap(n_rows=size, gap=quantile, simulated_exceedance=rate(gaps > quantile), vc_bound=allowed)
        )
    return Ghost(
        experiment="ghost",
        **trials.record,
        n_rows=n,
        gap=gap,
        delta=delta,
        n_tried=n_tried,
        lemmas=lemmas,
        table=tuple(table),
    )


def _chance_of_lead(n: int, lead: int) -> float:
    """The chance that one of two samples of n is ever this many points ahead, by the reflection principle."""
    paths = sum((-1) ** (times + 1) * math.comb(2 * n, n - times * lead) for times in range(1, n // lead + 1))
    return float(Fraction(2 * paths, math.comb(2 * n, n)))


def _largest_gap(points: Numbers) -> float:
    above = np.arange(1, len(points) + 1) / len(points) - np.sort(points)
    return float(max(above.max(), 1 / len(points) - above.min()))


def _trial(n: int, n_tried: int, sizes: Sequence[int], generator: Generator) -> list[float]:
    both = generator.random(2 * n)
    lead = np.abs(np.where(both.argsort() < n, 1, -1).cumsum()).max()
    errors, ghost_errors = generator.binomial(n, 0.5, (2, n_tried))
    coins = [np.abs(2 * errors - n).max(), np.abs(errors - ghost_errors).max()]
    return [_largest_gap(both[:n]), lead, *coins, *(_largest_gap(generator.random(size)) for size in sizes)]
