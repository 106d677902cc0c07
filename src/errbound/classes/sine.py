"""The sign of sin(theta x): one parameter, and infinite VC dimension."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from errbound.classes.base import HypothesisClass
from errbound.classes.points import BinaryLabels, ExactNumber, Point, between, exact, in_integers, written
from errbound.classes.records import Hypothesis, Impossible
from errbound.errors import InputError

_MOST_STEPS = 1_000_000


@dataclass(frozen=True, slots=True)
class Sine(Hypothesis):
    """The rule sin(theta x) > 0, with theta a rational multiple of pi, as a double serves only about 50 points."""

    theta_over_pi: ExactNumber

    def __call__(self, point: Point) -> bool:
        return 0 < self.theta_over_pi * point[0] % 2 < 1

    def __str__(self) -> str:
        return f"sin({written(self.theta_over_pi)} pi x1) > 0"

    def _dim(self) -> int:
        return 1


def _pieces(low: int, high: int, half_period: int, rising: bool, label: int) -> Iterator[tuple[int, int]]:
    """The stretches of low..high on which one point has its label."""
    start = (0 if rising == label else half_period) + label
    length = half_period - 2 * label
    first = start + (low - start - length + 2 * half_period - 1) // (2 * half_period) * 2 * half_period
    for begin in range(first, high + 1, 2 * half_period):
        yield max(begin, low), min(begin + length, high)


class Sines(HypothesisClass):
    """The rules sin(theta x) > 0 on a line, for any theta.

    They have one parameter, yet can label 1/2, 1/4, ..., 1/2^n in every way for every n. So their training error says
    nothing about their true error.

    Attributes
    ----------
    vc_lower, vc_upper
        The VC dimension, the most points that the class can label in every way: infinite. `HypothesisClass` has the
        other attributes.

    Examples
    --------
    >>> from errbound.classes import Sines
    >>> Sines().shatter(["1/2", "1/4", "1/8", "1/16"]).shattered
    True
    """

    description = "signs of sin(theta x) on a line"
    dim = 1
    vc_lower = vc_upper = math.inf

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        """Find a theta that gives the points these labels.

        It narrows one period of theta down, from the slowest wave to the fastest. theta moves in whole steps. Every
        zero of a sine falls on an even step, so the odd ones stand for what lies between.

        Parameters
        ----------
        points : sequence of tuple
            Distinct points, whose coordinates are integers and fractions.
        labels : tuple of int
            A label of 0 or 1 for each point.

        Returns
        -------
        Hypothesis or Impossible
            A member with such a theta, or the reason why there is none.
        """
        vectors, scale = in_integers(points)
        waves = sorted((abs(x), x > 0, label) for (x,), label in zip(vectors, labels, strict=True))
        if waves[0][0] == 0 and waves.pop(0)[2]:
            return Impossible("sin(0) is never positive")
        if not waves:
            return Sine(1)
        common = 2 * math.lcm(*(wave[0] for wave in waves))
        period = 2 * common // math.gcd(*(wave[0] for wave in waves))
        stack: list[Iterator[tuple[int, int]]] = [iter([(0, period - 1)])]
        for _ in range(_MOST_STEPS):
            if not stack:
                return Impossible("the labels repeat as theta grows, and no theta in one whole period gives these")
            if (piece := next(stack[-1], None)) is None:
                stack.pop()
            elif len(stack) <= len(waves):
                frequency, rising, label = waves[len(stack) - 1]
                stack.append(_pieces(*piece, common // frequency, rising, label))
            else:
                # An odd end stands for all that lies short of the next even step.
                low, high = piece[0] - piece[0] % 2, piece[1] + piece[1] % 2
                ends = Fraction(low * scale, common), Fraction(high * scale, common)
                return Sine(exact(ends[0]) if low == high else between(*ends))
        raise InputError(
            f"The search for theta reached its limit of {_MOST_STEPS:,} steps on one labelling. "
            "Use fewer points, or points with fewer digits."
        )
