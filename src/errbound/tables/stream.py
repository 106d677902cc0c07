"""A table as a series of batches, so that counting its rows takes bounded memory and can be shared out."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Self

import polars as pl

from errbound.tables.limits import check_fits_in_memory
from errbound.tables.numbers import widened
from errbound.tables.parquet import ParquetFile
from errbound.tables.table import Reading, Table, require_columns
from errbound.tables.words import MIXED

# A batch is a whole number of blocks, wherever files begin and end. Saved digests depend on it, so it can never change.
BLOCK_ROWS = 1 << 14
BATCH_CELLS = 1 << 22
_MOST_BATCHES_HELD = 8


@dataclass(frozen=True)
class Origin:
    """The stored column behind one of a stream's, and what is done to its cells."""

    name: str
    convert: Callable[[pl.Series], pl.Series] = pl.Series.clone

    def after(self, earlier: "Origin | None") -> "Origin":
        """Go back to the stored column, where this one's was itself made from another."""
        return self if earlier is None else Origin(earlier.name, partial(_in_turn, earlier.convert, self.convert))


def _in_turn(
    first: Callable[[pl.Series], pl.Series], then: Callable[[pl.Series], pl.Series], cells: pl.Series
) -> pl.Series:
    return then(first(cells))


@dataclass(frozen=True)
class _Extract:
    file: ParquetFile
    start: int
    n_rows: int


@dataclass(frozen=True)
class Batch:
    """Rows from `start` on. From Parquet it holds only where they are, and so is cheap to send to a worker."""

    start: int
    n_rows: int
    source: Table | tuple[_Extract, ...]
    schema: Mapping[str, pl.DataType]
    name: str
    reading: Reading
    origins: Mapping[str, Origin]

    def load(self) -> Table:
        if isinstance(self.source, Table):
            return self.source
        frames = [self._conformed(each) for each in self.source]
        return Table(frames[0] if len(frames) == 1 else pl.concat(frames), self.name, self.reading)

    def _conformed(self, extract: _Extract) -> pl.DataFrame:
        origins = {name: self.origins.get(name) or Origin(name) for name in self.schema}
        frame = extract.file.read(extract.start, extract.n_rows, [origin.name for origin in origins.values()])
        if not self.origins and frame.dtypes == list(self.schema.values()):
            return frame
        return pl.DataFrame(
            [
                self._in_common_type(origin.convert(cells).alias(name))
                for (name, origin), cells in zip(origins.items(), frame.iter_columns(), strict=True)
            ]
        )

    def _in_common_type(self, cells: pl.Series) -> pl.Series:
        if (kind := self.schema[cells.name]) == MIXED:
            return pl.Series(cells.name, dtype=kind).clear(len(cells))
        is_narrower = cells.dtype.is_float() and cells.dtype != kind and not self.reading.floats_by_bits
        return (widened(cells) if is_narrower else cells).cast(kind)


