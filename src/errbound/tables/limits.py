"""How large a table may be. Each limit is far above real use, so that a wrong or runaway file is refused quickly."""

import os

import polars as pl

from errbound.errors import InputError

MAX_COLUMNS = 100_000
MAX_CLASSES = 1000
MAX_CELL_CHARACTERS = 100_000
# A sheet or a JSON file may leave cells out, so a small file can describe a huge table.
MAX_SPARSE_CELLS = 50_000_000
MAX_UNPACKED_BYTES = 2 << 30
MAX_PACKING_RATIO = 500
ALWAYS_UNPACKED_BYTES = 64 << 20

_LEAST_BYTES_A_CELL = 4


def check_width(n_columns: int, name: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"There are {n_columns:,} columns in {name}, and the limit is {MAX_COLUMNS:,}. "
            "Check that each row is on a line of its own, or leave some columns out."
        )


def check_extent(n_rows: int, n_columns: int, name: str) -> None:
    check_width(n_columns, name)
    if n_rows * n_columns > MAX_SPARSE_CELLS:
        raise InputError(
            f"The cells of {name} span {n_rows:,} rows by {n_columns:,} columns, and the limit for this format is "
            f"{MAX_SPARSE_CELLS:,} cells. Delete any stray cells, or save the table as CSV or Parquet."
        )


def check_unpacked(n_bytes: int, n_packed: int, name: str) -> None:
    if n_bytes > (most := min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * n_packed))):
        raise InputError(
            f"Unpacked, {name} is over {most >> 20:,} MiB, the limit for a compressed file of its size. "
            "If it really is that large, give it as plain CSV or as Parquet."
        )


def check_fits_in_memory(n_rows: int, n_columns: int, name: str) -> None:
    """Refuse too large a table. A small Parquet file can hold any number of rows, and Polars would end the process."""
    try:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, OSError, ValueError):
        return
    if 0 < memory < n_rows * n_columns * _LEAST_BYTES_A_CELL:
        raise InputError(
            f"The {n_rows:,} rows by {n_columns:,} columns of {name} would not fit in this machine's "
            f"{memory / 2**30:,.0f} GiB of memory. Use fewer rows or columns, or a larger machine."
        )


def first_long_row(frame: pl.DataFrame) -> int | None:
    """The position of a row with a cell over the limit, in a frame of strings."""
    for cells in frame.iter_columns():
        if cells.estimated_size() > MAX_CELL_CHARACTERS and (cells.str.len_bytes() > MAX_CELL_CHARACTERS).any():
            too_long = (cells.str.len_chars() > MAX_CELL_CHARACTERS).arg_true()
            if len(too_long):
                return int(too_long[0])
    return None


def long_cell(line: int, name: str) -> InputError:
    return InputError(
        f"Line {line:,} of {name} has a cell over the limit of {MAX_CELL_CHARACTERS:,} characters. "
        'Shorten it, or look there for an opening " that is never closed.'
    )
