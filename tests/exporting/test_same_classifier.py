"""Each export, run by the real thing, gives every row the label that `predict` does."""

import subprocess
import sys
import warnings

import numpy as np
import polars as pl
import pytest
from exporting.programs import exported_function, recalculated, selected
from exporting.random_models import FAMILIES, predictions, random_record, random_rows
from promises.test_saved_files import FOLDER, FOLDER_2
from promises.test_saved_files import table_of as table_path
from samples import REQUESTS, fitted, loans, with_sites

import errbound
from errbound.exporting.sql_dialects import find_dialect
from errbound.readers.read import read_table
from errbound.storage.file import load_record

pytestmark = pytest.mark.slow

ROWS = random_rows(400)
SAVED = [path for each in (FOLDER, FOLDER_2) for path in sorted(each.glob("*.json")) if path.stem != "expected"]


def as_dicts(rows):
    narrow = [name for name, kind in rows.schema.items() if kind == pl.Float32]
    return [row | {name: row[name] and np.float32(row[name]) for name in narrow} for row in rows.to_dicts()]


def table_of(path, **options):
    record = load_record(path)
    if record.reader.durations_as_dates:
        # Its export asks for the dates that it was judged on, and only our reader makes those from the workbook.
        cells = read_table(FOLDER / "durations.xlsx", like=record.reader).frame
        return pl.read_csv(cells.write_csv().encode(), **options)
    rows = pl.read_csv(table_path(path.stem), **options)
    return rows if record.named_columns else rows.select(x0="income")


@pytest.mark.parametrize("family", FAMILIES)
def test_random_models_in_a_database(server, family):
    server.load(rows := server.can_hold(ROWS))
    seen = set()
    for seed in server.some(range(40)):
        expected = predictions(record := random_record(family, seed), rows)
        assert selected(server, record) == expected, seed
        seen.update(expected)
    assert len(seen) == 8 or server.dialect == "spark"


@pytest.mark.parametrize("family", FAMILIES)
def test_the_self_test_passes_in_each_database_that_we_run(server, family):
    for seed in server.some(range(8), 1):
        query = errbound.export(random_record(family, seed + 1), to="sql", dialect=server.dialect, self_test=True)
        ((verdict, n_rows, n_wrong, first_wrong),) = server.rows(query)
        assert (verdict, n_rows > 0, n_wrong, first_wrong) == ("PASS", True, 0, None), seed


def test_a_model_of_many_labels_keeps_within_a_databases_limits(server):
    server.load(rows := server.can_hold(ROWS))
    for record in (random_record("linear", seed, n_labels=130) for seed in server.some(range(4), 1)):
        assert selected(server, record) == predictions(record, rows)


def test_every_constant_is_the_very_double(server):
    generator, dialect = np.random.default_rng(0), find_dialect(server.dialect)
    drawn = generator.normal(size=3000) * 10.0 ** generator.integers(-25, 25, 3000)
    numbers = [float(f"{each:.{generator.integers(1, 18)}g}") for each in drawn]
    for start in range(0, len(numbers), 500):
        own = numbers[start : start + 500]
        casts = (dialect.constants["double"].format(dialect.number(each)) for each in own)
        assert list(server.rows(f"SELECT {', '.join(casts)}")[0]) == own


@pytest.mark.parametrize("kind", [pl.Float64, pl.Decimal(18, 3)], ids=str)
def test_a_category_that_a_database_holds_as_a_number(server, kind):
    codes = pl.col("code").cast(pl.Float64)
    rows = server.can_hold(ROWS.with_columns(codes.fill_null(np.nan) if kind == pl.Float64 else codes.cast(kind)))
    server.load(rows.cast({"code": pl.Float64}) if server.dialect == "sqlite" else rows, "coded")
    for record in (random_record("scorecard", seed) for seed in server.some(range(12), 2)):
        assert selected(server, record, "coded") == predictions(record, rows)


