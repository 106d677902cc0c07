"""One batch of rows as counts, in about the time that it takes to read them. Counts add up over batches.

They have a row for each `candidate` (its position), `truth`, `pred` and other key that occur together, with their
number `n`. Counts of losses have a `bin`, with its sums and extremes, in place of the labels.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.tables.words import as_words, check_plain

Keys = Mapping[str, pl.Series]

# Up to these, comparing whole columns with each value, or counting in bins, is faster than hashing the rows.
_FEW_VALUES, _FEW_MASKS, _FEW_BINS = 12, 400, 10_000
_ROWS_WORTH_IT = 20_000
_ROWS_AT_ONCE = 1 << 15

_MERGES = {name: pl.sum(name) for name in ("n", "units", "units_down", "n_missing")}
_MERGES |= {"highest": pl.max("highest"), "lowest": pl.min("lowest")}
_NUMBERED = ("candidate", "bin", "level", "is_judged", "is_trusted", "is_spare")
# Losses within 2^-16 of each other may share a bin, and then count as its highest, or from below as its lowest.
_BIN_BITS = 16
_COUNTS_MERGED_AT_ONCE = 16
_PREDICTIONS_AT_ONCE = 1 << 24


class LossUnits(NamedTuple):
    """Each row's loss in `LOSS_UNITS`, rounded up and down. One that is missing is as high, and as low, as can be."""

    up: NDArray[np.int64]
    down: NDArray[np.int64]
    is_missing: NDArray[np.bool_]


def cross_tabulate(keys: Keys, models: Sequence[pl.Series]) -> pl.DataFrame:
    """Count the rows by their keys and each model's prediction. The models' columns are all of one type."""
    is_binary = keys["truth"].head(100).n_unique() <= 2
    ways = (_by_masks, _by_bins) if is_binary else (_by_bins, _by_masks)
    found = (
        counts
        for way in ways
        if len(models) * len(models[0]) >= _ROWS_WORTH_IT and (counts := way(keys, models)) is not None
    )
    return _by_hashing(keys, models) if (counts := next(found, None)) is None else counts


def _by_hashing(keys: Keys, models: Sequence[pl.Series]) -> pl.DataFrame:
    columns: dict[str, Any] = {part: pl.concat([cells] * len(models)) for part, cells in keys.items()}
    columns |= {"pred": pl.concat(models), "candidate": np.arange(len(models), dtype=np.int32).repeat(len(models[0]))}
    return pl.DataFrame(columns).group_by(pl.all()).len("n")


def _as_table(values: Mapping[str, pl.Series], counts: Any) -> pl.DataFrame:
    """Turn an array of counts into a table. It has an axis for the candidate, then one for each part's values."""
    candidates, *places = np.nonzero(counts)
    columns = {part: each.gather(place) for (part, each), place in zip(values.items(), places, strict=True)}
    return pl.DataFrame({"candidate": candidates, **columns, "n": counts[counts > 0]})


def _by_bins(keys: Keys, models: Sequence[pl.Series]) -> pl.DataFrame | None:
    """Count in bins, if all are whole numbers in a narrow range."""
    columns = {**keys, "pred": pl.concat(models, rechunk=False)}
    if not all(
        cells.dtype.is_signed_integer() and cells.dtype != pl.Int128 and not cells.has_nulls()
        for cells in columns.values()
    ):
        return None
    ends: dict[str, Any] = {part: (cells.min(), cells.max()) for part, cells in columns.items()}
    shape = [high - low + 1 for low, high in ends.values()]
    if prod(shape) > min(_FEW_BINS, max(_FEW_MASKS, len(models[0]))) or any(
        abs(low) > 2**62 for low, _ in ends.values()
    ):
        return None
    counts, lows = np.zeros((len(models), prod(shape)), dtype=np.int64), [low for low, _ in ends.values()]
    strata, predicted = [cells.to_numpy() for cells in keys.values()], [cells.to_numpy() for cells in models]
    # A part at a time, so that it stays in the processor's cache.
    for part in (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(models[0]), _ROWS_AT_ONCE)):
        bins: Any = np.int64(0)
        for cells, low, width in zip(strata, lows, shape[1:], strict=False):
            bins = (cells[part] + (bins - low)) * width
        bins = bins - lows[-1] if lows[-1] else bins
        for place, cells in enumerate(predicted):
            counts[place] += np.bincount(bins + cells[part], minlength=counts.shape[1])
    values = {part: pl.Series(list(range(low, high + 1))) for part, (low, high) in ends.items()}
    return _as_table(values, counts.reshape(len(models), *shape))


