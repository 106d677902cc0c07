"""`check` on a table: count its rows, judge the counts, and take the result through the gates."""

import os
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from errbound.breaches.survey import advice_from, void_causes
from errbound.claims.metrics import MISORDERED
from errbound.readers.read import open_table
from errbound.signoff.counting import count_rows, given_answers
from errbound.signoff.gates.passing import pass_gates, with_rivals_gated
from errbound.signoff.gates.readings import advised
from errbound.signoff.gates.run import Run
from errbound.signoff.job import CheckJob
from errbound.signoff.joining import join_predictions, with_spare_predictions
from errbound.signoff.judges import unlike_trusted_rows
from errbound.signoff.judging import at_equal_shares, in_own_units, judge
from errbound.signoff.leakage import find_leakage, refuse_repeated_ids
from errbound.signoff.numbers import blind_figures, number_estimates
from errbound.signoff.other_columns import OtherColumns
from errbound.signoff.predictions import Predictions
from errbound.signoff.results import Check
from errbound.signoff.roles import CheckRoles
from errbound.signoff.sight import InSight
from errbound.signoff.tolerances import with_least_tolerance
from errbound.signoff.voiding import void_check
from errbound.support.files import PathLike
from errbound.support.text import quoted
from errbound.support.workers import Workers
from errbound.tables.options import ReadOptions
from errbound.tables.stream import Stream
from errbound.tables.table import Table

if TYPE_CHECKING:
    from errbound.storage.provenance import Walk


def open_results(
    path: PathLike, roles: CheckRoles, reading: ReadOptions | None = None, *, with_features: bool = False
) -> tuple[Stream, InSight]:
    """A file's columns that have a role or, `with_features`, all of them, and its others."""
    # Only the table can say whether a+b is one column or two.
    named = list(dict.fromkeys([*roles.columns, *roles.with_combinations(()).columns]))
    options: dict[str, Any] = {"named": named, "may_lack": named != roles.columns, "losses": roles.losses}
    if with_features:
        whole = open_table(path, reading, **options)
    else:
        # The files of a folder need agree only in the columns that are named.
        columns = roles.columns if os.path.isdir(path) and named == roles.columns else None
        reading = replace(reading or ReadOptions(), keep_index=True)
        whole = open_table(path, reading, columns=columns, numeric=roles.numeric, **options)
    roles = roles.with_combinations(whole.column_names)
    stream = whole if with_features else whole.select(roles.columns)
    return stream, InSight(OtherColumns.of_streams([whole], roles.columns))


def check_stream(
    stream: Stream,
    job: CheckJob,
    train: Table | None,
    workers: Workers,
    sight: InSight | None = None,
    predicted: tuple[Stream, InSight] | None = None,
    scores: str | None = None,
) -> Check:
    """Check a table's candidates, or those in `predicted`. `scores` names the column of a saved model's scores."""
    assert job.roles is not None
    roles, notes = job.roles.with_combinations(stream.column_names), list(stream.reading.warnings)
    leakage, sight = None, sight or InSight()
    if predicted is not None:
        stream, roles, places, about_join = join_predictions(stream, predicted[0], roles)
        sight = replace(sight, others=sight.others.beside(predicted[1].others, places))
        notes += about_join
    if roles.id is not None or train is not None:
        shared = [] if train is None else [name for name in train.column_names if name in stream.schema]
        test = stream.select([*roles.columns, *shared]).collect()
        refuse_repeated_ids(test, roles)
    if train is not None:
        leakage, sight = find_leakage(test, train, roles, job.request.facts, sight)
        notes += [f"In {train.name}: {each}" for each in train.reading.warnings]
    if job.certificate is not None:
        # Imported here, as is all that files need, because most checks have none.
        from errbound.signoff.certificates import breaches_of, with_moves

        sight = replace(
            sight,
            breaches=[*sight.breaches, *breaches_of(job.certificate, stream, replace(job, roles=roles), sight.others)],
        )
    if causes := list(void_causes(sight.breaches)):
        result = void_check(replace(job, roles=roles), causes, stream.n_rows)
        return replace(result, leakage=leakage, warnings=tuple(notes))
    if predicted is not None:
        stream, roles = with_spare_predictions(stream, roles, predicted[0], job.roles)
    if roles.truth is None and roles.kind == "pred":
        roles = replace(roles, truth=roles.candidates[0], lack_labels=True)
    job = replace(job, roles=(roles := replace(roles, id=None)))
    run, walk = _count_and_judge(stream.select([*roles.columns, *filter(None, [scores])]), job, workers, scores)
    result, causes = pass_gates(run, sight)
    unlike = unlike_trusted_rows(run.predictions.judged, roles.candidates.index(run.models[0]))
    if causes := [*void_causes(unlike), *causes]:
        result = void_check(job, causes, stream.n_rows, result)
    else:
        result = in_own_units(with_rivals_gated(run, result, sight), job, run.roles.units)
        if roles.numbers is not None:
            result = _with_number_estimates(result, run, workers)
        result = result if job.certificate is None else with_moves(job.certificate, result, run.spaced, job)
    if job.saves and result.verdict in (None, "pass"):
        from errbound.signoff.saving import saved_check

        result = replace(result, _saved=saved_check(job, result, run, walk()))
    advice = advice_from(sight.breaches)
    return replace(
        result, leakage=leakage, warnings=(*notes, *advice, *result.warnings), _advice=(*advice, *result._advice)
    )


