"""Seeding a table's split: by its labels if they are varied enough, or else by its values, or else at random.

The split treats a hash of the table as random. What is sorted, in blocks or periodic has so few likely hashes that a
fixed seed can be unlucky in most of them. Saved files depend on the sums here, so those can never change.
"""

import math
import secrets
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from errbound.support.arrays import Positions
from errbound.tables.cell_hashes import Hashes, cell_hashes, column_hashes
from errbound.tables.numbers import as_numbers
from errbound.tables.sample import LabelIndex, group_numbers
from errbound.tables.split import (
    ROWS_IN_SEED,
    SPLIT_BY_ALL_VALUES,
    SPLIT_BY_LABELS,
    SPLIT_BY_NUMBERS,
    SPLIT_BY_VALUES,
    SplitHash,
    derive_seed,
    mix,
    position_keys,
)
from errbound.tables.table import joined
from errbound.tables.words import as_words

# Nobody types a seed this large unless it was drawn at random, so such a one is taken as it is.
_LEAST_DRAWN_SEED = 2**32
# One draw for the whole process, so that fitting the same rows twice in a program gives one result.
DRAWN_SEED = _LEAST_DRAWN_SEED + secrets.randbits(48)
_ROWS_LOOKED_AT, _RUNS_IN_PATTERN, _FEWEST_PATTERNS = 20_000, 4, 64


class Seeding(NamedTuple):
    """The user's `seed` or one that was drawn, and the one that is `derived` from it by the rule that `hash` names."""

    hash: SplitHash
    seed: int
    derived: int


def seed_split(index: LabelIndex, features: Sequence[str], seed: int, *, is_numeric: bool = False) -> Seeding:
    """Choose the seed of a table's split. Only if the labels have too little variety can a feature move it."""
    if is_numeric:
        # Numbers seldom repeat, so numbering them in order would give the same in every table.
        seed = seed if is_drawn(seed) or is_varied(_true_numbers(index)) else DRAWN_SEED
        return Seeding(SPLIT_BY_NUMBERS, seed, seed_from(SPLIT_BY_NUMBERS, index, [], seed))
    labels = _label_numbers(index)
    if not is_drawn(seed) and len(np.unique(_patterns(labels.astype(np.uint64)))) < _FEWEST_PATTERNS:
        if _has_varied_values(index, features):
            return Seeding(SPLIT_BY_VALUES, seed, seed_from(SPLIT_BY_VALUES, index, features, seed))
        seed = DRAWN_SEED
    return Seeding(SPLIT_BY_LABELS, seed, derive_seed(seed, _with_groups([sum_in_order(labels)], index)))


def seed_from(rule: SplitHash, index: LabelIndex, features: Sequence[str], seed: int) -> int:
    """Derive a split's seed from the user's, by a rule that reads the table."""
    if rule == SPLIT_BY_LABELS:
        return derive_seed(seed, _with_groups([sum_in_order(_label_numbers(index))], index))
    if rule == SPLIT_BY_NUMBERS:
        return derive_seed(seed, _with_groups([sum_in_order(cell_hashes(_true_numbers(index), "."))], index))
    names, sums = [*features, index.labelling.target], np.zeros(len(features) + 1, np.uint64)
    for start, table in index.opening(math.inf if rule == SPLIT_BY_ALL_VALUES else ROWS_IN_SEED, features):
        sums += np.array([sum_in_order(each, start) for each in column_hashes(table, names)], np.uint64)
    return derive_seed(seed, _with_groups(sums.tolist(), index))


def _true_numbers(index: LabelIndex) -> pl.Series:
    """Read the first true numbers, so that how they are written plays no part."""
    table = joined([table for _, table in index.opening(ROWS_IN_SEED, [])])
    return pl.Series(as_numbers(table.column(index.labelling.target), table.reading.decimal))


def _label_numbers(index: LabelIndex) -> Positions:
    """Number the first labels in order of appearance, so that what the classes are called plays no part."""
    cells = pl.concat(table.column(index.labelling.target) for _, table in index.opening(ROWS_IN_SEED, []))
    return group_numbers(cells, index.labelling.spelling)


def sum_in_order(hashes: Hashes | Positions, start: int = 0) -> int:
    """Sum up a column's hashes, each with its place."""
    return int(mix(hashes.astype(np.uint64) + position_keys(0, start + np.arange(len(hashes)))).sum())


def _with_groups(sums: list[int], index: LabelIndex) -> list[int]:
    return sums if index.draws is None else [*sums, sum_in_order(index.draws)]


def _has_varied_values(index: LabelIndex, features: Sequence[str]) -> bool:
    table, patterns = joined([table for _, table in index.opening(_ROWS_LOOKED_AT, features)]), np.zeros(0, np.uint64)
    for name in (index.labelling.target, *features):
        patterns = np.union1d(patterns, _patterns(_changes(table.column(name))))
        if len(patterns) >= _FEWEST_PATTERNS:
            return True
    return False


def is_varied(cells: pl.Series) -> bool:
    """Say whether a column could have come out in very many ways, so that no other table would have it by chance."""
    return len(np.unique(_patterns(_changes(cells.head(_ROWS_LOOKED_AT))))) >= _FEWEST_PATTERNS


def is_drawn(seed: int) -> bool:
    return seed >= _LEAST_DRAWN_SEED


def _changes(cells: pl.Series) -> Hashes:
    """Hash what is new in each cell: a number's step from the last, so that counting the rows shows no variety."""
    if not np.isnan(numbers := as_numbers(cells, ".")).all():
        with np.errstate(over="ignore"):
            return cell_hashes(pl.Series(np.diff(numbers).astype(np.float32)), ".")
    # A word goes by how long ago it last came, so that names and dates which only count the rows show none either.
    gaps = as_words(cells).to_frame("word").with_row_index().select(pl.col("index").diff().over("word").fill_null(0))
    return gaps.to_series().to_numpy().astype(np.uint64)


def _patterns(cells: Hashes) -> Hashes:
    """Hash each few runs of equal cells in a row. Sorted or periodic cells give only a few different hashes."""
    starts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))[: len(cells)]
    runs = mix(cells[starts] + np.diff(starts, append=len(cells)).astype(np.uint64))
    patterns = runs
    for _ in range(_RUNS_IN_PATTERN - 1):
        patterns = mix(patterns[:-1]) + runs[len(runs) - len(patterns) + 1 :]
    return patterns
