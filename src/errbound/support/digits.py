"""Choosing the numbers that a model prints, in as few digits as will do."""

import math
from collections.abc import Iterator

# Rounding a larger double to a digit or two would overflow.
_LARGEST_TO_ROUND = 1e308
# From no digits up to the 17 that tell any two doubles apart.
_N_ROUNDINGS = 18


def roundings(number: float) -> Iterator[float]:
    """The number to ever more digits, from none at all up to the number itself."""
    yield 0.0
    if number:
        first = -math.floor(math.log10(abs(number))) - 1
        yield from (
            round(number, places) for places in range(first, first + _N_ROUNDINGS) if abs(number) < _LARGEST_TO_ROUND
        )
        yield number


def shortest_between(low: float, high: float) -> float:
    """The roundest t with low <= t < high, and of those the nearest to the middle.

    >>> shortest_between(3, 4), shortest_between(16.77, 16.82), shortest_between(0.012, 0.9)
    (3.0, 16.8, 0.5)
    """
    low, high = float(low), float(high)
    if low <= 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    if 0 < abs(middle) < _LARGEST_TO_ROUND / 10:
        first = -math.floor(math.log10(abs(middle))) - 1
        for places in range(first, first + _N_ROUNDINGS):
            for candidate in (round(middle, places), round(low, places)):
                if low <= candidate < high:
                    return candidate
    return low
