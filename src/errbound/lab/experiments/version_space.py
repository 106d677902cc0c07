"""`version-space`: the hypotheses that still fit, as rows arrive."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from errbound.classes import HypothesisClass
from errbound.classes.names import needs_dim
from errbound.classes.points import mask_of
from errbound.classroom.textbook.exhaustive import members_of
from errbound.classroom.textbook.predicting import predict_checked
from errbound.classroom.textbook.rows import Doubles, Flags
from errbound.errors import InputError
from errbound.lab.trials import Estimate, Experiment, Generator, Trials, as_chance, mean, rate
from errbound.lab.worlds import World, make_world
from errbound.support.arguments import checked_count
from errbound.theorems.checks import checked_rate

_MOST_CELLS = 100_000_000
_MOST_STEPS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class VersionSpaceSize:
    """The space after `n_rows`. It is not yet exhausted while a member of it has a true error above `max_error`.

    `not_exhausted` is that chance exactly, where there are few enough cases to sum. `bound` is |H| exp(-epsilon n).
    """

    n_rows: int
    size: float
    simulated_size: Estimate
    not_exhausted: float | None
    simulated_not_exhausted: Estimate
    bound: float


@dataclass(frozen=True, kw_only=True)
class VersionSpace(Experiment):
    description: str
    target: str
    distribution: str
    class_size: int
    max_error: float
    table: tuple[VersionSpaceSize, ...]


def version_space(
    hypothesis_class: str | HypothesisClass = "conjunctions",
    *,
    dim: int | None = None,
    k: int | None = None,
    target: Any = None,
    distribution: Any = "uniform",
    max_error: float = 0.1,
    n_rows: int | None = None,
    n_trials: int = 2000,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> VersionSpace:
    """Show how many models of a finite class still fit every row, as rows arrive.

    Those models are the version space. It is exhausted once none of them has a true error above `max_error`.

    Parameters
    ----------
    hypothesis_class : str or HypothesisClass, default="conjunctions"
        A class small enough to list, or its name in `errbound.classes.NAMES`.
    dim : int or None, default=None
        For a class given by name: how many attributes a point has, 4 by default.
    k : int or None, default=None
        For "decision-lists": the most literals in a test, 1 by default.
    target : Hypothesis, numbers or None, default=None
        The true rule, as in `pac`. By default it is a random member of the class.
    distribution : {"uniform", "skewed"}, points or (points, weights), default="uniform"
        Where rows come from, as in `pac`.
    max_error : float, default=0.1
        The true error above which a model counts as bad.
    n_rows : int or None, default=None
        The largest sample, at most 10,000. By default it is where the bound falls to 1%, within that limit.
    n_trials : int, default=2000
        How many times to repeat the experiment, at least 2.
    random_state : int, default=0
        The seed, which fixes the result.
    n_jobs : int or None, default=None
        Processes that run the trials: None for one, -1 for every core. The result does not depend on it.
    scheduler : str or None, default=None
        The address of a Dask scheduler to run the trials on, in place of `n_jobs`.

    Returns
    -------
    VersionSpace
        By number of rows, `table` has the expected `size` of the space, the chance that it is `not_exhausted`, and the
        `bound` on that chance, `class_size` exp(-max_error n_rows). The chance is None where there are too many cases
        to sum. Simulated values stand beside the exact ones.

    Examples
    --------
    >>> from errbound.lab import version_space
    >>> result = version_space("conjunctions", dim=3, n_trials=10)
    >>> result.class_size, round(result.table[-1].size, 2)
    (27, 1.0)
    """
    epsilon, trials = checked_rate(max_error, "max_error"), Trials(n_trials, random_state, n_jobs, scheduler)
    dim = 4 if dim is None and needs_dim(hypothesis_class) else dim
    world = make_world(hypothesis_class, dim, k, target, distribution, trials.setting_generator())
    members = members_of(world.hypothesis_class)
    if members is None or len(members) * len(world.points) > _MOST_CELLS:
        raise InputError(
            f"There are too many {world.hypothesis_class.description} to follow one by one. "
            "Use a small finite class, such as conjunctions with dim=4."
        )
    is_wrong = np.array([predict_checked(member, world.points) != world.labels for member in members]).T
    errors = np.array([world.chances[wrong].sum() for wrong in is_wrong.T])
    is_bad = errors > epsilon * (1 + 1e-12)
    enough = math.ceil(math.log(100 * len(members)) / epsilon)
    n = checked_count(min(enough, 10_000) if n_rows is None else n_rows, "n_rows", least=1, most=10_000)
    sizes = sorted({round(n * (step / 10) ** 1.5) for step in range(11)})
    survivors, bad_survivors = np.array(trials.run(partial(_trial, world, is_wrong, is_bad, sizes))).transpose(2, 1, 0)
    exact = _exact_chances(is_wrong[:, is_bad], world.chances, n)
    table = tuple(
        VersionSpaceSize(
            n_rows=size,
            size=float((np.maximum(0, 1 - errors) ** size).sum()),
            simulated_size=mean(survivors[place]),
            not_exhausted=None if exact is None else exact[size],
            simulated_not_exhausted=rate(bad_survivors[place] > 0),
            bound=len(members) * math.exp(-epsilon * size),
        )
        for place, size in enumerate(sizes)
    )
    return VersionSpace(
        experiment="version-space",
        **trials.record,
        description=world.hypothesis_class.description,
        target=str(world.target),
        distribution=world.distribution,
        class_size=len(members),
        max_error=epsilon,
        table=table,
    )


def _trial(
    world: World, is_wrong: Flags, is_bad: Flags, sizes: Sequence[int], generator: Generator
) -> list[tuple[int, int]]:
    places, alive, outcomes = world.draw(sizes[-1], generator), np.arange(is_wrong.shape[1]), []
    for start, stop in zip([0, *sizes], sizes, strict=False):
        alive = alive[~is_wrong[np.ix_(places[start:stop], alive)].any(axis=0)]
        outcomes.append((len(alive), int(is_bad[alive].sum())))
    return outcomes


def _exact_chances(is_wrong: Flags, chances: Doubles, n_rows: int) -> list[float] | None:
    """The chances that a bad member is left, by a Markov chain on the set of those. None if it has too many states."""
    if is_wrong.size > _MOST_STEPS:
        return None
    spared: dict[int, float] = defaultdict(float)
    for wrong, chance in zip(is_wrong, chances.tolist(), strict=True):
        spared[mask_of(~wrong)] += chance
    states, steps = [(1 << is_wrong.shape[1]) - 1], []
    numbers = {states[0]: 0}
    for number, state in enumerate(states):
        for mask, chance in spared.items():
            if (after := state & mask) not in numbers:
                numbers[after] = len(states)
                states.append(after)
            steps.append((chance, numbers[after], number))
        if len(steps) > _MOST_STEPS:
            return None
    weights, targets, sources = zip(*steps, strict=True)
    transitions = csr_array((weights, (targets, sources)), shape=(len(states), len(states)))
    spread, is_open = np.eye(1, len(states))[0], np.array([state != 0 for state in states])
    exact = []
    for _ in range(n_rows + 1):
        exact.append(as_chance(spread[is_open].sum()))
        spread = transitions @ spread
    return exact
