"""Writing and opening model files: JSON, checksummed, and validated before anything in it is used."""

import hashlib
import json
import os
from collections.abc import Iterable
from typing import Any

import msgspec

from errbound.errors import InputError, VoidError
from errbound.storage import format1, format2, format3, saved_check
from errbound.storage.fitted_model import FittedModel
from errbound.storage.saved_check import SavedCheck
from errbound.support.files import PathLike, unreadable, write_atomically
from errbound.support.text import quoted

FORMAT = 3
MAX_BYTES = 256 << 20
# Levels of JSON, of which a tree takes one for each of its own. Far below what would exhaust Python's stack.
MAX_DEPTH = 200


class AlteredFileError(InputError):
    """The file is well-formed, but is not what was written."""


def checksum(document: dict[str, Any]) -> str:
    """SHA-256 of everything but the checksum, in a form that ignores layout and the order of keys."""
    content = {key: value for key, value in document.items() if key != "checksum"}
    try:
        canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    except ValueError:
        raise ValueError("it holds a number that is not finite") from None
    return hashlib.sha256(canonical.encode()).hexdigest()


def refuse_uncertified(fitted: FittedModel) -> None:
    if causes := fitted.certificate.void_if:
        raise VoidError(f"This model's verdict is void, so it has no guarantee to save. {' '.join(causes)}")
    if fitted.certificate.verdict == "not_shown":
        raise InputError(
            "This model was not shown to meet its requirements, so it has no guarantee to save. Fit it on more rows, "
            "or ask for less on fresh ones."
        )


def save_record(fitted: FittedModel, path: PathLike) -> None:
    refuse_uncertified(fitted)
    if fitted.model.family == "estimator":
        raise InputError(
            "The certified model is your own estimator, and saving it would take a pickle, which can run code and may "
            "predict differently under another version. Keep it yourself, with its guarantee from save_certificate, "
            "or fit with models='any' to get a file."
        )
    _write(format3.encode(fitted), path)


def save_check(saved: SavedCheck, path: PathLike) -> None:
    _write(saved_check.encode(saved), path)


def _write(document: dict[str, Any], path: PathLike) -> None:
    is_shallow = _is_shallow(document)
    if is_shallow:
        document["checksum"] = checksum(document)
        content = _laid_out(document, "\n").encode() + b"\n"
    if not is_shallow or len(content) > MAX_BYTES:
        raise InputError(
            f"The model could not be opened again: a model file may have {MAX_BYTES >> 20} MiB and {MAX_DEPTH} levels. "
            "Nothing was written. Fit a smaller one, with --max-size or other --models."
        )
    write_atomically(path, content)


def _laid_out(value: object, margin: str) -> str:
    """Indented JSON, but with each array of plain values on one line: a large model is mostly such arrays."""
    inner = margin + " "
    if isinstance(value, dict) and value:
        lines = [f"{json.dumps(key)}: {_laid_out(each, inner)}" for key, each in value.items()]
        return "{" + inner + f",{inner}".join(lines) + margin + "}"
    if isinstance(value, list | tuple) and _has_containers(value):
        return "[" + inner + f",{inner}".join([_laid_out(each, inner) for each in value]) + margin + "]"
    return json.dumps(value, allow_nan=False)


def _has_containers(values: Iterable[object]) -> bool:
    return not {dict, list, tuple}.isdisjoint(map(type, values))


def load_record(path: PathLike) -> FittedModel:
    """Read a model's file, as `load_saved` does."""
    if isinstance(saved := load_saved(path), SavedCheck):
        raise InputError(
            f"{quoted(os.fspath(path))} is a certificate, and holds no model. To test it on new rows, give it to "
            "errbound check --certificate."
        )
    return saved


def load_saved(path: PathLike) -> FittedModel | SavedCheck:
    """Read a file for `verification`, and for nothing else: its certificate has yet to be rechecked."""
    name = quoted(os.fspath(path))
    try:
        with open(path, "rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            content = b"" if size > MAX_BYTES else stream.read(size or MAX_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from error
    if max(size, len(content)) > MAX_BYTES:
        raise InputError(
            f"{name} is over {MAX_BYTES >> 20} MiB, the limit for a model file. Give the file that errbound fit --out "
            "wrote, and give it before the table."
        )
    try:
        return _record(_document(content), name)
    except InputError:
        raise
    except (ValueError, msgspec.ValidationError) as error:
        cause = "it is not whole JSON" if isinstance(error, json.JSONDecodeError | UnicodeError) else str(error)
        raise InputError(
            f"{name} is damaged, or is not an errbound model file: {cause}. Restore it, or run errbound fit again."
        ) from error


def _document(content: bytes) -> object:
    try:
        document = json.loads(content, object_pairs_hook=_object)
        if _is_shallow(document):
            # An escape for half a character is valid JSON, but no text.
            msgspec.json.encode(document)
            return document
    except RecursionError:
        pass
    raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")


def _is_shallow(document: object) -> bool:
    level: list[Any] = [[document]]
    for _ in range(MAX_DEPTH + 1):
        inside = filter(_has_containers, (each.values() if isinstance(each, dict) else each for each in level))
        level = [value for values in inside for value in values if isinstance(value, dict | list | tuple)]
    return not level


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """With a key given twice, a person could read one claim while another was checked."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("it gives a key twice")
    return found


def _record(document: object, name: str) -> FittedModel | SavedCheck:
    if not isinstance(document, dict) or type(document.get("format")) is not int or "checksum" not in document:
        raise ValueError("it has no format number or no checksum")
    if not 1 <= document["format"] <= FORMAT:
        raise InputError(
            f"{name} is in format {document['format']}, and this version reads up to {FORMAT}. Upgrade errbound."
        )
    if document["checksum"] != checksum(document):
        raise AlteredFileError(
            f"{name} has changed since it was written: its checksum does not match. "
            "Restore it, or run errbound fit again."
        )
    if (document["format"], document.get("kind")) == (3, saved_check.KIND):
        return saved_check.decode(document)
    for migrate in (format1.as_format_2, format2.as_format_3)[document["format"] - 1 :]:
        document = migrate(document)
    return format3.decode(document)
