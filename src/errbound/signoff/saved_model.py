"""`check --model`: a saved model's predictions on newly labelled rows, tested against its own certificate."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.breaches.survey import Breach
from errbound.engine.subgroups import NO_NAME
from errbound.errors import InputError
from errbound.models.condition import cell_text
from errbound.models.decision import Ruler
from errbound.models.intervals import OUTPUTS
from errbound.predicting.labelling import Labelled, LabelledBatches
from errbound.predicting.own_rows import n_rows_searched, was_fitted_on
from errbound.predicting.watching import LOOK_FOR_A_CAUSE
from errbound.signoff.certified_claims import certified_requirements, new_classes, with_certified_subgroups
from errbound.signoff.checking import check_stream
from errbound.signoff.job import CheckJob, make_job
from errbound.signoff.other_columns import OtherColumns
from errbound.signoff.results import Check
from errbound.signoff.roles import CheckRoles, make_roles
from errbound.signoff.sight import InSight
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import counted, listed, quoted
from errbound.support.workers import Workers
from errbound.tables.frames import label_words
from errbound.tables.labels import is_mark
from errbound.tables.numbers import as_numbers
from errbound.tables.stream import Stream
from errbound.tables.table import Table, require_columns
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys, as_words, word_counts

FRESH_ROWS = "none of these rows was used to fit the model"
_FROM_THE_FILE = (
    "pred",
    "score",
    "loss",
    "correct",
    "predictions",
    "threshold",
    "costs",
    "abstain",
    "certificate",
    "confidence",
    "scale",
    "lower",
    "upper",
    "tolerance",
    "cap",
)


def refuse_beside_model(given: Mapping[str, object]) -> None:
    if other := next((name for name in _FROM_THE_FILE if given.get(name) is not None), None):
        raise InputError(
            f"--model makes the predictions, and brings its own threshold, costs and abstention. Leave out "
            f"--{other.replace('costs', 'cost').replace('scale', 'range')}."
        )


def model_job(fitted: FittedModel, name: str, columns: Mapping[str, Any], options: Mapping[str, Any]) -> CheckJob:
    """`columns` and `options` are the user's, for `make_roles` and `make_job`. The rest comes from the model."""
    if fitted.model.family == "estimator":
        raise InputError("This model is your own estimator, which reads only X as it is. Pass it as pred=, not model=.")
    classes, asked = tuple(label_words(np.array(fitted.classes))), fitted.settings.asked
    saved: dict[str, Any] = {
        "truth": fitted.schema.target.name,
        "group": fitted.data.group,
        "by": fitted.data.by,
        "spelling": fitted.schema.spelling,
        "na": "class" if any(map(is_mark, classes)) else None,
    }
    columns = saved | {part: each for part, each in columns.items() if each}
    while name in (*columns.values(), *(columns["by"] or ()), *(column.name for column in fitted.schema.features)):
        name += " (predicted)"
    if (model := fitted.regressor) is not None and asked.numbers is not None:
        columns |= {end: [f"{name} ({end})"] for end in model.outputs[1:]} | {"cap": asked.numbers.cap}
    elif columns.get("numeric"):
        raise InputError("This model predicts classes. Leave out --numeric.")
    roles = replace(make_roles(candidates={"pred": [name]}, **columns), classes=classes)
    claims = fitted.certificate.claims
    if fitted.certificate.void_if:
        # Its bounds were never certified, but what was required of it still can be.
        claims = tuple(claim for claim in claims if claim.limit is not None)
    roles = with_certified_subgroups(roles, [*filter(None, [fitted.data.by])], claims, options)
    own = {
        "positive": options["positive"] or fitted.positive,
        "costs": asked.costs_by_mistake,
        "abstain": asked.abstain,
    }
    return make_job(roles, **{**options, **own}, certified=certified_requirements(claims, len(classes)))


