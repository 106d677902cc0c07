"""CSV that a spreadsheet opens as text and numbers, never as formulas."""

import polars as pl

from errbound.readers.apostrophes import needs_apostrophe
from errbound.support.text import printable
from errbound.tables.words import check_plain


def csv_lines(frame: pl.DataFrame, separator: str, *, is_for_terminal: bool) -> tuple[bytes, list[str]]:
    """The rows with no header, and some texts that were given an apostrophe so that they stay text.

    A terminal would obey control characters, so for one they are spelled out.
    """
    written = [_written(cells, is_for_terminal) for cells in frame.iter_columns()]
    columns = pl.DataFrame([cells.alias(str(place)) for place, (cells, _) in enumerate(written)])
    # Other programs skip a blank line, and the rows after it would slip.
    empty = '""' if frame.width == 1 else ""
    content = columns.write_csv(
        include_header=False, separator=separator, quote_style="never", null_value=empty
    ).encode()
    return content, [text for _, risky in written for text in risky]


def csv_header(names: list[str], separator: str, *, is_for_terminal: bool) -> tuple[bytes, list[str]]:
    frame = pl.DataFrame({str(place): [name] for place, name in enumerate(names)})
    return csv_lines(frame, separator, is_for_terminal=is_for_terminal)


def _written(cells: pl.Series, is_for_terminal: bool) -> tuple[pl.Series, list[str]]:
    check_plain(cells.name, cells.dtype)
    if cells.dtype.is_float():
        return cells.cast(pl.String).str.strip_suffix(".0"), []
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells, []
    if isinstance(cells.dtype, pl.Enum):
        texts, risky = _written(cells.dtype.categories, is_for_terminal)
        return texts.gather(cells.to_physical()), risky
    texts = cells.dt.to_string("iso") if cells.dtype == pl.Duration else cells.cast(pl.String)
    if is_for_terminal:
        texts = pl.Series([text and printable(text) for text in texts], dtype=pl.String)
    risky = texts.filter(is_risky := needs_apostrophe(texts)).unique(maintain_order=True).head(8).to_list()
    texts = ("'" + texts).zip_with(is_risky, texts) if risky else texts
    # Any separator gets quotes, since a spreadsheet may be set to split on it.
    if (needs_quotes := texts.str.contains('[,;\t|\r\n"]').fill_null(False)).any():
        texts = ('"' + texts.str.replace_all('"', '""', literal=True) + '"').zip_with(needs_quotes, texts)
    return texts, risky
