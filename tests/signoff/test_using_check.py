import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from errbound import InputError, check, compare
from errbound.claims.metrics import parse_requirement
from errbound.engine import batches
from errbound.report.comparison import comparison_view


@pytest.fixture
def results(tmp_path):
    generator = np.random.default_rng(0)
    truth = generator.random(1000) < 0.3
    words = {
        name: np.where(truth ^ (generator.random(1000) < error), "yes", "no")
        for name, error in (("y", 0), ("old", 0.2), ("new", 0.05))
    }
    more = {"site": generator.choice(["east", "west"], 1000), "patient": np.arange(1000) // 4}
    pl.DataFrame({**words, **more, "cost": generator.random(1000) / 4}).write_csv(tmp_path / "results.csv")
    return tmp_path / "results.csv"


@pytest.mark.parametrize(
    ("limit", "code", "opening"), [("10%", 0, "PASS"), ("5.5%", 3, "NOT SHOWN"), ("1%", 4, "FAIL")]
)
def test_each_verdict_has_its_exit_code(run, results, limit, code, opening):
    outcome = run("check", results, "--truth", "y", "--pred", "new", "--max-error", limit, "--explain")
    assert (outcome.code, outcome.out.partition(":")[0]) == (code, opening)


def test_the_json_has_the_promised_keys(run):
    found = run("check", "--errors", 30, "--rows", 500, "--tried", 1000, "--max-error", "10%", "--json").json
    assert {"error_upper", "n_rows", "n_errors", "verdict", "claims", "warnings"} <= found.keys()
    assert [found["claims"][0][key] for key in ("metric", "bound", "verdict")] == [
        "error",
        found["error_upper"],
        "not_shown",
    ]


def test_not_shown_advises_a_size_that_would_settle_it():
    assert check(n_errors=3, n_rows=100, max_error=0.05).next_test.n_rows == 601
    assert check(n_errors=7, n_rows=100, max_error=0.05).next_test.outcome == "fail"
    assert check(n_errors=5, n_rows=100, max_error=0.05).next_test.n_rows is None


def test_options_combine(run, results):
    options = "--truth y --pred old --pred new --group patient --by site --require recall>=0.6 --max-error 0.2"
    outcome = run("check", results, *options.split(), "--json")
    assert (outcome.code, outcome.json["best"], len(outcome.json["claims"])) == (0, "new", 6)
    assert 'recall of "yes" in "west"' in run("check", results, *options.split(), "--explain").out


def test_groups_that_span_subgroups_are_bounded_overall_too():
    group = np.repeat(np.arange(1000), 10)
    is_right = np.arange(10_000) % 10 == 0
    result = check(
        truth=np.ones(10_000, bool), pred=is_right, group=group, by=is_right ^ (group % 2 == 0), max_error=0.6
    )
    assert [claim.verdict for claim in result.claims] == ["fail", "pass", "pass"]
    assert result.error_upper > result.observed_error == 0.9


def test_a_masked_prediction_is_missing():
    assert check(truth=[0, 1] * 5, pred=np.ma.array([0, 1] * 5, mask=[True] * 3 + [False] * 7)).n_errors == 3


def test_compare_says_when_groups_and_pooled_rows_disagree():
    group = np.concatenate([np.arange(200), np.repeat(np.arange(200, 210), 100)])
    result = compare(truth=np.ones(1200, bool), pred={"old": group >= 200, "new": group < 200}, group=group)
    assert (result.better, "pooled rows" in result.warnings[0]) == ("new", True)
    assert "in the average group" in comparison_view(result).headline


def test_many_candidates_fail_only_if_each_does(results):
    verdicts = [check(results, truth="y", pred=["old", "new"], max_error=limit).verdict for limit in (0.1, 0.055, 0.01)]
    assert verdicts == ["pass", "not_shown", "fail"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--group patient --anytime", "--anytime cannot go with --group"),
        ("--by site --prevalence 1%", "--prevalence cannot go with --by"),
        ("--require gap(recall)<=5%", "Name their column with --by"),
        ("--by site --require gap(f1)<=5%", "no plain share of rows"),
        ("--by site --require gap(recall)>=5%", "use <="),
        ("--by site --require parity<=5%", "gap(flagged)"),
        ("--by site+nowhere", '"nowhere"'),
        ("--by site+patient --group patient", "has another part too"),
        ("--confidence cost", "--abstain"),
        ("--range 1,5", "--correct or --loss"),
        ("--require mcc>=0.5", "no bound for"),
        ("--require recall<=0.5", "use >="),
        ("--require recall>=90", "write 90%"),
        ("--require recall[maybe]>=0.9", "No row has the true label"),
        ("--pred cost", "scores"),
        ("--pred old --tried 1", "--tried is 1"),
        ("--id patient", "Use --group"),
        ("--loss cost", "takes the place"),
        ("--errors 1", "not both"),
        ("--pred nwe", 'Did you mean "new"'),
    ],
)
def test_what_has_no_theorem_is_refused(run, results, options, message):
    outcome = run("check", results, "--truth", "y", "--pred", "new", *options.split())
    assert outcome.code == 2
    assert message in outcome.err


def test_losses(run, results):
    assert 0.125 < run("check", results, "--loss", "cost", "--json").json["error_upper"] < 0.16
    assert "from 0 to 1" in run("check", results, "--loss", "patient").err
    assert check(loss=[0.0, None, float("nan"), 0.5]).observed_error == 2.5 / 4


