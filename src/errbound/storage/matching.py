"""Lining a new table up with the one that a model was fitted on. Every way to predict or verify comes through here."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import polars as pl
from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.readers.decimals import find_decimal_mark
from errbound.support.text import counted, listed, quoted
from errbound.tables.column_names import match_names
from errbound.tables.dates import order_evidence
from errbound.tables.options import DecimalMark
from errbound.tables.schema import Column, Schema, find_date_order
from errbound.tables.stream import Origin, Stream
from errbound.tables.table import Reading, advice_on_absent
from errbound.tables.words import are_flags, as_flags, as_keys, blanked, is_plain


class AbsentColumnsError(InputError):
    """The table lacks a column that the model needs."""


def match_columns(
    stream: Stream,
    schema: Schema,
    wanted: Sequence[Column],
    before: Reading,
    aliases: Mapping[str, str],
    taken: Collection[str],
) -> tuple[Stream, list[Column]]:
    """The wanted columns under the model's names and in its terms, and each with this table's order of dates.

    `before` is how the model's own table was read. `aliases` are other names that its columns may go by. A column
    with a `taken` name stands in for no other.
    """
    if wanted:
        _check_places(stream, schema, before)
    names, warnings = _stored_names(stream, [column.name for column in wanted], aliases, taken)
    stored = stream.select(list(names.values())) if names else stream
    reading = amend(
        stream.reading,
        decimal=_decimal_mark(stored, [names[each.name] for each in wanted if each.kind == "number"], before),
        types={column.name: column.kind for column in wanted},
        floats_by_bits=before.floats_by_bits,
        warnings=(*stream.reading.warnings, *warnings),
    )
    stream = stored.adapted({each.name: _origin(stored, names[each.name], each, schema) for each in wanted}, reading)
    return stream, [_with_date_order(stream, column) for column in wanted]


def _check_places(table: Stream, schema: Schema, before: Reading) -> None:
    """With no names, a column that is added or left out would shift the others unseen."""
    found, expected = table.reading.n_columns, before.n_columns
    if found is None or expected is None or found == expected:
        return
    if found != expected - 1 or schema.target.name != f"column {expected}":
        raise InputError(
            f"With no header, columns go by their places, but {table.name} has {counted(found, 'column')} and the "
            f"model's table had {expected:,}. Give the same columns in the same order; the target's may be empty."
        )


def _stored_names(
    stream: Stream, needed: list[str], aliases: Mapping[str, str], taken: Collection[str]
) -> tuple[dict[str, str], list[str]]:
    """The table's name for each needed column, and warnings."""
    present = set(stream.column_names)
    if aliases and present >= set(aliases.values()) and not present >= aliases.keys():
        names = {name: aliases.get(name, name) for name in needed}
        return _all_present(names, stream, aliases.values()), []
    others = match_names(needed, stream.column_names, taken)
    warnings = [f"Took {listed(others.values())} for the model's {listed(others)}."] if others else []
    return _all_present({name: others.get(name, name) for name in needed}, stream, taken), warnings


def _all_present(names: dict[str, str], stream: Stream, taken: Collection[str]) -> dict[str, str]:
    absent = [name for name in names.values() if name not in stream.schema]
    if len(absent) > 1:
        unnamed = " If its first line is a row of data, add a header." if len(absent) == len(names) else ""
        raise AbsentColumnsError(
            f"The model needs the columns {listed(absent)}, which {stream.name} lacks. "
            f"It has {listed(stream.column_names, 12)}.{unnamed}"
        )
    # No column that the model knows can be the one that is meant.
    spare = [name for name in stream.column_names if name not in (*taken, *names.values())]
    for name in absent:
        advice = advice_on_absent(name, spare) if spare else "Add it, with empty cells where it is not known."
        raise AbsentColumnsError(f"The model needs the column {quoted(name)}, which {stream.name} lacks. {advice}")
    return names


def _decimal_mark(stream: Stream, numeric: list[str], before: Reading) -> DecimalMark:
    """A text file shows its own mark. Numbers held as text in a frame or in Parquet are read as that file would be."""
    if stream.reading.fingerprint is not None or stream.reading.decimal_known:
        return stream.reading.decimal
    if before.fingerprint is None:
        return before.decimal
    texts = [stream.leading_cells(name) for name in numeric if stream.schema[name] == pl.String]
    # Python writes points, so a comma in the model's file does not settle what 1.234 means here.
    separator, like = (";", None) if before.decimal == "," else (before.separator, before)
    return find_decimal_mark(texts, separator, stream.name, like) or "."


def _origin(stream: Stream, name: str, column: Column, schema: Schema) -> Origin:
    """True labels that are flags may have been saved in another spelling. The digest then says if they are the same."""
    if column.kind == "category" and not column.categories and not is_plain(stream.schema[name]):
        return Origin(name, blanked)
    if column != schema.target or not are_flags(column.categories):
        return Origin(name)
    own = pl.Series(column.categories)
    if (
        as_keys(stream.leading_cells(name).unique(), schema.spelling)
        .is_in(as_keys(own, schema.spelling).implode())
        .any()
    ):
        return Origin(name)
    return Origin(name, partial(_respelled_flags, dict(zip(as_flags(own), own, strict=True))))


def _respelled_flags(own: dict[str, str], cells: pl.Series) -> pl.Series:
    return as_flags(cells).replace(own)


def _with_date_order(stream: Stream, column: Column) -> Column:
    if column.kind != "date" or stream.reading.dates is not None:
        return column
    cells = column.usual(stream.leading_cells(column.name))
    if column.order is None and order_evidence(cells)[2] is None:
        return column
    order = find_date_order(cells, stream.name, column.order)
    if order != column.order and column.order is not None:
        raise InputError(
            f"Dates in column {quoted(column.name)} of {stream.name} are {order}, but the model's table had them "
            f"{column.order}. Say which is meant, with --dates {order} or --dates {column.order}, or write them as "
            "year-month-day."
        )
    return amend(column, order=order)
