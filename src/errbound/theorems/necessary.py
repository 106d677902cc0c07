"""Sample sizes below which no learner can succeed on every distribution. Each is rounded down."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from errbound.errors import InputError
from errbound.support.arguments import checked_count, checked_delta
from errbound.theorems.arithmetic import down
from errbound.theorems.checks import MOST_ROWS, checked_rate
from errbound.theorems.statement import ANTHONY_BARTLETT_1999, Theorem

_WORST_CASE = "the learner must succeed on every distribution; an easy one can need fewer rows"
_NOISE_FREE_SOURCE = (
    "Ehrenfeucht, Haussler, Kearns and Valiant (1989), A general lower bound on the number of examples needed for "
    "learning"
)


@dataclass(frozen=True, kw_only=True)
class NecessarySize:
    """A lower bound on n. Both functions take a lower bound on the VC dimension, the target and delta."""

    theorem: Theorem
    formula: Callable[[int, float, float], int]
    applies: Callable[[int, float, float], bool]
    requirement: str


def _noise_free(d: int, error: float, delta: float) -> int:
    return math.ceil(down(max((d - 1) / (32 * error), (1 - error) / error * -math.log(delta))))


NOISE_FREE = NecessarySize(
    theorem=Theorem(
        id="necessary-noise-free/1",
        name="Necessary size, no noise",
        statement="to reach true error <= E, any learner needs n >= max((d - 1) / (32 E), ((1 - E) / E) ln(1/delta)); "
        "for a randomised learner, read ln(1 / (2 delta))",
        conditions=(_WORST_CASE, "the class has VC dimension at least d", "d >= 2, E <= 1/8 and delta <= 1/100"),
        side="one-sided",
        source=_NOISE_FREE_SOURCE,
    ),
    formula=_noise_free,
    applies=lambda d, error, delta: d >= 2 and error <= 1 / 8 and delta <= 0.01,
    requirement="a VC dimension known to be at least 2, an error of at most 1/8 and delta at most 0.01",
)

AGNOSTIC_DIMENSION = NecessarySize(
    theorem=Theorem(
        id="necessary-agnostic-dimension/1",
        name="Necessary size with noise, from the VC dimension",
        statement="to come within X of the best true error in the class, any learner needs n >= d / (320 X^2)",
        conditions=(_WORST_CASE, "the class has VC dimension at least d", "X < 1/64 and delta < 1/64"),
        side="one-sided",
        source=ANTHONY_BARTLETT_1999,
    ),
    formula=lambda d, excess, _: math.ceil(down(d / (320 * excess**2))),
    applies=lambda d, excess, delta: d >= 1 and excess < 1 / 64 and delta < 1 / 64,
    requirement="a known VC dimension of at least 1, and both delta and the excess error (twice a gap) below 1/64",
)


def _agnostic_confidence(_: int, excess: float, delta: float) -> int:
    # The log tends to 0 as delta nears 1/4, so its rounding error is taken off as an absolute amount.
    log_term = -math.log(8 * delta * (1 - 2 * delta)) - 1e-15
    return max(0, 2 * math.floor(down((1 - excess) * (1 + excess) / (2 * excess**2) * log_term)))


AGNOSTIC_CONFIDENCE = NecessarySize(
    theorem=Theorem(
        id="necessary-agnostic-confidence/1",
        name="Necessary size with noise, from delta",
        statement="to come within X of the best true error in the class, any learner needs "
        "n >= 2 floor(((1 - X^2) / (2 X^2)) ln(1 / (8 delta (1 - 2 delta))))",
        conditions=(_WORST_CASE, "the class has at least two models that differ", "X < 1 and delta < 1/4"),
        side="one-sided",
        source=ANTHONY_BARTLETT_1999,
    ),
    formula=_agnostic_confidence,
    applies=lambda d, excess, delta: d >= 1 and excess < 1 and delta < 1 / 4,
    requirement="a class known to have two models, an excess error (twice a gap) below 1 and delta below 1/4",
)

AGNOSTIC_SIZES = (AGNOSTIC_DIMENSION, AGNOSTIC_CONFIDENCE)


def necessary_rows(
    *,
    vc_lower: int,
    max_error: float | None = None,
    excess: float | None = None,
    delta: float = 0.05,
    randomised: bool = False,
) -> int:
    """Give a number of training rows with fewer than which no learner can meet a goal on every distribution.

    This speaks of the hardest distribution, and yours may need fewer rows. Give one of `max_error` and `excess`. Where
    no theorem applies, it raises `InputError`.

    Parameters
    ----------
    vc_lower : int
        A lower bound on the class's VC dimension: the most points that it can label in every possible way.
    max_error : float or None, default=None
        The true error to reach, for labels that a model in the class gets all right. The theorem is
        necessary-noise-free/1, which needs `vc_lower` >= 2, `max_error` <= 1/8 and `delta` <= 0.01.
    excess : float or None, default=None
        The distance from the best true error in the class, for labels with any noise. The theorem is
        necessary-agnostic-confidence/1, which needs `vc_lower` >= 1 and `delta` < 1/4. If both `excess` and `delta` are
        below 1/64, necessary-agnostic-dimension/1 applies too, and the larger size is taken.
    delta : float, default=0.05
        The chance with which the learner may miss the goal.
    randomised : bool, default=False
        Whether the learner may make random choices. It matters only with `max_error`.

    Returns
    -------
    int
        The rows that any learner needs. Rounding never overstates it.

    Examples
    --------
    >>> from errbound.theorems import necessary_rows
    >>> necessary_rows(vc_lower=1000, max_error=0.01, delta=0.01)
    3122
    """
    if (max_error is None) == (excess is None):
        raise InputError("Give one of max_error and excess.")
    d, delta = checked_count(vc_lower, "vc_lower", most=MOST_ROWS), checked_delta(delta)
    noisy = max_error is None
    target = checked_rate(excess, "excess") if noisy else checked_rate(max_error, "max_error")
    sizes = AGNOSTIC_SIZES if noisy else (NOISE_FREE,)
    applicable = [size for size in sizes if size.applies(d, target, delta)]
    if not applicable:
        raise InputError(f"No necessary size is known here: {sizes[-1].theorem.id} needs {sizes[-1].requirement}.")
    level = 2 * delta if randomised and not noisy else delta
    # A looser target needs no more rows, so raising a minute one keeps the result true and the arithmetic finite.
    return max(size.formula(d, max(target, 1 / MOST_ROWS), level) for size in applicable)
