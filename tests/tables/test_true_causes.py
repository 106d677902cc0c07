"""Ordinary input is taken, and a refusal names the true cause."""

import io
import zipfile
from base64 import b64decode, b64encode
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter

import errbound

ROWS = pl.DataFrame({"label": ["ham", "spam"] * 20, "pred": ["ham", "spam", "ham", "ham"] * 10, "x": range(40)})
CHECK = ("--truth", "label", "--pred", "pred", "--json")


def workbook(path, fill):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([ROWS.columns, *ROWS.rows()]):
            sheet.write_row(place, 0, row)
        fill(sheet)
    return path


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#GETTING_DATA", "#DIV/0!"])
def test_any_error_in_a_sheet_is_an_empty_cell(run, tmp_path, error):
    made = workbook(io.BytesIO(), lambda sheet: sheet.write_formula(1, 1, "=1/0", None, "#DIV/0!"))
    with zipfile.ZipFile(made) as old, zipfile.ZipFile(tmp_path / "rows.xlsx", "w") as new:
        for part in old.namelist():
            new.writestr(part, old.read(part).replace(b"#DIV/0!", error.encode()).replace(b"fullCalcOnLoad", b"a"))
    result = run("check", tmp_path / "rows.xlsx", *CHECK).json
    assert (result["n_rows"], result["n_errors"]) == (40, 11)


def test_a_far_stray_cell_is_named(run, tmp_path):
    path = workbook(tmp_path / "rows.xlsx", lambda sheet: sheet.write(1_048_575, 30, "oops"))
    assert "stray cells reach to row 1,048,576 and column 31" in run("check", path, *CHECK).err


def test_a_models_own_workbook_is_read_though_its_stray_cells_would_now_be_refused(run, tmp_path, monkeypatch):
    path, model = workbook(tmp_path / "rows.xlsx", lambda sheet: sheet.write(2000, 5, "oops")), tmp_path / "model.json"
    assert run("fit", path, "--target", "label", "--models", "tree", "--out", model).code == 0
    monkeypatch.setattr("errbound.readers.workbook._CELLS_READ_QUICKLY", 1000)
    assert run("verify", model, path, "--json").json["verified"]
    assert run("predict", model, path).code == 0
    other = workbook(tmp_path / "other.xlsx", lambda sheet: sheet.write(2001, 5, "oops"))
    assert "stray cells" in run("predict", model, other).err


def test_a_time_zone_that_is_an_offset_is_read_in_utc(run, tmp_path):
    moments = [datetime(2024, 1, 1 + place % 2 * 9, place % 24) for place in range(40)]
    path = tmp_path / "rows.parquet"
    ROWS.with_columns(at=pl.Series(moments).dt.replace_time_zone("Israel")).write_parquet(path)
    # Polars cannot write such a zone, so it takes the place of a name that is as long.
    schema = pl.read_parquet_metadata(path)["ARROW:schema"].encode()
    path.write_bytes(path.read_bytes().replace(schema, b64encode(b64decode(schema).replace(b"Israel", b"+05:30"))))
    assert run("check", path, *CHECK).json["n_errors"] == 10
    outcome = run("fit", path, "--target", "label", "--ignore", "pred", "--ignore", "x", "--use", "at")
    assert "2024-01-0" in outcome.out
    assert "in UTC" in outcome.out


@pytest.mark.skipif(not hasattr(pl, "Extension"), reason="this Polars reads such a column as its numbers")
def test_a_programs_own_type_stops_only_a_run_that_uses_it(run, tmp_path):
    months = ROWS["x"].ext.to(pl.Extension("pandas.period", pl.Int64, '{"freq": "M"}'))
    ROWS.with_columns(month=months).write_parquet(path := tmp_path / "rows.parquet")
    assert run("check", path, *CHECK).json["n_errors"] == 10
    assert 'Column "month" holds' in run("fit", path, "--target", "label").err
    assert run("fit", path, "--target", "label", "--ignore", "month", "--models", "tree").code == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('"label" "pred"\n"1" "ham" "ham"\n"2" "ham" "spam"\n', "--separator space"),
        ('{\n "label": {\n  "0": "ham"\n },\n "pred": {\n  "0": "ham"\n }\n}\n', "spread over several lines"),
        ("% made up\n@RELATION mail\n\n@attribute label {ham,spam}\n@data\nham\n", "ARFF"),
    ],
)
def test_another_format_is_named(run, tmp_path, text, cause):
    (path := tmp_path / "rows.txt").write_text(text)
    outcome = run("check", path, *CHECK)
    assert (outcome.code, cause in outcome.err) == (2, True)


@pytest.mark.parametrize("write", ["write_csv", "write_parquet", "write_ndjson", "write_excel"])
def test_a_name_in_another_case_is_matched(run, tmp_path, write):
    getattr(ROWS, write)(path := tmp_path / "rows.any")
    assert run("check", path, "--truth", "LABEL", "--pred", "Pred", "--json").json["n_errors"] == 10
    assert 'no column "LABEL"' in run("check", path, "--truth", "LABEL", "--pred", "label").err


def test_a_name_that_fits_two_columns_is_not(run, tmp_path):
    ROWS.with_columns(Label="pred").write_csv(path := tmp_path / "rows.csv")
    assert 'no column "LABEL"' in run("check", path, "--truth", "LABEL", "--pred", "pred").err


