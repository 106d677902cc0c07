"""Writing a file so that a failure, at any moment, leaves what was there before."""

import errno
import io
import os
import re
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from errbound.errors import InputError
from errbound.support.text import quoted

PathLike = str | os.PathLike[str]

_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/self/fd/\d+")
_drafts: set[Path] = set()


def check_destination(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any long work, a destination that cannot be written or that is one of the inputs."""
    destination, name = Path(path), quoted(os.fspath(path))
    if os.fspath(path) == "-":
        raise InputError("This output cannot go to standard output. Give the name of a file to write.")
    if os.path.isdir(destination) or os.fspath(path).endswith(("/", os.sep)):
        raise InputError(f"{name} is a folder. Give the name of a file to write.")
    if not os.path.isdir(destination.parent):
        raise InputError(f"Cannot write {name}: its folder does not exist. Create the folder first.")
    if os.path.exists(destination) and not os.access(destination, os.W_OK):
        raise InputError(f"Cannot write {name}: it is read-only. Choose another name, or make it writable.")
    if not is_stream(path) and not os.access(os.path.dirname(os.path.realpath(destination)), os.W_OK):
        raise InputError(f"Cannot write {name}: its folder is read-only. Choose another place.")
    for source in inputs:
        if source and os.path.isdir(source) and destination.resolve().is_relative_to(Path(source).resolve()):
            raise InputError(f"{name} is inside the folder of rows, which may hold nothing else. Choose another place.")
        if source and _is_same_file(source, destination):
            raise InputError(f"{name} is also an input, and writing to it would destroy it. Choose another name.")


def _is_same_file(source: PathLike, destination: Path) -> bool:
    try:
        found = os.stat(0 if os.fspath(source) == "-" else source)
        return stat.S_ISREG(found.st_mode) and os.path.samestat(found, destination.stat())
    except OSError:
        return False


def is_stream(path: PathLike) -> bool:
    """Whether this is a device, a pipe, or a name such as /dev/stdout, behind which a log may still be open."""
    is_descriptor = _DESCRIPTOR.fullmatch(os.path.abspath(path)) is not None
    return os.path.exists(path) and (is_descriptor or not os.path.isfile(path))


def write_atomically(path: PathLike, content: bytes) -> None:
    with atomic_writer(path) as stream:
        stream.write(content)


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft, which takes the file's place only if the block ends well."""
    check_destination(path)
    try:
        with open_to_write(path, "a") if is_stream(path) else _draft_of(Path(os.path.realpath(path))) as stream:
            yield stream
    except OSError as error:
        if is_stream(path):
            raise_if_pipe_closed(error)
        advice = "Try another place." if is_stream(path) else "Nothing was changed; try another place."
        raise InputError(f"Cannot write {quoted(os.fspath(path))}: {error.strerror or error}. {advice}") from error


class _Writer(io.BufferedWriter):
    """A file that remembers why a write to it failed."""

    failure: OSError | None = None

    def write(self, content: Any, /) -> int:
        with self._remembering():
            return super().write(content)

    def flush(self) -> None:
        with self._remembering():
            super().flush()

    @contextmanager
    def _remembering(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error
            raise


@contextmanager
def open_to_write(path: PathLike, mode: str) -> Iterator[BinaryIO]:
    """Open a file. A failed write ends the block in its `OSError`, though Polars wraps that in an error of its own."""
    with _Writer(io.FileIO(path, mode)) as stream:
        try:
            yield stream
        except Exception:
            if stream.failure is None:
                raise
        if stream.failure is not None:
            raise stream.failure


def raise_if_pipe_closed(error: OSError) -> None:
    """Raise `BrokenPipeError` if a write to a stream failed because its reader has gone. Windows calls that EINVAL."""
    if isinstance(error, BrokenPipeError) or (error.errno == errno.EINVAL and error.filename is None):
        raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error


def discard_drafts() -> None:
    """Remove the files that are half written, for a process that must end without unwinding."""
    for draft in tuple(_drafts):
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


@contextmanager
def scratch_folder(beside: PathLike) -> Iterator[str]:
    """Make a hidden folder beside this file, or else where the system keeps such, which goes as drafts do."""
    place = os.path.dirname(os.path.realpath(beside))
    with tempfile.TemporaryDirectory(prefix=".errbound-", dir=place if os.access(place, os.W_OK) else None) as folder:
        _drafts.add(Path(folder))
        yield folder
    _drafts.discard(Path(folder))


@contextmanager
def _draft_of(destination: Path) -> Iterator[BinaryIO]:
    draft = destination.with_name(f".errbound-{secrets.token_hex(8)}.tmp")
    _drafts.add(draft)
    try:
        with open_to_write(draft, "x") as stream:
            if destination.exists():
                shutil.copymode(destination, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def unreadable(path: PathLike, error: OSError) -> InputError:
    """The message for a file that the system would not hand over."""
    return InputError(f"Cannot read {quoted(os.fspath(path))}: {error.strerror or error}. Check the path.")
