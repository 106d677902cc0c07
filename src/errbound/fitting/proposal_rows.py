"""The only way by which the code that builds a prior gets rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.breaches.identifiers import identifiers_in, left_out_text
from errbound.errors import InputError
from errbound.models.condition import Cell
from errbound.models.decision import Decision
from errbound.models.families import Model
from errbound.models.intervals import IntervalModel
from errbound.models.typical import Typical, stand_ins_for
from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.support.text import quoted
from errbound.tables.rows import Rows, parse_labels, parse_rows
from errbound.tables.sample import MOST_TRAINING_ROWS, Sample
from errbound.tables.schema import Orders, Schema, infer_schema, with_specials
from errbound.tables.specials import Specials
from errbound.tables.word_keys import Spelling
from errbound.tables.words import as_words


@dataclass(frozen=True)
class ParsedSample:
    """A sample as a schema reads it. `draws` numbers each row's draw from 0, and `by` has its subgroup's word."""

    schema: Schema
    rows: Rows
    labels: Codes
    draws: Positions
    by: pl.Series | None = None
    numbers: Numbers | None = None
    # How far the true numbers' bits may be from what they are read as, for their size.
    rounding: float = 0.0

    @classmethod
    def of(cls, sample: Sample, schema: Schema, by: str | None = None) -> Self:
        words = None if by is None else as_words(sample.table.column(by))
        table, numbers, rounding = sample.table, None, 0.0
        if schema.is_numeric:
            numbers, cells = schema.target.values(table), table.column(schema.target.name)
            if cells.dtype.is_float() and (cells.cast(pl.Float64).to_numpy() != numbers).any():
                rounding = 2.0**-22 if cells.dtype == pl.Float32 else 2.0**-9
        return cls(
            schema, parse_rows(table, schema), parse_labels(table, schema), sample.draws, words, numbers, rounding
        )

    @cached_property
    def weights(self) -> Numbers:
        """The rows of a draw share a weight of 1."""
        return 1 / np.bincount(self.draws)[self.draws]

    @cached_property
    def stand_ins(self) -> dict[str, Cell]:
        return stand_ins_for(self.rows)

    def completed(self, model: Model) -> Model:
        """Where these rows never say what a missing cell means, it takes a typical cell's path."""
        return model.with_stand_ins(self.schema, self.stand_ins)

    def typical(self, model: Model, decision: Decision | None) -> Typical:
        return Typical.of(model, decision, self.rows, self.weights, self.stand_ins, len(self.schema.labels))

    def mistakes(self, model: Model) -> Mask:
        if isinstance(model, IntervalModel) and self.numbers is not None:
            return ~model.intervals(self.rows).hold(self.numbers)
        wrong: Mask = model.predict(self.rows) != self.labels
        return wrong

    def error(self, model: Model) -> float:
        return float(self.weights[self.mistakes(model)].sum() / self.weights.sum())


class ProposalRows:
    """Every draw that is asked for becomes a proposal draw, and so is never judged.

    If the split `is_fixed`, the judging draws are others than the `leading` ones, so all of those may as well be used.
    IDs and dates are left out, but for the columns that the user has `chosen`.
    """

    def __init__(
        self,
        leading: Sample,
        n_draws: int,
        features: Sequence[str],
        target: str,
        spelling: Spelling,
        by: str | None = None,
        orders: Orders | None = None,
        *,
        specials: Specials | None = None,
        is_fixed: bool = False,
        chosen: Collection[str] = (),
        n_table_rows: int = 0,
        is_numeric: bool = False,
    ) -> None:
        self._is_numeric = is_numeric
        self._chosen, self._n_table_rows, self._specials = chosen, n_table_rows, specials or {}
        self._leading, self._roles, self._by = leading, (features, target, spelling, orders), by
        self.n_draws, self.is_fixed = n_draws, is_fixed
        self.most = min(leading.n_draws, n_draws - 1)
        self.n_seen = 0

    def first(self, n_draws: int) -> ParsedSample:
        """That many draws, within what there is, parsed by a schema that was inferred from them alone."""
        n_draws = max(1, min(n_draws, self.most))
        self.n_seen = max(self.n_seen, n_draws)
        sample = self._leading.first(n_draws)
        schema = with_specials(infer_schema(sample.table, *self._roles, is_numeric=self._is_numeric), self._specials)
        sample = thinned(sample)
        return self._without_identifiers(sample, ParsedSample.of(sample, schema, self._by))

    def _without_identifiers(self, sample: Sample, parsed: ParsedSample) -> ParsedSample:
        schema = parsed.schema
        rows = parsed.rows.narrowed(name for name in parsed.rows.columns if name not in self._chosen)
        if not (kinds := identifiers_in(sample, rows, self._n_table_rows)):
            return parsed
        if len(kinds) == len(schema.features):
            raise InputError(
                "No column is left to predict from, since future rows will have new IDs and dates: "
                f"{left_out_text(kinds)}. If one is a measurement or a category, say so, as with --use "
                f"{quoted(next(iter(kinds)))} (use= in Python)."
            )
        features = tuple(amend(each, left_out=kinds.get(each.name)) for each in schema.features)
        rows = parsed.rows.narrowed(name for name in parsed.rows.columns if name not in kinds)
        return replace(parsed, schema=amend(schema, features=features), rows=rows)


def thinned(sample: Sample) -> Sample:
    """Large groups can hold more rows than a search can use. Evenly spaced ones stand for the rest."""
    stride = -(-sample.table.n_rows // MOST_TRAINING_ROWS)
    if stride == 1:
        return sample
    kept = np.flatnonzero((np.arange(len(sample.draws)) - np.searchsorted(sample.draws, sample.draws)) % stride == 0)
    return sample.take(kept)
