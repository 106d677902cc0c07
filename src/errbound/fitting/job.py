"""What `fit` is to do, checked: which column plays which part, the search, and the request."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from msgspec.structs import replace as amend

from errbound.claims.costs import Costs, read_costs
from errbound.claims.metrics import (
    EVERY_CLASS,
    METRICS,
    MISORDERED,
    OF_NUMBERS,
    USUAL_INSIDE,
    Requirement,
    base_name,
    parse_objective,
    parse_requirement,
)
from errbound.claims.request import Request, all_requirements
from errbound.claims.scales import Units
from errbound.claims.verdicts import checked_facts
from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.user_estimator import refuse_unusable
from errbound.models.code import CODED_FAMILIES
from errbound.models.families import BLENDED_FAMILIES, FAMILY_TITLES, LARGE_FAMILIES, READABLE_FAMILIES
from errbound.storage.provenance import Asked, AskedOfNumbers, Settings, Wanted
from errbound.support.arguments import checked_count, checked_delta, checked_jobs
from errbound.support.text import quoted, suggestion
from errbound.tables.column_names import match_names
from errbound.tables.options import NaMeaning
from errbound.tables.schema import Orders
from errbound.tables.specials import Specials
from errbound.tables.split import MAX_SEED
from errbound.tables.stream import Stream
from errbound.tables.table import require_columns
from errbound.tables.word_keys import Spelling
from errbound.tables.words import check_plain, is_plain
from errbound.theorems.checks import checked_rate

DEFAULT_MAX_LITERALS = 6
# Nothing in their structure could keep them monotone.
_FREE_FAMILIES = ("kernel", "estimator")
# Its support vectors are rows of the table, which its file would hand over.
_ONLY_IF_NAMED = {"kernel"}
_FOR_NUMBERS = ("tree", "linear", "boosting")
_SYNONYMS = {
    "decision-tree": "tree",
    "decision-list": "list",
    "linear-rule": "linear",
    "gradient-boosting": "boosting",
    "random-forest": "forest",
    "kernel-machine": "kernel",
    "svm": "kernel",
}


@dataclass(frozen=True)
class FitRoles:
    """What each column is for. A `spelling` of None merges, or asks.

    Every column not named here is a feature, unless it holds IDs or dates. Those that are `used` are so even then.
    """

    target: str
    group: str | None = None
    ignored: tuple[str, ...] = ()
    spelling: Spelling | None = None
    na: NaMeaning | None = None
    by: str | None = None
    orders: Orders = field(default_factory=dict)
    time: str | None = None
    used: tuple[str, ...] = ()
    specials: Specials = field(default_factory=dict)
    from_time: str | None = None

    @property
    def beside_features(self) -> list[str]:
        return [name for name in (self.target, self.group, self.by, self.time) if name is not None]

    def as_named_in(self, present: Sequence[str]) -> "FitRoles":
        """With the names that the table has, where they differ only as `match_names` allows."""
        own: dict[Any, Any] = match_names(
            [*self.beside_features, *self.ignored, *self.orders, *self.used, *self.specials], present
        )
        return replace(
            self,
            **{part: own.get(name := getattr(self, part), name) for part in ("target", "group", "by", "time")},
            ignored=tuple(own.get(name, name) for name in self.ignored),
            used=tuple(own.get(name, name) for name in self.used),
            orders={own.get(name, name): levels for name, levels in self.orders.items()},
            specials={own.get(name, name): values for name, values in self.specials.items()},
        )

    def features(self, stream: Stream) -> list[str]:
        named = [*self.beside_features, *self.ignored]
        require_columns(named, stream.column_names, stream.name)
        if self.target in named[1:]:
            raise InputError(
                f"Column {quoted(self.target)} is the target, so it cannot also be --group, --by, --time or ignored."
            )
        if self.by is not None and self.by == self.group:
            raise InputError(
                f"Column {quoted(self.by)} is both --group and --by. --group names what was sampled, such as a "
                "patient; --by names the subgroups that each need a bound, such as a region."
            )
        if self.time is not None and self.time in (self.group, self.by):
            flag = "--by" if self.time == self.by else "--group"
            raise InputError(
                f"Column {quoted(self.time)} is both --time and {flag}. --time shows the results by period already. "
                "If rows of one day belong together, give a copy of the column as --group."
            )
        if self.from_time is not None and self.time is None:
            raise InputError("--from-time says where the judged period starts. Name the column of times with --time.")
        for name in stream.schema.keys() & {*self.used, *self.orders, *self.specials, *stream.reading.types}:
            check_plain(name, stream.schema[name])
        features = [name for name, kind in stream.schema.items() if name not in named and is_plain(kind)]
        if not features:
            raise InputError(f"No column of {stream.name} is left to predict from. It needs one besides the target.")
        refuse_unless_features(self.orders, features, "--order", stream)
        refuse_unless_features(self.specials, features, "--special", stream)
        refuse_unless_features(self.used, features, "--use", stream)
        if clash := [name for name in self.orders if stream.reading.types.get(name, "category") != "category"]:
            raise InputError(f"Column {quoted(clash[0])} has an --order, so its --type can only be category.")
        return features


def refuse_unless_features(names: Iterable[str], features: list[str], flag: str, stream: Stream) -> None:
    require_columns(names, stream.column_names, stream.name)
    if others := [name for name in names if name not in features]:
        raise InputError(
            f"{flag} is about a column to predict from, and {quoted(others[0])} is the target, or is ignored, or is "
            "--group, --by or --time. Leave one of the two out."
        )


@dataclass(frozen=True)
class FitJob:
    """The search and the request. `estimators` are the user's own, which compete beside the families in `settings`."""

    settings: Settings
    delta: float
    seed: int
    n_jobs: int
    estimators: tuple[Any, ...] = ()
    is_exploring: bool = False

    def as_named_in(self, present: Sequence[str], roles: FitRoles) -> "FitJob":
        """With the names that the table has, where they differ only as `match_names` allows."""
        settings = self.settings
        own = match_names([*settings.increasing, *settings.decreasing], present, roles.beside_features)
        rising, falling = (
            tuple(own.get(name, name) for name in names) for names in (settings.increasing, settings.decreasing)
        )
        return replace(self, settings=amend(settings, increasing=rising, decreasing=falling))

    def request(self, roles: FitRoles) -> Request:
        """Say what must hold. Raises InputError if there is no theorem for the request with these columns."""
        asked = self.settings.asked
        costs = Costs(asked.costs) if asked.costs else None
        named = None if asked.objective is None else asked.objective.requirement
        usual = Requirement(METRICS["error" if costs is None else "cost"], None)
        requirements = all_requirements(
            asked.max_error, [each.requirement for each in asked.require], otherwise=named or usual
        )
        has_limits, is_numeric = requirements[0].limit is not None, asked.numbers is not None
        requirements = requirements if asked.numbers is None else asked.numbers.units.from_0_to_1(requirements)
        request = Request(
            requirements=requirements,
            delta=self.delta,
            positive=asked.positive,
            is_grouped=roles.group is not None,
            by=() if roles.by is None else (roles.by,),
            has_labels=not is_numeric,
            is_numeric=is_numeric,
            has_prior=not has_limits,
            has_scores=any(each and each.metric.loss == MISORDERED for each in (named, *requirements)),
            is_walked=has_limits,
            costs=costs,
            abstain=asked.abstain,
            named_objective=named,
            facts=self.settings.assume,
        )
        if named is not None:
            # An objective must have a meaning, even where it is only estimated.
            replace(request, requirements=(named,))
        if asked.abstain is not None and not has_limits:
            raise InputError(
                "--abstain needs a requirement, such as --max-error 1%: with none, deciding no row would be best."
            )
        if not has_limits and request.objective.metric.loss.is_one_sided and request.objective.label != EVERY_CLASS:
            raise InputError(
                f"By itself, {request.objective.metric.name} is best for a model that flags all the rows, or almost "
                "none. Add a requirement that pulls the other way, such as --require 'recall>=0.8', or aim at f1."
            )
        if (within := self.settings.within or 0) >= 1 and request.objective.metric.name != "cost":
            raise InputError(f"--within {within:g} would take any model at all. Did you mean {within:g}%?")
        if roles.time is not None and not self.settings.holdout:
            raise InputError("--no-holdout judges the rows that it learns from, and --time the latest ones. Give one.")
        if roles.specials and not self.settings.holdout:
            raise InputError("--no-holdout has no code for a test on a --special value. Leave one of the two out.")
        if not request.wants_least_error and not self.settings.holdout:
            raise InputError(
                "--no-holdout bounds only the plain error: requirements, costs, objectives and --by need rows of their "
                "own to plan with. Leave it out."
            )
        return request


