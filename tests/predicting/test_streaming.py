"""`predict` gives the same rows in batches and in pieces as it does whole."""

import csv
import gzip
import io

import numpy as np
import polars as pl
import pytest
from samples import fitted, loans

import errbound
from errbound.predicting import labelling
from errbound.readers import pieces
from errbound.storage.file import save_record

NEW = loans(900, seed=7).with_columns(id=pl.format("row {}", pl.int_range(900)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    save_record(fitted(loans(1500), models="scorecard"), path)
    return path


@pytest.fixture
def in_pieces(run, model, tmp_path, monkeypatch):
    """The outcome for a file's content, read whole and read in pieces of about 150 rows."""

    def both(content, *options):
        (tmp_path / "new.csv").write_bytes(content)
        arguments = ("predict", model, tmp_path / "new.csv", *options)
        whole = run(*arguments)
        monkeypatch.setattr(pieces, "PIECE_BYTES", 4001)
        assert pieces._is_large_text(tmp_path / "new.csv", "it")
        return whole, run(*arguments)

    return both


def text(frame=NEW, **options):
    return frame.write_csv(**options)


NOTES = pl.Series("note", ['two\nlines, and a "quote"\n\nmore', "plain", '5" nail']).gather(np.arange(900) % 3)
LATE_ACCENT = NEW.with_columns(id=pl.when(pl.int_range(900) > 700).then(pl.col("id") + " café").otherwise("id"))
FORMS = {
    "plain": text().encode(),
    "gzip": gzip.compress(text().encode()),
    "a byte-order mark and returns": text(line_terminator="\r\n").encode("utf-8-sig"),
    "doubled returns": text(line_terminator="\r\r\n").encode(),
    "decimal commas": text(separator=";", decimal_comma=True).encode(),
    "cells of several lines": text(NEW.with_columns(NOTES)).encode(),
    "stray quotes": text(NEW.with_columns(note=pl.lit('5" nail')), quote_style="never").encode(),
    "a title and a footer": f"Loans of May\n\n{text()}\nSource: the bank\n".encode(),
    "units": text().replace("\n", "\n(years),(k),,,\n", 1).encode(),
    "blank lines": text().replace("\n", "\n\n").encode(),
    "a late accent in Windows-1252": text(LATE_ACCENT).encode("cp1252"),
    "no last line end": text().encode().rstrip(),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_a_text_in_pieces_gives_what_it_does_whole(in_pieces, model, form):
    whole, cut = in_pieces(FORMS[form], "--keep", "id", "--scores")
    assert (cut.code, cut.out) == (0, whole.out)
    assert cut.err.splitlines()[1:] == whole.err.splitlines()[1:]
    assert pl.read_csv(cut.out.encode())["prediction"].to_list() == errbound.load(model).predict(NEW).tolist()


@pytest.mark.parametrize("fault", ["1,2,3,4,5,6,7", "short,row", 'open,"quote', "age,income,job,repaid,id", "a\0b,,,,"])
@pytest.mark.parametrize("line", [500, 899])
def test_a_fault_in_a_late_piece_is_named_by_its_line_and_nothing_is_lost(in_pieces, tmp_path, fault, line):
    lines, out = text().splitlines(), tmp_path / "out.csv"
    out.write_text("last month's")
    whole, cut = in_pieces("\n".join([*lines[:line], fault, *lines[line:]]).encode(), "--out", out, "--force")
    assert (cut.code, cut.err) == (2, whole.err)
    assert f"ine {line + 1}" in cut.err
    assert out.read_text() == "last month's"
    assert sorted(each.name for each in tmp_path.iterdir()) == ["new.csv", "out.csv"]


@pytest.mark.slow
def test_empty_cells_of_a_lone_column_are_rows_wherever_the_cuts_fall(run, tmp_path, monkeypatch):
    save_record(fitted(loans(900).select("age", "repaid"), models="tree"), tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("age\n" + "70\n\n20\n\n\n" * 200 + "20\n")
    whole = run("predict", tmp_path / "model.json", tmp_path / "new.csv").out
    for size in range(100, 109):
        monkeypatch.setattr(pieces, "PIECE_BYTES", size)
        assert run("predict", tmp_path / "model.json", tmp_path / "new.csv").out == whole
    assert whole.count("\n") == 1002


def test_a_file_that_changes_its_decimal_mark_or_encoding_is_refused(in_pieces):
    halves = text(NEW[:450], separator=";") + text(NEW[450:], separator=";", decimal_comma=True, include_header=False)
    assert "decimal mark of" in in_pieces(halves.encode())[1].err
    accented = text(NEW.with_columns(id=pl.lit("café au lait"))).splitlines(keepends=True)
    mixed = "".join(accented[:450]).encode() + "".join(accented[450:]).encode("cp1252")
    assert "one encoding" in in_pieces(mixed)[1].err


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("no", "yes"), (0, 1), (False, True)])
def test_parquet_goes_through_in_batches_with_its_types(run, tmp_path, monkeypatch, labels):
    save_record(fitted(loans(900, labels=labels), models="tree"), tmp_path / "model.json")
    new = loans(40_000, seed=3).with_columns(id=pl.int_range(40_000, dtype=pl.UInt32), tags=pl.concat_list("age"))
    new.write_parquet(tmp_path / "new.parquet")
    monkeypatch.setattr(labelling, "_CELLS_IN_A_BATCH", 1)
    kept = ["--keep", "id", "--keep", "tags", "--keep", "age"]
    done = run("predict", tmp_path / "model.json", tmp_path / "new.parquet", *kept, "--out", tmp_path / "out.parquet")
    expected = new.select("id", "tags", "age", prediction=errbound.load(tmp_path / "model.json").predict(new))
    assert "40,000 rows" in done.err
    assert "Warning" not in done.err
    assert pl.read_parquet(tmp_path / "out.parquet").equals(expected)
    assert pl.read_parquet(tmp_path / "out.parquet").schema == expected.schema
    assert sorted(each.name for each in tmp_path.iterdir()) == ["model.json", "new.parquet", "out.parquet"]


def test_kept_text_stays_text(run, model, tmp_path):
    ids = ["=1+1", "007", 'a,"b"', "two\nlines", "-5", "@x", None]
    NEW.head(7).with_columns(pl.Series("=id", ids)).write_csv(tmp_path / "new.csv")
    done = run("predict", model, tmp_path / "new.csv", "--keep", "=id")
    rows = list(csv.reader(io.StringIO(done.out)))
    assert [row[0] for row in rows] == ["'=id", "'=1+1", "007", 'a,"b"', "two\nlines", "-5", "'@x", ""]
    assert "apostrophe" in done.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--keep", "idd"], 'Did you mean "id"?'),
        (["--keep", "prediction"], "two columns that name"),
        (["--keep", "id", "--json"], "Add --out"),
    ],
)
def test_a_column_that_cannot_be_kept_is_refused(run, model, tmp_path, options, message):
    NEW.with_columns(prediction=1).write_csv(tmp_path / "new.csv")
    done = run("predict", model, tmp_path / "new.csv", *options)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
