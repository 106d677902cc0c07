"""Guarantees as plain records. `verify` reads these, so nothing here may compute a bound."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, TypeVar

from errbound.claims.metrics import IN_UNITS, ON_SCALE, base_name
from errbound.claims.verdicts import TrueIfPassed
from errbound.claims.verdicts import Verdict as Verdict
from errbound.support.display import Displayed
from errbound.support.text import number_text, percent, percent_down, percent_up, quoted

_WORDS = {
    "npv": "negative predictive value",
    "loss": "mean loss",
    "cost": "mean cost",
    "score": "mean score",
    "graded_loss": "mean loss",
    "inside": "share inside",
    "outside": "share outside",
    "mae": "mean absolute error",
    "rmse": "root mean squared error",
    "width": "mean width",
    "auc": "AUC",
    "flagged": "share flagged",
    "flagged_floor": "share flagged",
}


@dataclass(frozen=True, kw_only=True)
class SubgroupRate:
    """One subgroup's own value of a metric, with an interval for it alone. These are estimates."""

    subgroup: str
    observed: float | None
    lower: float
    upper: float
    n_rows: int


@dataclass(frozen=True, kw_only=True)
class Claim(TrueIfPassed):
    """A guarantee: the true `metric` is on the good side of `bound`, which is an upper or a lower one by `side`.

    `observed` is an estimate, from `n_rows` rows. After a fail, `refuting_bound` is the bound from the other side.
    With groups, both are of the average group, and `pooled` is the estimate over rows.
    The claim spends delta exp(`log_share`). A gap or a ratio is `between` the subgroups of the column `by`.
    A mean error counts any over the `cap` as that. Inside may mean within a `tolerance`, such as "5" or "10%".
    """

    metric: str
    label: str | None
    subgroup: str | None
    side: Literal["upper", "lower"]
    bound: float
    limit: float | None
    verdict: Verdict | None
    refuting_bound: float | None
    observed: float | None
    pooled: float | None
    n_rows: int
    n_errors: int | None
    n_groups: int | None
    theorem: str
    log_share: float
    by: str | None = None
    between: tuple[SubgroupRate, ...] = ()
    cap: float | None = None
    tolerance: str | None = None

    @property
    def extremes(self) -> tuple[SubgroupRate, SubgroupRate]:
        """The subgroups of a gap that were observed lowest and highest. One with no rows counts as the lowest."""
        ordered = sorted(self.between, key=lambda each: -1 if each.observed is None else each.observed)
        return ordered[0], ordered[-1]


def metric_words(metric: str) -> str:
    if (base := base_name(metric)) != metric:
        return f"{'gap in' if metric.startswith('gap') else 'ratio of'} {metric_words(base)}"
    return _WORDS.get(metric, metric.replace("_", " ").replace("f1", "F1"))


def value_text(metric: str, value: float, rounded: Literal["up", "down", "nearest"] = "nearest") -> str:
    """A metric's value as it is usually written: in per cent, or as a plain number.

    >>> value_text("recall", 0.80419, "down"), value_text("f1", 0.80419, "down"), value_text("cost", 12.3411, "up")
    ('80.41%', '0.8041', '12.3411')
    """
    text = {"up": percent_up, "down": percent_down, "nearest": percent}[rounded](value)
    return text if is_share(metric) else f"{Decimal(text[:-1]).scaleb(-2):f}"


def is_share(metric: str) -> bool:
    return base_name(metric) not in ("auc", "cost", "f1", "macro_f1", *ON_SCALE, *IN_UNITS) and not metric.startswith(
        "ratio("
    )


