"""Two models on the same rows: an interval on the difference in their true mistakes, and the verdicts that it gives."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from errbound.breaches.survey import void_causes
from errbound.claims.assumptions import Assumption, declared, in_words
from errbound.claims.metrics import COST, ERROR, FALSE_ALARM, METRICS, MISS, Loss, Requirement
from errbound.claims.questions import BareRates, find_positive, request_assumptions, subgroup_theorem
from errbound.claims.rates import LOSS_UNITS, Spread
from errbound.claims.records import Verdict, commonest_label, value_text
from errbound.claims.request import Request
from errbound.engine.batches import LossUnits, count_losses, count_predictions
from errbound.engine.candidates import Candidate
from errbound.engine.certifying import certify
from errbound.engine.counting import Answers
from errbound.engine.marking import Marking
from errbound.engine.subgroups import in_each_subgroup
from errbound.engine.tally import Tally, from_one_side, sum_losses
from errbound.errors import InputError
from errbound.planning.next_test import UNLUCKY_DEVIATIONS, about_least_size
from errbound.planning.results import delta_warnings
from errbound.signoff.counting import count_rows, named_keys
from errbound.signoff.gates.passing import pass_gates
from errbound.signoff.gates.readings import weaker
from errbound.signoff.gates.run import Run
from errbound.signoff.grades import read_losses
from errbound.signoff.job import CompareJob
from errbound.signoff.predictions import Predictions
from errbound.signoff.results import Comparison, Difference, SubgroupDifference
from errbound.signoff.roles import CheckRoles
from errbound.signoff.sight import InSight
from errbound.signoff.voiding import void_comparison
from errbound.support.text import listed, quoted
from errbound.support.workers import Workers
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.tables.words import as_keys
from errbound.theorems.arithmetic import float_down, float_up
from errbound.theorems.means import MODELS_FIXED, PAIRED_GAFFKE
from errbound.theorems.selection import equal_log_share, srm_log_share

Interval = tuple[float, float]

# Plain error hides how a class with less than this share of the rows fares.
_RARE_SHARE, _MOST_CLASSES = 0.3, 20
# A winner whose recall is lower by more than this is warned of.
_FALL_IN_RECALL = 0.05
_HALF = equal_log_share(2)


def compare_stream(stream: Stream, job: CompareJob, workers: Workers, sight: InSight | None = None) -> Comparison:
    """Compare two models on a table."""
    sight, result = sight or InSight(), None
    job = replace(job, roles=job.roles.with_combinations(stream.column_names))
    causes = list(void_causes(sight.breaches))
    if not causes:
        run = _count_and_compare(stream.select(job.roles.columns), job, workers)
        result, causes = pass_gates(run, sight)
    if result is None or causes:
        result = void_comparison(job, causes, stream.n_rows, result)
    return replace(_on_scale(result, job), warnings=(*stream.reading.warnings, *result.warnings))


def _on_scale(result: Comparison, job: CompareJob) -> Comparison:
    units = job.roles.units
    result = replace(result, tolerance=None if units.tolerance is None else str(units.tolerance), cap=units.cap)
    if (own_scale := units.scale(job.metric.name)) is None or result.observed is None:
        return result
    scale = own_scale

    def scaled(each: Difference) -> Difference:
        ends = {"difference_lower": False, "difference_upper": True, "observed_difference": False}
        own = {name: (getattr(each, name), upward) for name, upward in ends.items()}
        changes: dict[str, Any] = {
            name: value and scale.from_unit(value, upward=upward, is_difference=True)
            for name, (value, upward) in own.items()
        }
        return replace(each, **changes)

    is_merit = job.roles.kind == "correct"
    first, second = (scale.from_unit(each, is_difference=is_merit) for each in result.observed)
    return replace(
        scaled(result),
        margin=job.margin,
        observed=(first, second),
        subgroups=tuple(map(scaled, result.subgroups)),
        range=units.range and units.range[:2],
        _is_of_grades=is_merit,
    )


def _count_and_compare(stream: Stream, job: CompareJob, workers: Workers) -> Run[Comparison]:
    roles, request = job.roles, job.request
    answers = partial(_paired_losses, roles, job.metric.loss) if roles.truth is None else partial(_paired_labels, roles)
    pairs, spaced, stride = count_rows(stream, answers, workers)
    if roles.truth is not None:
        pairs = pairs.drop("candidate").rename({"pred": "b"})
    result, predictions = _compare(pairs, job)

    def again(rows: Stream, parts: CheckRoles) -> Comparison:
        other = replace(job, roles=parts, request=replace(request, is_grouped=parts.group is not None))
        return _count_and_compare(rows, other, workers).result

    def at_worst() -> Comparison:
        if roles.numbers is not None:
            # A row with no truth has the worst difference at each end.
            return _compare(pairs.with_columns(is_trusted=pl.lit(1, pl.Int64)), job)[0]
        if job.metric.loss != ERROR:
            raise InputError("Only for the error is one label plainly the worst for a difference.")
        return weaker(*(_compare(_favouring(pairs, predictions, *parts), job)[0] for parts in ("ab", "ba")))

    return Run(result, stream, roles, request, predictions, roles.candidates, spaced, stride, copy, again, at_worst)


def _favouring(pairs: pl.DataFrame, predictions: Predictions, own: str, other: str) -> pl.DataFrame:
    """Fill in each missing label as one model has it or, where that gives no class, unlike the other's."""
    pairs, classes = predictions.in_usual_spellings(pairs, "ab", keeps_all=True), list(predictions.labels.classes)
    unlike = pl.when(pl.col(other).eq_missing(classes[0])).then(pl.lit(classes[-1])).otherwise(pl.lit(classes[0]))
    return pairs.with_columns(truth=pl.coalesce("truth", pl.when(pl.col(own).is_in(classes)).then(own), unlike))


