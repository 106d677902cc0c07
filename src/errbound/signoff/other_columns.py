"""The columns of a test table that have no part in a request. They may still show that its rows are no fair sample."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import narwhals as nw
import numpy as np
import polars as pl

from errbound.errors import InputError
from errbound.support.arrays import Positions
from errbound.tables.frames import answers_from, raw_columns
from errbound.tables.nested import keys_of, reach, roots, unlisted
from errbound.tables.stream import Stream
from errbound.tables.table import Reading, Table
from errbound.tables.words import is_plain

Cells = pl.Series | list[Any]

# What a column holds is judged from so many rows at its start, and of a wider table only the first columns are.
_HEAD_ROWS, _MOST_HEADS, _DEEPEST_KEY = 200, 100, 4
_WORDS_AT_ONCE, _NUMBERS_AT_ONCE = 1 << 18, 1 << 21


class OtherColumns:
    """Columns by name, with nested keys as `doc.id`, over the first `n_rows`. One that cannot be read is not there.

    `are_numbers` has every stored column. `read` gives so many leading rows of one, in parts.
    """

    def __init__(
        self,
        are_numbers: Mapping[str, bool],
        read: Callable[[str, int], Iterator[Cells]],
        n_rows: int,
        taken: Collection[str],
        reading: Reading,
    ) -> None:
        self._are_numbers, self._read, self._taken = are_numbers, read, set(taken)
        self.n_rows, self.reading = n_rows, reading

    @classmethod
    def none(cls) -> Self:
        return cls({}, lambda *_: iter(()), 0, (), Reading())

    @classmethod
    def of_streams(cls, pieces: Sequence[Stream], taken: Collection[str]) -> Self:
        """Of Parquet, these are all that its files hold, whichever the stream has selected."""

        def read(name: str, n_rows: int) -> Iterator[Cells]:
            for piece in pieces:
                if n_rows <= 0:
                    return
                if not isinstance(piece.source, Table):
                    piece = Stream.of_files(piece.source, piece.name, piece.reading, [name])
                piece = replace(piece.select([name]), n_rows=min(n_rows, piece.n_rows))
                is_narrow = schema[name].is_numeric() or schema[name].is_temporal()
                for batch in piece.batches(_NUMBERS_AT_ONCE if is_narrow else _WORDS_AT_ONCE):
                    cells = batch.load().column(name)
                    yield _with_objects(cells) if piece.reading.format == "JSON Lines" else cells
                n_rows -= piece.n_rows

        first = pieces[0]
        schema = first.schema if isinstance(first.source, Table) else first.source[0].schema
        are_numbers = {name: kind.is_numeric() for name, kind in schema.items()}
        return cls(are_numbers, read, sum(piece.n_rows for piece in pieces), taken, first.reading)

    @classmethod
    def of_frame(cls, data: Any, taken: Collection[str]) -> Self:
        """The named levels of a pandas index count as columns, as does one of dates."""
        if getattr(data, "index", None) is not None and getattr(data.index, "inferred_type", "") == "datetime64":
            data = data.rename_axis(data.index.name or "index (dates)")
        if levels := [each for each in getattr(getattr(data, "index", None), "names", ()) if each is not None]:
            with suppress(ValueError):
                data = data.reset_index(levels)
        frame = nw.from_native(data)
        places = {str(name): place for place, name in enumerate(frame.columns)}

        def read(name: str, n_rows: int) -> Iterator[Cells]:
            yield from raw_columns(frame[:, [places[name]]].head(n_rows)).values()

        are_numbers = {str(name): kind.is_numeric() for name, kind in frame.schema.items()}
        return cls(are_numbers, read, len(frame), taken, Reading())

    def beside(self, other: "OtherColumns", places: pl.Series) -> "OtherColumns":
        """With the columns of another table, in which these are the `places` of this one's rows, or null."""
        added = {name: other._are_numbers.get(name, False) for name in other.names if name not in self._are_numbers}

        def read(name: str, n_rows: int) -> Iterator[Cells]:
            if name in added:
                yield pl.concat([cells for _, cells in other.parts(name)]).gather(places.head(n_rows))
            else:
                yield from self._read(name, n_rows)

        return OtherColumns({**self._are_numbers, **added}, read, len(places), self._taken, self.reading)

    @cached_property
    def heads(self) -> dict[str, pl.Series]:
        """The first cells of each column that is not declared to hold numbers."""
        found: dict[str, pl.Series] = {}
        for root in [name for name, is_number in self._are_numbers.items() if not is_number][:_MOST_HEADS]:
            with _if_readable():
                for cells in self._read(root, _HEAD_ROWS) if root not in self._taken else ():
                    found |= dict(_leaves(root, cells, _DEEPEST_KEY))
        return {name: cells for name, cells in list(found.items())[:_MOST_HEADS] if name not in self._taken}

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.heads, *(name for name in self._are_numbers if name not in self._taken)]))

    def parts(self, name: str, n_rows: int | None = None) -> Iterator[tuple[int, pl.Series]]:
        """The column a part at a time, each with the place of its first row, for as long as it can be read."""
        root, start = roots(name, self._are_numbers)[0], 0
        with _if_readable():
            for stored in self._read(root, n_rows or self.n_rows):
                cells = reach(name, {root: stored}, "")
                cells = answers_from([None] * len(stored) if cells is None else cells, name)
                if not is_plain(cells.dtype):
                    return
                yield start, cells
                start += len(cells)

    def at(self, name: str, places: Positions) -> Table | None:
        """A table of the one column at these rising places, unless some are out of reach."""
        parts = [
            cells.gather(within(places, start, len(cells))).cast(cells.dtype if cells.dtype.is_numeric() else pl.String)
            for start, cells in self.parts(name)
        ]
        if not parts or sum(map(len, parts)) < len(places):
            return None
        return Table(pl.concat([each.to_frame() for each in parts], how="vertical_relaxed"), reading=self.reading)


def within(places: Positions, start: int, n_rows: int) -> Positions:
    """Those of some rising places that fall in a part of a table, counted from its start."""
    return places[np.searchsorted(places, start) : np.searchsorted(places, start + n_rows)] - start


def _if_readable() -> suppress:
    """A column that no one asked for must never stop a run, whatever it holds and whichever library objects."""
    return suppress(Exception, pl.exceptions.PanicException)


def _with_objects(cells: pl.Series) -> Cells:
    """The reader keeps an object that no one named as its text."""
    if cells.dtype != pl.String or not (is_object := cells.str.contains(r'^\[*\{"')).any():
        return cells
    return [json.loads(cell) if is_nested else None for cell, is_nested in zip(cells, is_object, strict=True)]


def _leaves(name: str, cells: Cells, depth: int) -> Iterator[tuple[str, pl.Series]]:
    with suppress(InputError):
        cells = unlisted(cells, name, "")
        if not (keys := keys_of(cells)):
            if is_plain((leaf := answers_from(cells, name)).dtype):
                yield name, leaf
            return
        rows = list(cells)
        for key in keys[:_MOST_HEADS] if depth else ():
            inner = [row.get(key) if isinstance(row, dict) else None for row in rows]
            yield from _leaves(f"{name}.{key}", inner, depth - 1)
