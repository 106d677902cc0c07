"""`fit --test`: one table that is all open, and one that is all sealed, which must have no row in common."""

import numpy as np

from errbound.breaches.shared_rows import count_equal_rows, equal_rows_breach, refuse_shared_ids
from errbound.breaches.survey import identifiers_among, surveyed_columns
from errbound.errors import InputError
from errbound.fitting.job import FitJob, FitRoles
from errbound.fitting.proposing import VoidBeforeSearchError
from errbound.support.text import listed, quoted
from errbound.tables.numbers import as_numbers
from errbound.tables.stream import Stream
from errbound.tables.table import Table, require_columns
from errbound.tables.two_tables import end_to_end
from errbound.tables.words import is_plain

_MOST_ROWS_SURVEYED = 20_000


def with_test_table(first: Stream, second: Stream, roles: FitRoles, job: FitJob) -> Stream:
    """Put the test's rows after the others, once nothing that they share is seen to void it."""
    if roles.time is not None or not job.settings.holdout:
        flag = "--no-holdout" if roles.time is None else "--time"
        raise InputError(f"--test says which rows judge, and so does {flag}. Give one of them.")
    train, test, features = first.collect(), second.collect(), roles.features(first)
    require_columns(roles.beside_features, test.column_names, test.name)
    if lacking := [name for name in features if name not in test.column_names]:
        raise InputError(
            f"There is no column {listed(lacking)} in {test.name}, though {train.name} has it to learn from. "
            "Add it under that name, or leave it out with --ignore."
        )
    shared = [name for name in (*features, *roles.ignored) if name in test.column_names]
    shared = [
        name
        for name in shared
        if all(name not in each.uncalculated and is_plain(each.frame[name].dtype) for each in (train, test))
    ]
    if roles.group is not None:
        refuse_shared_ids(test, train, roles.group, roles.spelling)
    is_declared, head = "independent" in job.settings.assume, train.slice(0, min(train.n_rows, _MOST_ROWS_SURVEYED))
    doubted = [name for name in shared if name not in (*roles.used, *first.reading.types, *roles.orders)]
    kinds = identifiers_among(head, surveyed_columns(head, doubted, {}), doubted, train.n_rows)
    for name, kind in kinds.items():
        if kind == "id" and not is_declared and not all(_counts_its_rows(each, name) for each in (train, test)):
            remedy = f"--use {quoted(name)}" if name in features else "--assume independent"
            refuse_shared_ids(
                test, train, name, roles.spelling, f" If future rows will have these same values, say so with {remedy}."
            )
    if not is_declared and (compared := [name for name in shared if name in features and name not in kinds]):
        n_copied, is_leak = count_equal_rows(test, train, [*compared, roles.target], roles.target)
        if is_leak:
            raise VoidBeforeSearchError(
                [equal_rows_breach(n_copied, test.n_rows, is_leak).message], train.n_rows + test.n_rows
            )
    return end_to_end(train, test)


def _counts_its_rows(table: Table, name: str) -> bool:
    """Say whether a column only counts a file's own rows, from 0 or 1."""
    numbers = as_numbers(table.column(name), table.reading.decimal)
    return any(np.array_equal(numbers, np.arange(start, start + table.n_rows)) for start in (0, 1))
