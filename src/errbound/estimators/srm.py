"""Structural risk minimisation: choose settings by the bound, with one fit for each."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from errbound.claims.records import voided
from errbound.errors import InputError
from errbound.estimators.certificates import SETTINGS_FIXED, RemembersRows, TrainingCertificate, with_cautions
from errbound.estimators.inputs import checked_labels, forget_fit
from errbound.estimators.surroundings import surrounding_causes
from errbound.estimators.textbook_base import TextbookClassifier
from errbound.estimators.training_bounds import boundable_parts, certify_fitted, safe_from
from errbound.support.arguments import checked_delta
from errbound.tables.frames import collected
from errbound.theorems.selection import equal_log_share

MOST_SETTINGS = 10_000
_GRID_FIXED = "the estimator, the grid and the columns were chosen without looking at these rows"


def _settings(param_grid: Any) -> list[dict[str, Any]]:
    try:
        grid = ParameterGrid(param_grid)
    except (TypeError, ValueError) as error:
        raise InputError(f"param_grid must be like {{'max_depth': [2, 4, 8]}}, or a list of such. {error}") from error
    n_settings = sum(math.prod(map(len, part.values())) for part in grid.param_grid)
    if not 1 <= n_settings <= MOST_SETTINGS:
        raise InputError(f"param_grid must hold from 1 to {MOST_SETTINGS:,} settings, but it holds {n_settings:,}.")
    return list(grid)


def _candidate(estimator: Any, setting: dict[str, Any]) -> Any:
    try:
        candidate = clone(estimator).set_params(**clone(setting, safe=False))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"The setting {setting} does not suit the estimator. {error}") from error
    if not _is_textbook(candidate):
        boundable_parts(candidate)
    return candidate


def _is_textbook(candidate: Any) -> bool:
    """Whether this is one of our textbook learners. A user's subclass may compute something else."""
    return isinstance(candidate, TextbookClassifier) and type(candidate).__module__.startswith("errbound.")


def _judge(
    candidate: Any, X: Any, y: NDArray[Any], delta: float, log_share: float
) -> tuple[Any, TrainingCertificate, float]:
    start = time.perf_counter()
    model = clone(candidate)
    if _is_textbook(model):
        certificate = model._fit(X, y, delta, log_share).certificate_
        return model, certificate, time.perf_counter() - start
    model.fit(safe_from(boundable_parts(model)[0], X), y)
    seconds = time.perf_counter() - start
    return model, certify_fitted(model, X, y, delta, log_share), seconds


def _order(certificate: TrainingCertificate) -> tuple[float, float]:
    """The key that sorts certificates. Between equal bounds, vacuous ones above all, the smaller class wins."""
    return certificate.error_upper or 0.0, certificate.log_count


def _table(settings: list[dict[str, Any]], judged: list[TrainingCertificate], seconds: list[float]) -> dict[str, Any]:
    names = sorted({name for setting in settings for name in setting})
    bounds = np.array([certificate.error_upper for certificate in judged], np.float64)
    return {
        "params": settings,
        **{f"param_{name}": [setting.get(name) for setting in settings] for name in names},
        "hypothesis_class": [certificate.hypothesis_class for certificate in judged],
        "n_errors": np.array([certificate.n_errors for certificate in judged]),
        "training_error": np.array([certificate.n_errors / certificate.n_rows for certificate in judged]),
        "error_upper": bounds,
        "rank": rankdata(np.nan_to_num(bounds), method="min").astype(np.int64),
        "fit_time": np.array(seconds),
    }


def _best_has(method: str) -> Callable[[Any], bool]:
    return lambda search: hasattr(getattr(search, "best_estimator_", search.estimator), method)


