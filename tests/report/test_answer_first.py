"""A run says its answer first, in plain words, and fits the terminal."""

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len
from samples import loans, with_sites

from errbound.report.terminal import as_text
from errbound.report.view import ReportTable, View

QUICK = ("--target", "repaid", "--positive", "yes", "--models", "linear", "--max-size", "4")


@pytest.fixture
def table(tmp_path):
    with_sites(loans(1500, noise=0.3)).write_csv(path := tmp_path / "rows.csv")
    return path


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "start", "price"),
    [
        (
            ("--require", "recall>=0.8"),
            'PASS: of future "yes" rows, this model flags at least 80% (95%',
            "it also flags",
        ),
        (
            ("--require", "precision>=0.6"),
            'PASS: of future rows that this model flags as "yes", at least 60%',
            "it catches",
        ),
        (
            ("--require", "recall>=0.7", "--by", "site"),
            'PASS: of future "yes" rows, this model flags at least 70%, for each "site"',
            "it also flags",
        ),
        (
            ("--max-error", "40%", "--abstain", "ask"),
            "PASS: this model gets at most 40% of future decided rows wrong",
            "Undecided",
        ),
        (("--require", "f1>=0.3"), 'PASS: on future rows, this model\'s F1 of "yes" is at least 0.3', "Observed"),
        (
            ("--require", "recall[no]>=0.8"),
            'PASS: of future "no" rows, this model labels at least 80% as "no"',
            'of the others as "no"',
        ),
        ((), "GUARANTEED: this model gets at most ", "Baseline"),
    ],
)
def test_the_verdict_is_the_first_line_and_the_model_follows_its_price(run, table, options, start, price):
    out = run("fit", table, *QUICK, *options).out
    assert out.startswith(start)
    assert out.index(price) < out.index("Assumes") < out.index("A linear rule")
    assert len(out.splitlines()) <= 35
    assert "frontier" not in out


def test_explain_and_show_give_the_rest_and_a_declaration_is_never_left_out(run, table, tmp_path):
    command, path = ("fit", table, *QUICK, "--assume", "independent"), tmp_path / "m.json"
    assert "declared with --assume independent" in " ".join(run(*command, "--out", path).out.split())
    for out in (run(*command, "--explain").out, run("show", path).out):
        assert out.startswith("GUARANTEED")
        assert all(part in out for part in ("Theorem", "The frontier", "95% interval", "sealed"))


def test_the_headline_of_check_names_the_column_of_the_subgroups(run, tmp_path):
    rows = pl.DataFrame({"y": [0, 1] * 300, "site": ["east"] * 400 + ["west"] * 200})
    rows.with_columns(p=pl.when(pl.int_range(600) % 400 < 20).then(1 - pl.col("y")).otherwise("y")).sample(
        fraction=1, shuffle=True, seed=0
    ).write_csv(path := tmp_path / "rows.csv")
    command = ("check", path, "--truth", "y", "--pred", "p", "--by", "site", "--max-error")
    assert run(*command, "20%").out.startswith('PASS: these rows confirm error <= 20% for each "site".')
    assert 'error <= 11% where "site" is "west"' in run(*command, "11%").out.splitlines()[0]


@pytest.mark.parametrize("width", [40, 60, 80])
@pytest.mark.parametrize("seed", range(10))
def test_no_table_is_wider_than_the_terminal_and_no_figure_is_broken(monkeypatch, width, seed):
    monkeypatch.setenv("COLUMNS", str(width))
    generator = np.random.default_rng(seed)
    n_figures, words = generator.integers(1, 9), ["income > 25 and", "地域", "x" * 50, "job is clerk"]
    figures = [[f"{each:.2%}" for each in own] for own in generator.random((4, n_figures))]
    rows = [[" ".join(generator.choice(words, 6)), *own] for own in figures]
    table = ReportTable(
        [["rule", *["observed false alarms"] * n_figures], *rows], "<" + ">" * n_figures, caption="word " * 30
    )
    text = as_text(View(tables=[table]))
    assert max(map(cell_len, text.splitlines())) <= width
    assert set(np.ravel(figures)) <= set(text.split())
