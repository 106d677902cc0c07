"""Members that make no error: the tightest box, conjunctions by elimination, and decision lists by Rivest's method."""

import math
from functools import lru_cache
from itertools import combinations, product

import numpy as np

from errbound.classes.members import FALSE, AxisBox, BooleanConjunction, BooleanDecisionList, Span
from errbound.classes.points import exact
from errbound.classroom.textbook.cuts import best_spans
from errbound.classroom.textbook.predicting import predict_checked, within
from errbound.classroom.textbook.rows import Attempt, Doubles, Flags, Places, checked_bits
from errbound.errors import InputError


def _tightest(points: Doubles) -> AxisBox:
    if not len(points):
        return AxisBox(None)
    return AxisBox(tuple(zip(map(exact, points.min(axis=0)), map(exact, points.max(axis=0)), strict=True)))


def _shrunk(sides: list[Span], points: Doubles, labels: Flags) -> AxisBox:
    """Move the pair of faces that saves the most errors, until none saves any."""
    outside = np.column_stack([~within(values, span) for values, span in zip(points.T, sides, strict=True)])
    gains = np.where(labels, 1, -1)
    while True:
        n_outside = outside.sum(axis=1)
        best_gain, move = gains[n_outside == 0].sum(), None
        for axis, values in enumerate(points.T):
            is_free = n_outside == outside[:, axis]
            for span in best_spans(values[is_free], labels[is_free], 1):
                if (gain := gains[is_free & within(values, span)].sum()) > best_gain:
                    best_gain, move = gain, (axis, span)
        if move is None:
            return _tightest(points[labels & (n_outside == 0)]) if best_gain > 0 else AxisBox(None)
        axis, span = move
        outside[:, axis] = ~within(points[:, axis], span)


def consistent_box(points: Doubles, labels: Flags) -> Attempt[AxisBox]:
    """The smallest consistent member of `Boxes`. If there is none, a box that a local search finds.

    >>> print(consistent_box(np.array([(1.0, 1), (2, 3), (4, 2)]), np.arange(3) < 2).hypothesis)
    1 <= x1 <= 2 and 1 <= x2 <= 3
    """
    box = _tightest(points[labels])
    if box.sides is None or (predict_checked(box, points) == labels).all():
        return Attempt(box)
    return Attempt(_shrunk(list(box.sides), points, labels), "none_exists")


# Each attribute must be 0, must be 1, or is left out.
_ABSENT = 2


def _failures(bits: Flags, choices: Places) -> Flags:
    failures: Flags = (choices != _ABSENT) & (bits != choices)
    return failures


def _improved(choices: Places, bits: Flags, labels: Flags) -> Places:
    """Change the one attribute that saves the most errors, until none saves any."""
    gains = np.where(labels, 1, -1)
    while True:
        failures = _failures(bits, choices)
        n_failures = failures.sum(axis=1)
        is_near = n_failures <= 1
        is_free = n_failures[is_near, None] == failures[is_near]
        if_absent, if_one = gains[is_near] @ is_free, gains[is_near] @ (is_free & bits[is_near])
        options = np.stack([if_absent - if_one, if_one, if_absent])
        if options.max() <= gains[n_failures == 0].sum():
            return choices
        choice, feature = np.unravel_index(options.argmax(), options.shape)
        choices[feature] = choice


def _conjunction(choices: Places) -> BooleanConjunction:
    return BooleanConjunction(tuple((feature, bit) for feature, bit in enumerate(choices.tolist()) if bit != _ABSENT))


def consistent_conjunction(points: Doubles, labels: Flags) -> Attempt[BooleanConjunction]:
    """The strictest consistent member of `Conjunctions`. If there is none, one that a local search finds.

    With no row labelled 1, and only then, it is the rule that is always false, which needs `with_false=True`.

    >>> print(consistent_conjunction(np.array([(1, 0, 1), (1, 0, 0), (1, 1, 0)]), np.arange(3) < 2).hypothesis)
    x1 and not x2
    """
    bits = checked_bits(points)
    if not labels.any():
        return Attempt(FALSE)
    choices = np.where(bits[labels].all(axis=0), 1, np.where(bits[labels].any(axis=0), _ABSENT, 0))
    if _failures(bits[~labels], choices).any(axis=1).all():
        return Attempt(_conjunction(choices))
    return Attempt(_conjunction(_improved(choices, bits, labels)), "none_exists")


