"""The compiled search for a shattered set of a given size, by branch and bound on bitsets.

The columns chosen so far cut the rows into cells, one for each pattern. If r more are still to be chosen, a column is
a candidate only if it cuts every cell into two parts of at least 2^(r - 1) rows. Candidates are inherited, and a branch
ends when fewer than r remain. Each set is reached once, from its last column backwards.

A cell is a run of entries, each the position of a word and the cell's rows within that word. Cells are numbered as in a
heap: those at depth t start at 2^t.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from errbound.support.compilation import kernel

Words = NDArray[np.uint64]
Integers = NDArray[np.int64]
Flag = NDArray[np.uint8]

NONE_EXISTS, FOUND, GAVE_UP = 0, 1, 2

_ONE = np.uint64(1)
_ALL = ~np.uint64(0)
_START, _END, _SIZE, _RANKED = range(4)
_N_BUCKETS = 32
_SHORT_CELL = 8


@intrinsic  # type: ignore[untyped-decorator]
def _count(_context: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic  # type: ignore[untyped-decorator]
def _is_raised(_context: Any, flag: Any) -> Any:
    """Read a flag atomically. A plain load could be moved out of the loop and never see another thread's store."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load_atomic(context.make_array(flag)(context, builder, arguments[0]).data, "monotonic", 1)

    return types.uint8(flag), generate


@kernel
def _first_rows(n_rows: int) -> np.uint64:
    return _ALL if n_rows >= 64 else (_ONE << np.uint64(n_rows)) - _ONE


@kernel
def _survivors(
    store: Words,
    words: Integers,
    masks: Words,
    start: int,
    end: int,
    size: int,
    least: int,
    candidates: Integers,
    source: int,
    target: int,
    n_candidates: int,
) -> int:
    """Copy, from `source` to `target`, the candidates that leave `least` rows of one cell on either side."""
    kept = target
    for place in range(source, source + n_candidates):
        column, ones = candidates[np.uint64(place)], 0
        candidates[np.uint64(kept)] = column
        if end - start <= _SHORT_CELL:
            for entry in range(np.uint64(start), np.uint64(end)):
                ones += _count(masks[entry] & store[np.uint64(column + words[entry])])
            kept += (ones >= least) & (size - ones >= least)
            continue
        seen = 0
        for entry in range(np.uint64(start), np.uint64(end)):
            ones += _count(masks[entry] & store[np.uint64(column + words[entry])])
            seen += _count(masks[entry])
            if ones >= least and seen - ones >= least:
                kept += 1
                break
    return kept - target


@kernel
def _rank_cells(cells: Integers, first: int, least: int, buckets: Integers) -> None:
    """Put the cells of one depth roughly in order of size. The small ones reject the most candidates."""
    scale = 8.0 / least
    buckets[:] = 0
    for cell in range(first, 2 * first):
        buckets[min(_N_BUCKETS - 1, int((cells[cell, _SIZE] - least) * scale))] += 1
    place = first
    for bucket in range(_N_BUCKETS):
        buckets[bucket], place = place, place + buckets[bucket]
    for cell in range(first, 2 * first):
        bucket = min(_N_BUCKETS - 1, int((cells[cell, _SIZE] - least) * scale))
        cells[buckets[bucket], _RANKED] = cell
        buckets[bucket] += 1


