"""A column of true values or predictions that must hold numbers."""

import numpy as np
import polars as pl

from errbound.errors import InputError
from errbound.support.arrays import Numbers
from errbound.support.text import listed, quoted
from errbound.tables.numbers import as_numbers, unparsed
from errbound.tables.table import Table
from errbound.tables.words import as_words, check_plain

# Sums of squares of larger numbers overflow.
_LARGEST = 1e100


def read_numbers(table: Table, name: str, *, is_truth: bool) -> Numbers:
    """Read numbers, with NaN for an empty cell. Text is refused, and so is a true value that is infinite."""
    cells = table.column(name)
    check_plain(name, cells.dtype)
    if cells.dtype == pl.Duration:
        raise InputError(f"Column {quoted(name)} holds durations. Give them as numbers of seconds, minutes or days.")
    values = as_numbers(cells.cast(str) if cells.dtype.is_temporal() else cells, table.reading.decimal, infinity=np.inf)
    if words := unparsed(cells, values).unique(maintain_order=True).head(3).to_list():
        raise InputError(
            f"Column {quoted(name)} must hold numbers, but it has {listed(words)}. Write each as a plain number, or "
            "leave the cell empty."
        )
    if is_truth and len(huge := np.flatnonzero(np.abs(values) > _LARGEST)):
        raise InputError(
            f"Column {quoted(name)} holds {listed(as_words(cells.gather(huge[:3])).unique())}, and no prediction can "
            "come near a value that is infinite, or all but. Give such rows a finite one, or leave the cell empty."
        )
    return values


def narrowest_interval(values: Numbers, weights: Numbers, share: float) -> tuple[float, float]:
    """Find the ends of the narrowest interval that holds this share of the weight.

    >>> narrowest_interval(np.array([1.0, 5, 6, 7, 20]), np.ones(5), 0.6)
    (5.0, 7.0)
    """
    order = np.argsort(values)
    rising, up_to = values[order], weights[order].cumsum()
    ends = np.searchsorted(up_to, up_to - weights[order] + (share - 1e-12) * up_to[-1]).clip(np.arange(len(order)))
    start = int((rising[ends[ends < len(order)]] - rising[ends < len(order)]).argmin())
    return float(rising[start]), float(rising[ends[start]])
