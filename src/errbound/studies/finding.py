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

# Fewer rows than this, and than a tenth of the table, are too few to be worth giving up the sealed ones for.
_FEWEST_TO_START_AFRESH = 100
_SEEN = "Many of these rows have been seen before, in a table that has since been sorted, filtered, joined or edited"
_PERHAPS_SEEN = (
    "These rows cannot be told from those that have been seen before under this name (if all are new, save them under "
    "another)"
)


class Sought(NamedTuple):
    """A table, its `name`, the file that would keep a new study of it, and the `others` that may hold an old one."""

    table: TableInHand
    name: str
    home: StudyFile
    others: Sequence[StudyFile] = ()


class _Found(NamedTuple):
    """Where the table is on record, and where else some of its rows are, in another order or among others."""

    own: tuple[StudyFile, int] | None
    sharing: Sequence[tuple[StudyFile, int]]
    is_sure: bool = True


def sought_in_files(tables: Sequence[tuple[PathLike, TableInHand]], named: PathLike | None) -> list[Sought]:
    """Say where to look for each table's study: in the file that is `named`, or beside the table, and in those near."""
    files: dict[str, StudyFile] = {}

    def file(path: PathLike) -> StudyFile:
        return files.setdefault(os.path.realpath(path), StudyFile(path))

    return [
        Sought(
            table,
            Path(path).name,
            file(named or study_path(path)),
            list(map(file, studies_near(path))),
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
                if training is not None:
                    # None of its rows will ever judge, so it is no matter that they were seen.
                    training.record = amend(training.record, was_seen=False)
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
    used = {where: each for where, each in records.items() if each.open_rows is not None or each.runs}
    if same := [where for where, each in records.items() if table.starts_with(each.fingerprint)]:
        # Of several, as when a study was copied, the one that has seen most stands.
        own = max(same, key=lambda where: (records[where].fingerprint.n_rows, len(records[where].runs), where in used))
        if (added := table.after(records[own].fingerprint.n_rows)) is None:
            return _Found(own, ())
        if own in used and table.repeats_rows_before(used[own].fingerprint.n_rows):
            return _Found(own, [own])
        return _Found(
            own, [where for where in used if where not in same and added.has_rows_of(used[where].fingerprint)]
        )
    for file in others:
        if file in damaged:
            raise damaged[file]
    if sharing := [where for where, each in used.items() if table.has_rows_of(each.fingerprint)]:
        return _Found(None, sharing)
    namesakes = [where for where, each in used.items() if where[0] is home and each.name == name]
    return _Found(None, [where for where in namesakes if table.may_be_part_of(used[where].fingerprint)], is_sure=False)


def _ledger(sought: Sought, found: _Found, terms: Terms, training: Ledger | None) -> Ledger:
    file, place = found.own or (sought.home, None)
    spent: TableRecord | None = None

    def save(record: TableRecord) -> None:
        nonlocal place
        # Their sealed rows may be among those that are now to be seen.
        for other, at in found.sharing:
            _put(other, at, amend(other.tables[at], open_rows=_all_of(other.tables[at])))
        _put(file, place := len(file.tables) if place is None else place, record)
        if spent is not None:
            add(spent)

    def add(record: TableRecord) -> None:
        if all(each.fingerprint != record.fingerprint for each in file.tables):
            _put(file, len(file.tables), record)

    if place is None:
        record = TableRecord(name=sought.name, fingerprint=sought.table.fingerprint)
    else:
        record = file.tables[place]
    ledger = Ledger(record, save, add, found.sharing[0][0].name if found.sharing else file.name, terms, training)
    if (n_added := sought.table.n_rows - record.fingerprint.n_rows) > 0:
        # New rows join the sealed ones. But once those have judged, they are spent, and new rows start afresh.
        is_enough = n_added >= min(_FEWEST_TO_START_AFRESH, record.fingerprint.n_rows / 10)
        if record.runs and is_enough and training is None and not found.sharing:
            # The table as it was may still repeat its runs, and make no other.
            spent = amend(record, n_planned_runs=len(record.runs))
            n_old, rows = record.fingerprint.n_rows, _all_of(record)
            record = amend(record, open_rows=rows, early_rows=None, n_rows_split=n_old, runs=(), n_planned_runs=None)
        ledger.record = amend(record, fingerprint=sought.table.fingerprint)
    if found.sharing:
        ledger.start_again(_SEEN if found.is_sure else _PERHAPS_SEEN)
        ledger.name = file.name
    return ledger


def _all_of(record: TableRecord) -> bytes:
    return packed(np.arange(record.fingerprint.n_rows))


def _put(file: StudyFile, place: int, record: TableRecord) -> None:
    """Write a record, unless it is there already, so that a study which is read-only still allows all that is free."""
    if file.tables[place : place + 1] != [record]:
        file.tables[place : place + 1] = [record]
        file.write()
