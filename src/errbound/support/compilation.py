"""How kernels are compiled, and how a caller learns that a compilation has begun."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Counting references is much of what there is to compile, and a function that makes no array can do without.
_LEAN = {"_nrt": False}


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, release the interpreter lock, and cache on disk where a folder is writable.

    Numba refreshes its cache only when the kernel's own file changes, so keep a kernel's callees in that file.
    """
    try:
        compiled = numba.njit(**_OPTIONS | options, cache=True)(function)
    except RuntimeError:
        # Numba found no folder that it can write to.
        compiled = numba.njit(**_OPTIONS | options)(function)
    return cast(Function, compiled)


def lean_kernel(function: Function) -> Function:
    """Compile a kernel whose caller makes all its arrays, which takes less time."""
    return kernel(function, **_LEAN)


def part_of_kernel(function: Function, **options: Any) -> Function:
    """Compile a function that only kernels call, and that makes no array."""
    return cast(Function, numba.njit(**_OPTIONS, **_LEAN, **options, no_cpython_wrapper=True)(function))


def summing_part(function: Function) -> Function:
    """Compile a part that may reorder its sums, to use vector instructions. The order is the same each run."""
    return part_of_kernel(function, fastmath={"reassoc", "contract"})


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever a kernel starts to compile. Loading one from the cache does not count.

    The garbage collector rests meanwhile, since it would spend a tenth of the time on the compiler's objects.
    """
    was_collecting: list[bool] = []

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            was_collecting.append(gc.isenabled())
            gc.disable()
            notify()

        def on_end(self, _: object) -> None:
            if was_collecting and was_collecting.pop():
                gc.enable()

    try:
        with event.install_listener("numba:compile", Listener()):
            yield
    finally:
        if any(was_collecting):
            gc.enable()
