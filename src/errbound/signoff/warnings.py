"""What a result assumes, and warnings about what it says. They change no number."""

from errbound.claims.assumptions import Assumption, declared
from errbound.claims.judging import pooled_warnings
from errbound.claims.metrics import ERROR, IN_UNITS, METRICS, ON_SCALE, base_name
from errbound.claims.questions import Evidence, request_assumptions
from errbound.claims.records import Baseline
from errbound.planning.results import delta_warnings
from errbound.signoff.job import CheckJob
from errbound.signoff.results import Candidate
from errbound.support.text import percent, quoted


def left_out(job: CheckJob, evidence: Evidence) -> int:
    """Count the rows that some claim leaves out for lack of a label. A threshold is chosen on labelled rows alone."""
    return evidence.n_unlabelled if job.request.needs_labels or job.chooses else 0


def assumptions(job: CheckJob, evidence: Evidence) -> tuple[Assumption, ...]:
    request, has_prevalence = job.request, job.request.prevalence is not None
    is_band = isinstance(job.threshold, tuple)
    applies: dict[Assumption, bool] = {
        "test-groups" if request.is_grouped else "test-classes" if has_prevalence else "test-rows": True,
        "exact-prevalence": has_prevalence,
        "models-fixed" if request.n_tried > 1 else "model-fixed": True,
        "band-fixed" if is_band else "threshold-fixed": job.threshold is not None,
        "one-check": job.chooses,
        "judge-fixed": request.has_judge,
        "trusted-at-random": request.has_judge,
        "every-look" if request.anytime else "groups-fixed" if request.is_grouped else "rows-fixed": True,
        **dict.fromkeys(request_assumptions(request, evidence), True),
        "labelled-rows": left_out(job, evidence) > 0,
    }
    return (*(each for each, is_needed in applies.items() if is_needed), *declared(request.facts))


def result_warnings(
    job: CheckJob, evidence: Evidence, best: Candidate, pooled_error: float | None, baseline: Baseline | None
) -> list[str]:
    request = job.request
    warnings = list(delta_warnings(request.delta))
    if job.request.n_tried > len(evidence.candidates):
        warnings.append(
            "The count of models tried covers only those that were all fixed in advance, and not tuning, prompt "
            "iteration or any model made after seeing results on these rows. Leave such a model out of --tried, and "
            "test it on fresh rows."
        )
    n_before = len(warnings)
    if pooled_error is None or best.observed_error is None or (request.is_walked and best.verdict != "pass"):
        return warnings
    if request.is_grouped and pooled_error > (best.error_upper or 1.5 * best.observed_error + 0.01):
        warnings.append(
            f"The error over pooled rows, about {percent(pooled_error)}, is far above the mean over groups, "
            f"{percent(best.observed_error)}. The bounds weight groups equally, and large groups fare worse."
        )
    if request.is_grouped:
        is_said = len(warnings) > n_before
        warnings += pooled_warnings(
            each
            for each in best.claims
            if base_name(each.metric) not in (*ON_SCALE, *IN_UNITS)
            if not (is_said and each.subgroup is None and METRICS[each.metric].loss == ERROR)
        )
    if best.error_upper is None or request.has_subgroups:
        return warnings
    if best.error_upper >= 1:
        warnings.append("The bound is vacuous: any model has an error of at most 100%.")
    elif baseline is not None and not request.is_grouped and best.error_upper >= baseline.error:
        warnings.append(
            f"The bound on error is no better than always guessing {quoted(baseline.label)}, which errs on about "
            f"{percent(baseline.error)}. If a rare class matters, use --require on its recall and precision."
        )
    return warnings
