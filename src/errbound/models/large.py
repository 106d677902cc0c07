"""The families that are too large to read, as flat arrays over a matrix of inputs: trees in bulk, and kernels."""

from collections.abc import Callable, Mapping
from functools import partial
from math import comb
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from errbound.models.base import BaseModel
from errbound.models.condition import Condition, capped
from errbound.models.decision import Decision
from errbound.models.factors import Conjunctions, StackedCells, spans
from errbound.support.arrays import Codes, Numbers
from errbound.support.text import counted, quoted
from errbound.tables.rows import Rows
from errbound.tables.schema import Column, Schema

Matrix = NDArray[np.float32]

MOST_INPUTS = 100_000
LARGEST_INPUT = 1e15
_CELLS_AT_ONCE = 1 << 21

MOST_NODES = 2_000_000

MOST_VECTORS = 5000


class Scaled(Struct, frozen=True, forbid_unknown_fields=True):
    """An input from a column of numbers: (number - centre) / spread, or 0 for a missing cell."""

    column: str
    centre: float
    spread: float


class Inputs(Struct, frozen=True, forbid_unknown_fields=True):
    """What a large model reads of a row: the numbers, then 1 or 0 for each test."""

    numbers: tuple[Scaled, ...]
    tests: tuple[Condition, ...]

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.tests)

    @property
    def columns(self) -> set[str]:
        return {each.column for each in self.numbers} | {each.column for each in self.tests}

    def matrix(self, rows: Rows) -> Matrix:
        return _MatrixMaker(self, rows.columns).matrix(rows, slice(0, rows.n_rows))

    def check(self, schema: Schema) -> None:
        columns = {column.name: column for column in schema.features}
        if not 0 < self.width <= MOST_INPUTS:
            raise ValueError(f"it must have from 1 to {MOST_INPUTS:,} inputs")
        for test in self.tests:
            test.check(columns)
        for number in self.numbers:
            if number.column not in columns or columns[number.column].kind == "category" or not number.spread > 0:
                raise ValueError(f"the scaling of {quoted(number.column)} does not fit the schema")


class _MatrixMaker:
    def __init__(self, inputs: Inputs, columns: Mapping[str, Column]) -> None:
        self._width, self._numbers = inputs.width, StackedCells([each.column for each in inputs.numbers])
        scales = [(each.centre, each.spread) for each in inputs.numbers]
        self._centres, self._spreads = np.reshape(scales, (-1, 2, 1)).swapaxes(0, 1)
        self._tests = Conjunctions([(test,) for test in inputs.tests], columns)

    def matrix(self, rows: Rows, part: slice) -> Matrix:
        matrix, n_numbers = np.empty((part.stop - part.start, self._width), dtype=np.float32), len(self._centres)
        for own in spans(len(matrix), self._width):
            span = slice(part.start + own.start, part.start + own.stop)
            if n_numbers:
                with np.errstate(over="ignore"):
                    scaled = (self._numbers.of(rows, span) - self._centres) / self._spreads
                matrix[own, :n_numbers] = capped(scaled, 0.0, -LARGEST_INPUT, LARGEST_INPUT).T
            matrix[own, n_numbers:] = self._tests.hold(rows, span).T
        return matrix


def packed(array: NDArray[Any], kind: str) -> bytes:
    return array.astype(kind).tobytes()


def unpacked(content: bytes, kind: str) -> NDArray[Any]:
    """The array that these bytes hold. Raises ValueError unless they are a whole number of values."""
    array = np.frombuffer(content, dtype=kind)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


