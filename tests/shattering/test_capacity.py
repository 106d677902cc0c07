import json
import math
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from errbound import InputError, capacity
from errbound.classes import Hypothesis, HypothesisClass
from errbound.classroom.shattering import search, set_systems
from errbound.classroom.shattering.clock import Clock
from errbound.report.capacity import capacity_view
from errbound.report.terminal import as_text

KNOWN = json.loads((Path(__file__).parents[1] / "classes" / "known_values.json").read_text())


def is_shattered(matrix, columns):
    return len({tuple(row) for row in matrix[:, list(columns)].tolist()}) == 2 ** len(columns)


def by_enumeration(matrix):
    sizes = range(min(matrix.shape[1], len(matrix).bit_length()) + 1)
    return max(k for k in sizes if any(is_shattered(matrix, each) for each in combinations(range(matrix.shape[1]), k)))


@pytest.mark.slow
@pytest.mark.parametrize("case", KNOWN["point_sets"], ids=lambda case: case["title"])
def test_point_sets(case):
    for name, k, n_dichotomies, largest in case["expected"]:
        result = capacity(name, k=k, points=case["points"])
        assert result.dichotomies == n_dichotomies
        assert largest is None or result.vc_lower == result.vc_upper == len(result.witness) == largest
        assert result.shattered == (result.impossible is None) == (n_dichotomies == 2 ** len(case["points"]))


@pytest.mark.slow
@given(st.integers(0, 10**6), st.integers(1, 150), st.integers(1, 10), st.sampled_from([0.05, 0.2, 0.5, 0.9]))
def test_both_searches_agree_with_enumeration(seed, n_rows, n_columns, chance):
    matrix = np.random.default_rng(seed).random((n_rows, n_columns)) < chance
    expected, result = by_enumeration(matrix), capacity(matrix=matrix)
    assert result.vc_lower == result.vc_upper == expected
    shown = matrix[np.ix_(result.witness_rows, np.array(result.witness, dtype=int))]
    assert [tuple(row) for row in shown.tolist()] == list(product((False, True), repeat=expected))
    sparse = search.vc_range(set_systems.Sparse(csr_array(matrix)), Clock(None))
    assert sparse.upper == len(sparse.witness) == expected
    assert is_shattered(matrix, sparse.witness)


@pytest.mark.parametrize("seed", range(6))
def test_threads_agree_with_enumeration(seed, monkeypatch):
    monkeypatch.setattr(search, "_settle_quick_questions", lambda system, known: None)
    matrix = np.random.default_rng(seed).random((70, 11)) < 0.3
    result = capacity(matrix=matrix)
    assert result.vc_lower == result.vc_upper == by_enumeration(matrix)


@pytest.mark.parametrize("case", [each for each in KNOWN["matrices"] if each["generator"] == "bernoulli"][:3])
def test_known_matrices(case):
    matrix = np.random.default_rng(case["rng"]).random((case["rows"], case["columns"])) < case["p"]
    assert (matrix.sum(), capacity(matrix=matrix).vc_upper) == (case["ones"], case["vc_dimension"])


def joined(vertices, are_joined):
    return [(str(a), str(b)) for a, b in combinations(vertices, 2) if are_joined(a, b)]


def cycle_with_chords(n, jumps=()):
    chords = [(each, (each + jumps[each % len(jumps)]) % n) for each in range(n) if jumps]
    return [(each, (each + 1) % n) for each in range(n)] + chords


def hoffman_singleton():
    rings = [((kind, h, j), (kind, h, (j + kind) % 5)) for kind, h, j in product((1, 2), range(5), range(5))]
    return rings + [((1, h, j), (2, i, (h * i + j) % 5)) for h, i, j in product(range(5), repeat=3)]


def icosahedron():
    golden = (1 + 5**0.5) / 2
    corners = [np.roll([0, a, b * golden], turn) for a, b, turn in product((1, -1), (1, -1), range(3))]
    return joined(corners, lambda a, b: np.isclose(np.linalg.norm(a - b), 2))