@kernel
def _repack(
    store: Words, free: int, words: Integers, masks: Words, cells: Integers, first: int, columns: Integers, width: int
) -> None:
    """Copy the columns to `free` with each cell's rows side by side, so that a cell spans few words."""
    rows = np.empty(64 * width, dtype=np.uint64)
    entry, word = cells[first, _START], 0
    for cell in range(first, 2 * first):
        place = 64 * word
        for old in range(cells[cell, _START], cells[cell, _END]):
            mask = masks[old]
            while mask:
                rows[place] = 64 * words[old] + _count(~mask & (mask - _ONE))
                mask &= mask - _ONE
                place += 1
        # A cell never needs more entries than it had, so this overwrites only those already read.
        cells[cell, _START] = entry
        for left in range(cells[cell, _SIZE], 0, -64):
            words[entry], masks[entry] = word, _first_rows(left)
            entry, word = entry + 1, word + 1
        cells[cell, _END] = entry
    base = cells[first, _START]
    for place in range(len(columns)):
        old_column, new_column = np.uint64(columns[place]), free + place * (width + 1) + 1
        store[new_column - 1] = store[columns[place] - 1]
        for word in range(width):
            packed = np.uint64(0)
            for bit in range(np.uint64(_count(masks[base + word]))):
                row = rows[np.uint64(64 * word) + bit]
                packed |= (store[old_column + (row >> np.uint64(6))] >> (row & np.uint64(63)) & _ONE) << bit
            store[new_column + word] = packed
        columns[place] = new_column


@kernel
def search_columns(
    columns: Words,
    n_rows: int,
    first: int,
    stripe: int,
    n_stripes: int,
    budget: Integers,
    stop: Flag,
    chosen: Integers,
) -> int:
    """Fill `chosen` with shattered columns, the last of which is at `first` or later.

    Only one in `n_stripes` of the choices of the last but one is tried. `budget` counts down the words read.
    """
    size, (n_columns, width) = len(chosen), columns.shape
    # A candidate is the place of its words in the store. The word before them is its number.
    store = np.empty(4 * n_columns * (width + 1) + 4096, dtype=np.uint64)
    candidates = np.empty(size * n_columns, dtype=np.int64)
    words, masks = np.empty(size * (n_rows + 1), dtype=np.int64), np.empty(size * (n_rows + 1), dtype=np.uint64)
    cells, buckets = np.empty((1 << size, 4), dtype=np.int64), np.empty(_N_BUCKETS, dtype=np.int64)
    n_candidates, upcoming, free = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)

    for word in range(width):
        words[word], masks[word] = word, _first_rows(n_rows - 64 * word)
        for number in range(n_columns):
            store[number * (width + 1) + 1 + word] = columns[number, word]
    for number in range(n_columns):
        store[number * (width + 1)], candidates[number] = number, number * (width + 1) + 1
    cells[1, _START], cells[1, _END], cells[1, _SIZE], cells[1, _RANKED] = 0, width, n_rows, 1
    n_candidates[0] = _survivors(store, words, masks, 0, width, n_rows, 1 << size - 1, candidates, 0, 0, n_columns)
    upcoming[0], free[0] = size - 1, n_columns * (width + 1)
    while upcoming[0] < n_candidates[0] and candidates[upcoming[0]] < first * (width + 1):
        upcoming[0] += 1

    depth, allowance = 0, budget[0]
    while depth >= 0:
        n_kept, n_left = upcoming[depth], size - depth - 1
        if n_kept >= n_candidates[depth]:
            depth -= 1
            continue
        upcoming[depth] += n_stripes if depth == 1 else 1
        source, target = depth * n_columns, (depth + 1) * n_columns
        pivot = candidates[source + n_kept]
        chosen[depth] = store[pivot - 1]
        if n_left == 0:
            return FOUND
        if allowance < 0 or _is_raised(stop):
            return GAVE_UP

        # A cell is split only when every smaller one has left enough candidates.
        least, child, end = 1 << n_left - 1, 2 << depth, (depth + 1) * (n_rows + 1)
        while child < 4 << depth and n_kept >= n_left:
            parent, flip = cells[child >> 1, _RANKED], _ALL if child & 1 else np.uint64(0)
            start, n_within = end, 0
            for entry in range(np.uint64(cells[parent, _START]), np.uint64(cells[parent, _END])):
                within = masks[entry] & (store[np.uint64(pivot + words[entry])] ^ flip)
                words[np.uint64(end)], masks[np.uint64(end)] = words[entry], within
                end += within != 0
                n_within += _count(within)
            cells[child, _START], cells[child, _END], cells[child, _SIZE] = start, end, n_within
            allowance -= (n_kept + 2) * (end - start)
            n_kept = _survivors(store, words, masks, start, end, n_within, least, candidates, source, target, n_kept)
            source, child = target, child + 1
        if n_kept < n_left:
            continue

        depth += 1
        n_candidates[depth], free[depth] = n_kept, free[depth - 1]
        upcoming[depth] = n_left - 1 + (stripe if depth == 1 else 0)
        _rank_cells(cells, 1 << depth, 2 * least, buckets)
        n_entries = end - depth * (n_rows + 1)
        if n_left >= 3 and n_entries * (n_kept - n_left) >= n_rows:
            width = 0
            for cell in range(1 << depth, 2 << depth):
                width += (cells[cell, _SIZE] + 63) >> 6
            if n_entries >= 3 * width and free[depth] + n_kept * (width + 1) <= len(store):
                _repack(store, free[depth], words, masks, cells, 1 << depth, candidates[target:][:n_kept], width)
                free[depth] += n_kept * (width + 1)
    budget[0] = allowance
    return NONE_EXISTS


