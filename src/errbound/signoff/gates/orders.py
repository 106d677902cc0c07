"""Which orders of a table's rows may be of time: that of its dates, and its own unless it was only sorted."""

from contextlib import suppress

import numpy as np

from errbound.breaches.identifiers import identifier_kind, period_numbers
from errbound.breaches.names import BIRTH_WORDS, TIME_WORDS, has_word
from errbound.claims.metrics import ERROR
from errbound.errors import InputError
from errbound.signoff.gates.run import Outcomes, Result, Run
from errbound.signoff.other_columns import OtherColumns
from errbound.support.arrays import Numbers, Positions
from errbound.tables.numbers import as_numbers
from errbound.tables.schema import infer_column
from errbound.tables.split import position_keys
from errbound.tables.table import Table
from errbound.tables.words import as_words

_MOST_DATES, _MOST_COLUMNS, _FEWEST_SORTED = 5, 50, 5
_LIKE_A_DATE = r"^\d{4}[-/.]\d\d|^\w+[-/. ]+\w+[-/., ]+\d{2}"


def orders_by_date(rows: Outcomes, draws: Positions, others: OtherColumns) -> dict[str | None, Positions]:
    """For each column of dates, the draws that have one, from the earliest. Those of one date go in random order."""
    orders: dict[str | None, Positions] = {}
    for name in others.names:
        head = others.heads.get(name)
        is_likely = head is not None and as_words(head.drop_nulls().head(5)).str.contains(_LIKE_A_DATE).any()
        if len(orders) == _MOST_DATES or has_word(name, BIRTH_WORDS) or not (is_likely or has_word(name, TIME_WORDS)):
            continue
        if (table := others.at(name, rows.places[draws])) is not None and (times := _times(table, name)) is not None:
            orders[name] = draws[np.lexsort((position_keys(0, draws), times))[: np.count_nonzero(~np.isnan(times))]]
    return orders


def _times(table: Table, name: str) -> Numbers | None:
    # Dates whose day and month cannot be told apart have no order.
    with suppress(InputError):
        column = infer_column(table, name, "keep")
        values = column.values(table) if column.kind in ("date", "number") else None
        if column.kind == "date" or (values is not None and identifier_kind(table.column(name), values, 0) == "date"):
            return values
    return period_numbers(table.column(name))


def is_only_sorted(run: Run[Result], draws: Positions, others: OtherColumns) -> bool:
    """Whether the rows are sorted, as a whole or within classes or subgroups, by something that cannot be time.

    Most other columns can be: a running total, a source or a model's name all change as time goes by.
    """
    rows, decimal = run.sample, run.spaced.reading.decimal
    blocks = [rows.codes(*parts)[draws] for parts in ((), ("truth",), ("by",), ("by", "truth"))]
    blocks = [each for each in blocks if _n_runs(each) == len(np.unique(each))]

    def is_sorted(values: Numbers) -> bool:
        known = ~np.isnan(values)
        steps = [np.sign(np.diff(values[known]))[np.diff(each[known]) == 0] for each in blocks]
        return any(len(np.unique(each[each != 0])) == 1 for each in steps)

    def is_in_runs(codes: Positions) -> bool:
        pairs = [(each, each * (codes.max() + 1) + codes) for each in blocks]
        return any(_n_runs(outer) < _n_runs(inner) == len(np.unique(inner)) for outer, inner in pairs)

    measures = [rows.losses(ERROR, None).values]
    for place in range(len(run.models)):
        measures.append(rows.losses_of(place, ERROR, None).values)
        if is_in_runs(rows.codes(f"pred {place}")[draws]):
            return True
    if run.roles.group is not None:
        groups = rows.codes("group")
        measures += [(np.bincount(groups, each) / np.bincount(groups))[groups] for each in measures]
    if run.roles.numbers is not None:
        truth = as_numbers(rows.table.column(run.roles.numbers.truth), decimal)
        for name in run.models:
            error: Numbers = as_numbers(rows.table.column(name), decimal) - truth
            measures += [error, np.abs(error)]
    for name in {*run.roles.numeric, *filter(None, [run.scores])}:
        scores = as_numbers(rows.table.column(name), decimal)
        measures += [scores, np.abs(scores), np.abs(scores - 0.5).round(9)]
    if any(is_sorted(each[draws]) for each in measures):
        return True
    return any(_is_alphabetical(others, name, rows.places[draws]) for name in list(others.heads)[:_MOST_COLUMNS])


def _is_alphabetical(others: OtherColumns, name: str, places: Positions) -> bool:
    """Whether categories come in the order of the alphabet, and are too many for time to have put them so."""
    if has_word(name, TIME_WORDS | {"model"}) or (table := others.at(name, places)) is None:
        return False
    words = as_words(table.column(name)).drop_nulls()
    is_category = _FEWEST_SORTED <= words.n_unique() < len(words) / 2 and not words.str.contains(r"\d").any()
    return is_category and (words.is_sorted() or words.str.to_lowercase().is_sorted())


def _n_runs(codes: Positions) -> int:
    return 1 + int(np.count_nonzero(np.diff(codes)))
