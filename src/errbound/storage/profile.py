"""What a column was like when a model was fitted, in a few counts that new rows can be compared with."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from errbound.support.digits import shortest_between
from errbound.tables.rows import MISSING, OTHER, Rows
from errbound.tables.schema import Column

Count = Annotated[int, Meta(ge=0)]

_PERCENTILES = np.array([1, *range(5, 100, 5), 99])
_WIDEST = 1e100


class ColumnProfile(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """`n_missing` is of all the labelled rows. A column that the model uses also has `counts`, among `n_counted`.

    They are of each category and then any other, or of the numbers up to each of the `edges` and then above the last.
    """

    n_missing: Count
    n_counted: Count = 0
    edges: tuple[float, ...] = ()
    counts: tuple[Count, ...] = ()

    @classmethod
    def of(cls, rows: Rows, name: str, n_missing: int) -> Self:
        edges: tuple[float, ...] = ()
        if rows.columns[name].kind != "category" and len(
            ordered := np.sort(rows.as_read(name)[~rows.is_missing(name)])
        ):
            # An edge is a round number between two values, as a model's threshold is, and so tells no row's own.
            above = np.searchsorted(ordered, ordered[len(ordered) * _PERCENTILES // 100], side="right")
            above = np.append(above, np.searchsorted(ordered, ordered[above[-1] - 1]))
            places = np.unique(above[(above > 0) & (above < len(ordered))]).tolist()
            edges = tuple(shortest_between(ordered[place - 1], ordered[place]) for place in places)
            edges = (
                _with_ends(edges, np.append(rows.finite(name), rows.columns[name].specials))
                if rows.columns[name].kind != "date"
                else edges
            )
        counts = cls(n_missing=n_missing, edges=edges).count(rows, name)
        return cls(n_missing=n_missing, n_counted=rows.n_rows, edges=edges, counts=tuple(counts.tolist()))

    def count(self, rows: Rows, name: str) -> NDArray[np.int64]:
        """The `counts` of these rows."""
        column, values = rows.columns[name], rows.as_read(name)
        if column.kind == "category":
            by_code = np.bincount(values - OTHER, minlength=len(column.categories) - OTHER)
            return np.append(by_code[MISSING - OTHER + 1 :], by_code[0])
        # One pass for each edge is several times faster than a search for each cell.
        return np.diff([0, *(np.count_nonzero(values <= edge) for edge in (*self.edges, np.inf))])

    def fits(self, column: Column) -> bool:
        n_counts = 1 + len(column.categories if column.kind == "category" else self.edges)
        is_rising = list(self.edges) == sorted(set(self.edges))
        return is_rising and len(self.counts) in (0, n_counts) and sum(self.counts) <= self.n_counted < 2**53


def _with_ends(edges: tuple[float, ...], values: NDArray[np.float64]) -> tuple[float, ...]:
    """With a round number well outside the values at each end, which shows where no row lay and tells none's own."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if not 0 < (width := high - low) < _WIDEST:
        return edges
    below = shortest_between(low / 2, low * 0.9) if low > 0 else shortest_between(low - width / 4, low - width / 8)
    return tuple(sorted({below, *edges, shortest_between(high + width / 8, high + width / 4)}))
