"""`errbound fit` as a scikit-learn estimator."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, NamedTuple, Self

import msgspec
import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from errbound.breaches.identifiers import left_out_text
from errbound.errors import GuaranteeWarning, InputError
from errbound.estimators.inputs import (
    column_beside,
    column_numbers,
    distinct_labels,
    feature_table,
    forget_fit,
    frame_or_array,
    in_fitted_order,
    index_ids,
)
from errbound.estimators.own_certificates import certificate_of
from errbound.estimators.surroundings import surrounding_causes
from errbound.fitting.fit import fit_table
from errbound.fitting.job import DEFAULT_MAX_LITERALS, FitJob, FitRoles, make_job, several
from errbound.models.calibration import log_shares
from errbound.models.families import OutsideModel
from errbound.predicting.explanations import MOST_REASONS, Explanation, reasons_of, scores_of
from errbound.predicting.labelling import Labelled, label_in_memory
from errbound.predicting.own_rows import was_fitted_on
from errbound.predicting.single_rows import SingleRows, only_row
from errbound.storage.file import refuse_uncertified, save_check, save_record
from errbound.storage.fitted_model import FittedModel
from errbound.storage.predictor import Label
from errbound.support.arguments import checked_count
from errbound.support.display import Displayed
from errbound.support.files import PathLike
from errbound.support.outputs import CERTIFICATE, MODEL, check_output
from errbound.support.progress import Progress, shown_progress, silent
from errbound.tables.digest import digest_column
from errbound.tables.frames import (
    as_records,
    frame_labels,
    is_frame,
    label_words,
    place_names,
    refuse_unlike_indexes,
    table_from_frame,
    table_from_records,
)
from errbound.tables.options import checked_na
from errbound.tables.orders import declared_orders, read_orders
from errbound.tables.rows import Rows, as_codes
from errbound.tables.schema import Column
from errbound.tables.specials import read_specials
from errbound.tables.stream import Stream
from errbound.tables.table import CallerData, Table, require_columns
from errbound.verification.api import open_model

# A class that the proposal rows lack has log odds this far below every other's.
_LAG_OF_UNSEEN = 20.0


class _Prepared(NamedTuple):
    """What `fit` works on, with the labels as the user's own values, and any numbers by which the columns go."""

    table: Table
    roles: FitRoles
    job: FitJob
    classes: NDArray[Any]
    column_numbers: tuple[str, ...]


class CertifiedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A readable classifier that provably meets your requirements, or has a proven bound on its true error.

    The bound holds with probability 1 - `delta` if the rows are independent draws like the future ones, and nothing
    before `fit` was fitted on them, even without their labels: such steps belong in a pipeline in `models`. Tuning this
    estimator on the same rows, or trying several seeds and keeping the best, voids it: do that in a `Study`.
    Where such a breach can be seen,
    `certificate_.verdict` is "void": the model predicts, but has no bound, and cannot be saved or exported.

    Parameters
    ----------
    models : str, estimator or list of them, default="readable"
        "readable" means "tree", "list", "scorecard" and "linear", as far as the prior allows. "any" adds "boosting",
        "forest" and "blend". "kernel" must be named, since it stores rows. Your own classifiers, pipelines and searches
        must not be fitted yet. They see only the proposal rows, so any tuning inside them is covered; but a model of
        yours cannot be saved.
    delta : float, default=0.05
        The chance that the bound fails.
    holdout : bool, default=True
        If False, learn from nearly all the rows and charge for the model's length. The bound is looser.
    max_size : int or None, default=None
        The most tests or non-zero weights. None allows a readable model 32 for each class.
    random_state : int, RandomState or None, default=0
        With the labels, it fixes which rows are judged. Anything but an int draws the seed, which is then saved
        with the model. So does a table with too little variety for a fixed seed to be sound.
    require : str or list of str, optional
        What the model must do, such as "recall>=0.8". If no model is shown to, `certificate_.verdict` is "not_shown",
        there is a warning, and `save` refuses.
    max_error : float, optional
        Require this true error or less.
    positive : label, optional
        The class that recall and the like are about. 1, "yes" and True need no naming.
    costs : dict, optional
        What mistakes cost, by true label or by (true, predicted) pair, as in {"bad": 10}. Others cost 1.
    abstain : label, optional
        What `predict` gives for a row that the model leaves undecided. It needs a requirement, which is then about the
        decided rows.
    objective : str, optional
        The metric to make as good as it can be, such as "f1". By default it follows from the rest: most coverage,
        least cost, fewest false alarms under a floor on recall, most recall under one on precision, or least error.
    within : float, optional
        Take the smallest model whose bound, or objective, is within this of the best, so 0 takes the best. By default
        it is the simplest that is not clearly worse. Trying other values is free.
    increasing, decreasing : str or list of str, optional
        Columns in which a higher value must never make the positive class less likely, or never more likely. An
        array's columns are "x0", "x1" and so on.
    order : dict, optional
        For a column of categories, its levels from the lowest to the highest. Ordered categoricals need none.
    special : dict, optional
        For a column of numbers, the codes that are no amounts, as in {"months": [-7, -9]}. Each is a category apart.
    use : str or list of str, optional
        Columns to predict from, though they look like IDs or dates. Any others like that are left out.
    from_time : date or number, optional
        With `time` in `fit`, where the judged period starts.
    assume : str or list of str, optional
        Facts to declare, where a question or a void verdict asks for one: "independent", "labelled-only", "unordered"
        or, in a `Study`, "unsteered".
    max_literals : int, default=6
        The most tests joined by "and" in a list's rule or a scorecard's item.
    na : {"missing", "class"} or None, default=None
        Whether a label such as "NA" or "?" means that the row has none. By default it does among numbers, and among
        words it is an error not to say.
    n_jobs : int or None, default=-1
        Threads for the search, -1 for every core. The result does not depend on it.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    certificate_ : Certificate
        The `verdict`, the `claims` and `error_upper`, with the theorem, counts and assumptions behind them.
    model_ : ModelSummary
        `family`, `size` and `text`. Printing it shows the text.
    candidates_ : tuple
        Every model that was judged, with its error, penalty and bound.
    frontier_ : tuple
        From the smallest up, those of them that beat every smaller one.
    risks_ : tuple
        With two classes, the observed rate of one in each band of the score, or each leaf. These are estimates.
    periods_ : tuple
        After a fit with `time`, the rows and the errors in each period.
    left_out_ : dict
        The columns that are no features, each with what it holds: "id" or "date".
    estimator_ : estimator
        The fitted copy of your own estimator, if that won. Refitting it voids the certificate. One that takes only
        the numbers from 0 as labels, as XGBoost does, is wrapped to predict yours, and is at `estimator_.estimator`.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> generator = np.random.default_rng(0)
    >>> X = generator.integers(100, size=(500, 1))
    >>> y = np.where((X[:, 0] >= 18) ^ (generator.random(500) < 0.05), "adult", "child")
    >>> CertifiedClassifier(models="tree").fit(X, y).predict([[7], [70]]).tolist()
    ['child', 'adult']
    """

    def __init__(
        self,
        models: Any = "readable",
        delta: float = 0.05,
        holdout: bool = True,
        max_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        require: str | Iterable[str] | None = None,
        max_error: float | None = None,
        positive: object = None,
        costs: Mapping[Any, float] | None = None,
        abstain: object = None,
        objective: str | None = None,
        within: float | None = None,
        increasing: str | Iterable[str] | None = None,
        decreasing: str | Iterable[str] | None = None,
        order: Mapping[str, Iterable[Any]] | None = None,
        special: Mapping[str, Iterable[float]] | None = None,
        use: str | Iterable[str] | None = None,
        from_time: object = None,
        assume: str | Iterable[str] | None = None,
        max_literals: int = DEFAULT_MAX_LITERALS,
        na: Literal["missing", "class"] | None = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.models = models
        self.delta = delta
        self.holdout = holdout
        self.max_size = max_size
        self.random_state = random_state
        self.require = require
        self.max_error = max_error
        self.positive = positive
        self.costs = costs
        self.abstain = abstain
        self.objective = objective
        self.within = within
        self.increasing = increasing
        self.decreasing = decreasing
        self.order = order
        self.special = special
        self.use = use
        self.from_time = from_time
        self.assume = assume
        self.max_literals = max_literals
        self.na = na
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, groups: Any = None, *, by: Any = None, time: Any = None) -> Self:
        """Learn a model from some of the rows, and certify it on the others.

        Parameters
        ----------
        X : data frame or array
            Numbers, categories and dates, in which any cell may be missing.
        y : array
            The true labels. Rows with none are left out.
        groups : array or the name of a column of X, optional
            Rows that share a value count as one independent draw, and the bound is on the average group.
        by : array or the name of a column of X, optional
            Every claim must hold for each value of this, such as a region. A column that is named is no feature.
        time : array or the name of a column of X, optional
            Dates or numbers. The model learns from the earlier rows, and the latest 30% judge it.

        Returns
        -------
        CertifiedClassifier
            This estimator, with its `certificate_`.
        """
        return self._fit(X, y, groups, by, time, fit_table)

    def _fit(self, X: Any, y: Any, groups: Any, by: Any, time: Any, learn: Callable[..., FittedModel]) -> Self:
        forget_fit(self)
        self.__dict__.pop("_record", None)
        table, roles, job, classes, numbers = self._prepared(X, y, groups, by, time)
        with self._progress() as progress:
            fitted = learn(table, roles, job, progress)
        classes = classes[[word not in fitted.data.no_label for word in label_words(classes)]]
        saved = tuple(_saved(label, word) for label, word in zip(classes, label_words(classes), strict=True))
        causes = surrounding_causes(self, "Move those steps into models=, as make_pipeline(step, classifier).")
        fitted = replace(
            fitted,
            data=msgspec.structs.replace(fitted.data, ignored=()),
            classes=saved,
            undecided=None if self.abstain is None else _saved(self.abstain, str(self.abstain)),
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
            holdout=self.holdout,
            max_size=self.max_size,
            max_literals=self.max_literals,
            seed=int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)),
            n_jobs=self.n_jobs,
            require=self.require,
            max_error=self.max_error,
            positive=self.positive,
            costs=self.costs,
            abstain=self.abstain,
            objective=self.objective,
            within=self.within,
            increasing=self.increasing,
            decreasing=self.decreasing,
            assume=self.assume,
        )
        X, groups = _taken_out(X, groups, "groups")
        X, by = _taken_out(X, by, "by")
        X, time = _taken_out(X, time, "time")
        refuse_unlike_indexes({"X": X, "y": y, "groups": groups, "by": by, "time": time})
        X = frame_or_array(X, self)
        validate_data(self, X, y, skip_check_array=True)
        named, numbers = hasattr(self, "feature_names_in_"), column_numbers(X)
        names = frame_labels(X) if named else [f"x{number}" for number in numbers] or place_names(X.shape[1])
        table = feature_table(X, names)
        target = column_beside(table, y, "target", "y")
        table, beside = Table(table.frame.hstack([target])), {}
        for values, name, argument in ((groups, "group", "groups"), (by, "subgroup", "by"), (time, "time", "time")):
            if values is not None:
                cells = column_beside(table, values, name, argument)
                table, beside[argument] = Table(table.frame.hstack([cells])), cells.name
        ids = [cells for cells in index_ids(X) if cells.name not in table.column_names]
        table, classes = Table(table.frame.hstack(ids)), distinct_labels(y, target)
        if job.estimators:
            table = replace(
                table,
                originals=CallerData(X, _own_labels(target, classes), np.arange(table.n_rows)),
            )

        roles = FitRoles(
            target.name,
            beside.get("groups"),
            ignored=tuple(cells.name for cells in ids),
            spelling="keep",
            na=checked_na(self.na),
            by=beside.get("by"),
            time=beside.get("time"),
            orders={**declared_orders(X, names), **read_orders(self.order)},
            used=tuple(dict.fromkeys(map(str, several(self.use)))),
            specials=read_specials(self.special),
            from_time=None if self.from_time is None else str(self.from_time),
        )
        return _Prepared(table, roles, job, classes, numbers)

    def predict(self, X: Any) -> NDArray[Any]:
        """Label new rows with the certified model.

        Parameters
        ----------
        X : data frame, array, dict or list of dicts
            A frame's columns are matched by name if the model was fitted with names, and an array's by place. A dict is
            one row, with None for a missing value. There is a warning if the rows are unlike those at fitting.

        Returns
        -------
        array
            A label for each row, or None for a row with a cell that cannot be read.
        """
        # Reading comes first, since that is what refuses a model that is not fitted.
        places = self._read(X).predicted
        is_whole = places.max(initial=0) < len(self._answers)
        predicted: NDArray[Any] = (self._answers if is_whole else np.array([*self._answers.tolist(), None]))[places]
        return predicted

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Estimate each class's probability. These were calibrated on the proposal rows, and are no guarantee.

        Under a request, `predict` applies the certified threshold or band, and so may not give the likeliest class.

        Parameters
        ----------
        X : data frame, array, dict or list of dicts
            As for `predict`.

        Returns
        -------
        array
            A row for each row, and a column for each of `classes_`.
        """
        chances: NDArray[np.float64] = np.exp(log_shares(self._log_odds(self._read(X).rows)))
        return chances

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Score new rows, in the calibrated log odds behind `predict_proba`. These are estimates.

        Parameters
        ----------
        X : data frame, array, dict or list of dicts
            As for `predict`.

        Returns
        -------
        array
            With two classes, the log odds of the second for each row. With more, a column for each of `classes_`.
        """
        log_odds = self._log_odds(self._read(X).rows)
        scores: NDArray[np.float64] = log_odds[:, 1] - log_odds[:, 0] if len(self.classes_) == 2 else log_odds
        return scores

    def explain(self, X: Any, *, reasons: int = 3) -> list[Explanation]:
        """Say why each row gets its label, as `errbound predict --scores --reasons` does.

        Parameters
        ----------
        X : data frame, array, dict or list of dicts
            As for `predict`.
        reasons : int, default=3
            The most reasons for a row. A tree or a list gives one, its path or rule. Large families give none, so
            need 0.

        Returns
        -------
        list
            For each row, a record with its `prediction`, its `reasons`, and the `score` in the model's own units and
            the estimated `probability` for the class `label`. pandas and Polars make a frame of the list.
        """
        n_reasons, (rows, codes) = checked_count(reasons, "reasons", most=MOST_REASONS), self._read(X)
        found = reasons_of(self._record, rows, codes, n_reasons) if n_reasons else [()] * rows.n_rows
        answers = [*self._answers.tolist(), None]
        return [
            Explanation(prediction=answers[code], label=answers[label], score=score, probability=chance, reasons=own)
            for code, label, score, chance, own in zip(codes, *scores_of(self._record, rows, codes), found, strict=True)
        ]

    def _read(self, X: Any) -> Labelled:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        row = None if isinstance(self._record.model, OutsideModel) else only_row(X, self._array_names)
        labelled, messages = (row and self._single_rows.label(row)) or label_in_memory(self._record, self._rows(X))
        for message in messages:
            warnings.warn(message, GuaranteeWarning, stacklevel=3)
        return labelled

    def _log_odds(self, rows: Rows) -> NDArray[np.float64]:
        own = self._record.log_odds(rows)
        log_odds = np.repeat(own.min(axis=1, keepdims=True) - _LAG_OF_UNSEEN, len(self.classes_), axis=1)
        log_odds[:, self._places] = own
        if rows.unreadable:
            log_odds[rows.are_unreadable(self._record.model.columns)] = np.nan
        return log_odds

    def _rows(self, X: Any) -> Stream:
        fitted = self._record
        if (records := as_records(X)) is not None:
            if isinstance(fitted.model, OutsideModel):
                raise InputError("Your own estimator was fitted on a frame or an array, so give it one, and no dict.")
            return Stream.of_table(table_from_records(records, [column.name for column in fitted.used_columns]))
        X = frame_or_array(X, self)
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
        if isinstance(fitted.model, OutsideModel):
            if has_names:
                require_columns(names, table.column_names, table.name)
                X = nw.from_native(X)[:, names].to_native()
            table = replace(table, originals=CallerData(X, None, np.arange(table.n_rows)))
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
        schema = fitted.schema
        self._places = fitted.places_among(classes)
        self._answers = classes[self._places]
        if fitted.labels != schema.labels:
            answers = [*self._answers.tolist(), self.abstain]
            # One type where they allow it, so that scikit-learn's metrics can sort them.
            self._answers = np.array(answers, dtype=None if len(set(map(type, answers))) == 1 else object)
        self._record, self._single_rows = fitted, SingleRows(fitted)
        self._array_names = None if fitted.named_columns else [column.name for column in schema.features]
        self.classes_ = classes
        self.certificate_ = fitted.certificate
        self.candidates_ = fitted.candidates
        self.frontier_ = fitted.frontier
        self.risks_ = fitted.risks
        self.periods_ = fitted.periods
        self.left_out_ = schema.left_out
        self.model_ = fitted.summary
        if isinstance(fitted.model, OutsideModel):
            self.estimator_ = fitted.model.estimator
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


def _own_labels(target: pl.Series, classes: NDArray[Any]) -> NDArray[Any]:
    """y as the user's own values. Rows with no label get a stand-in, and are never handed out."""
    codes = as_codes(target, Column(target.name, "category", tuple(label_words(classes))), "keep")
    labels: NDArray[Any] = classes[np.maximum(codes, 0)]
    return labels


