"""`explore`: all of `fit` that is free, since it never reads a sealed row."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from errbound.claims.records import Claim, Estimate, Run
from errbound.errors import InputError
from errbound.fitting.job import FitJob, FitRoles
from errbound.fitting.proposing import Proposal
from errbound.fitting.regressor_rehearsal import rehearse
from errbound.fitting.results import draft_result
from errbound.storage.fitted_model import FittedModel
from errbound.storage.predictor import ModelSummary
from errbound.studies.ledger import Ledger
from errbound.support.arrays import Positions
from errbound.support.display import Displayed
from errbound.support.progress import Progress, silent
from errbound.support.workers import IN_THIS_THREAD, Workers, interrupt_kept
from errbound.tables.stream import Stream


@dataclass(frozen=True, kw_only=True)
class Rival:
    """A candidate that `fit` would judge, with its share of the run's delta."""

    family: str
    size: int
    weight: float


@dataclass(frozen=True, kw_only=True)
class Exploration(Displayed):
    """What the open rows say of a request. Every figure is an estimate, and each attribute is also a key in the JSON.

    `chance` is that the `next_run` passes, or None if nothing is required. The claims `within_reach` would be shown
    four times in five, each at its `bound`. If the request is not among them, `obstacle` is the claim that had to
    give, `alternatives` are other ways to ease it, and `n_rows_needed` is about how many rows would do as it stands.
    """

    model: ModelSummary
    estimates: tuple[Estimate, ...]
    chance: float | None
    within_reach: tuple[Claim, ...]
    obstacle: Claim | None
    alternatives: tuple[Claim, ...]
    n_rows_needed: int | None
    n_open: int
    n_sealed: int
    next_run: Run | None
    candidates: tuple[Rival, ...]
    warnings: tuple[str, ...]
    _draft: FittedModel = field(repr=False)
    _open_rows: Positions = field(repr=False, compare=False)


def explore_table(
    stream: Stream,
    roles: FitRoles,
    job: FitJob,
    ledger: Ledger | None,
    progress: Progress = silent,
    workers: Workers = IN_THIS_THREAD,
) -> Exploration:
    """Learn from the open rows, and forecast the next run. Raises `VoidBeforeSearchError` if they void it."""
    if not job.settings.holdout:
        raise InputError("--no-holdout judges every row, so it leaves none to explore. Leave it out.")
    with interrupt_kept():
        job = replace(job, is_exploring=True)
        proposal = Proposal(stream, roles, job, ledger, progress, workers, opens=True, stops_if_void=True)
        proposal.ask_before_judging()
        run = None if ledger is None else ledger.next_run()
        log_weight = 0.0 if ledger is None else (run or ledger.first_run()).log_weight
        draft = draft_result(proposal, rehearse(proposal).result(log_weight), None)
        proposal.open_rows()
    index, outlook = proposal.target.index, draft.shortfall
    assert outlook is not None
    places = np.sort(index.rows_in(proposal.unjudged)[0])
    return Exploration(
        model=draft.summary,
        estimates=(
            Estimate(
                metric="outside" if draft.schema.is_numeric else "error", value=draft.candidates[draft.chosen].error
            ),
            *draft.estimates,
        ),
        chance=outlook.chance,
        within_reach=outlook.within_reach,
        obstacle=outlook.obstacle,
        alternatives=outlook.alternatives,
        n_rows_needed=outlook.n_rows,
        n_open=len(places),
        n_sealed=index.n_rows - len(places),
        next_run=run,
        candidates=tuple(
            Rival(family=each.family, size=each.size, weight=math.exp(each.log_prior)) for each in draft.candidates
        ),
        warnings=(*draft.notes, *draft.warnings, *draft.contradictions),
        _draft=draft,
        _open_rows=index.in_table(places),
    )
