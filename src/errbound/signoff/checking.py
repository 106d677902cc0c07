"""`check` on a table: count its rows, judge the counts, and take the result through the gates."""

import os
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial

from errbound.breaches.survey import Breach, advice_from, void_causes
from errbound.claims.metrics import MISORDERED
from errbound.readers.read import open_table
from errbound.signoff.counting import count_rows, given_answers
from errbound.signoff.gates.passing import pass_gates, with_rivals_gated
from errbound.signoff.gates.run import Run
from errbound.signoff.job import CheckJob, CheckRoles
from errbound.signoff.joining import join_predictions, with_spare_predictions
from errbound.signoff.judging import judge
from errbound.signoff.leakage import find_leakage, refuse_repeated_ids
from errbound.signoff.other_columns import OtherColumns
from errbound.signoff.predictions import Predictions, are_unlike_at_random
from errbound.signoff.results import CheapJudge, Check
from errbound.signoff.sight import InSight
from errbound.signoff.voiding import void_check
from errbound.support.files import PathLike
from errbound.support.text import percent
from errbound.support.workers import Workers
from errbound.tables.options import ReadOptions
from errbound.tables.stream import Stream
from errbound.tables.table import Table


def open_results(
    path: PathLike, roles: CheckRoles, reading: ReadOptions | None = None, *, with_features: bool = False
) -> tuple[Stream, InSight]:
    """A file's columns that have a role or, `with_features`, all of them, and its others."""
    if with_features:
        stream = whole = open_table(path, reading, named=roles.columns, losses=roles.losses)
    else:
        # The files of a folder need agree only in the columns that are named.
        columns, reading = (
            roles.columns if os.path.isdir(path) else None,
            replace(reading or ReadOptions(), keep_index=True),
        )
        whole = open_table(
            path, reading, columns=columns, named=roles.columns, numeric=roles.numeric, losses=roles.losses
        )
        stream = whole.select(roles.columns)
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
    roles, notes, leakage, sight = job.roles, list(stream.reading.warnings), None, sight or InSight()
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
    if causes := list(void_causes(sight.breaches)):
        result = void_check(replace(job, roles=roles), causes, stream.n_rows)
        return replace(result, leakage=leakage, warnings=tuple(notes))
    if predicted is not None:
        stream = with_spare_predictions(stream, roles, predicted[0], job.roles)
    job = replace(job, roles=(roles := replace(roles, id=None)))
    run = _count_and_judge(stream.select([*roles.columns, *filter(None, [scores])]), job, workers, scores)
    result, causes = pass_gates(run, sight)
    if causes := [*void_causes(_unlike_trusted_rows(result.judge, result.n_rows, result.n_errors or 0)), *causes]:
        result = void_check(job, causes, stream.n_rows, result)
    else:
        result = with_rivals_gated(run, result, sight)
    return replace(result, leakage=leakage, warnings=(*notes, *advice_from(sight.breaches), *result.warnings))


def _count_and_judge(stream: Stream, job: CheckJob, workers: Workers, scores: str | None) -> Run[Check]:
    assert job.roles is not None
    roles, request = job.roles, job.request
    label: Callable[[Table], Table] = copy
    if request.has_scores:
        # Imported here, because it loads SciPy.
        from errbound.signoff.scoring import Scores

        stream = stream.held()
    if roles.kind == "score":
        result, predictions, rows, label = Scores(stream, job, roles.candidates, workers).check()
    else:
        ranked = Scores(stream, job, [str(scores)], workers).ranked if request.has_scores else None
        rows = count_rows(stream, partial(given_answers, roles), workers)
        predictions = Predictions(rows.counts, roles, request, ranked)
        result = judge(job, predictions.tally)

    def again(rows: Stream, parts: CheckRoles) -> Check:
        other = replace(job, roles=parts, request=replace(request, is_grouped=parts.group is not None))
        return _count_and_judge(rows, other, workers, scores).result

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
        best if roles.kind == "score" else scores,
    )


def _unlike_trusted_rows(judge: CheapJudge | None, n_trusted: int, n_errors: int) -> list[Breach]:
    if judge is None:
        return []
    n_both = n_errors - judge.n_only_truly_wrong + judge.n_only_judged_wrong
    if not are_unlike_at_random(judge.n_rows, judge.n_differing, n_trusted, n_both):
        return []
    warning = (
        f"The judge differs from the model on {percent(n_both / n_trusted)} of the trusted rows, but on "
        f"{percent((judge.n_differing - n_both) / (judge.n_rows - n_trusted))} of the others. Either the trusted rows "
        "were not chosen at random, or the judge was tuned on them. Give trusted labels to a fresh random sample."
    )
    return [Breach(warning, voids=True)]
