import numpy as np
import pandas as pd
import pytest
from samples import loans
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import errbound
from errbound import CertifiedClassifier, InputError, Study
from errbound.tables.split import leading_positions

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

FRAME = loans(600, noise=0.2)
X, Y = pd.DataFrame(FRAME.drop("repaid").to_dict(as_series=False)), pd.Series(FRAME["repaid"].to_list(), name="repaid")
NUMBERS = X[["age", "income"]].fillna(0)


def tree(**request):
    return CertifiedClassifier("tree", max_size=3, n_jobs=1, **request)


def test_exploring_is_free_and_leaves_the_estimator_as_it_was():
    study, estimator = Study(X, Y), tree(max_error=0.4)
    rows, found = study.open_rows, study.explore(estimator)
    assert (len(rows), found.n_open, found.chance > 0.9, vars(estimator)) == (360, 360, True, vars(tree(max_error=0.4)))
    assert "EXPLORED" in found._repr_html_()
    assert study.fit(estimator) is estimator
    assert (estimator.certificate_.run.number, estimator.certificate_.n_judged) == (1, 240)
    assert np.array_equal(study.open_rows, rows)


def test_new_columns_keep_the_split_and_the_count():
    study = Study(X, Y)
    study.fit(tree())
    rows, wider = study.open_rows, X.assign(ratio=X["income"] / X["age"]).drop(columns="job")
    model = study.fit(tree(), X=wider)
    assert (model.certificate_.run.number, model.certificate_.n_judged) == (2, 600 - len(rows))
    assert len(model.predict(wider)) == 600
    for other in (wider[:500], wider[::-1]):
        with pytest.raises(InputError):
            study.explore(tree(), X=other)


def test_a_hopeless_request_spends_nothing_unless_anyway():
    study = Study(X, Y)
    model = study.fit(tree(max_error=0.01))
    assert (model.certificate_.verdict, model.certificate_.run, len(model.predict(X))) == ("not_shown", None, 600)
    assert study.fit(tree(max_error=0.01), anyway=True).certificate_.run.number == 1


@pytest.mark.slow
def test_a_users_pipeline_learns_from_the_open_rows_alone_and_repeats_for_free():
    seen = []

    class Spy(StandardScaler):
        def fit(self, X, y=None):
            seen.extend(X["place"] * 1000 // 1 % 600)
            return super().fit(X, y)

    rows = NUMBERS.assign(place=(np.arange(600) + 600 * np.random.default_rng(0).integers(9, size=600) + 0.5) / 1000)
    study, estimator = Study(rows, Y), lambda: CertifiedClassifier(make_pipeline(Spy(), LogisticRegression()), n_jobs=1)
    assert study.explore(estimator()).model.family == "estimator"
    assert [study.fit(estimator()).certificate_.run.number for _ in "ab"] == [1, 1]
    assert set(seen) == set(study.open_rows)


def test_estimators_that_agree_on_the_open_rows_are_still_different_runs():
    study = Study(NUMBERS.assign(age=NUMBERS["age"] + np.random.default_rng(0).random(600)), Y)
    estimators = (CertifiedClassifier(KNeighborsClassifier(k, weights="distance"), n_jobs=1) for k in (1, 15))
    assert [study.fit(each).certificate_.run.number for each in estimators] == [1, 2]


def test_groups_and_times_belong_to_the_study():
    rows = X.assign(family=np.arange(600) // 3, day=np.arange(600))
    study = Study(rows.drop(columns="day"), Y, groups="family")
    assert len(set(study.open_rows // 3)) * 3 == len(study.open_rows) == 360
    assert study.fit(tree(), X=X).certificate_.groups[0].n_groups == 80
    timed = Study(rows.drop(columns="family"), Y, time="day")
    assert (timed.open_rows.tolist(), timed.fit(tree()).certificate_.n_judged) == (list(range(420)), 180)


@pytest.mark.slow
def test_a_file_is_shared_with_the_command_line(run_again, tmp_path):
    FRAME.write_csv(tmp_path / "rows.csv")
    assert (
        run_again("fit", tmp_path / "rows.csv", "--target", "repaid", "--models", "tree", "--max-error", "40%").code
        == 0
    )
    model = Study(X, Y, tmp_path / "rows.study.json").fit(tree())
    model.save(tmp_path / "model.json")
    assert (model.certificate_.run.number, bool(errbound.verify(tmp_path / "model.json", FRAME))) == (2, True)
    shuffled = FRAME.sample(fraction=1, shuffle=True, seed=0)
    with pytest.raises(InputError, match="seen before"):
        Study(shuffled.drop("repaid"), shuffled["repaid"], tmp_path / "rows.study.json").explore(tree())


def test_another_seed_stops_and_any_other_estimator_is_refused():
    study = Study(X, Y, n_runs=1)
    assert study.fit(tree()).certificate_.error_upper == tree().fit(X, Y).certificate_.error_upper
    with pytest.raises(InputError, match="--seed 0"):
        study.fit(tree(random_state=1))
    with pytest.raises(InputError, match="models=pipeline"):
        study.fit(LogisticRegression())


def test_a_bare_estimator_has_no_run_and_tells_only_that_it_was_not_shown():
    first = tree(max_error=0.05).fit(X, Y)
    sealed = ~np.isin(
        np.arange(600), leading_positions(first._record.split.ordering_seed, 600, first._record.split.n_proposal)
    )
    second = tree(max_error=0.05).fit(X.assign(age=X["age"].mask(sealed, X["age"] + 7)), Y)
    assert (first.certificate_.verdict, first.certificate_.run) == ("not_shown", None)
    assert (first.certificate_, first.candidates_) == (second.certificate_, second.candidates_)
