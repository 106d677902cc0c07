"""Fewest errors for any class that can be enumerated."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from errbound.classes.base import HypothesisClass
from errbound.classes.counts import MOST_LABELLINGS
from errbound.classes.records import Hypothesis
from errbound.classroom.textbook.predicting import predict_checked
from errbound.classroom.textbook.rows import Doubles, Flags, Places, checked_points, distinct_rows, gains_by
from errbound.errors import InputError

MOST_EVALUATIONS = 100_000_000


def members_of(hypothesis_class: HypothesisClass) -> tuple[Hypothesis, ...] | None:
    """Every member, or None if the class offers no list of them."""
    try:
        listing = hypothesis_class.hypotheses()
    except InputError:
        return None
    members = tuple(islice(listing, MOST_LABELLINGS + 1))
    if not 1 <= len(members) <= MOST_LABELLINGS:
        count = "more" if members else "none"
        raise InputError(f"hypotheses() must yield from 1 to {MOST_LABELLINGS:,} members, but it yields {count}.")
    if hypothesis_class.log_size is not None and math.log(len(members)) > hypothesis_class.log_size + 1e-9:
        raise InputError(
            f"The class lists {len(members):,} members, so its log_size of {hypothesis_class.log_size:.6g} is too "
            f"small. It is a natural log: use math.log({len(members)})."
        )
    return members


def _tallied(hypothesis_class: HypothesisClass, points: Doubles, labels: Flags) -> tuple[Doubles, Places, int]:
    """The distinct points, the gain from labelling each 1, and the errors of labelling them all 0."""
    distinct, inverse = distinct_rows(checked_points(points, hypothesis_class.dim))
    hypothesis_class._checked(distinct)
    return distinct, gains_by(inverse, labels), int(labels.sum())


def count_errors(
    hypothesis_class: HypothesisClass, members: Sequence[Hypothesis], points: Doubles, labels: Flags
) -> Places:
    """The errors of each of these members of the class."""
    distinct, gains, n_ones = _tallied(hypothesis_class, points, labels)
    if len(members) * len(distinct) > MOST_EVALUATIONS:
        raise InputError(
            f"Trying {len(members):,} members on {len(distinct):,} distinct rows is over the limit of "
            f"{MOST_EVALUATIONS:,} labels. Use fewer rows or a smaller class."
        )
    return np.array([n_ones - gains @ predict_checked(member, distinct) for member in members], dtype=np.intp)


def best_dichotomy(hypothesis_class: HypothesisClass, points: Doubles, labels: Flags) -> Hypothesis:
    """A member with the fewest errors, found among the labellings that the class can give these points."""
    distinct, gains, _ = _tallied(hypothesis_class, points, labels)
    if not len(found := hypothesis_class.dichotomies(distinct)):
        raise InputError(f"No member of {hypothesis_class.description} can label these points. Use another class.")
    matrix: Flags = found.matrix()
    best = matrix[np.einsum("ij,j->i", matrix, gains).argmax()]
    return found[tuple(best.astype(int).tolist())]


def best_member(hypothesis_class: HypothesisClass, points: Doubles, labels: Flags) -> Hypothesis:
    """A member with the fewest errors: the first in the class's own list, if it has one.

    >>> from errbound.classes import Parities
    >>> print(best_member(Parities(2), np.array([(0, 1), (1, 0), (1, 1)]), np.arange(3) < 2))
    x1 xor x2
    """
    if (members := members_of(hypothesis_class)) is None:
        return best_dichotomy(hypothesis_class, points, labels)
    return members[count_errors(hypothesis_class, members, points, labels).argmin()]
