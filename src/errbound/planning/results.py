"""What `bound` and `plan` return. Each attribute is also a key in the command's JSON."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from errbound.support.display import Displayed

Aim = Literal["new_better", "old_better", "no_worse"]


@dataclass(frozen=True, kw_only=True)
class Refusal:
    """A theorem that was not evaluated, and why."""

    theorem: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Working:
    """The value of one symbol in the headline theorem's statement."""

    symbol: str
    value: float


def as_workings(values: dict[str, float]) -> tuple[Working, ...]:
    return tuple(Working(symbol=symbol, value=value) for symbol, value in values.items())


def delta_warnings(delta: float) -> tuple[str, ...]:
    if delta < 0.5:
        return ()
    return (f"delta is the chance that the guarantee fails, and {delta:g} is large. For 95% confidence, use 0.05.",)


@dataclass(frozen=True, kw_only=True)
class TheoremBound:
    """One theorem's bound. `unclipped` is its own value, which may be above 1 unless it solves for the error."""

    theorem: str
    side: str
    error_upper: float
    vacuous: bool
    failure_chance: float | None = None
    unclipped: float


@dataclass(frozen=True, kw_only=True)
class Bound(Displayed):
    """A bound on true error by the headline `theorem`, with the others in `theorems` for comparison only."""

    error_upper: float
    theorem: str
    vacuous: bool
    delta: float
    n_rows: int
    n_errors: float
    description: str
    gap: float | None
    failure_chance: float | None
    vote_error_upper: float | None
    theorems: tuple[TheoremBound, ...]
    refused: tuple[Refusal, ...]
    workings: tuple[Working, ...]
    warnings: tuple[str, ...]
    # The arguments that gave it, for its plot. They are no field, so that the fields stay plain data.
    _asked: ClassVar[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class TheoremRows:
    theorem: str
    side: str
    n_rows: int


@dataclass(frozen=True, kw_only=True)
class Plan(Displayed):
    """What every kind of plan has: `n_rows` by the headline `theorem`, and every sufficient size in `theorems`."""

    n_rows: int
    allowed_errors: int | None
    theorem: str
    delta: float
    max_error: float | None
    theorems: tuple[TheoremRows, ...]
    workings: tuple[Working, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class HoldoutPlan(Plan):
    """A test set. With a `prevalence`, the test is on `n_positives` rows, and `n_rows` is how many to collect."""

    expect: float | None
    power: float | None
    pass_chance: float | None
    stable_from: int | None
    n_tried: int
    prevalence: float | None
    n_positives: int | None
    zero_error_rows: int
    zero_error_pass_chance: float | None


@dataclass(frozen=True, kw_only=True)
class TrainingPlan(Plan):
    """A training set. `rule_of_thumb_rows` is ten times the VC dimension, and guarantees nothing."""

    gap: float | None
    excess: float | None
    description: str
    necessary: tuple[TheoremRows, ...]
    refused: tuple[Refusal, ...]
    rule_of_thumb_rows: int | None


@dataclass(frozen=True, kw_only=True)
class PairedPlan(Plan):
    """A comparison. `is_exact` is about `pass_chance`, and `is_least` says that no smaller size reaches `power`."""

    only_old: float
    only_new: float
    margin: float | None
    aim: Aim
    power: float
    pass_chance: float
    is_exact: bool
    is_least: bool