class LargeModel(BaseModel, frozen=True):
    """A model that reads rows as a matrix of `inputs`."""

    inputs: Inputs

    @property
    def columns(self) -> set[str]:
        return self.inputs.columns

    def _in_parts(self, predict: Callable[[Matrix], NDArray[Any]], rows: Rows, n_labels: int) -> NDArray[Any]:
        maker = self._prepared(rows, partial(_MatrixMaker, self.inputs))
        step = max(1, _CELLS_AT_ONCE // max(self.inputs.width, n_labels))
        parts = (slice(start, min(start + step, rows.n_rows)) for start in range(0, max(1, rows.n_rows), step))
        return np.concatenate([predict(maker.matrix(rows, part)) for part in parts])

    def with_tests(self, changed: Callable[[Condition], Condition]) -> Self:
        return replace(self, inputs=replace(self.inputs, tests=tuple(map(changed, self.inputs.tests))))


class Ensemble(LargeModel, frozen=True):
    """Trees whose leaves add to the labels' totals. Nodes are in preorder, and `roots` says where each tree starts.

    A branch has an input's place in `features`. If that input is at most its number in `values`, the next node follows,
    and otherwise the one in `rights`. A leaf has -1 - label in `features`, and its amount in `values`.
    """

    starts: tuple[float, ...]
    roots: bytes
    features: bytes
    values: bytes
    rights: bytes

    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return (
            unpacked(self.roots, "<i4"),
            unpacked(self.features, "<i4"),
            unpacked(self.values, "<f4"),
            unpacked(self.rights, "<i4"),
        )

    def _totals(self, matrix: Matrix) -> Numbers:
        from errbound.models.compiled import tree_totals

        return tree_totals(matrix, np.array(self.starts, dtype=np.float64), *self._arrays())

    def predict(self, rows: Rows) -> Codes:
        return self._in_parts(lambda part: self._totals(part).argmax(axis=1), rows, len(self.starts)).astype(np.int32)

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        return self._in_parts(self._totals, rows, n_labels)

    @property
    def size(self) -> int:
        return (len(self.features) - len(self.roots)) // 8

    def check(self, schema: Schema) -> None:
        """Refuse any step outside an array, and any loop, since the compiled walk checks no index."""
        self.inputs.check(schema)
        roots, features, values, rights = self._arrays()
        n_nodes, is_branch = len(features), features >= 0
        if not (0 < n_nodes == len(values) == len(rights) <= MOST_NODES and len(self.starts) == len(schema.labels)):
            raise ValueError(f"its arrays must be equally long, with at most {MOST_NODES:,} nodes")
        if len(roots) == 0 or roots[0] != 0 or (roots[1:] <= roots[:-1]).any() or roots[-1] >= n_nodes:
            raise ValueError("its trees do not follow one another")
        places, bounds = np.arange(n_nodes), np.append(roots, n_nodes)
        ends = np.repeat(bounds[1:], np.diff(bounds))
        if (
            ((rights <= places + 1) | (rights >= ends))[is_branch].any()
            or 2 * is_branch.sum() + len(roots) != n_nodes
            or features.max() >= self.inputs.width
            or features.min() < -len(self.starts)
            or not np.isfinite(values).all()
        ):
            raise ValueError("a node points outside its tree, its inputs or its labels")

    def form(self, decision: Decision | None, n_labels: int) -> str:
        return f"{counted(len(self.roots) // 4, 'tree')} on {counted(len(self.columns), 'column')}: too large to print."


class Boosting(Ensemble, frozen=True, tag="boosting"):
    pass


class Forest(Ensemble, frozen=True, tag="forest"):
    pass


class KernelMachine(LargeModel, frozen=True, tag="kernel"):
    """A support vector machine with a Gaussian kernel, in which each pair of labels casts a vote.

    `vectors` has a row for each input and a column for each support vector: `counts` of them for each of `labels`.
    `weights` has a row for each rival of a vector's own label, in order. A pair's total starts from its number in
    `starts`, and a total above 0 votes for the first of the pair.
    """

    gamma: float
    labels: tuple[int, ...]
    counts: tuple[int, ...]
    vectors: bytes
    weights: bytes
    starts: bytes

    def _votes(self, matrix: Matrix) -> tuple[Numbers, Numbers]:
        from errbound.models.compiled import pair_votes

        vectors = unpacked(self.vectors, "<f4").reshape(self.inputs.width, -1)
        weights = unpacked(self.weights, "<f4").reshape(len(self.labels) - 1, -1)
        return pair_votes(
            matrix, vectors, self.gamma, weights, np.cumsum([0, *self.counts]), unpacked(self.starts, "<f4")
        )

    def predict(self, rows: Rows) -> Codes:
        places = self._in_parts(lambda part: self._votes(part)[0].argmax(axis=1), rows, len(self.labels))
        return np.array(self.labels, dtype=np.int32).take(places)

    def margins(self, rows: Rows) -> Numbers:
        """For each of its labels, from the lowest, the sum of its margins in all its pairs."""
        return self._in_parts(lambda part: self._votes(part)[1], rows, len(self.labels))[:, np.argsort(self.labels)]

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        """The votes, with ties parted by the margins, which are squeezed so that they never outweigh a vote."""

        def refined(part: Matrix) -> Numbers:
            votes, margins = self._votes(part)
            votes += margins / (3 * (np.abs(margins) + 1))
            return votes

        scores = np.full((rows.n_rows, n_labels), -1.0)
        scores[:, self.labels] = self._in_parts(refined, rows, n_labels)
        return scores

    @property
    def size(self) -> int:
        return sum(self.counts)

    def check(self, schema: Schema) -> None:
        self.inputs.check(schema)
        n_labels = len(self.labels)
        if not (
            2 <= n_labels == len(self.counts) == len(set(self.labels) & set(range(len(schema.labels))))
            and min(self.counts) >= 0
            and 0 < self.size <= MOST_VECTORS
            and self.gamma > 0
        ):
            raise ValueError(f"it needs two or more of the schema's labels, and from 1 to {MOST_VECTORS:,} vectors")
        lengths = (self.inputs.width * self.size, (n_labels - 1) * self.size, comb(n_labels, 2))
        for content, length in zip((self.vectors, self.weights, self.starts), lengths, strict=True):
            if len(content) != 4 * length or not np.isfinite(unpacked(content, "<f4")).all():
                raise ValueError("an array has the wrong length, or a number that is not finite")

    def form(self, decision: Decision | None, n_labels: int) -> str:
        return f"{counted(self.size, 'support vector')} on {counted(len(self.columns), 'column')}: too large to print."
