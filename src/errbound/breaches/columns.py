"""Single columns that tell the label for the wrong reason: by naming a row's source, or by hindsight.

Sort the rows by a column, with ties at random, and count how often the label changes from one row to the next.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from errbound.breaches.clusters import labels_cluster_by
from errbound.breaches.survey import Survey, as_bits, is_missing, is_ordered
from errbound.support.arrays import Mask, Numbers, Positions
from errbound.tables.split import position_keys

_FEWEST_ROWS_NUMBERED = 30
# Below this many expected changes of label, none at all could be luck.
_FEWEST_EXPECTED_CHANGES = 25
# Sources are many, none has much of the table, and most rows share theirs. Within one, the label seldom changes.
_FEWEST_SOURCES, _LARGEST_SOURCE, _SHARE_REPEATED, _CHANGES_WITHIN_SOURCE = 20, 0.1, 1 / 3, 0.4
MOST_ROWS_OF_A_SOURCE, _SHARE_OF_ONE_SIZE = 50, 0.9
# The changes that are left, as a share of those by chance. A column with a value for each class is the more suspect.
_CHANGES_IF_TELLING, _CHANGES_IF_MIRRORING = 1 / 25, 1 / 8


def could_be_ids(cells: NDArray[Any]) -> bool:
    """Whether the cells are words or whole numbers, all different, and enough to tell."""
    is_whole = not is_ordered(cells) or ((cells == np.round(cells)) & (np.abs(cells) < 2**53)).all()
    return bool(is_whole) and _FEWEST_ROWS_NUMBERED <= len(cells) == len(np.unique(cells))


def are_sorted(labels: NDArray[np.integer]) -> bool:
    """Whether there are several classes, each in one run of rows."""
    return 0 < int(np.count_nonzero(np.diff(labels))) < len(np.unique(labels))


def repeated_ids(survey: Survey) -> Iterator[tuple[str, Positions]]:
    """Each column of IDs in which some repeat, as a number for each row. A row with no ID has a number to itself."""
    for name, cells in survey.columns.items():
        if survey.identifiers.get(name) == "id":
            keys = np.unique(as_bits(cells), return_inverse=True)[1]
            keys = np.where(is_missing(cells), len(cells) + np.arange(len(cells)), keys)
            if np.bincount(keys).max(initial=0) > 1:
                yield name, keys


def repeat_by_design(cells: NDArray[Any]) -> bool:
    """Whether many values occur equally often, a few times each, as no random sample's would."""
    sizes = np.unique(cells, return_counts=True)[1]
    size = int(np.bincount(sizes).argmax()) if len(sizes) >= _FEWEST_SOURCES else 0
    return 2 <= size <= MOST_ROWS_OF_A_SOURCE and (sizes == size).mean() >= _SHARE_OF_ONE_SIZE


def find_clustering_ids(survey: Survey) -> list[str]:
    return [name for name, keys in repeated_ids(survey) if labels_cluster_by(keys, survey.labels)]


def find_unnamed_sources(survey: Survey) -> list[str]:
    """Find the columns that are not known to hold IDs, and yet name a source of several rows, such as a patient.

    They nearly fix the label, or else they repeat by design and the labels cluster by them.
    """

    def is_source(cells: NDArray[Any], is_same: Mask, labels: NDArray[np.integer]) -> bool:
        if _names_sources(is_same, labels):
            return True
        if is_same.mean() < _SHARE_REPEATED or not repeat_by_design(cells):
            return False
        # Settings that are tried in turn, or levels with a smooth effect, are an experiment's.
        period, means = int((~is_same).sum()) + 1, _means(is_same, labels == np.median(labels).round())
        is_smooth = is_ordered(cells) and np.diff(means).var() < 2 * means.var() * (1 - 2 / np.sqrt(len(means)))
        return not (is_smooth or (cells[period:] == cells[:-period]).all()) and labels_cluster_by(cells, survey.labels)

    sortings = _sortings(survey.without(survey.identifiers))
    others = [name for name, is_same, labels in sortings if is_source(survey.columns[name], is_same, labels)]
    # Words are the likelier name of a source than a measurement that is the same in all its rows.
    return sorted(others, key=lambda name: is_ordered(survey.columns[name]))


def find_telling_columns(survey: Survey) -> Iterator[str]:
    """Find the columns that alone all but give the label."""
    n_classes, by_chance = len(np.unique(survey.labels)), _chance_of_change(survey.labels)
    for name, is_same, labels in _sortings(survey):
        is_change, n_values = labels[1:] != labels[:-1], len(labels) - int(is_same.sum())
        is_mirror = n_values <= n_classes + 1
        # Each class must start somewhere, and a category's place in the order means nothing.
        n_changes = int((is_change & is_same).sum() if n_values < _FEWEST_SOURCES else is_change.sum() - n_classes)
        if n_changes <= by_chance * survey.n_rows * (_CHANGES_IF_MIRRORING if is_mirror else _CHANGES_IF_TELLING):
            yield name


def find_filled_later(survey: Survey) -> list[str]:
    """Find the columns that give the label by being filled in or empty, as a cause of death does."""
    gaps = {name: empty for name, cells in survey.columns.items() if (empty := is_missing(cells)).any()}
    blanks = {name: empty.astype(np.float64) for name, empty in gaps.items()}
    return list(find_telling_columns(Survey(blanks, survey.target, survey.labels, survey.label_names, survey.n_rows)))


def _sortings(survey: Survey) -> Iterator[tuple[str, Mask, NDArray[np.integer]]]:
    """For each column in its order: where a cell equals the next, and the labels. Nothing, if labels seldom differ."""
    if _chance_of_change(survey.labels) * survey.n_rows < _FEWEST_EXPECTED_CHANGES:
        return
    shuffled = survey.take(np.argsort(position_keys(0, np.arange(survey.n_rows))))
    for name, cells in shuffled.columns.items():
        order = np.argsort(cells, kind="stable")
        bits = as_bits(cells[order])
        yield name, bits[1:] == bits[:-1], shuffled.labels[order]


def _means(is_same: Mask, values: Mask) -> Numbers:
    runs = np.append(0, np.cumsum(~is_same))
    return np.bincount(runs, values) / np.bincount(runs)


def _names_sources(is_same: NDArray[np.bool_], labels: NDArray[np.integer]) -> bool:
    """Whether the label stays within each value that repeats, yet changes freely from each to the next."""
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
