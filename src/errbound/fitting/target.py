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
from errbound.storage.predictor import A_NUMBER, Label
from errbound.support.arrays import Codes, Positions
from errbound.support.text import counted, listed, number_text, quoted
from errbound.support.workers import Workers
from errbound.tables.labels import case_doubts, label_numbers, refuse_marked_names, refuse_padded_groups
from errbound.tables.limits import MAX_CLASSES
from errbound.tables.numbers import as_numbers
from errbound.tables.rows import as_codes, parse_labels
from errbound.tables.sample import LabelIndex, LabelRule, MarkedBatch, target_batches
from errbound.tables.schema import Column, infer_column, infer_schema
from errbound.tables.stream import Batch, Stream
from errbound.tables.table import Table
from errbound.tables.timeline import Timeline
from errbound.tables.true_numbers import read_numbers
from errbound.tables.words import as_keys, as_words, check_plain, is_plain, word_counts

_FEW_CLASSES, _TINIEST = 20, 1e-80
_IF_AMOUNTS = "To predict it as an amount, give --numeric, or in Python use CertifiedRegressor."
_MOST_SPELLINGS = 20 * MAX_CLASSES


class ContinuousTargetError(InputError):
    """What was to be classes is plainly amounts."""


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
    is_numeric: bool = False

    @property
    def n_unlabelled(self) -> int:
        return self.index.stream.n_rows - self.index.n_rows

    def codes(self) -> Codes:
        """Read each labelled row's place among the classes, or the quarter in which its number lies."""
        labels = self.labels
        if self.is_numeric:
            table = self.index.stream.select([labels.column]).collect()
            schema = infer_schema(table, [], labels.column, labels.spelling, is_numeric=True)
            return parse_labels(table.take(np.flatnonzero(self.index.labelling.labelled(table))), schema)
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


def _read_numbers(
    stream: Stream, roles: FitRoles, workers: Workers
) -> tuple[TrueLabels, list[Counter[str]], list[str]]:
    """Count the rows as though every number were one label, beside the marks that stand for none."""
    by_batch, ends = zip(*workers.map(_count_numbers, target_batches(stream, roles.target)), strict=True)
    if len(values := set().union(*ends)) < 2:
        what = f"only the number {number_text(*values)}" if values else "no number"
        raise InputError(
            f"Column {quoted(roles.target)} holds {what}, in {counted(stream.n_rows, 'sample')}, so there is nothing "
            "to predict. Add rows that differ, or choose another target."
        )
    if max(map(abs, values)) < _TINIEST:
        raise InputError(f"The numbers in column {quoted(roles.target)} are all but 0. Give them in a smaller unit.")
    return TrueLabels(roles.target, sum(by_batch, Counter[str]()), roles.spelling, "missing"), list(by_batch), []


def _count_numbers(batch: Batch) -> tuple[Counter[str], set[float]]:
    table = batch.load()
    numbers = read_numbers(table, *table.column_names, is_truth=True)
    present, marks = numbers[~np.isnan(numbers)], word_counts(table.frame.to_series().filter(np.isnan(numbers)))
    return marks + Counter({A_NUMBER: len(present)}), {present.min(), present.max()} if len(present) else set()


def is_continuous(stream: Stream, name: str) -> bool:
    """Say whether a column can only be of amounts.

    Between this and what may be classes is a wide band that is refused, so no sealed row can tip one into the other.
    """
    if not is_plain(kind := stream.schema[name]) or kind.is_temporal() or kind == pl.Boolean:
        return False
    numbers = as_numbers(cells := stream.leading_cells(name), stream.reading.decimal)
    values = np.unique(numbers := numbers[~np.isnan(numbers)])
    most = _FEW_CLASSES if (values % 1 > 0).sum() > _FEW_CLASSES else min(MAX_CLASSES, stream.n_rows / 5)
    return 2 * len(numbers) > cells.count() and len(values) > 1.5 * most + 2 * _FEW_CLASSES


def _read_classes(
    stream: Stream, roles: FitRoles, workers: Workers
) -> tuple[TrueLabels, list[Counter[str]], list[str]]:
    column, name = roles.target, quoted(roles.target)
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
        warnings.append(
            f"The {len(classes)} numbers in column {name} were taken as classes: a near miss is an error. {_IF_AMOUNTS}"
        )
    return labels, by_batch, warnings


def read_target(stream: Stream, roles: FitRoles, workers: Workers, *, is_numeric: bool = False) -> Target:
    column, group = roles.target, roles.group
    check_plain(column, stream.schema[column])
    labels, by_batch, warnings = (_read_numbers if is_numeric else _read_classes)(stream, roles, workers)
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
    return Target(labels, index, group, warnings, subgroups, memberships, timeline, is_numeric)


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
    return Column(
        name, column.kind, has_time=column.has_time or is_cut_short, order=column.order, more_forms=column.more_forms
    )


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
    if (has_fractions and n_labels > min(_FEW_CLASSES, max(2, n_rows / 2))) or (
        is_numeric and (rarely_repeat or n_labels > MAX_CLASSES)
    ):
        raise ContinuousTargetError(
            f"Column {name} looks continuous: it has {values}. {_IF_AMOUNTS} Otherwise cut it into classes first."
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
