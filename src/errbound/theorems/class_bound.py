"""A theorem about every model in a class at once, and what it needs to know of the class."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.theorems.arithmetic import least_integer, least_real, up
from errbound.theorems.checks import MOST_ROWS, checked_number
from errbound.theorems.growth import log_growth_upper
from errbound.theorems.statement import Theorem

_LOG_LEAST_DOUBLE = -745.0


@dataclass(frozen=True, kw_only=True)
class Complexity:
    """Limits on how rich a class of models is, where the class is all that a learner could have chosen from.

    The richer the class, the more easily one of its models fits the training rows by luck. Give at least one of the
    three upper bounds. For a class in `errbound.classes`, its `complexity()` fills them in.

    Attributes
    ----------
    log_size : float or None, default=None
        An upper bound on the natural log of the number of models.
    vc_dim : int or None, default=None
        An upper bound on the VC dimension: the most points that the class can label in every possible way.
    log_growth : callable or None, default=None
        Maps n to an upper bound on the natural log of the number of ways in which the class can label any n points. It
        is called with n as large as the square of the number of rows.
    vc_lower : int, default=0
        A lower bound on the VC dimension, which only the necessary sample sizes use.

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import Complexity, class_error_upper
    >>> thousand_models = Complexity(log_size=math.log(1000))
    >>> round(class_error_upper(thousand_models, n_errors=0, n_rows=500), 4)
    0.0196
    """

    log_size: float | None = None
    vc_dim: int | None = None
    log_growth: Callable[[int], float] | None = None
    vc_lower: int = 0

    def __post_init__(self) -> None:
        if self.log_size is None and self.vc_dim is None and self.log_growth is None:
            raise InputError("Describe the class by log_size, vc_dim or log_growth.")
        # Plain Python numbers from here on: NumPy's integers would wrap in the formulas.
        if self.log_size is not None:
            object.__setattr__(self, "log_size", checked_number(self.log_size, "log_size"))
        if self.vc_dim is not None:
            object.__setattr__(self, "vc_dim", checked_count(self.vc_dim, "vc_dim"))
        if (self.vc_dim or 0) > MOST_ROWS:
            raise InputError(f"vc_dim must be at most {MOST_ROWS:.0e}.")
        object.__setattr__(self, "vc_lower", checked_count(self.vc_lower, "vc_lower", most=self.vc_dim))
        if self.log_growth is not None and not callable(self.log_growth):
            raise InputError(f"log_growth must be a function of the number of points, got {self.log_growth!r}.")


class PowerComplexity(Complexity):
    """A complexity whose growth is taken as n^d + 1 and nothing less, so that the figures are the courses' own."""


def log_labellings(complexity: Complexity, n_points: int) -> float:
    """The least of the known upper bounds on ln Growth(n). They all bound one number, so choosing costs no delta."""
    if isinstance(complexity, PowerComplexity):
        return log_growth_upper(n_points=n_points, vc_dim=complexity.vc_dim or 0, form="polynomial")
    known = [n_points * math.log(2)]
    if complexity.log_size is not None:
        known.append(complexity.log_size)
    if complexity.vc_dim is not None:
        known.append(log_growth_upper(n_points=n_points, vc_dim=complexity.vc_dim))
    if complexity.log_growth is not None:
        known.append(checked_number(complexity.log_growth(n_points), f"log_growth({n_points})", most=math.inf))
    return up(min(known))


@dataclass(frozen=True)
class Case:
    """The numbers that a formula reads, under the letters that the statements use."""

    complexity: Complexity
    k: int
    n: int
    log_delta: float
    n_ghost: int | None = None

    @property
    def log_size(self) -> float:
        assert self.complexity.log_size is not None
        return self.complexity.log_size

    @property
    def d(self) -> int:
        assert self.complexity.vc_dim is not None
        return self.complexity.vc_dim

    def log_union(self, factor: int, n_points: int) -> float:
        """ln(factor Growth(n_points) / delta)."""
        return math.log(factor) + log_labellings(self.complexity, n_points) - self.log_delta


@dataclass(frozen=True, kw_only=True)
class ClassBound:
    """A theorem, its formula, and those of its conditions that code can check.

    The formula gives a "gap" that is added to any training error, or the bound on true "error" itself, or that bound
    for a "consistent" model, which is one with no training errors.
    """

    theorem: Theorem
    formula: Callable[[Case], float]
    gives: Literal["gap", "error", "consistent"]
    needs: Literal["size", "growth", "dimension"]
    least_vc_dim: int = 0
    fewest_rows: Callable[[Complexity], int] = lambda _: 1
    row_condition: str = "n >= 1"
    most_rows: Callable[[int], int] = lambda _: MOST_ROWS
    workings: Callable[[Case], dict[str, float]] = lambda _: {}

    def class_refusal(self, complexity: Complexity, n_errors: int) -> str | None:
        """Why the theorem applies at no sample size, if that is so."""
        if self.needs == "size" and complexity.log_size is None:
            return "needs the size of a finite class"
        if self.needs == "dimension" and complexity.vc_dim is None:
            return "needs a VC dimension"
        if self.needs == "dimension" and (complexity.vc_dim or 0) < self.least_vc_dim:
            return f"needs a VC dimension of at least {self.least_vc_dim}"
        if self.gives == "consistent" and n_errors:
            return "needs a model with no training errors"
        return None

    def refusal(self, case: Case) -> str | None:
        """Why the theorem does not apply, if it does not."""
        if reason := self.class_refusal(case.complexity, case.k):
            return reason
        if case.n < (fewest := self.fewest_rows(case.complexity)):
            return f"needs at least {fewest:,} rows, so that {self.row_condition}"
        if case.n > (most := self.most_rows(case.k)):
            return f"computed only up to {most:.0e} rows"
        return None

    def gap_upper(self, case: Case) -> float:
        return min(1.0, up(self.formula(case)))

    def unclipped(self, case: Case) -> float:
        """The formula's own value, which may be above 1."""
        if self.gives != "gap":
            return self.formula(case)
        gap = up(self.formula(case))
        return up(case.k / case.n + gap) if case.k else gap

    def error_upper(self, case: Case) -> float:
        return min(1.0, self.unclipped(case))

    def meets(self, case: Case, max_error: float) -> bool:
        return self.error_upper(case) <= max_error

    def least_rows(self, case: Case, max_error: float) -> int | None:
        """The least n, in place of the case's own, at which the bound is at most `max_error`."""
        fewest = max(case.k + 1, self.fewest_rows(case.complexity))
        return least_integer(lambda n: self.meets(replace(case, n=n), max_error), fewest, self.most_rows(case.k))

    def least_delta(self, case: Case, max_error: float) -> float:
        """The least delta, in place of the case's own, at which the bound is at most `max_error`. Rounded up."""
        log_delta = least_real(
            lambda level: self.meets(replace(case, log_delta=level), max_error), _LOG_LEAST_DOUBLE, -1e-12
        )
        return 1.0 if log_delta == -1e-12 else min(1.0, math.nextafter(up(math.exp(log_delta)), 1.0))


def growth_working(label: str, points: Callable[[int], int]) -> Callable[[Case], dict[str, float]]:
    """Show the one value of the growth function that a formula reads."""
    return lambda case: {f"ln Growth({label})": log_labellings(case.complexity, points(case.n))}
