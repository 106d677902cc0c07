"""From what is required to the single claims that it stands for, and the share of delta that each may spend.

Delta is cut first by what was fixed in advance: requirements and candidates. Only then is each piece cut by what was
read from the rows, so the number of classes or subgroups never changes the share of a claim about all the rows.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Protocol

from errbound.claims.assumptions import Assumption
from errbound.claims.costs import Costs
from errbound.claims.metrics import (
    COST,
    ERROR,
    EVERY_CLASS,
    FALSE_ALARM,
    METRICS,
    MISORDERED,
    MISS,
    UNDECIDED,
    Mistake,
    Requirement,
    parse_requirement,
)
from errbound.claims.rates import Method, Quantity, Rate
from errbound.claims.records import Confusion
from errbound.claims.verdicts import Fact
from errbound.errors import InputError
from errbound.tables.word_keys import word_key
from errbound.text import listed
from errbound.theorems.checks import checked_rate
from errbound.theorems.selection import SUBGROUPS_DISCOVERED, SUBGROUPS_SEEN, equal_log_share, srm_log_share

# By the candidate's position and the subgroup's name. A pair that has no rows is left out.
Rates = Mapping[tuple[int, str | None], Rate]

MOST_CLASSES = 1000


class Evidence(Protocol):
    """Counts of the candidates' mistakes. Labels and subgroups go by their usual spellings.

    `classes` has the rows of each true label, commonest first, and `usual_positive` is one such as 1 or yes. The
    subgroup None is all the rows. `n_missing` counts each candidate's missing predictions.
    """

    candidates: Sequence[str | None]
    classes: Mapping[str, int]
    usual_positive: str | None
    n_unlabelled: int

    @property
    def subgroups(self) -> Sequence[str | None]: ...

    @property
    def groups_span_subgroups(self) -> bool: ...

    @property
    def n_missing(self) -> Sequence[int]: ...

    def rates(
        self, mistake: Mistake, label: str | None, *, by_subgroup: bool = False, only: int | None = None
    ) -> Rates:
        """Every candidate's rate of this mistake about this class. It is quicker to ask for `only` one's."""

    def find_label(self, word: str) -> str:
        """The true label that a user means by this word."""

    def confusion(self, candidate: int) -> tuple[Confusion, ...]:
        """The rows by true and predicted label, or nothing if there are too many such pairs."""


def read_requirements(
    max_error: float | None, require: object, *, error: str = "error", otherwise: Requirement | None = None
) -> tuple[Requirement, ...]:
    """`error` names the metric that `max_error` limits. With no requirement, that is bounded, or else `otherwise`."""
    texts = [require] if isinstance(require, str) or not isinstance(require, Iterable) else require
    requirements = [parse_requirement(text) for text in texts]
    if max_error is not None:
        requirements.insert(0, Requirement(METRICS[error], checked_rate(max_error, "--max-error")))
    return tuple(dict.fromkeys(requirements)) or (otherwise or Requirement(METRICS[error], None),)


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The requirements and the kind of sample. Terms for which there is no theorem cannot be made.

    In place of labels there may be losses, or only a count of errors. Rows that are predicted as `abstain` are not
    decided. With `is_walked`, a decision is being chosen that must meet all the requirements. `n_tried` counts the
    candidates that get equal shares of delta, given or not. The `facts` were declared with --assume.
    """

    requirements: tuple[Requirement, ...]
    delta: float
    positive: str | None = None
    prevalence: float | None = None
    anytime: bool = False
    is_grouped: bool = False
    has_subgroups: bool = False
    has_labels: bool = True
    has_losses: bool = False
    has_prior: bool = False
    has_scores: bool = False
    has_judge: bool = False
    is_walked: bool = False
    costs: Costs | None = None
    abstain: str | None = None
    named_objective: Requirement | None = None
    n_tried: int = 1
    facts: tuple[Fact, ...] = ()

    def __post_init__(self) -> None:
        _refuse_without_input(self)
        _refuse_without_theorem(self)

    def asks_for(self, mistake: Mistake) -> bool:
        return any(each.metric.mistake == mistake for each in self.requirements)

    @property
    def has_limits(self) -> bool:
        return self.requirements[0].limit is not None

    @property
    def wants_least_error(self) -> bool:
        """Whether nothing is asked but the least error over all the rows."""
        return self.objective.metric.name == "error" and not (self.has_limits or self.has_subgroups or self.costs)

    @property
    def objective(self) -> Requirement:
        """What to make as good as it can be, among the decisions that meet the requirements."""
        if self.named_objective is not None:
            return self.named_objective
        if self.abstain is not None and not self.asks_for(UNDECIDED):
            return Requirement(METRICS["coverage"], None)
        if self.costs is not None:
            return Requirement(METRICS["cost"], None)
        for floors, objective in ((("recall", "npv"), "fpr"), (("precision", "specificity"), "recall")):
            mistakes = [METRICS[name].mistake for name in floors]
            labels = {each.label for each in self.requirements if each.metric.mistake in mistakes}
            # With floors for several classes, no one class is the positive one.
            if len(labels) == 1 and EVERY_CLASS not in labels:
                return Requirement(METRICS[objective], None, labels.pop())
            if labels:
                break
        return Requirement(METRICS["error"], None)


