"""Labelling the rows of any table with a fitted model, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import polars as pl
from msgspec.structs import replace as amend

from errbound.predicting.watching import Sightings
from errbound.readers.pieces import open_pieces
from errbound.storage.fitted_model import FittedModel
from errbound.support.arrays import Codes
from errbound.support.files import PathLike
from errbound.support.workers import Workers
from errbound.tables.doubts import UnparsedCells, find_unparsed, kind_warnings, refuse_unread
from errbound.tables.options import ReadOptions
from errbound.tables.rows import Rows, parse_rows
from errbound.tables.schema import Column, Schema
from errbound.tables.stream import BLOCK_ROWS, Batch, Stream
from errbound.tables.table import Table

Output = TypeVar("Output")

# A cell is held in several forms at once: as it was stored, parsed, and as part of a total.
_CELLS_IN_A_BATCH = 1 << 21


class Labelled(NamedTuple):
    """Parsed rows, and for each its label, as a place among the model's `labels` or as its `no_label`."""

    rows: Rows
    predicted: Codes


def open_for(fitted: FittedModel, path: PathLike, options: ReadOptions, *, keep_blank_rows: bool) -> Iterator[Stream]:
    """A table in pieces, read as the model's own was wherever it leaves that open."""
    numeric = [column.name for column in fitted.schema.features if column.kind == "number"]
    return open_pieces(path, options, like=fitted.reader, numeric=numeric, keep_blank_rows=keep_blank_rows)


def read_cells(table: Table, schema: Schema) -> tuple[Rows, UnparsedCells, list[str]]:
    """The parsed rows, the cells that the model does not know, and notes on how they were read."""
    rows = parse_rows(table, schema)
    notes = [*table.reading.warnings, *(note for column in schema.features for note in kind_warnings(table, column))]
    return rows, find_unparsed(table, rows, with_unknown=True), notes


def label_table(fitted: FittedModel, table: Table, columns: Sequence[Column]) -> tuple[Labelled, Sightings]:
    """The table and its `columns` are as the model has matched them."""
    schema = amend(fitted.schema, features=tuple(columns))
    rows, strays, notes = read_cells(table, schema)
    refuse_unread(rows, strays, table.name)
    predicted = fitted.label(rows)
    sightings = Sightings.of(fitted, rows, predicted, strays, notes)
    if fitted.reader.floats_by_bits and any(kind.is_float() and kind != pl.Float64 for kind in table.frame.dtypes):
        as_printed = replace(table, reading=amend(table.reading, floats_by_bits=False))
        sightings.n_by_width = int((fitted.label(parse_rows(as_printed, schema)) != predicted).sum())
    return Labelled(rows, predicted), sightings


def label_in_memory(fitted: FittedModel, stream: Stream) -> tuple[Labelled, list[str]]:
    """Every row at once, and warnings."""
    stream, columns = fitted.matched(stream, fitted.used_columns)
    labelled, sightings = label_table(fitted, stream.collect(), columns)
    return labelled, sightings.warnings(fitted, columns)


class LabelledBatches(Generic[Output]):
    """What `finish` makes of each labelled batch and its `kept` columns, in the order of the rows.

    `finish` runs on the workers. It is taken to need `width` cells for each row.
    """

    def __init__(
        self,
        fitted: FittedModel,
        pieces: Iterable[Stream],
        kept: Sequence[str],
        finish: Callable[[Labelled, pl.DataFrame], Output],
        workers: Workers,
        width: int = 1,
    ) -> None:
        self._record, self._pieces, self._kept, self._width = fitted, pieces, kept, width
        self._run, self._workers = partial(_label_batch, fitted, finish), workers
        self.sightings = Sightings()

    def __iter__(self) -> Iterator[Output]:
        columns = self._record.used_columns
        for piece in self._pieces:
            # The order of day and month that one piece shows holds for the next.
            stream, columns = self._record.matched(piece, columns)
            self.sightings.n_blank += piece.reading.n_blank
            width = len(columns) + len(self._kept) + len(self._record.labels) + self._width
            n_rows = max(BLOCK_ROWS, _CELLS_IN_A_BATCH // width)
            batches = stream.batches(n_rows)
            beside = piece.select(self._kept).batches(n_rows) if self._kept else [None] * len(batches)
            for output, sightings in self._workers.map(partial(self._run, columns), zip(batches, beside, strict=True)):
                self.sightings.add(sightings)
                yield output


def _label_batch(
    fitted: FittedModel,
    finish: Callable[[Labelled, pl.DataFrame], Output],
    columns: Sequence[Column],
    batches: tuple[Batch, Batch | None],
) -> tuple[Output, Sightings]:
    own, beside = batches
    labelled, sightings = label_table(fitted, own.load(), columns)
    return finish(labelled, pl.DataFrame() if beside is None else beside.load().frame), sightings
