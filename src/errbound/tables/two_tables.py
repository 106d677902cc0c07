"""A table to learn from and one to be judged on, as one table."""

from dataclasses import replace

import polars as pl
from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.tables.column_names import match_names
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.tables.words import as_words, is_plain


def with_names_of(first: Stream, second: Stream) -> Table:
    """Read the second table, with the first's names for the columns where they differ only as `match_names` allows."""
    own = {name: wanted for wanted, name in match_names(first.column_names, second.column_names).items()}
    table = second.collect()
    return replace(
        table, frame=table.frame.rename(own), uncalculated=frozenset(own.get(each, each) for each in table.uncalculated)
    )


def end_to_end(first: Table, second: Table) -> Stream:
    """Put the second table's rows after the first's. A column that it lacks is empty there."""
    ways = [(each.reading.decimal, each.reading.dates) for each in (first, second)]
    if ways[0] != ways[1]:
        raise InputError(
            f"{first.name} ({first.reading.describe()}) and {second.name} ({second.reading.describe()}) write numbers "
            "or dates in different ways. Save both in the same way, or, if one was misread, give --decimal."
        )
    columns = []
    for cells in first.frame.iter_columns():
        more = second.frame.get_column(cells.name, default=None)
        more = (
            cells.clear(second.n_rows)
            if more is None or not is_plain(more.dtype) or not is_plain(cells.dtype)
            else more
        )
        columns.append(pl.concat([cells, more] if cells.dtype == more.dtype else [as_words(cells), as_words(more)]))
    warnings = (*first.reading.warnings, *(f"In {second.name}: {each}" for each in second.reading.warnings))
    reading, uncalculated = amend(first.reading, warnings=warnings), first.uncalculated | second.uncalculated
    return Stream.of_table(
        Table(pl.DataFrame(columns), f"{first.name} with {second.name}", reading, None, uncalculated)
    )
