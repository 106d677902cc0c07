"""Every theorem by its id, and the order in which bounds for a class are listed."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from errbound.errors import InputError
from errbound.support.text import quoted, suggestion
from errbound.theorems.anytime import ANYTIME_BETTING, ANYTIME_MIXTURE
from errbound.theorems.compression import CAMPI_GARATTI, COMPRESSION
from errbound.theorems.data_dependent import (
    EMPIRICAL_RADEMACHER,
    MAJORITY_VOTE,
    PAC_BAYES_KL,
    PAC_BAYES_PINSKER,
    SAMPLED_RADEMACHER,
)
from errbound.theorems.decisions import AUC_BLOCKS, CHEAP_JUDGE, FALLBACK_WALK, GRADED_JUDGE, MONOTONE_THRESHOLD
from errbound.theorems.finite import CODE_BOUNDS, FINITE_BOUNDS
from errbound.theorems.gaps import EXACT_GAP, GAP_OF_BOUNDS, GROUPED_SHARE
from errbound.theorems.growth import FORMULA_DIMENSION, LINEAR_GROWTH, SAUER_SHELAH, TREE_GROWTH, TREE_PARTITIONS
from errbound.theorems.holdout import BINOMIAL_AVERAGE, HOLDOUT_BINOMIAL, OCCAM_BINOMIAL, OCCAM_KL
from errbound.theorems.hypergeometric import HYPERGEOMETRIC
from errbound.theorems.means import (
    EMPIRICAL_BERNSTEIN,
    HOLDOUT_GAFFKE,
    HOLDOUT_HOEFFDING,
    HOLDOUT_KL,
    OCCAM_GAFFKE,
    PAIRED_GAFFKE,
)
from errbound.theorems.necessary import AGNOSTIC_SIZES, NOISE_FREE
from errbound.theorems.selection import (
    ANYTIME_MIXTURE_LOSS,
    BALANCED_KL,
    CLASS_RATES,
    FEWEST_ERRORS,
    STRUCTURAL_RISK,
    SUBGROUPS_DISCOVERED,
    SUBGROUPS_SEEN,
)
from errbound.theorems.statement import Theorem
from errbound.theorems.studies import STUDY_RUNS
from errbound.theorems.vc import CLOSED_FORMS, CONSISTENT_BOUNDS

VC_BOUNDS = (HYPERGEOMETRIC, *CONSISTENT_BOUNDS, *CLOSED_FORMS)
CLASS_BOUNDS = {bound.theorem.id: bound for bound in (*FINITE_BOUNDS, *CODE_BOUNDS, *VC_BOUNDS)}

TOPICS: Mapping[str, tuple[Theorem, ...]] = {
    "One model on fresh rows": (
        HOLDOUT_BINOMIAL,
        BINOMIAL_AVERAGE,
        HOLDOUT_GAFFKE,
        HOLDOUT_KL,
        HOLDOUT_HOEFFDING,
        EMPIRICAL_BERNSTEIN,
    ),
    "A test set that keeps growing": (ANYTIME_MIXTURE, ANYTIME_MIXTURE_LOSS, ANYTIME_BETTING),
    "Classes and subgroups": (CLASS_RATES, BALANCED_KL, SUBGROUPS_SEEN, SUBGROUPS_DISCOVERED),
    "Gaps and groups": (EXACT_GAP, GAP_OF_BOUNDS, GROUPED_SHARE),
    "Two models on the same rows": (PAIRED_GAFFKE,),
    "Scores, decisions and judges": (MONOTONE_THRESHOLD, FALLBACK_WALK, AUC_BLOCKS, CHEAP_JUDGE, GRADED_JUDGE),
    "Finite and countable classes": (
        *(bound.theorem for bound in FINITE_BOUNDS),
        OCCAM_BINOMIAL,
        OCCAM_GAFFKE,
        OCCAM_KL,
    ),
    "Classes of finite VC dimension": (
        SAUER_SHELAH,
        *(bound.theorem for bound in VC_BOUNDS),
        EMPIRICAL_RADEMACHER,
        SAMPLED_RADEMACHER,
    ),
    "Growth of common models": (LINEAR_GROWTH, TREE_GROWTH, TREE_PARTITIONS, FORMULA_DIMENSION),
    "Choosing a model or a class": (FEWEST_ERRORS, STRUCTURAL_RISK, STUDY_RUNS),
    "Necessary sample sizes": tuple(size.theorem for size in (NOISE_FREE, *AGNOSTIC_SIZES)),
    "Compression": (COMPRESSION, CAMPI_GARATTI),
    "PAC-Bayes": (PAC_BAYES_KL, PAC_BAYES_PINSKER, MAJORITY_VOTE),
}

THEOREMS: Mapping[str, Theorem] = MappingProxyType(
    {theorem.id: theorem for theorems in TOPICS.values() for theorem in theorems}
)

NOTATION = {
    "BinInv": "BinInv(k, n, delta) is the largest p with P(Binomial(n, p) <= k) >= delta",
    "klinv": "klinv(r, c) is the largest p with r ln(r/p) + (1 - r) ln((1 - r)/(1 - p)) <= c",
    "Gaffke": "Gaffke(x, b, delta) is the 1 - delta quantile of a mean of b and the x, with uniformly random weights",
    "Growth": "Growth(n) is the most ways in which the class can label n points",
}


def short_id(theorem_id: str) -> str:
    """An id without its version, as users type it."""
    return theorem_id.partition("/")[0]


def find_theorem(name: str, among: Iterable[str]) -> str:
    """The id, among those that suit the question, that a user means. The version may be left off."""
    ids = {short_id(theorem_id): theorem_id for theorem_id in among}
    name = str(name)
    if name in ids or name in ids.values():
        return ids[short_id(name)]
    if name in THEOREMS or name in map(short_id, THEOREMS):
        raise InputError(f"{name} does not apply to this kind of input. Choose from {', '.join(ids)}.")
    raise InputError(f"There is no theorem {quoted(name)}. {suggestion(name, ids)}")
