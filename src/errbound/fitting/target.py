"""Whether a column can serve as the labels. This reads every row, but only to refuse, warn or spot missing labels."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from errbound.claims.records import Baseline, commonest_label
from errbound.engine.batches import in_words, merge_counts
from errbound.engine.subgroups import Subgroups, refuse_no_subgroups
from errbound.engine.true_labels import TrueLabels, totals
from errbound.errors import InputError
from errbound.fitting.job import FitRoles
from errbound.storage.predictor import Label
from errbound.support.arrays import Codes, Positions
from errbound.support.text import counted, listed, quoted
from errbound.support.workers import Workers
from errbound.tables.labels import case_doubts, label_numbers, refuse_marked_names, refuse_padded_groups
from errbound.tables.limits import MAX_CLASSES
from errbound.tables.rows import as_codes
from errbound.tables.sample import LabelIndex, LabelRule, MarkedBatch, target_batches
from errbound.tables.schema import Column, infer_column
from errbound.tables.stream import Batch, Stream
from errbound.tables.table import Table
from errbound.tables.timeline import Timeline
from errbound.tables.words import as_keys, as_words, check_plain, word_counts

_FEW_CLASSES = 20
_MOST_SPELLINGS = 20 * MAX_CLASSES


@dataclass(frozen=True)
class Target:
    """The true labels, and where the rows that have one are. `memberships` pairs each `by` with its `group`."""

    labels: TrueLabels
    index: LabelIndex
    group: str | None
    warnings: list[str]
    subgroups: Subgroups | None
    memberships: pl.DataFrame
    timeline: Timeline | None

    @property
    def n_unlabelled(self) -> int:
        return self.index.stream.n_rows - self.index.n_rows

    def codes(self) -> Codes:
        """Read each labelled row's place among the classes."""
        labels = self.labels
        cells = self.index.stream.select([labels.column]).collect().column(labels.column)
        codes = as_codes(cells, Column(labels.column, "category", tuple(labels.classes)), labels.spelling)
        return codes[codes >= 0]

    def baseline(self, left_out: Positions) -> Baseline:
        """Score the guess of the commonest label, on all the rows but these."""
        index, labels = self.index, self.labels
        if index.draws is None and not len(left_out):
            return commonest_label(labels.classes)
        of_row = np.arange(index.n_rows) if index.draws is None else index.draws
        is_kept = np.ones(index.n_rows)
        is_kept[left_out] = 0
        weights = is_kept / np.bincount(of_row, is_kept).clip(1)[of_row]
        return commonest_label(dict(zip(labels.classes, np.bincount(self.codes(), weights).tolist(), strict=True)))


def read_target(stream: Stream, roles: FitRoles, workers: Workers) -> Target:
    column, group, name = roles.target, roles.group, quoted(roles.target)
    check_plain(column, stream.schema[column])
    by_batch = list(workers.map(_count_labels, target_batches(stream, column)))
    na = roles.na or ("class" if stream.reading.types.get(column) == "category" else None)
    labels = TrueLabels(column, sum(by_batch, Counter[str]()), roles.spelling, na)
    classes = list(labels.classes)
    if len(classes) == 1:
        raise InputError(
            f"Column {name} holds only one class, {listed(classes)}, so there is nothing to tell apart. "
            "Add rows of another class, or choose another target."
        )
    _refuse_continuous(name, classes, len(classes), sum(labels.classes.values()))
    warnings = labels.spelling_warnings()
    # Another reading would change every count. But in lower case, none is a person's grade and no program's mark.
    for doubt in labels.doubts():
        if list(doubt.otherwise) != ["none"]:
            raise InputError(doubt.question)
    if len(classes) > 2 * _FEW_CLASSES and not np.isnan(label_numbers(classes)).any():
        warnings.append(f"The {len(classes)} numbers in column {name} were taken as classes: a near miss is an error.")

    index = LabelIndex.take(stream, by_batch, LabelRule(column, labels.no_label, labels.spelling), group)
    if index.n_draws < 2:
        raise InputError("All the rows are in one group. It takes at least two: one to learn from and one to judge.")
    if n_unlabelled := stream.n_rows - index.n_rows:
        warnings.append(
            f"Left out {counted(n_unlabelled, 'row')} with no label. The guarantee covers rows that get one."
        )
    timeline = None if roles.time is None else _timeline(index, roles.time, roles.from_time, workers)
    if group is not None:
        table = stream.select([column, group]).collect()
        keys = as_keys(table.column(group).filter(pl.Series(index.labelling.labelled(table))), labels.spelling)
        refuse_marked_names(group, keys, "group", roles.na)
        refuse_padded_groups(group, keys, roles.spelling)
    subgroups, memberships = None, pl.DataFrame()
    if roles.by is not None:
        check_plain(roles.by, stream.schema[roles.by])
        narrow = index.narrowed([roles.by])
        batches = narrow.marked_batches(np.arange(0), stream.batch_rows)
        memberships = merge_counts(workers.map(partial(_count_subgroups, roles.by), batches))
        refuse_no_subgroups(roles.by, words := totals(memberships, "by"))
        subgroups = Subgroups(roles.by, words, labels.spelling)
        for doubt in case_doubts("subgroup", subgroups.usual, roles.spelling):
            raise InputError(doubt.question)
        memberships, warnings = (
            memberships.with_columns(subgroups.names(memberships["by"])),
            warnings + subgroups.warnings,
        )
    return Target(labels, index, group, warnings, subgroups, memberships, timeline)


