"""A model's many tests and values, worked out together in a few array operations.

One row then costs little more than one test does, by the same code that takes a million.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from errbound.models.condition import Condition, Value, capped, telling_cells
from errbound.support.arrays import Mask, Numbers
from errbound.tables.rows import OTHER, Rows
from errbound.tables.schema import Column

# So many cells stay in the processor's cache.
_CELLS_AT_ONCE, _FEWEST_ROWS_AT_ONCE = 1 << 18, 256
# Comparisons go in this order, so that the low ones, the negated ones and the high ones each lie together.
_RUNS = ((False, False), (False, True), (True, True), (True, False))


def spans(n_rows: int, width: int) -> Iterator[slice]:
    """The rows in parts, for work that takes `width` cells for each."""
    step = max(_FEWEST_ROWS_AT_ONCE, _CELLS_AT_ONCE // max(1, width))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def first_true(lines: Mask) -> NDArray[np.integer]:
    """For each column, the first line that holds. NumPy's `argmax` is slow across few lines."""
    ranks = np.arange(len(lines), 0, -1, dtype=np.min_scalar_type(len(lines)))[:, None]
    first: NDArray[np.integer] = (len(lines) - (lines * ranks).max(axis=0)) % len(lines)
    return first


class StackedCells:
    """The cells of these columns, which may repeat, with a line for each."""

    def __init__(self, names: Sequence[str]) -> None:
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        self._names, self._places = list(places), np.array([places[name] for name in names], dtype=np.intp)

    def of(self, rows: Rows, span: slice) -> NDArray[Any]:
        cells = np.array([rows.values[name][span] for name in self._names])
        return cells if len(cells) == len(self._places) else cells.take(self._places, axis=0)


class Conjunctions:
    """Whether all the tests of each set hold. A test's answer for each kind of cell comes from the test itself."""

    def __init__(self, sets: Sequence[Sequence[Condition]], columns: Mapping[str, Column]) -> None:
        tests = dict.fromkeys(test for each in sets for test in each)
        on_words = [test for test in tests if columns[test.column].kind == "category"]
        self._on_specials = [test for test in tests if test.categories and columns[test.column].specials]
        comparisons = {
            test: _as_comparison(test, columns[test.column])
            for test in tests
            if columns[test.column].kind != "category" and not test.categories
        }
        on_numbers = sorted(comparisons, key=lambda test: _RUNS.index(comparisons[test][:2]))
        self.n_tests, self._n_on_numbers = len(tests), len(on_numbers)
        self._words = slice(len(on_numbers), len(on_numbers) + len(on_words))

        self._numbers = StackedCells([test.column for test in on_numbers])
        self._thresholds = np.array([comparisons[test][2] for test in on_numbers])[:, None]
        runs = Counter(each[:2] for each in comparisons.values())
        first, self._n_low, last, _ = accumulate(runs[each] for each in _RUNS)
        self._negated = slice(first, last)

        self._codes = StackedCells([test.column for test in on_words])
        by_code = [test.holds(telling_cells(columns[test.column], ())) for test in on_words]
        # The answers for the negative codes go before the others too.
        self._answers = np.concatenate(
            [np.zeros(0, np.bool_), *(part for own in by_code for part in (own[OTHER:], own))]
        )
        self._starts = np.cumsum([-OTHER, *(len(own) - OTHER for own in by_code)], dtype=np.int32)[:-1, None]

        # Shorter sets are filled up with a last test that always holds.
        places = {test: place for place, test in enumerate((*on_numbers, *on_words, *self._on_specials))}
        self._members = np.full((max([1, *map(len, sets)]), len(sets)), len(tests))
        for place, own in enumerate(sets):
            self._members[: len(own), place] = [places[test] for test in own]

    def hold(self, rows: Rows, span: slice) -> Mask:
        """Whether each set holds, with a line for each set and a column for each row."""
        passes = np.empty((self.n_tests + 1, span.stop - span.start), dtype=np.bool_)
        passes[-1] = True
        if self._n_on_numbers:
            cells, low, high = self._numbers.of(rows, span), slice(self._n_low), slice(self._n_low, self._n_on_numbers)
            np.less_equal(cells[low], self._thresholds[low], out=passes[low])
            np.greater(cells[high], self._thresholds[high], out=passes[high])
            np.logical_not(passes[self._negated], out=passes[self._negated])
        if self._words.stop > self._words.start:
            passes[self._words] = self._answers.take(self._codes.of(rows, span) + self._starts)
        for place, test in enumerate(self._on_specials, self._words.stop):
            passes[place] = test.holds(rows.take(np.arange(span.start, span.stop), [test.column]))
        held: Mask = passes.take(self._members[0], axis=0)
        for members in self._members[1:]:
            held &= passes.take(members, axis=0)
        return held


def _as_comparison(test: Condition, column: Column) -> tuple[bool, bool, float]:
    """Whether a test on numbers asks for a high one, whether that is then negated, and the threshold.

    A missing cell fails any comparison, so a test that it passes is the negation of one.
    """
    threshold = np.inf if test.threshold is None else test.threshold
    if_low, *_, if_missing = test.holds(telling_cells(column, [threshold])).tolist()
    return if_low == if_missing, if_missing, threshold


class Values:
    def __init__(self, values: Sequence[Value]) -> None:
        self._cells = StackedCells([each.column for each in values])
        self._settings = np.reshape([(each.if_missing, *each.caps) for each in values], (-1, 3, 1)).swapaxes(0, 1)

    def of(self, rows: Rows, span: slice) -> Numbers:
        """The numbers, with a line for each value and a column for each row."""
        return capped(self._cells.of(rows, span), *self._settings)
