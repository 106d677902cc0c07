"""What a predicted number or interval counts for, for `check`, `compare` and `fit`. NaN is a missing prediction."""

from collections.abc import Iterable, Sequence
from decimal import Decimal, localcontext

import numpy as np
import polars as pl

from errbound.claims.metrics import ERROR, SQUARED, Loss
from errbound.claims.rates import LOSS_UNITS
from errbound.claims.request import Request
from errbound.claims.scales import Tolerance
from errbound.engine.batches import Keys, LossUnits, count_losses
from errbound.support.arrays import Mask, Numbers

# Several times the relative error of reading two numbers and subtracting them.
_ROUNDING = 1e-15


def measures_of(request: Request) -> list[Loss]:
    """List the losses that must be counted. The share outside always is."""
    return list(dict.fromkeys([ERROR, *(each.metric.loss.plain for each in request.requirements)]))


def are_within(truth: Numbers, point: Numbers, tolerance: Tolerance) -> Mask:
    """Say where a prediction is within the tolerance, as the numbers are written: 1.1 is within 0.1 of 1.0."""
    with np.errstate(all="ignore"):
        allowed = np.abs(truth) * (tolerance.amount / 100) if tolerance.is_relative else tolerance.amount
        room = allowed - np.abs(truth - point)
        close = np.flatnonzero(np.abs(room) <= _ROUNDING * (np.abs(truth) + np.abs(point) + allowed))
    is_within: Mask = room >= 0
    pairs, places = np.unique(truth[close] + 1j * point[close], return_inverse=True)
    amount, exact = Decimal(repr(tolerance.amount)), []
    with localcontext(prec=1000):
        for pair in pairs.tolist():
            own, other = Decimal(repr(pair.real)), Decimal(repr(pair.imag))
            exact.append(abs(own - other) <= (abs(own) * amount / 100 if tolerance.is_relative else amount))
    is_within[close] = np.array(exact, np.bool_)[places]
    return is_within


def outside_units(is_inside: Mask, is_missing: Mask) -> LossUnits:
    return LossUnits((~is_inside | is_missing) * LOSS_UNITS, (~is_inside & ~is_missing) * LOSS_UNITS, is_missing)


def error_units(truth: Numbers, point: Numbers, cap: float, loss: Loss) -> LossUnits:
    """Give each error as a share of the cap, or the square of that, rounded outward."""
    with np.errstate(all="ignore"):
        errors = np.abs(truth - point)
        slack = _ROUNDING * (np.abs(truth) + np.abs(point)) * (errors > 0)
        up, down = (
            ((errors + each) / cap).clip(0, 1) ** (2 if loss == SQUARED else 1) * LOSS_UNITS for each in (slack, -slack)
        )
    return LossUnits(
        np.ceil(np.nan_to_num(up, nan=LOSS_UNITS)).astype(np.int64),
        np.nan_to_num(down).astype(np.int64),
        np.isnan(errors),
    )


def count_measures(measures: Sequence[Loss], keys: Keys, losses: Iterable[LossUnits]) -> pl.DataFrame:
    """Count losses that come as each of these `measures` in turn, for each candidate."""
    counts, names = count_losses(keys, losses), pl.Series([each.measure for each in measures])
    return counts.with_columns(
        counts["candidate"] // len(names), measure=names.gather(counts["candidate"] % len(names))
    )
