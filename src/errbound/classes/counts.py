"""The counts that growth functions are made of, and the limits past which nothing is enumerated."""

import math
from collections.abc import Callable
from contextvars import ContextVar

from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.theorems.arithmetic import up
from errbound.theorems.growth import growth_upper, log_growth_upper

MOST_LABELLINGS = 2**20
MOST_LABELS = 50_000_000
_MOST_DIMENSIONS = 10**12
_MOST_STEPS = 20_000_000

# Every long loop of a listing calls this. Whoever has a time limit sets it to a function that raises in the end.
look_at_clock: ContextVar[Callable[[], None]] = ContextVar("look_at_clock", default=lambda: None)


def sauer(n_points: int, vc_dim: int) -> int:
    """C(n, 0) + ... + C(n, d)."""
    return growth_upper(n_points=n_points, vc_dim=min(vc_dim, n_points))


def least_count(n_points: int, vc_dim: int, other: int) -> int:
    """The less of Sauer's sum and another count. A sum that is far larger is not written out."""
    is_far_larger = log_growth_upper(n_points=n_points, vc_dim=min(vc_dim, n_points)) > 2 * math.log(other) + 100
    return other if is_far_larger else min(other, sauer(n_points, vc_dim))


def cover(n_points: int, dim: int) -> int:
    """Cover's count: the most labellings that affine half-spaces in R^dim give n points.

    >>> [cover(n, 2) for n in range(6)]
    [1, 2, 4, 8, 14, 22]
    """
    return 2 * sauer(n_points - 1, dim) if n_points else 1


def log_cover(n_points: int, dim: int) -> float:
    if dim >= n_points - 1:
        return up(n_points * math.log(2))
    return up(math.log(2) + log_growth_upper(n_points=n_points - 1, vc_dim=dim))


def chain_count(n_points: int, n_chains: int) -> int:
    """The most sets in so many chains: of each size, one a chain, or all that there are.

    >>> chain_count(4, 4), chain_count(100, 1)
    (14, 101)
    """
    total, size, n_sets = 0, 0, 1
    while 2 * size <= n_points and n_sets < n_chains:
        total += n_sets if 2 * size == n_points else 2 * n_sets
        n_sets, size = n_sets * (n_points - size) // (size + 1), size + 1
    return total + n_chains * max(0, n_points + 1 - 2 * size)


def refuse_explosion(n_labellings: float, n_points: int) -> None:
    if n_labellings > MOST_LABELLINGS or n_labellings * n_points > MOST_LABELS:
        count = f"up to {n_labellings:,}" if n_labellings < 10**12 else "over a trillion"
        raise InputError(
            f"These {n_points:,} points may have {count} labellings. The limit is {MOST_LABELLINGS:,} labellings, "
            f"which is all those of {int(math.log2(MOST_LABELLINGS))} points, and {MOST_LABELS:,} labels in all. "
            f"Use fewer points, or ask for the growth function instead with n_rows={n_points}."
        )


class Effort:
    """Ends an exact search that could otherwise run for hours."""

    def __init__(self, task: str, advice: str) -> None:
        self._task, self._advice, self._n_steps = task, advice, 0

    def spend(self, n_steps: int) -> None:
        look_at_clock.get()()
        self._n_steps += n_steps
        if self._n_steps > _MOST_STEPS:
            raise InputError(f"{self._task} takes over {_MOST_STEPS:,} steps, which is the limit. {self._advice}.")


def refuse_listing(log_size: float | None, description: str) -> None:
    if log_size is None or log_size > math.log(MOST_LABELLINGS + 0.5):
        raise InputError(
            f"There are too many {description} to list: the limit is {MOST_LABELLINGS:,}. Use fewer attributes."
        )


def checked_size(value: object, name: str) -> int:
    return checked_count(value, name, least=1, most=_MOST_DIMENSIONS)