def metric_text(claim: Claim) -> str:
    """What a claim is about, as in `recall of "spam" in "east"`."""
    link = "as" if base_name(claim.metric).startswith("flagged") else "of"
    text = metric_words(claim.metric) + ("" if claim.label is None else f" {link} {quoted(claim.label)}")
    if claim.tolerance is not None:
        amount = claim.tolerance.replace("%", "% of the truth")
        text = text.replace("inside", f"within {amount}").replace("outside", f"off by over {amount}")
    text += "" if claim.cap is None else f" (each capped at {number_text(claim.cap)})"
    text += "" if claim.by is None else f" by {quoted(claim.by)}"
    return text + ("" if claim.subgroup is None else f" in {quoted(claim.subgroup)}")


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A metric as it was observed, with no guarantee."""

    metric: str
    value: float


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """The observed error of always guessing the commonest label."""

    label: str
    error: float


@dataclass(frozen=True, kw_only=True)
class Confusion:
    """Rows by true and predicted label. None is any true label that a model lacks, or a missing prediction."""

    truth: str | None
    prediction: str | None
    n_rows: int


@dataclass(frozen=True, kw_only=True)
class CheapJudge:
    """The model's error on all `n_rows` is `by_judge`, and `corrected` by the trusted rows. Both are estimates.

    A judge of labels differs from the model on `n_differing`. The other counts are of the trusted rows.
    """

    n_rows: int
    by_judge: float
    corrected: float
    n_differing: int | None
    n_only_truly_wrong: int | None
    n_only_judged_wrong: int | None


@dataclass(frozen=True, kw_only=True)
class TradeOff:
    """Two metrics as a threshold or a band moves, and at the `chosen` one. These are estimates, for a plot."""

    metrics: tuple[str, str]
    points: tuple[tuple[float, float], ...]
    chosen: tuple[float, float] | None


def commonest_label(classes: Mapping[str, float]) -> Baseline:
    """The baseline, from each label's number of draws."""
    label, total = max(classes, key=classes.__getitem__), sum(classes.values())
    return Baseline(label=label, error=(total - classes[label]) / total)


@dataclass(frozen=True, kw_only=True)
class Certificate(TrueIfPassed, Displayed):
    """A bound on a model's true error, with the theorem and the conditions that it rests on.

    Parameters
    ----------
    error_upper : float or None
        The true error is at most this, with probability at least 1 - `delta`, if all of `assumes` holds.
    delta : float
        The chance that the bound fails.
    theorem : str
        The theorem's id, a key of `errbound.theorems.THEOREMS`.
    n_rows : int
        The number of labelled rows.
    n_errors : int
        The errors on those rows that the theorem counts.
    assumes : tuple of str
        The conditions, in words.
    void_if : tuple of str
        Each breach of those conditions that can be seen, with its remedy.
    verdict : str or None
        "void" if there is any such breach. There is then no bound.

    Attributes
    ----------
    is_vacuous : bool
        Whether the bound is 100%, and so true of any model.

    Examples
    --------
    >>> counts = {"n_rows": 100, "n_errors": 0, "assumes": ("independent rows",)}
    >>> Certificate(error_upper=0.03, delta=0.05, theorem="holdout-binomial/1", **counts).is_vacuous
    False
    """

    error_upper: float | None
    delta: float
    theorem: str
    n_rows: int
    n_errors: int
    assumes: tuple[str, ...]
    void_if: tuple[str, ...] = ()
    verdict: Verdict | None = None

    @property
    def is_vacuous(self) -> bool:
        """Whether the bound is 100%, and so true of any model."""
        return (self.error_upper or 0) >= 1


AnyCertificate = TypeVar("AnyCertificate", bound=Certificate)


def voided(certificate: AnyCertificate, causes: Iterable[str]) -> AnyCertificate:
    """Return a certificate with no bound, and void for these causes too. With no cause at all it stands."""
    void_if = tuple(dict.fromkeys([*certificate.void_if, *causes]))
    return replace(certificate, verdict="void", error_upper=None, void_if=void_if) if void_if else certificate


@dataclass(frozen=True, kw_only=True)
class GroupTally:
    """The judging groups that have `size` rows each, and the errors in them all.

    `by_errors` pairs each number of errors with how many of these groups have it. Format 1 did not keep that.
    """

    size: int
    n_groups: int
    n_errors: int
    by_errors: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Run:
    """Which of a study's runs judged a model, from 1, and the share of delta that it had."""

    number: int
    weight: float

    @property
    def log_weight(self) -> float:
        """The log of the weight, rounded down."""
        return math.log(self.weight) * (1 + 1e-15)


@dataclass(frozen=True, kw_only=True)
class FitCertificate(Certificate):
    """Of `n_rows` labelled rows, `n_judged` were judged, by a model whose weight was exp(`log_prior`).

    The counts are always of rows. With groups, the bound is on the mean of the groups' own error rates, and `groups`
    holds the tallies that give that mean exactly. `claims` are all that is guaranteed, as `check` would state them.
    `error_upper` is None unless one is about the error over all rows. With requirements there is a `verdict`, and
    nothing is guaranteed unless it is "pass". Rows that are not decided are no errors.

    In a study, the `run` had only its share of delta. If nothing was shown, the counts are of validation within the
    rows that were learned from.
    """

    n_judged: int
    log_prior: float
    groups: tuple[GroupTally, ...] | None = None
    claims: tuple[Claim, ...]
    run: Run | None = None
