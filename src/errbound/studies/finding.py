"""Finding a table's study, and holding it for as long as a command takes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.studies.file import StudyFile, TableRecord, studies_near, study_path
from errbound.studies.fingerprint import TableInHand
from errbound.studies.ledger import Ledger, Terms
from errbound.support.files import PathLike
from errbound.support.progress import Progress
from errbound.tables.split import packed


class Sought(NamedTuple):
    """A table, its `name`, the file that would keep a new study of it, and the `others` that may hold an old one."""

    table: TableInHand
    name: str
    home: StudyFile
    others: Sequence[StudyFile] = ()


class _Found(NamedTuple):
    """Where the table is on record, or else where some of its rows are, in another order or among others."""

    own: tuple[StudyFile, int] | None
    sharing: Sequence[tuple[StudyFile, int]]


def sought_in_files(tables: Sequence[tuple[PathLike, TableInHand]], named: PathLike | None) -> list[Sought]:
    """Say where to look for each table's study: in the file that is `named`, or else beside the table."""
    files: dict[str, StudyFile] = {}

    def file(path: PathLike) -> StudyFile:
        return files.setdefault(os.path.realpath(path), StudyFile(path))

    return [
        Sought(
            table,
            Path(path).name,
            file(named or study_path(path)),
            [] if named else list(map(file, studies_near(path))),
        )
        for path, table in tables
    ]


@contextmanager
def open_ledger(tables: Sequence[Sought], terms: Terms, progress: Progress) -> Iterator[Ledger]:
    """Lock the study of a table, or those of a training and a test table, and give the ledger of the last."""
    if len(tables) > 1 and tables[1].table.starts_with(tables[0].table.fingerprint):
        raise InputError(
            "The --test table starts with the very rows that are to be learned from. Give only fresh ones."
        )
    wanted: set[StudyFile] = set()
    while True:
        with ExitStack() as locks:
            for file in sorted(wanted, key=lambda each: os.path.realpath(each.path or "")):
                locks.enter_context(file.locked(progress))
            found = _find_all(tables)
            needed = {file for each in found for file, _ in [*filter(None, [each.own]), *each.sharing]}
            needed |= {sought.home for sought, each in zip(tables, found, strict=True) if each.own is None}
            # Which files to lock is known only once they are read, and they may change until they are locked.
            if needed <= wanted:
                training = _ledger(tables[0], found[0], Terms(is_unsteered=True), None) if len(tables) > 1 else None
                ledger = _ledger(tables[-1], found[-1], terms, training)
                ledger.check_terms()
                yield ledger
                return
        wanted |= needed


def _find_all(tables: Sequence[Sought]) -> list[_Found]:
    damaged: dict[StudyFile, InputError] = {}
    for file in dict.fromkeys(file for each in tables for file in (each.home, *each.others)):
        try:
            file.read()
        except InputError as error:
            damaged[file], file.tables = error, []
    return [_find(each, damaged) for each in tables]


def _find(sought: Sought, damaged: dict[StudyFile, InputError]) -> _Found:
    table, name, home, others = sought
    if home in damaged:
        raise damaged[home]
    records = {(file, place): each for file in (home, *others) for place, each in enumerate(file.tables)}
    if same := [where for where, each in records.items() if table.starts_with(each.fingerprint)]:
        # Of several, as when a study was copied, the one that has seen most stands.
        return _Found(max(same, key=lambda where: (records[where].fingerprint.n_rows, len(records[where].runs))), ())
    for file in others:
        if file in damaged:
            raise damaged[file]
    return _Found(
        None,
        [
            where
            for where, each in records.items()
            if (each.open_rows is not None or each.runs)
            and table.shares_rows_with(each.fingerprint, has_its_name=where[0] is home and each.name == name)
        ],
    )


def _ledger(sought: Sought, found: _Found, terms: Terms, training: Ledger | None) -> Ledger:
    file, place = found.own or (sought.home, None)

    def save(record: TableRecord) -> None:
        nonlocal place
        # Their sealed rows may be among those that are now to be seen.
        for other, at in found.sharing:
            _put(other, at, amend(other.tables[at], open_rows=_all_of(other.tables[at])))
        _put(file, place := len(file.tables) if place is None else place, record)

    if place is None:
        record = TableRecord(name=sought.name, fingerprint=sought.table.fingerprint)
    else:
        record = file.tables[place]
    ledger = Ledger(record, save, found.sharing[0][0].name if found.sharing else file.name, terms, training)
    if found.sharing:
        ledger.start_again(
            "Many of these rows have been seen before, in a table that has since been sorted, filtered or edited"
        )
        ledger.name = file.name
    elif record.fingerprint.n_rows < sought.table.n_rows:
        # New rows join the sealed ones. But once those have judged, they are spent, and the new rows start afresh.
        spent = {"open_rows": _all_of(record), "runs": (), "n_planned_runs": None} if record.runs else {}
        ledger.record = amend(record, fingerprint=sought.table.fingerprint, **spent)
    return ledger


def _all_of(record: TableRecord) -> bytes:
    return packed(np.arange(record.fingerprint.n_rows))


def _put(file: StudyFile, place: int, record: TableRecord) -> None:
    """Write a record, unless it is there already, so that a study which is read-only still allows all that is free."""
    if file.tables[place : place + 1] != [record]:
        file.tables[place : place + 1] = [record]
        file.write()
