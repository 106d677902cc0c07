"""Single columns that tell the label for the wrong reason: by numbering the rows, naming their source, or hindsight.

Sort the rows by a column, with ties at random, and count how often the label changes from one row to the next.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from errbound.breaches.survey import Breach, Survey, as_bits, is_ordered
from errbound.tables.split import position_keys
from errbound.text import quoted

_FEWEST_ROWS_NUMBERED = 30
# Below this many expected changes of label, none at all could be luck.
_FEWEST_EXPECTED_CHANGES = 25
# Sources are many, none has much of the table, and most rows share theirs. Within one, the label seldom changes.
_FEWEST_SOURCES, _LARGEST_SOURCE, _SHARE_REPEATED, _CHANGES_WITHIN_SOURCE = 20, 0.1, 1 / 3, 0.4
# The changes that are left, as a share of those by chance. A column with a value for each class is the more suspect.
_CHANGES_IF_TELLING, _CHANGES_IF_MIRRORING = 1 / 25, 1 / 8


def could_be_ids(cells: NDArray[Any]) -> bool:
    """Words or whole numbers, all different."""
    is_whole = not is_ordered(cells) or ((cells == np.round(cells)) & (np.abs(cells) < 2**53)).all()
    return bool(is_whole) and _FEWEST_ROWS_NUMBERED <= len(cells) == len(np.unique(cells))


def numbers_rows(cells: NDArray[Any], survey: Survey) -> bool:
    """IDs that are evenly close together, but for rows that were left out, or that rise along rows sorted by label."""
    if not is_ordered(cells) or not could_be_ids(cells):
        return False
    steps = np.diff(np.sort(cells.astype(np.int64)))
    is_dense = steps.sum() <= 2 * survey.n_table_rows * float(np.gcd.reduce(steps))
    return bool(is_dense or ((np.diff(cells) > 0).all() and are_sorted(survey.labels)))


def are_sorted(labels: NDArray[np.integer]) -> bool:
    """Whether there are several classes, each in one run of rows."""
    return 0 < int(np.count_nonzero(np.diff(labels))) < len(np.unique(labels))


def row_number_breach(name: str, *, is_used: bool) -> Breach:
    """In a table sorted by label, a row's number gives its label away, as no future row's will."""
    warning = (
        f"Column {quoted(name)} seems to number the rows. If so, future rows will not be like these, and a model that "
        f"uses it has no guarantee: drop it, or leave it out with --ignore {quoted(name)}."
    )
    return Breach(warning, is_used)


def find_telling_columns(survey: Survey) -> Iterator[tuple[str, Breach]]:
    """Each column that names a source of several rows, which voids the guarantee, or alone all but gives the label."""
    shuffled = survey.take(np.argsort(position_keys(0, np.arange(survey.n_rows))))
    n_classes, by_chance = len(np.unique(survey.labels)), _chance_of_change(survey.labels)
    if by_chance * survey.n_rows < _FEWEST_EXPECTED_CHANGES:
        return
    for name, cells in shuffled.columns.items():
        order = np.argsort(cells, kind="stable")
        bits, labels = as_bits(cells[order]), shuffled.labels[order]
        is_same, is_change = bits[1:] == bits[:-1], labels[1:] != labels[:-1]
        n_values = len(bits) - int(is_same.sum())
        if _names_sources(is_same, labels):
            warning = (
                f"The {n_values:,} values of column {quoted(name)} repeat, and each nearly fixes the label, as a "
                "patient's or a customer's ID would. If future rows will have new ones, these rows are not independent "
                f"and the guarantee is void: use --group {quoted(name)}, or groups= in Python."
            )
            yield name, Breach(warning, voids=True)
            continue
        is_mirror = n_values <= n_classes + 1
        # Each class must start somewhere, and a category's place in the order means nothing.
        n_changes = int((is_change & is_same).sum() if n_values < _FEWEST_SOURCES else is_change.sum() - n_classes)
        allowed = by_chance * survey.n_rows * (_CHANGES_IF_MIRRORING if is_mirror else _CHANGES_IF_TELLING)
        if n_changes <= allowed:
            warning = (
                f"Column {quoted(name)} alone all but gives the label. Is it known at the time of predicting? If it is "
                f"filled in later, future rows will not be like these: drop it, or use --ignore {quoted(name)}."
            )
            yield name, Breach(warning)


def _names_sources(is_same: NDArray[np.bool_], labels: NDArray[np.integer]) -> bool:
    """Among the values that repeat, the label stays within one, yet changes freely from each to the next."""
    values = np.append(0, np.cumsum(~is_same))
    sizes = np.bincount(values)
    is_source = (sizes > 1) & (sizes <= _LARGEST_SOURCE * len(values))
    n_within = int((sizes[is_source] - 1).sum())
    if is_source.sum() < _FEWEST_SOURCES or n_within < _SHARE_REPEATED * len(values):
        return False
    values, labels = values[is_source[values]], labels[is_source[values]]
    is_within, is_change, by_chance = values[1:] == values[:-1], labels[1:] != labels[:-1], _chance_of_change(labels)
    within, between = float(is_change[is_within].mean()), float(is_change[~is_within].mean())
    return (
        n_within * by_chance >= _FEWEST_EXPECTED_CHANGES
        and between > by_chance / 2
        and within < _CHANGES_WITHIN_SOURCE * min(between, by_chance)
    )


def _chance_of_change(labels: NDArray[np.integer]) -> float:
    return 1 - float(((np.unique(labels, return_counts=True)[1] / len(labels)) ** 2).sum())
