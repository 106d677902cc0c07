"""Situations that people get wrong, with the right answers."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta

from errbound import InputError, check, compare, plan


def confusion(tp, fn, fp, tn):
    return {"truth": [1] * (tp + fn) + [0] * (fp + tn), "pred": [1] * tp + [0] * fn + [1] * fp + [0] * tn}


def paired(both, only_a, only_b, n_rows=1000):
    rest = n_rows - both - only_a - only_b
    a = [0] * (both + only_a) + [1] * (only_b + rest)
    b = [0] * both + [1] * only_a + [0] * only_b + [1] * rest
    return {"truth": [1] * n_rows, "pred": {"A": a, "B": b}}


@pytest.mark.parametrize(("n_rows", "upper"), [(25, 0.112928), (100, 0.029513), (5000, 0.000599)])
def test_no_errors_seen(n_rows, upper):
    assert check(n_errors=0, n_rows=n_rows).error_upper == pytest.approx(upper, abs=1e-6)
    assert check(truth=["a"] * n_rows, pred=["a"] * n_rows).error_upper == pytest.approx(upper, abs=1e-6)


def test_rates_from_a_confusion_matrix():
    rows, wanted = confusion(18, 2, 49, 931), ["recall>=0.1", "specificity>=0.1", "precision>=0.1"]
    alone = [check(**rows, require=each).claims[0].bound for each in wanted]
    assert alone == pytest.approx([0.7174, 0.9370, 0.1814], abs=1e-4)
    together = [claim.bound for claim in check(**rows, require=wanted).claims]
    assert together == pytest.approx([0.6642, 0.9330, 0.1606], abs=1e-4)


def test_synonyms_are_one_metric_and_are_paid_for_once():
    rows = confusion(18, 2, 49, 931)
    names = ["recall>=0.7", "Sensitivity >= 70%", "TPR>=.7"]
    assert len({check(**rows, require=each).claims for each in [*names, names]}) == 1


def test_test_set_size():
    planned = plan(max_error=0.05, expect=0.03, power=0.8)
    assert (planned.n_rows, planned.allowed_errors, planned.stable_from, planned.zero_error_rows) == (601, 21, 694, 59)
    assert planned.zero_error_pass_chance == pytest.approx(0.166, abs=1e-3)
    assert [check(n_errors=k, n_rows=601, max_error=0.05).verdict for k in (21, 22)] == ["pass", "not_shown"]


def test_rare_class():
    planned = plan(max_error=0.1, expect=0.05, power=0.8, prevalence=0.02)
    assert (planned.n_positives, planned.allowed_errors, planned.n_rows) == (179, 11, 10_067)
    verdicts = [check(**confusion(179 - k, k, 5, 500), require="recall>=0.9").verdict for k in (11, 12)]
    assert verdicts == ["pass", "not_shown"]


def test_precision_on_a_rebalanced_test_set():
    rows = confusion(450, 50, 50, 450)
    (claim,) = check(**rows, require="precision>=0.05", prevalence=0.01).claims
    assert (claim.observed, claim.bound) == pytest.approx((0.0833, 0.0635), abs=1e-4)
    assert check(**rows, require="precision>=0.05").claims[0].bound == pytest.approx(0.8751, abs=1e-4)


def test_error_on_a_rebalanced_test_set():
    rows = confusion(495, 5, 95, 405)
    result = check(**rows, prevalence=0.01)
    assert result.observed_error == pytest.approx(0.188, abs=1e-3)
    assert check(**rows).error_upper == pytest.approx(0.117, abs=1e-3)
    assert result.observed_error < result.error_upper < 0.23


def test_unequal_groups():
    group = [*range(950), *np.repeat(np.arange(1000, 1050), 100)]
    result = check(truth=[1] * 5950, pred=[1] * 950 + [0] * 5000, group=group)
    assert (result.error_upper, result.pooled_error) == pytest.approx((beta.isf(0.05, 51, 950), 5000 / 5950), abs=1e-9)
    assert any("pooled rows" in warning for warning in result.warnings)


def test_paired_comparison():
    result = compare(**paired(80, 20, 5))
    assert result.better == "B"
    assert (result.difference_lower, result.difference_upper) == pytest.approx((0.004475323, 0.026490452), abs=2e-9)
    assert (result.n_errors, result.n_both_wrong) == ((100, 85), 80)
    assert compare(**paired(80, 5, 20)).better == "A"
    assert compare(**paired(80, 12, 12)).better is None


def test_best_of_many():
    assert check(n_errors=30, n_rows=500, n_tried=1000).error_upper == pytest.approx(0.111856, abs=1e-6)
    assert check(n_errors=30, n_rows=500).error_upper == pytest.approx(0.080505, abs=1e-6)


def test_lucky_forecasters():
    results = [check(n_errors=k, n_rows=10, n_tried=m) for k, m in ((5, 1), (1, 3), (0, 1003))]
    assert [result.error_upper for result in results] == pytest.approx([0.778, 0.472, 0.629], abs=1e-3)
    assert results[2].luck.guessing_chance == pytest.approx(1 - (1 - 2**-10) ** 1003)


def test_adaptive_search_is_not_covered_and_says_so():
    generator = np.random.default_rng(0)
    truth, probes = generator.integers(2, size=500), generator.integers(2, size=(999, 500))
    vote = (probes[(probes == truth).mean(axis=1) > 0.5].mean(axis=0) > 0.5).astype(int)
    result = check(truth=truth, pred=vote, n_tried=1000)
    assert result.error_upper == pytest.approx(0.29, abs=0.04)
    assert any("tuning, prompt iteration" in warning for warning in result.warnings)


def test_several_rows_per_patient():
    rows = {"truth": [1] * 1000, "pred": [0] * 100 + [1] * 900}
    assert check(**rows, group=np.arange(1000) // 20).error_upper == pytest.approx(0.198833003, abs=2e-9)
    assert check(**rows).error_upper == pytest.approx(0.1170, abs=1e-4)


def test_shared_patients():
    test = pl.DataFrame({"patient": [3, 4], "y": [0, 1], "p": [0, 1]})
    for role in ("id", "group"):
        with pytest.raises(InputError, match=r'1 ID in column "patient".*: "3"\.'):
            check(test, truth="y", pred="p", train=pl.DataFrame({"patient": [1, 2, 3]}), **{role: "patient"})


def test_copied_rows():
    rows = pl.DataFrame({"x": np.random.default_rng(0).random(900), "y": np.arange(900) % 2})
    test = rows[400:].with_columns(p=pl.when(pl.int_range(500) >= 470).then(1 - pl.col("y")).otherwise("y"))
    result = check(test, truth="y", pred="p", train=rows[:600].cast(pl.String))
    assert result.leakage.n_copied == 200
    assert "200 of 500 test rows" in result.void_if[0]
    declared = check(test, truth="y", pred="p", train=rows[:600], assume="independent")
    assert (declared.n_errors, "--assume independent" in declared.assumes[-1]) == (30, True)


def test_oversampling_before_the_split(run, tmp_path):
    generator = np.random.default_rng(0)
    noise = pl.DataFrame({"a": generator.random(200), "b": generator.random(200), "y": generator.integers(2, size=200)})
    pl.concat([noise] * 5).write_csv(tmp_path / "copies.csv")
    assert "repeat another row" in run("fit", tmp_path / "copies.csv", "--target", "y", "--models", "tree").out


def chance_of_ever_passing(anytime, true_error=0.05 + 1e-9, n_most=2000):
    waiting, passed, allowed = np.ones(1), 0.0, -1
    for n in range(1, n_most + 1):
        waiting = np.append(waiting * (1 - true_error), 0) + np.append(0, waiting * true_error)
        allowed += check(n_errors=allowed + 1, n_rows=n, anytime=anytime).error_upper <= 0.05
        passed += waiting[: allowed + 1].sum()
        waiting[: allowed + 1] = 0
    return passed


@pytest.mark.slow
def test_peeking():
    assert chance_of_ever_passing(anytime=False) == pytest.approx(0.27, abs=0.01)
    assert 0 < chance_of_ever_passing(anytime=True) <= 0.05


def test_missing_predictions(run, tmp_path):
    (tmp_path / "rows.csv").write_text("y,p\n" + "yes,yes\nno,no\n" * 10 + "yes,\nno, \nno,NA\n")
    outcome = run("check", tmp_path / "rows.csv", "--truth", "y", "--pred", "p", "--json")
    assert [outcome.json[key] for key in ("n_rows", "n_errors", "n_missing")] == [23, 3, 3]
    assert "3 rows had no prediction" in outcome.err


def test_mismatched_labels():
    with pytest.raises(InputError, match=r'"no", "yes".*"0", "1"'):
        check(truth=["yes", "no"], pred=[1, 0])
    assert check(truth=["1", "0"], pred=[1.0, 0.0]).n_errors == 0


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("cat", "dog"), (-1, 1), (1, 2)])
def test_odd_training_data(labels, run, tmp_path):
    y = [labels[place % 2] for place in range(80)]
    x = [None if place % 9 == 0 else place % 2 for place in range(80)]
    frame = pl.DataFrame({"x": x, "same": [7] * 80, "id": [f"p{place}" for place in range(80)], "y": y})
    frame.write_csv(table := tmp_path / "odd.csv")
    assert run("fit", table, "--target", "y", "--models", "tree", "--out", tmp_path / "model.json").code == 0
    assert set(run("predict", tmp_path / "model.json", table).out.split()[1:]) == set(map(str, labels))
    refused = run("fit", table, "--target", "same")
    assert (refused.code, "only one class" in refused.err) == (2, True)
