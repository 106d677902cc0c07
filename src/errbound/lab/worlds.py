"""A class, a target and a distribution, and running a learner there. With finitely many points, true error is exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from errbound import classes
from errbound.classes import Hypothesis, HypothesisClass, Impossible
from errbound.classes.boolean import BooleanClass
from errbound.classes.members import (
    AxisBox,
    Ball,
    BooleanConjunction,
    Halfspace,
    IntervalUnion,
    Parity,
    Ring,
    Threshold,
)
from errbound.classes.names import illustrated, resolved
from errbound.classes.points import as_points, exact
from errbound.classroom.textbook.predicting import predict_checked
from errbound.classroom.textbook.rows import Attempt, Doubles, Flags, Places, checked_points
from errbound.errors import InputError
from errbound.lab.trials import Generator, as_chance
from errbound.support.text import counted

DISTRIBUTIONS = ("uniform", "skewed")
_N_POINTS = 4096
_MOST_CUBE_BITS = 12
_MOST_COLUMNS = 100
_SKEWED_BIT = 0.8


@dataclass(frozen=True)
class World:
    hypothesis_class: HypothesisClass
    points: Doubles
    chances: Doubles
    target: Hypothesis
    labels: Flags
    distribution: str

    def draw(self, n_rows: int, generator: Generator) -> Places:
        return np.searchsorted(self.chances.cumsum(), generator.random(n_rows)).clip(max=len(self.points) - 1)

    def distance(self, predicted: Flags) -> float:
        """The chance that a point gets another label than the target's."""
        return as_chance(self.chances[predicted != self.labels].sum())


def make_world(
    hypothesis_class: Any, dim: int | None, k: int | None, target: Any, distribution: Any, generator: Generator
) -> World:
    is_name = isinstance(hypothesis_class, str)
    built = illustrated(hypothesis_class, dim, k) if is_name else resolved(hypothesis_class, dim, k)
    points, chances, description = _distribution(built, distribution, generator)
    if target is None:
        target = _random_member(built, points, chances, generator)
    elif not isinstance(target, Hypothesis):
        target = _member(built, [target] if isinstance(target, Real) else list(target))
    return World(built, points, chances, target, predict_checked(target, points), description)


def _distribution(built: HypothesisClass, given: Any, generator: Generator) -> tuple[Doubles, Doubles, str]:
    if not isinstance(given, str):
        has_chances = isinstance(given, tuple) and len(given) == 2
        points = checked_points(given[0] if has_chances else given, built.dim)
        chances = np.asarray(given[1], dtype=np.float64) if has_chances else np.ones(len(points))
        if chances.shape != (len(points),) or not (chances >= 0).all() or not 0 < chances.sum() < np.inf:
            raise InputError("Give a distribution as points, or as (points, weights) with a weight for each point.")
        return points, chances / chances.sum(), f"your {counted(len(points), 'point')}"
    if given not in DISTRIBUTIONS:
        raise InputError(f"distribution must be uniform or skewed, got {given!r}.")
    dim, is_skewed = built.dim or 1, given == "skewed"
    if dim > _MOST_COLUMNS:
        raise InputError(f"A simulation takes up to {_MOST_COLUMNS} features. Lower dim=...")
    weights = np.ones(_N_POINTS)
    if isinstance(built, BooleanClass):
        chance = _SKEWED_BIT if is_skewed else 0.5
        if dim <= _MOST_CUBE_BITS:
            points = np.array(list(product((0.0, 1.0), repeat=dim)))
            weights = np.where(points > 0, chance, 1 - chance).prod(axis=1)
        else:
            points = (generator.random((_N_POINTS, dim)) < chance).astype(np.float64)
        where = "corners of the cube"
    else:
        evenly = (2 * np.arange(_N_POINTS)[:, None] + 1) / _N_POINTS - 1
        points = evenly if dim == 1 else generator.integers(-(2**15), 2**15, (_N_POINTS, dim)) / 2**15
        weights = np.exp(2 * points[:, 0]) if is_skewed else weights
        where = "points from -1 to 1"
    return points, weights / weights.sum(), f"{given}, on {len(points):,} {where}"


