"""The arrays that every learner here takes, and what a search for a consistent hypothesis gives back."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from errbound.classes.records import Hypothesis
from errbound.errors import InputError

Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Places = NDArray[np.intp]
Member_co = TypeVar("Member_co", bound=Hypothesis, covariant=True)


@dataclass(frozen=True)
class Attempt(Generic[Member_co]):
    """A member of the class whatever the status. "none_exists" is proved, and "gave_up" proves nothing."""

    hypothesis: Member_co
    status: Literal["consistent", "none_exists", "gave_up"] = "consistent"


def checked_points(points: Any, dim: int | None = None) -> Doubles:
    """Rows of finite doubles. A flat array is points on a line."""
    cells = np.asarray(points, dtype=np.float64)
    cells = cells[:, None] if cells.ndim == 1 else cells
    if cells.ndim != 2 or not cells.size or dim not in (None, cells.shape[1]):
        raise InputError(f"Give at least one row, and {dim or 'one or more'} columns. The shape is {cells.shape}.")
    if not np.isfinite(cells).all():
        raise InputError("Every cell must be a finite number. Mend or drop the rows with NaN or infinity.")
    return cells


def checked_rows(points: Any, labels: Any, dim: int | None = None) -> tuple[Doubles, Flags]:
    cells, given = checked_points(points, dim), np.asarray(labels)
    if given.shape != (len(cells),) or not is_boolean(given):
        raise InputError(f"Give a label of 0 or 1 for each of the {len(cells):,} rows.")
    return cells, given.astype(np.bool_)


def checked_bits(points: Any, labels: Any) -> tuple[Flags, Flags]:
    cells, flags = checked_rows(points, labels)
    if not is_boolean(cells):
        raise InputError("Boolean attributes are 0 or 1. Recode the other cells.")
    return cells.astype(np.bool_), flags


def is_boolean(cells: NDArray[Any]) -> bool:
    return cells.dtype == np.bool_ or bool(((cells == 0) | (cells == 1)).all())


def distinct_rows(points: Doubles) -> tuple[Doubles, Places]:
    """As `np.unique` along the first axis with the inverse, which is several times slower."""
    order = np.lexsort(points.T[::-1])
    ordered = points[order]
    is_new = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    inverse = np.empty(len(points), dtype=np.intp)
    inverse[order] = np.cumsum(is_new) - 1
    return ordered[is_new], inverse


def gains_by(groups: Places, labels: Flags) -> Places:
    """How many errors are saved by giving each group of rows the label 1, and not 0."""
    gains: Places = 2 * np.bincount(groups[labels], minlength=groups.max() + 1) - np.bincount(groups)
    return gains
