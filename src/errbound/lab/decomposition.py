"""`errbound.bias_variance`: where any estimator's loss comes from, on the user's own rows."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags

from errbound.errors import InputError
from errbound.lab.trials import Generator, Trials
from errbound.support.arrays import Positions
from errbound.support.display import Displayed
from errbound.tables.frames import collected, is_frame, refuse_unlike_indexes, table_from_array, table_from_frame
from errbound.tables.table import CallerData
from errbound.theorems.checks import checked_rate


@dataclass(frozen=True, kw_only=True)
class Decomposition(Displayed):
    """Estimates, for which `expected_loss` = `bias` + `variance` + `noise`, with no noise term where that is None.

    Under squared loss, `bias` is the squared bias. Under 0-1 loss it is the error of the commonest prediction, and
    `variance` is what straying from that prediction adds. That can be negative, as straying mends a biased row.
    `spread` is the straying itself, which under squared loss is the variance.
    """

    loss: str
    expected_loss: float
    bias: float
    variance: float
    noise: float | None
    spread: float
    n_trials: int
    n_train_rows: int
    n_test_rows: int
    note: str


def bias_variance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    loss: Literal["squared", "zero_one"] | None = None,
    test_size: float = 0.3,
    n_trials: int = 100,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Decomposition:
    """Split an estimator's loss on your rows into bias, variance and noise.

    Bias is the loss of its typical prediction, and variance is what it loses by changing from one training set to the
    next. A share of the rows is held out, and copies of the estimator are fitted to bootstrap samples of the rest. The
    terms are estimates, not guarantees.

    Parameters
    ----------
    estimator : estimator
        A scikit-learn classifier or regressor. It is never fitted or changed.
    X : array, sparse matrix or data frame
        The rows, as the estimator takes them.
    y : array
        A label or a number for each row.
    loss : {"squared", "zero_one"} or None, default=None
        By default "zero_one", which counts errors, for a classifier, and otherwise "squared".
    test_size : float, default=0.3
        The share of the rows to hold out.
    n_trials : int, default=100
        How many copies to fit, at least 2.
    random_state : int, default=0
        The seed, which fixes the result.
    n_jobs : int or None, default=None
        Processes that run the trials: None for one, -1 for every core. The result does not depend on it.

    Returns
    -------
    Decomposition
        `expected_loss` = `bias` + `variance` + `noise`. Unless every test row has a twin with the same features,
        `noise` is None and `bias` includes it. Under squared loss `bias` is the squared bias, and under 0-1 loss
        `variance` can be negative.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from errbound import bias_variance
    >>> X = np.random.default_rng(0).random((300, 2))
    >>> found = bias_variance(DecisionTreeClassifier(), X, np.where(X.sum(axis=1) > 1, "yes", "no"), n_trials=20)
    >>> round(found.bias + found.variance - found.expected_loss, 12) == 0, found.noise
    (True, None)
    """
    trials = Trials(n_trials, random_state, n_jobs, None)
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"estimator must be a scikit-learn estimator, such as DecisionTreeClassifier(); got {estimator!r}."
        )
    loss = loss or ("zero_one" if is_classifier(estimator) else "squared")
    if loss not in ("squared", "zero_one"):
        raise InputError(f"loss must be 'squared' or 'zero_one', got {loss!r}.")
    X = collected(X)
    refuse_unlike_indexes({"X": X, "y": y})
    X, y = X if is_frame(X) else X.tocsr() if issparse(X) else np.asarray(X), np.asarray(y)
    y = y.ravel() if y.shape[1:] == (1,) else y
    if y.ndim != 1 or len(X.shape) == 0 or X.shape[0] != len(y):
        raise InputError(f"y must hold one value for each row of X. Their shapes are {y.shape} and {X.shape}.")
    if loss == "squared" and y.dtype.kind not in "biuf":
        raise InputError("Squared loss needs numbers in y. For labels, use loss='zero_one'.")
    if (y != y).any():
        raise InputError("y has missing values. Leave those rows out.")
    n_test = round(checked_rate(test_size, "test_size") * len(y))
    if not 0 < n_test < len(y) - 1:
        raise InputError(
            f"test_size={test_size} leaves no rows to test on, or too few to learn from, among {len(y):,}."
        )
    test, train = np.split(trials.setting_generator().permutation(len(y)), [n_test])

    predictions = np.array(trials.run(partial(_trial, estimator, X, y, train, test)))
    twins = _equal_rows(_taken(X, test))
    terms = (
        _squared(predictions.astype(np.float64), y[test].astype(np.float64), twins)
        if loss == "squared"
        else _zero_one(predictions, y[test], twins)
    )
    expected, central, noise, spread = terms
    is_separable = np.bincount(twins).min() > 1
    return Decomposition(
        loss=loss,
        expected_loss=expected,
        bias=max(0.0, central - noise) if is_separable else central,
        variance=spread if loss == "squared" else expected - central,
        noise=noise if is_separable else None,
        spread=spread,
        n_trials=trials.n_trials,
        n_train_rows=len(train),
        n_test_rows=n_test,
        note="Noise is the disagreement among test rows with equal features. With few of each, some is counted as bias."
        if is_separable
        else "Noise cannot be told from bias, so bias includes it: that takes several test rows at every point.",
    )


def _taken(X: Any, positions: Positions) -> Any:
    return CallerData(X, None, positions).features()


def _trial(estimator: Any, X: Any, y: NDArray[Any], train: Positions, test: Positions, generator: Generator) -> Any:
    model, sample = clone(estimator), generator.choice(train, len(train))
    unseeded = [name for name, value in model.get_params().items() if name.endswith("random_state") and value is None]
    model.set_params(**{name: int(generator.integers(2**31)) for name in unseeded})
    seen, unseen = _taken(X, sample), _taken(X, test)
    if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise:
        seen, unseen = seen[:, sample], unseen[:, sample]
    if is_classifier(model) and (y[sample] == y[sample[0]]).all():
        # Many classifiers refuse a sample with one class, and all that it can teach is that class.
        return np.full(len(test), y[sample[0]], dtype=y.dtype)
    return np.asarray(model.fit(seen, y[sample]).predict(unseen)).ravel()


def _equal_rows(X: Any) -> Positions:
    """A number for each row, the same for rows with the same features."""
    if issparse(X):
        keys = [(row.indices.tobytes(), row.data.tobytes()) for row in (X[[place]] for place in range(X.shape[0]))]
    else:
        cells = X if is_frame(X) else X.reshape(len(X), -1)
        names = [str(place) for place in range(cells.shape[1])]
        table = table_from_frame(cells, names) if is_frame(X) else table_from_array(cells, names)
        keys = table.frame.select(pl.all().cast(pl.String, strict=False)).rows()
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _squared(predictions: NDArray[Any], truth: NDArray[Any], twins: Positions) -> tuple[float, float, float, float]:
    """The expected loss, the loss of the central prediction, the least loss that any rule has, and the spread."""
    central, best = predictions.mean(axis=0), (np.bincount(twins, truth) / np.bincount(twins))[twins]
    pairs = ((predictions, truth), (central, truth), (best, truth), (predictions, central))
    expected, of_central, noise, spread = (float(((one - other) ** 2).mean()) for one, other in pairs)
    return expected, of_central, noise, spread


def _zero_one(predictions: NDArray[Any], truth: NDArray[Any], twins: Positions) -> tuple[float, float, float, float]:
    codes = np.unique(np.vstack([predictions, truth]), return_inverse=True)[1].reshape(-1, len(truth))
    guesses, labels = codes[:-1], codes[-1]
    central = np.array([np.bincount(column).argmax() for column in guesses.T])
    by_twins = np.split(labels[twins.argsort(kind="stable")], np.bincount(twins).cumsum()[:-1])
    noise = 1 - sum(int(np.bincount(each).max()) for each in by_twins) / len(labels)
    return (
        float((guesses != labels).mean()),
        float((central != labels).mean()),
        noise,
        float((guesses != central).mean()),
    )
