"""Columns that repeat another, as a call's charge repeats its minutes. To read both is to count one fact twice."""

from collections.abc import Collection

import numpy as np
import polars as pl

from errbound.search import tuning
from errbound.support.arrays import Codes, Numbers
from errbound.tables.rows import Rows


def repeated_columns(rows: Rows, labels: Codes, kept_first: Collection[str] = ()) -> set[str]:
    """Name the columns to leave out of a search: of each set of twins, all but one, which is any that is `kept_first`.

    Twins put the rows in the same groups, or nearly the same order. Two whose small difference tells of the label, as
    a balance before and after might, are no twins.
    """
    names = sorted(rows.columns, key=lambda name: (name not in kept_first, name))
    on_scale = [name for name in names if rows.columns[name].kind != "category" and not rows.columns[name].specials]
    by_groups: dict[bytes, list[str]] = {}
    for name in (name for name in names if rows.columns[name].kind == "category"):
        _, firsts, places = np.unique(rows.values[name], return_index=True, return_inverse=True)
        by_groups.setdefault(firsts[places].tobytes() + bytes([rows.columns[name].is_ordered]), []).append(name)
    repeated = {name for _, *others in by_groups.values() for name in others}
    if len(on_scale) > 1 and rows.n_rows >= tuning.FEWEST_FOR_TWINS:
        repeated |= _repeated_numbers(rows, on_scale, labels[: tuning.MOST_FOR_TWINS], kept_first)
    return repeated


def _repeated_numbers(rows: Rows, names: list[str], labels: Codes, kept_first: Collection[str]) -> set[str]:
    cells = pl.DataFrame(
        [pl.Series(str(at), rows.values[name][: len(labels)], nan_to_null=True) for at, name in enumerate(names)]
    )
    ranks = cells.select(pl.all().rank()).to_numpy().T
    gaps = [np.isnan(each).tobytes() for each in ranks]
    ranks = np.nan_to_num(
        ranks - np.nansum(ranks, axis=1, keepdims=True) / np.isfinite(ranks).sum(axis=1, keepdims=True).clip(1)
    )
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-9)
    likeness, is_own = ranks @ ranks.T, labels[:, None] == np.unique(labels)
    # Of near twins the more telling stays. Rounding keeps exact ones in the order of their names.
    telling = np.abs(ranks @ is_own).sum(axis=1).round(1)
    kept: list[int] = []
    for place in sorted(range(len(names)), key=lambda at: (names[at] not in kept_first, -telling[at])):
        near = (kept[at] for at in np.flatnonzero(np.abs(likeness[place, kept]) >= tuning.TWIN_CORRELATION))
        if not any(gaps[other] == gaps[place] and not _adds(ranks[place], ranks[other], is_own) for other in near):
            kept.append(place)
    return set(names) - {names[place] for place in kept}


def _adds(own: Numbers, other: Numbers, is_own: Numbers) -> bool:
    """Say whether what one column's ranks add to another's clearly goes with a label, within bands of the other."""
    rest, bands = own - (own @ other) * other, other.argsort(kind="stable").argsort() * tuning.TWIN_BANDS // len(own)
    counts = np.zeros((tuning.TWIN_BANDS, is_own.shape[1]))
    np.add.at(counts, bands, is_own)
    parts = rest[:, None] * (is_own - (counts / counts.sum(axis=1, keepdims=True).clip(1))[bands])
    return bool((parts.sum(axis=0) ** 2 > tuning.TWIN_DEVIATIONS**2 * (parts**2).sum(axis=0) + 1e-12).any())
