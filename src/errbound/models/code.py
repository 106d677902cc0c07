"""A prefix-free code for trees, decision lists and scorecards. Saved files depend on it, so it can never change.

Each function gives the chance that a fixed random procedure writes down its argument. Those chances sum to at most 1,
so by Kraft's inequality a prefix-free code exists with lengths ceil(-log2 chance). Parts whose order cannot affect a
prediction are sets: a set of s parts can be written in s! orders, and is credited with all of them.
"""

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import groupby
from math import comb, factorial, prod

from msgspec import Struct

from errbound.models.additive import Scorecard
from errbound.models.branching import Branch, DecisionList, Tree
from errbound.models.condition import Condition
from errbound.models.families import Model

CODE_ID = "readable-code/1"
CODED_FAMILIES = ("tree", "list", "scorecard")

_NEVER, _HALF = Fraction(0), Fraction(1, 2)


class Vocabulary(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The thresholds or categories that tests on one column may use, and whether they may ask about missing cells."""

    column: str
    thresholds: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    has_missing: bool = False
    is_ordered: bool = False


class Code:
    def __init__(self, vocabularies: Sequence[Vocabulary], n_labels: int) -> None:
        self._vocabularies = {vocabulary.column: vocabulary for vocabulary in vocabularies}
        self._n_labels = n_labels

    def length(self, model: Model) -> int | None:
        """The model's length in bits, or None if the code cannot express it."""
        if isinstance(model, Tree):
            chance = self._tree(model)
        elif isinstance(model, DecisionList):
            chance = self._list(model)
        elif isinstance(model, Scorecard):
            chance = self._scorecard(model)
        else:
            return None
        if chance == 0:
            return None
        one_in = -(-len(CODED_FAMILIES) * chance.denominator // chance.numerator)
        return (one_in - 1).bit_length()

    def test_chance(self, test: Condition, *, signed: bool) -> Fraction:
        """One test's chance. Unless `signed`, it and its opposite serve equally well, and only one has a code."""
        vocabulary = self._vocabularies.get(test.column)
        if vocabulary is None:
            return _NEVER
        chance = Fraction(1, len(self._vocabularies))
        if test.op in ("missing", "present"):
            if not vocabulary.has_missing or (test.op == "missing" and not signed):
                return _NEVER
            return chance / (8 if signed else 4)

        if vocabulary.has_missing:
            chance *= Fraction(3, 4)
        if signed or vocabulary.has_missing:
            chance /= 2
        elif test.op not in ("<=", "in"):
            return _NEVER
        if signed and vocabulary.has_missing:
            chance /= 2
        elif test.or_missing:
            return _NEVER

        if test.op in ("<=", ">"):
            return chance / len(vocabulary.thresholds) if test.threshold in vocabulary.thresholds else _NEVER
        n_named, n_known = len(test.categories), len(vocabulary.categories)
        if len(set(test.categories) & set(vocabulary.categories)) != n_named or n_named == 0:
            return _NEVER
        return chance / (comb(n_known, n_named) << min(n_named, n_known - 1))

    def conjunction_chance(self, tests: Sequence[Condition], *, signed: bool) -> Fraction:
        if not tests or not _all_differ(map(_identity, tests)):
            return _NEVER
        chances = (self.test_chance(test, signed=signed) for test in tests)
        return _HALF ** len(tests) * factorial(len(tests)) * prod(chances)

    def _tree(self, tree: Tree) -> Fraction:
        """A tree's chance. Each node is a branch or a leaf by a coin toss. Sibling leaves differ in label."""
        chance = Fraction(1)
        for node in tree.nodes():
            if isinstance(node, Branch):
                chance *= _HALF * self.test_chance(node.test, signed=False)
                if isinstance(node.yes, int) and isinstance(node.no, int):
                    chance *= self._other_label(node.yes, node.no) * self._n_labels
            else:
                chance *= _HALF / self._n_labels
        return chance

    def _list(self, model: DecisionList) -> Fraction:
        """A list's chance, by runs of one label. Each run's label, then the default, differs from the one before."""
        runs = [(label, list(rules)) for label, rules in groupby(model.rules, key=lambda rule: rule.label)]
        labels = [*(label for label, _ in runs), model.default]
        chance = _count(len(runs)) / self._n_labels * prod(map(self._other_label, labels, labels[1:]))
        for _, rules in runs:
            if not _all_differ(frozenset(map(_identity, rule.tests)) for rule in rules):
                return _NEVER
            chance *= _count(len(rules) - 1) * factorial(len(rules))
            chance *= prod(self.conjunction_chance(rule.tests, signed=True) for rule in rules)
        return chance

    def _scorecard(self, card: Scorecard) -> Fraction:
        """A card's chance: starts, largest points, then a set of items. Of two labels only the second has a total."""
        n_totals = self._n_labels if self._n_labels > 2 else 1
        first_total = self._n_labels - n_totals
        if (
            any(card.starts[:first_total])
            or any(item.label < first_total or item.points == 0 for item in card.items)
            or not _all_differ((item.label, frozenset(map(_identity, item.tests))) for item in card.items)
        ):
            return _NEVER
        largest = max((abs(item.points) for item in card.items), default=1)
        chance = _count(largest - 1) * _count(len(card.items)) * factorial(len(card.items))
        chance *= prod(_count(abs(start)) / (2 if start else 1) for start in card.starts[first_total:])
        for item in card.items:
            chance *= self.conjunction_chance(item.tests, signed=len(item.tests) > 1) / (2 * largest * n_totals)
        return chance

    def _other_label(self, label: int, other: int) -> Fraction:
        return _NEVER if label == other else Fraction(1, self._n_labels - 1)


def _count(count: int) -> Fraction:
    """Chances for 0, 1, 2, ... that sum to 1."""
    return Fraction(1, (count + 1) * (count + 2))


def _identity(test: Condition) -> Hashable:
    return test.column, test.op, test.threshold, frozenset(test.categories), test.or_missing


def _all_differ(parts: Iterable[Hashable]) -> bool:
    parts = list(parts)
    return len(set(parts)) == len(parts)
