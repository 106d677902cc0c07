"""`check` on a table: count its rows, judge the counts, and look for leaks and for drift along the rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from errbound.breaches.order import find_drift
from errbound.breaches.survey import Breach, advice_from, void_causes
from errbound.claims.metrics import ERROR
from errbound.claims.questions import Rates
from errbound.claims.rates import LOSS_UNITS
from errbound.counting.batches import merge_counts, read_losses
from errbound.errors import InputError
from errbound.files import PathLike
from errbound.readers.read import open_table
from errbound.signoff.joining import join_predictions
from errbound.signoff.judging import judge
from errbound.signoff.leakage import find_leakage, refuse_repeated_ids
from errbound.signoff.predictions import Predictions, are_unlike_at_random, count_results
from errbound.signoff.request import CheckRequest, CheckRoles
from errbound.signoff.results import CheapJudge, Check
from errbound.signoff.voiding import void_check
from errbound.tables.labels import doubtful_marks_error, marks_as_classes
from errbound.tables.options import ReadOptions
from errbound.tables.stream import Batch, Stream
from errbound.tables.table import Table, joined
from errbound.tables.words import as_keys, as_words
from errbound.text import percent, quoted
from errbound.workers import Workers

_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000
# Under this AUC, the scores were probably meant for the other class.
_BACKWARD_AUC = 0.4

Tallier = Callable[[CheckRoles, Table], pl.DataFrame]
Preparer = Callable[[Table], Table]


def open_results(
    path: PathLike, roles: CheckRoles, reading: ReadOptions | None = None, *, with_features: bool = False
) -> Stream:
    """A file's columns that have a role or, `with_features`, all of them."""
    columns, numeric = (None, None) if with_features else (roles.columns, roles.numeric)
    return open_table(path, reading, columns=columns, named=roles.columns, numeric=numeric, losses=roles.losses)


def spacing(stream: Stream) -> int:
    """Odd, so that it does not fall in step with rows that alternate."""
    return stream.n_rows // max(100, min(_MOST_ROWS, _MOST_CELLS // len(stream.schema))) | 1


def spaced_rows(table: Table, batch: Batch, stride: int) -> Table:
    if stride == 1:
        return table
    spaced = replace(table, frame=table.frame.gather_every(stride, -batch.start % stride))
    return spaced if isinstance(batch.source, Table) else spaced.detached()


def drift_of(
    parts: Sequence[Table], roles: CheckRoles, predictions: Predictions, models: Sequence[str]
) -> list[Breach]:
    """Drift in the true labels, or in the errors of these models."""
    table = joined(
        [
            replace(
                part,
                frame=pl.DataFrame(
                    [
                        part.column(name)
                        for name in dict.fromkeys((roles.truth, roles.group, *models))
                        if name is not None
                    ]
                ),
            )
            for part in parts
        ]
    )
    if roles.group is not None:
        is_first = as_keys(table.column(roles.group), roles.spelling or "merge").is_first_distinct()
        table = replace(table, frame=table.frame.filter(is_first))
    if roles.truth is None:
        losses = {
            f"The loss in {quoted(name)}": read_losses(table, name, is_merit=roles.kind == "correct").up / LOSS_UNITS
            for name in models
        }
        return find_drift(None, np.full(table.n_rows, -1), (), losses)
    parts_by_name = {f"pred {place}": name for place, name in enumerate(models)}
    words = {part: as_words(table.column(name)) for part, name in {"truth": roles.truth, **parts_by_name}.items()}
    rows, names = (
        predictions.in_usual_spellings(pl.DataFrame(words), list(parts_by_name)),
        list(predictions.tally.classes),
    )
    marking = predictions.marking
    assert marking is not None
    marks = {part: marking.marks(rows["truth"], rows[part], ERROR, None) for part in parts_by_name}
    errors = {
        f"The error of {quoted(name)}": marks[part][1].filter(marks[part][0]).to_numpy()
        for part, name in parts_by_name.items()
    }
    return find_drift(
        roles.truth, rows["truth"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp), names, errors
    )


def count_rows(
    stream: Stream, roles: CheckRoles, tally: Tallier, workers: Workers, prepare: Preparer = copy
) -> tuple[pl.DataFrame, list[Table]]:
    """The merged tally, and some evenly spaced rows of each batch, after `prepare` has had it."""
    stream = stream.select(replace(roles, id=None).columns)
    spaced: list[Table] = []
    results = workers.map(partial(_count_batch, roles, tally, prepare, spacing(stream)), stream.batches())

    def tallies() -> Iterator[pl.DataFrame]:
        for counts, rows in results:
            spaced.append(rows)
            yield counts

    return merge_counts(tallies()), spaced


