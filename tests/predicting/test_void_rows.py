"""`predict` gives no label to a row that it cannot read, and exits with 3 for that or for a gross move."""

import json

import numpy as np
import polars as pl
import pytest
from samples import fitted, loans

from errbound.fitting.fit import fit_table
from errbound.fitting.job import FitRoles, make_job
from errbound.predicting.labelling import label_in_memory
from errbound.predicting.single_rows import SingleRows
from errbound.storage.file import checksum, save_record
from errbound.tables.stream import Stream
from errbound.tables.table import Reading, Table

NEW = loans(600, seed=1)


@pytest.fixture(scope="module")
def record():
    return fitted(loans(3000), models="scorecard")


@pytest.fixture
def predict(run, record, tmp_path):
    def on(rows, *flags):
        rows.write_csv(tmp_path / "new.csv")
        return run("predict", tmp_path / "model.json", tmp_path / "new.csv", *flags)

    save_record(record, tmp_path / "model.json")
    return on


def spoiled(column, cell, place):
    return NEW.head(4).with_columns(NEW[column].head(4).cast(pl.String).scatter(place, cell))


@pytest.mark.parametrize(("column", "cell"), [("income", "31k"), ("age", "forty")])
def test_an_unreadable_cell_gives_its_row_nothing(predict, tmp_path, column, cell):
    flags = ("--scores", "--reasons", 2)
    clean, done = predict(NEW.head(4), *flags, "--json"), predict(spoiled(column, cell, 3), *flags, "--json")
    assert (clean.code, clean.json["void_if"], done.code) == (0, [], 3)
    assert all(word in done.json["void_if"][0] for word in (column, cell, "no label", "Write them as"))
    for key in ("predictions", "scored_labels", "scores", "probabilities", "reasons"):
        assert done.json[key] == [*clean.json[key][:3], [] if key == "reasons" else None]
    assert predict(spoiled(column, cell, 3), *flags).out.splitlines()[-1] == ",,,,"
    assert predict(spoiled(column, cell, 3)).out.splitlines()[-1] == '""'
    assert predict(spoiled(column, cell, 3), *flags, "--out", tmp_path / "out.parquet").code == 3
    assert pl.read_parquet(tmp_path / "out.parquet").row(3) == (None,) * 5


def test_one_row_fares_as_it_would_in_a_table():
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2021, 1, 1), eager=True)
    rows = pl.DataFrame({"day": days, "late": days.dt.month() > 6}).sample(fraction=1, shuffle=True, seed=0)
    table = Table(rows, reading=Reading(types={"day": "date"}))
    record = fit_table(table, FitRoles("late"), make_job(models="tree"))
    labelled, said = SingleRows(record).label({"day": "soon"})
    in_a_table, said_there = label_in_memory(record, Stream.of_table(Table(pl.DataFrame({"day": ["soon"]}))))
    assert labelled.predicted.tolist() == in_a_table.predicted.tolist() == [record.no_label]
    assert said == said_there


GROSS = {
    "thousands": pl.col("income") * 1000,
    "thousandths": pl.col("income") / 1000,
    "months": pl.col("age") * 12,
    "a sign": -pl.col("age") * 100,
    "only a sign": -pl.col("age"),
    "zeros": pl.col("age") * 0,
    "an empty column": pl.lit(None, pl.Float64).alias("age"),
    "other codes": pl.col("job").fill_null("x").str.head(2),
}


@pytest.mark.slow
@pytest.mark.parametrize("n_rows", [5, 29, 600])
@pytest.mark.parametrize("move", GROSS)
def test_a_gross_move_exits_with_3_after_writing(predict, tmp_path, move, n_rows):
    done = predict(NEW.drop_nulls().head(n_rows).with_columns(GROSS[move]), "--out", tmp_path / "out.csv")
    assert done.code == 3
    assert f'VOID: Column "{GROSS[move].meta.output_name()}"' in done.err
    assert pl.read_csv(tmp_path / "out.csv")["prediction"].null_count() == 0


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_gross_move_in_five_rows_among_many(predict, factor):
    scale = pl.when(pl.int_range(pl.len()) < 5).then(factor).otherwise(1)
    assert predict(NEW.drop_nulls().with_columns(pl.col("income") * scale)).code == 3


HARMLESS = {
    "one row": NEW.head(1),
    "mild drift": NEW.with_columns(pl.col("age") + 10),
    "a lone outlier": NEW.head(3).with_columns(income=pl.Series([20, 1e9, 30], dtype=pl.Float64)),
    "a new category": NEW.with_columns(job=pl.lit("diver")),
    "the richest": loans(5000, seed=2).drop_nulls().top_k(40, by="income"),
    "the poorest": loans(5000, seed=2).drop_nulls().bottom_k(40, by="income"),
    "those with no income": NEW.filter(pl.col("income").is_null()),
    "a mark for missing": spoiled("income", "n/a", 1),
}


@pytest.mark.parametrize("rows", HARMLESS)
def test_other_rows_exit_with_0(predict, rows):
    assert predict(HARMLESS[rows]).code == 0


def test_a_heavy_tail_is_no_gross_move():
    def rows(n_rows, seed):
        amounts = np.random.default_rng(seed).pareto(1, n_rows)
        return pl.DataFrame({"amount": amounts, "large": amounts > 1})

    record = fitted(rows(1000, 0), "large", models="tree")
    for seed in range(1, 100):
        _, said = label_in_memory(record, Stream.of_table(Table(rows(3 ** (seed % 9), seed))))
        assert "off the scale" not in str(said)


def test_a_file_that_was_saved_as_void_still_predicts(predict, tmp_path):
    document = json.loads((tmp_path / "model.json").read_text())
    document["certificate"]["void_if"] = ["Its rows were copies."]
    (tmp_path / "model.json").write_text(json.dumps({**document, "checksum": checksum(document)}))
    done = predict(NEW)
    assert (done.code, "no guarantee" in done.err) == (0, True)
