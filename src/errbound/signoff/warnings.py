"""What a result assumes, and warnings about what it says. They change no number."""

from errbound.claims.assumptions import declarations, in_words
from errbound.claims.judging import pooled_warnings
from errbound.claims.metrics import ERROR, METRICS
from errbound.claims.questions import Evidence, request_assumptions
from errbound.claims.records import Baseline
from errbound.planning.results import delta_warnings
from errbound.signoff.job import CheckJob
from errbound.signoff.results import Candidate
from errbound.support.text import percent, quoted
from errbound.theorems.decisions import JUDGE_FIXED, TRUSTED_AT_RANDOM
from errbound.theorems.statement import INDEPENDENT_ROWS, MODEL_FIXED, ROWS_FIXED

INDEPENDENT_GROUPS = "the groups are independent draws like future groups, and each counts equally"
LABELLED_ROWS = "only rows that get a label are of interest"


def assumptions(job: CheckJob, evidence: Evidence) -> tuple[str, ...]:
    request = job.request
    assumes = [INDEPENDENT_GROUPS if request.is_grouped else INDEPENDENT_ROWS]
    if request.prevalence is not None:
        assumes = ["within each class, the rows are independent draws like future ones", "the prevalence is exact"]
    when = "the first row was seen" if request.anytime else "the rows were seen"
    if job.request.n_tried > 1:
        assumes.append(f"all {job.request.n_tried:,} models were fixed before {when}, with no tuning on these rows")
    else:
        assumes.append(f"the model was fixed before {when}" if request.anytime else MODEL_FIXED)
    if job.threshold is not None:
        assumes.append(f"the {'band' if request.abstain else 'threshold'} was fixed before {when}")
    if job.chooses_threshold:
        assumes.append("this is your one run, not the best of several requirements or seeds")
    if request.has_judge:
        assumes += [JUDGE_FIXED, TRUSTED_AT_RANDOM]
    if request.anytime:
        assumes.append("each look has the same options, and all the rows so far")
    else:
        assumes.append("the number of groups was fixed in advance" if request.is_grouped else ROWS_FIXED)
    assumes += in_words(request_assumptions(request, evidence), evidence.classes)
    if evidence.n_unlabelled:
        assumes.append(LABELLED_ROWS)
    return (*assumes, *declarations(job.request.facts))


def result_warnings(
    job: CheckJob, evidence: Evidence, best: Candidate, pooled_error: float | None, baseline: Baseline | None
) -> list[str]:
    request = job.request
    warnings = list(delta_warnings(request.delta))
    if job.request.n_tried > len(evidence.candidates):
        warnings.append(
            "--tried covers only models that were all fixed in advance. It does not cover tuning, prompt iteration "
            "or any model made after seeing results on these rows: test such a model on fresh rows."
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
