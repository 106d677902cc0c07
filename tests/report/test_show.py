"""A saved model is shown, and its page is written, from the file alone and from Python."""

import json
import re
from pathlib import Path

import pytest
from samples import loans

import errbound
from errbound.storage.file import checksum

SAVED = sorted(each for each in (Path(__file__).parents[1] / "promises").glob("format-*/*-*.json"))
WORDS = ["--title", "<b>March</b>", "--notes", "First line\n<script>alert(1)</script>\x1b[31m"]


@pytest.fixture
def fit(run, tmp_path):
    loans(600).write_csv(tmp_path / "rows.csv")
    options = ["--target", "repaid", "--models", "scorecard", "--require", "recall>=0.7", "--out", tmp_path / "m.json"]
    return lambda *more: run("fit", tmp_path / "rows.csv", *options, *more)


def edited(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps({**document, "checksum": checksum(document)}))
    return path


@pytest.mark.slow
def test_show_says_what_fit_said(run, fit, tmp_path):
    assert fit("--json").json == run("show", tmp_path / "m.json", "--json").json
    assert fit("--explain").out.partition("\nRead ")[0] == run("show", tmp_path / "m.json").out.partition("\nRead ")[0]


@pytest.mark.slow
def test_the_page_needs_no_table_and_carries_the_users_words_as_text(run, fit, tmp_path):
    fit("--report", tmp_path / "fit.html", *WORDS)
    (tmp_path / "rows.csv").unlink()
    run("show", tmp_path / "m.json", "--report", tmp_path / "show.html", *WORDS)
    for name, model in {"path": tmp_path / "m.json", "estimator": errbound.load(tmp_path / "m.json")}.items():
        errbound.write_report(model, tmp_path / f"{name}.html", title=WORDS[1], notes=WORDS[3])
    pages = [(tmp_path / f"{name}.html").read_text() for name in ("fit", "show", "path", "estimator")]
    (page,) = {each.partition("To reproduce it")[0] for each in pages}
    assert "<h1>&lt;b&gt;March&lt;/b&gt;</h1>" in page
    assert "First line\n&lt;script&gt;alert(1)&lt;/script&gt;\\x1b[31m" in page
    assert len({re.search("[0-9a-f]{64}</code>", each)[0] for each in pages}) == 1


@pytest.mark.slow
def test_python_writes_a_page_for_any_result(tmp_path):
    results = {
        "PASS": errbound.check(truth=[0, 1] * 99, pred=[0, 1] * 99, max_error=0.05),
        "BETTER": errbound.compare(truth=[0, 1] * 99, pred={"old": [0] * 198, "new": [0, 1] * 99}),
        "Guarantee": errbound.bound(n_errors=0, n_rows=100, class_size=10),
    }
    for word, result in results.items():
        errbound.write_report(result, tmp_path / "page.html", title="Ours", notes="Noted")
        assert all(each in (tmp_path / "page.html").read_text() for each in (word, "<h1>Ours</h1>", "Noted"))
    with pytest.raises(errbound.InputError, match="has been fitted"):
        errbound.write_report(errbound.CertifiedClassifier(), tmp_path / "page.html")


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_stored_file_is_shown(run, path):
    outcome = run("show", path, "--explain")
    is_void = path.stem in ("row-number", "step-in-front")
    assert (outcome.code, "Guarantee" in outcome.out) == ((3, False) if is_void else (0, True))
    assert ("format 1" in outcome.err) == (path.parent.name == "format-1")


def test_a_certificate_that_does_not_follow_is_not_shown(run, fit, tmp_path):
    fit()
    edited(tmp_path / "m.json", lambda saved: saved["certificate"]["claims"][0].update(bound=0.99))
    outcome = run("show", tmp_path / "m.json")
    assert (outcome.code, outcome.out, "does not hold up" in outcome.err) == (2, "", True)


def test_saved_text_cannot_drive_the_terminal(run, fit, tmp_path):
    def change(saved):
        saved["risks"][0]["band"] = saved["reader"]["format"] = "\x1b[2J"
        saved["warnings"] = saved["certificate"]["void_if"] = ["\x1b[2J"]

    fit()
    outcome = run("show", edited(tmp_path / "m.json", change))
    assert (outcome.code, "\x1b" in outcome.out + outcome.err) == (3, False)
    outcome = run("show", edited(tmp_path / "m.json", lambda saved: saved["certificate"].update(void_if=[])))
    assert (outcome.code, "\x1b" in outcome.out + outcome.err) == (0, False)


def test_words_for_a_page_need_a_page(run):
    outcome = run("check", "--errors", 1, "--rows", 100, "--notes", "lost")
    assert (outcome.code, "--report" in outcome.err) == (2, True)