def make_job(
    *,
    models: Any = "readable",
    delta: float = 0.05,
    holdout: bool = True,
    max_size: int | None = None,
    max_literals: int = DEFAULT_MAX_LITERALS,
    seed: int = 0,
    n_jobs: int | None = -1,
    require: object = (),
    max_error: float | None = None,
    positive: object = None,
    costs: object = None,
    abstain: object = None,
    objective: str | None = None,
    within: float | None = None,
    increasing: object = (),
    decreasing: object = (),
    assume: object = (),
    numeric: bool = False,
    side: str | None = None,
    cap: object = None,
    tolerance: object = None,
) -> FitJob:
    if holdout not in (True, False):
        raise InputError(f"holdout must be True or False, got {holdout!r}.")
    if abstain is not None and (abstain != abstain or not str(abstain).strip()):
        raise InputError(f"--abstain needs a word or a number, such as review or -1, got {abstain!r}.")
    if within is not None and not (isinstance(within, Real) and 0 <= within < math.inf):
        raise InputError(f"--within is a difference of 0 or more, such as 0.5% or 0.005, got {within!r}.")
    rising, falling = (tuple(dict.fromkeys(map(str, several(each)))) for each in (increasing, decreasing))
    if both := [name for name in rising if name in falling]:
        raise InputError(
            f"Column {quoted(both[0])} cannot be both --increasing and --decreasing. Keep one or, if it is to have no "
            "effect, --ignore it."
        )
    wanted, numbers = tuple(Wanted.of(parse_requirement(text)) for text in several(require)), None
    if numeric or (side, cap, tolerance) != (None,) * 3 or any(base_name(each.metric) in OF_NUMBERS for each in wanted):
        others = {"--no-holdout": not holdout, "--objective": objective, "--max-error": max_error is not None}
        if flag := next((name for name, is_given in others.items() if is_given), None):
            raise InputError(
                f"{flag} is for classes. Of numbers, fit gives the narrowest intervals that meet --require."
            )
        wanted, numbers = _of_numbers(wanted, side, Units.of_numbers(cap, tolerance))
    families, estimators = _candidates(
        models, holdout, is_constrained=bool(rising or falling), is_numeric=numbers is not None
    )
    settings = Settings(
        families=families,
        holdout=bool(holdout),
        max_size=None if max_size is None else checked_count(max_size, "The maximum size", most=100_000),
        max_literals=checked_count(max_literals, "The number of literals", least=1, most=16),
        within=None if within is None else float(within),
        increasing=rising,
        decreasing=falling,
        assume=checked_facts(assume),
        asked=Asked(
            require=wanted,
            numbers=numbers,
            max_error=None if max_error is None else checked_rate(max_error, "--max-error"),
            positive=None if positive is None else str(positive),
            costs=prices.prices if (prices := read_costs(costs)) else (),
            abstain=None if abstain is None else str(abstain).strip(),
            objective=None if objective is None else Wanted.of(parse_objective(objective)),
        ),
    )
    seed = checked_count(seed, "The seed", most=MAX_SEED)
    job = FitJob(settings, checked_delta(delta), seed, checked_jobs(n_jobs), estimators)
    # So that a slip is refused before any table is read.
    job.request(FitRoles("", by="" if settings.asked.has_contrasts else None))
    return job


