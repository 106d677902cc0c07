"""Asking `fit` for more than the least error: what comes back is what was counted, in every family."""

import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import REQUESTS, fitted, loans, with_sites
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC, LinearSVC

import errbound
from errbound import CertifiedClassifier, GuaranteeWarning, InputError, verify
from errbound.storage.file import save_record
from errbound.tables.split import leading_positions
from errbound.tables.table import Table

FRAME = with_sites(loans(900))
X, Y = FRAME.drop("repaid", "site"), FRAME["repaid"]
THREE = with_sites(loans(1200, labels=("no", "yes", "late")))
QUICK = ("--target", "repaid", "--ignore", "site", "--models", "tree,scorecard", "--max-size", 6)


@pytest.fixture
def table(tmp_path):
    FRAME.write_csv(tmp_path / "loans.csv")
    return tmp_path / "loans.csv"


def rare_class(n_rows=3000):
    generator = np.random.default_rng(0)
    is_bad = generator.random(n_rows) < 0.05
    return pl.DataFrame({"x": generator.normal(is_bad * 1.2).round(2), "y": np.where(is_bad, "bad loan", "good")})


def assert_is_as_counted(record, frame, folder):
    """The confusion matrix is that of the saved model on the judging rows, and `verify` agrees."""
    proposal = leading_positions(record.split.ordering_seed, frame.height, record.split.n_proposal)
    predicted = np.array(record.labels)[record.label(record.parse(Table(frame)))]
    judged = frame.with_columns(predicted=predicted)[np.delete(np.arange(frame.height), proposal)]
    counted = {(cell.truth, cell.prediction, cell.n_rows) for cell in record.confusion if cell.n_rows}
    assert counted == set(judged.group_by("repaid", "predicted").len().rows())
    save_record(record, folder / "model.json")
    assert [each.name for each in verify(folder / "model.json", frame).checks if not each.passed] == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", REQUESTS)
def test_each_kind_of_request_is_met_saved_and_verified(kind, tmp_path):
    record = fitted(FRAME, max_size=8, **REQUESTS[kind])
    has_limits = {"require", "max_error"} & REQUESTS[kind].keys()
    assert record.certificate.verdict == ("pass" if has_limits else None)
    assert all(claim.limit in (None, claim.bound) for claim in record.certificate.claims)
    assert_is_as_counted(record, FRAME, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear", "boosting", "forest", "kernel"])
@pytest.mark.parametrize(
    ("frame", "request_"),
    [
        (FRAME, {"require": "recall[no]>=0.8"}),
        (FRAME, {"abstain": "review", "max_error": 0.15}),
        (THREE, {"require": "recall[late]>=0.7"}),
        (THREE, {"abstain": "review", "max_error": 0.25}),
    ],
    ids=["cut", "band", "cut of three", "margin"],
)
def test_every_family_takes_every_decision(family, frame, request_, tmp_path):
    record = fitted(frame, models=family, **request_)
    assert record.certificate.verdict == "pass"
    assert_is_as_counted(record, frame, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "request_",
    [{"objective": "macro_f1"}, {"require": "recall[*]>=0.5"}, {"costs": {"late": 4, ("no", "late"): 2}}],
    ids=str,
)
def test_three_classes_may_all_matter(request_, tmp_path):
    assert_is_as_counted(fitted(THREE, max_size=16, **request_), THREE, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["recall", "costs", "a band", "a floor and a ceiling by subgroup"])
def test_groups_are_the_draws(kind, tmp_path):
    frame = with_sites(loans(2400)).with_columns(family=np.arange(2400) // 2)
    record = fitted(frame, group="family", max_size=8, **REQUESTS[kind])
    assert record.certificate.verdict != "not_shown"
    assert sum(each.n_groups for each in record.certificate.groups) == 1200 - record.split.n_proposal
    save_record(record, tmp_path / "model.json")
    assert verify(tmp_path / "model.json", frame).verified


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "objective"),
    [
        ({"abstain": "review", "max_error": 0.2, "costs": {"no": 2}}, "coverage"),
        ({"abstain": "review", "require": "coverage>=0.5"}, "error"),
        ({"costs": {"no": 2}, "require": "recall>=0.5"}, "cost"),
        ({"require": "recall>=0.5"}, "fpr"),
        ({"require": "npv>=0.5"}, "fpr"),
        ({"require": "fpr<=0.5"}, "recall"),
        ({"require": "precision>=0.5"}, "recall"),
        ({"max_error": 0.4}, "error"),
    ],
    ids=str,
)
def test_the_objective_follows_from_the_request(request_, objective):
    assert fitted(FRAME[:200], models="tree", max_size=2, **request_).objective == objective


