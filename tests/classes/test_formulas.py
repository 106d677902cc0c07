"""A class as a formula."""

from fractions import Fraction
from itertools import product

import numpy as np
import polars as pl
import pytest
from classes.test_against_brute_force import assert_coherent, feasible, point_lists
from hypothesis import given, settings
from hypothesis import strategies as st

import errbound
from errbound import InputError
from errbound.classes import Formula, Impossible, Polynomials, Trees, named
from errbound.classroom.textbook.predicting import predict_checked

# Each formula's coefficients, and last its fixed part.
PARTS = {
    "x1^2 + x2^2 - t": lambda x, y: (-1, x * x + y * y),
    "a*x1 + b*x2 + c": lambda x, y: (x, y, 1, 0),
    "a*x1 + b*x2": lambda x, y: (x, y, 0),
    "a*x1 + b*x2 - 1": lambda x, y: (x, y, -1),
    "x2 - a*x1^2 - b*x1": lambda x, y: (-x * x, -x, y),
    "a*x1*x2 + b*(x1 - x2)^2 + 2*c*x1*x2 - x1/2": lambda x, y: (x * y, (x - y) ** 2, 2 * x * y, -x / 2),
    "x1*x2": lambda x, y: (x * y,),
}


@pytest.mark.parametrize(
    ("text", "dimension"),
    [
        *zip(PARTS, (1, 3, 2, 2, 2, 2, 0), strict=True),
        ("(a + b)*x1 + a - a", 1),
        ("a*(x1 + 1)^2 + b*x1^2 + c*x1 + d", 3),
        ("0.1*a*x1 + 0.3*a + b*(x1 + 3)", 1),
        ("\u03b8\u00b7x1\u00b2 \u2212 w_0", 2),
        ("-a*-x1**2 + 1e-3*b", 2),
        ("t", 1),
    ],
)
def test_the_dimension_is_that_of_the_span(text, dimension):
    assert (Formula(text).vc_lower, Formula(text).vc_upper) == (dimension, dimension)


@pytest.mark.slow
@pytest.mark.parametrize("text", PARTS)
@settings(max_examples=15)
@given(points=point_lists(2, st.integers(-2, 2), (2, 5)))
def test_its_labellings_are_those_of_a_linear_program(text, points):
    vectors, built = np.array([PARTS[text](*point) for point in points], dtype=float), Formula(text, 2)
    upward = np.eye(vectors.shape[1])[-1]
    every = map(np.array, product((False, True), repeat=len(points)))
    assert set(built.dichotomies(points)) == {tuple(y) for y in every if feasible([upward, *vectors[y]], -vectors[~y])}
    assert_coherent(built, points)


@pytest.mark.parametrize("text", PARTS)
@settings(max_examples=15)
@given(points=point_lists(2, st.integers(-4, 4), (5, 5)), labels=st.tuples(*[st.integers(0, 1)] * 5))
def test_the_printed_parameters_give_the_labels_and_a_proof_cancels(text, points, labels):
    built, points = Formula(text, 2), list(dict.fromkeys(points))
    found, parts = (
        built.consistent(points, labels := labels[: len(points)]),
        [PARTS[text](*map(Fraction, p)) for p in points],
    )
    if isinstance(found, Impossible):
        weights = [found.weights.get(point, 0) * (2 * label - 1) for point, label in zip(points, labels, strict=True)]
        *free, fixed = np.dot(weights, np.array(parts, dtype=object))
        assert (any(free), fixed <= 0, fixed < 0 or max(weights) > 0) == (False, True, True)
    else:
        values = [*(value for _, value in found.settings), 1]
        assert tuple(np.dot(own, values) > 0 for own in np.array(parts, dtype=object)) == labels


