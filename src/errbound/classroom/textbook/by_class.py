"""The one map from a hypothesis class to the learner that suits it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from errbound import classes
from errbound.classes import Hypothesis, HypothesisClass, Impossible
from errbound.classroom.textbook.consistent import consistent_box, consistent_conjunction, consistent_decision_list
from errbound.classroom.textbook.cuts import best_circle, best_intervals, best_stump
from errbound.classroom.textbook.exhaustive import best_member
from errbound.classroom.textbook.halfplanes import best_halfplane
from errbound.classroom.textbook.halfspaces import DEFAULT_MAX_ROUNDS, consistent_halfspace
from errbound.classroom.textbook.rows import Attempt, Doubles, Flags


class TextbookLearner(NamedTuple):
    """A way to `learn` a member of the class from points and labels. If `is_exact`, that has the fewest errors."""

    learn: Callable[[Doubles, Flags], Hypothesis | Attempt[Any]]
    is_exact: bool = True


def learner_for(
    hypothesis_class: HypothesisClass, *, is_noisy: bool = True, max_rounds: int = DEFAULT_MAX_ROUNDS
) -> TextbookLearner:
    """The fast learner for a class, or else an exhaustive one. A subclass may differ, so types must match exactly.

    Unless `is_noisy`, some member is expected to get every row right, and the learner looks for that first.
    `max_rounds` limits the linear programs of a search for a separating half-space.

    >>> import numpy as np
    >>> print(learner_for(classes.Thresholds()).learn(np.c_[1.0:5], np.arange(4) > 1))
    x1 > 2.5
    """
    built = hypothesis_class
    if type(built) is classes.Circles:
        return TextbookLearner(partial(best_circle, two_sided=built.two_sided))
    if type(built) is classes.Thresholds or type(built) is classes.Stumps:
        return TextbookLearner(partial(best_stump, two_sided=built.two_sided))
    if type(built) is classes.Intervals and not built.two_sided:
        return TextbookLearner(partial(best_intervals, k=built.k))
    if type(built) is classes.Halfspaces:
        if is_noisy and built.dim == 2:
            return TextbookLearner(best_halfplane)
        return TextbookLearner(partial(consistent_halfspace, max_rounds=max_rounds), not is_noisy)
    if type(built) is classes.Boxes:
        return TextbookLearner(consistent_box, not is_noisy)
    if type(built) is classes.DecisionLists:
        return TextbookLearner(partial(consistent_decision_list, k=built.k), not is_noisy)
    if type(built) is classes.Conjunctions and not built.monotone:
        return TextbookLearner(partial(_conjunction, built), not is_noisy)
    return TextbookLearner(partial(best_member if is_noisy else _consistent, built))


def _conjunction(built: HypothesisClass, points: Doubles, labels: Flags) -> Hypothesis | Attempt[Any]:
    """Learn a conjunction. With no positive row the usual method gives "always false", which the class may lack."""
    if not labels.any() and not isinstance(found := built.consistent(points, labels.tolist()), Impossible):
        return found
    return consistent_conjunction(points, labels)


def _consistent(built: HypothesisClass, points: Doubles, labels: Flags) -> Hypothesis:
    found = built.consistent(points, labels.tolist())
    return best_member(built, points, labels) if isinstance(found, Impossible) else found
