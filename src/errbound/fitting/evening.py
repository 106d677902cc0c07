"""Aiming the search at a gap between subgroups, with models that never read the subgroup.

Each subgroup's rows get a shift in what the second label is worth, and a search learns the sign of that worth, weighted
by its size. This is Agarwal and others' (2018) reduction. It has no say in whether a guarantee holds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from errbound.claims.metrics import FALSE_ALARM, FLAGGED, MISS
from errbound.fitting import tuning
from errbound.fitting.search_guide import SearchGuide
from errbound.models.families import Model
from errbound.search.objective import PLAIN_ERROR
from errbound.search.training import Training
from errbound.support.arrays import Numbers


@dataclass(frozen=True)
class Evening:
    """Each proposal row's shift, at which a pilot model's gaps about vanish."""

    shifts: Numbers

    @classmethod
    def find(cls, guide: SearchGuide, training: Training, pilot: Callable[[Training], Model]) -> Self | None:
        """Raise the shifts of subgroups that lag, by steps that halve when they overshoot. Some gaps have no aim."""
        aimed = [each for each in guide.contrasts if each.loss.plain in (FLAGGED, MISS, FALSE_ALARM)]
        if not aimed or training.n_labels != 2:
            return None
        inside = np.array([guide.rows_in(part) for each in aimed for part in each.parts])
        owners = np.repeat(np.arange(len(aimed)), [len(each.parts) for each in aimed])
        sizes, shifts, lags = inside @ training.weights, np.zeros(len(inside)), np.zeros(len(inside))
        paces = np.full(len(inside), tuning.FIRST_PACE)
        for _ in range(tuning.N_EVENING_ROUNDS):
            model = pilot(cls(shifts @ inside).tilted(training, 1.0))
            counts = inside @ (training.weights * model.predict(training.rows))
            pooled = (np.bincount(owners, counts) / np.bincount(owners, sizes).clip(1))[owners]
            before, lags = lags, (pooled * sizes - counts) / (sizes + tuning.ROWS_TO_TRUST_A_LAG)
            paces *= np.where(before * lags < 0, 0.5, tuning.PACE_GROWTH)
            shifts = (shifts + paces * lags).clip(-tuning.MOST_SHIFT, tuning.MOST_SHIFT)
        return cls(shifts @ inside)

    def tilted(self, training: Training, pull: float) -> Training:
        """Relabel and reweigh all the proposal rows, by this part of their shifts."""
        worth = (2 * training.labels - 1) * training.label_weights[training.labels] + pull * self.shifts
        weights = training.weights * np.abs(worth).clip(1e-3)
        labels = (worth > 0).astype(training.labels.dtype)
        return replace(training, labels=labels, weights=weights / weights.mean(), objective=PLAIN_ERROR)
