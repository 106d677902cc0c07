"""`srm`: choosing complexity by fewest errors, by the bound and by cross-validation."""

import math
import warnings
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from errbound.classes import Halfspaces, Intervals
from errbound.classroom.textbook.cuts import best_spans
from errbound.classroom.textbook.rows import Doubles, Flags
from errbound.lab.trials import Estimate, Experiment, Generator, Trials, mean, mean_rate, rate
from errbound.support.arguments import checked_count, checked_delta
from errbound.theorems.checks import checked_number
from errbound.theorems.selection import equal_log_share
from errbound.theorems.uniform import class_error_upper

_N_FOLDS = 5
_N_COLUMNS, _N_TELLING = 60, 4
_MOST_PATH_ROWS = 200
_STRENGTHS = np.geomspace(0.008, 1, 9).tolist()


@dataclass(frozen=True, kw_only=True)
class Rung:
    """Means over the trials, for unions of at most `k` intervals. The bounds share delta, and so hold together."""

    k: int
    training_error: Estimate
    true_error: Estimate
    bound: Estimate


@dataclass(frozen=True, kw_only=True)
class Choice:
    rule: str
    k: Estimate
    true_error: Estimate


@dataclass(frozen=True, kw_only=True)
class PathStep:
    """Means at one penalty. `estimated_bound` counts only non-zero weights, which the rows chose, so is unproved."""

    penalty: float
    n_weights: Estimate
    training_error: Estimate
    true_error: Estimate
    estimated_bound: Estimate


@dataclass(frozen=True, kw_only=True)
class Srm(Experiment):
    """The comparison. The L1 `path` is of a linear classifier on `n_path_rows` rows of 60 normal columns; 4 matter."""

    n_rows: int
    k: int
    noise: float
    delta: float
    table: tuple[Rung, ...]
    choices: tuple[Choice, ...]
    bound_failure_rate: Estimate
    n_path_rows: int
    path: tuple[PathStep, ...]


