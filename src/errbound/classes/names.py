"""The classes by the names that the command line uses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from errbound.classes.axes import Boxes, Stumps
from errbound.classes.base import HypothesisClass
from errbound.classes.boolean import BooleanFunctions, Conjunctions, DecisionLists, Parities, ThresholdFunctions
from errbound.classes.convex import ConvexSets, Polygons
from errbound.classes.dnf import Dnf
from errbound.classes.halfspaces import Balls, Halfspaces, HomogeneousHalfspaces
from errbound.classes.line import Circles, Intervals, Rings, Thresholds
from errbound.classes.polynomials import Formula, Polynomials
from errbound.classes.sine import Sines
from errbound.classes.trees import Trees
from errbound.errors import InputError
from errbound.support.text import quoted, suggestion


@dataclass(frozen=True)
class _Entry:
    """How to build a class. `needs` have no default, but `shown_in` fills them where no guarantee is at stake."""

    build: Callable[..., HypothesisClass]
    needs: tuple[str, ...] = ()
    allows: tuple[str, ...] = ()
    shown_in: Mapping[str, int] = field(default_factory=dict)


def _geometric(build: Callable[..., HypothesisClass], *needs: str) -> _Entry:
    return _Entry(build, needs=("dim", *needs), shown_in={"dim": 2})


_ENTRIES = {
    "thresholds": _Entry(Thresholds),
    "two-sided-thresholds": _Entry(partial(Thresholds, two_sided=True)),
    "circles": _Entry(Circles, allows=("dim",)),
    "two-sided-circles": _Entry(partial(Circles, two_sided=True), allows=("dim",)),
    "rings": _Entry(Rings, allows=("dim",)),
    "intervals": _Entry(Intervals, allows=("k",)),
    "two-sided-intervals": _Entry(partial(Intervals, two_sided=True), allows=("k",)),
    "halfspaces": _geometric(Halfspaces),
    "homogeneous-halfspaces": _geometric(HomogeneousHalfspaces),
    "strict-homogeneous-halfspaces": _geometric(partial(HomogeneousHalfspaces, strict=True)),
    "balls": _geometric(Balls),
    "two-sided-balls": _geometric(partial(Balls, two_sided=True)),
    "boxes": _geometric(Boxes),
    "rectangles": _Entry(partial(Boxes, 2)),
    "stumps": _geometric(Stumps),
    "one-sided-stumps": _geometric(partial(Stumps, two_sided=False)),
    "trees": _geometric(Trees, "k"),
    "polynomials": _geometric(Polynomials, "k"),
    "polygons": _Entry(Polygons, needs=("k",)),
    "triangles": _Entry(partial(Polygons, 3)),
    "convex-sets": _Entry(ConvexSets, allows=("dim",)),
    "sine": _Entry(Sines),
    "conjunctions": _Entry(Conjunctions, needs=("dim",)),
    "monotone-conjunctions": _Entry(partial(Conjunctions, monotone=True), needs=("dim",)),
    "conjunctions-with-false": _Entry(partial(Conjunctions, with_false=True), needs=("dim",)),
    "parities": _Entry(Parities, needs=("dim",)),
    "affine-parities": _Entry(partial(Parities, affine=True), needs=("dim",)),
    "decision-lists": _Entry(DecisionLists, needs=("dim", "k"), shown_in={"k": 1}),
    "dnf": _Entry(Dnf, needs=("dim", "k")),
    "threshold-functions": _Entry(ThresholdFunctions, needs=("dim",)),
    "boolean-functions": _Entry(BooleanFunctions, needs=("dim",)),
}
NAMES = tuple(_ENTRIES)

_MEANINGS_OF_K = {
    "trees": "the most leaves",
    "polynomials": "the degree",
    "polygons": "the most sides",
    "decision-lists": "the most literals in a test",
    "dnf": "the most terms",
}


def _entry(name: str) -> _Entry:
    if name == "network":
        raise InputError("A network is bounded by its bit count. See errbound capacity network, then use bits=...")
    if name not in _ENTRIES:
        hint = suggestion(name, NAMES)
        hint = hint if hint.endswith("?") else f"Choose from {', '.join(NAMES)}."
        raise InputError(f"There is no class {quoted(name)}. {hint}")
    return _ENTRIES[name]


def named(name: str, *, dim: int | None = None, k: int | None = None) -> HypothesisClass:
    """Build a hypothesis class from the name that the command line uses for it.

    Parameters
    ----------
    name : str
        One of `NAMES`, such as "halfspaces" or "two-sided-intervals".
    dim : int or None, default=None
        How many coordinates or attributes a point has. Most classes need it, and one that fixes it refuses any other.
    k : int or None, default=None
        The most intervals, sides, leaves, terms, or literals in a test of a list; or the degree. Others refuse it.

    Returns
    -------
    HypothesisClass
        The class, with those settings.

    Examples
    --------
    >>> from errbound.classes import named
    >>> named("halfspaces", dim=2).growth(4)
    Growth(count=14, exact=True)
    """
    entry = _entry(str(name))
    given = {setting: value for setting, value in (("dim", dim), ("k", k)) if value is not None}
    for setting in entry.needs:
        if setting not in given:
            meaning = (
                "the number of features, such as dim=10" if setting == "dim" else f"{_MEANINGS_OF_K[name]}, such as k=2"
            )
            raise InputError(f"The class {name} needs {meaning}.")
    takes = entry.needs + entry.allows
    if k is not None and "k" not in takes:
        raise InputError(f"The class {name} has no setting k=... Leave it out.")
    built = entry.build(**{setting: value for setting, value in given.items() if setting in takes})
    if dim is not None and dim != built.dim:
        raise InputError(
            f"The class {name} takes points of dimension {built.dim}, not {dim!r}. "
            "For any number of features, see stumps, boxes and halfspaces."
        )
    return built


def resolved(hypothesis_class: object, dim: int | None, k: int | None) -> HypothesisClass:
    """The class that a function's arguments describe, by name or as an object."""
    if isinstance(hypothesis_class, str):
        return named(hypothesis_class, dim=dim, k=k)
    if not isinstance(hypothesis_class, HypothesisClass):
        raise InputError(f"hypothesis_class must be a name or a HypothesisClass, got {hypothesis_class!r}.")
    if dim is not None or k is not None:
        raise InputError("dim=... and k=... go with the name of a class. This class already has its settings.")
    return hypothesis_class


def of_formula(formula: str, hypothesis_class: Any, dim: int | None, k: int | None) -> Formula:
    """The class that a function's arguments describe, where a formula is among them."""
    if hypothesis_class is not None:
        raise InputError("Give a class either by name or as formula=..., and not both.")
    if k is not None:
        raise InputError("A formula has no setting k=... Leave it out.")
    return Formula(formula, dim)


def needs_dim(hypothesis_class: object) -> bool:
    """Whether this is the name of a class that `illustrated` cannot build without a number of features."""
    entry = _entry(hypothesis_class) if isinstance(hypothesis_class, str) else None
    return entry is not None and "dim" in entry.needs and "dim" not in entry.shown_in


def illustrated(name: str, dim: int | None, k: int | None) -> HypothesisClass:
    """Build a class as `named` does, but in the plane and with the shortest tests unless told otherwise."""
    defaults = _entry(name).shown_in
    return named(name, dim=defaults.get("dim") if dim is None else dim, k=defaults.get("k") if k is None else k)
