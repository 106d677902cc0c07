"""A fitted model, with everything that `fit` found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from errbound.claims.assumptions import Assumption
from errbound.claims.records import Baseline, Claim, Confusion, Estimate, FitCertificate, voided
from errbound.storage.predictor import Predictor
from errbound.storage.provenance import Provenance

# With more classes, no confusion matrix is kept.
MOST_CLASSES_IN_CONFUSION = 50
# A class is all but ignored if it has this many judging rows, at most this share of the commonest's, and less recall.
_FEWEST_IGNORED, _RARE_SHARE, _LEAST_RECALL = 5, 0.5, 0.35
# A model is barely better than guessing with this share of its errors or of its false alarms, or with under this AUC.
_BARE_ERROR, _BARE_ALARMS, _BARE_AUC = 0.95, 0.85, 0.55


@dataclass(frozen=True, kw_only=True)
class Outlook:
    """What the open rows forecast of a run. All of it is estimates, and no sealed row has a say.

    `chance` is that of a pass, if anything is required. The claims `within_reach` would be shown together four times
    in five, and are never stricter than what was asked. If that was too much, the `obstacle` is the claim that had to
    give, the `alternatives` are other ways to ease the request, and `n_rows` is about how many rows would do as it
    stands. That is None if the closest model misses a limit even as observed.
    """

    chance: float | None
    within_reach: tuple[Claim, ...]
    obstacle: Claim | None = None
    alternatives: tuple[Claim, ...] = ()
    n_rows: int | None = None


@dataclass(frozen=True, kw_only=True)
class Risk:
    """How many judging rows were in a `band` of the score, or a leaf, and how many of them were of the class `label`.

    The `rate`, from `lower` to `upper`, is an estimate, with a 95% interval for this band alone. No rows give None.
    """

    band: str
    label: str
    n_rows: int
    n_positive: int
    rate: float | None
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Band:
    """Some judging rows with like predictions, their median `prediction` and ends, and how many were inside.

    The `truths` are the 5th, the 50th and the 95th percentile of their true numbers. An open end is None.
    """

    n_rows: int
    n_inside: int
    prediction: float | None
    lower: float | None
    upper: float | None
    truths: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Period:
    """The rows from the time `first` to the time `last`. The model learned from those that were not judged.

    Of the decided rows, `n_positive` were of the positive class, `n_flagged` were predicted so, and `n_caught` both.
    """

    first: str
    last: str
    is_judged: bool
    n_rows: int
    n_undecided: int
    n_errors: int
    n_positive: int
    n_flagged: int
    n_caught: int


@dataclass(frozen=True, kw_only=True)
class FittedModel(Predictor, Provenance):
    """A predictor and its provenance, with its `certificate`, the ids of that one's `assumptions`, and some estimates.

    One with a `shortfall` has no guarantee, and all its figures are from validation within the open rows.

    `warnings` quote no cell but a label. `notes` may, and so are only ever printed: no file, page or export has them.
    `contradictions` are the directions that the rows go against, which a file keeps among the warnings.
    A regressor's `baseline` has the mean error of the median, and `blind_width` is that of one interval for all rows.
    """

    certificate: FitCertificate
    assumptions: tuple[Assumption, ...]
    estimates: tuple[Estimate, ...] = ()
    risks: tuple[Risk, ...] = ()
    periods: tuple[Period, ...] = ()
    bands: tuple[Band, ...] = ()
    blind_width: float | None = None
    shortfall: Outlook | None = None
    confusion: tuple[Confusion, ...]
    baseline: Baseline
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()
    contradictions: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # What a predictor needs to know of the rest is worked out afresh, and so can never disagree with it.
        data, time = self.data, self.split.time
        for name, value in {
            "abstain": self.settings.asked.abstain,
            "other_columns": (*data.ignored, *filter(None, [data.group, data.by, time and time.column.name])),
            "claims_a_ranking": any(claim.metric == "auc" for claim in self.certificate.claims),
        }.items():
            object.__setattr__(self, name, value)

    def voided(self, causes: Iterable[str] = ()) -> Self:
        """Return this model with no bound anywhere, if its certificate is void or there are `causes` to make it so."""
        if (certificate := voided(self.certificate, causes)).verdict != "void":
            return self
        bounds: dict[str, Any] = dict.fromkeys(("penalty", "error_upper", "objective_bound"))
        candidates = tuple(replace(each, verdict="void", **bounds) for each in self.candidates)
        return replace(
            self,
            certificate=replace(certificate, claims=()),
            candidates=candidates,
            walk=None,
            shortfall=None,
            risks=(),
        )

    @property
    def has_request(self) -> bool:
        """Whether anything but the least error was asked for."""
        return self.walk is not None or self.certificate.verdict == "not_shown"

    @property
    def recalls(self) -> dict[str, tuple[int, int]]:
        """For each true label, how many of its decided judging rows got it, and how many there were."""
        undecided = self.abstain or ""
        cells = [cell for cell in self.confusion if cell.truth is not None and cell.prediction != undecided]
        found = dict.fromkeys((str(cell.truth) for cell in cells), (0, 0))
        for cell in cells:
            n_caught, n_rows = found[str(cell.truth)]
            found[str(cell.truth)] = n_caught + cell.n_rows * (cell.truth == cell.prediction), n_rows + cell.n_rows
        return found

    @property
    def is_barely_better(self) -> bool:
        """Whether it does hardly better than guessing would: by its error or, of two classes, by whom it flags."""
        observed = {each.metric: each.value for each in self.estimates}
        if self.schema.is_numeric:
            return observed.get("mae", 0) >= _BARE_ERROR * self.baseline.error and observed.get(
                "width", 0
            ) >= _BARE_ERROR * (self.blind_width or 0)
        if self.abstain is not None or self.claims_a_ranking:
            return observed.get("auc", 1) < _BARE_AUC
        if self.objective in ("error", "accuracy"):
            return self.candidates[self.chosen].error >= _BARE_ERROR * self.baseline.error
        return 1 - observed.get("specificity", 2) >= _BARE_ALARMS * observed.get("recall", 0)

    @property
    def ignored_class(self) -> tuple[str, int, int] | None:
        """A rare class that a model of least error mostly misses, with its figures among `recalls`."""
        recalls = {} if self.has_request else self.recalls
        most = max((n_rows for _, n_rows in recalls.values()), default=0)
        missed = [
            (label, n_caught, n_rows)
            for label, (n_caught, n_rows) in recalls.items()
            if _FEWEST_IGNORED <= n_rows <= _RARE_SHARE * most and n_caught < _LEAST_RECALL * n_rows
        ]
        return min(missed, key=lambda each: (each[0] != self.positive, each[1] / each[2]), default=None)
