"""What `check` and `compare` are to do with those columns: the request, and any threshold."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from errbound.claims.costs import Costs, read_costs
from errbound.claims.metrics import (
    ABSOLUTE,
    COST,
    ERROR,
    FALSE_ALARM,
    METRICS,
    MISORDERED,
    MISS,
    USUAL_INSIDE,
    Metric,
    Requirement,
    base_name,
    find_metric,
)
from errbound.claims.request import Request, all_requirements, parse_requirements
from errbound.claims.scales import Scale
from errbound.claims.verdicts import checked_facts
from errbound.errors import InputError
from errbound.signoff.roles import CheckRoles, no_truth
from errbound.support.arguments import checked_count, checked_delta
from errbound.support.text import counted
from errbound.theorems.checks import checked_number, checked_rate

if TYPE_CHECKING:
    from errbound.storage.saved_check import SavedCheck

# A threshold, or the two ends of a band.
Cutoffs = float | tuple[float, float]


@dataclass(frozen=True)
class CheckJob:
    """What `check` is to do. `roles` is None when there are only counts.

    The request's limits are from 0 to 1, and the requirements as `asked` are on any scale. If it `saves`, the result
    keeps what a certificate needs. It may be a test of an earlier `certificate`.
    """

    roles: CheckRoles | None
    request: Request
    threshold: Cutoffs | None = None
    seed: int = 0
    asked: tuple[Requirement, ...] = ()
    saves: bool = False
    certificate: "SavedCheck | None" = None

    @property
    def is_only_ranking(self) -> bool:
        """Whether scores are judged by their order alone, with no threshold."""
        return self.threshold is None and all(each.metric.loss == MISORDERED for each in self.request.requirements)

    @property
    def counts_errors(self) -> bool:
        return not (self.is_only_ranking or (self.roles is not None and self.roles.lack_labels))

    @property
    def chooses_threshold(self) -> bool:
        return self.roles is not None and self.roles.is_cut and self.threshold is None and not self.is_only_ranking

    @property
    def chooses_tolerance(self) -> bool:
        """Whether a share must be inside, with nothing to say what that is."""
        if self.roles is None or self.roles.numbers is None or self.roles.numbers.has_intervals:
            return False
        return self.roles.units.tolerance is None and any(each.metric.loss.plain == ERROR for each in self.asked)

    @property
    def chooses(self) -> bool:
        return self.chooses_threshold or self.chooses_tolerance

    @property
    def sets_rows_aside(self) -> bool:
        """Whether some rows must plan the choice of a threshold, and so cannot judge it."""
        is_free = self.request.abstain is None and all(each.is_monotone for each in self.request.requirements)
        return self.chooses_threshold and not is_free


def make_job(
    roles: CheckRoles | None,
    *,
    max_error: float | None = None,
    require: object = (),
    n_tried: int | None = None,
    positive: str | None = None,
    prevalence: float | None = None,
    anytime: bool = False,
    costs: object = None,
    abstain: str | None = None,
    threshold: object = None,
    seed: int | None = 0,
    delta: float = 0.05,
    assume: object = (),
    certified: Sequence[Requirement] | None = None,
    saves: bool = False,
) -> CheckJob:
    """A saved model's `certified` claims are tested unless others are required. Such a model also has scores."""
    kind, prices = None if roles is None else roles.kind, read_costs(costs)
    if roles is not None:
        roles, positive = roles.with_right_grade(positive)
    scale = None if roles is None else roles.scale
    if scale is not None and max_error is not None:
        raise InputError("With --range, require the mean on that scale, as in --require 'score>=4' or 'loss<=2'.")
    requirements = all_requirements(
        max_error,
        parse_requirements(require, is_on_scale=scale is not None),
        error=_plain_metric(kind, scale),
        otherwise=_usual_requirement(roles, prices),
    )
    if certified and not parse_requirements(require, is_on_scale=scale is not None) and max_error is None:
        requirements = tuple(certified)
    wrong_way = "score" if kind == "loss" else "graded_loss" if scale else None
    if any(base_name(each.metric.name) == wrong_way for each in requirements):
        raise InputError(
            "With --correct a higher grade is better, so require its score. With --loss, require the loss."
        )
    if saves and (roles is None or certified is not None):
        raise InputError("--out saves the first sign-off of a model on a table, so not counts or a later check of one.")
    n_given = 1 if roles is None else len(roles.candidates)
    if n_tried is not None and checked_count(n_tried, "--tried", least=1) < n_given:
        raise InputError(
            f"--tried is {n_tried}, but there are {counted(n_given, 'candidate')} here. "
            "It counts every model that was tried, these included."
        )
    request = Request(
        requirements=requirements if roles is None else roles.units.from_0_to_1(requirements),
        delta=checked_delta(delta),
        positive=positive,
        prevalence=None if prevalence is None else checked_rate(prevalence, "--prevalence"),
        anytime=anytime,
        is_grouped=roles is not None and roles.group is not None,
        by=() if roles is None else roles.by_names,
        has_labels=kind in ("pred", "score"),
        has_losses=kind in ("loss", "correct"),
        is_numeric=kind == "number",
        has_scores=kind == "score"
        or (certified is not None and any(each.metric.loss == MISORDERED for each in requirements)),
        has_judge=roles is not None and roles.judge is not None,
        costs=prices,
        abstain=None if abstain is None else abstain.strip(),
        n_tried=int(n_tried or n_given),
        facts=(facts := checked_facts(assume)),
    )
    if roles is not None and roles.truth is None and kind == "pred" and (request.needs_labels or roles.confidence):
        raise no_truth(kind)
    has_confidence = roles is not None and roles.confidence is not None
    if has_confidence and request.abstain is None:
        raise InputError(
            "--confidence says which rows to pass on. Name their label with --abstain, as in --abstain human."
        )
    if seed and not (request.has_scores or has_confidence):
        raise InputError(
            "--seed picks the rows that plan a threshold or an AUC, and here there is neither. Leave it out."
        )
    seed = checked_count(secrets.randbits(64) if seed is None else seed, "The seed", most=2**64 - 1)
    if facts and roles is None:
        raise InputError("--assume settles a doubt about a table's rows, and counts raise none. Leave it out.")
    if "labelled-only" in facts and (request.has_judge or request.has_losses):
        raise InputError(
            f"--assume labelled-only cannot go with --{'judge' if request.has_judge else kind}, under which no row is "
            "left out for lack of a label."
        )
    job = CheckJob(roles, request, _checked_threshold(threshold, request, has_confidence), seed, requirements, saves)
    if job.chooses_tolerance:
        if request.has_contrasts or len([each for each in requirements if each.metric.loss == ERROR]) > 1:
            raise InputError("To find the least tolerance, require one share inside, and no gap. Or give --tolerance.")
        return replace(job, request=replace(request, is_walked=True))
    if not job.chooses_threshold:
        return job
    _refuse_to_choose(job)
    return replace(job, request=replace(request, is_walked=request.has_limits))


