"""Grades on a scale or in words, a graded judge, and passing doubtful rows on by their confidence."""

import numpy as np
import polars as pl
import pytest
from trials import DELTA, misses

from errbound import InputError, check, compare

GRADES = np.random.default_rng(0).choice([1, 2, 3, 4, 5], 2000, p=[0.03, 0.05, 0.12, 0.3, 0.5])


def test_results_are_those_from_0_to_1_on_the_scale():
    plain = check(correct=(GRADES - 1) / 4).error_upper
    (score,), (loss,) = check(correct=GRADES, range=(1, 5)).claims, check(loss=2 - GRADES, range=(-3, 1)).claims
    assert (score.metric, score.bound, score.observed) == ("score", pytest.approx(5 - 4 * plain), GRADES.mean())
    assert loss.bound == pytest.approx(4 * plain - 3)
    limits = (round(score.bound - 0.01, 2), round(score.bound + 0.01, 2), 4.5)
    results = [check(correct=GRADES, range="1,5", require=f"score>={limit}") for limit in limits]
    assert [(each.verdict, each.claims[0].limit) for each in results] == [
        *zip(("pass", "not_shown", "fail"), limits, strict=True)
    ]
    assert check(loss=2 - GRADES, range=(-3, 1), require="loss<=-2").verdict == "pass"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--range 1,5"),
        ({"range": (1, 4)}, "from 1 to 4"),
        ({"range": (2, 5)}, "from 2 to 5"),
        ({"range": (5, 1)}, "lowest and then the highest"),
        ({"range": (0, 5), "require": "accuracy>=0.8"}, "no plain meaning"),
        ({"range": (0, 5), "require": "score>=80%"}, "on the scale"),
        ({"range": (1, 5), "require": "score>=0.8"}, "inside --range"),
        ({"range": (1, 5), "require": "loss<=2"}, "require its score"),
        ({"range": (1, 5), "max_error": 0.1}, "score>=4"),
        ({"require": "score>=4"}, "--range 1,5"),
    ],
)
def test_a_grade_or_a_limit_off_its_scale_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        check(correct=GRADES, **options)


def test_grades_in_words():
    words = ["PASS"] * 23 + ["FAIL", "ERROR"] + ["pass "] * 23 + ["FAIL", None] + (["PASS"] * 23 + ["FAIL"] * 2) * 2
    result = check(correct=words, positive="PASS")
    assert (result.n_errors, result.n_missing, round(result.error_upper, 4)) == (8, 1, 0.1397)
    for options, message in (({}, "--positive PASS"), ({"positive": "PAS"}, "has the grade")):
        with pytest.raises(InputError, match=message):
            check(correct=words, **options)


def test_a_comparison_on_a_scale():
    grades = {"old": (GRADES - (np.arange(2000) % 3 == 0)).clip(1), "new": GRADES}
    plain = compare(correct={name: (each - 1) / 4 for name, each in grades.items()})
    scaled = compare(correct=grades, range=(1, 5))
    assert (scaled.better, scaled.difference_lower) == ("new", pytest.approx(4 * plain.difference_lower))
    backwards = dict(reversed(grades.items()))
    assert [compare(correct=backwards, range=(1, 5), margin=each).verdict for each in (0.2, 0.5)] == ["fail", "pass"]


def judged(generator, n_rows=3000, bias=0.0):
    truth = generator.choice([1.0, 3.0, 5.0], n_rows, p=[0.2, 0.2, 0.6])
    judge = (truth + bias + generator.normal(0, 0.3, n_rows)).clip(1, 5).round(1)
    return np.where(generator.random(n_rows) < 0.05, truth, np.nan), judge


def test_a_good_judge_tightens_the_bound():
    human, judge = judged(np.random.default_rng(1), 8000)
    both, alone = check(correct=human, judge=judge, range=(1, 5)), check(correct=human[human > 0], range=(1, 5))
    assert both.judge.corrected - both.claims[0].bound < 0.8 * (alone.claims[0].observed - alone.claims[0].bound)
    assert (both.theorems, both.n_rows, both.judge.n_rows) == (("graded-judge/1",), alone.n_rows, 8000)


def test_trusted_grades_that_were_not_drawn_at_random_are_void_or_refused():
    human, judge = judged(np.random.default_rng(1))
    assert check(correct=np.where(judge > 2, human, np.nan), judge=judge, range=(1, 5)).verdict == "void"
    with pytest.raises(InputError, match="both kinds alike"):
        check(correct=human, judge=np.where(human > 0, np.nan, judge), range=(1, 5))
    with pytest.raises(InputError, match="prove nothing"):
        check(correct=human * np.nan, judge=judge, range=(1, 5))


@pytest.mark.slow
def test_a_generous_judge_is_corrected():
    def trial(generator):
        human, judge = judged(generator, 1500, bias=0.5)
        options = {"range": (1, 5), "delta": DELTA, "assume": "unordered"}
        results = check(correct=human, judge=judge, **options), check(correct=judge, **options)
        return [any(claim.bound > 3.8 for claim in each.claims) for each in results]

    misses(trial, 60)


def tickets(generator, n_rows):
    """A prediction is wrong with the chance 1 - confidence, so the error from t up is (1 - t) / 2."""
    truth, confidence = generator.integers(5, size=n_rows), generator.random(n_rows)
    pred = (truth + (generator.random(n_rows) > confidence) * generator.integers(1, 5, n_rows)) % 5
    return pl.DataFrame({"queue": truth, "p": pred, "c": confidence})


ROUTED = {"truth": "queue", "pred": "p", "confidence": "c", "abstain": "human"}


def test_a_given_confidence_is_the_same_as_passing_those_rows_on_by_hand():
    rows = tickets(np.random.default_rng(0), 2000).with_columns(
        pl.when(pl.int_range(2000) % 99 > 0).then("c").alias("c")
    )
    by_hand = rows.with_columns(
        p=pl.when(pl.col("c") >= 0.7).then(pl.col("p").cast(pl.String)).when(pl.col("c") < 0.7).then(pl.lit("human"))
    )
    require = ["error<=0.25", "coverage>=0.2"]
    result = check(rows, **ROUTED, threshold=0.7, require=require)
    assert result.claims == check(by_hand, truth="queue", pred="p", abstain="human", require=require).claims
    assert (result.verdict, result.threshold, result.n_missing) == ("pass", 0.7, 21)


@pytest.mark.slow
def test_the_least_confidence_holds_where_the_best_that_was_observed_does_not():
    def trial(generator):
        rows = tickets(generator, 600)
        result = check(rows, **ROUTED, max_error=0.2, delta=DELTA)
        by_confidence = rows.sort("c", descending=True)
        errors = (by_confidence["p"] != by_confidence["queue"]).cum_sum().to_numpy() / np.arange(1, 601)
        return (result.threshold or 1) < 0.6, by_confidence["c"][int(np.flatnonzero(errors <= 0.2)[-1])] < 0.6

    misses(trial, 80)
    assert 0.6 < check(tickets(np.random.default_rng(1), 8000), **ROUTED, max_error=0.2).threshold < 0.68


def test_each_model_must_have_the_right_grade_somewhere():
    with pytest.raises(InputError, match='No row of "a"'):
        compare(pl.DataFrame({"a": ["PASSED"] * 50, "b": ["PASS", "FAIL"] * 25}), correct=["a", "b"], positive="PASS")