def _timeline(index: LabelIndex, name: str, from_time: str | None, workers: Workers) -> Timeline:
    column = _time_column(index.stream, name)
    if from_time is None:
        return Timeline.read(index, column, workers)
    (start,) = column.values(Table(pl.DataFrame({name: [from_time]}), reading=index.stream.reading))
    if np.isnan(start):
        example = "date, such as 2024-03-01" if column.kind == "date" else column.kind
        raise InputError(f"--from-time must be a {example}, as column {quoted(name)} holds; got {quoted(from_time)}.")
    return Timeline.read(index, column, workers, float(start))


def _time_column(stream: Stream, name: str) -> Column:
    cells = stream.leading_cells(name)
    check_plain(name, cells.dtype)
    column = infer_column(Table(cells.to_frame(), stream.name, stream.reading), name, "merge")
    if column.kind == "category":
        examples = listed(as_words(cells).drop_nulls().unique(maintain_order=True).head(3))
        raise InputError(
            f"--time needs dates or numbers, and column {quoted(name)} holds {examples or 'nothing'}. Write each as a "
            "date such as 2024-03 or 2024-03-31, or number the periods in order."
        )
    # Later batches may have times of day, though the first has none.
    is_cut_short = column.kind == "date" and len(cells) < stream.n_rows and cells.dtype != pl.Date
    return Column(name, column.kind, has_time=column.has_time or is_cut_short, order=column.order)


def _count_subgroups(by: str, batch: MarkedBatch) -> pl.DataFrame:
    table = batch.load()
    keys = pl.DataFrame({"by": table.column(by).gather(batch.labelled_positions(table))})
    return in_words((keys if batch.draws is None else keys.with_columns(group=batch.draws)).group_by(pl.all()).len("n"))


def _count_labels(batch: Batch) -> Counter[str]:
    cells = batch.load().frame.to_series()
    if (n_values := cells.n_unique()) > _MOST_SPELLINGS:
        # Refused before each is looked at, which for millions of IDs or measurements would take a while.
        examples = as_words(cells.drop_nulls().head(1000)).drop_nulls().to_list()
        _refuse_continuous(quoted(cells.name), examples, n_values, len(cells))
    return word_counts(cells)


def _refuse_continuous(name: str, examples: list[str], n_labels: int, n_rows: int) -> None:
    numbers = label_numbers(examples)
    is_numeric = not np.isnan(numbers).any()
    has_fractions = is_numeric and bool((numbers != np.round(numbers)).any())
    rarely_repeat = n_labels > max(_FEW_CLASSES, n_rows / 5)
    values = f"{counted(n_labels, 'different value')} in {counted(n_rows, 'row')}"
    if (has_fractions and n_labels > min(_FEW_CLASSES, max(2, n_rows / 2))) or (is_numeric and rarely_repeat):
        raise InputError(
            f"Column {name} looks continuous: it has {values}. errbound bounds the error of classifiers, "
            "so cut it into classes first, or choose another target."
        )
    if n_labels > min(MAX_CLASSES, max(_FEW_CLASSES, n_rows / 2)):
        raise InputError(
            f"Column {name} has {values}: too many to be classes. There may be up to {MAX_CLASSES:,}, with at least "
            "two rows each on average. Merge some, or choose another target."
        )


def python_values(labels: list[str]) -> tuple[Label, ...]:
    """Labels from a file, as a data frame library would have typed them."""
    if set(labels) <= {"True", "False"}:
        return tuple(sorted(label == "True" for label in labels))
    try:
        numbers = [int(label) if label.lstrip("-").isdigit() else float(label) for label in labels]
    except ValueError:
        return tuple(sorted(labels))
    is_faithful = all(
        str(number) == label and abs(number) < math.ldexp(1, 53) for number, label in zip(numbers, labels, strict=True)
    )
    return tuple(sorted(numbers)) if is_faithful else tuple(sorted(labels))
