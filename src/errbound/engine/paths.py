"""Planning a path from rows that will not be judged: which steps to test, in what order, and with what weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr

from errbound.claims.questions import Question
from errbound.claims.rates import Quantity
from errbound.engine.candidates import Step
from errbound.engine.curve import Curve
from errbound.support.arrays import Mask, Numbers, Positions
from errbound.support.digits import shortest_between

# One threshold; a band between two; or one under which nothing is decided.
Shape = Literal["cut", "band", "margin"]

# Edges are at this many quantiles of the scores, and as many of the rarer class's. A band tries every pair of them.
_N_QUANTILES = {"cut": 150, "margin": 150, "band": 60}
_MOST_STEPS = 250
# About the room at which a step passes half the time, at the usual delta.
ROOM_TO_PASS = 1.75
# A step with this much room will pass, and one with minus this much will not, so few such are kept.
_SURE_ROOM, _STRIDE_WHEN_SURE = 5.0, 8
# The walk starts where there is most room. In case that step fails by ill luck, one start before it and two after
# have some weight too, each where the room has fallen to this share. The weights are exact, and sum to 1.
_WEIGHT_AT_PEAK, _START_BEFORE, _STARTS_AFTER = 0.625, (0.8, 0.1875), ((0.85, 0.125), (0.6, 0.0625))
# Under a gap, the safest step keeps this weight. Room is then a noisy estimate and is needed on both sides, so a step's
# chance counts on only a part of it, and is raised to a power.
_WEIGHT_WHERE_SURE, _GAP_ROOM_TRUSTED, _CAUTION_FOR_GAP = 0.125, 0.7, 3


@dataclass(frozen=True)
class StepPath:
    """Steps from the safest to the boldest. `room` and `objective` are forecasts for each."""

    steps: Sequence[Step]
    weights: Sequence[float]
    room: Numbers
    objective: Numbers

    @property
    def likely_end(self) -> int:
        """The place at which the walk will probably end."""
        passing = np.flatnonzero(self.room >= ROOM_TO_PASS)
        return int(passing[-1] if len(passing) else self.room.argmax())

    def expected_objective(self, boost: float) -> float:
        """The mean objective at the walk's end, with this many times the room. To pass nothing counts as the worst."""
        peak = int(self.room.argmax())
        reached = np.minimum.accumulate(ndtr(self.room[peak:] * boost - ROOM_TO_PASS))
        losses = np.nan_to_num(self.objective[peak:], posinf=1.0)
        return float(-np.diff(reached, append=0) @ losses + (1 - reached[0]) * max(1.0, losses.max()))


def round_edges(scores: Numbers, is_rare: Mask, shape: Shape) -> Numbers:
    """Round numbers that cut these scores at their quantiles, with one under them all and one over."""
    distinct = np.unique(scores[np.isfinite(scores)])
    if not len(distinct):
        return np.zeros(1)
    shares = np.linspace(0, 1, _N_QUANTILES[shape])
    # Closer at the ends, where a strict requirement is met.
    shares = (shares + (1 - np.cos(np.pi * shares)) / 2) / 2
    parts = [part for mask in (np.isfinite(scores), is_rare & np.isfinite(scores)) if len(part := scores[mask])]
    cuts = np.concatenate([np.quantile(part, shares.clip(0, 1), method="nearest") for part in parts])
    reach = max(distinct[-1] / 4 - distinct[0] / 4, abs(distinct[-1]) / 1e6) or 1.0
    with np.errstate(over="ignore"):
        ends = np.concatenate([[distinct[0] - reach], distinct, [distinct[-1] + reach]]).clip(-1e308, 1e308)
    places = [*np.unique(np.searchsorted(distinct, cuts)), len(distinct)]
    return np.unique([0.0 - shortest_between(-ends[place + 1], -ends[place]) for place in places])


def all_steps(n_edges: int, shape: Shape) -> Positions:
    places = np.arange(n_edges)
    if shape == "band":
        return np.column_stack(np.triu_indices(n_edges))
    return np.column_stack([places if shape == "cut" else np.full(n_edges, -1), places])


def plan_path(
    curve: Curve,
    shape: Shape,
    questions: Sequence[Question],
    objective: Quantity,
    growth: float,
    *,
    daring: float = 0.0,
) -> StepPath:
    """Plan a path for `growth` times as many judging rows as the curve has. With no limits, there is one step.

    If the curve understates the model, its main start may give up a `daring` share of the room for a bolder step.
    """
    steps = all_steps(curve.n_edges, shape)
    losses = np.nan_to_num(curve.values(objective, steps), nan=np.inf)
    room = curve.room(questions, steps, growth)
    kept = _frontier(losses, room) if np.isfinite(room).any() else np.array([losses.argmin()])
    has_gap = any(each.quantity.loss.contrast for each in questions) and np.isfinite(room).any()
    weights = _starts_for_gap(room[kept], losses[kept]) if has_gap else _starts(room[kept], daring)
    first = int(np.flatnonzero(weights)[0])
    kept = kept[first:]
    return StepPath([Step(*step) for step in steps[kept].tolist()], weights[first:].tolist(), room[kept], losses[kept])


def _frontier(losses: Numbers, room: Numbers) -> Positions:
    """From the worst objective to the best, the steps that no others on both sides beat for room."""
    order = np.lexsort((room, -losses))
    peak = len(order) - 1 - int(room[order][::-1].argmax())
    before, after = order[:peak], order[peak:]
    before = before[room[before] >= np.maximum.accumulate(room[before])]
    after = after[room[after] >= np.maximum.accumulate(room[after][::-1])[::-1]]
    is_open = np.abs(room[after]) < _SURE_ROOM
    # Scores with few values can leap from a sure pass to a sure miss, and the last sure step is then the one to end at.
    is_last_sure = np.diff(room[after] >= _SURE_ROOM, append=False)
    after = after[is_open | is_last_sure | (np.arange(len(after)) % _STRIDE_WHEN_SURE == 0) | (after == after[-1])]
    return np.append(before, after[np.unique(np.linspace(0, len(after) - 1, _MOST_STEPS).round().astype(np.intp))])


def _starts(room: Numbers, daring: float) -> Numbers:
    weights, peak = np.zeros(len(room)), len(room) - 1 - int(room[::-1].argmax())
    if not 0 < room[peak] < _SURE_ROOM:
        weights[peak] = 1
        return weights
    peak = int(np.flatnonzero(room >= (1 - daring) * room[peak])[-1])
    weights[peak] = _WEIGHT_AT_PEAK
    share, weight = _START_BEFORE
    weights[np.abs(room[: peak + 1] - share * room[peak]).argmin()] += weight
    for share, weight in _STARTS_AFTER:
        weights[peak + np.abs(room[peak:] - share * room[peak]).argmin()] += weight
    return weights


def _starts_for_gap(room: Numbers, losses: Numbers) -> Numbers:
    """Start mainly at the step with most to gain, for its chance. A gap can fail at one step, and pass at the next."""
    weights, peak = np.zeros(len(room)), int(room.argmax())
    chances = ndtr(room[peak:] * _GAP_ROOM_TRUSTED - ROOM_TO_PASS) ** _CAUTION_FOR_GAP
    losses = np.nan_to_num(losses[peak:], posinf=1.0)
    weights[peak] = _WEIGHT_WHERE_SURE
    weights[peak + ((losses[0] - losses) * chances).argmax()] += 1 - _WEIGHT_WHERE_SURE
    return weights
