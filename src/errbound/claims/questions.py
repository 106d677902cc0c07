"""From what is required to the single claims that it stands for, and the share of delta that each may spend.

Delta is cut first by what was fixed in advance: requirements and candidates. Only then is each piece cut by what was
read from the rows, so the number of classes or subgroups never changes the share of a claim about all the rows.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Protocol

from errbound.claims.assumptions import Assumption
from errbound.claims.contrasts import MOST_SUBGROUPS, Contrast
from errbound.claims.metrics import (
    EVERY_CLASS,
    FALSE_ALARM,
    METRICS,
    MISORDERED,
    MISS,
    Loss,
    Requirement,
)
from errbound.claims.rates import Method, Part, Quantity, Rate
from errbound.claims.records import Confusion
from errbound.claims.request import Request
from errbound.errors import InputError
from errbound.support.text import counted, listed, quoted
from errbound.tables.word_keys import word_key
from errbound.theorems.selection import SUBGROUPS_DISCOVERED, SUBGROUPS_SEEN, equal_log_share, srm_log_share

# By the candidate's position and the subgroup's name. A pair that has no rows is left out.
Rates = Mapping[tuple[int, str | None], Rate]

MOST_CLASSES = 1000


class Evidence(Protocol):
    """Counts of the candidates' mistakes. Labels and subgroups go by their usual spellings.

    `classes` has the rows of each true label, commonest first, and `usual_positive` is one such as 1 or yes. The
    subgroup None is all the rows, and `partitions` list the subgroups of each way to part them.
    `n_missing` counts each candidate's missing predictions.
    """

    candidates: Sequence[str | None]
    classes: Mapping[str, int]
    usual_positive: str | None
    n_unlabelled: int

    @property
    def partitions(self) -> Sequence[Sequence[str]]: ...

    @property
    def groups_span_subgroups(self) -> bool: ...

    @property
    def n_missing(self) -> Sequence[int]: ...

    def rates(self, loss: Loss, label: str | None, *, by_subgroup: bool = False, only: int | None = None) -> Rates:
        """Every candidate's rate of this mistake about this class. It is quicker to ask for `only` one's."""

    def find_label(self, word: str) -> str:
        """The true label that a user means by this word."""

    def confusion(self, candidate: int) -> tuple[Confusion, ...]:
        """The rows by true and predicted label, or nothing if there are too many such pairs."""


class BareRates:
    """The `Evidence` in one rate for each candidate, with no labels."""

    classes: Mapping[str, int] = {}
    usual_positive: str | None = None
    partitions: Sequence[Sequence[str]] = ()
    groups_span_subgroups = False
    n_unlabelled = 0

    def __init__(self, *rates: Rate) -> None:
        self._rates: Rates = {(place, None): rate for place, rate in enumerate(rates)}
        self.candidates: Sequence[str | None] = [None] * len(rates)
        self.n_missing: Sequence[int] = [0] * len(rates)

    def rates(self, loss: Loss, label: str | None, *, by_subgroup: bool = False, only: int | None = None) -> Rates:
        return self._rates

    def find_label(self, word: str) -> str:
        raise InputError("A count of errors has no labels. Give a table with --truth and --pred.")

    def confusion(self, candidate: int) -> tuple[Confusion, ...]:
        return ()


@dataclass(frozen=True)
class Question:
    """One claim to be made of every candidate. `log_share` is its part of delta, for all of them together."""

    requirement: Requirement
    label: str | None
    subgroup: str | None
    quantity: Quantity
    log_share: float


def choose_method(request: Request, evidence: Evidence) -> Method:
    return Method(
        delta=request.delta,
        anytime=request.anytime,
        is_grouped=request.is_grouped,
        has_losses=request.has_losses,
        leaves_one_out=evidence.groups_span_subgroups,
        has_prior=request.has_prior,
        has_judge=request.has_judge,
        largest_cost=1 if request.costs is None else request.costs.largest,
    )


def subgroup_theorem(request: Request, evidence: Evidence) -> str | None:
    if not request.has_subgroups:
        return None
    if request.anytime or evidence.groups_span_subgroups:
        return SUBGROUPS_DISCOVERED.id
    is_shared = not request.is_walked and not all(each.metric.loss.contrast for each in request.requirements)
    return SUBGROUPS_SEEN.id if is_shared else None


def request_assumptions(request: Request, evidence: Evidence) -> list[Assumption]:
    """List what claims about classes, subgroups and decided rows take for granted."""
    has_classes = request.prevalence is not None or any(
        each.metric.loss.about != "all rows" and each.metric.loss.needs_labels for each in request.requirements
    )
    applies: dict[Assumption, bool] = {
        "no-other-class": has_classes,
        "one-subgroup-each": request.is_grouped and request.has_subgroups and not evidence.groups_span_subgroups,
        "seen-subgroups": (request.is_walked and request.has_subgroups) or request.has_contrasts,
        "decided-groups": request.is_grouped and request.abstain is not None,
    }
    return [assumption for assumption, is_needed in applies.items() if is_needed]


def find_positive(request: Request, evidence: Evidence) -> str | None:
    positive = evidence.usual_positive if request.positive is None else evidence.find_label(request.positive)
    if request.prevalence is not None:
        if len(evidence.classes) != 2:
            raise InputError(
                f"--prevalence is for two classes, and the true labels are {listed(evidence.classes)}. "
                "Require recall, which needs no prevalence, or relabel the rows as one class and the rest."
            )
        if positive not in evidence.classes:
            raise InputError(f"Say with --positive which of {listed(evidence.classes)} has that prevalence.")
    return positive


def pose_questions(request: Request, evidence: Evidence, positive: str | None) -> list[Question]:
    labels = [(each, _labels(each, evidence, positive)) for each in request.requirements]
    # Error and accuracy, or two limits on one metric, rest on one bound, which is paid for once. A ratio's does not.
    n_bounds = len({(each.metric.loss, named, "ratio" in each.metric.name and each.limit) for each, named in labels})
    is_open_ended = subgroup_theorem(request, evidence) == SUBGROUPS_DISCOVERED.id
    # In a walk, a decision that breaks any one requirement must pass that one's test, so delta need not be shared.
    share_of = (lambda _: 0.0) if request.is_walked else equal_log_share
    shares: dict[str | None, float] = {
        subgroup: share_of(len(request.by)) + (srm_log_share if is_open_ended else share_of)(len(own))
        for own in evidence.partitions
        for subgroup in own
    } or {None: 0.0}
    if request.is_grouped and request.has_subgroups:
        # A group that spans subgroups counts fully in each, so the average group can be worse than in any of them.
        shares = {subgroup: share + equal_log_share(2) for subgroup, share in {None: 0.0, **shares}.items()}
    questions: dict[tuple[object, ...], Question] = {}
    for requirement, named in labels:
        log_share, loss = share_of(n_bounds) + share_of(len(named)), requirement.metric.loss
        for label in named:
            if loss.contrast:
                own = [
                    Question(requirement, label, None, quantity, log_share + share_of(len(request.by)))
                    for quantity in _contrasts(requirement, label, request, evidence)
                ]
            else:
                quantity = quantity_of(loss, label, request, evidence, positive)
                own = [
                    Question(
                        _within(requirement, subgroup), label, subgroup, quantity.within(subgroup), log_share + share
                    )
                    for subgroup, share in shares.items()
                ]
            for place, question in enumerate(own):
                questions.setdefault((requirement.metric.name, requirement.limit, label, place), question)
    return list(questions.values())


def _contrasts(requirement: Requirement, label: str | None, request: Request, evidence: Evidence) -> Iterator[Contrast]:
    loss = requirement.metric.loss
    for by, subgroups in zip(request.by, evidence.partitions, strict=True):
        if not 2 <= len(subgroups) <= MOST_SUBGROUPS:
            raise InputError(
                f"{requirement.metric.name} needs from 2 to {MOST_SUBGROUPS} subgroups, and {quoted(by)} has "
                f"{counted(len(subgroups), 'value')}. "
                + ("Add rows of another." if len(subgroups) < 2 else "Cut it into bands first.")
            )
        parts = tuple(Part(loss.plain, label, each) for each in subgroups)
        yield Contrast(loss, parts, by=by, required=requirement.limit or 1.0)


def _within(requirement: Requirement, subgroup: str | None) -> Requirement:
    if not (limits := dict(requirement.local_limits)):
        return requirement
    by_key = {name and word_key(name, "merge"): limit for name, limit in limits.items()}
    limit = limits.get(subgroup, by_key.get(subgroup and word_key(subgroup, "merge"), requirement.limit))
    return replace(requirement, limit=limit, local_limits=())


def objective_quantity(objective: Requirement, request: Request, evidence: Evidence, positive: str | None) -> Quantity:
    """Find the quantity that an objective stands for. One about every class is the mean over them."""
    loss, labels = objective.metric.loss, _labels(objective, evidence, positive)
    if len(labels) > 1:
        return quantity_of(replace(loss, about="every class"), None, request, evidence, positive)
    return quantity_of(loss, labels[0], request, evidence, positive)


def steering_quantity(request: Request, evidence: Evidence, positive: str | None) -> Quantity:
    """Find what picks a model's decision: the objective or, as the AUC is the same for them all, plain error."""
    is_ranking = request.objective.metric.loss == MISORDERED
    objective = Requirement(METRICS["error"], None) if is_ranking else request.objective
    return objective_quantity(objective, request, evidence, positive)


