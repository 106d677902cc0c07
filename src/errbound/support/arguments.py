"""The names of arguments, and checks on the numbers that users pass, for the commands and the Python functions."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from inspect import signature
from numbers import Integral, Real
from typing import ParamSpec, TypeVar

from errbound.errors import InputError
from errbound.support.text import QUOTED

Given = ParamSpec("Given")
Result = TypeVar("Result")


def flag_for(argument: str) -> str:
    """The flag that stands for an argument in Python.

    >>> flag_for("n_rows"), flag_for("max_error"), flag_for("hypothesis_class")
    ('--rows', '--max-error', '--class')
    """
    return "--" + argument.replace("random_state", "seed").removeprefix("n_").removeprefix("hypothesis_").replace(
        "_", "-"
    )


@contextmanager
def flags_explained(arguments: Iterable[str]) -> Iterator[None]:
    """Add to an error that names flags which of these arguments they are in Python."""
    try:
        yield
    except InputError as error:
        flags = re.findall(r"--[a-z-]*[a-z]", re.sub(QUOTED, "", str(error)))
        own = {flag: name for name in arguments for flag in (flag_for(name), flag_for(name).removesuffix("s"))}
        if pairs := [f"{flag} is {own[flag]}=" for flag in dict.fromkeys(flags) if flag in own]:
            error.add_note(f"In Python, {', and '.join(pairs)}.")
        raise


def explains_flags(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Apply `flags_explained` to a function, with its own arguments."""
    return flags_explained(signature(function).parameters)(function)


def parse_rate(text: str, name: str) -> float:
    """Read a rate written as a share or in per cent.

    >>> parse_rate("7%", "delta"), parse_rate("0.07", "delta")
    (0.07, 0.07)
    """
    written = text.strip()
    try:
        # Decimal, because 0.7 / 100 is not the double nearest to 0.007.
        number = Decimal(written.removesuffix("%"))
        rate = float(number.scaleb(-2) if written.endswith("%") else number)
    except (ArithmeticError, ValueError):
        rate = math.nan
    if not math.isfinite(rate):
        raise InputError(f"{name} must be a number such as 0.05 or 5%, got {text!r}.")
    return rate


def checked_delta(delta: object) -> float:
    """Return the chance that a guarantee may fail, refusing anything outside (0, 1)."""
    if not isinstance(delta, Real) or not 0 < float(delta) < 1:
        shown = f"{delta:g}" if isinstance(delta, float) else repr(delta)
        raise InputError(
            f"delta must lie strictly between 0 and 1, got {shown}. "
            "It is the chance that the guarantee fails: for 95% confidence, use 0.05."
        )
    return float(delta)


def checked_count(count: object, name: str, *, least: int = 0, most: int | None = None) -> int:
    """Return a whole number, refusing one outside the given range."""
    allowed = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    if isinstance(count, Integral) and not isinstance(count, bool):
        whole = int(count)
        if whole >= least and (most is None or whole <= most):
            return whole
    raise InputError(f"{name} must be a whole number {allowed}, got {count!r}.")


def checked_jobs(n_jobs: object) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"The number of jobs must be a whole number, or -1 for every core; got {n_jobs!r}.")
    return 1 if n_jobs is None else int(n_jobs)
