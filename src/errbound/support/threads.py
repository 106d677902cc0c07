"""Running a search's tasks on threads, with the same result for any number of them."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from errbound.support.compilation import on_compile
from errbound.support.progress import Progress
from errbound.support.workers import interrupt_kept

Result = TypeVar("Result")

# Below this many cells a search is mostly Python, and threads spend longer waiting for each other than they save.
_CELLS_WORTH_THREADS = 1_000_000


def run_all(
    tasks: Sequence[Callable[[], Result]], *, n_cells: int, n_jobs: int, progress: Progress, stage: str = "Searching"
) -> list[Result]:
    """The results in the order of the tasks. No task depends on another, or on the number of threads."""
    results: list[Result] = []
    threads = Parallel(n_jobs if n_cells >= _CELLS_WORTH_THREADS else 1, backend="threading", return_as="generator")
    with _one_blas_thread(), on_compile(lambda: progress("Compiling the search, on this first run only", 0, 0)):
        progress(stage, 0, len(tasks))
        for result in threads(delayed(_on_one_core)(task) for task in tasks):
            results.append(result)
            progress(stage, len(results), len(tasks))
    return results


def _on_one_core(task: Callable[[], Result]) -> Result:
    """Run a task on one OpenMP thread. Each thread has its own limit, and boosting's order of sums depends on it."""
    with interrupt_kept(), _thread_pools().select(user_api="openmp").limit(limits=1):
        return task()


_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, since it sums in an order that depends on their count.

    The limit is process-wide, so fits that overlap undo theirs in reverse order, whichever of them ends first.
    """
    with _blas_lock:
        _blas_limits.append(_thread_pools().select(user_api="blas").limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()


def _thread_pools() -> Any:
    return _find_thread_pools("sklearn.ensemble" in sys.modules, "scipy.linalg" in sys.modules)


@cache
def _find_thread_pools(*_what_is_loaded: bool) -> Any:
    """Find the thread pools. That is slow, and finds only those of the libraries that are loaded by then."""
    return ThreadpoolController()
