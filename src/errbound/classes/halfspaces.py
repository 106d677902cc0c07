"""Half-spaces, and balls, which are half-spaces once each point x is lifted to (|x|^2, x, 1)."""

import math
from collections.abc import Sequence
from fractions import Fraction

from errbound.classes.base import HypothesisClass, MaskedMembers
from errbound.classes.counts import MOST_LABELLINGS, checked_size, cover, log_cover, sauer
from errbound.classes.members import Ball, Halfspace, squared_distance
from errbound.classes.points import BinaryLabels, Point, Vector, between, dot, exact, in_integers, shown, split
from errbound.classes.records import Growth, Hypothesis, Impossible
from errbound.classes.separation import Cancellation, half_of_cells, positive_direction, radon_labellings, rank, reduced
from errbound.support.text import counted
from errbound.theorems.arithmetic import up


def centred(points: Sequence[Point]) -> tuple[list[Vector], Vector, int]:
    """Integer vectors v about the middle of the points, with the shift and scale for which x = (v + shift) / scale."""
    vectors, scale = in_integers(points)
    shift = tuple(min(values) + max(values) for values in zip(*vectors, strict=True))
    return [tuple(2 * a - b for a, b in zip(vector, shift, strict=True)) for vector in vectors], shift, 2 * scale


def signed(vectors: Sequence[Vector], labels: BinaryLabels) -> list[Vector]:
    return [v if label else tuple(-value for value in v) for v, label in zip(vectors, labels, strict=True)]


def radon_partition(points: Sequence[Point], labels: BinaryLabels, found: Cancellation) -> Impossible:
    weights = {points[position]: weight for position, weight in found.weights.items() if position < len(points)}
    sides = split(list(weights), tuple(labels[position] for position in found.weights if position < len(points)))
    (few, label), (many, other) = sorted(zip(sides, (1, 0), strict=True), key=lambda side: len(side[0]))
    if len(few) == 1:
        reason = f"{shown(*few)}, labelled {label}, lies in the convex hull of {shown(*many)}, labelled {other}"
    else:
        shares = [Fraction(weights[point], sum(weights[point] for point in few)) for point in few]
        meeting = tuple(exact(dot(shares, values)) for values in zip(*few, strict=True))
        reason = (
            f"the convex hull of {shown(*few)}, labelled {label}, meets that of {shown(*many)}, labelled {other}, "
            f"at {shown(meeting)}"
        )
    return Impossible(reason, weights)


def count_in_span(vectors: Sequence[Vector], least_known: float) -> float:
    """Cover's count in the space that the vectors span, if the count for the whole space is too large to use."""
    n_probed = MOST_LABELLINGS.bit_length() + 1
    if least_known < 1000 or rank(vectors[:n_probed]) == n_probed or len(vectors) * len(vectors[0]) ** 2 > 10**7:
        return least_known
    return min(least_known, cover(len(vectors), max(0, rank(vectors) - 1)) + 1)


def _roundings(direction: Vector) -> list[Vector]:
    """Ever closer directions in small integers, ending with the direction itself."""
    largest = max(map(abs, direction))
    sizes = [size for size in (1, 2, 3, 5, 10, 20, 100, 1000, 10**6) if size < largest]
    return [*(reduced([round(Fraction(size * value, largest)) for value in direction]) for size in sizes), direction]


class Halfspaces(HypothesisClass):
    """The linear classifiers: the rules w.x + b > 0, for any weights w and bias b.

    Parameters
    ----------
    dim : int
        How many coordinates a point has.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: `dim` + 1. `HypothesisClass` has the
        other attributes.

    Examples
    --------
    >>> from errbound.classes import Halfspaces
    >>> len(Halfspaces(2).dichotomies([(0, 0), (1, 0), (0, 1), (1, 1)]))  # of 16: all but xor and its opposite
    14
    """

    dim: int

    def __init__(self, dim: int) -> None:
        self.dim = checked_size(dim, "dim")
        self.description = f"half-spaces in {counted(self.dim, 'dimension')}"
        self.vc_lower = self.vc_upper = self.dim + 1

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Halfspace | Impossible:
        if len(set(labels)) == 1:
            return Halfspace((0,) * self.dim, 1 if labels[0] else -1)
        found = positive_direction(signed([(*vector, 1) for vector in centred(points)[0]], labels))
        if isinstance(found, Cancellation):
            return radon_partition(points, labels, found)
        vectors, scale = in_integers(points)
        ones, zeros = split(vectors, labels)

        def gap(weights: Vector) -> tuple[int, int]:
            return max(dot(weights, vector) for vector in zeros), min(dot(weights, vector) for vector in ones)

        def margin(weights: Vector) -> Fraction:
            low, high = gap(weights)
            return Fraction(high - low, max(map(abs, weights)))

        options = _roundings(reduced(found[:-1]))
        enough = margin(options[-1]) / 2
        weights = next(option for option in options if margin(option) >= enough)
        return Halfspace(weights, -between(*(Fraction(end, scale) for end in gap(weights))))

    def _growth(self, n: int) -> Growth:
        return Growth(cover(n, self.dim), exact=True)

    def _log_growth(self, n: int) -> float:
        return log_cover(n, self.dim)

    def _vectors(self, points: Sequence[Point]) -> list[Vector]:
        vectors, scale = in_integers(points)
        return [reduced((*vector, scale)) for vector in vectors]

    def _count_upper(self, points: Sequence[Point]) -> float:
        return count_in_span(self._vectors(points), super()._count_upper(points))

    def _suspects(self, points: Sequence[Point]) -> list[BinaryLabels]:
        return radon_labellings(self._vectors(points))

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        everything = (1 << len(points)) - 1
        for mask, (*weights, bias) in half_of_cells(self._vectors(points)).items():
            yield mask, Halfspace(tuple(weights), bias)
            yield everything ^ mask, Halfspace(tuple(-weight for weight in weights), -bias)


