"""Saved files must open, predict and verify for ever. Never edit or remake those in the folders of each format."""

import csv
import json
import re
from datetime import timedelta
from operator import attrgetter
from pathlib import Path
from typing import get_args

import openpyxl
import polars as pl
import pytest
from msgspec.structs import fields

import errbound
from errbound.claims.assumptions import WORDS, Assumption
from errbound.claims.metrics import METRICS, parse_requirement
from errbound.models.families import BLENDED_FAMILIES, Model, OutsideModel
from errbound.models.intervals import IntervalModel
from errbound.storage.file import checksum, load_record

FOLDER = Path(__file__).with_name("format-1")
NAMES = [
    *(f"{family}-list-prior" for family in ("tree", "list", "scorecard", "linear", "boosting", "forest", "kernel")),
    *(f"{family}-code-prior" for family in ("tree", "list", "scorecard")),
    "tree-groups",
]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_it_opens_predicts_and_verifies(run, name):
    path, table = FOLDER / f"{name}.json", FOLDER / "table.csv"
    saved = json.loads(path.read_text(encoding="utf-8"))
    with (FOLDER / "predictions.csv").open(encoding="utf-8") as stream:
        expected = [row[name] for row in csv.DictReader(stream)]
    assert (saved["format"], saved["model"]["family"]) == (1, name.partition("-")[0])
    assert run("verify", path, table, "--json").json["verified"]
    assert run("predict", path, table, "--json").json["predictions"] == expected
    model = errbound.load(path)
    assert model.certificate_.error_upper == saved["certificate"]["error_upper"]
    assert model.predict(pl.read_csv(table, infer_schema=False)).tolist() == expected


def test_a_workbooks_durations_keep_the_meaning_that_was_judged(run, tmp_path):
    """It read them as dates near 1900, in one column as ordered and in the other as categories, and made no error."""
    table, later = FOLDER / "durations.xlsx", tmp_path / "later.xlsx"
    errbound.load(old := FOLDER / "tree-durations.json").save(again := tmp_path / "again.json")
    workbook = openpyxl.load_workbook(table)
    expected = [cell.value for cell in workbook.active["C"][1:]]
    for cell in workbook.active["A"][1:]:
        cell.value += timedelta(seconds=1)
    workbook.save(later)
    for path in (old, again):
        assert run("verify", path, table, "--json").json["verified"]
        assert run("predict", path, table, "--json").json["predictions"] == expected
        assert run("predict", path, later, "--json").json["predictions"] == expected
        assert run("check", later, "--model", path, "--json").json["n_errors"] == 0


FOLDER_2 = FOLDER.with_name("format-2")
EXPECTED_2 = json.loads((FOLDER_2 / "expected.json").read_text(encoding="utf-8"))


def table_of(name):
    """The table that a file of format 2 was fitted on."""
    own = (path for path in FOLDER_2.glob("*.csv") if path.stem.split("-")[0] in name.split("-"))
    return next(own, FOLDER / "table.csv")


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED_2)
def test_format_2_opens_predicts_scores_and_verifies(run, name):
    path, table = FOLDER_2 / f"{name}.json", table_of(name)
    found, expected = run("predict", path, table, "--scores", "--json").json, EXPECTED_2[name]
    assert json.loads(path.read_text(encoding="utf-8"))["format"] == 2
    assert run("verify", path, table, "--json").json["verified"]
    assert " ".join(found["predictions"]) == expected["predictions"]
    assert found["probabilities"][:5] == pytest.approx(expected["probabilities"], rel=1e-4)
    assert errbound.load(path).predict(pl.read_csv(table, infer_schema=False)).tolist() == found["predictions"]


FOLDER_3 = FOLDER.with_name("format-3")
EXPECTED_3 = json.loads((FOLDER_3 / "expected.json").read_text(encoding="utf-8"))


CERTIFICATES = sorted((FOLDER_3 / "certificates").glob("*.json"))


def answers(found):
    """Every label or, of a regressor, the numbers of the first rows."""
    ends = [found[end][:40] for end in ("lower", "upper") if end in found]
    return " ".join(
        str(each) for own in ([found["predictions"][:40], *ends] if ends else [found["predictions"]]) for each in own
    )


