"""Rows that have no label, and that are unlike those which have one."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from errbound.breaches.names import SCORE_WORDS, has_word
from errbound.breaches.survey import beyond_chance, surprise
from errbound.claims.metrics import ERROR
from errbound.signoff.gates.readings import Suspicion
from errbound.signoff.gates.run import Result, Run, numbered
from errbound.signoff.sight import InSight
from errbound.support.arrays import Mask, Numbers
from errbound.support.text import counted, quoted
from errbound.tables.numbers import as_numbers
from errbound.tables.table import Table
from errbound.tables.words import as_words

_MOST_WORDS, _MOST_COLUMNS, _MOST_CELLS_READ = 20, 50, 20_000_000
_CUTS = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)


def find_unlike_rows(run: Run[Result], sight: InSight) -> Iterator[Suspicion[Result]]:
    """Find a column that bears on the result, in which the unlabelled rows differ beyond chance."""
    are_left_out = run.predictions.n_unlabelled and (run.request.needs_labels or run.chose_threshold)
    if are_left_out and (column := next(_unlike_columns(run, sight), None)):
        cause = (
            f"The {counted(run.predictions.n_unlabelled, 'row')} with no true label differ from the others in "
            f"{quoted(column)}, far more than chance explains, so the labelled rows do not stand for them all. Label a "
            "random sample or, for a claim about only the rows that get a label, declare that with --assume "
            "labelled-only."
        )
        yield Suspicion(
            cause, None if run.chose_threshold else run.at_worst, "with the worst labels on those that have none"
        )


def _unlike_columns(run: Run[Result], sight: InSight) -> Iterator[str]:
    both = pl.concat([run.predictions.counts, run.predictions.unlabelled], how="diagonal")
    for name in run.models if run.roles.numbers is None else ():
        counts = both.filter(candidate=run.roles.candidates.index(name))
        if _counts_differ(counts, "pred"):
            yield name
    if run.roles.by and run.roles.numbers is None:
        # A prediction with no test row has no known subgroup.
        own = counts.filter(is_spare=0) if run.roles.spare else counts
        yield from ["+".join(run.roles.by_columns)] * _counts_differ(own, "by")

    rows = run.sample
    draws = np.union1d(rows.one_of_each_group(rows.is_labelled), rows.one_of_each_group(~rows.is_labelled))
    is_labelled, is_wrong = rows.is_labelled[draws], rows.losses(ERROR, None).values[draws] > 0
    if run.scores is not None and _varies(is_labelled, _sides(rows.table.take(draws), run.scores), 1):
        yield run.models[0]
    named = (*run.models, *run.roles.by_columns) if run.roles.numbers is not None else ()
    yield from (name for name in named if _varies(is_labelled, _sides(rows.table.take(draws), name), len(named)))
    names = sight.others.names[: min(_MOST_COLUMNS, _MOST_CELLS_READ // run.stream.n_rows)]
    for name in names:
        if (table := sight.others.at(name, rows.places[draws])) is not None:
            # A column such as the reviewer's name differs too, but says nothing of the errors.
            sides, bears = _sides(table, name), name in sight.features or has_word(name, SCORE_WORDS)
            if _varies(is_labelled, sides, len(names)) and (bears or _varies(is_wrong, sides * is_labelled, 1)):
                yield name


def _counts_differ(counts: pl.DataFrame, part: str) -> bool:
    """A row with no prediction was not picked by it. A group weighs as one row, since it is one draw."""
    counts = counts.drop_nulls(["pred", part]).with_columns(is_labelled=pl.col("truth").is_not_null())
    n = pl.col("n") / pl.sum("n").over("group", "is_labelled") if "group" in counts else pl.col("n").cast(pl.Float64)
    by_word = counts.with_columns(n=n).group_by(part).agg(pl.sum("n"), k=(pl.col("n") * pl.col("is_labelled")).sum())
    k, rows = by_word["k"].to_numpy(), by_word["n"].to_numpy()
    return _differ(k, rows, k.sum(), rows.sum(), 1)


def _sides(table: Table, name: str) -> Numbers:
    """Some ways to cut a column in two, each as 1 or -1 for a row, and 0 where its cell is empty."""
    cells = table.column(name)
    values = as_numbers(cells, table.reading.decimal)
    if 2 * np.count_nonzero(is_known := ~np.isnan(values)) > cells.count():
        cuts = np.unique(np.quantile(values[is_known], _CUTS))
        return np.where(values > cuts[:, None], 1.0, -1.0) * is_known
    codes = numbered(as_words(cells))
    commonest = 1 + np.argsort(-np.bincount(codes)[1:], kind="stable")[:_MOST_WORDS]
    sides: Numbers = np.where(codes == commonest[:, None], 1.0, -1.0) * (codes > 0)
    return sides


def _varies(is_marked: Mask, sides: Numbers, n_columns: int) -> bool:
    above, known = sides > 0, sides != 0
    return _differ((above & is_marked).sum(1), above.sum(1), (known & is_marked).sum(1), known.sum(1), n_columns)


def _differ(k: Numbers, n: Numbers, k_in_all: Numbers | float, n_in_all: Numbers | float, n_columns: int) -> bool:
    """Whether any share k / n is unlike that in the rest."""
    return bool(len(k) and (surprise(k, n, k_in_all - k, n_in_all - n) > beyond_chance(len(k) * n_columns)).any())
