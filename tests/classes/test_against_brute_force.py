"""Each class against a slow and obvious twin, on small grids where ties, repeats and collinear points abound."""

import math
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import errbound
from errbound import classes
from errbound.classes import NAMES, Impossible, named
from errbound.classes.points import dot
from errbound.theorems.growth import whole_tree_growth

HALVES = [Fraction(n, 2) for n in range(-7, 8, 2)]


def feasible(strict, weak=()):
    """On coordinates this small, a floating-point program with margin 1 is reliable."""
    rows = -np.array([*strict, *weak], dtype=float)
    limits = [-1] * len(strict) + [0] * len(weak)
    return linprog(np.zeros(rows.shape[1]), A_ub=rows, b_ub=limits, bounds=(None, None)).status == 0


def signed(points, labels, lift):
    return [[value if label else -value for value in lift(p)] for p, label in zip(points, labels, strict=True)]


def affine(point):
    return (*point, 1)


def spherical(point):
    return (dot(point, point), *point, 1)


def where(points, labels, wanted):
    return [point for point, label in zip(points, labels, strict=True) if label == wanted]


def among(members):
    return lambda points, labels: any(tuple(map(member, points)) == labels for member in members)


def either_way(possible):
    return lambda points, labels: possible(points, labels) or possible(points, tuple(1 - label for label in labels))


def halfspace(points, labels):
    return feasible(signed(points, labels, affine))


def polygon(k):
    def possible(points, labels):
        ones, zeros = where(points, labels, 1), where(points, labels, 0)
        groups = [group for size in range(1, len(zeros) + 1) for group in combinations(zeros, size)]
        cut = [set(group) for group in groups if halfspace([*ones, *group], [1] * len(ones) + [0] * len(group))]
        return not zeros or any(set().union(*chosen) == set(zeros) for chosen in product(cut, repeat=k))

    return possible


def convex(points, labels):
    ones = where(points, labels, 1)
    return all(halfspace([*ones, zero], [1] * len(ones) + [0]) for zero in where(points, labels, 0))


def box(points, labels):
    ones = np.array(where(points, labels, 1))
    return not len(ones) or not any(all((ones.min(0) <= p) & (p <= ones.max(0))) for p in where(points, labels, 0))


def runs(k):
    def possible(points, labels):
        ordered = sorted(set(zip(points, labels, strict=True)))
        text = "0" + "".join(str(label) for _, label in ordered)
        return len(ordered) == len(set(points)) and text.count("01") <= k

    return possible


def stumps(dim):
    return among([lambda p, j=j, t=t: p[j] > t for j in range(dim) for t in HALVES])


def tree(k):
    def n_leaves(rows):
        if len({label for _, label in rows}) <= 1:
            return 1
        sides = ([row for row in rows if row[0][j] > t] for j in range(len(rows[0][0])) for t in HALVES)
        cuts = {tuple(side) for side in sides if 0 < len(side) < len(rows)}
        return min((n_leaves(side) + n_leaves([r for r in rows if r not in side]) for side in cuts), default=math.inf)

    return lambda points, labels: n_leaves(list(zip(points, labels, strict=True))) <= k


def quadratic(point):
    return (*point, 1, *(a * b for a, b in combinations_with_replacement(point, 2)))


circle = among([lambda p, t=t: dot(p, p) < t for t in range(20)])
TWINS = {
    ("thresholds", 1, None): stumps(1),
    ("two-sided-thresholds", 1, None): either_way(stumps(1)),
    ("circles", 2, None): circle,
    ("two-sided-circles", 2, None): either_way(circle),
    ("intervals", 1, 1): runs(1),
    ("intervals", 1, 2): runs(2),
    ("two-sided-intervals", 1, 1): either_way(runs(1)),
    ("stumps", 3, None): either_way(stumps(3)),
    ("one-sided-stumps", 2, None): stumps(2),
    ("boxes", 2, None): box,
    ("boxes", 3, None): box,
    ("sine", 1, None): among([lambda p, t=t: 0 < Fraction(t * p[0], 24) % 2 < 1 for t in range(48)]),
    ("halfspaces", 2, None): halfspace,
    ("halfspaces", 3, None): halfspace,
    ("strict-homogeneous-halfspaces", 2, None): lambda p, y: feasible(signed(p, y, tuple)),
    ("homogeneous-halfspaces", 2, None): lambda p, y: feasible(where(p, y, 1), -np.array(where(p, y, 0))),
    ("balls", 2, None): lambda p, y: feasible([*signed(p, y, spherical), (-1, 0, 0, 0)]),
    ("two-sided-balls", 2, None): lambda p, y: feasible(signed(p, y, spherical)),
    ("convex-sets", 2, None): convex,
    ("convex-sets", 3, None): convex,
    ("polygons", 2, 2): polygon(2),
    ("triangles", 2, None): polygon(3),
    ("rectangles", 2, None): box,
    ("rings", 2, None): among([lambda p, a=a, b=b: a <= dot(p, p) < b for a in range(10) for b in range(10)]),
    ("trees", 1, 3): tree(3),
    ("trees", 2, 3): tree(3),
    ("trees", 3, 4): tree(4),
    ("polynomials", 1, 2): lambda p, y: feasible(signed(p, y, quadratic)),
    ("polynomials", 2, 2): lambda p, y: feasible(signed(p, y, quadratic)),
}


def point_lists(dim, values, sizes):
    return st.lists(st.tuples(*[values] * dim), min_size=sizes[0], max_size=sizes[1])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "dim", "k"), TWINS)
