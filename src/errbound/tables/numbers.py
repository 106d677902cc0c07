"""Cells as numbers. A cell's value depends on that cell and the decimal mark alone, never on other rows."""

import numpy as np
import polars as pl

from errbound.support.arrays import Numbers
from errbound.tables.distinct import Distinct
from errbound.tables.options import DecimalMark
from errbound.tables.words import as_words

# Ways to write "no value" among numbers. Among words they may be real categories.
MISSING_MARKS = (
    "?",
    "-",
    "--",
    ".",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "nan",
    "null",
    "none",
    "<na>",
    "\\n",
    "\u2013",
    "\u2014",
)
# What a spreadsheet shows, and writes to CSV, where a formula has no result.
SHEET_ERRORS = ("#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!", "#spill!", "#calc!")

# What stands for infinity in a feature. It is above every threshold, and yet a weight times it cannot overflow.
INFINITY = 1e150
_INFINITE = {sign + word: sign + "inf" for sign in ("", "+", "-") for word in ("inf", "infinity", "\u221e")}

# The Unicode minus, a dash that stands for one, and full-width digits and signs.
_PLAIN_FORMS = {"\u2212": "-", "\u2013": "-"} | {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789+-.,%"}


def _number_pattern(decimal: str, grouping: str) -> str:
    thousands = rf"[1-9][0-9]{{0,2}}([{grouping} '\u2019\u00a0\u202f\u2009][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if grouping == "," else ""
    grouped = thousands + lakhs
    return rf"^[+-]?(([0-9]+|{grouped})([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?%?$"


NUMBER_WITH = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def bare_digits(cells: pl.Series) -> pl.Series:
    """Strip what surrounds a number: spaces, a currency sign, an accountant's brackets or trailing minus."""
    return (
        cells.str.strip_chars()
        .str.replace_many(list(_PLAIN_FORMS), list(_PLAIN_FORMS.values()))
        .str.replace(r"^\((.*)\)$|^(.*[0-9])-$", "-${1}${2}")
        .str.replace(r"^([+-]?)(?:[A-Z]{1,2}\$|\p{Sc})\s*|\s*\p{Sc}$", "${1}")
        .str.replace(r"\s+%$", "%")
    )


def as_numbers(cells: pl.Series, decimal: DecimalMark, *, infinity: float = np.nan) -> Numbers:
    """Read cells as doubles.

    NaN stands for a cell that is empty or not a number. An infinite one is `infinity`, with its sign.
    """
    if cells.dtype.is_integer():
        return cells.cast(pl.Float64).to_numpy()
    if cells.dtype.is_decimal():
        parsed = cells.cast(pl.String).cast(pl.Float64)
    elif cells.dtype.is_float():
        parsed = widened(cells)
    elif cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        parsed = cells.cast(pl.Float64)
    else:
        parsed = _parse(cells if cells.dtype == pl.String else as_words(cells), decimal)
    values = parsed.to_numpy()
    # Adding zero turns -0.0 into 0.0, so that equal numbers have equal bytes.
    numbers = np.where(np.isfinite(values), values + 0.0, np.nan)
    if not np.isnan(infinity) and (is_infinite := np.isinf(values)).any():
        numbers[is_infinite] = np.copysign(infinity, values[is_infinite])
    return numbers


def widened(cells: pl.Series) -> pl.Series:
    """Floats of any width as the doubles that they print as, which is what a text file of them would hold.

    By its bits, a single-precision 0.4 is 0.4000000059, and would fail the printed test `<= 0.4`.

    >>> widened(pl.Series([0.4], dtype=pl.Float32)).item()
    0.4
    """
    if cells.dtype == pl.Float64:
        return cells
    return (cells.cast(pl.String) if cells.dtype == pl.Float32 else as_words(cells)).cast(pl.Float64)


def _parse(cells: pl.Series, decimal: DecimalMark) -> pl.Series:
    if decimal == ".":
        plain = cells.cast(pl.Float64, strict=False)
        if plain.null_count() == cells.null_count():
            return plain
    distinct = Distinct.of(cells)
    digits = plain_digits(distinct.values, decimal)
    if digits.has_nulls():
        words = distinct.values.str.strip_chars().str.to_lowercase().str.replace("\u2212", "-", literal=True)
        digits = digits.fill_null(words.replace_strict(_INFINITE, default=None, return_dtype=pl.String))
    return distinct.series(digits.cast(pl.Float64, strict=False))


def plain_digits(cells: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Each number as Python writes one, with no digit lost, and null for anything else."""
    digits = bare_digits(cells)
    digits = digits.set(~digits.str.contains(NUMBER_WITH[decimal]).fill_null(False), None)
    digits = digits.str.replace_all(rf"[^0-9eE+%{decimal}-]", "").str.replace(decimal, ".", literal=True)
    return digits.str.replace("%", "e-2", literal=True)


def unparsed(cells: pl.Series, values: Numbers) -> pl.Series:
    """The cells that hold something, yet gave no number."""
    if not (is_nan := np.isnan(values)).any():
        return pl.Series(cells.name, [], dtype=pl.String)
    distinct = Distinct.of(cells.filter(pl.Series(is_nan)))
    words = as_words(distinct.values)
    return distinct.series(words.set(words.str.to_lowercase().is_in(MISSING_MARKS), None)).drop_nulls()
