"""`check --model`: a saved model's predictions on newly labelled rows, tested against its own certificate."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.breaches.search import find_voiding_breaches
from errbound.breaches.survey import Breach
from errbound.claims.metrics import ERROR, EVERY_CLASS, METRICS, MISORDERED, Requirement
from errbound.claims.questions import Rates
from errbound.claims.records import Claim, value_text
from errbound.counting.subgroups import NO_NAME
from errbound.errors import InputError
from errbound.models.condition import cell_text
from errbound.models.decision import Ruler
from errbound.models.families import OutsideModel
from errbound.predicting.labelling import Labelled, LabelledBatches
from errbound.predicting.own_rows import n_rows_searched, was_fitted_on
from errbound.predicting.watching import LOOK_FOR_A_CAUSE
from errbound.signoff.checking import check_stream
from errbound.signoff.request import CheckRequest, CheckRoles, make_request, make_roles
from errbound.signoff.results import Check
from errbound.storage.fitted_model import FittedModel
from errbound.tables.frames import label_words
from errbound.tables.labels import is_mark
from errbound.tables.stream import Stream
from errbound.tables.table import Table, require_columns
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys, word_counts
from errbound.text import counted, listed, quoted
from errbound.workers import Workers

FRESH_ROWS = "none of these rows was used to fit the model"
_FROM_THE_FILE = ("pred", "score", "loss", "correct", "predictions", "threshold", "costs", "abstain")


def refuse_beside_model(given: Mapping[str, object]) -> None:
    if other := next((name for name in _FROM_THE_FILE if given.get(name) is not None), None):
        raise InputError(
            f"--model makes the predictions, and brings its own threshold, costs and abstention. Leave out "
            f"--{other.replace('costs', 'cost')}."
        )


def certified_requirements(claims: Sequence[Claim], n_classes: int) -> list[Requirement]:
    """Each claim as it is printed. A subgroup that the certificate lacks is held to the loosest of the others.

    What was required of every class is required of a new one too.
    """
    limits: dict[tuple[str, str | None, float | None], dict[str | None, float]] = {}
    for claim in claims:
        text = value_text(claim.metric, claim.bound, "up" if claim.side == "upper" else "down")
        bound = float(Decimal(text.removesuffix("%")).scaleb(-2 * text.endswith("%")))
        alike = {each.label for each in claims if (each.metric, each.limit) == (claim.metric, claim.limit)}
        label = EVERY_CLASS if claim.limit is not None and claim.label and len(alike) == n_classes else claim.label
        limits.setdefault((claim.metric, label, claim.limit), {})[claim.subgroup] = claim.limit or bound
    return [
        Requirement(
            METRICS[name], (min if METRICS[name].is_complement else max)(own.values()), label, tuple(own.items())
        )
        for (name, label, _), own in limits.items()
    ]


def model_request(
    record: FittedModel, name: str, columns: Mapping[str, Any], options: Mapping[str, Any]
) -> CheckRequest:
    """`columns` and `options` are the user's, for `make_roles` and `make_request`. The rest comes from the model."""
    if isinstance(record.model, OutsideModel):
        raise InputError("This model is your own estimator, which reads only X as it is. Pass it as pred=, not model=.")
    classes, asked = tuple(label_words(np.array(record.classes))), record.settings.asked
    saved: dict[str, Any] = {
        "truth": record.schema.target.name,
        "group": record.data.group,
        "by": record.data.by,
        "spelling": record.schema.spelling,
        "na": "class" if any(map(is_mark, classes)) else None,
    }
    columns = saved | {part: each for part, each in columns.items() if each is not None}
    while name in (*columns.values(), *(column.name for column in record.schema.features)):
        name += " (predicted)"
    roles = replace(make_roles(candidates={"pred": [name]}, **columns), classes=classes)
    own = {
        "positive": options["positive"] or record.positive,
        "costs": asked.costs_by_mistake,
        "abstain": asked.abstain,
    }
    return make_request(
        roles, **{**options, **own}, certified=certified_requirements(record.certificate.claims, len(classes))
    )


