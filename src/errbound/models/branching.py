"""Decision trees, and decision lists, in which the first rule whose tests all hold gives the label."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace as amend

from errbound.models.base import LeafModel
from errbound.models.condition import Condition
from errbound.models.factors import Conjunctions, first_true, spans
from errbound.models.forms import Branches
from errbound.support.arrays import Codes, Mask, Positions
from errbound.tables.rows import Rows
from errbound.tables.schema import Column

_WIDTH_OF_A_WALK, _SHARE_WORTH_PICKING = 4, 0.04


class Branch(Struct, frozen=True, forbid_unknown_fields=True):
    """A test in a tree. Each side is another branch, or a label."""

    test: Condition
    yes: "Branch | int"
    no: "Branch | int"


Node = Branch | int


class Tree(LeafModel, frozen=True, tag="tree"):
    root: Node

    def predict(self, rows: Rows) -> Codes:
        predicted = np.zeros(rows.n_rows, dtype=np.int32)
        for span in spans(rows.n_rows, _WIDTH_OF_A_WALK):
            _add_labels(self.root, rows, span, predicted)
        return predicted

    def nodes(self) -> Iterator[Node]:
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            yield node
            if isinstance(node, Branch):
                waiting += [node.no, node.yes]

    def conditions(self) -> Iterator[Condition]:
        return (node.test for node in self.nodes() if isinstance(node, Branch))

    def _labels(self) -> Iterator[int]:
        return (node for node in self.nodes() if isinstance(node, int))

    def relabelled(self, labels: Iterable[int]) -> Self:
        waiting = iter(labels)

        def copy(node: Node) -> Node:
            return next(waiting) if isinstance(node, int) else Branch(node.test, copy(node.yes), copy(node.no))

        return amend(self, root=copy(self.root))

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        def copy(node: Node) -> Node:
            return node if isinstance(node, int) else Branch(changed(node.test), copy(node.yes), copy(node.no))

        return amend(self, root=copy(self.root))

    def pruned(self) -> Self:
        def kept(node: Node) -> Node:
            if isinstance(node, int):
                return node
            yes, no = kept(node.yes), kept(node.no)
            return yes if yes == no else Branch(node.test, yes, no)

        return type(self)(kept(self.root))

    def paths(self) -> list[tuple[Condition, ...]]:
        def below(node: Node, path: tuple[Condition, ...]) -> list[tuple[Condition, ...]]:
            if isinstance(node, int):
                return [path]
            return below(node.yes, (*path, node.test)) + below(node.no, (*path, node.test.opposite))

        return below(self.root, ())

    def _branches(self) -> Branches:
        return _as_branches(self.root)


def _add_labels(root: Node, rows: Rows, span: slice, predicted: Codes) -> None:
    """Add each row's label to `predicted`. Until few rows reach a test, it is far quicker to put it to them all."""
    waiting: list[tuple[Node, slice | Positions, Mask]] = [(root, span, np.ones(span.stop - span.start, np.bool_))]
    while waiting:
        node, in_hand, reaches = waiting.pop()
        if isinstance(node, int):
            if node:
                predicted[in_hand] += reaches * np.int32(node)
        elif n_reaching := np.count_nonzero(reaches):
            if n_reaching < _SHARE_WORTH_PICKING * len(reaches):
                picked = np.flatnonzero(reaches)
                in_hand = picked + span.start if isinstance(in_hand, slice) else in_hand[picked]
                reaches = np.ones(n_reaching, np.bool_)
            name = node.test.column
            passes = node.test.holds(Rows(rows.columns, {name: rows.values[name][in_hand]}, len(reaches)))
            waiting += [(node.yes, in_hand, reaches & passes), (node.no, in_hand, reaches & ~passes)]


def _as_branches(node: Node) -> Branches:
    cases = []
    while isinstance(node, Branch):
        cases.append(((node.test,), node.yes if isinstance(node.yes, int) else _as_branches(node.yes)))
        node = node.no
    return Branches(tuple(cases), node)


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    tests: tuple[Condition, ...]
    label: int


class DecisionList(LeafModel, frozen=True, tag="list"):
    rules: tuple[Rule, ...]
    default: int

    def predict(self, rows: Rows) -> Codes:
        def prepare(columns: Mapping[str, Column]) -> tuple[Conjunctions, Codes]:
            labels = np.array([*(rule.label for rule in self.rules), self.default], dtype=np.int32)
            return Conjunctions([*(rule.tests for rule in self.rules), ()], columns), labels

        (rules, labels), predicted = self._prepared(rows, prepare), np.empty(rows.n_rows, dtype=np.int32)
        for span in spans(rows.n_rows, rules.n_tests):
            predicted[span] = labels.take(first_true(rules.hold(rows, span)))
        return predicted

    def conditions(self) -> Iterator[Condition]:
        return (test for rule in self.rules for test in rule.tests)

    def _labels(self) -> Iterator[int]:
        yield self.default
        yield from (rule.label for rule in self.rules)

    def relabelled(self, labels: Iterable[int]) -> Self:
        waiting = iter(labels)
        return amend(self, default=next(waiting), rules=tuple(Rule(rule.tests, next(waiting)) for rule in self.rules))

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        return amend(self, rules=tuple(Rule(tuple(map(changed, rule.tests)), rule.label) for rule in self.rules))

    def pruned(self) -> Self:
        rules = list(self.rules)
        while rules and rules[-1].label == self.default:
            rules.pop()
        return type(self)(tuple(rules), self.default)

    def paths(self) -> list[tuple[Condition, ...]]:
        return [(), *(rule.tests for rule in self.rules)]

    def precedence(self) -> Sequence[int]:
        return [*range(1, len(self.rules) + 1), 0]

    def _branches(self) -> Branches:
        return Branches(tuple((rule.tests, rule.label) for rule in self.rules), self.default)
