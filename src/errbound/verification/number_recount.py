"""Recounting a regressor's claims from its table, by the intervals that it predicts."""

import re

import numpy as np
import polars as pl

from errbound.claims.records import Claim
from errbound.storage.fitted_model import FittedModel
from errbound.storage.provenance import CountedRate
from errbound.support.arrays import Positions
from errbound.support.text import counted
from errbound.tables.rows import parse_rows
from errbound.tables.sample import LabelIndex
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys
from errbound.verification.results import Finding

# A saved error is rounded up, by far less than this share of the cap.
_MOST_ROUNDED = 1e-4


def recount_numbers(fitted: FittedModel, index: LabelIndex, unjudged: Positions) -> Finding:
    model, schema, saved, parts = fitted.regressor, fitted.schema, fitted.certificate, []
    assert model is not None
    assert fitted.walk is not None
    has_errors = any(claim.cap is not None for claim in saved.claims)
    for batch in index.marked_batches(unjudged):
        table, places = batch.load(), np.delete(np.arange(batch.n_labelled), batch.marked)
        table = table.take(batch.labelled_positions(table)[places])
        truth, (point, lower, upper) = (
            schema.target.values(table),
            model.intervals(parse_rows(table, schema, model.columns)),
        )
        by = (
            [""] * len(places)
            if fitted.data.by is None
            else as_keys(table.column(fitted.data.by), schema.spelling).fill_null("")
        )
        rows = {
            "by": pl.Series(by, dtype=pl.String),
            "group": 0 * places if batch.draws is None else batch.draws[places],
            "outside": ~((lower <= truth) & (truth <= upper)),
            "error": np.nan_to_num(np.abs(truth - point), nan=np.inf, posinf=np.inf) if has_errors else 0.0 * places,
        }
        parts.append(pl.DataFrame(rows).group_by(pl.all()).agg(n=pl.len().cast(pl.Int64)))
    counts = pl.concat(parts)
    present = set(counts["by"])

    def key(name: str) -> str:
        own = word_key(name, schema.spelling)
        return "" if own not in present and re.fullmatch(r"\(+empty\)+", name) else own

    found = index.n_rows, index.stream.n_rows - index.n_rows, counts["n"].sum(), counts.filter("outside")["n"].sum()
    agrees = (
        found == (saved.n_rows, fitted.data.n_unlabelled, saved.n_judged, saved.n_errors)
        and present == ({key(each.subgroup) for each in saved.claims if each.subgroup is not None} or {""})
        and (
            not fitted.data.group
            or fitted.walk.leaves_one_out
            or counts.select("group", "by").n_unique() == counts["group"].n_unique()
        )
        and all(
            _is_as_saved(
                claim,
                rate,
                counts if claim.subgroup is None else counts.filter(by=key(claim.subgroup)),
                is_grouped=bool(fitted.data.group),
            )
            for claim, (rate,) in zip(saved.claims, fitted.walk.steps[-1].rates, strict=True)
        )
    )
    observed = f"{saved.n_errors:,} of {counted(saved.n_judged, 'judging row')} outside"
    return Finding("recount", agrees, f"redoing the split gives {observed}, and the counts behind every claim")


def _is_as_saved(claim: Claim, rate: CountedRate, rows: pl.DataFrame, *, is_grouped: bool) -> bool:
    """Compare the draws' losses in rising order. A saved one may be a little higher, but never lower."""
    loss = pl.col("outside").cast(pl.Float64)
    if claim.cap is not None:
        loss = (pl.col("error") / claim.cap).clip(0, 1) ** (2 if claim.metric == "rmse" else 1)
    rows = rows.with_columns(loss=loss)
    if is_grouped:
        rows = rows.group_by("group").agg((pl.col("loss") * pl.col("n")).sum() / pl.sum("n")).with_columns(n=1)
    rows = rows.sort("loss")
    losses, numbers = np.array(sorted((amount / size, n) for amount, size, n in rate.tallies if n)).T
    own, ends = rows["n"].cast(pl.Int64).cum_sum().to_numpy(), numbers.cumsum()
    if not len(own) or own[-1] != ends[-1]:
        return False
    ranks = np.union1d(own, ends)
    excess = losses[np.searchsorted(ends, ranks)] - rows["loss"].to_numpy()[np.searchsorted(own, ranks)]
    return bool(((excess > -1e-12) & (excess < _MOST_ROUNDED)).all())
