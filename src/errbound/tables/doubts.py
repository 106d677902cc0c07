"""What is in doubt once rows are parsed: cells that gave no value, and columns that may be of another kind."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from errbound.errors import InputError
from errbound.support.text import counted, listed, quoted
from errbound.tables.dates import order_evidence, short_year_example
from errbound.tables.numbers import as_numbers, unparsed
from errbound.tables.rows import MISSING, OTHER, Rows
from errbound.tables.schema import Column, refuse_either_order
from errbound.tables.table import Table
from errbound.tables.words import as_words

# For each column with cells that gave no value: how many, and the first few.
UnparsedCells = dict[str, tuple[int, tuple[str, ...]]]

_STRAYS_SHOWN = 3

# As a date or a duration is saved by a program that counts some unit of time. A short number may be a mark.
_COUNT = re.compile(r"-?[0-9]{5,}(\.[0-9]*)?")
_AS_WRITTEN = {"number": "1234.5, with no unit", "date": "2024-10-01", "duration": "1 day 09:20:00, or P1DT9H20M"}

_CELLS_LOOKED_AT = 200
_FEW_VALUES = 10
_PADDED_CODE = re.compile(r"\0\s*(0[0-9]{2,})\s*\0")
_WITH_UNIT = r"^\s*(\p{L}{1,3} [+-]?[0-9][0-9.,]*|[+-]?[0-9][0-9.,]* ?[\p{L}°µ][\p{L}/²³]{0,5})\s*$"


def refuse_unsettled_dates(table: Table, rows: Rows) -> None:
    """Refuse a date of either order. Judging would take it as missing, where `predict` would read or refuse it."""
    for name, column in rows.columns.items():
        if column.kind == "date" and column.order is None:
            strays = column.usual(unparsed(table.column(name), rows.values[name]))
            refuse_either_order(order_evidence(strays)[2], name, table.name)


def find_unparsed(table: Table, rows: Rows, *, with_unknown: bool = False) -> UnparsedCells:
    """The cells that gave no value though they hold something and, `with_unknown`, those of unknown categories."""
    strays = {}
    for name, column in rows.columns.items():
        if column.kind != "category":
            cells = unparsed(table.column(name), rows.as_read(name))
        elif column.is_ordered or with_unknown:
            is_stray = rows.values[name] == (MISSING if column.is_ordered else OTHER)
            cells = as_words(table.column(name).filter(pl.Series(is_stray))).drop_nulls()
        else:
            continue
        if len(cells):
            strays[name] = (len(cells), tuple(cells.unique(maintain_order=True).head(_STRAYS_SHOWN)))
    return strays


def refuse_unread(rows: Rows, strays: UnparsedCells, table_name: str) -> None:
    """Refuse a column with no readable cell, as written in other terms. One odd word, however often, may be a mark."""
    for name, (_, examples) in strays.items():
        kind = rows.columns[name].kind
        is_count = kind != "number" and _COUNT.fullmatch(examples[0])
        if kind != "category" and (is_count or len(examples) > 1) and rows.is_missing(name).all():
            hint = " From pandas, save JSON with date_format='iso'." if is_count else ""
            raise InputError(
                f"Column {quoted(name)} of {table_name} must hold {kind}s, and none of its cells is one: it has "
                f"{listed(examples)}. {how_to_write(rows.columns[name])}{hint}"
            )


def merge_unparsed(first: UnparsedCells, second: UnparsedCells) -> UnparsedCells:
    merged = dict(first)
    for name, (count, examples) in second.items():
        count_before, before = first.get(name, (0, ()))
        merged[name] = (count_before + count, tuple(dict.fromkeys(before + examples))[:_STRAYS_SHOWN])
    return merged


def reading_warnings(table: Table, rows: Rows, strays: UnparsedCells, *, with_kinds: bool = True) -> list[str]:
    """What the reader left out, doubtful kinds, and what became of the `strays`, which are the whole table's."""
    warnings = list(table.reading.warnings)
    for name, column in rows.columns.items():
        warnings += kind_warnings(table, column) if with_kinds else []
        warnings += [unparsed_warning(column, *strays[name])] if name in strays else []
    return warnings


