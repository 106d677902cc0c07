"""Hashes of what cells mean, with no schema. Saved splits depend on them, so they can never change.

A value has one hash in every form that it can be saved in. Different values may share one, which costs nothing but a
little of the table's variety.
"""

import hashlib
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.support.arrays import Numbers
from errbound.tables.dates import SECONDS_A_DAY, as_dates, is_declared_date
from errbound.tables.distinct import by_value
from errbound.tables.durations import as_durations, is_declared_duration
from errbound.tables.numbers import MISSING_MARKS, SHEET_ERRORS, as_numbers
from errbound.tables.options import DecimalMark
from errbound.tables.split import mix
from errbound.tables.table import Table
from errbound.tables.words import as_keys, as_words

Hashes = NDArray[np.uint64]

_MISSING = np.uint64(0x7FF8000000000000)
MISSING_HASH = mix(np.array([_MISSING]))[0]
_DATE = np.uint64(0xFFF8000000000000)
# Some form of a table holds an empty cell for each of these.
_NO_VALUE = (*MISSING_MARKS, *SHEET_ERRORS, "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity")
_BITS_PAST_SINGLE = np.uint64(29)


def cell_hashes(cells: pl.Series, decimal: DecimalMark) -> Hashes:
    """A hash for each cell: of its number, or else its date or duration, or else its folded word."""
    if cells.dtype == pl.Float32 and not (cells.abs() >= 2**24).any():
        # The same hashes, without the cost of widening each by its decimal.
        cells = cells.cast(pl.Float64)
    if cells.dtype == pl.String and decimal == ".":
        plain = cells.cast(pl.Float64, strict=False)
        cells = plain if plain.null_count() == cells.null_count() else cells
    if (
        cells.dtype.is_integer()
        and not cells.has_nulls()
        and np.abs(whole := as_numbers(cells, decimal)).max(initial=0) < 2**53
    ):
        return mix(whole.view(np.uint64))
    if cells.dtype.is_numeric():
        return mix(_number_bits(as_numbers(cells, decimal)))
    if is_declared_date(cells):
        return mix(_date_bits(as_dates(cells, None, has_time=True)))
    if is_declared_duration(cells):
        return mix(_number_bits(as_durations(cells)))
    return by_value(partial(_word_hashes, decimal), cells)


def _word_hashes(decimal: DecimalMark, cells: pl.Series) -> Hashes:
    if cells.dtype == pl.Boolean:
        return mix(_number_bits(as_numbers(cells, decimal)))
    words = as_words(cells).fill_null("")
    distinct = words.unique()
    return mix(_word_bits(distinct, decimal)).take(words.cast(pl.Enum(distinct)).to_physical().to_numpy())


def column_hashes(table: Table, names: Sequence[str], categories: Collection[str] = ()) -> list[Hashes]:
    """Hash the cells of these columns. It is quicker to know which of them hold `categories`."""
    hashed = partial(cell_hashes, decimal=table.reading.decimal)
    return [table.by_value(name, hashed) if name in categories else hashed(table.column(name)) for name in names]


def row_hashes(columns: Sequence[Hashes]) -> Hashes:
    """A hash for each row, whatever the order of its features. The last column is the label."""
    return mix(sum(columns[:-1], mix(columns[-1])))


def _number_bits(numbers: Numbers) -> Hashes:
    """Fractions are rounded to single precision, since programs differ in the last digits that they keep."""
    bits = numbers.view(np.uint64)
    is_whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**53)
    if is_whole.all():
        return bits
    rounded = (bits + (np.uint64(1) << _BITS_PAST_SINGLE >> np.uint64(1))) >> _BITS_PAST_SINGLE << _BITS_PAST_SINGLE
    return np.where(np.isnan(numbers), _MISSING, np.where(is_whole, bits, rounded))


def _date_bits(seconds: Numbers) -> Hashes:
    """Day and month count without their order, which only the schema will settle."""
    moments = np.nan_to_num(seconds).astype(np.int64)
    days = (moments // SECONDS_A_DAY).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    (year, month), day = np.divmod(months.astype(np.int64) + 12 * 1970, 12), (days - months).astype(np.int64)
    date = (year * 32 + np.minimum(month, day)) * 32 + np.maximum(month, day)
    return np.where(
        np.isnan(seconds), _MISSING, _DATE + (date * SECONDS_A_DAY + moments % SECONDS_A_DAY).astype(np.uint64)
    )


def _word_bits(words: pl.Series, decimal: DecimalMark) -> Hashes:
    keys = as_keys(words, "merge").fill_null("")
    flags = keys.replace_strict({"true": 1.0, "false": 0.0}, default=None, return_dtype=pl.Float64)
    bits = _number_bits(np.fmax(as_numbers(words, decimal), flags.to_numpy()))
    rest = np.flatnonzero((bits == _MISSING) & ~keys.is_in(["", *_NO_VALUE]).to_numpy())
    # It is slow to try each form of date, and none is without a digit.
    if len(timed := rest[words.gather(rest).str.contains(r"\d").to_numpy()]):
        seconds = as_dates(words.gather(timed), "day-first", has_time=True)
        if len(undated := np.flatnonzero(np.isnan(seconds))):
            seconds[undated] = as_dates(words.gather(timed[undated]), "month-first", has_time=True)
        bits[timed] = _date_bits(seconds)
        timed = timed[np.isnan(seconds)]
        bits[timed] = _number_bits(as_durations(words.gather(timed)))
    rest = rest[bits[rest] == _MISSING]
    bits[rest] = np.frombuffer(b"".join(hashlib.sha256(key.encode()).digest()[:8] for key in keys.gather(rest)), "<u8")
    return bits
