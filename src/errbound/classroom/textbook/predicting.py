"""The labels that `Hypothesis.predict` gives, at the speed of arrays. Doubles propose, and rationals settle doubts."""

import math
from fractions import Fraction

import numpy as np

from errbound.classes.dnf import Disjunction
from errbound.classes.members import (
    AxisBox,
    Ball,
    BooleanConjunction,
    BooleanDecisionList,
    Halfspace,
    IntervalUnion,
    Ring,
    Span,
    Threshold,
)
from errbound.classes.points import ExactNumber
from errbound.classes.polynomials import PositiveSet
from errbound.classes.records import Hypothesis
from errbound.classes.trees import CutTree
from errbound.classroom.textbook.rows import Doubles, Flags, distinct_rows

# Four times the error of one rounding, and far more than any underflow loses.
ROUNDING = 2.0**-51
UNDERFLOW = 2.0**-1000


def nearest_double(value: ExactNumber) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _double_below(value: ExactNumber) -> float:
    """The greatest double that is at most the value."""
    nearest = nearest_double(value)
    return nearest if nearest <= value else math.nextafter(nearest, -math.inf)


def within(values: Doubles, span: Span) -> Flags:
    return (values >= -_double_below(-span[0])) & (values <= _double_below(span[1]))


def _exactly(hypothesis: Hypothesis, points: Doubles) -> Flags:
    distinct, inverse = distinct_rows(points)
    return hypothesis.predict(distinct)[inverse]


def _settled(hypothesis: Hypothesis, points: Doubles, scores: Doubles, slack: Doubles) -> Flags:
    """Label 1 the rows whose exact score is positive. An overflow leaves a row in doubt."""
    labels, in_doubt = scores > 0, ~(abs(scores) > slack)
    if in_doubt.any():
        labels[in_doubt] = _exactly(hypothesis, points[in_doubt])
    return labels


def _halfspace(halfspace: Halfspace, points: Doubles) -> Flags:
    if not (largest := max(abs(Fraction(weight)) for weight in halfspace.weights)):
        return np.full(len(points), halfspace.bias > 0)
    weights = np.array([float(weight / largest) for weight in halfspace.weights])
    bias, sizes = nearest_double(halfspace.bias / largest), abs(points)
    slack = ROUNDING * (len(weights) + 2) * (sizes @ abs(weights) + abs(bias)) + UNDERFLOW * (1 + sizes.sum(axis=1))
    return _settled(halfspace, points, points @ weights + bias, slack)


def _circle(ball: Ball, points: Doubles) -> Flags:
    squares, limit = (points * points).sum(axis=1), nearest_double(ball.squared_radius)
    slack = ROUNDING * (points.shape[1] + 2) * (squares + abs(limit)) + UNDERFLOW
    return _settled(ball, points, limit - squares if ball.inside else squares - limit, slack)


def _conjunction(conjunction: BooleanConjunction, points: Doubles) -> Flags:
    holds = np.ones(len(points), dtype=np.bool_)
    for feature, bit in conjunction.literals:
        holds &= points[:, feature] == bit
    return holds


def _decision_list(rules: BooleanDecisionList, points: Doubles) -> Flags:
    labels = np.full(len(points), rules.default)
    for test, label in reversed(rules.rules):
        labels[_conjunction(test, points)] = label
    return labels


def _intervals(union: IntervalUnion, points: Doubles) -> Flags:
    inside = np.zeros(len(points), dtype=np.bool_)
    for span in union.intervals:
        inside |= within(points[:, 0], span)
    return inside if union.inside else ~inside


def _box(box: AxisBox, points: Doubles) -> Flags:
    inside = np.full(len(points), box.sides is not None)
    for axis, span in enumerate(box.sides or ()):
        inside &= within(points[:, axis], span)
    return inside


def _ring(ring: Ring, points: Doubles) -> Flags:
    if ring.squares is None:
        return np.zeros(len(points), dtype=np.bool_)
    squares, (low, high) = (points * points).sum(axis=1), map(nearest_double, ring.squares)
    slack = ROUNDING * (points.shape[1] + 2) * (squares + abs(low) + abs(high)) + UNDERFLOW
    return _settled(ring, points, np.minimum(squares - low, high - squares), slack)


def _polynomial(member: PositiveSet, points: Doubles) -> Flags:
    """Label rows by a polynomial's sign. A term that may have underflowed on the way leaves its row in doubt."""
    total, size, n_steps = np.zeros(len(points)), np.zeros(len(points)), len(member.terms) + 2
    largest = max((abs(Fraction(factor)) for _, factor in member.terms), default=1)
    for monomial, factor in member.terms:
        term, is_zero = np.full(len(points), float(factor / largest)), np.zeros(len(points), np.bool_)
        is_lost = abs(term) < UNDERFLOW
        for axis in (axis for axis, power in monomial for _ in range(power)):
            term *= points[:, axis]
            is_zero, is_lost, n_steps = is_zero | (points[:, axis] == 0), is_lost | (abs(term) < UNDERFLOW), n_steps + 1
        total += term
        size += np.where(is_lost & ~is_zero, np.inf, abs(term))
    return _settled(member, points, total, ROUNDING * n_steps * size) if member.terms else total > 0


def _tree(tree: CutTree, points: Doubles) -> Flags:
    if tree.test is None:
        return np.full(len(points), tree.label)
    return np.where(predict_checked(tree.test, points), _tree(tree.sides[1], points), _tree(tree.sides[0], points))


def predict_checked(hypothesis: Hypothesis, points: Doubles) -> Flags:
    """The exact label of each row of finite doubles. A subclass may label otherwise, so types must match exactly.

    >>> predict_checked(Halfspace((1, 1, -1)), np.array([(1e17, 1, 1e17), (1e17, 0, 1e17)])).tolist()
    [True, False]
    """
    if type(hypothesis) is Threshold:
        above = points[:, hypothesis.feature] > _double_below(hypothesis.cut)
        return above if hypothesis.above else ~above
    if type(hypothesis) is BooleanConjunction:
        return _conjunction(hypothesis, points)
    if type(hypothesis) is BooleanDecisionList:
        return _decision_list(hypothesis, points)
    if type(hypothesis) is IntervalUnion:
        return _intervals(hypothesis, points)
    if type(hypothesis) is AxisBox:
        return _box(hypothesis, points)
    if type(hypothesis) is CutTree:
        return _tree(hypothesis, points)
    if type(hypothesis) is Disjunction:
        return _decision_list(BooleanDecisionList(tuple((term, True) for term in hypothesis.terms), False), points)
    with np.errstate(all="ignore"):
        if type(hypothesis) is Ring:
            return _ring(hypothesis, points)
        if type(hypothesis) is PositiveSet:
            return _polynomial(hypothesis, points)
        if type(hypothesis) is Halfspace:
            return _halfspace(hypothesis, points)
        if type(hypothesis) is Ball and not any(hypothesis.centre):
            return _circle(hypothesis, points)
    return _exactly(hypothesis, points)
