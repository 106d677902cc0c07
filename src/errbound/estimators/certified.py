"""`errbound fit` for classes, as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from errbound.estimators.certified_base import CertifiedEstimator
from errbound.estimators.inputs import (
    distinct_labels,
)
from errbound.fitting.job import DEFAULT_MAX_LITERALS
from errbound.models.calibration import log_shares
from errbound.predicting.explanations import MOST_REASONS, Explanation, reasons_of, scores_of
from errbound.predicting.labelling import Labelled, label_in_memory
from errbound.predicting.single_rows import SingleRows, only_row
from errbound.storage.fitted_model import FittedModel
from errbound.storage.predictor import Label
from errbound.support.arguments import checked_count
from errbound.tables.frames import (
    collected,
    label_words,
)
from errbound.tables.rows import Rows, as_codes
from errbound.tables.schema import Column

# A class that the proposal rows lack has log odds this far below every other's.
_LAG_OF_UNSEEN = 20.0


class CertifiedClassifier(ClassifierMixin, CertifiedEstimator):  # type: ignore[misc]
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

    def _log_odds(self, rows: Rows) -> NDArray[np.float64]:
        own = self._record.log_odds(rows)
        log_odds = np.repeat(own.min(axis=1, keepdims=True) - _LAG_OF_UNSEEN, len(self.classes_), axis=1)
        log_odds[:, self._places] = own
        if rows.unreadable:
            log_odds[rows.are_unreadable(self._record.model.columns)] = np.nan
        return log_odds

    def _own_options(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in ("holdout", "max_literals", "max_error", "positive", "costs", "abstain", "objective")
        }

    def _true_values(self, y: Any, target: pl.Series, *, are_handed_out: bool) -> tuple[NDArray[Any], Any]:
        classes = distinct_labels(y, target)
        return classes, _own_labels(target, classes) if are_handed_out else None

    def _in_own_terms(self, fitted: FittedModel, classes: NDArray[Any]) -> tuple[FittedModel, NDArray[Any]]:
        classes = classes[[word not in fitted.data.no_label for word in label_words(classes)]]
        saved = tuple(_saved(label, word) for label, word in zip(classes, label_words(classes), strict=True))
        undecided = None if self.abstain is None else _saved(self.abstain, str(self.abstain))
        return replace(fitted, classes=saved, undecided=undecided), classes

    def _read(self, X: Any) -> Labelled:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        X = collected(X)
        row = None if self._record.model.family == "estimator" else only_row(X, self._array_names)
        return self._warned(*(row and self._single_rows.label(row)) or label_in_memory(self._record, self._rows(X)))

    def _adopt(self, fitted: FittedModel, classes: NDArray[Any]) -> None:
        super()._adopt(fitted, classes)
        schema = fitted.schema
        self._places = fitted.places_among(classes)
        self._answers = classes[self._places]
        if fitted.labels != schema.labels:
            answers = [*self._answers.tolist(), self.abstain]
            # One type where they allow it, so that scikit-learn's metrics can sort them.
            self._answers = np.array(answers, dtype=None if len(set(map(type, answers))) == 1 else object)
        self._single_rows = SingleRows(fitted)
        self._array_names = None if fitted.named_columns else [column.name for column in schema.features]
        self.classes_ = classes
        self.candidates_ = fitted.candidates
        self.frontier_ = fitted.frontier
        self.risks_ = fitted.risks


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