@pytest.mark.slow
def test_a_request_catches_the_class_that_least_error_ignores(run, tmp_path):
    rare_class().write_csv(path := tmp_path / "my loans.csv")
    plain = run("fit", path, "--target", "y", "--max-size", 4)
    assert 'all but ignores "bad loan"' in plain.out
    assert "Recall" in plain.out
    assert "more rows" not in plain.err
    _, command, *options = shlex.split(plain.out.splitlines()[-1])
    assert (command, run(command, *options).code) == ("explore", 0)
    asked = run("fit", *options, "--json").json
    estimates = {each["metric"]: each["value"] for each in asked["estimates"]}
    assert asked["verdict"] == "pass"
    # The best threshold with a true recall of 80% has a specificity of 64%.
    assert estimates["recall"] > 0.8
    assert estimates["specificity"] > 0.4


@pytest.mark.slow
def test_a_dear_miss_moves_the_threshold_to_about_the_best_one():
    frame = rare_class(8000)
    record, future = fitted(frame, "y", costs={"bad loan": 10}), np.linspace(-3, 4, 701)
    flagged = np.array(record.labels)[record.label(record.parse(Table(pl.DataFrame({"x": future}))))] == "bad loan"
    assert future[flagged].min() == pytest.approx(0.6 + np.log(0.95 / 0.5) / 1.2, abs=0.4)


@pytest.mark.slow
def test_when_nothing_passes_nothing_is_saved(run, table, tmp_path):
    out = tmp_path / "model.json"
    out.write_text("an older model")
    outcome = run("fit", table, *QUICK, "--max-error", "3%", "--out", out, "--force")
    assert (outcome.code, out.read_text()) == (3, "an older model")
    assert all(words in outcome.out for words in ("NOT SHOWN", "within reach", "none was spent"))
    result = run("fit", table, *QUICK, "--max-error", "3%", "--json").json
    assert (result["verdict"], result["error_upper"]) == ("not_shown", None)
    assert result["shortfall"]["within_reach"][0]["bound"] > 0.03


def test_a_request_that_lacks_only_rows_is_told_how_many():
    frame = pl.DataFrame({"x": [0, 1] * 50, "repaid": ["no", "yes"] * 50})
    n_rows = fitted(frame, models="tree", max_error=0.01).shortfall.n_rows
    assert 300 < n_rows < 10_000
    assert fitted(frame[np.arange(n_rows) % 100], models="tree", max_error=0.01).certificate.verdict == "pass"


def test_in_python_it_warns_and_refuses_to_save(tmp_path):
    with pytest.warns(GuaranteeWarning, match="no guarantee"):
        model = CertifiedClassifier("tree", max_size=4, max_error=0.01).fit(X, Y)
    assert model.certificate_.verdict == "not_shown"
    with pytest.raises(InputError, match="not shown"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--abstain review", "needs a requirement"),
        ("--abstain yes --max-error 10%", "true label"),
        ("--require recall>=0.8 --no-holdout", "--no-holdout"),
        ("--require recall>=0.8 --positive maybe", "No row has the true label"),
        ("--cost maybe=3", "No row has the true label"),
        ("--objective recall", "pulls the other way"),
        ("--objective f2", "f1"),
        ("--max-error 10% --by repaid", "is the target"),
    ],
)
def test_a_request_with_no_meaning_is_refused(run, table, options, message):
    outcome = run("fit", table, *QUICK, *options.split())
    assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.slow
def test_the_command_and_a_loaded_file_give_the_same_answers(run, table, tmp_path):
    # Near an age of 50 the label is a toss of a coin, so only a band can meet the limit.
    is_yes = FRAME["age"].to_numpy() + np.random.default_rng(0).uniform(-15, 15, FRAME.height) > 50
    FRAME.with_columns(repaid=np.where(is_yes, "yes", "no")).write_csv(table)
    model, page, out = tmp_path / "model.json", tmp_path / "page.html", tmp_path / "out.csv"
    outcome = run(
        "fit", table, *QUICK, "--abstain", "review", "--max-error", "9%", "--out", model, "--report", page, "--explain"
    )
    assert outcome.code == 0
    assert "fallback-walk/1" in outcome.out
    assert "review" in page.read_text()
    run("predict", model, table, "--out", out)
    loaded = errbound.load(model)
    assert loaded.predict(X).tolist() == pl.read_csv(out)[:, -1].to_list()
    assert set(loaded.predict(X)) == {"no", "yes", "review"}
    assert (loaded.abstain, loaded.max_error) == ("review", 0.09)
    assert json.loads(model.read_text())["certificate"]["error_upper"] is None


