"""The `errbound` program: finds the commands, runs one, and turns bad input into a message."""

import atexit
import errno
import gc
import os
import pkgutil
import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from typing import Annotated, Any, NoReturn, TextIO, cast

import typer
from typer.core import TyperGroup

from errbound.cli import commands
from errbound.cli.options import with_groups
from errbound.cli.output import ARGUMENTS, CheckedStream, ExitCode, incomplete_output
from errbound.errors import InputError, VoidError
from errbound.support.text import printable
from errbound.support.workers import interrupt_kept
from errbound.version import __version__

# These stop their search at Ctrl-C, and print what they have proved by then.
_ANSWER_WHEN_INTERRUPTED = ("capacity",)
_SECONDS_TO_UNWIND = 1.0
# A progress bar hides it.
_SHOW_CURSOR = b"\x1b[?25h"

JOBS = {
    "Learn a model, and use it": ("explore", "fit", "predict", "export", "show", "verify"),
    "Test a model that you have": ("plan", "check", "compare"),
    "Explore the theory": ("bound", "capacity", "simulate"),
}


class _CommandsByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(limit=200)) for name in names])


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"errbound {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Classifiers with a proven bound on their true error."""


def build_app(wanted: str | None = None) -> typer.Typer:
    """Build the program with every command or, since building each takes time, only the one that is `wanted`."""
    app = typer.Typer(cls=_CommandsByJob, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_program)
    names = [found.name for found in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        module = import_module(f"{commands.__name__}.{name}")
        # A paragraph that starts with \b is not rewrapped, so the example can be pasted.
        epilog = f"\b\nExample:\n  {module.EXAMPLE}"
        app.command(cls=with_groups(module.GROUPS), epilog=epilog)(getattr(module, str(name)))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        # Most objects are made by imports and last to the end, so looking for garbage among them only takes time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    ARGUMENTS.set(tuple(sys.argv[1:] if arguments is None else arguments))
    stdout, stderr = (cast(TextIO, CheckedStream(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(stdout), redirect_stderr(stderr):
        _run_to_exit_code(arguments)


def _run_to_exit_code(arguments: Sequence[str] | None) -> None:
    command = next(iter(ARGUMENTS.get()), None)
    try:
        if command in _ANSWER_WHEN_INTERRUPTED:
            _run(command, arguments)
        else:
            if arguments is None:
                _end_soon_after_interrupt()
            with interrupt_kept():
                _run(command, arguments)
    except VoidError as error:
        _stop(ExitCode.NOT_SHOWN, str(error))
    except InputError as error:
        _stop(ExitCode.BAD_INPUT, str(error))
    except KeyboardInterrupt:
        _stop(ExitCode.INTERRUPTED)
    except BrokenPipeError:
        _stop(ExitCode.PIPE_CLOSED)
    except MemoryError:
        _stop(ExitCode.BAD_INPUT, "There is not enough memory. Use fewer rows or columns, or a larger machine.")
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _stop(ExitCode.BAD_INPUT, str(incomplete_output(error)))


def _run(command: str | None, arguments: Sequence[str] | None) -> None:
    try:
        build_app(command)(args=arguments, prog_name="errbound", windows_expand_args=False)
    except SystemExit as stopped:
        if isinstance(stopped.__context__, BrokenPipeError):
            # Typer exits with 1 for this, which here means a bug.
            raise stopped.__context__ from None
        # Left to the interpreter's exit, a failure to write would escape every handler.
        sys.stdout.flush()
        sys.stderr.flush()
        raise


def _end_soon_after_interrupt() -> None:
    """End the process a moment after Ctrl-C or a request to terminate, if it has not unwound by then.

    Python handles a signal only in the main thread and between bytecodes, so never inside a kernel. It does write the
    signal's number to a socket at once, where another thread can hear it.
    """
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.fileno())
    is_interrupted, is_terminal = threading.Event(), sys.stderr.isatty()
    endings, code = {signal.SIGINT}, [int(ExitCode.INTERRUPTED)]

    def note(number: int) -> None:
        code[0] = 128 + number
        is_interrupted.set()

    def unwind(number: int, _: object) -> NoReturn:
        note(number)
        raise KeyboardInterrupt

    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        # By default these would leave half-written files behind. One that is ignored, as under nohup, stays so.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, unwind)
            endings.add(number)

    def end() -> None:
        if is_interrupted.is_set():
            from errbound.support.files import discard_drafts

            discard_drafts()
            with suppress(OSError):
                os.write(2, _SHOW_CURSOR if is_terminal else b"")
            os._exit(code[0])

    def listen() -> None:
        with heard, told:
            while (number := heard.recv(1)[0]) not in endings:
                pass
            note(number)
            time.sleep(_SECONDS_TO_UNWIND)
            end()

    threading.Thread(target=listen, daemon=True).start()
    # Shutting the interpreter down under threads that are still compiling could crash it.
    atexit.register(end)
    # An interrupt that lands in a callback from compiled code would be printed, with a traceback.
    report = sys.unraisablehook
    sys.unraisablehook = lambda dropped: (
        None if is_interrupted.is_set() or dropped.exc_type is KeyboardInterrupt else report(dropped)
    )


def _stop(code: ExitCode, message: str | None = None) -> NoReturn:
    if message is not None:
        with suppress(OSError, InputError):
            print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, InputError):
            # What cannot be written is let go, or the interpreter would try again on its way out and complain.
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)
