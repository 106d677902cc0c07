"""Judging the rows a second way, where they leave it in doubt which is right. A result must hold up in both."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from errbound.claims.judging import make_claim, rates_of
from errbound.claims.metrics import ERROR, UNDECIDED
from errbound.claims.questions import choose_method, pose_questions
from errbound.claims.request import Request
from errbound.engine.candidates import Candidate
from errbound.engine.certifying import certify
from errbound.engine.walking import ScoreTally, tally_at
from errbound.fitting.counting import JudgingRows
from errbound.fitting.judging import Winner
from errbound.fitting.priors import WeightedModel
from errbound.support.arrays import Positions


@dataclass(frozen=True)
class SecondReading:
    """The judging rows without the `copies`, and with a further share, `unlabelled`, on which the model is wrong.

    A result that does not hold up in it is void, for this `cause`.
    """

    cause: str
    copies: Positions = field(default_factory=lambda: np.arange(0))
    unlabelled: float = 0.0

    def count(self, judging: JudgingRows, candidates: Sequence[WeightedModel]) -> list[ScoreTally]:
        scores = judging.without(self.copies).score_tallies(candidates)
        if not self.unlabelled:
            return scores
        # Their classes are unknown, so where those matter each class gets them all. A row with no level is wrong.
        is_by_class = any(each.metric.loss not in (ERROR, UNDECIDED) for each in judging.request.requirements)
        classes = list(judging.marking.labels.classes)[: None if is_by_class else 1]
        n_rows = int(np.ceil(self.unlabelled * int(scores[0].by_level["n"].sum())))
        worst = pl.DataFrame({"truth": classes, "n": n_rows})
        return [replace(each, by_level=pl.concat([each.by_level, worst], how="diagonal_relaxed")) for each in scores]


def is_refuted(scores: ScoreTally, winner: Winner, request: Request, chance: float) -> bool:
    """Whether these counts refute one of the winner's claims, by a test that a true one fails with this chance."""
    tally = tally_at([scores], [winner.step])
    method, questions = choose_method(request, tally), pose_questions(request, tally, winner.positive)
    log_share = min(0.0, math.log(chance / request.delta / len(questions)))
    for question, claim in zip(questions, winner.claims, strict=True):
        at_bound = replace(question, requirement=replace(question.requirement, limit=claim.bound))
        rates = rates_of(question.quantity, tally, 0)
        if make_claim(at_bound, rates, method, log_share).verdict == "fail":
            return True
    return False


def belies(scores: ScoreTally, candidate: WeightedModel, winner: Winner, request: Request) -> bool:
    """Whether a model that was bounded with no requirement is past one of its bounds, as observed in these counts."""
    (claims,) = certify(request, [scores], [Candidate(candidate.log_prior, [winner.step])]).judgement.claims
    return any(
        other.observed is not None
        and (other.observed > own.bound if own.side == "upper" else other.observed < own.bound)
        for own, other in zip(winner.claims, claims, strict=True)
    )
