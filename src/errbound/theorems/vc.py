"""Closed-form VC bounds, for models with training errors and for those with none."""

import math
from collections.abc import Callable
from typing import Literal

from errbound.theorems.arithmetic import least_real, up
from errbound.theorems.class_bound import Case, ClassBound, growth_working, log_labellings
from errbound.theorems.growth import log_growth_upper
from errbound.theorems.means import hoeffding_gap
from errbound.theorems.statement import (
    BLUMER_1989,
    CLASS_FIXED,
    INDEPENDENT_ROWS,
    MOHRI_2018,
    NO_ERRORS,
    TWO_LABELS,
    VAPNIK_1998,
    Theorem,
)

_CONDITIONS = (INDEPENDENT_ROWS, CLASS_FIXED, TWO_LABELS)
_BINARY_CONDITIONS = (INDEPENDENT_ROWS, CLASS_FIXED, "there are two labels")
_SOURCE_1971 = (
    "Vapnik and Chervonenkis (1971), On the uniform convergence of relative frequencies of events to their "
    "probabilities"
)
_AT_N = growth_working("n", lambda n: n)
_AT_2N = growth_working("2n", lambda n: 2 * n)

_CONSISTENT_CONDITIONS = (*_BINARY_CONDITIONS, NO_ERRORS)

# The proof needs n error >= 2, which the formula always gives.
DOUBLE_SAMPLE = ClassBound(
    theorem=Theorem(
        id="vc-consistent/1",
        name="VC bound for no errors",
        statement="true error <= (2/n) log2(2 Growth(2n) / delta) for every model that makes no errors",
        conditions=(INDEPENDENT_ROWS, CLASS_FIXED, TWO_LABELS, NO_ERRORS),
        side="one-sided",
        source=BLUMER_1989,
    ),
    formula=lambda case: up(2 * case.log_union(2, 2 * case.n) / (case.n * math.log(2))),
    gives="consistent",
    needs="growth",
    workings=growth_working("2n", lambda n: 2 * n),
)


def _relative_upper(case: Case) -> float:
    rate, t = case.k / case.n, case.log_union(4, 2 * case.n) / case.n
    return up(rate + 2 * t + 2 * math.sqrt(t * (t + rate)))


RELATIVE_DEVIATION = ClassBound(
    theorem=Theorem(
        id="vc-relative/1",
        name="VC bound, relative deviation",
        statement="true error <= r + 2t + 2 sqrt(t^2 + r t) for every model, where t = ln(4 Growth(2n) / delta) / n",
        conditions=_CONDITIONS,
        side="one-sided",
        source="Anthony and Shawe-Taylor (1993), A result of Vapnik with applications",
    ),
    formula=_relative_upper,
    gives="error",
    needs="growth",
    workings=_AT_2N,
)

VAPNIK = ClassBound(
    theorem=Theorem(
        id="vc-vapnik/1",
        name="Vapnik's bound",
        statement="true error <= r + 1/n + sqrt(ln(4 Growth(2n) / delta) / n) for every model",
        conditions=_CONDITIONS,
        side="one-sided",
        source=VAPNIK_1998,
    ),
    formula=lambda case: 1 / case.n + math.sqrt(case.log_union(4, 2 * case.n) / case.n),
    gives="gap",
    needs="growth",
    workings=_AT_2N,
)

# This drops the 1/n above and is still true. A ghost sample errs at least at the true rate with chance above 1/4, and
# Serfling's inequality then gives the tail 4 Growth(2n) exp(-n^2 gap^2 / (n + 1)). For a gap below 1 that is at most
# e^(n / (n + 1)) times the tail claimed, and (2en/d)^d exceeds the Sauer-Shelah sum by more than that factor.
VAPNIK_CLOSED_FORM = ClassBound(
    theorem=Theorem(
        id="vc-vapnik-closed-form/1",
        name="Vapnik's bound, closed form",
        statement="true error <= r + sqrt((d (ln(2n/d) + 1) + ln(4/delta)) / n) for every model",
        conditions=(*_BINARY_CONDITIONS, "2n >= d >= 1"),
        side="one-sided",
        source="Vapnik (1995), The Nature of Statistical Learning Theory",
    ),
    formula=lambda case: math.sqrt(
        (case.d * (math.log(2 * case.n / case.d) + 1) + math.log(4) - case.log_delta) / case.n
    ),
    gives="gap",
    needs="dimension",
    least_vc_dim=1,
    fewest_rows=lambda complexity: ((complexity.vc_dim or 0) + 1) // 2,
    row_condition="2n >= d",
)

