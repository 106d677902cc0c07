"""Costs, abstention, a cheap judge and comparisons: what is refused, and what a doubtful cell counts for."""

import numpy as np
import pytest

from errbound import InputError, check, compare

TRUTH = np.arange(200) % 2
PRED = TRUTH ^ (np.arange(200) % 9 == 0)
LABELS, SCORES = {"pred": PRED}, {"score": PRED + np.arange(200) / 400}
GROUPED, REBALANCED, GROWING = {"group": np.arange(200) // 2}, {"prevalence": 0.1}, {"anytime": True}
JUDGED = LABELS | {"judge": TRUTH}


@pytest.mark.parametrize(
    ("options", "other", "named"),
    [
        (LABELS | {"require": "flagged<=0.9"}, REBALANCED, "flagged"),
        (SCORES | {"require": "auc>=0.5"}, GROUPED, "auc"),
        (JUDGED, GROUPED, "--judge"),
        (LABELS | {"require": "macro_f1>=0.5"}, REBALANCED, "macro_f1"),
        (LABELS | {"costs": {1: 2}}, REBALANCED, "--cost"),
        (LABELS | {"abstain": "review"}, REBALANCED, "--abstain"),
        (LABELS | {"abstain": "review", "require": "coverage>=0.5"}, REBALANCED, "--abstain"),
        (JUDGED, REBALANCED, "--judge"),
        (SCORES | {"require": "auc>=0.5"}, GROWING, "auc"),
        (JUDGED, GROWING, "--judge"),
        (SCORES | {"require": "precision>=0.5"}, GROWING, "sets rows aside"),
        (SCORES | {"costs": {1: 2}}, GROWING, "sets rows aside"),
        (SCORES | {"abstain": "review", "require": "recall>=0.5"}, GROWING, "sets rows aside"),
        (JUDGED, {"costs": {1: 2}}, "--judge"),
        (JUDGED, {"abstain": "review"}, "--judge"),
        (JUDGED | {"require": "accuracy>=0.5"}, {"require": "recall>=0.5"}, "--judge"),
        (SCORES | {"max_error": 0.3}, {"judge": TRUTH}, "choosing a threshold"),
        (SCORES | {"require": "auc>=0.5"}, {"abstain": "review"}, "auc"),
    ],
)
def test_a_combination_with_no_theorem_is_refused(options, other, named):
    assert check(truth=TRUTH, **options).claims
    with pytest.raises(InputError, match="cannot go with") as refusal:
        check(truth=TRUTH, **(options | other))
    assert named in str(refusal.value)


def test_f1_at_another_prevalence_is_built_from_each_class():
    rows = {"truth": TRUTH, "pred": PRED}
    both = check(**rows, require=["recall>=0.1", "specificity>=0.1"]).claims
    hits, false_alarms = 0.1 * both[0].bound, 0.9 * (1 - both[1].bound)
    (claim,) = check(**rows, require="f1>=0.1", prevalence=0.1).claims
    assert claim.bound == pytest.approx(2 * hits / (hits + 0.1 + false_alarms))


def test_a_growing_test_set_may_choose_a_threshold_for_recall():
    fixed, growing = (check(truth=TRUTH, **SCORES, require="recall>=0.6", anytime=each) for each in (False, True))
    assert growing.threshold < fixed.threshold


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": {1: -1}}, "from 0"),
        ({"costs": {1: float("nan")}}, "from 0"),
        ({"costs": {1: float("inf")}}, "from 0"),
        ({"costs": {(1, 1): 2}}, "no mistake"),
        ({"costs": {7: 2}}, "No row has the true label"),
        ({"costs": "1=2,0=3"}, "not a cost"),
        ({"costs": ["1=2", "1=3"]}, "two costs"),
        ({"require": "cost<=2"}, "--cost"),
        ({"require": "coverage>=0.5"}, "--abstain"),
        ({"require": "auc>=0.5"}, "--score"),
        ({"abstain": " "}, "needs a word"),
        ({"judge": np.array(["right", "wrong"])[TRUTH ^ PRED]}, "same terms"),
        ({"judge": TRUTH, "truth": np.full(200, np.nan)}, "prove nothing"),
    ],
)
def test_what_cannot_be_meant_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        check(**({"truth": TRUTH} | LABELS | options))


@pytest.mark.parametrize("stand_in", [None, "dunno"])
def test_a_doubtful_prediction_costs_the_most_that_its_class_can_and_refutes_nothing(stand_in):
    truth, costs = ["a", "b", "c"] * 100, {"a": 3, ("a", "c"): 7, "b": 0.25}

    def claim(last):
        return check(truth=truth, pred=truth[:150] + last * 50, costs=costs, require="cost<=0.5").claims[0]

    doubtful, worst = claim([stand_in] * 3), claim(["c", "a", "a"])
    assert (doubtful.observed, doubtful.bound) == (pytest.approx((7 + 0.25 + 1) / 6), worst.bound)
    assert (doubtful.verdict, worst.verdict) == ("not_shown", "fail")


