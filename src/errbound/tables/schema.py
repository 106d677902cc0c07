"""What kind of value each column holds. Inferred from the proposal rows, saved, and never guessed again."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Literal

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.support.arrays import Numbers
from errbound.support.text import listed, number_text, quoted
from errbound.tables.dates import SECONDS_A_DAY, as_dates, as_usual_dates, is_declared_date, order_evidence
from errbound.tables.distinct import Distinct
from errbound.tables.durations import as_durations, as_usual_times, is_declared_duration
from errbound.tables.labels import are_marks
from errbound.tables.numbers import INFINITY, as_numbers, unparsed
from errbound.tables.options import DateOrder, Kind
from errbound.tables.specials import Specials
from errbound.tables.table import Table
from errbound.tables.word_keys import Spelling, word_key
from errbound.tables.words import are_flags, as_flags, as_keys, as_words, spellings, word_counts

# With the bins for missing and for other cells, a column's categories must fit in a byte.
MAX_CATEGORIES = 250
# A rarer value teaches little and could single a person out, so it is merged with the others and never saved.
FEWEST_IN_CATEGORY = 5
_FEW_CATEGORIES = 32
_WORDS_IN_A_SENTENCE, _LETTERS_IN_A_SENTENCE = 6, 60
_SHARE_THAT_PARSES = 0.9
_CELLS_TRIED_AS_DATES = 200
# So few dates in the other order are slips of the pen, and are reported as cells that could not be read.
_SLIPS_IN_ORDER = 1 / 20

# For each column of ordered categories, its levels from the lowest to the highest. With none, a column is ordered only
# if it holds true and false.
Orders = Mapping[str, Sequence[str]]
Identifier = Literal["id", "date"]


class Column(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A column's kind, and how its cells are read.

    `categories` are those that a test may name. `merged` records the other spellings that were seen.

    A date is a count of days, or of seconds if the column `has_time`. `order` says how 01/02/2024 is read. A column
    that `is_flag` held nothing but true and false, or 1 and 0, and takes each for the other. The categories of one
    that `is_ordered` run from the lowest to the highest. A duration is a count of seconds. Unless a column
    of numbers `takes_infinity`, as none of format 1 does, an infinite cell is missing. So is a cell that cannot
    be read, unless the column `refuses_unreadable`: its row then gets no label. A column that is `left_out` is
    part of the table, and so of its split and its digest, but no model may read it. One that `keeps_zeros` was
    judged with 1.50 as another category than 1.5, as in formats 1 and 2. The `specials` of a column of numbers are
    codes, which are on no scale, and which a test may name as it would categories. A column with `more_forms` also
    reads dates and times such as 16OCT2022:08:44:16 and 18.00.00, which earlier models were judged without.
    """

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    merged: dict[str, str] = {}
    has_time: bool = False
    order: DateOrder | None = None
    is_flag: bool = False
    is_ordered: bool = False
    takes_infinity: bool = False
    refuses_unreadable: bool = False
    left_out: Identifier | None = None
    keeps_zeros: bool = False
    specials: tuple[float, ...] = ()
    more_forms: bool = False

    @property
    def special_names(self) -> tuple[str, ...]:
        return tuple(map(number_text, self.specials))

    def keys(self, cells: pl.Series, spelling: Spelling) -> pl.Series:
        """What each cell of a column of categories must share with one to be it."""
        return as_keys(as_flags(cells) if self.is_flag else cells, spelling)

    def stray_levels(self, cells: pl.Series, spelling: Spelling) -> pl.Series:
        """The words of the cells that are none of its categories."""
        known = self.keys(pl.Series(self.categories), spelling).implode()
        return as_words(cells.filter(~self.keys(cells, spelling).is_in(known).fill_null(True)))

    def usual(self, cells: pl.Series) -> pl.Series:
        """The cells, with the further forms of dates or times that this column reads written in the usual way."""
        if not self.more_forms:
            return cells
        distinct = Distinct.of(cells)
        return distinct.series((as_usual_dates if self.kind == "date" else as_usual_times)(distinct.values))

    def values(self, table: Table) -> Numbers:
        """A column of numbers, dates or durations as doubles, with NaN for missing."""
        cells = self.usual(table.column(self.name))
        if self.kind == "date":
            return as_dates(cells, table.reading.dates or self.order, has_time=self.has_time)
        if self.kind == "duration":
            return as_durations(cells)
        if self.is_flag and not cells.dtype.is_numeric():
            cells = as_flags(cells)
        is_by_bits = table.reading.floats_by_bits and cells.dtype.is_float()
        infinity = INFINITY if self.takes_infinity else np.nan
        return as_numbers(cells.cast(pl.Float64) if is_by_bits else cells, table.reading.decimal, infinity=infinity)


