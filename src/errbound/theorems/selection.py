"""Sharing delta: among models or classes that are chosen from, and among the classes and subgroups of a test set."""

import math

from errbound.support.arguments import checked_count
from errbound.tails.binomial import binomial_log_cdf_upper
from errbound.theorems.anytime import ANYTIME_MIXTURE
from errbound.theorems.arithmetic import up
from errbound.theorems.checks import checked_counts, checked_rate
from errbound.theorems.statement import (
    ANTHONY_BARTLETT_1999,
    HOEFFDING_1963,
    INDEPENDENT_ROWS,
    MODEL_FIXED,
    ROWS_FIXED,
    UNIT_LOSS,
    VAPNIK_1998,
    Theorem,
)

STRUCTURAL_RISK = Theorem(
    id="structural-risk/1",
    name="Structural risk minimisation",
    statement="bounds for classes 1, 2, ... at levels delta / (j (j + 1)) all hold at once, so the smallest may be "
    "taken",
    conditions=("the classes and their order were fixed before the rows were seen",),
    side="one-sided",
    source=f"{VAPNIK_1998}, with a union bound",
)

FEWEST_ERRORS = Theorem(
    id="fewest-errors/1",
    name="Excess error of the model with fewest errors",
    statement="if |true error - r| <= X / 2 for every model, the one with fewest training errors has a true error "
    "within X of the best in the class",
    conditions=("the learner finds a model with the fewest training errors in the class",),
    side="one-sided",
    source=ANTHONY_BARTLETT_1999,
)

_UNION = "A union bound, derived in docs/derivations.md"

SUBGROUPS_SEEN = Theorem(
    id="subgroups-seen/1",
    name="Subgroups read from the rows",
    statement="bounds for the S subgroups that occur, each from its own draws at delta / S, all hold at once",
    conditions=("each independent draw lies in one subgroup", ROWS_FIXED),
    side="one-sided",
    source=_UNION,
)

SUBGROUPS_DISCOVERED = Theorem(
    id="subgroups-discovered/1",
    name="Subgroups in order of discovery",
    statement="bounds for the S subgroups seen so far, each at delta / (S (S + 1)), all hold at once; where a draw may "
    "span several subgroups, each bound leaves out the draw that favours it most",
    conditions=("each bound is an anytime bound, or the number of draws was fixed in advance",),
    side="one-sided",
    source=_UNION,
)

CLASS_RATES = Theorem(
    id="class-rates/1",
    name="Metrics derived from per-class error rates",
    statement="a metric that rises with each of K per-class error rates is at most its value at their upper bounds, "
    "each taken at delta / K",
    conditions=(
        "within each class, the rows are independent draws like future ones",
        "the K classes are all there are",
    ),
    side="one-sided",
    source=_UNION,
)

BALANCED_KL = Theorem(
    id="balanced-kl/1",
    name="Balanced error, kl form",
    statement="the mean of K true per-class error rates <= klinv(r, ln(1/delta) / (K m)), where r is the mean of the "
    "observed rates and m the number of rows in the smallest class",
    conditions=(*CLASS_RATES.conditions, MODEL_FIXED, ROWS_FIXED),
    side="one-sided",
    source=HOEFFDING_1963,
)

ANYTIME_MIXTURE_LOSS = Theorem(
    id="anytime-mixture-loss/1",
    name="Anytime bound for any loss, uniform mixture",
    statement="at every n at once, the true mean loss is at most the upper end of anytime-mixture with k the total "
    "loss rounded up, and at least its lower end with k the total rounded down",
    conditions=(INDEPENDENT_ROWS, UNIT_LOSS, "the model was fixed before the first row was seen"),
    side="two-sided",
    source=f"{ANYTIME_MIXTURE.source}; extended by convexity in docs/derivations.md",
)


def srm_log_share(position: int) -> float:
    """Give one class in a list its share of delta, so that the bounds for the whole list hold together.

    The theorem is structural-risk/1. You may then take the smallest bound, however long the list, if the classes and
    their order were fixed before the rows were seen.

    Parameters
    ----------
    position : int
        The class's position j in the list, counted from 1.

    Returns
    -------
    float
        The natural log of 1 / (j (j + 1)), to pass as `log_share`. Rounded down.

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import srm_log_share
    >>> [round(math.exp(srm_log_share(position)), 3) for position in (1, 2, 3)]
    [0.5, 0.167, 0.083]
    """
    j = checked_count(position, "position", least=1)
    return -up(math.log(j * (j + 1)))


def luck_chance(*, n_errors: int, n_rows: int, n_tried: int, true_error: float = 0.5) -> float:
    """Give the chance that the best of several equally good, independent models makes so few errors by luck.

    Parameters
    ----------
    n_errors : int
        How many errors the best model made.
    n_rows : int
        How many rows each model was tested on.
    n_tried : int
        How many models there were.
    true_error : float, default=0.5
        The true error of every one of them. The default is a coin's.

    Returns
    -------
    float
        The chance that at least one makes `n_errors` errors or fewer. Rounded up.

    Examples
    --------
    >>> from errbound.theorems import luck_chance
    >>> round(luck_chance(n_errors=0, n_rows=10, n_tried=1000), 3)
    0.624
    """
    k, n = checked_counts(n_errors, n_rows)
    log_tried = math.log(checked_count(n_tried, "n_tried", least=1))
    log_one = binomial_log_cdf_upper(k, n, checked_rate(true_error, "true_error", zero=True, one=True))
    if math.exp(log_one) == 1.0:
        return 1.0
    # ln(-ln(1 - chance)), which equals ln(chance) to all digits before the chance underflows.
    log_hazard = log_one if log_one < -40 else math.log(-math.log1p(-math.exp(log_one)))
    return min(1.0, up(-math.expm1(-math.exp(min(log_tried + log_hazard, 700.0)))))


def equal_log_share(n_parts: int) -> float:
    """The `log_share` of one of this many equal parts of delta. Rounded down."""
    return 0.0 - up(math.log(n_parts))
