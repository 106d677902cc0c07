"""What the certified classifier and regressor share: their input, fitting, reading rows, and saving."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple, Self

import msgspec
import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from errbound.breaches.identifiers import left_out_text
from errbound.errors import GuaranteeWarning, InputError
from errbound.estimators.inputs import (
    as_columns,
    column_beside,
    column_numbers,
    feature_table,
    forget_fit,
    frame_or_array,
    in_fitted_order,
    index_ids,
)
from errbound.estimators.own_certificates import certificate_of
from errbound.estimators.surroundings import surrounding_causes
from errbound.fitting.fit import fit_table
from errbound.fitting.job import FitJob, FitRoles, make_job, several
from errbound.models.families import outside_part
from errbound.predicting.labelling import Labelled
from errbound.predicting.own_rows import was_fitted_on
from errbound.storage.file import refuse_uncertified, save_check, save_record
from errbound.storage.fitted_model import FittedModel
from errbound.support.arguments import flags_explained
from errbound.support.display import Displayed
from errbound.support.files import PathLike
from errbound.support.outputs import CERTIFICATE, MODEL, check_output
from errbound.support.progress import Progress, shown_progress, silent
from errbound.tables.digest import digest_column
from errbound.tables.frames import (
    as_records,
    collected,
    frame_labels,
    is_frame,
    place_names,
    refuse_unlike_indexes,
    table_from_frame,
    table_from_records,
)
from errbound.tables.options import checked_na
from errbound.tables.orders import declared_orders, read_orders
from errbound.tables.specials import read_specials
from errbound.tables.stream import Stream
from errbound.tables.table import CallerData, Reading, Table, require_columns
from errbound.tables.words import as_words, blanked, unplain_warnings


class _Prepared(NamedTuple):
    """What `fit` works on, with the labels as the user's own values, and any numbers by which the columns go."""

    table: Table
    roles: FitRoles
    job: FitJob
    classes: NDArray[Any]
    column_numbers: tuple[str, ...]


