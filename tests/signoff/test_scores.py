"""`check` on scores: fixed thresholds and bands, scores that are no numbers, and fitted models."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.svm import LinearSVC

from errbound import InputError, check

GENERATOR = np.random.default_rng(0)
TRUTH = GENERATOR.integers(2, size=400)
SCORE = GENERATOR.normal(2.5 * TRUTH).round(1)
GROUP, BY = np.arange(400) // 2, np.arange(400) // 200


def estimates(result):
    return {each.metric: each.value for each in result.estimates}


@pytest.mark.parametrize(
    "options",
    [{}, {"by": BY}, {"group": GROUP}, {"anytime": True}, {"prevalence": 0.1}, {"n_tried": 9}, {"costs": {1: 3}}],
    ids=lambda options: "".join(options),
)
def test_a_fixed_threshold_is_its_labels_and_a_tie_is_flagged(options):
    assert (SCORE == 1.2).any()
    scored = check(truth=TRUTH, score=SCORE, threshold=1.2, **options)
    labelled = check(truth=TRUTH, pred=SCORE >= 1.2, **options)
    assert (scored.claims, scored.confusion) == (labelled.claims, labelled.confusion)
    assert (scored.threshold, scored.n_set_aside) == (1.2, 0)


def test_a_fixed_band_is_its_labels(run, tmp_path):
    labels = np.where(SCORE >= 2, "1", np.where(SCORE < 0.5, "0", "review"))
    pl.DataFrame({"y": TRUTH, "s": SCORE, "p": labels}).write_csv(path := tmp_path / "rows.csv")
    command = ("check", path, "--truth", "y", "--abstain", "review", "--max-error", 0.1, "--require", "coverage>=0.5")
    scored = run(*command, "--score", "s", "--threshold", 0.5, "--threshold", 2, "--json").json
    assert scored["claims"] == run(*command, "--pred", "p", "--json").json["claims"]
    assert (scored["verdict"], scored["threshold"], scored["error_upper"]) == ("pass", [0.5, 2], None)
    assert (scored["n_rows"], scored["n_decided"]) == (400, (labels != "review").sum())


def test_estimates_agree_with_scikit_learn():
    found = estimates(check(truth=TRUTH, score=SCORE, threshold=1))
    assert (found["auc"], found["f1"]) == pytest.approx((roc_auc_score(TRUTH, SCORE), f1_score(TRUTH, SCORE >= 1)))


def test_a_chosen_threshold_claims_its_limit_alone_and_a_miss_refutes_nothing():
    passed = check(truth=TRUTH, score=SCORE, max_error=0.25)
    assert (passed.verdict, passed.error_upper, passed.claims[0].bound) == ("pass", 0.25, 0.25)
    missed = check(truth=TRUTH, score=SCORE, max_error=0.001)
    assert (missed.verdict, missed.threshold, missed.error_upper) == ("not_shown", None, 1)
    assert check(truth=TRUTH, score=SCORE, threshold=1.2, max_error=0.001).verdict == "fail"


@pytest.mark.parametrize("rescaled", [lambda s: 1000 * s - 5000, lambda s: s * 1e-200, lambda s: s * 1e290, np.exp])
def test_scores_need_not_be_probabilities(rescaled):
    usual, other = (check(truth=TRUTH, score=each, require="recall>=0.8") for each in (SCORE, rescaled(SCORE)))
    assert (other.claims, other.threshold) == (usual.claims, pytest.approx(rescaled(usual.threshold), rel=1e-12, abs=0))
    assert check(truth=TRUTH, score=rescaled(SCORE), require="precision>=0.7").verdict == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["", "NaN", "inf", "-inf", "Infinity"])
def test_a_score_that_is_not_finite_is_wrong_for_either_class_and_refutes_nothing(run, tmp_path, cell):
    (path := tmp_path / "rows.csv").write_text("y,s\n" + f"1,0.9\n0,0.1\n1,{cell}\n0,{cell}\n" * 50)
    command = ("check", path, "--truth", "y", "--score", "s", "--json")
    found = run(*command, "--threshold", 0.5, "--max-error", 0.1, "--require", "auc>=0.9").json
    assert (found["n_errors"], found["n_missing"]) == (100, 100)
    assert [(claim["verdict"], claim["observed"]) for claim in found["claims"]] == [
        ("not_shown", 0.5),
        ("not_shown", 0.25),
    ]
    assert any("no finite score" in each for each in found["warnings"])
    for floor in ("recall>=0.55", "specificity>=0.55"):
        assert run(*command, "--require", floor).json["verdict"] == "not_shown"


@pytest.mark.parametrize(
    "options", [{"require": "recall>=0.5"}, {"require": "precision>=0.9"}, {"max_error": 0.1, "abstain": "review"}]
)
@pytest.mark.parametrize("score", [np.nan, np.inf])
def test_no_scores_at_all_show_nothing(options, score):
    result = check(truth=TRUTH, score=np.full(400, score), **options)
    assert (result.verdict, result.threshold) == ("not_shown", None)


def test_one_score_for_all_can_only_flag_all():
    rows = {"truth": TRUTH, "score": np.full(400, 0.5)}
    assert check(**rows, require="recall>=0.9").threshold == 0.5
    assert check(**rows, require="specificity>=0.9").threshold > 0.5
    assert check(**rows, require=["recall>=0.1", "specificity>=0.1"]).verdict == "not_shown"
    assert check(**rows, require="auc>=0.4").claims[0].observed == 0.5


@pytest.mark.parametrize("wanted", ["specificity>=0.1", "auc>=0.1", "npv>=0.1"])
def test_nothing_is_shown_of_a_class_that_is_absent(wanted):
    result = check(truth=np.ones(400, int), score=SCORE, positive=1, require=wanted)
    assert (result.verdict, result.claims[0].bound) == ("not_shown", 0)


def test_with_no_positive_rows_there_is_no_threshold():
    for named in ({}, {"positive": 1}):
        with pytest.raises(InputError, match=r"--positive|No row has the true label"):
            check(truth=np.zeros(400, int), score=SCORE, require="recall>=0.5", **named)


@pytest.mark.parametrize("wanted", ["recall>=0.5", "precision>=0.5", "auc>=0.5"])
def test_a_subgroup_with_no_positive_rows_stops_a_pass(wanted):
    by = np.where(np.arange(400) == TRUTH.argmin(), "one negative", "others")
    assert check(truth=TRUTH, score=SCORE, require=wanted).verdict == "pass"
    assert check(truth=TRUTH, score=SCORE, by=by, require=wanted).verdict == "not_shown"


def test_scores_for_the_other_class_are_warned_of():
    assert any("other class" in each for each in check(truth=TRUTH, score=-SCORE, require="recall>=0.8").warnings)
    assert check(truth=TRUTH, score=-SCORE, positive=0, require="recall>=0.8").warnings == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": ["high", *map(str, SCORE[1:])]}, 'must be a number.*"high"'),
        ({"score": ["1e999", *map(str, SCORE[1:])]}, 'must be a number.*"1e999"'),
        ({"score": np.column_stack([SCORE, SCORE])}, "positive class's column"),
        ({"truth": np.arange(400) % 3}, "two classes"),
        ({"truth": np.array(["cat", "dog"])[TRUTH]}, "--positive"),
        ({"pred": TRUTH}, "in one way"),
        ({"score": None, "pred": SCORE}, "--score"),
        ({"score": None, "pred": TRUTH, "threshold": 0.5}, "--score"),
        ({"threshold": float("nan")}, "--threshold"),
        ({"threshold": float("inf")}, "--threshold"),
        ({"threshold": (0.2, 0.7)}, "one threshold"),
        ({"threshold": 0.2, "abstain": "review"}, "band"),
        ({"threshold": (0.7, 0.2), "abstain": "review"}, "band"),
        ({"abstain": "review"}, "needs a requirement"),
        ({"abstain": 1, "max_error": 0.1}, "is a true label"),
        ({"truth": [0, 1], "score": [0.1, 0.9], "max_error": 0.4}, "at least 3 rows"),
    ],
)
def test_what_cannot_be_meant_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        check(**({"truth": TRUTH, "score": SCORE} | options))


@pytest.mark.parametrize("positive", ["ham", "spam"])
@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_a_fitted_model_gives_the_scores_of_the_positive_class(kind, positive):
    X, y = np.random.default_rng(1).normal(2 * TRUTH[:, None], size=(400, 2)), np.array(["ham", "spam"])[TRUTH]
    model, X, y = kind(random_state=0).fit(X[:100], y[:100]), X[100:], y[100:]
    if kind is LogisticRegression:
        scores = model.predict_proba(X)[:, int(positive != "ham")]
    else:
        scores = model.decision_function(X) * (-1 if positive == "ham" else 1)
    with pytest.raises(InputError, match="is the positive class"):
        check(X, truth=y, score=model, require="recall>=0.8")
    result = check(X, truth=y, score=model, positive=positive, require="recall>=0.8")
    by_values = check(truth=y, score=scores, positive=positive, require="recall>=0.8")
    assert (result.positive, result.threshold, result.claims) == (
        positive,
        by_values.threshold,
        by_values.claims,
    )
    assert estimates(result)["auc"] > 0.9


def test_a_model_that_cannot_score_two_classes_is_refused():
    X = SCORE[:, None]
    for model in (LogisticRegression(), LogisticRegression().fit(X, np.arange(400) % 3), LinearRegression().fit(X, BY)):
        with pytest.raises(InputError, match="fitted classifier of two classes"):
            check(X, truth=TRUTH, score=model, threshold=0.5)
