"""Columns of numbers as features of a linear rule, whole or capped."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from errbound.models.condition import Value
from errbound.models.typical import typical_number
from errbound.search import tuning
from errbound.search.scans import Singles
from errbound.search.training import Training
from errbound.support.arrays import Numbers, Positions
from errbound.support.compilation import lean_kernel

# Outside this range a square could vanish or overflow. Threshold tests still serve such a column.
_TINY, _HUGE = 1e-100, 1e100
# Stands for infinity, and fits in single precision.
_NO_CAP = 1e30
# In standard units. A capped number that varies less is constant, but for rounding.
_LEAST_SPREAD = 1e-4
# Saves dividing by 0 when every row is fitted perfectly.
_LEAST_CURVATURE = 1e-9


class NumberFeature(NamedTuple):
    """One of the `NumberColumns`, held between `low` and `high`."""

    place: int
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class _Column:
    """A column of numbers, with what it takes to standardise it.

    Its standard units are `spread`s from the round number near the median that stands in for missing cells.
    """

    name: str
    thresholds: tuple[float, ...]
    if_missing: float
    spread: float
    levels: Numbers
    low: float
    high: float


class NumberColumns:
    """The columns that a linear rule can weigh, standardised, and the search for where to cap them."""

    def __init__(self, training: Training) -> None:
        self._offsets = offsets = training.grid.offsets
        self._columns: list[_Column] = []
        self._recipes: dict[NumberFeature, tuple[float, ...]] = {}
        # For each bin, in standard units: its mean and its upper threshold. Then its share of the rows.
        self._levels = np.zeros((offsets[-1], 3))
        positions, missing_bins, standard = [], [], []
        for position, vocabulary in enumerate(training.grid.vocabularies):
            cells = training.rows.values[vocabulary.column]
            if training.rows.columns[vocabulary.column].kind != "number" or vocabulary.categories:
                continue
            present = np.sort(training.rows.finite(vocabulary.column))
            if not len(present) or present[0] == present[-1] or not _TINY < max(-present[0], present[-1]) < _HUGE:
                continue
            if_missing = typical_number(present)
            # Infinity would outweigh every other column, so it is held at the furthest number on its side.
            low, high = (
                (present[0] if (cells < present[0]).any() else -math.inf),
                (present[-1] if (cells > present[-1]).any() else math.inf),
            )
            cells = cells.clip(low, high)
            centred = np.where(np.isnan(cells), 0, cells - if_missing)
            spread = float(centred.std())
            positions.append(position)
            missing_bins.append(1 + np.searchsorted(vocabulary.thresholds, if_missing))
            standard.append(centred / spread)

            levels = self._levels[offsets[position] : offsets[position + 1]]
            bins = np.where(np.isnan(cells), missing_bins[-1], training.bins[:, position])
            counts = np.bincount(bins, minlength=len(levels))
            levels[:, 0] = np.bincount(bins, standard[-1], len(levels)) / np.maximum(counts, 1)
            levels[1:-1, 1] = (np.clip(vocabulary.thresholds, present[0], present[-1]) - if_missing) / spread
            levels[:, 2] = counts / len(cells)
            self._columns.append(
                _Column(vocabulary.column, vocabulary.thresholds, if_missing, spread, levels, float(low), float(high))
            )
        self._positions, self._missing_bins = np.array(positions, np.intp), np.array(missing_bins, np.intp)
        self.standard: Singles = np.array(standard, np.float32).reshape(len(positions), training.rows.n_rows)

    def promising(
        self, histogram: Singles, ridge: float, n_capped: int
    ) -> tuple[list[NumberFeature], list[NumberFeature]]:
        """Every whole number and the best few capped ones, by how well they explain these residuals."""
        ridge += tuning.SHORTLIST_SMOOTHING
        gains, cuts = np.zeros((len(self._columns), 2)), np.zeros((len(self._columns), 2), np.intp)
        _best_caps(histogram, self._offsets, self._positions, self._missing_bins, self._levels, ridge, gains, cuts)
        capped = []
        for flat in np.argsort(-gains, axis=None, kind="stable")[:n_capped].tolist():
            place, from_below = divmod(flat, 2)
            if gains[place, from_below] > 0:
                cap = self._columns[place].thresholds[cuts[place, from_below]]
                capped.append(NumberFeature(place, low=cap) if from_below else NumberFeature(place, high=cap))
        return [
            NumberFeature(place) for place in np.argsort(-gains.max(axis=1, initial=0), kind="stable").tolist()
        ], capped

    def fill(self, design: Singles, numbers: Sequence[tuple[int, NumberFeature]], standard: Singles) -> None:
        """Write each number, standardised, to its row of the design."""
        if numbers:
            _fill(design, np.array([(row, number.place, *self._recipe(number)) for row, number in numbers]), standard)

    def location(self, number: NumberFeature) -> tuple[int, float]:
        """Its column's place in the grid, and the bin in the middle of the values that it follows."""
        thresholds = self._columns[number.place].thresholds
        return int(self._positions[number.place]), 1 + sum(bisect(thresholds, cap) for cap in number[1:]) / 2

    def scale(self, number: NumberFeature) -> tuple[float, float]:
        """The mean and the spread, in the column's own units, by which `fill` standardises."""
        column, (_, _, mean, spread) = self._columns[number.place], self._recipe(number)
        return column.if_missing + mean * column.spread, spread * column.spread

    def printable(self, number: NumberFeature) -> Value:
        column = self._columns[number.place]
        caps = np.clip([number.low, number.high], column.low, column.high).tolist()
        return Value(column.name, column.if_missing, *(cap if math.isfinite(cap) else None for cap in caps))

    def _recipe(self, number: NumberFeature) -> tuple[float, ...]:
        """The caps, then the mean and the spread of the capped bins, all in standard units."""
        if number not in self._recipes:
            column = self._columns[number.place]
            low, high = ((cap - column.if_missing) / column.spread for cap in (number.low, number.high))
            values, shares = np.minimum(np.maximum(column.levels[:, 0], low), high), column.levels[:, 2]
            mean = float(values @ shares)
            spread = 1.0 if number == NumberFeature(number.place) else math.sqrt((values - mean) ** 2 @ shares)
            self._recipes[number] = (max(low, -_NO_CAP), min(high, _NO_CAP), mean, max(spread, _LEAST_SPREAD))
        return self._recipes[number]


