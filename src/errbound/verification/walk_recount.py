"""Recounting every step of a saved walk from the table, by the rules of `metric_rules`."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.claims.metrics import base_name
from errbound.models.decision import Decision, Margin, Ruler
from errbound.storage.fitted_model import FittedModel
from errbound.storage.provenance import Walk
from errbound.support.arrays import Mask
from errbound.tables.rows import Rows
from errbound.tables.sample import MarkedBatch
from errbound.tables.split import position_keys
from errbound.tables.table import Table
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys
from errbound.verification.claim_tails import Draws, draws_of
from errbound.verification.labels import class_keys, label_key
from errbound.verification.metric_rules import RULES

_COST_UNITS, _MOST_ROWS_RANKED = 10**9, 250_000
_UNDECIDED, _NO_LABEL = -1, -2


class WalkRecount:
    """Takes the labelled rows a batch at a time. Labels and subgroups go by their keys, and no subgroup by ""."""

    def __init__(self, fitted: FittedModel, walk: Walk) -> None:
        self._record, self._walk, self._n_labels = fitted, walk, len(fitted.schema.labels)
        rulers = [step.decision.ruler for step in walk.steps if step.decision is not None]
        edges = tuple(sorted({edge for ruler in rulers for edge in ruler.edges}))
        self._ruler = Ruler(rulers[0].positive, edges) if rulers else None
        self._keys = [word_key(label, fitted.schema.spelling) for label in fitted.schema.labels]
        self._counts: list[pl.DataFrame] = []
        self._ranked: list[pl.DataFrame] = []

    def add(self, table: Table, rows: Rows, is_judged: Mask, batch: MarkedBatch) -> None:
        fitted, ruler, spelling = self._record, self._ruler, self._record.schema.spelling
        found = pl.DataFrame({"truth": as_keys(table.column(fitted.schema.target.name), spelling)}).with_columns(
            by=pl.lit("") if fitted.data.by is None else as_keys(table.column(fitted.data.by), spelling).fill_null(""),
            group=0 if batch.draws is None else batch.draws,
            is_judged=is_judged,
            is_unreadable=(is_unreadable := rows.are_unreadable(fitted.model.columns)),
            reading=fitted.model.predict(rows) if ruler is None else fitted.model.decide(rows, ruler, self._n_labels),
        )
        self._counts.append(found.group_by(pl.all()).len("n"))
        if ruler is not None and any(claim.metric == "auc" for claim in fitted.certificate.claims):
            keys = position_keys(fitted.split.ordering_seed, batch.start + np.arange(table.n_rows))
            leads = np.where(is_unreadable, np.nan, ruler.leads(fitted.model.scores(rows, self._n_labels))[0])
            ranked = pl.concat([*self._ranked, found.with_columns(key=keys, lead=leads).filter(is_judged)]).sort("key")
            self._ranked = [ranked.filter(pl.int_range(pl.len()).over("truth") < _MOST_ROWS_RANKED)]

    def agrees(self) -> bool:
        fitted, counts = self._record, pl.concat(self._counts)
        claims, present = fitted.certificate.claims, set(counts["by"])
        subgroups: list[list[str | None]] = [
            [each.subgroup for each in claim.between] or [claim.subgroup] for claim in claims
        ]
        names = {name: self._subgroup_key(name, present) for own in subgroups for name in own if name is not None}
        spans = fitted.data.group is not None and counts.select("group", "by").n_unique() > counts["group"].n_unique()
        if sorted(names.values()) != sorted(present if fitted.data.by else ()) or spans != self._walk.leaves_one_out:
            return False
        counts = counts.filter("is_judged")
        classes = sorted(class_keys(fitted))
        truth, by = counts["truth"].cast(pl.Enum(classes)).to_physical().to_numpy(), counts["by"]
        for step in self._walk.steps:
            predicted = np.array([*map(classes.index, self._keys), _UNDECIDED])[
                self._labels(step.decision, counts["reading"].to_numpy())
            ]
            predicted[counts["is_unreadable"].to_numpy()] = _NO_LABEL
            for claim, own, rates in zip(claims, subgroups, step.rates, strict=True):
                metric, saved = base_name(claim.metric), list(map(draws_of, rates))
                masks = [np.ones(len(by), np.bool_) if name is None else (by == names[name]).to_numpy() for name in own]
                labels = [classes.index(str(label_key(fitted, claim.label)))] if claim.label else range(len(rates))
                if claim.between:
                    found = [
                        self._draws(
                            counts, metric, is_in, *self._marks(metric, truth, predicted, labels[0], classes, lenient)
                        )
                        for lenient in (False, True)
                        for is_in in masks
                    ]
                else:
                    # The classes are saved in the order of their spellings, which need not be that of their keys.
                    saved, found = (
                        sorted(saved),
                        sorted(
                            self._blocks(names.get(claim.subgroup or ""))
                            if metric == "auc"
                            else self._draws(
                                counts, metric, masks[0], *self._marks(metric, truth, predicted, label, classes)
                            )
                            for label in labels
                        ),
                    )
                if found != saved:
                    return False
        return True

    def _subgroup_key(self, name: str, present: set[str]) -> str:
        key = word_key(name, self._record.schema.spelling)
        return "" if key not in present and re.fullmatch(r"\(+empty\)+", name) else key

    def _labels(self, decision: Decision | None, readings: NDArray[Any]) -> NDArray[Any]:
        """Places among the schema's labels, with the one after them for a row that is not decided."""
        levels, best = np.divmod(readings, self._n_labels)
        if decision is None or self._ruler is None:
            return np.asarray(best)
        reached = [levels > self._ruler.edges.index(edge) for edge in decision.ruler.edges]
        if isinstance(decision, Margin):
            return np.where(reached[0], best, self._n_labels)
        return np.where(reached[-1], decision.positive, np.where(reached[0], self._n_labels, best))

    def _marks(
        self,
        metric: str,
        truth: NDArray[Any],
        predicted: NDArray[Any],
        label: int,
        classes: Sequence[str],
        is_lenient: bool = False,
    ) -> tuple[Mask, Mask, NDArray[Any], int]:
        """Say which rows are in play and which of those count, with their losses and how many units make 1."""
        # A row with no label is not covered, and is otherwise as wrong as any label could make it, or else as right.
        marks, has_none, every = RULES[metric].marks, predicted == _NO_LABEL, np.ones(len(truth), np.bool_)
        if marks in ("flagged", "not"):
            return every, every, np.where(has_none, not is_lenient, (predicted == label) == (marks == "flagged")), 1
        if is_lenient:
            predicted, has_none = np.where(has_none, truth, predicted), ~every
        is_decided = predicted != _UNDECIDED
        if marks == "undecided":
            return every, every, predicted < 0, 1
        if marks == "error":
            return is_decided, every, predicted != truth, 1
        if marks == "cost":
            costs = self._costs(classes)
            return is_decided, every, np.where(has_none, costs.max(axis=1)[truth], costs[truth, predicted]), _COST_UNITS
        assert callable(marks)
        return is_decided, *marks(truth == label, np.where(has_none, truth != label, predicted == label)), 1

    def _costs(self, classes: Sequence[str]) -> NDArray[Any]:
        costs = np.full((len(classes), len(classes)), _COST_UNITS, dtype=object)
        for price in sorted(self._record.settings.asked.costs, key=lambda price: price.prediction is not None):
            rows, columns = (
                [word in (None, each) for each in classes]
                for word in (label_key(self._record, price.truth), label_key(self._record, price.prediction))
            )
            costs[np.ix_(rows, columns)] = round(Fraction(price.cost) * _COST_UNITS)
        np.fill_diagonal(costs, 0)
        return costs

    def _draws(
        self,
        counts: pl.DataFrame,
        metric: str,
        is_in: Mask,
        in_play: Mask,
        is_counted: Mask,
        losses: NDArray[Any],
        unit: int,
    ) -> Draws:
        is_grouped, found = self._record.data.group is not None, Counter[tuple[Fraction, Fraction]]()
        # Where the model has a say in which rows count, a group's weight is spread over the others too.
        is_kept = is_in & in_play & (is_counted | (is_grouped and RULES[metric].counts_by_flag))
        loss, n = pl.Series((losses * is_counted).astype(np.int64)).cast(pl.Int128), pl.col("n")
        rows = counts.select("group", "n", loss=loss, counted=pl.Series(is_counted)).filter(is_kept)
        if is_grouped:
            sums = rows.group_by("group").agg((pl.col("loss") * n).sum(), (pl.col("counted") * n).sum(), size=n.sum())
            draws = sums.filter(pl.col("counted") > 0).group_by("loss", "counted", "size").len()
        else:
            draws = rows.group_by("loss").agg(counted=pl.lit(1), size=pl.lit(1), n_draws=n.sum())
        for amount, counted, size, n_draws in draws.iter_rows():
            found[Fraction(amount, size * unit), Fraction(counted, size)] += n_draws
        return sorted((*kind, n_draws) for kind, n_draws in found.items())

    def _blocks(self, subgroup: str | None) -> Draws:
        """Each row of the smaller class against every so-manyth of the larger, in the order of their keys."""
        if not self._ranked or self._ruler is None:
            return []
        rows = self._ranked[0] if subgroup is None else self._ranked[0].filter(by=subgroup)
        is_positive, leads = (
            (rows["truth"] == self._keys[self._ruler.positive or 0]).to_numpy(),
            rows["lead"].to_numpy(),
        )
        positives = np.nan_to_num(leads[is_positive], nan=-np.inf)
        negatives = np.nan_to_num(leads[~is_positive], nan=np.inf)
        n_blocks, found = min(len(positives), len(negatives)), Counter[Fraction]()
        for block in range(n_blocks):
            high, low = positives[block::n_blocks], negatives[block::n_blocks]
            n_right, n_tied, n_pairs = int((high > low).sum()), int((high == low).sum()), max(len(high), len(low))
            found[1 - Fraction(2 * n_right + n_tied, 2 * n_pairs)] += 1
        return [(loss, Fraction(1), n) for loss, n in sorted(found.items())]
