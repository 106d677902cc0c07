"""Each entry of `METRICS` goes through `fit --require`, the saved file, `verify` with the table, and `check`."""

import pytest
from samples import loans

from errbound.claims.metrics import COST, METRICS, UNDECIDED
from errbound.verification.metric_rules import RULES

pytestmark = pytest.mark.slow

NEEDS = {COST: ("--cost", "no=2"), UNDECIDED: ("--abstain", "review", "--max-error", "30%")}


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans(900, noise=0.2).write_csv("rows.csv")
    # A threshold is chosen to meet its limit only just, so showing that again takes many more rows.
    loans(30_000, seed=1, noise=0.2).write_csv("later.csv")


def requirement(metric):
    return f"{metric.name}>=0.6" if metric.is_complement else f"{metric.name}<=0.4"


def fit(run, metric):
    request = ("--require", requirement(metric), *NEEDS.get(metric.loss, ()))
    search = ("--models", "linear", "--max-size", 6, "--jobs", 1)
    return run("fit", "rows.csv", "--target", "repaid", *search, *request, "--out", "model.json", "--json")


def assert_passes(outcome, metric):
    assert outcome.code == 0, outcome.err or outcome.json["claims"]
    assert outcome.json["verdict"] == "pass"
    assert {each["verdict"] for each in outcome.json["claims"] if each["metric"] == metric.name} == {"pass"}


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_it_is_fitted_saved_verified_and_checked(run, metric):
    fitted = fit(run, metric)
    if metric.name == "loss":
        # It is the mean of a column that only `check` reads.
        assert (fitted.code, "needs a column of losses" in fitted.err) == (2, True)
        loans(900).select(loss=loans(900)["age"] / 200).write_csv("losses.csv")
        assert_passes(run("check", "losses.csv", "--loss", "loss", "--require", requirement(metric), "--json"), metric)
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
