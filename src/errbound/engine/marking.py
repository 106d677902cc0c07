"""What one prediction counts for under each metric. Every count, estimate and comparison is marked here."""

from fractions import Fraction
from functools import reduce
from operator import or_

import polars as pl

from errbound.claims.costs import COST_UNITS, Costs
from errbound.claims.metrics import COST, UNDECIDED, Loss, Outcome
from errbound.engine.true_labels import TrueLabels
from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.words import loosest_key


class Marking:
    """The true labels, the costs in their usual spellings, and the label that means "not decided"."""

    def __init__(self, labels: TrueLabels, costs: Costs | None = None, abstain: str | None = None) -> None:
        if abstain is not None and costs and any(price.prediction == abstain for price in costs.prices):
            raise InputError(
                f"{quoted(abstain)} can have no cost: the mean cost is among the decided rows. To limit how many are "
                "left undecided, require coverage, as in 'coverage>=80%'."
            )
        self.labels, self.costs, self.abstain = labels, costs and costs.about(labels.find), abstain
        if abstain is not None and loosest_key(abstain) in map(loosest_key, labels.classes):
            raise InputError(
                f'--abstain names the label that means "not decided", but {quoted(abstain)} is a true label in column '
                f"{quoted(labels.column)}. Choose another word."
            )

    def scale(self, loss: Loss) -> tuple[int, int | Fraction]:
        """How many of the units in which `marks` are given make a loss of 1, and the largest loss."""
        return (COST_UNITS, self.costs.largest) if self.costs and loss == COST else (1, 1)

    def are_doubtful(self, pred: pl.Series) -> pl.Series:
        return ~(self.labels.are_known(pred) | self._are_undecided(pred))

    def marks(
        self, truth: pl.Series, pred: pl.Series, loss: Loss, label: str | None, *, is_lenient: bool = False
    ) -> tuple[pl.Series, pl.Series]:
        """Which rows count, and each one's loss. Doubt is against the model or, if lenient, for it."""
        if not loss.needs_labels:
            is_given = pred.eq_missing(label) if loss.measure == "flagged" else pred.ne_missing(label)
            is_unsure = pred.is_null() if self.labels.are_open_ended else self.are_doubtful(pred)
            amounts = is_given & ~is_unsure if is_lenient else is_given | is_unsure
            return pred.is_null() | True, amounts.cast(pl.Int64)
        is_undecided = self._are_undecided(pred)
        if is_lenient:
            pred = pred.zip_with(self.labels.are_sure(pred) | is_undecided, truth)
        is_doubtful = self.are_doubtful(pred)
        if loss == UNDECIDED:
            return truth.is_not_null(), (is_undecided | (is_doubtful & (not is_lenient))).cast(pl.Int64)
        if loss == COST:
            return ~is_undecided, self._costs(truth, pred.zip_with(~is_doubtful, truth.clear(len(truth))), is_lenient)
        if loss.about == "all rows":
            is_positive, is_flagged = truth.is_not_null(), pred.eq_missing(truth)
        else:
            is_positive = truth == label
            is_flagged = pred.eq_missing(label) | (is_doubtful & ~is_positive & (not is_lenient))
        outcomes = {
            Outcome.HIT: is_positive & is_flagged,
            Outcome.MISS: is_positive & ~is_flagged,
            Outcome.FALSE_ALARM: ~is_positive & is_flagged,
            Outcome.REJECTION: ~is_positive & ~is_flagged,
        }
        is_counted, is_wrong = (reduce(or_, map(outcomes.__getitem__, part)) for part in (loss.counted, loss.wrong))
        return is_counted & ~is_undecided, is_wrong.cast(pl.Int64)

    def _are_undecided(self, pred: pl.Series) -> pl.Series:
        return pred.eq_missing(self.abstain) & (self.abstain is not None)

    def _costs(self, truth: pl.Series, pred: pl.Series, is_lenient: bool) -> pl.Series:
        costs = self.costs
        assert costs is not None
        rows = pl.DataFrame({"truth": truth, "pred": pred})
        pairs = rows.unique()
        units = [0 if is_lenient and pair[1] is None else costs.units(*pair) for pair in pairs.iter_rows()]
        priced = pairs.with_columns(units=pl.Series(units, dtype=pl.Int128))
        return rows.join(priced, on=rows.columns, how="left", nulls_equal=True, maintain_order="left")["units"]
