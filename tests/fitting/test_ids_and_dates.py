"""IDs and calendar dates are no features unless the user says so, and `fit` asks about them where they matter."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import fitted
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import errbound
from errbound import CertifiedClassifier, GuaranteeWarning, InputError
from errbound.tables.split import leading_positions

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

N = 1200
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=N).round(3)
DAYS = RANDOM.integers(700, size=N)
DATES = np.datetime64("2024-01-01") + DAYS
# Cases were entered first, so a key says all that there is to say of the label.
ENTERED = np.where(np.arange(N) < N / 2, "case", "control")
KEYS = {
    "id": np.arange(N),
    "ref": 5000 + np.cumsum(RANDOM.integers(1, 10, N)),
    "Case No": np.sort(RANDOM.choice(10**9, N, replace=False)),
}


@pytest.fixture
def fit(run, tmp_path):
    def fit_rows(columns, *options):
        pl.DataFrame(columns).sample(fraction=1, shuffle=True, seed=0).write_csv(tmp_path / "rows.csv")
        return run("fit", tmp_path / "rows.csv", "--target", "y", "--models", "tree", *options)

    return fit_rows


@pytest.mark.slow
@pytest.mark.parametrize("name", KEYS)
def test_a_key_is_left_out_and_named_and_the_split_stays(fit, name, tmp_path):
    columns = {name: KEYS[name], "x": X, "y": ENTERED}
    assert fit(columns, "--max-error", "5%").code == 3
    assert f'Left out   "{name}" (IDs)' in fit(columns).out
    seeds = []
    for options, is_used in (([], False), (["--use", name], True), (["--type", f"{name}=number"], True)):
        found = fit(columns, *options, "--out", tmp_path / "model.json", "--json").json
        assert (found["error_upper"] < 0.05, found["left_out"]) == (
            is_used,
            [{"column": name, "kind": "id"}] * (not is_used),
        )
        assert errbound.verify(tmp_path / "model.json", tmp_path / "rows.csv")
        seeds.append(errbound.load(tmp_path / "model.json")._record.split.derived_seed)
    assert len(set(seeds)) == 1


def test_the_judging_rows_have_no_say_in_what_is_left_out(monkeypatch):
    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda seed, sums: seed)
    frame = pl.DataFrame({"ref": KEYS["ref"], "x": X, "y": X > 0})
    record = fitted(frame, "y", models="tree")
    judging = np.setdiff1d(np.arange(N), leading_positions(0, N, record.split.n_proposal))
    other = fitted(frame.with_columns(frame["ref"].clone().scatter(judging, 7)), "y", models="tree")
    assert other.schema.left_out == record.schema.left_out == {"ref": "id"}


def test_a_key_that_too_few_proposal_rows_could_not_show_is_asked_about():
    order = RANDOM.permutation(N)
    with pytest.raises(InputError, match='--ignore "ref"'):
        fitted(pl.DataFrame({"ref": KEYS["ref"][order], "x": X, "y": ENTERED[order]}), "y", holdout=False)


def test_in_python_they_stay_in_x_and_are_named():
    frame = pd.DataFrame({"id": KEYS["id"], "opened": DATES, "x": X})
    with pytest.warns(GuaranteeWarning, match=r'Left out "id" \(IDs\), "opened" \(dates\)'):
        model = CertifiedClassifier("linear").fit(frame, X > 0)
    assert (model.left_out_, model.n_features_in_) == ({"id": "id", "opened": "date"}, 3)
    assert (model.predict(frame[["x"]]) == model.predict(frame)).all()
    assert CertifiedClassifier("tree").fit(np.c_[KEYS["id"], X], ENTERED).certificate_.error_upper > 0.45


@pytest.mark.slow
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, lambda columns: np.c_[columns["id"], X]])
def test_a_users_estimator_is_asked_about_only_if_it_reads_one(convert):
    features, tree = convert({"id": KEYS["id"], "x": X}), DecisionTreeClassifier(max_depth=2)
    with pytest.raises(InputError, match="DecisionTreeClassifier reads column"):
        CertifiedClassifier(tree).fit(features, ENTERED)
    picky = make_pipeline(make_column_transformer(("passthrough", [1])), tree)
    assert CertifiedClassifier(picky).fit(features, ENTERED).certificate_.error_upper > 0.45


PATIENT = np.repeat(np.arange(60), 20)
IS_ILL = (RANDOM.random(60) < 0.5)[PATIENT] ^ (RANDOM.random(N) < 0.25)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "ids"), [("patient_id", PATIENT), ("who", [f"P{each:04}" for each in PATIENT])])
def test_a_repeated_id_by_which_labels_cluster_is_asked_about_even_if_ignored(fit, name, ids):
    columns = {name: ids, "x": X, "y": IS_ILL}
    for options, mend in (([], f'--use "{name}"'), (["--ignore", name], "--assume independent")):
        outcome = fit(columns, *options)
        assert (outcome.code, f'--group "{name}"' in outcome.err, mend in outcome.err) == (2, True, True)
    for options in (["--group", name], ["--use", name], ["--ignore", name, "--assume", "independent"]):
        assert fit(columns, *options).code == 0
    assert fit({**columns, "y": X > 0}).code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dates", "labels"),
    [
        (DATES, RANDOM.random(N) < np.where(DAYS < 550, 0.05, 0.5)),
        ([int(str(each).replace("-", "")) for each in DATES], RANDOM.random(N) < DAYS / 700),
        (DATES, (X > 0) ^ (DAYS > 550)),
    ],
    ids=["the labels step", "they climb along a number", "only their link to the features changes"],
)
def test_a_date_along_which_the_rows_drift_is_asked_about(fit, dates, labels):
    columns = {"opened": dates, "x": X, "y": labels}
    outcome = fit(columns)
    assert (outcome.code, '--time "opened"' in outcome.err) == (2, True)
    assert [fit(columns, flag, "opened").code for flag in ("--use", "--ignore")] == [0, 0]
    assert fit(columns, "--time", "opened").code != 2
    assert '"opened" (dates)' in fit({**columns, "y": X > 0}).out


def test_an_ignored_column_of_any_other_kind_stops_nothing(run, tmp_path):
    odd = {"lists": [[1]] * N, "either_order": ["01/02/2024", "03/04/2024"] * (N // 2), "blank": [None] * N}
    pl.DataFrame({**odd, "x": X, "y": X > 0}).write_parquet(path := tmp_path / "rows.parquet")
    assert run("fit", path, "--target", "y", "--models", "tree", *(f"--ignore={name}" for name in odd)).code == 0


def patients(n_patients, size):
    generator, who = np.random.default_rng(0), np.repeat(np.arange(n_patients), size)
    y = generator.integers(2, size=len(who))
    x = 2 * y + generator.normal(0, 3, n_patients)[who] + generator.normal(0, 0.4, len(who))
    return {"patient_id": who, "age": generator.uniform(20, 80, n_patients).round(1)[who], "x": x, "y": y}


@pytest.mark.slow
def test_a_model_that_tells_patients_apart_is_asked_about_though_labels_do_not_cluster(fit):
    assert '--group "patient_id"' in " ".join(fit(patients(15, 200)).err.split())
    assert fit(patients(15, 200), "--group", "patient_id").code == 0


def test_one_flag_vouches_for_an_id_and_for_all_that_is_fixed_by_it(fit):
    columns = patients(60, 20) | {"y": np.random.default_rng(1).integers(2, size=60).repeat(20)}
    assert (fit(columns).code, fit(columns, "--use", "patient_id").code) == (2, 0)


def test_a_source_of_any_name_shows_by_repeating_evenly(fit):
    generator, rig = np.random.default_rng(0), np.repeat(np.arange(60), 20)
    y = generator.random(N) < generator.choice([0.25, 0.75], 60)[rig]
    assert '--group "rig"' in " ".join(fit({"rig": rig, "x": X, "y": y}).err.split())
    assert fit({"dose": rig, "x": X, "y": generator.random(N) < rig / 60}).code == 0


def test_an_id_in_a_pandas_index_is_asked_about_and_is_no_column_of_the_model(tmp_path):
    frame = pd.DataFrame(patients(60, 20)).set_index("patient_id")
    with pytest.raises(InputError, match="patient_id"):
        CertifiedClassifier("tree").fit(frame[["x"]], frame["age"] > 50)
    model = CertifiedClassifier("tree").fit(frame[["x"]], frame["age"] > 50, groups=frame.index)
    model.save(tmp_path / "model.json")
    assert errbound.verify(tmp_path / "model.json", frame[["x"]].assign(age=frame["age"] > 50).reset_index())


def test_drift_shows_where_each_group_spans_the_dates(run, tmp_path):
    order = np.argsort(DAYS)
    columns = {"day": DATES[order], "site": np.arange(N) % 150, "x": X, "y": DAYS[order] > 500}
    pl.DataFrame(columns).write_csv(tmp_path / "rows.csv")
    assert "--time" in run("fit", tmp_path / "rows.csv", "--target", "y", "--group", "site").err
