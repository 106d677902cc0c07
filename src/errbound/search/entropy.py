"""The compiled inner loops of the tree search: histograms of labels, and the best test that a histogram offers."""

import math

import numpy as np

from errbound.search.scans import Bins
from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.support.compilation import lean_kernel

# A histogram made by subtraction has crumbs in its empty bins. A weight, or a share of one, below this is such a crumb.
_NEGLIGIBLE = 1e-9


@lean_kernel
def add_labels(
    histogram: Numbers, bins: Bins, offsets: Positions, positions: Positions, labels: Codes, weights: Numbers
) -> None:
    for row in positions:
        label, weight = labels[row], weights[row]
        for column in range(bins.shape[1]):
            histogram[np.uintp(offsets[column] + bins[row, column]), np.uintp(label)] += weight


@lean_kernel
def likelihood(counts: Numbers) -> float:
    """The log-likelihood that constant chances reach on rows with these counts of each label."""
    total = score = 0.0
    for count in counts:
        if count > _NEGLIGIBLE:
            total += count
            score += count * math.log(count)
    return score - total * math.log(total) if total > 0 else 0.0


def best_tests(
    histogram: Numbers, offsets: Positions, is_category: Mask, has_missing: Mask, costs: Numbers
) -> tuple[Numbers, Mask]:
    """For each column, the best test's information gain less its cost, and the bins in which it holds.

    Numbers are cut in their own order. Categories are sorted by each label's share in turn, and cut from both ends.
    """
    gains, chosen = np.full(len(is_category), -np.inf), np.zeros((len(is_category), 256), np.bool_)
    room = np.zeros((3, histogram.shape[1])), np.empty(256, np.intp), np.empty((2, 256))
    _find_tests(histogram, offsets, is_category, has_missing, costs, gains, chosen, *room)
    return gains, chosen


@lean_kernel
def _find_tests(
    histogram: Numbers,
    offsets: Positions,
    is_category: Mask,
    has_missing: Mask,
    costs: Numbers,
    gains: Numbers,
    chosen: Mask,
    by_label: Numbers,
    order: Positions,
    by_bin: Numbers,
) -> None:
    n_labels, total, inside, outside = histogram.shape[1], by_label[0], by_label[1], by_label[2]
    keys, masses = by_bin[0], by_bin[1]
    total_mass = 0.0
    for place in range(offsets[1]):
        for label in range(n_labels):
            total[label] += histogram[place, label]
            total_mass += histogram[place, label]
    unsplit = likelihood(total)

    for column in range(len(gains)):
        start, n_bins = offsets[column], offsets[column + 1] - offsets[column]
        n_filled = 0
        for bin_ in range(n_bins):
            masses[bin_] = 0
            for label in range(n_labels):
                masses[bin_] += histogram[start + bin_, label]
            if masses[bin_] > _NEGLIGIBLE and bin_ >= (2 if is_category[column] else 1):
                order[n_filled] = bin_
                n_filled += 1
        n_placements = 2 if has_missing[column] and masses[0] > _NEGLIGIBLE else 1

        for ordering in range(1 if not is_category[column] else 2 if n_labels == 2 else 2 * n_labels):
            if is_category[column]:
                for rank in range(n_filled):
                    bin_ = order[rank]
                    keys[bin_] = histogram[start + bin_, ordering // 2] / masses[bin_] * (1 if ordering % 2 else -1)
                    while rank > 0 and keys[order[rank - 1]] > keys[bin_]:
                        order[rank] = order[rank - 1]
                        rank -= 1
                    order[rank] = bin_

            for with_missing in range(n_placements):
                mass, best_count = masses[0] * with_missing, -1
                for label in range(n_labels):
                    inside[label] = histogram[start, label] * with_missing
                for count in range(n_filled + is_category[column]):
                    if count > 0:
                        mass += masses[order[count - 1]]
                        for label in range(n_labels):
                            inside[label] += histogram[start + order[count - 1], label]
                    if 0 < mass < total_mass * (1 - _NEGLIGIBLE):
                        for label in range(n_labels):
                            outside[label] = total[label] - inside[label]
                        gain = likelihood(inside) + likelihood(outside) - unsplit - costs[column, count]
                        if gain > gains[column]:
                            gains[column], best_count = gain, count

                if best_count >= 0:
                    # A cut through a run of empty bins goes in the middle of the run.
                    last = 0
                    if best_count > 0 and not is_category[column]:
                        last = (order[best_count - 1] + order[best_count] - 1) // 2
                    for bin_ in range(n_bins):
                        chosen[column, bin_] = bin_ <= last if bin_ else with_missing == 1
                    for rank in range(best_count):
                        chosen[column, order[rank]] = True
