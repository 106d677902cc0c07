"""What is asked of a model, by `fit`, `check` or `compare`, and the refusal of whatever has no theorem."""

from collections.abc import Iterable
from dataclasses import dataclass

from errbound.claims.costs import Costs
from errbound.claims.metrics import (
    COST,
    ERROR,
    EVERY_CLASS,
    METRICS,
    MISORDERED,
    OF_NUMBERS,
    ON_SCALE,
    UNDECIDED,
    Loss,
    Requirement,
    base_name,
    parse_requirement,
)
from errbound.claims.verdicts import Fact
from errbound.errors import InputError
from errbound.theorems.checks import checked_rate


def parse_requirements(require: object, *, is_on_scale: bool = False) -> list[Requirement]:
    """Read one requirement, or several."""
    texts = [require] if isinstance(require, str) or not isinstance(require, Iterable) else require
    return [parse_requirement(text, is_on_scale=is_on_scale) for text in texts]


def all_requirements(
    max_error: float | None,
    required: Iterable[Requirement],
    *,
    error: str = "error",
    otherwise: Requirement | None = None,
) -> tuple[Requirement, ...]:
    """`error` names the metric that `max_error` limits. With no requirement, that is bounded, or else `otherwise`."""
    requirements = list(required)
    if max_error is not None:
        requirements.insert(0, Requirement(METRICS[error], checked_rate(max_error, "--max-error")))
    return tuple(dict.fromkeys(requirements)) or (otherwise or Requirement(METRICS[error], None),)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The requirements and the kind of sample. A request for which there is no theorem cannot be made.

    In place of labels there may be losses, numbers, or only a count of errors. Rows that are predicted as `abstain` are
    not decided. With `is_walked`, a decision is being chosen that must meet all the requirements. `n_tried` counts the
    candidates that get equal shares of delta, given or not. The `facts` were declared with --assume. A run in a
    study has only the share exp(`log_share`) of delta. Each name in `by` is one way to part the rows into subgroups.
    """

    requirements: tuple[Requirement, ...]
    delta: float
    positive: str | None = None
    prevalence: float | None = None
    anytime: bool = False
    is_grouped: bool = False
    by: tuple[str, ...] = ()
    has_labels: bool = True
    has_losses: bool = False
    is_numeric: bool = False
    has_prior: bool = False
    has_scores: bool = False
    has_judge: bool = False
    is_walked: bool = False
    costs: Costs | None = None
    abstain: str | None = None
    named_objective: Requirement | None = None
    n_tried: int = 1
    facts: tuple[Fact, ...] = ()
    log_share: float = 0.0

    def __post_init__(self) -> None:
        _refuse_without_input(self)
        _refuse_without_theorem(self)

    def asks_for(self, loss: Loss) -> bool:
        return any(each.metric.loss == loss for each in self.requirements)

    @property
    def has_subgroups(self) -> bool:
        return bool(self.by)

    @property
    def has_contrasts(self) -> bool:
        return any(each.metric.loss.contrast for each in self.requirements)

    @property
    def needs_labels(self) -> bool:
        return any(each.metric.loss.needs_labels for each in self.requirements)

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
        if self.is_numeric:
            return Requirement(METRICS["width"], None)
        if self.named_objective is not None:
            return self.named_objective
        if self.abstain is not None and not self.asks_for(UNDECIDED):
            return Requirement(METRICS["coverage"], None)
        if self.costs is not None:
            return Requirement(METRICS["cost"], None)
        for floors, objective in ((("recall", "npv"), "fpr"), (("precision", "specificity"), "recall")):
            mistakes = [METRICS[name].loss for name in floors]
            labels = {each.label for each in self.requirements if each.metric.loss in mistakes}
            # With floors for several classes, no one class is the positive one.
            if len(labels) == 1 and EVERY_CLASS not in labels:
                return Requirement(METRICS[objective], None, labels.pop())
            if labels:
                break
        return Requirement(METRICS["error"], None)


def _refuse_without_input(request: Request) -> None:
    for loss, is_given, message in (
        (COST, request.costs is not None, "the cost needs the costs. Give them with --cost, as in --cost bad=10."),
        (UNDECIDED, request.abstain is not None, 'coverage needs the label that means "not decided". Give --abstain.'),
        (MISORDERED, request.has_scores, "the AUC needs scores, and not labels. Name their column with --score."),
    ):
        if any(each.metric.loss.plain == loss for each in request.requirements) and not is_given:
            raise InputError(f"A requirement on {message}")
    if request.has_contrasts and not request.by:
        raise InputError("A gap or a ratio is between subgroups. Name their column with --by.")
    if request.abstain is not None and (not request.abstain.strip() or request.asks_for(MISORDERED)):
        raise InputError(
            "auc cannot go with --abstain: it ranks all the rows, decided or not. Check it separately."
            if request.abstain.strip()
            else '--abstain needs a word that means "not decided", such as review. An empty cell is a missing '
            "prediction."
        )
    if not request.has_losses and (asked := {base_name(each.metric.name) for each in request.requirements}) & {
        "loss",
        *ON_SCALE,
    }:
        one, many, flag = ("score", "grades", "--correct") if "score" in asked else ("loss", "losses", "--loss")
        raise InputError(f"A requirement on the {one} needs a column of {many}. Name it with {flag}.")
    for name in (each.metric.name for each in request.requirements):
        if request.is_numeric and base_name(name) not in OF_NUMBERS:
            raise InputError(
                f"{name} is not about numbers. Require inside, as in 'inside>=90%', or with --cap, mae or rmse."
            )
        if not request.is_numeric and base_name(name) in OF_NUMBERS:
            raise InputError(f"A requirement on {name} is about numbers. Give --numeric, --tolerance or --cap.")
    if request.has_labels:
        return
    needs = [
        each.metric.name for each in request.requirements if each.metric.loss.plain != ERROR and not request.is_numeric
    ]
    given = {
        "--prevalence": request.prevalence,
        "--positive": request.positive,
        "--cost": request.costs,
        "--abstain": request.abstain,
    }
    needs += [flag for flag, value in given.items() if value is not None]
    if needs and request.is_numeric:
        raise InputError(f"{needs[0]} is about classes, and these are numbers. Leave it out.")
    if needs:
        source = "A loss" if request.has_losses else "A count of errors"
        raise InputError(
            f"{source} does not say which class each row is in, and {needs[0]} needs that. "
            "Give a table with --truth and --pred."
        )


def _refuse_without_theorem(request: Request) -> None:
    if request.anytime and request.is_grouped:
        raise InputError(
            "--anytime cannot go with --group: a group that gains rows changes a draw that was already counted. "
            "Fix the number of groups in advance, or keep only the first row of each."
        )
    if request.prevalence is not None and request.has_subgroups:
        raise InputError(
            "--prevalence cannot go with --by: each subgroup has a prevalence of its own. Check each one separately, "
            "or require recall and specificity, which need no prevalence."
        )
    if request.prevalence is not None and request.is_grouped:
        raise InputError(
            "--prevalence cannot go with --group: it is a share of rows, and the bounds weight groups equally. "
            "Require recall and specificity, which need no prevalence."
        )
    for flag, is_given in (("--cost", request.costs is not None), ("--abstain", request.abstain is not None)):
        if is_given and request.prevalence is not None:
            raise InputError(
                f"--prevalence cannot go with {flag}: no theorem here reweights that to another mix of classes. "
                "Test on rows with the real mix, or leave it out and require recall and specificity."
            )
    if request.has_judge:
        _refuse_beside_judge(request)
    if request.asks_for(MISORDERED) and (request.is_grouped or request.anytime):
        raise InputError(
            f"auc cannot go with {'--anytime' if request.anytime else '--group'}: its bound pairs off a fixed number "
            "of independent rows. Require recall and specificity instead."
        )
    for each in request.requirements:
        loss = each.metric.loss
        if request.prevalence is not None and loss.about == "every class" and not loss.is_within_a_class:
            raise InputError(f"{each.metric.name} cannot go with --prevalence. Require it of each class by name.")
        if request.prevalence is not None and not loss.needs_labels:
            raise InputError("flagged cannot go with --prevalence: count it on rows with the real mix of classes.")


def _refuse_beside_judge(request: Request) -> None:
    others = {
        "--group": request.is_grouped,
        "--anytime": request.anytime,
        "--prevalence": request.prevalence is not None,
        "--cost": request.costs is not None,
        "--abstain": request.abstain is not None,
        **{each.metric.name: each.metric.loss != ERROR for each in request.requirements},
    }
    if other := next((name for name, is_given in others.items() if is_given), None):
        raise InputError(
            f"--judge cannot go with {other}: its theorem is about the plain error, on a fixed number of independent "
            "rows. Leave --judge out, and the rows with a trusted label are used alone."
        )
