"""One sheet of an xlsx workbook, as the strings that a CSV of it would hold, with no digit lost."""

import io
import logging
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.support.text import counted, listed, quoted, suggestion
from errbound.tables.limits import check_extent, check_unpacked

_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\s[^>]*?\br=[\"']([A-Za-z]{1,9})(\d{1,12})[\"'][^>]*(?<!/)>")
_FORMULA_CELL = re.compile(rb"<(?:\w+:)?c\b([^>]*)>\s*<(?:\w+:)?f\b([^>]*)>(.*?)</(?:\w+:)?c>", re.DOTALL)
_SAVED_RESULT = re.compile(rb"<(?:\w+:)?(?:v>[^<]|is>)")
_CELL_NAME = re.compile(rb"([A-Za-z]{1,9})\$?(\d{1,12})")
# How a program that cannot calculate tells a spreadsheet to ignore the results that it saved.
_NOT_CALCULATED = re.compile(rb"""\b(fullCalcOnLoad=["'](1|true)|(calcOnSave|calcCompleted)=["'](0|false))""")
# As a string, a duration is a date near a spreadsheet's first day. Only the cell's own type tells them apart.
_EARLY_DATE = r"^(18\d|190)\d-\d\d-\d\d "
# The reader knows only the errors of old spreadsheets, and fails at #SPILL!, #CALC! and the like.
_UNKNOWN_ERROR = re.compile(
    rb"""(\bt=["']e["'][^>]*>(?:\s*<(?:\w+:)?f\b[^>]*>(?:[^<]*</(?:\w+:)?f>)?)?\s*<(?:\w+:)?v>)"""
    rb"(?!#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)<)[^<]+<"
)
# The reader makes room for every cell up to the last. Past this many, all but a few must be in used rows and columns.
_CELLS_READ_QUICKLY, _MOST_ROOM_A_CELL = 4_000_000, 10
_SURPRISES = {
    re.compile(rb' t="e"'): ("cell", "with an error such as #DIV/0!, read as empty"),
    re.compile(rb'<row [^>]*hidden="(?:1|true)"'): ("hidden row", "read like any other"),
}
_MERGED_DOWN = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})["']""")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    NotImplementedError,
    RuntimeError,
    ElementTree.ParseError,
    fastexcel.FastExcelError,
)

logging.getLogger("fastexcel").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Sheet:
    """The cells of one sheet.

    Row i of each frame is row i + 1 of the sheet. A cell is in `texts` or in `numbers`, never both. `uncalculated` has
    the first and last line, and the first and last place, of each formula with no real result. `merged` has the place,
    and the first and last line, of each cell that is merged down one column.
    """

    name: str
    texts: pl.DataFrame
    numbers: pl.DataFrame
    uncalculated: NDArray[np.int64]
    merged: list[tuple[int, int, int]]
    warnings: list[str]

    def filled_down(self, n_above: int) -> Self | None:
        """Copy the sheet, with each merged cell's value in all its rows. None if there is none below those lines."""
        height, sources = self.texts.height, dict[int, NDArray[np.intp]]()
        for place, first, last in self.merged:
            if n_above < first < min(last, height) and 0 <= place < self.texts.width:
                if place not in sources:
                    sources[place] = np.arange(height)
                sources[place][first:last] = first - 1
        texts, numbers = (
            pl.DataFrame(
                [cells.gather(sources[place]) if place in sources else cells for place, cells in enumerate(each)]
            )
            for each in (self.texts, self.numbers)
        )
        note = f"Sheet {quoted(self.name)} has cells merged over several rows. Each row was given that value."
        return replace(self, texts=texts, numbers=numbers, warnings=[*self.warnings, note]) if sources else None

    def uncalculated_places(self, lines: NDArray[np.intp]) -> set[int]:
        """The columns that have such a formula in one of these lines, which are in order."""
        first, last = self.uncalculated[:, 0], self.uncalculated[:, 1]
        # Rows of nothing but such formulas are not read at all, and so may lie below the last line.
        is_inside = (np.searchsorted(lines, first) < np.searchsorted(lines, last, side="right")) | (
            last > self.texts.height
        )
        spans = np.unique(self.uncalculated[is_inside, 2:], axis=0).tolist()
        return {place for left, right in spans for place in range(max(0, left), min(right + 1, self.texts.width))}


