"""Cells as dates: whole days, or whole seconds, since 1970. A time with an offset is taken in UTC.

A cell's value depends on that cell and the order of day and month alone. Saved digests depend on these values.
"""

import math

import numpy as np
import polars as pl

from errbound.support.arrays import Numbers
from errbound.tables.options import DateOrder
from errbound.tables.words import UNITS_A_SECOND, as_words

SECONDS_A_DAY = 86_400
# The start of the year 1 and of the year 10000.
FIRST_SECOND, END_SECOND = -62_135_596_800, 253_402_300_800

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, month in enumerate(_MONTH_NAMES.split(), 1) for spelling in (month, month[:3])
} | {"sept": 9}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?:t|,? |, at | at )(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9])(?:[.,][0-9]+)?)?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<hours>[01][0-9]):?(?<minutes>[0-5][0-9])?)?)?"
)
_DAY, _YEAR, _NAME = r"(?<day>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?<year>[0-9]{4}|[0-9]{2})", r"(?<month>[a-z]{3,9})\.?"
# Only in the last of these can day and month be mistaken for each other.
_FORMS = (
    r"(?<year>[0-9]{4})[-/.](?<month>[0-9]{1,2}|[a-z]{3})[-/.](?<day>[0-9]{1,2})",
    r"(?<year>[0-9]{4})(?<month>[0-9]{2})(?<day>[0-9]{2})",
    r"(?<year>[0-9]{4})-(?<month>[0-9]{2})(?<day>)",
    rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    rf"{_NAME}[- ](?<year>[0-9]{{4}})(?<day>)",
    rf"(?<day>[0-9]{{1,2}})(?<mark>[-/.]) ?(?<month>[0-9]{{1,2}})[-/.] ?{_YEAR}",
)
_FIELDS = ("year", "month", "day", "mark", "hour", "minute", "second", "half", "sign", "hours", "minutes")
# As in POSIX, 68 is 2068 and 69 is 1969.
_LAST_SHORT_YEAR = 68


# Further ways to write a date or a time, each with the usual way. Only a column that has `more_forms` reads them.
_MORE_FORMS = {
    # SAS's 16OCT2022:08:44:16, and web servers' logs.
    r"^(\d\d?/?[a-z]{3}/?\d{2,4}):(\d\d?:)": "${1} ${2}",
    # A camera's 2022:10:16 08:44:16, ISO's 20221016T084416, and C's Sun Oct 16 08:44:16 2022.
    r"^(\d{4}):(\d\d):(\d\d) ": "${1}-${2}-${3} ",
    r"^(\d{8}t\d\d)(\d\d)(\d\d)": "${1}:${2}:${3}",
    r"^([a-z]{3} [a-z]{3} +\d\d?) (\d\d:\d\d:\d\d(?: utc| gmt)?) (\d{4})$": "${1} ${3} ${2}",
    # Points in the time after a date, as in Oracle, Db2 and several languages.
    r"^(\S{6,11})[ t-](\d\d?)\.(\d\d)\.(\d\d)": "${1} ${2}:${3}:${4}",
    r"^(\S{6,11} \d\d?)\.(\d\d)$": "${1}:${2}",
}


def as_usual_dates(cells: pl.Series) -> pl.Series:
    """Rewrite the dates that are in one of the further forms, and leave other cells as they are."""
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    words = as_words(cells)
    for form, usual in _MORE_FORMS.items():
        words = words.str.replace(f"(?i){form}", usual)
    return words


def is_declared_date(cells: pl.Series) -> bool:
    return cells.dtype in (pl.Date, pl.Datetime)