def karate_club():
    """Zachary (1977): for each member, the later ones whom they met outside the club."""
    friends = {
        1: "2 3 4 5 6 7 8 9 11 12 13 14 18 20 22 32", 2: "3 4 8 14 18 20 22 31", 3: "4 8 9 10 14 28 29 33",
        4: "8 13 14", 5: "7 11", 6: "7 11 17", 7: "17", 9: "31 33 34", 10: "34", 14: "34", 15: "33 34", 16: "33 34",
        19: "33 34", 20: "34", 21: "33 34", 23: "33 34", 24: "26 28 30 33 34", 25: "26 28 32", 26: "32", 27: "30 34",
        28: "34", 29: "32 34", 30: "33 34", 31: "33 34", 32: "33 34", 33: "34",
    }  # fmt: skip
    edges = [(member, int(other)) for member, others in friends.items() for other in others.split()]
    assert len(edges) == 78
    return edges


def paley(order):
    return joined(range(order), lambda a, b: pow(b - a, order // 2, order) == 1)


GRAPHS = {
    "complete graph K5": joined(range(5), lambda a, b: True),
    "path on 10 vertices": cycle_with_chords(10)[:-1],
    **{f"cycle on {n} vertices": cycle_with_chords(n) for n in (4, 5, 10)},
    "complete bipartite K4,4": joined(range(8), lambda a, b: (a + b) % 2),
    "Petersen graph": joined(combinations(range(5), 2), lambda a, b: not set(a) & set(b)),
    "Heawood graph": cycle_with_chords(14, (5, -5)),
    "dodecahedron": cycle_with_chords(20, (10, 7, 4, -4, -7, 10, -4, 7, -7, 4)),
    "icosahedron": icosahedron(),
    "Hoffman-Singleton graph": hoffman_singleton(),
    "6x6 grid graph": joined(product(range(6), repeat=2), lambda a, b: math.dist(a, b) == 1),
    "5x5 rook graph": joined(product(range(5), repeat=2), lambda a, b: a[0] == b[0] or a[1] == b[1]),
    "Zachary karate club (34 vertices, 78 edges)": karate_club(),
    **{f"hypercube Q{n}": joined(range(2**n), lambda a, b: (a ^ b).bit_count() == 1) for n in (3, 4, 5)},
    **{f"Paley graph of order {order}": paley(order) for order in (13, 17, 29, 37)},
}


@pytest.mark.parametrize(("name", "closed", "open_"), KNOWN["graphs"])
def test_named_graphs(name, closed, open_):
    results = [capacity(graph=GRAPHS[name], neighbourhoods=kind) for kind in ("closed", "open")]
    assert [(each.vc_lower, each.vc_upper) for each in results] == [(closed, closed), (open_, open_)]


def test_the_time_limit_and_ctrl_c_give_a_proved_range(monkeypatch):
    matrix = np.random.default_rng(13).random((1024, 64)) < 0.5
    timed = capacity(matrix=matrix, time_limit=1e-9)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(search, "wait", interrupt)
    for result, why in ((timed, "time_limit"), (capacity(matrix=matrix), "interrupted")):
        assert (result.stopped, is_shattered(matrix, result.witness)) == (why, True)
        assert 0 < result.vc_lower <= 8 <= result.vc_upper > result.vc_lower


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.1,0.3\n0.2,0.6\n0.3,0.9\n0.7,2.1\n",
        "name,x,y\nA,0.1,0.3\nB,0.2,0.6\nC,0.3,0.9\nD,0.7,2.1\n",
        "x;y\n0,1;0,3\n0,2;0,6\n0,3;0,9\n0,7;2,1\n",
        "x,y\n10%,3/10\n2e-1,0.60\n0.3,.9\n0.7,2.1\n",
    ],
)
def test_decimals_in_a_file_are_decimals(run, tmp_path, text):
    (tmp_path / "points.csv").write_text(text)
    assert run("capacity", "halfspaces", "--points", tmp_path / "points.csv", "--json").json["dichotomies"] == 8
    assert capacity("halfspaces", points=[(0.1, 0.3), (0.2, 0.6), (0.3, 0.9), (0.7, 2.1)]).dichotomies == 12


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n1,2\n2,3\n3,4\n4,0\n",
        "source,target\n0,1\n1,2\n2,3\n3,4\n4,0\n",
        "from,to\nann,bo\nbo,cy\ncy,di\ndi,ed\ned,ann\n",
        "edges,edges\nu,v\n0,1E+00\n1.0,2\n2,3\n3,4\n4,0\n",
        "a,b\nb,c\nc,d\nd,e\ne,a\n",
        "u,v\nv,w\nw,x\nx,y\ny,u\n",
        "# a cycle\n# From\tTo\n0\t1\n1\t2\n2\t3\n3\t4\n4\t0\n",
        "% a cycle\n0 1\n1  2\n2 3\n3 4\n4 0\n",
        "u,v,weight\n0,1,0.5\n1,2,0.5\n2,3,2\n3,4,1\n4,0,1\n1,0,1\n",
    ],
)
def test_edge_lists_as_people_save_them(run, tmp_path, text):
    (tmp_path / "edges.txt").write_text(text)
    found = run("capacity", "--graph", tmp_path / "edges.txt", "--json").json
    assert (found["vc_upper"], found["description"].endswith("5 vertices and 5 edges")) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "p,q,r\n0,0,1\n0,1,1\n1,0,1\n1,1,1\n",
        "rule;p;q;r\nA;-1;-1;1\nB;-1;+1;1\nC;1;-1;1\nD;1;1;1\n",
        ",p,q,r\n0,False,False,True\n1,False,True,True\n2,True,False,True\n3,True,True,True\n",
    ],
)
def test_matrices_as_people_save_them(run, tmp_path, text):
    (tmp_path / "matrix.csv").write_text(text)
    found = run("capacity", "--matrix", tmp_path / "matrix.csv", "--json").json
    assert [found[key] for key in ("vc_lower", "vc_upper", "witness", "dichotomies")] == [2, 2, ["p", "q"], 4]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("x\n" + "".join(f"1/{2**i}\n" for i in range(1, 61)), "sine --points", "The limit is 1,048,576"),
        ("x,y\n1,2\n3,\n5,6\n", "boxes --points", "Row 2"),
        ("x,y\n1,2\n3,4\n", "thresholds --points", "dimension 1"),
        ("p,q\n0,1\n1,2\n", "--matrix", 'holds "2" in column "q"'),
        ("p,q\n0,1\n1,-1\n", "--matrix", "both 0 and -1"),
        ("p,q\n0,1\n", "boxes --matrix", "Give one of"),
        ("p,q\n0,1\n", "--dim 2 --matrix", "--dim does not apply"),
    ],
)
def test_bad_input(run, tmp_path, text, arguments, message):
    (tmp_path / "table.csv").write_text(text)
    outcome = run("capacity", *arguments.split(), tmp_path / "table.csv")
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_the_command_without_points(run):
    assert run("capacity", "sine", "--json").json["vc_upper"] == "inf"
    assert run("capacity", "halfspaces", "--dim", 2, "--rows", 4, "--json").json["growth"] == 14
    huge = run("capacity", "convex-sets", "--rows", 10**12, "--json").json
    assert (huge["growth"], huge["log2_growth"]) == (None, pytest.approx(10**12))
    assert "6,438,944" in run("capacity", "network", "--layers", "784,256,1").out


