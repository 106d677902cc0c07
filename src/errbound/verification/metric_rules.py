"""What each metric means, written out afresh so that `verify` does not take it from the code that it checks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from errbound.support.arrays import Mask


@dataclass(frozen=True)
class Rule:
    """How to count a metric's losses, and how their mean gives the metric, or one minus it.

    For a metric of one class against the rest, `marks` takes the rows that are of the class and those that are flagged
    as it. It gives the rows that count, and which of those are wrong. `from_share` must rise, and `to_share` undo it.
    """

    marks: Callable[[Mask, Mask], tuple[Mask, Mask]] | Literal["error", "cost", "undecided", "pairs", "flagged", "not"]
    is_over_classes: bool = False
    from_share: Callable[[Fraction], Fraction] = Fraction
    to_share: Callable[[Fraction], Fraction] = Fraction

    @property
    def is_the_share(self) -> bool:
        return self.from_share is Fraction

    @property
    def outcomes(self) -> tuple[Mask, Mask]:
        """Of a hit, a miss, a false alarm and a right rejection, which count and which are wrong."""
        own, flagged = np.array([[True, True, False, False], [True, False, True, False]])
        return self.marks(own, flagged) if callable(self.marks) else (own | True, own != flagged)

    @property
    def counts_by_flag(self) -> bool:
        """Whether the model has a say in which rows count."""
        return bool((self.outcomes[0][::2] != self.outcomes[0][1::2]).any())


_MISSED = Rule(lambda own, flagged: (own, ~flagged))
_F1 = Rule(
    lambda own, flagged: (own | flagged, own != flagged),
    from_share=lambda share: share / (2 - share),
    to_share=lambda value: 2 * value / (1 + value),
)

# A gap or a ratio goes by the rule of its own metric.
RULES = {
    name: rule
    for names, rule in {
        ("error", "accuracy", "loss", "score", "graded_loss"): Rule("error"),
        ("inside", "outside", "mae", "rmse"): Rule("error"),
        ("recall", "fnr"): _MISSED,
        ("balanced_accuracy", "balanced_error"): replace(_MISSED, is_over_classes=True),
        ("specificity", "fpr"): Rule(lambda own, flagged: (~own, flagged)),
        ("precision", "fdr"): Rule(lambda own, flagged: (flagged, ~own)),
        ("npv", "false_omission_rate"): Rule(lambda own, flagged: (~flagged, own)),
        ("f1",): _F1,
        ("macro_f1",): replace(_F1, is_over_classes=True),
        ("auc",): Rule("pairs"),
        ("cost",): Rule("cost"),
        ("coverage",): Rule("undecided"),
        ("flagged",): Rule("flagged"),
        ("flagged_floor",): Rule("not"),
    }.items()
    for name in names
}
