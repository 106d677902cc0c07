"""Ask any theorem about a class for one of the error, the number of rows and delta, given the other two."""

import math
from dataclasses import replace
from fractions import Fraction

from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.theorems.arithmetic import one_minus_down
from errbound.theorems.catalogue import CLASS_BOUNDS, find_theorem
from errbound.theorems.checks import MOST_EXACT_ROWS, MOST_ROWS, checked_counts, checked_rate, log_level
from errbound.theorems.class_bound import Case, ClassBound, Complexity
from errbound.theorems.finite import FINITE_BINOMIAL, FINITE_HOEFFDING_TWO_SIDED
from errbound.theorems.hypergeometric import GHOSTS_PER_ROW, HYPERGEOMETRIC
from errbound.theorems.vc import PARRONDO


def refuse(theorem_id: str, reason: str) -> InputError:
    return InputError(f"{theorem_id} does not apply: {reason}.")


def goal_refusal(bound: ClassBound, goal: str) -> str | None:
    """Why a theorem cannot speak to a goal, which is "max_error", "gap" or "excess"."""
    if goal != "max_error" and bound.gives != "gap":
        return "needs a set number of training errors, and this goal covers any number"
    if goal == "excess" and bound.theorem.side != "two-sided":
        return "one-sided, and an excess error needs both sides"
    return None


def default_bound(complexity: Complexity, goal: str) -> ClassBound:
    """The theorem that the kind of class and goal call for. No result plays a part in the choice."""
    if complexity.log_size is not None:
        return FINITE_BINOMIAL if goal == "max_error" else FINITE_HOEFFDING_TWO_SIDED
    return HYPERGEOMETRIC if goal == "max_error" else PARRONDO


def one_goal(*, n_errors: int = 0, **goals: float | None) -> tuple[str, float]:
    """The name and value of the one goal that was given."""
    given = [(name, value) for name, value in goals.items() if value is not None]
    if len(given) != 1:
        examples = [f"{name}=0.05" for name in goals]
        raise InputError(f"Give exactly one goal, such as {' or '.join(examples)}.")
    name, value = given[0]
    if n_errors and name != "max_error":
        raise InputError("A gap or an excess covers any number of errors. A count of errors goes with max_error.")
    return name, checked_rate(value, name)


def bound_target(goal: str, value: float) -> float:
    """What the bound must come down to. A gap is the bound at no errors, and an excess is twice a gap."""
    return value / 2 if goal == "excess" else value


def _chosen(complexity: Complexity, theorem: str | None, goal: str) -> ClassBound:
    if not isinstance(complexity, Complexity):
        raise InputError(f"Describe the class as Complexity(vc_dim=...) or the like, got {complexity!r}.")
    bound = default_bound(complexity, goal) if theorem is None else CLASS_BOUNDS[find_theorem(theorem, CLASS_BOUNDS)]
    if reason := goal_refusal(bound, goal):
        raise refuse(bound.theorem.id, reason)
    return bound


def _case(bound: ClassBound, complexity: Complexity, n_errors: int, n_rows: int, log_delta: float) -> Case:
    case = Case(complexity, *checked_counts(n_errors, n_rows, most=MOST_ROWS), log_delta)
    if reason := bound.refusal(case):
        raise refuse(bound.theorem.id, reason)
    return case


