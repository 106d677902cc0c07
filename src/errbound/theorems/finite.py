"""Finite classes: a bound for one model with delta shared equally among them, and the sizes of some such classes."""

import math
from dataclasses import replace

from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.tails.binomial import binomial_upper
from errbound.tails.kl import kl_upper
from errbound.theorems.arithmetic import ratio_up, up
from errbound.theorems.checks import MOST_EXACT_ROWS, MOST_ROWS, checked_number
from errbound.theorems.class_bound import Case, ClassBound
from errbound.theorems.holdout import OCCAM_BINOMIAL, OCCAM_KL
from errbound.theorems.means import hoeffding_gap
from errbound.theorems.statement import CLASS_FIXED, HOEFFDING_1963, INDEPENDENT_ROWS, LANGFORD_2005, NO_ERRORS, Theorem

_CONDITIONS = (INDEPENDENT_ROWS, CLASS_FIXED)
_HOEFFDING_UNION = f"{HOEFFDING_1963}, with a union bound"


def _log_each(case: Case) -> float:
    return case.log_delta - case.log_size


def _binomial(case: Case) -> float:
    if case.k == 0 and case.n > MOST_EXACT_ROWS:
        return up(-math.expm1(_log_each(case) / case.n))
    return binomial_upper(case.k, case.n, _log_each(case))


FINITE_BINOMIAL = ClassBound(
    theorem=Theorem(
        id="finite-binomial/1",
        name="Union bound, exact binomial",
        statement="true error <= BinInv(k, n, delta / H) for all H models at once; "
        "with no errors, that is 1 - (delta / H)^(1/n)",
        conditions=_CONDITIONS,
        side="one-sided",
        source=LANGFORD_2005,
    ),
    formula=_binomial,
    gives="error",
    needs="size",
    most_rows=lambda n_errors: MOST_EXACT_ROWS if n_errors else MOST_ROWS,
)

FINITE_KL = ClassBound(
    theorem=Theorem(
        id="finite-kl/1",
        name="Union bound, kl form",
        statement="true error <= klinv(r, ln(H / delta) / n) for all H models at once",
        conditions=_CONDITIONS,
        side="one-sided",
        source=_HOEFFDING_UNION,
    ),
    formula=lambda case: kl_upper(ratio_up(case.k, case.n), up(-_log_each(case) / case.n)),
    gives="error",
    needs="size",
)

FINITE_CONSISTENT = ClassBound(
    theorem=Theorem(
        id="finite-consistent/1",
        name="Union bound for no errors, textbook form",
        statement="true error <= ln(H / delta) / n for all of the H models that make no errors",
        conditions=(*_CONDITIONS, NO_ERRORS),
        side="one-sided",
        source="Blumer, Ehrenfeucht, Haussler and Warmuth (1987), Occam's razor",
    ),
    formula=lambda case: up(-_log_each(case) / case.n),
    gives="consistent",
    needs="size",
)

FINITE_HOEFFDING = ClassBound(
    theorem=Theorem(
        id="finite-hoeffding/1",
        name="Union bound, Hoeffding form",
        statement="true error <= r + sqrt(ln(H / delta) / (2n)) for all H models at once",
        conditions=_CONDITIONS,
        side="one-sided",
        source=_HOEFFDING_UNION,
    ),
    formula=lambda case: hoeffding_gap(case.n, _log_each(case)),
    gives="gap",
    needs="size",
)

FINITE_HOEFFDING_TWO_SIDED = ClassBound(
    theorem=Theorem(
        id="finite-hoeffding-two-sided/1",
        name="Union bound, two-sided Hoeffding form",
        statement="|true error - r| <= sqrt(ln(2H / delta) / (2n)) for all H models at once",
        conditions=_CONDITIONS,
        side="two-sided",
        source=_HOEFFDING_UNION,
    ),
    formula=lambda case: hoeffding_gap(case.n, _log_each(case) - math.log(2)),
    gives="gap",
    needs="size",
)

