"""`errbound fit` for a number, as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from errbound.estimators.certified_base import CertifiedEstimator
from errbound.models.intervals import Intervals
from errbound.predicting.explanations import MOST_REASONS, reasons_of
from errbound.predicting.labelling import Labelled, label_in_memory
from errbound.support.arguments import checked_count


@dataclass(frozen=True, kw_only=True)
class NumberExplanation:
    """One row's `prediction`, the ends of its interval, and its `reasons`."""

    prediction: float
    lower: float
    upper: float
    reasons: tuple[str, ...]


class CertifiedRegressor(RegressorMixin, CertifiedEstimator):  # type: ignore[misc]
    """A readable regressor whose intervals provably hold a share of future values: by default, 90%.

    That holds with probability 1 - `delta`, on the terms of `CertifiedClassifier`. It is about all future rows
    together, or each subgroup that is named, and not about any one row.

    Parameters
    ----------
    models : str, estimator or list of them, default="readable"
        "readable" means "linear" and "tree", and "any" adds "boosting". Your own regressors and pipelines must not be
        fitted yet. They get intervals too, but cannot be saved.
    delta : float, default=0.05
        The chance that the guarantee fails.
    max_size : int or None, default=None
        The most tests or weights, in the prediction and its spread together. None allows a readable model 24.
    random_state : int, RandomState or None, default=0
        With the true values, it fixes which rows are judged.
    require : str or list of str, optional
        Such as "inside>=95%" or, with a `cap`, "mae<=2". Unless one is about the share inside, that is 90%.
    side : {"upper", "lower"}, optional
        Give only this end of the interval.
    cap : float, optional
        For "mae" and "rmse", count any larger error as this.
    tolerance : float or str, optional
        Fix the interval as all that the prediction is within this of, as 5 or "10%".
    within : float, optional
        Take the smallest model whose mean error in validation is within this share of the best. By default, 0.02.
    increasing, decreasing : str or list of str, optional
        Columns in which a higher value must never lower the prediction, or never raise it.
    order, special, use, from_time, assume, n_jobs, verbose : optional
        As in `CertifiedClassifier`.

    Attributes
    ----------
    certificate_ : Certificate
        The `verdict` and the `claims`, with the theorem, counts and assumptions behind them.
    model_ : ModelSummary
        `family`, `size` and `text`. Printing it shows the text.
    estimates_ : dict
        The "mae", the "rmse" and the mean "width" on the judging rows. These have no guarantee.
    periods_, left_out_, estimator_, n_features_in_, feature_names_in_
        As in `CertifiedClassifier`.

    Examples
    --------
    >>> generator = np.random.default_rng(0)
    >>> X = generator.integers(100, size=(1000, 1))
    >>> model = CertifiedRegressor().fit(X, 3 * X[:, 0] + generator.integers(-5, 6, 1000))
    >>> model.predict([[10]]).round().tolist(), model.predict_interval([[10]]).tolist()
    ([30.0], [[25.0, 35.0]])
    """

    def __init__(
        self,
        models: Any = "readable",
        delta: float = 0.05,
        max_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        require: str | Iterable[str] | None = None,
        side: Literal["upper", "lower"] | None = None,
        cap: float | None = None,
        tolerance: float | str | None = None,
        within: float | None = None,
        increasing: str | Iterable[str] | None = None,
        decreasing: str | Iterable[str] | None = None,
        order: Mapping[str, Iterable[Any]] | None = None,
        special: Mapping[str, Iterable[float]] | None = None,
        use: str | Iterable[str] | None = None,
        from_time: object = None,
        assume: str | Iterable[str] | None = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.models = models
        self.delta = delta
        self.max_size = max_size
        self.random_state = random_state
        self.require = require
        self.side = side
        self.cap = cap
        self.tolerance = tolerance
        self.within = within
        self.increasing = increasing
        self.decreasing = decreasing
        self.order = order
        self.special = special
        self.use = use
        self.from_time = from_time
        self.assume = assume
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict a number for each new row.

        Parameters
        ----------
        X : data frame, array, dict or list of dicts
            As for `CertifiedClassifier.predict`.

        Returns
        -------
        array
            A number for each row, or NaN for a row with a cell that cannot be read.
        """
        return self._intervals(self._read(X)).point

    def predict_interval(self, X: Any) -> NDArray[np.float64]:
        """Give each new row the certified interval, which includes its ends.

        Parameters
        ----------
        X : data frame, array, dict or list of dicts
            As for `predict`.

        Returns
        -------
        array
            The lower and the upper end, in two columns. With a `side`, the other is infinite.
        """
        return np.column_stack(self._intervals(self._read(X))[1:])

    def explain(self, X: Any, *, reasons: int = 3) -> list[NumberExplanation]:
        """Say why each row gets its number, as `errbound predict --reasons` does.

        Parameters
        ----------
        X : data frame, array, dict or list of dicts
            As for `predict`.
        reasons : int, default=3
            The most reasons for a row. A tree gives one, its path. A large model gives none, so needs 0.

        Returns
        -------
        list
            For each row, a record with its `prediction`, `lower`, `upper` and `reasons`.
        """
        n_reasons, labelled = checked_count(reasons, "reasons", most=MOST_REASONS), self._read(X)
        found = reasons_of(self._record, *labelled, n_reasons) if n_reasons else [()] * labelled.rows.n_rows
        return [
            NumberExplanation(prediction=point, lower=lower, upper=upper, reasons=own)
            for (point, lower, upper), own in zip(np.transpose(self._intervals(labelled)).tolist(), found, strict=True)
        ]

    @property
    def estimates_(self) -> dict[str, float]:
        """The mean errors and the mean width, as they were on the judging rows."""
        return {each.metric: each.value for each in self._record.estimates}

    def _own_options(self) -> dict[str, Any]:
        return {"numeric": True, "side": self.side, "cap": self.cap, "tolerance": self.tolerance}

    def _read(self, X: Any) -> Labelled:
        check_is_fitted(self)
        return self._warned(*label_in_memory(self._record, self._rows(X)))

    def _intervals(self, labelled: Labelled) -> Intervals:
        assert self._record.regressor is not None
        return self._record.regressor.intervals(labelled.rows)