PARRONDO = ClassBound(
    theorem=Theorem(
        id="vc-parrondo/1",
        name="Parrondo and Van den Broeck's bound",
        statement="|true error - r| <= (1 + sqrt(1 + n L)) / n for every model, where L = ln(6 Growth(2n) / delta)",
        conditions=_CONDITIONS,
        side="two-sided",
        source="Parrondo and Van den Broeck (1993), Vapnik-Chervonenkis bounds for generalization",
    ),
    formula=lambda case: (1 + math.sqrt(1 + case.n * case.log_union(6, 2 * case.n))) / case.n,
    gives="gap",
    needs="growth",
    workings=_AT_2N,
)

DEVROYE = ClassBound(
    theorem=Theorem(
        id="vc-devroye/1",
        name="Devroye's bound",
        statement="|true error - r| <= (1 + sqrt(1 + (n - 2) L / 2)) / (n - 2) for every model, "
        "where L = ln(4 Growth(n^2) / delta)",
        conditions=(*_CONDITIONS, "n >= 3"),
        side="two-sided",
        source="Devroye (1982), Bounds for the uniform deviation of empirical measures",
    ),
    formula=lambda case: (1 + math.sqrt(1 + (case.n - 2) * case.log_union(4, case.n**2) / 2)) / (case.n - 2),
    gives="gap",
    needs="growth",
    fewest_rows=lambda _: 3,
    row_condition="n - 2 is positive",
    workings=growth_working("n^2", lambda n: n * n),
)

MASSART = ClassBound(
    theorem=Theorem(
        id="vc-massart/1",
        name="Rademacher bound, by Massart's lemma",
        statement="true error <= r + sqrt(2 ln Growth(n) / n) + sqrt(ln(1/delta) / (2n)) for every model",
        conditions=_CONDITIONS,
        side="one-sided",
        source=MOHRI_2018,
    ),
    formula=lambda case: (
        math.sqrt(2 * log_labellings(case.complexity, case.n) / case.n) + hoeffding_gap(case.n, case.log_delta)
    ),
    gives="gap",
    needs="growth",
    workings=_AT_N,
)


def _rademacher_penalty(case: Case) -> float:
    log_count = math.log(2 * case.n) + log_labellings(case.complexity, case.n)
    return math.sqrt(2 * log_count / case.n) + math.sqrt(-2 * case.log_delta / case.n) + 1 / case.n


RADEMACHER_PENALTY = ClassBound(
    theorem=Theorem(
        id="vc-rademacher-penalty/1",
        name="Rademacher penalty bound",
        statement="true error <= r + sqrt(2 ln(2n Growth(n)) / n) + sqrt(2 ln(1/delta) / n) + 1/n for every model",
        conditions=_CONDITIONS,
        side="one-sided",
        source="Abu-Mostafa, Magdon-Ismail and Lin (2012), Learning from Data",
    ),
    formula=_rademacher_penalty,
    gives="gap",
    needs="growth",
    workings=_AT_N,
)


def _gap_1971(case: Case, log_growth: float) -> float:
    """The gap of the 1971 bound. The proof needs n gap^2 >= 2, which always holds: it is at least 8 ln 4."""
    return math.sqrt(8 * (math.log(4) + log_growth - case.log_delta) / case.n)


ORIGINAL = ClassBound(
    theorem=Theorem(
        id="vc-1971/1",
        name="VC bound of 1971",
        statement="|true error - r| <= sqrt((8/n) ln(4 Growth(2n) / delta)) for every model",
        conditions=_CONDITIONS,
        side="two-sided",
        source=_SOURCE_1971,
    ),
    formula=lambda case: _gap_1971(case, log_labellings(case.complexity, 2 * case.n)),
    gives="gap",
    needs="growth",
    workings=_AT_2N,
)


