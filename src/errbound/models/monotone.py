"""Whether a readable model of two labels is monotone in a column, from its structure, and how to make it so.

Monotone means that, for any two rows that differ only in a value of that column, the one with the higher value has
neither a lower score for the second label nor the first label in its place. A missing or special cell is on no scale.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar, cast

import numpy as np
from msgspec.structs import replace as amend

from errbound.models.additive import LinearRule, Scorecard
from errbound.models.base import BaseModel, LeafCounts, LeafModel
from errbound.models.condition import Condition, all_hold, telling_cells
from errbound.models.forms import Amount
from errbound.support.arrays import Mask, Numbers
from errbound.tables.schema import Column

# For each column, 1 if the second label must rise with it, and -1 if it must fall.
Directions = Mapping[str, int]
Columns = Mapping[str, Column]
SomeModel = TypeVar("SomeModel", bound=BaseModel)


def has_monotone_scores(model: LeafModel | Scorecard | LinearRule, directions: Directions, columns: Columns) -> bool:
    """Whether the scores are provably monotone. Parts that pull both ways fail, even if their sum would do."""
    if not isinstance(model, LeafModel):
        return without_contrary_amounts(model, directions, columns) == model
    return model.leaf_counts is None or _are_in_order(_leads(model), model, directions, columns)


def has_monotone_labels(model: LeafModel, directions: Directions, columns: Columns) -> bool:
    return _are_in_order(np.array(model.leaf_labels), model, directions, columns)


def _are_in_order(values: Numbers, model: LeafModel, directions: Directions, columns: Columns) -> bool:
    lows, highs = _leaf_pairs(model, directions, columns)
    return bool((values[lows] <= values[highs]).all())


def without_contrary_amounts(model: SomeModel, directions: Directions, columns: Columns) -> SomeModel:
    def is_kept(amount: Amount, label: int) -> bool:
        pull = amount.weight * (1 if label else -1)
        return all(pull * directions[name] * step >= 0 for name, step in _steps(amount, directions, columns))

    if isinstance(model, Scorecard):
        return amend(model, items=tuple(item for item in model.items if is_kept(item.amount, item.label)))
    if isinstance(model, LinearRule):
        return amend(model, terms=tuple(term for term in model.terms if is_kept(term.amount, term.label)))
    return model


def with_pooled_scores(model: SomeModel, directions: Directions, columns: Columns) -> SomeModel:
    """The model in which leaves with scores in the wrong order share their counts, worst first, until none are."""
    if not isinstance(model, LeafModel) or (saved := model.leaf_counts) is None:
        return model
    (lows, highs), n_leaves = _leaf_pairs(model, directions, columns), len(model.leaf_labels)
    pools, counts = np.arange(n_leaves), np.zeros((n_leaves, 2))
    counts[saved.leaves, saved.labels] = saved.weights
    while (excess := (leads := _leads(cast(LeafModel, model)))[lows] - leads[highs]).max(initial=0) > 0:
        worst = excess.argmax()
        pools[pools == pools[highs[worst]]] = pools[lows[worst]]
        pooled = np.column_stack([np.bincount(pools, each)[pools] for each in counts.T])
        parts = (*np.indices(pooled.shape).reshape(2, -1), pooled.ravel())
        model = amend(model, leaf_counts=LeafCounts(*(tuple(part.tolist()) for part in parts)))
    return model


def _leads(model: LeafModel) -> Numbers:
    leads: Numbers = np.diff(model.shares(2))[:, 0]
    return leads


def _on_scale(column: Column) -> slice:
    """Where the values are among the `telling_cells`."""
    return slice(-2 if column.kind == "category" else -1 - len(column.specials))


def _holding(column: Column, paths: Sequence[Sequence[Condition]]) -> Mask:
    """For each path, the telling cells of this column that its tests on it allow."""
    own = [[test for test in path if test.column == column.name] for path in paths]
    cells = telling_cells(column, [test.threshold for tests in own for test in tests if test.threshold is not None])
    return np.array([all_hold(tests, cells) for tests in own])


def _steps(amount: Amount, directions: Directions, columns: Columns) -> Iterator[tuple[str, int]]:
    """Each way in which its factor moves as one of these columns rises."""
    if amount.value is not None and amount.value.column in directions:
        yield amount.value.column, 1
    for name in {test.column for test in amount.tests} & directions.keys():
        holds = _holding(columns[name], [amount.tests])[0, _on_scale(columns[name])]
        yield from ((name, step) for step in np.diff(holds.astype(int)).tolist())


def _leaf_pairs(model: LeafModel, directions: Directions, columns: Columns) -> tuple[list[int], list[int]]:
    """Pairs of leaves, of which the second must not score lower, since a change in one cell may lead to it.

    For a list, it overlooks that an earlier rule may take all such rows, and so may give more pairs than it needs.
    """
    paths, lows, highs = model.paths(), list[int](), list[int]()
    allowed, turns = {name: _holding(columns[name], paths) for name in model.columns}, np.argsort(model.precedence())
    for name in sorted(directions.keys() & allowed.keys()):
        holds = allowed[name][:, _on_scale(columns[name])]
        is_past_first, is_before_last = (np.cumsum(each, axis=1) > each for each in (holds, holds[:, ::-1]))
        for leaf, own in enumerate(holds):
            # The leaf that takes precedence must fail the cell that ends in the other.
            leaves_it = (holds & ~own & is_past_first[leaf]).any(axis=1)
            enters_other = (own & ~holds & is_before_last[:, ::-1]).any(axis=1)
            is_next = np.where(turns > turns[leaf], leaves_it, enters_other)
            for other in allowed.keys() - {name}:
                is_next &= (allowed[other] & allowed[other][leaf]).any(axis=1)
            pair = [leaf] * int(is_next.sum()), np.flatnonzero(is_next).tolist()
            lows, highs = lows + pair[directions[name] < 0], highs + pair[directions[name] > 0]
    return lows, highs