def test_growth_is_sauers_since_covers_count_does_not_cover_a_fixed_term():
    built = Formula("x2 - a*x1 - b")
    assert len(built.dichotomies([(x, x * x) for x in range(6)])) == built.growth(6).count == 22
    assert not built.growth(6).exact


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*b*x1", "affine in the parameters"),
        ("(x1 - a)^2 - t", "affine in the parameters"),
        ("x^2 + y^2 - t", "Coordinates are x1, x2"),
        ("x - t", "no coordinate"),
        ("ax1 + b", "looks as if it held a coordinate"),
        ("x0 + x_1 + X2", "looks as if it held a coordinate"),
        ("sin(a*x1)", "no function such as sin"),
        ("__import__('os').system('true')", "no function"),
        ("ax + by + c", "no coordinate"),
        ("thetaX + b", "no coordinate"),
        ("a*x1^2 + bx + c", "looks as if it held a coordinate"),
        ("mx + c - x2", "looks as if it held a coordinate"),
        ("\U0001d464\U0001d4651 + \U0001d44f", "looks as if it held a coordinate"),
        ("2 x1 - t", "Write each product with"),
        ("x1 > t", "write x1 - t"),
        ("x1^a", "whole number from 0 to 50"),
        ("x1^0.5", "whole number from 0 to 50"),
        ("x1^-1", "whole number from 0 to 50"),
        ("9^9^9^9", "whole number from 0 to 50"),
        ("((9^50)^50)^50", "thousand digits"),
        ("1e999999999*x1", "digits"),
        ("a/x1", "divided only by a number"),
        ("x1/(1 - 1)", "divided only by a number"),
        ("0,5*x1", "out of place"),
        ("(x1", "ends too soon"),
        ("", "ends too soon"),
        ("(" * 500 + "x1" + ")" * 500, "nested"),
        ("-" * 1500 + "x1", "nested"),
        ("(x1+x2+x3+x4+x5+x6+x7)^30", "Use lower powers"),
        ("x1^50*x1", "degree"),
        ("x99999", "last coordinate"),
        ("x1+" * 1000, "2,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused_with_the_reason(text, message):
    with pytest.raises(InputError, match=message):
        Formula(text)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"+-*/^() .ab2", "x1", "x2", "0", "1e9", "**", "\0", "\u0663", "\u00bd"]), max_size=14)
)
def test_any_text_is_a_class_or_an_input_error(parts):
    try:
        built = Formula("".join(parts))
    except InputError:
        return
    assert 0 <= built.vc_upper <= len(built.parameters)


def test_it_works_wherever_a_name_does(run):
    line = "a*x1 + b*x2 + c"
    for key, command in (
        ("error_upper", ["bound", "--errors", 3, "--rows", 500]),
        ("n_rows", ["plan", "--gap", "10%"]),
    ):
        ours, named_one = (
            run(*command, *way, "--json").json["theorems"] for way in (["--formula", line], ["--vc-dim", 3])
        )
        assert [each[key] for each in ours] == pytest.approx([each[key] for each in named_one])
        assert "one way only" in run(*command, "--formula", line, "--class", "halfspaces").err
    assert run("capacity", "--formula", line, "--rows", 4, "--json").json["growth"] == 15
    found = run("simulate", "pac", "--formula", "x1^2 - t", "--target", 0.25, "--trials", 5, "--json").json
    assert found["target"] == "x1^2 > 0.25, from t = 0.25"
    assert "names x2" in run("capacity", "--formula", line, "--dim", 1).err


def test_the_figures_of_the_new_names():
    assert (Trees(10, 3).vc_lower, Trees(10, 3).vc_upper) == (7, 16)
    assert [Trees(dim, 2).vc_upper for dim in (1, 2, 10, 10**6)] == [
        named("stumps", dim=dim).vc_upper for dim in (1, 2, 10, 10**6)
    ]
    # No less than the widest shape allows, and at least the best shape's lower bound.
    for k, (lower, upper) in {4: (12, 25), 5: (13, 32), 6: (18, 40), 8: (24, 52)}.items():
        assert (Trees(10, k).vc_lower, Trees(10, k).vc_upper >= upper) == (lower, True)
    assert Trees(10, 1000).vc_lower < Trees(10, 1000).vc_upper < 20_000
    assert (named("rings").growth(10).count, named("triangles").vc_upper, named("rectangles").vc_upper) == (56, 7, 4)
    assert [Polynomials(*each).vc_upper for each in ((1, 4), (2, 2), (2, 4), (5, 0))] == [5, 6, 15, 1]
    points = np.random.default_rng(0).integers(-999, 999, (9, 2))
    assert len(Polynomials(2, 2).dichotomies(points)) == Polynomials(2, 2).growth(9).count


