"""Named columns among lists and objects: `doc.answer` reaches a key, and a list of one answer is that answer."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeGuard, TypeVar, cast

import numpy as np
import polars as pl

from errbound.errors import InputError
from errbound.support.text import listed, quoted, suggestion
from errbound.tables.table import require_columns

# A column of a declared type, or of Python's values, whose shape may differ from row to row.
Column = TypeVar("Column", bound=pl.Series | list[Any])

# Names are suggested from this many rows, down to this depth. Any row and any depth can be reached.
SUGGESTING_ROWS, _SUGGESTING_DEPTH = 100, 8


@dataclass(frozen=True)
class Named:
    """The columns that must hold one value in each row. If the table `may_lack` some, those are passed over."""

    names: Sequence[str] = ()
    may_lack: bool = False

    def pick(self, columns: Mapping[str, Column], table_name: str) -> dict[str, Column]:
        found = {name: cells for name in self.names if (cells := reach(name, columns, table_name)) is not None}
        self.require(found, [columns], table_name)
        return found

    def require(self, found: Collection[str], parts: Sequence[Mapping[str, Column]], table_name: str) -> None:
        """Refuse a name that was not found, and suggest those that exist in any part of the table."""
        for name in () if self.may_lack else (name for name in self.names if name not in found):
            columns = [each for part in parts for each in part.items()]
            inner = {each: key for key, cells in columns for each in _inner_names(key, cells[:SUGGESTING_ROWS])}
            if near := [each for each, key in inner.items() if name.startswith(f"{key}.")]:
                raise InputError(f"There is no column {quoted(name)} in {table_name}. {suggestion(name, near)}")
            require_columns([name], list({**dict(columns), **inner}), table_name)


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    """Whether it is a list or an array. A tuple is not: it is one key of several parts, such as site and patient."""
    return isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def roots(name: str, keys: Collection[str]) -> list[str]:
    """The keys that a name may lead through, longest first, since a key may have dots of its own.

    >>> roots("a.b.c", ["a", "b", "a.b"]), roots("a.b", ["a", "a.b"])
    (['a.b', 'a'], ['a.b'])
    """
    if name in keys:
        return [name]
    return sorted((key for key in keys if name.startswith(f"{key}.")), key=len, reverse=True)


def reach(name: str, columns: Mapping[str, Column], table_name: str, above: str = "") -> Column | None:
    """One value for each row, missing where a row lacks the key. None if no row has it."""
    for key in roots(name, columns):
        cells = unlisted(columns[key], above + key, table_name)
        keys = keys_of(cells)
        if key == name and keys:
            raise InputError(
                f"Column {quoted(above + key)} of {table_name} holds objects, with the keys {listed(keys)}. "
                f"Name one, as in {quoted(f'{above}{key}.{keys[0]}')}."
            )
        if key == name:
            return cells
        rest = name[len(key) + 1 :]
        fields = {each: _field(cells, each) for each in roots(rest, keys)}
        if (found := reach(rest, fields, table_name, f"{above}{key}.")) is not None:
            return found
    return None


def unlisted(cells: Column, name: str, table_name: str) -> Column:
    """Each list of one as its item, at any depth, and each empty list as a missing cell."""

    def several(n_items: object) -> InputError:
        return InputError(
            f"Column {quoted(name)} of {table_name} holds a list of {n_items} values, where one is needed. "
            "Write the one that counts in a column of its own, chosen by a rule that was fixed in advance."
        )

    def item(value: Any) -> Any:
        while is_list(value):
            if len(value) > 1:
                raise several(len(value))
            value = value[0] if len(value) else None
        return None if isinstance(value, dict) and not value else value

    items: Any = cells
    if isinstance(cells, list):
        items = [item(value) for value in cells]
    while isinstance(items, pl.Series) and isinstance(items.dtype, pl.List | pl.Array):
        # Polars reads a name such as ^a.*$ as a pattern.
        lists = (items.alias("").arr.to_list() if items.dtype == pl.Array else items.alias("")).list
        if (lists.len() > 1).any():
            raise several(lists.len().max())
        items = lists.first()
    return cast(Column, items)


def keys_of(cells: pl.Series | list[Any]) -> list[str]:
    """The keys of a column's objects, if it holds any."""
    if isinstance(cells, pl.Series):
        return [field.name for field in cells.dtype.fields] if isinstance(cells.dtype, pl.Struct) else []
    return list(dict.fromkeys(str(key) for value in cells if isinstance(value, dict) for key in value))


def _field(cells: Column, key: str) -> Column:
    if isinstance(cells, pl.Series):
        return cast(Column, cells.struct.unnest().get_column(key))
    objects = (value if isinstance(value, dict) else {} for value in cells)
    return cast(Column, [next((each[own] for own in each if str(own) == key), None) for each in objects])


def _inner_names(name: str, cells: pl.Series | list[Any], depth: int = _SUGGESTING_DEPTH) -> Iterator[str]:
    # Nothing can be reached through a list of several.
    with suppress(InputError):
        cells = unlisted(cells, name, "")
        for key in keys_of(cells) if depth else ():
            yield from list(_inner_names(f"{name}.{key}", _field(cells, key), depth - 1)) or [f"{name}.{key}"]
