"""Numbers that are off the scale which a column had when a model was fitted, as after a change of units."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from errbound.storage.profile import ColumnProfile
from errbound.support.arrays import Numbers

# Distances past a column's range, in widths of that range. Near it, most of a batch must be there. Far off, a few do.
_NEAR, _FAR = 1, (3, 20)
# A larger share beyond the last edge is one tied value, which may lie anywhere.
_MOST_IN_A_TAIL = 0.025
# A number is tiny if a usual one is this many times its size.
_TINY = 50


class Zone(NamedTuple):
    """The numbers `side` of a `limit`, where at most `n_before` of `n_rows` lay when the model was fitted.

    Under a limit's size, zero is left out, since it is the same in any units.
    """

    side: str
    limit: float
    n_before: int
    n_rows: int
    needs_most: bool

    def count(self, values: Numbers) -> int:
        if self.side == "nearer to zero than":
            return int(np.count_nonzero((np.abs(values) < self.limit) & (values != 0)))
        return int(np.count_nonzero(values > self.limit if self.side == "over" else values < self.limit))


def zones_of(profile: ColumnProfile) -> list[Zone]:
    if not profile.edges:
        return []
    edges, counts = np.array(profile.edges), np.array(profile.counts)
    with np.errstate(over="ignore"):
        below = (each._replace(side="under", limit=-each.limit) for each in _above(-edges[::-1], counts[::-1]))
        return [*_above(edges, counts), *below, *_near_zero(edges, counts)]


def _inner(edges: Numbers, counts: Numbers) -> Numbers:
    """The edges that have values on both sides, if any has."""
    up_to = counts.cumsum()[:-1]
    inner: Numbers = edges[(up_to > 0) & (up_to < counts.sum())]
    return inner if len(inner) else edges


def _above(edges: Numbers, counts: Numbers) -> Iterator[Zone]:
    n_rows, n_beyond, last, width = int(counts.sum()), int(counts[-1]), edges[-1], np.ptp(edges)
    if not n_beyond:
        inner = _inner(edges, counts)
        yield Zone("over", max(last, inner[-1] + _NEAR * np.ptp(inner)), 0, n_rows, needs_most=True)
        # Even in a tail too heavy to have a mean, a value k times as far out is k times as rare.
        yield from (Zone("over", last + far * width, 0, n_rows * far, needs_most=False) for far in _FAR)
    elif n_beyond <= max(2, _MOST_IN_A_TAIL * n_rows) and last and width:
        yield Zone("over", last + _FAR[0] * width, n_beyond, n_rows, needs_most=True)
    elif last:
        yield Zone("over", last + _FAR[-1] * max(width, abs(last)), 0, n_rows, needs_most=True)


def _near_zero(edges: Numbers, counts: Numbers) -> Iterator[Zone]:
    side, n_rows, inner = "nearer to zero than", int(counts.sum()), _inner(edges, counts)
    limit = float(np.median(np.abs(inner))) / _TINY
    if edges[0] > 0 and not counts[0]:
        limit = min(edges[0], max(limit, inner[0] / 2))
        yield from (Zone(side, edges[0] / (1 + far), 0, n_rows * far, needs_most=False) for far in _FAR)
        # Zeros and negative numbers, in a column that had neither.
        yield Zone("under", edges[0] / (1 + _FAR[0]), 0, n_rows, needs_most=True)
    first, last = np.searchsorted(edges, [-limit, limit])
    yield Zone(side, limit, int(counts[first : last + 1].sum()), n_rows, needs_most=True)
