"""How a command hands over its result: as text, JSON or a page, with messages that name flags, and an exit code."""

import io
import json
import math
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import typer

from errbound.errors import InputError
from errbound.support.arguments import flag_for as flag_for
from errbound.support.text import QUOTED, printable, quoted

if TYPE_CHECKING:
    from errbound.report.page_files import PageRequest
    from errbound.signoff.results import Check, Comparison
    from errbound.tables.stream import Stream

ARGUMENTS: ContextVar[tuple[str, ...]] = ContextVar("arguments", default=())

# A plain word is an argument's name only where it is given a value or a rule, and has no article. A user's own words
# are in quotes, and are matched only to be passed over.
_ARGUMENT = re.compile(
    rf"{QUOTED}|(?<![-/.])\b(n_rows|n_errors|n_tried|n_trials|true_error|max_error|allowed_errors|class_size|vc_dim|hypothesis_class"
    r"|time_limit|random_state"
    r"|(?:bits|compression|kl|gap|excess|expect|power|prevalence|theorem|only_old|only_new|margin"
    r"|noise|target|distribution|dim|k|layers|activation|points|matrix|graph|neighbourhoods)(?==| must)"
    r"|(?:formula|growth|rademacher|delta)(?==))(=\.\.\.|=)?"
)


class ExitCode(IntEnum):
    DONE = 0
    BUG = 1
    BAD_INPUT = 2
    NOT_SHOWN = 3
    REFUTED = 4
    # What a shell reports for a program that these signals end.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class CheckedStream:
    """Standard output or error, on which a write either succeeds whole or raises `InputError` or `BrokenPipeError`."""

    def __init__(self, stream: Any) -> None:
        if isinstance(stream, io.TextIOWrapper):
            if isinstance(stream.buffer, io.RawIOBase):
                # With no buffer, as under PYTHONUNBUFFERED, Python drops the rest of a short write in silence.
                stream = open(stream.fileno(), "w", buffering=1, encoding=stream.encoding, closefd=False)  # noqa: SIM115
            stream.reconfigure(errors="backslashreplace")
        self._stream = io.StringIO() if stream is None else stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> Any:
        return self._checked(self._stream.write, text)

    def flush(self) -> None:
        self._checked(self._stream.flush)

    def _checked(self, action: Callable[..., Any], *arguments: str) -> Any:
        try:
            return action(*arguments)
        except OSError as error:
            from errbound.support.files import raise_if_pipe_closed

            raise_if_pipe_closed(error)
            raise incomplete_output(error) from error


def incomplete_output(error: OSError) -> InputError:
    return InputError(f"The output is incomplete: {error.strerror or error}. Make room, or send it elsewhere.")


def with_flags(message: str) -> str:
    """Put flags in place of Python's arguments.

    >>> with_flags("Use n_rows=10, or leave power=... out.")
    'Use --rows 10, or leave --power out.'
    """

    def as_flag(found: re.Match[str]) -> str:
        is_noun = (
            not found[2] and "_" not in found[0] and re.search(r"(?i)\b(an?|the|its|each) $", message[: found.start()])
        )
        return found[0] if not found[1] or is_noun else flag_for(found[1]) + (" " if found[2] == "=" else "")

    return _ARGUMENT.sub(as_flag, message)


@contextmanager
def messages_with_flags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(with_flags(str(error))) from None


def print_result(
    result: object,
    *,
    as_json: bool,
    explain: bool = False,
    source: str | None = None,
    reword: Callable[[str], str] = str,
) -> None:
    if as_json:
        print_json(result)
    else:
        from errbound.report.terminal import as_text
        from errbound.report.view import view_of

        print(reword(as_text(view_of(result), explain=explain, source=source)))


def page_request(report: str | None, title: str | None, notes: str | None) -> "PageRequest | None":
    if report is None:
        if title is not None or notes is not None:
            raise InputError("--title and --notes go on the page. Say where to write it, as in --report page.html.")
        return None
    from errbound.report.page_files import PageRequest

    return PageRequest(report, title, notes)


def deliver_verdict(
    result: "Check | Comparison",
    stream: "Stream | None",
    *,
    page: "PageRequest | None",
    explain: bool,
    as_json: bool,
    saved: str | None = None,
) -> None:
    """Write the page, print the result and its warnings, and exit with the verdict's code."""
    if page is not None and result.verdict != "void":
        from errbound.tables.digest import digest_words

        write_page(page, result, stream, None if stream is None else digest_words(stream))
    print_result(result, as_json=as_json, explain=explain, source=_source(stream))
    if saved and not as_json:
        from errbound.report.terminal import labelled

        print(labelled([("Saved", quoted(saved))]))
    is_withheld = page is not None and result.verdict == "void"
    print_warnings([*result.warnings, *(["No page was written, since the verdict is void."] if is_withheld else [])])
    if result.verdict not in (None, "pass"):
        raise typer.Exit(ExitCode.REFUTED if result.verdict == "fail" else ExitCode.NOT_SHOWN)


def write_page(page: "PageRequest", result: object, stream: "Stream | None" = None, digest: str | None = None) -> None:
    from errbound.report.pages import Provenance

    page.write(result, Provenance(_source(stream), digest, shlex.join(["errbound", *ARGUMENTS.get()])))


def _source(stream: "Stream | None") -> str | None:
    return None if stream is None else f"{stream.name} ({stream.reading.describe()})"


def print_json(result: object) -> None:
    print(json.dumps(_plain(result), indent=2, allow_nan=False))


def _plain(value: object) -> object:
    """A record's public attributes, at every level. JSON has no infinity, so that is the text "inf"."""
    if isinstance(value, str | int | float):
        return "inf" if value == math.inf else value
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value) if each.name[0] != "_"}
    return {key: _plain(each) for key, each in value.items()} if isinstance(value, dict) else value


def print_utf8(content: bytes) -> None:
    """Print text, into a file or a pipe as UTF-8 like --out: the locale's encoding could not spell some words."""
    if hasattr(sys.stdout, "reconfigure") and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    print(content.decode(), end="")


def print_warnings(warnings: Iterable[str]) -> None:
    sys.stdout.flush()
    for warning in warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