def read_sheet(content: bytes, given: str | None, name: str, *, is_known: bool, durations_as_dates: bool) -> Sheet:
    """Read one sheet. A workbook that `is_known` had a model fitted on it, so is read however far its cells spread."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError(f"{name} is a zip archive, but not an xlsx workbook. Unpack it, or save it as .xlsx.")
            # zipfile hands over no more than a part declares, and then fails its checksum.
            check_unpacked(sum(part.file_size for part in archive.infolist()), len(content), name)
            for part in set(archive.namelist()) & {"xl/sharedStrings.xml", "xl/styles.xml"}:
                archive.read(part)
            parts = dict(_sheet_parts(archive))
            sheet = _choose(archive, parts, given, name)
            xml = archive.read(parts[sheet][0])
            is_stale = _NOT_CALCULATED.search(archive.read("xl/workbook.xml")) is not None
        _check_spread(xml, name, is_known=is_known)
        if _UNKNOWN_ERROR.search(xml):
            content = _repacked(content, parts[sheet][0], _UNKNOWN_ERROR.sub(rb"\1#N/A<", xml))
        texts, numbers, n_left_out = _load(fastexcel.read_excel(content), sheet, durations_as_dates=durations_as_dates)
    except InputError:
        raise
    except BaseException as error:
        # A panic in the Rust reader has a class that cannot be imported.
        if not isinstance(error, (*_DAMAGE, ValueError, OSError)) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"The workbook in {name} is damaged or cut short. Get a new copy.") from error
    warnings = [
        f"Sheet {quoted(sheet)} has {counted(count, noun)}, {fate}."
        for pattern, (noun, fate) in _SURPRISES.items()
        if (count := len(pattern.findall(xml)))
    ]
    uncalculated = np.array(list(_uncalculated(xml, is_stale=is_stale)), dtype=np.int64).reshape(-1, 4)
    uncalculated[:, 2:] -= 1 + n_left_out
    merged = [(_column_number(at) - 1 - n_left_out, int(top), int(end)) for at, top, end in _MERGED_DOWN.findall(xml)]
    return Sheet(sheet, texts, numbers, uncalculated, merged, warnings)


def _check_spread(xml: bytes, name: str, *, is_known: bool) -> None:
    (n_rows, n_columns), (last_row, last_column) = _extent(xml)
    check_extent(last_row, last_column, name)
    if not is_known and last_row * last_column > max(_CELLS_READ_QUICKLY, _MOST_ROOM_A_CELL * n_rows * n_columns):
        raise InputError(
            f"Only {counted(n_rows, 'row')} of {name} hold anything, but stray cells reach to row {last_row:,} and "
            f"column {last_column:,}. Press Ctrl+End in the sheet to find them, and delete them."
        )


def _repacked(content: bytes, part: str, xml: bytes) -> bytes:
    """The workbook with this part replaced."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for each in dict.fromkeys(old.namelist()):
            new.writestr(each, xml if each == part else old.read(each))
    return packed.getvalue()


def _uncalculated(xml: bytes, *, is_stale: bool) -> Iterator[tuple[int, int, int, int]]:
    """The first and last row and column that each such formula fills. pandas, for one, saves 0 as every result."""
    for cell in _FORMULA_CELL.finditer(xml) if re.search(rb"[<:]f[\s>/]", xml) else ():
        about_cell, about_formula, rest = cell.groups()
        # Empty text is a real result.
        if is_stale or not (_SAVED_RESULT.search(rest) or re.search(rb"""\bt=["']str""", about_cell)):
            where = re.search(rb"""\bref=["']([^"']+)""", about_formula) or re.search(
                rb"""\br=["']([^"']+)""", about_cell
            )
            # A cell that does not say where it is could be anywhere.
            corners = _CELL_NAME.findall(where[1] if where else b"") or [(b"A", b"1"), (b"XFD", b"1048576")]
            (left, top), (right, bottom) = corners[0], corners[-1]
            yield int(top), int(bottom), _column_number(left), _column_number(right)


