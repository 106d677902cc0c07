"""A column that is not used never stops a run for its type, and every kind of frame gives the same result."""

import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import fitted, loans
from sklearn.naive_bayes import GaussianNB

import errbound
from errbound.estimators import StumpClassifier
from errbound.readers.read import open_table
from errbound.storage.file import save_record

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

N_ROWS = 300
ROWS = loans(N_ROWS).with_columns(
    id=pl.int_range(N_ROWS),
    old=pl.when(pl.col("age") > 45).then(pl.lit("yes")).otherwise(pl.lit("no")),
    new=pl.when(pl.int_range(N_ROWS) % 10 == 0).then(pl.lit("no")).otherwise("repaid"),
    amount=3 * pl.col("age") + np.random.default_rng(0).normal(0, 4, N_ROWS),
)
N_ERRORS = int((ROWS["new"] != ROWS["repaid"]).sum())
# `i` is 0, 1 or 2.
IN_DUCKDB = [
    *(
        f"i::{kind}"
        for kind in [
            "BOOL",
            "TINYINT",
            "SMALLINT",
            "BIGINT",
            "HUGEINT",
            "UTINYINT",
            "UBIGINT",
            "UHUGEINT",
            "FLOAT",
            "DOUBLE",
        ]
    ),
    *(f"i::{kind}" for kind in ["BIGNUM", "DECIMAL(4,1)", "DECIMAL(38,10)", "VARCHAR", "BIT", "VARIANT"]),
    *(f"(DATE '2024-01-01' + i::INT)::{kind}" for kind in ["DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"]),
    *(f"'12:00:00'::{kind}" for kind in ("TIME", "TIME_NS", "TIMETZ")),
    *(f"'{end}'::{kind}" for end in ("infinity", "-infinity") for kind in ("DATE", "TIMESTAMP", "TIMESTAMPTZ")),
    *("'24:00:00'::TIME", "'nan'::DOUBLE", "NULL", "'\\xFF\\x00'::BLOB", "md5(i::TEXT)::UUID", "'{\"a\": 1}'::JSON"),
    *("to_days(i::INT)", "[to_months(i::INT)]", "{'a': to_hours(i)}", "'a'::ENUM('a', 'b')", "'POINT(1 2)'::GEOMETRY"),
    *(
        "[i, i]",
        "[[i], []]",
        "[i, i]::INT[2]",
        "{'a': i, 'b': [i]}",
        "MAP {'a': i}",
        "MAP {i: [i]}",
        "union_value(a := i)",
    ),
]


def duckdb_file(path):
    ROWS.write_parquet(plain := path.with_name("plain.parquet"))
    odd = ", ".join(f"{kind} AS odd{place}" for place, kind in enumerate(IN_DUCKDB))
    duckdb.sql(f"SELECT * EXCLUDE (i), {odd} FROM (SELECT *, id % 3 AS i FROM '{plain}')").write_parquet(str(path))


def polars_frame():
    i = pl.col("id") % 3
    kinds = (pl.Int128, pl.Date, pl.Time, pl.Duration, pl.Datetime("ns", "Asia/Kolkata"), pl.Decimal(38, 2))
    odd = [*map(i.cast, kinds), i.cast(pl.String).cast(pl.Binary), pl.lit(None), pl.struct(a=i), pl.concat_list(i, i)]
    odd += [pl.concat_list(i, i).list.to_array(2), pl.concat_list(pl.struct(a=i)), (i + 2**62).cast(pl.Datetime("ms"))]
    return ROWS.with_columns(each.alias(f"odd{place}") for place, each in enumerate(odd))


def arrow_table():
    pa = pytest.importorskip("pyarrow")
    i = pa.array(np.arange(N_ROWS) % 3)
    small, lists = i.cast(pa.int32()), [[1, 2]] * N_ROWS
    words = i.cast(pa.string())
    odd = [
        *map(i.cast, (pa.uint64(), pa.date64(), pa.time64("ns"), pa.duration("ns"), pa.timestamp("ns", "+05:30"))),
        *map(small.cast, (pa.date32(), pa.time32("s"), pa.decimal128(20, 2), pa.decimal256(60, 2))),
        *map(words.cast, (pa.large_string(), pa.string_view(), pa.binary(1), pa.large_binary(), pa.binary_view())),
        *(pa.array([1] * N_ROWS, kind) for kind in (pa.decimal32(5, 2), pa.decimal64(12, 2), pa.decimal256(5, 2))),
        *(pa.array(lists, kind(pa.int8())) for kind in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)),
        pa.array(np.zeros(N_ROWS, np.float16)),
        pa.array([2**62] * N_ROWS, pa.timestamp("ms")),
        pa.array([0] * N_ROWS, pa.timestamp("s", "Mars/Olympus")),
        pa.array([[("a", 1)]] * N_ROWS, pa.map_(pa.string(), pa.int8())),
        pa.array([{"a": [1], "b": b"\xff"}] * N_ROWS),
        pa.array([b"\xff" * 16] * N_ROWS, pa.uuid()),
        pa.array(["{}"] * N_ROWS, pa.json_()),
        pa.array([1] * N_ROWS, pa.bool8()),
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.zeros((N_ROWS, 2, 2))),
        *(each.dictionary_encode() for each in (i, words, words.cast(pa.binary()))),
        pa.nulls(N_ROWS),
    ]
    return pa.table(ROWS.to_dict(as_series=False) | {f"odd{place}": each for place, each in enumerate(odd)})


