"""Infinity, durations and free text are read for what they are, in every container."""

from datetime import date, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import errbound
from errbound import CertifiedClassifier, InputError
from errbound.tables.cell_hashes import cell_hashes
from errbound.tables.durations import as_durations, duration_text

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def ratios():
    """Infinity goes with the high numbers, and a missing cell and minus infinity with the low ones."""
    ratio = np.random.default_rng(0).choice([-np.inf, np.nan, 0.5, 1.5, 2.5, 7.5, 8.5, np.inf, np.inf], 400)
    return pl.DataFrame({"ratio": ratio, "y": np.where(ratio > 5, "bad", "good")})


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["inf", "Inf", "Infinity", "\u221e"])
@pytest.mark.parametrize("comma", [False, True])
def test_infinity_is_above_every_threshold(run, tmp_path, spelling, comma):
    text = ratios().write_csv(separator=";", decimal_comma=comma).replace("inf", spelling)
    (path := tmp_path / "ratios.csv").write_text(text, encoding="utf-8")
    assert run("fit", path, "--target", "y", "--models", "tree", "--out", tmp_path / "model.json").code == 0
    model = errbound.load(tmp_path / "model.json")
    assert (model.model_.size, model.certificate_.n_errors) == (1, 0)
    assert model.predict([{"ratio": each} for each in (np.inf, -np.inf, None)]).tolist() == ["bad", "good", "good"]
    assert run("verify", tmp_path / "model.json", path).code == 0


@pytest.mark.slow
@pytest.mark.parametrize("family", ["list", "scorecard", "linear", "boosting", "forest", "kernel"])
def test_infinity_spoils_no_familys_view_of_the_finite_numbers(family):
    table = ratios()
    model = CertifiedClassifier(models=family).fit(table.select("ratio"), table["y"])
    # To a kernel machine, both infinities are merely far from everything.
    table = table.filter(~pl.col("ratio").is_infinite()) if family == "kernel" else table
    assert model.score(table.select("ratio"), table["y"]) == 1
    assert "e+1" not in str(model.model_)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*all but gives the label")
