"""Cells as durations, in seconds, to the microsecond. Saved digests depend on these values."""

from datetime import timedelta

import numpy as np
import polars as pl

from errbound.support.arrays import Numbers
from errbound.tables.distinct import by_value
from errbound.tables.words import as_words

# The longest that Python can print.
LONGEST_SECONDS = timedelta.max.days * 86_400

_SECONDS = r"(?<seconds>[0-9]{1,9})(?:\.(?<fraction>[0-9]{1,9}))?"
# In the first, as Python and pandas write it, a minus belongs to the days alone. The last is ISO 8601, in which
# pandas does the same.
_FORMS = (
    rf"(?<days>-?[0-9]{{1,7}}) days?(?:,? \+?(?<hours>[0-9]{{1,2}}):(?<minutes>[0-5][0-9]):{_SECONDS})?",
    rf"(?<minus>-)?(?<hours>[0-9]{{1,7}}):(?<minutes>[0-5][0-9]):{_SECONDS}",
    r"(?<minus>-)?P(?:(?<days>-?[0-9]{1,7})D)?"
    rf"(?:T(?:(?<hours>[0-9]{{1,7}})H)?(?:(?<minutes>[0-9]{{1,9}})M)?(?:{_SECONDS}S)?)?",
)
_MICROSECONDS = {"days": 86_400 * 10**6, "hours": 3_600 * 10**6, "minutes": 60 * 10**6, "seconds": 10**6}
_CLOCK = (
    r"(?i)^(?<hour>[01]?[0-9]|2[0-3])(?:[:h](?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9]))?"
    r"|\.(?<dotted>[0-5][0-9]\.[0-5][0-9]))\s?(?:(?<half>[ap])\.?m\.?)?$"
)


def as_usual_times(cells: pl.Series) -> pl.Series:
    """Rewrite the times of day that are in another form, and leave other cells as they are.

    >>> as_usual_times(pl.Series(["18.05.00", "18:05", "18h05", "6:05 PM", "12:05:09 a.m.", "18.05"])).to_list()
    ['18:05:00', '18:05:00', '18:05:00', '18:05:00', '0:05:09', '18.05']
    """
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    words, hour, half = as_words(cells), pl.col("hour").cast(pl.Int64), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "p").cast(pl.Int64))
    rest = pl.coalesce(
        pl.col("dotted").str.replace(r"\.", ":"), pl.col("minute") + ":" + pl.col("second").fill_null("00")
    )
    usual = words.str.extract_groups(_CLOCK).struct.unnest().select(hour.cast(pl.String) + ":" + rest).to_series()
    return usual.fill_null(words).alias(cells.name)


def is_declared_duration(cells: pl.Series) -> bool:
    """Whether the type is a duration or a time of day, which counts from midnight as it does when written out."""
    return cells.dtype in (pl.Duration, pl.Time)


def as_durations(cells: pl.Series) -> Numbers:
    """Read durations as seconds. NaN stands for a cell that is no duration.

    >>> as_durations(pl.Series(["1 days 00:00:30", "-1 day, 23:59:00", "0:01:00.5", "PT2M", "P", "60"])).tolist()
    [86430.0, -60.0, 60.5, 120.0, nan, nan]
    """
    if is_declared_duration(cells):
        spans = cells.cast(pl.Duration("ns")) if cells.dtype == pl.Time else cells
        return np.asarray(spans.dt.total_microseconds().cast(pl.Float64).to_numpy() / 10**6)
    return by_value(_from_words, cells)


def _from_words(cells: pl.Series) -> Numbers:
    words, seconds = as_words(cells), np.full(len(cells), np.nan)
    places = words.str.contains(r"^-?(P.*[DHMS]$|[0-9]+(:| day))").fill_null(False).arg_true()
    for form in _FORMS if len(places) else ():
        fields = words.gather(places).str.extract_groups(f"^{form}$").struct.unnest()
        units = [unit for unit in _MICROSECONDS if unit in fields]
        total = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
        total += pl.sum_horizontal(pl.col(unit).cast(pl.Int64) * _MICROSECONDS[unit] for unit in units)
        if "minus" in fields:
            total = pl.when(pl.col("minus").is_null()).then(total).otherwise(-total)
        found = fields.select(pl.when(pl.any_horizontal(pl.col(units).is_not_null())).then(total)).to_series()
        seconds[places] = np.fmin(seconds[places], found.cast(pl.Float64).to_numpy() / 10**6)
    return seconds


def duration_text(threshold: float) -> str:
    """The longest duration that is at most the threshold, so that comparing with either is the same.

    >>> duration_text(120_000), duration_text(-90.5), duration_text(0.0000017)
    ('1 day 9:20:00', '-(0:01:30.5)', '0:00:00.000001')
    """
    whole = round(threshold * 10**6)
    whole -= whole / 10**6 > threshold
    text = str(timedelta(microseconds=abs(whole))).replace(",", "")
    text = text.rstrip("0") if "." in text else text
    return f"-({text})" if whole < 0 else text
