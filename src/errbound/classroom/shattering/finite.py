"""Any finite class: a matrix of labels, or the neighbourhoods of a graph."""

import math
import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from errbound.classroom.shattering.clock import Clock
from errbound.classroom.shattering.results import Capacity
from errbound.classroom.shattering.search import vc_range
from errbound.classroom.shattering.set_systems import set_system
from errbound.errors import InputError
from errbound.support.text import counted
from errbound.tables.options import ReadOptions


def measure_matrix(matrix: Any, reading: ReadOptions, clock: Clock, chance: tuple[float, int] | None) -> Capacity:
    """Measure a matrix's capacity and, with a `chance`, which is a delta and a seed, its Rademacher complexity."""
    warnings: tuple[str, ...] = ()
    names: list[str] | None
    source, row_names = None, None
    if isinstance(matrix, str | os.PathLike):
        from errbound.classroom.shattering.files import read_matrix

        (matrix, names, row_names), source, warnings = read_matrix(matrix, reading)
    else:
        names = [str(name) for name in matrix.columns] if hasattr(matrix, "columns") else None
        matrix = _as_booleans(matrix)
    n_rows, n_columns = matrix.shape
    description = f"a matrix of {counted(n_rows, 'row')} on {counted(n_columns, 'point')}"
    result = _measured(matrix, names or range(n_columns), row_names or range(n_rows), description, clock)
    if chance is not None:
        from errbound.classroom.shattering.rademacher import with_rademacher_of_matrix

        result = with_rademacher_of_matrix(result, matrix, clock, *chance)
    return replace(result, source=source, warnings=warnings)


def _as_booleans(matrix: Any) -> Any:
    if hasattr(matrix, "tocsr"):
        matrix = matrix.tocsr(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        is_binary = (matrix.data == 1).all()
    else:
        try:
            matrix = np.asarray(matrix)
        except ValueError:
            raise InputError("Every row of the matrix must be equally long.") from None
        is_binary = matrix.dtype == np.bool_ or any(((matrix == 1) | (matrix == other)).all() for other in (0, -1))
    if matrix.ndim != 2 or 0 in matrix.shape or not is_binary:
        raise InputError("A matrix needs a row for each hypothesis and a column for each point, holding only 0 and 1.")
    return matrix if matrix.dtype == np.bool_ else matrix == 1


def measure_graph(graph: Any, reading: ReadOptions, clock: Clock, neighbourhoods: str = "closed") -> Capacity:
    """Measure a graph's capacity. Each vertex labels its neighbours 1 and, if they are closed, itself too."""
    from scipy.sparse import csr_array

    if neighbourhoods not in ("closed", "open"):
        raise InputError(f"neighbourhoods must be closed or open, got {neighbourhoods!r}.")
    warnings: tuple[str, ...] = ()
    source = None
    if isinstance(graph, str | os.PathLike):
        from errbound.classroom.shattering.files import read_edges

        graph, source, warnings = read_edges(graph, reading)
    if getattr(graph, "is_directed", bool)():
        warnings += ("The edges' directions were ignored. To keep them, give the adjacency matrix as the matrix.",)
    vertices, ends = _numbered(graph)
    loops = np.repeat(np.arange(len(vertices) if neighbourhoods == "closed" else 0), 2).reshape(-1, 2)
    pairs = np.vstack([ends, ends[:, ::-1], loops])
    matrix = csr_array((np.ones(len(pairs), dtype=np.bool_), pairs.T), shape=(len(vertices), len(vertices)))
    matrix.sum_duplicates()
    n_edges = (matrix.nnz + int(matrix.diagonal().sum())) // 2 - len(loops)
    size = f"{len(vertices):,} {'vertex' if len(vertices) == 1 else 'vertices'} and {counted(n_edges, 'edge')}"
    names = [vertex if isinstance(vertex, int | str) else str(vertex) for vertex in vertices]
    result = _measured(matrix, names, names, f"the {neighbourhoods} neighbourhoods of a graph with {size}", clock)
    return replace(result, source=source, warnings=warnings)


def _numbered(graph: Any) -> tuple[list[Hashable], Any]:
    """The vertices, and each edge as two places among them. An edge with one end is a vertex by itself."""
    places: dict[Hashable, int] = {vertex: place for place, vertex in enumerate(getattr(graph, "nodes", ()))}
    edges = graph.edges() if hasattr(graph, "edges") else graph.tolist() if isinstance(graph, np.ndarray) else graph
    ends = []
    for edge in edges if isinstance(edges, Iterable) else [None]:
        if not isinstance(edge, tuple | list) or not 1 <= len(edge) <= 2:
            raise InputError(f"Give the graph as pairs of vertices, such as [(0, 1), (1, 2)]; got {edge!r}.")
        pair = [places.setdefault(vertex, len(places)) for vertex in edge]
        ends += pair if len(pair) == 2 else []
    if not places:
        raise InputError("The graph has no vertices. Give at least one edge.")
    return list(places), np.array(ends, dtype=np.int64).reshape(-1, 2)


def _measured(
    matrix: Any, names: Sequence[int | str], row_names: Sequence[int | str], description: str, clock: Clock
) -> Capacity:
    system = set_system(matrix)
    known = vc_range(system, clock)
    size, n_points = len(known.witness), matrix.shape[1]
    patterns = system.columns(known.witness) @ (1 << np.arange(size)[::-1])
    first_rows = np.unique(patterns, return_index=True)[1]
    assert len(first_rows) == 2**size, "the witness is not shattered"
    return Capacity(
        description=description,
        vc_lower=size,
        vc_upper=known.upper,
        break_point=known.upper + 1,
        size=system.n_distinct_rows,
        size_exact=True,
        log2_size=math.log2(system.n_distinct_rows),
        n_points=n_points,
        dichotomies=system.n_distinct_rows,
        witness=tuple(names[place] for place in known.witness),
        witness_rows=tuple(row_names[place] for place in first_rows.tolist()),
        shattered=size == n_points,
        stopped=clock.stopped if known.is_open else None,
    )
