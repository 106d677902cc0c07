"""The capacity of a class on the very points that are given."""

import math
from dataclasses import replace
from itertools import islice

from errbound.classes import Dichotomies, Hypothesis, HypothesisClass
from errbound.classes.points import Point
from errbound.classroom.shattering.clock import SECONDS_OF_GRACE, Clock
from errbound.classroom.shattering.results import Capacity, ImpossibleLabelling, Labelling
from errbound.classroom.shattering.whole_class import of_class
from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.column_names import name_key

MOST_LABELLINGS_LISTED = 4096
MOST_LABELLINGS_SHOWN = 32
_LABELS_WORTH_LISTING = 300_000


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
    listed: list[Labelling] = []
    for place, (labels, member) in enumerate(islice(found.items(), MOST_LABELLINGS_LISTED)):
        is_shown, is_late = place < MOST_LABELLINGS_SHOWN, clock.has_run_out()
        if is_late and not is_shown:
            break
        best = clearest(built, found, labels) if is_shown and not is_late else member
        listed.append(Labelling(labels=labels, hypothesis=str(best)))
    return replace(
        of_class(built, len(points) if n_rows is None else n_rows),
        vc_lower=lower,
        vc_upper=upper,
        break_point=None if shattering.shattered else upper + 1,
        n_points=len(points),
        dichotomies=len(found),
        witness=witness,
        shattered=shattering.shattered,
        labellings=tuple(listed),
        impossible=impossible,
        stopped=clock.stopped if lower < upper else None,
        _found=found,
    )


def _without_listing(built: HypothesisClass, points: tuple[Point, ...], n_rows: int | None, clock: Clock) -> Capacity:
    """The range that a moment more can prove: a shattered set is grown point by point."""
    distinct = tuple(dict.fromkeys(points))
    upper = int(min(built.vc_upper, len(distinct), math.log2(max(1, built._count_upper(distinct)))))
    witness: list[Point] = []
    with Clock(SECONDS_OF_GRACE).until_run_out():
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
    # Loading the learners is not counted as time.
    with clock.paused():
        from errbound.classroom.shattering import rademacher

    n_labels = built._count_upper(built._checked(points)) * len(points)
    is_learned = rademacher.has_fast_learner(built) and len(points) > rademacher.MOST_POINTS_EXACT
    if is_learned and n_labels > _LABELS_WORTH_LISTING:
        result = of_class(built, len(points) if n_rows is None else n_rows)
    elif (result := on_points(built, points, n_rows, clock)).dichotomies is None:
        if result.stopped == "interrupted":
            raise KeyboardInterrupt
        raise InputError(rademacher.OUT_OF_TIME)
    elif not result.dichotomies:
        raise InputError("No member of the class can label all these points. Use another class.")
    return rademacher.with_rademacher_of_class(result, points, clock, delta, seed)


def clearest(built: HypothesisClass, found: Dichotomies, labels: tuple[int, ...]) -> Hypothesis:
    """Find a member for this labelling alone, which leaves a wider margin, in fewer digits, than a search for all."""
    member = built.consistent(found.points, labels) if len(labels) <= MOST_LABELLINGS_SHOWN else None
    return member if isinstance(member, Hypothesis) else found[labels]


def coordinate_order(names: list[str], n_columns: int, n_named: int, *, has_dim: bool) -> list[int]:
    """Put the columns that a formula names in their places. Where that would be a guess, ask, unless --dim was given.

    An answer for the wrong column is one for another class than was meant.
    """
    wanted, lowered = [f"x{place}" for place in range(1, n_named + 1)], [name.lower() for name in names]
    # A header may have x_1 or a subscript, but a name that is written as in the formula comes first.
    keys = [own if (key := name_key(own).replace(" ", "")) in lowered else key for own in lowered]
    if set(wanted) <= set(keys):
        return list(dict.fromkeys([*map(keys.index, wanted), *range(len(keys))]))
    is_misplaced = any(key in wanted and key != own for key, own in zip(keys, wanted, strict=False))
    if has_dim or (n_columns == n_named and not is_misplaced):
        return list(range(n_columns))
    raise InputError(
        f"Going by place, the formula's x1 would be {quoted(names[0]) if names else 'the first column'}. If that is "
        f"meant, say so with --dim {n_columns}. If not, give each column the name that it has in the formula."
    )
