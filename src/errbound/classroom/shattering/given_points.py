"""The capacity of a class on the very points that are given."""

import math
from dataclasses import replace
from itertools import islice

from errbound.classes import Dichotomies, Hypothesis, HypothesisClass
from errbound.classes.points import Point
from errbound.classroom.shattering.clock import Clock
from errbound.classroom.shattering.results import Capacity, ImpossibleLabelling, Labelling
from errbound.classroom.shattering.whole_class import of_class
from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.column_names import name_key

MOST_LABELLINGS_LISTED = 4096
MOST_LABELLINGS_SHOWN = 32
_LABELS_WORTH_LISTING = 300_000
_SECONDS_FOR_A_WITNESS = 0.5


def on_points(built: HypothesisClass, points: tuple[Point, ...], n_rows: int | None, clock: Clock) -> Capacity:
    found = None
    with clock.until_interrupted(), clock.until_run_out():
        found = built.dichotomies(points)
    if found is None:
        return _without_listing(built, points, n_rows, clock)
    if not len(found):
        nothing = replace(of_class(built, len(points) if n_rows is None else n_rows), vc_lower=0, vc_upper=0)
        why = ImpossibleLabelling(
            labels=(0,) * len(points), reason="no member can label all these points", weights=None
        )
        return replace(
            nothing, break_point=1, n_points=len(points), dichotomies=0, witness=(), shattered=False, impossible=why
        )
    shattering = built._shatter(found.points, found)
    lower = upper = len(points)
    witness, impossible = tuple(range(lower)), None
    if shattering.labels is not None and shattering.impossible is not None:
        from errbound.classroom.shattering.search import vc_range
        from errbound.classroom.shattering.set_systems import set_system

        known = vc_range(set_system(found.matrix()), clock, built.vc_upper)
        witness, lower, upper = known.witness, len(known.witness), known.upper
        weights = shattering.impossible.weights
        impossible = ImpossibleLabelling(
            labels=shattering.labels,
            reason=shattering.impossible.reason,
            weights=tuple(weights.get(point, 0) for point in points) if weights else None,
        )
    listed = [
        (
            labels,
            clearest(built, found, labels) if place < MOST_LABELLINGS_SHOWN and not clock.has_run_out() else member,
        )
        for place, (labels, member) in enumerate(islice(found.items(), MOST_LABELLINGS_LISTED))
    ]
    return replace(
        of_class(built, len(points) if n_rows is None else n_rows),
        vc_lower=lower,
        vc_upper=upper,
        break_point=None if shattering.shattered else upper + 1,
        n_points=len(points),
        dichotomies=len(found),
        witness=witness,
        shattered=shattering.shattered,
        labellings=tuple(Labelling(labels=labels, hypothesis=str(member)) for labels, member in listed),
        impossible=impossible,
        stopped=clock.stopped if lower < upper else None,
        _found=found,
    )


def _without_listing(built: HypothesisClass, points: tuple[Point, ...], n_rows: int | None, clock: Clock) -> Capacity:
    """The range that a moment more can prove: a shattered set is grown point by point."""
    distinct = tuple(dict.fromkeys(points))
    upper = int(min(built.vc_upper, len(distinct), math.log2(max(1, built._count_upper(distinct)))))
    witness: list[Point] = []
    with Clock(_SECONDS_FOR_A_WITNESS).until_run_out():
        for point in distinct:
            if len(witness) < upper and built.shatter([*witness, point]).shattered:
                witness.append(point)
    return replace(
        of_class(built, len(points) if n_rows is None else n_rows),
        vc_lower=len(witness),
        vc_upper=upper,
        break_point=upper + 1 if upper < len(points) else None,
        n_points=len(points),
        witness=tuple(map(points.index, witness)),
        shattered=False if upper < len(points) else len(witness) == upper or None,
        stopped=clock.stopped,
    )


def on_points_with_rademacher(
    built: HypothesisClass, points: tuple[Point, ...], n_rows: int | None, clock: Clock, delta: float, seed: int
) -> Capacity:
    """Measure both capacity and complexity. Many labellings are slow to list, and a fast learner can do without."""
    from errbound.classroom.shattering.rademacher import MOST_POINTS_EXACT, has_fast_learner, with_rademacher_of_class

    n_labels = built._count_upper(built._checked(points)) * len(points)
    if has_fast_learner(built) and len(points) > MOST_POINTS_EXACT and n_labels > _LABELS_WORTH_LISTING:
        result = of_class(built, len(points) if n_rows is None else n_rows)
    elif (result := on_points(built, points, n_rows, clock)).dichotomies is None:
        if result.stopped == "interrupted":
            raise KeyboardInterrupt
        raise InputError("rademacher=... needs every labelling, and time ran out first. Raise time_limit=...")
    elif not result.dichotomies:
        raise InputError("No member of the class can label all these points. Use another class.")
    return with_rademacher_of_class(result, points, delta, seed)


def clearest(built: HypothesisClass, found: Dichotomies, labels: tuple[int, ...]) -> Hypothesis:
    """Find a member for this labelling alone, which leaves a wider margin, in fewer digits, than a search for all."""
    member = built.consistent(found.points, labels) if len(labels) <= MOST_LABELLINGS_SHOWN else None
    return member if isinstance(member, Hypothesis) else found[labels]


def by_coordinate(points: tuple[Point, ...], names: list[str], n_named: int, *, has_dim: bool) -> tuple[Point, ...]:
    """Put the columns that a formula names in their places. Where that would be a guess, ask, unless --dim was given.

    An answer for the wrong column is one for another class than was meant.
    """
    wanted, lowered = [f"x{place}" for place in range(1, n_named + 1)], [name.lower() for name in names]
    # A header may have x_1 or a subscript, but a name that is written as in the formula comes first.
    keys = [own if (key := name_key(own).replace(" ", "")) in lowered else key for own in lowered]
    if set(wanted) <= set(keys):
        order = dict.fromkeys([*map(keys.index, wanted), *range(len(keys))])
        return tuple(tuple(point[place] for place in order) for point in points)
    is_misplaced = any(key in wanted and key != own for key, own in zip(keys, wanted, strict=False))
    if has_dim or (len(points[0]) == n_named and not is_misplaced):
        return points
    raise InputError(
        f"Going by place, the formula's x1 would be {quoted(names[0]) if names else 'the first column'}. If that is "
        f"meant, say so with --dim {len(points[0])}. If not, give each column the name that it has in the formula."
    )
