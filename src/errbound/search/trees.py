"""Decision trees: grown best split first, past the size allowed, then pruned weakest link first.

A split is chosen by its own gain, or by that of the two levels that it opens.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from errbound.models.branching import Branch, Node, Tree
from errbound.models.condition import Condition
from errbound.search import tuning
from errbound.search.conjunctions import BinAlgebra, BinTest, bin_test
from errbound.search.entropy import add_labels, best_tests, likelihood
from errbound.search.training import Training
from errbound.support.arrays import Mask, Numbers, Positions

# A loss or a cost below this is only rounding.
_NEGLIGIBLE = 1e-9


@dataclass
class _Grown:
    label: int
    loss: float
    depth: int
    test: Condition | None = None
    children: "tuple[_Grown, ...]" = ()
    place: int = -1


def learn_trees(training: Training, sizes: Sequence[int], *, n_tried: int = 1) -> list[Tree]:
    """For each of the rising `sizes`, a tree with at most that many tests.

    Each split is the best of `n_tried`, judged together with the best splits below it.
    """
    root = _grow(training, tuning.TREE_OVERGROWTH * max(sizes[-1], tuning.TREE_LEAST_SIZE_GROWN), n_tried)
    branches, ends = _number_branches(root)
    starts = np.arange(len(branches))
    gains = np.array([node.loss - sum(child.loss for child in node.children) for node in branches])
    costs = np.array([_cost(training, node.test) for node in branches if node.test])
    is_kept = np.ones(len(branches), dtype=np.bool_)
    trees = []
    for size in reversed(sizes):
        while is_kept.any():
            total_gain, total_cost = (np.concatenate([[0], np.cumsum(each * is_kept)]) for each in (gains, costs))
            worth = (total_gain[ends] - total_gain[starts]) / (total_cost[ends] - total_cost[starts] + _NEGLIGIBLE)
            # The last of equals is the deepest, so pruning takes small steps.
            weakest = len(branches) - 1 - int(np.where(is_kept, worth, np.inf)[::-1].argmin())
            if is_kept.sum() <= size and worth[weakest] > _NEGLIGIBLE:
                break
            is_kept[weakest : ends[weakest]] = False
        trees.append(Tree(_frozen(root, is_kept)))
    return [tree if training.is_for_scores else tree.pruned() for tree in reversed(trees)]


def _cost(training: Training, test: Condition) -> float:
    """What a branch costs in pruning.

    Under a code, a branch also pays for the leaf that it adds.
    """
    return training.cost((test,), signed=False) + (math.log(2 * training.n_labels) if training.code else 0)


def _grow(training: Training, n_branches: int, n_tried: int) -> _Grown:
    waiting: list[tuple[float, int, _Grown, BinTest, Positions]] = []
    algebra = BinAlgebra(training)

    def leaf(positions: Positions, depth: int) -> _Grown:
        counts = training.label_counts(positions)
        label, loss = training.scaled_objective.best_label(counts)
        node = _Grown(label, -likelihood(counts * training.label_weights) if training.is_for_scores else loss, depth)
        if (
            node.loss > _NEGLIGIBLE
            and depth < tuning.TREE_MAX_DEPTH
            and (found := best_split(training, positions, n_tried))
        ):
            # Waiting leaves share no row, so the first row breaks every tie.
            heapq.heappush(waiting, (-found[0], int(positions[0]), node, found[1], positions))
        return node

    root = leaf(training.everywhere(), 0)
    for _ in range(n_branches):
        if not waiting:
            break
        _, _, node, test, positions = heapq.heappop(waiting)
        node.test = _oriented(training, algebra.printable((algebra.unsigned(test),))[0], positions)
        passes = training.holds(node.test, positions)
        node.children = (leaf(positions[passes], node.depth + 1), leaf(positions[~passes], node.depth + 1))
    return root


def _oriented(training: Training, test: Condition, positions: Positions) -> Condition:
    """The test as it will be printed: tidied, and facing the way that suits missing cells.

    Where these rows do not say which way a missing cell should go, it goes with the most of them.
    """
    if training.code is None and test.threshold is not None:
        is_free = not np.isnan(training.rows.values[test.column][positions]).any()
        if is_free and training.holds(test, positions).mean() > 0.5:
            test = Condition(test.column, ">" if test.op == "<=" else "<=", test.threshold)
    return training.tidied((test,), positions)[0]


def _number_branches(root: _Grown) -> tuple[list[_Grown], Positions]:
    """The branches in preorder, and the place at which each one's subtree ends."""
    branches: list[_Grown] = []
    ends: list[int] = []

    def visit(node: _Grown) -> None:
        if node.children:
            node.place = len(branches)
            branches.append(node)
            ends.append(0)
            for child in node.children:
                visit(child)
            ends[node.place] = len(branches)

    visit(root)
    return branches, np.array(ends, dtype=np.intp)


def _frozen(node: _Grown, is_kept: Mask) -> Node:
    if node.test is None or not is_kept[node.place]:
        return node.label
    return Branch(node.test, *(_frozen(child, is_kept) for child in node.children))


def best_split(training: Training, positions: Positions, n_tried: int) -> tuple[float, BinTest] | None:
    """The best test among these rows, with its gain for each test that it takes to earn it."""
    if not training.grid.vocabularies:
        return None
    histogram = label_histogram(training, positions)
    gains, chosen = best_tests_among(training, histogram)
    columns = [column for column in np.argsort(-gains, kind="stable")[:n_tried].tolist() if gains[column] > -np.inf]
    if not columns:
        return None
    if len(columns) == 1:
        return gains[columns[0]], bin_test(columns[0], chosen[columns[0]])

    outcomes = []
    for column in columns:
        gain, passes = gains[column], chosen[column][training.bins[positions, column]]
        smaller = label_histogram(training, positions[passes if 2 * passes.sum() < len(passes) else ~passes])
        below = sum(max(0.0, best_tests_among(training, side)[0].max()) for side in (smaller, histogram - smaller))
        outcomes.append((gain + tuning.SHARE_OF_NEXT_LEVEL * below, max(gain, (gain + below) / 3)))
    best = max(range(len(columns)), key=lambda place: outcomes[place][0])
    return outcomes[best][1], bin_test(columns[best], chosen[columns[best]])


def label_histogram(training: Training, positions: Positions) -> Numbers:
    """The stakes of these rows, summed by bin and label."""
    histogram = np.zeros((training.grid.offsets[-1], training.n_labels))
    add_labels(histogram, training.bins, training.grid.offsets, positions, training.labels, training.stakes)
    return histogram


def best_tests_among(training: Training, histogram: Numbers) -> tuple[Numbers, Mask]:
    """For each column, the best test's gain and the bins in which it holds. One against its direction has none."""
    grid = training.grid
    gains, chosen = best_tests(histogram, grid.offsets, grid.is_category, grid.has_missing, training.choice_costs)
    for column, vocabulary in enumerate(grid.vocabularies if training.directions else ()):
        if (direction := training.directions.get(vocabulary.column)) and not grid.is_category[column]:
            counts = histogram[grid.offsets[column] : grid.offsets[column + 1]]
            is_low = chosen[column, : len(counts)] == chosen[column, 1]
            low, high = counts[is_low].sum(axis=0), counts[~is_low].sum(axis=0)
            if not is_low[-1] and direction * (high[1] * low[0] - low[1] * high[0]) < 0:
                gains[column] = -np.inf
    return gains, chosen
