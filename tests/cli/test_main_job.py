"""fit, predict and verify, as a user runs them."""

import json
import os
import subprocess
import sys

import polars as pl
import pytest
from samples import loans

from errbound.storage.file import checksum


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans().write_csv("loans.csv")


@pytest.fixture
def model(run, tmp_path):
    assert run("fit", "loans.csv", "--target", "repaid", "--models", "tree", "--out", "model.json").code == 0
    return tmp_path / "model.json"


@pytest.mark.slow
def test_the_text_has_the_model_the_candidates_and_the_guarantee(run):
    printed = run("fit", "loans.csv", "--target", "repaid", "--delta", "1%", "--explain").out
    for part in ("age", "penalty", "constant", "with 99% confidence", "Assumes", "always guessing", "BinInv("):
        assert part in printed


def test_the_json_has_the_promised_keys(run):
    result = run("fit", "--example", "iris", "--json").json
    assert {"error_upper", "delta", "theorem", "n_rows", "n_judged", "n_errors", "log_prior", "warnings"} < set(result)
    assert set(result["model"]) == {"family", "size", "text"}
    assert {"family", "size", "error", "penalty", "error_upper"} < set(result["candidates"][0])
    assert result["n_rows"] == 150


def test_an_ignored_column_plays_no_part(run):
    loans().with_columns(leak="repaid").write_csv("leaky.csv")
    arguments = ("--target", "repaid", "--models", "tree", "--json")
    assert run("fit", "leaky.csv", *arguments).json["n_errors"] == 0
    assert run("fit", "leaky.csv", "--ignore", "leak", *arguments).json == run("fit", "loans.csv", *arguments).json


@pytest.mark.slow
def test_a_first_run_announces_compilation_and_writes_the_same_file_on_other_threads(model, tmp_path):
    fresh = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "POLARS_MAX_THREADS": "1", "PYTHONHASHSEED": "5"}
    command = [sys.executable, "-m", "errbound", "fit", "loans.csv", "--target", "repaid", "--models", "tree"]
    done = subprocess.run(
        [*command, "--jobs", "1", "--out", "again.json"], env=os.environ | fresh, capture_output=True, text=True
    )
    assert "Compiling" in done.stderr
    assert (tmp_path / "again.json").read_bytes() == model.read_bytes()


def test_predict_writes_one_row_for_each_whatever_the_columns_order(run, model, tmp_path):
    lines = run("predict", model, "loans.csv").out.splitlines()
    assert (lines[0], len(lines)) == ("prediction", 401)
    assert (pl.Series(lines[1:]) == loans()["repaid"]).mean() > 0.9
    loans().select("job", pl.lit(1).alias("extra"), "income", "age").write_csv("new.tsv", separator="\t")
    assert run("predict", model, "new.tsv", "--out", "out.csv").code == 0
    assert (tmp_path / "out.csv").read_text().splitlines() == lines
    assert run("predict", model, "new.tsv", "--json").json["predictions"] == lines[1:]


def test_predict_reports_cells_that_it_could_not_use(run, model, tmp_path):
    (tmp_path / "new.csv").write_text("age,income,job\nforty,1,astronaut\n,,\n")
    outcome = run("predict", model, "new.csv")
    assert len(outcome.out.splitlines()) == 3
    assert '"forty"' in outcome.err
    assert '"astronaut"' in outcome.err


def test_users_text_stays_text(run):
    loans(labels=("=1+1", "-1")).rename({"age": "[red]\x1b[2Jage"}).write_csv("odd.csv")
    printed = run("fit", "odd.csv", "--target", "repaid", "--models", "tree", "--out", "odd.json").out
    assert "\x1b" not in printed
    assert '"[red]\\x1b[2Jage"' in printed
    assert set(run("predict", "odd.json", "odd.csv").out.split()) == {"prediction", "'=1+1", "-1"}


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, ["--target", "repayed"], 'Did you mean "repaid"?'),
        (None, ["--target", "repaid", "--ignore", "agge"], 'Did you mean "age"?'),
        (None, ["--target", "repaid", "--group", "job"], "gives no group"),
        (None, ["--target", "income", "--max-error", "10%"], "continuous"),
        (None, ["--target", "repaid", "--delta", "95"], "use 0.05"),
        (None, [], "--target"),
        ("x,y\n1,a\n2,a\n", ["--target", "y"], "only one class"),
        ("x,y\n", ["--target", "y"], "no rows"),
        ("", ["--target", "y"], "nothing in"),
        ("y\na\nb\n", ["--target", "y"], "besides the target"),
    ],
)
def test_bad_input_gets_one_message_and_spares_the_old_model(content, arguments, message, run, tmp_path):
    if content is not None:
        (tmp_path / "loans.csv").write_text(content)
    (tmp_path / "model.json").write_text("precious")
    outcome = run("fit", "loans.csv", *arguments, "--out", "model.json", "--force")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert (tmp_path / "model.json").read_text() == "precious"


@pytest.mark.parametrize(
    ("out", "message"), [("loans.csv", "also an input"), ("no/model.json", "does not exist"), (".", "folder")]
)
def test_a_bad_destination_is_refused(out, message, run):
    outcome = run("fit", "loans.csv", "--target", "repaid", "--out", out)
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.slow
def test_a_full_disk_leaves_the_old_file_and_no_litter(run, model, tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    before = model.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    outcome = run("fit", "loans.csv", "--target", "repaid", "--models", "list", "--out", model)
    assert outcome.code == 2
    assert "No space left" in outcome.err
    assert model.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["loans.csv", "model.json"]


def resealed(**changes):
    def damage(content):
        document = json.loads(content) | changes
        return json.dumps(document | {"checksum": checksum(document)}).encode()

    return damage


@pytest.mark.slow
@pytest.mark.parametrize("command", ["predict", "verify"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:500], "damaged"),
        (lambda content: b"\x80\x04pickle", "damaged"),
        (lambda content: b"[]", "damaged"),
        (lambda content: b"[" * 100_000, "damaged"),
        (resealed(format=4), "Upgrade errbound"),
        (resealed(model={"family": "tree", "root": 7}), "label"),
        (resealed(model={"family": "tree", "root": {"test": {"column": "age", "op": "<="}, "yes": 0, "no": 1}}), "age"),
        (resealed(surprise=1), "surprise"),
    ],
)
def test_a_damaged_model_file_is_bad_input(damage, message, command, run, model):
    model.write_bytes(damage(model.read_bytes()))
    outcome = run(command, model, "loans.csv")
    assert outcome.code == 2
    assert message in outcome.err


def test_predict_refuses_an_edited_model(run, model):
    model.write_text(model.read_text().replace('"seed": 0', '"seed": 1'))
    outcome = run("predict", model, "loans.csv")
    assert outcome.code == 2
    assert "checksum" in outcome.err
