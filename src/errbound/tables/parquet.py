"""Parquet files, alone or in a folder. Only the wanted columns are read, and no cell is looked at."""

import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from errbound.errors import InputError
from errbound.support.files import unreadable
from errbound.support.text import quoted
from errbound.tables.limits import check_width
from errbound.tables.nested import Named, reach, roots

PARQUET_MAGIC = b"PAR1"
_FIXED_OFFSET = re.compile(r"[+-][0-9]")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"

# Otherwise Polars cannot even list the columns of a file that has a zone such as +05:30. Times are stored in UTC.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


@dataclass(frozen=True)
class ParquetFile:
    """`constants` are columns that the file lacks and its folders give, as year=2024 does.

    `reached` are columns that are taken out of its lists and structs as they are read.
    """

    source: Path | bytes
    name: str
    n_rows: int
    n_bytes: int
    types: Mapping[str, pl.DataType]
    constants: Mapping[str, str | None]
    reached: Mapping[str, pl.DataType] = field(default_factory=dict)

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {**self.types, **dict.fromkeys(self.constants, pl.String()), **self.reached}

    def renamed(self, names: Mapping[str, str]) -> "ParquetFile":
        types = {names.get(column, column): kind for column, kind in self.types.items()}
        return replace(self, types=types, constants={names.get(key, key): own for key, own in self.constants.items()})

    def read(self, start: int, n_rows: int, columns: Sequence[str]) -> pl.DataFrame:
        if not any(column in self.reached for column in columns):
            return self._stored(start, n_rows, columns)
        sources = dict.fromkeys(key for column in columns for key in roots(column, [*self.types, *self.constants]))
        stored = self._stored(start, n_rows, list(sources)).to_dict()
        found = {column: reach(column, stored, self.name) for column in columns}
        return pl.DataFrame(
            {column: pl.Series([None] * n_rows) if cells is None else cells for column, cells in found.items()}
        )

    def _stored(self, start: int, n_rows: int, columns: Sequence[str]) -> pl.DataFrame:
        places = {column: place for place, column in enumerate(self.types)}
        stored = [places[column] for column in columns if column in places] or [0]
        with _reading(self.name):
            scan = _scan(self.source)
            if len(stored) < len(places):
                # By position, because Polars reads a name such as ^a.*$ as a pattern.
                scan = scan.select(pl.nth(stored))
            frame = (scan if n_rows == self.n_rows else scan.slice(start, n_rows)).collect()
            if frame.height != n_rows or _size(self.source) != self.n_bytes:
                raise InputError(f"{self.name} changed while it was being read. Run this again once it is complete.")
        names = list(places)
        frame.columns = [names[place] for place in stored] if len(stored) < len(places) else names
        if frame.columns == list(columns):
            return frame
        return pl.DataFrame(
            frame.get_column(column)
            if column in places
            else pl.repeat(self.constants[column], n_rows, dtype=pl.String, eager=True).alias(column)
            for column in columns
        )


def open_file(source: Path | bytes, name: str, folders: Sequence[str] = ()) -> ParquetFile:
    with _reading(name):
        scan = _scan(source)
        types = {column: _without_offset(kind) for column, kind in scan.collect_schema().items()}
        check_width(len(types), name)
        n_rows, n_bytes = scan.select(pl.len()).collect().item(), _size(source)
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    constants = {key: None if value == _NULL_PARTITION else value for key, value in pairs if key not in types}
    return ParquetFile(source, name, n_rows, n_bytes, types, constants)


def _without_offset(kind: pl.DataType) -> pl.DataType:
    if isinstance(kind, pl.Datetime) and _FIXED_OFFSET.match(kind.time_zone or ""):
        return pl.Datetime(kind.time_unit, "UTC")
    return kind


def open_folder(folder: Path, name: str) -> list[ParquetFile]:
    """Every file in and below a folder. Saved splits depend on their order, so it can never change."""
    found = sorted(_files(folder, ()), key=lambda path: [_by_number(part) for part in path.relative_to(folder).parts])
    if not found:
        raise InputError(f"The folder {name} holds no Parquet files. Give one table, or a folder of Parquet files.")
    return [
        open_file(path.absolute(), quoted(os.fspath(path)), path.relative_to(folder).parts[:-1])
        for path in _each_once(found)
    ]


def with_named(files: Sequence[ParquetFile], named: Named, name: str) -> list[ParquetFile]:
    """The same files, with the named columns reached. Where a file's struct lacks a key, its cells are missing."""
    blanks = [{column: pl.Series(dtype=kind) for column, kind in file.schema.items()} for file in files]
    found = [replace(named, may_lack=True).pick(blank, name) for blank in blanks]
    present = dict.fromkeys(column for each in found for column in each)
    named.require(present, blanks, name)
    reaching = []
    for file, own in zip(files, found, strict=True):
        inner = [each for each in present if roots(each, file.types) and file.schema.get(each, pl.Struct).is_nested()]
        reaching.append(replace(file, reached={each: own[each].dtype if each in own else pl.Null() for each in inner}))
    return reaching


def _files(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    try:
        if folder.resolve() in above:
            raise InputError(f"{quoted(os.fspath(folder))} links back to a folder above it. Remove the link.")
        for path in folder.iterdir():
            if path.name in ("_delta_log", ".hoodie"):
                raise InputError(
                    f"{quoted(os.fspath(folder))} is a versioned table, whose files include deleted and replaced rows. "
                    "Export the current version as plain Parquet."
                )
            # Writers mark their logs, checksums and unfinished work so.
            if path.name.startswith((".", "_")) and "=" not in path.name:
                continue
            if path.is_dir():
                yield from _files(path, (*above, folder.resolve()))
            elif path.is_file() and _starts_as_parquet(path):
                yield path
            else:
                raise InputError(
                    f"{quoted(os.fspath(path))} is not a Parquet file, and a folder may hold nothing else. "
                    "Move it, start its name with _ to have it skipped, or give one table's name."
                )
    except OSError as error:
        raise unreadable(error.filename or folder, error) from error


def _each_once(paths: list[Path]) -> list[Path]:
    first_names: dict[Path, Path] = {}
    for path in paths:
        if (first := first_names.setdefault(path.resolve(), path)) != path:
            raise InputError(
                f"{quoted(os.fspath(path))} and {quoted(os.fspath(first))} are one file, whose rows would count twice. "
                "Remove the link."
            )
    return paths


def _by_number(name: str) -> tuple[list[str | int], str]:
    """part-2 comes before part-10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", name))], name


def _starts_as_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC


def _scan(source: Path | bytes) -> pl.LazyFrame:
    opened = source if isinstance(source, Path) else io.BytesIO(source)
    return pl.scan_parquet(opened, glob=False, hive_partitioning=False)


def _size(source: Path | bytes) -> int:
    return source.stat().st_size if isinstance(source, Path) else len(source)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{name} is not there. On a cluster, each worker must see it under the same path.") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"The Parquet data in {name} is damaged or cut short. Get a new copy.") from error
