"""Columns that say which row this is, or whose, or when: IDs and calendar dates. Future rows have new ones."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from errbound.breaches.names import DAY_WORDS, MOMENT_WORDS, is_id_name, names_a_person, words_of
from errbound.support.arrays import Mask, Numbers
from errbound.support.text import quoted
from errbound.tables.rows import Rows
from errbound.tables.sample import Sample
from errbound.tables.schema import Identifier
from errbound.tables.words import as_words

_ID_FORM = r"^([0-9a-fA-F]{8,}|[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[0-9a-fA-F-]{12,}|[^@\s]+@[^@\s]+\.[a-zA-Z]+)$"
_NUMBERED_FORM, _CURRENCY = r"^(\D{1,12})[0-9]{3,}$", r"^[A-Z]{3} $|\p{Sc}"
# Words that begin with a year, and so sort in order of time: 2021Q3, 2021-W05, 2021-03.
_PERIOD_FORM = r"^(19|20)\d\d([- ]?[QWH]\d\d?|-\d\d(-\d\d.*)?)$"
_YEAR_WORDS = frozenset({"year", "yr", "fy"})
_KINDS_OF_YEAR = frozenset({"calendar", "financial", "fiscal", "order", "report", "sale", "survey", "tax"})

# With fewer values, a column such as region_id is a category. People are few only because the table is small.
_FEWEST_IDS, _FEWEST_PEOPLE, _FEWEST_UNNAMED_IDS = 10, 3, 20
# Were the numbers measurements, they would miss so many ties about once in 10,000 columns.
_FEWEST_TIES_MISSED = 9
# Keys may have been entered twice, and a missing date may be written as 0.
_SHARE_ODD = 0.05
_FEW_BY_NATURE = ("participant", "patient", "subj", "subject", "question id")
_MUSICAL_KEYS = 24
_DAYS_IN_1955, _DAYS_IN_2065 = 20_000, 60_000
_NEIGHBOURS = 8
_SECONDS_IN_1990, _SECONDS_IN_2100 = 631_152_000, 4_102_444_800


def identifiers_in(sample: Sample, rows: Rows, n_table_rows: int) -> dict[str, Identifier]:
    """Find the IDs and the dates among the parsed columns of a sample. No other row of the table has a say."""
    order, kinds = np.argsort(sample.places), dict[str, Identifier | None]()
    for name, column in rows.columns.items():
        if column.kind == "date":
            kinds[name] = "date"
        elif column.kind != "duration" and not column.is_flag:
            numbers = rows.values[name][order] if column.kind == "number" else None
            kinds[name] = identifier_kind(sample.table.column(name), numbers, n_table_rows)
    return {name: kind for name, kind in kinds.items() if kind is not None}


def left_out_text(kinds: Mapping[str, Identifier]) -> str:
    """List columns with what each holds.

    >>> left_out_text({"id": "id", "opened": "date"})
    '"id" (IDs), "opened" (dates)'
    """
    return ", ".join(f"{quoted(name)} ({'IDs' if kind == 'id' else 'dates'})" for name, kind in kinds.items())


def identifier_kind(cells: pl.Series, numbers: Numbers | None, n_table_rows: int) -> Identifier | None:
    """Say whether a column that is not typed as dates holds IDs, or dates that are written as numbers.

    The `cells` are some of a table's rows. If the column holds numbers, `numbers` has them, in the table's order.
    """
    if not cells.dtype.is_numeric() and period_numbers(cells) is not None:
        return "date"
    if numbers is None:
        return "id" if _are_id_words(cells) else None
    values = numbers[~np.isnan(numbers)]
    if not len(values):
        return None
    if _are_dates(cells.name, values):
        return "date"
    if (values != np.round(values)).any():
        return None
    is_named = _has_id_name(cells.name, len(np.unique(values)), has_digits=True)
    return "id" if is_named or _are_keys(values, n_table_rows) else None


def period_numbers(cells: pl.Series) -> Numbers | None:
    """Numbers in order of time, if the cells are words such as 2021Q3."""
    if not as_words(cells.drop_nulls().head(5)).str.contains(_PERIOD_FORM).any():
        return None
    words = as_words(cells)
    if words.str.contains(_PERIOD_FORM).sum() < (1 - _SHARE_ODD) * words.count():
        return None
    digits = words.str.extract(_PERIOD_FORM, 0).str.replace_all(r"\D", "").str.head(8)
    return (digits.str.head(4).cast(pl.Float64) * 1e4 + digits.str.slice(4).cast(pl.Float64)).to_numpy()


def _has_id_name(name: str, n_values: int, *, has_digits: bool) -> bool:
    word = " ".join(words_of(name))
    if word == "subject" and not has_digits:
        # It may be one that is taught.
        return False
    is_of_people = names_a_person(name) or (has_digits and word in _FEW_BY_NATURE)
    fewest = _MUSICAL_KEYS + 1 if word == "key" else _FEWEST_PEOPLE if is_of_people else _FEWEST_IDS
    return n_values >= fewest and is_id_name(name)


def _are_id_words(cells: pl.Series) -> bool:
    distinct = as_words(cells.unique()).drop_nulls()
    if _has_id_name(cells.name, len(distinct), has_digits=distinct.str.contains(r"\d").any()):
        return True
    if len(distinct) < _FEWEST_UNNAMED_IDS:
        return False
    prefixes = distinct.str.extract(_NUMBERED_FORM)
    is_numbered = not prefixes.has_nulls() and prefixes.n_unique() == 1 and not prefixes.str.contains(_CURRENCY).any()
    return is_numbered or bool(distinct.str.contains(_ID_FORM).all())


def _are_keys(values: Numbers, n_table_rows: int) -> bool:
    """Whether whole numbers hardly ever tie, and lie too evenly, or too close together, to be measurements."""
    distinct = np.unique(values)
    n_ties = len(values) - len(distinct)
    if len(distinct) < _FEWEST_UNNAMED_IDS or n_ties > _SHARE_ODD * len(values) or np.abs(values).max() >= 2**53:
        return False
    steps = np.diff(distinct)
    steps /= float(np.gcd.reduce(steps.astype(np.int64)))
    if (np.diff(values) > 0).all() and steps.sum() <= 2 * n_table_rows:
        return True
    # Between measurements, a gap's share of two in a row is uniform. Numbers that are handed out come more evenly.
    spread = float(((steps[1:] / (steps[1:] + steps[:-1]) - 0.5) ** 2).mean())
    if n_ties <= len(values) / 100 and 12 * spread < min(0.75, 1 - 6 / np.sqrt(len(steps))):
        return True
    # Where values lie g apart, each would share its own with another about once in g times.
    local_steps = np.convolve(steps, np.full(_NEIGHBOURS, 1 / _NEIGHBOURS), "valid")
    return float((0.5 / local_steps).sum()) >= _FEWEST_TIES_MISSED + 5 * n_ties


def _are_dates(name: str, values: Numbers) -> bool:
    """Whether numbers spell dates, as 20240331 does, or count years, days or seconds under a name that says so."""

    def mostly(are_right: Mask) -> bool:
        return bool(are_right.mean() >= 1 - _SHARE_ODD)

    def lie_in(low: float, high: float) -> bool:
        return mostly((low <= values) & (values <= high))

    words = set(words_of(name))
    if words & _YEAR_WORDS and words <= _YEAR_WORDS | _KINDS_OF_YEAR:
        return lie_in(1900, 2100) and values.min() < values.max()
    # A spreadsheet counts days from 1900.
    if words & DAY_WORDS and lie_in(_DAYS_IN_1955, _DAYS_IN_2065):
        return True
    if words & MOMENT_WORDS and any(lie_in(_SECONDS_IN_1990 * 10**k, _SECONDS_IN_2100 * 10**k) for k in (0, 3, 6, 9)):
        return True
    for unit in (0.01, 1, 1e2, 1e4, 1e6):
        if lie_in(19000101 * unit, 21001232 * unit):
            days = values * 100 + 1 if unit < 1 else values // unit
            is_date = np.isin(days // 100 % 100, range(1, 13)) & np.isin(days % 100, range(1, 32))
            is_named = bool(words & (MOMENT_WORDS | {"month", "period"}))
            return mostly(is_date) and (is_named or len(np.unique(values)) >= _FEWEST_IDS)
    return False