def _by_masks(keys: Keys, models: Sequence[pl.Series]) -> pl.DataFrame | None:
    """Count by comparing whole columns, if they have few different values."""
    values, masks = {}, []
    for part, cells in {**keys, "pred": pl.concat(models, rechunk=False)}.items():
        if (found := _masks(cells)) is None:
            return None
        values[part] = found[0]
        masks.append(found[1])
    shape = [len(each) for each in masks]
    if prod(shape) > _FEW_MASKS:
        return None
    counts = np.array(list(_overlaps(masks[:-1], masks[-1], len(models))))
    return _as_table(values, counts.T.reshape(len(models), *shape))


def _overlaps(strata: list[list[pl.Series]], predicted: list[pl.Series], n_models: int) -> Iterator[Any]:
    for first, *others in product(*strata):
        for other in others:
            first = first & other
        if n_models == 1:
            yield from ([(first & mask).sum()] for mask in predicted)
        else:
            repeated = pl.concat([first] * n_models, rechunk=True)
            yield from ((repeated & mask).reshape((n_models, -1)).arr.sum().to_numpy() for mask in predicted)


def _masks(cells: pl.Series) -> tuple[pl.Series, list[pl.Series]] | None:
    """The different values and where each is, or None if there are many."""
    if not (cells.dtype.is_numeric() or cells.dtype in (pl.String, pl.Boolean, pl.Categorical, pl.Enum)):
        return None
    if cells.head(10 * _FEW_VALUES).n_unique() > _FEW_VALUES:
        return None
    values: list[pl.Series] = []
    masks, first = [], 0
    is_left: pl.Series | None = None
    while len(values) < _FEW_VALUES:
        values.append(cells.slice(first, 1))
        masks.append(cells.eq_missing(values[-1]).rechunk())
        is_left = ~masks[-1] if is_left is None else is_left & ~masks[-1]
        if not is_left.any():
            return pl.concat(values), masks
        first = is_left.arg_max() or 0
    return None


def count_predictions(keys: Keys, predictions: Iterable[pl.Series]) -> pl.DataFrame:
    """Count each candidate's predictions by `truth` and the other keys. They may be made one by one, as needed."""
    most = max(1, _PREDICTIONS_AT_ONCE // max(1, len(keys["truth"])))

    def parts() -> Iterator[pl.DataFrame]:
        for (kind, _), run in groupby(enumerate(predictions), key=lambda each: (each[1].dtype, each[0] // most)):
            positions, columns = zip(*run, strict=True)
            check_plain(columns[0].name, kind)
            counts = cross_tabulate(keys, columns)
            yield in_words(counts.with_columns(counts["candidate"] + positions[0]) if positions[0] else counts)

    return pl.concat(parts())


def count_losses(keys: Keys, losses: Iterable[LossUnits]) -> pl.DataFrame:
    """Sum each candidate's losses by the keys, and by narrow bins unless there are groups, whose sums are enough."""
    parts = []
    for position, (up, down, is_missing) in enumerate(losses):
        bins = 0 if "group" in keys else (up >> _BIN_BITS << 32) + (down >> _BIN_BITS)
        rows = pl.DataFrame({**keys, "units": up, "units_down": down, "n_missing": is_missing}).with_columns(bin=bins)
        counts = rows.group_by(*keys, "bin").agg(
            pl.col("units", "units_down", "n_missing").sum(),
            n=pl.len(),
            highest=pl.max("units"),
            lowest=pl.min("units_down"),
        )
        parts.append(counts.with_columns(candidate=pl.lit(position)))
    return in_words(pl.concat(parts))


def count_levels(keys: Keys, levels: Iterable[Keys]) -> pl.DataFrame:
    """Count each candidate's rows by the keys and by its own: a `level`, and perhaps the labels `above` and `below`."""
    rows = (pl.DataFrame({**keys, **own}).with_columns(candidate=place) for place, own in enumerate(levels))
    return in_words(pl.concat(each.group_by(pl.all()).len("n") for each in rows))


def merge_counts(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    waiting: list[pl.DataFrame] = []
    for counts in parts:
        waiting.append(counts)
        if len(waiting) > _COUNTS_MERGED_AT_ONCE:
            waiting = [summed(pl.concat(waiting))]
    return summed(pl.concat(waiting))


def summed(counts: pl.DataFrame) -> pl.DataFrame:
    merged = {name: _MERGES[name] for name in counts.columns if name in _MERGES}
    return counts.group_by(pl.exclude(merged)).agg(merged.values()).select(counts.columns)


def in_words(counts: pl.DataFrame) -> pl.DataFrame:
    """Turn the keys into words. Raw values are counted first, so only the few that differ are ever turned."""
    numbers = {part: pl.Int128 if part.startswith("units") else pl.Int64 for part in (*_NUMBERED, *_MERGES)}
    return pl.DataFrame(
        [
            counts[part].cast(numbers[part]) if part in numbers else as_words(counts[part])
            for part in sorted(counts.columns)
        ]
    )
