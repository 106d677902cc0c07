"""Counts of scores: by level, which give the tally of any threshold or band, and by rank, which give the AUC.

A row's `level` is how many of some rising edges its score has reached, and is null if it has no score. Counts by level
also have the label that the row gets `above` a threshold, and the one that it gets `below`.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache

import numpy as np
import polars as pl

from errbound.claims.rates import Rate, Spread
from errbound.engine.candidates import Step
from errbound.engine.subgroups import in_each_subgroup
from errbound.support.arrays import Numbers

# Of a larger class, this many rows are taken at random. The bound on the AUC then has a slack of about 0.1%.
MOST_ROWS_RANKED = 250_000


def levels_of(scores: Numbers, edges: Numbers) -> pl.Series:
    return pl.Series("level", np.searchsorted(edges, scores, side="right")).set(pl.Series(np.isnan(scores)), None)


def at_steps(by_level: pl.DataFrame, steps: Sequence[Step], abstain: str | None) -> pl.DataFrame:
    """The counts of predictions, with each of these steps as a candidate."""
    level, keys = pl.col("level"), [key for key in ("truth", "by", "group", "judge", "is_spare") if key in by_level]
    decisions = pl.DataFrame(
        [(place, *step) for place, step in enumerate(steps)], ["candidate", *Step._fields], orient="row"
    )
    pred = (
        pl.when(level > pl.col("high"))
        .then("above")
        .when(level <= pl.col("low"))
        .then("below")
        .when(level.is_not_null())
        .then(pl.lit(abstain, pl.String))
    )
    return by_level.join(decisions, how="cross").group_by("candidate", *keys, pred=pred).agg(pl.sum("n"))


def each_at(by_level: Sequence[pl.DataFrame], steps: Sequence[Step], abstain: str | None) -> pl.DataFrame:
    """The counts of predictions, with each of several models as a candidate, at its own step."""
    return pl.concat(
        at_steps(counts, [step], abstain).with_columns(candidate=pl.lit(place, pl.Int64))
        for place, (counts, step) in enumerate(zip(by_level, steps, strict=True))
    )


def rows_to_rank(parts: Iterable[pl.DataFrame], most: int = MOST_ROWS_RANKED) -> pl.DataFrame:
    """Of the rows that are positive, and of the others, those with the lowest random `key`, in its order."""
    kept: list[pl.DataFrame] = []
    for part in parts:
        rows = pl.concat([*kept, part])
        kept = [rows.filter(rows["is_positive"] == side).bottom_k(most, by="key") for side in (True, False)]
    return pl.concat(kept).sort("key")


class Ranking:
    """One candidate's scores, in a `column` of `rows_to_rank`. They give the share of pairs that it misorders."""

    def __init__(self, rows: pl.DataFrame, column: str) -> None:
        self._rows, self._column = rows, column
        self.rates = cache(self._rates)

    def _rates(self, by_subgroup: bool) -> dict[str | None, Rate]:
        rates = {}
        parts = in_each_subgroup(self._rows).group_by("by", maintain_order=True) if by_subgroup else None
        for (name,), part in parts or [((None,), self._rows)]:
            is_positive, scores = part["is_positive"].to_numpy(), part[self._column].to_numpy()
            if 0 < is_positive.sum() < part.height:
                strict, lenient = (
                    misordered(
                        np.nan_to_num(scores[is_positive], nan=-worst), np.nan_to_num(scores[~is_positive], nan=worst)
                    )
                    for worst in (np.inf, -np.inf)
                )
                rates[name] = strict._replace(if_lenient=lenient)
        return rates


def misordered(positives: Numbers, negatives: Numbers) -> Rate:
    """Count the pairs that are out of order, a tie as half. The draws are blocks, and the mean is over all pairs."""
    few, many = (positives, negatives) if len(positives) <= len(negatives) else (-negatives, -positives)
    blocks = np.arange(len(many)) % len(few)
    halves = np.bincount(blocks, (many >= few[blocks]).astype(np.int64) + (many > few[blocks])).astype(np.int64)
    kinds, counts = np.unique(np.column_stack([halves, 2 * np.bincount(blocks)]), axis=0, return_counts=True)
    rising = np.sort(many)
    in_all = sum(int((len(many) - np.searchsorted(rising, few, side=side)).sum()) for side in ("left", "right"))
    mean, n_rows = Fraction(in_all, 2 * len(few) * len(many)), len(few) + len(many)
    spread = Spread(tuple(zip(*kinds.T.tolist(), counts.tolist(), strict=True)))
    return Rate(len(few), mean * len(few), n_rows, mean * n_rows, spread=spread)
