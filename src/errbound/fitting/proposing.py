"""The first half of `fit`, and all that `explore` learns: candidates and their weights, from the open rows alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as amend

from errbound.claims.verdicts import checked_facts
from errbound.errors import VoidError
from errbound.fitting.directions import monotone_label, orders_for
from errbound.fitting.dividing import (
    divide,
    gather,
    most_gathered,
    open_in_study,
    refuse_newcomers,
    unlike_appended_rows,
)
from errbound.fitting.inspection import Inspection
from errbound.fitting.job import FitJob, FitRoles
from errbound.fitting.judging import refuse_unanswerable
from errbound.fitting.list_prior import ListPrior
from errbound.fitting.priors import CodePrior, Prior, WeightedModel
from errbound.fitting.proposal_rows import ParsedSample, ProposalRows, thinned
from errbound.fitting.regressor_prior import RegressorPrior
from errbound.fitting.target import read_target
from errbound.fitting.user_estimator import refuse_if_reads_left_out
from errbound.models.families import outside_part
from errbound.studies.ledger import Ledger
from errbound.support.arrays import Positions
from errbound.support.progress import Progress
from errbound.support.workers import Workers
from errbound.tables.sample import Sample
from errbound.tables.split import leading_positions
from errbound.tables.stream import Stream


class VoidBeforeSearchError(VoidError):
    """The table shows these `causes` before any model is learned."""

    def __init__(self, causes: Sequence[str], n_rows: int) -> None:
        super().__init__(" ".join(causes))
        self.causes, self.n_rows = tuple(causes), n_rows


class Look(NamedTuple):
    """A `sample` of the rows, and its `inspection`, which can only withhold a result."""

    sample: Sample
    inspection: Inspection


class Proposal:
    """A table, divided, and the `prior` that its open rows gave. Making one writes nothing down.

    Where `opens` is true, the usual share of a new table is opened. With `stops_if_void`, no model is learned from a
    table that is seen to be void.
    """

    def __init__(
        self,
        stream: Stream,
        roles: FitRoles,
        job: FitJob,
        ledger: Ledger | None,
        progress: Progress,
        workers: Workers,
        *,
        opens: bool,
        stops_if_void: bool,
    ) -> None:
        self.stream, self.roles, self.ledger, self.progress, self.workers = stream, roles, ledger, progress, workers
        features, request, settings = roles.features(stream), job.request(roles), job.settings
        named = stream.select([*features, *roles.beside_features]).held()
        self.target = target = read_target(named, roles, workers, is_numeric=request.is_numeric)
        refuse_unanswerable(request, target)
        self.monotone_label, orders = (
            monotone_label(settings, target, features, stream),
            orders_for(settings, roles, stream),
        )
        if ledger is not None and not settings.holdout:
            ledger.check_code()
        opened = ledger if settings.holdout else None
        # A panel's groups are divided as though it had no times.
        panel = target.timeline if target.timeline is not None and target.timeline.is_panel else None
        self._divided = target if panel is None else replace(target, timeline=None)
        if panel is not None and opened is not None:
            refuse_newcomers(target, opened)
        opens = (opens or panel is not None) and settings.holdout
        self.seeding, draws, unjudged = divide(self._divided, features, job.seed, opened, opens=opens)
        if panel is not None:
            groups = target.index.draws
            assert groups is not None
            assert unjudged is not None
            self.target = target = replace(target, timeline=(panel := panel.parted(groups, unjudged)))
            draws = draws[np.isin(draws, groups[~panel.is_set_aside])]
        if ledger is not None and ledger.record.was_seen:
            # The declaration with which the study started again stays on its certificates.
            job = replace(job, settings=amend(settings, assume=checked_facts([*settings.assume, "unsteered"])))
        self.job, self.request = job, request
        self._chosen = {
            *roles.used,
            *stream.reading.types,
            *roles.orders,
            *roles.specials,
            *settings.increasing,
            *settings.decreasing,
        }

        learned = self._gathered = gather(target.index, draws, workers)
        self._has_all = unjudged is None
        if target.timeline is not None:
            learned = learned.take(np.flatnonzero(~target.timeline.is_set_aside[learned.places]))
        # Once a row is open, or for `explore`, nothing is asked of the sealed rows until a run is paid for.
        self._is_first_fit = not job.is_exploring and (opened is None or opened.open_rows is None)
        self._first_look = self.whole_look if self._is_first_fit else self._look_at(learned)
        self._unlike = (
            [] if opened is None or "independent" in settings.assume else unlike_appended_rows(target, opened)
        )
        if self.causes and stops_if_void:
            raise VoidBeforeSearchError(self.causes, target.index.n_rows)

        n_draws = target.index.n_draws if unjudged is None else self._n_left_by(unjudged) + learned.n_draws
        rows = ProposalRows(
            learned,
            n_draws,
            features,
            roles.target,
            target.labels.spelling,
            roles.by,
            orders,
            specials=roles.specials,
            is_fixed=unjudged is not None,
            chosen=self._chosen,
            n_table_rows=stream.n_rows,
            is_numeric=request.is_numeric,
        )
        kind = RegressorPrior if request.is_numeric else ListPrior if settings.holdout else CodePrior
        self.prior: Prior = kind(rows, job, self.request, progress)
        self.unjudged = np.sort(draws[: rows.n_seen]) if unjudged is None else unjudged
        self.learned = thinned(learned.first(rows.n_seen))
        self._seen = ParsedSample.of(self._first_look.sample, self.prior.proposal.schema)
        self.candidates: Sequence[WeightedModel] = self.prior.candidates(self._seen)
        for each in self.candidates:
            if (part := outside_part(each.model)) is not None:
                refuse_if_reads_left_out(part, self._seen.rows, self._seen.schema)

    @property
    def causes(self) -> list[str]:
        """Whatever voids the result, of what may be seen before a run is paid for."""
        return [*self._first_look.inspection.causes, *self._unlike]

    @property
    def n_judging(self) -> int:
        """The number of draws that are left to judge."""
        return self._n_left_by(self.unjudged)

    def _n_left_by(self, unjudged: Positions) -> int:
        index, timeline = self.target.index, self.target.timeline
        if timeline is None or index.draws is None:
            return index.n_draws - len(unjudged)
        return len(np.setdiff1d(index.draws[~timeline.is_set_aside], unjudged))

    @cached_property
    def unjudged_rows(self) -> Positions:
        """The places of all the labelled rows that do not judge."""
        places, timeline = self.target.index.rows_in(self.unjudged)[0], self.target.timeline
        return places if timeline is None else np.union1d(places, np.flatnonzero(timeline.is_set_aside))

    @property
    def favourite(self) -> int:
        """The place of the candidate with most weight."""
        return int(np.argmax([each.log_prior for each in self.candidates]))

    def ask_before_judging(self) -> None:
        """Raise the questions that only a model can show, of the favourite, while they are still free."""
        self._first_look.inspection.advice_on(self.candidates[self.favourite].model, self._seen)

    def open_rows(self) -> None:
        """Write down in the study, if there is one, that the rows which were learned from are open."""
        if self.ledger is not None:
            draws = self.unjudged if self.job.settings.holdout else np.arange(self.target.index.n_draws)
            open_in_study(self.ledger, self._divided, draws, self.job.seed, self.seeding)

    @cached_property
    def whole_look(self) -> Look:
        """A look at all the rows, or at a large random part of them."""
        index = self.target.index
        if self._has_all:
            return self._look_at(self._gathered)
        draws = leading_positions(self.seeding.derived, index.n_draws, min(index.n_draws, most_gathered(index)))
        return self._look_at(gather(index, draws, self.workers))

    @cached_property
    def seen(self) -> ParsedSample:
        """The sample of that look, as the models read it."""
        return self._seen if self._is_first_fit else ParsedSample.of(self.whole_look.sample, self.prior.proposal.schema)

    def _look_at(self, sample: Sample) -> Look:
        sample = thinned(sample)
        return Look(
            sample, Inspection(self.stream, sample, self.target, self.roles, self.request, self._chosen, self.workers)
        )
