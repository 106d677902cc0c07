"""Conjunctions of tests as sets of bins, whose algebra is far quicker than that of printable tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from errbound.models.condition import Condition
from errbound.search.scans import Bins, Packed, Singles, apply_tests, best_splits, slope_histograms
from errbound.search.training import Tests, Training
from errbound.support.arrays import Mask, Numbers, Positions

# A column's place, and a bit for each bin in which the test holds.
BinTest = tuple[int, int]
# The empty conjunction always holds.
BinTests = tuple[BinTest, ...]

# For tests that the code cannot write. It is finite, so that a price of 0 times it is 0.
_COST_OF_NO_CODE = 1e9


class BinAlgebra:
    """Negates, joins, prices and prints tests on bins."""

    def __init__(self, training: Training) -> None:
        self._training, grid = training, training.grid
        self._is_category, self._has_missing = grid.is_category.tolist(), grid.has_missing.tolist()
        self._every_bin = [
            (1 << n_bins) - (1 if has_missing else 2)
            for n_bins, has_missing in zip(np.diff(grid.offsets).tolist(), self._has_missing, strict=True)
        ]
        self._directions = [training.directions.get(each.column, 0) for each in grid.vocabularies]
        self._costs: dict[tuple[BinTests, bool], float] = {}

    def opposite(self, test: BinTest) -> BinTest:
        """The test that holds where this one fails, except that an unforeseen missing cell would fail both."""
        return test[0], test[1] ^ self._every_bin[test[0]]

    def unsigned(self, test: BinTest) -> BinTest:
        """Of a test and its opposite, the one that is shorter to print and to code."""
        column, bins = test
        flip = bins & 1 if self._has_missing[column] else bool(bins & 2) == self._is_category[column]
        return self.opposite(test) if flip else test

    def step(self, test: BinTest) -> int:
        """1 if it holds for the higher values of its column, -1 for the lower, and 0 if order plays no part."""
        column, bins = test
        highest = self._every_bin[column].bit_length() - 1
        return 0 if self._is_category[column] else (bins >> highest & 1) - (bins >> 1 & 1)

    def allowed_pulls(self, tests: BinTests) -> set[int]:
        """Of 1 and -1, the ways in which these tests may move the second label and keep to the directions."""
        return {1, -1} - {-self._directions[test[0]] * self.step(test) for test in tests}

    def joined(self, tests: BinTests, test: BinTest) -> BinTests:
        """Add a test, merged with one on the same column if one test can say both."""
        column, bins = test
        for place, (other_column, other_bins) in enumerate(tests):
            if other_column == column:
                both = bins & other_bins
                if self._is_category[column] or both >> 1 in (bins >> 1, other_bins >> 1):
                    return tuple(sorted([*tests[:place], (column, both), *tests[place + 1 :]]))
        return tuple(sorted([*tests, test]))

    def printable(self, tests: BinTests) -> Tests:
        """The tests as a model holds them, in reading order."""
        return tuple(sorted(map(self._printable, tests), key=lambda each: (each.column, each.op != ">")))

    def _printable(self, test: BinTest) -> Condition:
        chosen = np.unpackbits(np.frombuffer(test[1].to_bytes(32, "little"), np.uint8), bitorder="little")
        return self._training.grid.test(test[0], chosen.view(np.bool_))

    def cost(self, tests: BinTests, *, signed: bool) -> float:
        """The number of tests or, under a code, their length in nats."""
        if self._training.code is None or not tests:
            return len(tests)
        if (tests, signed) not in self._costs:
            self._costs[tests, signed] = min(
                _COST_OF_NO_CODE, self._training.cost(self.printable(tests), signed=signed)
            )
        return self._costs[tests, signed]


def bin_test(column: int, chosen: Mask) -> BinTest:
    """The test that holds in the chosen bins of a column."""
    return column, int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")


def shortened(tests: BinTests) -> list[BinTests]:
    """Each conjunction that leaves out one of these tests."""
    return [tests[:place] + tests[place + 1 :] for place in range(len(tests))]


@dataclass(frozen=True)
class Splits:
    """The best test on each column among the rows of each parent conjunction."""

    gains: Numbers
    bins: Packed
    is_reversed: Mask

    def test(self, parent: int, column: int) -> BinTest:
        return column, int.from_bytes(self.bins[parent, column].tobytes(), "little")


class BinnedRows:
    """Some of the training rows, laid out for the kernels."""

    def __init__(self, training: Training, positions: Positions | None = None) -> None:
        self._grid = training.grid
        self.by_row: Bins = training.bins if positions is None else training.bins.take(positions, axis=0)

    @cached_property
    def _by_column(self) -> Bins:
        return np.ascontiguousarray(self.by_row.T)

    def indicators(self, conjunctions: Sequence[BinTests]) -> Singles:
        """For each conjunction, 1 in the rows where it holds and 0 elsewhere."""
        design = np.ones((len(conjunctions), len(self.by_row)), np.float32)
        apply_tests(design, _packed(conjunctions), self._by_column, self._grid.offsets)
        return design

    def histograms(self, parents: Sequence[BinTests], slopes: Singles) -> Singles:
        """For each parent conjunction, the slopes of its rows summed by bin."""
        tests = _packed(parents)
        return slope_histograms(len(parents), tests, self.by_row, self._by_column, self._grid.offsets, slopes)

    def splits(self, histograms: Singles, costs: Numbers, smoothing: float, *, by_sum: bool = False) -> Splits:
        """The best further test on each column, from the parents' histograms."""
        grid = self._grid
        return Splits(
            *best_splits(histograms, grid.offsets, grid.is_category, grid.has_missing, costs, smoothing, by_sum)
        )


def _packed(conjunctions: Sequence[BinTests]) -> Packed:
    words = [
        (place | column << 64 | bins << 128).to_bytes(48, "little")
        for place, tests in enumerate(conjunctions)
        for column, bins in tests
    ]
    return np.frombuffer(b"".join(words), "<i8").reshape(-1, 6)
