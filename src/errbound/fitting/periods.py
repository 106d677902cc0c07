"""For a fit that is judged on the latest rows: its results by period, and whether it has lapsed by the last."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from errbound.claims.judging import make_claim, rates_of
from errbound.claims.questions import choose_method, pose_questions
from errbound.claims.request import Request
from errbound.engine.tally import Tally
from errbound.fitting.counting import JudgingRows, SecondReading
from errbound.fitting.judging import Winner
from errbound.models.condition import cell_text
from errbound.storage.fitted_model import FittedModel, Period
from errbound.support.arrays import Positions
from errbound.support.text import quoted
from errbound.tables.timeline import Timeline, nearest_cuts
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys

# The last third and the last tenth of the judged rows are looked at. A sound model trips that once in 1,000 times.
_PARTS_OF_PERIOD, _CHANCE = (3, 10), 0.0005


def latest_readings(timeline: Timeline) -> list[SecondReading]:
    """Take the very latest of the judged rows by themselves."""
    cause = (
        f"The latest rows by {quoted(timeline.column.name)} refute what the judged period as a whole shows, so the "
        "future is not like that period. Fit on the rows since the change alone. If such swings come and go, as "
        "seasons do, declare that with --assume unordered."
    )
    ordered = np.sort(timeline.row_times[timeline.row_times >= timeline.judged_from])
    starts = {ordered[-1 - len(ordered) // parts] for parts in _PARTS_OF_PERIOD} - {ordered[0]}
    return [SecondReading(cause, np.flatnonzero(timeline.row_times < start)) for start in sorted(starts)]


def is_refuted(tally: Tally, winner: Winner, request: Request) -> bool:
    """Say whether these counts refute one of the winner's claims, by a test that a true one seldom fails."""
    method, questions = choose_method(request, tally), pose_questions(request, tally, winner.positive)
    log_share = min(0.0, math.log(_CHANCE / request.delta / len(questions)))
    for question, claim in zip(questions, winner.claims, strict=True):
        at_bound = replace(question, requirement=replace(question.requirement, limit=claim.bound))
        if make_claim(at_bound, rates_of(question.quantity, tally, 0), method, log_share).verdict == "fail":
            return True
    return False


def period_table(fitted: FittedModel, timeline: Timeline, judging: JudgingRows, idle: Positions) -> tuple[Period, ...]:
    """Tabulate the results in periods of about a tenth of the draws. The `idle` rows are in none."""
    ordered, spelling = np.sort(timeline.row_times[~timeline.is_set_aside]), fitted.schema.spelling
    cuts = nearest_cuts(ordered if timeline.is_panel else np.sort(timeline.times), np.arange(1, 10))
    cuts = np.union1d(cuts, ordered[np.searchsorted(ordered, timeline.judged_from)])
    periods = np.searchsorted(cuts, timeline.row_times, side="right")
    counts = judging.by_period(fitted.label, fitted.model, periods, idle)
    codes, positive = counts["pred"].cast(pl.Int64), word_key(fitted.positive or "", spelling)
    truth, predicted = (
        as_keys(counts["truth"], spelling),
        as_keys(pl.Series([*fitted.labels, None]).gather(codes), spelling),
    )
    is_decided = (codes != len(fitted.schema.labels)) | (codes == fitted.no_label) | fitted.schema.is_numeric
    kinds = {
        "n_rows": truth.is_not_null(),
        "n_undecided": ~is_decided,
        "n_errors": is_decided & truth.ne_missing(predicted),
        "n_positive": is_decided & (truth == positive),
        "n_flagged": predicted == positive,
        "n_caught": (truth == positive) & (predicted == positive),
    }
    firsts, lasts = np.append(ordered[0], cuts), np.append(ordered[np.searchsorted(ordered, cuts) - 1], ordered[-1])
    places = counts["group"].cast(pl.Int64)
    return tuple(
        Period(
            first=cell_text(timeline.column, first),
            last=cell_text(timeline.column, last),
            is_judged=first >= timeline.judged_from,
            **{name: int(counts["n"].filter(holds & (places == place)).sum()) for name, holds in kinds.items()},
        )
        for place, (first, last) in enumerate(zip(firsts.tolist(), lasts.tolist(), strict=True))
    )