def as_dates(cells: pl.Series, order: DateOrder | None, *, has_time: bool) -> Numbers:
    """Dates in seconds if `has_time`, or else days. NaN is no date or, with no `order`, one such as 01/02/2024."""
    if cells.dtype == pl.Date:
        seconds = cells.to_physical().cast(pl.Float64) * SECONDS_A_DAY
    elif isinstance(cells.dtype, pl.Datetime):
        seconds = (cells.to_physical() // UNITS_A_SECOND[cells.dtype.time_unit]).cast(pl.Float64)
    else:
        words = as_words(cells)
        parts = _parts(words)
        if parts.is_empty():
            return np.full(len(cells), np.nan)
        seconds = words.replace_strict(parts["word"], _seconds(parts, order), default=None, return_dtype=pl.Float64)
    values = seconds.to_numpy()
    values = np.where((values >= FIRST_SECOND) & (values < END_SECOND), values, np.nan)
    return values if has_time else np.floor(values / SECONDS_A_DAY)


def order_evidence(cells: pl.Series) -> tuple[int, int, str | None]:
    """How many different cells can only be day first, how many only month first, and one that could be either."""
    if is_declared_date(cells):
        return 0, 0, None
    parts = _parts(as_words(cells)).filter(pl.col("mark").is_not_null())
    day_first, month_first = _seconds(parts, "day-first"), _seconds(parts, "month-first")
    either = parts["word"].filter((day_first != month_first) & _seconds(parts, None).is_null())
    return (
        int((day_first.is_not_null() & month_first.is_null()).sum()),
        int((month_first.is_not_null() & day_first.is_null()).sum()),
        either[0] if len(either) else None,
    )


def short_year_example(cells: pl.Series) -> str | None:
    if is_declared_date(cells):
        return None
    words = _parts(as_words(cells)).filter(pl.col("year").str.len_bytes() == 2)["word"]
    return words[0] if len(words) else None


def date_text(threshold: float, *, has_time: bool) -> str:
    """The last date that is at most the threshold. Dates are whole numbers, so comparing with either is the same.

    >>> date_text(19052.5, has_time=False), date_text(-0.5, has_time=True)
    ('2022-03-01', '1969-12-31 23:59:59')
    """
    whole = math.floor(threshold)
    return str(np.datetime64(whole, "s") if has_time else np.datetime64(whole, "D")).replace("T", " ")


def _parts(words: pl.Series) -> pl.DataFrame:
    """Each different word that is shaped like a date, with its fields as text."""
    rest = words.drop_nulls().unique(maintain_order=True).rename("word").to_frame()
    rest = rest.filter(pl.col("word").str.len_bytes() < 70, pl.col("word").str.contains("[0-9]{2}"))
    rest = rest.with_columns(plain=pl.col("word").str.to_lowercase().str.replace_all(r"\s+", " "))
    found = [pl.DataFrame(schema=dict.fromkeys(("word", *_FIELDS), pl.String))]
    for form in _FORMS:
        if rest.is_empty():
            break
        fields = rest["plain"].str.extract_groups(f"^{_WEEKDAY}{form}{_TIME}$").struct.unnest()
        is_found = fields["year"].is_not_null()
        found.append(fields.with_columns(word=rest["word"]).filter(is_found))
        rest = rest.filter(~is_found)
    # A version such as 1.2.10 is no date.
    return pl.concat(found, how="diagonal").filter(
        ~pl.col("word").str.contains(r"^([0-9]\.[0-9]+|[0-9]+\.[0-9])\.[0-9]{2}$")
    )


def _seconds(parts: pl.DataFrame, order: DateOrder | None) -> pl.Series:
    def number(field: str) -> pl.Expr:
        return pl.col(field).cast(pl.Int64, strict=False)

    year, hour, mark = number("year"), number("hour").fill_null(0), pl.col("mark")
    century = pl.when(year > _LAST_SHORT_YEAR).then(1900).otherwise(2000)
    year = pl.when(pl.col("year").str.len_bytes() == 2).then(year + century).otherwise(year)
    month = number("month").fill_null(pl.col("month").replace_strict(_MONTHS, default=None, return_dtype=pl.Int64))
    day = number("day").fill_null(1)

    def days(month: pl.Expr, day: pl.Expr) -> pl.Expr:
        text = pl.format("{}-{}-{}", year.cast(pl.String).str.zfill(4), month, day)
        return text.str.to_date("%Y-%m-%d", strict=False).to_physical().cast(pl.Int64)

    written, swapped = days(month, day), days(day, month)
    if order is None:
        # Dates with points are written day first.
        is_open = (mark != ".") & (written != swapped)
        either_way = pl.when(is_open).then(None).otherwise(pl.coalesce(written, swapped))
    else:
        either_way = written if order == "day-first" else swapped
    date = pl.when(mark.is_null()).then(written).otherwise(either_way)

    on_clock = pl.when(hour.is_between(1, 12)).then(hour % 12 + 12 * (pl.col("half") == "pm").cast(pl.Int64))
    hour = pl.when(pl.col("half").is_not_null()).then(on_clock).when(hour < 24).then(hour)
    offset = (60 * number("hours") + number("minutes").fill_null(0)).fill_null(0)
    minutes = 60 * hour + number("minute").fill_null(0) - pl.when(pl.col("sign") == "-").then(-offset).otherwise(offset)
    total = date * SECONDS_A_DAY + 60 * minutes + number("second").fill_null(0)
    return parts.select(total.cast(pl.Float64)).to_series()
