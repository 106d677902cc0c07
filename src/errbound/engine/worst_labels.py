"""Rates in which each row that has no label takes the label that is worst for that rate."""

from functools import cache

import numpy as np
import polars as pl

from errbound.claims.metrics import COST, MISORDERED, Loss
from errbound.claims.questions import Rates
from errbound.engine.tally import Tally
from errbound.errors import InputError


class WorstLabels(Tally):
    """A `Tally` with its `unlabelled` counts, which have the same columns. Whatever passes on it would on any labels.

    Each rate is as high as labels could make it. No one labelling need do that to all, so nothing may be refuted on it.
    """

    def __init__(self, labelled: Tally, unlabelled: pl.DataFrame) -> None:
        whole = pl.concat([labelled.counts, unlabelled.select(labelled.counts.columns)])
        super().__init__(labelled.counts, labelled.candidates, labelled.marking, 0, whole=whole)
        self._unlabelled, self._filled = whole[labelled.counts.height :], cache(self._fill)

    def rates(self, loss: Loss, label: str | None, *, by_subgroup: bool = False, only: int | None = None) -> Rates:
        if loss == MISORDERED:
            raise InputError("The AUC has no bound over rows that lack a label.")
        return self._filled(loss, label).rates(loss, label, by_subgroup=by_subgroup, only=only)

    def _fill(self, loss: Loss, label: str | None) -> Tally:
        assert self.marking is not None
        rows, classes = self._unlabelled, list(self.classes)
        # Only costs tell the other classes apart. No label has a space at its end, so the last is one that is new.
        truths = pl.Series("truth", classes if loss == COST else [label or classes[0], "another "])
        harms = []
        for truth in truths:
            cells = pl.repeat(truth, rows.height, eager=True)
            is_counted, amounts = self.marking.marks(cells, rows["pred"], loss, label)
            # A row that is wrong does harm, and one that is right does good unless it is left uncounted.
            harms.append(is_counted.to_numpy() * (amounts.cast(pl.Float64).to_numpy() - 0.5))
        counts = pl.concat([self.counts, rows.with_columns(truths.gather(np.argmax(harms, axis=0)))])
        return Tally(counts, self.candidates, self.marking, 0)
