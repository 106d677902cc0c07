"""All that is in sight of a test besides the columns that it counts: the table's others, and a model's features."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from errbound.breaches.copies import find_copies, unexplained_copies
from errbound.breaches.search import find_voiding_breaches
from errbound.breaches.survey import Breach, Survey, identifiers_among, surveyed_columns
from errbound.signoff.other_columns import OtherColumns
from errbound.support.arrays import Numbers, Positions
from errbound.tables.frames import plain_table
from errbound.tables.rows import QUARTERS, quarters_of
from errbound.tables.sample import group_numbers
from errbound.tables.words import as_words

_MOST_ROWS, _MOST_CELLS = 100_000, 10_000_000


@dataclass(frozen=True)
class InSight:
    """`breaches` were found before counting. `copies` are the places of rows that repeat another for no reason."""

    others: OtherColumns = field(default_factory=OtherColumns.none)
    breaches: Sequence[Breach] = ()
    copies: Positions = field(default_factory=lambda: np.arange(0))
    features: Collection[str] = ()

    def with_features(
        self,
        X: Any,
        truth: pl.Series,
        groups: pl.Series | None,
        facts: Collection[str],
        used: Collection[str] | None,
        numbers: Numbers | None = None,
    ) -> Self:
        """With what the first rows of `X` show. The model reads the columns in `used`, or else all.

        A `truth` that is `numbers` is looked at by its quarters.
        """
        if (table := plain_table(X)) is None or table.n_rows != len(truth):
            return self
        if numbers is not None:
            truth = pl.Series(truth.name, [*QUARTERS, None]).gather(quarters_of(numbers))
        breaches = find_voiding_breaches(table.frame, truth, groups, used, facts)
        seen = replace(self, breaches=[*self.breaches, *breaches], features=table.column_names)
        if breaches or groups is not None or "independent" in facts:
            return seen
        words = as_words(truth.head(min(_MOST_ROWS, _MOST_CELLS // len(table.column_names))))
        places = np.flatnonzero(words.is_not_null().to_numpy())
        columns = surveyed_columns(table.take(places), table.column_names, {})
        identifiers = identifiers_among(table.take(places), columns, table.column_names, table.n_rows)
        labels = group_numbers(words.gather(places).fill_null(""), "keep")
        survey = Survey(columns, truth.name, labels, (), len(places), identifiers)
        copies = unexplained_copies(survey, None if numbers is None else numbers[places])
        seen = seen if numbers is None else replace(seen, breaches=[*seen.breaches, *find_copies(survey, copies)])
        return replace(seen, copies=np.union1d(self.copies, places[copies.is_copy]))
