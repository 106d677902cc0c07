"""Points with exact coordinates, their order along one number, and labellings as masks whose bit i is point i."""

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, pairwise
from numbers import Integral
from operator import mul, or_
from typing import Any

from errbound.errors import InputError
from errbound.support.text import counted

ExactNumber = int | Fraction
Point = tuple[ExactNumber, ...]
Vector = tuple[int, ...]
BinaryLabels = tuple[int, ...]

# Beyond this, merely writing 1e999999999 as an integer would exhaust memory.
_MOST_DIGITS = 400


def exact(value: Any) -> ExactNumber:
    """Read a number exactly. A float is the double that it is. Text, a Decimal and a Fraction are what they say.

    >>> exact("0.1"), exact("1/3"), exact(2.0), exact(0.1) == exact("0.1")
    (Fraction(1, 10), Fraction(1, 3), 2, False)
    """
    if type(value) is int:
        return value
    try:
        if isinstance(value, str):
            numerator, slash, denominator = value.partition("/")
            value = Fraction(int(numerator), int(denominator)) if slash else Decimal(value)
        if isinstance(value, Decimal) and max(abs(value.adjusted()), len(value.as_tuple().digits)) > _MOST_DIGITS:
            raise InputError(f"A number may have at most {_MOST_DIGITS} digits, got {value:.3e}. Rescale it.")
        if isinstance(value, Integral):
            return int(value)
        # NumPy's Booleans are neither integers nor ratios.
        numerator, denominator = (value if hasattr(value, "as_integer_ratio") else value.item()).as_integer_ratio()
    except InputError:
        raise
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        raise InputError(f"Every coordinate must be a finite number, got {value!r}. Fix or drop that point.") from None
    return int(numerator) if denominator == 1 else Fraction(int(numerator), int(denominator))


def as_points(points: Any, dim: int | None = None) -> tuple[Point, ...]:
    """Read rows of coordinates. A flat list is points on a line."""
    if hasattr(points, "itertuples"):
        points = points.itertuples(index=False)
    elif hasattr(points, "iter_rows"):
        points = points.iter_rows()
    elif hasattr(points, "itercolumns"):
        points = zip(*(column.to_pylist() for column in points.itercolumns()), strict=True)
    elif hasattr(points, "tolist"):
        points = points.tolist()
    if isinstance(points, str | bytes | Mapping) or not isinstance(points, Iterable):
        raise InputError(f"Give the points as rows of numbers, such as [(0, 0), (1, 2)]; got {points!r}.")
    rows = tuple(
        tuple(map(exact, row)) if isinstance(row, Iterable) and not isinstance(row, str) else (exact(row),)
        for row in points
    )
    widths = sorted({len(row) for row in rows})
    if len(widths) > 1 or widths == [0]:
        raise InputError(f"Every point needs the same number of coordinates, at least one. These have {widths}.")
    if widths and dim is not None and widths[0] != dim:
        raise InputError(
            f"This class takes points with {counted(dim, 'coordinate')}, and these have {widths[0]:,}. "
            "Give one column for each coordinate, and no others."
        )
    return rows


def as_labels(labels: Iterable[Any], n_points: int) -> BinaryLabels:
    given = list(labels)
    if len(given) != n_points:
        raise InputError(f"Give one label a point: got {counted(len(given), 'label')} for {n_points:,}.")
    for label in given:
        if label not in (0, 1):
            raise InputError(f"Labels must be 0 or 1, got {label!r}.")
    return tuple(map(int, given))


def mask_of(labels: Iterable[Any]) -> int:
    return sum(1 << position for position, label in enumerate(labels) if label)


def labels_of(mask: int, n_points: int) -> BinaryLabels:
    return tuple(mask >> position & 1 for position in range(n_points))


def split(points: Sequence[Point], labels: BinaryLabels) -> tuple[list[Point], list[Point]]:
    """The points labelled 1, and those labelled 0."""
    pairs = list(zip(points, labels, strict=True))
    return [point for point, label in pairs if label], [point for point, label in pairs if not label]