@pytest.mark.slow
@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_the_users_own_estimator_gets_a_threshold(kind):
    frame = rare_class()
    model = CertifiedClassifier(kind(random_state=0), require="recall>=0.8", positive="bad loan")
    flagged = model.fit(frame.select("x").to_numpy(), frame["y"]).predict(frame.select("x").to_numpy()) == "bad loan"
    assert model.certificate_.verdict == "pass"
    assert flagged[frame["y"] == "bad loan"].mean() > 0.8
    assert flagged.mean() < 0.65


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear", "boosting", "forest", "kernel"])
def test_every_family_gives_calibrated_scores(family):
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(8000, 3)).round(2)
    truth = 1 / (1 + np.exp(1 - rows @ [1.5, 1, 0]))
    model, future = CertifiedClassifier(family).fit(rows[:3000], generator.random(3000) < truth[:3000]), rows[3000:]
    chances = model.predict_proba(future)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert model.decision_function(future) == pytest.approx(np.log(chances[:, 1] / chances[:, 0]))
    assert (model.classes_[chances.argmax(axis=1)] == model.predict(future)).all()
    for side in (chances[:, 1] > 0.5, chances[:, 1] <= 0.5):
        assert chances[side, 1].mean() == pytest.approx(truth[3000:][side].mean(), abs=0.05)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")
@pytest.mark.parametrize("request_", [{}, {"require": "recall[no]>=0.8"}], ids=str)
def test_scikit_learn_can_score_by_auc(request_):
    model = CertifiedClassifier("scorecard", max_size=8, **request_)
    assert cross_val_score(model, X, Y, scoring="roc_auc", cv=3).min() > 0.9


def test_a_model_of_format_1_says_why_it_has_no_scores():
    saved = Path(__file__).parents[1] / "promises" / "format-1"
    with pytest.raises(InputError, match=r"format 1.*Fit it again"):
        errbound.load(saved / "linear-list-prior.json").predict_proba(pl.read_csv(saved / "table.csv"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["recall", "a band", "costs", "a floor and a ceiling by subgroup", "auc"])
def test_the_lab_puts_a_request_to_the_test(kind):
    from errbound import lab

    options = {"n_rows": 500, "n_trials": 4, "models": "tree", "max_size": 4, "n_jobs": 1}
    result = lab.coverage(FRAME, target="repaid", **options, **REQUESTS[kind])
    side = 1 if result.metric in ("error", "cost") else -1
    shown = [run for run in result.table if run.verdict != "not_shown"]
    assert len(shown) + result.n_not_shown == 4 > result.n_not_shown
    assert all(run.has_failed or 0 <= (run.bound - run.true_value) * side < 0.6 for run in shown)


@pytest.mark.parametrize(
    ("labels", "abstain"), [((-1.0, 1.0), -1.0), ((0.0, 1.0), 0.0), ((False, True), 0), ((0, 1), False), ("ab", "A")]
)
def test_no_class_can_stand_for_an_undecided_row(labels, abstain):
    with pytest.raises(InputError, match="is a true label"):
        CertifiedClassifier("tree", max_error=0.1, abstain=abstain).fit(X, [labels[each] for each in Y == "yes"])


@pytest.mark.slow
@pytest.mark.parametrize(("labels", "abstain"), [("ab", -1), ((0, 1), 0.5), ((0, 1), "-1"), ((False, True), -1)])
def test_the_value_for_an_undecided_row_keeps_its_type_in_a_file(labels, abstain, tmp_path):
    x = np.arange(600)[:, None] % 3
    y = [labels[int(each == 2 or (each == 1 and place % 2))] for place, each in enumerate(x[:, 0])]
    CertifiedClassifier("tree", max_error=0.1, abstain=abstain).fit(x, y).save(tmp_path / "model.json")
    assert errbound.load(tmp_path / "model.json").predict(x[:3]).tolist() == [labels[0], abstain, labels[1]]


def test_a_claim_on_the_auc_prints_the_tests_that_rank():
    record = fitted(rare_class(), "y", models="tree", max_size=6, require="auc>=0.6", positive="bad loan")
    assert record.certificate.verdict == "pass"
    assert len(record.form.tests) == record.model.size > 0
    assert not any("tells no rows apart" in each for each in record.warnings)


@pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")
@pytest.mark.parametrize("n_labels", [3, 4])
def test_an_estimator_with_no_score_for_each_class_is_judged_by_its_labels(n_labels):
    x = np.arange(200.0)[:, None] % n_labels
    model = CertifiedClassifier(SVC(decision_function_shape="ovo")).fit(x, x[:, 0].astype(int))
    assert model.predict_proba(x[:n_labels]).diagonal().min() > 0.9


def test_a_subgroup_may_be_called_what_blank_ones_are(tmp_path):
    frame = FRAME.with_columns(pl.col("site").replace({"north": "(EMPTY)", "south": None}))
    save_record(fitted(frame, by="site", models="tree", max_size=4), tmp_path / "model.json")
    assert verify(tmp_path / "model.json", frame).verified


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard"])
@pytest.mark.parametrize(
    ("require", "objective"),
    [("recall>=0.8", "specificity"), ("specificity>=0.8", "recall"), ("precision>=0.8", "recall")],
)
def test_a_score_that_leaps_from_sure_to_hopeless_ends_at_its_last_sure_step(family, require, objective):
    record = fitted(with_sites(loans(1500)), models=family, require=require)
    assert {each.metric: each.value for each in record.estimates}[objective] > 0.9