@pytest.mark.parametrize("family", ["tree", "list", "scorecard"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_cut_that_sets_infinity_apart_is_explained(family, sign):
    x = np.where(np.arange(300) % 3, np.arange(300) % 10, sign * np.inf)
    text = str(CertifiedClassifier(models=family).fit(x[:, None], np.isinf(x)).model_)
    # Below, the cut is on infinity itself, and prints as that.
    assert ("e+149" in text, "(Take infinity as 1e+150," in text, "-infinity" in text) == (sign > 0, sign > 0, sign < 0)


def test_a_model_that_never_saw_infinity_puts_it_past_its_thresholds():
    x = np.random.default_rng(0).normal(size=(300, 1))
    model = CertifiedClassifier(models="tree").fit(x, x[:, 0] > 1)
    assert model.predict([[np.inf], [-np.inf]]).tolist() == [True, False]
    assert model.predict([[np.inf]]).tolist() == [True]


@pytest.mark.slow
@given(st.timedeltas(timedelta(days=-10_000), timedelta(days=10_000)))
def test_a_duration_is_the_same_however_it_is_written(span):
    typed = pl.Series([span])
    forms = [
        typed,
        typed.dt.to_string("iso"),
        pl.Series([str(span)]),
        pl.Series([str(pd.Timedelta(span))]),
        pl.Series([pd.Timedelta(span).isoformat()]),
    ]
    assert {as_durations(each)[0] for each in forms} == {span.total_seconds()}
    assert len({int(cell_hashes(each, ".")[0]) for each in forms}) == 1


@given(st.floats(0, 1e8))
def test_a_printed_duration_cuts_where_its_threshold_does(threshold):
    printed = as_durations(pl.Series([duration_text(threshold)]))[0]
    assert printed <= threshold < (round(printed * 10**6) + 1) / 10**6


def test_durations_are_ordered_and_printed_as_durations(run, tmp_path):
    minutes = np.random.default_rng(0).integers(1, 5000, size=400)
    frame = pd.DataFrame({"wait": pd.to_timedelta(minutes, "min"), "late": minutes > 2000})
    model = CertifiedClassifier(models="tree").fit(frame[["wait"]], frame["late"])
    assert model.certificate_.error_upper < 0.04
    assert "wait <= 1 day " in str(model.model_)
    assert [model.predict({"wait": timedelta(days=each)})[0] for each in (1, 2)] == [False, True]
    model.save(tmp_path / "model.json")
    frame.to_csv(tmp_path / "waits.csv", index=False)
    assert run("verify", tmp_path / "model.json", tmp_path / "waits.csv").code == 0
    assert "number of seconds" in run("export", tmp_path / "model.json", "--to", "sql").err


def test_durations_are_the_same_in_a_workbook_and_from_numpy(run, tmp_path):
    spans = [
        timedelta(minutes=int(each), milliseconds=500) for each in np.random.default_rng(0).integers(-3000, 99000, 300)
    ]
    spans += [timedelta(0), timedelta(hours=5), timedelta(days=1)]
    rows = [(span, date(1905, 3, 1 + place % 28), span > timedelta(days=20)) for place, span in enumerate(spans)]
    names, book = ["wait", "born", "late"], openpyxl.Workbook()
    for row in [[], [None, *names], *([None, *row] for row in rows)]:
        book.active.append(row)
    book.save(tmp_path / "waits.xlsx")
    pl.DataFrame(rows, names, orient="row").write_parquet(tmp_path / "waits.parquet")
    model = tmp_path / "model.json"
    assert run("fit", tmp_path / "waits.parquet", "--target", "late", "--models", "tree", "--out", model).code == 0
    assert run("verify", model, tmp_path / "waits.xlsx").code == 0
    hours = [{"wait": np.timedelta64(each, "h"), "born": date(1905, 3, 9)} for each in (5, 900)]
    assert errbound.load(model).predict(hours).tolist() == [False, True]
    assert [errbound.load(model).predict(each)[0] for each in hours] == [False, True]


def test_a_typed_time_of_day_is_what_it_is_written_out(run, tmp_path):
    hours = np.random.default_rng(0).integers(24, size=300)
    frame = pl.DataFrame(
        {"at": [time(each, place % 60, 0, 250_000) for place, each in enumerate(hours)], "y": hours > 11}
    )
    frame.write_parquet(tmp_path / "typed.parquet")
    frame.write_csv(tmp_path / "written.csv")
    typed, written = (
        run("fit", tmp_path / name, "--target", "y", "--models", "tree", "--json").json
        for name in ("typed.parquet", "written.csv")
    )
    assert typed["error_upper"] == written["error_upper"] < 0.1


def test_typed_categories_that_never_recur_are_left_out_with_a_warning():
    frame = pl.DataFrame({"code": pl.Series([f"c{each}" for each in range(200)], dtype=pl.Categorical)})
    with pytest.warns(UserWarning, match='column "code" were left out'):
        CertifiedClassifier(models="tree").fit(frame, np.arange(200) % 2)


def reviews(tmp_path, n_different):
    generator = np.random.default_rng(0)
    which = generator.integers(n_different, size=600)
    texts = [f"I bought number {each} and it was not what I had hoped for" for each in which]
    pl.DataFrame({"review": texts, "x": generator.normal(size=600), "y": which % 2}).write_csv(tmp_path / "all.csv")
    return tmp_path / "all.csv"


def test_free_text_is_left_out_with_a_warning(run, tmp_path):
    options = ["--target", "y", "--models", "list", "--assume", "independent", "--out", tmp_path / "model.json"]
    outcome = run("fit", reviews(tmp_path, 50), *options)
    assert "I bought" not in outcome.out + (tmp_path / "model.json").read_text()
    assert 'column "review" were left out' in outcome.err


@pytest.mark.parametrize(("n_different", "flags"), [(4, []), (50, ["--type", "review=category"])])
def test_long_answers_that_are_few_or_declared_are_categories(run, tmp_path, n_different, flags):
    outcome = run("fit", reviews(tmp_path, n_different), "--target", "y", "--models", "tree", *flags)
    assert "I bought" in outcome.out
    assert "left out" not in outcome.err


def test_a_tested_column_of_which_nothing_can_be_read_is_refused(run, tmp_path):
    generator = np.random.default_rng(0)
    opened = pd.Timestamp("2021-01-01") + pd.to_timedelta(generator.integers(730, size=400), "D")
    frame = pd.DataFrame({"opened": opened, "weight": generator.normal(size=400)})
    model = CertifiedClassifier(models="tree", use="opened").fit(frame, (opened.year == 2022) & (frame["weight"] > 0))
    model.save(tmp_path / "model.json")
    (tmp_path / "new.jsonl").write_text('{"opened": 1727740800000, "weight": 1}\n')
    outcome = run("predict", tmp_path / "model.json", tmp_path / "new.jsonl")
    assert (outcome.code, "date_format='iso'" in outcome.err) == (2, True)
    with pytest.raises(InputError, match="must hold dates"):
        model.predict({"opened": 1727740800000, "weight": 1})
    with pytest.raises(InputError, match="with no unit"):
        model.predict([{"opened": "2022-05-01", "weight": each} for each in ("3 kg", "4 kg")])
    with pytest.warns(UserWarning, match="got no label"):
        model.predict({"opened": "unknown", "weight": 1})
