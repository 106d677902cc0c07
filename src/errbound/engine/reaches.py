"""Intervals that reach ever further: the first that holds each row, and the counts at any one of them."""

from functools import partial

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.claims.metrics import ERROR
from errbound.claims.rates import LOSS_UNITS
from errbound.claims.request import Request
from errbound.claims.scales import Units
from errbound.engine.batches import Keys
from errbound.engine.number_losses import count_measures, error_units, measures_of, outside_units
from errbound.models.intervals import IntervalModel
from errbound.support.arrays import Numbers, Positions

# Each step is about this much longer than the last, and the model's own reaches lie in the middle.
_N_STEPS, _GROWTH = 4095, 1.005


class Reaches:
    """A model at each of its `steps`, from no reach at all. A tolerance fixes the intervals, and leaves one step."""

    def __init__(self, model: IntervalModel, request: Request, units: Units) -> None:
        self.model, self._measures, self._cap = model, measures_of(request), units.cap or 0.0
        self.steps = range(_N_STEPS if units.tolerance is None else 1)
        factors = [0.0, *(_GROWTH ** (step - _N_STEPS // 2) for step in self.steps[1:])]
        self._reaches = [
            None
            if reach is None
            else np.array([reach] if len(factors) == 1 else [float(f"{reach * each:.3g}") for each in factors])
            for reach in (model.below, model.above)
        ]

    def model_at(self, step: int) -> IntervalModel:
        below, above = (None if each is None else float(each[step]) for each in self._reaches)
        return amend(self.model, below=below, above=above)

    def count(self, keys: Keys, truth: Numbers, point: Numbers, spread: Numbers) -> pl.DataFrame:
        """Count rows by the `level` of the first step that holds them, and by any capped errors."""
        levels, is_missing = self._levels(truth, point, spread), np.isnan(point)
        counts = count_measures([ERROR], {**keys, "level": pl.Series(levels)}, [outside_units(is_missing, is_missing)])
        if not (others := self._measures[1:]):
            return counts
        losses = map(partial(error_units, truth, point, self._cap), others)
        return pl.concat([counts, count_measures(others, {**keys, "level": pl.Series(0 * levels)}, losses)])

    def _levels(self, truth: Numbers, point: Numbers, spread: Numbers) -> Positions:
        """Bisect by the very code that predicts, so that no rounding can part the counts from the model."""
        levels = np.zeros(len(truth), np.intp)
        for bit in reversed(range(len(self.steps).bit_length())):
            below, above = (None if each is None else each[levels + (1 << bit) - 1] for each in self._reaches)
            levels += ~self.model.around(point, spread, (below, above)).hold(truth) << bit
        return levels


def at_step(counts: pl.DataFrame, step: int) -> pl.DataFrame:
    """Turn counts by level into those of losses, with the intervals at this step."""
    is_own, outside = pl.col("measure") == ERROR.measure, (pl.col("level") > step).cast(pl.Int128) * LOSS_UNITS
    sums = {"units": outside * pl.col("n"), "units_down": outside * (pl.col("n") - pl.col("n_missing"))}
    return counts.with_columns(pl.when(is_own).then(each).otherwise(name).alias(name) for name, each in sums.items())


def with_misses(counts: pl.DataFrame, share: float) -> pl.DataFrame:
    """Add this further share of rows, on which there is no prediction."""
    n_rows = pl.col("n").cast(pl.Int128)
    worst = counts.group_by("candidate", "measure").agg((pl.sum("n") * share).ceil().cast(pl.Int64))
    worst = worst.with_columns(
        level=_N_STEPS, n_missing="n", units=n_rows * LOSS_UNITS, units_down=0, highest=LOSS_UNITS, lowest=0
    )
    return pl.concat([counts, worst], how="diagonal_relaxed")
