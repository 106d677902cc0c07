"""Predictions from a table of their own, joined to the test rows by ID."""

from dataclasses import replace

import polars as pl

from errbound.breaches.shared_rows import written_ids
from errbound.errors import InputError
from errbound.readers.decimals import with_other_mark
from errbound.signoff.leakage import id_keys, refuse_repeated_ids
from errbound.signoff.roles import CheckRoles
from errbound.support.text import counted, quoted
from errbound.tables.labels import refuse_marked_names
from errbound.tables.stream import Stream
from errbound.tables.table import Table, require_columns
from errbound.tables.words import as_words, without_padding

# From here on, a float of each width stands for several whole numbers.
_FIRST_INEXACT = {pl.Float32: 2**24, pl.Float64: 2**53}


def join_predictions(
    test: Stream, predictions: Stream, roles: CheckRoles
) -> tuple[Stream, CheckRoles, pl.Series, list[str]]:
    """The test rows with the candidates beside them, the roles that name those, each prediction's place, and warnings.

    The candidates are columns of `predictions`, the ID is in both tables, and every other role is in `test`.
    """
    if roles.id is None or roles.id in roles.candidates:
        raise InputError("--predictions needs --id, to name a column of IDs that both tables have besides the answers.")
    require_columns(replace(roles, candidates=()).columns, test.column_names, test.name)
    rows, answers = test.collect(), predictions.select([roles.id, *roles.candidates]).collect()
    places, warnings = _match(rows, answers, roles.id, roles)
    columns: dict[str, pl.Series] = {}
    for candidate in roles.candidates:
        name = candidate
        while name in test.schema or name in columns or (name != candidate and name in roles.candidates):
            name += " (predicted)"
        columns[name] = _as_the_test_writes(answers, candidate, rows, roles).gather(places).alias(name)
    return (
        Stream.of_table(replace(rows, frame=rows.frame.hstack(list(columns.values())))),
        replace(roles, candidates=tuple(columns)),
        places,
        [*(f"In {answers.name}: {each}" for each in answers.reading.warnings), *warnings],
    )


def with_spare_predictions(
    joined: Stream, roles: CheckRoles, predictions: Stream, given: CheckRoles
) -> tuple[Stream, CheckRoles]:
    """Add a row for each prediction that matched no test row. Those show whether labels went to a fair sample."""
    if (roles.truth is None and roles.numbers is None) or roles.judge is not None:
        return joined, roles
    rows, answers, column = joined.collect(), predictions.collect(), str(roles.id)
    is_spare = ~id_keys(answers, column, roles).is_in(id_keys(rows, column, roles).implode())
    spare = pl.DataFrame(
        [
            _as_the_test_writes(answers, own, rows, roles).filter(is_spare).alias(name)
            for own, name in zip(given.candidates, roles.candidates, strict=True)
        ]
    )
    if not spare.height:
        return joined, roles
    mark = " ".join([max(rows.column_names, key=len), "(spare)"])
    frames = [each.with_columns(pl.lit(at).alias(mark)) for at, each in enumerate((rows.frame, spare))]
    return Stream.of_table(replace(rows, frame=pl.concat(frames, how="diagonal"))), replace(roles, spare=mark)


def _match(rows: Table, answers: Table, column: str, roles: CheckRoles) -> tuple[pl.Series, list[str]]:
    """For each test row the place of its prediction, or null, and warnings."""
    wanted, given = _sound_ids(rows, column, roles), _sound_ids(answers, column, roles)
    refuse_repeated_ids(rows, roles)
    if len(repeated := given.filter(given.is_duplicated())):
        is_respelled = not as_words(answers.column(column)).is_duplicated().any()
        raise InputError(
            f"In {answers.name}, column {quoted(column)} has the same ID in more than one row: "
            f"{written_ids(answers, column, given, repeated)}. Give one prediction for each."
            + (" If their spelling tells them apart, use --spelling keep." if is_respelled else "")
        )
    places = wanted.replace_strict(given, pl.int_range(len(given), eager=True), default=None, return_dtype=pl.Int64)
    lacking, spare = wanted.filter(places.is_null()), given.filter(~given.is_in(wanted.implode()))

    def both(in_test: pl.Series, in_answers: pl.Series) -> str:
        return (
            f"{rows.name} has {written_ids(rows, column, wanted, in_test)}, and "
            f"{answers.name} has {written_ids(answers, column, given, in_answers)}"
        )

    # From 100 on, 001 to 200 do match 1 to 200, and the rest would pass for the model's errors.
    twins = lacking.filter(without_padding(lacking).is_in(without_padding(spare).implode()))
    if len(twins) and roles.spelling != "keep":
        others = spare.filter(without_padding(spare).is_in(without_padding(twins).implode()))
        raise InputError(
            f"Some IDs in column {quoted(column)} differ only in leading zeros: {both(twins, others)}. "
            "Write them one way. If zeros do tell IDs apart, use --spelling keep."
        )
    if len(lacking) == len(wanted):
        raise InputError(
            f"The tables have no ID in common in column {quoted(column)}: {both(wanted, given)}. "
            "Check that they are about the same rows, and write the IDs one way."
        )
    warnings = []
    if len(lacking):
        warnings.append(
            f"{answers.name} has nothing for {counted(len(lacking), 'row')} of {rows.name}, and a row with no "
            f"prediction counts as an error: {written_ids(rows, column, wanted, lacking)}."
        )
    if len(spare):
        warnings.append(
            f"Left out {counted(len(spare), 'row')} of {answers.name} whose ID is not in {rows.name}: "
            f"{written_ids(answers, column, given, spare)}."
        )
    if len(merged := wanted.filter(as_words(rows.column(column)) != as_words(answers.column(column)).gather(places))):
        warnings.append(
            f"IDs that are spelled differently were taken as one: {both(merged[:1], merged[:1])}. "
            "--spelling keep holds them apart."
        )
    return places, warnings


def _sound_ids(table: Table, column: str, roles: CheckRoles) -> pl.Series:
    """Each row's key, if each is sure to name one thing."""
    cells, ids = table.column(column), id_keys(table, column, roles)
    if ids.has_nulls():
        raise InputError(
            f"Column {quoted(column)} gives no ID for {counted(ids.null_count(), 'row')} of {table.name}, so they "
            "cannot be joined. Give each row one."
        )
    refuse_marked_names(column, ids, "ID", roles.na)
    if any(cells.dtype == kind and (cells.abs() >= limit).any() for kind, limit in _FIRST_INEXACT.items()):
        raise InputError(
            f"Column {quoted(column)} of {table.name} holds long IDs as floats, which have lost their last digits. "
            "Write them again from their source, as text or integers."
        )
    return ids


def _as_the_test_writes(answers: Table, candidate: str, rows: Table, roles: CheckRoles) -> pl.Series:
    """A candidate's cells, meaning under the test table's decimal mark what they meant under their own."""
    cells = answers.column(candidate)
    if answers.reading.decimal == rows.reading.decimal or cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    cells = cells.cast(pl.String)
    rewritten = with_other_mark(cells, rows.reading.decimal)
    changed = cells.filter(cells != rewritten).str.strip_chars()
    # A label such as section 1.2 only looks like a number, and both tables then spell it alike.
    are_labels = roles.kind == "pred" and changed.is_in(as_words(rows.column(str(roles.truth))).implode()).any()
    return cells if are_labels else rewritten
