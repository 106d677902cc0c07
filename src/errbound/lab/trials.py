"""Running seeded trials, and summing them up with intervals."""

import math
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any, SupportsFloat, TypeVar

import numpy as np

from errbound.support.arguments import checked_count, checked_jobs
from errbound.support.display import Displayed
from errbound.support.progress import CURRENT_PROGRESS
from errbound.support.workers import open_workers
from errbound.theorems.holdout import holdout_error_lower, holdout_error_upper

TrialOutcome = TypeVar("TrialOutcome")
Generator = np.random.Generator

MOST_TRIALS = 1_000_000
_MOST_CHUNKS = 50
_NORMAL_QUANTILE = 1.96


@dataclass(frozen=True)
class Estimate:
    """A simulated value and its 95% interval, which is exact for a rate and by the normal approximation for a mean."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Experiment(Displayed):
    experiment: str
    n_trials: int
    random_state: int
    warnings: tuple[str, ...] = ()


def rate(happened: Iterable[Any]) -> Estimate:
    flags = np.fromiter(happened, dtype=np.bool_)
    k, n = int(flags.sum()), len(flags)
    ends = (end(n_errors=k, n_rows=n, delta=0.025) for end in (holdout_error_lower, holdout_error_upper))
    return Estimate(k / n, *ends)


def mean(values: Iterable[Any]) -> Estimate:
    numbers = np.fromiter(values, dtype=np.float64)
    centre, reach = float(numbers.mean()), _NORMAL_QUANTILE * float(numbers.std(ddof=1)) / math.sqrt(len(numbers))
    return Estimate(centre, centre - reach, centre + reach)


def mean_rate(values: Iterable[Any]) -> Estimate:
    """The mean of values from 0 to 1, which neither it nor its interval can leave."""
    return Estimate(*map(as_chance, astuple(mean(values))))


def as_chance(value: SupportsFloat) -> float:
    """A probability, without the rounding that can take a sum of them past 0 or 1.

    >>> as_chance(0.33 + 0.56 + 0.11)
    1.0
    """
    return min(1.0, max(0.0, float(value)))


def size_ladder(least: int, most: int, n_steps: int) -> list[int]:
    return sorted({round(size) for size in np.geomspace(max(1, least), max(1, most), n_steps).tolist()})


class Trials:
    """A runner of trials, each with a generator of its own, fixed by the seed and the trial's number."""

    def __init__(self, n_trials: int, random_state: int, n_jobs: int | None, scheduler: str | None) -> None:
        self.n_trials = checked_count(n_trials, "n_trials", least=2, most=MOST_TRIALS)
        self.seed = checked_count(random_state, "random_state")
        self._n_jobs, self._scheduler = checked_jobs(n_jobs), scheduler

    @property
    def record(self) -> dict[str, Any]:
        return {"n_trials": self.n_trials, "random_state": self.seed}

    def setting_generator(self) -> Generator:
        """The generator for what is drawn once, such as a target."""
        return np.random.default_rng([self.seed, 1])

    def run(self, trial: Callable[[Generator], TrialOutcome]) -> list[TrialOutcome]:
        step = -(-self.n_trials // _MOST_CHUNKS)
        chunks = [range(start, min(start + step, self.n_trials)) for start in range(0, self.n_trials, step)]
        run_chunk, progress = partial(_run_chunk, trial, self.seed), CURRENT_PROGRESS.get()
        outcomes: list[TrialOutcome] = []
        with open_workers(self._scheduler, 1) as workers:
            if self._scheduler is None and self._n_jobs != 1:
                from joblib import Parallel, delayed

                results = Parallel(self._n_jobs, return_as="generator")(map(delayed(run_chunk), chunks))
            else:
                results = workers.map(run_chunk, chunks)
            for result in results:
                outcomes += result
                progress("Trials", len(outcomes), self.n_trials)
        return outcomes


def _run_chunk(trial: Callable[[Generator], TrialOutcome], seed: int, numbers: range) -> list[TrialOutcome]:
    return [trial(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number,)))) for number in numbers]