def _with_number_estimates(result: Check, run: Run[Check], workers: Workers) -> Check:
    estimates = number_estimates(run.stream, run.roles, run.models[0], workers)
    blind = blind_figures(run.spaced, run.roles, 1 - (result.observed_error or 0))
    result, own = replace(result, estimates=estimates, blind=tuple(blind)), run.roles.numbers
    if own is not None and own.lower and own.upper and all(each.metric != "width" for each in estimates):
        return advised(
            result, "Some intervals are infinite, or none is whole. An infinite one always holds, and tells nothing."
        )
    return result


def save_certificate(result: Check, path: PathLike) -> list[str]:
    """Save a result's certificate or, if it has none, return a warning that says so."""
    if result._saved is None:
        verdict = str(result.verdict).replace("_", " ")
        return [f"No certificate was written to {quoted(os.fspath(path))}, since the verdict is {verdict}."]
    from errbound.storage.file import save_check

    save_check(result._saved, path)
    return []


def _count_and_judge(
    stream: Stream, job: CheckJob, workers: Workers, scores: str | None
) -> tuple[Run[Check], Callable[[], "Walk"]]:
    """Return a run, and what gives the counts behind its claims in the form that is saved."""
    assert job.roles is not None
    roles, request = job.roles, job.request
    label: Callable[[Table], Table] = copy
    if request.has_scores or roles.is_cut:
        # Imported here, because it loads SciPy.
        from errbound.signoff.scoring import Scores

        stream = stream.held()
    if job.chooses_tolerance:
        roles = with_least_tolerance(stream := stream.held(), job, workers)
    if roles.is_cut:
        result, predictions, rows, label, walk = Scores(stream, job, roles.numeric, workers).check()
    else:
        ranked = Scores(stream, job, [str(scores)], workers).ranked if request.has_scores else None
        rows = count_rows(stream, partial(given_answers, roles, request), workers)
        predictions = Predictions(rows.counts, roles, request, ranked)
        result = judge(job, predictions.tally, outcome := at_equal_shares(request, predictions.tally))

        def walk() -> "Walk":
            from errbound.signoff.saving import walk_of

            return walk_of(outcome, roles.candidates.index(str(result.best)))

    def again(rows: Stream, parts: CheckRoles) -> Check:
        other = replace(job, roles=parts, request=replace(request, is_grouped=parts.group is not None))
        return _count_and_judge(rows, other, workers, scores)[0].result

    def at_worst() -> Check:
        return judge(
            replace(job, request=replace(request, has_scores=request.asks_for(MISORDERED))), predictions.worst_labels()
        )

    best = str(result.best)
    return Run(
        result,
        stream,
        roles,
        request,
        predictions,
        (best,),
        rows.spaced,
        rows.stride,
        label,
        again,
        at_worst,
        best if roles.kind == "score" else roles.confidence or scores,
    ), walk