def _of_numbers(wanted: tuple[Wanted, ...], side: Any, units: Units) -> tuple[tuple[Wanted, ...], AskedOfNumbers]:
    """Check what is asked of a regressor. It always has intervals, so a share is always required to be inside them."""
    if side not in (None, "upper", "lower"):
        raise InputError(f"--side takes upper or lower, got {side!r}.")
    if (tolerance := units.tolerance) is not None and side is not None:
        raise InputError("--tolerance fixes both ends of the interval, and --side asks for one. Give one of them.")
    if tolerance is not None and tolerance.is_relative and tolerance.amount >= 100:
        raise InputError("A --tolerance of 100% or more gives no upper end. Give a smaller one.")
    if any(each.requirement.metric.loss.contrast for each in wanted):
        raise InputError("fit cannot aim at a gap for numbers. With --by alone, each subgroup gets the share inside.")
    if not any(each.metric in ("inside", "outside") for each in wanted):
        wanted = (Wanted.of(USUAL_INSIDE), *wanted)
    return wanted, AskedOfNumbers(side=side, cap=units.cap, tolerance=None if tolerance is None else str(tolerance))


def several(given: Any) -> tuple[Any, ...]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(given) if is_several else () if given is None else (given,)


def largest_size(settings: Settings, n_labels: int) -> int:
    if n_labels < 2:
        return 0
    return tuning.SIZE_PER_LABEL * n_labels if settings.max_size is None else settings.max_size


