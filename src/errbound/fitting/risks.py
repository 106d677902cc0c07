"""From a model's score or leaf to the rate of the class. The proposal rows fix the bands, and the others fill them."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from errbound.fitting.counting import JudgingRows
from errbound.fitting.proposal_rows import ParsedSample
from errbound.models.additive import Scorecard
from errbound.models.decision import Ruler
from errbound.models.families import Model
from errbound.storage.fitted_model import FittedModel, Risk
from errbound.support.arrays import Codes, Numbers
from errbound.support.digits import shortest_between
from errbound.support.text import number_text
from errbound.tables.rows import Rows
from errbound.tables.word_keys import word_key
from errbound.tails.binomial import binomial_lower, binomial_upper

# There are as many bands as the root of the rarer label's proposal rows, times this, within these limits.
_BANDS_PER_ROOT, _FEWEST_BANDS, _MOST_BANDS = 0.6, 2, 8
# An edge may stray this share of a band from its quantile, to be a rounder number.
_SLACK = 0.25
_LOG_TAIL = math.log(0.025)


def risk_table(fitted: FittedModel, proposal: ParsedSample, judging: JudgingRows) -> tuple[Risk, ...]:
    """Tabulate the risks of one of two classes. With groups, an interval treats each group in a band as one row."""
    names, bands = _bands(fitted, proposal)
    counts = judging.by_band(bands)
    label, spelling = fitted.schema.labels[fitted.focus], fitted.schema.spelling
    spelled = [each for each in counts["truth"].unique() if word_key(each, spelling) == word_key(label, spelling)]
    sums = counts.group_by(pl.col("pred").cast(pl.Int64)).agg(
        n_rows=pl.sum("n"),
        n_positive=pl.col("n").filter(pl.col("truth").is_in(spelled)).sum(),
        n_draws=pl.n_unique("group") if "group" in counts else pl.sum("n"),
    )
    # With no holdout the model has learned from these rows, so the intervals must pay for its length.
    log_tail = _LOG_TAIL + (0 if fitted.settings.holdout else fitted.certificate.log_prior)
    found, risks = {place: rest for place, *rest in sums.rows()}, []
    for place, name in names.items():
        n_rows, n_positive, n_draws = found.get(place, (0, 0, 0))
        in_draws = n_positive * n_draws / max(1, n_rows)
        risks.append(
            Risk(
                band=name,
                label=label,
                n_rows=n_rows,
                n_positive=n_positive,
                rate=n_positive / n_rows if n_rows else None,
                lower=binomial_lower(math.floor(in_draws), n_draws, log_tail),
                upper=binomial_upper(math.ceil(in_draws), n_draws, log_tail) if n_rows else 1.0,
            )
        )
    return tuple(risks)


def _bands(fitted: FittedModel, proposal: ParsedSample) -> tuple[dict[int, str], Callable[[Rows], Codes]]:
    """Each band's name by its number, in reading order, and what gives each row its number."""
    if (leaves := fitted.printed_leaves) is not None:
        names = fitted.wording.leaves(leaves)
        return {place: names[place] for place in leaves.precedence()}, leaves.leaves
    edges = _edges(fitted, fitted.leads(proposal.rows), proposal.labels) if fitted.model.size else []
    texts = [number_text(edge) for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(texts)]
    names = [f"under {texts[0]}", *between, f"{texts[-1]} or more"] if edges else ["any"]
    return dict(enumerate(names)), partial(_levels, fitted.model, Ruler(fitted.focus, tuple(edges)) if edges else None)


def _levels(model: Model, ruler: Ruler | None, rows: Rows) -> Codes:
    return np.zeros(rows.n_rows, np.int32) if ruler is None else model.decide(rows, ruler, 2) // 2


def _edges(fitted: FittedModel, leads: Numbers, labels: Codes) -> list[float]:
    """The model's own thresholds, and others that share out the rows, with the two labels counting alike."""
    # A scorecard's tie goes to the first label, so the second needs a whole point.
    usual = float(isinstance(fitted.model, Scorecard) and fitted.focus == 1)
    own = [usual] if fitted.decision is None else list(fitted.decision.ruler.edges)
    counts, is_finite = np.bincount(labels, minlength=2), np.isfinite(leads)
    values, places = np.unique(leads[is_finite], return_inverse=True)
    if len(values) < 2:
        return own
    ranks = np.bincount(places, (0.5 / counts[labels])[is_finite]).cumsum()
    n_bands = int(np.clip(_BANDS_PER_ROOT * math.sqrt(counts.min()), _FEWEST_BANDS, _MOST_BANDS))
    taken, edges = np.append(0, ranks)[np.searchsorted(values, own)] * n_bands, set(own)
    for band in range(1, n_bands):
        if np.abs(taken - band).min() > 0.5:
            low, high = np.searchsorted(ranks, np.array([band - _SLACK, band + _SLACK]) / n_bands)
            low = min(low, len(values) - 2)
            edges.add(0.0 - shortest_between(-values[np.clip(high, low + 1, len(values) - 1)], -values[low]))
    return sorted(edges)
