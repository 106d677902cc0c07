"""A run of a classifier, rehearsed: each candidate's counts in validation, and the step that it would end at."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from errbound.claims.judging import judge_at_limits
from errbound.claims.metrics import EVERY_CLASS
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
from errbound.fitting.forecast import Prospect
from errbound.fitting.judging import Winner, judged_model
from errbound.fitting.list_prior import ListPrior
from errbound.fitting.proposing import Proposal
from errbound.fitting.rehearsal import Rehearsal
from errbound.fitting.search_guide import ModelPath
from errbound.models.decision import Ruler
from errbound.support.arrays import Numbers
from errbound.tables.words import word_counts

# The forecast is of the few heaviest candidates, at no more steps than make this many with all the questions.
_MOST_PROSPECTS, _MOST_STEPS_ASKED, _FEWEST_STEPS = 3, 4000, 20
# A lighter candidate is shown only if its chance is greater by more than this.
_SLIGHT_CHANCE = 0.1


class ClassifierRehearsal(Rehearsal):
    def __init__(self, proposal: Proposal) -> None:
        assert isinstance(proposal.prior, ListPrior)
        self._proposal, self._prior, self._request = proposal, proposal.prior, proposal.request
        try:
            self._count(_named_labels(proposal.request, proposal.target.labels))
        except InputError:
            # The open rows lack a class that the request is about, though it does not name it.
            self._count(list(proposal.target.labels.classes))
        super().__init__(proposal, self._walker.questions)
        by_weight = sorted(range(len(self._scores)), key=lambda place: -proposal.candidates[place].log_prior)
        self._places = by_weight[: _MOST_PROSPECTS if self._limits else 1]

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
                return Prospect.of(self._scores[place], np.array(self._paths[place].steps), log_prior)
            steps, most = (
                all_steps(self._scores[place].n_edges, shape),
                _MOST_STEPS_ASKED // len(self._walker.questions),
            )
            steps = steps[:: 1 + len(steps) // max(_FEWEST_STEPS, most)]
            return Prospect.of(self._scores[place], steps, log_prior + tuning.LOG_SHARE_OF_START)

        return list(map(prospect, self._places))

    def _likely_winner(self, chances: Numbers | None) -> Winner:
        if chances is None:
            return self._winner(self._places[0], Step(*self._prospects[0].steps[0].tolist()))
        return self._winner(*self._likely_end(chances))

    def _likely_end(self, chances: Numbers) -> tuple[int, Step]:
        """Find the heaviest candidate that is as likely to pass as not, or else the likeliest, and its best step."""
        by_prospect = np.split(chances, np.cumsum([len(each.steps) for each in self._prospects])[:-1])
        enough = min(0.5, chances.max() - _SLIGHT_CHANCE)
        rank = next(at for at, own in enumerate(by_prospect) if own.max() >= enough)
        scores, steps, own = self._scores[self._places[rank]], self._prospects[rank].steps, by_prospect[rank]
        steps = steps[own >= min(0.5, own.max())]
        values = np.nan_to_num(scores.curve.values(self._walker.objective, steps), nan=np.inf)
        return self._places[rank], Step(*steps[values.argmin()].tolist())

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
