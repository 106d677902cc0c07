"""A model's predicted numbers and intervals in a test table: their losses, and the estimates that go beside a bound."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from errbound.claims.metrics import ERROR, Loss
from errbound.claims.records import Estimate
from errbound.claims.scales import Tolerance, Units
from errbound.engine.batches import LossUnits
from errbound.engine.number_losses import are_within, error_units, outside_units
from errbound.signoff.roles import CheckRoles
from errbound.support.arrays import Numbers
from errbound.support.workers import Workers
from errbound.tables.stream import BLOCK_ROWS, Batch, Stream
from errbound.tables.table import Table
from errbound.tables.true_numbers import narrowest_interval, read_numbers


class Predicted(NamedTuple):
    """Each row's true number, and one model's `point` and `ends` where it gives those. A lacking end is infinite."""

    truth: Numbers
    point: Numbers | None
    ends: tuple[Numbers, Numbers] | None

    @classmethod
    def read(cls, roles: CheckRoles, table: Table, name: str) -> Self:
        numbers = roles.of_one(name).numbers
        assert numbers is not None
        point = read_numbers(table, name, is_truth=False) if numbers.has_points else None
        low, high = (
            read_numbers(table, own[0], is_truth=False) if own else np.full(table.n_rows, end)
            for own, end in ((numbers.lower, -np.inf), (numbers.upper, np.inf))
        )
        point = None if point is None else np.where(np.isinf(point), np.nan, point)
        return cls(
            read_numbers(table, numbers.truth, is_truth=True), point, (low, high) if numbers.has_intervals else None
        )

    def losses(self, units: Units, loss: Loss) -> LossUnits:
        """With no ends and no tolerance, any error up to the cap is inside. Crossed ends are as missing ones."""
        if loss == ERROR and self.ends is not None:
            low, high = self.ends
            return outside_units((low <= self.truth) & (self.truth <= high), ~(low <= high) | np.isnan(self.truth))
        assert self.point is not None
        if loss != ERROR:
            return error_units(self.truth, self.point, units.cap or 0.0, loss)
        is_within = are_within(self.truth, self.point, units.tolerance or Tolerance(units.cap or 0.0))
        return outside_units(is_within, np.isnan(self.truth + self.point))


def number_estimates(stream: Stream, roles: CheckRoles, name: str, workers: Workers) -> tuple[Estimate, ...]:
    """Give the uncapped mean errors and the mean width, over the rows that have both a truth and a prediction."""
    by_batch = workers.map(partial(_sums, roles, name), stream.batches())
    with np.errstate(all="ignore"):
        sums, sizes = sum(chain.from_iterable(by_batch), np.zeros((2, 3)))
        mae, squares, width = (sums / sizes).tolist()
    found = {"mae": mae, "rmse": squares**0.5, "width": width}
    return tuple(Estimate(metric=metric, value=value) for metric, value in found.items() if np.isfinite(value))


def _sums(roles: CheckRoles, name: str, batch: Batch) -> list[Numbers]:
    """Give sums and counts by block, so that their last digits do not depend on the size of a batch."""
    truth, point, ends = Predicted.read(roles, batch.load(), name)
    with np.errstate(all="ignore"):
        errors = np.abs(truth - (np.nan if point is None else point))
        widths = truth * 0 + (np.nan if ends is None else np.where(ends[0] <= ends[1], ends[1] - ends[0], np.nan))
        blocks = np.split(np.array([errors, errors**2, widths]), range(BLOCK_ROWS, len(truth), BLOCK_ROWS), axis=1)
        return [np.array([np.nansum(each, axis=1), (~np.isnan(each)).sum(axis=1)]) for each in blocks]


def blind_figures(sample: Table, roles: CheckRoles, share: float) -> Iterator[Estimate]:
    """Give the mean error of the best constant, and the least width of an interval that always holds this share."""
    assert roles.numbers is not None
    truth = read_numbers(sample, roles.numbers.truth, is_truth=True)
    if len(truth := truth[~np.isnan(truth)]):
        low, high = narrowest_interval(truth, np.ones(len(truth)), share)
        yield Estimate(metric="mae", value=float(np.abs(truth - np.median(truth)).mean()))
        yield Estimate(metric="width", value=high - low)
