"""Which draws may be learned from, and which are left to judge: by the seed, by time, or as a study has it."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.target import Target
from errbound.studies.ledger import Ledger
from errbound.support.arrays import Positions
from errbound.support.text import quoted
from errbound.support.workers import Workers
from errbound.tables.rows import QUARTERS
from errbound.tables.sample import FEWEST_GATHERED, MOST_TRAINING_ROWS, LabelIndex, Sample
from errbound.tables.seeds import Seeding, seed_from, seed_split
from errbound.tables.split import SPLIT_BY_LABELS, SPLIT_BY_STUDY, leading_positions, position_keys
from errbound.tables.words import as_keys

_MOST_CELLS_GATHERED = 20_000_000
# Appended rows are doubted if one class's share of them is this much higher, or has lost this part of itself from
# more than a few, and chance would do that this seldom.
_GROSS_RISE, _GROSS_FALL, _FEW, _CHANCE_OF_MIX = 0.2, 0.5, 0.01, 1e-6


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


def refuse_newcomers(target: Target, ledger: Ledger) -> None:
    """Stop, or start again, if a panel has gained groups. All would be sealed, and so judge in place of the old."""
    index, n_split = target.index, ledger.record.n_rows_split
    if n_split is not None and index.draws is not None:
        is_old = index.in_table(np.arange(index.n_rows)) < n_split
        if not np.isin(index.draws[~is_old], index.draws[is_old]).all():
            ledger.start_again(
                f"New groups of {quoted(str(target.group))} have joined since the split, and they are no fair sample "
                "of those that are active"
            )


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
    if len(early := index.among_labelled(ledger.early_rows)) and ledger.training is None:
        early = early if index.draws is None else index.draws[early]
        if timeline is None or not np.isin(early, timeline.early_draws).all():
            how = "without --time" if timeline is None else "by this --time"
            cause = f"Rows were opened for being early, so {how} the sealed ones would be no fair sample"
    if not cause:
        return draws
    ledger.start_again(cause)
    return None


def _seeding(target: Target, features: list[str], seed: int, ledger: Ledger | None) -> Seeding:
    if target.timeline is not None:
        # The time decides who judges, so the seed needs no variety, and the user's stands.
        return Seeding(SPLIT_BY_LABELS, seed, seed_from(SPLIT_BY_LABELS, target.index, features, seed))
    if ledger is None or ledger.record.seeds is None or ledger.record.derived_seed is None:
        return seed_split(target.index, features, seed, is_numeric=target.is_numeric)
    seed, derived = ledger.record.seeds[1], int(ledger.record.derived_seed, 16)
    own = seed_split(target.index, features, seed, is_numeric=target.is_numeric)
    return own if (own.seed, own.derived) == (seed, derived) else Seeding(SPLIT_BY_STUDY, seed, derived)


def most_gathered(index: LabelIndex) -> int:
    """Say how many draws may be in memory. That depends on the table's width, and on no row or group's size."""
    return min(MOST_TRAINING_ROWS, max(FEWEST_GATHERED, _MOST_CELLS_GATHERED // len(index.stream.schema)))


def gather(index: LabelIndex, draws: Positions, workers: Workers) -> Sample:
    return index.gather(*index.rows_in(draws), workers)


def open_in_study(ledger: Ledger, target: Target, draws: Positions, seed: int, seeding: Seeding) -> None:
    """Write down that these draws are open."""
    index, timeline = target.index, target.timeline

    def rows_of(own: Positions) -> Positions:
        return index.in_table(np.sort(index.rows_in(own)[0]))

    rows = rows_of(draws)
    if target.n_unlabelled and timeline is None and ledger.open_rows is None:
        rows = np.union1d(rows, _unlabelled_to_open(target, rows, len(draws) / index.n_draws, seeding.derived))
    ledger.open(
        rows, (seed, seeding.seed), seeding.derived, None if timeline is None else rows_of(timeline.early_draws)
    )


def _unlabelled_to_open(target: Target, opened: Positions, share: float, seed: int) -> Positions:
    """Draw the same share of the rows with no label. Were all sealed, any that get one would judge too often."""
    stream, labelled = target.index.stream, target.index.in_table(np.arange(target.index.n_rows))
    rows = np.setdiff1d(np.arange(stream.n_rows), labelled, assume_unique=True)
    if target.group is None:
        return rows[position_keys(seed ^ 1, rows) < share * 2.0**64]
    keys = as_keys(stream.select([target.group]).collect().column(target.group), target.labels.spelling)
    groups = keys.fill_null("").rank("dense").to_numpy().astype(np.intp)
    is_drawn = ~np.isin(groups[rows], groups[labelled]) & (position_keys(seed ^ 1, groups[rows]) < share * 2.0**64)
    return rows[is_drawn | np.isin(groups[rows], groups[opened])]


def unlike_appended_rows(target: Target, ledger: Ledger) -> list[str]:
    """Give a cause if the rows that were appended have another mix of classes altogether, as oversampled ones do."""
    index, n_split = target.index, ledger.record.n_rows_split
    if n_split is None or n_split >= index.stream.n_rows or target.timeline is not None or ledger.training is not None:
        return []
    n_old = int(np.searchsorted(index.in_table(np.arange(index.n_rows)), n_split))
    codes, n_classes = target.codes(), len(names := QUARTERS if target.is_numeric else list(target.labels.classes))
    counts = np.array([np.bincount(part, minlength=n_classes) for part in (codes[:n_old], codes[n_old:])])
    if not counts.sum(axis=1).all() or _chance_of(counts) > _CHANCE_OF_MIX:
        return []
    before, after = counts / counts.sum(axis=1, keepdims=True)
    changes = np.maximum(
        (after - before) / _GROSS_RISE, (1 - after / before.clip(1e-9)) / _GROSS_FALL * (before > _FEW)
    )
    if changes[place := int(changes.argmax())] < 1:
        return []
    return [
        f"The {'' if target.is_numeric else 'class '}{quoted(names[place])} is {after[place]:.0%} of the rows that "
        f"were appended, and {before[place]:.0%} of the others, as if they were oversampled, or some labels had yet "
        "to come. Those rows would judge, so use the table as it was. If they came naturally, and the future is like "
        "them, say so with --assume independent."
    ]


def _chance_of(counts: Positions) -> float:
    """Test two rows of counts for being alike, by Pearson's test."""
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(chdtrc(counts.shape[1] - 1, ((counts - expected) ** 2 / expected).sum()))