@settings(max_examples=12)
@given(data=st.data())
def test_one_labelling_is_possible_just_when_the_twin_says_so(name, dim, k, data):
    points = data.draw(point_lists(dim, st.integers(-3, 3) if dim == 1 else st.integers(-2, 2), (4, 6)))
    labels = data.draw(st.tuples(*[st.integers(0, 1)] * len(points)))
    possible = not isinstance(named(name, dim=dim, k=k).consistent(points, labels), Impossible)
    assert possible == TWINS[name, dim, k](points, labels)


def assert_coherent(built, points):
    """Enumeration, the test of one labelling, the shattering verdict and the growth function all agree."""
    found = built.dichotomies(points)
    for labels in product((0, 1), repeat=len(points)):
        answer = built.consistent(points, labels)
        assert (labels in found) != isinstance(answer, Impossible)
        if labels in found:
            assert tuple(map(answer, points)) == tuple(map(found[labels], points)) == labels
    assert [tuple(row) for row in found.matrix()] == list(found)
    assert math.log(max(1, len(found))) <= built.log_growth(len(points))
    assert len(found) <= built.growth(len(points)).count
    verdict = built.shatter(points)
    assert verdict.shattered == (len(found) == 2 ** len(points))
    assert verdict.shattered or (verdict.labels not in found and verdict.impossible.reason)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "dim", "k"), TWINS)
@settings(max_examples=10)
@given(data=st.data())
def test_geometric_answers_agree(name, dim, k, data):
    values = st.sampled_from([-2, -1, 0, 1, 2, Fraction(1, 2), Fraction(-1, 3)])
    assert_coherent(named(name, dim=dim, k=k), data.draw(point_lists(dim, values, (3, 6))))


@pytest.mark.parametrize("name", NAMES[NAMES.index("conjunctions") :])
@settings(max_examples=8)
@given(points=point_lists(3, st.integers(0, 1), (2, 6)))
def test_boolean_answers_agree(name, points):
    built = named(name, dim=3, k={"decision-lists": 1, "dnf": 2}.get(name))
    assert_coherent(built, points)
    assert set(built.dichotomies(points)) == {tuple(map(member, points)) for member in built.hypotheses()}


@settings(max_examples=60)
@given(st.integers(1, 4).flatmap(lambda dim: point_lists(dim, st.integers(-3, 3), (dim + 2, 40))))
def test_a_radon_partition_cancels_exactly(points):
    points = list(dict.fromkeys(points))
    verdict = classes.Halfspaces(len(points[0])).shatter(points)
    if verdict.shattered:
        assert np.linalg.matrix_rank([affine(point) for point in points]) == len(points)
        return
    weights = [verdict.impossible.weights.get(point, 0) for point in points]
    assert min(weights) >= 0 < sum(weights)
    assert not any(dot(weights, values) for values in zip(*signed(points, verdict.labels, affine), strict=True))


@pytest.mark.parametrize(("dim", "n"), [(1, 4), (2, 3), (2, 7), (3, 6)])
def test_ties_add_one_labelling_to_covers_count_and_no_more(dim, n):
    built, rng = classes.HomogeneousHalfspaces(dim), np.random.default_rng(0)
    counts = [len(built.dichotomies(rng.integers(-reach, reach + 1, (n, dim)))) for reach in (1, 2, 999) * 4]
    assert max(counts) == built.growth(n).count
    strict = classes.HomogeneousHalfspaces(dim, strict=True)
    assert strict.growth(n).count == max(counts) - 1
    assert strict.complexity().log_growth(n) >= math.log(max(counts))


@pytest.mark.parametrize("name", NAMES)
def test_log_growth_covers_the_exact_count_at_every_scale(name):
    dim = None if name.endswith(("thresholds", "intervals", "sine", "polygons", "angles")) else 7
    built = named(
        name, dim=dim, k=2 if name.endswith(("intervals", "polygons", "lists", "trees", "polynomials", "dnf")) else None
    )
    for n in [0, 1, 5, 8, 9, 30, 129, 1000, *([10**9, 10**30, 10**120] if built.vc_upper < math.inf else [])]:
        exact = math.log(built.growth(n).count)
        assert exact <= built.log_growth(n) <= exact * (1 + 1e-8) + 0.01


@pytest.mark.parametrize(("dim", "k"), [(1, 1), (2, 1), (2, 2), (3, 1), (3, 2), (3, 3), (3, 4), (4, 2), (4, 3)])
def test_dnf_has_the_functions_that_its_terms_make_and_its_limits_hold(dim, k):
    cube, built = list(product((0, 1), repeat=dim)), classes.Dnf(dim, k)
    terms = product((0, 1, None), repeat=dim)
    holding = [[all(bit in (x, None) for x, bit in zip(p, term, strict=True)) for p in cube] for term in terms]
    functions = {tuple(map(any, zip(*own, strict=True))) for own in combinations_with_replacement(holding, k)}
    functions.add((0,) * len(cube))
    assert set(built.dichotomies(cube)) == functions
    assert built.vc_lower <= errbound.capacity(matrix=list(functions)).vc_upper <= built.vc_upper
    size = errbound.capacity(built)
    assert size.size == len(functions) if size.size_exact else math.log2(len(functions)) <= size.log2_size


@pytest.mark.parametrize(("dim", "k", "n"), [(1, 3, 9), (2, 2, 7), (2, 3, 9), (3, 3, 11), (2, 4, 12), (4, 3, 12)])
def test_no_points_have_more_labellings_than_the_counts_of_trees_allow(dim, k, n):
    built, generator = classes.Trees(dim, k), np.random.default_rng(0)
    most = max(len(built.dichotomies(generator.integers(0, reach, (n, dim)))) for reach in (3, 1000, 1000, 1000))
    assert most <= min(built.growth(n).count, whole_tree_growth(n, n_leaves=k, n_columns=dim))
    assert built.growth(n).exact == (dim == 1)
    assert dim > 1 or most == built.growth(n).count
