"""Cells as words: categories, labels and IDs. A cell's word depends on that cell alone, never on other rows."""

from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.word_keys import FLAGS, Spelling, without_zeros, word_key

UNITS_A_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
# Stands for a column whose files give it types that clash. Its cells are empty, and nothing may use it.
MIXED = pl.Struct({"of several types": pl.Null})


def is_plain(kind: pl.DataType) -> bool:
    # An extension is one program's own type, such as pandas's periods. Older versions of Polars lack that class.
    return not kind.is_nested() and kind not in (pl.Binary, pl.Object) and type(kind).__name__ != "Extension"


def check_plain(column: str, kind: pl.DataType) -> None:
    if not is_plain(kind):
        raise InputError(f"{_what_it_holds(column, kind)}. Convert it or leave it out.")


def blanked(cells: pl.Series) -> pl.Series:
    """The cells, or as many empty ones if they are of a type that nothing can be learned from."""
    return (
        cells if is_plain(cells.dtype) else pl.repeat(None, len(cells), dtype=pl.String, eager=True).alias(cells.name)
    )


def unplain_warnings(kinds: Mapping[str, pl.DataType]) -> list[str]:
    return [
        f"{_what_it_holds(name, kind)}, so it was left out. To learn from it, convert it."
        for name, kind in kinds.items()
        if not is_plain(kind)
    ]


def _what_it_holds(column: str, kind: pl.DataType) -> str:
    if kind == MIXED:
        return f"The files give column {quoted(column)} different types, where it needs one type"
    # The reader of Parquet gives that type to all three.
    if kind == pl.Binary:
        return f"Column {quoted(column)} holds bytes, intervals or decimals of over 38 digits"
    return f"Column {quoted(column)} holds {type(kind).__name__} values, not numbers or text"


def as_words(cells: pl.Series) -> pl.Series:
    """Text without surrounding spaces, null where empty. 1 and 1.0 are one word; 007 and 7 are two."""
    check_plain(cells.name, cells.dtype)
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    if cells.dtype.is_float():
        # NumPy's shortest form is fixed by IEEE arithmetic; Polars's may change between versions.
        cells = cells.fill_nan(None)
        distinct = cells.drop_nulls().unique()
        # Adding zero turns -0.0 into 0.0.
        texts = pl.Series([str(value) for value in distinct.to_numpy() + 0], dtype=pl.String)
        cells = cells.replace_strict(distinct, texts, default=None, return_dtype=pl.String)
    elif cells.dtype == pl.Boolean:
        return cells.cast(pl.String).str.to_titlecase()
    elif cells.dtype == pl.Duration:
        cells = cells.dt.to_string("iso")
    elif cells.dtype in (pl.Date, pl.Datetime) and (is_endless := _is_endless(cells)).any():
        ends = (cells.to_physical() > 0).replace_strict({True: "infinity", False: "-infinity"}, default=None)
        return ends.zip_with(is_endless, as_words(cells.set(is_endless, None)))
    elif isinstance(cells.dtype, pl.Datetime):
        # Left to Polars, the text would depend on the unit of time.
        cells = cells.dt.convert_time_zone("UTC") if cells.dtype.time_zone else cells
        cells = cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    words = cells.cast(pl.String).str.strip_chars().str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
    return words.replace("", None)


def _is_endless(cells: pl.Series) -> pl.Series:
    """Which dates are too far off for Polars to write, as a database's infinity is."""
    a_day = 86_400 * UNITS_A_SECOND[cells.dtype.time_unit] if isinstance(cells.dtype, pl.Datetime) else 1
    return (cells.to_physical().cast(pl.Float64).abs() > 250_000 * 365.0 * a_day).fill_null(False)


def as_keys(cells: pl.Series, spelling: Spelling) -> pl.Series:
    """Each cell's `word_key`, null where the cell is empty."""
    distinct = cells.drop_nulls().unique() if cells.dtype != pl.Null and is_plain(cells.dtype) else cells
    words = as_words(distinct)
    if words.null_count() == len(words):
        return pl.Series(cells.name, [], dtype=pl.String).extend_constant(None, len(cells))
    keys = pl.Series([word and (word_key(word, spelling) or None) for word in words], dtype=pl.String)
    return cells.replace_strict(distinct, keys, default=None, return_dtype=pl.String)


def as_flags(cells: pl.Series) -> pl.Series:
    """The cells with each flag as 1 or 0, be it written True, true, TRUE or 1. Other words stay."""
    return (
        as_keys(cells, "merge").replace_strict(FLAGS, default=None, return_dtype=pl.String).fill_null(as_words(cells))
    )


def are_flags(words: Sequence[str]) -> bool:
    """Whether these are one spelling each of yes, or of no, or of both."""
    meanings = {FLAGS.get(word_key(word, "merge")) for word in words}
    return 0 < len(words) == len(meanings) and None not in meanings


def loosest_key(word: str) -> str:
    """What two words share if any program could take them for one value, as it may -1 and -1.0, or False and 0."""
    key = word_key(word, "merge")
    return FLAGS.get(key, key)


def word_counts(cells: pl.Series) -> Counter[str]:
    check_plain(cells.name, cells.dtype)
    raw = cells.rename("cell").value_counts()
    counts: Counter[str] = Counter()
    for word, count in zip(as_words(raw["cell"]), raw["count"], strict=True):
        if word is not None:
            counts[word] += count
    return counts


def spellings(counts: Mapping[str, int], spelling: Spelling, *, of_feature: bool = False) -> list[dict[str, int]]:
    """For each word, how often each of its spellings occurs. Commonest first, at both levels.

    Among the words `of_feature`, 1.50 is one more way to spell 1.5.
    """
    by_key: dict[str, dict[str, int]] = {}
    for word, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])):
        if key := word_key(word, spelling):
            by_key.setdefault(without_zeros(key) if of_feature and spelling == "merge" else key, {})[word] = count
    return sorted(by_key.values(), key=lambda variants: -sum(variants.values()))


def without_padding(keys: pl.Series) -> pl.Series:
    """The keys without leading zeros, as a spreadsheet that opens a file turns 007 into 7."""
    return keys.str.replace(r"^0+([0-9]+)$", "${1}")