def test_a_model_keeps_the_tables_own_names(run, tmp_path):
    ROWS.write_csv(path := tmp_path / "rows.csv")
    model = tmp_path / "model.json"
    assert run("fit", path, "--target", "LABEL", "--ignore", "X", "--models", "tree", "--out", model).code == 0
    assert "LABEL" not in model.read_text()
    ROWS.head(30).rename({"label": "outcome"}).write_csv(path)
    assert run("check", path, "--model", model, "--truth", "Outcome", "--json").json["n_rows"] == 30


def test_a_direction_and_a_kept_column_are_matched_too(run, tmp_path):
    ROWS.write_csv(path := tmp_path / "rows.csv")
    model = tmp_path / "model.json"
    fit = ("fit", path, "--target", "label", "--positive", "spam", "--models", "tree", "--out", model)
    assert run(*fit, "--increasing", "X").code == 0
    assert errbound.load(model).increasing == ["x"]
    assert run("predict", model, path, "--keep", "LABEL").out.splitlines()[0] == "label,prediction"
    assert run(*fit, "--increasing", "X", "--decreasing", "x").code == 2


def test_an_empty_column_of_subgroups_is_named(run, tmp_path):
    ROWS.with_columns(site=None).write_csv(path := tmp_path / "rows.csv")
    for command in (("check", path, *CHECK[:-1]), ("fit", path, "--target", "label", "--models", "tree")):
        assert 'Column "site" is empty, so --by has no subgroups' in run(*command, "--by", "site").err


@pytest.mark.parametrize(("truth", "pred"), [((False, True), (0, 1)), ((0, 1), ("FALSE", "TRUE"))])
def test_true_is_one_and_false_is_zero(truth, pred):
    truths, preds = [truth[0]] * 30 + [truth[1]] * 20, [pred[0]] * 33 + [pred[1]] * 17
    assert errbound.check(truth=truths, pred=preds).n_errors == 3


def test_true_is_no_class_among_three_numbers():
    assert errbound.check(truth=[0, 1, 2] * 10, pred=["0", "True", "2"] * 10).n_errors == 10


@pytest.mark.parametrize("positive", ["spam", "spma"])
def test_false_alarms_need_no_positives_and_a_misspelled_label_hides_none(positive):
    def verdict(n_alarms):
        pred = ["spam"] * n_alarms + ["ham"] * (200 - n_alarms)
        return errbound.check(
            truth=["ham"] * 200, pred=pred, positive=positive, require="fpr<=5%", spelling="keep"
        ).verdict

    assert verdict(3) == "pass"
    assert verdict(8) == "not_shown"


@pytest.mark.parametrize(("label", "positive"), [(1, "yes"), ("spam", " "), ("spam", "NA")])
def test_rows_are_no_negatives_of_a_blank_or_of_their_own_class(label, positive):
    with pytest.raises(errbound.InputError):
        errbound.check(truth=[label] * 200, score=[0.1] * 200, threshold=0.5, positive=positive, require="fpr<=5%")


def test_a_positive_label_that_occurs_nowhere_is_asked_about():
    rows = {"truth": ["ham"] * 200, "pred": ["spam"] + ["ham"] * 199, "require": "fpr<=5%"}
    assert errbound.check(**rows, positive="spam")
    with pytest.raises(errbound.InputError, match='No row has the label "hma"'):
        errbound.check(**rows, positive="hma")


@pytest.mark.parametrize("labels", [("True", "1", "False"), ("true", "0", "FALSE"), ("True", "1", "0", "maybe")])
def test_a_flag_written_two_ways_is_not_taken_for_two_classes(run, tmp_path, labels):
    pl.DataFrame({"label": labels * 30, "pred": labels * 30}).write_csv(path := tmp_path / "rows.csv")
    for command in (("check", path, *CHECK[:-1]), ("fit", path, "--target", "label", "--models", "tree")):
        assert "If they are one class, write them one way" in run(*command).err
        assert run(*command, "--spelling", "keep").code == 0


def test_the_answers_to_a_quiz_may_hold_true_and_one(run, tmp_path):
    answers = ["True", "1", "Paris", "42", "blue"] * 20
    pl.DataFrame({"label": answers, "pred": answers}).write_csv(path := tmp_path / "rows.csv")
    assert run("check", path, *CHECK).json["warnings"] == []


def test_recall_still_needs_positives():
    with pytest.raises(errbound.InputError, match="No row has the true label"):
        errbound.check(truth=["ham"] * 9, pred=["ham"] * 9, positive="spam", require="recall>=0.5")


def test_an_arrow_table_is_a_frame_like_any_other():
    arrow = pytest.importorskip("pyarrow")
    table = arrow.table(ROWS.with_columns(on=pl.date(2024, 1, 1), flag=pl.col("x") > 9).to_dict(as_series=False))
    X, y = table.drop_columns("label"), table["label"]
    model = errbound.CertifiedClassifier(models="tree").fit(X, y)
    same = errbound.CertifiedClassifier(models="tree").fit(pl.DataFrame(X), ROWS["label"])
    assert model.certificate_ == same.certificate_
    assert model.predict(X).tolist() == same.predict(pl.DataFrame(X)).tolist()
    assert errbound.check(table, truth="label", pred="pred").n_errors == 10
