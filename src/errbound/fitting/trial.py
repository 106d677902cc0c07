"""How each rung of each search did on rows that it had not learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from errbound.fitting import tuning
from errbound.fitting.search_guide import Readings, positions_of
from errbound.fitting.searches import Search
from errbound.models.families import Model
from errbound.support.arrays import Mask, Numbers, Positions

# A row for each model and a column for each row of the table. For plain error they are flags, to save room.
Losses = NDArray[Any]


class Fold(NamedTuple):
    """The rows that each rung's model learned from, and those on which it was tried."""

    trained: Mask
    held_out: Mask
    models: Sequence[Model]


@dataclass(frozen=True)
class Trial:
    """A row for each rung of each search's ladder, whose place is its owner. `losses` are on rows that the rung's
    model was not trained on.

    A trial `is_stale` if its models learned from far fewer rows than there are now. Where the aim is a decision,
    `readings` are what the losses were made from, and `training_errors` are 0.
    """

    searches: Sequence[Search]
    owners: NDArray[np.intp]
    losses: Losses
    row_weights: Numbers
    training_errors: Numbers
    n_trained: float
    folds: Sequence[Fold]
    readings: Readings | None = None
    is_stale: bool = False

    @property
    def rows(self) -> Positions:
        """The rows that the readings are of."""
        return positions_of([fold.held_out for fold in self.folds])

    @cached_property
    def errors(self) -> Numbers:
        return error_rates(self.losses, self.row_weights)

    @cached_property
    def least_lags(self) -> Numbers:
        """Each search's."""
        lags = self.lags(self.errors)
        return np.array([lags[self.owners == place].min() for place in range(len(self.searches))])

    def of(self, kept: Sequence[int]) -> Self:
        """With only these searches, in rising order."""
        is_kept = np.isin(self.owners, kept)
        return replace(
            self,
            searches=[search for place, search in enumerate(self.searches) if place in kept],
            owners=np.searchsorted(kept, self.owners[is_kept]),
            losses=self.losses[is_kept],
            training_errors=self.training_errors[is_kept],
            folds=[fold._replace(models=list(compress(fold.models, is_kept))) for fold in self.folds],
            readings=None if self.readings is None else self.readings[is_kept],
        )

    def contenders(self, most_rivals: int) -> list[int]:
        """The searches that are worth more time: of the readable ones and of the others, the best and its rivals."""
        places = range(len(self.searches))
        kept: list[int] = []
        for kind in (True, False):
            own = (place for place in places if self.searches[place].is_readable == kind)
            ranked = sorted(own, key=lambda place: self.errors[self.owners == place].min())
            hopeful = [place for place in ranked[1:] if self.least_lags[place] < tuning.HOPELESS_LAG]
            kept += ranked[:1] + hopeful[:most_rivals]
        # The last search is the quickest and, when it is a tree, the one that gains most from more rows.
        return sorted({*kept, places[-1]})

    def smoothed(self, errors: Numbers) -> Numbers:
        """Each rung's error, moved towards its neighbours' on the ladder.

        A smaller neighbour that is far worse has no say, or the first rung that is large enough would always lose.
        """
        places, same_search = np.arange(len(errors)), np.diff(self.owners) == 0
        smaller, larger = errors[places - np.append(False, same_search)], errors[places + np.append(same_search, False)]
        n_rows = self.row_weights.sum()
        most = errors + tuning.NEIGHBOURS_REACH * np.sqrt(np.abs(errors) * n_rows + 1) / n_rows
        around = (np.where(smaller > most, errors, smaller) + larger) / 2
        smooth: Numbers = tuning.OWN_SAY * errors + tuning.NEIGHBOURS_SAY * np.minimum(around, most)
        return smooth

    def lags(self, errors: Numbers) -> Numbers:
        """By how many standard deviations each rung trails the one that `errors` favours, on the same rows."""
        leader, squares = int(errors.argmin()), self.row_weights**2
        own = self.losses[leader]
        gaps = (losses != own if own.dtype == np.bool_ else (losses - own) ** 2 for losses in self.losses)
        spreads = np.sqrt([1 + _weighted_sum(each, squares) for each in gaps])
        lags: Numbers = (errors - errors[leader]) * self.row_weights.sum() / spreads
        return lags


def _weighted_sum(losses: Losses, weights: Numbers) -> float:
    lost = np.flatnonzero(losses)
    return float((weights.take(lost) * losses.take(lost)).sum())


def error_rates(losses: Losses, weights: Numbers) -> Numbers:
    rates: Numbers = np.array([_weighted_sum(each, weights) for each in losses]) / weights.sum()
    return rates
