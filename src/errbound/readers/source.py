"""Getting a file's bytes, from disk or standard input, unpacked if they are gzip."""

import gzip
import hashlib
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from errbound.errors import InputError
from errbound.support.files import PathLike, unreadable
from errbound.support.text import quoted
from errbound.tables.limits import check_unpacked
from errbound.tables.parquet import PARQUET_MAGIC

ZIP_MAGIC = b"PK\x03\x04"

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 20
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as plain .xlsx or CSV",
    b"\xfd7zXZ\0": "compressed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first",
    b"7z\xbc\xaf\x27\x1c": "a 7-Zip archive. Unpack it first",
    **{b"BZh%d1AY&SY" % level: "compressed with bzip2. Unpack it first" for level in range(1, 10)},
    b"ARROW1\0": "an Arrow file. Save it as Parquet",
    b"SQLite format 3\0": "a database. Export the table as CSV",
    b"%PDF-": "a PDF. Export the table as CSV from where it came",
    b"<!DOCTYPE ": "a web page, as a failed download may leave. Get the table itself",
    b"<!doctype ": "a web page, as a failed download may leave. Get the table itself",
    b"<html": "a web page, as a failed download may leave. Get the table itself",
    b"<?xml ": "XML. Save the table as CSV or .xlsx",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file with git lfs pull",
}


def open_source(path: PathLike, name: str) -> Path | bytes:
    """The content, or the path of a Parquet file: that stays on disk, where single columns can be read from it."""
    try:
        if os.fspath(path) == "-":
            if sys.stdin is None:
                raise InputError("Standard input is closed. Pipe a table in, or give a file's name.")
            content = _read_stream(sys.stdin.buffer)
        else:
            with open(path, "rb", buffering=0) as stream:
                if not os.path.isfile(path):
                    content = _read_stream(io.BufferedReader(stream))
                elif stream.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC:
                    return Path(path).absolute()
                else:
                    stream.seek(0)
                    content = stream.readall()
    except OSError as error:
        raise unreadable(path, error) from error
    if content.startswith(_GZIP_MAGIC):
        unpacked = io.BytesIO()
        unpacked.writelines(_unpacked(io.BytesIO(content), len(content), name, _CHUNK_BYTES))
        content = unpacked.getvalue()
    refuse_other_formats(content, name)
    return content


def refuse_other_formats(content: bytes, name: str) -> None:
    for magic, what in _UNSUPPORTED.items():
        if content.startswith(magic):
            raise InputError(f"Cannot read {name}: it is {what}.")


def source_name(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == "-" else quoted(os.fspath(path))


def read_blocks(path: PathLike, name: str, n_bytes: int) -> Iterator[bytes]:
    """The content of a file on disk, so many bytes at a time."""
    try:
        with open(path, "rb") as stream:
            if stream.peek().startswith(_GZIP_MAGIC):
                yield from _unpacked(stream, os.path.getsize(path), name, n_bytes)
            else:
                yield from iter(partial(stream.read, n_bytes), b"")
    except OSError as error:
        raise unreadable(path, error) from error


def fingerprint(blocks: Iterable[bytes]) -> str:
    """Enough to recognise a file, from its length and its ends. It is the digest that proves a table the same."""
    n_bytes, start, end = 0, b"", b""
    for block in blocks:
        n_bytes += len(block)
        start, end = start + block[: _CHUNK_BYTES - len(start)], (end + block[-_CHUNK_BYTES:])[-_CHUNK_BYTES:]
    return hashlib.sha256(b"%d " % n_bytes + start + end).hexdigest()[:16]


def _read_stream(stream: BinaryIO) -> bytes:
    start = stream.read(_CHUNK_BYTES)
    # A short start is the whole, and a terminal would wait again. Nothing but zeros is no table, and may never end.
    return start + stream.read() if len(start) == _CHUNK_BYTES and start.strip(b"\0") else start


def _unpacked(packed: BinaryIO, n_packed: int, name: str, n_bytes: int) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            while chunk := stream.read(n_bytes):
                check_unpacked(stream.tell(), n_packed, name)
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip data in {name} is damaged or cut short. Get a new copy.") from error
