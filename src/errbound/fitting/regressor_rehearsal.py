"""A run of a regressor, rehearsed: whether enough rows are left to judge, and how far its intervals would reach."""

import math
from bisect import bisect_left
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import ndtri

from errbound.claims.judging import judge_at_limits, rates_of
from errbound.claims.metrics import ERROR
from errbound.claims.questions import pose_questions
from errbound.claims.rates import Part
from errbound.engine.candidates import Ending, Step
from errbound.engine.certifying import Outcome
from errbound.engine.curve import Moments
from errbound.engine.reaches import Reaches, at_step
from errbound.engine.subgroups import Subgroups
from errbound.engine.tally import Tally
from errbound.fitting.classifier_rehearsal import ClassifierRehearsal
from errbound.fitting.forecast import Prospect, moments_of
from errbound.fitting.judging import Winner
from errbound.fitting.proposing import Proposal
from errbound.fitting.regressor_judging import regressor_result
from errbound.fitting.regressor_prior import RegressorPrior, share_inside
from errbound.fitting.rehearsal import Rehearsal
from errbound.support.arrays import Numbers
from errbound.tables.words import word_counts


def rehearse(proposal: Proposal) -> Rehearsal:
    return (RegressorRehearsal if proposal.request.is_numeric else ClassifierRehearsal)(proposal)


def reaches_of(proposal: Proposal) -> Reaches:
    asked = proposal.job.settings.asked.numbers
    assert isinstance(proposal.prior, RegressorPrior)
    assert asked is not None
    return Reaches(proposal.prior.regressor.model, proposal.request, asked.units)


class RegressorRehearsal(Rehearsal):
    def __init__(self, proposal: Proposal) -> None:
        assert isinstance(proposal.prior, RegressorPrior)
        sample, (_, rows, *self._validated), keys = proposal.prior.proposal, proposal.prior.regressor, {}
        assert sample.numbers is not None
        if (by := sample.by) is not None:
            keys["by"] = Subgroups("", word_counts(by), sample.schema.spelling).names(by).gather(rows)
        if proposal.request.is_grouped:
            keys["group"] = pl.Series(sample.draws[rows])
        self._reaches, self._truth = reaches_of(proposal), sample.numbers[rows]
        self._counts = self._reaches.count(keys, self._truth, self._validated[0], self._validated[1])
        self._n_validated = len(np.unique(sample.draws[rows]))
        super().__init__(proposal, pose_questions(proposal.request, self._tally(0), None))

    def _tally(self, step: int) -> Tally:
        return Tally(at_step(self._counts, step), [None], None, 0)

    @cached_property
    def _prospects(self) -> list[Prospect]:
        tally = self._tally(self._reaches.steps[-1])

        def moments(part: Part) -> Moments:
            own = moments_of(
                tally.rates(part.loss, None, by_subgroup=part.subgroup is not None).get((0, part.subgroup))
            )
            # Some reach is sure to hold every row, so the chance turns only on how many there are.
            is_sure = part.loss == ERROR and len(self._reaches.steps) > 1
            return Moments(own.n, np.full(1, 1e-12), np.zeros(1)) if is_sure else own

        return [Prospect(np.zeros((1, 2), np.intp), 0.0, moments, lambda _: 1.0)]

    def _likely_winner(self, chances: Numbers | None) -> Winner:
        """Stop where validation misses about as seldom as the judging rows will have to."""
        outside, growth = 1 - share_inside(self._request), self._proposal.n_judging / self._n_validated

        def is_enough(step: int) -> bool:
            tally = self._tally(step)
            return all(
                rate.mean
                <= max(
                    outside / 4,
                    outside + ndtri(self._request.delta) * math.sqrt(outside * (1 - outside) / (rate.n_draws * growth)),
                )
                for each in self._questions
                if each.quantity.loss == ERROR
                for rate in rates_of(each.quantity, tally, 0)
            )

        step = bisect_left(self._reaches.steps[:-1], True, key=is_enough)
        tally, model = self._tally(step), self._reaches.model_at(step)
        outcome = Outcome([Ending(Step(0, 0), 0, 0.0, {})], tally, judge_at_limits(self._request, tally, [None]))
        found = model.around(self._validated[0], self._validated[1])
        return regressor_result(self._proposal.candidates[0], model, outcome, lambda *_: tally, self._truth, found)
