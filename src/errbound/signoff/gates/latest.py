"""The latest rows, which are the most like the future: whether they refute what the table as a whole supports.

The rows of each class, and of each subgroup, are held against their own rate, so a change in their mix is no cause.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from errbound.claims.contrasts import Contrast
from errbound.claims.metrics import COST, ERROR, FALSE_ALARM, METRICS, MISORDERED, MISS, Loss
from errbound.claims.questions import quantity_of
from errbound.claims.rates import Part, Quantity, Spread
from errbound.claims.records import Claim, metric_text
from errbound.engine.scores import misordered
from errbound.engine.subgroups import are_in
from errbound.signoff.gates.orders import is_only_sorted, orders_by_date
from errbound.signoff.gates.readings import advised, with_candidates
from errbound.signoff.gates.run import Losses, Result, Run
from errbound.signoff.other_columns import OtherColumns
from errbound.signoff.results import Check, Comparison
from errbound.support.arrays import Mask, Numbers, Positions
from errbound.support.text import counted, quoted
from errbound.tables.numbers import as_numbers

# The latest half of the rows, the latest quarter, and so on.
_PARTS, _FEWEST_ROWS = (2, 4, 10, 20, 50, 200), 25
# This is shared among all the looks. Each must also overcome the slack in a claim, so far fewer are false alarms.
_CHANCE = 1e-3
_MOST_CLAIMS, _FEWEST_IN_A_CLASS, _STEPS = 50, 5, 100


class _Watched(NamedTuple):
    """A rate of mistakes that is claimed to be at most `bound`, and required to be at most `limit`.

    `least` gives a lower bound on it in some of the rows, at a level or, with none, what was observed.
    """

    subject: str
    least: Callable[[Positions, Positions, float | None], float]
    bound: float
    limit: float
    needs_labels: bool = True


def heed_latest_rows(run: Run[Result], result: Result, others: OtherColumns) -> tuple[Result, list[str]]:
    """The result, cut back to its limits if the latest rows refute its bounds, and a cause if they refute those too."""
    watched = list(_of_check(run, result) if isinstance(result, Check) else _of_comparison(run, result))
    for needs_labels, rows in ((True, run.sample.is_labelled), (False, run.sample.is_test_row)):
        if own := [each for each in watched if each.needs_labels == needs_labels]:
            result, causes = _heed(run, result, others, own, run.sample.one_of_each_group(rows))
            if causes:
                return result, causes
    return result, []


def _heed(
    run: Run[Result], result: Result, others: OtherColumns, watched: Sequence[_Watched], draws: Positions
) -> tuple[Result, list[str]]:
    orders, cut_back = {None: draws, **orders_by_date(run.sample, draws, others)}, result
    level = _CHANCE / (len(orders) * len(_PARTS) * max(1, len(watched)))
    for date, order in orders.items():
        windows = [order[-size:] for part in _PARTS if (size := len(order) // part) >= _FEWEST_ROWS]
        refuted = [
            (least > each.limit, least - each.bound, len(window), each.subject)
            for each in watched
            for window in windows
            if each.least(order, window, None) > each.bound and (least := each.least(order, window, level)) > each.bound
        ]
        if not refuted or (date is None and is_only_sorted(run, draws, others)):
            continue
        is_void, _, size, subject = max(refuted)
        share = f"{size / len(order):.1%}".replace(".0", "") + (
            " of the rows" if date is None else f" by {quoted(date)}"
        )
        latest = f"The {'last' if date is None else 'latest'} {share} ({counted(size * run.stride, 'row')})"
        if is_void:
            return result, [
                f"{latest} refute what the whole table would show of the {subject}, even allowing for their classes. "
                "Check the latest rows by themselves or, if this order says nothing of the future, declare that with "
                "--assume unordered."
            ]
        if isinstance(result, Check):
            advice = f"{latest} fare worse in {subject}, so no more is claimed than was required."
            cut_back = advised(_at_limits(result), advice)
    return cut_back, []


def _at_limits(result: Check) -> Check:
    def loosened(claim: Claim) -> Claim:
        return replace(claim, bound=claim.limit) if claim.limit is not None and claim.verdict == "pass" else claim

    candidates = []
    for each in result.candidates:
        claims = tuple(map(loosened, each.claims))
        errors = [_as_mistakes(claim, claim.bound) for claim in claims if METRICS[claim.metric].loss == ERROR]
        candidates.append(replace(each, claims=claims, error_upper=each.error_upper and max(each.error_upper, *errors)))
    return with_candidates(result, tuple(candidates))


def _as_mistakes(claim: Claim, value: float) -> float:
    return value if claim.side == "upper" else math.nextafter(1 - value, 1)


def _of_check(run: Run[Result], result: Check) -> Iterator[_Watched]:
    """A claim for every subgroup is one for all the rows too, where a change is the easiest to see."""
    if result.verdict == "fail":
        return
    loosest = sorted(result.claims, key=lambda claim: _as_mistakes(claim, claim.bound))
    overall: dict[object, Claim] = {
        (claim.metric, claim.label, claim.by): replace(claim, subgroup=None) for claim in loosest
    }
    in_subgroups: list[Claim] = sorted(
        (claim for claim in result.claims if claim.subgroup), key=lambda claim: -claim.n_rows
    )
    for claim in [*overall.values(), *in_subgroups][:_MOST_CLAIMS]:
        limit = claim.limit if result.verdict == "pass" and claim.limit is not None else claim.bound
        ends = _as_mistakes(claim, claim.bound), _as_mistakes(claim, limit)
        needs_labels = METRICS[claim.metric].loss.needs_labels or run.chose_threshold or run.sample.is_labelled.all()
        yield _Watched(metric_text(claim), _least_of(run, claim), *ends, bool(needs_labels))


def _of_comparison(run: Run[Result], result: Comparison) -> Iterator[_Watched]:
    """Each end of the interval or, if one model is found good enough, the end that says so."""
    is_counted, values = run.sample.losses(*run.mistakes[0])
    lower, upper, strata = result.difference_lower or 0, result.difference_upper or 0, _strata(run)
    ends = {1: -lower if result.verdict != "pass" else result.margin or 0, -1: upper}
    if result.verdict or result.better:
        sign = -1 if not result.verdict and result.better == result.names[0] else 1
        ends = {sign: ends[sign] if result.verdict else 0.0}
    for sign, most in ends.items() if result.verdict != "fail" else ():
        least = partial(_least, lambda parts: parts[0] * _largest(run), [Losses(is_counted, sign * values)], strata, -1)
        yield _Watched("difference between the models", least, most, most)


def _largest(run: Run[Result]) -> float:
    return 1.0 if run.request.costs is None else float(run.request.costs.largest)


def _strata(run: Run[Result], loss: Loss = ERROR) -> Positions:
    """Classes that are too rare to have a rate of their own are taken together. To have no label is no class."""
    has_classes = loss.needs_labels or (run.sample.is_labelled.all() and not run.roles.lack_labels)
    strata = run.sample.codes(*["truth"] * bool(has_classes), "by")
    return np.where(np.bincount(strata)[strata] < _FEWEST_IN_A_CLASS, 0, 1 + strata)


def _least_of(run: Run[Result], claim: Claim) -> Callable[[Positions, Positions, float | None], float]:
    rows, loss = run.sample, METRICS[claim.metric].loss
    if loss.contrast:
        return _least_contrast(run, claim)
    is_inside = rows.is_labelled | (not loss.needs_labels)
    if claim.subgroup is not None:
        is_inside = is_inside & are_in(rows.words["by"], claim.subgroup).to_numpy()
    if loss == MISORDERED:
        scores = as_numbers(rows.table.column(str(run.scores)), rows.table.reading.decimal)
        is_positive = rows.words["truth"].eq_missing(run.result.positive).to_numpy()
        return partial(_least_misordered, np.where(is_inside, scores, np.nan), is_positive)
    quantities = _by_class(run, loss, claim.label, is_inside)
    parts = [rows.losses(part.loss, part.label) for quantity in quantities for part in quantity.parts]

    def combined(values: Sequence[float]) -> float:
        left = iter(map(Fraction, values))
        found = [quantity.at([next(left) for _ in quantity.parts]) or 0 for quantity in quantities]
        return float(sum(found)) / len(found) * (_largest(run) if loss == COST else 1)

    return partial(_least, combined, [Losses(own & is_inside, values) for own, values in parts], _strata(run, loss), 0)


def _least_contrast(run: Run[Result], claim: Claim) -> Callable[[Positions, Positions, float | None], float]:
    """Hold the least that each subgroup's rate can be against the most, which is one minus the least of the rest."""
    loss, names = METRICS[claim.metric].loss, run.sample.words["by"]
    is_counted, values = run.sample.losses(loss.plain, claim.label)
    masks = [is_counted & are_in(names, each.subgroup).to_numpy() for each in claim.between]
    contrast = Contrast(loss, (), by=str(claim.by), required=1.0)

    def combined(least: Sequence[float]) -> float:
        return float(contrast.between(least[: len(masks)], [1 - each for each in least[len(masks) :]]) or 0)

    return partial(
        _least, combined, [Losses(mask, own) for own in (values, 1 - values) for mask in masks], _strata(run, loss), 0
    )


