"""Compiled passes over bins for conjunctions: where they hold, and which further test best explains the residuals.

A test is packed as six 64-bit words: the conjunction that it is part of, its column, and a bit for each bin.
"""

import numpy as np
from numpy.typing import NDArray

from errbound.support.arrays import Mask, Numbers, Positions
from errbound.support.compilation import lean_kernel

Bins = NDArray[np.uint8]
Singles = NDArray[np.float32]
Packed = NDArray[np.int64]

# The share by which two single-precision sums of the same rows may differ.
_SINGLE_ROUNDING = 1e-5


@lean_kernel
def _apply_tests(design: Singles, tests: Packed, by_column: Bins, offsets: Positions, factors: Singles) -> None:
    for test in range(len(tests)):
        line, column = tests[test, 0], tests[test, 1]
        for bin_ in range(offsets[column + 1] - offsets[column]):
            factors[bin_] = (tests[test, 2 + (bin_ >> 6)] >> (bin_ & 63)) & 1
        values, bins = design[line], by_column[column]
        for row in range(len(bins)):
            values[row] *= factors[bins[row]]


def apply_tests(design: Singles, tests: Packed, by_column: Bins, offsets: Positions) -> None:
    """Zero each conjunction's row of the design wherever one of its tests fails."""
    _apply_tests(design, tests, by_column, offsets, np.empty(256, np.float32))


def slope_histograms(
    n_parents: int, tests: Packed, by_row: Bins, by_column: Bins, offsets: Positions, slopes: Singles
) -> Singles:
    """For each parent conjunction, the residuals and curvatures of its rows, summed by bin."""
    histograms, room = np.zeros((n_parents, offsets[-1], 2), np.float32), np.empty(256 + len(by_row), np.uint32)
    _add_slopes(histograms, tests, by_row, by_column, offsets, slopes, room[:256], room[256:])
    return histograms


@lean_kernel
def _add_slopes(
    histograms: Singles,
    tests: Packed,
    by_row: Bins,
    by_column: Bins,
    offsets: Positions,
    slopes: Singles,
    holds: NDArray[np.uint32],
    rows: NDArray[np.uint32],
) -> None:
    for parent in range(len(histograms)):
        n_rows = 0
        for row in range(len(rows)):
            rows[np.uintp(n_rows)] = row
            n_rows += slopes[1, row] > 0
        for test in range(len(tests)):
            if tests[test, 0] == parent:
                column = tests[test, 1]
                for bin_ in range(offsets[column + 1] - offsets[column]):
                    holds[bin_] = (tests[test, 2 + (bin_ >> 6)] >> (bin_ & 63)) & 1
                bins, n_kept = by_column[column], 0
                for place in range(n_rows):
                    rows[np.uintp(n_kept)] = rows[place]
                    n_kept += holds[bins[rows[place]]]
                n_rows = n_kept
        histogram = histograms[parent]
        for place in range(n_rows):
            kept = rows[place]
            residual, curvature, cells = slopes[0, kept], slopes[1, kept], by_row[kept]
            for column in range(len(cells)):
                cell = np.uintp(offsets[column] + cells[column])
                histogram[cell, 0] += residual
                histogram[cell, 1] += curvature


def best_splits(
    histograms: Singles,
    offsets: Positions,
    is_category: Mask,
    has_missing: Mask,
    costs: Numbers,
    smoothing: float,
    by_sum: bool,
) -> tuple[Numbers, Packed, Mask]:
    """For each parent and column: the best split's gain less the cost of choosing it, the bins on one side, and
    whether the other side has the higher residuals.

    The gain is Newton's or, if `by_sum`, the sum of the residuals on the better side.
    """
    is_reversed = np.zeros((len(histograms), len(is_category)), np.bool_)
    gains = np.full((len(histograms), len(is_category)), -np.inf)
    chosen = np.zeros((len(histograms), len(is_category), 4), np.int64)
    room = np.empty(256, np.intp), np.empty(256)
    _find_splits(
        histograms, offsets, is_category, has_missing, costs, smoothing, by_sum, gains, chosen, is_reversed, *room
    )
    return gains, chosen, is_reversed


@lean_kernel
def _find_splits(
    histograms: Singles,
    offsets: Positions,
    is_category: Mask,
    has_missing: Mask,
    costs: Numbers,
    smoothing: float,
    by_sum: bool,
    gains: Numbers,
    chosen: Packed,
    is_reversed: Mask,
    order: Positions,
    keys: Numbers,
) -> None:
    for parent in range(len(histograms)):
        residual = curvature = 0.0
        for place in range(offsets[1]):
            residual += histograms[parent, place, 0]
            curvature += histograms[parent, place, 1]
        unsplit = residual**2 / (curvature + smoothing)
        for column in range(len(is_category)):
            histogram, n_filled = histograms[parent, offsets[column] : offsets[column + 1]], 0
            for bin_ in range(2 if is_category[column] else 1, len(histogram)):
                if histogram[bin_, 1] > 0:
                    rank, n_filled = n_filled, n_filled + 1
                    if is_category[column]:
                        keys[bin_] = histogram[bin_, 0] / (histogram[bin_, 1] + smoothing)
                        while rank > 0 and keys[order[rank - 1]] > keys[bin_]:
                            order[rank], rank = order[rank - 1], rank - 1
                    order[rank] = bin_

            best_count, best_way = -1, 0
            # Bit 0 of a way takes in the missing cells. Bit 1 takes the categories from the other end.
            for way in range(4 if is_category[column] else 2):
                if way & 1 and not (has_missing[column] and histogram[0, 1] > 0):
                    continue
                inside, mass = float(histogram[0, 0]) * (way & 1), float(histogram[0, 1]) * (way & 1)
                for count in range(n_filled + is_category[column]):
                    if count:
                        bin_ = order[n_filled - count if way & 2 else count - 1]
                        inside, mass = inside + histogram[bin_, 0], mass + histogram[bin_, 1]
                    if 0 < mass < curvature * (1 - _SINGLE_ROUNDING):
                        outside = residual - inside
                        if by_sum:
                            ours, theirs, gain = inside, outside, max(inside, outside)
                        else:
                            ours, theirs = inside / (mass + smoothing), outside / (curvature - mass + smoothing)
                            gain = 0.5 * (ours * inside + theirs * outside - unsplit)
                        if gain - costs[column, count] > gains[parent, column]:
                            gains[parent, column], best_count, best_way = gain - costs[column, count], count, way
                            is_reversed[parent, column] = theirs > ours

            n_set = best_count
            if best_count > 0 and not is_category[column]:
                # A cut through a run of empty bins goes in the middle of the run.
                n_set = (order[best_count - 1] + order[best_count] - 1) // 2
            chosen[parent, column, 0] = best_way & 1
            for rank in range(n_set):
                bin_ = order[n_filled - 1 - rank if best_way & 2 else rank] if is_category[column] else rank + 1
                chosen[parent, column, bin_ >> 6] |= 1 << (bin_ & 63)
