"""Points, matrices and edge lists, through the one reader."""

import re
from collections.abc import Set
from dataclasses import replace
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np
import polars as pl

from errbound.classes.points import Point, as_points
from errbound.errors import InputError
from errbound.readers.read import read_table
from errbound.support.files import PathLike
from errbound.support.text import counted, listed, quoted
from errbound.tables.labels import label_numbers
from errbound.tables.numbers import as_numbers, plain_digits
from errbound.tables.options import ReadOptions
from errbound.tables.table import Table
from errbound.tables.words import as_words

Content = TypeVar("Content")
# What was read, where it came from, and warnings.
Read = tuple[Content, str, tuple[str, ...]]

_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_END_NAME = re.compile(
    r"(source|target|src|dst|from|to|head|tail|start|end|node|vertex|id|[uvij]|[ _]|[12ab])+", re.IGNORECASE
)


def _source(table: Table) -> str:
    return f"{table.name} ({table.reading.describe()})"


def _bad_cell(table: Table, column: str, row: int, wanted: str) -> InputError:
    cell = "nothing" if (word := as_words(table.column(column))[row]) is None else listed([word])
    return InputError(f"Row {row + 1:,} of {table.name} holds {cell} in column {quoted(column)}. {wanted}")


def _numbers_and_words(table: Table) -> tuple[list[pl.Series], list[pl.Series], tuple[str, ...]]:
    """The columns as exact numbers, apart from those that hold only words, such as names. Also the warnings."""
    numbers, words = [], []
    for cells in table.columns():
        exact = cells.cast(pl.Int8) if cells.dtype == pl.Boolean else cells
        if not exact.dtype.is_numeric():
            written = as_words(cells)
            is_fraction = written.str.contains(r"^-?[0-9]+/[0-9]+$").fill_null(False)
            exact = written.zip_with(is_fraction, plain_digits(written, table.reading.decimal))
            exact = exact.fill_null(
                written.str.to_lowercase().replace_strict(_TRUTHS, default=None, return_dtype=pl.String)
            )
            if (
                exact.is_null().all()
                and written.is_not_null().any()
                and not written.str.contains("^[^A-Za-z]*[0-9]").any()
            ):
                words.append(written)
                continue
        if exact.has_nulls():
            row = int(exact.is_null().arg_true()[0])
            raise _bad_cell(table, cells.name, row, "Give a number in every cell.")
        numbers.append(exact)
    if not numbers:
        raise InputError(f"No column of {table.name} holds numbers. Give one for each coordinate, or for each point.")
    left_out = [f"Left out {listed(each.name for each in words)}, which holds words and no numbers."] if words else []
    return numbers, words, (*table.reading.warnings, *left_out)


def read_points(path: PathLike, options: ReadOptions) -> Read[tuple[tuple[Point, ...], list[str]]]:
    """The points, and their columns' names. Text is the decimal or fraction that it shows, and a double that double."""
    table = read_table(path, options)
    columns, _, warnings = _numbers_and_words(table)
    points = as_points(zip(*(cells.to_list() for cells in columns), strict=True))
    return (points, [cells.name for cells in columns]), _source(table), warnings


def read_matrix(path: PathLike, options: ReadOptions) -> Read[tuple[Any, list[str], list[str] | None]]:
    """The labels, the points' names, and the hypotheses' names if a column of words gives them."""
    table = read_table(path, options)
    columns, words, warnings = _numbers_and_words(table)
    matrix = np.column_stack([as_numbers(cells, ".").astype(np.float32) for cells in columns])
    for row, place in np.argwhere(~np.isin(matrix, (-1, 0, 1)))[:1].tolist():
        raise _bad_cell(table, columns[place].name, row, "Give 0 or 1 in every cell.")
    if (matrix == 0).any() and (matrix == -1).any():
        raise InputError(f"{table.name} holds both 0 and -1, and VC dimension is for two labels. Keep one of them.")
    row_names = next((each.to_list() for each in words if not each.has_nulls() and each.is_unique().all()), None)
    return (matrix == 1, [cells.name for cells in columns], row_names), _source(table), warnings


def read_edges(path: PathLike, options: ReadOptions) -> Read[list[tuple[str, ...]]]:
    """Read an edge list. These seldom have a header, and often have spaces as separators and # or % before comments."""
    table = read_table(path, replace(options, header=bool(options.header)), numeric=())
    rows = pl.DataFrame([as_words(cells) for cells in table.columns()]).rows()
    rows = [row for row in rows if not (row[0] or "").startswith(("#", "%"))]
    if table.frame.width == 1:
        rows = [tuple(row[0].split()) for row in rows if row[0]]
    warnings = tuple(each for each in table.reading.warnings if options.header is False or "--no-header" not in each)
    if (width := max(map(len, rows), default=0)) > 2:
        warnings += (f"Used the first two of {counted(width, 'column')}, as the ends of each edge.",)
    edges = [edge for row in rows if (edge := tuple(filter(None, row[:2])))]
    vertices = list(dict.fromkeys(vertex for edge in edges for vertex in edge))
    numbers = _whole_numbers(vertices)
    is_numbered = 2 * len(numbers) > len(vertices)
    if options.header is None and (n_names := _count_header_rows(edges, numbers.keys() if is_numbered else None)):
        warnings += (f"Took {listed(edges[0])} for the start of a header. If that is an edge, use --no-header.",)
        edges = edges[n_names:]
    strays = [each for each in dict.fromkeys(vertex for edge in edges for vertex in edge) if each not in numbers]
    if is_numbered and strays:
        warnings += (f"Most vertices are numbers, but {listed(strays, 3)} counted as vertices too.",)
    if n_alone := sum(len(edge) == 1 for edge in edges):
        warnings += (f"{counted(n_alone, 'row')} named one vertex, and so gave no edge.",)
    return [tuple(numbers.get(vertex, vertex) for vertex in edge) for edge in edges], _source(table), warnings


def _whole_numbers(words: list[str]) -> dict[str, str]:
    """The usual form of each word that is a whole number. Plain digits stay as they are, so 007 is not 7."""
    usual = {word: word for word in words if word.isascii() and word.isdigit()}
    others = [word for word in words if word not in usual]
    values = label_numbers(others).tolist()
    return usual | {
        word: str(int(value))
        for word, value in zip(others, values, strict=True)
        if value.is_integer() and abs(value) < 2**53
    }


def _count_header_rows(edges: list[tuple[str, ...]], numbers: Set[str] | None) -> int:
    if numbers is not None:
        return sum(1 for _ in takewhile(numbers.isdisjoint, edges))
    names, others = edges[0] if edges else (), {vertex for edge in edges[1:] for vertex in edge}
    return int(
        bool(names)
        and others.isdisjoint(names)
        and all(_END_NAME.fullmatch(each) and each not in "12ab" for each in names)
    )
