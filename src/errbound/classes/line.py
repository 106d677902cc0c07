"""Classes that see one number a point: thresholds, circles and rings about the origin, and unions of intervals."""

from collections.abc import Sequence
from itertools import combinations, groupby

from errbound.classes.base import HypothesisClass, MaskedMembers
from errbound.classes.counts import checked_size, cover, log_cover, sauer
from errbound.classes.members import Ball, IntervalUnion, Ring, Threshold
from errbound.classes.points import BinaryLabels, ExactNumber, Point, Ranking, dot, shown, split
from errbound.classes.records import Growth, Hypothesis, Impossible


class _OneCut(HypothesisClass):
    """A class that labels points by the side of a cut on which one number falls."""

    _one_is_above: bool
    _no_higher: str

    def __init__(self, two_sided: bool) -> None:
        self.two_sided = bool(two_sided)
        self.vc_lower = self.vc_upper = 2 if two_sided else 1
        self._sides = (self._one_is_above, not self._one_is_above)[: 2 if two_sided else 1]

    def _value(self, point: Point) -> ExactNumber:
        raise NotImplementedError

    def _member(self, cut: ExactNumber, above: bool) -> Hypothesis:
        raise NotImplementedError

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        ranking = Ranking([self._value(point) for point in points])
        ones, zeros = split(points, labels)
        reasons = []
        for above in self._sides:
            if (index := ranking.cut_under(labels, above)) is not None:
                return self._member(ranking.cut(index), above)
            upper, lower = (ones, zeros) if above else (zeros, ones)
            low, high = shown(min(upper, key=self._value)), shown(max(lower, key=self._value))
            reasons.append(f"{low}, labelled {above:d}, is {self._no_higher} {high}, labelled {not above:d}")
        return Impossible("; and ".join(reasons))

    def _growth(self, n: int) -> Growth:
        return Growth(2 * n if self.two_sided else n + 1, exact=True)

    def _count_upper(self, points: Sequence[Point]) -> float:
        return self.growth(len(set(map(self._value, points)))).count

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        ranking = Ranking([self._value(point) for point in points])
        masks = ranking.masks_below()
        for above in reversed(self._sides):
            for index, below in enumerate(masks):
                yield (masks[-1] ^ below if above else below), self._member(ranking.cut(index), above)


class Thresholds(_OneCut):
    """The rules x > t on a line, for any threshold t.

    Parameters
    ----------
    two_sided : bool, default=False
        Whether to include the rules x <= t.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: 1, or 2 if `two_sided`.
        `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Thresholds
    >>> print(Thresholds().consistent([1, 2, 3, 4], [0, 0, 1, 1]))
    x1 > 2.5
    """

    dim = 1
    _one_is_above = True
    _no_higher = "below"

    def __init__(self, *, two_sided: bool = False) -> None:
        super().__init__(two_sided)
        self.description = "thresholds on a line, facing either way" if two_sided else "thresholds x > t on a line"

    def _value(self, point: Point) -> ExactNumber:
        return point[0]

    def _member(self, cut: ExactNumber, above: bool) -> Hypothesis:
        return Threshold(0, cut, above)


class Circles(_OneCut):
    """The rules that say 1 inside a circle or sphere about the origin. For any centre, see `Balls`.

    Parameters
    ----------
    dim : int, default=2
        How many coordinates a point has.
    two_sided : bool, default=False
        Whether to include the rules that say 1 outside.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: 1, or 2 if `two_sided`.
        `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Circles
    >>> print(Circles().consistent([(0, 1), (3, 4)], [1, 0]))
    |x|^2 <= 10
    """

    dim: int
    _one_is_above = False
    _no_higher = "no farther from the origin than"

    def __init__(self, dim: int = 2, *, two_sided: bool = False) -> None:
        super().__init__(two_sided)
        self.dim = checked_size(dim, "dim")
        self.description = f"circles centred on the origin, with 1 {'inside or outside' if two_sided else 'inside'}"

    def _value(self, point: Point) -> ExactNumber:
        squared_length: ExactNumber = dot(point, point)
        return squared_length

    def _member(self, cut: ExactNumber, above: bool) -> Hypothesis:
        return Ball((0,) * self.dim, cut, inside=not above)