class Multiple(Hypothesis):
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, point):
        return point[0] % self.factor == 0


class Multiples(HypothesisClass):
    def hypotheses(self):
        return map(Multiple, range(1, 31))


def test_a_class_of_your_own():
    assert capacity(Multiples(), points=[6, 10, 15]).shattered
    assert capacity(Multiples(), points=[2, 4, 8]).vc_upper == 1
    with pytest.raises(InputError, match="not known"):
        Multiples().complexity()


def test_a_directed_graph_is_said_to_be_read_as_undirected():
    class Directed(list):
        def is_directed(self):
            return True

    assert "directions were ignored" in capacity(graph=Directed([(0, 1), (1, 2)])).warnings[0]
    assert not capacity(graph=[(0, 1), (1, 2)]).warnings


@pytest.mark.parametrize(
    ("name", "k", "dim"),
    [("halfspaces", None, 3), ("balls", None, 2), ("boxes", None, 2), ("trees", 3, 2), ("polynomials", 2, 2)],
)
def test_a_listing_that_runs_out_of_time_leaves_a_proved_range(name, k, dim):
    points = np.random.default_rng(0).integers(100, size=(8, dim))
    whole, cut = (capacity(name, k=k, points=points, time_limit=limit) for limit in (None, 1e-9))
    assert (cut.stopped, cut.dichotomies) == ("time_limit", None)
    assert len(cut.witness) == cut.vc_lower <= whole.vc_lower <= cut.vc_upper
    assert capacity(name, k=k, points=points[list(cut.witness)]).shattered
    assert cut.shattered in (None, whole.shattered)
    assert "not all listed" in as_text(capacity_view(cut))
