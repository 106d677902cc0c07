"""`predict` warns of rows that have moved, and of no others."""

import json
import warnings

import numpy as np
import polars as pl
import pytest
from samples import loans

import errbound
from errbound.storage.file import checksum


def said(model, rows):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(rows)
    return " ".join(str(each.message) for each in caught)


@pytest.fixture(scope="module")
def model():
    rows = loans(3000)
    return errbound.CertifiedClassifier("scorecard").fit(rows.drop("repaid"), rows["repaid"])


NEW = loans(1000, seed=1)
MOVES = {
    "other units": (
        NEW.with_columns(pl.col("income") * 1000),
        'Column "income" has moved: 100.00% of its values are over',
    ),
    "older people": (NEW.with_columns(pl.col("age") + 10), 'Column "age" has moved'),
    "a long tail": (
        NEW.with_columns(age=pl.when(pl.int_range(1000) % 20 == 0).then(150).otherwise("age")),
        '"age" has',
    ),
    "more blanks": (NEW.with_columns(income=pl.when(pl.int_range(1000) % 4 > 0).then("income")), '"income" is missing'),
    "no blanks": (NEW.with_columns(pl.col("income").fill_null(20)), '"income" is missing in 0 of 1,000'),
    "one job": (NEW.with_columns(pl.col("job").replace("cook", "pilot")), 'Column "job" has moved'),
}


@pytest.mark.parametrize("move", MOVES)
def test_a_move_is_named(model, move):
    rows, expected = MOVES[move]
    assert expected in said(model, rows)
    assert said(model, rows).count("check --model") == 1


def test_a_move_that_no_single_column_shows_is_seen_in_the_predictions():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    model = errbound.CertifiedClassifier("tree").fit(X, (X > 0).all(axis=1))
    assert said(model, X[:, [0, 0]]).startswith("The predictions have moved: ")
    assert 'of them are "True", against 2' in said(model, X[:, [0, 0]])


@pytest.mark.parametrize("n_rows", [30, 100, 1000, 50_000])
def test_it_is_quiet_on_fresh_rows(model, n_rows):
    assert not any(said(model, loans(n_rows, seed=seed)) for seed in range(1, 40 if n_rows < 2000 else 3))


def test_it_is_quiet_on_a_mild_move_in_a_handful_of_rows_and_on_a_small_move(model):
    assert not said(model, MOVES["older people"][0].head(29))
    assert not said(model, loans(100_000, seed=1).with_columns(pl.col("income") * 1.03))


def test_it_is_quiet_on_rare_categories_that_fitting_also_met():
    def rows(seed):
        towns = np.random.default_rng(seed).zipf(1.5, 1500)
        return pl.DataFrame({"town": [f"town {each}" for each in towns]}), towns < 3

    model = errbound.CertifiedClassifier("tree").fit(*rows(0))
    assert not said(model, rows(1)[0])
    assert "categories that it does not know" in said(model, rows(1)[0].with_columns(pl.col("town") + "!"))


def test_it_is_quiet_on_fresh_groups_whose_rows_are_alike():
    def rows(seed):
        generator = np.random.default_rng(seed)
        level = generator.normal(size=60).repeat(40) + generator.normal(size=2400) / 10
        return level[:, None], level + generator.normal(size=2400) / 3 > 0

    with warnings.catch_warnings(action="ignore"):
        model = errbound.CertifiedClassifier("tree").fit(*rows(0), groups=np.arange(2400) // 40)
    assert not any(said(model, rows(seed)[0]) for seed in range(1, 20))
    assert "has moved" in said(model, rows(1)[0] + 5)


def test_the_profile_is_saved_for_used_columns_alone_and_is_checked(run, tmp_path):
    rows, path = loans(1500).with_columns(spare=1.5), tmp_path / "model.json"
    errbound.CertifiedClassifier("tree").fit(rows.drop("repaid"), rows["repaid"]).save(path)
    MOVES["other units"][0].write_csv(tmp_path / "new.csv")
    assert '"income" has moved' in run("predict", path, tmp_path / "new.csv", "--json").json["warnings"][0]
    document = json.loads(path.read_text())
    assert document["profile"]["spare"] == {"n_missing": 0}
    document["profile"]["age"]["counts"].pop()
    path.write_text(json.dumps({**document, "checksum": checksum(document)}))
    assert "its profile is not of its columns" in run("predict", path, tmp_path / "new.csv").err
