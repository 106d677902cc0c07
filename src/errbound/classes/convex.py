"""Convex sets, and convex polygons with few sides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from errbound.classes.base import HypothesisClass
from errbound.classes.counts import checked_size, cover, log_cover, refuse_explosion, sauer
from errbound.classes.halfspaces import Halfspaces, radon_partition, signed
from errbound.classes.members import Halfspace, Intersection
from errbound.classes.points import BinaryLabels, Point, in_integers, mask_of, shown, split
from errbound.classes.records import Growth, Hypothesis, Impossible
from errbound.classes.separation import Cancellation, positive_direction
from errbound.support.text import counted
from errbound.theorems.arithmetic import up


def _lies_within(point: Point, vertices: Sequence[Point]) -> Impossible | None:
    """The proof that a point labelled 0 lies in the hull of points labelled 1, if it does."""
    if not vertices or any(not min(values) <= x <= max(values) for x, *values in zip(point, *vertices, strict=True)):
        return None
    points, labels = [*vertices, point], (1,) * len(vertices) + (0,)
    vectors = in_integers(points)[0]
    if len(point) == 2 and _in_open_half_plane([(x - vectors[-1][0], y - vectors[-1][1]) for x, y in vectors[:-1]]):
        return None
    found = positive_direction(signed([(*vector, 1) for vector in vectors], labels))
    return radon_partition(points, labels, found) if isinstance(found, Cancellation) else None


def _in_open_half_plane(rays: Sequence[tuple[int, int]]) -> bool:
    """Whether one ray has all the others to its left, or along it: a short cut for the plane."""
    first = rays[0]
    for x, y in rays:
        if first[0] * y < first[1] * x:
            first = x, y
    return all((first[0] * y - first[1] * x, first[0] * x + first[1] * y) > (0, 0) for x, y in rays)


def _caught(ones: Sequence[Point], zeros: Sequence[Point]) -> Impossible | None:
    return next(filter(None, (_lies_within(point, ones) for point in zeros)), None)


@dataclass(frozen=True, slots=True)
class Hull(Hypothesis):
    """The convex hull of some points."""

    vertices: tuple[Point, ...]

    def __call__(self, point: Point) -> bool:
        return point in self.vertices or _lies_within(point, self.vertices) is not None

    def __str__(self) -> str:
        return f"in the convex hull of {shown(*self.vertices)}" if self.vertices else "never"

    def _dim(self) -> int | None:
        return len(self.vertices[0]) if self.vertices else None


class ConvexSets(HypothesisClass):
    """The rules that say 1 within any convex set, the empty one included.

    Parameters
    ----------
    dim : int, default=2
        How many coordinates a point has.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: infinite, or 2 on a line.
        `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import ConvexSets
    >>> print(ConvexSets().consistent([(0, 0), (2, 0), (1, 1)], [1, 1, 0]))
    in the convex hull of (0, 0) and (2, 0)
    """

    dim: int

    def __init__(self, dim: int = 2) -> None:
        self.dim = checked_size(dim, "dim")
        self.description = f"convex sets in {counted(self.dim, 'dimension')}"
        self.vc_lower = self.vc_upper = 2 if self.dim == 1 else math.inf

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        ones, zeros = split(points, labels)
        return _caught(ones, zeros) or Hull(tuple(ones))

    def _growth(self, n: int) -> Growth:
        return Growth(sauer(n, 2), exact=True)

    def _suspects(self, points: Sequence[Point]) -> list[BinaryLabels]:
        return [tuple(int(i != left_out) for i in range(len(points))) for left_out in range(min(len(points), 100))]


@lru_cache(maxsize=64)
def _half_planes(points: tuple[Point, ...]) -> list[int]:
    refuse_explosion(cover(len(points), 2), len(points))
    return [mask for mask, _ in Halfspaces(2)._representatives(points)]


def _covering(uncovered: int, sets: Sequence[int], most: int) -> list[int] | None:
    """At most so many of the sets that hold every uncovered point between them."""
    if not uncovered:
        return []
    lowest = uncovered & -uncovered
    for chosen in sets if most else ():
        if chosen & lowest and (rest := _covering(uncovered & ~chosen, sets, most - 1)) is not None:
            return [chosen, *rest]
    return None


class Polygons(HypothesisClass):
    """The rules that say 1 within a convex polygon in the plane: an intersection of at most k half-planes.

    Parameters
    ----------
    k : int
        The most sides.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: 2 `k` + 1. `HypothesisClass` has the
        other attributes.

    Examples
    --------
    >>> from errbound.classes import Polygons
    >>> Polygons(2).shatter([(0, 0), (1, 0), (0, 1), (1, 1)]).shattered
    True
    """

    dim = 2

    def __init__(self, k: int) -> None:
        self.k = checked_size(k, "k")
        self.description = f"intersections of at most {counted(self.k, 'half-plane')}"
        self.vc_lower = self.vc_upper = 2 * self.k + 1

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        if caught := _caught(*split(points, labels)):
            return caught
        ones, zeros = mask_of(labels), mask_of(1 - label for label in labels)
        largest: list[int] = []
        for cut_off in sorted((mask for mask in _half_planes(tuple(points)) if not mask & ones), key=int.bit_count)[
            ::-1
        ]:
            if not any(cut_off & other == cut_off for other in largest):
                largest.append(cut_off)
        if (chosen := _covering(zeros, largest, self.k)) is None:
            lines = counted(self.k, "line")
            return Impossible(f"it takes more than {lines} to cut the points labelled 0 off from those labelled 1")
        sides = []
        for cut_off in chosen:
            kept = [position for position in range(len(points)) if (ones | cut_off) >> position & 1]
            side = Halfspaces(2).separate([points[i] for i in kept], tuple(labels[i] for i in kept))
            assert isinstance(side, Halfspace)
            sides.append(side)
        return Intersection(tuple(sides))

    def _growth(self, n: int) -> Growth:
        return Growth(min(sauer(n, 2 * self.k + 1), cover(n, 2) ** self.k), exact=self.k == 1)

    def _log_growth(self, n: int) -> float:
        return up(self.k * log_cover(n, 2))
