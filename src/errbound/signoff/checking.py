"""`check` on a table: count its rows, judge the counts, and take the result through the gates."""

import os
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from errbound.breaches.survey import Breach, advice_from, void_causes
from errbound.claims.metrics import MISORDERED
from errbound.engine.batches import merge_counts
from errbound.readers.read import open_table
from errbound.signoff.gates.passing import pass_gates, with_rivals_gated
from errbound.signoff.gates.readings import advised
from errbound.signoff.gates.run import Run
from errbound.signoff.job import CheckJob, CheckRoles
from errbound.signoff.joining import join_predictions, with_spare_predictions
from errbound.signoff.judging import judge
from errbound.signoff.leakage import find_leakage, refuse_repeated_ids
from errbound.signoff.other_columns import OtherColumns
from errbound.signoff.predictions import Predictions, are_unlike_at_random, count_results
from errbound.signoff.results import CheapJudge, Check
from errbound.signoff.sight import InSight
from errbound.signoff.voiding import void_check
from errbound.support.files import PathLike
from errbound.support.text import percent, quoted
from errbound.support.workers import Workers
from errbound.tables.options import ReadOptions
from errbound.tables.stream import Batch, Stream
from errbound.tables.table import Table, joined

if TYPE_CHECKING:
    from errbound.signoff.scoring import Decided

_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000
# Under this AUC, the scores were probably meant for the other class.
_BACKWARD_AUC = 0.4

Tallier = Callable[[CheckRoles, Table], pl.DataFrame]
Preparer = Callable[[Table], Table]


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


def spacing(stream: Stream) -> int:
    """Return the stride for sampling rows."""
    # It is odd, so that it does not fall in step with rows that alternate.
    return stream.n_rows // max(100, min(_MOST_ROWS, _MOST_CELLS // len(stream.schema))) | 1


def spaced_rows(table: Table, batch: Batch, stride: int) -> Table:
    if stride == 1:
        return table
    spaced = replace(table, frame=table.frame.gather_every(stride, -batch.start % stride))
    return spaced if isinstance(batch.source, Table) else spaced.detached()


def count_rows(
    stream: Stream, roles: CheckRoles, tally: Tallier, workers: Workers, prepare: Preparer = copy
) -> tuple[pl.DataFrame, Table, int]:
    """The merged tally of what `prepare` makes of each batch, some evenly spaced rows, and their spacing."""
    spaced: list[Table] = []
    results = workers.map(partial(_count_batch, roles, tally, prepare, stride := spacing(stream)), stream.batches())

    def tallies() -> Iterator[pl.DataFrame]:
        for counts, rows in results:
            spaced.append(rows)
            yield counts

    return merge_counts(tallies()), joined(spaced), stride


def _count_batch(
    roles: CheckRoles, tally: Tallier, prepare: Preparer, stride: int, batch: Batch
) -> tuple[pl.DataFrame, Table]:
    table = batch.load()
    return tally(roles, prepare(table)), spaced_rows(table, batch, stride)


def check_stream(
    stream: Stream,
    job: CheckJob,
    train: Table | None,
    workers: Workers,
    sight: InSight | None = None,
    predicted: tuple[Stream, InSight] | None = None,
    scores: str | None = None,
) -> Check:
    """The candidates are in `predicted`, if that is given. `scores` names the column of a saved model's."""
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
    roles, request, decided, rankings = job.roles, job.request, None, None
    if request.has_scores:
        # Imported here, because it loads SciPy.
        from errbound.signoff.scoring import decide_scores, rank_scores

        decided = decide_scores(stream, job, workers) if roles.kind == "score" else None
        rankings = decided.rankings if decided else rank_scores(stream, job, str(scores), workers)
    label: Preparer = decided.labeller if decided else copy
    counts, spaced, stride = count_rows(stream, roles, count_results, workers, label)
    predictions = Predictions(counts, roles, request, rankings)
    result = judge(job, predictions.tally) if decided is None else _judge_scores(job, predictions, decided)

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
        spaced,
        stride,
        label,
        again,
        at_worst,
        best if decided else scores,
    )


def _judge_scores(job: CheckJob, predictions: Predictions, decided: "Decided") -> Check:
    result = (
        judge(job, predictions.tally)
        if (outcome := decided.outcome) is None
        else judge(job, outcome.tally, outcome.judgement, [each.loss for each in outcome.endings])
    )
    best, step = [each.name for each in result.candidates].index(result.best), result.next_test
    if step is not None and decided.n_set_aside:
        growth = 1 + decided.n_set_aside / result.n_rows
        step = replace(
            step,
            n_rows=step.n_rows and round(step.n_rows * growth),
            n_groups=step.n_groups and round(step.n_groups * growth),
        )
    result = replace(
        result,
        threshold=decided.thresholds[best],
        candidates=tuple(
            replace(each, threshold=own) for each, own in zip(result.candidates, decided.thresholds, strict=True)
        ),
        n_set_aside=decided.n_set_aside,
        next_test=step,
        _trade_off=decided.trade_off(best),
    )
    return advised(result, *_score_warnings(result), *decided.tie_warnings(best, decided.thresholds[best]))


def _score_warnings(result: Check) -> Iterator[str]:
    observed, positive = {each.metric: each.value for each in result.estimates}, quoted(str(result.positive))
    if observed.get("auc", 1) < _BACKWARD_AUC and not result.n_missing:
        yield (
            f"The AUC is about {observed['auc']:.2f}, so a high score mostly goes with the rows that are not "
            f"{positive}. If the scores are for the other class, name that with --positive."
        )
    elif result.verdict == "pass" and observed.get("recall", 2) + observed.get("specificity", 2) <= 1:
        yield (
            f"This does no better than flagging rows at random: it flags {percent(observed['recall'])} of the rows "
            f"that are {positive}, and {percent(1 - observed['specificity'])} of the others."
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
