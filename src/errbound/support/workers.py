"""Running one function over many items, on threads or on a Dask cluster. Either way each item gives one result."""

import logging
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any, TypeVar

from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.version import __version__

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_TO_CONNECT = 30
_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_CLOSE = 2
# Each thread holds a batch of rows, so their number is what bounds memory. Polars uses the other cores within a batch.
_MOST_THREADS = 2


def interrupt_deferred() -> AbstractContextManager[None]:
    """Put off Ctrl-C until the block ends.

    Raised inside a thread pool or a future, it can leave a lock held, and the pool then never shuts down.
    """
    return _interrupt_at_end(is_deferred=True)


def interrupt_kept() -> AbstractContextManager[None]:
    """End the block in `KeyboardInterrupt` after Ctrl-C, whatever the code inside it made of that.

    Numba turns it into a `SystemError`, a callback from the compiler drops it, and some estimators catch it.
    """
    return _interrupt_at_end(is_deferred=False)


@contextmanager
def _interrupt_at_end(*, is_deferred: bool) -> Iterator[None]:
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    received: list[int] = []

    def note(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except KeyboardInterrupt:
            received.append(number)
            if not is_deferred:
                raise

    try:
        signal.signal(signal.SIGINT, note)
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received and not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt from None


@dataclass(frozen=True)
class Workers:
    """Where a function is run over items: by default, in the calling thread alone."""

    submit: Callable[..., Any] | None = None
    n_ahead: int = 1
    shield: Callable[[], AbstractContextManager[None]] = nullcontext

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in the order of the items. Only a few are under way at once.

        The function must have no side effects: a cluster that loses a worker runs that worker's items again.
        """
        if self.submit is None:
            yield from map(function, items)
            return
        waiting: deque[Any] = deque()
        for item in items:
            with self.shield():
                waiting.append(self.submit(function, item))
            if len(waiting) > self.n_ahead:
                yield self._result(waiting.popleft())
        while waiting:
            yield self._result(waiting.popleft())

    def _result(self, future: Any) -> Any:
        with self.shield():
            return future.result()


IN_THIS_THREAD = Workers()


@contextmanager
def open_workers(scheduler: str | None = None, n_threads: int = _MOST_THREADS) -> Iterator[Workers]:
    """The cluster whose scheduler is at this address, or else threads."""
    if scheduler is not None:
        with _cluster(scheduler) as workers:
            yield workers
        return
    n_threads = min(n_threads, os.cpu_count() or 1)
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield Workers(pool.submit, 2 * n_threads, interrupt_deferred) if n_threads > 1 else IN_THIS_THREAD
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'errbound[dask]'") from None
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"--scheduler takes an address such as tcp://HOST:8786, got {address!r}.")
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quoted(address)}. Start one, or check the address, as in tcp://HOST:8786."
        ) from error
    # A wait that was given up lives on in the client's own loop, which would log its end with a traceback.
    client.loop.asyncio_loop.set_exception_handler(lambda *_: None)
    cluster = _Cluster(client, quoted(address))
    try:
        yield Workers(cluster.submit, 4 * cluster.count_threads())
    except distributed.KilledWorker as error:
        raise InputError("Every Dask worker that took on one batch died. Give the workers more memory.") from error
    finally:
        _close_quietly(client)


def _close_quietly(client: Any) -> None:
    """Close the client. A lost scheduler cannot be told, and Dask would log each failed attempt with a traceback."""
    logger, nothing = logging.getLogger("distributed.client"), lambda _: False
    logger.addFilter(nothing)
    try:
        with suppress(OSError):
            client.close(timeout=_SECONDS_TO_CLOSE)
    finally:
        logger.removeFilter(nothing)


@dataclass(frozen=True)
class _Cluster:
    """A Dask client that gives up on a lost scheduler or the last lost worker, for which Dask would wait for ever."""

    client: Any
    name: str

    def submit(self, function: Callable[[Any], Any], item: Any) -> "_RemoteResult":
        with self.contact():
            # Bound into one callable, so that Dask does not search the item for tasks of its own.
            future = self.client.submit(partial(_run_as_version, __version__, function, item), pure=False)
        return _RemoteResult(self, future)

    def count_threads(self) -> int:
        """Count the threads of all the workers, after waiting for one if there is none."""
        deadline = time.monotonic() + SECONDS_TO_CONNECT
        while True:
            with self.contact():
                if n_threads := sum(self.client.nthreads(callback_timeout=SECONDS_TO_CONNECT).values()):
                    return int(n_threads)
            if time.monotonic() > deadline:
                raise InputError(
                    f"The Dask scheduler at {self.name} has no workers, and none came in {SECONDS_TO_CONNECT} seconds. "
                    "Start one, and run this again."
                )
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    @contextmanager
    def contact(self) -> Iterator[None]:
        """Turn Dask's many errors for a lost connection, some of them a bare `Exception`, into one message."""
        try:
            yield
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise InputError(
                f"The Dask scheduler at {self.name} was lost: it hung up, or gave no answer in {SECONDS_TO_CONNECT} "
                "seconds. Start it again, and run this again."
            ) from error


@dataclass(frozen=True)
class _RemoteResult:
    cluster: _Cluster
    future: Any

    def result(self) -> Any:
        """Wait for the result, for as long as the cluster has a worker."""
        while self.future.status != "error":
            with self.cluster.contact():
                try:
                    return self.future.result(SECONDS_TO_CONNECT if self.future.done() else _SECONDS_BETWEEN_LOOKS)
                except Exception as error:
                    if self.future.status == "error":
                        break
                    if not isinstance(error, TimeoutError):
                        raise
            self.cluster.count_threads()
        # Raises the task's own error, which says nothing of the connection.
        return self.future.result()


def _run_as_version(version: str, function: Callable[[Item], Result], item: Item) -> Result:
    if version != __version__:
        raise InputError(f"A Dask worker has errbound {__version__}, and this is {version}. Install the same on both.")
    return function(item)
