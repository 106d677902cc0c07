"""The tests that a search may use, and the byte-sized bins on which it tries them.

Bin 0 of a column is a missing cell. A number's bin is 1 plus the count of thresholds below it. Bin 1 of a category
column is any category outside the vocabulary, whose own categories follow from bin 2. Ordered categories are searched
as numbers are, with a bin for each level. A column with special values has two vocabularies: one with those as its
categories, and then one for its scale, on which they are missing.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from errbound.models.code import Vocabulary
from errbound.models.condition import Condition
from errbound.search import tuning
from errbound.support.arrays import Mask, Numbers
from errbound.support.digits import shortest_between
from errbound.tables.rows import Rows
from errbound.tables.schema import Column
from errbound.tables.specials import is_marked

MAX_BINS = 256


def find_vocabularies(rows: Rows, max_thresholds: int, *, for_code: bool) -> tuple[Vocabulary, ...]:
    """A vocabulary for each column on which some test could tell these rows apart."""
    vocabularies = []
    # By name, so that ties fall the same way whatever the order of the columns.
    for name, column in sorted(rows.columns.items()):
        is_missing = rows.is_off_scale(name)
        if named := [each for at, each in enumerate(column.special_names) if is_marked(rows.values[name], at).any()]:
            vocabularies.append(Vocabulary(name, categories=tuple(named)))
        has_missing = bool(is_missing.any() and not is_missing.all())
        present = rows.values[name][~is_missing]
        if column.is_ordered:
            vocabulary = Vocabulary(name, categories=column.categories, has_missing=has_missing, is_ordered=True)
        elif column.kind == "category":
            n_kinds = len(np.unique(present))
            # With two categories "is b" only repeats "is not a", and a code would pay a bit for the choice.
            n_named = 0 if n_kinds < 2 else 1 if for_code and n_kinds == 2 else None
            vocabulary = Vocabulary(name, categories=column.categories[:n_named], has_missing=has_missing)
        else:
            vocabulary = Vocabulary(name, thresholds=_thresholds(present, max_thresholds), has_missing=has_missing)
        if vocabulary.thresholds or vocabulary.categories or has_missing:
            vocabularies.append(vocabulary)
    return tuple(vocabularies)


def _thresholds(numbers: Numbers, most: int) -> tuple[float, ...]:
    values, counts = np.unique(numbers, return_counts=True)
    lows = np.arange(len(values) - 1)
    highs = lows + 1
    if len(lows) > most:
        # Half by rows and half by distinct values, so that a column of mostly zeros keeps detail among the rest.
        ranks = np.cumsum(counts / len(numbers) + 1 / len(values)) / 2
        centres = np.arange(1, most + 1)
        lows = np.searchsorted(ranks, (centres - tuning.THRESHOLD_SLACK) / (most + 1)).clip(max=len(values) - 2)
        highs = np.searchsorted(ranks, (centres + tuning.THRESHOLD_SLACK) / (most + 1)).clip(lows + 1, len(values) - 1)
    return tuple(sorted(set(map(shortest_between, values[lows], values[highs]))))


class BinGrid:
    """Vocabularies as arrays for the kernels, and the way back from a set of bins to a printable test."""

    def __init__(self, vocabularies: Sequence[Vocabulary], columns: Mapping[str, Column]) -> None:
        self.vocabularies = vocabularies
        self.is_category = np.array(
            [bool(each.categories) and not each.is_ordered for each in vocabularies], dtype=np.bool_
        )
        self.is_special = [bool(each.categories and columns[each.column].specials) for each in vocabularies]
        self.has_missing = np.array([each.has_missing for each in vocabularies], dtype=np.bool_)
        n_bins = [2 + len(each.thresholds) + len(each.categories) - each.is_ordered for each in vocabularies]
        self.offsets = np.cumsum([0, *n_bins], dtype=np.intp)

    def bins(self, rows: Rows) -> NDArray[np.uint8]:
        """The bin of each cell, by row and column."""
        bins = np.empty((rows.n_rows, len(self.vocabularies)), dtype=np.uint8)
        for position, vocabulary in enumerate(self.vocabularies):
            values, specials = rows.values[vocabulary.column], rows.columns[vocabulary.column].special_names
            if self.is_special[position]:
                cases = [is_marked(values, specials.index(each)) for each in vocabulary.categories]
                bins[:, position] = np.select(cases, range(2, 2 + len(cases)), 1)
                continue
            if vocabulary.is_ordered:
                found = np.maximum(values + 1, 0)
            elif rows.columns[vocabulary.column].kind == "category":
                found = np.where((values >= 0) & (values < len(vocabulary.categories)), values + 2, 1)
            else:
                found = 1 + np.searchsorted(vocabulary.thresholds, values)
            bins[:, position] = np.where(rows.is_off_scale(vocabulary.column), 0, found)
        return bins

    def choice_costs(self) -> Numbers:
        """The nats that it takes to say which test is meant, by column and by the number of categories named."""
        costs = np.zeros((len(self.vocabularies), MAX_BINS))
        for cost, vocabulary in zip(costs, self.vocabularies, strict=True):
            n_known = len(vocabulary.categories)
            cost[:] = math.log(n_known - 1 if vocabulary.is_ordered else len(vocabulary.thresholds) or 1)
            for n_named in () if vocabulary.is_ordered else range(1, n_known + 1):
                cost[n_named] = math.log(math.comb(n_known, n_named) * 2 ** min(n_named, n_known - 1))
        return costs

    def test(self, position: int, chosen: Mask) -> Condition:
        """The test that holds in the chosen bins of a column."""
        vocabulary = self.vocabularies[position]
        or_missing, first, *rest = chosen[: self.offsets[position + 1] - self.offsets[position]].tolist()
        or_missing = or_missing and vocabulary.has_missing
        if all(each == first for each in rest):
            return Condition(vocabulary.column, "present" if first else "missing")
        if vocabulary.is_ordered:
            named = tuple(compress(vocabulary.categories, [first, *rest]))
            return Condition(vocabulary.column, "in", None, named, or_missing)
        if vocabulary.categories:
            named = tuple(name for name, each in zip(vocabulary.categories, rest, strict=True) if each != first)
            or_missing = first if self.is_special[position] else or_missing
            return Condition(vocabulary.column, "not in" if first else "in", None, named, or_missing)
        threshold = vocabulary.thresholds[rest.count(first)]
        return Condition(vocabulary.column, "<=" if first else ">", threshold, (), or_missing)
