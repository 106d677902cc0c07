"""JSON Lines: an object for each row, whose keys name the columns. One JSON array of such objects is read too."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import polars as pl

from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.column_names import name_key
from errbound.tables.limits import MAX_CELL_CHARACTERS, check_extent
from errbound.tables.nested import SUGGESTING_ROWS, Named

_START = re.compile(rb'(\s*(#|//|```).*\n){0,20}\s*(\[\s*)?\{\s*("([^"\\\n]|\\.){0,1000}"\s*:|\})')
_SPREAD_OUT = re.compile(rb"\s*\{[ \t]*[\r\n]")


class _Number(str):
    """A number as it was written, so that a long ID loses no digit."""


class _Repeated(list[object]):
    """The values of a key that one object gives more than once."""


def is_json(content: bytes) -> bool:
    return _START.match(content) is not None


def read_json_lines(
    content: bytes, name: str, named: Named, column_names: Callable[[Sequence[str]], tuple[list[str], list[str]]]
) -> tuple[pl.DataFrame, pl.DataFrame, list[str]]:
    """The cells that are text, those that are numbers, and warnings. A key that a row lacks is an empty cell.

    Outside the named columns, a list or an object is kept as its text.
    """
    by_key = _columns(content, name, named)
    names, warnings = column_names(list(by_key))
    columns = dict(zip(names, by_key.values(), strict=True))
    for column, values in named.pick(columns, name).items():
        columns[column] = [_short_cell(value, f"Column {quoted(column)}", name) for value in values]
    texts, numbers = {}, {}
    try:
        "".join(columns).encode()
        for column, cells in columns.items():
            if named.names:
                cells = [_as_spare_text(each) if isinstance(each, dict | list) else each for each in cells]
            texts[column] = pl.Series([each if type(each) is str else None for each in cells], dtype=pl.String)
            written = [str(each) if type(each) is _Number else None for each in cells]
            numbers[column] = pl.Series(written, dtype=pl.String)
    except (UnicodeError, TypeError) as error:
        raise InputError(f"The JSON in {name} has a \\u escape for half a character. Mend or remove it.") from error
    return pl.DataFrame(texts), pl.DataFrame(numbers), warnings


def _columns(content: bytes, name: str, named: Named) -> dict[str, list[Any]]:
    """Each key's cells. Lists and objects take far more memory than their text, so few are left whole."""

    @cache
    def may_be_named(key: str) -> bool:
        return any(name_key(each).startswith(name_key(key)) for each in named.names)

    columns: dict[str, list[Any]] = {}
    n_rows, is_nested = 0, True
    for place, row in _rows(content, name, is_strict=not named.names):
        if not isinstance(row, dict):
            raise InputError(f"{place} of {name} is not a JSON object. Give one {{...}} for each row.")
        check_extent(n_rows + 1, max(len(columns), len(row)), name)
        is_nested = is_nested and bool(row) and all(isinstance(value, dict | list) for value in row.values())
        for key, value in row.items():
            if type(value) is _Repeated:
                raise _twice(place, name, key)
            cell: object
            if named.names and isinstance(value, dict | list):
                cell = value if n_rows < SUGGESTING_ROWS or may_be_named(key) else _as_spare_text(value)
            else:
                cell = _short_cell(value, place, name)
            cells = columns.setdefault(key, [])
            if len(cells) < n_rows:
                cells += [None] * (n_rows - len(cells))
            cells.append(cell)
        n_rows += 1
    # One object that holds them all is a table by columns.
    if is_nested and (n_rows == 1 or not named.names):
        raise InputError(
            f"Every value in {name} is a list or an object. Give one flat {{...}} for each row, "
            'as pandas writes with to_json(orient="records", lines=True).'
        )
    check_extent(n_rows, len(columns), name)
    for cells in columns.values():
        cells += [None] * (n_rows - len(cells))
    return columns


def _rows(content: bytes, name: str, *, is_strict: bool) -> Iterator[tuple[str, object]]:
    decoder = json.JSONDecoder(
        parse_float=_Number, parse_int=_Number, parse_constant=_Number, object_pairs_hook=partial(_object, is_strict)
    )
    line, is_array = 1, re.match(rb"\s*\[", content) is not None
    try:
        if is_array:
            yield from ((f"Item {place:,}", row) for place, row in enumerate(decoder.decode(content.decode()), 1))
            return
        for line, text in enumerate(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8"), 1):
            if text.strip():
                yield f"Line {line:,}", decoder.decode(text.rstrip())
    except json.JSONDecodeError as error:
        if _SPREAD_OUT.match(content):
            raise InputError(
                f"The JSON in {name} is spread over several lines, and is no array of rows. Give one flat {{...}} on "
                'each line, as pandas writes with to_json(orient="records", lines=True).'
            ) from error
        raise InputError(
            f"Line {line + error.lineno - 1:,} of {name} is not whole JSON ({error.msg}). "
            "Mend it: each row must be one object on one line."
        ) from error
    except RecursionError as error:
        raise InputError(f"Line {line:,} of {name} is nested too deeply. Give flat objects.") from error
    except KeyError as error:
        raise _twice("An item" if is_array else f"Line {line:,}", name, error.args[0]) from error


def _twice(place: str, name: str, key: str) -> InputError:
    return InputError(f"{place} of {name} gives the key {quoted(key)} twice. Keep one.")


def _object(is_strict: bool, pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Build an object. Unless strict, a repeated key holds all its values, and so is refused only if it is used."""
    found = dict(pairs)
    if len(found) < len(pairs):
        values = defaultdict[str, _Repeated](_Repeated)
        for key, value in pairs:
            values[key].append(value)
        repeated = {key: each for key, each in values.items() if len(each) > 1}
        if is_strict:
            raise KeyError(min(repeated))
        found.update(repeated)
    return found


def _as_spare_text(value: object) -> str:
    """The text of a list or an object that no one named. Neither its length nor half a character may stop a run."""
    return str(_cell(value)).encode(errors="backslashreplace").decode()


def _short_cell(value: object, place: str, name: str) -> str | None:
    cell = _cell(value)
    if cell is not None and len(cell) > MAX_CELL_CHARACTERS:
        raise InputError(
            f"{place} of {name} has a value over the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it."
        )
    return cell


def _cell(value: object) -> str | None:
    if isinstance(value, str):
        return None if not value or (type(value) is _Number and value == "NaN") else value
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, sort_keys=True)
    return None if value is None else str(value)
