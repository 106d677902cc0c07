"""Which draws may be learned from, and which are left to judge: by the seed, by time, or as a study has it."""

from typing import NamedTuple

import numpy as np

from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.target import Target
from errbound.studies.ledger import Ledger
from errbound.support.arrays import Positions
from errbound.support.text import quoted
from errbound.support.workers import Workers
from errbound.tables.sample import FEWEST_GATHERED, MOST_TRAINING_ROWS, LabelIndex, Sample
from errbound.tables.seeds import Seeding, seed_from, seed_split
from errbound.tables.split import SPLIT_BY_LABELS, SPLIT_BY_STUDY, leading_positions, position_keys

_MOST_CELLS_GATHERED = 20_000_000


class Division(NamedTuple):
    """The draws that may be `learned` from, in order. The `unjudged` ones are those and any others that are open.

    They are None while the search is still free to choose how many it takes.
    """

    seeding: Seeding
    learned: Positions
    unjudged: Positions | None


def divide(target: Target, features: list[str], seed: int, ledger: Ledger | None, *, opens: bool) -> Division:
    """Divide a table's draws. Of a new table it `opens` the usual share, or else leaves that to the search."""
    index, timeline = target.index, target.timeline
    known = None if ledger is None else _open_draws(target, ledger)
    seeding = _seeding(target, features, seed, ledger)
    if timeline is not None:
        early = timeline.early_draws
        unjudged = early if known is None else np.union1d(early, known)
        # By the user's seed alone, so that nothing in a judging row can bear on what is learned.
        return Division(
            seeding, early[leading_positions(seed, len(early), min(len(early), most_gathered(index)))], unjudged
        )
    if known is not None:
        has_test = ledger is not None and ledger.training is not None
        keys = position_keys(seed if has_test else seeding.derived, known)
        return Division(seeding, known[np.argsort(keys)[: most_gathered(index)]], known)
    n_draws = max(1, min(round(tuning.OPEN_SHARE * index.n_draws), index.n_draws - 1)) if opens else index.n_draws
    leading = leading_positions(seeding.derived, index.n_draws, min(n_draws, most_gathered(index)))
    return Division(seeding, leading, np.sort(leading) if opens else None)


def _open_draws(target: Target, ledger: Ledger) -> Positions | None:
    """Find the draws that have an open row. Stop, or start again, if those and the others cannot be held apart."""
    index, rows = target.index, ledger.open_rows
    if rows is None:
        return None
    draws = places = index.among_labelled(rows)
    cause = ""
    if index.draws is not None:
        draws = np.unique(index.draws[places])
        # A new row may join an open group.
        others = np.setdiff1d(index.in_table(np.sort(index.rows_in(draws)[0])), rows)
        if others.min(initial=ledger.n_known) < ledger.n_known and ledger.training is None:
            cause = f"The rows were split without --group {quoted(str(target.group))}, so some groups are partly open"
    if not len(draws):
        raise InputError(
            f"None of the rows that are open has a label in column {quoted(target.labels.column)}. Label some."
        )
    timeline = target.timeline
    if len(draws if timeline is None else np.union1d(draws, timeline.early_draws)) == index.n_draws:
        if ledger.training is not None:
            raise InputError(
                f"No row of the --test table has a label in column {quoted(target.labels.column)}. Label some."
            )
        which = "rows" if timeline is None else "latest rows"
        cause = f"All the {which} have been learned from or shown, so none is left to judge"
    if not cause:
        return draws
    ledger.start_again(cause)
    return None


def _seeding(target: Target, features: list[str], seed: int, ledger: Ledger | None) -> Seeding:
    if target.timeline is not None:
        # The time decides who judges, so the seed needs no variety, and the user's stands.
        return Seeding(SPLIT_BY_LABELS, seed, seed_from(SPLIT_BY_LABELS, target.index, features, seed))
    if ledger is None or ledger.record.seeds is None or ledger.record.derived_seed is None:
        return seed_split(target.index, features, seed)
    seed, derived = ledger.record.seeds[1], int(ledger.record.derived_seed, 16)
    own = seed_split(target.index, features, seed)
    return own if (own.seed, own.derived) == (seed, derived) else Seeding(SPLIT_BY_STUDY, seed, derived)


def most_gathered(index: LabelIndex) -> int:
    """Say how many draws may be in memory. That depends on the table's width, and on no row or group's size."""
    return min(MOST_TRAINING_ROWS, max(FEWEST_GATHERED, _MOST_CELLS_GATHERED // len(index.stream.schema)))


def gather(index: LabelIndex, draws: Positions, workers: Workers) -> Sample:
    return index.gather(*index.rows_in(draws), workers)


def open_in_study(ledger: Ledger, index: LabelIndex, draws: Positions, seed: int, seeding: Seeding) -> None:
    """Write down that these draws are open."""
    ledger.open(index.in_table(np.sort(index.rows_in(draws)[0])), (seed, seeding.seed), seeding.derived)
