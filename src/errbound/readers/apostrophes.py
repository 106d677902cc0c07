"""The apostrophe that keeps a spreadsheet from running a text as a formula: putting it on, and taking it off again."""

import re
from collections.abc import Sequence

import polars as pl

# Text that starts with apostrophes of its own gets one more, so that taking one off always gives it back.
_FORMULA_START = r"(?s)^'*([\s\x1c-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20].|[\t\r])"
_NUMBER = r"^'*[+-][.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?%?$"
_ADDED = re.compile(r"lower|upper|score|probability|reason_[0-9]+")


def needs_apostrophe(texts: pl.Series) -> pl.Series:
    """Which of these a spreadsheet would take for formulas, but for any apostrophes in front.

    >>> needs_apostrophe(pl.Series(["=1+1", "-1", "+", "<=50K", "'-ve", "'tis"])).to_list()
    [True, False, False, False, True, False]
    """
    is_risky = texts.str.contains(_FORMULA_START).fill_null(False)
    return is_risky & ~texts.str.contains(_NUMBER) if is_risky.any() else is_risky


def without_apostrophe(texts: pl.Series) -> pl.Series:
    return texts.str.strip_prefix("'").zip_with(needs_apostrophe(texts), texts)


def kept_names(header: Sequence[str]) -> list[str] | None:
    """The columns that were carried through, or None unless the header is one that `predict` writes."""
    names = list(header)
    while names and _ADDED.fullmatch(names[-1]):
        names.pop()
    return (
        without_apostrophe(pl.Series(names[:-1], dtype=pl.String)).to_list() if names[-1:] == ["prediction"] else None
    )


def were_added(header: Sequence[str], frame: pl.DataFrame) -> bool:
    """Whether `predict` wrote these rows, and put an apostrophe on some text. Columns may follow its own.

    It leaves no text that would run, so one such cell shows that the apostrophes are someone else's.
    """
    if "prediction" not in header:
        return False
    end = len(header) if kept_names(header) is not None else header.index("prediction") + 1
    columns = [pl.Series(header[:end]), *frame.get_columns()[:end]]
    risky = pl.concat([cells.filter(needs_apostrophe(cells)).alias("") for cells in columns])
    return not risky.is_empty() and risky.str.starts_with("'").all()
