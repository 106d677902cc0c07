"""Claims about scores and decisions: choosing a threshold, the AUC, and labels from a cheap judge."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from errbound.theorems.arithmetic import down, float_down
from errbound.theorems.means import GAFFKE
from errbound.theorems.statement import INDEPENDENT_ROWS, MODEL_FIXED, ROWS_FIXED, Theorem

JUDGE_FIXED = "the judge was fixed without the trusted labels, and not tuned on them"
TRUSTED_AT_RANDOM = "the rows with a trusted label were chosen at random"

FALLBACK_WALK = Theorem(
    id="fallback-walk/1",
    name="Learn then Test, by the fallback procedure",
    statement="test the candidates of each path in order, each at its share of delta, plus the level of the one "
    "before if that passed; then every candidate that passes meets every requirement. A candidate passes if each "
    "requirement is confirmed at its level",
    conditions=("the paths, and shares that sum to at most 1, were fixed without the judging rows",),
    side="one-sided",
    source="Wiens (2003), A fixed sequence Bonferroni procedure for testing multiple endpoints; Angelopoulos, Bates, "
    "Candes, Jordan and Lei (2021), Learn then Test",
)

MONOTONE_THRESHOLD = Theorem(
    id="monotone-threshold/1",
    name="Threshold for a monotone requirement",
    statement="if the requirements only get harder to meet as the threshold moves one way, every threshold that "
    "confirms them at delta meets them, so choosing one costs nothing. Requirements that pull both ways take "
    "delta/2 each",
    conditions=("the scoring model was fixed before the rows were seen",),
    side="one-sided",
    source="Tong, Feng and Li (2018), Neyman-Pearson classification algorithms and NP receiver operating "
    "characteristics",
)

AUC_BLOCKS = Theorem(
    id="auc-blocks/1",
    name="AUC, from independent blocks",
    statement="1 - true AUC <= Gaffke(x, 1, delta), where each row of the smaller class has a random block of the "
    "larger to itself, and x are the shares of the blocks that are ranked wrongly, with a tie as a half",
    conditions=("within each class, the rows are independent draws like future ones", MODEL_FIXED, ROWS_FIXED),
    side="one-sided",
    source=f"{GAFFKE}; derived in docs/derivations.md",
)

CHEAP_JUDGE = Theorem(
    id="cheap-judge/1",
    name="Error from a cheap judge and a few trusted labels",
    statement="true error <= the smaller of BinInv(k, n, 0.2 delta) and BinInv(J, N, 0.08 delta) + "
    "Gaffke(y - j, 1, 0.72 delta), where the model differs from the judge on J of N rows and from the trusted "
    "label on k "
    "of n, and j and y mark those differences on the trusted rows",
    conditions=(INDEPENDENT_ROWS, MODEL_FIXED, JUDGE_FIXED, TRUSTED_AT_RANDOM, ROWS_FIXED),
    side="one-sided",
    source=f"{GAFFKE}; with a union bound",
)

GRADED_JUDGE = Theorem(
    id="graded-judge/1",
    name="Mean loss from a graded judge and a few trusted grades",
    statement="true mean loss <= the smaller of Gaffke(y, 1, 0.2 delta) and Gaffke(j, 1, 0.08 delta) + "
    "Gaffke(y - j, 1, 0.72 delta), where j is the judge's loss on every row and y the trusted one on some, from 0 to 1",
    conditions=CHEAP_JUDGE.conditions,
    side="one-sided",
    source=CHEAP_JUDGE.source,
)


def log_down(share: Fraction) -> float:
    """The `log_share` of a part of delta. Rounded down."""
    return min(0.0, down(math.log(float_down(share))))


# The parts of delta in `CHEAP_JUDGE`: for the trusted rows alone, the judge's rate, and its correction.
JUDGE_LOG_SHARES = tuple(log_down(Fraction(part, 100)) for part in (20, 8, 72))


def walk(weights: Sequence[float], passes: Callable[[int, float], bool]) -> Iterator[tuple[int, float]]:
    """The place of each candidate that passes on one path of `FALLBACK_WALK`, and the log of its share of delta.

    >>> [(place, round(math.exp(share), 3)) for place, share in walk([0.5, 0, 0, 0.25], lambda place, _: place != 2)]
    [(0, 0.5), (1, 0.5), (3, 0.25)]
    """
    share = Fraction(0)
    for place, weight in enumerate(weights):
        share += Fraction(weight)
        if share and passes(place, log_share := log_down(share)):
            yield place, log_share
        else:
            share = Fraction(0)