def arrow_in_memory():
    """With the types that Parquet cannot hold."""
    table, pa = arrow_table(), pytest.importorskip("pyarrow")
    ids = table["id"].combine_chunks()
    for place, each in enumerate(
        [
            pa.array([(1, 2, 3)] * N_ROWS, pa.month_day_nano_interval()),
            pa.UnionArray.from_sparse(pa.array([0] * N_ROWS, pa.int8()), [ids]),
            pa.RunEndEncodedArray.from_arrays([N_ROWS], ["a"]),
        ]
    ):
        table = table.append_column(f"odd_more{place}", each)
    return table


def pandas_frame():
    i = np.arange(N_ROWS) % 3
    odd = [
        *(pd.cut(i, 2), pd.arrays.IntervalArray.from_arrays(i, i + 1), pd.arrays.SparseArray(i), i * 1j),
        *(pd.PeriodIndex.from_ordinals(i, freq="M"), pd.to_timedelta(i), pd.to_datetime(i, utc=True)),
        *([each] * N_ROWS for each in ([1, 2], {"a": 1}, {1}, b"\xff", np.zeros(2), object, 10**30)),
    ]
    return pd.DataFrame(ROWS.to_dict(as_series=False) | {f"odd{place}": each for place, each in enumerate(odd)})


WRITERS = {
    "DuckDB": duckdb_file,
    "Polars": lambda path: polars_frame().write_parquet(path),
    "Arrow": lambda path: pytest.importorskip("pyarrow.parquet").write_table(arrow_table(), path),
}


