"""An output replaces only errbound's own file of its kind, and never goes under the name of another format."""

import gzip
import shutil
from pathlib import Path

import polars as pl
import pytest
from matplotlib.figure import Figure
from samples import fitted, loans

import errbound
from errbound.storage.file import save_record
from errbound.support.outputs import EXPORT, MODEL, PAGE, PLOT, check_output

PREDICT = ("predict", "model.json", "new.csv")
BOUND = ("bound", "--errors", 5, "--rows", 1000, "--vc-dim", 3)


@pytest.fixture(scope="module")
def record():
    return fitted(loans(), models="tree")


@pytest.fixture(autouse=True)
def folder(record, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_record(record, "model.json")
    loans(20, seed=1).with_row_index("id").write_csv("new.csv")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["p.csv", "p.tsv", "p.csv.gz", "P.TSV.GZ", "p.parquet", "p", "p.out"])
def test_predictions_are_in_the_format_of_their_name_and_replace_predictions(run, name):
    for flags in ((), ("--keep", "id", "--scores", "--reasons", 2), (), ("--keep", "repaid"), ("--keep", "repaid")):
        assert run(*PREDICT, "--out", name, *flags).code == 0
    content = Path(name).read_bytes()
    content = gzip.decompress(content) if name.lower().endswith(".gz") else content
    separator = "\t" if "tsv" in name.lower() else ","
    written = pl.read_parquet(content) if name == "p.parquet" else pl.read_csv(content, separator=separator)
    assert (written.columns, written.height) == (["repaid", "prediction"], 20)


@pytest.mark.parametrize("name", ["k.xlsx", "k.json", "k.jsonl", "k.csv.zip", "k.json.gz", "k.feather"])
def test_another_format_is_refused(run, name):
    done = run(*PREDICT, "--out", name, "--force")
    assert (done.code, ".csv" in done.err, Path(name).exists()) == (2, True, False)


@pytest.mark.parametrize(
    "header", ["age,repaid", "id,prediction,truth", "id,checked,prediction", "id,repaid,prediction", "age,prediction"]
)
def test_a_table_of_the_users_is_replaced_only_by_force(run, header):
    Path("mine.csv").write_text(content := f"{header}\n{header}\n")
    done = run(*PREDICT, "--keep", "id", "--out", "mine.csv")
    assert (done.code, "--force" in done.err, Path("mine.csv").read_text()) == (2, True, content)
    assert run(*PREDICT, "--out", "mine.csv", "--force").code == 0


@pytest.mark.parametrize("content", [b"PAR1 cut short", b"\x1f\x8b cut short", b"\0\xff" * 100_000, b'"' + b"a\r" * 99])
def test_a_damaged_file_is_not_ours(run, content):
    Path("mine.csv").write_bytes(content)
    assert "--force" in run(*PREDICT, "--out", "mine.csv").err


def test_an_input_is_never_replaced_and_an_empty_file_always_is(run):
    assert "also an input" in run(*PREDICT, "--out", "new.csv", "--force").err
    Path("empty.csv").touch()
    assert run(*PREDICT, "--out", "empty.csv").code == 0
    assert "no file is to be written" in run(*PREDICT, "--force").err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plot.png", "plot.svg", "plot.pdf"])
def test_a_plot_replaces_only_a_plot_of_ours(run, name):
    Figure().savefig(name)
    assert [run(*BOUND, "--plot", name, *flags).code for flags in ((), ("--force",), ())] == [2, 0, 0]


@pytest.mark.slow
def test_each_kind_knows_its_own_files_and_no_others():
    errbound.write_report("model.json", "page.html")
    for name in ("model.sql", "model.py", "model.xlsx"):
        errbound.export("model.json", out=name)
    Path("train.py").write_text("# Model trained, then exported by hand with errbound 0.1\nimport errbound\n")
    Path("other.json").write_text('{"format": 2, "checksum": "none"}')
    loans().write_excel("budget.xlsx")
    shutil.copy(Path(__file__).parents[1] / "promises/format-1/tree-groups.json", "old.json")
    own = {
        MODEL: {"model.json", "old.json"},
        PAGE: {"page.html"},
        EXPORT: {"model.sql", "model.py", "model.xlsx"},
        PLOT: set(),
    }
    for file in list(Path().iterdir()):
        for kind, names in own.items():
            shutil.copy(file, "there")
            if file.name in names:
                check_output("there", kind)
            else:
                with pytest.raises(errbound.InputError, match="--force"):
                    check_output("there", kind)


@pytest.mark.slow
def test_a_page_from_python_is_held_to_the_same():
    Path("index.html").write_text("<!DOCTYPE html><p>About errbound")
    with pytest.raises(errbound.InputError, match="--force"):
        errbound.write_report("model.json", "index.html")
    with pytest.raises(errbound.InputError, match="another format"):
        errbound.write_report("model.json", "page.pdf")
    errbound.write_report("model.json", "index.html", force=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        ("fit", "rows.csv", "--target", "repaid", "--models", "tree", "--out", "mine.json"),
        ("fit", "rows.csv", "--target", "repaid", "--models", "tree", "--report", "mine.html"),
        ("show", "model.json", "--report", "mine.html"),
        ("check", "--errors", 1, "--rows", 100, "--report", "mine.html"),
        ("compare", "rows.csv", "--truth", "repaid", "--pred", "old", "--pred", "new", "--report", "mine.html"),
        *(("export", "model.json", "--out", f"mine.{ending}") for ending in ("sql", "py", "xlsx")),
        ("export", "model.json", "--dialect", "sqlite", "--self-test", "--out", "mine.sql"),
    ],
    ids=lambda line: f"{line[0]} {line[-1]}",
)
def test_every_command_spares_a_file_of_the_users_and_replaces_its_own(run, line):
    rows = loans(200)
    rows.with_columns(old=rows["repaid"].reverse(), new=pl.lit("no")).write_csv("rows.csv")
    Path(line[-1]).write_text("mine")
    done = run(*line)
    assert (done.code, "--force" in done.err, Path(line[-1]).read_text()) == (2, True, "mine")
    assert [run(*line, "--force").code, run(*line).code] == [0, 0]


def test_so_does_save():
    Path("mine.json").write_text("mine")
    with pytest.raises(errbound.InputError, match="--force"):
        errbound.load("model.json").save("mine.json")
    errbound.load("model.json").save("mine.json", force=True)
    assert errbound.verify("mine.json")
