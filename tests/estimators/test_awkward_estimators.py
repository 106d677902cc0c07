"""Estimators in `models` that cannot be cloned, that want numbers for labels, or that raise."""

import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from errbound import CertifiedClassifier, InputError
from errbound.tables.split import leading_positions

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

X = np.random.default_rng(0).normal(size=(240, 2))
LEVELS = (X[:, 0] > 0) + 1 * (X[:, 0] + X[:, 1] > 1)


class WantsNumbers(LogisticRegression):
    """As XGBoost does, it takes only the labels 0, 1 and so on, with none left out."""

    seen = set()  # noqa: RUF012

    def fit(self, X, y):
        WantsNumbers.seen |= set(X[:, 0])
        if np.unique(y).tolist() != list(range(len(set(y)))):
            raise ValueError("Invalid classes")
        return super().fit(X, y)


class CopiesItsList(ClassifierMixin, BaseEstimator):
    """As CatBoost does. Its `fit` returns nothing, too."""

    def __init__(self, columns=()):
        self.columns = columns[:]

    def fit(self, X, y):
        self.inner_ = LogisticRegression().fit(X[:, list(self.columns)], y)

    def predict(self, X):
        return self.inner_.predict(X[:, list(self.columns)])


class Raises(LogisticRegression):
    def fit(self, X, y):
        raise KeyError("words" if y.dtype.kind == "U" else "numbers")


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("low", "mid", "high"), (7, -1, 3), (0, 1, 3)])
@pytest.mark.parametrize("asked", [{}, {"abstain": 9, "max_error": 0.3}])
def test_one_that_wants_numbers_gives_what_it_would_on_the_labels(labels, asked):
    y, WantsNumbers.seen = np.array(labels)[LEVELS], set()
    plain = CertifiedClassifier(LogisticRegression(), **asked).fit(X, y)
    model = pickle.loads(pickle.dumps(CertifiedClassifier(WantsNumbers(), **asked).fit(X, y)))
    assert model.certificate_ == plain.certificate_
    assert model.predict(X).tolist() == plain.predict(X).tolist()
    assert model.estimator_.predict(X).tolist() == plain.estimator_.predict(X).tolist()
    assert model.predict_proba(X) == pytest.approx(plain.predict_proba(X))
    split = model._record.split
    assert WantsNumbers.seen == set(X[leading_positions(split.ordering_seed, len(X), split.n_proposal), 0])


@pytest.mark.parametrize("wrap", [lambda estimator: estimator, make_pipeline])
def test_one_that_cannot_be_cloned_is_told_the_fix(wrap):
    with pytest.raises(InputError, match=r"parameter columns\n.*give a tuple"):
        CertifiedClassifier(wrap(CopiesItsList([0, 1]))).fit(X, LEVELS)


def test_the_fix_works():
    assert CertifiedClassifier(CopiesItsList((0, 1))).fit(X, LEVELS).certificate_.error_upper < 0.25


def test_any_error_in_fit_is_reported_with_its_cause():
    with pytest.raises(InputError, match=r"(?s)Raises could not be fitted.*KeyError: 'words'.*'numbers'") as raised:
        CertifiedClassifier(Raises()).fit(X, np.array(["a", "b", "c"])[LEVELS])
    assert isinstance(raised.value.__cause__, KeyError)