@pytest.mark.parametrize("path", CERTIFICATES, ids=lambda path: path.stem)
def test_a_certificate_opens_and_verifies(run, path):
    assert run("verify", path, path.with_name("results.csv"), "--json").json["verified"]
    assert run("show", path, "--json").json["claims"] == [
        {"between": [], **each} for each in json.loads(path.read_text(encoding="utf-8"))["claims"]
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED_3)
def test_format_3_opens_predicts_verifies_and_knows_its_rows(run, name, tmp_path):
    path, table = FOLDER_3 / f"{name}.json", FOLDER_3 / "table.csv"
    assert json.loads(path.read_text(encoding="utf-8"))["format"] == 3
    assert run("verify", path, table, "--json").json["verified"]
    assert answers(run("predict", path, table, "--json").json) == EXPECTED_3[name]
    pl.read_csv(table, infer_schema=False).reverse().head(300).write_csv(tmp_path / "own.csv")
    assert "was fitted on" in run("check", tmp_path / "own.csv", "--model", path).err


def test_further_forms_of_dates_and_times_keep_their_meaning(run):
    path, table = FOLDER_3 / "forms" / "tree.json", FOLDER_3 / "forms" / "table.csv"
    assert [column.more_forms for column in load_record(path).used_columns] == [True, True]
    assert run("verify", path, table, "--json").json["verified"]
    assert run("predict", path, table, "--json").json["predictions"] == pl.read_csv(table)["late"].to_list()


@pytest.fixture(scope="module")
def records():
    paths = [*(FOLDER_2 / f"{name}.json" for name in EXPECTED_2), *(FOLDER_3 / f"{name}.json" for name in EXPECTED_3)]
    return list(map(load_record, [*paths, FOLDER.with_name("study-1") / "tree-two-tables.json"]))


def test_every_file_of_formats_2_and_3_is_tested():
    for folder, expected in ((FOLDER_2, EXPECTED_2), (FOLDER_3, EXPECTED_3)):
        assert {path.stem for path in folder.glob("*.json")} == {*expected, "expected"}


def test_every_family_has_a_sample(records):
    families = {kind.__struct_config__.tag for kind in get_args(Model) if kind not in (OutsideModel, IntervalModel)}
    of_3 = [load_record(FOLDER_3 / f"{name}.json") for name in EXPECTED_3]
    assert {record.model.family for record in of_3 if not record.regressor} == families
    assert {record.model.family for record in of_3 if record.regressor} == {"linear", "tree", "boosting"}
    assert {record.model.family for record in records} == families
    members = {each.family for record in records for each in getattr(record.model, "members", ())}
    assert members == set(BLENDED_FAMILIES)
    assert {record.model.family for record in records if not record.settings.holdout} == {"tree", "list", "scorecard"}


@pytest.mark.parametrize("part", ["settings.asked", "settings", "data", "split"])
def test_every_optional_part_of_a_request_has_a_sample(records, part):
    saved = list(map(attrgetter(part), records))
    optional = [field for field in fields(saved[0]) if not field.required or field.name == "group"]
    assert optional
    assert [field.name for field in optional if not any(getattr(each, field.name) for each in saved)] == []


def test_every_kind_of_claim_and_objective_has_a_sample(records):
    claims = [claim for record in records for claim in record.certificate.claims]
    wanted = {"error", "recall", "precision", "fpr", "balanced_accuracy", "f1", "macro_f1", "auc", "cost"}
    assert {claim.metric for claim in claims} >= wanted
    assert {record.objective for record in records} >= {"error", "fpr", "recall", "f1", "auc", "cost", "coverage"}
    assert any(claim.subgroup for claim in claims)
    assert any(column.is_ordered for record in records for column in record.schema.features)


DOUBTED = FOLDER.with_name("format-2-doubted")


@pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")
@pytest.mark.parametrize(("name", "cause"), [("row-number", "numbers the rows"), ("step-in-front", "a step in front")])
def test_a_file_that_was_saved_as_void_predicts_but_nothing_vouches_for_it(run, tmp_path, name, cause):
    path, rows = DOUBTED / f"{name}.json", tmp_path / "rows.csv"
    pl.DataFrame({"id": [3, 190], "x0": [-1, 1]}).write_csv(rows)
    assert run("predict", path, rows, "--json").json["predictions"] == ["bad", "good"]
    certificate = errbound.load(path).certificate_
    assert (certificate.verdict, certificate.error_upper, cause in certificate.void_if[0]) == ("void", None, True)
    found = errbound.verify(path)
    assert (bool(found), found.verdict, found.error_upper) == (False, "void", None)
    for line in (["verify"], ["show", "--report", tmp_path / "page.html"], ["export", "--out", tmp_path / "model.sql"]):
        outcome = run(line[0], path, *line[1:])
        assert (outcome.code, "confidence" in outcome.out + outcome.err) == (3, False)
    assert list(tmp_path.iterdir()) == [rows]