def check_model(
    fitted: FittedModel, pieces: Iterable[Stream], job: CheckJob, train: Table | None, workers: Workers
) -> tuple[Check, Stream]:
    """The result, and the columns that it rests on: the true labels, the predictions and any groups."""
    roles, pieces = job.roles, iter(pieces)
    assert roles is not None
    leading = [next(pieces)]
    job = replace(job, roles=(roles := roles.as_named_in(leading[0].column_names, fitted.own_names)))
    kept = _kept_columns(fitted, leading[0], roles, train)

    def every_piece() -> Iterator[Stream]:
        yield leading[0]
        for piece in pieces:
            if sum(each.n_rows for each in leading) < n_rows_searched(fitted):
                leading.append(piece)
            yield piece

    positive = _positive(fitted, job) if job.request.has_scores else None
    batches = LabelledBatches(
        fitted, every_piece(), kept, partial(_narrow, fitted, roles.candidates[0], positive), workers
    )
    frame = pl.concat(list(batches))
    truth = frame[str(roles.truth if roles.numbers is None else roles.numbers.truth)]
    if roles.numbers is None:
        truth = _in_own_terms(fitted, truth, keeps_marks=roles.na == "class")
    groups = None if roles.group is None else frame[roles.group]
    if was_fitted_on(fitted, leading, truth, groups):
        raise InputError(
            f"{leading[0].name[0].upper()}{leading[0].name[1:]} holds the rows that the model was fitted on, so its "
            "errors there prove nothing. Give only rows that came later. To recheck the certificate on its own table, "
            "use errbound verify."
        )
    table = Table(frame.with_columns(truth), leading[0].name, amend(leading[0].reading, warnings=()))
    stream = Stream.of_table(table)
    _refuse_blank_subgroups(frame, truth, roles)
    sight = InSight(
        OtherColumns.of_streams(leading, roles.columns),
        (new_classes(truth, job) if roles.numbers is None else []) + _early_rows(fitted, leading),
    )
    sight = _with_features(sight, fitted, leading[0], truth, groups, job.request.facts)
    scores = None if positive is None else _score_name(roles.candidates[0])
    result = check_stream(stream, job, train, workers, sight, scores=scores)
    warnings = (*result.warnings, *batches.sightings.warnings(fitted, fitted.used_columns, LOOK_FOR_A_CAUSE))
    advice = (*result._advice, *batches.sightings.page_warnings(fitted, fitted.used_columns))
    result = replace(result, warnings=warnings, _advice=advice, assumes=(*result.assumes, FRESH_ROWS), _is_retest=True)
    return result, stream.select(roles.columns)


def _kept_columns(fitted: FittedModel, first: Stream, roles: CheckRoles, train: Table | None) -> list[str]:
    saved = {"truth": fitted.schema.target.name, "group": fitted.data.group, "by": fitted.data.by}
    for part, name in saved.items():
        if (
            name is not None
            and getattr((part == "truth" and roles.numbers) or roles, part) in (name, ((name,),))
            and name not in first.schema
        ):
            raise InputError(
                f"The model was fitted with the column {quoted(name)}, which {first.name} lacks. Add it or, if it "
                f"has another name there, give that with --{part}. There are {listed(first.column_names, 12)}."
            )
    named = replace(roles, candidates=(), numbers=roles.numbers and replace(roles.numbers, lower=(), upper=())).columns
    require_columns(named, first.column_names, first.name)
    shared = [name for name in first.column_names if train is not None and name in train.column_names]
    return [
        name for name in dict.fromkeys([*named, *shared]) if name in named or not name.startswith(roles.candidates[0])
    ]


def _positive(fitted: FittedModel, job: CheckJob) -> int:
    keys = [word_key(label, fitted.schema.spelling) for label in fitted.schema.labels]
    if len(fitted.classes) != 2 or (key := word_key(job.request.positive or "", fitted.schema.spelling)) not in keys:
        raise InputError(
            f"The AUC is for two classes, one of them --positive. This model has {listed(fitted.schema.labels)}."
        )
    return keys.index(key)


def _score_name(name: str) -> str:
    return f"{name} (score)"