def class_error_upper(
    complexity: Complexity,
    *,
    n_errors: int,
    n_rows: int,
    delta: float = 0.05,
    log_share: float = 0.0,
    theorem: str | None = None,
    n_ghost: int | None = None,
) -> float:
    """Bound the true error of any model in a class from above, from its errors on the rows that it was trained on.

    The rows must be independent draws like the future ones, and the class fixed before they are seen. Fix both
    `theorem` and `n_ghost` before counting the errors. A theorem that does not suit the class or the counts raises
    `InputError`.

    Parameters
    ----------
    complexity : Complexity
        How rich the class is: the class of all the models that the learner could have chosen.
    n_errors : int
        How many of the rows the model gets wrong.
    n_rows : int
        How many rows the model was trained on.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.
    theorem : str or None, default=None
        An id from `THEOREMS`, with or without its version. The default is finite-binomial if the class has a
        `log_size`, and otherwise vc-hypergeometric.
    n_ghost : int or None, default=None
        Only for vc-hypergeometric: the size of the ghost sample, a second sample that its proof imagines and you need
        not have. The default is 4 `n_rows`.

    Returns
    -------
    float
        The true error is at most this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import Complexity, class_error_upper
    >>> round(class_error_upper(Complexity(vc_dim=10), n_errors=50, n_rows=1000), 6)
    0.1905
    """
    bound = _chosen(complexity, theorem, "max_error")
    case = _case(bound, complexity, n_errors, n_rows, log_level(delta, log_share))
    if n_ghost is not None:
        if bound is not HYPERGEOMETRIC:
            raise InputError(f"n_ghost belongs to {HYPERGEOMETRIC.theorem.id}, not to {bound.theorem.id}.")
        case = replace(case, n_ghost=checked_count(n_ghost, "n_ghost", least=1, most=GHOSTS_PER_ROW * MOST_EXACT_ROWS))
    return bound.error_upper(case)


def class_error_lower(
    complexity: Complexity,
    *,
    n_errors: int,
    n_rows: int,
    delta: float = 0.05,
    log_share: float = 0.0,
    theorem: str | None = None,
) -> float:
    """Bound the true error of any model in a class from below, from its errors on the rows that it was trained on.

    This bounds accuracy from above, with the conditions of `class_error_upper`. A one-sided theorem spends delta again
    on this end.

    Parameters
    ----------
    complexity : Complexity
        How rich the class is: the class of all the models that the learner could have chosen.
    n_errors : int
        How many of the rows the model gets wrong.
    n_rows : int
        How many rows the model was trained on.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.
    theorem : str or None, default=None
        As in `class_error_upper`, but not one that covers only models with no training errors.

    Returns
    -------
    float
        The true error is at least this, with probability at least 1 - delta exp(log_share). Rounded down.

    Examples
    --------
    >>> from errbound.theorems import Complexity, class_error_lower
    >>> round(class_error_lower(Complexity(vc_dim=10), n_errors=300, n_rows=1000), 4)
    0.1332
    """
    k, n = checked_counts(n_errors, n_rows, most=MOST_ROWS)
    bound = _chosen(complexity, theorem, "max_error")
    if bound.gives == "consistent":
        raise refuse(bound.theorem.id, "no lower bound follows from it")
    return one_minus_down(bound.error_upper(_case(bound, complexity, n - k, n, log_level(delta, log_share))))


def class_gap_upper(
    complexity: Complexity, *, n_rows: int, delta: float = 0.05, log_share: float = 0.0, theorem: str | None = None
) -> float:
    """Bound the distance between training error and true error, for every model in a class at once.

    The rows must be independent draws like the future ones, and the class fixed before they are seen.

    Parameters
    ----------
    complexity : Complexity
        How rich the class is: the class of all the models that the learner could have chosen.
    n_rows : int
        How many training rows there are.
    delta : float, default=0.05
        The chance that the bound fails.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.
    theorem : str or None, default=None
        An id from `THEOREMS`, with or without its version. The default is finite-hoeffding-two-sided if the class has a
        `log_size`, and otherwise vc-parrondo. Both cover both directions. A one-sided theorem covers only true error
        above training error.

    Returns
    -------
    float
        No distance is larger than this, with probability at least 1 - delta exp(log_share). Rounded up.

    Examples
    --------
    >>> from errbound.theorems import Complexity, class_gap_upper
    >>> round(class_gap_upper(Complexity(vc_dim=10), n_rows=10_000), 4)
    0.0943
    """
    bound = _chosen(complexity, theorem, "gap")
    return bound.gap_upper(_case(bound, complexity, 0, n_rows, log_level(delta, log_share)))


