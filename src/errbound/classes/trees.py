"""Decision trees on real features, by their number of leaves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product

from errbound.classes.axes import Stumps
from errbound.classes.base import HypothesisClass, MaskedMembers
from errbound.classes.counts import Effort, checked_size, cover, least_count, log_cover
from errbound.classes.members import Threshold
from errbound.classes.points import BinaryLabels, Point, Ranking, mask_of
from errbound.classes.records import Growth, Hypothesis, Impossible
from errbound.support.arguments import checked_count
from errbound.support.text import counted
from errbound.theorems.arithmetic import least_integer
from errbound.theorems.growth import log_whole_tree_growth, whole_tree_growth

_MOST_LEAVES = 10**6
# Past these, the recursion would take seconds, and a closed form stands in.
_MOST_LEAVES_SUMMED, _MOST_POINTS_SUMMED = 16, 200


@dataclass(frozen=True, slots=True)
class CutTree(Hypothesis):
    """A tree: a leaf with only a `label`, or a `test` with a tree for the points that fail it and that pass."""

    label: bool = False
    test: Threshold | None = None
    sides: tuple["CutTree", ...] = ()
    n_leaves: int = 1

    def __call__(self, point: Point) -> bool:
        return self.label if self.test is None else self.sides[self.test(point)](point)

    def __str__(self) -> str:
        paths = [" and ".join(map(str, tests)) or "always" for tests in self._paths_to_one()]
        return " or ".join(f"({each})" if " and " in each and paths[1:] else each for each in paths) or "never"

    def _paths_to_one(self) -> list[tuple[Threshold, ...]]:
        if (test := self.test) is None:
            return [()] if self.label else []
        ways = (Threshold(test.feature, test.cut, above) for above in (False, True))
        return [(way, *path) for way, side in zip(ways, self.sides, strict=True) for path in side._paths_to_one()]


def _joined(test: Threshold, below: CutTree, above: CutTree) -> CutTree:
    return CutTree(False, test, (below, above), below.n_leaves + above.n_leaves)


class _Cuts:
    """The different ways in which one test parts some of the points, which are given as a mask."""

    def __init__(self, points: Sequence[Point]) -> None:
        self._rankings = [Ranking(values) for values in zip(*points, strict=True)]
        self._masks = [ranking.masks_below() for ranking in self._rankings]
        self.effort = Effort("Searching the trees", "Use fewer points or leaves")

    def of(self, mask: int) -> Iterator[tuple[Threshold, int]]:
        """Each test, with the points that fail it."""
        seen = {0, mask}
        for feature, (ranking, masks) in enumerate(zip(self._rankings, self._masks, strict=True)):
            self.effort.spend(len(masks))
            for index, below in enumerate(masks):
                if (part := mask & below) not in seen:
                    seen |= {part, mask ^ part}
                    yield Threshold(feature, ranking.cut(index)), part


@lru_cache(maxsize=100_000)
def _n_labellings(n_points: int, n_leaves: int, dim: int) -> int:
    """Bound the number of labellings by the recursion of `TREE_PARTITIONS`, summed over shapes at every level."""
    if n_leaves == 1 or n_points <= n_leaves:
        return int(2 ** min(n_points, n_leaves))
    twice = 0
    for few in range(1, n_leaves // 2 + 1):
        many = n_leaves - few
        for size in range(few, n_points - many + 1):
            pairs = _n_labellings(size, few, dim) * _n_labellings(n_points - size, many, dim) - 2
            twice += min(2 * dim, math.comb(n_points, size)) * pairs * (1 if few == many else 2)
    return min(1 << n_points, 2 + twice // 2)


class Trees(HypothesisClass):
    """The decision trees with at most k leaves, each of whose tests compares one feature with a threshold.

    No cell may be missing. The trees of scikit-learn route missing cells too, so for those use `training_bound`.

    Parameters
    ----------
    dim : int
        How many features a point has.
    k : int
        The most leaves, up to a million.

    Attributes
    ----------
    vc_lower, vc_upper
        Proved limits on the VC dimension, the most points that the class can label in every way. They meet for one
        feature, and for up to two leaves. `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Trees
    >>> Trees(10, k=3).vc_lower, Trees(10, k=3).vc_upper
    (7, 16)
    """

    dim: int

    def __init__(self, dim: int, k: int) -> None:
        self.dim, self.k = checked_size(dim, "dim"), checked_count(k, "k", least=1, most=_MOST_LEAVES)
        leaves = "1 leaf" if self.k == 1 else f"at most {self.k:,} leaves"
        self.description = f"decision trees with {leaves} on {counted(self.dim, 'feature')}"
        # Sets that are shattered by stumps can be set side by side along one feature.
        self.vc_lower = self.k // 2 * Stumps(self.dim).vc_lower + self.k % 2
        breaking = least_integer(self._is_break, int(self.vc_lower) + 1, 200 * self.k)
        assert breaking is not None
        self.vc_upper = self.k if self.dim == 1 else breaking - 1

    def _is_summed(self, n: int) -> bool:
        return self.k <= _MOST_LEAVES_SUMMED and n <= _MOST_POINTS_SUMMED

    def _is_break(self, n: int) -> bool:
        if self._is_summed(n):
            return _n_labellings(n, self.k, self.dim) < 1 << n
        return self._log_growth(n) < n * math.log(2) * (1 - 1e-12)

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        cuts, ones, most = _Cuts(points), mask_of(labels), min(self.k, len(points))
        found: dict[int, CutTree] = {}
        too_few: dict[int, int] = {}

        def smallest(mask: int, most: int) -> CutTree | None:
            if mask & ones in (0, mask):
                return CutTree(bool(mask & ones))
            while mask not in found and (n_leaves := too_few.get(mask, 1) + 1) <= most:
                for test, part in cuts.of(mask):
                    below = smallest(part, n_leaves - 1)
                    if below and (above := smallest(mask ^ part, n_leaves - below.n_leaves)):
                        found[mask] = _joined(test, below, above)
                        break
                too_few[mask] = n_leaves
            return tree if (tree := found.get(mask)) and tree.n_leaves <= most else None

        reason = f"every way to cut these points was tried, and none has fewer than {self.k + 1:,} leaves"
        return smallest((1 << len(points)) - 1, most) or Impossible(reason)

    def _growth(self, n: int) -> Growth:
        if self.dim == 1 or self.k == 1:
            return Growth(cover(n, self.k - 1), exact=True)
        counts = [least_count(n, int(self.vc_upper), whole_tree_growth(n, n_leaves=self.k, n_columns=self.dim))]
        return Growth(min(counts + ([_n_labellings(n, self.k, self.dim)] if self._is_summed(n) else [])), exact=False)

    def _log_growth(self, n: int) -> float:
        if self.dim == 1:
            return log_cover(n, self.k - 1)
        return log_whole_tree_growth(n, n_leaves=self.k, n_columns=self.dim)

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        cuts = _Cuts(points)

        @cache
        def needing(mask: int, n_leaves: int) -> dict[int, CutTree]:
            """The labellings of some points for which just so many leaves are needed."""
            if n_leaves == 1:
                return {0: CutTree(False), mask: CutTree(True)}
            if n_leaves > mask.bit_count():
                return {}
            easier, found = {each for fewer in range(1, n_leaves) for each in needing(mask, fewer)}, {}
            for (test, part), few in product(cuts.of(mask), range(1, n_leaves)):
                below, above = needing(part, few), needing(mask ^ part, n_leaves - few)
                cuts.effort.spend(len(below) * len(above))
                for first, second in product(below, above):
                    if (both := first | second) not in easier and both not in found:
                        found[both] = _joined(test, below[first], above[second])
            return found

        for n_leaves in range(1, min(self.k, len(points)) + 1):
            yield from needing((1 << len(points)) - 1, n_leaves).items()