@pytest.mark.slow
@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_no_type_stops_a_command(run, tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    write(odd := tmp_path / "odd.parquet")
    ROWS.write_parquet(plain := tmp_path / "plain.parquet")
    loans(N_ROWS, seed=1).write_parquet("train.parquet")
    names = [name for name in open_table(odd).column_names if name not in ROWS.columns]
    assert len(names) > 12

    def results(table, unused):
        def ignoring(*others):
            return [part for name in (*unused, "id", "old", "new", *others) for part in ("--ignore", name)]

        learn, judge = ("--target", "repaid", "--models", "tree", *ignoring("amount")), ("--truth", "repaid")
        for command, key in [
            (("explore", table, *learn), "estimates"),
            (("fit", table, *learn, "--out", "model.json"), "error_upper"),
            (("fit", "train.parquet", "--test", table, *learn[:4]), "error_upper"),
            (("predict", "model.json", table), "predictions"),
            (("verify", "model.json", table), "verified"),
            (
                ("fit", table, "--target", "amount", "--numeric", "--models", "linear", *ignoring(), "--out", "n.json"),
                "claims",
            ),
            (("predict", "n.json", table), "predictions"),
            (("verify", "n.json", table), "verified"),
            (("check", table, *judge, "--pred", "new", "--max-error", "20%", "--out", "c.json"), "n_errors"),
            (("verify", "c.json", table), "verified"),
            (("fit", "train.parquet", *learn[:4], "--out", "other.json"), "error_upper"),
            (("check", table, "--model", "other.json"), "n_errors"),
            (("check", table, *judge, "--pred", "new", "--train", "train.parquet"), "n_errors"),
            (("check", table, *judge, "--pred", "new", "--predictions", table, "--id", "id"), "n_errors"),
            (("check", "half.parquet", *judge, "--pred", "new", "--train", table), "n_errors"),
            (("compare", table, *judge, "--pred", "old", "--pred", "new"), "better"),
            (("check", "half.parquet", *judge, "--pred", "new", "--max-error", "30%", "--out", "h.json"), "n_errors"),
            (("check", table, "--certificate", "h.json"), "n_errors"),
        ]:
            outcome = run(*command, "--json")
            assert outcome.code in (0, 3), (command, outcome.err)
            yield command[0], outcome.code, outcome.json[key]

    loans(200, seed=2).with_columns(new="repaid").write_parquet("half.parquet")
    assert list(results(odd, names)) == list(results(plain, []))
    # With none of them ignored, those that cannot be features are left out.
    outcome = run("fit", odd, "--target", "repaid", "--models", "tree", "--out", "model.json")
    assert outcome.code == 0, outcome.err
    assert "values, not numbers or text, so it was left out" in outcome.err
    assert run("verify", "model.json", odd).code == 0


def test_types_that_clash_between_files_stop_only_a_run_that_uses_them(run, tmp_path):
    save_record(fitted(loans(N_ROWS, seed=1), models="tree"), model := tmp_path / "model.json")
    (folder := tmp_path / "rows").mkdir()
    ROWS[:100].with_columns(note=1).write_parquet(folder / "a.parquet")
    ROWS[100:].with_columns(note=pl.lit("x")).write_parquet(folder / "b.parquet")
    assert len(run("predict", model, folder, "--json").json["predictions"]) == N_ROWS
    assert 'give column "note" different types' in run("check", folder, "--truth", "repaid", "--pred", "note").err
    ROWS[100:].with_columns(pl.col("age").cast(pl.String), note=1).write_parquet(folder / "b.parquet")
    outcome = run("predict", model, folder)
    assert (outcome.code, 'give column "age" different types' in outcome.err) == (2, True)


def test_a_column_of_lists_is_refused_once_it_is_asked_for(run, tmp_path):
    ROWS.with_columns(tags=pl.concat_list("id", "id")).write_parquet(path := tmp_path / "rows.parquet")
    outcome = run("fit", path, "--target", "repaid", "--use", "tags")
    assert (outcome.code, 'Column "tags" holds List values' in outcome.err) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("make", [polars_frame, pandas_frame, arrow_in_memory])
def test_no_type_stops_a_function(tmp_path, make):
    frame, features = make(), ROWS.select("age", "income", "job")
    assert errbound.check(frame, truth="repaid", pred="new").n_errors == N_ERRORS
    assert errbound.check(frame, truth="repaid", pred="new", train=loans(N_ROWS, seed=1)).n_errors == N_ERRORS
    assert errbound.compare(frame, truth="repaid", pred=["old", "new"]).better == "new"
    model = errbound.CertifiedClassifier(models="tree").fit(features, ROWS["repaid"])
    assert model.predict(frame).tolist() == model.predict(features).tolist()
    model.save(path := tmp_path / "model.json")
    assert errbound.verify(path, frame).verified
    # The target is among its columns, so it learns that.
    whole = errbound.CertifiedClassifier(models="tree").fit(frame, ROWS["new"].alias("target"))
    assert whole.predict(frame).tolist() == ROWS["new"].to_list()


def in_pandas(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


def in_duckdb(frame):
    rows = frame.with_columns(pl.col(pl.Float64).cast(pl.String)).rows()
    cells = ", ".join(f"({', '.join('NULL' if cell is None else repr(cell) for cell in row)})" for row in rows)
    typed = ", ".join(
        f"{name}::{'DOUBLE' if kind.is_numeric() else 'TEXT'} AS {name}" for name, kind in frame.schema.items()
    )
    return duckdb.sql(f"SELECT {typed} FROM (VALUES {cells}) AS t({', '.join(frame.columns)})")


FRAMES = {
    "lazy Polars": pl.DataFrame.lazy,
    "DuckDB": in_duckdb,
    "Narwhals": nw.from_native,
    "Arrow": lambda frame: pytest.importorskip("pyarrow").table(frame.to_dict(as_series=False)),
    "Dask": lambda frame: (
        pytest.importorskip("pyarrow") and pytest.importorskip("dask.dataframe").from_pandas(in_pandas(frame), 3)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_every_kind_of_frame_gives_the_same(tmp_path, convert):
    def results(as_frame, name):
        table, X, y = as_frame(ROWS), as_frame(ROWS.select("age", "income", "job")), ROWS["repaid"]
        tree, ages = errbound.CertifiedClassifier(models="tree"), as_frame(ROWS.select("age"))
        yield errbound.check(table, truth="repaid", pred="new", train=as_frame(loans(N_ROWS, seed=1))).n_errors
        yield errbound.check(table, truth="repaid", pred="new", predictions=table, id="id").n_errors
        yield errbound.check(table, truth="repaid", pred="new", max_error=0.2, out=tmp_path / "c.json").error_upper
        yield errbound.verify(tmp_path / "c.json", table).verified
        yield errbound.compare(truth=y, pred=as_frame(ROWS.select("old", "new"))).difference_lower
        yield tree.fit(X, y).certificate_, tree.predict(X).tolist(), tree.predict_proba(X).tolist(), tree.score(X, y)
        tree.save(path := tmp_path / "model.json")
        yield errbound.verify(path, table).verified, errbound.load(path).predict(X).tolist()
        fresh = as_frame(loans(N_ROWS, seed=1))
        yield errbound.check(fresh, truth="repaid", pred=tree).n_errors, errbound.check(fresh, model=path).n_errors
        yield tree.fit(as_frame(ROWS.select("age", "id")), y, groups="id").certificate_
        yield errbound.Study(X, y, tmp_path / f"{name}.study.json").fit(tree).certificate_
        yield errbound.CertifiedRegressor(models="linear").fit(X, ROWS["amount"]).predict_interval(X).tolist()
        yield StumpClassifier().fit(ages, y).predict(ages).tolist()
        yield errbound.CertifiedClassifier(models=GaussianNB()).fit(ages, y).predict(ages).tolist()

    found = list(results(convert, "other"))
    assert found[0] == N_ERRORS
    assert found == list(results(pl.DataFrame, "eager"))
