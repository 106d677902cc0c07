"""One engine: `fit` is `check` with a prior, and a new metric is one line of data."""

import numpy as np
import pytest
from samples import fitted, loans
from scipy.stats import beta

from errbound import check
from errbound.tables.split import leading_positions
from errbound.tables.table import Table


@pytest.mark.parametrize("group", [None, "family"])
def test_fit_claims_what_check_would_at_the_model_s_share_of_delta(group):
    draws = np.arange(400) // (1 if group is None else 3)
    frame = loans().with_columns(**({} if group is None else {group: draws}))
    record = fitted(frame, group=group, models="tree")
    judged = frame.filter(
        ~np.isin(draws, leading_positions(record.split.ordering_seed, draws[-1] + 1, record.split.n_proposal))
    )
    predicted = np.array(record.labels)[record.label(record.parse(Table(judged)))]
    (ours,) = record.certificate.claims
    result = check(judged, truth="repaid", pred=predicted, group=group, delta=0.05 * np.exp(ours.log_share))
    (theirs,) = result.claims
    assert ours.bound == pytest.approx(theirs.bound, rel=1e-12)
    assert (ours.n_rows, ours.n_errors, ours.n_groups, ours.observed) == (
        theirs.n_rows,
        theirs.n_errors,
        theirs.n_groups,
        theirs.observed,
    )
    assert record.confusion == result.confusion


@pytest.fixture
def f1():
    """The example of docs/architecture.md."""
    counts = [180, 20, 49, 751]
    return {"truth": np.repeat([1, 1, 0, 0], counts), "pred": np.repeat([1, 0, 1, 0], counts)}


def test_a_new_metric_gets_its_bound_its_verdicts_and_its_advice(f1):
    results = [check(**f1, require=f"f1>={limit}") for limit in (0.8, 0.82, 0.9)]
    jaccard = beta.ppf(0.05, 180, 70)
    assert results[0].claims[0].bound == pytest.approx(2 * jaccard / (1 + jaccard)) == pytest.approx(0.804106249)
    assert results[0].claims[0].observed == 360 / 429
    assert [each.verdict for each in results] == ["pass", "not_shown", "fail"]
    assert results[1].next_test.n_rows > 1000


def test_it_combines_with_every_option_that_has_a_theorem(f1):
    assert len(check(**f1, require="f1[*]>=0.7", by=np.arange(1000) % 2, anytime=True).claims) == 4
    rare = check(**f1, require="f1>=0.1", prevalence=0.02).claims[0]
    assert rare.bound < rare.observed == pytest.approx(2 * 0.018 / (2 * 0.018 + 0.002 + 0.98 * 49 / 800))
    alone = check(**f1, require="f1>=0.7", group=np.arange(1000)).claims[0]
    assert alone.bound == pytest.approx(0.804106249, abs=2e-6)
