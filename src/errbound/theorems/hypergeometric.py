"""The tightest VC bound here: the ghost-sample argument, with its hypergeometric tail inverted exactly."""

import math
from dataclasses import replace
from fractions import Fraction

from errbound.tails.hypergeometric import hypergeometric_log_cdf_upper, hypergeometric_marked_upper
from errbound.theorems.arithmetic import least_integer, ratio_up, up
from errbound.theorems.checks import MOST_EXACT_ROWS
from errbound.theorems.class_bound import Case, ClassBound, log_labellings
from errbound.theorems.statement import CLASS_FIXED, INDEPENDENT_ROWS, TWO_LABELS, Theorem

GHOSTS_PER_ROW = 4
# How many teeth in a row must fail before the search for a smaller n ends.
_PATIENCE = 32


def _n_ghost(case: Case) -> int:
    return case.n_ghost or GHOSTS_PER_ROW * case.n


def _log_level(case: Case) -> float:
    return -up(case.log_union(4, case.n + _n_ghost(case)))


def _n_marked(case: Case) -> int:
    return hypergeometric_marked_upper(case.k, case.n + _n_ghost(case), case.n, _log_level(case))


def _error_upper(case: Case) -> float:
    return 1.0 if case.k == case.n else ratio_up(max(1, _n_marked(case) - 1 - case.k), _n_ghost(case))


def _workings(case: Case) -> dict[str, float]:
    values = {"m": _n_ghost(case), "ln Growth(n + m)": log_labellings(case.complexity, case.n + _n_ghost(case))}
    return values if case.k == case.n else {**values, "K": _n_marked(case)}


class _SawToothedBound(ClassBound):
    def meets(self, case: Case, max_error: float) -> bool:
        """Whether the bound is at most `max_error`. One tail decides this, where the bound itself takes a search."""
        n_ghost = _n_ghost(case)
        ghost_errors = math.floor(Fraction(max_error) * n_ghost)
        if ghost_errors >= n_ghost or ghost_errors < 1:
            return ghost_errors >= n_ghost
        n_marked = ghost_errors + 1 + case.k
        return hypergeometric_log_cdf_upper(case.k, case.n + n_ghost, n_marked, case.n) <= _log_level(case)

    def least_rows(self, case: Case, max_error: float) -> int | None:
        """The least n at which the bound is at most `max_error`.

        Try only the n at which one more ghost error fits under the target: from each to the next, n only hurts.
        """
        rows_per_tooth = max(Fraction(1), 1 / (GHOSTS_PER_ROW * Fraction(max_error)))
        first, last = math.floor(case.k / rows_per_tooth) + 1, math.floor(self.most_rows(case.k) / rows_per_tooth)

        def at(tooth: int) -> Case:
            return replace(case, n=math.ceil(tooth * rows_per_tooth))

        best = least_integer(lambda tooth: self.meets(at(tooth), max_error), first, last)
        if best is None:
            return None
        tooth = best - 1
        while tooth >= max(first, best - _PATIENCE):
            if self.meets(at(tooth), max_error):
                best = tooth
            tooth -= 1
        return at(best).n


HYPERGEOMETRIC = _SawToothedBound(
    theorem=Theorem(
        id="vc-hypergeometric/1",
        name="VC bound, hypergeometric tail inversion",
        statement="true error <= max(1, K - 1 - k) / m for every model with k < n, where m is fixed in advance (4n by "
        "default), and K is the fewest marked items among n + m for which a draw of n has at most k marked with "
        "chance at most delta / (4 Growth(n + m))",
        conditions=(INDEPENDENT_ROWS, CLASS_FIXED, TWO_LABELS),
        side="one-sided",
        source="Leboeuf, LeBlanc and Marchand (2021), Improving generalization bounds for VC classes using the "
        "hypergeometric tail inversion",
    ),
    formula=_error_upper,
    gives="error",
    needs="growth",
    most_rows=lambda _: MOST_EXACT_ROWS,
    workings=_workings,
)
