"""Whether the trusted rows beside a cheap judge can have been chosen at random, and were judged like the others."""

import numpy as np
import polars as pl

from errbound.breaches.survey import Breach
from errbound.errors import InputError
from errbound.support.text import counted, percent, quoted

# How often trusted rows that were chosen at random are said to be unlike the others.
_CHANCE_OF_FALSE_ALARM = 0.001
# A graded judge's losses are cut at these quantiles.
_CUTS = (0.1, 0.3, 0.5, 0.7, 0.9)


def no_trusted_rows(column: str) -> InputError:
    return InputError(
        f"Column {quoted(column)} is empty, and a judge's labels alone prove nothing: it may be wrong in any way. Give "
        "trusted labels for some rows, chosen at random. 100 to 200 are a good start."
    )


def blank_advice(counts: pl.DataFrame, column: str, meaning: str) -> list[str]:
    """Tell of the judge's blanks, which `counts` have as `n_missing`. Raises InputError if they fall unevenly."""
    n_rows, n_blank, n_trusted, n_both = sums = _sums(counts, counts["n_missing"])
    # Blanks on the trusted rows alone would pass for the judge's false alarms, and be taken off the error.
    if n_blank and _are_unlike(*sums, 1):
        raise InputError(
            f"Column {quoted(column)} is empty on {n_both:,} of {counted(n_trusted, 'trusted row')}, but on "
            f"{n_blank - n_both:,} of the other {n_rows - n_trusted:,}. The judge must label both kinds alike, "
            "since the trusted rows measure its mistakes. Run it on every row, or leave --judge out."
        )
    return [f"In {quoted(column)}, {counted(n_blank, 'row')} had {meaning}."] if n_blank else []


def unlike_trusted_rows(judged: pl.DataFrame | None, candidate: int) -> list[Breach]:
    """Find whether the judge sees the trusted rows otherwise than the rest, given the counts of all the rows."""
    if judged is None:
        return []
    if "differs" in judged:
        counts = judged.filter(candidate=candidate).with_columns(is_trusted=pl.col("truth").is_not_null())
        finding, sides = "differs from the model on", [counts["differs"]]
    else:
        counts = judged.filter(candidate=1).sort("highest")
        places = np.searchsorted(counts["n"].cum_sum(), np.array(_CUTS) * int(counts["n"].sum()))
        finding, sides = (
            "gives its worse grades to",
            [counts["highest"] > cut for cut in counts["highest"].gather(places).unique().sort()],
        )
    for side in sides:
        n_rows, n_marked, n_trusted, n_both = sums = _sums(counts, counts["n"] * side)
        if _are_unlike(*sums, len(sides)):
            cause = (
                f"The judge {finding} {percent(n_both / n_trusted)} of the trusted rows, but {finding.split()[-1]} "
                f"{percent((n_marked - n_both) / (n_rows - n_trusted))} of the others. Either the trusted rows were "
                "not chosen at random, or the judge was tuned on them. Give trusted labels to a fresh random sample."
            )
            return [Breach(cause, voids=True)]
    return []


def _sums(counts: pl.DataFrame, marked: pl.Series) -> tuple[int, int, int, int]:
    """Count all the rows, the marked ones, the trusted ones, and those that are both."""
    is_trusted = counts["is_trusted"].cast(pl.Boolean)
    n_trusted, n_both = (int(each.filter(is_trusted).sum()) for each in (counts["n"], marked))
    return int(counts["n"].sum()), int(marked.sum()), n_trusted, n_both


def _are_unlike(n_rows: int, n_marked: int, n_trusted: int, n_both: int, n_looks: int) -> bool:
    # Imported here, because it takes most of a second.
    from scipy.stats import hypergeom

    chances = hypergeom(n_rows, n_marked, n_trusted)
    return bool(2 * n_looks * min(chances.cdf(n_both), chances.sf(n_both - 1)) < _CHANCE_OF_FALSE_ALARM)
