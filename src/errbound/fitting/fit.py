"""Structural risk minimisation: split, fix a prior, pay for the run, judge every candidate, and keep the best."""

from dataclasses import replace

from errbound.claims.records import Run
from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.counting import JudgingRows
from errbound.fitting.job import FitJob, FitRoles
from errbound.fitting.judging import pick_winner
from errbound.fitting.periods import is_refuted, latest_readings, period_table
from errbound.fitting.proposing import Proposal
from errbound.fitting.regressor_judging import JudgingNumbers
from errbound.fitting.regressor_rehearsal import reaches_of, rehearse
from errbound.fitting.repeats import run_hash
from errbound.fitting.results import draft_result, judged_result
from errbound.fitting.risks import risk_table
from errbound.fitting.warnings import result_warnings
from errbound.storage.fitted_model import FittedModel
from errbound.studies.ledger import Ledger
from errbound.support.progress import Progress, silent
from errbound.support.workers import IN_THIS_THREAD, Workers, interrupt_kept
from errbound.tables.schema import refuse_stray_levels
from errbound.tables.stream import Stream
from errbound.tables.table import Table


def fit_table(
    table: Table | Stream,
    roles: FitRoles,
    job: FitJob,
    progress: Progress = silent,
    workers: Workers = IN_THIS_THREAD,
    *,
    ledger: Ledger | None = None,
    anyway: bool = False,
    opens: bool = False,
    stops_if_void: bool = False,
) -> FittedModel:
    """Learn a model and certify it: `check`, with a prior that was learned from other rows.

    With a study's `ledger` the run is paid for, and a hopeless one is made only `anyway`. If it `opens`, a new table is
    split as for `explore`. A void result still has a model, as scikit-learn needs, unless it `stops_if_void`.
    """
    stream = Stream.of_table(table) if isinstance(table, Table) else table
    with interrupt_kept():
        proposal = Proposal(stream, roles, job, ledger, progress, workers, opens=opens, stops_if_void=stops_if_void)
        if ledger is not None:
            fitted = _in_study(proposal, ledger, anyway)
        elif (judged := _judge(proposal, None)) is None:
            fitted = draft_result(proposal, rehearse(proposal).result(0.0, has_failed=True), None).voided(
                proposal.causes
            )
        else:
            fitted = judged
    return replace(fitted, warnings=(*fitted.warnings, *result_warnings(fitted)))


def _in_study(proposal: Proposal, ledger: Ledger, anyway: bool) -> FittedModel:
    """Make a run, or repeat one, or find that it is not worth making. Nothing is shown before it is written down."""
    hash_, has_holdout = run_hash(proposal), proposal.job.settings.holdout
    if not has_holdout:
        ledger.check_code(hash_)
    run, is_new = ledger.earlier(hash_) or ledger.offer(), ledger.earlier(hash_) is None
    proposal.ask_before_judging()
    rehearsal = rehearse(proposal) if has_holdout and (proposal.request.has_limits or proposal.causes) else None
    proposal.open_rows()
    if rehearsal is not None and (
        proposal.causes or (is_new and not anyway and rehearsal.chance(run.log_weight) < tuning.LEAST_CHANCE)
    ):
        return draft_result(proposal, rehearsal.result(run.log_weight), None).voided(proposal.causes)
    ledger.pay(hash_, has_holdout=has_holdout)
    try:
        fitted = _judge(proposal, run)
    except InputError as error:
        raise InputError(f"{error} This came to light in the sealed rows, so it has cost run {run.number}.") from error
    ledger.settle(run, showed_counts=fitted is not None)
    if fitted is not None:
        return fitted
    assert rehearsal is not None
    again = ledger.next_run() or ledger.first_run()
    return draft_result(proposal, rehearsal.result(run.log_weight, again.log_weight, has_failed=True), run)


def _judge(proposal: Proposal, run: Run | None) -> FittedModel | None:
    """Judge the candidates on the sealed rows. If none passes, nothing more is told."""
    target, settings, timeline = proposal.target, proposal.job.settings, proposal.target.timeline
    request, schema = (
        replace(proposal.request, log_share=run.log_weight if run else 0.0),
        proposal.prior.proposal.schema,
    )
    inspection, unjudged = proposal.whole_look.inspection, proposal.unjudged_rows
    latest = [] if timeline is None or "unordered" in settings.assume else latest_readings(timeline)
    judging = (JudgingNumbers if request.is_numeric else JudgingRows)(
        target,
        proposal.roles,
        request,
        schema,
        unjudged,
        [*inspection.readings, *latest],
        proposal.seeding.derived,
        proposal.progress,
        proposal.workers,
    )
    if isinstance(judging, JudgingNumbers):
        winner, causes = judging.winner(proposal.candidates[0], reaches_of(proposal), inspection.readings)
    else:
        winner, causes = pick_winner(
            proposal.candidates, judging, target.index.n_draws, settings.leeway, inspection.readings
        )
    for column in schema.features:
        if column.is_ordered and column.name in judging.facts.unparsed:
            refuse_stray_levels(column, judging.facts.unparsed[column.name][1])
    if winner is None:
        return None
    causes += [each.cause for each in latest if is_refuted(winner.in_reading(each), winner, request)]
    fitted = judged_result(proposal, winner, judging.facts, run)
    if timeline is not None:
        # Late rows that are open neither teach nor judge.
        idle = unjudged[((timeline.row_times >= timeline.judged_from) | timeline.is_set_aside)[unjudged]]
        fitted = replace(fitted, periods=period_table(fitted, timeline, judging, idle))
    fitted = fitted.voided([*inspection.causes, *causes])
    if fitted.certificate.verdict in (None, "pass") and len(target.labels.classes) == len(schema.labels) == 2:
        return replace(fitted, risks=risk_table(fitted, proposal.prior.proposal, judging))
    return fitted
