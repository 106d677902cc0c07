"""A certificate with no model in it, in format 3: what `check --out` saves, or `fit` for a user's own estimator."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from errbound.breaches.sketch import RowSketch
from errbound.claims.assumptions import Assumption
from errbound.claims.costs import MOST_COST
from errbound.claims.metrics import METRICS
from errbound.claims.records import Baseline, CheapJudge, Claim, Confusion, Estimate, Run, TradeOff
from errbound.claims.verdicts import Fact
from errbound.storage.format3 import refuse_huge_figures, refuse_unknown_fields
from errbound.storage.profile import ColumnProfile, Count
from errbound.storage.provenance import Asked, Record, Walk
from errbound.tables.options import NaMeaning
from errbound.tables.schema import Column
from errbound.tables.word_keys import Spelling

KIND = "certificate"
Share = Annotated[float, Meta(gt=0, le=1)]


class SavedColumns(Record, frozen=True, kw_only=True):
    """Each column's part. The model's is one of the `candidates`, which hold what their `kind` says."""

    truth: str | None
    model: str
    candidates: tuple[str, ...]
    kind: Literal["pred", "score", "loss", "correct", "number"] = "pred"
    by: tuple[str, ...] = ()
    group: str | None = None
    judge: str | None = None
    confidence: str | None = None
    range: tuple[float, float] | None = None
    has_points: bool = True
    lower: tuple[str, ...] = ()
    upper: tuple[str, ...] = ()
    tolerance: str | None = None
    cap: Annotated[float, Meta(gt=0)] | None = None
    spelling: Spelling | None = None
    na: NaMeaning | None = None


class Observed(Record, frozen=True, kw_only=True):
    """Counts and estimates, each as in the result of `check`."""

    n_rows: Annotated[int, Meta(gt=0)]
    n_errors: Count | None
    observed_error: float | None
    pooled_error: float | None
    n_groups: Count | None
    n_unlabelled: Count
    n_missing: Count = 0
    n_set_aside: Count = 0
    n_decided: Count | None = None
    positive: str | None
    objective: str | None
    estimates: tuple[Estimate, ...]
    baseline: Baseline | None
    confusion: tuple[Confusion, ...]
    judge: CheapJudge | None = None
    blind: tuple[Estimate, ...] = ()


class SavedCheck(Record, frozen=True, kw_only=True, tag=KIND, tag_field="kind"):
    """The keys of a certificate's file, in order. docs/model-file.md describes each.

    The model had the share `weight` / `n_tried` of its run's delta. `estimator` describes one that `fit` trained.
    Its `digest` is then of the labels alone, and its `sketch` of those and the features that are `sketched`.
    """

    version: str
    verdict: Literal["pass"] | None
    delta: Annotated[float, Meta(gt=0, lt=1)]
    claims: Annotated[tuple[Claim, ...], Meta(min_length=1)]
    error_upper: float | None
    threshold: float | tuple[float, float] | None = None
    columns: SavedColumns
    classes: tuple[str, ...]
    asked: Asked
    prevalence: Annotated[float, Meta(gt=0, lt=1)] | None = None
    anytime: bool = False
    assume: tuple[Fact, ...]
    seed: Count = 0
    n_tried: Annotated[int, Meta(gt=0)] = 1
    estimator: str | None = None
    weight: Share = 1.0
    run: Run | None = None
    assumptions: tuple[Assumption, ...]
    used: tuple[str, ...] = ()
    theorems: tuple[str, ...]
    walk: Walk
    is_loosened: bool = False
    observed: Observed
    trade_off: TradeOff | None = None
    profile: ColumnProfile | None = None
    digest: str | None = None
    sketch: RowSketch | None = None
    sketched: tuple[str, ...] = ()
    warnings: tuple[str, ...]

    @property
    def is_walked(self) -> bool:
        """Whether its decision was chosen to meet the requirements."""
        return self.verdict is not None and self.observed.objective is not None


def encode(saved: SavedCheck) -> dict[str, Any]:
    return {"format": 3, **msgspec.to_builtins(saved, str_keys=True)}


def decode(document: dict[str, Any]) -> SavedCheck:
    """Make a certificate of a document. Raises ValueError or ValidationError unless it is whole."""
    content = {key: document[key] for key in document.keys() - {"format", "checksum"}}
    saved = msgspec.convert(content, SavedCheck)
    for key in content.keys() - {"kind"}:
        refuse_unknown_fields(content[key], getattr(saved, key))
    for key, each in content["observed"].items():
        refuse_unknown_fields(each, getattr(saved.observed, key))
    refuse_huge_figures([content.get(key) for key in ("claims", "error_upper", "observed", "trade_off")])
    named = [claim.metric for claim in saved.claims] + [each.metric for each in saved.asked.require]
    named += [
        *(each.metric for each in (*saved.observed.estimates, *saved.observed.blind)),
        *filter(None, [saved.observed.objective]),
    ]
    if not {*named, *(saved.trade_off.metrics if saved.trade_off else ())} <= METRICS.keys():
        raise ValueError("it names a metric that this version does not know")
    if not all(0 <= price.cost <= MOST_COST for price in saved.asked.costs):
        raise ValueError("it has a cost that is out of range")
    if saved.run is not None and not 0 < saved.run.weight * saved.run.number <= 1 <= saved.run.number:
        raise ValueError("its run has no number, or more weight than any can")
    if (ends := saved.columns.range) is not None and ends[0] >= ends[1]:
        raise ValueError("its range is empty")
    if saved.columns.model not in saved.columns.candidates:
        raise ValueError("its model is not among its candidates")
    if saved.profile is not None and not saved.profile.fits(Column("", "number")):
        raise ValueError("its profile does not add up")
    return saved