def dot(left: Sequence[Any], right: Sequence[Any]) -> Any:
    return sum(map(mul, left, right))


def in_integers(points: Sequence[Point]) -> tuple[list[Vector], int]:
    """The points times their common denominator, and that denominator."""
    scale = math.lcm(*(value.denominator for point in points for value in point))
    return [tuple(value.numerator * (scale // value.denominator) for value in point) for point in points], scale


def between(low: ExactNumber | None, high: ExactNumber | None) -> ExactNumber:
    """A short decimal well inside an open interval. None is an end at infinity.

    >>> between(0, 1), between(10, 30), between(None, 4)
    (Fraction(1, 2), 20, 3)
    """
    if low is None:
        return 0 if high is None else math.floor(high) - 1
    if high is None:
        return math.ceil(low) + 1
    middle, slack = Fraction(low + high, 2), Fraction(high - low, 4)
    places = math.floor(math.log10(slack.denominator) - math.log10(slack.numerator)) - 1
    while abs((rounded := round(middle, places)) - middle) > slack:
        places += 1
    return exact(rounded)


def written(value: ExactNumber) -> str:
    """Write a number exactly, as a decimal if it has one.

    >>> written(Fraction(-5, 4)), written(Fraction(1, 3)), written(7)
    ('-1.25', '1/3', '7')
    """
    value = exact(value)
    places = value.denominator.bit_length()
    digits, remainder = divmod(abs(value.numerator) * 10**places, value.denominator)
    # Decimal writes integers of any length, which `str` refuses to.
    if remainder:
        return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}"
    text = str(Decimal(digits)).rjust(places + 1, "0")
    return f"{'-' if value < 0 else ''}{text[:-places]}.{text[-places:]}".rstrip("0").removesuffix(".")


def shown(*points: Point) -> str:
    """Points in a sentence. A double is shown as Python would show it."""

    def coordinate(value: ExactNumber) -> str:
        text = written(value)
        is_double = value.denominator > 1 and len(text) > 24 and -(2**53) < value < 2**53 and float(value) == value
        return repr(float(value)) if is_double else text

    texts = [coordinate(point[0]) if len(point) == 1 else f"({', '.join(map(coordinate, point))})" for point in points]
    return texts[0] if len(texts) == 1 else f"{', '.join(texts[:-1])} and {texts[-1]}"


class Ranking:
    """The order of points along one number, and the cuts between them.

    Cut i lies just below the i-th distinct value, and the last cut above them all.
    `ranks[p]` is the cut just under point p.
    """

    def __init__(self, values: Sequence[ExactNumber]) -> None:
        distinct = sorted(set(values))
        rank_of = {value: rank for rank, value in enumerate(distinct)}
        self.ranks = [rank_of[value] for value in values]
        self.n_cuts = len(distinct) + 1
        # The outer cuts keep to the scale of the points.
        reach = min((high - low for low, high in pairwise(distinct)), default=1)
        self._values = [distinct[0] - reach, *distinct, distinct[-1] + reach]
        self._cuts: dict[int, ExactNumber] = {}

    def cut(self, index: int) -> ExactNumber:
        if index not in self._cuts:
            self._cuts[index] = between(self._values[index], self._values[index + 1])
        return self._cuts[index]

    def masks_below(self) -> list[int]:
        at_rank = [0] * (self.n_cuts - 1)
        for position, rank in enumerate(self.ranks):
            at_rank[rank] |= 1 << position
        return [0, *accumulate(at_rank, or_)]

    def cut_under(self, labels: Sequence[int], label: int) -> int | None:
        """The cut with just the points of that label above it, if there is one."""
        index = min((rank for rank, own in zip(self.ranks, labels, strict=True) if own == label), default=None)
        index = self.n_cuts - 1 if index is None else index
        fits = all(rank < index for rank, own in zip(self.ranks, labels, strict=True) if own != label)
        return index if fits else None