class Intervals(HypothesisClass):
    """The rules that say 1 within any of at most k closed intervals on a line.

    Parameters
    ----------
    k : int, default=1
        The most intervals.
    two_sided : bool, default=False
        Whether to include the rules that say 1 outside them.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: 2 `k`, and one more if `two_sided`.
        `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Intervals
    >>> print(Intervals().consistent([1, 2, 3, 4], [0, 1, 1, 0]))
    1.5 <= x1 <= 3.5
    """

    dim = 1

    def __init__(self, k: int = 1, *, two_sided: bool = False) -> None:
        self.k, self.two_sided = checked_size(k, "k"), bool(two_sided)
        self.vc_lower = self.vc_upper = 2 * self.k + self.two_sided
        kind = "intervals" if self.k == 1 else f"unions of at most {self.k:,} intervals"
        self.description = f"{kind} on a line{', and their complements' if two_sided else ''}"

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        ranking = Ranking([point[0] for point in points])
        ordered = sorted(zip(ranking.ranks, labels, points, strict=True))
        runs = [list(run) for _, run in groupby(ordered, key=lambda entry: entry[1])]
        for inside in (True, False) if self.two_sided else (True,):
            spans = [(run[0][0], run[-1][0] + 1) for run in runs if run[0][1] == inside]
            if len(spans) <= self.k:
                return IntervalUnion(tuple((ranking.cut(low), ranking.cut(high)) for low, high in spans), inside)
        start = 0 if self.two_sided or runs[0][0][1] else 1
        witnesses = [run[0] for run in runs[start : start + int(self.vc_upper) + 1]]
        return Impossible(
            f"the labels of {shown(*(entry[2] for entry in witnesses))} alternate "
            f"{', '.join(str(entry[1]) for entry in witnesses)}, which takes {self.k + 1} intervals"
        )

    def _growth(self, n: int) -> Growth:
        return Growth(cover(n, 2 * self.k) if self.two_sided else sauer(n, 2 * self.k), exact=True)

    def _log_growth(self, n: int) -> float:
        return log_cover(n, 2 * self.k) if self.two_sided else super()._log_growth(n)

    def _suspects(self, points: Sequence[Point]) -> list[BinaryLabels]:
        return [tuple(1 - rank % 2 for rank in Ranking([point[0] for point in points]).ranks)]

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        ranking = Ranking([point[0] for point in points])
        below = ranking.masks_below()
        for inside in (False, True) if self.two_sided else (True,):
            for n_ends in range(0, min(2 * self.k, ranking.n_cuts) + 1, 2):
                for ends in combinations(range(ranking.n_cuts), n_ends):
                    spans = list(zip(ends[::2], ends[1::2], strict=True))
                    mask = sum(below[high] - below[low] for low, high in spans)
                    member = IntervalUnion(tuple((ranking.cut(low), ranking.cut(high)) for low, high in spans), inside)
                    yield (mask if inside else below[-1] ^ mask), member


class Rings(HypothesisClass):
    """The rules that say 1 between two circles or spheres about the origin, and the rule that never says 1.

    Parameters
    ----------
    dim : int, default=2
        How many coordinates a point has.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: 2. `HypothesisClass` has the other
        attributes.

    Examples
    --------
    >>> from errbound.classes import Rings
    >>> print(Rings().consistent([(0, 1), (3, 0), (3, 4)], [0, 1, 0]))
    5 <= |x|^2 <= 20
    """

    dim: int
    vc_lower = vc_upper = 2
    description = "rings centred on the origin"

    def __init__(self, dim: int = 2) -> None:
        self.dim = checked_size(dim, "dim")

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        ranking, (ones, zeros) = Ranking([dot(point, point) for point in points]), split(points, labels)
        if not ones:
            return Ring(None)
        rank_of = dict(zip(points, ranking.ranks, strict=True))
        near, far = (pick(ones, key=rank_of.__getitem__) for pick in (min, max))
        ring = Ring((ranking.cut(rank_of[near]), ranking.cut(rank_of[far] + 1)))
        if (caught := next(filter(ring, zeros), None)) is None:
            return ring
        holders = shown(*dict.fromkeys((near, far)))
        return Impossible(f"every ring that holds {holders}, labelled 1, also holds {shown(caught)}, labelled 0")

    def _growth(self, n: int) -> Growth:
        return Growth(sauer(n, 2), exact=True)

    def _count_upper(self, points: Sequence[Point]) -> float:
        return self.growth(len({dot(point, point) for point in points})).count

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        ranking = Ranking([dot(point, point) for point in points])
        below = ranking.masks_below()
        yield 0, Ring(None)
        for low, high in combinations(range(ranking.n_cuts), 2):
            yield below[high] - below[low], Ring((ranking.cut(low), ranking.cut(high)))
