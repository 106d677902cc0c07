"""The compiled growing of one tree of an ensemble, whose branches each choose among a few random columns.

Each row has a channel, an amount and a mass. A cut gains as it parts the amounts in each channel, for their mass. With
residuals and curvatures in one channel that is Newton's gain, and with a channel for each label it is Gini's.
"""

import numpy as np
from numpy.typing import NDArray

from errbound.search.scans import Bins
from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.support.compilation import kernel, part_of_kernel

RowNumbers = NDArray[np.uint32]

# No leaf has a larger value, however little mass its rows have.
_LARGEST_VALUE = 4.0
_NEGLIGIBLE = 1e-9
# A scanned gain is raised by a random share of itself, up to this, so that trees differ in their thresholds too.
_BLUR = 1.0
# So many of a node's rows are enough to choose among cuts that were drawn at random.
_ROWS_SAMPLED = 200


@part_of_kernel
def _uniform(luck: NDArray[np.uint64]) -> float:
    """The next number of a linear congruential generator, whose high bits are random enough for this."""
    luck[0] = luck[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(np.int64(luck[0] >> np.uint64(11))) / 2.0**53


@part_of_kernel
def _add_up(rows: RowNumbers, slopes: Numbers, channels: Codes, sums: Numbers) -> float:
    """Write each channel's amount and then the mass, which is also returned."""
    mass = 0.0
    for channel in range(len(sums)):
        sums[channel] = 0.0
    for row in rows:
        sums[np.uintp(channels[row])] += slopes[row, 0]
        mass += slopes[row, 1]
    sums[len(sums) - 1] = mass
    return mass


@part_of_kernel
def _scanned_cut(
    cells: Bins,
    n_bins: int,
    is_single: bool,
    way: int,
    rows: RowNumbers,
    slopes: Numbers,
    whole: Numbers,
    ridge: float,
    luck: NDArray[np.uint64],
    sums: Numbers,
) -> tuple[float, int, float]:
    """The best cut of one channel: its gain, its bin, and the mean of its sides' values. `sums` is room to work in."""
    for place in range(2 * n_bins):
        sums[place] = 0.0
    for row in rows:
        sums[np.uintp(2 * cells[row])] += slopes[row, 0]
        sums[np.uintp(2 * cells[row] + 1)] += slopes[row, 1]
    total, mass = whole[0], whole[1]
    unsplit, inside, weight = total**2 / (mass + ridge), 0.0, 0.0
    best, cut, middle = _NEGLIGIBLE, -1, 0.0
    for bin_ in range(1 if is_single else 0, n_bins):
        if sums[2 * bin_ + 1] > 0:
            inside = total - sums[2 * bin_] if is_single else inside + sums[2 * bin_]
            weight = mass - sums[2 * bin_ + 1] if is_single else weight + sums[2 * bin_ + 1]
            if _NEGLIGIBLE < weight < mass - _NEGLIGIBLE:
                first, second = inside / (weight + ridge), (total - inside) / (mass - weight + ridge)
                gain = (first * inside + second * (total - inside) - unsplit) * (1 + _BLUR * _uniform(luck))
                if gain > best and way * (second - first) >= 0:
                    best, cut, middle = gain, bin_, (first + second) / 2
    if cut >= 0 and not is_single:
        # A cut through a run of empty bins goes in the middle of the run.
        beyond = cut + 1
        while beyond < n_bins - 1 and sums[2 * beyond + 1] == 0:
            beyond += 1
        cut = (cut + beyond - 1) // 2
    return best, cut, middle


@part_of_kernel
def _drawn_cut(
    cells: Bins,
    is_single: bool,
    way: int,
    rows: RowNumbers,
    slopes: Numbers,
    channels: Codes,
    whole: Numbers,
    luck: NDArray[np.uint64],
    sums: Numbers,
) -> tuple[float, int, float]:
    """As `_scanned_cut`, of one random cut, where each row's amount is its mass. Values are the last channel's."""
    lowest, highest, n_channels = 255, 0, len(whole) - 1
    for row in rows:
        lowest, highest = min(lowest, int(cells[row])), max(highest, int(cells[row]))
    if lowest == highest:
        return 0.0, -1, 0.0
    cut = lowest + int(_uniform(luck) * (highest - lowest))
    if is_single:
        cut = int(cells[rows[int(_uniform(luck) * len(rows))]])
        cut = cut if cut else highest
    for channel in range(n_channels):
        sums[channel] = 0.0
    for row in rows:
        sums[np.uintp(channels[row])] += slopes[row, 0] * ((cells[row] != cut) if is_single else (cells[row] <= cut))
    weight = inside = outside = 0.0
    for channel in range(n_channels):
        weight += sums[channel]
        inside += sums[channel] ** 2
        outside += (whole[channel] - sums[channel]) ** 2
    rest = max(whole[n_channels] - weight, _NEGLIGIBLE)
    first, second = sums[n_channels - 1] / weight, (whole[n_channels - 1] - sums[n_channels - 1]) / rest
    return inside / weight + outside / rest, cut if way * (second - first) >= 0 else -1, (first + second) / 2


@part_of_kernel
def _part(rows: RowNumbers, spare: RowNumbers, cells: Bins, cut: int, is_single: bool) -> int:
    """Move the rows of the first child to the front, in order, and count them."""
    n_first = n_second = 0
    for place in range(len(rows)):
        row = rows[place]
        is_first = (cells[row] != cut) if is_single else (cells[row] <= cut)
        rows[np.uintp(n_first)], spare[np.uintp(n_second)] = row, row
        n_first += is_first
        n_second += not is_first
    for place in range(n_second):
        rows[np.uintp(n_first + place)] = spare[place]
    return n_first


@kernel
def grow_tree(
    by_column: Bins,
    n_bins: Positions,
    is_single: Mask,
    directions: Positions,
    slopes: Numbers,
    channels: Codes,
    n_channels: int,
    limits: tuple[int, int, int, float],
    luck: NDArray[np.uint64],
    values: Numbers,
) -> Numbers:
    """Grow a tree on the rows that have mass, and write every row's leaf to `values`.

    `slopes` has each row's amount and mass. The `limits` are the depth, the fewest rows to cut, the columns to try and
    the ridge. With one channel cuts are scanned, and with more they are drawn. The first child has the rows up to a bin
    or, if the column `is_single`, those outside it.

    Returns a line for each node, in preorder. A branch has its column, its bin and the place of its second child. A
    leaf has -1 - its largest channel, that channel's value, and the last channel's as the directions allow it.
    """
    (depth, fewest, n_tried, ridge), (n_columns, n_rows) = limits, by_column.shape
    # Rows with no mass are only carried along to their leaves.
    teaching, carried, spare = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    n_teaching = n_carried = 0
    for row in range(n_rows):
        teaching[n_teaching], carried[n_carried] = row, row
        n_teaching += slopes[row, 1] > 0
        n_carried += not slopes[row, 1] > 0
    nodes, n_nodes = np.empty((2 * min(n_teaching + 1, 1 << min(depth, 30)), 3)), 0
    whole, sums, columns = np.empty(n_channels + 1), np.empty(512 + n_channels), np.empty(n_columns, np.intp)
    part = np.empty(n_channels + 1)
    for column in range(n_columns):
        columns[column] = column

    waiting = [(0, n_teaching, 0, n_carried, 0, -1, -_LARGEST_VALUE, _LARGEST_VALUE)]
    while len(waiting):
        start, stop, first, last, level, parent, low, high = waiting.pop()
        rows, largest = teaching[start:stop], 0
        if parent >= 0:
            nodes[parent, 2] = n_nodes
        mass = _add_up(rows, slopes, channels, whole)
        for channel in range(n_channels):
            largest = channel if whole[channel] > whole[largest] else largest
        is_pure = n_channels > 1 and whole[largest] > mass - _NEGLIGIBLE
        # The rows are in random order, so a run of them is a fair sample.
        some = rows[int(_uniform(luck) * max(0, len(rows) - _ROWS_SAMPLED)) :][:_ROWS_SAMPLED]
        if n_channels > 1 and not is_pure:
            _add_up(some, slopes, channels, part)

        best, chosen, cut, middle, n_found = 0.0, -1, 0, 0.0, 0
        for place in range(0 if is_pure or level == depth or len(rows) < fewest else n_columns):
            if n_found == n_tried or (n_channels == 1 and place == 2 * n_tried):
                break
            other = place + int(_uniform(luck) * (n_columns - place))
            column = columns[other]
            columns[other], columns[place] = columns[place], column
            cells, way = by_column[column], directions[column]
            if n_channels == 1:
                found = _scanned_cut(
                    cells, n_bins[column], is_single[column], way, rows, slopes, whole, ridge, luck, sums
                )
            else:
                found = _drawn_cut(cells, is_single[column], way, some, slopes, channels, part, luck, sums)
            n_found += found[1] >= 0
            if found[1] >= 0 and found[0] > best:
                best, chosen, cut, middle = found[0], column, found[1], min(max(found[2], low), high)

        if chosen < 0:
            value = min(max(whole[n_channels - 1] / (mass + ridge), low), high)
            nodes[n_nodes, 0], nodes[n_nodes, 1], nodes[n_nodes, 2] = (
                -1 - largest,
                whole[largest] / (mass + ridge),
                value,
            )
            for row in rows:
                values[row] = value
            for row in carried[first:last]:
                values[row] = value
        else:
            nodes[n_nodes, 0], nodes[n_nodes, 1], way = chosen, cut, directions[chosen]
            taught = start + _part(rows, spare, by_column[chosen], cut, is_single[chosen])
            kept = first + _part(carried[first:last], spare, by_column[chosen], cut, is_single[chosen])
            ends = (middle if way > 0 else low, middle if way < 0 else high)
            waiting.append((taught, stop, kept, last, level + 1, n_nodes, ends[0], ends[1]))
            ends = (middle if way < 0 else low, middle if way > 0 else high)
            waiting.append((start, taught, first, kept, level + 1, -1, ends[0], ends[1]))
        n_nodes += 1
    return nodes[:n_nodes].copy()
