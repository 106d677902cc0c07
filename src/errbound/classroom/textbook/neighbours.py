"""Condensed nearest neighbour: keep only the rows that the others need."""

from dataclasses import dataclass

import numpy as np

from errbound.classroom.textbook.rows import Doubles, Flags, Places
from errbound.support.arguments import checked_count
from errbound.support.compilation import kernel

_TRIED_EACH_STEP = 64
# Thinning seldom drops more than half of what Hart's rule keeps.
_KEPT_BEFORE_THINNING = 3


@kernel
def _distance(points: Doubles, row: int, others: Doubles, other: int) -> float:
    total = 0.0
    for column in range(points.shape[1]):
        gap = points[row, column] - others[other, column]
        total += gap * gap
    return total


@kernel
def _nearest_of(points: Doubles, row: int, others: Doubles, among: Places) -> int:
    best, least = among[0], np.inf
    for other in among:
        distance = _distance(points, row, others, other)
        if distance < least:
            best, least = other, distance
    return int(best)


@kernel
def _nearest(points: Doubles, others: Doubles) -> Places:
    among = np.arange(len(others))
    nearest = np.empty(len(points), dtype=np.intp)
    for row in range(len(points)):
        nearest[row] = _nearest_of(points, row, others, among)
    return nearest


@kernel
def _condense(points: Doubles, labels: Places, visits: Places, max_kept: int) -> Flags:
    """Hart's rule: keep each row that those kept so far get wrong, until a whole pass keeps none."""
    is_kept = np.zeros(len(points), dtype=np.bool_)
    nearest, least = np.full(len(points), -1), np.full(len(points), np.inf)
    n_kept, n_before = 0, -1
    while n_kept > n_before:
        n_before = n_kept
        for new in visits:
            # A copy of a kept point under another label could only be put right by putting that one wrong.
            if (
                n_kept == max_kept
                or is_kept[new]
                or least[new] == 0
                or (n_kept and labels[nearest[new]] == labels[new])
            ):
                continue
            is_kept[new] = True
            n_kept += 1
            for row in range(len(points)):
                distance = _distance(points, row, points, new)
                if n_kept == 1 or distance < least[row] or (distance == least[row] and new < nearest[row]):
                    nearest[row], least[row] = new, distance
    return is_kept


@kernel
def _thin(points: Doubles, labels: Places, kept: Places) -> Places:
    """Drop each kept row whose loss puts no right row wrong, until none can go."""
    nearest = kept[_nearest(points, points[kept])]
    n_before = -1
    while len(kept) != n_before:
        n_before = len(kept)
        for old in kept.copy():
            if len(kept) == 1:
                break
            rest, served = kept[kept != old], np.flatnonzero(nearest == old)
            heirs, can_go = served.copy(), True
            for place, row in enumerate(served):
                heirs[place] = _nearest_of(points, int(row), points, rest)
                if labels[row] == labels[old] and labels[row] != labels[heirs[place]]:
                    can_go = False
                    break
            if can_go:
                kept, nearest[served] = rest, heirs
    return kept


@kernel
def _choose(points: Doubles, labels: Places, visits: Places, max_kept: int) -> Places:
    """Of the next few wrong rows, keep the one that saves most errors. Return those kept when errors were fewest."""
    kept, n_best, cursor = np.empty(max_kept, dtype=np.intp), 1, 0
    is_right, is_kept = np.zeros(len(points), dtype=np.bool_), np.zeros(len(points), dtype=np.bool_)
    least, most_right = np.full(len(points), np.inf), 0
    for step in range(max_kept):
        best, best_gain, n_tried = -1, -len(points), 0
        for _ in range(len(points)):
            new, cursor = visits[cursor], (cursor + 1) % len(points)
            if is_right[new] or is_kept[new]:
                continue
            gain = 0
            for row in range(len(points)):
                if _distance(points, row, points, new) < least[row]:
                    gain += int(labels[row] == labels[new]) - int(is_right[row])
            if gain > best_gain:
                best, best_gain = new, gain
            n_tried += 1
            if n_tried == _TRIED_EACH_STEP:
                break
        if best < 0:
            break
        kept[step], is_kept[best] = best, True
        for row in range(len(points)):
            distance = _distance(points, row, points, best)
            if distance < least[row]:
                least[row], is_right[row] = distance, labels[row] == labels[best]
        if is_right.sum() > most_right:
            n_best, most_right = step + 1, is_right.sum()
    return kept[:n_best]


def _by_content(points: Doubles, labels: Places) -> Places:
    return np.lexsort((labels, *points.T[::-1]))


@dataclass(frozen=True, eq=False)
class NearestNeighbour:
    """The label of the nearest point. Of equally near points, the least by its cells and then its label wins."""

    points: Doubles
    labels: Places

    def predict(self, points: Doubles) -> Places:
        order = _by_content(self.points, self.labels)
        return self.labels[order[_nearest(np.array(points, order="C"), np.array(self.points[order], order="C"))]]


def condense(points: Doubles, labels: Places, max_kept: int | None) -> Places:
    """The places of the rows to keep. The rows themselves do not depend on the order in which they are given.

    Labels are whole numbers. Every row ends up right, unless it has a copy under another label or `max_kept` is too
    few. In that case rows are chosen greedily for the errors that they save.

    >>> len(condense(np.c_[0.0:100], np.arange(100) // 50, None))
    2
    """
    most = len(points) if max_kept is None else min(checked_count(max_kept, "max_kept", least=1), len(points))
    order = _by_content(points, labels)
    cells, codes = np.ascontiguousarray(points[order]), labels[order]
    # Visiting the rows in sorted order would keep far more of them.
    visits = np.random.default_rng(0).permutation(len(cells))
    kept = np.flatnonzero(_condense(cells, codes, visits, _KEPT_BEFORE_THINNING * most))
    if len(kept) == _KEPT_BEFORE_THINNING * most or len(kept := _thin(cells, codes, kept)) > most:
        kept = _thin(cells, codes, np.sort(_choose(cells, codes, visits, most)))
    return np.sort(order[kept])
