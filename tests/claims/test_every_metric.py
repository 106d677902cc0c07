"""Each entry of `METRICS` goes through `fit --require`, the saved file, `verify` with the table, and `check`."""

import polars as pl
import pytest
from samples import homes, loans, with_sites

from errbound.claims.metrics import COST, METRICS, OF_NUMBERS, ON_SCALE, UNDECIDED, base_name
from errbound.storage.provenance import Wanted
from errbound.verification.metric_rules import RULES

pytestmark = pytest.mark.slow

NEEDS = {COST: ("--cost", "no=2"), UNDECIDED: ("--abstain", "review", "--max-error", "30%")}


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with_sites(loans(900, noise=0.2)).write_csv("rows.csv")
    # A threshold is chosen to meet its limit only just, so showing that again takes many more rows.
    with_sites(loans(30_000, seed=1, noise=0.2)).write_csv("later.csv")


def requirement(metric):
    limit = 0.3 if metric.name.startswith("ratio") else 0.6 if metric.is_complement else 0.4
    return Wanted(metric=metric.name, limit=limit).text


def subgroups(metric):
    return ("--by", "site") if metric.loss.contrast else ()


def fit(run, metric):
    request = ("--require", requirement(metric), *NEEDS.get(metric.loss.plain, ()), *subgroups(metric))
    search = ("--models", "linear", "--max-size", 6, "--jobs", 1)
    return run("fit", "rows.csv", "--target", "repaid", *search, *request, "--out", "model.json", "--json")


def assert_passes(outcome, metric):
    assert outcome.code == 0, outcome.err or outcome.json["claims"]
    assert outcome.json["verdict"] == "pass"
    assert {each["verdict"] for each in outcome.json["claims"] if each["metric"] == metric.name} == {"pass"}


def assert_holds_of_numbers(run, metric):
    homes().select("area", site="town", price=pl.col("price") / 1e6).write_csv("rows.csv")
    homes(20_000, 1).select("area", site="town", price=pl.col("price") / 1e6).write_csv("later.csv")
    request = ("--require", requirement(metric), *subgroups(metric), "--json")
    common = ("fit", "rows.csv", "--target", "price", "--cap", 1, "--out", "model.json")
    fitted = run(*common, *request)
    if metric.name == "width":
        assert "A width has no bound" in fitted.err
    elif metric.loss.contrast:
        assert "cannot aim at a gap" in fitted.err
        assert run(*common).code == 0
        assert_passes(run("check", "later.csv", "--model", "model.json", *request), metric)
    else:
        for outcome in (
            fitted,
            run("verify", "model.json", "rows.csv", "--json"),
            run("check", "later.csv", "--model", "model.json", "--json"),
        ):
            assert_passes(outcome, metric)


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_it_is_fitted_saved_verified_and_checked(run, metric):
    if base_name(metric.name) in (*OF_NUMBERS, "width"):
        assert_holds_of_numbers(run, metric)
        return
    fitted = fit(run, metric)
    if (name := base_name(metric.name)) in ("loss", *ON_SCALE):
        # It is the mean of a column that only `check` reads.
        assert (fitted.code, "needs a column of" in fitted.err) == (2, True)
        with_sites(loans(900)).select("site", loss=pl.col("age") / 200, score=1 - pl.col("age") / 200).write_csv(
            "own.csv"
        )
        column = ("--correct", "score") if name == "score" else ("--loss", "loss")
        request = ("--require", requirement(metric), *subgroups(metric), "--out", "own.json", "--json")
        assert_passes(run("check", "own.csv", *column, *request), metric)
        assert_passes(run("verify", "own.json", "own.csv", "--json"), metric)
        return
    assert_passes(fitted, metric)
    assert_passes(verified := run("verify", "model.json", "rows.csv", "--json"), metric)
    assert verified.json["claims"] == fitted.json["claims"]
    assert_passes(run("check", "later.csv", "--model", "model.json", "--json"), metric)


@pytest.mark.parametrize("table", [(), ("rows.csv",)], ids=["alone", "with the table"])
def test_verify_refuses_a_metric_that_it_has_no_rule_for(run, monkeypatch, table):
    assert fit(run, METRICS["precision"]).code == 0
    monkeypatch.delitem(RULES, "precision")
    for outcome, code in ((run("verify", "model.json", *table), 4), (run("show", "model.json"), 2)):
        assert outcome.code == code
        assert 'verify has a rule of its own for "precision"' in outcome.out + outcome.err


def test_verify_counts_by_its_own_rule(run, monkeypatch):
    assert fit(run, METRICS["precision"]).code == 0
    monkeypatch.setitem(RULES, "precision", RULES["recall"])
    checks = run("verify", "model.json", "rows.csv", "--json").json["checks"]
    assert [each["name"] for each in checks if not each["passed"]] == ["steps"]
