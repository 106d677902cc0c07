"""How many ways a class can label n points: from its VC dimension, or for trees and linear classifiers directly.

A VC bound sees a model only through the labelled points that it gets wrong. So it holds for the 0-1 loss with any
number of labels, if Growth(n) counts those patterns of errors.
"""

import math
from typing import Literal

from errbound.errors import InputError
from errbound.support.arguments import checked_count
from errbound.support.text import suggestion
from errbound.tails.binomial import binomial_log_cdf_upper, tail_slope
from errbound.tails.saddle import log_choose_upper
from errbound.theorems.arithmetic import up
from errbound.theorems.checks import MOST_ROWS
from errbound.theorems.statement import Theorem

SAUER_SHELAH = Theorem(
    id="sauer-shelah/1",
    name="Sauer-Shelah lemma",
    statement="Growth(n) <= C(n, 0) + ... + C(n, d), which is at most n^d + 1, and at most (en/d)^d if n >= d >= 1",
    conditions=("there are two labels", "the class has VC dimension at most d"),
    side="one-sided",
    source="Sauer (1972); Shelah (1972)",
)

_MOST_EXACT_BITS = 200_000
# Near d = n / 2 the continued fraction takes about n^(1/3) steps.
_MOST_POINTS_SUMMED = 10**10

TREE_GROWTH = Theorem(
    id="tree-growth/1",
    name="Growth of decision trees",
    statement="Growth(n) <= Catalan(L - 1) (2dn)^(L - 1) K^L for trees with L leaves, d columns and K labels",
    conditions=("each test compares one column with a threshold, and sends missing cells to one side",),
    side="one-sided",
    source="A count of shapes, tests and leaf labels",
)

TREE_PARTITIONS = Theorem(
    id="tree-partitions/1",
    name="Growth of decision trees with no missing cells",
    statement="for trees with at most L leaves on d features, Growth_L(n) <= 2 + the sum, over a <= b with a + b = L "
    "and over j from a to n - b, of min(2d, C(n, j)) (Growth_a(j) Growth_b(n - j) - 2), halved where a = b; and "
    "Growth_L(n) <= Catalan(L - 1) d^(L - 1) C(n + L - 1, L - 1) 2^L",
    conditions=("there are two labels", "each test compares one feature with a threshold", "no cell is missing"),
    side="one-sided",
    source="Leboeuf, LeBlanc and Marchand (2020), Decision trees as partitioning machines to characterize their "
    "generalization properties, summed over the shapes; a count of shapes, features, leaf sizes and labels",
)

FORMULA_DIMENSION = Theorem(
    id="formula-dimension/1",
    name="VC dimension of a formula",
    statement="the sets where f + g > 0, for a fixed f and any g in a space of functions of dimension D, have VC "
    "dimension exactly D",
    conditions=("the formula is affine in its parameters",),
    side="two-sided",
    source="Dudley (1978), Central limit theorems for empirical measures; Wenocur and Dudley (1981), Some special "
    "Vapnik-Chervonenkis classes",
)

LINEAR_GROWTH = Theorem(
    id="linear-growth/1",
    name="Growth of linear classifiers",
    statement="with K labels and D weights for each, at most G^(K (K - 1) / 2) patterns of errors occur on n labelled "
    "points, where G is 2 Phi(n - 1, D - 1) if one weight is an intercept and Phi(n, D) if not, and Phi(n, D) is "
    "C(n, 0) + ... + C(n, D); if the highest score wins, at most Phi((K - 1) n, (K - 1) D) occur",
    conditions=("the label follows from one half-space for each pair of labels", "arithmetic is exact"),
    side="one-sided",
    source="Cover's count of half-spaces and the Sauer-Shelah lemma, applied to each comparison of two labels",
)


def _log_sum(n: int, d: int) -> float:
    log_all = up(n * math.log(2))
    if d >= n or (n > _MOST_POINTS_SUMMED and 2 * d >= n):
        return log_all
    if n > _MOST_POINTS_SUMMED:
        # A geometric series bounds the terms before the last, and overstates the log by less than 1e-9 of itself.
        return min(log_all, up(log_choose_upper(n, d) + math.log1p(d / (n - 2 * d + 1))))
    if 2 * d + 1 >= n:
        return up(n * math.log(2) + binomial_log_cdf_upper(d, n, 0.5))
    # The sum is its last term times a ratio that the binomial tail's continued fraction gives without cancellation.
    return up(log_choose_upper(n, d) + math.log(0.5 * (n - d) / tail_slope(float(d), float(n), 0.5, 0.5)) + 1e-12)