def _column_number(letters: bytes) -> int:
    return int(sum((code - 64) * 26**power for power, code in enumerate(letters.upper()[::-1])))


def _sheet_parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, tuple[str, bool]]]:
    """Each sheet's name, with the part that holds it and whether it is visible."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        link = {key.rpartition("}")[2]: value for key, value in sheet.attrib.items()}["id"]
        part = posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")
        yield sheet.attrib["name"], (part, sheet.get("state", "visible") == "visible")


def _choose(archive: zipfile.ZipFile, parts: dict[str, tuple[str, bool]], given: str | None, name: str) -> str:
    if given is not None:
        known = {str(place): sheet for place, sheet in enumerate(parts, 1)} | {sheet: sheet for sheet in parts}
        if given not in known:
            raise InputError(f"There is no sheet {quoted(given)} in {name}. {suggestion(given, parts)}")
        return known[given]
    visible = [sheet for sheet, (_, is_visible) in parts.items() if is_visible]
    if len(visible) == 1:
        return visible[0]
    sizes = {sheet: min(_extent(archive.read(parts[sheet][0]))[0]) for sheet in visible}
    tables = [sheet for sheet in visible if sizes[sheet] > 1] or [sheet for sheet in visible if sizes[sheet]]
    if len(tables) == 1:
        return tables[0]
    raise InputError(f"{name} has the sheets {listed(tables or parts, 12)}. Say which to read with --sheet.")


def _extent(xml: bytes) -> tuple[tuple[int, int], tuple[int, int]]:
    """How many rows and columns hold something, and the last of each. The reader makes room for all up to those."""
    rows, columns = set(), set()
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        rows.add(cell[2])
    return (len(rows), len(columns)), (max(map(int, rows), default=0), max(map(_column_number, columns), default=0))


def _load(
    workbook: fastexcel.ExcelReader, sheet: str, *, durations_as_dates: bool
) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    """The texts, the numbers, and how many empty columns on the left they leave out."""
    margins = [0]

    @cache
    def load(kind: fastexcel.DType | None, first_row: int = 0, n_rows: int | None = None) -> list[pl.Series]:
        loaded = workbook.load_sheet(sheet, header_row=None, skip_rows=first_row, n_rows=n_rows, dtypes=kind)
        margins.extend(column.absolute_index for column in loaded.selected_columns[:1])
        return pl.DataFrame(loaded).get_columns() if loaded.width and loaded.height else []

    texts, numbers = [], []
    # As a string a number is rounded, and as a float the text 007 is 7. Only true numbers also pass as booleans.
    for place, (text, number, truth) in enumerate(zip(load("string"), load("float"), load("boolean"), strict=True)):
        is_boolean = truth.is_not_null() & text.is_in(["true", "false"])
        is_number = truth.is_not_null() & number.is_not_null() & ~is_boolean.fill_null(False)
        is_exact = text.cast(pl.Float64, strict=False).eq_missing(number)
        numbers.append(text.zip_with(is_exact, number.cast(pl.String)).set(~is_number, None))
        text = text.str.to_titlecase().zip_with(is_boolean.fill_null(False), text)
        early = (text.str.contains(_EARLY_DATE) & ~text.str.starts_with("1899-12-31")).arg_true()
        if len(early) and not durations_as_dates and load(None, early[0], 1)[place].dtype == pl.Duration:
            text = _as_hours(load("duration")[place]).fill_null(text).alias(text.name)
        text = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$|^1899-12-31 (\d\d:.*)$", "${1}${2}")
        texts.append(text.set(is_number, None).replace("", None))
    return pl.DataFrame(texts), pl.DataFrame(numbers), margins[-1]


def _as_hours(spans: pl.Series) -> pl.Series:
    """Write durations as a sheet shows them, such as 33:20:00."""
    size = pl.first().abs()
    rest = (pl.datetime(1970, 1, 1) + size).dt.to_string(":%M:%S%.f")
    sign = pl.when(pl.first() < pl.duration(days=0)).then(pl.lit("-")).otherwise(pl.lit(""))
    return spans.to_frame().select(sign + size.dt.total_hours().cast(pl.String).str.zfill(2) + rest).to_series()
