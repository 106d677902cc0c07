"""The time limit, and the reason why work ended early."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Literal

from errbound.classes.counts import look_at_clock
from errbound.errors import InputError
from errbound.support.progress import CURRENT_PROGRESS
from errbound.support.workers import interrupt_kept

Stopped = Literal["time_limit", "interrupted"]
# What a last, quick step gets when the time is already up.
SECONDS_OF_GRACE = 0.5


class _OutOfTime(BaseException):
    """The end of the time limit. It is no `Exception`, so that a user's own class does not catch it."""


class Clock:
    def __init__(self, time_limit: float | None) -> None:
        seconds: object = math.inf if time_limit is None else time_limit
        if isinstance(seconds, bool) or not isinstance(seconds, Real) or not float(seconds) > 0:
            raise InputError(f"time_limit must be a number of seconds above 0, got {time_limit!r}.")
        self.progress = CURRENT_PROGRESS.get()
        self.stopped: Stopped | None = None
        self.has_limit = float(seconds) < math.inf
        self._deadline = time.monotonic() + float(seconds)

    def has_run_out(self) -> bool:
        """Whether the work must stop. Ask only when there is work left to give up."""
        if self.stopped is None and time.monotonic() > self._deadline:
            self.stopped = "time_limit"
        return self.stopped is not None

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._deadline += time.monotonic() - start

    @contextmanager
    def until_interrupted(self) -> Iterator[None]:
        """End the block at Ctrl-C, and keep what it has proved so far."""
        try:
            with interrupt_kept():
                yield
        except KeyboardInterrupt:
            self.stopped = "interrupted"

    @contextmanager
    def until_run_out(self) -> Iterator[None]:
        """End the block at the time limit, in the middle of a listing of labellings if need be."""

        def look() -> None:
            if self.has_run_out():
                raise _OutOfTime

        token = look_at_clock.set(look)
        try:
            yield
        except _OutOfTime:
            pass
        finally:
            look_at_clock.reset(token)
