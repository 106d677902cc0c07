"""In a table with very many columns, those that a search should look at: the ones that say most of the label alone."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from errbound.search import tuning
from errbound.support.arrays import Codes, Numbers, Positions
from errbound.tables.rows import OTHER, Rows

_CELLS_AT_ONCE = 1 << 18
_TINY = 1e-9


def most_columns(n_draws: int) -> int:
    """How many columns a search may see. More rows can make use of more columns."""
    return min(max(tuning.FEWEST_SCREENED, n_draws), tuning.MOST_SCREENED)


def telling_columns(rows: Rows, labels: Codes, weights: Sequence[Numbers], most: int) -> list[set[str]]:
    """For each weighting of the rows, the columns with the lowest p-values, by a test of trend or of any difference.

    The label of a row with no weight plays no part.
    """
    names, chances = sorted(rows.values), [list[Numbers]() for _ in weights]
    is_own = labels[:, None] == np.unique(labels)
    by_label = [is_own * (each / each[each > 0].mean())[:, None] for each in weights]
    step = max(1, _CELLS_AT_ONCE // rows.n_rows)
    for start in range(0, len(names), step):
        ranks, bins = _ranks_and_bins(rows, names[start : start + step])
        # A line for each bin of each column, that marks its rows.
        n_bins, places = int(bins.max()) + 1, np.tile(np.arange(rows.n_rows), len(bins))
        lines = (np.arange(len(bins))[:, None] * n_bins + bins).ravel()
        marks = csr_array((np.ones(len(places)), (lines, places)), shape=(len(bins) * n_bins, rows.n_rows))
        for found, own in zip(chances, (each[:, each.any(axis=0)] for each in by_label), strict=True):
            found.append(np.minimum(_trend(ranks, own), _any_difference((marks @ own).reshape(len(bins), n_bins, -1))))
    return [{names[place] for place in np.argsort(np.concatenate(each), kind="stable")[:most]} for each in chances]


def _ranks_and_bins(rows: Rows, names: Sequence[str]) -> tuple[Numbers, Positions]:
    """Ranks and bins, by column. Equal cells share the first's rank. A missing number ranks midway, in bin 0."""
    cells = np.array([rows.values[name] for name in names], dtype=np.float64)
    order, ranks, is_missing = cells.argsort(axis=1), np.empty(cells.shape), np.isnan(cells)
    rising = np.take_along_axis(cells, order, axis=1)
    starts = np.where(rising != np.roll(rising, 1, axis=1), np.arange(rows.n_rows), 0)
    np.put_along_axis(ranks, order, np.maximum.accumulate(starts, axis=1) / rows.n_rows, axis=1)
    is_category = np.array([rows.columns[name].kind == "category" for name in names])[:, None]
    bins = np.where(is_category, cells - OTHER, np.where(is_missing, 0, 1 + ranks * tuning.BINS_SCREENED))
    return np.where(is_missing, 0.5, ranks), bins.clip(max=tuning.MOST_CATEGORIES).astype(np.intp)


def _trend(ranks: Numbers, by_label: Numbers) -> Numbers:
    """Kruskal and Wallis's test, for each column. `by_label` has each row's weight under its label."""
    sums, counts = np.einsum("cr,rl->cl", ranks, by_label), by_label.sum(axis=0)
    mean = sums.sum(axis=1) / counts.sum()
    variance = np.einsum("cr,cr,r->c", ranks, ranks, by_label.sum(axis=1)) / counts.sum() - mean**2
    between = ((sums - mean[:, None] * counts) ** 2 / counts).sum(axis=1)
    found: Numbers = chdtrc(max(1, len(counts) - 1), between / variance.clip(min=_TINY))
    return found


def _any_difference(counts: Numbers) -> Numbers:
    """Pearson's test, from counts by column, bin and label."""
    by_bin, by_label = counts.sum(axis=2, keepdims=True), counts[0].sum(axis=0)
    expected = by_bin * by_label / by_label.sum()
    freedom = (np.count_nonzero(by_bin, axis=(1, 2)) - 1) * (len(by_label) - 1)
    found: Numbers = chdtrc(freedom.clip(min=1), ((counts - expected) ** 2 / (expected + _TINY)).sum(axis=(1, 2)))
    return found
