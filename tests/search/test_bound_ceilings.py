"""How tight `fit` is, seen from outside. A poor search is still sound, so no test of the guarantee would notice one."""

from statistics import mean

import numpy as np
import pytest
from sklearn import datasets

from errbound import CertifiedClassifier

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")


# Each ceiling is about a tenth above the mean, since another processor's rounding can lead to other models.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "n_seeds", "ceiling"),
    [("iris", 5, 0.144), ("wine", 5, 0.1), ("breast_cancer", 5, 0.058), ("digits", 2, 0.072)],
)
def test_the_mean_bound_on_a_bundled_data_set_stays_under_its_ceiling(name, n_seeds, ceiling):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    fits = [CertifiedClassifier(random_state=seed, within=0, n_jobs=1).fit(X, y) for seed in range(n_seeds)]
    assert mean(fit.certificate_.error_upper for fit in fits) < ceiling


def majority_of_seven(seed):
    X = np.random.default_rng(seed).integers(0, 2, (600, 7))
    return CertifiedClassifier("tree", max_size=128, n_jobs=1).fit(X, X.sum(axis=1) > 3)


def test_most_rows_are_judged_when_a_few_are_enough_to_learn_from():
    generator = np.random.default_rng(0)
    X = generator.integers(0, 10, (2000, 3))
    fit = CertifiedClassifier("tree", max_size=8, n_jobs=1).fit(X, (X[:, 0] > 4) ^ (generator.random(2000) < 0.15))
    assert fit.certificate_.n_judged > 0.6 * 2000


def test_most_rows_are_learned_from_while_the_error_keeps_falling():
    assert majority_of_seven(1).certificate_.n_judged < 0.4 * 600


def test_the_prior_puts_most_of_its_weight_on_the_winner():
    fit = majority_of_seven(0)
    assert len(fit.candidates_) > 10
    assert np.exp(fit.certificate_.log_prior) > 0.6
