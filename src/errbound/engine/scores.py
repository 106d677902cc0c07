"""Counts of scores: by level, which give the tally of any threshold or band, and by rank, which give the AUC.

A row's `level` is how many of some rising edges its score has reached, and is null if it has no score. Counts by level
also have the label that the row gets `above` a threshold, and the one that it gets `below`.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from errbound.claims.questions import Rates
from errbound.claims.rates import Rate, Spread
from errbound.support.arrays import Numbers

# Of a larger class, this many rows are taken at random. The bound on the AUC then has a slack of about 0.1%.
MOST_ROWS_RANKED = 250_000


class Step(NamedTuple):
    """A decision, as two places among the edges. From the `high` one up a row is above, and under the `low` one below.

    Between them it is not decided. With a `low` of -1, no row is below.
    """

    low: int
    high: int


def levels_of(scores: Numbers, edges: Numbers) -> pl.Series:
    return pl.Series("level", np.searchsorted(edges, scores, side="right")).set(pl.Series(np.isnan(scores)), None)


def at_steps(by_level: pl.DataFrame, steps: Sequence[Step], abstain: str | None) -> pl.DataFrame:
    """The counts of predictions, with each of these steps as a candidate."""
    level, keys = pl.col("level"), [key for key in ("truth", "by", "group") if key in by_level]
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


def rows_to_rank(parts: Iterable[pl.DataFrame], most: int = MOST_ROWS_RANKED) -> pl.DataFrame:
    """Of the rows that are positive, and of the others, those with the lowest random `key`, in its order."""
    kept: list[pl.DataFrame] = []
    for part in parts:
        rows = pl.concat([*kept, part])
        kept = [rows.filter(rows["is_positive"] == side).bottom_k(most, by="key") for side in (True, False)]
    return pl.concat(kept).sort("key")


def ranking_rates(rows: pl.DataFrame, columns: Sequence[str], by_subgroup: bool) -> Rates:
    """For each column of scores in `rows_to_rank`, the share of pairs that it misorders."""
    rates = {}
    for (name,), part in rows.group_by("by", maintain_order=True) if by_subgroup else [((None,), rows)]:
        is_positive = part["is_positive"].to_numpy()
        for place, column in enumerate(columns if 0 < is_positive.sum() < part.height else ()):
            scores = part[column].to_numpy()
            strict, lenient = (
                misordered(
                    np.nan_to_num(scores[is_positive], nan=-worst), np.nan_to_num(scores[~is_positive], nan=worst)
                )
                for worst in (np.inf, -np.inf)
            )
            rates[place, name] = strict._replace(if_lenient=lenient)
    return rates


def misordered(positives: Numbers, negatives: Numbers) -> Rate:
    """The draws are blocks, which are independent. The mean is that over all pairs. A tie is half a mistake."""
    few, many = (positives, negatives) if len(positives) <= len(negatives) else (-negatives, -positives)
    blocks = np.arange(len(many)) % len(few)
    halves = np.bincount(blocks, (many >= few[blocks]).astype(np.int64) + (many > few[blocks])).astype(np.int64)
    kinds, counts = np.unique(np.column_stack([halves, 2 * np.bincount(blocks)]), axis=0, return_counts=True)
    rising = np.sort(many)
    in_all = sum(int((len(many) - np.searchsorted(rising, few, side=side)).sum()) for side in ("left", "right"))
    mean, n_rows = Fraction(in_all, 2 * len(few) * len(many)), len(few) + len(many)
    spread = Spread(tuple(zip(*kinds.T.tolist(), counts.tolist(), strict=True)))
    return Rate(len(few), mean * len(few), n_rows, mean * n_rows, spread=spread)
