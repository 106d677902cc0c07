import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from samples import FAMILIES_AND_PRIORS, fitted, loans
from scipy.stats import beta
from threadpoolctl import threadpool_limits

from errbound import InputError
from errbound.storage.file import load_record
from errbound.support import threads


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("no", "yes"), ("low", "mid", "top")])
@pytest.mark.parametrize(("family", "holdout"), FAMILIES_AND_PRIORS)
def test_each_family_learns(family, holdout, labels):
    record = fitted(loans(1500, labels=labels), models=family, holdout=holdout)
    assert record.model.family == family
    assert record.certificate.error_upper < 0.6 * record.baseline.error


@pytest.mark.slow
def test_the_smallest_bound_wins_and_is_the_exact_binomial_one():
    record = fitted(loans(), delta=0.1)
    claim = record.certificate
    assert claim.error_upper == min(candidate.error_upper for candidate in record.candidates)
    expected = beta.isf(0.1 * math.exp(claim.log_prior), claim.n_errors + 1, claim.n_judged - claim.n_errors)
    assert claim.error_upper == pytest.approx(expected, rel=1e-9)
    assert 0.999 < sum(map(Fraction, record.prior.weights)) <= 1
    assert min(record.prior.weights) > 0.01 / len(record.candidates)


@pytest.mark.slow
@pytest.mark.parametrize("max_size", [0, 1, 5])
@pytest.mark.parametrize("holdout", [True, False])
def test_no_candidate_exceeds_the_size_limit(holdout, max_size):
    record = fitted(loans(), max_size=max_size, holdout=holdout)
    assert max(candidate.size for candidate in record.candidates) == max_size


def test_rules_keep_to_the_number_of_literals():
    longest = {
        k: max(len(rule.tests) for rule in fitted(loans(900), models="list", max_literals=k).model.rules)
        for k in (1, 2)
    }
    assert longest == {1: 1, 2: 2}


@pytest.mark.slow
@pytest.mark.parametrize("holdout", [True, False])
def test_the_result_ignores_the_number_of_threads(holdout, monkeypatch):
    monkeypatch.setattr(threads, "_CELLS_WORTH_THREADS", 0)
    with threadpool_limits(1):
        alone = fitted(loans(3000), holdout=holdout, n_jobs=1, max_size=16)
    with threadpool_limits(4):
        assert fitted(loans(3000), holdout=holdout, n_jobs=4, max_size=16) == alone


def test_another_seed_gives_another_split():
    assert fitted(loans(), models="tree", seed=1).candidates != fitted(loans(), models="tree", seed=2).candidates


def test_rows_without_a_label_are_counted_and_change_nothing_else():
    frame = loans(labels=("0", "1"))
    unlabelled = frame.head(3).with_columns(repaid=pl.Series([None, "?", " "]))
    plain, padded = (fitted(each, models="tree") for each in (frame, pl.concat([unlabelled, frame])))
    assert (padded.model, padded.certificate.error_upper) == (plain.model, plain.certificate.error_upper)
    assert "Left out 3 rows with no label" in padded.warnings[0]
    assert "only rows that get a label count" in padded.certificate.assumes


def test_a_label_outside_the_proposal_rows_is_an_error():
    frame = pl.DataFrame({"x": np.arange(200) % 2, "y": ["a", "b"] * 90 + [f"rare {i}" for i in range(20)]})
    record = fitted(frame, "y", models="tree")
    assert record.certificate.n_errors == 22 - len(record.schema.labels) > 0
    assert any("counts as an error" in warning for warning in record.warnings)


def test_unequal_groups_are_weighted_equally_and_the_pooled_error_is_shown():
    small = {"x": np.arange(950) % 2, "y": np.arange(950) % 2, "g": np.arange(950)}
    large = {"x": np.arange(5000) % 2, "y": 1 - np.arange(5000) % 2, "g": 1000 + np.arange(5000) // 100}
    record = fitted(pl.concat([pl.DataFrame(small), pl.DataFrame(large)]), "y", "g", models="tree")
    assert record.certificate.theorem == "occam-gaffke/1"
    assert record.certificate.error_upper < 0.11
    assert record.certificate.n_errors / record.certificate.n_judged > 0.75
    assert any("pooled rows" in warning for warning in record.warnings)


def copy_warnings(frame):
    return fitted(frame, "y", models="tree").certificate.void_if


def test_oversampled_rows_are_void_and_natural_repeats_are_not():
    generator = np.random.default_rng(0)
    noise = pl.DataFrame({"a": generator.random(200), "b": generator.random(200), "y": generator.integers(2, size=200)})
    assert "800 of 1,000 rows" in copy_warnings(pl.concat([noise] * 5))[0]
    coarse = pl.DataFrame({name: generator.integers(12, size=1000) / 2 for name in "ab"}).with_columns(
        y=pl.col("a") > 2
    )
    assert copy_warnings(coarse) == copy_warnings(coarse.drop("b")) == ()


@pytest.mark.slow
@pytest.mark.parametrize("holdout", [True, False])
@pytest.mark.parametrize(
    "cells",
    [
        [7.0] * 60,
        [None] * 60,
        [f"id{i}" for i in range(60)],
        [1.7e308, -1.7e308, 1e308] * 20,
        [5e-324, 0.0, 1e-320] * 20,
        [1.0, math.nextafter(1, 2), math.inf] * 20,
        [None, "a"] * 30,
        [None, 3.0] * 30,
        [True, False, None] * 20,
    ],
)
def test_odd_columns_give_a_model(cells, holdout):
    record = fitted(pl.DataFrame({"x": cells, "y": [-1, 1] * 30}), "y", used=["x"], holdout=holdout)
    assert set(record.schema.labels) == {"-1", "1"}
    assert record.certificate.n_errors / record.certificate.n_judged < record.certificate.error_upper <= 1


def test_ids_stay_out_of_the_model_file():
    record = fitted(loans().with_columns(name=pl.format("person {}", pl.int_range(400))), models="tree")
    assert record.schema.features[-1].categories == ()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 200, "only one class"),
        ([None] * 200, "No row has a label"),
        (np.linspace(0, 1, 200), "continuous"),
        (np.arange(200) // 2, "continuous"),
        ([f"name {i}" for i in range(200)], "too many to be classes"),
        (["a", "A", "b", "b"] * 50, "--spelling merge"),
    ],
)
def test_unusable_targets_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        fitted(pl.DataFrame({"x": np.arange(200), "y": labels}), "y")


def test_a_decimal_with_and_without_its_last_zero_is_one_category(run, tmp_path):
    doses = ["1.5", "1.50", "2.5", "high"] * 60
    pl.DataFrame({"dose": doses, "y": [each[0] == "1" for each in doses]}).write_csv(table := tmp_path / "rows.csv")
    assert run("fit", table, "--target", "y", "--models", "tree", "--out", tmp_path / "model.json").code == 0
    (column,) = load_record(tmp_path / "model.json").schema.features
    assert sorted(map(str.rstrip, column.categories, "000")) == ["1.5", "2.5", "high"]
    assert run("verify", tmp_path / "model.json", table).code == 0
