"""What a hypothesis class hands back."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from errbound.classes.points import BinaryLabels, Point, as_points, labels_of, mask_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Hypothesis(ABC):
    """One model: a member of a `HypothesisClass`, which labels each point 0 or 1.

    The members of the built-in classes print as readable rules, in which x1 is the first coordinate. For one of your
    own, implement `__call__`, which takes one point as a tuple of integers and fractions and returns a bool.

    Examples
    --------
    >>> from errbound.classes import Thresholds
    >>> member = Thresholds().consistent([1, 2, 3, 4], [0, 0, 1, 1])
    >>> print(member)
    x1 > 2.5
    >>> member.predict([0, 10]).tolist()
    [False, True]
    """

    @abstractmethod
    def __call__(self, point: Point) -> bool:
        """The label of one point, given as a tuple of integers and fractions."""

    def predict(self, points: Any) -> "NDArray[np.bool_]":
        """Label each point, in exact arithmetic.

        Parameters
        ----------
        points : rows of numbers
            A list, an array or a data frame, with a row for each point. A flat list is points on a line.

        Returns
        -------
        ndarray of bool
            True for each point that is labelled 1.
        """
        import numpy as np

        return np.array([self(point) for point in as_points(points, self._dim())], dtype=np.bool_)

    def _dim(self) -> int | None:
        return None


@dataclass(frozen=True)
class Impossible:
    """The reason why no member of a class gives some points the labels that were asked for.

    Attributes
    ----------
    reason : str
        The reason in words.
    weights : mapping from point to int
        A proof, or empty if the class gives none. For half-spaces it is a Radon partition: positive integers, on some
        of the points, under which those labelled 1 and those labelled 0 have the same total weight and the same mean.

    Examples
    --------
    >>> from errbound.classes import Halfspaces
    >>> Halfspaces(1).consistent([0, 1, 2], [1, 0, 1]).reason
    '1, labelled 0, lies in the convex hull of 0 and 2, labelled 1'
    """

    reason: str
    weights: Mapping[Point, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Growth:
    """The most ways in which a class can label any n points, as `HypothesisClass.growth` returns it.

    Attributes
    ----------
    count : int
        No n points have more labellings than this.
    exact : bool
        If True, some n points have that many. Otherwise `count` is only known to be an upper bound.

    Examples
    --------
    >>> from errbound.classes import Intervals
    >>> Intervals().growth(10)
    Growth(count=56, exact=True)
    """

    count: int
    exact: bool


class Dichotomies(Mapping[BinaryLabels, Hypothesis]):
    """A mapping from each labelling that a class can give some points to a member that gives it.

    A labelling is a tuple with a 0 or 1 for each point. `HypothesisClass.dichotomies` makes these.

    Parameters
    ----------
    points : sequence of tuple
        The points, which may repeat.
    by_mask : mapping from int to Hypothesis
        A member for each labelling, written as a number whose bit i is the label of distinct point i, in order of first
        appearance.

    Attributes
    ----------
    points : tuple of tuple
        The points, in the order of the labels.

    Examples
    --------
    >>> from errbound.classes import Thresholds
    >>> found = Thresholds().dichotomies([1, 2])
    >>> list(found)
    [(0, 0), (0, 1), (1, 1)]
    >>> print(found[0, 1])
    x1 > 1.5
    """

    def __init__(self, points: Sequence[Point], by_mask: Mapping[int, Hypothesis]) -> None:
        """Keep the members, whose masks are over the distinct points, in order of first appearance."""
        self.points = tuple(points)
        self._distinct = {point: position for position, point in enumerate(dict.fromkeys(points))}
        self._positions = [self._distinct[point] for point in points]
        self._by_mask = dict(sorted(by_mask.items()))

    def __len__(self) -> int:
        return len(self._by_mask)

    def __iter__(self) -> Iterator[BinaryLabels]:
        return map(self._labels, self._by_mask)

    def __getitem__(self, labels: BinaryLabels) -> Hypothesis:
        mask = mask_of(dict(zip(self._positions, labels, strict=False)).values())
        if mask not in self._by_mask or self._labels(mask) != tuple(labels):
            raise KeyError(labels)
        return self._by_mask[mask]

    def __repr__(self) -> str:
        return f"<{len(self):,} dichotomies of {len(self.points):,} points>"

    def _labels(self, mask: int) -> BinaryLabels:
        return tuple(mask >> position & 1 for position in self._positions)

    def matrix(self) -> "NDArray[np.bool_]":
        """Give all the labellings as one array.

        Returns
        -------
        ndarray of bool
            A row for each labelling, in this mapping's order, and a column for each point.
        """
        import numpy as np

        width = len(self._distinct) // 8 + 1
        packed = np.frombuffer(b"".join(mask.to_bytes(width, "little") for mask in self._by_mask), dtype=np.uint8)
        return np.unpackbits(packed.reshape(-1, width), axis=1, bitorder="little").view(np.bool_)[:, self._positions]

    def _first_missing(self) -> BinaryLabels | None:
        """An impossible labelling of as few leading distinct points as have one."""
        for n_leading in range(1, len(self._distinct) + 1):
            seen = {mask & (1 << n_leading) - 1 for mask in self._by_mask}
            if len(seen) < 1 << n_leading:
                return labels_of(next(mask for mask in range(1 << n_leading) if mask not in seen), n_leading)
        return None


@dataclass(frozen=True, kw_only=True)
class Shattering:
    """Whether a class can label some points in every possible way, with the proof. See `HypothesisClass.shatter`.

    Attributes
    ----------
    shattered : bool
        Whether it can.
    hypotheses : Dichotomies or None
        If it can, a member for every labelling.
    labels : tuple of int or None
        If it cannot, a labelling that no member gives.
    impossible : Impossible or None
        If it cannot, why no member gives `labels`.

    Examples
    --------
    >>> from errbound.classes import Intervals
    >>> answer = Intervals().shatter([1, 2, 3])
    >>> answer.shattered, answer.labels
    (False, (1, 0, 1))
    """

    shattered: bool
    hypotheses: Dichotomies | None = None
    labels: BinaryLabels | None = None
    impossible: Impossible | None = None