class CertifiedEstimator(BaseEstimator):  # type: ignore[misc]
    """A subclass has the settings that are read here, and says how to take its kind of target."""

    def _own_options(self) -> dict[str, Any]:
        """Give the arguments of `make_job` that only this kind has."""
        raise NotImplementedError

    def _true_values(self, y: Any, target: pl.Series, *, are_handed_out: bool) -> tuple[NDArray[Any], Any]:
        """Give the classes, if any, and y as the user's own estimators are to get it."""
        return np.zeros(0), None

    def _in_own_terms(self, fitted: FittedModel, classes: NDArray[Any]) -> tuple[FittedModel, NDArray[Any]]:
        return fitted, classes

    def fit(self, X: Any, y: Any, groups: Any = None, *, by: Any = None, time: Any = None) -> Self:
        """Learn a model from some of the rows, and certify it on the others.

        Parameters
        ----------
        X : data frame or array
            Numbers, categories and dates, in which any cell may be missing.
        y : array
            The true labels or numbers. Rows with none are left out.
        groups : array or the name of a column of X, optional
            Rows that share a value count as one independent draw, and the bound is on the average group.
        by : array or the name of a column of X, optional
            Every claim must hold for each value of this, such as a region. A column that is named is no feature.
        time : array or the name of a column of X, optional
            Dates or numbers. The model learns from the earlier rows, and the latest 30% judge it.

        Returns
        -------
        self
            This estimator, with its `certificate_`.
        """
        return self._fit(X, y, groups, by, time, fit_table)

    def _fit(self, X: Any, y: Any, groups: Any, by: Any, time: Any, learn: Callable[..., FittedModel]) -> Self:
        forget_fit(self)
        self.__dict__.pop("_record", None)
        with flags_explained([*self.get_params(deep=False), "groups", "by", "time"]):
            table, roles, job, classes, numbers = self._prepared(X, y, groups, by, time)
            with self._progress() as progress:
                fitted = learn(table, roles, job, progress)
        fitted, classes = self._in_own_terms(fitted, classes)
        causes = surrounding_causes(self, "Move those steps into models=, as make_pipeline(step, estimator).")
        fitted = replace(
            fitted,
            data=msgspec.structs.replace(fitted.data, ignored=()),
            named_columns=hasattr(self, "feature_names_in_"),
            column_labels=numbers,
        ).voided(causes)
        self._adopt(fitted, classes)
        self._labels_digest = digest_column(Stream.of_table(table), roles.target)
        messages = [f"The verdict is void. {cause}" for cause in fitted.certificate.void_if]
        if self.left_out_:
            messages.append(f"Left out {left_out_text(self.left_out_)}. use= makes a feature of such a column.")
        for message in (*messages, *fitted.notes, *fitted.warnings):
            warnings.warn(message, GuaranteeWarning, stacklevel=3)
        return self

    def _progress(self) -> AbstractContextManager[Progress]:
        return shown_progress() if self.verbose else nullcontext(silent)

    def _prepared(self, X: Any, y: Any, groups: Any, by: Any, time: Any) -> _Prepared:
        """Check the settings and the input, and make one table of it."""
        seed = self.random_state
        job = make_job(
            models=self.models,
            delta=self.delta,
            max_size=self.max_size,
            seed=int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)),
            n_jobs=self.n_jobs,
            require=self.require,
            within=self.within,
            increasing=self.increasing,
            decreasing=self.decreasing,
            assume=self.assume,
            **self._own_options(),
        )
        X, y = collected(X), collected(y)
        X, groups = _taken_out(X, groups, "groups")
        X, by = _taken_out(X, by, "by")
        X, time = _taken_out(X, time, "time")
        refuse_unlike_indexes({"X": X, "y": y, "groups": groups, "by": by, "time": time})
        X = as_columns(given := frame_or_array(X, self))
        validate_data(self, X, y, skip_check_array=True)
        named, numbers = hasattr(self, "feature_names_in_"), column_numbers(X)
        names = frame_labels(X) if named else [f"x{number}" for number in numbers] or place_names(X.shape[1])
        # A column of lists or objects keeps its place, since the user's own estimator may read it.
        whole = feature_table(X, names).frame
        table, notes = (
            Table(pl.DataFrame(list(map(blanked, whole)))),
            [] if job.estimators else unplain_warnings(whole.schema),
        )
        target = column_beside(table, y, "target", "y")
        table, beside = Table(table.frame.hstack([target])), {}
        for values, name, argument in ((groups, "group", "groups"), (by, "subgroup", "by"), (time, "time", "time")):
            if values is not None:
                cells = column_beside(table, values, name, argument)
                table, beside[argument] = Table(table.frame.hstack([cells])), cells.name
        ids = [cells for cells in index_ids(X) if cells.name not in table.column_names]
        table = Table(table.frame.hstack(ids), reading=Reading(warnings=tuple(notes)))
        classes, values = self._true_values(y, target, are_handed_out=bool(job.estimators))
        if job.estimators:
            words = as_words(table.column(beside["groups"])).to_numpy() if "groups" in beside else None
            table = replace(table, originals=CallerData(given, values, np.arange(table.n_rows), words))

        roles = FitRoles(
            target.name,
            beside.get("groups"),
            ignored=tuple(cells.name for cells in ids),
            spelling="keep",
            na=checked_na(getattr(self, "na", None)),
            by=beside.get("by"),
            time=beside.get("time"),
            orders={**declared_orders(X, names), **read_orders(self.order)},
            used=tuple(dict.fromkeys(map(str, several(self.use)))),
            specials=read_specials(self.special),
            from_time=None if self.from_time is None else str(self.from_time),
        )
        return _Prepared(table, roles, job, classes, numbers)

    def _warned(self, labelled: Labelled, messages: Iterable[str]) -> Labelled:
        for message in messages:
            warnings.warn(message, GuaranteeWarning, stacklevel=4)
        return labelled

    def _rows(self, X: Any) -> Stream:
        fitted = self._record
        if (records := as_records(X)) is not None:
            if fitted.model.family == "estimator":
                raise InputError("Your own estimator was fitted on a frame or an array, so give it one, and no dict.")
            return Stream.of_table(table_from_records(records, [column.name for column in fitted.used_columns]))
        X = as_columns(given := frame_or_array(X, self))
        names = [column.name for column in fitted.schema.features]
        has_names = (
            is_frame(X) and not column_numbers(X) and (fitted.named_columns or set(frame_labels(X)) >= set(names))
        )
        if has_names:
            table = table_from_frame(X)
        else:
            X = in_fitted_order(X, fitted.column_labels, has_names=fitted.named_columns)
            validate_data(self, X, reset=False, skip_check_array=True)
            table = feature_table(X, names)
        if fitted.model.family == "estimator":
            if has_names:
                require_columns(names, table.column_names, table.name)
                X = nw.from_native(X)[:, names].to_native()
            table = replace(
                table,
                originals=CallerData(given if getattr(given, "ndim", 2) == 1 else X, None, np.arange(table.n_rows)),
            )
        return Stream.of_table(table)

    def _was_fitted_on(self, X: Any, labels: pl.Series, groups: pl.Series | None) -> bool:
        return was_fitted_on(self._record, [self._rows(X)], labels, groups)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model file that `errbound.load`, `errbound predict` and `errbound verify` read.

        Parameters
        ----------
        path : path
            Where to write it. A model file that is there is replaced, but only once the new one is whole.
        force : bool, default=False
            Replace any other file too.
        """
        check_is_fitted(self)
        check_output(path, MODEL, force=force)
        save_record(self._record, path)

    def save_certificate(self, path: PathLike, *, force: bool = False) -> None:
        """Write the guarantee alone, for `errbound verify`, `show` and `check --certificate`.

        The file holds no model, so your own estimator can have one. Keeping that estimator is up to you.

        Parameters
        ----------
        path : path
            Where to write the JSON. A certificate that is there is replaced.
        force : bool, default=False
            Replace any other file too.
        """
        check_is_fitted(self)
        check_output(path, CERTIFICATE, force=force)
        refuse_uncertified(self._record)
        save_check(certificate_of(self._record, getattr(self, "_labels_digest", None)), path)

    def _adopt(self, fitted: FittedModel, classes: NDArray[Any]) -> None:
        self._record, schema = fitted, fitted.schema
        self.certificate_ = fitted.certificate
        self.periods_ = fitted.periods
        self.left_out_ = schema.left_out
        self.model_ = fitted.summary
        if (part := outside_part(fitted.model)) is not None:
            self.estimator_ = part.estimator
        self.n_features_in_ = len(schema.features)
        if fitted.named_columns:
            self.feature_names_in_ = np.array([column.name for column in schema.features], dtype=object)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted estimator shows its model and its guarantee."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        return {**bundle, "text/html": Displayed._repr_html_(self)} if self.__sklearn_is_fitted__() else bundle

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_record")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _taken_out(X: Any, name: Any, argument: str) -> tuple[Any, Any]:
    """A frame without the column that is named, and the column. Anything but a name is the values themselves."""
    if not isinstance(name, str):
        return X, name
    if not is_frame(X):
        raise InputError(f"{argument}={name!r} names a column, but X is no data frame. Pass the values themselves.")
    require_columns([name], list(map(str, frame_labels(X))), "X")
    frame = nw.from_native(X)
    return frame.drop(name).to_native(), frame[name].to_native()