def _usual_requirement(roles: CheckRoles | None, costs: Costs | None) -> Requirement | None:
    """Say what is bounded when nothing is required, if that is not the error."""
    if roles is None or roles.numbers is None:
        return None if costs is None else Requirement(METRICS["cost"], None)
    if roles.numbers.has_intervals or roles.units.tolerance is not None:
        return Requirement(METRICS["inside"], None)
    return USUAL_INSIDE if roles.units.cap is None else Requirement(METRICS["mae"], None)


def _plain_metric(kind: str | None, scale: Scale | None) -> str:
    if scale is not None:
        return "graded_loss" if kind == "loss" else "score"
    return "loss" if kind == "loss" else "error"


def _checked_threshold(given: Any, request: Request, has_confidence: bool) -> Cutoffs | None:
    if given is None:
        return None
    if not (request.has_scores or has_confidence):
        raise InputError("--threshold cuts a column of scores. Name that with --score.")
    is_several = isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0
    # NumPy would overflow in comparing a narrow float with the limits.
    ends = [end.tolist() if hasattr(end, "tolist") else end for end in (given if is_several else [given])]
    ends = [checked_number(end, "--threshold", least=-1e299, most=1e299) for end in ends]
    if len(ends) != (1 if request.abstain is None or has_confidence else 2) or ends != sorted(ends):
        raise InputError(
            "Give one threshold or, with --score and --abstain, the low and the high end of a band, as in --threshold "
            "0.2 --threshold 0.7. Thresholds that were tried on these rows are paid for with --tried."
        )
    return ends[0] if len(ends) == 1 else (ends[0], ends[1])


