"""Test rows that the model may have seen. Equal IDs refuse, and equal rows void unless their values explain them."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from errbound.breaches.shared_rows import count_equal_rows, equal_rows_breach, refuse_shared_ids, written_ids
from errbound.claims.verdicts import Fact
from errbound.errors import InputError
from errbound.signoff.results import Leakage
from errbound.signoff.roles import CheckRoles
from errbound.signoff.sight import InSight
from errbound.support.text import counted, quoted
from errbound.tables.labels import refuse_marked_names
from errbound.tables.table import Table
from errbound.tables.words import as_keys, as_words, is_plain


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
        is_respelled = not as_words(test.column(roles.id)).filter(ids.is_in(repeated.implode())).is_duplicated().any()
        raise InputError(
            f"In {test.name}, column {quoted(roles.id)} has the same ID in more than one {where}: "
            f"{written_ids(test, roles.id, ids, repeated)}. "
            + ("If their spelling tells them apart, use --spelling keep. Otherwise they" if is_respelled else "Those")
            + f" are not independent. Use --group {quoted(roles.id)}, or remove the copies."
        )


def find_leakage(
    test: Table, train: Table, roles: CheckRoles, facts: Collection[Fact], sight: InSight
) -> tuple[Leakage, InSight]:
    """What was searched for, and what is then in sight: too many equal rows, or copies among the test's own."""
    in_train = set(train.column_names)
    id_columns = [name for name in (roles.id, roles.group if roles.group in in_train else None) if name is not None]
    for column in dict.fromkeys(id_columns):
        refuse_shared_ids(test, train, column, roles.spelling)
        if n_blank := id_keys(train, column, roles).null_count():
            raise InputError(
                f"Column {quoted(column)} gives no ID for {counted(n_blank, 'row')} of {train.name}, so the model may "
                "have seen the test's rows there. Give each row one."
            )
    # A number may have been trained on in other units, or by its logarithm, so only the features can show its row.
    others = {*roles.numeric, *roles.candidates} if roles.numbers is not None else {*roles.candidates}
    others |= {*id_columns, *filter(None, [roles.judge])}
    columns = [name for name in test.column_names if name in in_train and name not in others]
    columns = [name for name in columns if is_plain(test.column(name).dtype) and is_plain(train.column(name).dtype)]
    if set(columns) <= {roles.truth, *roles.by_columns}:
        if not id_columns:
            raise InputError(
                f"{test.name} and {train.name} share no feature column, so their rows cannot be compared. "
                "Add the features to the test table, or name a column of IDs with --id."
            )
        columns = []
    n_copied, is_leak = count_equal_rows(test, train, columns, roles.truth) if columns else (0, False)
    found = Leakage(
        n_train_rows=train.n_rows,
        id_column=id_columns[0] if id_columns else None,
        columns=tuple(columns),
        n_copied=n_copied,
    )
    if is_leak and "independent" not in facts:
        return found, replace(sight, breaches=[equal_rows_breach(n_copied, test.n_rows, is_leak), *sight.breaches])
    if n_copied and not is_leak:
        sight = replace(sight, breaches=[*sight.breaches, equal_rows_breach(n_copied, test.n_rows, is_leak)])
    if roles.truth is None or sight.features or not (features := [name for name in columns if name != roles.truth]):
        return found, sight
    X, groups = (
        pl.DataFrame(list(map(test.column, features))),
        None if roles.group is None else test.column(roles.group),
    )
    return found, sight.with_features(X, test.column(roles.truth), groups, facts, used=())


def id_keys(table: Table, column: str, roles: CheckRoles) -> pl.Series:
    """What two IDs must share to be the same, null where a row has none."""
    return as_keys(table.column(column), roles.spelling or "merge")