def _candidates(
    models: object, holdout: bool, *, is_constrained: bool, is_numeric: bool
) -> tuple[tuple[str, ...], tuple[Any, ...]]:
    """The names of the families, and the user's own estimators."""
    is_several = isinstance(models, Iterable) and not hasattr(models, "fit")
    given = list(models) if isinstance(models, Iterable) and is_several and not isinstance(models, str) else [models]
    if not given:
        raise InputError("models is empty. Give 'readable', 'any', or names such as 'tree,list'.")
    estimators = tuple(each for each in given if not isinstance(each, str))
    for estimator in estimators:
        refuse_unusable(estimator, "regressor" if is_numeric else "classifier")
    known = _FOR_NUMBERS if is_numeric else READABLE_FAMILIES + LARGE_FAMILIES
    groups = {
        "readable": _FOR_NUMBERS[:2] if is_numeric else READABLE_FAMILIES if holdout else CODED_FAMILIES,
        "any": known,
    }
    wanted = {"estimator"} if estimators else set()
    for written in (name for each in given if isinstance(each, str) for name in each.split(",")):
        name = written.strip().lower().replace("_", "-").replace(" ", "-").removesuffix("s")
        name = _SYNONYMS.get(name, name)
        if name not in (*groups, *known):
            raise InputError(
                f"There is no model family {quoted(written)}{' for numbers' * is_numeric}. "
                f"{suggestion(name, [*groups, *known])}"
            )
        wanted.update(set(groups[name]) - _ONLY_IF_NAMED if name in groups else [name])
    if "blend" in wanted and len(wanted.intersection(BLENDED_FAMILIES)) < 2:
        wanted.update(set(BLENDED_FAMILIES) - _ONLY_IF_NAMED)
    if is_constrained and (free := [family for family in _FREE_FAMILIES if family in wanted]):
        raise InputError(
            f"A {FAMILY_TITLES[free[0]]} cannot be held to --increasing or --decreasing. Leave it out of the models."
        )
    if is_constrained and is_numeric and wanted == {"tree"}:
        raise InputError("A tree for numbers cannot be held to --increasing or --decreasing. Use --models linear.")
    families = tuple(family for family in FAMILY_TITLES if family in wanted)
    if not holdout and (uncoded := [family for family in families if family not in CODED_FAMILIES]):
        raise InputError(
            f"A {FAMILY_TITLES[uncoded[-1]]} has no code, so it cannot be certified without a holdout. "
            f"Keep the holdout, or choose from {', '.join(CODED_FAMILIES)}."
        )
    return families, estimators
