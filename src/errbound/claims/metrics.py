"""The metrics that can be required, as data, and reading a requirement such as `precision[spam] >= 95%`.

Take one class against the rest, and each row is a hit, a miss, a false alarm or a right rejection. A metric says which
of those count, which are wrong, and how much a right one weighs.
"""

import re
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Any, Literal

from errbound.claims.costs import MOST_COST
from errbound.errors import InputError
from errbound.support.arguments import parse_rate
from errbound.support.text import listed, suggestion


class Outcome(Flag):
    HIT = auto()
    MISS = auto()
    FALSE_ALARM = auto()
    REJECTION = auto()
    POSITIVE = HIT | MISS
    NEGATIVE = FALSE_ALARM | REJECTION
    ANY = POSITIVE | NEGATIVE


@dataclass(frozen=True)
class Loss:
    """Of the `counted` rows, the share that is a miss or a false alarm.

    It is `about` one class, or the mean over every class, or all the rows, each taken against its own true class.
    A row that is right counts `right_weight` times. Other `measure`s are the mistakes' mean cost, the share of rows
    left undecided, and the share of pairs of rows that a score misorders.
    """

    counted: Outcome
    about: Literal["one class", "every class", "all rows"] = "one class"
    right_weight: int = 1
    measure: Literal["share", "cost", "undecided", "misordered"] = "share"

    def weighted(self, share: Any) -> Any:
        """Turn the plain share of counted rows that are wrong, or an array of such, into this loss. It never falls."""
        return share if self.right_weight == 1 else share / (self.right_weight - (self.right_weight - 1) * share)

    @property
    def wrong(self) -> Outcome:
        return self.counted & (Outcome.MISS | Outcome.FALSE_ALARM)

    @property
    def is_within_a_class(self) -> bool:
        """Such a share stays the same when the mix of classes changes."""
        return self.counted in (Outcome.POSITIVE, Outcome.NEGATIVE) or self.measure == "misordered"

    @property
    def is_one_sided(self) -> bool:
        """Whether it sees one class's misses or its false alarms, but not both."""
        return self.about == "one class" and self.wrong in (Outcome.MISS, Outcome.FALSE_ALARM)

    @property
    def follows_predictions(self) -> bool:
        """Whether the model has a say in which rows count."""
        return not self.is_within_a_class and self.counted != Outcome.ANY


ERROR = Loss(Outcome.ANY, about="all rows")
MISS = Loss(Outcome.POSITIVE)
FALSE_ALARM = Loss(Outcome.NEGATIVE)
_FALSE_DISCOVERY = Loss(Outcome.HIT | Outcome.FALSE_ALARM)
_FALSE_OMISSION = Loss(Outcome.MISS | Outcome.REJECTION)
_BALANCED_ERROR = replace(MISS, about="every class")
# Given the rows that are not rejections, the hits are binomial, and F1 is 2J / (1 + J) for their share J.
_ONE_MINUS_F1 = Loss(Outcome.POSITIVE | Outcome.FALSE_ALARM, right_weight=2)
COST = replace(ERROR, measure="cost")
UNDECIDED = replace(ERROR, measure="undecided")
MISORDERED = Loss(Outcome.ANY, measure="misordered")


@dataclass(frozen=True)
class Metric:
    """A rate of mistakes or, if it `is_complement`, one minus that rate."""

    name: str
    loss: Loss
    is_complement: bool
    synonyms: tuple[str, ...] = ()


METRICS = {
    metric.name: metric
    for metric in (
        Metric("error", ERROR, False, ("error_rate", "err", "misclassification", "misclassification_rate")),
        Metric("loss", ERROR, False, ("mean_loss",)),
        Metric("accuracy", ERROR, True, ("acc",)),
        Metric("recall", MISS, True, ("sensitivity", "tpr", "true_positive_rate", "hit_rate")),
        Metric("specificity", FALSE_ALARM, True, ("tnr", "true_negative_rate", "selectivity")),
        Metric("precision", _FALSE_DISCOVERY, True, ("ppv", "positive_predictive_value")),
        Metric("npv", _FALSE_OMISSION, True, ("negative_predictive_value",)),
        Metric("balanced_accuracy", _BALANCED_ERROR, True, ("bacc", "balanced_acc", "macro_recall")),
        Metric("balanced_error", _BALANCED_ERROR, False, ("ber", "balanced_error_rate")),
        Metric("fnr", MISS, False, ("false_negative_rate", "miss_rate")),
        Metric("fpr", FALSE_ALARM, False, ("false_positive_rate", "false_alarm_rate", "fall_out")),
        Metric("fdr", _FALSE_DISCOVERY, False, ("false_discovery_rate",)),
        Metric("false_omission_rate", _FALSE_OMISSION, False),
        Metric("f1", _ONE_MINUS_F1, True, ("f1_score", "f_score", "f_measure")),
        Metric("macro_f1", replace(_ONE_MINUS_F1, about="every class"), True, ("f1_macro",)),
        Metric("auc", MISORDERED, True, ("roc_auc", "auroc")),
        Metric("cost", COST, False, ("mean_cost",)),
        Metric("coverage", UNDECIDED, True),
    )
}

