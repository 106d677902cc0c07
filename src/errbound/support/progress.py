"""Progress on standard error: a bar at a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Called with what is being done, the steps finished and the steps in all.
Progress = Callable[[str, int, int], None]

_SECONDS_BETWEEN_LINES = 5.0


def silent(_stage: str, _done: int, _total: int) -> None:
    pass


# For code that the command line reaches through a public function, which takes no such argument.
CURRENT_PROGRESS: ContextVar[Progress] = ContextVar("progress", default=silent)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    with _display() as progress:
        token = CURRENT_PROGRESS.set(progress)
        try:
            yield progress
        finally:
            CURRENT_PROGRESS.reset(token)


@contextmanager
def _display() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _logged()
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)
        # The spare step keeps the clock running from one stage to the next.
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total + 1)


def _logged() -> Progress:
    last_line = time.monotonic()
    announced: set[str] = set()

    def log(stage: str, done: int, total: int) -> None:
        """Print a line now and then. A stage with no steps cannot report again, so it is announced at once."""
        nonlocal last_line
        if stage not in announced if total == 0 else time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            announced.add(stage)
            last_line = time.monotonic()
            print(f"{stage}: {done} of {total}" if total else f"{stage}...", file=sys.stderr, flush=True)

    return log