def _narrow(
    fitted: FittedModel, name: str, positive: int | None, labelled: Labelled, kept: pl.DataFrame
) -> pl.DataFrame:
    if (model := fitted.regressor) is not None:
        found = dict(zip(OUTPUTS, model.intervals(labelled.rows), strict=True))
        names = {end: f"{name} ({end})" for end in model.outputs} | {OUTPUTS[0]: name}
        return kept.hstack([pl.Series(own, found[end], nan_to_null=True) for end, own in names.items()])
    columns = [pl.Series(name, [*fitted.labels, None]).gather(labelled.predicted)]
    if positive is not None:
        scores = Ruler(positive, ()).leads(fitted.model.scores(labelled.rows, 2))[0]
        columns.append(pl.Series(_score_name(name), np.where(labelled.predicted == fitted.no_label, np.nan, scores)))
    return kept.hstack(columns)


def _in_own_terms(fitted: FittedModel, truth: pl.Series, *, keeps_marks: bool) -> pl.Series:
    """With flags spelled as the model's are, and with no label wherever that meant none at fitting."""
    target = fitted.schema.target
    stream, _ = fitted.matched(Stream.of_table(Table(truth.alias(target.name).to_frame())), [target])
    cells = stream.collect().column(target.name).alias(truth.name)
    if keeps_marks or not fitted.data.no_label:
        return cells
    is_blank = as_keys(cells, fitted.schema.spelling).is_in(list(fitted.data.no_label)).fill_null(False)
    return cells.clear(len(cells)).zip_with(is_blank, cells)


def _with_features(
    sight: InSight, fitted: FittedModel, first: Stream, truth: pl.Series, groups: pl.Series | None, facts: Sequence[str]
) -> InSight:
    """With what the first batch of rows shows against independence."""
    features = [each for each in fitted.schema.features if not each.left_out]
    stream, present = fitted.matched(first, fitted.present_in(first, features))
    table = stream.batches()[0].load()
    cells = {each.name: table.column(each.name) if each.kind == "category" else each.values(table) for each in present}
    beside = None if groups is None else groups.head(table.n_rows)
    # An ID that a saved model uses was named as a feature when it was fitted.
    truth = truth.head(table.n_rows)
    numbers = as_numbers(truth, first.reading.decimal) if fitted.schema.is_numeric else None
    return sight.with_features(pl.DataFrame(cells), truth, beside, facts, (), numbers)


def _early_rows(fitted: FittedModel, leading: Sequence[Stream]) -> list[Breach]:
    """After a fit by time, any rows from before the model's last."""
    if (time := fitted.split.time) is None:
        return []
    if not fitted.present_in(leading[0], [time.column]):
        lacking = f"There is no column {quoted(time.column.name)} to show that these rows came after the model's own."
        return [Breach(lacking)]
    n_early = sum(
        int(np.count_nonzero(column.values(batch.load()) <= time.last))
        for stream, (column,) in (fitted.matched(piece, [time.column]) for piece in leading)
        for batch in stream.batches()
    )
    warning = (
        f"In column {quoted(time.column.name)}, {counted(n_early, 'row')} came no later than the model's own last, at "
        f"{cell_text(time.column, time.last)}. It may have been fitted on them: give only later rows."
    )
    return [Breach(warning, voids=True)] if n_early else []


def _refuse_blank_subgroups(frame: pl.DataFrame, truth: pl.Series, roles: CheckRoles) -> None:
    """A column that has lost its subgroups is a fault in the table, and no shortage of rows."""
    if len(roles.by_columns) != 1 or len(roles.subgroups) < 2:
        return
    (by,) = roles.by_columns
    found = {word_key(word, "merge"): word for word in word_counts(frame[by].filter(as_words(truth).is_not_null()))}
    if sum(not is_mark(key) for key in found) < 2 and not any(
        word_key(name, "merge") in found for name in roles.subgroups
    ):
        raise InputError(
            f"The model's claims are for {listed(roles.subgroups)}, but in column {quoted(by)} the labelled rows "
            f"are all {listed(found.values()) or NO_NAME}. Fill it in, or name the column of subgroups with --by."
        )
