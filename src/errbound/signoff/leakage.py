"""Test rows that the model may have seen. Equal IDs refuse, and equal rows void unless their values explain them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.breaches.copies import find_shared_rows
from errbound.breaches.survey import Breach, Survey
from errbound.claims.verdicts import Fact
from errbound.errors import InputError
from errbound.signoff.job import CheckRoles
from errbound.signoff.results import Leakage
from errbound.signoff.sight import InSight
from errbound.support.text import counted, listed, quoted
from errbound.tables.cell_hashes import cell_hashes
from errbound.tables.labels import refuse_marked_names
from errbound.tables.limits import MAX_CLASSES
from errbound.tables.numbers import as_numbers
from errbound.tables.table import Table
from errbound.tables.words import as_keys, as_words, is_plain, without_padding


def refuse_repeated_ids(test: Table, roles: CheckRoles) -> None:
    if roles.id is None:
        return
    ids = id_keys(test, roles.id, roles)
    if ids.has_nulls():
        raise InputError(
            f"Column {quoted(roles.id)} gives no ID for {counted(ids.null_count(), 'row')} of {test.name}, so they "
            "cannot be checked for leakage. Give each row one."
        )
    refuse_marked_names(roles.id, ids, "ID", roles.na)
    draws = pl.int_range(test.n_rows, eager=True) if roles.group is None else id_keys(test, roles.group, roles)
    once_per_draw = pl.DataFrame({"id": ids, "draw": draws}).unique(maintain_order=True)["id"]
    if len(repeated := once_per_draw.filter(once_per_draw.is_duplicated()).unique(maintain_order=True)):
        where = "row" if roles.group is None else "group"
        raise InputError(
            f"In {test.name}, column {quoted(roles.id)} has the same ID in more than one {where}: "
            f"{written_ids(test, roles.id, ids, repeated)}. Those are not independent. "
            f"Use --group {quoted(roles.id)}, or remove the copies."
        )


def find_leakage(
    test: Table, train: Table, roles: CheckRoles, facts: Collection[Fact], sight: InSight
) -> tuple[Leakage, InSight]:
    """What was searched for, and what is then in sight: too many equal rows, or copies among the test's own."""
    in_train = set(train.column_names)
    id_columns = [name for name in (roles.id, roles.group if roles.group in in_train else None) if name is not None]
    for column in dict.fromkeys(id_columns):
        _refuse_shared(test, train, column, roles)
    others = {*roles.candidates, *id_columns, roles.judge}
    columns = [name for name in test.column_names if name in in_train and name not in others]
    columns = [name for name in columns if is_plain(test.column(name).dtype) and is_plain(train.column(name).dtype)]
    if set(columns) <= {roles.truth, roles.by}:
        if not id_columns:
            raise InputError(
                f"{test.name} and {train.name} share no feature column, so their rows cannot be compared. "
                "Add the features to the test table, or name a column of IDs with --id."
            )
        columns = []
    is_copy, is_leak = np.zeros(test.n_rows, dtype=np.bool_), False
    if columns:
        cells = {
            name: np.append(_exact_hashes(train, test, name), _exact_hashes(test, train, name)) for name in columns
        }
        n_rows = train.n_rows + test.n_rows
        classes, labels = np.unique(cells.pop(roles.truth or "", np.zeros(n_rows)), return_inverse=True)
        survey = Survey(cells, roles.truth or "", labels, [""] * min(len(classes), MAX_CLASSES), n_rows)
        is_copy, is_leak = find_shared_rows(survey, train.n_rows)
    found = Leakage(
        n_train_rows=train.n_rows,
        id_column=id_columns[0] if id_columns else None,
        columns=tuple(columns),
        n_copied=int(is_copy.sum()),
    )
    start = f"{found.n_copied:,} of {counted(test.n_rows, 'test row')} also occur among the training rows"
    cause = (
        f"{start}, far more than their values explain. Remove them or, if future rows will repeat the training rows as "
        "often, declare that with --assume independent."
    )
    if is_leak and "independent" not in facts:
        return found, replace(sight, breaches=[Breach(cause, voids=True), *sight.breaches])
    if found.n_copied and not is_leak:
        sight = replace(sight, breaches=[*sight.breaches, Breach(f"{start}, which their few values explain.")])
    if roles.truth is None or sight.features or not (features := [name for name in columns if name != roles.truth]):
        return found, sight
    X, groups = pl.DataFrame(map(test.column, features)), None if roles.group is None else test.column(roles.group)
    return found, sight.with_features(X, test.column(roles.truth), groups, facts, used=())


def id_keys(table: Table, column: str, roles: CheckRoles) -> pl.Series:
    """What two IDs must share to be the same, null where a row has none."""
    return as_keys(table.column(column), roles.spelling or "merge")


def written_ids(table: Table, column: str, keys: pl.Series, wanted: pl.Series) -> str:
    """The IDs that have the wanted keys, as the table writes them."""
    return listed(as_words(table.column(column).filter(keys.is_in(wanted.implode()))).unique(maintain_order=True))


def _refuse_shared(test: Table, train: Table, column: str, roles: CheckRoles) -> None:
    tested, trained = id_keys(test, column, roles), id_keys(train, column, roles)
    for spell, how in ((pl.Series.clone, ""), (without_padding, ", but for leading zeros,")):
        shared = tested.filter(spell(tested).is_in(spell(trained).drop_nulls().implode())).unique()
        if len(shared) and not (how and roles.spelling == "keep"):
            keep = " If zeros do tell IDs apart, use --spelling keep." if how else ""
            raise InputError(
                f"{test.name} shares{how} {counted(len(shared), 'ID')} in column {quoted(column)} with {train.name}: "
                f"{written_ids(test, column, tested, shared)}. The model has seen them, so no bound holds. "
                f"Remove their rows from the test set.{keep}"
            )
    if trained.has_nulls():
        raise InputError(
            f"Column {quoted(column)} gives no ID for {counted(trained.null_count(), 'row')} of {train.name}, so the "
            "model may have seen the test's rows there. Give each row one."
        )


def _exact_hashes(table: Table, other: Table, name: str) -> NDArray[np.uint64]:
    """Equal for cells that hold the same value, however each file writes it."""
    cells, decimal = table.column(name), table.reading.decimal
    hashes = cell_hashes(cells, decimal)
    if pl.Float32 in (cells.dtype, other.column(name).dtype):
        return hashes
    numbers = as_numbers(cells, decimal)
    return hashes + np.where(numbers % 1 > 0, numbers, 0.0).view(np.uint64)
