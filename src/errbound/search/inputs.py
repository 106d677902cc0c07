"""The inputs of a large model: as it will read them, and in bins for growing trees."""

from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
from numpy.typing import NDArray

from errbound.models.branching import Tree
from errbound.models.condition import Condition
from errbound.models.large import MOST_INPUTS, Inputs, Scaled
from errbound.search import tuning
from errbound.search.grid import MAX_BINS
from errbound.search.scans import Bins
from errbound.search.training import Training
from errbound.support.arrays import Mask, Numbers, Positions


def choose_inputs(training: Training) -> Inputs:
    """Standardised numbers, then tests for categories and missing cells, commonest first if not all have room."""
    rows, numbers, tests = training.rows, [], []
    for vocabulary in training.grid.vocabularies:
        name = vocabulary.column
        if vocabulary.has_missing:
            tests.append((0, Condition(name, "missing")))
        categories = vocabulary.categories[: tuning.MOST_CATEGORIES]
        if vocabulary.is_ordered:
            groups = [vocabulary.categories[level:] for level in range(1, len(vocabulary.categories))]
        else:
            groups = [(category,) for category in categories]
        tests += [(rank, Condition(name, "in", None, group)) for rank, group in enumerate(groups)]
        if vocabulary.thresholds and len(present := rows.finite(name)):
            # Scaled down first, so that the largest doubles do not overflow.
            unit = float(np.abs(present).max()) or 1.0
            centre, spread = unit * float((present / unit).mean()), unit * float((present / unit).std())
            numbers.append(Scaled(name, centre, spread or 1.0))
    room = min(MOST_INPUTS, tuning.MOST_CELLS // rows.n_rows)
    tests.sort(key=lambda ranked: ranked[0])
    return Inputs(tuple(numbers[:room]), tuple(test for _, test in tests[: max(0, room - len(numbers))]))


def constant_if_unlearnable(training: Training, inputs: Inputs) -> Tree | None:
    """The best constant model if there is no input or only one label."""
    counts = training.label_counts(training.everywhere())
    label, _ = training.objective.best_label(counts)
    return Tree(label) if inputs.width == 0 or np.count_nonzero(counts) < 2 else None


@dataclass(frozen=True)
class BinnedInputs:
    """A line of bins for each number, and one for all the tests of each kind on a column.

    Categories with no order have a bin each, from 1, and a cut `is_single` one of them. `places` and `thresholds` say,
    by line and bin, which input such a cut asks about, and where.
    """

    by_column: Bins
    n_bins: Positions
    is_single: Mask
    directions: Positions
    places: Positions
    thresholds: Numbers

    @classmethod
    def of(cls, training: Training, inputs: Inputs) -> Self:
        matrix, tests, first = inputs.matrix(training.rows).T, inputs.tests, len(inputs.numbers)
        kinds = sorted((test.column, test.op, place) for place, test in enumerate(tests, first))
        bundles = [(name, op, [each[2] for each in own]) for (name, op), own in groupby(kinds, lambda each: each[:2])]
        shape = (first + len(bundles), MAX_BINS)
        by_column, places, thresholds = (
            np.empty((shape[0], matrix.shape[1]), np.uint8),
            np.zeros(shape, np.intp),
            np.full(shape, 0.5),
        )
        n_bins, is_single, directions = (
            np.zeros(shape[0], np.intp),
            np.zeros(shape[0], np.bool_),
            np.zeros(shape[0], np.intp),
        )
        for line, number in enumerate(inputs.numbers):
            cuts = _cuts(values := matrix[line].astype(np.float64))
            by_column[line], places[line], thresholds[line, : len(cuts)] = np.searchsorted(cuts, values), line, cuts
            n_bins[line], directions[line] = len(cuts) + 1, training.directions.get(number.column, 0)
        for line, (name, op, own) in enumerate(bundles, first):
            is_single[line] = single = op == "in" and not training.rows.columns[name].is_ordered
            # The tests of an order are nested, so the number that hold is the level.
            by_column[line] = (np.arange(1, len(own) + 1, dtype=np.float32) ** single) @ matrix[own]
            places[line, single : single + len(own)], n_bins[line] = own, len(own) + 1
            directions[line] = training.directions.get(name, 0) * (op == "in" and not single)
        return cls(by_column, n_bins, is_single, directions, places, thresholds)


def _cuts(numbers: Numbers) -> NDArray[np.float64]:
    """Cuts midway between values. Of many, half are spread by rows and half by value, as a readable model's are."""
    values, counts = np.unique(numbers, return_counts=True)
    cuts: Numbers = (values[1:] + values[:-1]) / 2
    if len(cuts) <= tuning.MOST_CUTS:
        return cuts
    ranks = np.cumsum(counts / len(numbers) + 1 / len(values))[:-1] / 2
    wanted = np.arange(1, tuning.MOST_CUTS + 1) / (tuning.MOST_CUTS + 1)
    return np.unique(cuts.take(np.searchsorted(ranks, wanted), mode="clip"))
