"""Arrays and data frames from Python, as tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.nested import SUGGESTING_ROWS, Named, keys_of, reach, roots, unlisted
from errbound.tables.table import Table
from errbound.tables.words import as_words, is_plain


def is_frame(data: object) -> bool:
    return nw.dependencies.is_into_dataframe(data)


def collected(data: Any) -> Any:
    """A lazy frame's rows, computed once so that they have one order. Anything else is returned as it is."""
    # Asking Narwhals takes longer than labelling one row.
    if isinstance(data, np.ndarray | list | dict | str | None):
        return data
    if is_frame(data := nw.to_native(data, pass_through=True)):
        return data
    if nw.dependencies.is_duckdb_relation(data):
        # Narwhals would need PyArrow.
        return pl.DataFrame(data)
    frame = nw.from_native(data, pass_through=True)
    try:
        return frame.collect().to_native() if isinstance(frame, nw.LazyFrame) else data
    except ImportError as error:
        raise InputError(f"This {type(data).__name__} cannot be collected: {error}. Install that package.") from error


def frame_labels(frame: Any) -> list[Any]:
    """The names or numbers of its columns. In Arrow, `columns` are the cells themselves."""
    return list(frame.column_names if nw.dependencies.is_pyarrow_table(frame) else frame.columns)


def refuse_unlike_indexes(arguments: Mapping[str, Any]) -> None:
    """Refuse unlike indexes. We pair rows by place and pandas by index, and only the caller knows which is meant."""
    indexes = [(name, each.index) for name, each in arguments.items() if hasattr(getattr(each, "index", 0), "equals")]
    for name, index in indexes[1:]:
        first, expected = indexes[0]
        if len(index) == len(expected) and not index.equals(expected):
            raise InputError(
                f"The pandas indexes of {first} and {name} differ, so their rows may not belong together. To pair them "
                f"by index, pass {name}.loc[{first}.index]. To pair them by place, give both reset_index(drop=True)."
            )


def table_from_frame(data: Any, names: Sequence[str] | None = None) -> Table:
    """A frame's columns under their own names, or by position under `names`."""
    if isinstance(data, pl.DataFrame):
        columns = data.get_columns()
    else:
        columns = [series_from(column).alias(str(column.name)) for column in nw.from_native(data).iter_columns()]
    if names is not None:
        columns = [column.alias(name) for column, name in zip(columns, names, strict=True)]
    return Table(pl.DataFrame(columns))


def as_records(data: object) -> Sequence[Mapping[Any, Any]] | None:
    """A dict, or a list of dicts, as rows. None for anything else."""
    records: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
    return records if records and all(isinstance(each, Mapping) for each in records) else None


def table_from_records(records: Sequence[Mapping[Any, Any]], needed: Sequence[str]) -> Table:
    """Make a table of dicts. Each must have the `needed` keys, since one left out could be a slip of the pen."""
    keys = {str(key): key for key in dict.fromkeys(key for record in records for key in record)}
    for name in (name for name in needed if name in keys):
        for place, record in enumerate(records, 1):
            if keys[name] not in record:
                raise InputError(f"Row {place:,} has no key {quoted(name)}. Give None for a value that is missing.")
            if isinstance(cell := record[keys[name]], Collection) and not isinstance(cell, str | bytes):
                raise InputError(
                    f"A dict is one row, but {quoted(name)} holds a {type(cell).__name__}. For several rows, give a "
                    "list of dicts or a data frame."
                )
    columns = {name: _from_objects([record.get(key) for record in records]) for name, key in keys.items()}
    return Table(pl.DataFrame(columns or {"": [None] * len(records)}), "the rows" if len(records) > 1 else "the row")


def named_columns(data: Any, named: Named, table_name: str) -> list[pl.Series]:
    """The named columns of a frame, each with one value for each row. No other column is converted."""
    frame = nw.from_native(data)
    found = replace(named, may_lack=True).pick(_columns_under(frame, named.names), table_name)
    if any(name not in found for name in named.names):
        named.require(found, [raw_columns(frame.head(SUGGESTING_ROWS))], table_name)
    return [_as_series(cells).alias(name) for name, cells in found.items()]


def leads_into_objects(data: Any, name: str) -> bool:
    """Whether a name starts with that of a frame's column of objects."""
    columns = _columns_under(nw.from_native(data), [name]) if is_frame(data) else {}
    return any(keys_of(unlisted(cells, key, "the table")) for key, cells in columns.items())


def answers_from(data: Any, name: str) -> pl.Series:
    """One column as `series_from` gives it, but with each list of one as its value."""
    cells = reach(name, {name: _raw_cells(data)}, "the table")
    assert cells is not None
    return _as_series(cells).alias(name)


def raw_columns(data: Any) -> dict[str, pl.Series | list[Any]]:
    """A frame's columns, with their lists and objects still whole."""
    return {str(column.name): _raw_cells(column) for column in nw.from_native(data).iter_columns()}


