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


def checked_bits(points: Doubles) -> Flags:
    if not ((points == 0) | (points == 1)).all():
        raise InputError("Boolean attributes are 0 or 1. Recode the other cells.")
    return points.astype(np.bool_)


def distinct_rows(points: Doubles) -> tuple[Doubles, Places]:
    """The distinct rows and the inverse, as from `np.unique` along the first axis, which is several times slower."""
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
