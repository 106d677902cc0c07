"""Grades on a scale, and errors up to a cap. The theorems take them from 0 to 1, and results are in their own units."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from errbound.claims.metrics import IN_UNITS, ON_SCALE, Requirement, base_name
from errbound.claims.records import Claim, SubgroupRate
from errbound.errors import InputError
from errbound.support.text import number_text

_WIDEST, _LARGEST = 1e12, 1e100


class Scale(NamedTuple):
    """The least and the most that a grade can be. A difference has the same unit, and starts at 0.

    With `is_root`, a value is the root of a mean of squares.
    """

    low: float
    high: float
    is_root: bool = False

    @classmethod
    def read(cls, given: Any) -> "Scale":
        """Read two ends, as a pair or as text.

        >>> Scale.read("1,5") == Scale.read((1, 5))
        True
        """
        try:
            low, high = map(float, given.strip("[]() ").split(",") if isinstance(given, str) else given)
        except (TypeError, ValueError):
            low = high = math.nan
        if not -_WIDEST <= low < high <= _WIDEST:
            raise InputError(f"--range takes the lowest and then the highest grade, as in --range 1,5; got {given!r}.")
        return cls(low, high)

    @property
    def text(self) -> str:
        return f"from {number_text(self.low)} to {number_text(self.high)}"

    def to_unit(self, value: float, *, upward: bool, is_difference: bool = False) -> float:
        width = Fraction(self.high) - Fraction(self.low)
        share = (Fraction(value) - Fraction(0 if is_difference else self.low)) / width
        return _rounded(share**2 if self.is_root else share, upward)

    def from_unit(self, share: float, *, upward: bool = False, is_difference: bool = False) -> float:
        width = Fraction(self.high) - Fraction(self.low)
        if self.is_root and 0 < share < 1:
            share = math.nextafter(math.sqrt(share), upward)
        return _rounded(Fraction(0 if is_difference else self.low) + Fraction(share) * width, upward)

    def unit_requirement(self, requirement: Requirement) -> Requirement:
        """Put a requirement's limits between 0 and 1, rounded to the stricter side."""
        metric, is_gap = requirement.metric, requirement.metric.loss.contrast is not None

        def unit(limit: float) -> float:
            return self.to_unit(limit, upward=metric.is_complement, is_difference=is_gap)

        if requirement.limit is None:
            return requirement
        if not 0 < unit(requirement.limit) < 1 and not requirement.local_limits:
            where = (
                f"under the --cap of {number_text(self.high)}"
                if metric.name in IN_UNITS
                else f"inside --range, {self.text}"
            )
            raise InputError(f"The limit {number_text(requirement.limit)} must lie {where}.")
        local = tuple((name, unit(limit)) for name, limit in requirement.local_limits)
        return replace(requirement, limit=unit(requirement.limit), local_limits=local)

    def claim(self, claim: Claim, limits: Iterable[float]) -> Claim:
        """Put a claim on the scale, rounded outward. Its limit is the one of these that it came from."""
        is_upper, is_gap = claim.side == "upper", bool(claim.between)

        def scaled(share: float | None, *, upward: bool = False) -> Any:
            return None if share is None else self.from_unit(share, upward=upward, is_difference=is_gap)

        def own(each: SubgroupRate) -> SubgroupRate:
            observed = None if each.observed is None else self.from_unit(each.observed)
            lower, upper = self.from_unit(each.lower), self.from_unit(each.upper, upward=True)
            return replace(each, observed=observed, lower=lower, upper=upper)

        bound, limit = scaled(claim.bound, upward=is_upper), scaled(claim.limit)
        if limit is not None:
            limit = min((abs(each - limit), each) for each in limits)[1]
            bound = limit if claim.bound == claim.limit else bound
        return replace(
            claim,
            bound=(min if is_upper else max)(bound, limit) if claim.verdict == "pass" else bound,
            limit=limit,
            refuting_bound=scaled(claim.refuting_bound, upward=not is_upper),
            observed=scaled(claim.observed),
            pooled=scaled(claim.pooled),
            between=tuple(map(own, claim.between)),
        )


class Tolerance(NamedTuple):
    """How far a prediction may be off: an `amount`, or that many per cent of the truth."""

    amount: float
    is_relative: bool = False

    @classmethod
    def read(cls, given: object) -> "Tolerance":
        """Read a number, or a percentage as text.

        >>> Tolerance.read("10 %"), str(Tolerance.read(2.50))
        (Tolerance(amount=10.0, is_relative=True), '2.5')
        """
        text = str(given).strip()
        return cls(
            _amount(text.removesuffix("%"), "--tolerance is a number or a percentage, as 5 or 10%", 0), "%" in text
        )

    def __str__(self) -> str:
        return number_text(self.amount) + "%" * self.is_relative


def _amount(given: object, rule: str, least: float) -> float:
    try:
        amount = float(str(given))
    except ValueError:
        amount = math.nan
    if not least <= amount <= _LARGEST:
        raise InputError(f"{rule}; got {given!r}.")
    return amount


@dataclass(frozen=True)
class Units:
    """What claims need to be read in their own units: the `range` of grades, or a number's `cap` and `tolerance`."""

    range: Scale | None = None
    cap: float | None = None
    tolerance: Tolerance | None = None

    @classmethod
    def of_numbers(cls, cap: object, tolerance: object) -> "Units":
        return cls(
            cap=None
            if cap is None
            else _amount(cap, "--cap is a number above 0, in the target's own units", 1 / _LARGEST),
            tolerance=None if tolerance is None else Tolerance.read(tolerance),
        )

    def scale(self, metric: str) -> Scale | None:
        if metric in ("mae", "rmse") and self.cap is not None:
            return Scale(0, self.cap, metric == "rmse")
        return self.range if base_name(metric) in ON_SCALE else None

    def from_0_to_1(self, requirements: Iterable[Requirement]) -> tuple[Requirement, ...]:
        found = []
        for each in requirements:
            if each.metric.name in IN_UNITS and self.cap is None:
                raise InputError(
                    f"An uncapped {each.metric.name} has no bound: one error that the rows happen to lack could be of "
                    "any size. Give --cap C, which counts any larger error as C. A cap near the largest error that "
                    "matters is best."
                )
            found.append(each if (scale := self.scale(each.metric.name)) is None else scale.unit_requirement(each))
        return tuple(found)

    def claims(self, claims: Iterable[Claim], asked: Iterable[Requirement]) -> tuple[Claim, ...]:
        """Put claims in their own units, with the limits that were `asked` for."""
        limits = [limit for each in asked for limit in (each.limit or 0.0, *dict(each.local_limits).values())]

        def own(claim: Claim) -> Claim:
            if base_name(claim.metric) in ("inside", "outside"):
                return replace(claim, tolerance=None if self.tolerance is None else str(self.tolerance))
            scale = self.scale(claim.metric)
            return claim if scale is None else replace(scale.claim(claim, limits), cap=self.cap)

        return tuple(map(own, claims))


def _rounded(number: Fraction, upward: bool) -> float:
    nearest = float(number)
    is_safe = nearest >= number if upward else nearest <= number
    return nearest if is_safe else math.nextafter(nearest, math.inf if upward else -math.inf)
