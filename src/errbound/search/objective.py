"""What a search tries to make small: plain error, or the mean cost of a prediction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from errbound.errors import InputError
from errbound.support.arrays import Codes, Mask, Numbers

# A label whose mistakes are free keeps this share of the heaviest one's weight, since solvers fail on a weight of 0.
_LEAST_LABEL_WEIGHT = 1e-6


@dataclass(frozen=True)
class Objective:
    """The loss of predicting one label for a row that has another.

    Parameters
    ----------
    costs : square matrix or None, default=None
        `costs[true][predicted]`, in any unit, with labels in the schema's order. None means that each mistake costs 1.

    Examples
    --------
    >>> dear_misses = Objective(((0, 1), (10, 0)))
    >>> dear_misses.losses(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])).tolist()
    [0.0, 1.0, 10.0, 0.0]
    >>> dear_misses.best_label(np.array([8.0, 2.0])), PLAIN_ERROR.best_label(np.array([8.0, 2.0]))
    ((1, 8.0), (0, 2.0))
    """

    costs: tuple[tuple[float, ...], ...] | None = None

    def __post_init__(self) -> None:
        if self.costs is not None:
            # Tuples, whatever was given, so that objectives can be compared and hashed.
            costs = tuple(tuple(map(float, row)) for row in self.costs)
            if not costs or not all(len(row) == len(costs) and all(0 <= x < np.inf for x in row) for row in costs):
                raise InputError(f"Costs must be a square matrix of finite numbers, none below 0; got {costs}.")
            object.__setattr__(self, "costs", costs)

    @cached_property
    def _matrix(self) -> Numbers:
        """The costs, and then a row and a column at place -1 for what is no label of the schema."""
        costs = np.array(self.costs)
        costs = np.column_stack([costs, costs.max(axis=1)])
        return np.vstack([costs, np.full(len(costs) + 1, costs.max())])

    def losses(self, labels: Codes, predicted: Codes | int) -> Mask | Numbers:
        """Each row's loss, which for plain error is the mask of the mistakes.

        A negative true label is outside the schema, and takes the largest cost of all. A negative prediction takes
        the largest cost of its true label.
        """
        if self.costs is None:
            return np.not_equal(predicted, labels)
        return self._matrix[np.maximum(labels, -1), np.maximum(predicted, -1)]

    def merits(self, counts: Numbers) -> Numbers:
        """How good each label is as the one answer for rows with this weight of each label. Only differences count."""
        return counts if self.costs is None else -(counts @ self._matrix[:-1, :-1])

    def best_label(self, counts: Numbers) -> tuple[int, float]:
        """The best one answer for rows with this weight of each label, the first of equals, and its summed loss."""
        merits = self.merits(counts)
        return int(merits.argmax()), float((counts.sum() if self.costs is None else 0) - merits.max())

    def label_weights(self, n_labels: int) -> Numbers:
        """What a mistake on each label adds to the cost, on average, for learners that can only weigh rows.

        The weighted error has the same best predictions as the cost if there are two labels, or if the cost of a
        mistake depends only on the true label. Otherwise it is an approximation.
        """
        if self.costs is None or not (regrets := self._regrets()).any():
            return np.ones(n_labels)
        weights: Numbers = regrets.sum(axis=1) / (n_labels - 1)
        return weights.clip(min=_LEAST_LABEL_WEIGHT * weights.max())

    def tempered(self, power: float) -> "Objective":
        """Raise each cost to a power, so that 0 gives plain error."""
        if self.costs is None or not power:
            return PLAIN_ERROR
        return Objective(tuple(tuple(cost**power for cost in own) for own in self.costs))

    def scaled(self, counts: Numbers) -> Self:
        """The same preferences, on the scale of plain error for rows with this weight of each label.

        The best answer for a row is free, and the mean of the label weights over the rows is 1. The search's prices
        and ridges are set for that scale, so this keeps the unit of the costs from changing the models.
        """
        if self.costs is None or not counts.any():
            return self
        unit = np.average(self.label_weights(len(counts)), weights=counts)
        return type(self)(tuple(self._regrets() / unit))

    def _regrets(self) -> Numbers:
        costs = self._matrix[:-1, :-1]
        regrets: Numbers = costs - costs.min(axis=1, keepdims=True)
        return regrets


PLAIN_ERROR = Objective()
