"""Parquet files, alone or in a folder. Only the wanted columns are read, and no cell is looked at."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from errbound.errors import InputError
from errbound.support.files import atomic_writer, open_to_write, scratch_folder, unreadable
from errbound.support.text import quoted
from errbound.tables.limits import check_width
from errbound.tables.nested import Named, reach, roots

PARQUET_MAGIC = b"PAR1"
_FIXED_OFFSET = re.compile(r"[+-][0-9]")
# Polars can list long decimals and intervals, but not read them.
_UNREAD = re.compile(r"Decimal\(precision=(39|[4-9][0-9])|'months': Int32, 'days': Int32, 'nanoseconds'")
# In a footer, the end of a column's entry that calls it a variant. The first byte numbers that field.
_VARIANT = re.compile(rb"[\x1c\x4c\x5c](?=\x0c\x20(\x13\x01)?\x00\x00\x00)")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"

# Otherwise Polars cannot even list the columns of a file that has a zone such as +05:30. Times are stored in UTC.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
# Nor of one that has intervals, as DuckDB writes.
os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
# Later versions look at the environment only when told to.
getattr(pl.Config, "reload_env_vars", tuple)()


@dataclass(frozen=True)
class ParquetFile:
    """`constants` are columns that the file lacks and its folders give, as year=2024 does.

    `reached` are columns that are taken out of its lists and structs as they are read. At the `unread` places are types
    that cannot be read, and pass for empty binary columns, which nothing may use.
    """

    source: Path | bytes
    name: str
    n_rows: int
    n_bytes: int
    types: Mapping[str, pl.DataType]
    constants: Mapping[str, str | None]
    reached: Mapping[str, pl.DataType] = field(default_factory=dict)
    unread: Sequence[int] = ()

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
        places = {column: place for place, column in enumerate(self.types) if place not in self.unread}
        stored = [places[column] for column in columns if column in places] or list(places.values())[:1]
        with _reading(self.name):
            scan = _scan(self.source)
            if len(stored) < len(self.types):
                # By position, because Polars reads a name such as ^a.*$ as a pattern.
                scan = scan.select(pl.nth(stored))
            frame = (scan if n_rows == self.n_rows else scan.slice(start, n_rows)).collect()
            if frame.height != n_rows or _size(self.source) != self.n_bytes:
                raise InputError(f"{self.name} changed while it was being read. Run this again once it is complete.")
        names = list(self.types)
        frame.columns = [names[place] for place in stored] if len(stored) < len(names) else names
        if frame.columns == list(columns):
            return frame
        return pl.DataFrame(
            [
                frame.get_column(column)
                if column in places
                else pl.repeat(self.constants.get(column), n_rows, dtype=self.schema[column], eager=True).alias(column)
                for column in columns
            ]
        )


def open_file(source: Path | bytes, name: str, folders: Sequence[str] = ()) -> ParquetFile:
    with _reading(name):
        try:
            schema = (scan := _scan(source)).collect_schema()
        except (pl.exceptions.ComputeError, pl.exceptions.PanicException):
            schema = (scan := _scan(source := _without_new_types(source))).collect_schema()
        unread = [place for place, kind in enumerate(schema.values()) if _UNREAD.search(str(kind))]
        types = {
            column: pl.Binary() if place in unread else _without_offset(kind)
            for place, (column, kind) in enumerate(schema.items())
        }
        check_width(len(types), name)
        n_rows, n_bytes = scan.select(pl.len()).collect().item(), _size(source)
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    constants = {key: None if value == _NULL_PARTITION else value for key, value in pairs if key not in types}
    return ParquetFile(source, name, n_rows, n_bytes, types, constants, unread=unread)


def _without_new_types(source: Path | bytes) -> bytes:
    """Hide from Polars what keeps it from opening a file at all. A variant is then a struct, and a list view a list."""
    content = source.read_bytes() if isinstance(source, Path) else source
    start = max(0, len(content) - 8 - int.from_bytes(content[-8:-4], "little"))
    # A reader passes over any key, and any field's number, that it does not know.
    footer = content[start:].replace(b"ARROW:schema", b"ARROW:unused")
    return content[:start] + _VARIANT.sub(lambda found: bytes([found[0][0] + 0x50]), footer)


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


def write_parquet(parts: Iterable[pl.DataFrame], path: str) -> None:
    """Write frames as one file. Polars cannot add to a file, so they wait on disk, and are then streamed into it."""
    with atomic_writer(path) as stream, scratch_folder(path) as folder:
        waiting: list[str] = []
        for part in parts:
            waiting.append(os.path.join(folder, f"{len(waiting)}.parquet"))
            with open_to_write(waiting[-1], "x") as file:
                part.write_parquet(file, compression="lz4", statistics=False)
        pl.scan_parquet(waiting, glob=False, hive_partitioning=False).sink_parquet(stream)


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
