"""Recognising the rows that a model was fitted on, since its errors on them prove nothing."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.breaches.copies import OwnRows, labelled_row_hashes
from errbound.breaches.sketch import RowSketch
from errbound.errors import InputError
from errbound.storage.fitted_model import FittedModel
from errbound.tables.cell_hashes import Hashes
from errbound.tables.digest import digested_columns, stream_digest
from errbound.tables.sample import LabelIndex
from errbound.tables.schema import Schema
from errbound.tables.split import mix, position_keys
from errbound.tables.stream import Batch, Stream
from errbound.tables.table import Table, joined
from errbound.tables.words import as_keys

_MOST_ROWS_BEFORE = 1_000_000
# Saved files depend on these. Rows that seldom differ from the one before could open another table too.
N_OPENING_ROWS, _FEWEST_CHANGES = 256, 64


def opening_sum(table: Table, used: Collection[str], labels: pl.Series) -> str | None:
    """A sum by which the first labelled rows are known again, from the columns that the model uses alone."""
    hashes = labelled_row_hashes(table, sorted(used), labels)[:N_OPENING_ROWS]
    if not used or np.count_nonzero(np.diff(hashes)) < _FEWEST_CHANGES:
        return None
    return f"{int(mix(hashes + position_keys(0, np.arange(len(hashes)))).sum()):016x}"


def opening_sum_of(index: LabelIndex, used: Collection[str]) -> str | None:
    table = joined([table for _, table in index.opening(N_OPENING_ROWS, sorted(used))])
    return opening_sum(table, used, table.column(index.labelling.target))


def sketches_of(sample: Table, schema: Schema, used: Collection[str]) -> tuple[RowSketch, RowSketch]:
    """Sketch a model's labelled rows: by all its features, and by those that it uses, which any test table has."""
    labels = sample.column(schema.target.name)
    first, second = (RowSketch.of(labelled_row_hashes(sample, each, labels)) for each in _sketched(schema, used))
    return first, second


def _sketched(schema: Schema, used: Collection[str]) -> tuple[list[str], list[str]]:
    # An ID would make each row seem unique, though a fresh table may number its rows in the same way.
    return [each.name for each in schema.features if not each.left_out], sorted(used)


def n_rows_searched(fitted: FittedModel) -> int:
    """How many rows at the start of a table are looked at."""
    return _n_own_rows(fitted) + _MOST_ROWS_BEFORE


def _n_own_rows(fitted: FittedModel) -> int:
    return fitted.certificate.n_rows + fitted.data.n_unlabelled


def was_fitted_on(fitted: FittedModel, pieces: Sequence[Stream], labels: pl.Series, groups: pl.Series | None) -> bool:
    """Whether a table holds the model's own rows. The newer the model's file, the smaller the part that is known."""
    if _opens_alike(fitted, pieces[0], labels) or _overlaps(fitted, pieces, labels):
        return True
    if len(labels) < fitted.certificate.n_rows:
        return False
    try:
        matched = [fitted.matched(piece, fitted.schema.features) for piece in pieces]
    except InputError:
        return False
    batches, data = [batch for stream, _ in matched for batch in stream.batches()], fitted.data
    if data.rows_sum is not None:
        hashes = [_row_hashes(fitted, *each) for each in _leading(batches, labels, n_rows_searched(fitted))]
        if OwnRows(fitted.certificate.n_rows, int(data.rows_sum, 16)).are_among(np.concatenate(hashes)):
            return True
    n_rows = _n_own_rows(fitted)
    if len(labels) < n_rows or (data.group is not None and groups is None) or data.by or fitted.split.time:
        return False
    table = joined([table for table, _ in _leading(batches, labels, n_rows)])
    beside = {fitted.schema.target.name: labels, **({} if data.group is None else {data.group: groups})}
    frame = table.frame.hstack(pl.DataFrame(beside).head(n_rows))
    schema = amend(fitted.schema, features=tuple(matched[0][1]))
    digest = stream_digest(
        Stream.of_table(replace(table, frame=frame)), digested_columns(schema, data.group), schema.spelling
    )
    return digest == data.digest


def _overlaps(fitted: FittedModel, pieces: Sequence[Stream], labels: pl.Series) -> bool:
    for sketch, names in zip(fitted.data.sketches or (), _sketched(fitted.schema, fitted.model.columns), strict=False):
        columns = [each for each in fitted.schema.features if each.name in names]
        # The table may lack the columns that the model leaves alone.
        with suppress(InputError):
            batches = [batch for piece in pieces for batch in fitted.matched(piece, columns)[0].batches()]
            hashes = [_row_hashes(fitted, *each) for each in _leading(batches, labels, n_rows_searched(fitted))]
            if columns and sketch.overlaps(np.concatenate(hashes)):
                return True
    return False


def _opens_alike(fitted: FittedModel, first: Stream, labels: pl.Series) -> bool:
    if fitted.data.opening_sum is None:
        return False
    try:
        stream, _ = fitted.matched(first, fitted.used_columns)
    except InputError:
        return False
    n_rows = min(N_OPENING_ROWS, fitted.certificate.n_rows)
    table, own = next(_leading(stream.batches(), labels, len(labels)))
    places = np.flatnonzero(_has_label(fitted, own))[:n_rows]
    return opening_sum(table.take(places), fitted.model.columns, own.gather(places)) == fitted.data.opening_sum


def _has_label(fitted: FittedModel, labels: pl.Series) -> pl.Series:
    return ~as_keys(labels, fitted.schema.spelling).is_in(list(fitted.data.no_label)).fill_null(True)


def _leading(batches: Sequence[Batch], labels: pl.Series, n_rows: int) -> Iterator[tuple[Table, pl.Series]]:
    """So many rows from the start, a batch at a time, with their labels."""
    start = 0
    for batch in batches:
        if (n_taken := min(batch.n_rows, n_rows - start)) > 0:
            yield batch.load().slice(0, n_taken), labels.slice(start, n_taken)
        start += batch.n_rows


def _row_hashes(fitted: FittedModel, table: Table, labels: pl.Series) -> Hashes:
    has_label = _has_label(fitted, labels)
    return labelled_row_hashes(table.take(np.flatnonzero(has_label)), table.column_names, labels.filter(has_label))