def test_every_readable_saved_file_in_a_database(server):
    for path in server.some([path for path in SAVED if not isinstance(load_record(path).form, str)]):
        rows = server.can_hold(table_of(path, try_parse_dates=True).with_columns(id=pl.int_range(pl.len())))
        server.load(rows, "cells")
        assert selected(server, path, "cells") == predictions(load_record(path), rows), path.name


@pytest.mark.parametrize("family", FAMILIES)
def test_random_models_in_python(family):
    rows = ROWS.with_columns(select=pl.col("select").replace({"new": "B \u00a0b", "a": "\uff13", "7": "\u200b"}))
    for seed in range(40):
        record = random_record(family, seed)
        assert list(map(exported_function(record), as_dicts(rows))) == predictions(record, rows), seed


def test_every_saved_file_but_a_kernel_machine_in_python_on_cells_of_text():
    for path in SAVED:
        model = load_record(path).model
        if any(each.family == "kernel" for each in getattr(model, "members", [model])):
            continue
        rows = table_of(path, infer_schema=False)
        with warnings.catch_warnings(action="ignore"):
            assert list(map(exported_function(path), rows.to_dicts())) == errbound.load(path).predict(rows).tolist()


@pytest.mark.parametrize("name", ["recall", "a band", "costs"])
@pytest.mark.parametrize("family", ["boosting", "forest"])
def test_trees_in_bulk_in_python(family, name):
    labels = ("low", "mid", "top") if (family, name) == ("forest", "a band") else ("no", "yes")
    record = fitted(with_sites(loans(900, labels=labels)), models=family, **REQUESTS[name])
    new = with_sites(loans(300, seed=1)).with_columns(pl.col("age").replace({20: 1e300, 21: None, 22: -1e300}))
    assert list(map(exported_function(record), new.to_dicts())) == predictions(record, new)


def test_the_python_file_needs_only_the_standard_library(tmp_path):
    errbound.export(FOLDER / "boosting-list-prior.json", out=tmp_path / "model.py")
    row = pl.read_csv(FOLDER / "table.csv").row(0, named=True)
    command = [sys.executable, "-S", "-E", "-c", f"import model; print(model.predict({row!r}))"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == errbound.load(FOLDER / "boosting-list-prior.json").predict(row)[0]


def test_random_models_in_a_spreadsheet(tmp_path):
    records = [random_record(family, seed, is_precise=False) for family in FAMILIES for seed in range(8)]
    rows = random_rows(100, is_precise=False)
    typed = rows.with_columns(
        pl.col(pl.Float32).cast(pl.String).cast(pl.Float64), pl.col("when").dt.replace_time_zone(None)
    )
    # A space stands for a missing cell, so that no row is wholly empty.
    cells = {each.name: [" " if cell in (None, "") else cell for cell in each] for each in typed}
    sheets = recalculated([(errbound.export(record, to="xlsx"), cells) for record in records], tmp_path)
    for place, (record, (headings, *lines)) in enumerate(zip(records, sheets, strict=True)):
        found = [line[headings.index("prediction")] for line in lines]
        assert found[:100] == [label or "#N/A" for label in predictions(record, rows)], place
        assert not any(found[100:])


def test_a_spreadsheet_shows_the_total_and_flags_text_among_numbers(tmp_path):
    own, new = loans(1500), loans(60, seed=1)
    model = errbound.CertifiedClassifier("linear").fit(own.drop("repaid"), own["repaid"])
    cells = new.to_dict(as_series=False)
    cells["age"][-1] = "forty"
    ((headings, *lines),) = recalculated([(errbound.export(model, to="xlsx"), cells)], tmp_path)
    expected = [(each.prediction, pytest.approx(each.score)) for each in model.explain(new)]
    assert headings[:5] == ("age", "income", "job", "prediction", "total for yes")
    assert [line[3:5] for line in lines[:60]] == [*expected[:59], ("#N/A", "#N/A")]
