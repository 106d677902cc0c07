"""How a model came about: all that is needed to repeat its fit, and to recheck its guarantee."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct

from errbound.breaches.sketch import RowSketch
from errbound.claims.costs import Price
from errbound.claims.metrics import METRICS, Requirement
from errbound.claims.scales import Units
from errbound.claims.verdicts import Fact
from errbound.models.code import Vocabulary
from errbound.models.decision import Decision
from errbound.models.families import READABLE_FAMILIES
from errbound.storage.candidates import JudgedModel, frontier, standing
from errbound.storage.profile import Count
from errbound.tables.schema import Column
from errbound.tables.split import SplitHash

# 64 bits, as text, because many readers of JSON round so large a number.
Word = Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]


class Record(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A part of a model file. A field that this version does not know could change its meaning, so it is refused."""


class Wanted(Record, frozen=True, kw_only=True):
    """A requirement or, with no `limit`, an objective."""

    metric: str
    label: str | None = None
    limit: float | None = None

    @classmethod
    def of(cls, requirement: Requirement) -> Self:
        return cls(metric=requirement.metric.name, label=requirement.label, limit=requirement.limit)

    @property
    def requirement(self) -> Requirement:
        return Requirement(METRICS[self.metric], self.limit, self.label)

    @property
    def text(self) -> str:
        """As a user would type it."""
        name = "flagged" if self.metric == "flagged_floor" else self.metric
        subject = name if self.label is None else f"{name}[{self.label}]"
        sign = ">=" if METRICS[self.metric].is_complement else "<="
        return subject if self.limit is None else f"{subject}{sign}{self.limit!r}"


class AskedOfNumbers(Record, frozen=True, kw_only=True):
    """The one `side` that an interval is to have, the `cap` on errors, and the `tolerance` that fixes its ends."""

    side: Literal["upper", "lower"] | None = None
    cap: Annotated[float, Meta(gt=0, le=1e100)] | None = None
    tolerance: str | None = None

    @property
    def units(self) -> Units:
        return Units.of_numbers(self.cap, self.tolerance)


class Asked(Record, frozen=True, kw_only=True):
    """What the user asked of the model. With none of it but `positive`, that is the least error."""

    require: tuple[Wanted, ...] = ()
    max_error: float | None = None
    positive: str | None = None
    costs: tuple[Price, ...] = ()
    abstain: str | None = None
    objective: Wanted | None = None
    numbers: AskedOfNumbers | None = None

    @property
    def has_contrasts(self) -> bool:
        return any(each.requirement.metric.loss.contrast for each in self.require)

    @property
    def costs_by_mistake(self) -> dict[str | tuple[str, str], float] | None:
        """The costs as Python's argument has them."""
        return {
            each.truth if each.prediction is None else (each.truth, each.prediction): each.cost for each in self.costs
        } or None


class Settings(Record, frozen=True, kw_only=True):
    """The choices that shape the search, and so are needed to repeat it."""

    families: tuple[str, ...]
    holdout: bool
    max_size: int | None
    max_literals: int
    within: Annotated[float, Meta(ge=0)] | None = None
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    asked: Asked = Asked()
    assume: tuple[Fact, ...] = ()

    @property
    def prefers_simple(self) -> bool:
        """Whether readability is the aim. A code charges for size itself, and large models are asked for accuracy."""
        return self.holdout and set(self.families) <= set(READABLE_FAMILIES)

    @property
    def leeway(self) -> float | None:
        """How far from the best the pick may be, or None if that is for the weights to say."""
        # The candidates for a gap are of one size, and differ in how much they give up for it.
        return self.within if self.prefers_simple and not self.asked.has_contrasts else self.within or 0.0


class Data(Record, frozen=True, kw_only=True):
    """The table that was used. `no_label` holds the marks that, like an empty cell, mean that a row has no label.

    `rows_sum` recognises the labelled rows in any order, and `opening_sum` the first of them by the model's columns.
    The `sketches` recognise any large part of them: one by all the features, and one by the model's columns.
    The last `n_test_rows` came from a table of their own.
    """

    group: str | None
    by: str | None = None
    ignored: tuple[str, ...]
    used: tuple[str, ...] = ()
    no_label: tuple[str, ...]
    n_unlabelled: Count
    n_test_rows: Count | None = None
    digest_algorithm: str
    digest: str
    rows_sum: Word | None = None
    opening_sum: Word | None = None
    sketches: tuple[RowSketch, RowSketch] | None = None


class TimeSplit(Record, frozen=True, kw_only=True):
    """The draws from `judged_from` on judged. That and the `last` time of any row are as the `column` parses them.

    The cut may be one that `is_given`. If it `is_panel`, groups were split at random, and only late rows judged.
    """

    column: Column
    judged_from: float
    last: float
    is_given: bool = False
    is_panel: bool = False


class Split(Record, frozen=True, kw_only=True):
    """How the draws were split. `hash` says how the `derived_seed` followed from the user's. `n_proposal` is t.

    If a study has left other draws `unjudged` than the seed or the time would, they are listed, as packed positions.
    """

    hash: SplitHash
    seed: Count
    derived_seed: Word
    n_proposal: Count
    time: TimeSplit | None = None
    unjudged: bytes | None = None

    @property
    def ordering_seed(self) -> int:
        return int(self.derived_seed, 16)


class SavedWeights(Record, frozen=True, kw_only=True, tag="list", tag_field="kind"):
    """A weight for each candidate, in order."""

    weights: tuple[float, ...]


class SavedCode(Record, frozen=True, kw_only=True, tag="code", tag_field="kind"):
    """The code that gave every model a length, and the length of the saved one."""

    code: str
    vocabularies: tuple[Vocabulary, ...]
    bits: Count


class CountedRate(Record, frozen=True, kw_only=True):
    """How many judging draws had each loss, as (amount, size, draws) for a loss of amount / size.

    Where a claim rests on several such rates, each has its own `bound`. For a share of groups' rows, each tally has
    the number of them that were `counted`.
    """

    tallies: tuple[tuple[Count, Annotated[int, Meta(gt=0)], Count], ...]
    bound: float | None = None
    counted: tuple[Count, ...] = ()


class WalkedStep(Record, frozen=True, kw_only=True):
    """A decision that passed, its share of the model's weight, and for each claim the rates that it rests on."""

    decision: Decision | None
    weight: float
    rates: tuple[tuple[CountedRate, ...], ...]


class Walk(Record, frozen=True, kw_only=True):
    """The unbroken run of steps that ends at the model's own decision. With no requirement, there is just that one.

    Where groups span subgroups, each bound `leaves_one_out`.
    """

    steps: Annotated[tuple[WalkedStep, ...], Meta(min_length=1)]
    leaves_one_out: bool


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The table, the options, the split and the prior, and how each of the `candidates` fared."""

    version: str
    data: Data
    settings: Settings
    split: Split
    prior: SavedWeights | SavedCode
    candidates: tuple[JudgedModel, ...]
    chosen: int
    walk: Walk | None = None
    objective: str = "error"
    objective_label: str | None = None

    def standing(self, candidate: JudgedModel) -> tuple[bool, float]:
        return standing(candidate, self.objective)

    @property
    def frontier(self) -> tuple[JudgedModel, ...]:
        return tuple(self.candidates[place] for place in frontier(self.candidates, self.objective))