def _count_batch(
    roles: CheckRoles, tally: Tallier, prepare: Preparer, stride: int, batch: Batch
) -> tuple[pl.DataFrame, Table]:
    table = prepare(batch.load())
    return tally(roles, table), spaced_rows(table, batch, stride)


def refuse_if_marks_decide(
    predictions: Predictions, roles: CheckRoles, verdict: object, judge_with: Callable[[CheckRoles], object]
) -> None:
    """A label such as None is taken as a class, but a verdict must not rest on that guess."""
    if roles.na is not None or not (marks := marks_as_classes(predictions.tally.classes)):
        return
    without = verdict
    # A requirement that names the mark has declared it a class.
    with suppress(InputError):
        without = judge_with(replace(roles, na="missing"))
    if without != verdict:
        raise doubtful_marks_error(str(roles.truth), marks)


def check_stream(
    stream: Stream,
    request: CheckRequest,
    train: Table | None,
    workers: Workers,
    breaches: Sequence[Breach] = (),
    predicted: Stream | None = None,
    rankings: Callable[[bool], Rates] | None = None,
) -> Check:
    """`breaches` were found in columns that the stream lacks. The candidates are in `predicted`, if that is given.

    Candidates that are labels need `rankings` for an AUC.
    """
    assert request.roles is not None
    roles, warnings, leakage, breaches = request.roles, list(stream.reading.warnings), None, list(breaches)
    if predicted is not None:
        stream, roles, about_join = join_predictions(stream, predicted, roles)
        request, warnings = replace(request, roles=roles), warnings + about_join
    if roles.id is not None or train is not None:
        shared = [] if train is None else [name for name in train.column_names if name in stream.schema]
        test = stream.select([*roles.columns, *shared]).collect()
        refuse_repeated_ids(test, roles)
    if train is not None:
        leakage, leaks, about_ids = find_leakage(test, train, roles, request.facts)
        warnings += [*(f"In {train.name}: {each}" for each in train.reading.warnings), *about_ids]
        breaches = leaks + breaches
    result = None
    if not void_causes(breaches):
        result, predictions, spaced, _ = _count_and_judge(stream, request, workers, rankings)
        if result.verdict in ("pass", "fail"):
            refuse_if_marks_decide(
                predictions,
                roles,
                result.verdict,
                lambda other: _count_and_judge(stream, replace(request, roles=other), workers, rankings)[0].verdict,
            )
        breaches += _unlike_trusted_rows(result.judge, result.n_rows, result.n_errors or 0)
        about_rows = predictions.warnings(roles.candidates.index(str(result.best)))
        drift = drift_of(spaced, roles, predictions, [] if request.is_only_ranking else [str(result.best)])
        warnings += [*advice_from(breaches), *about_rows]
    if result is None or void_causes(breaches):
        result, drift = void_check(request, void_causes(breaches), stream.n_rows, result), []
    return replace(result, leakage=leakage, warnings=(*warnings, *result.warnings, *advice_from(drift)))


def _count_and_judge(
    stream: Stream, request: CheckRequest, workers: Workers, rankings: Callable[[bool], Rates] | None
) -> tuple[Check, Predictions, list[Table], Preparer]:
    """The result, the counts of all the rows, some of those rows, and what turns their scores into labels."""
    assert request.roles is not None
    roles, terms = request.roles, request.terms
    if roles.kind != "score":
        counts, spaced = count_rows(stream, roles, count_results, workers)
        predictions = Predictions(counts, roles, terms, rankings)
        return judge(request, predictions.tally), predictions, spaced, copy
    # Imported here, because it loads SciPy.
    from errbound.signoff.scoring import decide_scores

    decided = decide_scores(stream, request, workers)
    counts, spaced = count_rows(stream, roles, count_results, workers, decided.labeller)
    predictions = Predictions(counts, roles, terms, decided.rankings)
    result = judge(request, decided.tally or predictions.tally, decided.judgement, decided.losses)
    best, step = roles.candidates.index(str(result.best)), result.next_test
    if step is not None and decided.n_set_aside:
        growth = 1 + decided.n_set_aside / result.n_rows
        step = replace(
            step,
            n_rows=step.n_rows and round(step.n_rows * growth),
            n_groups=step.n_groups and round(step.n_groups * growth),
        )
    warnings = [*_score_warnings(result), *decided.tie_warnings(best, decided.thresholds[best])]
    result = replace(
        result,
        threshold=decided.thresholds[best],
        candidates=tuple(
            replace(each, threshold=own) for each, own in zip(result.candidates, decided.thresholds, strict=True)
        ),
        n_set_aside=decided.n_set_aside,
        next_test=step,
        warnings=(*result.warnings, *warnings),
        _trade_off=decided.trade_off(best),
    )
    return result, predictions, spaced, decided.labeller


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
