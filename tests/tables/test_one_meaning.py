"""A row means one thing, whatever holds it: to the printed rule, to `predict`, to a loaded model and to `verify`."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import errbound
from errbound import CertifiedClassifier, GuaranteeWarning, InputError, SRMSearch
from errbound.estimators import StumpClassifier

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

FORMAT_1 = Path(__file__).parents[1] / "promises" / "format-1"


def made_up(seed, n_digits, power):
    """Few different numbers, so that many rows lie exactly on a threshold."""
    generator, n = np.random.default_rng(seed), 150
    steps = [float(f"{each}e{power}") for each in generator.integers(-(10**n_digits) + 1, 10**n_digits, size=8)]
    dose, days = generator.choice(steps, n), generator.integers(700, size=n)
    city, member = generator.choice(["Leeds", "Zürich", "Ōsaka"], n), generator.random(n) < 0.5
    score = 1.0 * (dose > np.median(steps)) + (days > 350) + (city == "Leeds") + member + generator.normal(0, 0.3, n)
    return pl.DataFrame(
        {
            "dose": pl.Series(np.where(generator.random(n) < 0.1, np.nan, dose), nan_to_null=True),
            "visits": generator.integers(5, size=n),
            "joined": [datetime.date(2021, 1, 1) + datetime.timedelta(int(each)) for each in days],
            "city": city,
            "member": member,
            "y": np.where(score > 2, "high", "low"),
        }
    )


def as_pandas(frame):
    return pd.DataFrame({cells.name: cells.to_numpy() for cells in frame})


def files_of(frame, folder):
    single = frame.cast({"dose": pl.Float32})
    frame.write_csv(folder / "plain.csv")
    single[:, ::-1].write_csv(folder / "european.csv", separator=";", decimal_comma=True, date_format="%d/%m/%Y")
    as_pandas(single).to_csv(folder / "pandas.csv", index=False, date_format="%m/%d/%Y")
    frame.write_parquet(folder / "double.parquet")
    single.write_parquet(folder / "single.parquet")
    (folder / "mixed").mkdir()
    single[:70].write_parquet(folder / "mixed" / "0.parquet")
    frame[70:].write_parquet(folder / "mixed" / "1.parquet")
    with xlsxwriter.Workbook(folder / "sheet.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([frame.columns, *frame.rows()]):
            sheet.write_row(place, 0, row)
    return sorted(folder.iterdir())


def frames_of(frame):
    single = frame.cast({"dose": pl.Float32})
    typed = frame.with_columns(pl.col("joined").dt.to_string("%d %b %Y"), pl.col("dose").cast(pl.String))
    return [
        frame,
        single[:, ::-1],
        typed,
        as_pandas(frame),
        as_pandas(single),
        as_pandas(single).astype({"dose": "Float32", "visits": "Int64", "member": "boolean", "city": "category"}),
    ]


@pytest.mark.slow
@settings(max_examples=4, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(-12, 8), st.sampled_from(["tree", "list", "linear"]))
def test_every_container_gives_one_certificate_and_one_set_of_predictions(
    run, tmp_path_factory, seed, n_digits, power, family
):
    frame, saved = made_up(seed, n_digits, power), tmp_path_factory.mktemp("models")
    files, frames = files_of(frame, tmp_path_factory.mktemp("tables")), frames_of(frame)
    for place, path in enumerate(files):
        decimal = ["--decimal", ","] * (path.stem == "european")
        options = ["--target", "y", "--use", "joined", "--models", family, "--out", saved / f"file {place}"]
        outcome = run("fit", path, *options, *decimal)
        assert outcome.code == 0, outcome.err
    for place, each in enumerate(frames):
        errbound.Study(each[[name for name in each.columns if name != "y"]], each["y"]).fit(
            CertifiedClassifier(family, use="joined")
        ).save(saved / f"frame {place}")
    models = {path: errbound.load(path) for path in sorted(saved.iterdir())}
    assert len({model.certificate_ for model in models.values()}) == 1
    predictions = {tuple(model.predict(each)) for model in models.values() for each in (frames[0], frames[4])}
    for path in (saved / "file 0", saved / "frame 4"):
        predictions |= {tuple(models[path].predict(each)) for each in frames}
        for each in files:
            decimal = ["--decimal", ","] * (each.stem == "european")
            predictions.add(tuple(run("predict", path, each, "--json", *decimal).json["predictions"]))
            assert run("verify", path, each, *decimal).code == 0, (path, each)
        assert all(errbound.verify(path, each) for each in frames)
    assert len(predictions) == 1


DOSES = np.random.default_rng(0).integers(10, size=400) / 10
LEVELS = np.where(DOSES > 0.4, "high", "low")


@pytest.mark.slow
@pytest.mark.parametrize(
    "narrow",
    [
        lambda column: column.astype("float32"),
        lambda column: column.astype("float16"),
        lambda column: column.astype(">f4"),
        lambda column: list(column.astype("float32")),
        lambda column: np.ma.array(column.astype("float32")),
        lambda column: pd.DataFrame(column).astype("Float32"),
    ],
)
def test_a_narrow_float_is_the_number_that_it_prints_as(narrow):
    wide, column = CertifiedClassifier("tree").fit(DOSES[:, None], LEVELS), narrow(DOSES[:, None])
    model = CertifiedClassifier("tree").fit(column, LEVELS)
    assert (model.model_, model.certificate_) == (wide.model_, wide.certificate_)
    assert "0.4" in model.model_.text
    assert (wide.predict(column) == LEVELS).all()


def test_a_masked_cell_is_missing():
    gaps = np.where(np.arange(400) % 3, DOSES, np.nan)[:, None]
    model = CertifiedClassifier("tree", use="x0").fit(gaps, np.isnan(gaps[:, 0]))
    assert model.predict(np.ma.array([[0.1], [0.1]], mask=[[True], [False]])).tolist() == [True, False]


def test_a_format_1_model_from_a_frame_keeps_its_meaning_and_says_so(tmp_path):
    """It was fitted on single precision, and its rule, x0 <= 0.4, called those rows high that print as 0.4."""
    errbound.load(old := FORMAT_1 / "tree-single-precision.json").save(again := tmp_path / "again.json")
    for path in (old, again):
        assert errbound.verify(
            path, pl.DataFrame({"x0": DOSES.astype("float32"), "target": np.where(DOSES >= 0.4, "high", "low")})
        )
        assert errbound.load(path).predict(np.array([[0.4]])).tolist() == ["low"]
        with pytest.warns(GuaranteeWarning, match="format 1"):
            assert errbound.load(path).predict(np.array([[0.4]], dtype="float32")).tolist() == ["high"]


def test_a_format_1_model_from_text_means_the_printed_values():
    model, table = errbound.load(FORMAT_1 / "linear-list-prior.json"), pl.read_csv(FORMAT_1 / "table.csv")
    single = table.cast({pl.Float64: pl.Float32})
    assert (model.predict(single) == model.predict(table)).all()
    assert errbound.verify(FORMAT_1 / "linear-list-prior.json", single)


@pytest.fixture(scope="module")
def by_date(tmp_path_factory):
    joined = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(730, size=400), "D")
    model = CertifiedClassifier("tree", use="Joined").fit(
        pd.DataFrame({"Joined": joined}), np.where(joined.year > 2021, "new", "old")
    )
    model.save(path := tmp_path_factory.mktemp("dates") / "model.json")
    return path


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Joined", "joined", " JOINED "])
@pytest.mark.parametrize("form", ["{day}/{month}/{year}", "{month}/{day}/{year}", "{day}.{month}.{year}"])
def test_python_and_the_command_read_dates_and_names_alike(by_date, run, tmp_path, name, form):
    dates = [form.format(day=day, month="02", year=year) for year in (2021, 2022) for day in ("25", "01")]
    (frame := pl.DataFrame({name: dates, "other": 1})).write_csv(tmp_path / "new.csv")
    assert run("predict", by_date, tmp_path / "new.csv", "--json").json["predictions"] == ["old", "old", "new", "new"]
    assert errbound.load(by_date).predict(frame).tolist() == ["old", "old", "new", "new"]


def test_a_date_that_could_be_either_is_refused_wherever_it_falls(by_date):
    with pytest.raises(InputError, match="day or its month first"):
        errbound.load(by_date).predict(pl.DataFrame({"Joined": ["01/02/2022"]}))
    for place in range(6):
        dates = pl.Series([f"2021-03-{day:02}" for day in range(1, 29)] * 2).scatter(place, "01/02/2021")
        with pytest.raises(InputError, match="day or its month first"):
            CertifiedClassifier("tree").fit(dates.to_frame("joined"), [0, 1] * 28)


def test_decimal_commas_mean_the_same_in_a_frame(run, tmp_path):
    pl.DataFrame({"dose": DOSES, "y": LEVELS}).write_csv(tmp_path / "table.csv", separator=";", decimal_comma=True)
    run("fit", tmp_path / "table.csv", "--target", "y", "--models", "tree", "--out", tmp_path / "model.json")
    model = errbound.load(tmp_path / "model.json")
    for cells in (["0,3", "0,9"], ["0.3", "0.9"], [0.3, 1.234]):
        assert model.predict(pd.DataFrame({"dose": cells}, dtype=object)).tolist() == ["low", "high"]
    with pytest.raises(InputError, match="decimals or group thousands"):
        model.predict(pl.DataFrame({"dose": ["1.234"]}))


@pytest.mark.slow
@pytest.mark.parametrize("fitted_on", [[True, False], [1, 0], ["TRUE", "FALSE"]], ids=str)
@pytest.mark.parametrize("given_as", [[True, False], [1, 0], [1.0, 0.0], ["true", "false"]], ids=str)
def test_a_flag_is_a_flag_however_it_is_written(fitted_on, given_as):
    model = CertifiedClassifier("tree").fit(pd.DataFrame({"flag": fitted_on * 50}), ["on", "off"] * 50)
    assert model.predict(pd.DataFrame({"flag": given_as})).tolist() == ["on", "off"]


NUMBERED = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)))
ESTIMATORS = [
    CertifiedClassifier("tree"),
    CertifiedClassifier(LogisticRegression()),
    StumpClassifier(),
    SRMSearch(DecisionTreeClassifier(), {"max_leaf_nodes": [2]}),
]


@pytest.mark.slow
@pytest.mark.parametrize("labels", [[10, 20, 30], [0, 1, 2], [2, 0, 1], [0.5, 1.5, 2.5]], ids=str)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_numbered_columns_are_matched_by_their_numbers(estimator, labels):
    X = NUMBERED.set_axis(labels, axis=1)
    expected = estimator.fit(X, X[labels[0]] > 0).predict(X)
    assert (estimator.predict(X[labels[::-1]]) == expected).all()
    assert (estimator.predict(X.to_numpy()) == expected).all()
    with pytest.raises(InputError, match="fitted on the columns"):
        estimator.predict(X.set_axis([7, 8, 9], axis=1))


@pytest.mark.parametrize("X", [NUMBERED.to_numpy(), NUMBERED.add_prefix("c")], ids=["array", "names"])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_numbered_columns_out_of_order_are_not_taken_by_place(estimator, X):
    with pytest.raises(InputError, match="to_numpy"):
        estimator.fit(X, NUMBERED[0] > 0).predict(NUMBERED[[2, 1, 0]])


def test_a_saved_model_knows_its_numbered_columns(run, tmp_path):
    X, y = NUMBERED.set_axis([10, 20, 30], axis=1), np.where(NUMBERED[0] > 0, "up", "down")
    (model := CertifiedClassifier("tree").fit(X, y)).save(path := tmp_path / "model.json")
    X[[30, 20, 10]].assign(target=y).to_csv(tmp_path / "table.csv", index=False)
    assert "x10 " in model.model_.text
    assert errbound.load(path).predict(X[[30, 20, 10]]).tolist() == model.predict(X).tolist()
    assert run("predict", path, tmp_path / "table.csv", "--json").json["predictions"] == model.predict(X).tolist()
    assert errbound.verify(path, X.assign(target=y))


ROWS = pd.DataFrame({"x": np.random.default_rng(0).normal(size=60), "y": [0, 1] * 30, "site": [*"abc"] * 20})
X, Y, SITE = ROWS[["x"]], ROWS["y"], ROWS["site"]
CALLS = {
    "pred": lambda move: errbound.check(truth=Y, pred=move(Y)),
    "a second model": lambda move: errbound.check(truth=Y, pred={"a": Y, "b": move(Y)}),
    "a frame of models": lambda move: errbound.check(truth=Y, pred=move(Y).to_frame("a")),
    "by": lambda move: errbound.check(truth=Y, pred=Y, by=move(SITE)),
    "group": lambda move: errbound.check(loss=Y, group=move(SITE)),
    "id": lambda move: errbound.check(loss=Y, id=move(ROWS["x"])),
    "the table": lambda move: errbound.check(move(X), truth=Y, pred=LogisticRegression().fit(X, Y)),
    "a column's name": lambda move: errbound.check(ROWS, truth="y", pred=move(Y)),
    "compare": lambda move: errbound.compare(truth=Y, pred=[Y, move(Y)]),
    "fit": lambda move: CertifiedClassifier("tree").fit(X, move(Y)),
    "groups": lambda move: CertifiedClassifier("tree").fit(X, Y, groups=move(SITE)),
    "training_bound": lambda move: errbound.training_bound(LogisticRegression().fit(X, Y), X, move(Y)),
    "SRMSearch": lambda move: ESTIMATORS[-1].fit(X, move(Y)),
    "a textbook learner": lambda move: StumpClassifier().fit(X, move(Y)),
    "bias_variance": lambda move: errbound.bias_variance(LogisticRegression(), X, move(Y), n_trials=2),
}


@pytest.mark.parametrize("call", CALLS)
def test_rows_whose_indexes_differ_are_never_paired(call):
    assert CALLS[call](lambda each: each.set_axis(list(range(60)))) is not None
    for move in (lambda each: each.sample(frac=1, random_state=0), lambda each: each.set_axis(range(1, 61))):
        with pytest.raises(InputError, match="indexes"):
            CALLS[call](move)


def test_a_flag_s_meaning_does_not_turn_on_the_other_rows():
    for fitted_on in ([True, False], [1, 0]):
        model = CertifiedClassifier("tree").fit(pd.DataFrame({"flag": fitted_on * 50}), ["on", "off"] * 50)
        assert model.predict(pd.DataFrame({"flag": ["True", "false", "1", "0.0"]})).tolist() == ["on", "off"] * 2


def test_a_stray_flag_among_measurements_is_missing_to_fit_predict_and_verify_alike(tmp_path):
    x = np.random.default_rng(0).normal(50, 10, 600)
    is_stray = (x > 50) & (np.arange(600) % 8 == 0)
    frame = pl.DataFrame({"x": np.where(is_stray, "False", x.round(2).astype(str)), "y": x > 50})
    (model := CertifiedClassifier("tree").fit(frame[["x"]], frame["y"])).save(tmp_path / "model.json")
    assert model.predict(frame)[is_stray].all()
    frame.write_csv(tmp_path / "table.csv")
    assert errbound.verify(tmp_path / "model.json", tmp_path / "table.csv")