def _refuse_without_input(terms: Terms) -> None:
    for mistake, is_given, message in (
        (COST, terms.costs is not None, "the cost needs the costs. Give them with --cost, as in --cost bad=10."),
        (UNDECIDED, terms.abstain is not None, 'coverage needs the label that means "not decided". Give --abstain.'),
        (MISORDERED, terms.has_scores, "the AUC needs scores, and not labels. Name their column with --score."),
    ):
        if terms.asks_for(mistake) and not is_given:
            raise InputError(f"A requirement on {message}")
    if terms.abstain is not None and (not terms.abstain.strip() or terms.asks_for(MISORDERED)):
        raise InputError(
            "auc cannot go with --abstain: it ranks all the rows, decided or not. Check it separately."
            if terms.abstain.strip()
            else '--abstain needs a word that means "not decided", such as review. An empty cell is a missing '
            "prediction."
        )
    if not terms.has_losses and any(each.metric.name == "loss" for each in terms.requirements):
        raise InputError("A requirement on the loss needs a column of losses. Name it with --loss.")
    if terms.has_labels:
        return
    needs = [each.metric.name for each in terms.requirements if each.metric.mistake != ERROR]
    given = {
        "--prevalence": terms.prevalence,
        "--positive": terms.positive,
        "--cost": terms.costs,
        "--abstain": terms.abstain,
    }
    needs += [flag for flag, value in given.items() if value is not None]
    if needs:
        source = "A loss" if terms.has_losses else "A count of errors"
        raise InputError(
            f"{source} does not say which class each row is in, and {needs[0]} needs that. "
            "Give a table with --truth and --pred."
        )


