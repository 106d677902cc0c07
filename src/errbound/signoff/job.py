"""What `check` and `compare` are to do: which column plays which part, and the request."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from errbound.claims.costs import read_costs
from errbound.claims.metrics import (
    COST,
    ERROR,
    FALSE_ALARM,
    METRICS,
    MISORDERED,
    MISS,
    Metric,
    Requirement,
    find_metric,
)
from errbound.claims.request import Request, all_requirements, parse_requirements
from errbound.claims.verdicts import checked_facts
from errbound.errors import InputError
from errbound.support.arguments import checked_count, checked_delta
from errbound.support.text import counted, quoted
from errbound.tables.column_names import match_names
from errbound.tables.options import NaMeaning, checked_na
from errbound.theorems.checks import checked_number, checked_rate

# What the candidates' columns hold, by the flag that names them.
CandidateKind = Literal["pred", "score", "loss", "correct"]
# A threshold, or the two ends of a band.
Cutoffs = float | tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class CheckRoles:
    """The `candidates` hold predictions or scores or, where there is no `truth`, how wrong or right each row is.

    `classes` are labels that are known to exist, whether or not these rows have them, and so are `subgroups`.
    """

    truth: str | None
    candidates: tuple[str, ...]
    kind: CandidateKind = "pred"
    by: str | None = None
    group: str | None = None
    id: str | None = None
    judge: str | None = None
    spelling: Literal["merge", "keep"] | None = None
    na: NaMeaning | None = None
    classes: tuple[str, ...] = ()
    subgroups: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        names = (self.truth, *self.candidates, self.by, self.group, self.id, self.judge)
        return list(dict.fromkeys(name for name in names if name is not None))

    def as_named_in(self, present: Sequence[str], taken: Iterable[str]) -> "CheckRoles":
        """With the names that the table has, where they differ only as `match_names` allows."""
        own: dict[Any, Any] = match_names(self.columns, present, taken)
        return replace(
            self, **{part: own.get(name := getattr(self, part), name) for part in ("truth", "by", "group", "id")}
        )

    @property
    def numeric(self) -> tuple[str, ...]:
        return () if self.kind == "pred" else self.candidates

    @property
    def losses(self) -> tuple[str, ...]:
        return self.candidates if self.kind in ("loss", "correct") else ()

    @property
    def of_predictions(self) -> "CheckRoles":
        """The columns in a separate table of predictions."""
        return CheckRoles(truth=None, candidates=self.candidates, kind=self.kind, id=self.id)


def make_roles(
    *,
    truth: str | None,
    candidates: Mapping[CandidateKind, Sequence[str] | None],
    by: str | None = None,
    group: str | None = None,
    id: str | None = None,
    judge: str | None = None,
    spelling: Literal["merge", "keep"] | None = None,
    na: NaMeaning | None = None,
    are_elsewhere: bool = False,
) -> CheckRoles:
    """With `are_elsewhere`, the candidates are in a table of their own, and so may share a name with any column."""
    given = {kind: tuple(names) for kind, names in candidates.items() if names}
    kind, names = next(reversed(given.items()), ("pred", ()))
    if kind in ("loss", "correct") and ("pred" in given or truth is not None or judge is not None):
        raise InputError(f"--{kind} takes the place of --truth and --{'judge' if judge else 'pred'}. Give it, or them.")
    if len(given) > 1:
        raise InputError(f"Give the models in one way: with --{' or with --'.join(given)}, not both.")
    if kind in ("pred", "score") and (truth is None or not names):
        raise InputError(
            f"Give the true labels with --truth, and the model's {'scores' if kind == 'score' else 'predictions'} "
            f"with --{kind}."
        )
    if spelling not in (None, "merge", "keep"):
        raise InputError(f"--spelling takes merge or keep, got {spelling!r}.")
    if are_elsewhere and id is None:
        raise InputError("--predictions needs --id, to name the column of IDs by which the two tables are joined.")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"Column {quoted(name)} is given {count} times. Name each model once.")
    own = () if are_elsewhere else names
    if truth in own:
        raise InputError(f"Column {quoted(str(truth))} is both --truth and --{kind}. Name the model's own column.")
    if kind == "score" and (shared := next((name for name in (by, judge) if name in own), None)):
        raise InputError(
            f"Column {quoted(shared)} is both --score and --{'by' if shared == by else 'judge'}. Its scores are turned "
            "into labels, so give the other part a column of its own."
        )
    if judge is not None and judge == truth:
        raise InputError(f"Column {quoted(judge)} is both --truth and --judge. --truth holds the trusted labels alone.")
    if group is not None and group in (truth, by, *own):
        raise InputError(
            f"Column {quoted(group)} is --group and has another part too. --group names what was sampled, "
            "such as a patient; --by names the subgroups that each need a bound, such as a region."
        )
    return CheckRoles(
        truth=truth,
        candidates=names,
        kind=kind,
        by=by,
        group=group,
        id=id,
        judge=judge,
        spelling=spelling,
        na=checked_na(na),
    )


@dataclass(frozen=True)
class CheckJob:
    """What `check` is to do. `roles` is None when there are only counts."""

    roles: CheckRoles | None
    request: Request
    threshold: Cutoffs | None = None
    seed: int = 0

    @property
    def is_only_ranking(self) -> bool:
        """Whether scores are judged by their order alone, with no threshold."""
        return self.threshold is None and all(each.metric.loss == MISORDERED for each in self.request.requirements)

    @property
    def chooses_threshold(self) -> bool:
        return (
            self.roles is not None
            and self.roles.kind == "score"
            and self.threshold is None
            and not self.is_only_ranking
        )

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
) -> CheckJob:
    """A saved model's `certified` claims are tested unless others are required. Such a model also has scores."""
    kind, prices = None if roles is None else roles.kind, read_costs(costs)
    requirements = all_requirements(
        max_error,
        parse_requirements(require),
        error="loss" if kind == "loss" else "error",
        otherwise=None if prices is None else Requirement(METRICS["cost"], None),
    )
    if certified and requirements[0].limit is None:
        requirements = tuple(certified)
    n_given = 1 if roles is None else len(roles.candidates)
    if n_tried is not None and checked_count(n_tried, "--tried", least=1) < n_given:
        raise InputError(
            f"--tried is {n_tried}, but there are {counted(n_given, 'candidate')} here. "
            "It counts every model that was tried, these included."
        )
    request = Request(
        requirements=requirements,
        delta=checked_delta(delta),
        positive=positive,
        prevalence=None if prevalence is None else checked_rate(prevalence, "--prevalence"),
        anytime=anytime,
        is_grouped=roles is not None and roles.group is not None,
        has_subgroups=roles is not None and roles.by is not None,
        has_labels=kind in ("pred", "score"),
        has_losses=kind in ("loss", "correct"),
        has_scores=kind == "score"
        or (certified is not None and any(each.metric.loss == MISORDERED for each in requirements)),
        has_judge=roles is not None and roles.judge is not None,
        costs=prices,
        abstain=None if abstain is None else abstain.strip(),
        n_tried=int(n_tried or n_given),
        facts=(facts := checked_facts(assume)),
    )
    if seed and not request.has_scores:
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
    cutoffs = _checked_threshold(threshold, request)
    job = CheckJob(roles, request, cutoffs, seed)
    if not job.chooses_threshold:
        return job
    _refuse_to_choose(job)
    return replace(job, request=replace(request, is_walked=request.has_limits))


