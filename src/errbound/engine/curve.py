"""Estimates of any metric at many steps at once. They steer a choice, and no guarantee rests on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, ndtri

from errbound.claims.contrasts import Contrast
from errbound.claims.metrics import MISORDERED, Loss
from errbound.claims.questions import Question
from errbound.claims.rates import Part, Quantity
from errbound.engine.marking import Marking
from errbound.engine.subgroups import are_in
from errbound.support.arrays import Numbers, Positions

# With this many rows of the rarer class, what was seen counts for as much as a smooth curve through it.
_ROWS_WORTH_A_CURVE = 150
# A bound's distance from the observed rate goes by the variance about this far along the way to the limit.
_WAY_TO_LIMIT = 2 / 3
# Of more questions than this, as thousands of subgroups give, only some steer the choice.
_MOST_QUESTIONS = 300
_NEWTON_STEPS, _RIDGE = 25, 0.02


class Moments(NamedTuple):
    """How many draws count at each step, and the mean and the variance of their losses."""

    n: Numbers
    mean: Numbers
    variance: Numbers


class Curve:
    """Counts by level, read as rates. Steps are given as an array with a (low, high) in each row."""

    def __init__(self, by_level: pl.DataFrame, n_edges: int, marking: Marking) -> None:
        if "group" in by_level:
            by_level = by_level.with_columns(pl.col("n") / pl.sum("n").over("group"))
        self._counts, self.n_edges, self._marking = by_level.drop("group", strict=False), n_edges, marking
        self._marks: dict[tuple[Loss, str | None], Numbers] = {}

    def smoothed(self) -> "Curve":
        """Blend the labels of two classes with a logistic curve in the rank, so that luck has less say."""
        scored = self._counts.drop_nulls("level")
        sides = scored.select("above", "below").unique()
        if sides.height != 1:
            return self
        levels, n = scored["level"].to_numpy(), scored["n"].to_numpy()
        is_positive = (scored["truth"] == sides["above"].item()).to_numpy()
        totals, positives = (np.bincount(levels, part).astype(np.float64) for part in (n, n * is_positive))
        n_rare = min(positives.sum(), totals.sum() - positives.sum())
        chances = pl.Series(_logistic_in_rank(positives, totals)[levels])
        trust = n_rare / (n_rare + _ROWS_WORTH_A_CURVE)
        parts = (
            self._counts.with_columns(pl.col("n") * pl.when(pl.col("level").is_null()).then(1.0).otherwise(trust)),
            scored.with_columns(truth="above", n=scored["n"] * chances * (1 - trust)),
            scored.with_columns(truth="below", n=scored["n"] * (1 - chances) * (1 - trust)),
        )
        return Curve(pl.concat(parts), self.n_edges, self._marking)

    def values(self, quantity: Quantity, steps: Positions) -> Numbers:
        """The rate of mistakes at each step, or NaN where no row counts."""
        with np.errstate(all="ignore"):
            values: Numbers = quantity.at([self.moments(part, steps).mean for part in quantity.parts])
        return values

    def room(self, questions: Sequence[Question], steps: Positions, growth: float) -> Numbers:
        """By how many standard errors the tightest requirement would be met, on `growth` times as many rows."""
        room = np.full(len(steps), np.inf)
        for question in questions[:: 1 + len(questions) // _MOST_QUESTIONS]:
            quantity, limit = question.quantity, question.requirement.limit
            if limit is None or quantity.loss == MISORDERED:
                continue
            largest = float(self._marking.scale(quantity.loss)[1])
            with np.errstate(all="ignore"):
                parts = [self.moments(part, steps) for part in quantity.parts]
                limit = 1 - limit if question.requirement.metric.is_complement else limit
                if isinstance(quantity, Contrast):
                    sizes, means, _ = map(np.array, zip(*parts, strict=True))
                    values, errors = quantity.forecast(means, sizes * growth, limit)
                    room = np.minimum(room, np.nan_to_num((limit - values) / errors, nan=-np.inf).min(axis=0))
                    continue
                gap = limit - (value := quantity.at([part.mean for part in parts]))
                raised = []
                for (n, mean, variance), (*_, sign) in zip(parts, quantity.parts, strict=True):
                    between = np.clip(mean + sign * _WAY_TO_LIMIT * gap, 0, largest)
                    variance = np.maximum(variance + (between - mean) * (largest - between - mean), variance / 2)
                    raised.append(mean + sign * np.sqrt(variance / (n * growth)))
                room = np.minimum(room, np.nan_to_num(gap / (quantity.at(raised) - value), nan=-np.inf))
        return room

    def moments(self, part: Part, steps: Positions) -> Moments:
        counts, (loss, label, subgroup, _) = self._counts, part
        levels, n = counts["level"].fill_null(0).to_numpy(), counts["n"].to_numpy()
        if subgroup is not None:
            n = n * are_in(counts["by"], subgroup).to_numpy()
        # By zone and power of the loss, the sums over the levels up to each edge.
        sums = np.zeros((3, 3, self.n_edges + 2))
        for place, marks in zip(np.ndindex(3, 3), self._marked(loss, label), strict=True):
            sums[place][1:] = np.bincount(levels, n * marks, self.n_edges + 1).cumsum()
        (below, undecided, above), (low, high) = sums, steps.T + 1
        size, total, squares = (
            below[:, low] + (undecided[:, high] - undecided[:, low]) + (above[:, -1:] - above[:, high])
        )
        mean = np.where(size > 1e-9, total / size, np.nan)
        return Moments(size, mean, np.maximum(squares / size - mean**2, 0))

    def _marked(self, loss: Loss, label: str | None) -> Numbers:
        """Each count's loss to the powers 0, 1 and 2, if it is below, then undecided, then above."""
        if (loss, label) not in self._marks:
            counts, unit, marks = self._counts, self._marking.scale(loss)[0], []
            for zone in (pl.col("below"), pl.lit(self._marking.abstain, pl.String), pl.col("above")):
                pred = counts.select(pl.when(pl.col("level").is_not_null()).then(zone)).to_series()
                is_counted, amounts = self._marking.marks(counts["truth"], pred, loss, label)
                marks += [
                    is_counted.to_numpy() * (amounts.cast(pl.Float64).to_numpy() / unit) ** power for power in range(3)
                ]
            self._marks[loss, label] = np.array(marks)
        return self._marks[loss, label]


def _logistic_in_rank(positives: Numbers, totals: Numbers) -> Numbers:
    """The chance of a positive at each level, by a logistic curve in the normal score of its rank."""
    ranks = (totals.cumsum() - totals / 2 + 0.5) / (totals.sum() + 1)
    inputs, weights = np.column_stack([np.ones(len(totals)), ndtri(ranks)]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chances = expit(inputs @ weights)
        curvature = inputs.T * (totals * chances * (1 - chances)) @ inputs + _RIDGE * np.eye(2)
        weights += np.linalg.solve(curvature, inputs.T @ (positives - totals * chances) - _RIDGE * weights)
    fitted: Numbers = expit(inputs @ weights)
    return fitted
