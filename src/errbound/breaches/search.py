"""The search for voiding breaches in a Python caller's X and labels, and the wording that `fit` shares."""

from collections.abc import Collection
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from errbound.breaches.columns import find_clustering_ids, find_telling_columns, find_unnamed_sources
from errbound.breaches.copies import find_copies
from errbound.breaches.names import BIRTH_WORDS, has_word
from errbound.breaches.order import drift_along
from errbound.breaches.survey import Breach, Survey, first_rows, identifiers_among, is_ordered, surveyed_columns
from errbound.support.text import quoted
from errbound.tables.frames import plain_table
from errbound.tables.sample import group_numbers
from errbound.tables.split import leading_positions
from errbound.tables.words import as_keys

_MOST_COLUMNS_NAMED = 3

_MOST_ROWS, _MOST_CELLS = 100_000, 10_000_000


def clustering_text(name: str, what: str = "the labels") -> str:
    return (
        f"The values of column {quoted(name)} repeat, and {what} cluster by them, as by a patient's or a "
        "customer's ID. Rows from one source are not independent."
    )


def telling_advice(survey: Survey) -> list[Breach]:
    return [
        Breach(
            f"Column {quoted(name)} alone all but gives the label, so the model is of use only if that column is known "
            "at the time of predicting."
        )
        for name in islice(find_telling_columns(survey.without(survey.identifiers)), _MOST_COLUMNS_NAMED)
    ]


def _source_breach(name: str) -> Breach:
    return Breach(
        f"{clustering_text(name)} Use --group {quoted(name)} or, if future rows will have these same values, declare "
        "that with --assume independent.",
        voids=True,
    )


def _numbering_breaches(survey: Survey, used: Collection[str] | None) -> list[Breach]:
    """Find the IDs and dates along which labels change. They give a row's label away, as no future row's will."""
    return [
        Breach(
            f"Column {quoted(name)} seems to number or date the rows, the labels change along it, and the model can "
            "read it. Future rows will have other values: fit the model without that column. If it is a measurement, "
            "declare that with --assume independent.",
            voids=True,
        )
        for name, cells in survey.columns.items()
        if name in survey.identifiers
        and not has_word(name, BIRTH_WORDS)
        and (used is None or name in used)
        and is_ordered(cells)
        and drift_along(survey, name)
    ]


def find_voiding_breaches(
    X: Any,
    labels: pl.Series,
    groups: pl.Series | None = None,
    used: Collection[str] | None = None,
    facts: Collection[str] = (),
) -> list[Breach]:
    """Find copies, sources of several rows, and row numbers. An X that is no table, such as images, shows none.

    The model reads the columns in `used`, or else all. Rows of one of the `groups` may be alike, so one stands for all.
    """
    if "independent" in facts:
        return []
    if (table := plain_table(X)) is None or table.n_rows != len(labels) or (groups is not None and groups.has_nulls()):
        return []
    words = as_keys(labels, "keep")
    places = words.is_not_null().arg_true().to_numpy().astype(np.intp)
    most = min(_MOST_ROWS, max(1000, _MOST_CELLS // len(table.column_names)))
    if len(places) > most:
        places = places[np.sort(leading_positions(0, len(places), most))]
    words = words.gather(places)
    columns = surveyed_columns(sample := table.take(places), table.column_names, {})
    identifiers = identifiers_among(sample, columns, table.column_names, table.n_rows)
    names = words.unique(maintain_order=True).to_list()
    survey = Survey(columns, labels.name, group_numbers(words, "keep"), names, table.n_rows, identifiers)
    if groups is not None:
        survey = survey.take(first_rows(np.unique(groups.gather(places).hash(), return_inverse=True)[1]))
    return (
        [_source_breach(name) for name in find_clustering_ids(survey)[:1]]
        or find_copies(survey)
        or [_source_breach(name) for name in find_unnamed_sources(survey)[:1]]
        or _numbering_breaches(survey, used)
    )