@pytest.mark.parametrize("stand_in", [None, "dunno"])
def test_a_doubtful_prediction_is_both_wrong_and_undecided_and_refutes_neither(stand_in):
    truth = ["a", "b"] * 100

    def claims(last):
        pred = truth[:100] + ["review"] * 20 + last * 40
        return check(truth=truth, pred=pred, abstain="review", max_error=0.2, require="coverage>=0.8").claims

    doubtful, wrong, undecided = claims([stand_in] * 2), claims(["b", "a"]), claims(["review"] * 2)
    assert [claim.bound for claim in doubtful] == [wrong[0].bound, undecided[1].bound]
    assert [claim.verdict for claim in (*doubtful, wrong[0], undecided[1])] == ["not_shown"] * 2 + ["fail"] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ({"costs": {1: 4, (0, 1): 0.5}}, ["cost<=0.2", "cost<=1"]),
        ({"costs": {1: 4}, "abstain": "review"}, ["cost<=0.2", "cost<=1.5"]),
        ({"abstain": "review"}, ["coverage>=0.6", "coverage>=0.95", "error<=0.05", "error<=0.4"]),
        (
            {"abstain": "review"},
            [f"{name}>={limit}" for name in ("recall", "precision", "f1") for limit in (0.6, 0.95)],
        ),
    ],
)
@pytest.mark.parametrize("stand_in", [None, "dunno"])
def test_losing_predictions_never_helps_a_pass_or_a_refutation(options, limits, stand_in):
    generator = np.random.default_rng(0)
    pred = (TRUTH ^ (generator.random(200) < 0.2)).astype(str).astype(object)
    pred[generator.random(200) < 0.2 * ("abstain" in options)] = "review"
    whole = check(truth=TRUTH, pred=pred, require=limits, **options).claims
    assert {"pass", "fail"} <= {claim.verdict for claim in whole}
    for is_lost in (pred == "review", pred != TRUTH.astype(str), (pred == "1") & (generator.random(200) < 0.5)):
        holed = check(truth=TRUTH, pred=np.where(is_lost, stand_in, pred), require=limits, **options).claims
        for before, after in zip(whole, holed, strict=True):
            assert after.verdict in (before.verdict, "not_shown")
            assert after.bound >= before.bound if after.side == "upper" else after.bound <= before.bound


def test_a_model_that_decides_nothing_shows_nothing():
    result = check(truth=TRUTH, pred=["review"] * 200, abstain="review", max_error=0.5)
    assert (result.verdict, result.n_decided, result.claims[0].bound) == ("not_shown", 0, 1)


def judged_rows():
    generator = np.random.default_rng(0)
    truth = generator.integers(2, size=4000)
    pred, judge = truth ^ (generator.random(4000) < 0.2), truth ^ (generator.random(4000) < 0.02)
    return truth, pred, judge


def test_trusted_rows_that_were_not_chosen_at_random_void_the_guarantee():
    truth, pred, judge = judged_rows()

    def with_trusted(places):
        return check(truth=np.where(np.isin(np.arange(4000), places), truth, np.nan), pred=pred, judge=judge)

    fair, easy = with_trusted(np.arange(200)), with_trusted(np.flatnonzero(judge == pred)[:200])
    assert (fair.void_if, fair.warnings) == ((), ())
    assert fair.error_upper > 0.2
    assert (easy.verdict, easy.error_upper, "not chosen at random" in easy.void_if[0]) == ("void", None, True)
    assert sum("judge was fixed" in each or "chosen at random" in each for each in fair.assumes) == 2


def test_a_judge_with_blanks_differs_there_and_missing_predictions_refute_nothing():
    truth, pred, judge = judged_rows()
    trusted, is_lost = np.where(np.arange(4000) < 200, truth, np.nan), np.arange(4000) % 3 == 0
    blank = check(truth=trusted, pred=pred, judge=np.where(is_lost, np.nan, judge))
    assert blank.claims == check(truth=trusted, pred=pred, judge=np.where(is_lost, 1 - pred, judge)).claims
    verdicts = [
        check(truth=trusted, pred=np.where(is_lost, stand_in, pred), judge=judge, max_error=0.3).verdict
        for stand_in in (pred, np.nan, 1 - truth)
    ]
    assert verdicts == ["pass", "not_shown", "fail"]


def test_with_a_judge_a_subgroup_with_no_trusted_rows_shows_nothing():
    truth, pred, judge = judged_rows()
    rows = {"truth": np.where(np.arange(4000) < 200, truth, np.nan), "pred": pred, "judge": judge}
    result = check(**rows, by=np.arange(4000) // 2000, max_error=0.4)
    assert [(claim.verdict, claim.bound == 1) for claim in result.claims] == [("pass", False), ("not_shown", True)]


def test_on_a_rare_class_error_and_recall_can_name_different_winners():
    truth, keen, timid = np.repeat([[1, 1, 1, 0, 0], [1, 1, 0, 1, 0], [1, 0, 0, 0, 0]], [24, 46, 30, 150, 1750], axis=1)
    rows = {"truth": truth, "pred": {"keen": keen, "timid": timid}}
    by_error = compare(**rows)
    assert (by_error.better, by_error.recalls) == ("timid", pytest.approx((0.7, 0.24)))
    assert any("catches less" in each for each in by_error.warnings)
    by_recall = compare(**rows, metric="recall")
    assert (by_recall.better, by_recall.metric, by_recall.n_rows) == ("keen", "fnr", 100)
    assert (compare(**rows, costs={1: 10}).better, compare(**rows, metric="specificity").better) == ("keen", "timid")


@pytest.mark.parametrize("metric", ["precision", "f1", "auc", "balanced_accuracy", "coverage"])
def test_compare_refuses_what_is_no_mean_over_shared_rows(metric):
    with pytest.raises(InputError, match="no theorem"):
        compare(truth=TRUTH, pred={"A": PRED, "B": TRUTH}, metric=metric)


@pytest.mark.parametrize("options", [{"costs": {1: 5}}, {"metric": "recall"}, {"metric": "specificity"}])
@pytest.mark.parametrize("stand_in", [None, "dunno"])
def test_a_rival_s_doubtful_predictions_win_nothing(options, stand_in):
    rival = np.where(np.arange(200) < 100, stand_in, PRED.astype(str).astype(object))
    whole, holed = (compare(truth=TRUTH, pred={"A": each, "B": PRED}, **options) for each in (PRED, rival))
    assert holed.difference_lower <= whole.difference_lower < whole.difference_upper < holed.difference_upper