def check_model(
    record: FittedModel, pieces: Iterable[Stream], request: CheckRequest, train: Table | None, workers: Workers
) -> tuple[Check, Stream]:
    """The result, and the columns that it rests on: the true labels, the predictions and any groups."""
    roles, pieces = request.roles, iter(pieces)
    assert roles is not None
    leading = [next(pieces)]
    request = replace(request, roles=(roles := roles.as_named_in(leading[0].column_names, record.own_names)))
    kept = _kept_columns(record, leading[0], roles, train)

    def every_piece() -> Iterator[Stream]:
        yield leading[0]
        for piece in pieces:
            leading.extend([piece] * (sum(each.n_rows for each in leading) < n_rows_searched(record)))
            yield piece

    positive = _positive(record, request) if request.terms.has_scores else None
    batches = LabelledBatches(
        record, every_piece(), kept, partial(_narrow, record, roles.candidates[0], positive), workers
    )
    frame = pl.concat(list(batches))
    truth = _in_own_terms(record, frame[str(roles.truth)], keeps_marks=roles.na == "class")
    groups = None if roles.group is None else frame[roles.group]
    if was_fitted_on(record, leading, truth, groups):
        raise InputError(
            f"{leading[0].name[0].upper()}{leading[0].name[1:]} holds the rows that the model was fitted on, so its "
            "errors there prove nothing. Give only rows that came later. To recheck the certificate on its own table, "
            "use errbound verify."
        )
    table = Table(frame.with_columns(truth), leading[0].name, amend(leading[0].reading, warnings=()))
    stream = Stream.of_table(table)
    breaches = [*_new_classes(record, truth, request), *_breaches(record, leading, truth, groups)]
    rankings = None if positive is None else _rankings(stream, request, workers)
    result = check_stream(stream, request, train, workers, breaches, rankings=rankings)
    if result.verdict == "void":
        return result, stream.select(roles.columns)
    warnings = (
        *result.warnings,
        *_absent_subgroups(record, result, roles.by),
        *batches.sightings.warnings(record, record.used_columns, LOOK_FOR_A_CAUSE),
    )
    return replace(result, warnings=warnings, assumes=(*result.assumes, FRESH_ROWS)), stream.select(roles.columns)


def _kept_columns(record: FittedModel, first: Stream, roles: CheckRoles, train: Table | None) -> list[str]:
    saved = {"truth": record.schema.target.name, "group": record.data.group, "by": record.data.by}
    for part, name in saved.items():
        if name is not None and getattr(roles, part) == name and name not in first.schema:
            raise InputError(
                f"The model was certified with the column {quoted(name)}, which {first.name} lacks. Add it or, if it "
                f"has another name there, give that with --{part}. There are {listed(first.column_names, 12)}."
            )
    named = replace(roles, candidates=()).columns
    require_columns(named, first.column_names, first.name)
    shared = [name for name in first.column_names if train is not None and name in train.column_names]
    return [
        name for name in dict.fromkeys([*named, *shared]) if name in named or not name.startswith(roles.candidates[0])
    ]


def _positive(record: FittedModel, request: CheckRequest) -> int:
    keys = [word_key(label, record.schema.spelling) for label in record.schema.labels]
    if len(record.classes) != 2 or (key := word_key(request.terms.positive or "", record.schema.spelling)) not in keys:
        raise InputError(
            f"The AUC is for two classes, one of them --positive. This model has {listed(record.schema.labels)}."
        )
    return keys.index(key)


def _score_name(name: str) -> str:
    return f"{name} (score)"


def _narrow(
    record: FittedModel, name: str, positive: int | None, labelled: Labelled, kept: pl.DataFrame
) -> pl.DataFrame:
    columns = [pl.Series(name, record.labels).gather(labelled.predicted)]
    if positive is not None:
        columns.append(
            pl.Series(_score_name(name), Ruler(positive, ()).leads(record.model.scores(labelled.rows, 2))[0])
        )
    return kept.hstack(columns)


def _in_own_terms(record: FittedModel, truth: pl.Series, *, keeps_marks: bool) -> pl.Series:
    """With flags spelled as the model's are, and with no label wherever that meant none at fitting."""
    target = record.schema.target
    stream, _ = record.matched(Stream.of_table(Table(truth.alias(target.name).to_frame())), [target])
    cells = stream.collect().column(target.name).alias(truth.name)
    if keeps_marks or not record.data.no_label:
        return cells
    is_blank = as_keys(cells, record.schema.spelling).is_in(list(record.data.no_label)).fill_null(False)
    return cells.clear(len(cells)).zip_with(is_blank, cells)