def _refuse_to_choose(job: CheckJob) -> None:
    request = job.request
    if job.roles is not None and job.roles.confidence and not request.has_limits:
        raise InputError(
            "To find the least confidence, give a requirement, such as --max-error 5%, or give --threshold."
        )
    if request.abstain is not None and not request.has_limits:
        raise InputError(
            "To find a band, --abstain needs a requirement, such as --max-error 2%. Or give the band's two ends, "
            "with --threshold twice."
        )
    if request.has_judge:
        raise InputError("--judge cannot go with choosing a threshold: no theorem here covers that. Give --threshold.")
    if request.anytime and job.sets_rows_aside:
        raise InputError(
            "--anytime cannot go with this choice of a threshold: it sets rows aside, and they would change from look "
            "to look. Give --threshold, or require only recall and specificity."
        )


@dataclass(frozen=True)
class CompareJob:
    """The one requirement in `request` names the mistakes that are compared."""

    roles: CheckRoles
    request: Request
    margin: float | None

    @property
    def metric(self) -> Metric:
        return self.request.requirements[0].metric

    @property
    def unit_margin(self) -> float | None:
        """The margin as the theorems take it, where grades are from 0 to 1."""
        scale = self.roles.units.scale(self.metric.name)
        return (
            self.margin
            if scale is None or not self.margin
            else scale.to_unit(self.margin, upward=False, is_difference=True)
        )


def make_comparison(
    roles: CheckRoles,
    *,
    metric: str | None,
    positive: str | None,
    costs: object,
    margin: float | None,
    delta: float,
    assume: object = (),
) -> CompareJob:
    if roles.truth is None and roles.kind == "pred":
        raise no_truth(roles.kind)
    if len(roles.candidates) != 2:
        raise InputError(
            f"compare takes two models, and got {len(roles.candidates)}. Give --{roles.kind} twice, or use check for "
            "the best of many."
        )
    roles, positive = roles.with_right_grade(positive)
    prices, plain = read_costs(costs), METRICS["graded_loss" if roles.scale else _plain_metric(roles.kind, None)]
    asked = find_metric(str(metric)) if metric is not None else plain if prices is None else METRICS["cost"]
    by_loss = {ERROR: plain, MISS: METRICS["fnr"], FALSE_ALARM: METRICS["fpr"], COST: METRICS["cost"]}
    if roles.numbers is not None:
        by_loss = {ABSOLUTE: METRICS["mae"]} if roles.units.cap is not None else {}
        by_loss |= {ERROR: METRICS["outside"]} if roles.numbers.has_intervals or roles.units.tolerance else {}
        asked = next(iter(by_loss.values()), asked) if metric is None else asked
        if asked.loss not in by_loss:
            raise InputError(
                "Numbers are compared only by mae, which has no bound without --cap, or by the share inside a "
                "--tolerance or between --lower and --upper. Give one of those, and no other --metric."
            )
    if asked.loss not in by_loss:
        raise InputError(
            f"compare has no theorem for {asked.name}, which is no mean of a loss over rows that are the same for both "
            "models. Compare by error, recall, specificity, cost or a loss, or check each model by itself."
        )
    if prices is not None and asked.loss != COST:
        raise InputError(
            f"--cost plays no part in {asked.name}. Leave out --metric to compare by cost, or leave out --cost."
        )
    request = Request(
        requirements=(Requirement(by_loss[asked.loss], None),),
        delta=checked_delta(delta),
        positive=positive,
        is_grouped=roles.group is not None,
        by=roles.by_names,
        has_labels=roles.truth is not None,
        has_losses=bool(roles.losses),
        is_numeric=roles.numbers is not None,
        costs=prices,
        facts=checked_facts(assume),
    )
    if margin is not None:
        is_rate = prices is None and roles.units.scale(by_loss[asked.loss].name) is None
        margin = checked_rate(margin, "--margin", zero=True) if is_rate else checked_number(margin, "--margin")
    return CompareJob(roles, request, margin)