MOST_TESTS = 1_000_000
_WORDS_AT_ONCE = 2**18


@lru_cache(maxsize=2)
def _tests(dim: int, k: int) -> Places:
    """A row of literals for each test, the shortest tests first. Literal 2j + b says that attribute j is b.

    A test of fewer than k literals repeats its last.
    """
    parts, n_tests = [], 0
    for length in range(1, k + 1):
        if (n_tests := n_tests + 2**length * math.comb(dim, length)) > MOST_TESTS:
            raise InputError(
                f"With {dim:,} attributes, k={k} gives more than the limit of {MOST_TESTS:,} tests. "
                "Use a smaller k or fewer attributes."
            )
    for length in range(1, k + 1):
        features, bits = (
            np.array(list(combinations(range(dim), length))),
            np.array(list(product((1, 0), repeat=length))),
        )
        parts.append(np.pad((2 * features[:, None] + bits).reshape(-1, length), ((0, 0), (0, k - length)), "edge"))
    return np.concatenate(parts)


def _counts(tests: Places, literals: Flags) -> Places:
    """In how many of these rows each test holds."""
    counts = np.zeros(len(tests), dtype=np.intp)
    if not len(literals):
        return counts
    padded = np.zeros((literals.shape[1], -(-len(literals) // 64) * 64), dtype=np.bool_)
    padded[:, : len(literals)] = literals.T
    words = np.packbits(padded, axis=1).view(np.uint64)
    step = max(1, _WORDS_AT_ONCE // words.shape[1])
    for start in range(0, len(tests), step):
        first, *others = tests[start : start + step].T
        holds = words[first]
        for other in others:
            holds &= words[other]
        counts[start : start + step] = np.bitwise_count(holds).sum(axis=1)
    return counts


def consistent_decision_list(points: Doubles, labels: Flags, k: int) -> Attempt[BooleanDecisionList]:
    """A consistent member of `DecisionLists(dim, k)`, which this finds whenever there is one.

    Each rule is the test that holds in most of the remaining rows, all with one label. If no test does, no list is
    consistent, and the search goes on with the test whose rows agree best.

    >>> print(consistent_decision_list(np.array([(0, 0), (0, 1), (1, 0), (1, 1)]), np.arange(4) > 0, k=1).hypothesis)
    if x1 then 1, else if x2 then 1, else 0
    """
    bits = checked_bits(points)
    tests = _tests(bits.shape[1], min(k, bits.shape[1]))
    literals = np.stack([~bits, bits], axis=2).reshape(len(bits), -1)
    ones, zeros = _counts(tests, literals[labels]), _counts(tests, literals[~labels])
    left, rules, is_consistent = np.arange(len(bits)), [], True
    while labels[left].any() and not labels[left].all():
        sizes = ones + zeros
        # A test that holds in all the remaining rows, or in none, will never again tell any apart.
        useful = np.flatnonzero((sizes > 0) & (sizes < len(left)))
        tests, ones, zeros, sizes = tests[useful], ones[useful], zeros[useful], sizes[useful]
        is_pure = (ones == 0) | (zeros == 0)
        is_consistent &= bool(is_pure.any())
        if not len(tests):
            break
        best = (sizes * is_pure if is_pure.any() else (np.maximum(ones, zeros) + 1) / (sizes + 2)).argmax()
        test = BooleanConjunction(tuple((literal // 2, literal % 2) for literal in dict.fromkeys(tests[best].tolist())))
        rules.append((test, bool(ones[best] > zeros[best])))
        holds = literals[left[:, None], tests[best]].all(axis=1)
        taken, left = left[holds], left[~holds]
        ones -= _counts(tests, literals[taken[labels[taken]]])
        zeros -= _counts(tests, literals[taken[~labels[taken]]])
    default = bool(2 * labels[left].sum() > len(left))
    while rules and rules[-1][1] == default:
        rules.pop()
    return Attempt(BooleanDecisionList(tuple(rules), default), "consistent" if is_consistent else "none_exists")
