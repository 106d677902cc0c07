"""Paying for several runs on one set of sealed rows."""

from fractions import Fraction

from errbound.theorems.statement import Theorem

STUDY_RUNS = Theorem(
    id="study-runs/1",
    name="Runs that share delta",
    statement="if run j judges at delta w(j) / 2^c, where the w(j) sum to at most 1 and c counts the earlier runs that "
    "showed counts, after the first such, then the guarantees of all the runs hold at once",
    conditions=(
        "no row that was ever learned from or shown judges",
        "a run that is not shown reveals nothing more of the sealed rows",
        "the counts that a run shows steer at most one choice between two later courses",
    ),
    side="one-sided",
    source="A union bound, derived in docs/derivations.md",
)


def run_weight(number: int, n_planned: int | None, n_showing: int) -> Fraction:
    """Give a run its share of delta, after `n_showing` earlier ones that showed counts.

    >>> [str(run_weight(number, None, 0)) for number in (1, 2, 3)], str(run_weight(3, 4, 2))
    (['3/4', '1/8', '1/24'], '1/8')
    """
    usual = Fraction(3, 4) if number == 1 else Fraction(1, 4 * number * (number - 1))
    return (usual if n_planned is None else Fraction(1, n_planned)) / (1 << max(0, n_showing - 1))