@pytest.mark.parametrize(
    "built", [Formula("a*x1^3*x2 + b*x2 - x1"), named("rings"), Trees(2, 3)], ids=["formula", "rings", "trees"]
)
def test_labels_in_doubles_are_the_exact_ones(built):
    values = [0.0, 1.0, -1.0, 0.1, 3.0, 1e-200, 1e200, 1e-110, 5e-324]
    points = np.array(list(product(values, repeat=2)))
    for member in built.dichotomies([(0, 1), (1, 1), (3, "0.1"), (-1, 2)]).values():
        assert predict_checked(member, points).tolist() == member.predict(points).tolist()


def test_a_finite_class_has_a_size_that_is_marked():
    sizes = [errbound.capacity(name, dim=3, **more) for name, more in (("conjunctions", {}), ("dnf", {"k": 2}))]
    assert [(each.size, each.size_exact) for each in sizes] == [(27, True), (256, False)]
    assert errbound.capacity("boolean-functions", dim=20).log2_size == pytest.approx(2**20)
    assert errbound.capacity("halfspaces").log2_size is None
    assert errbound.capacity(matrix=[[0, 1], [0, 1], [1, 1]]).log2_size == 1


@pytest.mark.parametrize(
    ("text", "vc_dim"),
    [
        ("a*x1\u00b2\u00b3 + b*x1^8", 2),
        ("a*x1\u2074 + b*x1^4", 1),
        ("cx*x1 + cy*x2 + r", 3),
        ("a*\U0001d465\u2081 + b", 2),
    ],
)
def test_typeset_formulas_mean_what_they_show(text, vc_dim):
    assert Formula(text).vc_upper == vc_dim


def test_a_column_that_is_named_as_a_coordinate_is_that_coordinate(run, tmp_path):
    (path := tmp_path / "points.csv").write_text("label,x1\n0,1\n0,2\n0,3\n")
    result = run("capacity", "--formula", "a*x1 + b", "--points", path, "--json").json
    assert (result["vc_upper"], result["dichotomies"], result["warnings"]) == (2, 6, [])
    frame = pl.DataFrame({"x2": [0, 0, 0], "x1": [1, 2, 3]})
    assert errbound.capacity(formula="a*x1 + b + 0*x2", points=frame).vc_upper == 2


@pytest.mark.parametrize("names", [("x₂", "x₁"), ("x_2", "x_1"), ("X 2", "X 1"), ("x_1", "x1")])
def test_a_coordinate_may_be_written_with_a_subscript(names):
    frame = pl.DataFrame([[0, 0, 0], [1, 2, 3]], names, orient="col")
    found = errbound.capacity(formula="a*x1 + b", points=frame)
    assert (found.vc_upper, found.warnings) == (2, ())


def test_no_bound_rests_on_a_guess_at_which_column_is_x1():
    frame = pl.DataFrame({"label": [0, 0, 0], "dose": [1, 2, 3]})
    with pytest.raises(InputError, match='x1 would be "label"'):
        errbound.capacity(formula="a*x1 + b", points=frame)
    assert errbound.capacity(formula="a*x1 + b", points=frame, dim=2).vc_upper == 1
    with pytest.raises(InputError, match='x1 would be "label"'):
        errbound.capacity(formula="a*x1 + b", points=frame, rademacher=True)


def test_a_few_points_need_only_a_few_of_many_coefficients():
    points = np.random.default_rng(0).integers(1000, size=(6, 2))
    found = Polynomials(2, k=18).dichotomies(points)
    assert len(found) == 64
    assert max(len(member.terms) for member in found.values()) <= 6


def test_sauers_sum_is_not_written_out_where_another_count_is_far_less():
    assert errbound.capacity("dnf", dim=100, k=50).log2_size == pytest.approx(50 * np.log2(3) * 100)
    assert errbound.capacity("trees", dim=10**12, k=130, n_rows=10**15).log2_growth < 13_000