def _columns_under(frame: Any, names: Sequence[str]) -> dict[str, pl.Series | list[Any]]:
    places = {str(column): place for place, column in enumerate(frame.columns)}
    return raw_columns(frame[:, sorted({places[key] for name in names for key in roots(name, places)})])


def _raw_cells(data: Any) -> pl.Series | list[Any]:
    """Python's own values if any is a list or an object, which `series_from` would turn into text."""
    column = nw.from_native(data, series_only=True, pass_through=True)
    values: Any = data if isinstance(data, list | tuple) else ()
    if isinstance(column, nw.Series):
        is_typed = column.dtype != nw.Object if column.implementation.is_polars() else column.dtype.is_numeric()
        values = () if is_typed else column.to_list()
    elif isinstance(data, np.ndarray) and data.dtype == object:
        values = data.tolist()
    is_nested = any(issubclass(kind, list | dict | np.ndarray) for kind in set(map(type, values)))
    return list(values) if is_nested else series_from(data)


def _as_series(cells: pl.Series | list[Any]) -> pl.Series:
    return _from_objects(cells) if isinstance(cells, list) else cells


def table_from_array(array: np.ndarray, names: Sequence[str]) -> Table:
    return Table(pl.DataFrame([series_from(array[:, position]).alias(name) for position, name in enumerate(names)]))


def plain_table(data: Any) -> Table | None:
    """The columns of numbers or text in whatever a model was given, or None if it is no table or has none."""
    if is_frame(data):
        names = [str(name) for name in frame_labels(data)]
        table = table_from_frame(data) if len(set(names)) == len(names) else None
    else:
        array = as_array(data)
        table = table_from_array(array, place_names(array.shape[1])) if array.ndim == 2 else None
    columns = [] if table is None else [cells for cells in table.frame.iter_columns() if is_plain(cells.dtype)]
    return Table(pl.DataFrame(columns)) if columns else None


def place_names(n_columns: int) -> list[str]:
    return [f"x{place}" for place in range(n_columns)]


def series_from(data: Any) -> pl.Series:
    """One column, from a series, an array or a list. A declared type is kept; anything else becomes text."""
    if isinstance(data, np.ma.MaskedArray):
        return _from_array(data.data).set(pl.Series(np.ma.getmaskarray(data)), None)
    column = nw.from_native(data, series_only=True, pass_through=True)
    if not isinstance(column, nw.Series):
        return _from_array(as_array(data))
    if column.implementation.is_polars():
        return pl.Series(column.to_native())
    if column.dtype.is_numeric() or column.dtype in (nw.Datetime, nw.Duration):
        return _from_array(column.to_numpy())
    cells = [None if empty else cell for cell, empty in zip(column.to_list(), column.is_null().to_list(), strict=True)]
    is_declared = column.dtype in (nw.Categorical, nw.Enum, nw.Boolean)
    return _as_text(cells).cast(pl.Categorical) if is_declared else _from_objects(cells)


def label_words(classes: np.ndarray) -> list[str]:
    return as_words(series_from(classes)).to_list()


def as_array(data: Any) -> np.ndarray:
    """An array, or a list of cells or of rows, as an array whose cells have kept their types."""
    if not isinstance(data, list | tuple):
        return np.asarray(data)
    # NumPy would turn the NaN in ["a", NaN] into the word "nan", and widen the floats of a row that is an array.
    return np.asarray([list(row) if isinstance(row, np.ndarray) and row.ndim else row for row in data], dtype=object)


def _from_array(array: np.ndarray) -> pl.Series:
    if array.dtype.kind == "f":
        return pl.Series(array.astype(f"=f{min(array.itemsize, 8)}"))
    if array.dtype.kind in "biu":
        return pl.Series(array.astype(array.dtype.newbyteorder("=")))
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    return _from_objects(array.tolist())


def _from_objects(cells: list[Any]) -> pl.Series:
    """A column of Python's values, as text. Fractions stay numbers, so that no decimal mark can misread them."""
    texts = _as_text(cells)
    present = [cell for cell, text in zip(cells, texts, strict=True) if text is not None]
    has_fractions = any(isinstance(cell, float | np.floating) for cell in present)
    if has_fractions and all(isinstance(cell, float | np.floating) or _is_small_whole(cell) for cell in present):
        return texts.cast(pl.Float64)
    return texts


def _is_small_whole(cell: object) -> bool:
    return isinstance(cell, int | np.integer) and not isinstance(cell, bool | np.timedelta64) and abs(int(cell)) < 2**53


def _as_text(cells: list[Any]) -> pl.Series:
    def text(cell: Any) -> str | None:
        if isinstance(cell, str | bytes):
            return cell.decode(errors="replace") if isinstance(cell, bytes) else str.__str__(cell)
        if is_absent(cell):
            return None
        return str(cell.astype("m8[us]").item() if isinstance(cell, np.timedelta64) else cell)

    return pl.Series([text(cell) for cell in cells], dtype=pl.String)


def is_absent(cell: object) -> bool:
    """Whether this is None, NaN of any width, or pandas's NA or NaT, which are known without importing pandas."""
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT"))
