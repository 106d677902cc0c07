"""Precision, NPV and F1 where groups are the draws."""

import numpy as np
import pytest
from scipy.stats import beta
from trials import DELTA, misses

from errbound import check


def test_groups_of_one_row_give_the_binomial_bound():
    truth, pred = np.repeat([1, 0, 0, 1], [80, 20, 150, 10]), np.repeat([1, 1, 0, 0], [80, 20, 150, 10])
    rows = {"truth": truth, "pred": pred, "group": np.arange(260), "assume": "unordered"}
    assert check(**rows, require="precision>=0.5").claims[0].bound == pytest.approx(beta.ppf(0.05, 80, 21), abs=2e-6)
    refuted = check(**rows, require="npv>=0.99").claims[0]
    assert refuted.refuting_bound == pytest.approx(beta.isf(0.05, 151, 10), abs=2e-6)


def test_each_group_has_one_weight_spread_over_its_rows():
    # Half of the groups have one hit among 2 rows, and the others 5 false alarms among 20.
    truth, pred = np.tile([1, 0] + [0] * 20, 100), np.tile([1, 0] + [1] * 5 + [0] * 15, 100)
    result = check(truth=truth, pred=pred, group=np.repeat(np.arange(200), [2, 20] * 100), require="precision>=0.5")
    (claim,) = result.claims
    assert (claim.observed, claim.pooled, claim.n_groups) == (pytest.approx(2 / 3), pytest.approx(1 / 6), 200)
    assert result.verdict == "pass"
    assert "pooled rows" in " ".join(result.warnings)
    groups = np.repeat(np.arange(200), [2, 20] * 100)
    assert check(truth=truth, pred=pred, group=groups, require="precision>=0.65").next_test.n_groups > 1000


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["precision", "npv", "f1"])
def test_it_covers_where_taking_rows_for_draws_does_not(metric):
    # A patient is ill throughout or not, and the model is mostly right about them or mostly wrong.
    def trial(generator):
        group = np.repeat(np.arange(40), generator.integers(4, 20, 40))
        truth = generator.integers(2, size=40)[group]
        pred = truth ^ (generator.random(len(group)) < generator.choice([0.0, 0.9], 40, p=[2 / 3, 1 / 3])[group])
        rows = {"truth": truth, "pred": pred, "require": f"{metric}>=0.01", "delta": DELTA, "assume": "unordered"}
        return [check(**rows, group=own).claims[0].bound > 0.7 for own in (group, None)]

    misses(trial, 160)