class SRMSearch(RemembersRows, MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fit each setting once on all the rows, and keep the model with the smallest bound on true error.

    Each setting gets an equal share of `delta`, so all the bounds hold together, and that of the winner with them.
    Changing the grid after seeing the results voids them.

    Parameters
    ----------
    estimator : estimator
        Anything that `training_bound` takes, or one of the textbook learners in `errbound.estimators`.
    param_grid : dict or list of dict
        The settings to try, as in `GridSearchCV`.
    delta : float, default=0.05
        The chance that any of the bounds fails. It overrides a textbook learner's own.
    n_jobs : int or None, default=None
        Threads that fit settings at once, -1 for every core.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The winner's bound, with the cost of the search paid.
    best_estimator_, best_params_, best_index_, classes_, n_features_in_, feature_names_in_
        As in `GridSearchCV`.
    results_ : dict
        A table for a data frame, with a row for each setting: `params`, `param_NAME`, `hypothesis_class`, `n_errors`,
        `training_error`, `error_upper`, `rank` and `fit_time`.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> generator = np.random.default_rng(0)
    >>> X = generator.random((5000, 2))
    >>> y = (X > 0.3).all(axis=1) ^ (generator.random(5000) < 0.1)
    >>> SRMSearch(DecisionTreeClassifier(), {"max_leaf_nodes": [2, 3, 30, 300]}).fit(X, y).best_params_
    {'max_leaf_nodes': 3}
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        delta: float = 0.05,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.delta = delta
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, *, assume: str | Iterable[str] | None = None) -> Self:
        """Fit every setting, and keep the model with the smallest bound.

        A setting that cannot be bounded is refused before any is fitted.

        Parameters
        ----------
        X : array or data frame
            The rows, as the estimator takes them.
        y : array
            A label for each row.
        assume : str or list of str, optional
            Facts to declare, where a void verdict asks for one, such as "independent".

        Returns
        -------
        self
            The fitted search.
        """
        forget_fit(self)
        delta, settings = checked_delta(self.delta), _settings(self.param_grid)
        candidates = [_candidate(self.estimator, setting) for setting in settings]
        labels = checked_labels(X := collected(X), collected(y))
        log_share = equal_log_share(len(settings))
        run = Parallel(n_jobs=self.n_jobs, prefer="threads", return_as="generator")
        judged: list[TrainingCertificate] = []
        times, best_index, best = [], 0, None
        for model, certificate, seconds in run(delayed(_judge)(one, X, labels, delta, log_share) for one in candidates):
            if not judged or _order(certificate) < _order(judged[best_index]):
                best_index, best = len(judged), model
            judged.append(certificate)
            times.append(seconds)

        winner = judged[best_index]
        assumes = tuple(_GRID_FIXED if each == SETTINGS_FIXED else each for each in winner.assumes)
        causes = surrounding_causes(self, "Put the pipeline inside SRMSearch, which pays for its steps.")
        self.certificate_ = with_cautions(replace(winner, assumes=assumes), X, labels, assume, causes)
        judged = [voided(each, self.certificate_.void_if) for each in judged]
        if _is_textbook(best):
            cast(TextbookClassifier, best).certificate_ = judged[best_index]
        self.best_estimator_: Any = best
        self.best_index_, self.best_params_ = best_index, settings[best_index]
        self.results_ = _table(settings, judged, times)
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            if hasattr(best, name):
                setattr(self, name, getattr(best, name))
        self._remember(X, labels)
        return self

    def predict(self, X: Any) -> Any:
        """Predict a label for each row, by the winning model.

        Parameters
        ----------
        X : array or data frame
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray
            One of `classes_` for each row.
        """
        check_is_fitted(self)
        return self.best_estimator_.predict(self._in_order(X))

    @available_if(_best_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """Give the winning model's probabilities, if it has any. The certificate says nothing of them.

        Parameters
        ----------
        X : array or data frame
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray
            A row for each row of `X`, and a column for each of `classes_`.
        """
        check_is_fitted(self)
        return self.best_estimator_.predict_proba(self._in_order(X))

    @available_if(_best_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """Give the winning model's scores, if it has any. The certificate says nothing of them.

        Parameters
        ----------
        X : array or data frame
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray
            What the winner's own `decision_function` returns.
        """
        check_is_fitted(self)
        return self.best_estimator_.decision_function(self._in_order(X))

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        if inner.classifier_tags is not None:
            tags.classifier_tags = replace(inner.classifier_tags, multi_label=False)
        return tags
