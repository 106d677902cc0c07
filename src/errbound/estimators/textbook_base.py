"""What the textbook estimators share."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from errbound.classes import Hypothesis, HypothesisClass
from errbound.classroom.textbook.by_class import learner_for
from errbound.classroom.textbook.predicting import predict_checked
from errbound.classroom.textbook.rows import Attempt, Doubles, Flags, Places, checked_points
from errbound.errors import GuaranteeWarning, InputError
from errbound.estimators.certificates import (
    ONLY_TWO_LABELS,
    BoundedClass,
    RemembersRows,
    TrainingCertificate,
    with_cautions,
)
from errbound.estimators.inputs import checked_labels, forget_fit
from errbound.estimators.surroundings import surrounding_causes
from errbound.support.arguments import checked_count, checked_delta
from errbound.support.text import listed
from errbound.tables.frames import collected


class TextbookClassifier(RemembersRows, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    delta: float

    def fit(self, X: Any, y: Any, *, assume: str | Iterable[str] | None = None) -> Self:
        """Learn from all the rows, and set `certificate_` from the errors on them.

        Parameters
        ----------
        X : array or data frame
            The rows, with a finite number in every cell.
        y : array
            A label for each row.
        assume : str or list of str, optional
            Facts to declare, where a void verdict asks for one, such as "independent".

        Returns
        -------
        self
            The fitted estimator.
        """
        forget_fit(self)
        labels = checked_labels(X := collected(X), collected(y))
        causes = surrounding_causes(self, "Fit those steps on other rows, or use constants fixed in advance.")
        self._fit(X, labels, self.delta, 0.0)._remember(X, labels)
        self.certificate_: TrainingCertificate = with_cautions(self.certificate_, X, labels, assume, causes)
        return self

    def _fit(self, X: Any, labels: NDArray[Any], delta: float, log_share: float) -> Self:
        delta = checked_delta(delta)
        points, _ = validate_data(self, X, labels, dtype=np.float64)
        self.classes_, places = np.unique(labels, return_inverse=True)
        self.certificate_ = self._certified(checked_points(points), places, delta, log_share)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict a label for each row.

        Parameters
        ----------
        X : array or data frame
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray
            One of `classes_` for each row.
        """
        check_is_fitted(self, "certificate_")
        points = validate_data(self, self._in_order(X), reset=False, dtype=np.float64)
        predicted: NDArray[Any] = self.classes_[self._predict(points)]
        return predicted

    def _certified(self, points: Doubles, places: Places, delta: float, log_share: float) -> TrainingCertificate:
        raise NotImplementedError

    def _predict(self, points: Doubles) -> Places:
        raise NotImplementedError


class ClassLearner(TextbookClassifier):
    """Picks `hypothesis_` from `hypothesis_class_`, which follows from the settings and the number of columns alone.

    The hypothesis says where the `positive` label is predicted: by default, the second of the two in sorted order.
    """

    positive: Any

    def _class(self, n_columns: int) -> HypothesisClass:
        raise NotImplementedError

    def _learn(self, points: Doubles, labels: Flags) -> Hypothesis | Attempt[Any]:
        return learner_for(self.hypothesis_class_).learn(points, labels)

    def _view(self, points: Doubles) -> Doubles:
        """The columns as the class sees them."""
        return points

    def _column(self, feature: object) -> int:
        names = list(getattr(self, "feature_names_in_", ()))
        if isinstance(feature, str) and feature in names:
            return names.index(feature)
        about = f"A feature that is not a column's name (n_features = {self.n_features_in_})"
        return checked_count(feature, about, most=self.n_features_in_ - 1)

    def _certified(self, points: Doubles, places: Places, delta: float, log_share: float) -> TrainingCertificate:
        self._positive_place = self._find_positive()
        view, labels = self._view(points), places == self._positive_place
        self.hypothesis_class_ = built = self._class(view.shape[1])
        capacity = BoundedClass(built.description, built.complexity(), assumes=(ONLY_TWO_LABELS,))
        found = self._learn(view, labels)
        self.hypothesis_ = found.hypothesis if isinstance(found, Attempt) else found
        n_errors = int((self._predict(points) != places).sum())
        if isinstance(found, Attempt):
            self.status_ = found.status
            _warn_unless_consistent(found.status, built, n_errors)
        return capacity.certify(n_errors=n_errors, n_rows=len(points), delta=delta, log_share=log_share)

    def _find_positive(self) -> int:
        labels = self.classes_.tolist()
        if len(labels) == 1:
            raise InputError("y holds only one class, so there is nothing to tell apart. Add rows of the other.")
        if len(labels) > 2:
            raise InputError(
                f"Only binary classification is supported. VC bounds are for two classes, and y has {len(labels):,}: "
                "use CondensedNearestNeighbour or CertifiedClassifier."
            )
        if self.positive is not None and self.positive not in labels:
            raise InputError(f"positive must be one of the labels {listed(map(str, labels))}, got {self.positive!r}.")
        return 1 if self.positive is None else int(labels.index(self.positive))

    def _predict(self, points: Doubles) -> Places:
        return np.where(
            predict_checked(self.hypothesis_, self._view(points)), self._positive_place, 1 - self._positive_place
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.classifier_tags.poor_score = False, True
        return tags


def _warn_unless_consistent(status: str, built: HypothesisClass, n_errors: int) -> None:
    if status != "consistent":
        cause = (
            f"No member of {built.description} fits these rows exactly."
            if status == "none_exists"
            else f"The search among {built.description} gave up, though one may fit exactly. Raise max_rounds."
        )
        warnings.warn(
            f"{cause} The certificate is for a member with {n_errors:,} training errors, which may not be the fewest.",
            GuaranteeWarning,
            stacklevel=5,
        )
