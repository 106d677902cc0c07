"""How well a class fits random labels on the user's points, and the bound that follows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from errbound.classes import (
    Circles,
    Halfspaces,
    HomogeneousHalfspaces,
    Hypothesis,
    HypothesisClass,
    Intervals,
    Stumps,
    Thresholds,
)
from errbound.classes.counts import look_at_clock
from errbound.classes.points import Point, Ranking, in_integers
from errbound.classroom.shattering.clock import SECONDS_OF_GRACE, Clock
from errbound.classroom.shattering.results import Capacity, RademacherBound
from errbound.classroom.textbook.by_class import learner_for
from errbound.classroom.textbook.predicting import nearest_double, predict_checked
from errbound.classroom.textbook.rows import Flags
from errbound.errors import InputError
from errbound.support.arrays import Numbers
from errbound.support.workers import interrupt_kept
from errbound.theorems.arithmetic import ratio_up, up
from errbound.theorems.class_bound import Complexity
from errbound.theorems.data_dependent import EMPIRICAL_RADEMACHER, rademacher_gap, sampled_rademacher_upper
from errbound.theorems.uniform import class_gap_upper, default_bound

MOST_POINTS_EXACT = 20
# The sampling error falls as the root of the points times the draws, so many points need few draws.
_SIGNS_DRAWN, _FEWEST_DRAWS, _MOST_DRAWS = 100_000, 20, 2000
_SHARE_FOR_DRAWS = 0.05
# Under a time limit, the draws may end after any one of so many batches.
_N_BATCHES = 20
_CELLS_AT_ONCE = 1 << 22
# The search among half-planes takes the square of this.
_MOST_POINTS_IN_PLANE = 5000

_ASSUMES = (
    "the points are your training rows, repeats and all, and are independent draws like the future ones",
    "the class was fixed before they were seen",
)
_EVERY_MODEL = "each row of the matrix is one model, and the class has no others"
OUT_OF_TIME = "Time ran out before rademacher=... had an answer. Raise time_limit=..., or use fewer points."
_ONE_SEED = "this is your one run, not the best of several seeds"

# For each row of labels, the most points on which some member agrees.
Agreements = Callable[[Flags], Numbers]


def has_fast_learner(built: HypothesisClass) -> bool:
    """Whether the fewest errors can be found without listing the labellings."""
    if type(built) is Intervals:
        return not built.two_sided
    return type(built) in (Thresholds, Circles, Stumps) or (type(built) is Halfspaces and built.dim == 2)


def with_rademacher_of_class(
    result: Capacity, points: Sequence[Point], clock: Clock, delta: float, seed: int
) -> Capacity:
    built, found = result._class, result._found
    assert built is not None
    is_bounded = built.vc_upper < math.inf or built.log_size is not None
    complexity = built.complexity() if is_bounded else None
    if type(built) is HomogeneousHalfspaces and built.strict:
        # A model in use cannot refuse a point that lies on its boundary.
        found = None
        with clock.until_run_out():
            found = HomogeneousHalfspaces(built.dim).dichotomies(points)
        if found is None:
            raise InputError(OUT_OF_TIME)
    if found is None:
        return _measured(result, _by_learning(built, points, clock), len(points), complexity, clock, delta, seed)
    return _of_labellings(result, found.matrix(), complexity, clock, delta, seed)


def with_rademacher_of_matrix(result: Capacity, matrix: Any, clock: Clock, delta: float, seed: int) -> Capacity:
    """Add a matrix's Rademacher complexity and bound to the result.

    Its dimension on these points bounds nothing, so the bound beside it is that for so many models.
    """
    complexity = Complexity(log_size=up(math.log(matrix.shape[0])))
    return _of_labellings(result, matrix, complexity, clock, delta, seed, _EVERY_MODEL)


def _of_labellings(
    result: Capacity, matrix: Any, complexity: Complexity | None, clock: Clock, delta: float, seed: int, *assumes: str
) -> Capacity:
    n_points = matrix.shape[1]

    def agreements(labels: Flags) -> Numbers:
        signs, step = np.where(labels, 1.0, -1.0).T, max(1, _CELLS_AT_ONCE // max(len(labels), n_points))
        gains = [(matrix[at : at + step] @ signs).max(axis=0) for at in range(0, matrix.shape[0], step)]
        most: Numbers = np.max(gains, axis=0) + (~labels).sum(axis=1)
        return most

    exact = _exactly(matrix) if n_points <= MOST_POINTS_EXACT else agreements
    return _measured(result, exact, n_points, complexity, clock, delta, seed, *assumes)


def _exactly(matrix: Any) -> float:
    """Compute the complexity from every labelling's distance to the class's nearest, found one point at a time."""
    n_points = matrix.shape[1]
    distances = np.full(1 << n_points, n_points, dtype=np.uint8)
    distances[matrix @ (1 << np.arange(n_points))] = 0
    for point in range(n_points):
        pairs = distances.reshape(-1, 2, 1 << point)
        np.minimum(pairs, pairs[:, ::-1] + 1, out=pairs)
    return ratio_up((n_points << n_points) - 2 * int(distances.sum(dtype=np.int64)), n_points << n_points)


def _by_learning(built: HypothesisClass, points: Sequence[Point], clock: Clock) -> Agreements:
    """Count agreements by the class's learner. It takes doubles, and scale is no matter, so decimals are made whole."""
    if type(built) is Halfspaces and len(points) > _MOST_POINTS_IN_PLANE:
        raise InputError(f"Half-planes can be fitted exactly to up to {_MOST_POINTS_IN_PLANE:,} points. Use fewer.")
    scalings = (points, in_integers(points)[0])
    same = next((each for each in scalings if all(nearest_double(x) == x for row in each for x in row)), None)
    if same is None and type(built) in (Thresholds, Intervals, Stumps):
        # These see only the order along each axis.
        same = list(zip(*(Ranking(values).ranks for values in zip(*points, strict=True)), strict=True))
    if same is None:
        raise InputError("So many points can be fitted exactly only if they have at most 15 digits. Round them first.")
    cells, learn = np.array(same, dtype=np.float64), learner_for(built).learn
    # Compiling is not counted as time.
    with clock.paused(), interrupt_kept():
        learn(cells[:4], np.arange(4) % 2 == 0)

    def agreements(labels: Flags) -> Numbers:
        members = (cast(Hypothesis, learn(cells, each)) for each in labels)
        return np.array([(predict_checked(h, cells) == each).sum() for h, each in zip(members, labels, strict=True)])

    return agreements


