"""Trees for a number: one small enough to read, grown best split first, or many that are boosted."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from errbound.models.branching import Branch, Node, Tree
from errbound.models.intervals import NumberTree
from errbound.models.large import Boosting
from errbound.search import tuning
from errbound.search.ensembles import Grower
from errbound.search.inputs import choose_inputs
from errbound.search.number_terms import Terms, rounded
from errbound.search.training import Training
from errbound.support.arrays import Numbers, Positions


def grow_number_trees(
    terms: Terms, rows: Positions, numbers: Numbers, weights: Numbers, most: int, precision: float
) -> Iterator[NumberTree]:
    """Give the trees of 1, 2 and more tests on these rows. A leaf has the median of its rows' numbers."""
    tests = np.flatnonzero(terms.is_test)
    holds = (terms.values[np.ix_(tests, rows)] > 0).T.astype(np.float32, order="C")
    splits: dict[int, tuple[int, int, int]] = {}
    values: dict[int, float] = {}
    waiting: list[tuple[float, int, int, Positions]] = []

    def add_leaf(own: Positions) -> int:
        values[node := len(values)] = float(np.median(numbers[own]))
        errors, share = numbers[own] - values[node], weights[own] / (mass := weights[own].sum())
        scale = 2 * (np.abs(errors) @ share) or 1.0
        pulls = (errors / scale).clip(-1, 1)
        amounts, masses, sizes = (
            np.array([(pulls - pulls @ share) * share, share, 1 + 0 * share], np.float32) @ holds[own]
        )
        gains = (
            amounts**2
            / (masses * (1 - masses)).clip(1e-9)
            * (np.minimum(sizes, len(own) - sizes) >= tuning.FEWEST_IN_TERM)
        )
        if gains.max(initial=0) > 1e-9:
            heapq.heappush(waiting, (-float(gains.max() * scale * mass), node, int(gains.argmax()), own))
        return node

    def frozen(node: int, leaves: list[float]) -> Node:
        if node not in splits:
            leaves.append(rounded(values[node], precision))
            return 0
        test, yes, no = splits[node]
        return Branch(terms.terms[tests[test]].tests[0], frozen(yes, leaves), frozen(no, leaves))

    add_leaf(np.arange(len(rows)))
    while waiting and len(splits) < most:
        _, node, test, own = heapq.heappop(waiting)
        passes, leaves = holds[own, test] > 0, list[float]()
        splits[node] = test, add_leaf(own[passes]), add_leaf(own[~passes])
        yield NumberTree(Tree(frozen(0, leaves)).relabelled(count()), tuple(leaves))


class NumberBooster:
    """Boosts trees on Huber's loss, from the `starts`, with only the rows that have `weights` teaching."""

    def __init__(self, training: Training) -> None:
        self._training, self.inputs = training, choose_inputs(training)

    def boost(
        self, numbers: Numbers, weights: Numbers, starts: Numbers, n_rounds: int, depth: int
    ) -> Iterator[Numbers]:
        """Give every row's total after each round."""
        self._grower = grower = Grower(
            self._training, self.inputs, depth, tuning.FEWEST_IN_TERM * 2, tuning.NUMBER_RIDGE
        )
        generator, totals, channels = np.random.default_rng(0), starts.copy(), np.zeros(len(numbers), np.int32)
        weights = weights / weights[is_taught := weights > 0].mean()
        for _ in range(n_rounds):
            errors, drawn = (
                numbers - totals,
                weights * (generator.random(len(numbers)) < tuning.SHARE_OF_NUMBERS_TEACHING),
            )
            scale = tuning.BOOSTED_HUBER * float(np.abs(errors[is_taught]).mean()) or 1.0
            pulls = (errors / scale).clip(-1, 1)
            tree = grower.grow(np.column_stack([pulls * drawn, drawn / np.abs(errors / scale).clip(1)]), channels, 1)
            is_leaf = tree[:, 0] < 0
            tree[is_leaf, 1] = tuning.NUMBER_RATE * scale * tree[is_leaf, 2]
            totals = totals + tuning.NUMBER_RATE * scale * grower.values
            yield totals

    def ensemble(self, start: float, weight: float) -> Boosting:
        """Give the trees that were last grown, times a weight."""
        for tree in self._grower.trees:
            tree[tree[:, 0] < 0, 1] *= weight
        return self._grower.ensemble(Boosting, np.array([start * weight]), len(self._grower.trees))
