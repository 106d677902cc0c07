"""Special values: codes in a column of numbers, such as -9 for "no record", which are on no scale.

In parsed rows each is a NaN, so that no comparison, mean or weight can take it for a number. Its last bits say which.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from errbound.errors import InputError
from errbound.support.arrays import Mask, Numbers
from errbound.support.text import number_text, quoted

Specials = Mapping[str, tuple[float, ...]]

MOST_SPECIALS = 12
_EXAMPLE = "as in --special 'months=-7,-9' or, in Python, special={'months': [-7, -9]}"
_PLAIN_NAN = 0x7FF8 << 48
# A heap has this many rows and this share of them, and as many other values lie beside it.
_FEWEST_IN_HEAP, _SHARE_IN_HEAP, _FEWEST_OTHERS = 5, 0.005, 5
# Nines are a code if the next value is under this share of them, and other negative codes are no more than so many.
_GAP_BELOW_NINES, _MOST_NEGATIVE_CODES = 0.75, 3


def read_specials(given: object) -> Specials:
    """Read special values from a mapping of columns to them, or from texts.

    >>> read_specials(["months=-9, -7", "months=999"])
    {'months': (-9.0, -7.0, 999.0)}
    """
    if isinstance(given, Mapping):
        pairs = [(str(name), own if isinstance(own, Iterable) else [own]) for name, own in given.items()]
    else:
        texts = (
            given if isinstance(given, Iterable) and not isinstance(given, str) else [] if given is None else [given]
        )
        pairs = [(name.strip(), own) for name, _, own in (str(text).rpartition("=") for text in texts)]
    found: dict[str, tuple[float, ...]] = {}
    for name, own in pairs:
        try:
            values = {float(str(each)) + 0.0 for each in (own.split(",") if isinstance(own, str) else own)}
        except ValueError:
            values = set()
        found[name] = tuple(sorted({*found.get(name, ()), *values}))
        if not (name and values and all(map(math.isfinite, values)) and len(found[name]) <= MOST_SPECIALS):
            raise InputError(f"Name a column and from 1 to {MOST_SPECIALS} numbers that are codes in it, {_EXAMPLE}.")
    return found


def marks(n_specials: int) -> Numbers:
    """Give the NaN that stands for each of so many special values."""
    return (np.arange(1, n_specials + 1, dtype=np.uint64) + np.uint64(_PLAIN_NAN)).view(np.float64)


def marked(numbers: Numbers, specials: Sequence[float]) -> Numbers:
    """Put each special value's mark in its place."""
    if not specials:
        return numbers
    # A NaN from a file may have any last bits.
    cells = np.where(np.isnan(numbers), np.nan, numbers)
    for special, mark in zip(specials, marks(len(specials)), strict=True):
        cells[numbers == special] = mark
    return cells


def is_marked(cells: Numbers, place: int) -> Mask:
    """Say which cells hold the special value at this place."""
    found: Mask = cells.view(np.uint64) == _PLAIN_NAN + place + 1
    return found


def unmarked(cells: Numbers, specials: Sequence[float]) -> Numbers:
    """Put the special values back."""
    for place, special in enumerate(specials):
        cells = np.where(is_marked(cells, place), special, cells)
    return cells


def heap_note(name: str, numbers: Numbers) -> str | None:
    """Suggest --special for a heap of rows at nines far from the rest, or at a few negative values below a count."""
    values, counts = np.unique(numbers, return_counts=True)
    if len(values) <= _FEWEST_OTHERS:
        return None
    is_heap = counts >= max(_FEWEST_IN_HEAP, _SHARE_IN_HEAP * len(numbers))
    is_heap &= values == values.round()
    negative = np.flatnonzero(values < 0)
    found: set[int] = set()
    if 0 < len(negative) <= min(_MOST_NEGATIVE_CODES, len(values) - _FEWEST_OTHERS) and is_heap[negative].all():
        last = negative[-1]
        # A scale that merely goes on below 0 leaves no gap there, and has no more rows than just above.
        if values[last] < -1 or counts[last] > 2 * counts[last + 1 : last + 4].max():
            found = set(negative.tolist())
    for end, beside in ((0, 1), (-1, -2)):
        is_nines = abs(values[end]) >= 99 and set(number_text(abs(values[end]))) == {"9"}
        if is_heap[end] and is_nines and values[beside] / values[end] < _GAP_BELOW_NINES:
            found.add(end % len(values))
    if not found:
        return None
    codes = ",".join(number_text(values[place]) for place in sorted(found))
    return (
        f"Column {quoted(name)} has a heap of rows at {codes}, apart from the rest. If that is a code and no amount, "
        f"take it off the scale with --special {quoted(f'{name}={codes}')} (special= in Python)."
    )