def _paired_labels(roles: CheckRoles, table: Table) -> Answers:
    """Read the second model's labels, with the first's as the key `a`."""
    first, second = map(table.column, roles.candidates)
    return Answers(named_keys(roles, table) | {"a": first}, [second], count_predictions)


def _paired_losses(roles: CheckRoles, loss: Loss, table: Table) -> Answers:
    """Read each model's losses and then, as a third candidate, their differences."""
    a, b = (read_losses(roles, table, name, loss) for name in roles.candidates)
    differences = LossUnits(a.up - b.down, a.down - b.up, np.zeros(table.n_rows, np.bool_))
    return Answers(named_keys(roles, table), (a, b, differences), count_losses)


@dataclass(frozen=True)
class _Differences:
    """Each draw's difference, as the lower and the upper end must read it, and the rows on which both are wrong.

    A doubtful prediction is wrong at the end of the interval that blames its model, and right at the other.
    """

    lowest: Spread
    highest: Spread
    n_both_wrong: int | None = None

    @classmethod
    def of_labels(cls, pairs: pl.DataFrame, marking: Marking, loss: Loss, label: str | None) -> "_Differences":
        def marks(part: str, *, is_lenient: bool = False) -> tuple[pl.Series, pl.Series]:
            return marking.marks(pairs["truth"], pairs[part], loss, label, is_lenient=is_lenient)

        (is_counted, a), (_, b), (unit, largest) = marks("a"), marks("b"), marking.scale(loss)
        lowest, highest = (
            _spread(pairs.with_columns(loss=gap, amount=pairs["n"] * gap).filter(is_counted), unit, largest)
            for gap in (marks("a", is_lenient=True)[1] - b, a - marks("b", is_lenient=True)[1])
        )
        n_both = int(pairs["n"].filter(is_counted & (a > 0) & (b > 0)).sum())
        return cls(lowest, highest, None if loss == COST else n_both)

    @classmethod
    def of_losses(cls, counts: pl.DataFrame) -> "_Differences":
        lowest, highest = (_spread(from_one_side(counts, upper=upper), LOSS_UNITS, 1) for upper in (False, True))
        return cls(lowest, highest)


def _spread(counts: pl.DataFrame, unit: int, largest: int | Fraction) -> Spread:
    counts = counts.with_columns(candidate=0, by=pl.lit(None, pl.String))
    rate = sum_losses(counts, unit, least=-largest, largest=largest).get((0, None))
    return (rate and rate.spread) or Spread((), -largest, largest)


def paired_interval(
    lowest: Spread, highest: Spread, delta: float, log_share: float = 0.0, *, spans: bool = False
) -> Interval:
    """Bound the difference and its opposite, as two candidates. They may come from different readings of the rows."""
    request = Request(requirements=(Requirement(METRICS["loss"], None),), delta=delta, has_losses=True)
    if highest.rate.n_draws <= spans:
        return float_down(Fraction(lowest.least)), float_up(Fraction(highest.largest))
    rates = BareRates(lowest.opposite.rate, highest.rate)
    rates.groups_span_subgroups = spans
    (below,), (above,) = certify(request, rates, [Candidate(_HALF + log_share)] * 2).judgement.claims
    return 0.0 - below.bound, above.bound


