"""Structural risk minimisation: split, fix a prior, judge every candidate, and keep the smallest bound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from errbound.breaches.survey import advice_from
from errbound.claims.assumptions import Assumption, fit_assumptions, in_words, needs_alike_rows
from errbound.claims.judging import estimates_of
from errbound.claims.metrics import EVERY_CLASS
from errbound.claims.questions import request_assumptions
from errbound.claims.records import FitCertificate
from errbound.claims.request import Request
from errbound.errors import VoidError
from errbound.fitting.counting import JudgingRows, TableFacts
from errbound.fitting.directions import monotone_label, orders_for
from errbound.fitting.inspection import Inspection
from errbound.fitting.job import FitJob, FitRoles
from errbound.fitting.judging import Winner, group_tallies, pick_winner, refuse_unanswerable
from errbound.fitting.list_prior import ListPrior
from errbound.fitting.periods import is_refuted, latest_readings, period_table
from errbound.fitting.priors import CodePrior, Prior
from errbound.fitting.proposal_rows import ParsedSample, ProposalRows, thinned
from errbound.fitting.risks import risk_table
from errbound.fitting.target import Target, python_values, read_target
from errbound.fitting.user_estimator import refuse_if_reads_left_out
from errbound.fitting.warnings import category_notes, result_warnings, unknown_label_warnings
from errbound.models.families import OutsideModel
from errbound.predicting.own_rows import opening_sum_of, sketches_of
from errbound.storage.fitted_model import MOST_CLASSES_IN_CONFUSION, FittedModel
from errbound.storage.profile import ColumnProfile
from errbound.storage.provenance import Data, Split, TimeSplit
from errbound.support.arrays import Positions
from errbound.support.progress import Progress, silent
from errbound.support.workers import IN_THIS_THREAD, Workers, interrupt_kept
from errbound.tables.digest import DIGEST_ALGORITHM, table_digest
from errbound.tables.doubts import reading_warnings
from errbound.tables.sample import FEWEST_GATHERED, MOST_TRAINING_ROWS, LabelIndex, Sample
from errbound.tables.schema import refuse_stray_levels
from errbound.tables.seeds import Seeding, seed_from, seed_split
from errbound.tables.split import SPLIT_BY_LABELS
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.theorems.decisions import FALLBACK_WALK
from errbound.version import __version__

_MOST_CELLS_GATHERED = 20_000_000


class VoidBeforeSearchError(VoidError):
    """The table shows these `causes` before any model is learned."""

    def __init__(self, causes: Sequence[str], n_rows: int) -> None:
        super().__init__(" ".join(causes))
        self.causes, self.n_rows = tuple(causes), n_rows


def fit_table(
    table: Table | Stream,
    roles: FitRoles,
    job: FitJob,
    progress: Progress = silent,
    workers: Workers = IN_THIS_THREAD,
    *,
    stops_if_void: bool = False,
) -> FittedModel:
    """Learn a model and certify it: `check`, with a prior that was learned from other rows.

    A void result still has a model, as scikit-learn needs. With `stops_if_void`, `VoidBeforeSearchError` may be raised.
    """
    stream = Stream.of_table(table) if isinstance(table, Table) else table
    with interrupt_kept():
        return _fit(stream, roles, job, progress, workers, stops_if_void)


def _fit(
    stream: Stream, roles: FitRoles, job: FitJob, progress: Progress, workers: Workers, stops_if_void: bool
) -> FittedModel:
    features, request, settings = roles.features(stream), job.request(roles), job.settings
    target = read_target(stream.select([*features, *roles.beside_features]).held(), roles, workers)
    refuse_unanswerable(request, target)
    towards = monotone_label(settings, target, features, stream)
    orders = orders_for(settings, roles, stream)
    seeding = seed_split(target.index, features, job.seed)
    if target.timeline is None:
        job = replace(job, seed=seeding.seed)
    else:
        # The time decides who judges, so the seed needs no variety, and the user's stands.
        seeding = Seeding(SPLIT_BY_LABELS, job.seed, seed_from(SPLIT_BY_LABELS, target.index, features, job.seed))
    leading = _gather(target.index, seeding.derived, None, workers)
    sample = thinned(leading)
    chosen = {*roles.used, *stream.reading.types, *roles.orders, *settings.increasing, *settings.decreasing}
    inspection = Inspection(stream, sample, target, roles, request, chosen, workers)
    if inspection.causes and stops_if_void:
        raise VoidBeforeSearchError(inspection.causes, target.index.n_rows)

    learned, n_draws = leading, target.index.n_draws
    if (timeline := target.timeline) is not None:
        early = timeline.early_draws
        # By the user's seed alone, so that nothing in a judging row can bear on what is learned.
        learned = _gather(target.index, job.seed, early, workers)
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
        chosen=chosen,
        n_table_rows=stream.n_rows,
    )
    prior: Prior = (ListPrior if settings.holdout else CodePrior)(rows, job, request, progress)

    # The prior is fixed, so from here on any row may be read.
    seen = ParsedSample.of(sample, prior.proposal.schema)
    candidates = prior.candidates(seen)
    for each in candidates:
        if isinstance(each.model, OutsideModel):
            refuse_if_reads_left_out(each.model, seen.rows, seen.schema)
    n_proposal = rows.n_seen if timeline is None else len(timeline.early_draws)
    unjudged = learned.first(n_proposal).places if timeline is None else target.index.rows_of(~timeline.is_late)
    latest = [] if timeline is None or "unordered" in settings.assume else latest_readings(timeline)
    readings = [*inspection.readings, *latest]
    judging = JudgingRows(target, roles, request, seen.schema, unjudged, readings, seeding.derived, progress, workers)
    winner, causes = pick_winner(candidates, judging, target.index, settings.within, inspection.readings)
    if winner.shortfall is None:
        causes += [each.cause for each in latest if is_refuted(winner.in_reading(each), winner, request)]
    for column in seen.schema.features:
        if column.is_ordered and column.name in judging.facts.unparsed:
            refuse_stray_levels(column, judging.facts.unparsed[column.name][1])
    findings = _Findings(
        roles, job, request, target, seeding, leading, n_proposal, prior, seen, judging.facts, inspection
    )
    fitted = replace(findings.keep(winner), monotone_label=towards)
    if timeline is not None:
        fitted = replace(fitted, periods=period_table(fitted, timeline, judging))
    fitted = fitted.voided([*inspection.causes, *causes])
    fitted = replace(fitted, warnings=(*fitted.warnings, *result_warnings(fitted)))
    if fitted.certificate.verdict in (None, "pass") and len(target.labels.classes) == len(fitted.schema.labels) == 2:
        return replace(fitted, risks=risk_table(fitted, prior.proposal, judging))
    return fitted


def _gather(index: LabelIndex, seed: int, among: Positions | None, workers: Workers) -> Sample:
    """Read the first draws in the seed's order. How many may depend on n, but not on any row, or on a group's size."""
    by_width = max(FEWEST_GATHERED, _MOST_CELLS_GATHERED // len(index.stream.schema))
    n_draws = min(index.n_draws if among is None else len(among), MOST_TRAINING_ROWS, by_width)
    return index.gather(*index.leading_rows(seed, n_draws, among), workers)


@dataclass(frozen=True)
class _Findings:
    """What the stages found, from which the result is put together."""

    roles: FitRoles
    job: FitJob
    request: Request
    target: Target
    seeding: Seeding
    leading: Sample
    n_proposal: int
    prior: Prior
    seen: ParsedSample
    facts: TableFacts
    inspection: Inspection

    def keep(self, winner: Winner) -> FittedModel:
        """The chosen candidate, with its certificate and all that is needed to recheck it."""
        (model, calibration), tally = self.prior.with_scores(winner.chosen), winner.tally
        target, seen, leading = self.target, self.seen, self.leading
        timeline = target.timeline
        advice = advice_from(self.inspection.advice_on(model, seen))
        (certificate, assumptions), positive = self._certificate(winner), self._positive(winner)
        return FittedModel(
            version=__version__,
            certificate=certificate,
            assumptions=assumptions,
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
                used=self.roles.used,
                no_label=target.labels.no_label,
                n_unlabelled=target.n_unlabelled,
                digest_algorithm=DIGEST_ALGORITHM,
                digest=table_digest([self.facts.hashes]),
                rows_sum=f"{self.facts.rows_sum:016x}",
                opening_sum=opening_sum_of(target.index, model.columns),
                sketches=sketches_of(thinned(leading).table, seen.schema, model.columns),
            ),
            settings=self.job.settings,
            split=Split(
                hash=self.seeding.hash,
                seed=self.seeding.seed,
                derived_seed=f"{self.seeding.derived:016x}",
                n_proposal=self.n_proposal,
                time=None
                if timeline is None
                else TimeSplit(column=timeline.column, judged_from=timeline.judged_from, last=timeline.last),
            ),
            prior=self.prior.saved(winner.chosen),
            candidates=winner.judged,
            chosen=winner.chosen,
            walk=winner.walk,
            objective=self.request.objective.metric.name,
            objective_label=self._objective_label(),
            positive=positive,
            estimates=estimates_of(self.request, tally, 0, positive),
            shortfall=winner.shortfall,
            confusion=tally.confusion(0) if len(target.labels.classes) <= MOST_CLASSES_IN_CONFUSION else (),
            baseline=target.baseline,
            warnings=(*target.warnings, *unknown_label_warnings(seen.schema, tally), *advice),
            notes=(
                *reading_warnings(leading.table, seen.rows, self.facts.unparsed),
                *category_notes(self.prior.proposal),
            ),
        )

    def _profile(self, used: set[str]) -> dict[str, ColumnProfile]:
        """Profile the rows that the future is taken to be like."""
        rows, n_missing, timeline = self.seen.rows, self.facts.n_missing, self.target.timeline
        if timeline is not None:
            times = timeline.row_times[thinned(self.leading).places]
            rows = rows.take(np.flatnonzero(times >= timeline.judged_from), used)
        return {
            name: ColumnProfile.of(rows, name, n_missing[name])
            if name in used
            else ColumnProfile(n_missing=n_missing[name])
            for name in (column.name for column in self.seen.schema.features)
        }

    def _objective_label(self) -> str | None:
        word = self.request.objective.label
        return None if word in (None, EVERY_CLASS) else self.target.labels.find(str(word))

    def _positive(self, winner: Winner) -> str | None:
        """The class that the estimates are about: the one that was named or asked about, or of two the rarer."""
        classes, named = self.target.labels.classes, {claim.label for claim in winner.claims} - {None}
        if len(classes) > MOST_CLASSES_IN_CONFUSION and self.request.wants_least_error:
            return None
        if len(named) == 1:
            return named.pop()
        return winner.positive or (min(classes, key=classes.__getitem__) if len(classes) == 2 else None)

    def _certificate(self, winner: Winner) -> tuple[FitCertificate, tuple[Assumption, ...]]:
        chosen, request = winner.judged[winner.chosen], self.request
        n_judged = int(winner.tally.counts["n"].sum())
        is_binomial = self.request.wants_least_error and not request.is_grouped
        assumptions = fit_assumptions(
            is_grouped=request.is_grouped,
            has_unlabelled=self.target.n_unlabelled > 0,
            has_estimators=bool(self.job.estimators),
            is_timed=self.target.timeline is not None,
            are_alike=needs_alike_rows(is_binomial, self.job.delta, n_judged - chosen.n_errors),
            has_used=bool(self.roles.used),
            facts=self.job.settings.assume,
        )
        assumptions += tuple(request_assumptions(request, winner.tally))
        certificate = FitCertificate(
            error_upper=chosen.error_upper,
            verdict=chosen.verdict,
            delta=self.job.delta,
            theorem=FALLBACK_WALK.id if request.is_walked else winner.claims[0].theorem,
            n_rows=self.target.index.n_rows,
            n_errors=chosen.n_errors,
            assumes=in_words(assumptions, winner.tally.classes, self.roles.used),
            n_judged=n_judged,
            log_prior=chosen.log_prior,
            groups=group_tallies(winner.tally) if request.is_grouped else None,
            claims=winner.claims,
        )
        return certificate, assumptions
