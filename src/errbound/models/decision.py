"""Turning scores into labels. With no decision, a model predicts as it was trained to."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from errbound.support.arrays import Codes, Mask, Numbers
from errbound.tables.schema import Schema
from errbound.tables.words import loosest_key


class Ruler(NamedTuple):
    """Rising `edges`, against which a row's lead is measured. Every decision reads scores through one.

    The lead is that of the `positive` label over the best other or, if that is None, of the best label over the next.
    """

    positive: int | None
    edges: tuple[float, ...]

    def labels(self, scores: NDArray[Any], number: Callable[[float], Any] = float) -> Codes:
        """Each row's level and its best label but the positive one, as level * labels + label.

        `scores` have a column for each label. If they are no doubles, `number` makes the edges like them.
        """
        leads, best = self.leads(scores)
        levels = np.searchsorted(np.array(list(map(number, self.edges)), dtype=scores.dtype), leads, side="right")
        # A lead that is no number reaches no edge.
        packed: Codes = (levels * (leads == leads) * scores.shape[1] + best).astype(np.int32)
        return packed

    def leads(self, scores: NDArray[Any]) -> tuple[Any, Codes]:
        """Each row's lead, and its best label but the positive one, which is the first of equals."""
        others = np.delete(np.arange(scores.shape[1]), [] if self.positive is None else self.positive)
        best = others.astype(np.int32).take(best_labels(scores[:, others]))
        with np.errstate(invalid="ignore"):
            top = scores[:, others[0]] if len(others) == 1 else scores[np.arange(len(scores)), best]
            return top - np.sort(scores)[:, -2] if self.positive is None else scores[:, self.positive] - top, best

    def is_clear(self, scores: Numbers, doubt: Numbers) -> Mask:
        """Where the reading would stay the same, were the differences between scores off by `doubt`."""
        leads, edges = self.leads(scores)[0], np.array(self.edges)
        clear = has_clear_winner(np.delete(scores, [] if self.positive is None else self.positive, axis=1), doubt)
        above = np.searchsorted(edges, leads)
        for edge in (edges.take(above - 1, mode="clip"), edges.take(above, mode="clip")):
            clear &= np.abs(leads - edge) > doubt + np.spacing(np.abs(edge))
        return clear


class Band(Struct, frozen=True, forbid_unknown_fields=True):
    """Rows whose lead is `at_least` this, but below the cut, are not decided, and get this `label`."""

    at_least: float
    label: str


class _Decision(Struct, frozen=True, tag_field="kind", forbid_unknown_fields=True):
    """A row that is not decided gets a code of its own, the one after the last label's."""

    @property
    def ruler(self) -> Ruler:
        raise NotImplementedError

    @property
    def undecided(self) -> str | None:
        raise NotImplementedError

    def labels_at(self, levels: Codes, best: Codes, n_labels: int) -> Codes:
        """The labels for these readings of its ruler."""
        raise NotImplementedError

    def labels(self, scores: NDArray[Any], number: Callable[[float], Any] = float) -> Codes:
        levels, best = np.divmod(self.ruler.labels(scores, number), scores.shape[1])
        return self.labels_at(levels, best, scores.shape[1])

    def is_clear(self, scores: Numbers, doubt: Numbers) -> Mask:
        return self.ruler.is_clear(scores, doubt)

    def check(self, schema: Schema) -> None:
        """Raise ValueError unless it makes sense with these labels."""
        keys, (positive, edges) = [*map(loosest_key, schema.labels)], self.ruler
        if not 0 <= (positive or 0) < len(keys) > 1:
            raise ValueError("its decision is about a label that the schema does not list")
        if self.undecided is not None and (
            list(edges) != sorted(set(edges)) or loosest_key(self.undecided) in ("", *keys)
        ):
            raise ValueError("its band must lie below its cut, and have a label of its own")


class Cut(_Decision, frozen=True, tag="cut"):
    """Predict the `positive` label where its score leads the best other by `at_least` this, or else that other."""

    positive: int
    at_least: float
    band: Band | None = None

    @property
    def ruler(self) -> Ruler:
        return Ruler(self.positive, (self.at_least,) if self.band is None else (self.band.at_least, self.at_least))

    @property
    def undecided(self) -> str | None:
        return None if self.band is None else self.band.label

    def labels_at(self, levels: Codes, best: Codes, n_labels: int) -> Codes:
        return np.select([levels == len(self.ruler.edges), levels > 0], [self.positive, n_labels], best).astype(
            np.int32
        )


class Margin(_Decision, frozen=True, tag="margin"):
    """Predict the label with the highest score if it leads the next by `at_least` this, and otherwise `label`."""

    at_least: float
    label: str

    @property
    def ruler(self) -> Ruler:
        return Ruler(None, (self.at_least,))

    @property
    def undecided(self) -> str:
        return self.label

    def labels_at(self, levels: Codes, best: Codes, n_labels: int) -> Codes:
        return np.where(levels > 0, best, n_labels).astype(np.int32)


Decision = Cut | Margin


def has_clear_winner(scores: Numbers, doubt: Numbers) -> NDArray[np.bool_]:
    if scores.shape[1] == 2:
        first, second = scores.T
        return np.asarray((first < second - doubt) | (second < first - doubt))
    clear: NDArray[np.bool_] = (scores < (scores.max(axis=1) - doubt)[:, None]).sum(axis=1) == scores.shape[1] - 1
    return clear


def best_labels(scores: NDArray[Any]) -> Codes:
    """Each row's best, the first of equals. With two labels, NumPy's `argmax` would take longer than the model."""
    if scores.shape[1] == 2 and scores.dtype.kind == "f" and not np.isnan(scores).any():
        return (scores[:, 1] > scores[:, 0]).astype(np.int32)
    return np.asarray(scores.argmax(axis=1) if scores.shape[1] > 1 else np.zeros(len(scores)), dtype=np.int32)
