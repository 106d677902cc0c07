"""A run rehearsed on the open rows: the model that it would judge, how that validates, and the outlook."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Decimal
from functools import cached_property

from errbound.claims.metrics import Requirement
from errbound.claims.questions import Question
from errbound.claims.records import Claim
from errbound.fitting import tuning
from errbound.fitting.forecast import Forecast, Limits, Prospect, least_scale
from errbound.fitting.judging import Winner
from errbound.fitting.proposing import Proposal
from errbound.storage.fitted_model import Outlook
from errbound.support.arrays import Numbers

# However likely a pass seemed, a run that has failed says that the open rows may mislead.
_MOST_CHANCE_OF_FAILED = 0.9
# In the log of the odds of a mistake. To hold one limit exactly can cost another everything.
_WORTH_EASING_ALL = 0.5


class Rehearsal:
    """What validation forecasts of the `questions`. No sealed row has a say, but by their number."""

    _n_validated: int

    def __init__(self, proposal: Proposal, questions: Sequence[Question]) -> None:
        self._proposal, self._request, self._questions = proposal, proposal.request, questions
        self._limits = {
            each.requirement: _as_mistakes(each.requirement) for each in questions if each.requirement.limit is not None
        }

    @cached_property
    def _prospects(self) -> list[Prospect]:
        raise NotImplementedError

    def _likely_winner(self, chances: Numbers | None) -> Winner:
        """Report the candidate that would end a run in which the steps have these chances, or else the favourite."""
        raise NotImplementedError

    def chance(self, log_weight: float) -> float:
        """Estimate the chance that a run with this weight passes."""
        return float(self._forecast(log_weight).chances(self._limits).max())

    def result(self, log_weight: float, next_log_weight: float | None = None, *, has_failed: bool = False) -> Winner:
        """Describe the favourite as a run of this weight would leave it, with the outlook for a run of the next."""
        if not self._limits:
            bounds = self._forecast(log_weight).likely_bounds(0, tuning.CHANCE_WITHIN_REACH)
            winner = self._likely_winner(None)
            reach = tuple(map(_with_bound, winner.claims, bounds))
            return replace(winner, shortfall=Outlook(chance=None, within_reach=reach))
        chances = (now := self._forecast(log_weight)).chances(self._limits)
        chance, forecast = float(chances.max()), now if next_log_weight is None else self._forecast(next_log_weight)
        # Whatever would pass where the request did not must do so four times in five of the rest.
        wanted = 1 - (1 - tuning.CHANCE_WITHIN_REACH) * (1 - has_failed * min(chance, _MOST_CHANCE_OF_FAILED))
        if not has_failed and chance >= wanted:
            winner = self._likely_winner(chances)
            reach = tuple(replace(each, bound=each.limit or 0.0) for each in winner.claims)
            return replace(winner, shortfall=Outlook(chance=round(chance, 2), within_reach=reach))
        ways = self._ways_out(forecast, wanted)
        winner = self._likely_winner(chances if chance >= 0.5 or not ways else forecast.chances(ways[0]))
        reach, *others = [self._claims_at(winner.claims, limits) for limits in ways] or [()]
        outlook = Outlook(
            chance=round(chance, 2),
            within_reach=reach,
            obstacle=_obstacle(winner.claims, reach),
            alternatives=tuple(claim for claims in others for claim in claims if claim.bound != claim.limit),
            n_rows=self._rows_needed(wanted),
        )
        return replace(winner, shortfall=outlook)

    def _forecast(self, log_weight: float, scale: float = 1.0) -> Forecast:
        growth = self._proposal.n_judging / self._n_validated
        return Forecast(self._prospects, self._questions, math.log(self._request.delta) + log_weight, growth, scale)

    def _ways_out(self, forecast: Forecast, wanted: float) -> list[Limits]:
        """List the ways to ease one requirement alone, the least first. Easing them all leads if it is far less."""
        worst = {each: self._prospects[0].largest(each.metric.loss) for each in self._limits}

        def easing(requirements: Iterable[Requirement]) -> list[Limits]:
            way = forecast.eased(self._limits, {each: worst[each] for each in requirements}, wanted) or {}
            moved = {each: _rounded_up(way[each], worst[each]) for each in way if way[each] != self._limits[each]}
            return [{**way, **moved}] if way and all(moved[each] < worst[each] for each in moved) else []

        def distance(way: Limits) -> float:
            return sum(
                _log_odds(limit / worst[each]) - _log_odds(self._limits[each] / worst[each])
                for each, limit in way.items()
                if self._limits[each] < worst[each]
            )

        ways = sorted((way for each in worst for way in easing([each])), key=distance)
        nearest = distance(ways[0]) if ways else math.inf
        return [way for way in easing(worst) if distance(way) < nearest - _WORTH_EASING_ALL] + ways

    def _claims_at(self, claims: Sequence[Claim], limits: Limits) -> tuple[Claim, ...]:
        eased = (limits[each.requirement] for each in self._questions)
        asked = (self._limits[each.requirement] for each in self._questions)
        return tuple(
            replace(claim, bound=claim.limit or 0.0) if own == limit else _with_bound(claim, own)
            for claim, own, limit in zip(claims, eased, asked, strict=True)
        )

    def _rows_needed(self, wanted: float) -> int | None:
        ledger = self._proposal.ledger
        log_weight = 0.0 if ledger is None else ledger.first_run().log_weight
        scale = least_scale(lambda scale: self._forecast(log_weight, scale).chances(self._limits).max() >= wanted)
        return None if scale is None else math.ceil(scale * self._proposal.target.index.n_rows)


def _as_mistakes(requirement: Requirement) -> float:
    return 1 - (requirement.limit or 0) if requirement.metric.is_complement else requirement.limit or 0.0


def _with_bound(claim: Claim, mistakes: float) -> Claim:
    return replace(claim, bound=round(mistakes if claim.side == "upper" else 1 - mistakes, 12))


def _rounded_up(limit: float, worst: float) -> float:
    """Round a limit to what a person would type: two digits of itself or, near the worst, of what is left."""
    place = math.floor(math.log10(min(limit, worst - limit))) - 1
    return float(Decimal(limit).quantize(Decimal(10) ** place, ROUND_CEILING))


def _log_odds(share: float) -> float:
    return math.log(share / (1 - share))


def _obstacle(claims: Sequence[Claim], reach: Sequence[Claim]) -> Claim:
    """Of the claims that had to give, find the one that fares worst. One with no rows fares worst of all."""

    def miss(claim: Claim) -> float:
        gap = math.inf if claim.observed is None else claim.observed - (claim.limit or 0)
        return gap if claim.side == "upper" or claim.observed is None else -gap

    eased = [claim for claim, own in zip(claims, reach, strict=False) if own.bound != own.limit]
    return max(eased or claims, key=miss)
