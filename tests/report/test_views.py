"""Each result has one view, and every medium says what it says."""

import html
import json
import pickle
import subprocess
import sys
from dataclasses import dataclass, replace
from pkgutil import resolve_name

import pytest
from samples import fitted, loans

import errbound
from errbound.cli.output import print_json
from errbound.report.figures import Drawing
from errbound.report.pages import as_html
from errbound.report.terminal import as_text
from errbound.report.view import VIEWS_AND_PLOTS, view_of
from errbound.support.display import Displayed
from errbound.support.text import in_columns

TRUTH, OLD, NEW = [0, 1] * 50, [0, 1] * 45 + [1] * 10, [0, 1] * 50
RESULTS = {
    "check": lambda: errbound.check(truth=TRUTH, pred=OLD, max_error=0.2),
    "check with no verdict": lambda: errbound.check(truth=TRUTH, pred={"old": OLD, "new": NEW}, by=[*"aabb"] * 25),
    "compare": lambda: errbound.compare(truth=TRUTH, pred={"old": OLD, "new": NEW}),
    "fit": lambda: fitted(loans(), models="tree", max_size=3),
}


def in_a_new_process(script, given=b""):
    done = subprocess.run([sys.executable, "-c", script], input=given, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def final_subclasses(kind):
    return [final for each in kind.__subclasses__() for final in final_subclasses(each)] or [kind]


def test_every_row_of_the_registry_leads_somewhere():
    for path, (view, plot) in VIEWS_AND_PLOTS.items():
        kind = resolve_name(path)
        assert f"{kind.__module__}.{kind.__qualname__}" == path
        assert callable(resolve_name(f"errbound.report.{view}"))
        assert plot is None or isinstance(resolve_name(f"errbound.report.{plot}"), Drawing)


def test_every_result_has_a_row_but_the_model_whose_repr_is_its_text():
    for name in dir(errbound):
        getattr(errbound, name)
    known = tuple(map(resolve_name, VIEWS_AND_PLOTS))
    assert [kind.__name__ for kind in final_subclasses(Displayed) if not issubclass(kind, known)] == ["ModelSummary"]


@pytest.mark.parametrize("name", RESULTS)
def test_the_terminal_and_the_page_say_the_same_but_for_advice(name):
    view = view_of(result := RESULTS[name]())
    text, page = " ".join(as_text(view, explain=True).split()), html.unescape(as_html(result))
    assert "VOID" not in text + page.partition("<picture>")[0]
    lines = [*view.guarantee, *view.facts, *(line for each in view.explanation for line in each)]
    cells = [cell for table in view.tables for row in table.rows for cell in row]
    for words in (*(words for label, words in lines if label != "Size"), *cells):
        assert words in text
        assert words in page
    for words in view.assumptions:
        assert words in text
        assert words.removeprefix("independent rows").replace("this is your", "this is the author's")[1:] in page
    for _, words in view.advice:
        assert (words in text, words in page) == (True, False)


@pytest.mark.parametrize("name", RESULTS)
def test_neither_gives_a_figure_for_a_void_result(name):
    result, causes = RESULTS[name](), ("<rows> were copied",)
    no_bound = {"difference_lower": None} if name == "compare" else {}
    result = result.voided(causes) if name == "fit" else replace(result, verdict="void", void_if=causes, **no_bound)
    text, page = as_text(view_of(result), explain=True), as_html(result)
    assert text.startswith("VOID: no guarantee can be given.\nBecause    <rows> were copied")
    assert ("&lt;rows&gt; were copied" in page, "<rows>" in page) == (True, False)
    assert "confidence" not in text + page


def test_an_unpickled_result_shows_itself_and_loads_nothing_heavy():
    script = """
import pickle, sys
assert "Guarantee" in pickle.loads(sys.stdin.buffer.read())._repr_html_()
assert not {"matplotlib", "numba", "numpy", "polars", "sklearn"} & set(sys.modules)
"""
    in_a_new_process(script, pickle.dumps(errbound.plan(max_error=0.05)))


def test_check_on_counts_loads_nothing_heavy():
    in_a_new_process("""
import contextlib, sys
from errbound.cli.app import main
with contextlib.suppress(SystemExit):
    main("check --errors 3 --rows 500 --explain".split())
assert "errbound.report.signoff" in sys.modules
assert not {"jinja2", "matplotlib", "numba", "numpy", "polars", "scipy", "sklearn"} & set(sys.modules)
""")


def test_json_has_public_attributes_in_order_at_every_level(capsys):
    @dataclass
    class Record:
        size: float
        _hidden: int
        parts: tuple

    print_json({"record": Record(float("inf"), 1, (Record(2, 3, ()), None))})
    expected = {"record": {"size": "inf", "parts": [{"size": 2, "parts": []}, None]}}
    assert capsys.readouterr().out == json.dumps(expected, indent=2) + "\n"


def test_columns_line_up_whatever_the_script():
    rows = [("Zu\u0308rich", "1"), ("東京", "20"), ("", "300")]
    assert in_columns(rows, "<>") == ["Zu\u0308rich    1", "東京     20", "        300"]
