"""Results whose verdict is void. Each is made afresh from a few counts, so that no bound can be left in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from errbound.claims.assumptions import declarations
from errbound.signoff.job import CheckJob, CompareJob
from errbound.signoff.results import Candidate, Check, Comparison

_COUNTS = ("n_rows", "n_errors", "n_groups", "n_missing", "n_unlabelled")


def void_check(job: CheckJob, causes: Sequence[str], n_rows: int, counted: Check | None = None) -> Check:
    """Until the rows have been `counted`, `n_rows` is all that is known of them."""
    assert job.roles is not None
    nothing: dict[str, Any] = {"error_upper": None, "observed_error": None, "n_errors": None}
    result = Check(
        verdict="void",
        **nothing,
        delta=job.request.delta,
        n_rows=n_rows,
        claims=(),
        best=None,
        n_tried=job.request.n_tried,
        candidates=tuple(
            Candidate(name=name, verdict="void", **nothing, n_missing=0, claims=()) for name in job.roles.candidates
        ),
        luck=None,
        next_test=None,
        estimates=(),
        baseline=None,
        confusion=(),
        positive=job.request.positive,
        prevalence=job.request.prevalence,
        anytime=job.request.anytime,
        n_groups=None,
        pooled_error=None,
        n_missing=0,
        n_unlabelled=0,
        leakage=None,
        theorems=(),
        assumes=declarations(job.request.facts),
        void_if=tuple(causes),
        warnings=(),
    )
    return replace(result, **{name: getattr(counted, name) for name in _COUNTS if counted is not None})


def void_comparison(
    job: CompareJob, causes: Sequence[str], n_rows: int, counted: Comparison | None = None
) -> Comparison:
    first, second = job.roles.candidates
    result = Comparison(
        difference_lower=None,
        difference_upper=None,
        better=None,
        verdict="void",
        margin=job.margin,
        delta=job.request.delta,
        names=(first, second),
        observed_difference=None,
        n_rows=n_rows,
        n_errors=None,
        n_both_wrong=None,
        n_groups=None,
        n_missing=(0, 0),
        n_unlabelled=0,
        n_fresh_rows=None,
        baseline=None,
        confusion=((), ()),
        theorems=(),
        assumes=declarations(job.request.facts),
        void_if=tuple(causes),
        warnings=(),
        metric=job.metric.name,
    )
    return replace(result, **{name: getattr(counted, name) for name in _COUNTS if counted is not None})
