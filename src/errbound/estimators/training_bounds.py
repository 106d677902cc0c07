"""`training_bound`: a bound on a fitted model's true error, with no test set."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from errbound.errors import InputError
from errbound.estimators.capacities import (
    LINEAR_KINDS,
    NETWORK_KINDS,
    TREE_KINDS,
    LabelCount,
    check_linear_settings,
    check_tree_settings,
    linear_capacity,
    network_capacity,
    tree_capacity,
)
from errbound.estimators.certificates import BoundedClass, TrainingCertificate, with_cautions
from errbound.estimators.exact_margins import surely_right
from errbound.estimators.inputs import checked_labels
from errbound.estimators.steps import refusal, steps_and_model, unknown
from errbound.support.arguments import checked_delta
from errbound.support.text import listed

_CAPACITIES = {
    **dict.fromkeys(LINEAR_KINDS, linear_capacity),
    **dict.fromkeys(TREE_KINDS, tree_capacity),
    **dict.fromkeys(NETWORK_KINDS, network_capacity),
}


def boundable_parts(model: Any) -> tuple[list[Any], Any]:
    """The steps and the classifier, or a refusal. Only settings are read, so the model need not be fitted."""
    steps, last = steps_and_model(model)
    if hasattr(last, "certificate_"):
        raise InputError(f"{type(last).__name__} already carries its bound. Read its certificate_.")
    if hasattr(last, "param_grid") or hasattr(last, "param_distributions"):
        raise refusal(last, "it tunes settings on these rows, which only errbound.SRMSearch pays for")
    if type(last) not in _CAPACITIES:
        known = "its capacity is infinite or unknown, unlike that of a linear classifier, a tree or an MLPClassifier"
        raise unknown(last, tuple(_CAPACITIES), known)
    if type(last) in TREE_KINDS:
        check_tree_settings(steps, last)
    if type(last) in LINEAR_KINDS:
        check_linear_settings(last)
    return steps, last


def _predictions(model: Any, parts: list[Any], X: Any) -> NDArray[Any]:
    try:
        for part in parts:
            check_is_fitted(part)
    except NotFittedError as error:
        raise InputError(f"{type(part).__name__} is not fitted. Call fit(X, y) first.") from error
    try:
        predicted = np.asarray(model.predict(safe_from(parts, X)))
    except ValueError as error:
        raise InputError(
            f"The model cannot predict on X. Give it the columns that it was fitted on. {error}"
        ) from error
    if predicted.ndim != 1:
        raise refusal(parts[-1], "it predicts several labels for each row")
    return predicted


def safe_from(steps: list[Any], X: Any) -> Any:
    """X, or a copy if a scaler would overwrite it, so that errors are counted on the rows as they were given."""
    overwrites = any(getattr(step, "copy", True) is False for step in steps)
    return X.copy() if overwrites and hasattr(X, "copy") else X


def certify_fitted(model: Any, X: Any, y: NDArray[Any], delta: float, log_share: float = 0.0) -> TrainingCertificate:
    steps, last = boundable_parts(model)
    predicted = _predictions(model, [*steps, last], X)
    if len(predicted) != len(y):
        raise InputError(f"X has {len(predicted):,} rows but y has {len(y):,}. Give one label for each row.")
    known = {label: place for place, label in enumerate(last.classes_.tolist())}
    places = np.array([known.get(label, -1) for label in y.tolist()], dtype=np.intp)
    if (places < 0).all():
        raise InputError(
            f"y holds none of the model's labels, which are {listed(map(str, known))}. "
            "Write the labels as they were written for fit."
        )
    only_two = len(known.keys() | set(y.tolist())) <= 2
    capacity: BoundedClass = _CAPACITIES[type(last)](steps, last, LabelCount(2 if only_two else len(known), only_two))
    right = (places >= 0) & (predicted == last.classes_[places])
    if type(last) in LINEAR_KINDS:
        right &= surely_right(steps, last, X, np.maximum(places, 0))
    return capacity.certify(n_errors=int((~right).sum()), n_rows=len(y), delta=delta, log_share=log_share)


def training_bound(
    model: Any, X: Any, y: Any, *, delta: float = 0.05, assume: str | Iterable[str] | None = None
) -> TrainingCertificate:
    """Bound the true error of a fitted scikit-learn model from its errors on the rows that it was fitted on.

    The bound holds with probability 1 - `delta` if the rows are independent draws like the future ones, and the model's
    kind, settings and columns were chosen without looking at them. To choose settings on these rows, use `SRMSearch`.

    Parameters
    ----------
    model : fitted estimator
        A linear classifier, a decision tree or an `MLPClassifier`, alone or in a pipeline behind affine scalers and
        `PolynomialFeatures`. Anything else is refused.
    X : array or data frame
        The rows that it was fitted on.
    y : array
        Their labels.
    delta : float, default=0.05
        The chance that the bound fails.
    assume : str or list of str, optional
        Facts to declare, where a void verdict asks for one, such as "independent".

    Returns
    -------
    TrainingCertificate
        A `Certificate` whose `error_upper` is the bound. Its `hypothesis_class` describes all the models that the fit
        could have given, which is what the bound pays for.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from errbound import training_bound
    >>> X = np.random.default_rng(0).random((5000, 3))
    >>> y = X[:, 0] > 0.4
    >>> certificate = training_bound(DecisionTreeClassifier().fit(X, y), X, y)
    >>> certificate.hypothesis_class, certificate.n_errors, round(certificate.error_upper, 4)
    ('trees with 2 leaves on 3 columns', 0, 0.0044)
    """
    delta = checked_delta(delta)
    boundable_parts(model)
    labels = checked_labels(X, y)
    return with_cautions(certify_fitted(model, X, labels, delta), X, labels, assume)
