import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from errbound import bound, plan
from errbound.planning import holdout
from errbound.theorems import holdout_error_upper


def pass_chances(max_error, expect, delta, most):
    """By SciPy, at every size up to `most`."""
    n = np.arange(most + 1)
    return binom.cdf(binom.ppf(delta, n, max_error) - 1, n, expect)


def test_the_usual_plan():
    result = plan(max_error=0.05, expect=0.03, power=0.8)
    assert (result.n_rows, result.allowed_errors, result.stable_from, result.zero_error_rows) == (601, 21, 694, 59)
    assert result.zero_error_pass_chance == pytest.approx(0.166, abs=5e-4)
    assert result.warnings == ()


def test_recall_on_a_rare_class():
    result = plan(max_error=0.1, expect=0.05, prevalence=0.02)
    assert (result.n_positives, result.allowed_errors, result.n_rows) == (179, 11, 10_067)


def test_the_zero_error_plan_warns():
    result = plan(max_error=0.01)
    assert (result.n_rows, result.allowed_errors) == (299, 0)
    assert "22.34%" in result.warnings[0]


def test_a_fixed_allowance_reports_its_chance():
    result = plan(max_error=0.01, allowed_errors=5, expect=0.004)
    assert (result.n_rows, result.power) == (1049, None)
    assert result.pass_chance == pytest.approx(binom.cdf(5, 1049, 0.004))


@settings(max_examples=60)
@given(
    st.floats(0.021, 0.91),
    st.sampled_from([0, 1e-9, 0.013, 0.21, 0.49, 0.73]),
    st.sampled_from([0.011, 0.51, 0.801, 0.991, 0.99999]),
    st.sampled_from([0.61, 0.0501, 1.1e-5]),
)
def test_sizes_agree_with_a_full_scan(max_error, share, wanted, delta):
    result = plan(max_error=max_error, expect=share * max_error, power=wanted, delta=delta)
    enough = pass_chances(max_error, share * max_error, delta, 2 * result.stable_from + 50) >= wanted
    assert result.n_rows == np.flatnonzero(enough)[0]
    assert result.stable_from == np.flatnonzero(~enough)[-1] + 1
    assert result.pass_chance >= wanted


def test_sizes_stay_safe_when_the_walk_is_skipped(monkeypatch):
    exact = plan(max_error=0.1, expect=0.09)
    monkeypatch.setattr(holdout, "MOST_ERRORS_WALKED", 0)
    rough = plan(max_error=0.1, expect=0.09)
    chances = pass_chances(0.1, 0.09, 0.05, 2 * rough.stable_from)
    assert chances[rough.n_rows] >= 0.8 <= chances[rough.stable_from :].min()
    assert exact.n_rows <= rough.n_rows <= rough.stable_from <= 1.1 * exact.stable_from


@given(st.floats(1e-4, 0.5), st.integers(1, 10**6))
@settings(max_examples=25)
def test_the_allowance_is_the_most_that_passes(max_error, n_tried):
    result = plan(max_error=max_error, expect=max_error / 3, n_tried=n_tried)
    at, past = (
        bound(n_errors=result.allowed_errors + extra, n_rows=result.n_rows, class_size=n_tried) for extra in (0, 1)
    )
    assert at.error_upper <= max_error < past.error_upper


def test_a_tiny_share_of_delta():
    result = plan(max_error=0.05, expect=0.03, n_tried=2**3000)
    log_share = -3000 * math.log(2)
    assert holdout_error_upper(n_errors=result.allowed_errors, n_rows=result.n_rows, log_share=log_share) <= 0.05
    assert plan(max_error=0.05, delta=0.05 / 7).n_rows == plan(max_error=0.05, n_tried=7).n_rows