@kernel
def search_sparse(
    column_starts: Integers,
    column_rows: Integers,
    row_starts: Integers,
    row_columns: Integers,
    first: int,
    last: int,
    stripe: int,
    n_stripes: int,
    budget: Integers,
    stop: Flag,
    chosen: Integers,
) -> int:
    """Search as `search_columns` does, in a matrix given by the places of its ones, each row's in rising order.

    Two columns of a shattered set of k share 2^(k - 2) rows or more. So each column is searched with only the earlier
    ones that it overlaps that much, as a small dense matrix.
    """
    size, n_rows = len(chosen), len(row_starts) - 1
    overlaps, nearby = np.zeros(last, dtype=np.int64), np.empty(last, dtype=np.int64)
    local_row, touched = np.full(n_rows, -1, dtype=np.int64), np.empty(n_rows, dtype=np.int64)
    for pivot in range(first, last):
        if budget[0] < 0 or _is_raised(stop):
            return GAVE_UP
        n_nearby = 0
        for row in column_rows[column_starts[pivot] : column_starts[pivot + 1]]:
            for column in row_columns[row_starts[row] : row_starts[row + 1]]:
                if column >= pivot or size == 1:
                    break
                nearby[n_nearby] = column
                n_nearby += overlaps[column] == 0
                overlaps[column] += 1
                budget[0] -= 1
        n_kept = 0
        for place in range(n_nearby):
            column = nearby[n_kept] = nearby[place]
            n_kept += 4 * overlaps[column] >= 1 << size
            overlaps[column] = 0
        if n_kept < size - 1:
            continue
        nearby[n_kept] = pivot
        n_kept += 1

        n_touched = 0
        for column in nearby[:n_kept]:
            for row in column_rows[column_starts[column] : column_starts[column + 1]]:
                if local_row[row] < 0:
                    local_row[row], touched[n_touched] = n_touched, row
                    n_touched += 1
        # One row of zeros stands for all the rows that hold none of these columns.
        n_local = min(n_rows, n_touched + 1)
        local = np.zeros((n_kept, (n_local + 63) >> 6), dtype=np.uint64)
        for place in range(n_kept):
            for row in column_rows[column_starts[nearby[place]] : column_starts[nearby[place] + 1]]:
                local[place, local_row[row] >> 6] |= _ONE << np.uint64(local_row[row] & 63)
        for row in touched[:n_touched]:
            local_row[row] = -1
        budget[0] -= local.size + n_touched
        outcome = search_columns(local, n_local, n_kept - 1, stripe, n_stripes, budget, stop, chosen)
        if outcome == FOUND:
            for place in range(size):
                chosen[place] = nearby[chosen[place]]
        if outcome != NONE_EXISTS:
            return outcome
    return NONE_EXISTS
