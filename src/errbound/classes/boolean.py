"""Classes of functions of Boolean attributes, decision lists among them."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, compress, product
from typing import Any

from errbound.classes.base import HypothesisClass
from errbound.classes.counts import checked_size, cover, log_cover, refuse_listing, sauer
from errbound.classes.halfspaces import Halfspaces
from errbound.classes.members import FALSE, BooleanConjunction, BooleanDecisionList, Parity, TruthTable
from errbound.classes.points import BinaryLabels, Point, mask_of, shown, split
from errbound.classes.records import Growth, Hypothesis, Impossible
from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.support.text import counted
from errbound.theorems.checks import MOST_ROWS
from errbound.theorems.finite import (
    log_size_bits,
    log_size_boolean_functions,
    log_size_conjunctions,
    log_size_decision_lists,
)

# Up to here the cube has few enough points for the growth formulas, which then also bound the size of the class.
MOST_CUBE_BITS = 199

_MOST_TESTS = 200_000


class BooleanClass(HypothesisClass):
    """A class on the corners of a cube."""

    dim: int

    def _describe(self, kind: str, dim: int) -> None:
        self.dim = checked_size(dim, "dim")
        self.description = f"{kind} of {counted(self.dim, 'Boolean attribute')}"

    def hypotheses(self) -> Iterator[Hypothesis]:
        refuse_listing(self.log_size, self.description)
        return self._members()

    def _members(self) -> Iterator[Hypothesis]:
        return iter(self.dichotomies(product((0, 1), repeat=self.dim)).values())

    def _distinct(self, n: int) -> int:
        """How many of n points can differ."""
        return min(n, 2 ** min(self.dim, n.bit_length()))

    def _checked(self, points: Any) -> tuple[Point, ...]:
        rows = super()._checked(points)
        for point in rows:
            if not {0, 1}.issuperset(point):
                raise InputError(f"Boolean attributes are 0 or 1, but one point is {shown(point)}. Recode it.")
        return rows


class Conjunctions(BooleanClass):
    """The rules such as "x1 and not x3": an `and` of Boolean attributes, each plain, negated or absent.

    Parameters
    ----------
    dim : int
        How many attributes a point has, each 0 or 1.
    monotone : bool, default=False
        If True, no attribute may be negated.
    with_false : bool, default=False
        Whether to include the rule that never says 1. It cannot be combined with `monotone`.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: `dim`, and at least 2 if `with_false`.
        `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Conjunctions
    >>> print(Conjunctions(3).consistent([(1, 0, 1), (1, 0, 0), (1, 1, 0)], [1, 1, 0]))
    x1 and not x2
    """

    def __init__(self, dim: int, *, monotone: bool = False, with_false: bool = False) -> None:
        self._describe("monotone conjunctions" if monotone else "conjunctions", dim)
        if monotone and with_false:
            raise InputError("Choose one of monotone and with_false.")
        self.monotone, self.with_false = bool(monotone), bool(with_false)
        self.description += ", and the rule that is always false" if with_false else ""
        self.vc_lower = self.vc_upper = max(self.dim, 2 * self.with_false)
        self.log_size = log_size_bits(dim) if monotone else log_size_conjunctions(dim, always_false=self.with_false)

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        ones, zeros = split(points, labels)
        if not ones:
            if self.with_false:
                return FALSE
            taken = set(zeros)
            corners = [(1,) * self.dim] if self.monotone else product((1, 0), repeat=self.dim)
            if (spare := next((corner for corner in corners if corner not in taken), None)) is None:
                place = f"on {shown((1,) * self.dim)}" if self.monotone else "somewhere"
                return Impossible(f"every such conjunction is true {place}")
            ones = [spare]
        shared = [
            (feature, int(bits[0])) for feature, bits in enumerate(zip(*ones, strict=True)) if len(set(bits)) == 1
        ]
        strictest = BooleanConjunction(tuple(literal for literal in shared if literal[1] or not self.monotone))
        if (caught := next(filter(strictest, zeros), None)) is None:
            return strictest
        return Impossible(
            f'the strictest conjunction that is true on the points labelled 1 is "{strictest}", '
            f"and it is also true on {shown(caught)}, labelled 0"
        )

    def _members(self) -> Iterator[Hypothesis]:
        for bits in product((None, 1) if self.monotone else (None, 1, 0), repeat=self.dim):
            yield BooleanConjunction(tuple((feature, bit) for feature, bit in enumerate(bits) if bit is not None))
        if self.with_false:
            yield FALSE

    def _growth(self, n: int) -> Growth:
        if self.monotone:
            return Growth(sauer(self.dim, self.dim), exact=True)
        count = min(sauer(n, int(self.vc_upper)), 3**self.dim + self.with_false)
        return Growth(count, exact=n.bit_length() > self.dim)


class Parities(BooleanClass):
    """The rules such as "x1 xor x3", which say 1 if an odd number of some chosen Boolean attributes are 1.

    Parameters
    ----------
    dim : int
        How many attributes a point has, each 0 or 1.
    affine : bool, default=False
        Whether to include their negations.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: `dim`, and one more if `affine`.
        `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Parities
    >>> print(Parities(2).consistent([(0, 1), (1, 0), (1, 1)], [1, 1, 0]))
    x1 xor x2
    """

    def __init__(self, dim: int, *, affine: bool = False) -> None:
        self._describe("parities", dim)
        self.affine = bool(affine)
        self.description += ", and their negations" if affine else ""
        self.vc_lower = self.vc_upper = self.dim + self.affine
        self.log_size = log_size_bits(self.vc_upper)

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        """Find a parity that gives the points these labels.

        It uses Gaussian elimination modulo 2, keeping track of the points that each equation is the sum of.

        Parameters
        ----------
        points : sequence of tuple
            Distinct points, whose coordinates are integers and fractions.
        labels : tuple of int
            A label of 0 or 1 for each point.

        Returns
        -------
        Hypothesis or Impossible
            Such a parity, or the reason why there is none.
        """
        equations: dict[int, tuple[int, int, int]] = {}
        for position, (point, label) in enumerate(zip(points, labels, strict=True)):
            terms, sources = mask_of((*point, self.affine)), 1 << position
            while terms and (earlier := equations.get(terms.bit_length())):
                terms, label, sources = terms ^ earlier[0], label ^ earlier[1], sources ^ earlier[2]
            if terms:
                equations[terms.bit_length()] = terms, label, sources
            elif label:
                culprits = shown(*(point for i, point in enumerate(points) if sources >> i & 1))
                return Impossible(f"on {culprits}, every parity gives an even number of 1s, and these labels do not")
        solution = 0
        for length, (terms, label, _) in sorted(equations.items()):
            solution |= (label ^ (terms & solution).bit_count() % 2) << length - 1
        return self._parity(solution)

    def _parity(self, mask: int) -> Parity:
        return Parity(tuple(feature for feature in range(self.dim) if mask >> feature & 1), bool(mask >> self.dim))

    def _members(self) -> Iterator[Hypothesis]:
        return map(self._parity, range(2 ** int(self.vc_upper)))

    def _growth(self, n: int) -> Growth:
        return self.growth(int(self.vc_upper))


class ThresholdFunctions(BooleanClass, Halfspaces):
    """The linear classifiers w.x + b > 0 on Boolean attributes: `Halfspaces`, on the corners of a cube only.

    Parameters
    ----------
    dim : int
        How many attributes a point has, each 0 or 1.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: `dim` + 1. `HypothesisClass` has the
        other attributes.

    Examples
    --------
    >>> from errbound.classes import ThresholdFunctions
    >>> len(list(ThresholdFunctions(2).hypotheses()))  # of 16: all but xor and its opposite
    14
    """

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self._describe("linear threshold functions", dim)
        # Cover's count for the whole cube is at most 2^(dim^2 + 1).
        self.log_size = log_cover(2**self.dim, self.dim) if dim <= MOST_CUBE_BITS else log_size_bits(self.dim**2 + 1)

    def _growth(self, n: int) -> Growth:
        return Growth(cover(self._distinct(n), self.dim), exact=self.dim <= 2)


class BooleanFunctions(BooleanClass):
    """Every function of some Boolean attributes: the class with no inductive bias, which can fit any labels.

    Parameters
    ----------
    dim : int
        How many attributes a point has, each 0 or 1. At most 980.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: 2^`dim`. `HypothesisClass` has the
        other attributes.

    Examples
    --------
    >>> from errbound.classes import BooleanFunctions
    >>> BooleanFunctions(3).vc_upper
    8
    """

    def __init__(self, dim: int) -> None:
        self._describe("all functions", checked_count(dim, "dim", least=1, most=980))
        self.vc_lower = self.vc_upper = 2**self.dim
        self.log_size = log_size_boolean_functions(self.dim)

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        return TruthTable(frozenset(compress(points, labels)))

    def _growth(self, n: int) -> Growth:
        return self.growth(2**self.dim)


@lru_cache(maxsize=64)
def _tests(points: tuple[Point, ...], k: int) -> dict[int, BooleanConjunction]:
    """The shortest test for each set of the points that a test can pick out."""
    dim = len(points[0])
    if (n_tests := sum(2**length * math.comb(dim, length) for length in range(k + 1))) > _MOST_TESTS:
        raise InputError(f"That makes {n_tests:,} tests, and the limit is {_MOST_TESTS:,}. Use a smaller k.")
    holds = [[mask_of(value == bit for value in values) for bit in (0, 1)] for values in zip(*points, strict=True)]
    tests: dict[int, BooleanConjunction] = {}
    for length in range(1, k + 1):
        for features, bits in product(combinations(range(dim), length), product((1, 0), repeat=length)):
            mask, literals = -1, tuple(zip(features, bits, strict=True))
            for feature, bit in literals:
                mask &= holds[feature][bit]
            tests.setdefault(mask, BooleanConjunction(literals))
    return tests


class DecisionLists(BooleanClass):
    """The lists of rules on Boolean attributes, such as "if x1 and not x2 then 1, else if x3 then 0, else 1".

    The first test that holds gives the label, and there is a default.

    The VC dimension is D = C(dim, 0) + ... + C(dim, k). It is no more, because weights that fall steeply along the list
    make it the sign of a polynomial of degree k, which has D coefficients. It is no less, because the D points with at
    most k ones are shattered: test for each one's ones, the largest sets first.

    Parameters
    ----------
    dim : int
        How many attributes a point has, each 0 or 1.
    k : int
        The most literals, which are attributes or their negations, that one test joins by "and".

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: D. `HypothesisClass` has the other
        attributes.

    Examples
    --------
    >>> from errbound.classes import DecisionLists
    >>> print(DecisionLists(2, k=1).consistent([(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 1]))
    if x1 then 1, else if x2 then 1, else 0
    """

    def __init__(self, dim: int, k: int) -> None:
        self._describe(f"{checked_size(k, 'k')}-decision lists", dim)
        self.k = min(int(k), self.dim)
        self.log_size = log_size_decision_lists(self.dim, self.k)
        self._n_monomials = sauer(self.dim, self.k)
        self.vc_lower = self.vc_upper = self._n_monomials
        if self.dim <= MOST_CUBE_BITS:
            self.log_size = min(self.log_size, self._log_growth(2**self.dim))

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        """Find a list that gives the points these labels, by Rivest's greedy method, which finds one if there is one.

        Parameters
        ----------
        points : sequence of tuple
            Distinct points, whose coordinates are integers and fractions.
        labels : tuple of int
            A label of 0 or 1 for each point.

        Returns
        -------
        Hypothesis or Impossible
            Such a list, or the reason why there is none.
        """
        tests, ones, left = _tests(tuple(points), self.k), mask_of(labels), (1 << len(points)) - 1
        rules = []
        while left & ones not in (0, left):
            pure = (mask for mask in tests if (covered := mask & left) and covered & ones in (0, covered))
            if (chosen := next(pure, None)) is None:
                stuck = [point for position, point in enumerate(points) if left >> position & 1]
                among = shown(*stuck) if len(stuck) <= 8 else f"{len(stuck):,} of the points"
                return Impossible(
                    f"among {among}, every test of at most {counted(self.k, 'literal')} that holds anywhere holds "
                    "for both labels, so no rule can be the first to apply to them"
                )
            rules.append((tests[chosen], bool(chosen & left & ones)))
            left &= ~chosen
        return BooleanDecisionList(tuple(rules), bool(left & ones))

    def _growth(self, n: int) -> Growth:
        return Growth(cover(self._distinct(n), self._n_monomials - 1), exact=self.k == self.dim)

    def _log_growth(self, n: int) -> float:
        return log_cover(self._distinct(n), self._n_monomials - 1) if self._n_monomials <= MOST_ROWS else math.inf