def quantity_of(loss: Loss, label: str | None, request: Request, evidence: Evidence, positive: str | None) -> Quantity:
    """How a kind of mistake, about this class if it needs one, follows from rates that can be counted."""
    if loss.about == "every class":
        of_one = replace(loss, about="one class")
        return Quantity(loss, tuple(Part(of_one, each) for each in _every_class(evidence, "A mean over classes")))
    if request.prevalence is None or loss.is_within_a_class:
        return Quantity(loss, (Part(loss, label),))
    label, prevalence = positive if label is None else label, Fraction(repr(request.prevalence))
    if label not in evidence.classes:
        raise InputError(f"{listed([str(label)])} has no prevalence: the classes are {listed(evidence.classes)}.")
    return Quantity(
        loss, (Part(MISS, label), Part(FALSE_ALARM, label)), prevalence if label == positive else 1 - prevalence
    )


def _labels(requirement: Requirement, evidence: Evidence, positive: str | None) -> tuple[str | None, ...]:
    name = requirement.metric.name
    if requirement.metric.loss.about != "one class":
        return (None,)
    if requirement.label not in (None, EVERY_CLASS):
        return (evidence.find_label(str(requirement.label)),)
    if requirement.label is None and positive is not None:
        return (positive,)
    if requirement.label is None and len(evidence.classes) <= 2:
        raise InputError(
            f"Which of {listed(evidence.classes)} is {name} about? Say so with --positive, "
            f"or write {name}[{EVERY_CLASS}] for every class."
        )
    return _every_class(evidence, f"{name} for every class")


def _every_class(evidence: Evidence, what: str) -> tuple[str, ...]:
    if not 2 <= len(evidence.classes) <= MOST_CLASSES:
        raise InputError(
            f"{what} needs from 2 to {MOST_CLASSES:,} classes, and the true labels are {listed(evidence.classes)}. "
            "Name the classes that matter, as in recall[LABEL], or require accuracy."
        )
    return tuple(sorted(evidence.classes))