def _compare(pairs: pl.DataFrame, job: CompareJob) -> tuple[Comparison, Predictions]:
    roles, request, margin, loss = job.roles, job.request, job.unit_margin, job.metric.loss
    if roles.truth is None:
        one_each, pairs = pairs.filter(pairs["candidate"] < 2), pairs.filter(candidate=2)
        pairs = pairs if roles.numbers is None else pairs.filter(is_trusted=1)
    else:
        parts = (
            pairs.drop(other).rename({own: "pred"}).with_columns(candidate=pl.lit(place, dtype=pl.Int64))
            for place, (own, other) in enumerate((("a", "b"), ("b", "a")))
        )
        one_each = pl.concat(parts, how="diagonal")
    predictions = Predictions(one_each, roles, request)
    tally = predictions.tally
    positive = find_positive(request, tally)
    if loss.about == "one class" and (positive is None or len(tally.classes) < 1 + (loss == FALSE_ALARM)):
        raise InputError(
            f"The true labels are {listed(tally.classes)}. Recall needs rows of one class, named with --positive, and "
            "specificity needs rows of another."
        )
    label = positive if loss.about == "one class" else None
    if roles.group is not None:
        pairs = pairs.with_columns(as_keys(pairs["group"], roles.spelling or "merge"))
    read: Callable[[pl.DataFrame], _Differences] = _Differences.of_losses
    if predictions.marking is not None:
        pairs = predictions.in_usual_spellings(pairs, "ab")
        read = partial(_Differences.of_labels, marking=predictions.marking, loss=loss, label=label)
    differences = read(pairs)
    lower, upper = interval = paired_interval(
        differences.lowest, differences.highest, request.delta, _HALF * bool(roles.by)
    )
    subgroups = tuple(_by_subgroup(pairs, read, predictions, job, label)) if roles.by else ()

    a, b = (tally.rates(loss, label)[position, None] for position in (0, 1))
    first, second = roles.candidates
    better, verdict = _better(interval, roles), _verdict(interval, margin)
    better = better if all(each.better == better for each in subgroups) else None
    verdicts = {verdict, *(each.verdict for each in subgroups)}
    verdict = "fail" if "fail" in verdicts else verdict if len(verdicts) == 1 else "not_shown"
    assumed: list[Assumption] = ["test-groups", "groups-fixed"] if roles.group else ["test-rows", "rows-fixed"]
    applies: dict[Assumption, bool] = {
        "one-subgroup-each": "one-subgroup-each" in request_assumptions(request, tally),
        "labelled-rows": tally.n_unlabelled > 0,
    }
    drawn, *assumes = in_words([*assumed, *filter(applies.__getitem__, applies), *declared(request.facts)])
    pooled, warnings = float(Fraction(a.pooled - b.pooled, a.n_rows)), list(delta_warnings(request.delta))
    if (
        roles.group is not None
        and not roles.units.scale(job.metric.name)
        and (pooled * (a.mean - b.mean) < 0 or not lower <= pooled <= upper)
    ):
        warnings.append(
            f"Over pooled rows the difference is about {value_text(job.metric.name, pooled)}, unlike that in the "
            "average group. The interval weights groups equally, and large groups fare differently."
        )
    shown, recalls = (
        _rare_recalls(tally, positive, is_named=request.positive is not None) if label is None else (label, None)
    )
    if recalls and better and loss == ERROR and recalls[better == second] < recalls[better == first] - _FALL_IN_RECALL:
        warnings.append(
            f"{quoted(better)} has the lower error, but catches less of {quoted(str(shown))}. If that class matters "
            f"most, compare with --metric recall --positive {quoted(str(shown))}, or with --cost."
        )
    n_fresh = None
    if roles.group is None and not roles.by and not _is_settled(margin, interval):
        n_fresh = _draws_to_settle(differences, pooled, margin, request.delta)
        n_fresh = n_fresh and math.ceil(n_fresh * (sum(tally.classes.values()) or a.n_rows) / a.n_rows)
    return Comparison(
        difference_lower=lower,
        difference_upper=upper,
        better=better,
        verdict=verdict,
        margin=margin,
        delta=request.delta,
        names=(first, second),
        observed_difference=float(a.mean - b.mean),
        n_rows=a.n_rows,
        n_errors=None if differences.n_both_wrong is None else (int(a.pooled), int(b.pooled)),
        n_both_wrong=differences.n_both_wrong,
        n_groups=None if roles.group is None else a.n_draws,
        n_missing=(tally.n_missing[0], tally.n_missing[1]),
        n_unlabelled=tally.n_unlabelled,
        n_fresh_rows=n_fresh,
        baseline=commonest_label(tally.classes) if tally.classes and loss == ERROR else None,
        confusion=(tally.confusion(0), tally.confusion(1)),
        theorems=(PAIRED_GAFFKE.id, *filter(None, [subgroup_theorem(request, tally)])),
        subgroups=subgroups,
        by=request.by,
        assumes=(drawn, MODELS_FIXED, *assumes),
        warnings=tuple(warnings),
        _advice=tuple(warnings),
        metric=job.metric.name,
        positive=shown,
        observed=(float(a.mean), float(b.mean)),
        recalls=recalls,
        costs=() if request.costs is None else request.costs.about(tally.find_label).prices,
    ), predictions


