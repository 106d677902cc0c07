"""A run rehearsed on the open rows: the model that it would judge, how that validates, and the outlook."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Decimal
from functools import cached_property

import numpy as np
import polars as pl

from errbound.claims.judging import judge_at_limits
from errbound.claims.metrics import EVERY_CLASS, Requirement
from errbound.claims.records import Claim
from errbound.claims.request import Request
from errbound.engine.candidates import Ending, Step
from errbound.engine.certifying import Outcome
from errbound.engine.marking import Marking
from errbound.engine.paths import all_steps
from errbound.engine.scores import Ranking, levels_of
from errbound.engine.subgroups import Subgroups
from errbound.engine.true_labels import TrueLabels
from errbound.engine.walking import ScoreTally, Walker, tally_at
from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.forecast import Forecast, Limits, Prospect, least_scale
from errbound.fitting.judging import Winner, judged_model
from errbound.fitting.list_prior import ListPrior
from errbound.fitting.proposing import Proposal
from errbound.fitting.search_guide import ModelPath
from errbound.models.decision import Ruler
from errbound.storage.fitted_model import Outlook
from errbound.support.arrays import Numbers
from errbound.tables.words import word_counts

# The forecast is of the few heaviest candidates, at no more steps than make this many with all the questions.
_MOST_PROSPECTS, _MOST_STEPS_ASKED, _FEWEST_STEPS = 3, 4000, 20
# However likely a pass seemed, a run that has failed says that the open rows may mislead.
_MOST_CHANCE_OF_FAILED = 0.9
# A lighter candidate is shown only if its chance is greater by more than this.
_SLIGHT_CHANCE = 0.1
# In the log of the odds of a mistake. To hold one limit exactly can cost another everything.
_WORTH_EASING_ALL = 0.5


class Rehearsal:
    """Each candidate's counts in validation, and what they forecast. No sealed row has a say, but by their number."""

    def __init__(self, proposal: Proposal) -> None:
        assert isinstance(proposal.prior, ListPrior)
        self._proposal, self._prior, self._request = proposal, proposal.prior, proposal.request
        try:
            self._count(_named_labels(proposal.request, proposal.target.labels))
        except InputError:
            # The open rows lack a class that the request is about, though it does not name it.
            self._count(list(proposal.target.labels.classes))
        self._limits = {
            each.requirement: _as_mistakes(each.requirement)
            for each in self._walker.questions
            if each.requirement.limit is not None
        }
        by_weight = sorted(range(len(self._scores)), key=lambda place: -proposal.candidates[place].log_prior)
        self._places = by_weight[: _MOST_PROSPECTS if self._limits else 1]

    def chance(self, log_weight: float) -> float:
        """Estimate the chance that a run with this weight passes."""
        return float(self._forecast(log_weight).chances(self._limits).max())

    def result(self, log_weight: float, next_log_weight: float | None = None, *, has_failed: bool = False) -> Winner:
        """Describe the favourite as a run of this weight would leave it, with the outlook for a run of the next."""
        if not self._limits:
            bounds = self._forecast(log_weight).likely_bounds(0, tuning.CHANCE_WITHIN_REACH)
            winner = self._winner(self._places[0], Step(*self._prospects[0].steps[0].tolist()))
            reach = tuple(map(_with_bound, winner.claims, bounds))
            return replace(winner, shortfall=Outlook(chance=None, within_reach=reach))
        chances = (now := self._forecast(log_weight)).chances(self._limits)
        chance, forecast = float(chances.max()), now if next_log_weight is None else self._forecast(next_log_weight)
        # Whatever would pass where the request did not must do so four times in five of the rest.
        wanted = 1 - (1 - tuning.CHANCE_WITHIN_REACH) * (1 - has_failed * min(chance, _MOST_CHANCE_OF_FAILED))
        if not has_failed and chance >= wanted:
            winner = self._winner(*self._likely_end(chances))
            reach = tuple(replace(each, bound=each.limit or 0.0) for each in winner.claims)
            return replace(winner, shortfall=Outlook(chance=round(chance, 2), within_reach=reach))
        ways = self._ways_out(forecast, wanted)
        winner = self._winner(*self._likely_end(chances if chance >= 0.5 or not ways else forecast.chances(ways[0])))
        reach, *others = [self._claims_at(winner.claims, limits) for limits in ways] or [()]
        outlook = Outlook(
            chance=round(chance, 2),
            within_reach=reach,
            obstacle=_obstacle(winner.claims, reach),
            alternatives=tuple(claim for claims in others for claim in claims if claim.bound != claim.limit),
            n_rows=self._rows_needed(wanted),
        )
        return replace(winner, shortfall=outlook)

    def _count(self, declared: Sequence[str]) -> None:
        sample, request = self._prior.proposal, self._request
        spelling, truth = sample.schema.spelling, pl.Series(sample.schema.labels).gather(sample.labels)
        labels = TrueLabels(sample.schema.target.name, word_counts(truth), spelling, "class", declared)
        self._marking, self._keys = Marking(labels, request.costs, request.abstain), pl.DataFrame({"truth": truth})
        if sample.by is not None:
            self._keys = self._keys.with_columns(by=Subgroups("", word_counts(sample.by), spelling).names(sample.by))
        if request.is_grouped:
            self._keys = self._keys.with_columns(group=sample.draws)
        self._paths, self._scores = zip(*map(self._validated, range(len(self._proposal.candidates))), strict=True)
        self._walker = Walker.of(request, self._scores[0])

    def _validated(self, place: int) -> tuple[ModelPath, ScoreTally]:
        """Count a candidate's validation by level: at every edge if there are limits, since others may be asked for."""
        guide, plan, (rows, leads, best) = (
            self._prior.guide,
            self._proposal.candidates[place].plan,
            self._prior.validated(place),
        )
        words, keys, ranking = pl.Series(self._prior.proposal.schema.labels), self._keys[rows], None
        if leads is not None and self._request.has_limits:
            plan = ModelPath(Ruler(guide.focus, tuple(guide.edges(leads, best, rows).tolist())), ())
        edges, below = np.array(plan.ruler.edges if plan.ruler else [0.0]), words.gather(best)
        above = below if leads is None or guide.focus is None else pl.lit(words[guide.focus])
        level = levels_of(np.zeros(len(rows)) if leads is None else leads, edges)
        by_level = keys.with_columns(level, above=above, below=below).group_by(pl.all()).agg(n=pl.len().cast(pl.Int64))
        if self._request.has_scores and leads is not None:
            ranking = Ranking(keys.with_columns(lead=leads, is_positive=pl.col("truth") == above), "lead")
        self._n_validated = len(np.unique(self._prior.proposal.draws[rows]))
        return plan, ScoreTally(by_level.sort(pl.all()), len(edges), self._marking, 0, ranking, self._keys)

    @cached_property
    def _prospects(self) -> list[Prospect]:
        def prospect(place: int) -> Prospect:
            log_prior, shape = self._proposal.candidates[place].log_prior, self._prior.guide.shape
            if self._paths[place].steps or shape is None:
                return Prospect(self._scores[place], np.array(self._paths[place].steps), log_prior)
            steps, most = (
                all_steps(self._scores[place].n_edges, shape),
                _MOST_STEPS_ASKED // len(self._walker.questions),
            )
            steps = steps[:: 1 + len(steps) // max(_FEWEST_STEPS, most)]
            return Prospect(self._scores[place], steps, log_prior + tuning.LOG_SHARE_OF_START)

        return list(map(prospect, self._places))

    def _forecast(self, log_weight: float, scale: float = 1.0) -> Forecast:
        growth = self._proposal.n_judging / self._n_validated
        return Forecast(
            self._prospects, self._walker.questions, math.log(self._request.delta) + log_weight, growth, scale
        )

    def _likely_end(self, chances: Numbers) -> tuple[int, Step]:
        """Find the heaviest candidate that is as likely to pass as not, or else the likeliest, and its best step."""
        by_prospect = np.split(chances, np.cumsum([len(each.steps) for each in self._prospects])[:-1])
        enough = min(0.5, chances.max() - _SLIGHT_CHANCE)
        rank = next(at for at, own in enumerate(by_prospect) if own.max() >= enough)
        (scores, steps, _), own = self._prospects[rank], by_prospect[rank]
        steps = steps[own >= min(0.5, own.max())]
        values = np.nan_to_num(scores.curve.values(self._walker.objective, steps), nan=np.inf)
        return self._places[rank], Step(*steps[values.argmin()].tolist())

    def _ways_out(self, forecast: Forecast, wanted: float) -> list[Limits]:
        """List the ways to ease one requirement alone, the least first. Easing them all leads if it is far less."""
        worst = {each: float(self._marking.scale(each.metric.loss)[1]) for each in self._limits}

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
        eased = (limits[each.requirement] for each in self._walker.questions)
        asked = (self._limits[each.requirement] for each in self._walker.questions)
        return tuple(
            replace(claim, bound=claim.limit or 0.0) if own == limit else _with_bound(claim, own)
            for claim, own, limit in zip(claims, eased, asked, strict=True)
        )

    def _rows_needed(self, wanted: float) -> int | None:
        ledger = self._proposal.ledger
        log_weight = 0.0 if ledger is None else ledger.first_run().log_weight
        scale = least_scale(lambda scale: self._forecast(log_weight, scale).chances(self._limits).max() >= wanted)
        return None if scale is None else math.ceil(scale * self._proposal.target.index.n_rows)

    def _winner(self, chosen: int, step: Step) -> Winner:
        """Report every candidate as not shown: the `chosen` at this step, and each other at its own plan's first."""
        request, candidates = self._request, self._proposal.candidates
        steps = [step if place == chosen else self._first_step(place) for place in range(len(candidates))]
        tally = tally_at(self._scores, steps)
        judgement = judge_at_limits(request, tally, [None] * len(steps))
        outcome = Outcome([Ending(each, 0, 0.0, {}) for each in steps], tally, judgement)
        judged = tuple(
            replace(
                judged_model(request, each, outcome, place),
                error_upper=None,
                penalty=None,
                objective_bound=None,
                verdict="not_shown",
            )
            for place, each in enumerate(candidates)
        )
        own, decision = tally.of(chosen), self._paths[chosen].decision(step, request.abstain)
        return Winner(judged, chosen, judgement.claims[chosen], own, lambda _: own, judgement.positive, decision)

    def _first_step(self, place: int) -> Step:
        """Find where a candidate's planned path mainly starts, among the edges of its counts."""
        plan, ruler = self._proposal.candidates[place].plan, self._paths[place].ruler
        low, high = step = plan.steps[int(np.argmax(plan.weights))]
        if plan.ruler is None or ruler is None:
            return step
        places = np.searchsorted(ruler.edges, plan.ruler.edges).tolist()
        return Step(low if low < 0 else places[low], places[high])


def _named_labels(request: Request, labels: TrueLabels) -> list[str]:
    prices = request.costs.prices if request.costs else ()
    words = [request.positive, *(each.label for each in (*request.requirements, request.objective))]
    words += [word for each in prices for word in (each.truth, each.prediction)]
    return list(dict.fromkeys(labels.find(word) for word in words if word is not None and word != EVERY_CLASS))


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
