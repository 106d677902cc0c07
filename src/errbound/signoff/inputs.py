"""What a Python caller passes, as one table and the names of its columns."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from errbound.engine.true_labels import TrueLabels
from errbound.errors import InputError
from errbound.predicting.labelling import open_for
from errbound.readers.read import open_table
from errbound.signoff.checking import open_results
from errbound.signoff.other_columns import OtherColumns
from errbound.signoff.roles import CheckRoles, combined_columns
from errbound.signoff.sight import InSight
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import listed, quoted
from errbound.tables.frames import (
    answers_from,
    as_array,
    collected,
    frame_labels,
    is_frame,
    label_words,
    leads_into_objects,
    named_columns,
    place_names,
    raw_columns,
    refuse_unlike_indexes,
    table_from_array,
    table_from_frame,
)
from errbound.tables.nested import Named, is_list, roots
from errbound.tables.options import ReadOptions
from errbound.tables.stream import Stream
from errbound.tables.table import Table, require_columns
from errbound.verification.api import open_model


def is_path(table: object) -> bool:
    return isinstance(table, str | os.PathLike)


def as_table(data: Any, name: str, named: Sequence[str] = ()) -> Table:
    """A whole table. Those of the `named` columns that it has are read as the test rows' are."""
    if is_path(data):
        return open_table(data, named=named, may_lack=True).collect()
    if is_frame(data := collected(data)):
        reached = named_columns(data, Named(named, may_lack=True), name)
        return Table(table_from_frame(data).frame.with_columns(reached), name)
    array = as_array(data)
    if array.ndim != 2:
        raise InputError(
            f"{name.capitalize()} must be a path, a data frame or a two-dimensional array. "
            "Pass labels by keyword, as in check(truth=y, pred=predictions)."
        )
    return Table(table_from_array(array, place_names(array.shape[1])).frame, name)


def saved_model(given: Any) -> tuple[FittedModel, str]:
    """A model file or a fitted `CertifiedClassifier`, and a name for it."""
    if is_path(given):
        return open_model(given), os.path.basename(given)
    if not isinstance(fitted := getattr(given, "_record", None), FittedModel):
        raise InputError(
            f"model= takes a model file or a fitted CertifiedClassifier, and this {type(given).__name__} is neither. "
            "Pass any other fitted model as pred=."
        )
    return fitted, "model"