@dataclass(frozen=True)
class Stream:
    source: Table | tuple[ParquetFile, ...]
    schema: Mapping[str, pl.DataType]
    n_rows: int
    name: str
    reading: Reading
    origins: Mapping[str, Origin] = field(default_factory=dict)

    @classmethod
    def of_table(cls, table: Table) -> Self:
        return cls(table, dict(table.frame.schema), table.n_rows, table.name, table.reading)

    @classmethod
    def of_files(cls, files: Sequence[ParquetFile], name: str, reading: Reading, columns: Sequence[str] | None) -> Self:
        files = [file for file in files if file.n_rows] or files[:1]
        schemas = [file.schema for file in files]
        for file, schema in zip(files, schemas, strict=True):
            require_columns(columns or schemas[0], list(schema), file.name if len(files) > 1 else name)
            require_columns(() if columns else schema, list(schemas[0]), files[0].name)
        common = {
            column: _common_type([schema[column] for schema in schemas])
            for column in dict.fromkeys(columns or schemas[0])
        }
        return cls(tuple(files), common, sum(file.n_rows for file in files), name, reading)

    @property
    def column_names(self) -> list[str]:
        return list(self.schema)

    def select(self, columns: Sequence[str]) -> Self:
        require_columns(columns, self.column_names, self.name)
        schema, source = {column: self.schema[column] for column in columns}, self.source
        if isinstance(source, Table) and (source.uncalculated or list(schema) != source.column_names):
            frame = pl.DataFrame([source.column(column) for column in schema])
            source = replace(source, frame=frame, uncalculated=frozenset())
        return replace(self, source=source, schema=schema)

    def adapted(self, origins: Mapping[str, Origin], reading: Reading) -> Self:
        """These columns alone, each under a new name and read in this way."""
        if isinstance(table := self.source, Table):
            columns = [each.convert(table.column(each.name)).alias(name) for name, each in origins.items()]
            # With no column, a frame would forget how many rows it has.
            return self.of_table(
                replace(table, frame=pl.DataFrame(columns) if columns else table.frame, reading=reading)
            )
        schema = {name: each.convert(pl.Series(dtype=self.schema[each.name])).dtype for name, each in origins.items()}
        origins = {name: each.after(self.origins.get(each.name)) for name, each in origins.items()}
        return replace(self, schema=schema or self.schema, reading=reading, origins=origins)

    def leading_cells(self, column: str) -> pl.Series:
        """A column's cells, as far as they are in memory or fit in one batch."""
        alone = self.select([column])
        return (alone.source if isinstance(alone.source, Table) else alone.batches()[0].load()).column(column)

    def batches(self, n_rows: int | None = None) -> list[Batch]:
        """Batches of this many rows, or of as many whole blocks as make a few million cells."""
        size = n_rows or self.batch_rows
        return self._batches([(start, min(size, self.n_rows - start)) for start in range(0, self.n_rows, size)])

    def rows(self, start: int, stop: int) -> Table:
        """Read one or more rows into memory."""
        return self._batches([(start, stop - start)])[0].load()

    def _batches(self, spans: Sequence[tuple[int, int]]) -> list[Batch]:
        if isinstance(table := self.source, Table):
            return [self._batch(start, n, table.slice(start, n)) for start, n in spans]
        starts = [0, *accumulate(file.n_rows for file in table)]

        def extracts(start: int, stop: int) -> tuple[_Extract, ...]:
            places = range(bisect_right(starts, start) - 1, bisect_right(starts, stop - 1))
            ends = ((place, max(start, starts[place]), min(stop, starts[place + 1])) for place in places)
            return tuple(_Extract(table[place], first - starts[place], end - first) for place, first, end in ends)

        return [self._batch(start, n, extracts(start, start + n)) for start, n in spans]

    @property
    def batch_rows(self) -> int:
        return BLOCK_ROWS * max(1, BATCH_CELLS // BLOCK_ROWS // max(2, len(self.schema)))

    def held(self) -> Self:
        """Return the same rows, from memory if they are few enough, for a caller that will go over them again."""
        is_small = 0 < self.n_rows * len(self.schema) <= _MOST_BATCHES_HELD * BATCH_CELLS
        return self.of_table(self.collect()) if is_small else self

    def collect(self) -> Table:
        if isinstance(self.source, Table):
            return self.source
        check_fits_in_memory(self.n_rows, len(self.schema), self.name)
        return self.rows(0, self.n_rows)

    def _batch(self, start: int, n_rows: int, source: Table | tuple[_Extract, ...]) -> Batch:
        return Batch(start, n_rows, source, self.schema, self.name, self.reading, self.origins)


def _common_type(kinds: list[pl.DataType]) -> pl.DataType:
    """Writers that type each file by itself give a column whole numbers in one, and decimals or nothing in another."""
    if len(kinds) == 1:
        return kinds[0]
    distinct = [kind for kind in dict.fromkeys(kinds) if kind != pl.Null] or kinds[:1]
    if len(distinct) == 1:
        return distinct[0]
    if all(kind.is_integer() or kind.is_float() for kind in distinct):
        return pl.concat([pl.DataFrame(schema={"": kind}) for kind in distinct], how="vertical_relaxed").dtypes[0]
    return pl.String() if all(kind in (pl.String, pl.Categorical, pl.Enum) for kind in distinct) else MIXED
