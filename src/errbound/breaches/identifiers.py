"""Columns that say which row this is, or whose, or when: IDs and calendar dates. Future rows have new ones."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from errbound.arrays import Numbers
from errbound.tables.rows import Rows
from errbound.tables.sample import Sample
from errbound.tables.schema import Identifier
from errbound.tables.words import as_words
from errbound.text import quoted

_ID_WORDS = frozenset({"id", "ids", "uid", "uuid", "guid", "pk", "key", "mrn", "ssn", "iban", "email", "username"})
# These name an ID alone, or before a word for a number, as in "patient no" and "order number".
_SUBJECTS = frozenset(
    {"account", "applicant", "client", "cust", "customer", "employee", "household", "member", "participant"}
    | {"patient", "person", "respondent", "student", "subject", "user"}
)
_RECORDS = frozenset(
    {"application", "case", "claim", "doc", "invoice", "item", "loan", "order", "policy", "question", "record"}
    | {"row", "sample", "serial", "session", "task", "ticket", "transaction", "visit"}
)
_NUMBER_WORDS = frozenset({"no", "nr", "nbr", "num", "number", "ref", "idx", "index"})
_TIME_WORDS = frozenset({"at", "created", "date", "datetime", "epoch", "time", "timestamp", "ts", "unix", "updated"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_FORM = r"^([0-9a-fA-F]{8}-?[0-9a-fA-F]{4}-?[0-9a-fA-F-]{12,}|[^@\s]+@[^@\s]+\.[a-zA-Z]+)$"
_NUMBERED_FORM = r"^(\D{1,12})[0-9]{3,}$"

# With fewer values, a column such as region_id is a category. People are few only because the table is small.
_FEWEST_IDS, _FEWEST_PEOPLE, _FEWEST_UNNAMED_IDS = 10, 3, 20
# Were the numbers measurements, they would miss so many ties about once in 10,000 columns.
_FEWEST_TIES_MISSED = 9
_NEIGHBOURS = 8
_SECONDS_IN_1990, _SECONDS_IN_2100 = 631_152_000, 4_102_444_800


def is_id_name(name: str) -> bool:
    """Whether a column is named like an ID.

    >>> [is_id_name(name) for name in ("patientID", "doc.id", "Order No.", "id_client", "paid", "number of visits")]
    [True, True, True, True, False, False]
    """
    if not (words := _words(name)):
        return False
    if len(words) == 1:
        stem = words[0].removesuffix("id")
        return words[0] in _ID_WORDS | _SUBJECTS | {"idx", "index", "row", "rownames"} or stem in _SUBJECTS | _RECORDS
    return (
        words[0] == "id" or words[-1] in _ID_WORDS or (words[-1] in _NUMBER_WORDS and words[-2] in _SUBJECTS | _RECORDS)
    )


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
    if numbers is None:
        return "id" if _are_id_words(cells) else None
    values = numbers[~np.isnan(numbers)]
    if not len(values):
        return None
    if _are_dates(cells.name, values):
        return "date"
    if (values != np.round(values)).any():
        return None
    return "id" if _has_id_name(cells.name, len(np.unique(values))) or _are_keys(values, n_table_rows) else None


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _has_id_name(name: str, n_values: int) -> bool:
    words = _words(name)
    # Alone, "customer" may hold "new" and "returning".
    is_of_people = len(words) > 1 and words[-2] in _SUBJECTS
    return n_values >= (_FEWEST_PEOPLE if is_of_people else _FEWEST_IDS) and is_id_name(name)


def _are_id_words(cells: pl.Series) -> bool:
    distinct = as_words(cells.unique()).drop_nulls()
    if _has_id_name(cells.name, len(distinct)):
        return True
    if len(distinct) < _FEWEST_UNNAMED_IDS:
        return False
    prefixes = distinct.str.extract(_NUMBERED_FORM)
    return bool(distinct.str.contains(_ID_FORM).all()) or (not prefixes.has_nulls() and prefixes.n_unique() == 1)


def _are_keys(values: Numbers, n_table_rows: int) -> bool:
    """Whether whole numbers are all different, though so close together that measurements would have tied."""
    if len(values) < _FEWEST_UNNAMED_IDS or np.abs(values).max() >= 2**53:
        return False
    if not (steps := np.diff(np.sort(values))).all():
        return False
    steps /= float(np.gcd.reduce(steps.astype(np.int64)))
    if (np.diff(values) > 0).all() and steps.sum() <= 2 * n_table_rows:
        return True
    # Where values lie g apart, each would share its own with another about once in g times.
    local_steps = np.convolve(steps, np.full(_NEIGHBOURS, 1 / _NEIGHBOURS), "valid")
    return float((0.5 / local_steps).sum()) >= _FEWEST_TIES_MISSED


def _are_dates(name: str, values: Numbers) -> bool:
    """Whether numbers are years or seconds since 1970, under a name that says so, or days such as 20240331."""
    words, low, high = _words(name), float(values.min()), float(values.max())
    if words in (["year"], ["yr"]):
        return 1900 <= low < high <= 2100
    is_named = not _TIME_WORDS.isdisjoint(words)
    if is_named and any(
        _SECONDS_IN_1990 <= low / unit <= high / unit <= _SECONDS_IN_2100 for unit in (1, 1e3, 1e6, 1e9)
    ):
        return True
    if not 19000101 <= low <= high <= 21001231 or not (is_named or len(np.unique(values)) >= _FEWEST_IDS):
        return False
    return bool((np.isin(values // 100 % 100, range(1, 13)) & np.isin(values % 100, range(1, 32))).all())