def log_growth_upper(*, n_points: int, vc_dim: int, form: Literal["sum", "exponential", "polynomial"] = "sum") -> float:
    """Bound the log of the number of ways in which a class of two-label models can label n points.

    The theorem is sauer-shelah/1. Unlike `growth_upper`, this works for counts too large to write out.

    Parameters
    ----------
    n_points : int
        The number n of points.
    vc_dim : int
        An upper bound d on the VC dimension: the most points that the class can label in every possible way.
    form : {"sum", "exponential", "polynomial"}, default="sum"
        "sum" is C(n, 0) + ... + C(n, d), the tightest. "exponential" is (en/d)^d, or 2^n where n < d. "polynomial" is
        n^d + 1.

    Returns
    -------
    float
        The natural log of the bound. Rounded up.

    Examples
    --------
    >>> import math
    >>> from errbound.theorems import log_growth_upper
    >>> round(math.exp(log_growth_upper(n_points=4, vc_dim=3)), 6)
    15.0
    """
    n = checked_count(n_points, "n_points", most=MOST_ROWS**2)
    d = checked_count(vc_dim, "vc_dim", most=MOST_ROWS)
    if form not in (forms := ("sum", "exponential", "polynomial")):
        raise InputError(f"There is no form {form!r}. {suggestion(str(form), forms)}")
    if n == 0 or d == 0:
        return 0.0
    if form == "polynomial":
        log_power = d * math.log(n)
        return up(log_power + math.log1p(math.exp(-log_power)))
    if form == "exponential" and n >= d:
        return up(d * (1 + math.log(n / d)))
    return _log_sum(n, d)


def growth_upper(*, n_points: int, vc_dim: int) -> int:
    """Bound the number of ways in which a class of two-label models can label n points.

    The theorem is sauer-shelah/1. A count of over 200,000 bits is refused: use `log_growth_upper`.

    Parameters
    ----------
    n_points : int
        The number n of points.
    vc_dim : int
        An upper bound d on the VC dimension: the most points that the class can label in every possible way.

    Returns
    -------
    int
        C(n, 0) + ... + C(n, d), exactly.

    Examples
    --------
    >>> from errbound.theorems import growth_upper
    >>> growth_upper(n_points=10, vc_dim=2)
    56
    """
    if log_growth_upper(n_points=n_points, vc_dim=vc_dim) > _MOST_EXACT_BITS * math.log(2):
        raise InputError(f"That sum has more than {_MOST_EXACT_BITS:,} bits. Use log_growth_upper.")
    n = int(n_points)
    total = term = 1
    for size in range(min(int(vc_dim), n)):
        term = term * (n - size) // (size + 1)
        total += term
    return total


def log_label_choices(n_points: int, n_places: int) -> float:
    """The log of the ways to label each place, as errors on n points can tell: by one of theirs, or any other."""
    return up(n_places * math.log(n_points + 1))


def log_tree_growth(n_points: int, *, n_leaves: int, n_columns: int, n_labels: int) -> float:
    """Bound ln Growth(n) by `TREE_GROWTH`. Rounded up.

    One column splits n points in at most n + 1 ways if no cell is missing. Otherwise at most n - 1 cells are present,
    which gives n places for the threshold and two routes for the rest. Both are at most 2n.

    >>> round(math.exp(log_tree_growth(5, n_leaves=3, n_columns=1, n_labels=2)))
    1600
    """
    n_tests = n_leaves - 1
    log_shapes = log_choose_upper(2 * n_tests, n_tests) - math.log(n_leaves)
    return up(log_shapes + n_tests * math.log(2 * n_columns * n_points) + n_leaves * math.log(n_labels))


def whole_tree_growth(n_points: int, *, n_leaves: int, n_columns: int) -> int:
    """The closed form of `TREE_PARTITIONS`. Given the shape and the features, the leaves' sizes fix every cut.

    >>> whole_tree_growth(5, n_leaves=3, n_columns=1)
    336
    """
    n_tests = n_leaves - 1
    n_shapes = math.comb(2 * n_tests, n_tests) // n_leaves
    return int(n_shapes * n_columns**n_tests * math.comb(n_points + n_tests, n_tests)) << n_leaves


def log_whole_tree_growth(n_points: int, *, n_leaves: int, n_columns: int) -> float:
    """The log of `whole_tree_growth`, rounded up."""
    n_tests = n_leaves - 1
    log_shapes = log_choose_upper(2 * n_tests, n_tests) - math.log(n_leaves)
    log_sizes = log_choose_upper(n_points + n_tests, n_tests)
    return up(log_shapes + n_tests * math.log(n_columns) + log_sizes + n_leaves * math.log(2))


def log_linear_growth(n_points: int, *, n_weights: int, has_intercept: bool, n_labels: int, by_vote: bool) -> float:
    """Bound the log of the number of patterns of errors by `LINEAR_GROWTH`. Rounded up.

    Without an intercept, points on the boundary can give more patterns than Cover's count. When the highest score
    wins, a point is right if its label beats K - 1 rivals, and each comparison is a half-space through the origin in
    the (K - 1) D differences between the labels' weights.

    >>> round(math.exp(log_linear_growth(4, n_weights=3, has_intercept=True, n_labels=2, by_vote=False)))
    14
    """
    if has_intercept:
        log_one = math.log(2) + log_growth_upper(n_points=n_points - 1, vc_dim=n_weights - 1)
    else:
        log_one = log_growth_upper(n_points=n_points, vc_dim=n_weights)
    log_pairs = up(math.comb(n_labels, 2) * log_one)
    if by_vote:
        return log_pairs
    n_rivals = n_labels - 1
    return min(log_pairs, log_growth_upper(n_points=n_rivals * n_points, vc_dim=n_rivals * n_weights))