def sufficient_rows(
    complexity: Complexity,
    *,
    max_error: float | None = None,
    gap: float | None = None,
    excess: float | None = None,
    n_errors: int = 0,
    delta: float = 0.05,
    log_share: float = 0.0,
    theorem: str | None = None,
) -> int:
    """Find the least number of training rows at which a theorem delivers a goal.

    Give exactly one of `max_error`, `gap` and `excess`. The conditions are those of `class_error_upper`.

    Parameters
    ----------
    complexity : Complexity
        How rich the class is: the class of all the models that the learner could have chosen.
    max_error : float or None, default=None
        The goal that every model with `n_errors` training errors has at most this true error.
    gap : float or None, default=None
        The goal that every model's training error is within this distance of its true error, as in `class_gap_upper`.
    excess : float or None, default=None
        The goal that the model with fewest training errors is within this distance of the best true error in the class.
        It needs a two-sided theorem.
    n_errors : int, default=0
        The training errors that go with `max_error`.
    delta : float, default=0.05
        The chance with which the goal may be missed.
    log_share : float, default=0.0
        The natural log of the share of `delta` that this claim spends, so at most 0. Claims whose shares sum to at most
        1 hold together.
    theorem : str or None, default=None
        An id from `THEOREMS`. The default is that of `class_error_upper` for `max_error`, and otherwise that of
        `class_gap_upper`.

    Returns
    -------
    int
        On this many rows, the goal is met with probability at least 1 - delta exp(log_share).

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import Complexity, sufficient_rows
    >>> sufficient_rows(Complexity(log_size=math.log(3**10)), max_error=0.1)
    133
    """
    k = checked_count(n_errors, "n_errors")
    goal, value = one_goal(n_errors=k, max_error=max_error, gap=gap, excess=excess)
    bound = _chosen(complexity, theorem, goal)
    rows = rows_or_refusal(bound, Case(complexity, k, 0, log_level(delta, log_share)), goal, value)
    if isinstance(rows, str):
        raise refuse(bound.theorem.id, rows)
    return rows


def rows_or_refusal(bound: ClassBound, case: Case, goal: str, value: float) -> int | str:
    """The least n that meets a goal, or else the reason why the theorem gives none."""
    return (
        goal_refusal(bound, goal)
        or bound.class_refusal(case.complexity, case.k)
        or bound.least_rows(case, bound_target(goal, value))
        or f"needs more than {bound.most_rows(case.k):.0e} rows"
    )


def failure_chance_upper(
    complexity: Complexity,
    *,
    n_rows: int,
    max_error: float | None = None,
    gap: float | None = None,
    excess: float | None = None,
    n_errors: int = 0,
    theorem: str | None = None,
) -> float:
    """Bound the chance that a training set of a given size misses a goal.

    This is the tail form of `sufficient_rows`: it finds delta from the rows. Give exactly one of `max_error`, `gap` and
    `excess`. The conditions are those of `class_error_upper`.

    Parameters
    ----------
    complexity : Complexity
        How rich the class is: the class of all the models that the learner could have chosen.
    n_rows : int
        How many training rows there are.
    max_error : float or None, default=None
        The goal that every model with `n_errors` training errors has at most this true error.
    gap : float or None, default=None
        The goal that every model's training error is within this distance of its true error, as in `class_gap_upper`.
    excess : float or None, default=None
        The goal that the model with fewest training errors is within this distance of the best true error in the class.
        It needs a two-sided theorem.
    n_errors : int, default=0
        The training errors that go with `max_error`.
    theorem : str or None, default=None
        An id from `THEOREMS`. The default is that of `class_error_upper` for `max_error`, and otherwise that of
        `class_gap_upper`.

    Returns
    -------
    float
        The least delta at which the theorem delivers the goal, or 1 if there is none. Rounded up.

    Examples
    --------
    >>> from errbound.theorems import Complexity, failure_chance_upper
    >>> round(failure_chance_upper(Complexity(log_size=0.0), n_rows=100, gap=0.1), 6)  # 2 exp(-2 n gap^2)
    0.270671
    """
    goal, value = one_goal(n_errors=n_errors, max_error=max_error, gap=gap, excess=excess)
    bound = _chosen(complexity, theorem, goal)
    return bound.least_delta(_case(bound, complexity, n_errors, n_rows, -math.inf), bound_target(goal, value))


def excursion_chance(bound: ClassBound, case: Case, gap: float) -> float:
    """Bound the chance that some model with the case's errors has a true error more than `gap` above their rate."""
    exact = Fraction(case.k, case.n) + Fraction(gap)
    return 0.0 if exact >= 1 else bound.least_delta(case, math.nextafter(float(exact), 0.0) if case.k else gap)
