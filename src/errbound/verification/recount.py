"""The checks that need the model's own table: the split is redone, and every figure that it can give is recounted."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import isclose
from typing import Any, cast

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.breaches.order import find_sorting
from errbound.breaches.survey import first_rows, survey_sample
from errbound.predicting.own_rows import opening_sum_of
from errbound.storage.fitted_model import FittedModel
from errbound.storage.matching import AbsentColumnsError
from errbound.support.arrays import Positions
from errbound.support.text import counted, quoted
from errbound.support.workers import IN_THIS_THREAD
from errbound.tables.cell_hashes import column_hashes, row_hashes
from errbound.tables.digest import DIGEST_ALGORITHM, digested_columns, stream_digest
from errbound.tables.rows import parse_labels, parse_rows
from errbound.tables.sample import (
    FEWEST_GATHERED,
    MOST_TRAINING_ROWS,
    LabelIndex,
    LabelRule,
    count_words,
    target_batches,
)
from errbound.tables.seeds import seed_from
from errbound.tables.split import SPLIT_BY_POSITION, SPLIT_BY_STUDY, leading_positions, unpacked
from errbound.tables.stream import Stream
from errbound.tables.timeline import Timeline
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys
from errbound.verification.claim_tails import OCCAM_KL
from errbound.verification.labels import class_keys, keyed_confusion
from errbound.verification.number_recount import recount_numbers
from errbound.verification.results import Finding
from errbound.verification.walk import ROUNDING
from errbound.verification.walk_recount import WalkRecount

_MOST_DRAWS_SURVEYED = 20_000


@dataclass
class _Counts:
    """`rows` and `errors` are of judging rows, and `proposal_errors` of the others, by the size of their draws."""

    rows: Counter[int] = field(default_factory=Counter)
    errors: Counter[int] = field(default_factory=Counter)
    proposal_errors: Counter[int] = field(default_factory=Counter)
    cells: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    draws_by_label: dict[str, Fraction] = field(default_factory=dict)
    n_missing: Counter[str] = field(default_factory=Counter)
    errors_by_group: Counter[int] = field(default_factory=Counter)
    sizes: Positions | None = None


def recount(fitted: FittedModel, stream: Stream) -> tuple[list[Finding], list[str]]:
    """Return the checks, and whatever the table shows that voids the guarantee."""
    schema, data, time = fitted.schema, fitted.data, fitted.split.time
    try:
        stream, columns = fitted.matched(
            stream, digested_columns(schema, data.group, data.by, time.column if time else None)
        )
    except AbsentColumnsError as error:
        return [Finding("table", False, f"the table has every column that was used. {error}")], []
    same = data.digest_algorithm == DIGEST_ALGORITHM and stream_digest(stream, columns, schema.spelling) == data.digest
    checks = [Finding("table", same, "the table holds the same values in the same order")]
    if not same:
        return checks, []

    fitted = replace(fitted, schema=amend(schema, features=tuple(columns[: len(schema.features)])))
    words = map(count_words, target_batches(stream, schema.target.name))
    index = LabelIndex.take(stream, words, LabelRule(schema.target.name, data.no_label, schema.spelling), data.group)
    if fitted.split.n_proposal >= index.n_draws:
        return [*checks, Finding("recount", False, "the table has rows besides the proposal rows")], []
    split, draws, unused = fitted.split, np.arange(0), np.arange(0)
    if split.unjudged is not None:
        with suppress(ValueError):
            draws = unpacked(split.unjudged, index.n_draws)
    elif time is None or time.is_panel:
        draws = leading_positions(split.ordering_seed, index.n_draws, split.n_proposal)
    if time is not None:
        timeline = Timeline.read(index, columns[-1], IN_THIS_THREAD, time.judged_from if time.is_given else None)
        if timeline.is_panel and index.draws is not None:
            timeline = timeline.parted(index.draws, draws)
            unused = np.flatnonzero((timeline.row_times < timeline.judged_from) & ~np.isin(index.draws, draws))
        else:
            draws = np.union1d(draws, timeline.early_draws)
        is_same = all(getattr(timeline, name) == getattr(time, name) for name in ("judged_from", "last", "is_panel"))
        is_same &= len(draws) == split.n_proposal
        checks.append(Finding("time", is_same, f"the judging rows are the latest by {quoted(time.column.name)}"))
    if len(draws) != split.n_proposal:
        return [*checks, Finding("recount", False, "the table has the proposal rows that the split names")], []
    unjudged = index.rows_in(draws)[0]
    if schema.is_numeric:
        return [*checks, recount_numbers(fitted, index, np.union1d(unjudged, unused)), _seed(fitted, index)], []
    walk = None if fitted.walk is None else WalkRecount(fitted, fitted.walk)
    counts = _count(fitted, index, np.union1d(unjudged, unused), unused, walk)
    checks += [_errors(fitted, index, counts), _estimates(fitted, counts)]
    if walk is not None:
        is_countable = checks[-1].passed
        checks.append(
            Finding(
                "steps",
                is_countable and walk.agrees(),
                "it also gives the subgroups, and the counts behind every claim at every step",
            )
        )
    if fitted.split.hash == SPLIT_BY_POSITION:
        return checks, _sorting_causes(fitted, index)
    return [*checks, _seed(fitted, index)], []


def _count(
    fitted: FittedModel, index: LabelIndex, unjudged: Positions, unused: Positions, walk: WalkRecount | None
) -> _Counts:
    counts, schema = _Counts(), fitted.schema
    keys = [*(word_key(label, schema.spelling) for label in fitted.labels), None]
    undecided = len(schema.labels) if fitted.labels != schema.labels else None
    # Format 1 did not tell apart the true labels that its model lacks.
    are_others_one = any(each.truth is None for each in fitted.confusion)
    if index.draws is not None:
        counts.sizes = np.bincount(np.delete(index.draws, unused), minlength=index.n_draws).clip(1)
    sizes = counts.sizes
    for batch in index.marked_batches(unjudged):
        table = batch.load()
        table = table.take(batch.labelled_positions(table))
        rows = parse_rows(table, schema, [each.name for each in schema.features])
        counts.n_missing.update({name: int(rows.is_missing(name).sum()) for name in rows.columns})
        found: dict[str, Any] = {
            "is_judged": ~np.isin(np.arange(table.n_rows), batch.marked),
            "size": np.ones(table.n_rows, dtype=np.intp) if sizes is None else sizes[batch.draws],
            "key": as_keys(table.column(schema.target.name), schema.spelling),
            "truth": parse_labels(table, schema),
            "predicted": fitted.label(rows),
        }
        is_wrong = (found["truth"] != found["predicted"]) & (found["predicted"] != undecided)
        if walk is not None:
            walk.add(table, rows, found["is_judged"], batch)
        if batch.draws is not None:
            counts.errors_by_group.update(batch.draws[found["is_judged"] & is_wrong].tolist())
        for is_judged, size, key, truth, predicted, n_rows in pl.DataFrame(found).group_by(pl.all()).len().iter_rows():
            in_baseline = Fraction(n_rows, size) * (is_judged or fitted.split.time is None)
            counts.draws_by_label[key] = counts.draws_by_label.get(key, Fraction(0)) + in_baseline
            (counts.errors if is_judged else counts.proposal_errors)[size] += n_rows * (
                predicted not in (truth, undecided)
            )
            if is_judged:
                counts.rows[size] += n_rows
                counts.cells[None if truth < 0 and are_others_one else key, keys[predicted]] += n_rows
    return counts


def _errors(fitted: FittedModel, index: LabelIndex, counts: _Counts) -> Finding:
    claim = fitted.certificate
    found = (index.n_rows, index.stream.n_rows - index.n_rows, counts.rows.total(), counts.errors.total())
    agrees = found == (claim.n_rows, fitted.data.n_unlabelled, claim.n_judged, claim.n_errors)
    saved = keyed_confusion(fitted)
    agrees &= not saved or saved == counts.cells
    if claim.groups is not None:
        by_size = sorted((size, n_rows // size, counts.errors[size]) for size, n_rows in counts.rows.items())
        agrees &= by_size == sorted((each.size, each.n_groups, each.n_errors) for each in claim.groups)
        sizes = cast(Positions, counts.sizes)
        erring = Counter((int(sizes[group]), n_errors) for group, n_errors in counts.errors_by_group.items())
        listed = sorted(((each.size, k), n) for each in claim.groups for k, n in each.by_errors if k)
        agrees &= claim.theorem == OCCAM_KL or listed == sorted(erring.items())
    observed = f"{counted(claim.n_errors, 'error')} in {counted(claim.n_judged, 'judging row')}"
    return Finding("recount", agrees, f"redoing the split gives {observed}")


def is_training_error_known(fitted: FittedModel) -> bool:
    """Of more proposal rows than a search can use, as large groups or a long past give, the error is on a part.

    Nor is it that of the model with its decision.
    """
    is_whole = fitted.certificate.n_rows - fitted.certificate.n_judged <= MOST_TRAINING_ROWS
    if fitted.split.time is not None:
        is_whole &= fitted.split.n_proposal <= FEWEST_GATHERED
        is_whole &= sum(each.n_rows for each in fitted.periods) == fitted.certificate.n_rows
    return is_whole and fitted.decision is None and fitted.split.unjudged is None


def _estimates(fitted: FittedModel, counts: _Counts) -> Finding:
    def agree(saved: float, found: Fraction | float) -> bool:
        return isclose(saved, found, rel_tol=ROUNDING, abs_tol=ROUNDING)

    by_label, baseline = counts.draws_by_label, fitted.baseline
    n_draws = sum(by_label.values()) or 1
    guessed = by_label.get(word_key(baseline.label, fitted.schema.spelling), Fraction(0))
    training_error = sum(n / size for size, n in counts.proposal_errors.items()) / max(1, fitted.split.n_proposal)
    agrees = (
        agree(baseline.error, 1 - guessed / n_draws)
        and agree(baseline.error, 1 - max(by_label.values()) / n_draws)
        and class_keys(fitted) == by_label.keys()
        and all(each.n_missing == counts.n_missing[name] for name, each in fitted.profile.items())
        and (
            not is_training_error_known(fitted)
            or agree(fitted.candidates[fitted.chosen].proposal_error, training_error)
        )
    )
    return Finding("estimates", agrees, "the table gives the baseline, the classes and the model's other figures")


def _seed(fitted: FittedModel, index: LabelIndex) -> Finding:
    split, features = fitted.split, [column.name for column in fitted.schema.features]
    agrees = split.hash == SPLIT_BY_STUDY or seed_from(split.hash, index, features, split.seed) == split.ordering_seed
    hashes = (column_hashes(table, table.column_names) for _, table in index.opening(index.n_rows, features))
    agrees &= fitted.data.rows_sum in (None, f"{sum(int(row_hashes(each).sum()) for each in hashes) % 2**64:016x}")
    agrees &= fitted.data.opening_sum in (None, opening_sum_of(index, fitted.model.columns))
    what = (
        "the table has the same rows"
        if split.hash == SPLIT_BY_STUDY
        else f"the split follows from seed {split.seed} and the table"
    )
    return Finding("seed", agrees, what)


def _sorting_causes(fitted: FittedModel, index: LabelIndex) -> list[str]:
    sample = index.gather(*index.leading_rows(0, min(index.n_draws, _MOST_DRAWS_SURVEYED)), IN_THIS_THREAD)
    rows, labels = parse_rows(sample.table, fitted.schema), parse_labels(sample.table, fitted.schema)
    survey = survey_sample(sample, fitted.schema, rows, labels, index.stream.n_rows)
    if index.draws is not None:
        survey = survey.take(first_rows(sample.draws[np.argsort(sample.places)]))
    if (column := find_sorting(survey)) is None:
        return []
    return [
        f"The table looks sorted, or in blocks, by column {quoted(column)}. This file's split went by position alone, "
        "which is as good as random only for rows in the order in which they were drawn. "
        "Run errbound fit again: the split now holds in any order."
    ]
