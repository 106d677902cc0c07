"""The labelled rows of a table, as independent draws: one to a row, or one to a group."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.support.arrays import Positions
from errbound.support.text import counted, quoted
from errbound.support.workers import Workers
from errbound.tables.split import leading_positions
from errbound.tables.stream import Batch, Stream
from errbound.tables.table import Table, joined
from errbound.tables.word_keys import Spelling, word_key
from errbound.tables.words import as_keys, word_counts

MOST_TRAINING_ROWS = 100_000
# A wide table brings fewer draws into memory, but never fewer than this.
FEWEST_GATHERED = 20_000


@dataclass(frozen=True)
class LabelRule:
    """A row has no label if its target is empty, or has one of the keys in `no_label`."""

    target: str
    no_label: tuple[str, ...]
    spelling: Spelling

    def is_label(self, word: str) -> bool:
        return word_key(word, self.spelling) not in ("", *self.no_label)

    def labelled(self, table: Table) -> NDArray[np.bool_]:
        keys = as_keys(table.column(self.target), self.spelling)
        return (keys.is_not_null() & ~keys.is_in(list(self.no_label))).to_numpy()


@dataclass(frozen=True)
class Sample:
    """The draws with the lowest keys, in that order. `draws` numbers each row's draw from 0, with no gaps.

    `places` says where each row stands among all the labelled rows.
    """

    table: Table
    draws: Positions
    places: Positions

    @property
    def n_draws(self) -> int:
        return int(self.draws.max(initial=-1)) + 1

    def first(self, n_draws: int) -> "Sample":
        n_rows = int(np.searchsorted(self.draws, n_draws))
        return Sample(self.table.slice(0, n_rows), self.draws[:n_rows], self.places[:n_rows])

    def take(self, positions: Positions) -> "Sample":
        """Some of the rows, in order, with at least one of each draw."""
        return Sample(self.table.take(positions), self.draws[positions], self.places[positions])


@dataclass(frozen=True)
class MarkedBatch:
    """A batch, and which of its labelled rows are `marked`. With groups, `draws` has the number of each one's.

    `start` is the place of the first of them among all the labelled rows.
    """

    batch: Batch
    labelling: LabelRule
    start: int
    n_labelled: int
    marked: Positions
    draws: Positions | None

    def load(self) -> Table:
        return self.batch.load()

    def labelled_positions(self, table: Table) -> Positions:
        if self.n_labelled == table.n_rows:
            return np.arange(table.n_rows)
        positions = np.flatnonzero(self.labelling.labelled(table))
        if len(positions) != self.n_labelled:
            raise InputError(f"{table.name} changed while it was being read. Run this again once it is complete.")
        return positions


def target_batches(stream: Stream, target: str) -> list[Batch]:
    """The target alone, cut at the same rows as the whole table."""
    return stream.select([target]).batches(stream.batch_rows)


def count_words(batch: Batch) -> Counter[str]:
    return word_counts(batch.load().frame.to_series())


@dataclass(frozen=True)
class LabelIndex:
    """How many labelled rows each batch has and, if there are groups, each row's group. No feature has been read."""

    stream: Stream
    labelling: LabelRule
    n_labelled: Sequence[int]
    draws: Positions | None

    @classmethod
    def take(cls, stream: Stream, counts: Iterable[Counter[str]], labelling: LabelRule, group: str | None) -> Self:
        """`counts` are the words in each of the `target_batches`."""
        n_labelled = [sum(n for word, n in each.items() if labelling.is_label(word)) for each in counts]
        if group is None:
            return cls(stream, labelling, n_labelled, None)
        table = stream.select([labelling.target, group]).collect()
        cells = table.column(group).filter(pl.Series(labelling.labelled(table)))
        return cls(stream, labelling, n_labelled, group_numbers(cells, labelling.spelling))

    @property
    def n_rows(self) -> int:
        return sum(self.n_labelled)

    @property
    def n_draws(self) -> int:
        return self.n_rows if self.draws is None else int(self.draws.max(initial=-1)) + 1

    def opening(self, n_rows: float, columns: Sequence[str]) -> Iterator[tuple[int, Table]]:
        """Read these columns and the target of the first labelled rows, in batches, each with its first row's place."""
        for batch in self.narrowed(columns).marked_batches(np.arange(0), self.stream.batch_rows):
            if batch.start >= n_rows:
                return
            table, n_taken = batch.load(), int(min(batch.n_labelled, n_rows - batch.start))
            is_whole = batch.n_labelled == table.n_rows
            yield (
                batch.start,
                table.slice(0, n_taken) if is_whole else table.take(batch.labelled_positions(table)[:n_taken]),
            )

    def narrowed(self, columns: Sequence[str]) -> Self:
        """With only these columns and the target. Its batches must still be as long as this one's `batch_rows`."""
        return replace(self, stream=self.stream.select([*columns, self.labelling.target]))

    def in_table(self, places: Positions) -> Positions:
        """Find where the labelled rows at these rising places are among all the table's rows."""
        return places if self._positions is None else self._positions[places]

    def among_labelled(self, positions: Positions) -> Positions:
        """Find the places of those of the table's rows at these rising positions that have a label."""
        return positions if self._positions is None else np.flatnonzero(np.isin(self._positions, positions))

    @cached_property
    def _positions(self) -> Positions | None:
        if self.n_rows == self.stream.n_rows:
            return None
        batches = self.narrowed([]).marked_batches(np.arange(0), self.stream.batch_rows)
        return np.concatenate([each.batch.start + each.labelled_positions(each.load()) for each in batches])

    def rows_in(self, draws: Positions) -> tuple[Positions, Positions]:
        """Find the places of the rows in these draws, in the draws' order, and the rank of each one's draw."""
        if self.draws is None:
            return draws, np.arange(len(draws))
        ranks = np.full(self.n_draws, -1)
        ranks[draws] = np.arange(len(draws))
        places = np.flatnonzero(ranks[self.draws] >= 0)
        places = places[np.argsort(ranks[self.draws[places]], kind="stable")]
        return places, ranks[self.draws[places]]

    def leading_rows(self, seed: int, n_draws: int) -> tuple[Positions, Positions]:
        """Find the places and the ranks of the rows in the draws with the lowest keys, by rank."""
        return self.rows_in(leading_positions(seed, self.n_draws, n_draws))

    def gather(
        self,
        places: Positions,
        draws: Positions,
        workers: Workers,
        columns: Collection[str] | None = None,
        whole: Stream | None = None,
    ) -> Sample:
        """Bring these rows into memory. The `columns` may be any of the `whole` table that this one is part of."""
        index = self if columns is None else replace(self, stream=whole or self.stream).narrowed(sorted(columns))
        batches = (each for each in index.marked_batches(places, self.stream.batch_rows) if len(each.marked))
        in_table_order = joined(list(workers.map(_marked_rows, batches)))
        return Sample(in_table_order.take(np.argsort(np.argsort(places))), draws, places)

    def marked_batches(self, marked: Positions, n_rows: int | None = None) -> Iterator[MarkedBatch]:
        """`n_rows` is the size of the batches that were counted, if the stream has since lost columns."""
        marked, start = np.sort(marked), 0
        for batch, n_labelled in zip(self.stream.batches(n_rows), self.n_labelled, strict=True):
            stop = start + n_labelled
            inside = marked[np.searchsorted(marked, start) : np.searchsorted(marked, stop)] - start
            yield MarkedBatch(
                batch, self.labelling, start, n_labelled, inside, None if self.draws is None else self.draws[start:stop]
            )
            start = stop


def _marked_rows(batch: MarkedBatch) -> Table:
    table = batch.load()
    marked = table.take(batch.labelled_positions(table)[batch.marked])
    return marked.detached() if 2 * marked.n_rows < table.n_rows else marked


def group_numbers(cells: pl.Series, spelling: Spelling) -> Positions:
    """Number the groups in the order in which they first appear."""
    keys = as_keys(cells, spelling)
    if keys.has_nulls():
        raise no_group_error(cells.name, keys.null_count())
    return keys.cast(pl.Enum(keys.unique(maintain_order=True))).to_physical().to_numpy().astype(np.intp)


def no_group_error(column: str, n_rows: int) -> InputError:
    return InputError(
        f"Column {quoted(column)} gives no group for {counted(n_rows, 'row')}, so there is no telling which rows are "
        "independent. Give each row a group, one of its own if it stands alone."
    )