def _new_classes(record: FittedModel, truth: pl.Series, request: CheckRequest) -> list[Breach]:
    """A class under another name would be free to miss, and could make a broken model pass."""
    assert request.roles is not None
    spelling, counts = request.roles.spelling or "merge", word_counts(truth)
    known, found = ({word_key(word, spelling): word for word in each} for each in (request.roles.classes, counts))
    new = sorted(word for key, word in found.items() if key and key not in known and not is_mark(word))
    if not new:
        return []
    absent = [word for key, word in known.items() if key not in found]
    start = f"Column {quoted(truth.name)} has the label{'s' * (len(new) > 1)} {listed(new)}, which the model lacks"
    is_plain = not request.terms.costs and all(each.metric.mistake == ERROR for each in request.terms.requirements)
    if absent and not (is_plain and 2 * len(absent) < len(known)):
        raise InputError(f"{start}, and no row of {listed(absent)}. Write the labels in the model's own terms.")
    return [Breach(f"{start}. Each such row counts as an error, and as a class of its own.", not is_plain)]


def _rankings(stream: Stream, request: CheckRequest, workers: Workers) -> Callable[[bool], Rates]:
    # Imported here, because it loads SciPy.
    from errbound.signoff.scoring import decide_scores

    assert request.roles is not None
    roles = replace(request.roles, kind="score", candidates=(_score_name(request.roles.candidates[0]),))
    requirements = tuple(each for each in request.terms.requirements if each.metric.mistake == MISORDERED)
    terms = replace(request.terms, requirements=requirements)
    return decide_scores(stream, replace(request, roles=roles, terms=terms), workers).rankings


def _breaches(
    record: FittedModel, leading: Sequence[Stream], truth: pl.Series, groups: pl.Series | None
) -> list[Breach]:
    """What the first batch of rows shows against independence, and any rows from before the model's last."""
    stream, present = record.matched(leading[0], record.present_in(leading[0], record.schema.features))
    table = stream.batches()[0].load()
    cells = {each.name: table.column(each.name) if each.kind == "category" else each.values(table) for each in present}
    beside = None if groups is None else groups.head(table.n_rows)
    measured = {each.name for each in present if each.kind == "date"}
    breaches = find_voiding_breaches(
        pl.DataFrame(cells), truth.head(table.n_rows), beside, record.model.columns - measured
    )
    if (time := record.split.time) is None:
        return breaches
    if not record.present_in(leading[0], [time.column]):
        lacking = f"There is no column {quoted(time.column.name)} to show that these rows came after the model's own."
        return [*breaches, Breach(lacking)]
    n_early = sum(
        int(np.count_nonzero(column.values(batch.load()) <= time.last))
        for stream, (column,) in (record.matched(piece, [time.column]) for piece in leading)
        for batch in stream.batches()
    )
    warning = (
        f"In column {quoted(time.column.name)}, {counted(n_early, 'row')} came no later than the model's own last, at "
        f"{cell_text(time.column, time.last)}. If it was fitted on them, the result is void: give only later rows."
    )
    return breaches + [Breach(warning, voids=True)] * bool(n_early)


def _absent_subgroups(record: FittedModel, result: Check, column: str | None) -> list[str]:
    """A warning of those with no row. All the rows as one may pass where a subgroup would not, so that is refused."""
    tested = {word_key(claim.subgroup, "merge"): claim.subgroup for claim in result.claims if claim.subgroup}
    certified = dict.fromkeys(claim.subgroup for claim in record.certificate.claims if claim.subgroup is not None)
    absent = [name for name in certified if word_key(name, "merge") not in tested]
    n_named = sum(not (is_mark(key) or key == NO_NAME) for key in tested)
    if len(absent) == len(certified) > 1 and n_named < 2:
        raise InputError(
            f"The model's claims are for {listed(certified)}, but in column {quoted(str(column))} the labelled rows "
            f"are all {listed(tested.values()) or NO_NAME}. Fill it in, or name the column of subgroups with --by."
        )
    return [f"No row is in {listed(absent)}, so the verdict says nothing of the model's claims there."] * bool(absent)
