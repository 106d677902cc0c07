"""Rows that are not independent: those that share an ID or a question and have alike outcomes, and mere copies."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Literal

import numpy as np
import polars as pl

from errbound.breaches.clusters import cluster_by
from errbound.breaches.columns import MOST_ROWS_OF_A_SOURCE, repeat_by_design
from errbound.breaches.copies import copies_breach, find_copies, unexplained_copies
from errbound.breaches.identifiers import identifier_kind
from errbound.breaches.names import (
    CLASS_WORDS,
    OUTPUT_WORDS,
    QUESTION_WORDS,
    SCORE_WORDS,
    TASK_WORDS,
    TIME_WORDS,
    has_word,
    is_id_name,
)
from errbound.breaches.survey import Survey, identifiers_among, surveyed_columns
from errbound.claims.metrics import ERROR
from errbound.claims.rates import LOSS_UNITS
from errbound.errors import InputError
from errbound.signoff.gates.readings import Suspicion
from errbound.signoff.gates.run import Outcomes, Result, Run, numbered, with_frame
from errbound.signoff.grades import read_losses
from errbound.signoff.other_columns import OtherColumns, within
from errbound.signoff.sight import InSight
from errbound.support.arrays import Mask, Numbers, Positions
from errbound.support.text import quoted
from errbound.tables.labels import are_marks
from errbound.tables.numbers import as_numbers
from errbound.tables.split import position_keys
from errbound.tables.table import Table, joined
from errbound.tables.true_numbers import read_numbers
from errbound.tables.words import as_words, without_padding

_MOST_ROWS, _MOST_COLUMNS, _MOST_MISTAKES = 20_000, 8, 3
# Texts are slow to read, and a second reading holds its rows in memory.
_MOST_IDS_READ, _MOST_TEXTS_READ, _MOST_ROWS_REREAD = 10_000_000, 500_000, 5_000_000
_LETTERS_IN_A_TEXT, _WORDS_IN_A_TEXT = 30, 4
# One text that is common, such as a model's refusal, is a category.
_FEWEST_IDS_REPEATED, _FEWEST_TEXTS_REPEATED = 2, 10
# So few errors cannot show that they do not cluster.
_FEWEST_ERRORS = 10
_SHARE_REPEATED, _SHARE_OF_ONE_SIZE = 0.1, 0.9
_N_TESTS, _MOST_RETESTED = 4, 5000
_MOST_COLUMNS_COMPARED, _MOST_CELLS_COMPARED, _FEWEST_MEASURED = 30, 1_000_000, 50
_FEWEST_WHOLE_COLUMNS, _MOST_ROWS_BY_DESIGN = 3, 200_000
_PLACEHOLDERS = ("0", "-1", "unknown", "guest", "anonymous")


def find_dependence(run: Run[Result], sight: InSight) -> Iterator[Suspicion[Result]]:
    """Find copies and repeats. Rows that an ID explains are for --group to mend, and so are not taken for copies."""
    yield from _deciding_copies(run, sight.copies)
    yield from (repeats := list(_find_repeats(run, sight.others)))
    if not (repeats or sight.features) and (found := _measured_rows(run, sight.others)) is not None:
        survey, places, numbers = found
        copies = unexplained_copies(survey, numbers)
        for breach in find_copies(survey, copies):
            yield Suspicion(breach.message)
        yield from _deciding_copies(run, places[copies.is_copy])


def _measured_rows(run: Run[Result], others: OtherColumns) -> tuple[Survey, Positions, Numbers | None] | None:
    """Survey the first labelled rows by their other columns, if those hold a measurement, which seldom ties."""
    names = others.names[:_MOST_COLUMNS_COMPARED]
    truth = run.roles.numbers and run.roles.numbers.truth
    if not (names or truth) or run.roles.group is not None or run.roles.judge is not None:
        return None
    n_rows = min(
        others.n_rows if names else run.stream.n_rows, run.stream.n_rows, _MOST_CELLS_COMPARED // max(len(names), 10)
    )
    columns = [pl.concat(parts) for name in names if (parts := [cells for _, cells in others.parts(name, n_rows)])]
    rows = _outcomes_at(run, np.arange(n_rows))
    # A predicted number follows from the other columns, and so would make any tie among them seem unlikely.
    own = () if run.roles.losses or (truth and columns) else run.models[:1] if truth else run.roles.numeric
    columns += [rows.table.column(name).alias(f" {name}") for name in dict.fromkeys(own)]
    table = Table(pl.DataFrame([cells for cells in columns if len(cells) == n_rows]), reading=others.reading)
    numbers = (as_numbers(cells.head(_MOST_ROWS), table.reading.decimal) for cells in table.columns())
    measured = [each for each in numbers if len(np.unique(each[~np.isnan(each)])) >= _FEWEST_MEASURED]
    if not truth and len(measured) < _FEWEST_WHOLE_COLUMNS and not any((each % 1 > 0).any() for each in measured):
        return None
    places, classes = np.flatnonzero(rows.is_labelled), list(run.predictions.tally.classes)
    if run.roles.truth is None:
        labels, classes = (rows.losses_of(0, ERROR, None).values[places] > 0).astype(np.intp), ["", ""]
    else:
        labels = rows.places_among(classes, places)
    surveyed = surveyed_columns(table := table.take(places), table.column_names, {})
    identifiers = identifiers_among(table, surveyed, table.column_names, n_rows)
    true_numbers = read_numbers(rows.table, truth, is_truth=True)[places] if truth else None
    return Survey(surveyed, run.roles.truth or "", labels, classes, n_rows, identifiers), places, true_numbers


def _find_repeats(run: Run[Result], others: OtherColumns) -> Iterator[Suspicion[Result]]:
    """Find the columns whose values repeat, and by which the outcomes cluster. With groups, those that join groups."""
    for name, kind in islice(_keys(others), _MOST_COLUMNS):
        is_text = kind != "id"
        places, words = _sampled_keys(others, name, _MOST_TEXTS_READ if is_text else _MOST_IDS_READ)
        if words.filter(words.is_duplicated()).n_unique() < (
            _FEWEST_TEXTS_REPEATED if is_text else _FEWEST_IDS_REPEATED
        ):
            continue
        keys, rows = numbered(words), _outcomes_at(run, places)
        if not (_names_a_question(name, keys, rows) if is_text else identifier_kind(words, None, len(words)) == "id"):
            continue
        is_question = has_word(name, QUESTION_WORDS) and (kind == "long" or words.str.contains(r"\d").any())
        if is_text and not is_question and len(keys) > MOST_ROWS_OF_A_SOURCE * keys.max():
            # A few texts with very many rows each are categories, such as the names of departments or of tasks.
            continue
        if _cluster(run, rows, keys, name):
            draws = "rows" if run.roles.group is None else "groups"
            mend = (
                f"Use --group {quoted(name)}"
                if _may_be_grouped(run)
                else "--group cannot go with this request, so keep one row of each at random"
            )
            cause = (
                f"The values of column {quoted(name)} repeat, and {draws} that share one have alike outcomes, so they "
                f"are not independent. {mend} or, if future rows will have these same values, declare that with "
                "--assume independent."
            )
            yield Suspicion(
                cause, partial(_grouped, run, others, name), f"with those of one {quoted(name)} as one draw"
            )


def _deciding_copies(run: Run[Result], copies: Positions) -> Iterator[Suspicion[Result]]:
    """Copies that are too few to void a result by themselves still must not make its verdict."""

    def without() -> Result:
        table = run.stream.collect()
        return run.again(with_frame(table, table.frame[np.delete(np.arange(table.n_rows), copies)]), run.roles)

    if len(copies):
        cause = copies_breach(len(copies), run.stream.n_rows, ", and the verdict rests on them").message
        yield Suspicion(cause, without, f"without the {len(copies):,} that are copies", is_slight=True)


def _keys(others: OtherColumns) -> Iterator[tuple[str, Literal["id", "long", "named", "even"]]]:
    """The columns that may name a source: IDs, texts that are long or named so, and any that repeat evenly."""
    ids, rest = [], []
    for name in others.names:
        head = others.heads.get(name)
        words = None if head is None or head.dtype.is_numeric() else as_words(head).drop_nulls()
        if is_id_name(name.rpartition(".")[2]) or is_id_name(name) or _look_like_ids(words):
            if not has_word(name, CLASS_WORDS):
                ids.append(name)
        elif not has_word(name, OUTPUT_WORDS):
            rest.append((name, words))
    yield from ((name, "id") for name in ids)
    others_left = []
    for name, words in rest:
        if words is not None and 2 * _are_long(words).sum() > len(words):
            yield name, "long"
        elif words is not None and has_word(name, QUESTION_WORDS):
            yield name, "named"
        elif not has_word(name, TIME_WORDS | SCORE_WORDS) and others.n_rows <= _MOST_ROWS_BY_DESIGN:
            others_left.append(name)
    for name in others_left[:_MOST_COLUMNS_COMPARED]:
        parts = [cells for _, cells in others.parts(name)]
        is_measured = any((as_numbers(cells.head(100), others.reading.decimal) % 1 > 0).any() for cells in parts[:1])
        if parts and not is_measured and repeat_by_design(np.concatenate([cells.hash() for cells in parts])):
            yield name, "even"


def _are_long(words: pl.Series) -> pl.Series:
    return (words.str.len_chars() >= _LETTERS_IN_A_TEXT) | (words.str.count_matches(r"\S+") >= _WORDS_IN_A_TEXT)


def _look_like_ids(words: pl.Series | None) -> bool:
    """A table that is sorted by its IDs has too few at its start to be sure of them."""
    return (
        words is not None and bool(len(words)) and words.str.contains(r"^\D{1,12}\d{3,}$|@|^[0-9a-fA-F-]{28,}$").all()
    )


def _sampled_keys(others: OtherColumns, name: str, n_rows: int) -> tuple[Positions, pl.Series]:
    """Places and words. Some values are taken with all their rows, by hash. Spaced rows stand for the commonest."""
    stride = 1 + min(others.n_rows, n_rows) // _MOST_ROWS
    places, parts = [np.arange(0)], [pl.Series(name, [], pl.String)]
    for start, cells in others.parts(name, n_rows):
        by_hash = np.flatnonzero(cells.hash().to_numpy() <= (2**64 - 1) // stride)[: 100 + 4 * len(cells) // stride]
        own = np.union1d(by_hash, np.arange(-start % stride, len(cells), stride))
        places.append(start + own)
        parts.append(as_words(cells.gather(own)) + "")
    words = pl.concat(parts).str.to_lowercase()
    is_given = (~(are_marks(words) | words.is_in(_PLACEHOLDERS))).fill_null(False)
    named = name if is_id_name(name) else name.rpartition(".")[2]
    return np.concatenate(places)[is_given.to_numpy()], without_padding(words.filter(is_given)).alias(named)


def _outcomes_at(run: Run[Result], places: Positions) -> Outcomes:
    batches = [(batch, within(places, batch.start, batch.n_rows)) for batch in run.stream.batches()]
    return Outcomes(run, joined([batch.load().take(own).detached() for batch, own in batches if len(own)]), places)


def _names_a_question(name: str, keys: Positions, rows: Outcomes) -> bool:
    """A text that the label or the prediction settles only describes that."""
    return has_word(name, QUESTION_WORDS) or all(
        len(np.unique(np.column_stack([codes, keys]), axis=0)) > len(np.unique(codes))
        for codes in (rows.codes("truth"), rows.codes("pred 0"))
    )


def _cluster(run: Run[Result], rows: Outcomes, keys: Positions, name: str) -> bool:
    has_judge, groups = run.roles.judge is not None, rows.codes("group")
    if run.roles.group is not None and len(np.unique(groups * (keys.max() + 1) + keys)) > 1.1 * (groups.max() + 1):
        # It cuts across the groups, and so is no coarser draw.
        return False

    def by_draw(is_counted: Mask, values: Numbers) -> tuple[Positions, Numbers]:
        if run.roles.group is None:
            return keys[is_counted], values[is_counted]
        _, first, own = np.unique(groups[is_counted], return_index=True, return_inverse=True)
        return keys[is_counted][first], np.bincount(own, values[is_counted]) / np.bincount(own)

    mistakes = run.mistakes[:_MOST_MISTAKES]
    losses = [by_draw(*rows.losses(*each)) for each in mistakes]
    if has_judge and run.roles.truth is None:
        # Few trusted rows share a key, but the judge has graded them all.
        losses.append((keys, read_losses(run.roles, rows.table, str(run.roles.judge)).up / LOSS_UNITS))
    if any(_surely_cluster(*each) for each in losses):
        return True
    if mistakes and not has_judge and min(_n_unusual(*each) for each in losses) >= _FEWEST_ERRORS:
        return False
    if len(run.predictions.tally.classes) > 1:
        # Each pair of a label and a prediction stands for a number of its own, so that one test covers them all.
        pairs = rows.codes("judge" if has_judge else "truth", "pred 0", "pred 1")
        is_rare = np.bincount(pairs)[pairs] < np.bincount(pairs).max()
        return _surely_cluster(*by_draw(rows.is_labelled | has_judge, is_rare * (1 + position_keys(0, pairs) / 2**64)))
    # With no labels to go by, the only sign is of questions that were asked again, and never with another outcome.
    own, values = by_draw(*rows.losses(ERROR, None))
    sizes = np.unique(own, return_counts=True)[1]
    if len(own) - len(sizes) < max(_FEWEST_ERRORS, _SHARE_REPEATED * len(own)):
        return False
    is_by_design = has_word(name, TASK_WORDS) or np.bincount(sizes)[2:].max() >= _SHARE_OF_ONE_SIZE * len(sizes)
    return is_by_design and len(np.unique(np.column_stack([own, values]), axis=0)) == len(sizes)


def _surely_cluster(keys: Positions, values: Numbers) -> bool:
    """A table has several keys and outcomes to test, so a small one must stand out among more shuffles."""
    orders = (np.roll(np.arange(len(keys)), turn) for turn in range(_N_TESTS if len(keys) <= _MOST_RETESTED else 1))
    return all(cluster_by(keys[order], values[order]) for order in orders)


def _n_unusual(keys: Positions, values: Numbers) -> int:
    """Among the rows whose key repeats, how many lack the commonest outcome."""
    repeated = values[np.bincount(keys)[keys] > 1]
    return len(repeated) - int(np.unique(repeated, return_counts=True)[1].max(initial=0))


def _may_be_grouped(run: Run[Result]) -> bool:
    try:
        replace(run.request, is_grouped=True)
    except InputError:
        return False
    return True


def _grouped(run: Run[Result], others: OtherColumns, name: str) -> Result:
    """A threshold that was chosen on the rows as they are would not be the one that groups choose."""
    is_possible = not run.chose_threshold and run.stream.n_rows <= _MOST_ROWS_REREAD and name not in run.stream.schema
    parts = [_group_numbers(start, cells) for start, cells in others.parts(name)] if is_possible else []
    if sum(map(len, parts)) != run.stream.n_rows:
        raise InputError("These rows cannot be grouped.")
    table = run.stream.collect()
    groups = pl.concat(parts).alias(name)
    return run.again(with_frame(table, table.frame.with_columns(groups)), replace(run.roles, group=name))


def _group_numbers(start: int, cells: pl.Series) -> pl.Series:
    """A row with no value stands alone."""
    words = without_padding(as_words(cells).str.to_lowercase())
    alone = pl.Series(position_keys(0, start + np.arange(len(cells))))
    return words.hash().zip_with((~are_marks(words)).fill_null(False), alone)