class Columns:
    """Gives a name to each thing that was passed: a column's own name, a sequence of values, or a fitted model."""

    def __init__(self, table: Any, positive: str | None = None) -> None:
        table = collected(table)
        self._table, self.named_positive = table, positive
        self._named: list[str] = []
        self._values: dict[str, Any] = {}
        self._by_argument, self.sight = {"table": table}, InSight()
        self._present = [str(name) for name in frame_labels(table)] if is_frame(table) else []

    def one(self, given: Any, argument: str, name: str | None = None) -> str | None:
        if given is None:
            return None
        if isinstance(given, str):
            if self._table is None:
                raise InputError(
                    f"{argument}={given!r} names a column, but there is no table. Pass one, or the values."
                )
            self._named.append(given)
            return given
        given = collected(given)
        own = getattr(given, "name", None)
        name = name or (own if isinstance(own, str) and own and own not in self._present else argument)
        while name in self._values or name in self._present:
            name += "_"
        self._values[name] = self._by_argument[argument if argument not in self._by_argument else name] = given
        return name

    def several(self, given: Any, argument: str) -> list[str]:
        if given is None:
            return []
        if is_frame(given := collected(given)):
            self._by_argument[argument] = given
            given = raw_columns(given)
        if isinstance(given, Mapping):
            return [str(self.one(each, argument, str(name))) for name, each in given.items()]
        if isinstance(given, list | tuple) and given and self._is_several(given):
            return [str(self.one(each, argument, f"{argument} {place}")) for place, each in enumerate(given, 1)]
        return [str(self.one(given, argument, type(given).__name__ if _is_model(given) else None))]

    def subgroups(self, given: Any) -> list[str]:
        """Name one or several columns of subgroups. In a frame, a+b is read as its two columns."""
        names = self.several(given, "by")
        for name in (each for each in names if each in self._named and each not in self._present):
            self._named.remove(name)
            self._named += combined_columns(name)
        return names

    def name_if_absent(self, names: Iterable[str]) -> None:
        """Take these for columns of the table, but for those that have been given."""
        for name in (each for each in names if each not in (*self._named, *self._values)):
            self.subgroups(name)

    def are_names(self, arguments: Iterable[Any]) -> bool:
        return all(
            isinstance(each, str)
            for given in arguments
            if given is not None
            for each in (given if isinstance(given, list | tuple) else [given])
        )

    def positive(self, roles: CheckRoles) -> str | None:
        """The class that the user named or else, if it is one such as 1 or yes, a scoring model's."""
        models = (self._values.get(name) for name in roles.candidates if roles.kind == "score")
        classes = next((_classes_of(model) for model in models if _is_model(model)), None)
        if self.named_positive is not None or classes is None:
            return self.named_positive
        if (usual := _as_labels(classes).usual_positive) is None:
            raise InputError(f"Which of {listed(classes)} is the positive class? Say so with positive=.")
        return usual

    def _is_several(self, given: list[Any] | tuple[Any, ...]) -> bool:
        """A list of words is names if it starts with a column's, and otherwise one value for each row."""
        if isinstance(given[0], str):
            is_named = given[0] in self._present or set(combined_columns(given[0])) <= set(self._present)
            return is_named or is_path(self._table) or leads_into_objects(self._table, given[0])
        if any(is_list(each) and len(each) <= 1 for each in given):
            # These are answers in lists, unless a whole column is that short.
            return any(isinstance(each, Sized) and len(each) == 1 for each in (self._table, *self._values.values()))
        return _is_model(given[0]) or is_list(given[0]) or np.ndim(given[0]) > 0

    def pieces(self, fitted: FittedModel) -> Iterable[Stream]:
        """The whole table, for this model to run on, with any values that were given beside it."""
        if self._table is None:
            raise InputError("A model needs rows to predict on. Pass them first: check(X, truth=y, model=model).")
        if self._is_file():
            return open_for(fitted, self._table, ReadOptions(), keep_blank_rows=False)
        return [self.stream(CheckRoles(truth=None, candidates=()), with_features=True)]

    def _is_file(self) -> bool:
        if is_path(self._table) and self._values:
            raise InputError("With a path, give the names of its columns. For arrays or a model, pass a data frame.")
        return is_path(self._table)

    def stream(self, roles: CheckRoles, facts: Collection[str] = (), *, with_features: bool) -> Stream:
        """The columns that have a role or, `with_features`, all of them. It also notes what else is in `sight`."""
        if self._is_file():
            stream, self.sight = open_results(self._table, roles, with_features=with_features)
            return stream
        refuse_unlike_indexes(self._by_argument)
        columns = []
        if self._table is not None and (with_features or self._named):
            named = named_columns(self._table if self._present else pl.DataFrame(), Named(self._named), "the table")
            columns = (
                as_table(self._table, "the table").frame.with_columns(named).get_columns() if with_features else named
            )
        columns += [self._cells(given, name, roles) for name, given in self._values.items()]
        if len({len(cells) for cells in columns}) > 1:
            other = next(cells for cells in columns if len(cells) != len(columns[0]))
            raise InputError(
                f"{quoted(columns[0].name)} has {len(columns[0]):,} values but {quoted(other.name)} has "
                f"{len(other):,}. Give one for each row."
            )
        if not len(columns[0]):
            raise InputError("There are no rows. Give at least one.")
        frame = pl.DataFrame(
            _as_python_compares(
                columns, {roles.truth, roles.judge, *(roles.candidates if roles.kind == "pred" else ())}
            )
        )
        if self._present and len(self._table) == frame.height:
            self.sight = InSight(OtherColumns.of_frame(self._table, [*self._named, *self._given_columns]))
        elif series := [each for each in self._values.values() if nw.dependencies.is_pandas_series(each)]:
            self.sight = InSight(OtherColumns.of_frame(series[0].to_frame(" "), [" "]))
        if (truth := roles.truth if roles.numbers is None else roles.numbers.truth) is not None:
            groups = None if roles.group is None else frame[roles.group]
            self._look_at_features(frame[truth], groups, facts)
        return Stream.of_table(Table(frame))

    @property
    def _given_columns(self) -> list[str]:
        """The names that values brought with them, as df["y"] does."""
        return [name for given in self._values.values() if isinstance(name := getattr(given, "name", None), str)]

    def _look_at_features(self, truth: pl.Series, groups: pl.Series | None, facts: Collection[str]) -> None:
        """Where models are run here, the rows that they read are in sight too."""
        models = {name: given for name, given in self._values.items() if _is_model(given)}
        for name, model in models.items():
            if _was_fitted_on(model, self._features(model), truth, groups):
                raise InputError(
                    f"These are the rows that {quoted(name)} was fitted on, so its errors on them prove nothing. "
                    "Its certificate_ already has the bound that they give. To check it, use fresh rows."
                )
        for model in list(models.values())[:1]:
            self.sight = self.sight.with_features(self._features(model, exactly=True), truth, groups, facts, None)

    def _cells(self, given: Any, name: str, roles: CheckRoles) -> pl.Series:
        if _is_model(given):
            if self._table is None:
                raise InputError("A model needs rows to predict on. Pass them first: check(X, truth=y, pred=model).")
            X = self._features(given)
            is_scored = roles.kind == "score" and name in roles.candidates
            given = _scores_of(given, X, self.positive(roles)) if is_scored else given.predict(X)
            if type(getattr(given, "index", None)).__name__ != "RangeIndex":
                refuse_unlike_indexes({"table": self._table, "predictions": given})
        shape = (len(given),) if isinstance(given, list | tuple) else np.shape(given)
        if shape[1:] == (1,):
            given = np.asarray(given).ravel()
        elif len(shape) != 1:
            raise InputError(
                f"{quoted(name)} must hold one value for each row, but its shape is {shape}. Of probabilities, "
                "give the "
                "positive class's column as score=. Pass several models as a dict."
            )
        return answers_from(given, name)

    def _features(self, model: Any, *, exactly: bool = False) -> Any:
        """errbound's own models find their columns themselves, unless `exactly` those are wanted."""
        if not is_frame(self._table):
            return self._table
        known = getattr(model, "feature_names_in_", None)
        if known is None:
            # An object that holds the true label must not be shown to the model.
            used = [key for name in self._named for key in roots(name, self._present)]
            return _selected(self._table, used, keep=False)
        if hasattr(model, "_record"):
            return (
                _selected(self._table, [name for name in known if name in self._present], keep=True)
                if exactly
                else self._table
            )
        require_columns(known, self._present, "the table")
        return _selected(self._table, list(known), keep=True)