def _by_class(run: Run[Result], loss: Loss, label: str | None, is_inside: Mask) -> list[Quantity]:
    """Quantities whose mean is the metric. One such as precision is taken at the whole table's mix of classes."""
    tally, truth = run.predictions.tally, run.sample.words.get_column("truth", default=None)
    if not loss.follows_predictions or run.request.prevalence is not None or truth is None:
        return [quantity_of(loss, label, run.request, tally, run.result.positive)]
    drawn = truth.gather(run.sample.one_of_each_group(is_inside))
    return [
        Quantity(
            loss, (Part(MISS, each), Part(FALSE_ALARM, each)), Fraction(int((drawn == each).sum()), max(1, len(drawn)))
        )
        for each in (tally.classes if label is None else [label])
    ]


def _least(
    combined: Callable[[Sequence[float]], float],
    parts: Sequence[Losses],
    strata: Positions,
    lowest: int,
    rows: Positions,
    window: Positions,
    level: float | None,
) -> float:
    found = []
    for is_counted, values in parts:
        every, late = rows[is_counted[rows]], window[is_counted[window]]
        if not len(late):
            found.append(float(lowest))
            continue
        rates = np.bincount(strata[every], values[every]) / np.maximum(1, np.bincount(strata[every]))
        by_mix = max(0.0, rates[strata[late]].mean() - values[every].mean())
        mean = values[late].mean() if level is None else _least_mean(values[late], lowest, level / len(parts))
        found.append(max(lowest, float(mean - by_mix)))
    return combined(found)


def _least_mean(values: Numbers, lowest: int, level: float) -> float:
    amounts, counts = np.unique(np.floor(values * _STEPS).astype(np.int64), return_counts=True)
    tallies = tuple((amount, _STEPS, n) for amount, n in zip(amounts.tolist(), counts.tolist(), strict=True))
    return Spread(tallies, lowest).bound(level, 0.0, upper=False)


def _least_misordered(
    scores: Numbers, is_positive: Mask, _: Positions, window: Positions, level: float | None
) -> float:
    late = np.random.default_rng(0).permutation(window[~np.isnan(scores[window])])
    if not 0 < is_positive[late].sum() < len(late):
        return 0.0
    rate = misordered(scores[late][is_positive[late]], scores[late][~is_positive[late]])
    return float(rate.mean) if level is None or rate.spread is None else rate.spread.bound(level, 0.0, upper=False)
