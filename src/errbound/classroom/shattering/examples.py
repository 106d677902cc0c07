"""Points that show a class at its best, for when the user gives none."""

import math
import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product

from errbound.classes import HypothesisClass
from errbound.classes.boolean import BooleanClass
from errbound.classes.points import Point
from errbound.classes.sine import Sines

# Many points have many labellings to count, so fewer sets of them are tried.
_LABELLINGS_TRIED = 1024


def example_points(built: HypothesisClass, n_points: int) -> tuple[Point, ...]:
    """Choose the plainest of some sets of n points, on a line or a plane, that has the most labellings.

    >>> from errbound.classes import Boxes
    >>> example_points(Boxes(2), 4)
    ((0, 6), (6, 0), (0, -6), (-6, 0))
    """
    best: tuple[Point, ...] = ()
    most, possible = -1, built.growth(n_points).count
    for points in _candidates(built, n_points):
        if (count := len(built.dichotomies(points))) > most:
            best, most = points, count
        if most == possible:
            break
    return best


def _candidates(built: HypothesisClass, n: int) -> Iterator[tuple[Point, ...]]:
    assert built.dim in (1, 2)
    if isinstance(built, BooleanClass):
        yield from combinations(product((0, 1), repeat=built.dim), min(n, 2**built.dim))
        return
    if isinstance(built, Sines):
        yield tuple((Fraction(1, 2**power),) for power in range(n, 0, -1))
        return
    if built.dim == 1:
        yield tuple((x,) for x in range(1, n + 1))
    else:
        angles = [2 * math.pi * place / n for place in range(n)]
        yield tuple((round(6 * math.sin(angle)), round(6 * math.cos(angle))) for angle in angles)
    grid, generator = list(product(range(-7, 8, built.dim), repeat=built.dim)), random.Random(0)
    for _ in range(min(64, _LABELLINGS_TRIED >> n)):
        yield tuple(sorted(generator.sample(grid, n)))
