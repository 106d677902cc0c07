"""Structural risk minimisation: split, fix a prior, judge every candidate, and keep the smallest bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as amend

from errbound.arrays import Positions
from errbound.breaches.survey import void_causes
from errbound.claims.judging import estimates_of
from errbound.claims.metrics import EVERY_CLASS
from errbound.claims.questions import request_assumptions
from errbound.claims.records import FitCertificate, fit_assumptions, needs_alike_rows
from errbound.counting.marking import Marking
from errbound.fitting.counting import JudgingRows, TableFacts
from errbound.fitting.directions import monotone_label, orders_for
from errbound.fitting.judging import Winner, group_tallies, judge_by_error, judge_by_goal, refuse_unanswerable
from errbound.fitting.list_prior import ListPrior
from errbound.fitting.periods import period_table
from errbound.fitting.priors import CodePrior, Prior
from errbound.fitting.proposal_rows import ParsedSample, ProposalRows, thinned
from errbound.fitting.request import FitRequest, FitRoles, Goal
from errbound.fitting.risks import risk_table
from errbound.fitting.target import Target, python_values, read_target
from errbound.fitting.warnings import data_warnings, result_warnings, sample_breaches
from errbound.predicting.own_rows import opening_sum_of
from errbound.progress import Progress, silent
from errbound.storage.fitted_model import (
    MOST_CLASSES_IN_CONFUSION,
    Data,
    FittedModel,
    Split,
    TimeSplit,
)
from errbound.storage.profile import ColumnProfile
from errbound.tables.digest import DIGEST_ALGORITHM, table_digest
from errbound.tables.doubts import reading_warnings
from errbound.tables.sample import FEWEST_GATHERED, MOST_TRAINING_ROWS, LabelIndex, Sample
from errbound.tables.schema import refuse_stray_levels
from errbound.tables.split import SPLIT_BY_VALUES, derive_seed
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.tables.timeline import SPLIT_BY_TIME
from errbound.theorems.decisions import FALLBACK_WALK
from errbound.version import __version__
from errbound.workers import IN_THIS_THREAD, Workers, interrupt_kept

_MOST_CELLS_GATHERED = 20_000_000


def fit_table(
    table: Table | Stream,
    roles: FitRoles,
    request: FitRequest,
    progress: Progress = silent,
    workers: Workers = IN_THIS_THREAD,
) -> FittedModel:
    """Learn a model and certify it: `check`, with a prior that was learned from other rows."""
    with interrupt_kept():
        return _fit(Stream.of_table(table) if isinstance(table, Table) else table, roles, request, progress, workers)


def _fit(stream: Stream, roles: FitRoles, request: FitRequest, progress: Progress, workers: Workers) -> FittedModel:
    features, goal = roles.features(stream), request.goal(roles)
    target = read_target(stream.select([*features, *roles.beside_features]), roles, workers)
    refuse_unanswerable(goal, target)
    towards = monotone_label(request.settings, target, features, stream)
    orders = orders_for(request.settings, roles, stream)
    shuffled = _shuffle(target, features, request.seed, workers)

    learned, n_draws = shuffled.leading, target.index.n_draws
    if (timeline := target.timeline) is not None:
        early = timeline.early_draws
        # By the user's seed alone, so that nothing in a judging row can bear on what is learned.
        learned = _gather(target.index, request.seed, early, workers)
        learned = learned.take(np.flatnonzero(~timeline.is_set_aside[learned.places]))
        n_draws -= len(early) - learned.n_draws
    rows = ProposalRows(
        learned,
        n_draws,
        features,
        roles.target,
        target.labels.spelling,
        roles.by,
        orders,
        is_fixed=timeline is not None,
    )
    prior: Prior = (ListPrior if request.settings.holdout else CodePrior)(rows, request, goal, progress)

    # The prior is fixed, so from here on any row may be read.
    seen, terms = ParsedSample.of(thinned(shuffled.leading), prior.proposal.schema), goal.terms
    candidates = prior.candidates(seen)
    n_proposal = rows.n_seen if timeline is None else len(timeline.early_draws)
    unjudged = learned.first(n_proposal).places if timeline is None else target.index.rows_of(~timeline.is_late)
    judging = JudgingRows(target, roles, seen.schema, unjudged, progress, workers)
    if goal.is_plain:
        winner = judge_by_error(
            candidates, judging, terms, target.index.n_draws * terms.is_grouped, request.settings.within
        )
    else:
        marking = Marking(target.labels, terms.costs, terms.abstain)
        scores = judging.score_tallies(candidates, marking, shuffled.seed if terms.has_scores else None)
        winner = judge_by_goal(candidates, scores, goal, target.index.n_rows, request.settings.within)
    for column in seen.schema.features:
        if column.is_ordered and column.name in judging.facts.unparsed:
            refuse_stray_levels(column, judging.facts.unparsed[column.name][1])
    record = _Findings(roles, request, goal, target, shuffled, n_proposal, prior, seen, judging.facts).keep(winner)
    record = amend(record, monotone_label=towards)
    if timeline is not None:
        record = amend(record, periods=period_table(record, timeline, judging))
    if record.shortfall is not None or not len(target.labels.classes) == len(record.schema.labels) == 2:
        return record
    return amend(record, risks=risk_table(record, prior.proposal, judging))


class _Shuffled(NamedTuple):
    """The first draws of the table, in the order that the `seed` gives."""

    leading: Sample
    seed: int
    rows_sum: int


def _shuffle(target: Target, features: Sequence[str], seed: int, workers: Workers) -> _Shuffled:
    sums = target.index.sum_values(features, workers)
    seed = derive_seed(seed, sums.by_column)
    return _Shuffled(_gather(target.index, seed, None, workers), seed, sums.of_rows)


def _gather(index: LabelIndex, seed: int, among: Positions | None, workers: Workers) -> Sample:
    """How many draws are gathered may depend on n, but not on any row, or on a group's size."""
    by_width = max(FEWEST_GATHERED, _MOST_CELLS_GATHERED // len(index.stream.schema))
    n_draws = min(index.n_draws if among is None else len(among), MOST_TRAINING_ROWS, by_width)
    return index.gather(*index.leading_rows(seed, n_draws, among), workers)


@dataclass(frozen=True)
class _Findings:
    """What the stages found, from which the result is put together."""

    roles: FitRoles
    request: FitRequest
    goal: Goal
    target: Target
    shuffled: _Shuffled
    n_proposal: int
    prior: Prior
    seen: ParsedSample
    facts: TableFacts

    def keep(self, winner: Winner) -> FittedModel:
        """The chosen candidate, with its certificate and all that is needed to recheck it."""
        (model, calibration), tally = self.prior.with_scores(winner.chosen), winner.tally
        target, seen, leading = self.target, self.seen, self.shuffled.leading
        timeline = target.timeline
        breaches = sample_breaches(thinned(leading), seen, model, target, self.roles.by)
        certificate, positive = self._certificate(winner, void_causes(breaches)), self._positive(winner)
        record = FittedModel(
            version=__version__,
            certificate=certificate,
            model=model,
            decision=winner.decision,
            calibration=calibration,
            typical=self.prior.proposal.typical(model),
            schema=seen.schema,
            classes=python_values(list(target.labels.classes)),
            named_columns=True,
            profile=self._profile(model.columns),
            reader=target.index.stream.reading,
            data=Data(
                group=self.roles.group,
                by=self.roles.by,
                ignored=self.roles.ignored,
                no_label=target.labels.no_label,
                n_unlabelled=target.n_unlabelled,
                digest_algorithm=DIGEST_ALGORITHM,
                digest=table_digest(self.facts.hashes),
                rows_sum=f"{self.shuffled.rows_sum:016x}",
                opening_sum=opening_sum_of(target.index, model.columns),
            ),
            settings=self.request.settings,
            split=Split(
                hash=SPLIT_BY_VALUES if timeline is None else SPLIT_BY_TIME,
                seed=self.request.seed,
                derived_seed=f"{self.shuffled.seed:016x}",
                n_proposal=self.n_proposal,
                time=None
                if timeline is None
                else TimeSplit(column=timeline.column, judged_from=timeline.judged_from, last=timeline.last),
            ),
            prior=self.prior.saved(winner.chosen),
            candidates=winner.judged,
            chosen=winner.chosen,
            walk=winner.walk,
            objective=self.goal.objective.metric.name,
            objective_label=self._objective_label(),
            positive=positive,
            estimates=estimates_of(self.goal.terms, tally, 0, positive),
            shortfall=winner.shortfall,
            confusion=tally.confusion(0) if len(target.labels.classes) <= MOST_CLASSES_IN_CONFUSION else (),
            baseline=target.baseline,
            warnings=(
                *target.warnings,
                *reading_warnings(leading.table, seen.rows, self.facts.unparsed),
                *data_warnings(self.prior.proposal, tally),
                *(breach.message for breach in breaches),
            ),
        )
        return amend(record, warnings=(*record.warnings, *result_warnings(record)))

    def _profile(self, used: set[str]) -> dict[str, ColumnProfile]:
        """Of the rows that the future is taken to be like."""
        rows, n_missing, timeline = self.seen.rows, self.facts.n_missing, self.target.timeline
        if timeline is not None:
            times = timeline.row_times[thinned(self.shuffled.leading).places]
            rows = rows.take(np.flatnonzero(times >= timeline.judged_from), used)
        return {
            name: ColumnProfile.of(rows, name, n_missing[name])
            if name in used
            else ColumnProfile(n_missing=n_missing[name])
            for name in rows.columns
        }

    def _objective_label(self) -> str | None:
        word = self.goal.objective.label
        return None if word in (None, EVERY_CLASS) else self.target.labels.find(str(word))

    def _positive(self, winner: Winner) -> str | None:
        """The class that the estimates are about: the one that was named or asked about, or of two the rarer."""
        classes, named = self.target.labels.classes, {claim.label for claim in winner.claims} - {None}
        if len(classes) > MOST_CLASSES_IN_CONFUSION and self.goal.is_plain:
            return None
        if len(named) == 1:
            return named.pop()
        return winner.positive or (min(classes, key=classes.__getitem__) if len(classes) == 2 else None)

    def _certificate(self, winner: Winner, void_if: tuple[str, ...]) -> FitCertificate:
        chosen, terms = winner.judged[winner.chosen], self.goal.terms
        n_judged = int(winner.tally.counts["n"].sum())
        is_binomial = self.goal.is_plain and not terms.is_grouped
        assumes = fit_assumptions(
            is_grouped=terms.is_grouped,
            has_unlabelled=self.target.n_unlabelled > 0,
            has_estimators=bool(self.request.estimators),
            is_timed=self.target.timeline is not None,
            are_alike=needs_alike_rows(is_binomial, self.request.delta, n_judged - chosen.n_errors),
        )
        return FitCertificate(
            error_upper=chosen.error_upper,
            verdict=chosen.verdict,
            delta=self.request.delta,
            theorem=FALLBACK_WALK.id if terms.is_walked else winner.claims[0].theorem,
            n_rows=self.target.index.n_rows,
            n_errors=chosen.n_errors,
            assumes=(*assumes, *request_assumptions(terms, winner.tally)),
            void_if=void_if,
            n_judged=n_judged,
            log_prior=chosen.log_prior,
            groups=group_tallies(winner.tally) if terms.is_grouped else None,
            claims=winner.claims,
        )
