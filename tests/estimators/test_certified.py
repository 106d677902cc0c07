import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import loans
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

import errbound
from errbound import CertifiedClassifier, GuaranteeWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

FRAME = loans()
X, Y = FRAME.drop("repaid"), FRAME["repaid"]


@pytest.mark.slow
@parametrize_with_checks([CertifiedClassifier(), CertifiedClassifier(holdout=False)])
def test_scikit_learn_s_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("holdout", [True, False])
def test_two_rows_fit_with_a_warning(holdout):
    with pytest.warns(GuaranteeWarning, match="vacuous"):
        model = CertifiedClassifier(holdout=holdout).fit([[0], [1]], ["a", "b"])
    assert model.certificate_.error_upper == 1
    assert model.classes_.tolist() == ["a", "b"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: pd.DataFrame(frame.to_dict(as_series=False)),
        lambda frame: pd.DataFrame(frame.to_dict(as_series=False)).convert_dtypes(),
        lambda frame: pd.DataFrame(frame.to_dict(as_series=False)).astype({"job": "category"}),
        lambda frame: pd.DataFrame(frame.rows(), dtype=object),
        lambda frame: frame.cast({"job": pl.Categorical}),
        lambda frame: np.array(frame.rows(), dtype=object),
        lambda frame: [[np.nan if cell is None else cell for cell in row] for row in frame.rows()],
    ],
)
def test_every_container_gives_the_same_result(convert):
    expected = CertifiedClassifier("tree").fit(X, Y)
    model = CertifiedClassifier("tree").fit(convert(X), pd.Series(Y.to_list()))
    assert model.certificate_ == expected.certificate_
    assert model.predict(convert(X)).tolist() == expected.predict(X).tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    "labels", [("no", "yes"), ("a", "A"), (-1, 1), ("1", "2"), (False, True), (0.0, 1.0), (" x", "2.0")]
)
def test_labels_come_back_as_they_went_in_also_from_a_file(labels, tmp_path):
    y = [labels[each == "yes"] for each in Y]
    model = CertifiedClassifier("tree").fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = errbound.load(tmp_path / "model.json")
    assert model.score(X, y) > 0.9
    assert {type(each) for each in loaded.predict(X).tolist()} == {type(labels[0])}
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert (loaded.certificate_, loaded.model_) == (model.certificate_, model.model_)
    assert errbound.verify(tmp_path / "model.json", X.with_columns(target=pl.Series(y))).verified


@pytest.mark.slow
def test_the_command_and_the_estimator_agree(run, tmp_path):
    FRAME.write_csv(tmp_path / "loans.csv")
    printed = run(
        "fit", tmp_path / "loans.csv", "--target", "repaid", "--runs", 1, "--json", "--out", tmp_path / "model.json"
    ).json
    model = CertifiedClassifier().fit(X, Y)
    assert (printed["error_upper"], printed["model"]["text"]) == (model.certificate_.error_upper, model.model_.text)
    assert errbound.load(tmp_path / "model.json").predict(FRAME[:, ::-1]).tolist() == model.predict(X).tolist()
    model.save(tmp_path / "python.json")
    assert run("verify", tmp_path / "python.json", tmp_path / "loans.csv").code == 0


@pytest.mark.parametrize("y", [[None, *Y[1:]], [np.nan, *Y[1:]], pd.Series([None, *(Y[1:] == "yes")], dtype="Int64")])
def test_rows_with_no_label_are_left_out_with_a_warning(y):
    with pytest.warns(GuaranteeWarning, match="Left out 1 row"):
        model = CertifiedClassifier("tree").fit(X, y)
    assert (model.certificate_.n_rows, len(model.classes_)) == (399, 2)


def test_groups_switch_the_theorem():
    claim = CertifiedClassifier("tree").fit(X, Y, groups=np.arange(400) // 4).certificate_
    assert claim.theorem == "occam-gaffke/1"
    assert [each.size for each in claim.groups] == [4]


def test_a_failed_refit_leaves_no_certificate_behind():
    model = CertifiedClassifier("tree").fit(X, Y)
    with pytest.raises(InputError, match="one class"):
        model.fit(X, ["a"] * 400)
    assert not hasattr(model, "certificate_")
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 95}, "use 0.05"),
        ({"models": "tre"}, 'Did you mean "tree"'),
        ({"models": "linear", "holdout": False}, "has no code"),
        ({"max_size": -1}, "whole number"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_options_name_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        CertifiedClassifier(**options).fit(X, Y)
