"""Grades on a scale such as 1 to 5. The theorems take them from 0 to 1, and results are given on the scale again."""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from errbound.claims.metrics import Requirement
from errbound.claims.records import Claim, SubgroupRate
from errbound.errors import InputError
from errbound.support.text import number_text

_WIDEST = 1e12


class Scale(NamedTuple):
    """The least and the most that a grade can be. A difference has the same unit, and starts at 0."""

    low: float
    high: float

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
        return _rounded((Fraction(value) - Fraction(0 if is_difference else self.low)) / width, upward)

    def from_unit(self, share: float, *, upward: bool = False, is_difference: bool = False) -> float:
        width = Fraction(self.high) - Fraction(self.low)
        return _rounded(Fraction(0 if is_difference else self.low) + Fraction(share) * width, upward)

    def unit_requirement(self, requirement: Requirement) -> Requirement:
        """Put a requirement's limits between 0 and 1, rounded to the stricter side."""
        metric, is_gap = requirement.metric, requirement.metric.loss.contrast is not None

        def unit(limit: float) -> float:
            return self.to_unit(limit, upward=metric.is_complement, is_difference=is_gap)

        if requirement.limit is None:
            return requirement
        if not 0 < unit(requirement.limit) < 1 and not requirement.local_limits:
            raise InputError(f"The limit {number_text(requirement.limit)} must lie inside --range, {self.text}.")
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
        return replace(
            claim,
            bound=(min if is_upper else max)(bound, limit) if claim.verdict == "pass" else bound,
            limit=limit,
            refuting_bound=scaled(claim.refuting_bound, upward=not is_upper),
            observed=scaled(claim.observed),
            pooled=scaled(claim.pooled),
            between=tuple(map(own, claim.between)),
        )


def _rounded(number: Fraction, upward: bool) -> float:
    nearest = float(number)
    is_safe = nearest >= number if upward else nearest <= number
    return nearest if is_safe else math.nextafter(nearest, math.inf if upward else -math.inf)
