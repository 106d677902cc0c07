"""The interface that every hypothesis class has, and all that follows from its one or two defining methods."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from errbound.classes.counts import MOST_LABELLINGS, look_at_clock, refuse_explosion, sauer
from errbound.classes.points import BinaryLabels, Point, as_labels, as_points, mask_of, shown
from errbound.classes.records import Dichotomies, Growth, Hypothesis, Impossible, Shattering
from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.theorems.arithmetic import up
from errbound.theorems.checks import MOST_ROWS
from errbound.theorems.class_bound import Complexity
from errbound.theorems.growth import log_growth_upper

# Up to this log, a growth function is quick to evaluate in integers.
_MOST_LOG_COUNTED = 1000.0

MaskedMembers = Iterator[tuple[int, Hypothesis]]


class HypothesisClass:
    """A set of models that a learner could choose from, each a function from points to the labels 0 and 1.

    A model is called a hypothesis, or a member. The class shatters some points if it can label them in every possible
    way, and its VC dimension is the most points that it can shatter. The larger that is, the more rows it takes before
    training error says much about true error.

    For a class of your own, implement `separate` or, if it is finite, `hypotheses`. Then set what you can prove.

    Attributes
    ----------
    description : str
        The class in a few words.
    dim : int or None
        How many coordinates a point has, or None for any number.
    vc_lower, vc_upper : int or float
        Proved limits on the VC dimension, which may be `math.inf`. Guarantees rest on `vc_upper`.
    log_size : float or None
        An upper bound on the natural log of the number of members, or None.

    Examples
    --------
    >>> import math
    >>> from errbound.classes import Hypothesis, HypothesisClass
    >>> class Multiple(Hypothesis):
    ...     def __init__(self, factor):
    ...         self.factor = factor
    ...     def __call__(self, point):
    ...         return point[0] % self.factor == 0
    >>> class Multiples(HypothesisClass):
    ...     dim, log_size = 1, math.log(30)
    ...     def hypotheses(self):
    ...         return map(Multiple, range(1, 31))
    >>> Multiples().shatter([6, 10, 15]).shattered
    True
    """

    description: str = "a class of your own"
    dim: int | None = None
    vc_lower: float = 0
    vc_upper: float = math.inf
    log_size: float | None = None

    def separate(self, points: Sequence[Point], labels: BinaryLabels) -> Hypothesis | Impossible:
        """Find a member that gives these labels to points that are already exact and distinct.

        This is the method for a subclass to implement. Call `consistent`, which checks and converts the points first.

        Parameters
        ----------
        points : sequence of tuple
            Distinct points, whose coordinates are integers and fractions.
        labels : tuple of int
            A label of 0 or 1 for each point.

        Returns
        -------
        Hypothesis or Impossible
            Such a member, or the reason why there is none.
        """
        for hypothesis in self.hypotheses():
            if all(hypothesis(point) == label for point, label in zip(points, labels, strict=True)):
                return hypothesis
        return Impossible("every member of the class was tried")

    def hypotheses(self) -> Iterator[Hypothesis]:
        """List the members of a finite class. A class that is infinite, or too large to list, raises `InputError`.

        Returns
        -------
        iterator of Hypothesis
            Every member, once each.
        """
        raise InputError(
            f"Cannot list the members of {self.description}. Use dichotomies(points) for one member a labelling. "
            "A class of your own must implement separate or hypotheses."
        )

    @property
    def break_point(self) -> int | None:
        """A number of points that the class can never label in every way, or None if none is known.

        It is the least such number where the VC dimension is known exactly.
        """
        return None if self.vc_upper == math.inf else int(self.vc_upper) + 1

    def growth(self, n_points: int) -> Growth:
        """Count the most ways in which the class can label any n points: its growth function.

        Parameters
        ----------
        n_points : int
            The number n of points.

        Returns
        -------
        Growth
            The count or an upper bound on it, and which of the two it is.
        """
        n = checked_count(n_points, "n_points")
        return Growth(sauer(n, n), exact=True) if n <= self.vc_lower else self._growth(n)

    def log_growth(self, n_points: int) -> float:
        """Bound the log of `growth`, even for n so large that the count could not be written out.

        Parameters
        ----------
        n_points : int
            The number n of points.

        Returns
        -------
        float
            An upper bound on the natural log of the count. Rounded up.
        """
        n = checked_count(n_points, "n_points", most=MOST_ROWS**2)
        known = [up(n * math.log(2)), math.inf if self.log_size is None else self.log_size]
        if self.vc_upper <= MOST_ROWS:
            known.append(log_growth_upper(n_points=n, vc_dim=int(self.vc_upper)))
        if min(known[0], *known[2:], math.inf) <= _MOST_LOG_COUNTED:
            known.append(up(math.log(self.growth(n).count)))
        return min(*known, self._log_growth(n))

    def complexity(self) -> Complexity:
        """Describe the class as the functions of `errbound.theorems` take it.

        It raises `InputError` if the class has neither a finite `vc_upper` nor a `log_size`.

        Returns
        -------
        Complexity
            What is proved about the class's size, VC dimension and growth.
        """
        if self.vc_upper == math.inf and self.log_size is None:
            raise InputError(
                f"The VC dimension of {self.description} is {'infinite' if self.vc_lower == math.inf else 'not known'}"
                ", so no bound follows from training error. Test the model on fresh rows, with errbound check."
            )
        return Complexity(
            log_size=self.log_size,
            vc_dim=int(self.vc_upper) if self.vc_upper <= MOST_ROWS else None,
            log_growth=self.log_growth,
            vc_lower=int(min(self.vc_lower, MOST_ROWS)),
        )

    def consistent(self, points: Any, labels: Iterable[Any]) -> Hypothesis | Impossible:
        """Find a member that gives the points exactly these labels.

        Parameters
        ----------
        points : rows of numbers
            A list, an array or a data frame, with a row for each point. A flat list is points on a line. A float is
            taken as the double that it is, and text such as "0.1" or "1/3" as what it says.
        labels : iterable of 0 and 1
            A label for each point.

        Returns
        -------
        Hypothesis or Impossible
            Such a member, or the reason why there is none.
        """
        rows = self._checked(points)
        label_of: dict[Point, int] = {}
        for point, label in zip(rows, as_labels(labels, len(rows)), strict=True):
            if label_of.setdefault(point, label) != label:
                return Impossible(f"the point {shown(point)} is repeated, and its copies always share a label")
        return self.separate(tuple(label_of), tuple(label_of.values()))

    def dichotomies(self, points: Any) -> Dichotomies:
        """List every labelling that the class can give the points.

        Points that may have over 1,048,576 labellings, or 50,000,000 labels in all, are refused at once.

        Parameters
        ----------
        points : rows of numbers
            A list, an array or a data frame, with a row for each point. A flat list is points on a line. A float is
            taken as the double that it is, and text such as "0.1" or "1/3" as what it says.

        Returns
        -------
        Dichotomies
            Maps each labelling to a member that gives it.
        """
        rows, members, look = self._checked(points), {}, look_at_clock.get()
        for mask, member in self._labellings(rows):
            look()
            members[mask] = member
        return Dichotomies(rows, members)

    def shatter(self, points: Any) -> Shattering:
        """Decide whether the class can label the points in every possible way.

        Parameters
        ----------
        points : rows of numbers
            A list, an array or a data frame, with a row for each point. A flat list is points on a line. A float is
            taken as the double that it is, and text such as "0.1" or "1/3" as what it says.

        Returns
        -------
        Shattering
            The answer, with a member for each labelling or else a labelling that no member gives.
        """
        return self._shatter(self._checked(points), None)

    def _shatter(self, points: Sequence[Point], found: Dichotomies | None) -> Shattering:
        distinct = tuple(dict.fromkeys(points))
        if len(distinct) < len(points):
            repeat = next(i for i, point in enumerate(points) if i == len(distinct) or point != distinct[i])
            labels = tuple(int(position == repeat) for position in range(len(points)))
            return Shattering(shattered=False, labels=labels, impossible=_impossible(self.consistent(points, labels)))
        leading = distinct[: self.break_point]
        for suspect in self._suspects(leading):
            if isinstance(answer := self.separate(leading, suspect), Impossible):
                return Shattering(shattered=False, labels=_padded(suspect, len(points)), impossible=answer)
        found = self.dichotomies(leading) if found is None else found
        if (missing := found._first_missing()) is not None:
            answer = _impossible(self.separate(distinct[: len(missing)], missing))
            return Shattering(shattered=False, labels=_padded(missing, len(points)), impossible=answer)
        if len(leading) < len(points):
            raise InputError(f"The class shatters {len(leading)} points, so vc_upper={self.vc_upper} is wrong.")
        return Shattering(shattered=True, hypotheses=found)

    def _checked(self, points: Any) -> tuple[Point, ...]:
        if not (rows := as_points(points, self.dim)):
            raise InputError("There are no points. Give at least one.")
        return rows

    def _labellings(self, points: Sequence[Point]) -> MaskedMembers:
        distinct = tuple(dict.fromkeys(points))
        refuse_explosion(self._count_upper(distinct), len(points))
        return self._representatives(distinct)

    # The built-in classes refine what follows.

    def _growth(self, n: int) -> Growth:
        return Growth(sauer(n, int(min(n, self.vc_upper))), exact=False)

    def _log_growth(self, n: int) -> float:
        return math.inf

    def _count_upper(self, points: Sequence[Point]) -> float:
        """At most how many labellings these very points have."""
        log_count = self.log_growth(len(points))
        return math.floor(math.exp(log_count) + 1e-6) if log_count < 4 * math.log(MOST_LABELLINGS) else math.inf

    def _suspects(self, points: Sequence[Point]) -> Iterable[BinaryLabels]:
        """Labellings that are likely to be impossible."""
        return ()

    def _representatives(self, points: Sequence[Point]) -> MaskedMembers:
        """Yield each labelling, a point at a time. The member in hand settles one label, and `separate` the other."""
        if type(self).separate is HypothesisClass.separate:
            yield from ((mask_of(map(hypothesis, points)), hypothesis) for hypothesis in self.hypotheses())
            return
        pending: list[BinaryLabels] = [(1,), (0,)]
        while pending:
            look_at_clock.get()()
            labels = pending.pop()
            if isinstance(hypothesis := self.separate(points[: len(labels)], labels), Impossible):
                continue
            for point in points[len(labels) :]:
                label = int(hypothesis(point))
                pending.append((*labels, 1 - label))
                labels = (*labels, label)
            yield mask_of(labels), hypothesis


def _padded(labels: BinaryLabels, n_points: int) -> BinaryLabels:
    return labels + (0,) * (n_points - len(labels))


def _impossible(answer: Hypothesis | Impossible) -> Impossible:
    assert isinstance(answer, Impossible), "a labelling was both missing from the dichotomies and possible"
    return answer