def _saved(label: Any, word: str) -> Label:
    """A label as JSON can hold it, and such that it reads back as the same word."""
    if isinstance(label, np.floating):
        return float(word)
    value = label.item() if isinstance(label, np.generic) and label.dtype.kind not in "mM" else label
    return value if type(value) in (str, int, float, bool) else word


def load(path: PathLike) -> CertifiedClassifier:
    """Open a model file as a fitted estimator. The file is data only: nothing in it is run.

    Parameters
    ----------
    path : path
        A file that `CertifiedClassifier.save` or `errbound fit --out` wrote, in this or any earlier version.

    Returns
    -------
    CertifiedClassifier
        Ready to predict, with its `certificate_`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "model.json"
    >>> CertifiedClassifier("tree").fit([[0], [1]] * 20, ["a", "b"] * 20).save(path)
    >>> load(path).predict([[1]]).tolist()
    ['b']
    """
    fitted = open_model(path)
    settings, asked = fitted.settings, fitted.settings.asked
    estimator = CertifiedClassifier(
        [family for family in settings.families if family != "estimator"],
        fitted.certificate.delta,
        settings.holdout,
        settings.max_size,
        fitted.split.seed,
        require=[each.text for each in asked.require] or None,
        max_error=asked.max_error,
        positive=asked.positive,
        costs=asked.costs_by_mistake,
        abstain=fitted.abstention,
        objective=None if asked.objective is None else asked.objective.text,
        within=settings.within,
        increasing=list(settings.increasing) or None,
        decreasing=list(settings.decreasing) or None,
        order={each.name: list(each.categories) for each in fitted.schema.features if each.is_ordered} or None,
        special={each.name: list(each.specials) for each in fitted.schema.features if each.specials} or None,
        use=list(fitted.data.used) or None,
        assume=list(settings.assume) or None,
        max_literals=settings.max_literals,
    )
    try:
        estimator._adopt(fitted, np.array(fitted.classes))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError("The model file is damaged: its classes are not its schema's labels. Restore it.") from error
    return estimator