def srm(
    *,
    k: int = 3,
    noise: float = 0.15,
    n_rows: int = 300,
    delta: float = 0.05,
    n_trials: int = 50,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Srm:
    """Compare three ways to choose a model's complexity: by fewest errors, by the bound and by cross-validation.

    Choosing by the bound is structural risk minimisation. The true rule is `k` evenly spaced intervals of [0, 1], and
    the models are unions of ever more intervals.

    Parameters
    ----------
    k : int, default=3
        How many intervals the true rule has, from 1 to 30.
    noise : float, default=0.15
        The chance that each label is flipped, at most 0.49.
    n_rows : int, default=300
        The training rows in each trial, from 10 to 100,000.
    delta : float, default=0.05
        The chance with which any of a trial's bounds may fail.
    n_trials : int, default=50
        How many times to repeat the experiment, at least 2.
    random_state : int, default=0
        The seed, which fixes the result.
    n_jobs : int or None, default=None
        Processes that run the trials: None for one, -1 for every core. The result does not depend on it.
    scheduler : str or None, default=None
        The address of a Dask scheduler to run the trials on, in place of `n_jobs`.

    Returns
    -------
    Srm
        `table` has the mean training error, true error and bound for each number of intervals. `choices` has the mean
        `k` and `true_error` that each way ends with. `path` follows a linear classifier as its L1 penalty falls.

    Examples
    --------
    >>> from errbound.lab import srm
    >>> [choice.rule for choice in srm(k=1, n_rows=40, n_trials=2).choices]
    ['fewest errors', 'the bound', '5-fold cross-validation']
    """
    k, n = checked_count(k, "k", least=1, most=30), checked_count(n_rows, "n_rows", least=10, most=100_000)
    noise, delta = checked_number(noise, "noise", most=0.49), checked_delta(delta)
    trials, ladder = (
        Trials(n_trials, random_state, n_jobs, scheduler),
        sorted({*range(1, k + 4), 3 * k, 4 * k, 6 * k, 9 * k}),
    )
    n_path, share = min(n, _MOST_PATH_ROWS), equal_log_share(len(ladder))
    outcomes = trials.run(partial(_trial, k, ladder, noise, n, n_path))
    n_errors, true_errors, validation = np.array([each for each, _ in outcomes]).transpose(2, 0, 1)

    @cache
    def bound(size: int, count: int) -> float:
        return class_error_upper(Intervals(size).complexity(), n_errors=count, n_rows=n, delta=delta, log_share=share)

    @cache
    def as_if_fixed(n_weights: int, count: int) -> float:
        return class_error_upper(Halfspaces(max(1, n_weights)).complexity(), n_errors=count, n_rows=n_path, delta=delta)

    bounds = np.array([[bound(size, int(count)) for size, count in zip(ladder, row, strict=True)] for row in n_errors])
    rules = {"fewest errors": n_errors, "the bound": bounds, f"{_N_FOLDS}-fold cross-validation": validation}
    picks, every = {rule: scores.argmin(axis=1) for rule, scores in rules.items()}, np.arange(trials.n_trials)
    steps = np.array([each for _, each in outcomes]).transpose(1, 2, 0)
    return Srm(
        experiment="srm",
        **trials.record,
        n_rows=n,
        k=k,
        noise=noise,
        delta=delta,
        table=tuple(
            Rung(
                k=size,
                training_error=mean_rate(n_errors[:, at] / n),
                true_error=mean_rate(true_errors[:, at]),
                bound=mean(bounds[:, at]),
            )
            for at, size in enumerate(ladder)
        ),
        choices=tuple(
            Choice(rule=rule, k=mean(np.array(ladder)[picked]), true_error=mean_rate(true_errors[every, picked]))
            for rule, picked in picks.items()
        ),
        bound_failure_rate=rate((true_errors > bounds).any(axis=1)),
        n_path_rows=n_path,
        path=tuple(
            PathStep(
                penalty=1 / strength,
                n_weights=mean(n_weights),
                training_error=mean_rate(counts / n_path),
                true_error=mean_rate(errors),
                estimated_bound=mean(as_if_fixed(int(a), int(b)) for a, b in zip(n_weights, counts, strict=True)),
            )
            for strength, (n_weights, counts, errors) in zip(_STRENGTHS, steps, strict=True)
        ),
    )


def _inside(ends: Doubles, points: Doubles) -> Flags:
    inside: Flags = np.searchsorted(ends, points) % 2 == 1
    return inside


def _learned_ends(points: Doubles, labels: Flags, k: int) -> Doubles:
    return np.array(best_spans(points, labels, k), dtype=np.float64).ravel()


def interval_distance(ends: Doubles, other_ends: Doubles) -> float:
    """The length of the part of [0, 1] that lies in one union and not the other."""
    merged = np.sort(np.concatenate([ends, other_ends]).clip(0, 1))
    return float((merged[1::2] - merged[::2]).sum())


def _trial(
    k: int, ladder: list[int], noise: float, n: int, n_path: int, generator: Generator
) -> tuple[list[tuple[float, ...]], list[tuple[float, ...]]]:
    target, points = np.arange(1, 2 * k + 1) / (2 * k + 1), generator.random(n)
    labels = _inside(target, points) ^ (generator.random(n) < noise)
    folds = [np.arange(n) % _N_FOLDS == fold for fold in range(_N_FOLDS)]
    rungs: list[tuple[float, ...]] = []
    for size in ladder:
        ends = _learned_ends(points, labels, size)
        missed = (
            _inside(_learned_ends(points[~fold], labels[~fold], size), points[fold]) != labels[fold] for fold in folds
        )
        true_error = noise + (1 - 2 * noise) * interval_distance(ends, target)
        rungs.append(
            (int((_inside(ends, points) != labels).sum()), true_error, sum(int(each.sum()) for each in missed))
        )
    return rungs, _path(noise, n_path, generator)


def _path(noise: float, n: int, generator: Generator) -> list[tuple[float, ...]]:
    """Follow the L1 path. Two half-spaces through the origin disagree on normal points with chance angle / pi."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    target, points = 1.0 * (np.arange(_N_COLUMNS) < _N_TELLING), generator.normal(size=(n, _N_COLUMNS))
    labels = ((points * target).sum(axis=1) > 0) ^ (generator.random(n) < noise)
    steps: list[tuple[float, ...]] = []
    for strength in _STRENGTHS:
        weights = np.zeros(_N_COLUMNS)
        if labels.any() and not labels.all():
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                learner = LinearSVC(penalty="l1", dual=False, C=strength, fit_intercept=False, tol=1e-3, random_state=0)
                weights = learner.fit(points, labels).coef_[0]
        cosine = (weights * target).sum() / (math.hypot(*weights) * math.hypot(*target) or 1)
        n_errors = int((((points * weights).sum(axis=1) > 0) != labels).sum())
        steps.append(
            (int(np.count_nonzero(weights)), n_errors, noise + (1 - 2 * noise) * math.acos(min(1, cosine)) / math.pi)
        )
    return steps
