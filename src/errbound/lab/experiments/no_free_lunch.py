"""`no-free-lunch`: every learner against every Boolean target. Nothing is sampled but the training points."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from errbound.classes import Conjunctions
from errbound.classroom.textbook.consistent import consistent_conjunction
from errbound.classroom.textbook.predicting import predict_checked
from errbound.classroom.textbook.rows import Doubles, Flags
from errbound.lab.trials import Experiment
from errbound.lab.worlds import learn_and_label
from errbound.support.arguments import checked_count


@dataclass(frozen=True, kw_only=True)
class Lunch:
    """The mean error off the training set, over all targets, over those that are conjunctions, and over the rest."""

    learner: str
    error: float
    error_on_conjunctions: float
    error_on_the_rest: float


@dataclass(frozen=True, kw_only=True)
class NoFreeLunch(Experiment):
    """Each learner's errors. `n_trials` is the number of targets, each of which is tried once."""

    dim: int
    n_rows: int
    table: tuple[Lunch, ...]


def no_free_lunch(
    *, dim: int = 3, n_rows: int | None = None, learner: Any = None, random_state: int = 0
) -> NoFreeLunch:
    """Show that no learner beats guessing on unseen points, on average over every possible true rule.

    Several learners are each tried on every function of `dim` Boolean attributes. A learner can do better on some kinds
    of rule only by doing worse on the rest.

    Parameters
    ----------
    dim : int, default=3
        How many attributes there are, from 1 to 4.
    n_rows : int or None, default=None
        How many of the 2^dim points are for training. By default five in eight.
    learner : estimator, callable or None, default=None
        One more learner to try, as in `pac`.
    random_state : int, default=0
        The seed that picks the training points.

    Returns
    -------
    NoFreeLunch
        Each row of `table` has a learner's mean `error` off the training set, and that on the rules that are
        conjunctions and on the rest.

    Examples
    --------
    >>> from errbound.lab import no_free_lunch
    >>> {row.error for row in no_free_lunch(dim=2).table}
    {0.5}
    """
    dim, seed = checked_count(dim, "dim", least=1, most=4), checked_count(random_state, "random_state")
    n = checked_count(5 * 2**dim // 8 if n_rows is None else n_rows, "n_rows", least=1, most=2**dim - 1)
    corners = np.random.default_rng(seed).permutation(np.array(list(product((0.0, 1.0), repeat=dim))))
    # Target number i gives the corners the bits of i, so its training labels are its leading bits.
    targets = np.array(list(product((False, True), repeat=2**dim)))
    is_conjunction = np.zeros(len(targets), dtype=np.bool_)
    for member in Conjunctions(dim).hypotheses():
        is_conjunction[predict_checked(member, corners) @ (1 << np.arange(2**dim)[::-1])] = True
    learners = {
        "always 0": lambda points, labels: lambda rows: np.zeros(len(rows)),
        "the commonest label": lambda points, labels: lambda rows: np.full(len(rows), labels.mean() > 0.5),
        "the strictest conjunction": consistent_conjunction,
        "nearest neighbour": lambda points, labels: partial(_nearest, points, labels),
        "the opposite of nearest neighbour": lambda points, labels: partial(_nearest, points, ~labels),
        **({} if learner is None else {"yours": learner}),
    }
    table, n_unseen = [], 2**dim - n
    for name, learn in learners.items():
        samples = targets[:: 2**n_unseen, :n]
        guesses = np.array(
            [learn_and_label(learn, corners[:n].copy(), labels.copy(), corners[n:]) for labels in samples]
        )
        n_errors = (np.repeat(guesses, 2**n_unseen, axis=0) != targets[:, n:]).sum(axis=1)
        parts = (n_errors, n_errors[is_conjunction], n_errors[~is_conjunction])
        overall, favoured, rest = (float(Fraction(int(part.sum()), len(part) * n_unseen)) for part in parts)
        table.append(Lunch(learner=name, error=overall, error_on_conjunctions=favoured, error_on_the_rest=rest))
    return NoFreeLunch(
        experiment="no-free-lunch", n_trials=len(targets), random_state=seed, dim=dim, n_rows=n, table=tuple(table)
    )


def _nearest(points: Doubles, labels: Flags, rows: Doubles) -> Flags:
    nearest: Flags = labels[np.abs(rows[:, None] - points).sum(axis=2).argmin(axis=1)]
    return nearest