class HomogeneousHalfspaces(HypothesisClass):
    """The linear classifiers with no bias: the rules w.x > 0, for any weights w.

    A point on the boundary is labelled 0, and w = 0 labels every point 0.

    Parameters
    ----------
    dim : int
        How many coordinates a point has.
    strict : bool, default=False
        If True, only a w with no point on its boundary counts, as in Cover's theorem.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: `dim`. `HypothesisClass` has the other
        attributes.

    Examples
    --------
    >>> from errbound.classes import HomogeneousHalfspaces
    >>> HomogeneousHalfspaces(2).growth(3).count, HomogeneousHalfspaces(2, strict=True).growth(3).count
    (7, 6)
    """

    dim: int

    def __init__(self, dim: int, *, strict: bool = False) -> None:
        self.dim, self.strict = checked_size(dim, "dim"), bool(strict)
        ties = "no point on the boundary" if strict else "the boundary labelled 0"
        self.description = f"half-spaces through the origin in {counted(self.dim, 'dimension')}, with {ties}"
        self.vc_lower = self.vc_upper = self.dim

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        vectors = signed(in_integers(points)[0], labels)
        order = sorted(range(len(points)), key=lambda position: -labels[position])
        ordered = [vectors[position] for position in order]
        # A boundary that touches no point is the clearer answer, where there is one.
        found, n_strict = positive_direction(ordered), len(points)
        if isinstance(found, Cancellation) and not self.strict:
            n_strict = sum(labels)
            found = positive_direction(ordered[:n_strict], ordered[n_strict:]) if n_strict else (0,) * self.dim
        if not isinstance(found, Cancellation):
            fitting = (w for w in _roundings(found) if all(dot(w, v) >= (i < n_strict) for i, v in enumerate(ordered)))
            return Halfspace(next(fitting))
        weights = {points[order[position]]: weight for position, weight in found.weights.items()}
        sums = [
            " + ".join(f"{'' if weights[point] == 1 else f'{weights[point]} * '}{shown(point)}" for point in side)
            for side in split(list(weights), tuple(labels[order[position]] for position in found.weights))
        ]
        sides = [f"{total}, labelled {label}," if total else "zero," for total, label in zip(sums, (1, 0), strict=True)]
        return Impossible(f"{sides[0]} equals {sides[1]} so w.x cannot have these signs", weights)

    def log_growth(self, n_points: int) -> float:
        """Bound the log of the number of labellings of any n points, with points on the boundary allowed.

        Those count even if `strict`, since a model in use cannot refuse a point.

        Parameters
        ----------
        n_points : int
            The number n of points.

        Returns
        -------
        float
            An upper bound on the natural log of the count. Rounded up.
        """
        return HomogeneousHalfspaces(self.dim).log_growth(n_points) if self.strict else super().log_growth(n_points)

    def _growth(self, n: int) -> Growth:
        # On the unit sphere, w.x > 0 is w.x > e for a small e. Those n caps cut the sphere into no more regions than
        # hemispheres in general position do, which is Cover's count. Only w = 0 can add a labelling.
        return Growth(cover(n, self.dim - 1) + (not self.strict), exact=True)

    def _log_growth(self, n: int) -> float:
        log_count = log_cover(n, self.dim - 1)
        return up(log_count + math.log1p(math.exp(-log_count)))

    def _count_upper(self, points: Sequence[Point]) -> float:
        return count_in_span(in_integers(points)[0], super()._count_upper(points))

    def _suspects(self, points: Sequence[Point]) -> list[BinaryLabels]:
        return radon_labellings(in_integers(points)[0])

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        vectors, everything = in_integers(points)[0], (1 << len(points)) - 1
        if not self.strict:
            # Labellings with ties are not cells of the arrangement.
            yield from super()._representatives(points)
            return
        for mask, weights in half_of_cells(vectors).items():
            yield mask, Halfspace(weights)
            yield everything ^ mask, Halfspace(tuple(-weight for weight in weights))