@lean_kernel
def _fill(design: Singles, recipes: Numbers, standard: Singles) -> None:
    for place in range(len(recipes)):
        recipe = recipes[place]
        values, cells = design[int(recipe[0])], standard[int(recipe[1])]
        low, high, mean = np.float32(recipe[2]), np.float32(recipe[3]), np.float32(recipe[4])
        factor = np.float32(1 / recipe[5])
        for row in range(len(cells)):
            values[row] = (min(max(cells[row], low), high) - mean) * factor


@lean_kernel
def _best_caps(
    histogram: Singles,
    offsets: Positions,
    columns: Positions,
    missing_bins: Positions,
    levels: Numbers,
    ridge: float,
    gains: Numbers,
    cuts: Positions,
) -> None:
    """For each column, write the gain of the best min(x, c) and of the best max(x, c), and the place of each c.

    A missing cell counts in the bin of the number that stands in for it.
    """
    for place in range(len(columns)):
        start, stop = offsets[columns[place]], offsets[columns[place] + 1]
        residual = curvature = 0.0
        for bin_ in range(start, stop):
            residual, curvature = residual + histogram[bin_, 0], curvature + histogram[bin_, 1]
        for side in range(2):
            # Sums over the bins that the cap leaves alone, of 1, x and x^2, by residual, curvature and share.
            r0 = r1 = h0 = h1 = h2 = s0 = s1 = s2 = 0.0
            for step in range(stop - start - 2):
                bin_ = stop - 1 - step if side else start + 1 + step
                with_missing = bin_ - start == missing_bins[place]
                r = histogram[bin_, 0] + histogram[start, 0] * with_missing
                h = histogram[bin_, 1] + histogram[start, 1] * with_missing
                x, cap, s = levels[bin_, 0], levels[bin_ - side, 1], levels[bin_, 2]
                r0, r1, h0, h1, h2 = r0 + r, r1 + r * x, h0 + h, h1 + h * x, h2 + h * x * x
                s0, s1, s2 = s0 + s, s1 + s * x, s2 + s * x * x
                first, second = h1 - cap * h0, h2 - 2 * cap * h1 + cap * cap * h0
                spread = s2 - 2 * cap * s1 + cap * cap * s0 - (s1 - cap * s0) ** 2
                novelty = second - first**2 / (curvature + _LEAST_CURVATURE) + ridge * spread
                if spread > _LEAST_SPREAD**2 and novelty > 0:
                    gain = 0.5 * (r1 - cap * r0 - residual * first / (curvature + _LEAST_CURVATURE)) ** 2 / novelty
                    if gain > gains[place, side]:
                        gains[place, side], cuts[place, side] = gain, bin_ - side - start - 1
