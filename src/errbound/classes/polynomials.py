"""Classes that say 1 where a polynomial is above 0: a formula with parameters, or every polynomial up to a degree."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement

from errbound.classes.base import HypothesisClass, MaskedMembers
from errbound.classes.counts import checked_size, cover, log_cover
from errbound.classes.formula_text import MOST_PARAMETERS, Monomial, Polynomial, expand
from errbound.classes.halfspaces import signed
from errbound.classes.points import BinaryLabels, ExactNumber, Point, Vector, dot, exact, in_integers, shown, written
from errbound.classes.records import Growth, Hypothesis, Impossible
from errbound.classes.separation import Cancellation, half_of_cells, independent, positive_direction
from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.support.text import counted
from errbound.theorems.checks import MOST_ROWS

_MOST_DEGREE = 1000


def _value(monomial: Monomial, point: Point) -> ExactNumber:
    return math.prod(point[axis] ** power for axis, power in monomial)


@dataclass(frozen=True, slots=True)
class PositiveSet(Hypothesis):
    """Where a polynomial is above 0. `settings` are the parameters of the formula that it came from."""

    terms: tuple[tuple[Monomial, ExactNumber], ...]
    settings: tuple[tuple[str, ExactNumber], ...] = ()

    def __call__(self, point: Point) -> bool:
        return sum(factor * _value(monomial, point) for monomial, factor in self.terms) > 0

    def __str__(self) -> str:
        parts, constant = [], dict(self.terms).get((), 0)
        for monomial, factor in sorted(self.terms, key=lambda term: (-sum(dict(term[0]).values()), term[0])):
            if monomial:
                powers = [f"x{axis + 1}^{power}" if power > 1 else f"x{axis + 1}" for axis, power in monomial]
                parts += [
                    "-" if factor < 0 else "+",
                    *([written(max(factor, -factor))] if abs(factor) != 1 else []),
                    *powers,
                ]
        if parts:
            rule = f"{'-' if parts[0] == '-' else ''}{' '.join(parts[1:])} > {written(-constant)}"
        else:
            rule = "always" if constant > 0 else "never"
        settings = ", ".join(f"{name} = {written(value)}" for name, value in self.settings)
        return f"{rule}, from {settings}" if settings else rule


class _Span(HypothesisClass):
    """Where a fixed polynomial plus any mixture of some independent others is above 0.

    Its VC dimension is the number of those (Dudley, 1978). To a point belongs the vector of their values, and last the
    fixed one's. A member is a direction whose last entry is above 0.
    """

    _fixed: Polynomial

    @property
    def _basis(self) -> Sequence[Polynomial]:
        raise NotImplementedError

    def _settings(self, weights: Sequence[ExactNumber]) -> tuple[tuple[str, ExactNumber], ...]:
        return ()

    def _member(self, used: Sequence[int], weights: Sequence[ExactNumber]) -> PositiveSet:
        total = _mixture([self._fixed, *(self._basis[place] for place in used)], [1, *weights])
        by_place = dict(zip(used, weights, strict=True))
        return PositiveSet(total, self._settings([by_place.get(place, 0) for place in range(len(self._basis))]))

    def _vectors(self, points: Sequence[Point]) -> tuple[list[int], list[Vector]]:
        """The places of the polynomials that are independent on these points, and the points' vectors for those.

        The others add no labelling, and exact solving is slow in many dimensions.
        """
        parts = [*self._basis, self._fixed]
        values = [tuple(sum(f * _value(m, point) for m, f in part.items()) for part in parts) for point in points]
        used = independent(list(zip(*in_integers(values)[0], strict=True))[:-1]) if self._basis else []
        return used, in_integers([tuple(own[place] for place in (*used, -1)) for own in values])[0]

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        order = sorted(range(len(points)), key=lambda position: -labels[position])
        used, vectors = self._vectors([points[position] for position in order])
        vectors = signed(vectors, tuple(sorted(labels, reverse=True)))
        # Any length is right. This one keeps the fixed part from being scaled to nearly nothing, or to everything.
        upward = (*(0,) * len(used), max(abs(vector[-1]) for vector in vectors) // 4 + 1)
        # A boundary that touches no point is the clearer answer, where there is one.
        found, n_strict = positive_direction([upward, *vectors]), len(points)
        if isinstance(found, Cancellation):
            found = positive_direction([upward, *vectors[: (n_strict := sum(labels))]], vectors[n_strict:])
        if isinstance(found, Cancellation):
            weights = {points[order[place - 1]]: weight for place, weight in found.weights.items() if place}
            return _contradiction(weights, dict(zip(points, labels, strict=True)))
        least = min(dot(found, vector) for vector in vectors[:n_strict]) if n_strict else 1
        for weights_tried, scale in self._roundings(found):
            values = [dot((*weights_tried, 1), vector) * scale for vector in vectors]
            if all(2 * each >= least for each in values[:n_strict]) and all(each >= 0 for each in values[n_strict:]):
                return self._member(used, weights_tried)
        raise AssertionError("the last rounding is the direction itself")

    def _roundings(self, direction: Vector) -> Iterator[tuple[list[ExactNumber], ExactNumber]]:
        """Ever closer weights in short decimals, each with the factor that brings them back to the direction's size."""
        *weights, last = direction
        scale = last if self._fixed else max(map(abs, weights), default=1) or 1
        for places in range(-2, 16):
            yield [exact(round(Fraction(weight, scale), places)) for weight in weights], scale
        yield [exact(Fraction(weight, scale)) for weight in weights], scale

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        used, vectors = self._vectors(points)
        # Unless some mixture is above 0 on every point, a point on the boundary cannot always be pushed off it.
        if not used or isinstance(positive_direction([vector[:-1] for vector in vectors]), Cancellation):
            yield from super()._representatives(points)
            return
        for mask, (*weights, last) in half_of_cells([(*(0,) * len(used), 1), *vectors]).items():
            yield mask >> 1, self._member(used, [exact(Fraction(weight, last)) for weight in weights])


