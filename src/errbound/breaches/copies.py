"""Rows that occur again: within a table beyond what their values explain, or in a test after training."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.breaches.columns import could_be_ids
from errbound.breaches.survey import Breach, Survey, as_bits, beyond_chance, surprise
from errbound.support.arrays import Mask, Numbers
from errbound.support.text import quoted
from errbound.tables.cell_hashes import Hashes, cell_hashes, column_hashes, row_hashes
from errbound.tables.frames import plain_table
from errbound.tables.split import mix, position_keys
from errbound.tables.table import Table
from errbound.tables.words import as_words

# A few records that were entered twice do little harm, and most real tables have some.
_SHARE_OF_TABLE, _FEWEST_COPIES = 0.1, 10
# Copies lean to a class if they are this share of it, and this many times their share of the other rows.
_SHARE_OF_CLASS, _MOST_OF_CLASS, _TIMES_THE_OTHERS = 0.1, 0.5, 2
# One common kind of row, such as an idle account's zeros, is no sign of copying. Nor is a short list of possible rows.
_FEWEST_ROWS_COPIED, _FEWEST_DIFFERENT_ROWS = 5, 50
# A row is unexplained if it repeats this many times more than expected, and chance would do so this rarely.
_TIMES_EXPECTED, _CHANCE = 5, 0.003
_TIMES_BUNCHED, _FEWEST_BUNCHED = 2.5, 15
# Where no training row has a twin, one test row that does could still be chance.
_FEWEST_LEAKED = 2

# With fewer different rows, a fresh sample may well hold just as many of each.
_FEWEST_OWN_ROWS = 30


class Copies(NamedTuple):
    """The rows that repeat an earlier one far more than their values explain. A lone one has no near twin at all."""

    is_copy: Mask
    is_lone: Mask


def unexplained_copies(survey: Survey, numbers: Numbers | None = None) -> Copies:
    """Find the copies. A handful are let pass. Rows whose true `numbers` differ at all are none."""
    survey = survey if numbers is None else replace(survey, labels=np.unique(numbers, return_inverse=True)[1])
    # A copy may get an ID or a date of its own, which would hide it. Or it may keep them, and only so stand out.
    unique = {name for name, cells in survey.columns.items() if could_be_ids(cells)}
    found = [
        _copies_in(survey.without(names)) for names in {frozenset(unique), frozenset({*unique, *survey.identifiers})}
    ]
    return Copies(*(np.any(marks, axis=0) for marks in zip(*found, _bunched(survey.without(unique)), strict=True)))


def _bunched(survey: Survey) -> Copies:
    """Find rows that come k times each, where too few come once more or less.

    Whatever independent rows are drawn from, the number that come k times is expected to be at most about the geometric
    mean of those two others. So this holds where columns depend on each other, and where no one repeat is surprising.
    """
    rows = sum(keyed_cells(list(survey.columns.values())), mix(survey.labels.astype(np.uint64)))
    _, first, kinds, counts = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    by_count = np.append(np.bincount(counts, minlength=3), 0)
    is_bunched = by_count[2:-1] > _TIMES_BUNCHED * np.sqrt((by_count[1:-2] + 3) * (by_count[3:] + 3)) + _FEWEST_BUNCHED
    is_copy = np.isin(counts, 2 + np.flatnonzero(is_bunched))[kinds]
    is_copy[first] = False
    return Copies(is_copy, np.zeros_like(is_copy))


def _copies_in(survey: Survey) -> Copies:
    none = Copies(*np.zeros((2, survey.n_rows), np.bool_))
    if not (cells := keyed_cells(list(survey.columns.values()))):
        return none
    rows = sum(cells[1:], cells[0])
    whole_rows = rows + mix(survey.labels.astype(np.uint64))
    _, first, kinds, counts = np.unique(whole_rows, return_index=True, return_inverse=True, return_counts=True)
    if survey.n_rows - len(first) < _FEWEST_COPIES or len(first) < _FEWEST_DIFFERENT_ROWS:
        return none
    is_copied, is_lone, repeated = counts > 1, counts > 1, np.flatnonzero(counts > 1)
    is_copied[repeated], is_lone[repeated] = are_unexplained(cells, first[repeated], counts[repeated] - 1)
    if is_copied.sum() < _FEWEST_ROWS_COPIED or (counts[is_copied] - 1).sum() < _FEWEST_COPIES:
        return none
    is_copy = is_copied[kinds]
    is_copy[first] = False
    return none if _labels_vary_freely(rows, survey.labels) else Copies(is_copy, is_copy & is_lone[kinds])


def _labels_vary_freely(rows: Hashes, labels: NDArray[np.integer]) -> bool:
    """Whether equal rows often differ in label, as those of one product or one town do, and copies do not."""
    _, first, kinds, counts = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    n_mixed = len(np.unique(kinds[labels != labels[first][kinds]]))
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    by_chance = float((1 - (sizes[classes[first]] / len(labels)) ** (counts - 1)).sum())
    return n_mixed >= max(_FEWEST_ROWS_COPIED, by_chance / 2)


def find_copies(survey: Survey, copies: Copies | None = None) -> list[Breach]:
    """Find oversampling: `unexplained_copies` that are much of the table, or that lean to one class."""
    is_copy, is_lone = unexplained_copies(survey) if copies is None else copies
    if not (n_copies := int(is_copy.sum())):
        return []

    def lean_to(label: int) -> bool:
        is_own = survey.labels == label
        k, n = int(is_copy[is_own].sum()), int(is_own.sum())
        return (
            # Rows of one class may lie closer together than others do, and so tie more. But those have near twins.
            (is_lone[is_own].sum() >= _SHARE_OF_CLASS * n or k >= _MOST_OF_CLASS * n)
            and k >= _FEWEST_COPIES
            and k * (survey.n_rows - n) > _TIMES_THE_OTHERS * (n_copies - k) * n
            and surprise(k, n, n_copies - k, survey.n_rows - n) > beyond_chance(len(survey.label_names))
        )

    leaning = [each for each in np.unique(survey.labels[is_copy]).tolist() if each >= 0 and lean_to(each)]
    if not leaning and n_copies < _SHARE_OF_TABLE * survey.n_rows:
        return []
    names = survey.label_names
    is_named = len(leaning) == 1 and leaning[0] < len(names) and names[leaning[0]]
    where = f", above all where {quoted(survey.target)} is {quoted(names[leaning[0]])}" if is_named else ""
    return [copies_breach(n_copies, survey.n_rows, where)]


def copies_breach(n_copies: int, n_rows: int, detail: str) -> Breach:
    return Breach(
        f"{n_copies:,} of {n_rows:,} rows repeat another row exactly, far more than chance explains{detail}. Rows that "
        "were copied or oversampled are not independent: use the table as it was before that. If future rows will "
        "repeat in the same way, declare it with --assume independent.",
        voids=True,
    )


def find_shared_rows(survey: Survey, n_train: int) -> tuple[NDArray[np.bool_], bool]:
    """Which test rows equal a training row, and whether they are too many to be natural. Training rows come first."""
    cells = keyed_cells(list(survey.columns.values()))
    rows = sum(cells, mix(survey.labels.astype(np.uint64)))
    trained, counts = np.unique(rows[:n_train], return_counts=True)
    is_copy = np.isin(rows[n_train:], trained)
    n_copied, n_test, n_twins = int(is_copy.sum()), len(is_copy), int(counts[counts > 1].sum())
    if not n_copied:
        return is_copy, False
    # A fresh row meets its equal among the training rows about as often as one of those meets its own.
    if n_copied * n_train > n_twins * n_test and surprise(n_copied, n_test, n_twins, n_train) > beyond_chance(1):
        return is_copy, True
    places = n_train + np.flatnonzero(is_copy)
    if not n_twins and are_unexplained(cells, places, np.ones_like(places))[0].sum() >= _FEWEST_LEAKED:
        return is_copy, True
    # Copying before the split leaves as many twins on either side.
    return is_copy, bool(find_copies(survey))


def keyed_cells(columns: Sequence[NDArray[Any]]) -> list[Hashes]:
    """Hashes that also tell the columns apart, so that their sum stands for the row."""
    keys = position_keys(0, np.arange(len(columns)))
    return [mix(as_bits(cells) + key) for cells, key in zip(columns, keys, strict=True)]


def are_unexplained(
    cells: Sequence[Hashes], places: NDArray[np.intp], n_repeats: NDArray[np.intp]
) -> tuple[Mask, Mask]:
    """Whether the row at each place repeats far beyond two estimates of what is natural, and whether it is lone.

    One takes the columns as independent. Columns that go together make a row commoner than that, but then its near
    twins, which differ from it in one cell, are common too: they give the other.
    """
    rows = sum(cells[1:], cells[0])
    n_equal = _frequencies(rows, places)
    by_columns, by_twins = np.full(len(places), float(len(rows))), np.zeros(len(places))
    for column in cells:
        shares = _frequencies(column, places) / len(rows)
        # The usual value of a column says little: one-hot columns would each be charged for one category.
        by_columns *= np.where(shares < 0.5, shares, 1.0)
        n_twins = _frequencies(rows - column, places) - n_equal
        by_twins = np.maximum(by_twins, n_twins * shares / np.maximum(1 - shares, 1 / len(rows)))
    expected = np.maximum(by_columns, by_twins)
    # Chernoff's bound on a Poisson tail.
    log_chance = n_repeats * (1 + np.log(np.maximum(expected, 1e-300) / n_repeats)) - expected
    return (n_repeats > _TIMES_EXPECTED * expected) & (log_chance < 1 + np.log(_CHANCE)), by_twins == 0


def _frequencies(values: Hashes, places: NDArray[np.intp]) -> NDArray[np.intp]:
    ordered = np.sort(values)
    return np.searchsorted(ordered, values[places], side="right") - np.searchsorted(ordered, values[places])


class OwnRows(NamedTuple):
    """The number of labelled rows, and the sum of their hashes."""

    n_rows: int
    total: int

    def are_among(self, hashes: Hashes) -> bool:
        """Whether some run of consecutive rows is these, in any order."""
        sums = np.append(np.uint64(0), np.cumsum(hashes))
        starts = np.flatnonzero(sums[self.n_rows :] - sums[: max(0, len(sums) - self.n_rows)] == np.uint64(self.total))
        return any(len(np.unique(hashes[start : start + self.n_rows])) >= _FEWEST_OWN_ROWS for start in starts[:1])


def labelled_row_hashes(table: Table, features: Sequence[str], labels: pl.Series) -> Hashes:
    hashes = row_hashes([*column_hashes(table, features), cell_hashes(labels, ".")])
    return hashes.compress(as_words(labels).is_not_null().to_numpy())


def array_row_hashes(X: Any, labels: pl.Series) -> Hashes:
    """The hashes of the labelled rows of a caller's X, or none if X is no table."""
    if (table := plain_table(X)) is None or table.n_rows != len(labels):
        return np.zeros(0, dtype=np.uint64)
    return labelled_row_hashes(table, table.column_names, labels)
