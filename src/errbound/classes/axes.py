"""Classes that cut along the axes: stumps and boxes."""

import math
from collections.abc import Sequence
from itertools import combinations, count

from errbound.classes.base import HypothesisClass, MaskedMembers
from errbound.classes.counts import chain_count, checked_size, look_at_clock, sauer
from errbound.classes.members import AxisBox, Span, Threshold
from errbound.classes.points import BinaryLabels, Point, Ranking, shown, split
from errbound.classes.records import Growth, Hypothesis, Impossible
from errbound.support.text import counted
from errbound.theorems.arithmetic import up

# No formula is known to us. These are the maxima over every order that the points can have on the two axes.
_GROWTH_OF_PLANE_BOXES = {5: 28, 6: 49, 7: 77, 8: 121, 9: 176}


def _rankings(points: Sequence[Point]) -> list[Ranking]:
    return [Ranking(values) for values in zip(*points, strict=True)]


class Stumps(HypothesisClass):
    """The rules x_j > t, for any one coordinate j and any threshold t: decision trees with one test.

    Parameters
    ----------
    dim : int
        How many coordinates a point has.
    two_sided : bool, default=True
        Whether to include the rules x_j <= t.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: about log2(`dim`), and given exactly.
        `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Stumps
    >>> print(Stumps(2).consistent([(1, 0), (2, 4), (3, 0)], [0, 1, 0]))
    x2 > 2
    """

    dim: int

    def __init__(self, dim: int, *, two_sided: bool = True) -> None:
        self.dim, self.two_sided = checked_size(dim, "dim"), bool(two_sided)
        self.description = f"{'stumps' if two_sided else 'stumps x_j > t'} on {counted(self.dim, 'feature')}"
        # Each feature and direction gives one chain of nested sets.
        self._n_chains = self.dim * (1 + self.two_sided)
        self.vc_lower = self.vc_upper = next(n for n in count(1) if math.comb(n, n // 2) > self._n_chains) - 1

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        for feature, ranking in enumerate(_rankings(points)):
            for above in (True, False) if self.two_sided else (True,):
                if (index := ranking.cut_under(labels, above)) is not None:
                    return Threshold(feature, ranking.cut(index), above)
        sides = "all above or all below" if self.two_sided else "all above"
        return Impossible(f"on no feature are the points labelled 1 {sides} those labelled 0")

    def _growth(self, n: int) -> Growth:
        # One-sided stumps reach the count with the longest chains of a symmetric chain decomposition.
        return Growth(chain_count(n, self._n_chains), exact=self.dim == 1 or not self.two_sided)

    def _log_growth(self, n: int) -> float:
        return up(math.log(chain_count(n, self._n_chains)))

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        for feature, ranking in reversed(list(enumerate(_rankings(points)))):
            masks = ranking.masks_below()
            for index, below in enumerate(masks):
                if self.two_sided:
                    yield below, Threshold(feature, ranking.cut(index), above=False)
                yield masks[-1] ^ below, Threshold(feature, ranking.cut(index))


class Boxes(HypothesisClass):
    """The rules that say 1 within a closed box with sides along the axes, and the rule that never says 1.

    Parameters
    ----------
    dim : int
        How many coordinates a point has.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: 2 `dim`. `HypothesisClass` has the
        other attributes.

    Examples
    --------
    >>> from errbound.classes import Boxes
    >>> print(Boxes(2).consistent([(1, 1), (2, 3), (4, 2)], [1, 1, 0]))
    0.5 <= x1 <= 3 and 0.5 <= x2 <= 3.5
    """

    dim: int

    def __init__(self, dim: int) -> None:
        self.dim = checked_size(dim, "dim")
        self.description = f"axis-aligned boxes in {counted(self.dim, 'dimension')}"
        self.vc_lower = self.vc_upper = 2 * self.dim

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        ones, zeros = split(points, labels)
        if not ones:
            return AxisBox(None)
        sides = []
        for ranking in _rankings(points):
            ranks = [rank for rank, label in zip(ranking.ranks, labels, strict=True) if label]
            sides.append((ranking.cut(min(ranks)), ranking.cut(max(ranks) + 1)))
        box = AxisBox(tuple(sides))
        if (caught := next(filter(box, zeros), None)) is None:
            return box
        holders = shown(*_extremes(ones))
        return Impossible(f"every box that holds {holders}, labelled 1, also holds {shown(caught)}, labelled 0")

    def _growth(self, n: int) -> Growth:
        if self.dim == 2 and n in _GROWTH_OF_PLANE_BOXES:
            return Growth(_GROWTH_OF_PLANE_BOXES[n], exact=True)
        return Growth(sauer(n, 2 * self.dim), exact=self.dim == 1)

    def _count_upper(self, points: Sequence[Point]) -> float:
        n_boxes = math.prod(math.comb(len(set(values)) + 1, 2) for values in zip(*points, strict=True))
        return min(super()._count_upper(points), n_boxes + 1)

    def _suspects(self, points: Sequence[Point]) -> list[BinaryLabels]:
        extremes = _extremes(points)
        return [tuple(int(point in extremes) for point in points)]

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        boxes: dict[int, tuple[Span, ...]] = {(1 << len(points)) - 1: ()}
        for ranking in _rankings(points):
            below = ranking.masks_below()
            slabs = [
                (below[high] - below[low], (ranking.cut(low), ranking.cut(high)))
                for low, high in combinations(range(ranking.n_cuts), 2)
            ]
            boxes, wider = {}, boxes
            for mask, sides in wider.items():
                look_at_clock.get()()
                for slab, span in slabs:
                    if (kept := mask & slab) and kept not in boxes:
                        boxes[kept] = (*sides, span)
        yield 0, AxisBox(None)
        yield from ((mask, AxisBox(sides)) for mask, sides in boxes.items())


def _extremes(points: Sequence[Point]) -> list[Point]:
    """Points that have the same bounding box as all of them."""
    ends = (points[values.index(pick(values))] for values in zip(*points, strict=True) for pick in (min, max))
    return list(dict.fromkeys(ends))
