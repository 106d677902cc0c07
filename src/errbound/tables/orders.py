"""Categories that have an order, such as grades: as the user states them, or as a column's type declares them."""

import csv
from collections.abc import Iterable, Mapping, Set
from typing import Any

import polars as pl

from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.frames import is_frame, series_from
from errbound.tables.schema import MAX_CATEGORIES, Orders
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_words

_EXAMPLE = "as in --order 'grade=low,mid,high' or, in Python, order={'grade': ['low', 'mid', 'high']}"


def read_orders(given: object) -> Orders:
    """Read orders from a mapping of columns to their levels, or from texts such as 'grade=low,mid,high'.

    >>> read_orders(['size=S, M,"L, tall"'])
    {'size': ('S', 'M', 'L, tall')}
    """
    if not isinstance(given, Iterable | None):
        raise InputError(f"Give each column's levels from the lowest to the highest, {_EXAMPLE}.")
    pairs = (
        given.items() if isinstance(given, Mapping) else map(_split, [given] if isinstance(given, str) else given or ())
    )
    orders: dict[str, tuple[str, ...]] = {}
    for name, levels in pairs:
        words = _words(levels) if isinstance(levels, Iterable) and not isinstance(levels, str | Set) else ()
        if not _can_be_levels(words):
            raise InputError(
                f"The order of {quoted(str(name))} needs a list of from 2 to {MAX_CATEGORIES} levels, all "
                f"different and none empty, from the lowest to the highest, {_EXAMPLE}."
            )
        if orders.setdefault(str(name), words) != words:
            raise InputError(f"Column {quoted(str(name))} was given two different orders. Keep one.")
    return orders


def declared_orders(data: Any, names: Iterable[str]) -> Orders:
    """The orders of a frame's ordered categoricals, or a schema's Enum columns, under these names for its columns."""
    kinds = data.values() if isinstance(data, Mapping) else getattr(data, "dtypes", ()) if is_frame(data) else ()
    found = {
        name: _words(kind.categories)
        for name, kind in zip(names, kinds, strict=False)
        if isinstance(kind, pl.Enum) or getattr(kind, "ordered", False)
    }
    return {name: levels for name, levels in found.items() if _can_be_levels(levels)}


def _split(text: object) -> tuple[str, list[str]]:
    name, _, levels = str(text).partition("=")
    try:
        return name.strip(), next(csv.reader([" ".join(levels.splitlines())], skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"The order of {quoted(name)} cannot be read: {error}. Write it {_EXAMPLE}.") from error


def _words(levels: Iterable[Any]) -> tuple[str, ...]:
    try:
        return tuple(as_words(series_from(list(levels))).fill_null(""))
    except UnicodeEncodeError as error:
        raise InputError(f"The level {error.object!a} has bytes that are not text. Write it in UTF-8.") from error


def _can_be_levels(words: tuple[str, ...]) -> bool:
    return 2 <= len(words) == len(set(words)) <= MAX_CATEGORIES and all(word_key(word, "merge") for word in words)