def _random_member(built: HypothesisClass, points: Doubles, chances: Doubles, generator: Generator) -> Hypothesis:
    """A member that fits random labels on a few points. Of several, the one that is least lopsided."""
    if isinstance(built, classes.Conjunctions):
        features = sorted(generator.permutation(built.dim)[: min(2, built.dim)].tolist())
        return BooleanConjunction(
            tuple((feature, int(built.monotone or generator.integers(2))) for feature in features)
        )
    members = []
    for attempt in range(400):
        size = max(1, int(min(built.vc_upper + 1, 12, len(points))) - attempt // 40)
        few = points[generator.permutation(len(points))[:size]]
        if not isinstance(found := built.consistent(few, generator.integers(2, size=size).tolist()), Impossible):
            members.append(found)
        if len(members) == 8:
            break
    probed = slice(None, None, 1 + len(points) // 500)
    return min(members, key=lambda member: abs(chances[probed] @ (predict_checked(member, points[probed]) - 0.5)))


def _member(built: HypothesisClass, given: Sequence[Any]) -> Hypothesis:
    """A target from its numbers, as docs/simulate.md lists them."""
    numbers, dim = [point[0] for point in as_points([str(each) for each in given], 1)], built.dim or 1
    pairs, count = tuple(zip(numbers[::2], numbers[1::2], strict=False)), len(numbers)
    attributes = [each for each in numbers if isinstance(each, int) and 1 <= abs(each) <= dim]
    are_attributes = len({abs(each) for each in attributes}) == count
    member: Hypothesis | None = None
    if isinstance(built, classes.Thresholds):
        member, form = Threshold(0, numbers[0]) if count == 1 else None, "one threshold"
    elif isinstance(built, classes.Circles):
        member, form = Ball((0,) * dim, exact(numbers[0] ** 2)) if count == 1 else None, "one radius"
    elif isinstance(built, classes.Intervals):
        member, form = (
            IntervalUnion(pairs) if count % 2 == 0 and len(pairs) <= built.k else None,
            "each interval's ends",
        )
    elif isinstance(built, classes.Boxes):
        member, form = AxisBox(pairs) if count == 2 * dim else None, "the two ends on each axis"
    elif isinstance(built, classes.Stumps):
        form = "a feature's number from 1, then a threshold"
        member = Threshold(int(numbers[0]) - 1, numbers[1]) if count == 2 and numbers[0] in range(1, dim + 1) else None
    elif isinstance(built, classes.Halfspaces):
        member, form = (
            Halfspace(tuple(numbers[:-1]), numbers[-1]) if count == dim + 1 else None,
            "the weights, then the bias",
        )
    elif isinstance(built, classes.Formula):
        form = f"the values of {', '.join(built.parameters)}"
        member = built._at(numbers) if count == len(built.parameters) else None
    elif isinstance(built, classes.Rings):
        member, form = Ring((numbers[0] ** 2, numbers[1] ** 2)) if count == 2 else None, "the two radii"
    elif isinstance(built, classes.Conjunctions):
        form = "attributes' numbers from 1" + ("" if built.monotone else ", negative if negated")
        if are_attributes and (not built.monotone or min(attributes, default=1) > 0):
            member = BooleanConjunction(tuple((abs(each) - 1, int(each > 0)) for each in attributes))
    elif isinstance(built, classes.Parities):
        form = "attributes' numbers from 1"
        member = (
            Parity(tuple(each - 1 for each in attributes))
            if are_attributes and min(attributes, default=1) > 0
            else None
        )
    else:
        form = "a Hypothesis, from Python"
    if member is None:
        raise InputError(f"For {built.description}, give the target as {form}, or leave it out for a random one.")
    return member


def learn_and_label(learner: Any, points: Doubles, labels: Flags, everywhere: Doubles) -> Flags:
    """Label `everywhere` by a learner: an unfitted classifier, or a function from points and labels to a predictor."""
    if hasattr(learner, "fit"):
        from sklearn.base import clone

        if labels.all() or not labels.any():
            return np.full(len(everywhere), labels[0])
        model = clone(learner).fit(points, labels.astype(np.int64))
    elif callable(learner):
        model = learner(points, labels)
    else:
        raise InputError(f"learner must be a classifier, or a function of points and labels; got {learner!r}.")
    model = model.hypothesis if isinstance(model, Attempt) else model
    if isinstance(model, Hypothesis):
        return predict_checked(model, everywhere)
    predict = getattr(model, "predict", model)
    predicted = np.asarray(predict(everywhere)).ravel() if callable(predict) else np.zeros(0)
    if predicted.shape != (len(everywhere),):
        raise InputError(
            "A learner must return a Hypothesis, or something that gives a label for each row of an array."
        )
    if not np.isin(predicted, (0, 1)).all():
        raise InputError("A learner must predict the labels that it was given, which are 0 and 1, or False and True.")
    return predicted.astype(np.bool_)