def _measured(
    result: Capacity,
    way: float | Agreements,
    n_points: int,
    complexity: Complexity | None,
    clock: Clock,
    delta: float,
    seed: int,
    *assumes: str,
) -> Capacity:
    """Add the complexity and its bound to the result. `way` is the exact value, or what to sample."""
    if clock.stopped == "interrupted":
        raise KeyboardInterrupt
    n_draws, log_delta = None, math.log(delta)
    if callable(way):
        n_draws = min(max(_FEWEST_DRAWS, _SIGNS_DRAWN // n_points), _MOST_DRAWS)
        labels = np.random.default_rng(seed).integers(2, size=(n_draws, n_points), dtype=np.bool_)
        clock = Clock(SECONDS_OF_GRACE) if clock.has_run_out() else clock
        batches = np.array_split(labels, _N_BATCHES if clock.has_limit else 1)
        agreed: list[int] = []
        with interrupt_kept(), clock.until_run_out():
            for batch in batches:
                look_at_clock.get()()
                agreed += way(batch).tolist()
        if not agreed:
            raise InputError(OUT_OF_TIME)
        if len(agreed) < n_draws:
            result, n_draws = replace(result, stopped=clock.stopped), len(agreed)
        value = ratio_up(2 * int(sum(agreed)) - n_draws * n_points, n_draws * n_points)
        # Where time runs out can depend on the labels drawn, so every place where it could has a share of its own.
        log_share = math.log(_SHARE_FOR_DRAWS / len(batches))
        upper = sampled_rademacher_upper(value, n_points, n_draws, log_delta + log_share)
        log_delta, assumes = log_delta + math.log1p(-_SHARE_FOR_DRAWS), (*assumes, _ONE_SEED)
    else:
        value = upper = way
    bound = RademacherBound(
        n_draws=n_draws,
        upper=upper,
        gap=min(1.0, rademacher_gap(n_points, upper, log_delta)),
        theorem=EMPIRICAL_RADEMACHER.id,
        class_gap=None if complexity is None else class_gap_upper(complexity, n_rows=n_points, delta=delta),
        class_theorem=None if complexity is None else default_bound(complexity, "gap").theorem.id,
        delta=delta,
        assumes=(*_ASSUMES, *assumes),
    )
    return replace(result, n_points=n_points, rademacher=max(0.0, value), rademacher_bound=bound)
