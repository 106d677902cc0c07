"""Whether a table's values are varied enough to seed its split, and the seed to use where they are not."""

import secrets
from collections.abc import Sequence

import numpy as np
import polars as pl

from errbound.support.workers import IN_THIS_THREAD
from errbound.tables.cell_hashes import Hashes, cell_hashes
from errbound.tables.numbers import as_numbers
from errbound.tables.sample import LabelIndex
from errbound.tables.split import mix

# Nobody types a seed this large unless it was drawn at random, so such a one is taken as it is.
_LEAST_DRAWN_SEED = 2**32
# One draw for the whole process, so that fitting the same rows twice in a program gives one result.
DRAWN_SEED = _LEAST_DRAWN_SEED + secrets.randbits(48)
_ROWS_LOOKED_AT, _RUNS_IN_PATTERN, _FEWEST_PATTERNS = 20_000, 4, 64


def sound_seed(index: LabelIndex, features: Sequence[str], seed: int) -> int:
    """Return the user's seed or, if the table could have come out in only a few ways, one drawn at random.

    The split treats a hash of the table as random. A sorted table of a few possible rows has so few likely hashes that
    a fixed seed can be unlucky in most of them.
    """
    if is_drawn(seed):
        return seed
    places = np.arange(min(index.n_rows, _ROWS_LOOKED_AT))
    table, patterns = index.gather(places, places, IN_THIS_THREAD).table, np.zeros(0, np.uint64)
    for name in (index.labelling.target, *features):
        patterns = np.union1d(patterns, _patterns(_changes(table.column(name))))
        if len(patterns) >= _FEWEST_PATTERNS:
            return seed
    return DRAWN_SEED


def is_drawn(seed: int) -> bool:
    return seed >= _LEAST_DRAWN_SEED


def _changes(cells: pl.Series) -> Hashes:
    """Hash what is new in each cell: a number's step from the last, so that counting the rows shows no variety."""
    if not np.isnan(numbers := as_numbers(cells, ".")).all():
        with np.errstate(over="ignore"):
            return cell_hashes(pl.Series(np.diff(numbers).astype(np.float32)), ".")
    # Words and dates that never repeat may only name the rows.
    return cell_hashes(cells, ".")[: 0 if cells.n_unique() == len(cells) else None]


def _patterns(cells: Hashes) -> Hashes:
    """Hash each few runs of equal cells in a row. Sorted or periodic cells give only a few different hashes."""
    starts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))[: len(cells)]
    runs = mix(cells[starts] + np.diff(starts, append=len(cells)).astype(np.uint64))
    patterns = runs
    for _ in range(_RUNS_IN_PATTERN - 1):
        patterns = mix(patterns[:-1]) + runs[len(runs) - len(patterns) + 1 :]
    return patterns
