"""The kinds of file that errbound writes. Each goes under a name that suits it, and replaces only its own kind."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from errbound.errors import InputError
from errbound.support.files import PathLike, check_destination, is_stream
from errbound.support.text import quoted

# Endings that promise a format. Any other, such as .out or a date, promises nothing.
_FORMATS = re.compile(
    r"\.(csv|tsv|tab|psv|parquet|pq|jsonl?|ndjson|geojson|ya?ml|toml|xml|xls[xmb]?|ods|numbers|feather|arrow|ipc|orc|avro"
    r"|h5|hdf5?|np[yz]|mat|pkl|pickle|joblib|onnx|pmml|rds|rda(ta)?|sav|dta|sas7bdat|xpt|arff|dbf?|sqlite3?|duckdb|sql|py"
    r"|ipynb|html?|md|tex|rtf|docx?|pptx?|pdf|png|svg|jpe?g|gif|gz|gzip|tgz|bz2|xz|zstd?|lz4|zip|7z|tar)"
)
_BYTES_LOOKED_AT = 1 << 16
PLOT_MARK = "Drawn by errbound"


class Output(NamedTuple):
    """A kind of file: what it is called, the endings that its name may have, and how to know one of ours."""

    noun: str
    endings: Sequence[str]
    is_own: Callable[[Path], bool]


def check_output(path: PathLike, kind: Output, inputs: Iterable[PathLike | None] = (), *, force: bool = False) -> None:
    """Refuse, before any long work, a place that this kind of file must not go to. `force` never frees an input."""
    check_destination(path, inputs)
    if is_stream(path):
        return
    file, name = Path(path), quoted(os.fspath(path))
    if _FORMATS.fullmatch(file.suffix.lower()) and not file.name.lower().endswith(tuple(kind.endings)):
        raise InputError(
            f"Cannot write {kind.noun} as {name}, whose ending promises another format. End the name with "
            f"{' or '.join(kind.endings)}."
        )
    try:
        is_free = force or not file.exists() or not file.stat().st_size or kind.is_own(file)
    except (OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error):
        is_free = False
    if not is_free:
        raise InputError(
            f"{name} exists, and does not look like {kind.noun} that errbound wrote. Choose another name, or give "
            "--force to replace it."
        )


def check_outputs(
    outputs: Iterable[tuple[PathLike | None, Output]], inputs: Sequence[PathLike | None], *, force: bool
) -> None:
    """`check_output` for each of a command's outputs that was asked for."""
    given = [(path, kind) for path, kind in outputs if path is not None]
    if force and not given:
        raise InputError("--force lets an output replace a file, but no file is to be written. Leave it out.")
    if len({os.path.realpath(path) for path, _ in given}) < len(given):
        raise InputError(f"Two outputs would go to {quoted(os.fspath(given[0][0]))}. Give each a name of its own.")
    for path, kind in given:
        check_output(path, kind, inputs, force=force)


def _ends(file: Path) -> bytes:
    """The start of a file and then its end, where a PDF has its maker's name and a model its checksum."""
    with file.open("rb") as stream:
        start = stream.read(_BYTES_LOOKED_AT)
        stream.seek(max(len(start), file.stat().st_size - _BYTES_LOOKED_AT))
        return start + stream.read()


def _is_model(file: Path) -> bool:
    ends = _ends(file)
    keys = (rb"\A\s*\{", rb'"format":\s*[0-9]', rb'"certificate":\s*\{', rb'"checksum":\s*"[0-9a-f]{64}"')
    return all(re.search(key, ends) for key in keys)


def _is_certificate(file: Path) -> bool:
    return re.match(rb'\s*\{\s*"format":\s*[0-9]+,\s*"kind":\s*"certificate"', _ends(file)) is not None


def _is_page(file: Path) -> bool:
    return (ends := _ends(file)).startswith(b"<!DOCTYPE html>") and b"\nbody > .errbound {" in ends


def _is_plot(file: Path) -> bool:
    return (ends := _ends(file)).startswith((b"\x89PNG", b"%PDF", b"<?xml")) and PLOT_MARK.encode() in ends


def _is_export(file: Path) -> bool:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book, book.open("xl/sharedStrings.xml") as texts:
            about = texts.read(_BYTES_LOOKED_AT << 8)
    else:
        # A Python file has a line of its own above the comment, which may be wrapped between any two words.
        opening = re.match(rb'(?:""".*"""\s+)?((?:--|#) (?:Model|Self-test) .*\n(?:(?:--|#).*\n)*)', _ends(file))
        about = re.sub(rb"\s+(?:--|#)\s+", b" ", opening[1]) if opening else b""
    return re.search(rb"exported by errbound [0-9]", about) is not None


MODEL = Output("a model", (".json",), _is_model)
CERTIFICATE = Output("a certificate", (".json",), _is_certificate)
PAGE = Output("a page", (".html", ".htm"), _is_page)
PLOT = Output("a plot", (".png", ".svg", ".pdf"), _is_plot)
EXPORT = Output("an export", (".sql", ".py", ".xlsx"), _is_export)
