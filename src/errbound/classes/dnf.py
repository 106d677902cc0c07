"""Boolean formulas in disjunctive normal form, by their number of terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from errbound.classes.base import MaskedMembers
from errbound.classes.boolean import MOST_CUBE_BITS, BooleanClass
from errbound.classes.counts import Effort, checked_size, least_count, sauer
from errbound.classes.members import BooleanConjunction
from errbound.classes.points import BinaryLabels, Point, mask_of, split
from errbound.classes.records import Growth, Hypothesis, Impossible
from errbound.support.text import counted
from errbound.theorems.arithmetic import up
from errbound.theorems.finite import log_size_bits, log_size_conjunctions

_MOST_BITS_COUNTED, _MOST_BITS_BOUNDED = 4000, 50_000

# The features that a term fixes and the bits that it fixes them to, each as a mask.
_Cube = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Disjunction(Hypothesis):
    terms: tuple[BooleanConjunction, ...]

    def __call__(self, point: Point) -> bool:
        return any(term(point) for term in self.terms)

    def __str__(self) -> str:
        return " or ".join(f"({t})" if t.literals[1:] and self.terms[1:] else str(t) for t in self.terms) or "never"


class Dnf(BooleanClass):
    """The rules such as "(x1 and not x2) or x3": an `or` of at most k conjunctions. With none, it never says 1.

    Parameters
    ----------
    dim : int
        How many attributes a point has, each 0 or 1.
    k : int
        The most terms.

    Attributes
    ----------
    vc_lower, vc_upper
        Proved limits on the VC dimension, the most points that the class can label in every way. They meet for one
        term, and once there are enough for every function. `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Dnf
    >>> print(Dnf(2, k=2).consistent([(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0]))
    (not x1 and x2) or (x1 and not x2)
    """

    def __init__(self, dim: int, k: int) -> None:
        self._describe(f"{checked_size(k, 'k'):,}-term DNF formulas", dim)
        self.k = int(k)
        # Half as many terms as corners make any function: one for each pair of neighbours.
        self._is_complete = self.k.bit_length() >= self.dim
        # Otherwise it is a set of up to k of the 3^dim conjunctions.
        self._size = sauer(3**self.dim, self.k) if 2 * self.dim * self.k <= _MOST_BITS_COUNTED else None
        self.log_size = (
            up(math.log(self._size)) if self._size else up(self.k * log_size_conjunctions(self.dim, always_false=True))
        )
        if self.dim <= MOST_CUBE_BITS:
            self.log_size = min(self.log_size, log_size_bits(2**self.dim))
        # A few attributes say which term answers, and that term shatters as many points as there are others.
        choosing = range(min(self.dim, self.k.bit_length() + 1))
        self.vc_lower = max(min(self.k, 2**used) * max(2, self.dim - used) for used in choosing)
        is_known = self.k == 1 or self._is_complete
        self.vc_upper = self.vc_lower if is_known else math.floor(up(self.log_size / math.log(2)))

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        ones, zeros = (list(map(mask_of, side)) for side in split(points, labels))
        effort, every = Effort("Searching the formulas", "Use fewer points or terms"), (1 << self.dim) - 1

        def is_safe(cube: _Cube) -> bool:
            effort.spend(len(zeros) + 1)
            return all(zero & cube[0] != cube[1] for zero in zeros)

        # Each 1 in turn joins a term, which is kept as strict as it can be, or starts another.
        waiting: list[tuple[int, tuple[_Cube, ...]]] = [(0, ())]
        while waiting:
            place, cubes = waiting.pop()
            while place < len(ones) and any(ones[place] & fixed == bits for fixed, bits in cubes):
                place += 1
            if place == len(ones):
                return Disjunction(tuple(self._loosest(cube, zeros) for cube in cubes))
            if len(cubes) < self.k:
                waiting.append((place + 1, (*cubes, (every, ones[place]))))
            for index, (fixed, bits) in enumerate(cubes):
                shared = fixed & ~(bits ^ ones[place])
                if is_safe(wider := (shared, bits & shared)):
                    waiting.append((place + 1, (*cubes[:index], wider, *cubes[index + 1 :])))
        return Impossible(
            f"however the points labelled 1 are shared among {counted(self.k, 'term')}, one of those also holds for "
            "a point labelled 0"
        )

    def _loosest(self, cube: _Cube, zeros: Sequence[int]) -> BooleanConjunction:
        """The term without the literals that keep no 0 out."""
        fixed, bits = cube
        for feature in reversed(range(self.dim)):
            if all((zero ^ bits) & fixed & ~(1 << feature) for zero in zeros):
                fixed &= ~(1 << feature)
        return BooleanConjunction(tuple((at, bits >> at & 1) for at in range(self.dim) if fixed >> at & 1))

    def _growth(self, n: int) -> Growth:
        n_distinct, vc_dim = self._distinct(n), int(min(n, self.vc_upper))
        size = self._size or ((3**self.dim + 1) ** self.k if self.k * self.dim <= _MOST_BITS_BOUNDED else None)
        count = sauer(n_distinct, vc_dim) if size is None else least_count(n_distinct, vc_dim, size)
        is_exact = self._is_complete or (self.k == 1 and n.bit_length() > self.dim)
        return Growth(count, exact=is_exact)

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        effort = Effort("Listing the formulas", "Use fewer points or terms")
        terms = {(1 << len(points)) - 1: BooleanConjunction(())}
        for feature, values in enumerate(zip(*points, strict=True)):
            effort.spend(2 * len(terms))
            holding = {bit: mask_of(value == bit for value in values) for bit in (1, 0)}
            for mask, term in list(terms.items()):
                for bit, holds in holding.items():
                    if mask & holds:
                        terms.setdefault(mask & holds, BooleanConjunction((*term.literals, (feature, bit))))
        found = newest = {0: Disjunction(())}
        for _ in range(min(self.k, len(points))):
            effort.spend(len(newest) * len(terms))
            wider = ((mask | more, old, term) for mask, old in newest.items() for more, term in terms.items())
            fresh = {mask: (old, term) for mask, old, term in wider if mask not in found}
            newest = {mask: Disjunction((*old.terms, term)) for mask, (old, term) in fresh.items()}
            found = found | newest
        yield from found.items()
