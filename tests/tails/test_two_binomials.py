"""The exact test of a gap or a ratio: its known values, its size by enumeration, and its twin in `verify`."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom, norm

from errbound.tails.two_binomials import DifferenceTest
from errbound.verification.gap_tail import difference_is_shown

LEVEL = math.log(0.05)


@pytest.mark.parametrize(
    ("first", "second", "upper", "bonferroni"),
    [
        ((40, 50), (40, 50), 0.1389, 0.236882),
        ((160, 200), (150, 200), 0.1208, 0.169069),
        ((150, 200), (160, 200), 0.0208, 0.07062),
        ((5, 300), (0, 200), 0.036, 0.038464),
    ],
)
def test_known_gaps(first, second, upper, bonferroni):
    assert upper - 1e-4 < DifferenceTest(first, second, LEVEL).gap_upper() <= upper < bonferroni


def test_a_known_ratio():
    assert 0.832 <= DifferenceTest((150, 300), (98, 200), LEVEL, 0.8).ratio_lower() < 0.8321


def size(passes, sizes, firsts, seconds):
    """The most chance of a pass at these pairs of rates."""
    one, two = (
        binom.pmf(np.arange(n + 1), n, rates[:, None]) for n, rates in zip(sizes, (firsts, seconds), strict=True)
    )
    return np.einsum("pi,ij,pj->p", one, passes.astype(float), two).max()


def every_outcome(sizes, function):
    outcomes = product(*(range(n + 1) for n in sizes))
    return np.reshape([function((i, sizes[0]), (j, sizes[1])) for i, j in outcomes], np.add(sizes, 1))


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(10, 10), (22, 7), (6, 25)])
def test_the_bound_on_a_gap_covers_exactly_and_the_normal_one_does_not(sizes):
    def normal(first, second):
        a, b = first[0] / first[1], second[0] / second[1]
        return a - b + norm.isf(0.05) * math.sqrt(a * (1 - a) / first[1] + b * (1 - b) / second[1])

    def worst(uppers):
        by_gap = ((gap, np.linspace(max(0, -gap), min(1, 1 - gap), 200)) for gap in np.unique(uppers[abs(uppers) < 1]))
        return max(size(uppers <= gap, sizes, (rates + gap).clip(0, 1), rates) for gap, rates in by_gap)

    assert 0.04 < worst(every_outcome(sizes, lambda *counts: DifferenceTest(*counts, LEVEL).gap_upper())) <= 0.05
    assert worst(every_outcome(sizes, normal)) > 0.2


@pytest.mark.slow
def test_the_four_fifths_rule_is_seldom_passed_or_refuted_wrongly():
    sizes, rates = (24, 18), np.linspace(0, 1, 500)
    passes = every_outcome(sizes, lambda *counts: DifferenceTest(*counts, LEVEL, 0.8).ratio_lower(0.8) >= 0.8)
    assert 0.03 < size(passes, sizes, rates, 0.8 * rates) <= 0.05
    refutes = every_outcome(sizes, lambda *counts: DifferenceTest(*counts, LEVEL, 1.25).ratio_upper() <= 0.8)
    assert 0.03 < size(refutes, sizes, 0.8 * rates, rates) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_verify_confirms_each_bound_and_none_that_is_tighter(seed):
    generator = np.random.default_rng(seed)
    first, second = ((int(generator.integers(n + 1)), int(n)) for n in 10 ** generator.uniform(0.7, 4.5, 2))
    level = LEVEL * generator.choice([1, 3, 30])
    gap, ratio = (
        DifferenceTest(first, second, level).gap_upper(),
        DifferenceTest(first, second, level, 0.8).ratio_lower(),
    )
    assert gap == 1 or difference_is_shown(first, second, 1, 1, gap, level)
    assert not difference_is_shown(first, second, 1, 1, gap - 1e-5, level)
    assert ratio == 0 or difference_is_shown(first, second, 0.8, ratio, 0, level)
    assert ratio == 1 or not difference_is_shown(first, second, 0.8, ratio + 1e-5, 0, level)
