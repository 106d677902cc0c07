"""Every search for breaches, over a sample of a table or over a Python caller's X and labels."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.breaches.columns import could_be_ids, find_telling_columns, numbers_rows, row_number_breach
from errbound.breaches.copies import find_copies
from errbound.breaches.order import find_drift
from errbound.breaches.survey import Breach, Survey, first_rows, is_ordered, surveyed_columns
from errbound.tables.frames import plain_table
from errbound.tables.sample import group_numbers
from errbound.tables.split import leading_positions
from errbound.tables.words import as_keys

_MOST_COLUMNS_NAMED = 3

_MOST_ROWS, _MOST_CELLS = 100_000, 10_000_000


def find_breaches(
    survey: Survey,
    *,
    used: Collection[str] | None = None,
    quantities: Collection[str] = (),
    draws: NDArray[np.intp] | None = None,
    mistakes: NDArray[np.bool_] | None = None,
    with_drift: bool = True,
) -> list[Breach]:
    """What these rows show against a guarantee, with whatever voids it first.

    The model reads the columns in `used`, or else all, and gets the rows in `mistakes` wrong. `quantities` are known
    to be no row numbers. Rows that share one of the `draws` are allowed to be alike, so one of them stands for all.
    """
    numbering = [
        name for name, cells in survey.columns.items() if name not in quantities and numbers_rows(cells, survey)
    ]
    breaches = [row_number_breach(name, is_used=used is None or name in used) for name in numbering]
    survey = replace(survey, columns={name: cells for name, cells in survey.columns.items() if name not in numbering})
    if draws is not None:
        firsts = first_rows(draws)
        survey, mistakes = survey.take(firsts), None if mistakes is None else mistakes[firsts]
    # A copy may get an ID of its own, which would hide it.
    measured = {name: cells for name, cells in survey.columns.items() if not could_be_ids(cells)}
    copies = find_copies(replace(survey, columns=measured))
    # Among copies, every measurement repeats with its label. Words are the likelier name of a source.
    telling = sorted(
        ((is_ordered(survey.columns[name]), each) for name, each in find_telling_columns(survey)),
        key=lambda found: found[0],
    )
    breaches += copies + [each for is_number, each in telling if each.voids and not (copies and is_number)][:1]
    breaches += [each for _, each in telling if not each.voids][:_MOST_COLUMNS_NAMED]
    losses = {} if mistakes is None else {"The model's error": mistakes}
    return breaches + (find_drift(survey.target, survey.labels, survey.label_names, losses) if with_drift else [])


def find_voiding_breaches(
    X: Any, labels: pl.Series, groups: pl.Series | None = None, used: Collection[str] | None = None
) -> list[Breach]:
    """Copies, sources of several rows, and row numbers. An X that is no table, such as one of images, shows none."""
    if (table := plain_table(X)) is None or table.n_rows != len(labels) or (groups is not None and groups.has_nulls()):
        return []
    words = as_keys(labels, "keep")
    places = words.is_not_null().arg_true().to_numpy().astype(np.intp)
    most = min(_MOST_ROWS, max(1000, _MOST_CELLS // len(table.column_names)))
    if len(places) > most:
        places = places[np.sort(leading_positions(0, len(places), most))]
    words = words.gather(places)
    columns = surveyed_columns(table.take(places), table.column_names, {})
    names = words.unique(maintain_order=True).to_list()
    survey = Survey(columns, labels.name, group_numbers(words, "keep"), names, table.n_rows)
    draws = None if groups is None else np.unique(groups.gather(places).hash(), return_inverse=True)[1]
    return [breach for breach in find_breaches(survey, used=used, draws=draws) if breach.voids]
