"""A 0/1 matrix made ready for the search: distinct rows, useful columns, and a first bound on VC dimension.

In any order of the columns, a shattered set of k needs a row in which 1010... of length k is a subsequence, and a row
with 0101... The bound is good in an order that keeps like columns together, so that rows seldom change value.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from errbound.classroom.shattering.branching import Flag, Integers, Words, search_columns, search_sparse

_MOST_WORDS_COMPARED = 2 * 10**8

Booleans = NDArray[np.bool_]

# Bitsets are the quicker for a matrix that is this small, or has a one in every word or so.
_MOST_CELLS_ALWAYS_DENSE = 2**22


def _longest_alternation(columns: Sequence[int], everyone: int, first_label: int, most: int) -> int:
    matched = [everyone] + [0] * most
    for column in columns:
        for length in reversed(range(most)):
            matched[length + 1] |= matched[length] & (column if (first_label + length) % 2 else ~column)
        if matched[most]:
            break
    return sum(map(bool, matched)) - 1


def _short_path(bitsets: Words) -> deque[int]:
    """Grow a path at both ends, each time by the column that differs from an end in the fewest rows."""
    path, is_taken = deque([0]), np.arange(len(bitsets)) == 0
    distances = np.tile(np.bitwise_count(bitsets ^ bitsets[0]).sum(axis=1, dtype=np.float64), (2, 1))
    while len(path) < len(bitsets):
        end, column = divmod(int(np.where(is_taken, np.inf, distances).argmin()), len(bitsets))
        (path.append if end else path.appendleft)(column)
        is_taken[column] = True
        distances[end] = np.bitwise_count(bitsets ^ bitsets[column]).sum(axis=1)
    return path


def alternation_upper(bitsets: Words, n_rows: int, most: int) -> int:
    """The least of `most`, the bound in the order given and, where it is cheap to find, that along a short path."""
    columns = [int.from_bytes(bitset.astype("<u8").tobytes(), "little") for bitset in bitsets]
    orders = [columns]
    if 0 < len(bitsets) * bitsets.size <= _MOST_WORDS_COMPARED:
        orders.append([columns[place] for place in _short_path(bitsets)])
    return min(_longest_alternation(order, (1 << n_rows) - 1, label, most) for order in orders for label in (0, 1))


class Share(NamedTuple):
    """A part of one search: the sets whose last column is in first..last - 1, in one of so many stripes."""

    first: int
    last: int
    stripe: int = 0
    n_stripes: int = 1


class SetSystem(ABC):
    """A matrix ready to search, with each column's position in `places` and its rarer label's count in `minorities`."""

    n_distinct_rows: int
    n_words: int
    places: Integers
    minorities: Integers

    @abstractmethod
    def search(self, share: Share, budget: Integers, stop: Flag, chosen: Integers) -> int:
        """Run `branching` on one share."""

    @abstractmethod
    def columns(self, places: Sequence[int]) -> Booleans:
        """Some columns of the matrix as it was given."""

    def vc_upper_by_order(self, known_upper: int) -> int:
        return known_upper

    def n_usable(self, size: int) -> int:
        """How many of the leading columns have enough of both labels for a shattered set of this size."""
        return int(np.count_nonzero(self.minorities >= 1 << size - 1))

    def _rank(self, places: Integers, n_ones: Integers) -> None:
        minorities = np.minimum(n_ones, self.n_distinct_rows - n_ones)
        order = np.argsort(-minorities, kind="stable")[: np.count_nonzero(minorities)]
        self.places, self.minorities = places[order], minorities[order]


def _first_of_each(keys: Iterable[bytes]) -> Integers:
    firsts: dict[bytes, int] = {}
    for place, key in enumerate(keys):
        firsts.setdefault(key, place)
    return np.fromiter(firsts.values(), dtype=np.int64, count=len(firsts))


def _distinct_lines(packed: NDArray[Any]) -> Integers:
    return _first_of_each(np.ascontiguousarray(packed).view(f"V{packed.shape[1] * packed.itemsize}").ravel().tolist())


class Dense(SetSystem):
    def __init__(self, matrix: Booleans) -> None:
        self._matrix = matrix
        distinct = matrix[_distinct_lines(np.packbits(matrix, axis=1))]
        self.n_distinct_rows = len(distinct)
        padded = np.zeros((matrix.shape[1], -(-len(distinct) // 64) * 64), dtype=np.bool_)
        padded[:, : len(distinct)] = distinct.T
        bitsets = np.packbits(padded, axis=1, bitorder="little").view("<u8").astype(np.uint64, copy=False)
        # A column and its complement shatter the same sets, and never lie in one together.
        padded[:, : len(distinct)] ^= distinct[0][:, None]
        places = _distinct_lines(np.packbits(padded, axis=1))
        self._rank(places, np.bitwise_count(bitsets[places]).sum(axis=1, dtype=np.int64))
        self._bitsets = bitsets[self.places]
        self.n_words = self._bitsets.size

    def search(self, share: Share, budget: Integers, stop: Flag, chosen: Integers) -> int:
        first, last, stripe, n_stripes = share
        return search_columns(
            self._bitsets[:last], self.n_distinct_rows, first, stripe, n_stripes, budget, stop, chosen
        )

    def columns(self, places: Sequence[int]) -> Booleans:
        return self._matrix[:, list(places)]

    def vc_upper_by_order(self, known_upper: int) -> int:
        return alternation_upper(self._bitsets[np.argsort(self.places)], self.n_distinct_rows, known_upper)


def _distinct_compressed(compressed: Any) -> Integers:
    compressed.sort_indices()
    content = compressed.indices.tobytes()
    ends = (compressed.indptr.astype(np.int64) * compressed.indices.itemsize).tolist()
    return _first_of_each(content[start:end] for start, end in pairwise(ends))


class Sparse(SetSystem):
    def __init__(self, matrix: Any) -> None:
        """Prepare a SciPy array in CSR form that stores each one once, and no zeros."""
        self._matrix = matrix
        distinct = matrix[_distinct_compressed(matrix)].tocsc()
        self.n_distinct_rows = distinct.shape[0]
        places = _distinct_compressed(distinct)
        self._rank(places, np.diff(distinct.indptr).astype(np.int64)[places])
        by_column = distinct[:, self.places]
        by_row = by_column.tocsr().sorted_indices()
        self._arrays = [part.astype(np.int64) for each in (by_column, by_row) for part in (each.indptr, each.indices)]
        self.n_words = by_row.nnz

    def search(self, share: Share, budget: Integers, stop: Flag, chosen: Integers) -> int:
        column_starts, column_rows, row_starts, row_columns = self._arrays
        return search_sparse(column_starts, column_rows, row_starts, row_columns, *share, budget, stop, chosen)

    def columns(self, places: Sequence[int]) -> Booleans:
        return np.asarray(self._matrix[:, list(places)].toarray(), dtype=np.bool_)


def set_system(matrix: Any) -> SetSystem:
    """Prepare an array of Booleans, dense or in CSR form, with at least one row and one column."""
    if isinstance(matrix, np.ndarray):
        return Dense(matrix)
    n_cells = matrix.shape[0] * matrix.shape[1]
    return Dense(matrix.toarray()) if n_cells <= max(_MOST_CELLS_ALWAYS_DENSE, 32 * matrix.nnz) else Sparse(matrix)