def _refuse_without_theorem(terms: Terms) -> None:
    if terms.anytime and terms.is_grouped:
        raise InputError(
            "--anytime cannot go with --group: a group that gains rows changes a draw that was already counted. "
            "Fix the number of groups in advance, or keep only the first row of each."
        )
    if terms.prevalence is not None and terms.has_subgroups:
        raise InputError(
            "--prevalence cannot go with --by: each subgroup has a prevalence of its own. Check each one separately, "
            "or require recall and specificity, which need no prevalence."
        )
    if terms.prevalence is not None and terms.is_grouped:
        raise InputError(
            "--prevalence cannot go with --group: it is a share of rows, and the bounds weight groups equally. "
            "Require recall and specificity, which need no prevalence."
        )
    for flag, is_given in (("--cost", terms.costs is not None), ("--abstain", terms.abstain is not None)):
        if is_given and terms.prevalence is not None:
            raise InputError(
                f"--prevalence cannot go with {flag}: no theorem here reweights that to another mix of classes. "
                "Test on rows with the real mix, or leave it out and require recall and specificity."
            )
    if terms.has_judge:
        _refuse_beside_judge(terms)
    if terms.asks_for(MISORDERED) and (terms.is_grouped or terms.anytime):
        raise InputError(
            f"auc cannot go with {'--anytime' if terms.anytime else '--group'}: its bound pairs off a fixed number of "
            "independent rows. Require recall and specificity instead."
        )
    for each in terms.requirements:
        mistake = each.metric.mistake
        if terms.prevalence is not None and mistake.about == "every class" and not mistake.is_within_a_class:
            raise InputError(f"{each.metric.name} cannot go with --prevalence. Require it of each class by name.")
        if terms.is_grouped and mistake.follows_predictions:
            raise InputError(
                f"{each.metric.name} cannot go with --group: it pools rows over groups of any size, and one large "
                "group that the sample missed could swamp it. Require recall and specificity instead."
            )


def _refuse_beside_judge(terms: Terms) -> None:
    others = {
        "--group": terms.is_grouped,
        "--anytime": terms.anytime,
        "--prevalence": terms.prevalence is not None,
        "--cost": terms.costs is not None,
        "--abstain": terms.abstain is not None,
        **{each.metric.name: each.metric.mistake != ERROR for each in terms.requirements},
    }
    if other := next((name for name, is_given in others.items() if is_given), None):
        raise InputError(
            f"--judge cannot go with {other}: its theorem is about the plain error, on a fixed number of independent "
            "rows. Leave --judge out, and the rows with a trusted label are used alone."
        )


@dataclass(frozen=True)
class Question:
    """`log_share` is this question's part of delta, for all the candidates together."""

    requirement: Requirement
    label: str | None
    subgroup: str | None
    quantity: Quantity
    log_share: float


def choose_method(terms: Terms, evidence: Evidence) -> Method:
    return Method(
        delta=terms.delta,
        anytime=terms.anytime,
        is_grouped=terms.is_grouped,
        has_losses=terms.has_losses,
        leaves_one_out=evidence.groups_span_subgroups,
        has_prior=terms.has_prior,
        has_judge=terms.has_judge,
        largest_cost=1 if terms.costs is None else terms.costs.largest,
    )


def subgroup_theorem(terms: Terms, evidence: Evidence) -> str | None:
    if not terms.has_subgroups:
        return None
    if terms.anytime or evidence.groups_span_subgroups:
        return SUBGROUPS_DISCOVERED.id
    return None if terms.is_walked else SUBGROUPS_SEEN.id


def request_assumptions(terms: Terms, evidence: Evidence) -> list[Assumption]:
    """List what claims about classes, subgroups and decided rows take for granted."""
    has_classes = terms.prevalence is not None or any(
        each.metric.mistake.about != "all rows" for each in terms.requirements
    )
    applies: dict[Assumption, bool] = {
        "no-other-class": has_classes,
        "one-subgroup-each": terms.is_grouped and terms.has_subgroups and not evidence.groups_span_subgroups,
        "seen-subgroups": terms.is_walked and terms.has_subgroups,
        "decided-groups": terms.is_grouped and terms.abstain is not None,
    }
    return [assumption for assumption, is_needed in applies.items() if is_needed]


def find_positive(terms: Terms, evidence: Evidence) -> str | None:
    positive = evidence.usual_positive if terms.positive is None else evidence.find_label(terms.positive)
    if terms.prevalence is not None:
        if len(evidence.classes) != 2:
            raise InputError(
                f"--prevalence is for two classes, and the true labels are {listed(evidence.classes)}. "
                "Require recall, which needs no prevalence, or relabel the rows as one class and the rest."
            )
        if positive not in evidence.classes:
            raise InputError(f"Say with --positive which of {listed(evidence.classes)} has that prevalence.")
    return positive


