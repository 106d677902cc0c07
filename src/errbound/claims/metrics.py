"""The metrics that can be required, as data, and reading a requirement such as `precision[spam] >= 95%`.

Take one class against the rest, and each row is a hit, a miss, a false alarm or a right rejection. A metric says which
of those count, which are wrong, and how much a right one weighs.
"""

import math
import re
from collections.abc import Iterator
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
    left undecided, the share of pairs of rows that a score misorders, and the share of rows that get the class or not.
    Of a number, a mistake is to lie outside its interval, and there are the absolute and the squared error, and the
    width.

    With a `contrast` it is instead how far subgroups are apart: the highest share less the lowest, or one minus the
    lowest over the highest, of those shares or of what is left of them.
    """

    counted: Outcome
    about: Literal["one class", "every class", "all rows"] = "one class"
    right_weight: int = 1
    measure: Literal[
        "share", "cost", "undecided", "misordered", "flagged", "unflagged", "absolute", "squared", "width"
    ] = "share"
    contrast: Literal["gap", "ratio", "ratio of the rest"] | None = None

    @property
    def plain(self) -> "Loss":
        """The loss that is counted in each subgroup."""
        return replace(self, contrast=None)

    @property
    def needs_labels(self) -> bool:
        return self.measure not in ("flagged", "unflagged")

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
        return self.about == "one class" and (
            self.wrong in (Outcome.MISS, Outcome.FALSE_ALARM) or not self.needs_labels
        )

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
ABSOLUTE, SQUARED = replace(ERROR, measure="absolute"), replace(ERROR, measure="squared")
FRACTIONAL = (COST, MISORDERED, ABSOLUTE, SQUARED)
FLAGGED = Loss(Outcome.ANY, measure="flagged")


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
        Metric("score", ERROR, True, ("mean_score", "grade")),
        Metric("graded_loss", ERROR, False),
        Metric("inside", ERROR, True, ("within",)),
        Metric("outside", ERROR, False),
        Metric("mae", ABSOLUTE, False, ("mean_absolute_error",)),
        Metric("rmse", SQUARED, False, ("root_mean_squared_error",)),
        Metric("width", replace(ERROR, measure="width"), False),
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
        Metric("flagged", FLAGGED, False, ("selection_rate", "positive_rate")),
        Metric("flagged_floor", replace(FLAGGED, measure="unflagged"), True),
    )
}
_PLAIN_METRICS = tuple(METRICS.values())


def _contrasts(metric: Metric) -> Iterator[Metric]:
    """Make the gap and the ratio of a metric, if it is a plain share of some rows."""
    loss = metric.loss
    if loss.measure in ("share", "undecided", "flagged") and loss.right_weight == 1 and loss.about != "every class":
        yield Metric(f"gap({metric.name})", replace(loss, contrast="gap"), False)
        yield Metric(
            f"ratio({metric.name})",
            replace(loss, contrast="ratio of the rest" if metric.is_complement else "ratio"),
            True,
        )


METRICS |= {each.name: each for metric in _PLAIN_METRICS for each in _contrasts(metric)}


def base_name(name: str) -> str:
    """Name the metric that a gap or a ratio is of. Any other is its own.

    >>> base_name("gap(recall)"), base_name("recall")
    ('recall', 'recall')
    """
    return name.rpartition("(")[2].removesuffix(")")


EVERY_CLASS = "*"
# These are given in the units of --range.
ON_SCALE = ("score", "graded_loss")
# These are about numbers, and the first three are in their units.
IN_UNITS = ("mae", "rmse", "width")
OF_NUMBERS = (*IN_UNITS, "inside", "outside")

_LONGEST = 1000
_SHAPE = re.compile(r"([^\[\]<>=≤≥]*)(?:\[(.*)\]\s*)?(<=|>=|<|>|≤|≥)([^\[\]<>=≤≥]*)", re.DOTALL)
_LABEL_INSIDE = re.compile(r"\A(\w+\s*\([^\[\]]*)(\[.*\])\s*\)", re.DOTALL)
_NUMBER = re.compile(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE]-?[0-9]{1,3})?%?")
_EXAMPLES = "Write one like 'recall>=0.9' or 'precision[spam]>=95%', in quotes so that the shell leaves > alone."
_FAIRNESS = {
    name: requirement
    for names, requirement in {
        ("gap", "equalopportunity"): "--require 'gap(recall)<=5%'",
        ("equalisedodds", "equalizedodds"): "--require 'gap(recall)<=5%' --require 'gap(fpr)<=5%'",
        ("parity", "demographicparity", "statisticalparity"): "--require 'gap(flagged)<=5%'",
        ("ratio", "disparateimpact", "impactratio", "fourfifths"): "--require 'ratio(flagged)>=0.8'",
    }.items()
    for name in names
}
_NOT_RATES = ("r2", "mse", "mape", "auprc", "prauc", "averageprecision", "mcc", "kappa")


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


USUAL_INSIDE = Requirement(METRICS["inside"], 0.9)


def parse_requirement(text: object, *, is_on_scale: bool = False) -> Requirement:
    """A strict inequality is read as the other kind, which no sample can tell from it.

    A limit that `is_on_scale` is in the units of --range, and may be any number.

    >>> found = parse_requirement("Sensitivity[sick] >= 90%")
    >>> found.metric.name, found.label, found.limit
    ('recall', 'sick', 0.9)
    """
    if not isinstance(text, str):
        raise InputError(f"A requirement is text, not {type(text).__name__}. {_EXAMPLES}")
    shown = listed([text])
    found = _SHAPE.fullmatch(_LABEL_INSIDE.sub(r"\1)\2", text.strip())) if len(text) <= _LONGEST else None
    if found is None:
        raise InputError(f"{shown} is not a requirement: a metric, then >= or <=, then a rate. {_EXAMPLES}")
    name, label, sign, number = found.groups()
    metric = find_metric(name.strip())
    if is_on_scale and base_name(metric.name) == "loss":
        metric = METRICS[metric.name.replace("loss", "graded_loss")]
    if metric.name == "flagged" and sign in (">=", ">", "≥"):
        metric = METRICS["flagged_floor"]
    wanted = ">=" if metric.is_complement else "<="
    if (sign in (">=", ">", "≥")) != metric.is_complement:
        raise InputError(f"{shown} asks for a model to be bad enough. For {metric.name}, use {wanted}.")
    if label is not None and metric.loss.about != "one class":
        raise InputError(f"In {shown}, {metric.name} covers all classes. Drop the brackets, or use recall[LABEL].")
    if label is not None and not label.strip():
        raise InputError(f"In {shown}, the brackets are empty. Put a label in them, or {EVERY_CLASS} for every class.")
    if is_on_scale:
        return Requirement(metric, _read_on_scale(number.strip(), shown, metric))
    return Requirement(metric, _read_limit(number, shown, metric), label and label.strip())


def parse_objective(text: object) -> Requirement:
    """A metric's name, perhaps with a class, as in `f1[spam]`."""
    found = re.fullmatch(r"([^\[\]<>=]*)(?:\[(.+)\])?", text.strip()[:_LONGEST]) if isinstance(text, str) else None
    if found is None:
        raise InputError(f"The objective is a metric, such as f1 or cost; got {text!r}. A limit goes in --require.")
    metric = find_metric(found[1].strip())
    if metric.loss.contrast:
        raise InputError(
            f"{metric.name} is best for a model that tells no rows apart. Give it a limit, with --require."
        )
    if found[2] and metric.loss.about != "one class":
        raise InputError(f"In {listed([found[0]])}, {metric.name} covers all classes. Drop the brackets.")
    return Requirement(metric, None, found[2] and found[2].strip())


