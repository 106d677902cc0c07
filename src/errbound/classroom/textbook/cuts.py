"""Fewest errors where a point is seen as one number: thresholds, stumps, intervals and circles about the origin."""

import numpy as np

from errbound.classes.members import Ball, IntervalUnion, Span, Threshold
from errbound.classes.points import ExactNumber, between, exact
from errbound.classroom.textbook.predicting import ROUNDING, UNDERFLOW
from errbound.classroom.textbook.rows import Doubles, Flags, Places, distinct_rows, gains_by


def tally(values: Doubles, labels: Flags) -> tuple[Doubles, Places]:
    """The distinct values in order, and the gain from labelling each 1. Cut i lies just below value i."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return distinct, gains_by(ranks, labels)


def best_cut(gains: Places, sides: tuple[bool, ...]) -> tuple[int, int, bool]:
    """The greatest gain, its cut, and whether the 1s are above that cut."""
    below = np.concatenate([[0], np.cumsum(gains)])
    options = []
    for above in sides:
        totals = below[-1] - below if above else below
        index = int(totals.argmax())
        options.append((int(totals[index]), index, above))
    return max(options, key=lambda option: option[0])


def cut_at(distinct: Doubles, index: int) -> ExactNumber:
    """A double with a short decimal, so that the printed rule is the rule. Adjacent doubles have none between them."""
    low, high = (exact(distinct[place]) if 0 <= place < len(distinct) else None for place in (index - 1, index))
    cut = between(low, high)
    return exact(float(cut)) if low is not None and high is not None and low < float(cut) < high else cut


def best_stump(points: Doubles, labels: Flags, *, two_sided: bool) -> Threshold:
    """The member of `Stumps` with the fewest errors or, on one column, of `Thresholds`.

    >>> print(best_stump(np.c_[1.0:6], np.arange(5) > 1, two_sided=False))
    x1 > 2.5
    """
    tallies = (tally(values, labels) for values in points.T)
    sides = (True, False) if two_sided else (True,)
    options = ((*best_cut(gains, sides), feature, distinct) for feature, (distinct, gains) in enumerate(tallies))
    _, index, above, feature, distinct = max(options, key=lambda option: option[0])
    return Threshold(feature, cut_at(distinct, index), above)


def _best_runs(gains: Places, k: int) -> Flags:
    """The places in at most k runs of the greatest total gain.

    Each round flips the stretch whose flipping gains most. That is an augmenting path of a least-cost flow, so the
    answer after j rounds is the best with j runs.
    """
    inside = np.zeros(len(gains), dtype=np.bool_)
    for _ in range(k):
        totals = np.concatenate([[0], np.cumsum(np.where(inside, -gains, gains))])
        end = int((totals - np.minimum.accumulate(totals)).argmax())
        if not end:
            break
        inside[totals[: end + 1].argmin() : end] ^= True
    return inside


def best_spans(values: Doubles, labels: Flags, k: int) -> tuple[Span, ...]:
    distinct, gains = tally(values, labels)
    # Neighbours that want the same label are never parted, and a value that gains nothing follows the one before it.
    wanted = np.flatnonzero(gains)
    if not len(wanted):
        return ()
    starts = wanted[np.concatenate([[True], np.diff(gains[wanted] > 0)])]
    merged = np.add.reduceat(gains, starts)
    inside = merged > 0 if (merged > 0).sum() <= k else _best_runs(merged, k)
    ends = np.append(starts, len(gains))[np.flatnonzero(np.diff(inside, prepend=False, append=False))].tolist()
    return tuple(
        (cut_at(distinct, low), cut_at(distinct, high)) for low, high in zip(ends[::2], ends[1::2], strict=True)
    )


def best_intervals(points: Doubles, labels: Flags, k: int) -> IntervalUnion:
    """The member of `Intervals(k)` with the fewest errors.

    >>> print(best_intervals(np.c_[0.0:8], np.isin(range(8), [1, 2, 4, 5]), k=1))
    0.5 <= x1 <= 5.5
    """
    return IntervalUnion(best_spans(points[:, 0], labels, k))


def _squared_length(point: Doubles) -> ExactNumber:
    return sum(exact(value) ** 2 for value in point.tolist())


def _ranks_by_length(points: Doubles) -> Places:
    """Rank points by length. Doubles sort them, and rationals sort again those too close for doubles to tell."""
    with np.errstate(all="ignore"):
        squares = (points * points).sum(axis=1)
        order = squares.argsort()
        squares = squares[order]
        is_apart = np.diff(squares) > ROUNDING * (points.shape[1] + 2) * squares[1:] + UNDERFLOW
    is_new = np.concatenate([[True], is_apart])
    in_doubt = np.flatnonzero(~(is_new & np.append(is_apart, True)))
    if len(in_doubt):
        distinct, inverse = distinct_rows(points[order[in_doubt]])
        lengths = [_squared_length(point) for point in distinct]
        rank_of = {length: rank for rank, length in enumerate(sorted(set(lengths)))}
        ranks = np.array([rank_of[length] for length in lengths])[inverse]
        order[in_doubt] = order[in_doubt][ranks.argsort()]
        is_new[in_doubt] = np.diff(np.sort(ranks), prepend=-1) > 0
    all_ranks = np.empty(len(points), dtype=np.intp)
    all_ranks[order] = np.cumsum(is_new) - 1
    return all_ranks


def best_circle(points: Doubles, labels: Flags, *, two_sided: bool) -> Ball:
    """The member of `Circles` with the fewest errors.

    >>> print(best_circle(np.array([(0.0, 1), (3, 4), (5, 0), (6, 0)]), np.arange(4) < 3, two_sided=False))
    |x|^2 <= 30
    """
    ranks = _ranks_by_length(points)
    gains = gains_by(ranks, labels)
    _, index, outside = best_cut(gains, (False, True) if two_sided else (False,))
    low, high = (
        _squared_length(points[(ranks == rank).argmax()]) if 0 <= rank < len(gains) else None
        for rank in (index - 1, index)
    )
    return Ball((0,) * points.shape[1], between(low, high), inside=not outside)
