"""Gaps and ratios between subgroups, and shares of pooled rows where groups are the draws."""

from errbound.theorems.means import GAFFKE
from errbound.theorems.statement import MODEL_FIXED, ROWS_FIXED, Theorem

_WITHIN = "within each subgroup, the draws are independent and like future ones"

EXACT_GAP = Theorem(
    id="exact-gap/1",
    name="Gap or ratio between subgroups, exact unconditional test",
    statement="r p1 - p2 < g for every ordered pair of subgroups, if for each pair the chance of counts so favourable "
    "is at most 0.96 delta at all rates that break the claim and lie within exact limits at delta / 100. A gap has "
    "r = 1, and a ratio g = 0. The pairs do not share delta",
    conditions=(_WITHIN, MODEL_FIXED, ROWS_FIXED),
    side="one-sided",
    source="Berger and Boos (1994), P values maximized over a confidence set for the nuisance parameter; Berger "
    "(1982), Multiparameter hypothesis testing and acceptance sampling; derived in docs/derivations.md",
)

GAP_OF_BOUNDS = Theorem(
    id="gap-of-bounds/1",
    name="Gap or ratio between subgroups, from two bounds",
    statement="the gap is at most the largest difference, and the ratio at least the least quotient, of one subgroup's "
    "upper bound and another's lower bound, each at delta / 2",
    conditions=(_WITHIN, MODEL_FIXED),
    side="one-sided",
    source="A union bound, derived in docs/derivations.md",
)

GROUPED_SHARE = Theorem(
    id="grouped-share/1",
    name="Share of rows, with each group weighted equally",
    statement="E[w / n] / E[c / n] <= q if Gaffke((w - q c) / n, 1 - q, delta) <= 0, where a group has n rows, of "
    "which c count and w of those are wrong",
    conditions=("the groups are independent draws like future groups", MODEL_FIXED),
    side="one-sided",
    source=f"{GAFFKE}; derived in docs/derivations.md",
)