def unparsed_warning(column: Column, count: int, examples: Iterable[str]) -> str:
    if column.refuses_unreadable:
        return (
            f"{unreadable_text(column, count, examples)} A model that uses the column gives such a row no label, which "
            f"counts as an error. {how_to_write(column)}"
        )
    return (
        f"Column {quoted(column.name)} holds {_contents(column)}, so {counted(count, 'cell')} holding something else "
        f"counted as missing, such as {listed(examples)}."
    )


def unreadable_text(column: Column, count: int, examples: Iterable[str]) -> str:
    return (
        f"Column {quoted(column.name)} holds {_contents(column)}, but {counted(count, 'cell')} cannot be read so, "
        f"such as {listed(examples)}."
    )


def how_to_write(column: Column) -> str:
    return f"Write them as {_AS_WRITTEN.get(column.kind) or f'one of {listed(column.categories, 12)}'}."


def _contents(column: Column) -> str:
    return "ordered levels" if column.is_ordered else f"{column.kind}s"


def kind_warnings(table: Table, column: Column) -> list[str]:
    cells = table.column(column.name).head(_CELLS_LOOKED_AT)
    if column.kind == "category" and not column.categories:
        cells = as_words(cells)
    if cells.dtype != pl.String:
        return []
    if column.kind == "date":
        example = short_year_example(column.usual(cells))
        about = f"In column {quoted(column.name)}, a two-digit year, as in {quoted(example or '')},"
        return [f"{about} was put between 1969 and 2068."] if example else []
    if column.name in table.reading.types or column.kind == "duration":
        return []
    if column.kind == "category" and not column.categories and cells.str.contains(r"\S").any():
        return _numbers_as_categories(table, cells) or [
            f"The words in column {quoted(column.name)} were left out, because they are free text or IDs. If they are "
            f"categories that recur, fit with --type {quoted(f'{column.name}=category')}."
        ]
    return _codes_as_numbers(cells) if column.kind == "number" else _numbers_as_categories(table, cells)


def _codes_as_numbers(cells: pl.Series) -> list[str]:
    # For so few cells, Polars would take far longer to compile the pattern than Python takes to match it.
    if (code := _PADDED_CODE.search("\0".join(["", *filter(None, cells.to_list()), ""]))) is None:
        return []
    return [
        f"Column {quoted(cells.name)} was read as numbers, so {quoted(code[1])} lost its leading zero. "
        f"If it holds codes, fit with --type {quoted(f'{cells.name}=category')}."
    ]


def _numbers_as_categories(table: Table, cells: pl.Series) -> list[str]:
    """Warn of many different numbers among categories, which suggest numbers written in an unknown way."""
    if not cells.str.contains("[0-9]").any():
        return []
    values = as_numbers(cells, table.reading.decimal)
    others = unparsed(cells, values)
    examples = others.unique(maintain_order=True)
    start = f"Column {quoted(cells.name)} was read as categories, because cells such as {listed(examples, 3)}"
    other_mark = as_numbers(examples, "." if table.reading.decimal == "," else ",")
    if len(examples) > _FEW_VALUES and not np.isnan(other_mark).any():
        return [f"{start} have another decimal mark than the rest. Write all numbers one way, or give --decimal."]
    if len(examples) > 2 * _FEW_VALUES and examples.str.contains(_WITH_UNIT).all():
        return [f"{start} are not numbers. If they are amounts, remove the unit."]
    if others.is_empty() or len(np.unique(values)) <= _FEW_VALUES or np.isfinite(values).sum() < len(others) / 4:
        return []
    return [
        f"{start} are not numbers. Mend them, or have them count as missing by fitting with "
        f"--type {quoted(f'{cells.name}=number')}."
    ]
