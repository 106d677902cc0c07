"""A user's own estimator gets the groups that its folds need, and texts as a vectoriser takes them."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from errbound import CertifiedClassifier, InputError, check

pytestmark = pytest.mark.slow


class MatchedFolds(GroupKFold):
    def split(self, X, y=None, groups=None):
        # The first column tells each row's group.
        assert len(set(zip(np.asarray(X)[:, 0], groups, strict=True))) == len(set(groups)) < len(groups)
        return super().split(X, y, groups)


@pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")
@pytest.mark.parametrize("wrap", [lambda search: search, lambda search: make_pipeline(StandardScaler(), search)])
def test_groups_reach_the_folds(wrap):
    generator, groups = np.random.default_rng(0), np.arange(400) % 200
    X = np.column_stack([generator.normal(size=200)[groups], generator.normal(size=400)])
    model = CertifiedClassifier(models=wrap(GridSearchCV(GaussianNB(), {}, cv=MatchedFolds(2))))
    assert model.fit(X, X[:, 1] > 0, groups=groups).certificate_.error_upper < 0.2
    with pytest.raises(InputError, match="MatchedFolds needs groups"):
        model.fit(X, X[:, 1] > 0)


def reviews(seed):
    generator = np.random.default_rng(seed)
    y = generator.choice(["good", "awful"], 300)
    return [f"it was {word} " + " ".join(f"w{each}" for each in generator.integers(50, size=6)) for word in y], y


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        pl.Series,
        lambda texts: pd.Series(texts, range(300, 0, -1)),
        lambda texts: pd.DataFrame({"text": texts}),
    ],
)
def test_a_text_pipeline_works_with_no_warning(form):
    (texts, y), (fresh, truth) = reviews(0), reviews(1)
    is_frame = isinstance(X := form(texts), pd.DataFrame)
    words = make_column_transformer((CountVectorizer(), "text")) if is_frame else CountVectorizer()
    with warnings.catch_warnings(action="error"):
        model = CertifiedClassifier(models=make_pipeline(words, MultinomialNB())).fit(X, y)
        assert model.predict(form(fresh)).tolist() == truth.tolist()
        assert check(form(fresh), truth=truth, pred=model).n_errors == 0
    assert model.certificate_.error_upper < 0.05