_TEXTBOOK_FORMS = (FINITE_CONSISTENT, FINITE_HOEFFDING, FINITE_HOEFFDING_TWO_SIDED)
FINITE_BOUNDS = (FINITE_BINOMIAL, FINITE_KL, *_TEXTBOOK_FORMS)

# A code word of b bits has weight 2^-b, so Occam's bound is the union bound's formula with H = 2^b.
CODE_BOUNDS = (
    replace(FINITE_BINOMIAL, theorem=OCCAM_BINOMIAL, workings=lambda case: {"ln P(h)": -case.log_size}),
    replace(FINITE_KL, theorem=OCCAM_KL, workings=lambda case: {"ln P(h)": -case.log_size}),
    *_TEXTBOOK_FORMS,
)


# The log of a class size must itself fit in a double, with room to spare.
_MOST_DOUBLINGS = 980


def log_size_bits(bits: float) -> float:
    """Bound the log of the number of models that can be stored in so many bits: there are at most 2^bits.

    Parameters
    ----------
    bits : float
        How many bits a model takes.

    Returns
    -------
    float
        The natural log of 2^bits, to use as the `log_size` of a `Complexity`. Rounded up.

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import log_size_bits
    >>> round(math.exp(log_size_bits(8)))
    256
    """
    return up(checked_number(bits, "bits") * math.log(2))


def log_size_boolean_functions(n_attributes: int) -> float:
    """Give the log of the number of functions from p Boolean attributes to two labels: there are 2^(2^p).

    Parameters
    ----------
    n_attributes : int
        The number p of attributes, at most 980.

    Returns
    -------
    float
        The natural log of the count, to use as the `log_size` of a `Complexity`. Rounded up.

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import log_size_boolean_functions
    >>> round(math.exp(log_size_boolean_functions(3)))
    256
    """
    return log_size_bits(2.0 ** checked_count(n_attributes, "n_attributes", most=_MOST_DOUBLINGS))


def log_size_conjunctions(n_attributes: int, *, always_false: bool = False) -> float:
    """Give the log of the number of rules such as "a and not c" on p Boolean attributes: there are 3^p.

    Parameters
    ----------
    n_attributes : int
        The number p of attributes. In a rule, each is plain, negated or absent.
    always_false : bool, default=False
        Whether to count one more, the rule that is always false.

    Returns
    -------
    float
        The natural log of the count, to use as the `log_size` of a `Complexity`. Rounded up.

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import log_size_conjunctions
    >>> round(math.exp(log_size_conjunctions(10)))
    59049
    """
    log_size = checked_count(n_attributes, "n_attributes", most=2**_MOST_DOUBLINGS) * math.log(3)
    return up(log_size + math.log1p(math.exp(-log_size)) if always_false else log_size)


def log_size_decision_lists(n_attributes: int, max_literals: int, *, contradictory_tests: bool = False) -> float:
    """Bound the log of the number of decision lists, such as "if a and not c then 1, else if b then 0, else 1".

    With c possible tests there are at most 3^c c! lists: each test is absent or gives one of two labels.

    Parameters
    ----------
    n_attributes : int
        How many Boolean attributes there are.
    max_literals : int
        The most attributes, plain or negated, that one test joins by "and".
    contradictory_tests : bool, default=False
        Whether c includes tests such as "a and not a". Textbooks often count them, which gives a looser figure.

    Returns
    -------
    float
        The natural log of 3^c c!, to use as the `log_size` of a `Complexity`. Rounded up.

    Examples
    --------
    >>> from errbound.theorems import log_size_decision_lists
    >>> round(log_size_decision_lists(10, max_literals=2), 1)
    1089.4
    """
    p, max_literals = checked_count(n_attributes, "n_attributes"), checked_count(max_literals, "max_literals")
    n_tests = 0
    for length in range(min(max_literals, 2 * p) + 1):
        n_tests += math.comb(2 * p, length) if contradictory_tests else 2**length * math.comb(p, length)
        if n_tests.bit_length() > _MOST_DOUBLINGS:
            raise InputError("Even the log of that class's size overflows. Use fewer attributes or literals.")
    return up(n_tests * math.log(3) + math.lgamma(n_tests + 1))
