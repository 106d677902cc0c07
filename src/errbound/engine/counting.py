"""The one pass over a table that counts its candidates' answers, for `fit`, `check` and `compare`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import polars as pl

from errbound.engine.batches import Keys, merge_counts
from errbound.engine.scores import rows_to_rank
from errbound.support.workers import Workers
from errbound.tables.words import check_plain

Item = TypeVar("Item")
Noted = TypeVar("Noted")


class Answers(NamedTuple):
    """One batch's rows: their `keys`, such as `truth`, and a column for each candidate, which may be made as needed.

    `counter` is the function in `batches` for labels, losses or levels. For an AUC, there are the `ranked` rows too.
    """

    keys: Keys
    by_candidate: Iterable[Any]
    counter: Callable[[Keys, Iterable[Any]], pl.DataFrame]
    ranked: pl.DataFrame | None = None


class Counted(NamedTuple, Generic[Noted]):
    """A whole table's `counts`, its rows to rank if there are any, and what was `noted` of each batch."""

    counts: pl.DataFrame
    ranked: pl.DataFrame | None
    noted: list[Noted]


def count(
    batches: Iterable[Item], read: Callable[[Item], tuple[Answers | None, Noted]], workers: Workers
) -> Counted[Noted]:
    """Count the answers that `read` finds in each batch, and keep what it notes. Some batch must have answers."""
    ranked: list[pl.DataFrame] = []
    noted: list[Noted] = []

    def counts_by_batch() -> Iterator[pl.DataFrame]:
        for counts, rows, note in workers.map(partial(_count_batch, read), batches):
            noted.append(note)
            if rows is not None:
                ranked[:] = [rows_to_rank([*ranked, rows])]
            if counts is not None:
                yield counts

    return Counted(merge_counts(counts_by_batch()), next(iter(ranked), None), noted)


def _count_batch(
    read: Callable[[Item], tuple[Answers | None, Noted]], batch: Item
) -> tuple[pl.DataFrame | None, pl.DataFrame | None, Noted]:
    answers, note = read(batch)
    if answers is None:
        return None, None, note
    for cells in answers.keys.values():
        check_plain(cells.name, cells.dtype)
    ranked = None if answers.ranked is None else rows_to_rank([answers.ranked])
    return answers.counter(answers.keys, answers.by_candidate), ranked, note