def pose_questions(terms: Terms, evidence: Evidence, positive: str | None) -> list[Question]:
    labels = [(each, _labels(each, evidence, positive)) for each in terms.requirements]
    # Error and accuracy, or two limits on one metric, rest on one bound, which is paid for once.
    n_bounds = len({(each.metric.mistake, named) for each, named in labels})
    is_open_ended = subgroup_theorem(terms, evidence) == SUBGROUPS_DISCOVERED.id
    # In a walk, a decision that breaks any one requirement must pass that one's test, so delta need not be shared.
    share_of = (lambda _: 0.0) if terms.is_walked else equal_log_share
    shares = dict.fromkeys(evidence.subgroups, (srm_log_share if is_open_ended else share_of)(len(evidence.subgroups)))
    if terms.is_grouped and terms.has_subgroups:
        # A group that spans subgroups counts fully in each, so the average group can be worse than in any of them.
        shares = {subgroup: share + equal_log_share(2) for subgroup, share in {None: 0.0, **shares}.items()}
    questions: dict[tuple[object, ...], Question] = {}
    for requirement, named in labels:
        log_share = share_of(n_bounds) + share_of(len(named))
        for label in named:
            quantity = quantity_of(requirement.metric.mistake, label, terms, evidence, positive)
            for subgroup, share in shares.items():
                questions.setdefault(
                    (requirement.metric.name, requirement.limit, label, subgroup),
                    Question(_within(requirement, subgroup), label, subgroup, quantity, log_share + share),
                )
    return list(questions.values())


def _within(requirement: Requirement, subgroup: str | None) -> Requirement:
    if not (limits := dict(requirement.local_limits)):
        return requirement
    by_key = {name and word_key(name, "merge"): limit for name, limit in limits.items()}
    limit = limits.get(subgroup, by_key.get(subgroup and word_key(subgroup, "merge"), requirement.limit))
    return replace(requirement, limit=limit, local_limits=())


def objective_quantity(objective: Requirement, terms: Terms, evidence: Evidence, positive: str | None) -> Quantity:
    """An objective about every class is the mean over them."""
    mistake, labels = objective.metric.mistake, _labels(objective, evidence, positive)
    if len(labels) > 1:
        return quantity_of(replace(mistake, about="every class"), None, terms, evidence, positive)
    return quantity_of(mistake, labels[0], terms, evidence, positive)


def steering_quantity(terms: Terms, evidence: Evidence, positive: str | None) -> Quantity:
    """Find what picks a model's decision: the objective or, as the AUC is the same for them all, plain error."""
    is_ranking = terms.objective.metric.mistake == MISORDERED
    objective = Requirement(METRICS["error"], None) if is_ranking else terms.objective
    return objective_quantity(objective, terms, evidence, positive)


def quantity_of(
    mistake: Mistake, label: str | None, terms: Terms, evidence: Evidence, positive: str | None
) -> Quantity:
    """How a kind of mistake, about this class if it needs one, follows from rates that can be counted."""
    if mistake.about == "every class":
        of_one = replace(mistake, about="one class")
        return Quantity(mistake, tuple((of_one, each) for each in _every_class(evidence, "A mean over classes")))
    if terms.prevalence is None or mistake.is_within_a_class:
        return Quantity(mistake, ((mistake, label),))
    label, prevalence = positive if label is None else label, Fraction(repr(terms.prevalence))
    if label not in evidence.classes:
        raise InputError(f"{listed([str(label)])} has no prevalence: the classes are {listed(evidence.classes)}.")
    return Quantity(mistake, ((MISS, label), (FALSE_ALARM, label)), prevalence if label == positive else 1 - prevalence)


def _labels(requirement: Requirement, evidence: Evidence, positive: str | None) -> tuple[str | None, ...]:
    name = requirement.metric.name
    if requirement.metric.mistake.about != "one class":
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