def _checked_threshold(given: Any, request: Request) -> Cutoffs | None:
    if given is None:
        return None
    if not request.has_scores:
        raise InputError("--threshold cuts a column of scores. Name that with --score.")
    is_several = isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0
    # NumPy would overflow in comparing a narrow float with the limits.
    ends = [end.tolist() if hasattr(end, "tolist") else end for end in (given if is_several else [given])]
    ends = [checked_number(end, "--threshold", least=-1e299, most=1e299) for end in ends]
    if len(ends) != (1 if request.abstain is None else 2) or ends != sorted(ends):
        raise InputError(
            "Give one threshold or, with --abstain, the low and the high end of a band, as in --threshold 0.2 "
            "--threshold 0.7. Thresholds that were tried on these rows are paid for with --tried."
        )
    return ends[0] if len(ends) == 1 else (ends[0], ends[1])


def _refuse_to_choose(job: CheckJob) -> None:
    request = job.request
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
    if len(roles.candidates) != 2:
        raise InputError(
            f"compare takes two models, and got {len(roles.candidates)}. Give --{roles.kind} twice, or use check for "
            "the best of many."
        )
    prices, plain = read_costs(costs), METRICS["loss" if roles.kind == "loss" else "error"]
    asked = find_metric(str(metric)) if metric is not None else plain if prices is None else METRICS["cost"]
    by_loss = {ERROR: plain, MISS: METRICS["fnr"], FALSE_ALARM: METRICS["fpr"], COST: METRICS["cost"]}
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
        has_labels=roles.truth is not None,
        has_losses=roles.truth is None,
        costs=prices,
        facts=checked_facts(assume),
    )
    if margin is not None:
        margin = checked_rate(margin, "--margin", zero=True) if prices is None else checked_number(margin, "--margin")
    return CompareJob(roles, request, margin)