def _mixture(parts: Sequence[Polynomial], weights: Sequence[ExactNumber]) -> tuple[tuple[Monomial, ExactNumber], ...]:
    total: Polynomial = {}
    for part, weight in zip(parts, weights, strict=True):
        for monomial, factor in part.items():
            total[monomial] = total.get(monomial, 0) + weight * factor
    return tuple((monomial, exact(factor)) for monomial, factor in total.items() if factor)


def _contradiction(weights: dict[Point, int], labels: dict[Point, int]) -> Impossible:
    def total(label: int) -> str:
        at = {point: f"f({shown(point)})" if len(point) == 1 else f"f{shown(point)}" for point in weights}
        return " + ".join(f"{weights[p]} {at[p]}" if weights[p] > 1 else at[p] for p in weights if labels[p] == label)

    ones, zeros = total(1), total(0)
    if ones and zeros:
        reason = f"{ones} <= {zeros}, but those on the left are labelled 1, and those on the right 0"
    else:
        reason = f"{ones} <= 0, though labelled 1" if ones else f"{zeros} > 0, though labelled 0"
    return Impossible(f"every polynomial f of the class has {reason}", weights)


class Formula(_Span):
    """The rules that say 1 where a formula is above 0, for any values of its parameters.

    Parameters
    ----------
    text : str
        A polynomial in the coordinates x1, x2 and so on, written with numbers, + - * / ^ and brackets. Any other name
        is a parameter, and no term may multiply two of them. It is parsed, and never run as code.
    dim : int or None, default=None
        How many coordinates a point has. By default, up to the last one that is named.

    Attributes
    ----------
    parameters : tuple of str
        Their names, in order of appearance.
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: the dimension of the span of the
        parameters' coefficients. `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Formula
    >>> Formula("x1^2 + x2^2 - t").vc_upper, Formula("a*x1 + b*x2 + c").vc_upper
    (1, 3)
    """

    dim: int

    def __init__(self, text: str, dim: int | None = None) -> None:
        self._fixed, self._parts, last = expand(text)
        self.dim, self.parameters = max(1, last) if dim is None else checked_size(dim, "dim"), tuple(self._parts)
        if self.dim < last:
            raise InputError(f"The formula names x{last}, but a point has only {counted(self.dim, 'coordinate')}.")
        monomials = sorted({monomial for part in self._parts.values() for monomial in part}) or [()]
        factors = [tuple(part.get(monomial, 0) for monomial in monomials) for part in self._parts.values()]
        self._free = [self.parameters[place] for place in independent(in_integers(factors)[0])] if factors else []
        self.vc_lower = self.vc_upper = len(self._free)
        settings = f", for any {', '.join(self.parameters)}" if self.parameters else ""
        self.description = f"the points where {' '.join(text.split())} > 0{settings}"

    @cached_property
    def _basis(self) -> Sequence[Polynomial]:
        return [self._parts[name] for name in self._free]

    def _settings(self, weights: Sequence[ExactNumber]) -> tuple[tuple[str, ExactNumber], ...]:
        values = dict(zip(self._free, weights, strict=True))
        return tuple((name, values.get(name, 0)) for name in self.parameters)

    def _at(self, values: Sequence[ExactNumber]) -> PositiveSet:
        """The member with these values of all the parameters."""
        total = _mixture([self._fixed, *self._parts.values()], [1, *values])
        return PositiveSet(total, tuple(zip(self.parameters, values, strict=True)))


class Polynomials(_Span):
    """The rules p(x) > 0, for any polynomial p of degree at most k.

    Parameters
    ----------
    dim : int
        How many coordinates a point has.
    k : int
        The highest degree, up to 1,000.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: the number of coefficients,
        C(`dim` + `k`, `k`). `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Polynomials
    >>> Polynomials(2, k=2).vc_upper
    6
    """

    dim: int

    def __init__(self, dim: int, k: int) -> None:
        self.dim, self.k, self._fixed = checked_size(dim, "dim"), checked_count(k, "k", most=_MOST_DEGREE), {}
        self.description = f"polynomials of degree at most {self.k:,} in {counted(self.dim, 'dimension')}"
        self.vc_lower = self.vc_upper = self._n_terms = math.comb(self.dim + self.k, self.k)
        if self._n_terms > MOST_ROWS:
            raise InputError(
                f"There are over {MOST_ROWS:.0e} coefficients in {self.description}. Lower dim=... or k=..."
            )

    @cached_property
    def _basis(self) -> Sequence[Polynomial]:
        if self._n_terms > MOST_PARAMETERS:
            raise InputError(
                f"There are {self._n_terms:,} coefficients in {self.description}, and points can be labelled with up "
                f"to {MOST_PARAMETERS}. Use a lower degree, or ask for the growth function instead with n_rows=..."
            )
        products = (each for k in range(self.k + 1) for each in combinations_with_replacement(range(self.dim), k))
        return [{tuple(Counter(axes).items()): Fraction(1)} for axes in products]

    def _growth(self, n: int) -> Growth:
        return Growth(cover(n, self._n_terms - 1), exact=True)

    def _log_growth(self, n: int) -> float:
        return log_cover(n, self._n_terms - 1)
