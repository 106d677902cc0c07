"""The study file, format 1: what it holds, where it is kept, and its lock. docs/studies.md describes each field."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from filelock import FileLock, Timeout
from msgspec import Meta

from errbound.errors import InputError
from errbound.storage.file import checksum
from errbound.storage.profile import Count
from errbound.storage.provenance import Record, Word
from errbound.studies.fingerprint import Fingerprint
from errbound.support.files import PathLike, is_stream, unreadable, write_atomically
from errbound.support.progress import Progress
from errbound.support.text import quoted
from errbound.tables.split import unpacked

FORMAT = 1
ENDING = ".study.json"
_TABLE_ENDINGS = re.compile(r"(\.[A-Za-z][A-Za-z0-9]{0,7})?(\.(gz|bz2|xz|zst|zip))?$")


class RunRecord(Record, frozen=True, kw_only=True):
    """A run that judged, by the `hash` of all that it fixed beforehand. `showed_counts` is None until it has ended."""

    hash: str
    weight: Annotated[float, Meta(gt=0, le=1)]
    has_holdout: bool
    showed_counts: bool | None = None


class TableRecord(Record, frozen=True, kw_only=True):
    """What has been seen of one table. `open_rows` are packed positions, and are None until something is shown.

    `seeds` are the one that was asked for, and the one that was used. Of the open rows, the `early_rows` were opened
    for their time, and not by lot. Rows past `n_rows_split` were appended, and so were sealed by no lot. It `was_seen`
    if the study had to start again.
    """

    name: str
    fingerprint: Fingerprint
    seeds: tuple[Count, Count] | None = None
    derived_seed: Word | None = None
    open_rows: bytes | None = None
    early_rows: bytes | None = None
    n_rows_split: Count | None = None
    n_planned_runs: Annotated[int, Meta(ge=1)] | None = None
    runs: tuple[RunRecord, ...] = ()
    was_seen: bool = False


class _Content(Record, frozen=True, kw_only=True, tag="study", tag_field="kind"):
    format: int
    tables: tuple[TableRecord, ...]
    checksum: str = ""


class StudyFile:
    """The `tables` on record under one name, of which there is usually one. With no `path`, they are only in memory."""

    def __init__(self, path: PathLike | None) -> None:
        self.path = None if path is None else Path(path)
        self.name = "in memory" if path is None else quoted(os.fspath(path))
        self.tables: list[TableRecord] = []

    def read(self) -> None:
        if self.path is None:
            return
        if is_stream(self.path):
            raise InputError(f"{self.name} is no file, so it cannot keep a study. Name one, such as rows{ENDING}.")
        try:
            self.tables = _decoded(self.path.read_bytes(), self.name)
        except FileNotFoundError:
            self.tables = []
        except OSError as error:
            raise unreadable(self.path, error) from error

    def write(self) -> None:
        if self.path is None:
            return
        document = msgspec.to_builtins(_Content(format=FORMAT, tables=tuple(self.tables)))
        try:
            write_atomically(
                self.path, json.dumps(document | {"checksum": checksum(document)}, indent=1).encode() + b"\n"
            )
        except InputError as error:
            raise InputError(
                f"The study must record this command before it shows anything. {error} To go on elsewhere, copy the "
                "study there, if there is one, and name it with --study."
            ) from error

    @contextmanager
    def locked(self, progress: Progress) -> Iterator[None]:
        """Keep every other process out, after waiting for any that is in."""
        real = None if self.path is None else Path(os.path.realpath(self.path))
        # Where no lock can be made, no study can be written either.
        if real is None or not os.access(real.parent, os.W_OK):
            yield
            return
        lock = FileLock(real.with_name(f".{real.name}.lock"))
        while not lock.is_locked:
            try:
                lock.acquire(timeout=1)
            except Timeout:
                progress(f"Waiting for another run in the study {self.name}", 0, 1)
            except OSError as error:
                raise InputError(
                    f"Cannot lock the study {self.name}: {error.strerror}. Name another with --study."
                ) from error
        try:
            yield
        finally:
            # Removed while it is held, so a process that was waiting for it makes a new one.
            with suppress(OSError):
                os.unlink(lock.lock_file)
            lock.release()


def _decoded(content: bytes, name: str) -> list[TableRecord]:
    try:
        document = msgspec.convert(json.loads(content), dict[str, Any])
        if document.get("kind") == "study" and msgspec.convert(document.get("format"), int) > FORMAT:
            raise InputError(f"The study {name} is in format {document['format']}. Upgrade errbound.")
        if document.get("checksum") != checksum(document):
            raise ValueError("its checksum does not match")
        tables = msgspec.convert(document, _Content).tables
        for each in tables:
            for rows in filter(None, (each.open_rows, each.early_rows)):
                unpacked(rows, each.fingerprint.n_rows)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        cause = "it is not whole JSON" if isinstance(error, json.JSONDecodeError | UnicodeError) else str(error)
        raise InputError(
            f"{name} is damaged, or is not an errbound study: {cause}. There is no telling which rows have been "
            "seen, so restore it. If that cannot be done, move it away and go on with --assume unsteered."
        ) from error
    return list(tables)


def study_path(table: PathLike) -> Path:
    """Name a table's study: beside it or, for a pipe or a folder that cannot be written, in the current folder."""
    if os.fspath(table) == "-" or (is_stream(table) and not os.path.isdir(table)):
        return Path(f"stdin{ENDING}")
    path = Path(table) if Path(table).name not in ("", "..") else Path(table).resolve()
    beside = path.with_name((_TABLE_ENDINGS.sub("", path.name, count=1) or path.name) + ENDING)
    return beside if os.access(beside.parent, os.W_OK) else Path(beside.name)


def studies_near(table: PathLike) -> list[Path]:
    """Find the studies that may be this table's, under an earlier name: those in its folder, and in the current one."""
    folders = (Path(table).parent, Path(os.path.realpath(table)).parent, Path())
    return [path for folder in folders for path in sorted(folder.glob(f"*{ENDING}"))]
