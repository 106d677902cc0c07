"""Knowing a table again, by hashes from which no cell can be read. Studies depend on them, so they cannot change."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from errbound.breaches.sketch import RowSketch
from errbound.storage.profile import Count
from errbound.storage.provenance import Record, Word
from errbound.tables.cell_hashes import Hashes, cell_hashes
from errbound.tables.numbers import as_numbers
from errbound.tables.seeds import is_varied, sum_in_order
from errbound.tables.split import mix
from errbound.tables.stream import Stream
from errbound.tables.table import Table, joined
from errbound.tables.words import check_plain, is_plain

# A large table is known by its start and its end. Any row that comes or goes between them moves the end.
_MOST_IN_HEAD, _FEWEST_IN_HEAD, _CELLS_IN_HEAD, _ROWS_IN_TAIL = 100_000, 2_000, 5_000_000, 1_000
_MOST_COLUMNS_SKETCHED, _COLUMNS_IN_SKETCH = 50, 3
# A sketch of a smaller part of a table would not be found among its rows, once they were shuffled.
_LEAST_SHARE_SKETCHED = 0.1
# Stretches that do not overlap are kept of the first columns, and those of so many must turn up to know a table.
_ROWS_IN_STRETCH, _COLUMNS_STRETCHED, _STRETCHES_KEPT, _COLUMNS_TO_KNOW = 48, 8, 12, 2
# A column turns up if so many of those do or, where all its stretches are at hand, so many of them.
_STRETCHES_TO_KNOW, _STRETCHES_REPEATED = 2, 50
# A stretch must change direction this often, which no column does in the same way by chance.
_FEWEST_CHANGES = 20
# Of its first 32 steps, so many must differ from the step that is each of these lags later.
_FIRST_STEPS, _FEWEST_TURNS, _LAGS = np.uint64(2**32 - 1), 9, range(1, 17)


class Sketch(Record, frozen=True, kw_only=True):
    """The first rows, in any order, by some of their columns."""

    columns: tuple[str, ...]
    rows: RowSketch


class Fingerprint(Record, frozen=True, kw_only=True):
    """A hash of each of the `columns` in order, and one of the `labels` that ignores what the classes are called.

    The `contents`, the `sketches` and the `stretches` know its rows again once they are no longer in that order.
    """

    n_rows: Count
    n_head: Count
    labels: Word
    columns: dict[str, Word]
    sketches: tuple[Sketch, ...]
    contents: Word
    stretches: tuple[tuple[Word, ...], ...]


class TableInHand:
    """The table that a command was given, to be held against those that are on record."""

    def __init__(self, stream: Stream, target: str) -> None:
        uncalculated = stream.source.uncalculated if isinstance(stream.source, Table) else ()
        names = [name for name, kind in stream.schema.items() if is_plain(kind) and name not in uncalculated]
        if target not in names:
            check_plain(target, stream.select([target]).rows(0, 1).column(target).dtype)
        self._stream, self._target, self.n_rows = stream.select(names), target, stream.n_rows
        self._n_head = min(self.n_rows, _MOST_IN_HEAD, max(_FEWEST_IN_HEAD, _CELLS_IN_HEAD // len(names)))
        self._read: dict[tuple[int, int], tuple[Table, dict[str, Hashes]]] = {}

    @cached_property
    def fingerprint(self) -> Fingerprint:
        by_variety = sorted(self._telling, key=lambda name: -len(np.unique(self._head[name])))
        # The whole row, two small parts of it in case a column is dropped, and the features in case the target changes.
        parts = (
            self._telling,
            by_variety[::2][:_COLUMNS_IN_SKETCH],
            by_variety[1::2][:_COLUMNS_IN_SKETCH],
            [name for name in self._telling if name != self._target],
        )
        sketches = tuple(
            Sketch(columns=names, rows=RowSketch.of(self._row_hashes(names)))
            for names in dict.fromkeys(map(tuple, parts))
            if names
        )
        hashes, (labels, *others) = self._ends(self.n_rows, self._n_head)[1], self._stretches
        return Fingerprint(
            n_rows=self.n_rows,
            n_head=self._n_head,
            labels=_word(_numbered(hashes[self._target])),
            columns={name: _word(each) for name, each in hashes.items()},
            sketches=sketches,
            contents=self._contents,
            stretches=tuple(
                tuple(f"{each:016x}" for each in own[:: max(_ROWS_IN_STRETCH, len(own) // _STRETCHES_KEPT)].tolist())
                for own in [labels, *(each for each in others if len(each))][:_COLUMNS_STRETCHED]
            ),
        )

    def column_hashes(self) -> dict[str, str]:
        return {name: _word(each) for name, each in self._ends(self.n_rows, self._n_head)[1].items()}

    def starts_with(self, old: Fingerprint) -> bool:
        """Say whether its first rows are that table's, in the same order, whatever has become of the columns."""
        if not 0 < old.n_rows <= self.n_rows:
            return False
        (table, hashes), known = self._ends(old.n_rows, old.n_head), set(old.columns.values())
        same = [name for name, each in hashes.items() if name != self._target and _word(each) in known]
        same = [name for name in same if _tells_rows_apart(table, name, hashes[name])]
        labels = hashes[self._target]
        # Numbers seldom repeat, and are then numbered alike in any table.
        is_telling = 2 * len(np.unique(labels)) <= len(labels) or _word(labels) in known
        has_labels = is_telling and _word(_numbered(labels)) == old.labels
        if any(is_varied(table.column(name)) for name in ([self._target, *same] if has_labels else same)):
            return True
        # A tiny or a sorted table may have no such column.
        return bool(same) and (has_labels or (2 * len(same) >= len(old.columns) and not self._telling))

    def has_rows_of(self, old: Fingerprint) -> bool:
        """Say whether it has many of that table's rows: unchanged in any order, or edited but mostly in their order."""
        for place, sketch in enumerate(old.sketches):
            # If columns were renamed, the whole row is still the same.
            names = sketch.columns if self._head.keys() >= set(sketch.columns) else () if place else self._telling
            if names and sketch.rows.overlaps(self._row_hashes(names)):
                return True
        own = np.concatenate(self._stretches)
        known = np.array([int(each, 16) for column in old.stretches for each in column], np.uint64)
        columns = np.repeat(np.arange(len(old.stretches)), [len(each) for each in old.stretches])
        found = np.flatnonzero(np.bincount(columns[np.isin(known, own)]) >= _STRETCHES_TO_KNOW)
        # Tables that were made up with one seed may share the ups and downs of every feature, but not of the labels.
        is_known = len(found) >= _COLUMNS_TO_KNOW and (found[0] == 0 or not old.stretches[0])
        return is_known or (old.n_rows, old.contents) == (self.n_rows, self._contents)

    def may_be_part_of(self, old: Fingerprint) -> bool:
        """Say whether it could be made of that table's rows, and yet not be known to have them."""
        is_blunt = (
            not old.sketches or not old.sketches[0].rows.is_sharp or old.n_head < _LEAST_SHARE_SKETCHED * old.n_rows
        )
        return is_blunt and self.n_rows <= old.n_rows

    def repeats_rows_before(self, n_rows: int) -> bool:
        """Say whether the rows after so many go over some of the last of those again, as an overlapping export does."""
        rows = self._stream.rows(max(0, n_rows - self._n_head), n_rows)
        old = np.concatenate(TableInHand(Stream.of_table(rows), self._target)._stretches)
        new = () if (added := self.after(n_rows)) is None else added._stretches
        return sum(int(np.isin(each, old).sum() >= _STRETCHES_REPEATED) for each in new) >= _COLUMNS_TO_KNOW

    def after(self, n_rows: int) -> "TableInHand | None":
        """Take the first of the rows that come after so many, if any do."""
        if n_rows >= self.n_rows:
            return None
        rows = self._stream.rows(n_rows, min(self.n_rows, n_rows + self._n_head))
        return TableInHand(Stream.of_table(rows), self._target)

    @cached_property
    def _contents(self) -> str:
        """A hash of the first rows that ignores their order, and the order and the names of the columns."""
        return f"{int(mix(np.sum([mix(each) for each in self._head.values()], axis=0)).sum()):016x}"

    @cached_property
    def _stretches(self) -> list[Hashes]:
        """For the labels and each telling column, a hash of each stretch of its ups and downs, in any units."""
        table, found = self._ends(self.n_rows, self._n_head)[0], []
        for name in dict.fromkeys([self._target, *self._telling]):
            numbers = as_numbers(table.column(name).head(self._n_head), table.reading.decimal)
            cells = self._head[name] if np.isnan(numbers).all() else numbers
            rises, n_stretches = cells[1:] > cells[:-1], max(0, len(cells) - _ROWS_IN_STRETCH)
            bits = np.zeros(n_stretches, np.uint64)
            for offset in range(_ROWS_IN_STRETCH):
                bits = bits << np.uint64(1) | rises[offset : offset + n_stretches]
            # One that is mostly flat, or that nearly repeats itself, could turn up in any table.
            turns = (np.bitwise_count((bits ^ bits >> np.uint64(lag)) & _FIRST_STEPS) for lag in _LAGS)
            is_rich = np.all([each >= _FEWEST_TURNS for each in turns], axis=0)
            is_rich &= np.bitwise_count(bits ^ bits >> np.uint64(1)) >= _FEWEST_CHANGES
            found.append(mix(bits[is_rich & (name in self._telling)]))
        return found

    @cached_property
    def _head(self) -> dict[str, Hashes]:
        return {name: each[: self._n_head] for name, each in self._ends(self.n_rows, self._n_head)[1].items()}

    @cached_property
    def _telling(self) -> list[str]:
        """The columns that vary as samples do. One that is set by design may be the same in a fresh table."""
        table = self._ends(self.n_rows, self._n_head)[0]
        return list(islice((cells.name for cells in table.columns() if is_varied(cells)), _MOST_COLUMNS_SKETCHED))

    def _row_hashes(self, names: Sequence[str]) -> Hashes:
        """Hash each of the first rows by these columns, in this order."""
        return mix(np.sum([mix(self._head[name] + np.uint64(place)) for place, name in enumerate(names)], axis=0))

    def _ends(self, n_rows: int, n_head: int) -> tuple[Table, dict[str, Hashes]]:
        """Read the start and the end of the first `n_rows`, and hash their cells."""
        if (n_rows, n_head) not in self._read:
            spans = [(0, n_head), (max(n_head, n_rows - _ROWS_IN_TAIL), n_rows)]
            table = joined([self._stream.rows(start, stop) for start, stop in spans if start < stop])
            hashes = {name: cell_hashes(table.column(name), table.reading.decimal) for name in table.column_names}
            self._read[n_rows, n_head] = table, hashes
        return self._read[n_rows, n_head]


def _word(hashes: Hashes) -> str:
    return f"{sum_in_order(hashes):016x}"


def _numbered(hashes: Hashes) -> Hashes:
    """Put the place of its first occurrence for each value."""
    _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[places].astype(np.uint64)


def _tells_rows_apart(table: Table, name: str, hashes: Hashes) -> bool:
    """Say whether a column is neither constant nor a name or a number for each row, as another table's might be too."""
    if (n_values := len(np.unique(hashes))) < len(hashes):
        return n_values > 1
    return bool((as_numbers(table.column(name), table.reading.decimal) % 1 > 0).any())