def _as_python_compares(columns: list[pl.Series], labels: set[str | None]) -> list[pl.Series]:
    """In Python True == 1, and `scores > 0.5` is the usual way to predict labels of 0 and 1."""
    if not any(cells.dtype.is_numeric() for cells in columns if cells.name in labels):
        return columns

    def as_number(cells: pl.Series) -> pl.Series:
        is_text = cells.dtype in (pl.String, pl.Categorical)
        is_flag = cells.dtype == pl.Boolean or (is_text and set(cells.drop_nulls().unique()) <= {"True", "False"})
        return (cells.cast(pl.String).str.to_lowercase() == "true").cast(pl.Int8) if is_flag else cells

    return [as_number(cells) if cells.name in labels else cells for cells in columns]


def _was_fitted_on(model: Any, X: Any, truth: pl.Series, groups: pl.Series | None) -> bool:
    """Only errbound's own estimators can tell, also from the end of a pipeline or as a search's winner."""
    if hasattr(model, "_was_fitted_on"):
        return bool(model._was_fitted_on(X, truth, groups))
    if hasattr(model, "best_estimator_"):
        return _was_fitted_on(model.best_estimator_, X, truth, groups)
    steps = getattr(model, "steps", None)
    if not isinstance(steps, list) or not hasattr(steps[-1][1], "_was_fitted_on"):
        return False
    return _was_fitted_on(steps[-1][1], model[:-1].transform(X) if len(steps) > 1 else X, truth, groups)


def _is_model(given: Any) -> bool:
    return any(callable(getattr(given, method, None)) for method in ("predict", "predict_proba", "decision_function"))


def _classes_of(model: Any) -> list[str]:
    if len(classes := getattr(model, "classes_", ())) != 2:
        raise InputError(
            f"score= takes a fitted classifier of two classes, and this {type(model).__name__} has "
            f"{len(classes) or 'no'} classes_. Fit it first, or pass the scores themselves."
        )
    return label_words(np.asarray(classes))


def _as_labels(classes: list[str]) -> TrueLabels:
    return TrueLabels("the model's classes_", dict.fromkeys(classes, 1), "keep", "class")


def _scores_of(model: Any, X: Any, positive: str | None) -> Any:
    """Scores that are higher for the positive class."""
    classes = _classes_of(model)
    place = classes.index(_as_labels(classes).find(str(positive)))
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))[:, place]
    if hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(X)) * (1 if place else -1)
    raise InputError(f"{type(model).__name__} gives no scores. Pass it as pred=, or use one that has predict_proba.")


def _selected(frame: Any, names: list[str], *, keep: bool) -> Any:
    by_name = {str(column): column for column in frame_labels(frame)}
    wanted = dict.fromkeys(names) if keep else [name for name in by_name if name not in names]
    return nw.from_native(frame)[:, [list(by_name).index(name) for name in wanted]].to_native()
