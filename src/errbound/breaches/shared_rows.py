"""What a test table shares with the rows that were learned from: IDs, and equal rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.breaches.copies import find_shared_rows
from errbound.breaches.survey import Breach, Survey
from errbound.errors import InputError
from errbound.support.text import counted, listed, quoted
from errbound.tables.cell_hashes import cell_hashes
from errbound.tables.limits import MAX_CLASSES
from errbound.tables.numbers import as_numbers
from errbound.tables.table import Table
from errbound.tables.word_keys import Spelling
from errbound.tables.words import as_keys, as_words, without_padding


def refuse_shared_ids(test: Table, train: Table, column: str, spelling: Spelling | None, remedy: str = "") -> None:
    tested, trained = (as_keys(each.column(column), spelling or "merge") for each in (test, train))
    for spell, how in ((pl.Series.clone, ""), (without_padding, ", but for leading zeros,")):
        shared = tested.filter(spell(tested).is_in(spell(trained).drop_nulls().implode())).unique()
        if len(shared) and not (how and spelling == "keep"):
            keep = " If zeros do tell IDs apart, use --spelling keep." if how else ""
            raise InputError(
                f"{test.name} shares{how} {counted(len(shared), 'ID')} in column {quoted(column)} with {train.name}: "
                f"{written_ids(test, column, tested, shared)}. The model has seen them, so no bound holds. "
                f"Remove their rows from the test set.{keep}{remedy}"
            )


def written_ids(table: Table, column: str, keys: pl.Series, wanted: pl.Series) -> str:
    """List the IDs that have the wanted keys, as the table writes them."""
    return listed(as_words(table.column(column).filter(keys.is_in(wanted.implode()))).unique(maintain_order=True))


def count_equal_rows(test: Table, train: Table, columns: Sequence[str], truth: str | None) -> tuple[int, bool]:
    """Count the test rows that equal a training row in these columns, and say whether that is too many for chance."""
    cells = {name: np.append(_exact_hashes(train, test, name), _exact_hashes(test, train, name)) for name in columns}
    n_rows = train.n_rows + test.n_rows
    classes, labels = np.unique(cells.pop(truth or "", np.zeros(n_rows)), return_inverse=True)
    survey = Survey(cells, truth or "", labels, [""] * min(len(classes), MAX_CLASSES), n_rows)
    is_copy, is_leak = find_shared_rows(survey, train.n_rows)
    return int(is_copy.sum()), is_leak


def equal_rows_breach(n_copied: int, n_rows: int, is_leak: bool) -> Breach:
    start = f"{n_copied:,} of {counted(n_rows, 'test row')} also occur among the training rows"
    if not is_leak:
        return Breach(f"{start}, which their few values explain.")
    return Breach(
        f"{start}, far more than their values explain. Remove them or, if future rows will repeat the training rows as "
        "often, declare that with --assume independent.",
        voids=True,
    )


def _exact_hashes(table: Table, other: Table, name: str) -> NDArray[np.uint64]:
    """Hash cells so that those with the same value are equal, however each file writes it."""
    cells, decimal = table.column(name), table.reading.decimal
    hashes = cell_hashes(cells, decimal)
    if pl.Float32 in (cells.dtype, other.column(name).dtype):
        return hashes
    numbers = as_numbers(cells, decimal)
    return hashes + np.where(numbers % 1 > 0, numbers, 0.0).view(np.uint64)
