import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from errbound import bound, plan
from errbound.theorems import necessary_rows

classes = st.one_of(
    st.fixed_dictionaries({"class_size": st.integers(1, 10**40)}),
    st.fixed_dictionaries({"bits": st.floats(0, 1e6)}),
    st.fixed_dictionaries({"vc_dim": st.integers(0, 2000)}),
)
deltas = st.sampled_from([0.2, 0.05, 0.01, 1e-30])


@settings(max_examples=40)
@given(classes, st.floats(0.001, 0.9), st.integers(0, 3), deltas)
def test_bound_meets_the_target_at_the_planned_size(model_class, target, k, delta):
    result = plan(max_error=target, allowed_errors=k, delta=delta, **model_class)
    checked = bound(n_errors=k, n_rows=result.n_rows, delta=delta, **model_class)
    assert checked.theorem == result.theorem
    assert checked.error_upper <= target
    assert all(low.n_rows <= high.n_rows for low in result.necessary for high in result.theorems)


@settings(max_examples=25)
@given(classes, st.floats(0.002, 0.4), deltas)
def test_bound_stays_within_the_planned_gap(model_class, gap, delta):
    result = plan(gap=gap, delta=delta, **model_class)
    assert {each.side for each in result.theorems if each.theorem == result.theorem} == {"two-sided"}
    k = result.n_rows // 3
    checked = bound(n_errors=k, n_rows=result.n_rows, delta=delta, theorem=result.theorem, **model_class)
    assert checked.error_upper <= k / result.n_rows + gap + 1e-13
    assert all(low.n_rows <= high.n_rows for low in result.necessary for high in result.theorems)


def test_a_gap_needs_only_what_twice_that_excess_needs():
    by_gap, by_excess = plan(gap=0.005, vc_dim=10_000, delta=0.01), plan(excess=0.01, vc_dim=10_000, delta=0.01)
    assert (by_gap.n_rows, by_gap.necessary) == (by_excess.n_rows, by_excess.necessary)
    assert max(each.n_rows for each in by_gap.necessary) == necessary_rows(vc_lower=10_000, excess=0.01, delta=0.01)


def test_a_single_model_has_no_necessary_size():
    assert plan(gap=0.01, class_size=1).necessary == ()


def test_the_headline_ignores_which_result_is_smallest():
    result = bound(n_errors=0, n_rows=10**6, vc_dim=2, delta=1e-300)
    assert result.theorem == "vc-hypergeometric/1"
    assert min(each.error_upper for each in result.theorems) < result.error_upper


def test_numpy_integers_do_not_wrap():
    result = bound(n_errors=np.int32(500), n_rows=np.int32(2 * 10**9), vc_dim=np.int8(50))
    assert result == bound(n_errors=500, n_rows=2 * 10**9, vc_dim=50)


def test_results_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        plan(max_error=0.1, vc_dim=3).n_rows = 30