class Schema(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The features, and in `target` the labels that a model may predict, unless that is a column of numbers."""

    features: tuple[Column, ...]
    target: Column
    spelling: Spelling

    @property
    def labels(self) -> tuple[str, ...]:
        return self.target.categories

    @property
    def is_numeric(self) -> bool:
        return self.target.kind == "number"

    @property
    def left_out(self) -> dict[str, Identifier]:
        return {column.name: column.left_out for column in self.features if column.left_out}


def infer_schema(
    table: Table,
    features: Sequence[str],
    target: str,
    spelling: Spelling,
    orders: Orders | None = None,
    *,
    is_numeric: bool = False,
) -> Schema:
    words = {} if is_numeric else _composed(word_counts(table.column(target)), spelling)
    labels = sorted(spellings(words, spelling), key=lambda variants: next(iter(variants)))
    return Schema(
        features=tuple(
            _with_strictness(
                table,
                _ordered_column(table, name, orders[name], spelling)
                if orders and name in orders
                else infer_column(table, name, spelling),
            )
            for name in features
        ),
        target=Column(target, "number") if is_numeric else _category_column(target, labels),
        spelling=spelling,
    )


def with_specials(schema: Schema, specials: Specials) -> Schema:
    """Take these values off their columns' scales."""
    for column in schema.features:
        if column.name in specials and column.kind != "number":
            raise InputError(
                f"--special is for a column of numbers, and {quoted(column.name)} is read as one of "
                f"{column.kind.replace('y', 'ie')}s. Leave it out, or give --type {quoted(f'{column.name}=number')}."
            )
    return amend(schema, features=tuple(amend(each, specials=specials.get(each.name, ())) for each in schema.features))


def _with_strictness(table: Table, column: Column) -> Column:
    """The column, set to give an unreadable cell no label if these rows have none from which to learn its meaning."""
    if column.kind == "category":
        return amend(column, refuses_unreadable=column.is_ordered)
    cells = table.column(column.name)
    is_typed = column.kind == "number" and cells.dtype.is_numeric() and column.takes_infinity
    return amend(column, refuses_unreadable=is_typed or unparsed(cells, column.values(table)).is_empty())


def find_date_order(cells: pl.Series, table_name: str, otherwise: DateOrder | None = None) -> DateOrder | None:
    """The order that these dates show, or `otherwise`. It is an error if there is none and some date needs one."""
    n_day_first, n_month_first, either = order_evidence(cells)
    if n_day_first + n_month_first and min(n_day_first, n_month_first) <= _SLIPS_IN_ORDER * max(
        n_day_first, n_month_first
    ):
        return "day-first" if n_day_first > n_month_first else "month-first"
    if otherwise is None:
        refuse_either_order(either, cells.name, table_name)
    return otherwise


def refuse_either_order(date: str | None, column: str, table_name: str) -> None:
    if date is not None:
        raise InputError(
            f"The date {quoted(date)}, in column {quoted(column)} of {table_name}, could have its day or its "
            "month first. Say which with --dates day-first or --dates month-first, or write it as year-month-day."
        )


def _mostly_parsed(cells: pl.Series, values: Numbers) -> bool:
    if (n_parsed := np.count_nonzero(~np.isnan(values))) == len(values):
        return bool(n_parsed)
    if not n_parsed:
        return False
    # However many marks there are, such as #NULL! and .a, they say nothing of the column's kind.
    n_others = int((~are_marks(unparsed(cells, values).str.to_lowercase())).sum())
    return bool(n_parsed >= _SHARE_THAT_PARSES * (n_parsed + n_others))


def _infer_kind(cells: pl.Series, numbers: Callable[[], Numbers]) -> Kind:
    if cells.dtype.is_numeric():
        return "number"
    if is_declared_date(cells):
        return "date"
    if is_declared_duration(cells):
        return "duration"
    if cells.dtype != pl.String:
        return "category"
    if _mostly_parsed(cells, numbers()) and np.isfinite(numbers()).any():
        return "number"
    first = cells.drop_nulls().head(_CELLS_TRIED_AS_DATES)
    if _mostly_parsed(first, as_durations(first)):
        return "duration"
    if not first.str.contains("[0-9]{2}").any():
        return "category"
    dates = as_usual_dates(first)
    either_way = np.fmin(as_dates(dates, "day-first", has_time=True), as_dates(dates, "month-first", has_time=True))
    if _mostly_parsed(first, either_way):
        return "date"
    # Only now, since a date such as 01.03.22 could be a time too.
    return "duration" if _mostly_parsed(first, as_durations(as_usual_times(first))) else "category"


def infer_column(table: Table, name: str, spelling: Spelling) -> Column:
    cells = table.column(name)
    numbers = cache(lambda: as_numbers(cells, table.reading.decimal, infinity=np.inf))
    kind = table.reading.types.get(name) or _infer_kind(cells, numbers)
    if kind == "number":
        is_zero, is_one = numbers() == 0, numbers() == 1
        is_flag = bool(is_zero.any() and is_one.any() and (is_zero | is_one | np.isnan(numbers())).all())
        is_vast = (np.abs(numbers()[np.isfinite(numbers())]) >= INFINITY).any()
        return Column(name, kind, is_flag=is_flag, takes_infinity=not (is_flag or is_vast))
    if kind == "duration":
        return Column(name, kind, more_forms=True)
    if kind == "date":
        cells = as_usual_dates(cells)
        order = table.reading.dates or find_date_order(cells, table.name)
        has_time = bool((as_dates(cells, order, has_time=True) % SECONDS_A_DAY > 0).any())
        return Column(name, kind, has_time=has_time, order=order, more_forms=True)
    words = spellings(_composed(word_counts(cells), spelling), spelling, of_feature=True)
    if name not in table.reading.types and _is_free_text(words):
        words = []
    if not are_flags([next(iter(variants)) for variants in words]):
        words = [variants for variants in words if sum(variants.values()) >= FEWEST_IN_CATEGORY][:MAX_CATEGORIES]
    column = _category_column(name, words)
    return amend(column, is_flag=are_flags(column.categories))


def _is_free_text(words: Sequence[Mapping[str, int]]) -> bool:
    """Whether these are sentences, and too many of them to be the answers on a form."""
    n_once = sum(sum(variants.values()) == 1 for variants in words)
    if len(words) <= _FEW_CATEGORIES and n_once <= max(2, len(words) / 2):
        return False
    texts = [next(iter(variants)) for variants in words]
    n_long = sum(len(text.split()) >= _WORDS_IN_A_SENTENCE or len(text) >= _LETTERS_IN_A_SENTENCE for text in texts)
    return 2 * n_long >= len(texts)


def _ordered_column(table: Table, name: str, levels: Sequence[str], spelling: Spelling) -> Column:
    if not levels:
        column = infer_column(table, name, spelling)
        if not (column.is_flag and len(column.categories) == 2):
            return column
        levels = pl.Series(column.categories).gather(as_flags(pl.Series(column.categories)).arg_sort()).to_list()
    if len({word_key(level, spelling) for level in levels}) < len(levels):
        raise InputError(
            f"The levels of {quoted(name)} must be all different, and some of {listed(levels, 12)} differ only in "
            "spelling. To hold them apart, give --spelling keep."
        )
    column = Column(name, "category", tuple(levels), is_flag=are_flags(levels), is_ordered=True)
    refuse_stray_levels(column, column.stray_levels(table.column(name), spelling).unique().sort().to_list())
    return column


def refuse_stray_levels(column: Column, strays: Sequence[str]) -> None:
    if strays:
        raise InputError(
            f"Column {quoted(column.name)} holds {listed(strays)}, which its order lacks: "
            f"{listed(column.categories, 12)}. Give every level its place in --order, or leave such cells empty."
        )


def _composed(counts: Counter[str], spelling: Spelling) -> Counter[str]:
    """The counts with each accent composed. It looks the same either way, so the model names the usual form."""
    if spelling == "keep" or all(word.isascii() for word in counts):
        return counts
    composed: Counter[str] = Counter()
    for word, count in counts.items():
        composed[unicodedata.normalize("NFC", word)] += count
    return composed


def _category_column(name: str, words: list[dict[str, int]]) -> Column:
    return Column(
        name,
        "category",
        categories=tuple(next(iter(variants)) for variants in words),
        merged={other: usual for usual, *others in words for other in others},
    )
