"""What each kind of mistake costs, as in `bad=10` or `good->bad=2`."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Self, cast

from errbound.errors import InputError
from errbound.support.text import listed, quoted

# Costs are read to nine decimal places, so that sums of them are exact.
COST_UNITS = 10**9
MOST_COST = 10**9
_EXAMPLES = "Write one like bad=10, for getting a true bad wrong, or 'good->bad=2', for one pair. Repeat it for more."


@dataclass(frozen=True)
class Price:
    """The cost of giving a row whose label is `truth` this `prediction` or, if that is None, any wrong one."""

    truth: str
    prediction: str | None
    cost: float


@dataclass(frozen=True)
class Costs:
    """A mistake that has no price costs 1, and a right answer is free."""

    prices: tuple[Price, ...]

    def about(self, find_label: Callable[[str], str]) -> Self:
        """The same prices, with each label in its usual spelling."""
        found: dict[tuple[str, str | None], Price] = {}
        for price in self.prices:
            pair = find_label(price.truth), None if price.prediction is None else find_label(price.prediction)
            if pair[0] == pair[1]:
                raise InputError(f"Predicting {quoted(pair[0])} for a true one is no mistake, so it can have no cost.")
            if found.setdefault(pair, Price(*pair, price.cost)).cost != price.cost:
                raise InputError(f"A mistake on {quoted(pair[0])} is given two costs. Keep one.")
        return type(self)(tuple(found.values()))

    def among(self, is_label: Callable[[str], bool]) -> Self:
        """Without the prices that name some other label."""
        return type(self)(
            tuple(each for each in self.prices if is_label(each.truth) and is_label(each.prediction or each.truth))
        )

    @cached_property
    def _units(self) -> dict[tuple[str, str | None], int]:
        return {(each.truth, each.prediction): round(Fraction(each.cost) * COST_UNITS) for each in self.prices}

    @property
    def largest(self) -> Fraction:
        return Fraction(max([COST_UNITS, *self._units.values()]), COST_UNITS)

    def units(self, truth: str, prediction: str | None) -> int:
        """The cost in `COST_UNITS`. With no prediction, it is the most that this class can cost."""
        usual = self._units.get((truth, None), COST_UNITS)
        if prediction is None:
            return max([usual, *(units for pair, units in self._units.items() if pair[0] == truth)])
        return 0 if prediction == truth else self._units.get((truth, prediction), usual)


def read_costs(given: object) -> Costs | None:
    """From texts, or from a dict whose keys are labels or pairs of them.

    >>> read_costs(["bad=10", "good->bad=2"]) == read_costs({"bad": 10, ("good", "bad"): 2})
    True
    """
    if isinstance(given, Mapping):
        prices = [_price(key if isinstance(key, tuple) else (key,), cost) for key, cost in given.items()]
    elif isinstance(given, Iterable):
        prices = [_parsed(each) for each in ([given] if isinstance(given, str) else given)]
    elif given is not None:
        raise InputError(f"costs must be a dict, such as {{'bad': 10, ('good', 'bad'): 2}}; got {given!r}.")
    return Costs(tuple(prices)) if given is not None and prices else None


def _parsed(text: object) -> Price:
    labels, _, number = text.rpartition("=") if isinstance(text, str) else ("", "", "")
    try:
        cost = float(number)
    except ValueError:
        labels = ""
    if not labels.strip() or re.search(r"=\s*[0-9.]+\s*[,;]", labels):
        raise InputError(f"{listed([str(text)])} is not a cost. {_EXAMPLES}")
    return _price(tuple(labels.split("->", 1)), cost)


def _price(labels: tuple[object, ...], cost: object) -> Price:
    words = [str(label).strip() for label in labels]
    if len(words) not in (1, 2):
        raise InputError(f"A cost is of one true label, or of a true and a predicted one; got {listed(words)}.")
    if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 <= cast(float, cost) <= MOST_COST:
        raise InputError(
            f"The cost for {listed(words)} must be a number from 0 to {MOST_COST:,}; got {cost!r}. "
            "Count each mistake's cost from what the right answer would have cost."
        )
    return Price(words[0], words[1] if len(words) == 2 else None, float(cost))