@pytest.mark.parametrize("stand_in", [None, "dunno"])
@pytest.mark.parametrize("metric", ["accuracy", "recall", "specificity", "precision", "npv", "balanced_accuracy"])
def test_a_prediction_that_is_no_label_counts_as_the_wrong_one(metric, stand_in):
    truth, right = ["yes", "no"] * 50, ["yes", "no"] * 40
    results = [
        check(truth=truth, pred=right + rest * 10, require=f"{metric}>=0.5") for rest in ([stand_in] * 2, ["no", "yes"])
    ]
    assert results[0].claims == results[1].claims


def test_spellings():
    assert check(truth=["Yes", "no"] * 9, pred=["YES ", "No"] * 9).n_errors == 0
    with pytest.raises(InputError, match="--spelling"):
        check(truth=["a", "A"] * 9, pred=["a", "a"] * 9)
    assert check(truth=["a", "A"] * 9, pred=["a", "a"] * 9, spelling="keep").n_errors == 9


def test_rows_with_no_label_are_left_out_and_counted():
    result = check(truth=["1", "0", "?", None], pred=[1, 1, 1, 1])
    assert (result.n_rows, result.n_errors, result.n_unlabelled) == (2, 1, 2)


def test_ids_that_lost_their_zeros():
    test, train = pl.DataFrame({"id": ["007", "8"], "y": [0, 1], "p": [0, 1]}), pl.DataFrame({"id": [7]})
    with pytest.raises(InputError, match="but for leading zeros"):
        check(test, truth="y", pred="p", id="id", train=train)
    assert check(test, truth="y", pred="p", id="id", train=train, spelling="keep").leakage.id_column == "id"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_arrays_columns_and_models_agree(frame):
    x = np.random.default_rng(0).normal(size=300)
    y = (x + np.sin(99 * x) > 0).astype(int)
    table = frame({"x": x, "y": y})
    model = LogisticRegression().fit(table[["x"]], y)
    expected = check(truth=y, pred=model.predict(table[["x"]])).claims
    assert check(table, truth="y", pred=model).claims == expected
    assert check(table[["x"]], truth=table["y"], pred=model).claims == expected
    assert check(x[:, None], truth=y, pred=LogisticRegression().fit(x[:, None], y)).claims == expected
    assert check(truth=table["y"], pred=frame({"p": model.decision_function(table[["x"]]) > 0})["p"]).claims == expected
    with pytest.raises(InputError, match="one for each row"):
        check(truth=y, pred=y[1:])
    with pytest.raises(InputError, match="shape"):
        check(truth=y, pred=model.predict_proba(table[["x"]]))


@pytest.mark.parametrize(
    ("way", "values"),
    [
        ("_by_masks", ["a", "b", None, ""]),
        ("_by_masks", [1.0, -0.0, 0.0, float("nan"), None]),
        ("_by_masks", [True, False, None]),
        ("_by_bins", [-1, 0, 3]),
        ("_by_bins", [2**61, 2**61 + 1]),
    ],
)
@pytest.mark.parametrize("n_models", [1, 3])
def test_every_way_of_counting_agrees(way, values, n_models, monkeypatch):
    monkeypatch.setattr(batches, "_ROWS_AT_ONCE", 16)
    generator = np.random.default_rng(0)
    for n_rows in (1, 7, 100):
        truth, by, *models = (
            pl.Series(values).gather(generator.integers(len(values), size=n_rows)) for _ in range(2 + n_models)
        )
        quick, plain = (
            batches.summed(batches.in_words(getattr(batches, name)({"truth": truth, "by": by}, models))).sort(pl.all())
            for name in (way, "_by_hashing")
        )
        assert quick.rows() == plain.rows()


@pytest.mark.slow
@given(st.integers(0, 30), st.integers(0, 30), st.sampled_from([0, 0.02, 0.1]))
def test_the_verdicts_of_compare_follow_from_its_interval(only_a, only_b, margin):
    a, b = np.arange(150) >= only_a, np.arange(150) < 150 - only_b
    result = compare(truth=np.ones(150, bool), pred={"a": a, "b": b}, margin=margin)
    assert (result.better == "b", result.better == "a") == (result.difference_lower > 0, result.difference_upper < 0)
    assert (result.verdict == "pass") == (result.difference_lower >= -margin)
    assert (result.verdict == "fail") == (result.difference_upper < -margin)


def test_compare_on_the_command_line(run, results):
    def compared(*options):
        return run("compare", results, "--truth", "y", *options)

    assert compared("--pred", "old", "--pred", "new", "--explain").out.startswith('BETTER: "new"')
    assert compared("--pred", "old", "--pred", "new", "--margin", "1%", "--group", "patient").code == 0
    assert compared("--pred", "new", "--pred", "old", "--margin", "1%").code == 4
    assert compared("--pred", "new", "--pred", "old", "--margin", "15%").code == 3
    assert compared("--pred", "new").code == 2


PIECES = [
    "recall",
    "error",
    "TPR",
    ">=",
    "<=",
    "<",
    "=",
    "[",
    "]",
    "*",
    "a",
    " ",
    "0.9",
    "9",
    "%",
    "e",
    "-",
    ".",
    "nan",
    "\n",
]


@pytest.mark.slow
@given(st.one_of(st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=7).map("".join)))
def test_any_requirement_is_read_or_refused(text):
    try:
        limit = parse_requirement(text).limit
    except InputError:
        return
    assert 0 < limit < 1
