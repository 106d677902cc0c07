"""Upper bounds on the capacity of fully connected networks."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from errbound.classes.base import HypothesisClass
from errbound.classes.counts import checked_size, cover, log_cover, sauer
from errbound.classes.points import Point
from errbound.classes.records import Growth
from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.support.text import quoted, suggestion
from errbound.theorems.arithmetic import down, least_integer, up
from errbound.theorems.checks import MOST_ROWS
from errbound.theorems.finite import log_size_bits

ACTIVATIONS = ("any", "threshold", "relu", "sigmoid", "tanh")
_MOST_DOUBLINGS = 200_000


class Network(HypothesisClass):
    """The fully connected neural networks of one shape, with one output and a bias for each unit.

    With W parameters there are at most 2^(bits W) networks, whatever the activation. Threshold units, in exact
    arithmetic, also have a bound that holds for real weights: each unit is a half-space of the layer before, so the
    growth function is at most the product of Cover's counts of the labellings by half-spaces.

    Only upper bounds are known here, so `consistent`, `dichotomies` and `shatter` raise `InputError`.

    Parameters
    ----------
    layers : iterable of int
        The width of every layer, from the inputs to the output, whose width must be 1.
    bits : int, default=32
        The bits in each parameter.
    activation : {"any", "threshold", "relu", "sigmoid", "tanh"}, default="any"
        The kind of unit. Only "threshold" changes the bounds.

    Attributes
    ----------
    n_parameters : int
        The number W of weights and biases.
    n_units : int
        The number U of units, not counting the inputs.
    n_bits : int
        The bits in all the parameters.
    vc_upper : int
        An upper bound on the VC dimension, the most points that the class can label in every way. `HypothesisClass` has
        the other attributes.

    Examples
    --------
    >>> from errbound.classes import Network
    >>> network = Network((4, 3, 1), bits=8)
    >>> network.n_parameters, network.vc_upper
    (19, 152)
    """

    def __init__(self, layers: Iterable[int], *, bits: int = 32, activation: str = "any") -> None:
        if isinstance(layers, str) or not isinstance(layers, Iterable):
            raise InputError(f"layers must be a list of widths, such as (784, 256, 1); got {layers!r}.")
        self.layers = tuple(checked_size(width, "A layer's width") for width in layers)
        self.bits = checked_count(bits, "bits", least=1, most=1024)
        if len(self.layers) < 2:
            raise InputError("Give the width of every layer, from the inputs to the output, such as layers=784,256,1.")
        if activation not in ACTIVATIONS:
            raise InputError(
                f"There is no activation {quoted(str(activation))}. {suggestion(str(activation), ACTIVATIONS)}"
            )
        self.activation, self.dim = activation, self.layers[0]
        self.n_parameters = sum((fan_in + 1) * width for fan_in, width in pairwise(self.layers))
        self.n_units = sum(self.layers[1:])
        self.n_bits = self.bits * self.n_parameters
        if self.layers[-1] != 1:
            raise InputError(
                "VC dimension is for two labels, so the last layer must have width 1. The bit count holds for any "
                f"number of labels: use errbound bound with bits={self.n_bits}."
            )
        self.description = (
            f"{'-'.join(map(str, self.layers))} networks of {activation} units, with {self.n_parameters:,} parameters "
            f"of {self.bits} bits"
        )
        self.log_size = log_size_bits(self.n_bits)
        self.vc_upper = min(self.n_bits, self.threshold_vc_upper()) if activation == "threshold" else self.n_bits

    def threshold_vc_upper(self) -> int:
        """Bound the VC dimension that this shape has with threshold units and real weights.

        Returns
        -------
        int
            One less than an n at which the product of Cover's counts is below 2^n.
        """
        broken = least_integer(lambda n: self._log_product(n) < down(n * math.log(2)), self.n_parameters, MOST_ROWS)
        assert broken is not None
        return broken - 1

    def baum_haussler_vc_upper(self) -> int | None:
        """Bound the VC dimension with threshold units by Baum and Haussler's closed form of `threshold_vc_upper`.

        Returns
        -------
        int or None
            The whole part of 2 W log2(e U), for W parameters and U units. It needs two units or more, and is otherwise
            None.
        """
        return math.floor(up(2 * self.n_parameters * math.log2(math.e * self.n_units))) if self.n_units > 1 else None

    def _log_product(self, n: int) -> float:
        return up(math.fsum(width * log_cover(n, fan_in) for fan_in, width in pairwise(self.layers)))

    def _growth(self, n: int) -> Growth:
        doublings = min(n, self.n_bits)
        if self._log_growth(n) < min(doublings, _MOST_DOUBLINGS) * math.log(2):
            return Growth(math.prod(cover(n, fan_in) ** width for fan_in, width in pairwise(self.layers)), exact=False)
        return Growth(sauer(doublings, doublings), exact=False)

    def _log_growth(self, n: int) -> float:
        return self._log_product(n) if self.activation == "threshold" else math.inf

    def _checked(self, points: Any) -> tuple[Point, ...]:
        raise InputError("A network's labellings cannot be listed. Leave the points out to get its bounds.")