def find_metric(name: str) -> Metric:
    if found := re.fullmatch(r"(gap|ratio)\s*\(([^()]*)\)", name, re.IGNORECASE):
        base = find_metric(found[2].strip()).name
        if (metric := METRICS.get(f"{found[1].lower()}({base})")) is None:
            raise InputError(
                f"errbound has no bound for the {found[1].lower()} of {base}, which is no plain share of rows. "
                "Take that of recall, fpr, precision, error or flagged."
            )
        return metric
    for metric in _PLAIN_METRICS:
        if _squeezed(name) in map(_squeezed, (metric.name, *metric.synonyms)):
            return metric
    if _squeezed(name) in _NOT_RATES:
        raise InputError(
            f"errbound has no bound for {listed([name])}. Use f1, or precision and recall, or for numbers inside, mae "
            "or rmse."
        )
    if _squeezed(name) in _FAIRNESS:
        raise InputError(f"Ask for that with --by and {_FAIRNESS[_squeezed(name)]}, at a limit of your own.")
    names = [each.name for each in _PLAIN_METRICS if each.name not in ("flagged_floor", "graded_loss", "width")]
    raise InputError(f"There is no metric {listed([name])}. {suggestion(name, names)}")


def _read_on_scale(text: str, shown: str, metric: Metric) -> float:
    if base_name(metric.name) not in ON_SCALE or metric.name.startswith("ratio"):
        raise InputError(
            f"With --range, {shown} has no plain meaning. Require the mean on that scale, as in 'score>=4' for "
            "--correct or 'loss<=2' for --loss, or a gap in it, as in 'gap(score)<=0.5'."
        )
    if not _NUMBER.fullmatch(text.removeprefix("-")) or text.endswith("%"):
        raise InputError(f"{shown} must end in one number on the scale of --range.")
    return float(text)


def _read_limit(text: str, shown: str, metric: Metric) -> float:
    written = re.sub(r"\s+%$", "%", text.strip())
    if not _NUMBER.fullmatch(written):
        raise InputError(f"{shown} must end in one rate, such as 0.9 or 90%. Give each requirement separately.")
    if metric.name == "width":
        raise InputError("A width has no bound, but fit makes it as small as it can. To fix one, give --tolerance.")
    if metric.name in IN_UNITS:
        if written.endswith("%") or not 0 < float(written) < math.inf:
            raise InputError(f"The limit in {shown} must be a number above 0, in the target's own units.")
        return float(written)
    limit = parse_rate(written, f"The limit in {shown}")
    if not 0 < limit < 1 and not (metric.loss == COST and limit > 0):
        advice = f"For {limit:g} per cent, write {limit:g}%." if 1 < limit < 100 else "No sample can show perfection."
        if metric.loss.plain == ERROR and base_name(metric.name) in (*ON_SCALE, "loss") and limit > 1:
            advice = "For grades on another scale, give that, as in --range 1,5."
        raise InputError(f"The limit in {shown} must be above 0 and below 1. {advice}")
    if limit > MOST_COST:
        raise InputError(f"The limit in {shown} is more than any mistake can cost. Give one of at most {MOST_COST:,}.")
    return limit
