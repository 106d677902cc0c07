"""Checks on the arguments that the theorems share."""

import math
from numbers import Real

from errbound.errors import InputError
from errbound.support.arguments import checked_count, checked_delta

# Counts up to this, and five times it, are exact as doubles.
MOST_EXACT_ROWS = 10**15
# Closed forms need no exact counts, only that the fourth power of n is still a double.
MOST_ROWS = 10**60


def checked_rows(n_rows: object, *, least: int = 1, most: int = MOST_EXACT_ROWS) -> int:
    rows = checked_count(n_rows, "n_rows", least=least)
    if rows > most:
        raise InputError(f"n_rows must be at most {most:.0e}. A bound for fewer rows and the same errors still holds.")
    return rows


def checked_counts(n_errors: object, n_rows: object, *, most: int = MOST_EXACT_ROWS) -> tuple[int, int]:
    rows, errors = checked_rows(n_rows, most=most), checked_count(n_errors, "n_errors")
    if errors > rows:
        raise InputError(
            f"There cannot be more errors ({errors:,}) than rows ({rows:,}). "
            f"If they are the wrong way round, use n_errors={rows} n_rows={errors}."
        )
    return errors, rows


def checked_number(value: object, name: str, *, least: float = 0.0, most: float = 1e300) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and not value < least and value <= most:
        return float(value)
    allowed = f"of at least {least:g}, and finite" if most == 1e300 else f"from {least:g} to {most:g}"
    raise InputError(f"{name} must be a number {allowed}, got {value!r}.")


def checked_rate(value: object, name: str, *, zero: bool = False, one: bool = False) -> float:
    """Return a rate between 0 and 1. Either end is refused unless it is allowed by name."""
    rate = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if 0 < rate < 1 or (zero and rate == 0) or (one and rate == 1):
        return rate
    meant = rate if 1 <= rate < 100 else 5
    raise InputError(
        f"{name} must be {'at least' if zero else 'above'} 0 and {'at most' if one else 'below'} 1, got {value!r}. "
        f"For {meant:g}%, use {name}={meant / 100:g}."
    )


def log_level(delta: object, log_share: float = 0.0) -> float:
    """The natural log of the part of delta that one claim may spend."""
    if not isinstance(log_share, Real) or not -1e300 < log_share <= 0:
        raise InputError(f"log_share is the natural log of a share in (0, 1], so at most 0; got {log_share!r}.")
    return math.log(checked_delta(delta)) + float(log_share)
