"""`errbound.capacity`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from errbound.classes import Formula, HypothesisClass, Network
from errbound.classes.names import illustrated, resolved
from errbound.classes.points import as_points
from errbound.classroom.shattering.clock import Clock
from errbound.classroom.shattering.given_points import coordinate_order, on_points, on_points_with_rademacher
from errbound.classroom.shattering.results import Capacity
from errbound.classroom.shattering.whole_class import of_class, of_network
from errbound.errors import InputError
from errbound.support.arguments import checked_count, checked_delta
from errbound.tables.options import ReadOptions


def capacity(
    hypothesis_class: "str | HypothesisClass | None" = None,
    *,
    formula: str | None = None,
    dim: int | None = None,
    k: int | None = None,
    n_rows: int | None = None,
    points: Any = None,
    matrix: Any = None,
    graph: Any = None,
    neighbourhoods: str | None = None,
    layers: Iterable[int] | None = None,
    bits: int | None = None,
    activation: str | None = None,
    time_limit: float | None = None,
    rademacher: bool = False,
    delta: float | None = None,
    random_state: int | None = None,
) -> Capacity:
    """Measure how rich a class of models is, by the ways in which it can label points with 0 and 1.

    A class shatters some points if it can label them in every possible way. Its VC dimension is the most points that it
    can shatter, and its growth is the most labellings that it can give any n points. Give exactly one of
    `hypothesis_class`, `formula`, `matrix` and `graph`.

    Parameters
    ----------
    hypothesis_class : str or HypothesisClass or None, default=None
        The class itself, one of `errbound.classes.NAMES`, or "network", which takes `layers`.
    formula : str or None, default=None
        The class of points where this is above 0, such as "x1^2 + x2^2 - t". See `errbound.classes.Formula`.
    dim : int or None, default=None
        For a class given by name: how many features a point has. By default it is that of `points`, or else 2 for a
        geometric class.
    k : int or None, default=None
        For a class given by name: the most intervals, sides, leaves, terms or literals in a test, or the degree.
    n_rows : int or None, default=None
        For a class or a network: give the growth at this many points. By default it is the number of `points`.
    points : rows of numbers, path or None, default=None
        Find what the class can do on these very points.
    matrix : array, data frame, path or None, default=None
        A finite class as 0s and 1s, with a row for each model and a column for each point.
    graph : pairs of vertices, path or None, default=None
        A finite class as the edges of an undirected graph. Each vertex is a model that labels its neighbours 1.
    neighbourhoods : {"closed", "open"} or None, default=None
        For a graph: whether a vertex labels itself 1 too, as in "closed", the default.
    layers : iterable of int or None, default=None
        For a network: the width of every layer, from the inputs to one output.
    bits : int or None, default=None
        For a network: the bits in each parameter, 32 by default.
    activation : {"any", "threshold", "relu", "sigmoid", "tanh"} or None, default=None
        For a network: the kind of unit, "any" by default. Threshold units have a bound of their own.
    time_limit : float or None, default=None
        Seconds after which to stop listing labellings and searching for shattered points. Then, or at Ctrl-C, the
        result is a proved range, and `dichotomies` is None if they were not all listed. With `rademacher`, the
        limit leaves fewer random labellings and a wider bound, and Ctrl-C raises `KeyboardInterrupt`.
    rademacher : bool, default=False
        For `points` or a `matrix`: also measure how well the class fits random labels on them, and give the bound that
        follows if they are the training rows. It is exact for up to 20 points, and otherwise sampled.
    delta : float or None, default=None
        The chance that this bound fails, 0.05 by default.
    random_state : int or None, default=None
        The seed of the random labels, 0 by default.

    Returns
    -------
    Capacity
        The VC dimension lies from `vc_lower` to `vc_upper`, and no `n_rows` points have more than `growth` labellings.
        Given points, a matrix or a graph, the VC dimension is on those alone: `dichotomies` counts their labellings,
        and `witness` is a shattered set. For `points` that are not `shattered`, `impossible` has a labelling that no
        model gives, and why.

    Examples
    --------
    >>> from errbound import capacity
    >>> capacity("halfspaces", dim=2, n_rows=4).growth
    14
    >>> square = capacity("halfspaces", points=[(0, 0), (1, 0), (0, 1), (1, 1)])
    >>> square.dichotomies, square.vc_upper, square.impossible.labels
    (14, 3, (1, 0, 0, 1))
    """
    return measure(ReadOptions(), **locals())


def measure(reading: ReadOptions, *, time_limit: float | None, rademacher: bool, **given: Any) -> Capacity:
    given = {name: value for name, value in given.items() if value is not None}
    subjects = [name for name in ("hypothesis_class", "formula", "matrix", "graph") if name in given]
    if len(subjects) != 1:
        raise InputError("Give one of a class's name, such as halfspaces, formula=..., matrix=... and graph=...")
    if not rademacher and (idle := sorted(given.keys() & {"delta", "random_state"})):
        raise InputError(f"{idle[0]}=... is for the bound of rademacher=... Add that, or leave it out.")
    if rademacher and not given.keys() & {"points", "matrix"}:
        raise InputError("rademacher=... is measured on a sample. Give a class with points=..., or matrix=...")
    chance = (checked_delta(given.pop("delta", 0.05)), checked_count(given.pop("random_state", 0), "random_state"))
    kind: str = subjects[0]
    subject = given.pop(kind)
    kind = "network" if isinstance(subject, str) and (kind, subject) == ("hypothesis_class", "network") else kind
    takes = {
        "hypothesis_class": ("dim", "k", "n_rows", "points"),
        "formula": ("dim", "n_rows", "points"),
        "network": ("layers", "bits", "activation", "n_rows"),
        "graph": ("neighbourhoods",),
    }.get(kind, ())
    if stray := [name for name in given if name not in takes]:
        raise InputError(f"{stray[0]}=... does not apply to a {kind.removeprefix('hypothesis_')}. Leave it out.")
    clock = Clock(time_limit)
    if kind in ("matrix", "graph"):
        from errbound.classroom.shattering.finite import measure_graph, measure_matrix

        if kind == "matrix":
            return measure_matrix(subject, reading, clock, chance if rademacher else None)
        return measure_graph(subject, reading, clock, **given)
    n_rows = given.pop("n_rows", None)
    if kind == "network":
        return of_network(Network(given.pop("layers", ()), **given), n_rows)

    warnings: tuple[str, ...] = ()
    points, source = given.get("points"), None
    names = [str(name) for name in getattr(points, "column_names", getattr(points, "columns", ()))]
    if isinstance(points, str | os.PathLike):
        from errbound.classroom.shattering.files import read_points

        (points, names), source, warnings = read_points(points, reading)
    points = None if points is None else as_points(points)
    dim = given.get("dim", len(points[0]) if points else None)
    built: HypothesisClass
    if kind == "formula":
        built = Formula(subject, dim)
        if points:
            order = coordinate_order(names, len(points[0]), Formula(subject).dim, has_dim="dim" in given)
            points = tuple(tuple(point[place] for place in order) for point in points)
            names = names and [names[place] for place in order]
    elif isinstance(subject, str):
        built = illustrated(subject, dim, given.get("k"))
    else:
        built = resolved(subject, given.get("dim"), given.get("k"))
    if points is None:
        return of_class(built, n_rows)
    result = (
        on_points_with_rademacher(built, points, n_rows, clock, *chance)
        if rademacher
        else on_points(built, points, n_rows, clock)
    )
    return replace(result, source=source, warnings=warnings, _names=tuple(names))