def _textbook_1971(form: Literal["exponential", "polynomial"], growth: str, proviso: str = "") -> ClassBound:
    def log_growth(case: Case) -> float:
        return log_growth_upper(n_points=2 * case.n, vc_dim=case.d, form=form)

    return ClassBound(
        theorem=Theorem(
            id=f"vc-1971-{form}/1",
            name=f"VC bound of 1971, with growth {growth}",
            statement=f"|true error - r| <= sqrt((8/n) ln(4 G / delta)) for every model, where G = {growth}{proviso}",
            conditions=_BINARY_CONDITIONS,
            side="two-sided",
            source=_SOURCE_1971,
        ),
        formula=lambda case: _gap_1971(case, log_growth(case)),
        gives="gap",
        needs="dimension",
        least_vc_dim=1,
        workings=lambda case: {"ln G": log_growth(case)},
    )


CLOSED_FORMS = (
    RELATIVE_DEVIATION,
    VAPNIK,
    VAPNIK_CLOSED_FORM,
    PARRONDO,
    DEVROYE,
    MASSART,
    RADEMACHER_PENALTY,
    ORIGINAL,
    _textbook_1971("exponential", "(2en/d)^d", ", or 2^(2n) if 2n < d"),
    _textbook_1971("polynomial", "(2n)^d + 1"),
)


def _solved_for_error(rows_needed: Callable[[Case, float], float]) -> Callable[[Case], float]:
    """Turn a sufficient sample size, which may turn upwards again for errors near 1, into a bound on the error."""

    def error_upper(case: Case) -> float:
        def is_enough(error: float) -> bool:
            return error < 1 and up(rows_needed(case, error)) <= case.n

        def is_past_the_turn(error: float) -> bool:
            return error > 0.99 or rows_needed(case, error * (1 + 1e-9)) > rows_needed(case, error)

        error = least_real(lambda error: is_enough(error) or is_past_the_turn(error), 0.0, 1.0)
        return error if is_enough(error) else 1.0

    return error_upper


def _blumer_rows(case: Case, error: float) -> float:
    return max(4 * (1 - case.log_delta / math.log(2)), 8 * case.d * math.log2(13 / error)) / error


BLUMER = ClassBound(
    theorem=Theorem(
        id="vc-blumer/1",
        name="Blumer and others' sample size",
        statement="true error <= E for every model that makes no errors, "
        "once n >= max((4/E) log2(2/delta), (8d/E) log2(13/E))",
        conditions=(*_CONSISTENT_CONDITIONS, "d >= 1"),
        side="one-sided",
        source=BLUMER_1989,
    ),
    formula=_solved_for_error(_blumer_rows),
    gives="consistent",
    needs="dimension",
    least_vc_dim=1,
)


def _shawe_taylor_rows(case: Case, error: float) -> float:
    log_terms = 2 * case.d * math.log(6 / error) + math.log1p(1 / (case.d - 1)) - case.log_delta
    # The last two factors are 1 / (1 - sqrt(error)), without the cancellation.
    return log_terms / error * (1 + math.sqrt(error)) / (1 - error)


SHAWE_TAYLOR = ClassBound(
    theorem=Theorem(
        id="vc-shawe-taylor/1",
        name="Shawe-Taylor and others' sample size",
        statement="true error <= E for every model that makes no errors, "
        "once n >= (2d ln(6/E) + ln(d / ((d - 1) delta))) / (E (1 - sqrt(E)))",
        conditions=(*_CONSISTENT_CONDITIONS, "d >= 2"),
        side="one-sided",
        source="Shawe-Taylor, Anthony and Biggs (1993), Bounding sample size with the Vapnik-Chervonenkis dimension",
    ),
    formula=_solved_for_error(_shawe_taylor_rows),
    gives="consistent",
    needs="dimension",
    least_vc_dim=2,
)

CONSISTENT_BOUNDS = (SHAWE_TAYLOR, DOUBLE_SAMPLE, BLUMER)