EVERY_CLASS = "*"

_LONGEST = 1000
_SHAPE = re.compile(r"([^\[\]<>=≤≥]*)(?:\[(.*)\]\s*)?(<=|>=|<|>|≤|≥)([^\[\]<>=≤≥]*)", re.DOTALL)
_NUMBER = re.compile(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE]-?[0-9]{1,3})?%?")
_EXAMPLES = "Write one like 'recall>=0.9' or 'precision[spam]>=95%', in quotes so that the shell leaves > alone."
_NOT_RATES = ("auprc", "prauc", "averageprecision", "mcc", "kappa")


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


@dataclass(frozen=True)
class Requirement:
    """With no `limit`, this asks for a bound and no verdict. With no `label`, a class metric is of the positive one.

    `local_limits` pair some subgroups with limits of their own.
    """

    metric: Metric
    limit: float | None
    label: str | None = None
    local_limits: tuple[tuple[str | None, float], ...] = ()

    @property
    def is_monotone(self) -> bool:
        """Whether it gets only harder, or only easier, to meet as a threshold on scores rises."""
        return self.limit is not None and self.metric.loss in (MISS, FALSE_ALARM, MISORDERED)


def parse_requirement(text: object) -> Requirement:
    """A strict inequality is read as the other kind, which no sample can tell from it.

    >>> found = parse_requirement("Sensitivity[sick] >= 90%")
    >>> found.metric.name, found.label, found.limit
    ('recall', 'sick', 0.9)
    """
    if not isinstance(text, str):
        raise InputError(f"A requirement is text, not {type(text).__name__}. {_EXAMPLES}")
    shown = listed([text])
    found = _SHAPE.fullmatch(text.strip()) if len(text) <= _LONGEST else None
    if found is None:
        raise InputError(f"{shown} is not a requirement: a metric, then >= or <=, then a rate. {_EXAMPLES}")
    name, label, sign, number = found.groups()
    metric = find_metric(name.strip())
    wanted = ">=" if metric.is_complement else "<="
    if (sign in (">=", ">", "≥")) != metric.is_complement:
        raise InputError(f"{shown} asks for a model to be bad enough. For {metric.name}, use {wanted}.")
    if label is not None and metric.loss.about != "one class":
        raise InputError(f"In {shown}, {metric.name} covers all classes. Drop the brackets, or use recall[LABEL].")
    if label is not None and not label.strip():
        raise InputError(f"In {shown}, the brackets are empty. Put a label in them, or {EVERY_CLASS} for every class.")
    return Requirement(metric, _read_limit(number, shown, metric), label and label.strip())


def parse_objective(text: object) -> Requirement:
    """A metric's name, perhaps with a class, as in `f1[spam]`."""
    found = re.fullmatch(r"([^\[\]<>=]*)(?:\[(.+)\])?", text.strip()[:_LONGEST]) if isinstance(text, str) else None
    if found is None:
        raise InputError(f"The objective is a metric, such as f1 or cost; got {text!r}. A limit goes in --require.")
    metric = find_metric(found[1].strip())
    if found[2] and metric.loss.about != "one class":
        raise InputError(f"In {listed([found[0]])}, {metric.name} covers all classes. Drop the brackets.")
    return Requirement(metric, None, found[2] and found[2].strip())


def find_metric(name: str) -> Metric:
    for metric in METRICS.values():
        if _squeezed(name) in map(_squeezed, (metric.name, *metric.synonyms)):
            return metric
    if _squeezed(name) in _NOT_RATES:
        raise InputError(f"errbound has no bound for {listed([name])}. Use f1, or precision and recall, instead.")
    raise InputError(f"There is no metric {listed([name])}. {suggestion(name, METRICS)}")


def _read_limit(text: str, shown: str, metric: Metric) -> float:
    written = re.sub(r"\s+%$", "%", text.strip())
    if not _NUMBER.fullmatch(written):
        raise InputError(f"{shown} must end in one rate, such as 0.9 or 90%. Give each requirement separately.")
    limit = parse_rate(written, f"The limit in {shown}")
    if not 0 < limit < 1 and not (metric.loss == COST and limit > 0):
        advice = f"For {limit:g} per cent, write {limit:g}%." if 1 < limit < 100 else "No sample can show perfection."
        raise InputError(f"The limit in {shown} must be above 0 and below 1. {advice}")
    if limit > MOST_COST:
        raise InputError(f"The limit in {shown} is more than any mistake can cost. Give one of at most {MOST_COST:,}.")
    return limit
