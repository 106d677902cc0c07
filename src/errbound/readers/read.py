"""The one reader that every command uses. Content tells the format, never a name."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.readers.apostrophes import were_added, without_apostrophe
from errbound.readers.cells import HEAD_ROWS, Cells
from errbound.readers.decimals import find_decimal_mark, with_numbers, without_zero_decimals
from errbound.readers.delimited import Cutter, after_lines, find_rows, find_separator, plain_line_ends, read_head
from errbound.readers.encoding import decode, refuse_garbled
from errbound.readers.header import column_names, find_start, index_columns
from errbound.readers.json_lines import is_json, read_json_lines
from errbound.readers.layout import refuse_unseen_end, select_rows, spare_columns
from errbound.readers.source import ZIP_MAGIC, fingerprint, open_source, source_name
from errbound.support.files import PathLike
from errbound.tables.column_names import match_names, name_key
from errbound.tables.nested import Named
from errbound.tables.options import DOUBTS, ReadOptions
from errbound.tables.parquet import PARQUET_MAGIC, open_file, open_folder, with_named
from errbound.tables.stream import Stream
from errbound.tables.table import Reading, Table, require_columns

if TYPE_CHECKING:
    from errbound.readers.workbook import Sheet

__all__ = ["ReadOptions", "open_table", "read_table"]

# The options that each format has no use for. Any other format is Parquet.
_IDLE = {
    "text": ("sheet",),
    "xlsx": ("separator", "encoding"),
    "JSON Lines": ("sheet", "separator", "header", "title_lines", "units_rows", "footer_rows"),
}


def read_table(path: PathLike, options: ReadOptions | None = None, **more: Any) -> Table:
    """All of `open_table`, in memory."""
    return open_table(path, options, **more).collect()


def open_table(
    path: PathLike,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] | None = None,
    named: Sequence[str] = (),
    may_lack: bool = False,
    like: Reading | None = None,
    numeric: Collection[str] | None = None,
    keep_blank_rows: bool = False,
    losses: Collection[str] = (),
) -> Stream:
    """Open a file, a folder of Parquet files, or standard input if the path is `-`. Show the user `reading.warnings`.

    `columns` keeps only those, which must exist. Each may be in another case, or a dotted name, and a list of one in
    it is that value. `named` are read in that way too, but keep the other columns. With `may_lack` they need not exist,
    as among training rows, which must be read as the test rows are for their IDs to be compared.

    `like` is how a model's table was read: that very file is read the same way again, and for any other it settles what
    the file itself leaves open. `numeric` names the columns that the model reads as numbers: no others then have a say
    in the decimal mark. `keep_blank_rows` is for output that must line up with the input. `losses` are columns in which
    an empty cell counts, so that a blank row may be a row.
    """
    options = options or ReadOptions()
    name, asked = source_name(path), Named([*(columns or ()), *named], may_lack)
    source = Path(path) if os.fspath(path) != "-" and os.path.isdir(path) else open_source(path, name)
    if like is not None or columns is not None:
        # Columns will be asked for by name, so an index does no harm, and may be one of them.
        options = replace(options, keep_index=True)

    reader = Reader(name, options, like, columns, asked, numeric, keep_blank_rows, losses)
    if isinstance(source, Path) or source.startswith(PARQUET_MAGIC):
        stream = reader.parquet(source)
    else:
        reader = reader.of_file(fingerprint([source]))
        stream = reader.finished(reader.workbook(source) if source.startswith(ZIP_MAGIC) else reader.text(source))
    refuse_idle(options, stream.reading, name)
    if stream.n_rows == 0:
        raise _no_rows(name)
    require_columns([*options.kinds, *(() if may_lack else named)], stream.column_names, name)
    return stream


def refuse_idle(options: ReadOptions, reading: Reading, name: str) -> None:
    if idle := options.given(_IDLE.get(reading.format, ("encoding", *_IDLE["JSON Lines"]))):
        raise InputError(f"{idle[0]} does not apply to {name}, which is {reading.format}. Leave it out.")


def _no_rows(name: str) -> InputError:
    return InputError(f"There are no rows in {name}, only column names. Give a table with data in it.")


def _as_before(options: ReadOptions, before: Reading) -> ReadOptions:
    """What the user says now, and for the rest what was settled then."""
    settled = (
        "separator",
        "encoding",
        "decimal",
        "dates",
        "sheet",
        "header",
        "title_lines",
        "units_rows",
        "footer_rows",
    )
    left_open = {each: getattr(before, each) for each in settled if getattr(options, each) is None}
    return replace(options, accept=DOUBTS, **left_open)


@dataclass(frozen=True)
class Reader:
    """The arguments of `open_table`, and the `mark` by which a file that is no Parquet is recognised."""

    name: str
    options: ReadOptions
    like: Reading | None
    columns: Sequence[str] | None
    named: Named
    numeric: Collection[str] | None
    keep_blank_rows: bool
    losses: Collection[str]
    mark: str | None = None

    @property
    def is_known(self) -> bool:
        """Whether this is the very file that the model was fitted on."""
        return self.mark is not None and self.like is not None and self.like.fingerprint == self.mark

    @property
    def _may_restore(self) -> bool:
        """Whether to restore cells. A model's own file is read as it was then, or it could not be verified."""
        return not (self.like and self.is_known) or self.like.restored

    def of_file(self, mark: str) -> Self:
        marked = replace(self, mark=mark)
        return replace(marked, options=_as_before(self.options, self.like)) if self.like and marked.is_known else marked

    def _asked_names(self, names: Sequence[str]) -> dict[str, str]:
        """The name by which a column was asked for, where that is not its own."""
        return {own: asked for asked, own in match_names(self.named.names, names).items()}

    def _column_names(self, header: Sequence[str]) -> tuple[list[str], list[str]]:
        names, warnings = column_names(header)
        asked = self._asked_names(names)
        return [asked.get(name, name) for name in names], warnings

    def finished(self, table: Table) -> Stream:
        table = table if self.columns is None else Stream.of_table(table).select(self.columns).collect()
        if self.options.encoding is None and not (self.like and self.like.encoding == table.reading.encoding):
            # Text that is not used changes nothing, however it is read.
            used = (cells for cells in table.frame if not self.named.names or cells.name in self.named.names)
            refuse_garbled(used, table.reading.encoding, self.name)
        frame = without_zero_decimals(table.frame) if table.reading.decimal == "," else table.frame
        reading = amend(table.reading, fingerprint=self.mark, dates=self.options.dates, types=self.options.kinds)
        return Stream.of_table(replace(table, frame=frame, reading=reading))

    def parquet(self, source: Path | bytes) -> Stream:
        is_folder = isinstance(source, Path) and source.is_dir()
        files = (
            open_folder(source, self.name) if isinstance(source, Path) and is_folder else [open_file(source, self.name)]
        )
        names, columns = list(files[0].schema), self.columns
        if self.named.names:
            files = [file.renamed(self._asked_names(list(file.schema))) for file in files]
            files = with_named(files, self.named, self.name)
            # No rows are compared by lists or structs, and each file may give those another type or leave them out.
            kinds = [each for file in files for each in file.schema.items()]
            unused = {column for column, kind in kinds if kind.is_nested()}
            columns = columns or list(dict.fromkeys(column for column, _ in kinds if column not in unused))
        index, warnings = ([], []) if self.options.keep_index else index_columns(names, names)
        reading = Reading(
            format=f"{len(files):,} Parquet files" if len(files) > 1 else "Parquet",
            decimal=self.options.decimal_mark or ".",
            decimal_known=self.options.decimal is not None,
            dates=self.options.dates,
            types=self.options.kinds,
            warnings=tuple(warnings),
        )
        stream = Stream.of_files(files, self.name, reading, columns)
        return stream.select([name for name in stream.column_names if name not in index]) if index else stream

    def text(self, source: bytes) -> Table:
        content, reading = self.decoded(source)
        if self.options.separator is None and is_json(content):
            return self._json(content, amend(reading, format="JSON Lines"))
        cutter, n_skipped, reading = self.opening(content, reading)
        return self.rows(cutter.cut(after_lines(content, n_skipped), n_skipped, self.options), reading)

    def decoded(self, source: bytes, n_skipped: int = 0) -> tuple[bytes, Reading]:
        given, before = self.options.encoding, self.like.encoding if self.like else None
        content, encoding = decode(source, given, before, self.name, n_skipped)
        return plain_line_ends(content), Reading(format="text", encoding=encoding)

    def opening(self, content: bytes, reading: Reading) -> tuple[Cutter, int, Reading]:
        """Find, from a text's start, how to cut its rows, the number of lines above them, and how it is written."""
        name, options = self.name, self.options
        below_title = after_lines(content, options.title_lines or 0)
        separator = find_separator(below_title, options.separator, name, self.like)
        head = read_head(below_title, separator, options.title_lines or 0, name)
        n_title, has_header, about_title = find_start(head, options, self.like, name)
        head = [record for record in head if record.line > n_title]
        reading = amend(reading, separator=separator, title_lines=n_title, warnings=(*reading.warnings, *about_title))
        return *find_rows(content, separator, head, name, has_header=has_header), reading

    def rows(self, cells: Cells, reading: Reading) -> Table:
        """The table in the cells of a text."""
        header = cells.header.cells if cells.header else [""] * cells.frame.width
        if self._may_restore and were_added(header, cells.frame):
            header = without_apostrophe(pl.Series(header)).to_list()
            cells = replace(cells, frame=pl.DataFrame(list(map(without_apostrophe, cells.frame))))
            note = "Took off the apostrophes that errbound predict puts before text that a spreadsheet would run."
            reading = amend(reading, restored=True, warnings=(*reading.warnings, note))
        cells.frame.columns, about_names = self._column_names(header)
        reading = amend(reading, warnings=(*reading.warnings, *about_names))
        return self._laid_out(cells, self._with_decimal(reading, cells.frame))

    def workbook(self, source: bytes) -> Table:
        from errbound.readers.workbook import read_sheet

        name, options = self.name, self.options
        as_dates = self.like is not None and self.like.durations_as_dates
        sheet = read_sheet(source, options.sheet, name, is_known=self.is_known, durations_as_dates=as_dates)
        grid = Cells(None, with_numbers(sheet.texts, sheet.numbers, "."), 1 + np.arange(sheet.texts.height))
        head = grid.keep(~grid.blank_rows() & (grid.lines > (options.title_lines or 0))).records(0, HEAD_ROWS)
        n_title, has_header, about_title = find_start(head, options, self.like, name)
        first = next(record for record in head if record.line > n_title)
        top = first.line - 1 + has_header
        filled = sheet.filled_down(top) if self._may_restore else None
        sheet = filled or sheet
        texts, numbers = sheet.texts[top:], sheet.numbers[top:]
        texts.columns, about_names = self._column_names(first.cells if has_header else [""] * texts.width)
        warnings = (*sheet.warnings, *about_title, *about_names)
        reading = Reading(
            format="xlsx", sheet=sheet.name, title_lines=n_title, restored=bool(filled), warnings=warnings
        )
        reading = self._with_decimal(reading, texts)
        frame = with_numbers(texts, numbers, reading.decimal)
        return self._laid_out(Cells(first if has_header else None, frame, grid.lines[top:]), reading, sheet)

    def _json(self, content: bytes, reading: Reading) -> Table:
        texts, numbers, about_names = read_json_lines(content, self.name, self.named, self._column_names)
        reading = self._with_decimal(amend(reading, warnings=(*reading.warnings, *about_names)), texts)
        return self._without_index(with_numbers(texts, numbers, reading.decimal), reading)

    def _with_decimal(self, reading: Reading, texts: pl.DataFrame) -> Reading:
        voters = texts.get_columns()
        if self.numeric is not None:
            keys = set(map(name_key, self.numeric))
            voters = [cells for cells in voters if name_key(cells.name) in keys]
        mark = self.options.decimal_mark or find_decimal_mark(
            voters, reading.separator, self.name, self.like, self.columns
        )
        return amend(reading, decimal=mark or ".", decimal_known=mark is not None)

    def _without_index(self, frame: pl.DataFrame, reading: Reading) -> Table:
        index, warnings = ([], []) if self.options.keep_index else index_columns(frame.columns, frame.columns)
        return Table(frame.drop(index), self.name, amend(reading, warnings=(*reading.warnings, *warnings)))

    def _laid_out(self, cells: Cells, reading: Reading, sheet: "Sheet | None" = None) -> Table:
        if cells.frame.height == 0:
            raise _no_rows(self.name)
        body = select_rows(
            cells, self.options, reading.decimal, self.name, lined_up=self.keep_blank_rows, losses=self.losses
        )
        n_expected = self.like.n_columns if self.like else None
        spare, about_index = spare_columns(cells, body.frame, keep_index=self.options.keep_index, n_expected=n_expected)
        frame = pl.DataFrame([column for column in body.frame.iter_columns() if column.name not in spare])
        if sheet is not None and self.losses and not self.options.accepts("sheet-end"):
            refuse_unseen_end(body.frame, self.losses, self.name)
        places = () if sheet is None else sheet.uncalculated_places(body.lines)
        reading = amend(
            reading,
            header=cells.header is not None,
            n_columns=None if cells.header else frame.width,
            units_rows=body.units_rows,
            footer_rows=body.footer_rows,
            n_blank=body.n_blank,
            warnings=(*reading.warnings, *body.warnings, *about_index),
        )
        return Table(frame, self.name, reading, uncalculated=frozenset(cells.frame.columns[place] for place in places))
