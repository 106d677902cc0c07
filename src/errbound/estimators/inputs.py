"""X, y and groups: checked, lined up, and made into the one table that `fit` reads."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import assert_all_finite, check_array, column_or_1d

from errbound.breaches.names import is_id_name
from errbound.errors import InputError
from errbound.support.text import listed
from errbound.tables.frames import (
    as_array,
    collected,
    frame_labels,
    is_absent,
    is_frame,
    label_words,
    refuse_unlike_indexes,
    series_from,
    table_from_array,
    table_from_frame,
)
from errbound.tables.table import Table
from errbound.tables.words import as_words


def frame_or_array(X: Any, estimator: object) -> Any:
    """Leave a frame as it is, so that its columns keep their own types. Flat texts stay flat, for a vectoriser."""
    if is_frame(X := collected(X)):
        return X
    if (texts := _flat_texts(X)) is not None:
        return texts
    X = as_array(X) if isinstance(X, list | tuple) else X
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan if X.dtype.kind == "f" else None, X.data)  # type: ignore[arg-type]
    return check_array(X, dtype=None, ensure_all_finite=False, estimator=estimator)


def _flat_texts(X: Any) -> NDArray[Any] | None:
    if not isinstance(X, list | tuple) and len(getattr(X, "shape", ())) != 1:
        return None
    cells = as_array(X)
    if cells.ndim != 1 or not any(isinstance(cell, str) for cell in cells):
        return None
    return cells.astype(object) if all(isinstance(cell, str) or is_absent(cell) for cell in cells) else None


def as_columns(X: Any) -> Any:
    """What `frame_or_array` gave, with flat texts as one column."""
    return X[:, None] if isinstance(X, np.ndarray) and X.ndim == 1 else X


def column_numbers(X: Any) -> tuple[str, ...]:
    """The labels of a frame's columns as text, if none is a name. scikit-learn takes such columns by their places."""
    is_numbered = is_frame(X) and not any(isinstance(label, str) for label in frame_labels(X))
    return tuple(map(str, frame_labels(X))) if is_numbered else ()


def in_fitted_order(X: Any, fitted: Sequence[str], *, has_names: bool) -> Any:
    """X, with its columns in the order of the `column_numbers` at fitting. Refuses where places would be a guess."""
    if not is_frame(X) or not (fitted or column_numbers(X)):
        return X
    labels, in_order = [str(label) for label in frame_labels(X)], [str(place) for place in range(len(frame_labels(X)))]
    if fitted and all(labels.count(label) == 1 for label in fitted):
        return nw.from_native(X)[:, [labels.index(label) for label in fitted]].to_native()
    # Columns numbered in order are an array's, and say no more than their places do.
    if labels in (in_order, list(fitted)) or not (fitted or has_names or set(labels) == set(in_order)):
        return X
    expected = f"the columns {listed(fitted)}" if fitted else "named columns" if has_names else "columns by place"
    raise InputError(
        f"X has the columns {listed(labels)}, but the model was fitted on {expected}. Give it the same ones or, if "
        "these are in the right order, pass X.to_numpy()."
    )


def feature_table(X: Any, names: Sequence[str]) -> Table:
    return table_from_frame(X, names) if is_frame(X) else table_from_array(X, names)


def index_ids(X: Any) -> list[pl.Series]:
    """The levels of a pandas index that are named like IDs: no features, but a sign of rows that go together."""
    names = getattr(getattr(X, "index", None), "names", ())
    levels = {name: place for place, name in enumerate(names) if isinstance(name, str) and is_id_name(name)}
    return [series_from(X.index.get_level_values(place).to_series()).alias(name) for name, place in levels.items()]


def column_beside(table: Table, values: Any, default_name: str, argument: str) -> pl.Series:
    """`values` as a column for this table, under its own name if it has one that is free."""
    name = getattr(values, "name", None)
    name = name if isinstance(name, str) and name else default_name
    while name in table.column_names:
        name += "_"
    cells = series_from(one_dimensional(values))
    if len(cells) != table.n_rows:
        raise InputError(f"X has {table.n_rows:,} rows but {argument} has {len(cells):,}. Give one value for each row.")
    return cells.alias(name)


def one_dimensional(values: Any) -> Any:
    values = collected(values)
    is_flat = not is_frame(values) and np.asarray(values, dtype=object if isinstance(values, list) else None).ndim == 1
    return values if is_flat else column_or_1d(values, warn=True)


def distinct_labels(y: Any, cells: pl.Series) -> NDArray[Any]:
    """The labels that occur, as the user's own values."""
    present = as_words(cells).is_not_null().to_numpy()
    values = np.asarray(y, dtype=object if isinstance(y, list) else None).ravel()[present]
    if values.dtype == object and len(kinds := {isinstance(value, str) for value in values}) > 0:
        if len(kinds) > 1:
            raise InputError("y mixes text with other values. Convert all the labels to one type.")
        if isinstance(y, list) or kinds == {False}:
            values = np.array(values.tolist())
    classes = np.unique(values)
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise InputError("y contains infinity, which is no class. Mend those rows or leave them out.")
    words = label_words(classes)
    if len(set(words)) != len(words):
        alike = [str(label) for label, word in zip(classes, words, strict=True) if words.count(word) > 1]
        raise InputError(f"The labels {listed(alike)} differ only in spaces or a decimal zero. Merge or rename them.")
    return classes


def checked_labels(X: Any, y: Any) -> NDArray[Any]:
    refuse_unlike_indexes({"X": X, "y": y})
    if y is None:
        raise InputError("This requires y to be passed, but the target y is None. Give one label for each row.")
    try:
        labels: NDArray[Any] = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        np.unique(labels)
        kind = type_of_target(labels, input_name="y")
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold one label for each row, all of one type and none missing. {error}") from error
    if not len(labels):
        raise InputError("y is empty. Give at least one row.")
    if kind not in ("binary", "multiclass"):
        raise InputError(f"Unknown label type: {kind}. y must hold classes, as text or whole numbers.")
    return labels


def forget_fit(estimator: object) -> None:
    """A failed refit must not leave the old certificate standing."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
