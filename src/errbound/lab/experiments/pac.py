"""`pac`: draw, learn, and measure the true error. Twenty questions, with the questions drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from errbound.classes import Hypothesis, HypothesisClass, Impossible
from errbound.classes.names import needs_dim, of_formula
from errbound.classroom.textbook.by_class import learner_for
from errbound.errors import InputError
from errbound.lab.trials import Estimate, Experiment, Generator, Trials, mean_rate, rate, size_ladder
from errbound.lab.worlds import World, learn_and_label, make_world
from errbound.planning.plans import plan
from errbound.planning.results import TheoremRows
from errbound.support.arguments import checked_count, checked_delta
from errbound.theorems.checks import checked_number, checked_rate
from errbound.theorems.uniform import class_error_upper

_MOST_ROWS = 200_000
_N_REFINEMENTS = 3


@dataclass(frozen=True, kw_only=True)
class PacSize:
    """Trials at one size. One fails if its true error is over `max_error` above the noise, and its bound if too low."""

    n_rows: int
    true_error: Estimate
    failure_rate: Estimate
    bound: Estimate
    bound_failure_rate: Estimate


@dataclass(frozen=True, kw_only=True)
class Pac(Experiment):
    """The trials. `failure_rate` is at `n_rows`. `needed_rows` estimates the size from which it stays within delta."""

    description: str
    target: str
    distribution: str
    noise: float
    max_error: float
    delta: float
    n_rows: int
    failure_rate: Estimate
    needed_rows: int | None
    theorems: tuple[TheoremRows, ...]
    table: tuple[PacSize, ...]


class _Unsaid(str):
    """A default that can be told from the same word given by the caller."""


_USUAL_CLASS = _Unsaid("conjunctions")


def pac(
    hypothesis_class: str | HypothesisClass = _USUAL_CLASS,
    *,
    formula: str | None = None,
    dim: int | None = None,
    k: int | None = None,
    target: Any = None,
    distribution: Any = "uniform",
    noise: float = 0.0,
    learner: Any = None,
    max_error: float = 0.1,
    delta: float = 0.05,
    n_rows: int | None = None,
    n_trials: int = 200,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Pac:
    """Show how many training rows a learner really needs, beside how many each theorem asks for.

    PAC means probably approximately correct. Each trial draws rows, learns from them and measures the exact true error.
    It fails if that is more than `max_error` above the noise.

    Parameters
    ----------
    hypothesis_class : str or HypothesisClass, default="conjunctions"
        The models that the learner chooses from: a class, or one of `errbound.classes.NAMES`.
    formula : str or None, default=None
        The class of points where this is above 0, such as "x1^2 + x2^2 - t". See `errbound.classes.Formula`.
    dim : int or None, default=None
        For a class given by name: how many features a point has. By default 10 for a Boolean class, and 2 for a
        geometric one that is not on a line.
    k : int or None, default=None
        For a class given by name: the most intervals, sides, leaves, terms or literals in a test, or the degree.
    target : Hypothesis, numbers or None, default=None
        The true rule, or None for a random member of the class. Numbers are a threshold, a radius, the ends of each
        interval or of each side of a box, a stump's feature from 1 and threshold, a half-space's weights and bias, or
        attributes from 1, negative if negated; or a formula's parameters in order.
    distribution : {"uniform", "skewed"}, points or (points, weights), default="uniform"
        Where rows come from. The named ones are on Boolean points, or on points from -1 to 1 on each axis. "skewed"
        makes each bit 1 with chance 0.8, or weights a point by exp(2 x1).
    noise : float, default=0.0
        The chance that each label is flipped, at most 0.49.
    learner : estimator, callable or None, default=None
        An unfitted classifier, or a function from points and labels to a `Hypothesis` or a predictor. The theorems hold
        only if it stays within the class. By default it is the textbook learner for the class.
    max_error : float, default=0.1
        How far the true error may be above the noise.
    delta : float, default=0.05
        The share of trials that may fail.
    n_rows : int or None, default=None
        The largest training set, at most 200,000. By default it is the size that the leading theorem asks for.
    n_trials : int, default=200
        How many times to repeat the experiment, at least 2.
    random_state : int, default=0
        The seed, which fixes the result.
    n_jobs : int or None, default=None
        Processes that run the trials: None for one, -1 for every core. The result does not depend on it.
    scheduler : str or None, default=None
        The address of a Dask scheduler to run the trials on, in place of `n_jobs`.

    Returns
    -------
    Pac
        `failure_rate` is the share of trials that fail at `n_rows`. `needed_rows` estimates the size from which that
        stays within `delta`, and `theorems` has the size that each theorem asks for. `table` has the true error,
        failure rate and bound at each size that was tried.

    Examples
    --------
    >>> from errbound.lab import pac
    >>> result = pac("conjunctions", dim=4, n_trials=5)
    >>> result.n_rows, result.needed_rows < result.n_rows
    (71, True)
    """
    epsilon, delta = checked_rate(max_error, "max_error"), checked_delta(delta)
    noise, trials = checked_number(noise, "noise", most=0.49), Trials(n_trials, random_state, n_jobs, scheduler)
    if formula is not None:
        named = None if hypothesis_class is _USUAL_CLASS else hypothesis_class
        hypothesis_class, dim = of_formula(formula, named, dim, k), None
    dim = 10 if dim is None and needs_dim(hypothesis_class) else dim
    world = make_world(hypothesis_class, dim, k, target, distribution, trials.setting_generator())
    built, warnings = world.hypothesis_class, []
    if not _is_realisable(world, target):
        warnings.append("No member of the class matches the target, so the theorems' sizes do not apply to it.")
    goal: dict[str, Any] = {"excess" if noise else "max_error": epsilon}
    planned = plan(hypothesis_class=built, delta=delta, **goal)
    n = checked_count(planned.n_rows if n_rows is None else n_rows, "n_rows", least=1)
    if n > _MOST_ROWS:
        raise InputError(f"That takes {n:,} rows a trial, and the limit is {_MOST_ROWS:,}. Give fewer with n_rows=...")
    if learner is None:
        learner, is_exact = learner_for(built, is_noisy=noise > 0)
        if not is_exact:
            warnings.append("With noise, this learner may miss the fewest errors, which the theorems' sizes assume.")
    else:
        warnings.append("The theorems' sizes and the bounds assume that your learner picks a best member of the class.")

    @cache
    def bound(n_errors: int, size: int) -> float:
        return class_error_upper(built.complexity(), n_errors=n_errors, n_rows=size, delta=delta)

    def measure(sizes: Sequence[int]) -> list[PacSize]:
        outcomes = np.array(trials.run(partial(_trial, world, learner, noise, sizes))).transpose(1, 2, 0)
        rows = []
        for size, (distances, n_errors) in zip(sizes, outcomes, strict=True):
            excess, bounds = (1 - 2 * noise) * distances, np.array([bound(int(each), size) for each in n_errors])
            rows.append(
                PacSize(
                    n_rows=size,
                    true_error=mean_rate(noise + excess),
                    failure_rate=rate(excess > epsilon * (1 + 1e-12)),
                    bound=mean_rate(bounds),
                    bound_failure_rate=rate(noise + excess > bounds),
                )
            )
        return rows

    table = measure(size_ladder(min(n, max(2, n // 100)), n, 8))
    while _first_enough(table, delta) == 0 and table[0].n_rows > 1:
        table[:0] = measure([table[0].n_rows // 2])
    for _ in range(_N_REFINEMENTS):
        if (
            0 < (first := _first_enough(table, delta)) < len(table)
            and table[first].n_rows - table[first - 1].n_rows > 1
        ):
            table[first:first] = measure([(table[first - 1].n_rows + table[first].n_rows) // 2])
    first = _first_enough(table, delta)
    return Pac(
        experiment="pac",
        **trials.record,
        warnings=tuple(warnings),
        description=built.description,
        target=str(world.target),
        distribution=world.distribution,
        noise=noise,
        max_error=epsilon,
        delta=delta,
        n_rows=n,
        failure_rate=table[-1].failure_rate,
        needed_rows=table[first].n_rows if first < len(table) else None,
        theorems=planned.theorems,
        table=tuple(table),
    )


def _is_realisable(world: World, given_target: Any) -> bool:
    """Whether the target is in the class. One that was made here is. For any other, some of the points are tried."""
    if not isinstance(given_target, Hypothesis):
        return True
    some = slice(None, None, 1 + len(world.points) // 300)
    points, labels = world.points[some], world.labels[some]
    return not isinstance(world.hypothesis_class.consistent(points, labels.tolist()), Impossible)


def _first_enough(table: Sequence[PacSize], delta: float) -> int:
    return max((place + 1 for place, row in enumerate(table) if row.failure_rate.value > delta), default=0)


def _trial(
    world: World, learner: Any, noise: float, sizes: Sequence[int], generator: Generator
) -> list[tuple[float, int]]:
    """Learn at each size. A smaller sample is the start of a larger one, so that the curve is smooth."""
    for_points, for_noise = generator.spawn(2)
    places = world.draw(max(sizes), for_points)
    labels = world.labels[places] ^ (for_noise.random(len(places)) < noise)
    outcomes = []
    for size in sizes:
        predicted = learn_and_label(learner, world.points[places[:size]], labels[:size].copy(), world.points)
        outcomes.append((world.distance(predicted), int((predicted[places[:size]] != labels[:size]).sum())))
    return outcomes
