"""Writing a study's open rows, as the table has them."""

import gzip
import io

import numpy as np

from errbound.report.predictions import PARQUET_SUFFIXES, TABLE_ENDINGS, separator_for
from errbound.report.spreadsheet import csv_header, csv_lines
from errbound.support.arrays import Positions
from errbound.support.files import write_atomically
from errbound.support.outputs import Output, check_output
from errbound.tables.stream import Stream
from errbound.tables.table import Table, joined

# Whether a file that is there may be replaced is known only once the rows are.
OPEN_ROWS = Output("the open rows", TABLE_ENDINGS, lambda _: True)


def write_open_rows(stream: Stream, positions: Positions, path: str, *, force: bool) -> Table:
    """Write and return the rows at these rising positions. No mark shows a file to be ours: only a copy is replaced."""
    parts = []
    for batch in stream.batches():
        first, last = np.searchsorted(positions, [batch.start, batch.start + batch.n_rows])
        if first < last:
            parts.append(batch.load().take(positions[first:last] - batch.start).detached())
    frame = (table := joined(parts)).frame
    if path.lower().endswith(PARQUET_SUFFIXES):
        frame.write_parquet(buffer := io.BytesIO())
        content = buffer.getvalue()
    else:
        separator = separator_for(path)
        separator = ";" if separator == stream.reading.decimal else separator
        content = csv_header(frame.columns, separator, is_for_terminal=False)[0]
        content += csv_lines(frame, separator, is_for_terminal=False)[0]
        content = gzip.compress(content, mtime=0) if path.lower().endswith(".gz") else content
    check_output(path, OPEN_ROWS._replace(is_own=lambda file: file.read_bytes() == content), force=force)
    write_atomically(path, content)
    return table