def _by_subgroup(
    pairs: pl.DataFrame,
    read: Callable[[pl.DataFrame], _Differences],
    predictions: Predictions,
    job: CompareJob,
    label: str | None,
) -> Iterator[SubgroupDifference]:
    """Compare within each subgroup. They share half of delta, as the subgroups of `check` share all of it."""
    tally, spans = predictions.tally, predictions.tally.groups_span_subgroups
    by_name = in_each_subgroup(pairs.with_columns(predictions.subgroups.names(pairs["by"]))).partition_by(
        "by", as_dict=True
    )
    rates = tally.rates(job.metric.loss, label, by_subgroup=True)
    for own in tally.partitions:
        log_share = (
            _HALF + equal_log_share(len(tally.partitions)) + (srm_log_share if spans else equal_log_share)(len(own))
        )
        for name in own:
            differences, (a, b) = read(by_name[name,]), (rates.get((place, name)) for place in (0, 1))
            interval = paired_interval(
                differences.lowest, differences.highest, job.request.delta, log_share, spans=spans
            )
            yield SubgroupDifference(
                subgroup=name,
                difference_lower=interval[0],
                difference_upper=interval[1],
                better=_better(interval, job.roles),
                verdict=_verdict(interval, job.unit_margin),
                observed_difference=float(a.mean - b.mean) if a and b else None,
                n_rows=a.n_rows if a else 0,
            )


def _better(interval: Interval, roles: CheckRoles) -> str | None:
    return roles.candidates[1] if interval[0] > 0 else roles.candidates[0] if interval[1] < 0 else None


def _rare_recalls(
    tally: Tally, positive: str | None, *, is_named: bool
) -> tuple[str | None, tuple[float, float] | None]:
    """The class that the user named or else a rare one, and both models' recall of it."""
    if not is_named:
        if not 2 <= len(tally.classes) <= _MOST_CLASSES:
            return None, None
        positive = min(tally.classes, key=tally.classes.__getitem__)
        if tally.classes[positive] * len(tally.classes) >= 2 * _RARE_SHARE * sum(tally.classes.values()):
            return None, None
    a, b = (float(1 - tally.rates(MISS, positive)[position, None].mean) for position in (0, 1))
    return positive, (a, b)


def _verdict(interval: Interval, margin: float | None) -> Verdict | None:
    """Whether the second model is no worse than the first by more than the margin."""
    if margin is None:
        return None
    return "pass" if interval[0] >= -margin else "fail" if interval[1] < -margin else "not_shown"


def _is_settled(margin: float | None, interval: Interval) -> bool:
    return interval[0] > 0 or interval[1] < 0 if margin is None else _verdict(interval, margin) != "not_shown"


def _draws_to_settle(differences: _Differences, observed: float, margin: float | None, delta: float) -> int | None:
    """About how many draws would put one end of the interval past the line, if it is on the side that was observed."""
    line = -(margin or 0)
    is_below = observed < line
    spread = differences.highest if is_below else differences.lowest
    rate = spread.rate
    if math.isclose(rate.mean, line, abs_tol=1e-9) or (rate.mean < line) != is_below:
        return None

    # Rounded once, so that each size that is tried has few different losses to move.
    rounded = spread.moved(rate.n_draws, 0)

    def settles(n_draws: int) -> bool:
        unlucky = rounded.moved(n_draws, UNLUCKY_DEVIATIONS * (1 if is_below else -1))
        end = unlucky.bound(delta, _HALF, upper=is_below)
        return end < line if is_below else end > line

    return about_least_size(settles, rate.n_draws)