def test_the_cells_that_an_old_file_quotes_are_printed_but_never_passed_on(run, tmp_path):
    path, table = DOUBTED / "unreadable-cell.json", DOUBTED / "table.csv"
    assert "ask at desk" in run("show", path, "--report", tmp_path / "page.html").err
    errbound.load(path).save(again := tmp_path / "again.json")
    assert run("export", path, "--out", tmp_path / "model.sql").code == 0
    assert [each.name for each in tmp_path.iterdir() if re.search("desk|amber", each.read_text())] == []
    # That cell was judged as a missing one, and so it stays.
    assert errbound.verify(path, table).verified == errbound.verify(again, table).verified is True
    assert None not in run("predict", path, table, "--json").json["predictions"]


def test_an_old_file_gives_no_label_for_an_unreadable_cell_if_its_table_had_none(run, tmp_path):
    pl.read_csv(FOLDER / "table.csv").head(3).with_columns(age=pl.Series(["40", "forty", None])).write_csv(
        tmp_path / "a.csv"
    )
    for path in (FOLDER / "linear-list-prior.json", FOLDER_2 / "tree-plain.json"):
        outcome = run("predict", path, tmp_path / "a.csv", "--json")
        assert (outcome.code, [each is None for each in outcome.json["predictions"]]) == (3, [False, True, False])


def test_every_way_to_open_a_file_rechecks_it(run, tmp_path):
    saved = json.loads((FOLDER_2 / "tree-plain.json").read_text(encoding="utf-8"))
    saved["certificate"]["error_upper"] = 0.001
    (path := tmp_path / "edited.json").write_text(json.dumps({**saved, "checksum": checksum(saved)}))
    table = FOLDER / "table.csv"
    for line in (
        ["show", path],
        ["export", path, "--to", "sql"],
        ["predict", path, table],
        ["check", table, "--model", path],
    ):
        assert "does not hold up" in run(*line).err
    for call in (errbound.load, lambda path: errbound.check(table, model=path)):
        with pytest.raises(errbound.InputError, match="does not hold up"):
            call(path)


def test_assumptions_can_be_reworded_in_any_format(monkeypatch):
    monkeypatch.setitem(WORDS, "independent-rows", "the rows are a fair draw")
    for path in (FOLDER / "linear-list-prior.json", FOLDER_2 / "tree-plain.json", FOLDER_3 / "tree-left-out.json"):
        assert "the rows are a fair draw" in errbound.load(path).certificate_.assumes
    assert WORDS.keys() == set(get_args(Assumption))


def test_every_spelling_that_format_2_could_hold_keeps_its_meaning():
    """Those files hold requirements as they were typed."""
    released = {
        "error": "error_rate err misclassification misclassification_rate",
        "accuracy": "acc",
        "recall": "sensitivity tpr true_positive_rate hit_rate",
        "specificity": "tnr true_negative_rate selectivity",
        "precision": "ppv positive_predictive_value",
        "npv": "negative_predictive_value",
        "balanced_accuracy": "bacc balanced_acc macro_recall",
        "balanced_error": "ber balanced_error_rate",
        "fnr": "false_negative_rate miss_rate",
        "fpr": "false_positive_rate false_alarm_rate fall_out",
        "fdr": "false_discovery_rate",
        "false_omission_rate": "",
        "f1": "f1_score f_score f_measure",
        "macro_f1": "f1_macro",
        "auc": "roc_auc auroc",
        "cost": "mean_cost",
        "coverage": "",
    }
    for name, others in released.items():
        for typed in (name, *others.split()):
            sign = "≥" if METRICS[name].is_complement else "<"
            found = parse_requirement(f" {typed.upper().replace('_', ' ')} {sign} 12.5 %")
            assert (found.metric.name, found.limit) == (name, 0.125)


STUDIES = FOLDER.with_name("study-1")


def test_a_study_of_format_1_knows_its_table_its_open_rows_and_its_runs(run_again, tmp_path):
    (study := tmp_path / "study.json").write_bytes((STUDIES / "two-runs.json").read_bytes())
    line = ("--target", "repaid", "--models", "tree", "--study", study, "--json")
    found = run_again("explore", FOLDER_3 / "table.csv", *line, "--time", "opened").json
    assert found["n_sealed"] == errbound.load(FOLDER_3 / "tree-second-run.json").certificate_.n_judged
    assert found["next_run"] == {"number": 3, "weight": pytest.approx(1 / 48)}
    assert "seen before" in run_again("explore", STUDIES / "second.csv", *line).err


def test_a_model_of_two_tables_verifies():
    assert errbound.verify(STUDIES / "tree-two-tables.json", STUDIES / "first.csv", test=STUDIES / "second.csv")
