"""A fingerprint of a table's parsed values. Saved files depend on it, so it can never change.

It is the same whatever the file format or the order of the columns. Each block of rows is hashed by itself, so batches
can be hashed anywhere and in any order.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.tables.distinct import Distinct
from errbound.tables.schema import Column, Schema
from errbound.tables.stream import BLOCK_ROWS, Origin, Stream
from errbound.tables.table import Table
from errbound.tables.word_keys import Spelling

DIGEST_ALGORITHM = "blocks-sha256/1"

_MISSING_NUMBER = 0x7FF8000000000000
_FEW_BYTES = 200


def digested_columns(schema: Schema, *beside: str | Column | None) -> list[Column]:
    """`beside` are the columns of groups, of subgroups and of times, where there are such. A name stands for words."""
    others = (Column(each, "category") if isinstance(each, str) else each for each in beside if each is not None)
    return [*schema.features, schema.target, *others]


def block_hashes(
    batch: Table, columns: Sequence[Column], spelling: Spelling, parsed: Mapping[str, NDArray[Any]] | None = None
) -> bytes:
    """The hashes of the blocks in a batch that starts at a block's start. `parsed` saves parsing numbers again."""
    blocks = {start: hashlib.sha256() for start in range(0, batch.n_rows, BLOCK_ROWS)}
    for start, block in blocks.items():
        block.update(min(BLOCK_ROWS, batch.n_rows - start).to_bytes(8, "little"))
    for column in columns:
        if column.kind == "category":
            distinct = batch.distinct(column.name)
            keys = column.keys(distinct.values, spelling).fill_null("")
            fixed_width = distinct.array(keys.str.len_bytes().to_numpy().astype("<u8"))
        else:
            is_parsed = parsed and column.name in parsed and not column.specials
            values = parsed[column.name] if parsed and is_parsed else column.values(batch)
            bits, is_missing = values.view(np.uint64), np.isnan(values)
            bits = np.where(is_missing, _MISSING_NUMBER, bits) if is_missing.any() else bits
            fixed_width = np.ascontiguousarray(bits, "<u8")
        for start, block in blocks.items():
            block.update(fixed_width[start : start + BLOCK_ROWS].data)
        if column.kind == "category":
            for block, text in zip(blocks.values(), _joined_by_block(keys, distinct), strict=True):
                block.update(text)
    return b"".join(block.digest() for block in blocks.values())


def _joined_by_block(keys: pl.Series, distinct: Distinct) -> Iterator[bytes]:
    """Join each block's words, given those of the distinct cells."""
    is_few = distinct.places is not None and keys.str.len_bytes().sum() <= _FEW_BYTES
    if is_few and not keys.str.contains("\0", literal=True).any():
        # Padded to one width and then stripped, which is twice quicker.
        padded = distinct.array(np.array(keys.cast(pl.Binary).to_list(), np.bytes_))
        starts = range(0, len(padded), BLOCK_ROWS)
        return (padded[start : start + BLOCK_ROWS].tobytes().translate(None, b"\0") for start in starts)
    words = distinct.series(keys)
    return (words.slice(start, BLOCK_ROWS).str.join("").item().encode() for start in range(0, len(words), BLOCK_ROWS))


def table_digest(hashes: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def stream_digest(stream: Stream, columns: Sequence[Column], spelling: Spelling) -> str:
    return table_digest(block_hashes(batch.load(), columns, spelling) for batch in stream.batches())


def digest_column(stream: Stream, name: str) -> str:
    """Take the digest of one column's words, whatever it is called."""
    return digest_words(stream.adapted({"0": Origin(name)}, stream.reading))


def digest_words(stream: Stream) -> str:
    """The digest of a table that has no schema, with every column taken as words."""
    return stream_digest(stream, [Column(name, "category") for name in stream.column_names], "keep")
