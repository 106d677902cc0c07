"""What `check` and `compare` return. Each attribute is also a key in the command's JSON."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from errbound.claims.assumptions import Assumption
from errbound.claims.costs import Price
from errbound.claims.records import Baseline, CheapJudge, Claim, Confusion, Estimate, TradeOff, Verdict
from errbound.claims.verdicts import TrueIfPassed
from errbound.planning.next_test import NextTest
from errbound.signoff.job import Cutoffs
from errbound.support.display import Displayed

if TYPE_CHECKING:
    from errbound.storage.saved_check import SavedCheck

MOST_RIVALS_SHOWN = 12


@dataclass(frozen=True, kw_only=True)
class Candidate(TrueIfPassed):
    name: str | None
    verdict: Verdict | None
    error_upper: float | None
    observed_error: float | None
    n_errors: int | None
    n_missing: int
    claims: tuple[Claim, ...]
    threshold: Cutoffs | None = None


@dataclass(frozen=True, kw_only=True)
class Luck:
    """Estimates, for independent models. If all had a true error of `equal_error`, the winner would look this good
    about half the time. If all guessed at random, it would with chance `guessing_chance`.
    """

    equal_error: float
    guessing_chance: float | None


@dataclass(frozen=True, kw_only=True)
class Leakage:
    """What the training table was searched for: IDs in `id_column`, and rows that are equal in `columns`."""

    n_train_rows: int
    id_column: str | None
    columns: tuple[str, ...]
    n_copied: int


@dataclass(frozen=True, kw_only=True)
class Check(Displayed, TrueIfPassed):
    """Whatever is about one model is about `best`. `error_upper` is None unless the error over all rows is claimed.

    With scores, a row is positive from the `threshold` up. A band is (low, high), and rows from low to just under high
    get the label `abstain`. If it was chosen for an `objective`, it is None unless it passed, and the `n_set_aside`
    rows that planned the choice are not among `n_rows`. Under abstention, errors are of the `n_decided` rows. With a
    column of `confidence`, a row is decided from the `threshold` up. With a `range`, the claims are on that scale, and
    each error is a share of it.

    For numbers, an error is a row outside the interval or the `tolerance`, or else over the `cap`. The `estimates` are
    not capped, and `blind` has the same for a constant.

    It is true only if it passed. A void one has no bound and no claim, and `void_if` gives the causes.
    """

    verdict: Verdict | None
    error_upper: float | None
    delta: float
    n_rows: int
    n_errors: int | None
    observed_error: float | None
    claims: tuple[Claim, ...]
    best: str | None
    n_tried: int
    candidates: tuple[Candidate, ...]
    luck: Luck | None
    next_test: NextTest | None
    estimates: tuple[Estimate, ...]
    baseline: Baseline | None
    confusion: tuple[Confusion, ...]
    positive: str | None
    prevalence: float | None
    anytime: bool
    n_groups: int | None
    pooled_error: float | None
    n_missing: int
    n_unlabelled: int
    leakage: Leakage | None
    theorems: tuple[str, ...]
    assumes: tuple[str, ...]
    void_if: tuple[str, ...] = ()
    warnings: tuple[str, ...]
    threshold: Cutoffs | None = None
    objective: str | None = None
    n_set_aside: int = 0
    abstain: str | None = None
    n_decided: int | None = None
    costs: tuple[Price, ...] = ()
    judge: CheapJudge | None = None
    confidence: str | None = None
    range: tuple[float, float] | None = None
    tolerance: str | None = None
    cap: float | None = None
    blind: tuple[Estimate, ...] = ()
    _assumptions: tuple[Assumption, ...] = field(default=(), repr=False)
    # The certificate, if one was asked for and can be given.
    _saved: "SavedCheck | None" = field(default=None, repr=False, compare=False)
    _trade_off: TradeOff | None = field(default=None, repr=False)
    # Those of the warnings that quote no cell.
    _advice: tuple[str, ...] = field(default=(), repr=False)
    # Whether a bound is looser than its own counts would give.
    _is_loosened: bool = field(default=False, repr=False)
    # Whether its claims are those of a saved model or certificate.
    _is_retest: bool = field(default=False, repr=False, compare=False)
    # The columns of the subgroups.
    _by: tuple[str, ...] = field(default=(), repr=False, compare=False)
    # For numbers, the end that its intervals have, if they have just one.
    _side: str | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class SubgroupDifference:
    """A comparison within one subgroup. It holds together with the others', and with that over all the rows."""

    subgroup: str
    difference_lower: float
    difference_upper: float
    better: str | None
    verdict: Verdict | None
    observed_difference: float | None
    n_rows: int


@dataclass(frozen=True, kw_only=True)
class Comparison(Displayed, TrueIfPassed):
    """The difference is the true `metric` of `names[0]` minus that of `names[1]`. Pairs are in that order.

    The metric is always one of mistakes, so recall is compared as `fnr`. It is `observed` on the `n_rows` that it
    counts. `recalls` are estimates for `positive`, where plain error may hide a rare class. Losses have no counts of
    errors. It is true only if it passed. A void one has no interval, and `void_if` gives the causes.

    With `subgroups`, a model is `better` or passes only if it does so in each. With a `range`, a loss is in its units.
    """

    difference_lower: float | None
    difference_upper: float | None
    better: str | None
    verdict: Verdict | None
    margin: float | None
    delta: float
    names: tuple[str, str]
    observed_difference: float | None
    n_rows: int
    n_errors: tuple[int, int] | None
    n_both_wrong: int | None
    n_groups: int | None
    n_missing: tuple[int, int]
    n_unlabelled: int
    n_fresh_rows: int | None
    baseline: Baseline | None
    confusion: tuple[tuple[Confusion, ...], tuple[Confusion, ...]]
    theorems: tuple[str, ...]
    assumes: tuple[str, ...]
    void_if: tuple[str, ...] = ()
    warnings: tuple[str, ...]
    metric: str = "error"
    positive: str | None = None
    observed: tuple[float, float] | None = None
    recalls: tuple[float, float] | None = None
    costs: tuple[Price, ...] = ()
    subgroups: tuple[SubgroupDifference, ...] = ()
    by: tuple[str, ...] = ()
    range: tuple[float, float] | None = None
    tolerance: str | None = None
    cap: float | None = None
    # Whether a loss is how far a grade on that range is below the best.
    _is_of_grades: bool = field(default=False, repr=False)
    _advice: tuple[str, ...] = field(default=(), repr=False)


Difference = TypeVar("Difference", Comparison, SubgroupDifference)