class _Lift:
    """The lifted points, and the vector on which a function is positive if it is positive inside a ball."""

    def __init__(self, points: Sequence[Point]) -> None:
        vectors, self._shift, self._scale = centred(points)
        self.vectors = [(dot(vector, vector), *vector, 1) for vector in vectors]
        # Any length is right. This one favours balls of about the size of the points' spread.
        self.inward = (-max(vector[0] for vector in self.vectors) // 2 - 1, *(0,) * (len(self._shift) + 1))

    def ball(self, function: Vector, *, inside: bool = True) -> Ball:
        curve, *slope, constant = function
        centre = (
            exact(Fraction(2 * curve * shift - value, 2 * curve * self._scale))
            for value, shift in zip(slope, self._shift, strict=True)
        )
        squared_radius = Fraction(dot(slope, slope) - 4 * curve * constant, (2 * curve * self._scale) ** 2)
        return Ball(tuple(centre), exact(squared_radius), inside)


def _tidied(ball: Ball, within: Sequence[Point], without: Sequence[Point]) -> Ball:
    """A ball with short decimals that separates the points about as widely."""

    def gap(centre: Point) -> tuple[Fraction, Fraction]:
        near = Fraction(max(squared_distance(point, centre) for point in within))
        return near, Fraction(min((squared_distance(point, centre) for point in without), default=2 * near or 1))

    near, far = gap(ball.centre)
    enough, places = (far - near) / 2, 0
    while True:
        centre = tuple(exact(round(Fraction(value), places)) for value in ball.centre)
        near, far = gap(centre)
        if far - near >= enough:
            return Ball(centre, between(near, far), ball.inside)
        places += 1


class Balls(HypothesisClass):
    """The rules that say 1 within a closed ball with any centre, and the rule that never says 1.

    Parameters
    ----------
    dim : int
        How many coordinates a point has.
    two_sided : bool, default=False
        Whether to include their opposites, which say 1 outside.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: `dim` + 1, and one more if `two_sided`.
        `HypothesisClass` has the other attributes.

    Examples
    --------
    >>> from errbound.classes import Balls
    >>> Balls(2).shatter([(0, 0), (1, 0), (0, 1)]).shattered
    True
    """

    dim: int

    def __init__(self, dim: int, *, two_sided: bool = False) -> None:
        self.dim, self.two_sided = checked_size(dim, "dim"), bool(two_sided)
        self.description = f"balls in {counted(self.dim, 'dimension')}{', and their complements' if two_sided else ''}"
        self.vc_lower = self.vc_upper = self.dim + 1 + self.two_sided

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        if not any(labels):
            return Ball((0,) * self.dim, -1)
        lift, (ones, zeros) = _Lift(points), split(points, labels)
        found = positive_direction([*signed(lift.vectors, labels), lift.inward])
        if not isinstance(found, Cancellation):
            return _tidied(lift.ball(found), ones, zeros)
        if self.two_sided:
            outside = positive_direction([*signed(lift.vectors, tuple(1 - label for label in labels)), lift.inward])
            if not isinstance(outside, Cancellation):
                return _tidied(lift.ball(outside, inside=False), zeros, ones)
            found = positive_direction(signed(lift.vectors, labels))
            assert isinstance(found, Cancellation)
        radon = radon_partition(points, labels, found)
        ones, zeros = ([point for point in side if point in radon.weights] for side in (ones, zeros))
        if len(zeros) == 1:
            return radon
        spread = "the same mean squared distance from it" if self.two_sided else "the 0s are on average no farther out"
        return Impossible(
            f"{shown(*ones)}, labelled 1, and {shown(*zeros)}, labelled 0, can be weighted to have the same mean, "
            f"and {spread}, so no ball holds {'one group alone' if self.two_sided else 'just the 1s'}",
            radon.weights,
        )

    def _growth(self, n: int) -> Growth:
        return Growth(cover(n, self.dim + 1) if self.two_sided else sauer(n, self.dim + 1), exact=True)

    def _log_growth(self, n: int) -> float:
        return log_cover(n, self.dim + 1)

    def _count_upper(self, points: Sequence[Point]) -> float:
        return count_in_span(_Lift(points).vectors, super()._count_upper(points))

    def _suspects(self, points: Sequence[Point]) -> list[BinaryLabels]:
        vectors = _Lift(points).vectors
        return radon_labellings(vectors if self.two_sided else [vector[1:] for vector in vectors])

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        lift, everything = _Lift(points), (1 << len(points)) - 1
        balls = {mask >> 1: function for mask, function in half_of_cells([lift.inward, *lift.vectors]).items()}
        for mask, function in balls.items():
            yield mask, lift.ball(function)
            if self.two_sided and everything ^ mask not in balls:
                yield everything ^ mask, lift.ball(function, inside=False)
