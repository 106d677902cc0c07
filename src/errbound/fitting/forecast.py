"""The chance that a run will pass, and the limits that it could, from validation within the open rows.

These are estimates. They decide whether a run is worth its share of delta, and no guarantee rests on them.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, ndtri_exp

from errbound.claims.contrasts import Contrast
from errbound.claims.metrics import MISORDERED, Loss, Requirement
from errbound.claims.questions import Question
from errbound.claims.rates import Part, Rate
from errbound.engine.curve import Moments
from errbound.engine.walking import ScoreTally
from errbound.fitting import tuning
from errbound.support.arrays import Numbers, Positions

# The judging rows may come out so many standard deviations worse than the open ones.
_LUCK = np.linspace(-3.5, 3.5, 15)
# With no mistake seen, about this many are still to be expected in as many rows.
_UNSEEN_MISTAKES = 0.3
# A bound that pools classes is about as loose as an exact one with this much less of the log of delta.
_COST_OF_POOLING = 2.0

Limits = Mapping[Requirement, float]


class Prospect(NamedTuple):
    """The `steps` that a candidate might end at, and the log of its share of a run's delta.

    Validation gave the `moments` of each rate at those steps. A mistake counts for at most its `largest`.
    """

    steps: Positions
    log_share: float
    moments: Callable[[Part], Moments]
    largest: Callable[[Loss], float]

    @classmethod
    def of(cls, scores: ScoreTally, steps: Positions, log_share: float) -> "Prospect":
        return cls(
            steps, log_share, partial(_moments, scores, steps), lambda loss: float(scores.marking.scale(loss)[1])
        )


class Forecast:
    """The bounds that some prospects would get on `growth` times as many rows as were validated, as luck may have it.

    The steps of all of them are taken as one list. With a `scale`, the whole table is so many times as large. Limits
    and bounds are on the scale of mistakes.
    """

    def __init__(
        self,
        prospects: Sequence[Prospect],
        questions: Sequence[Question],
        log_level: float,
        growth: float,
        scale: float = 1.0,
    ) -> None:
        self._questions, self._growth, self._scale = questions, growth, scale
        self._bounds = [
            np.hstack(
                [self._by_luck(each, question, log_level + each.log_share + question.log_share) for each in prospects]
            )
            for question in questions
        ]

    def chances(self, limits: Limits) -> Numbers:
        """Give each step's chance of meeting all these limits."""
        own = (
            _chance_below(bounds, limits[each.requirement])
            for each, bounds in zip(self._questions, self._bounds, strict=True)
        )
        product: Numbers = np.prod(list(own), axis=0)
        return product

    def likely_bounds(self, step: int, chance: float) -> list[float]:
        """Give the bound that each question would meet with this chance, at one step."""
        return [float(np.interp(ndtri(chance) + tuning.FLATTERY, _LUCK, each[:, step])) for each in self._bounds]

    def eased(self, limits: Limits, worst: Limits, chance: float) -> Limits | None:
        """Move some limits the least part of the way to their `worst` that gives this chance, if any part does."""

        def at(way: float) -> Limits:
            return {each: limit + way * (worst.get(each, limit) - limit) for each, limit in limits.items()}

        way = _least(lambda way: self.chances(at(way)).max() >= chance, 1e-7, 0.999)
        return None if way is None else at(way)

    def _by_luck(self, prospect: Prospect, question: Question, log_level: float) -> Numbers:
        quantity, largest = question.quantity, prospect.largest(question.quantity.loss)
        parts, luck = (
            list(map(prospect.moments, quantity.parts)),
            _LUCK[:, None] / math.sqrt(len(quantity.parts)),
        )
        if isinstance(quantity, Contrast):
            return self._apart_by_luck(quantity, question.requirement, parts, log_level)
        with np.errstate(all="ignore"):
            bounds = quantity.at([self._upper(each, largest, luck, log_level - math.log(len(parts))) for each in parts])
            if len(parts) > 2 and quantity.loss.right_weight == 1:
                mean = np.mean([each.mean for each in parts], axis=0)
                pooled = Moments(np.min([each.n for each in parts], axis=0) * len(parts), mean, mean * (1 - mean))
                bounds = np.fmin(bounds, self._upper(pooled, largest, _LUCK[:, None], log_level - _COST_OF_POOLING))
        rising: Numbers = np.maximum.accumulate(np.nan_to_num(bounds, nan=largest), axis=0)
        return rising

    def _apart_by_luck(
        self, contrast: Contrast, requirement: Requirement, parts: Sequence[Moments], log_level: float
    ) -> Numbers:
        """Approximate a gap's bound by the normal one on its worst pair. Luck may widen it either way."""
        sizes, means, _ = map(np.array, zip(*parts, strict=True))
        limit = 1 - (requirement.limit or 0) if requirement.metric.is_complement else requirement.limit or 0
        with np.errstate(all="ignore"):
            values, errors = contrast.forecast(means, sizes * self._scale * self._growth, limit)
            pairs = (
                np.nan_to_num(values - errors * ndtri_exp(log_level), nan=np.inf).argmax(axis=0),
                np.arange(means.shape[1]),
            )
            value, error = values[pairs], errors[pairs]
            # These are the quantiles of a folded normal, nearly.
            centre = value / (noise := error * math.sqrt(1 + self._growth))
            folded = np.maximum(
                centre + _LUCK[:, None], ndtri((1 + ndtr(_LUCK[:, None])) / 2) * np.hypot(1, centre.clip(0, 1))
            )
            bounds: Numbers = np.nan_to_num(folded * noise - error * ndtri_exp(log_level), nan=1.0).clip(0, 1)
        return bounds

    def _upper(self, moments: Moments, largest: float, luck: Numbers, log_level: float) -> Numbers:
        """Approximate the bound on a mean loss by the beta distribution that has Gaffke's mean and variance."""
        n_seen, mean = moments.n * self._scale, moments.mean / largest
        n = n_seen * self._growth
        # The variance, as a share of the most that such a mean allows.
        spread = np.nan_to_num(moments.variance / largest**2 / (mean * (1 - mean)), nan=1.0, posinf=1.0).clip(1e-6, 1)
        mean = (mean * n_seen + _UNSEEN_MISTAKES * spread) / (n_seen + 2 * _UNSEEN_MISTAKES * spread)
        # On this scale a rate's noise is the same at any level. Both the open and the sealed rows have some.
        angle = np.arcsin(np.sqrt(mean)) + luck * np.sqrt(spread * (1 / n + 1 / n_seen)) / 2
        rate = np.sin(angle.clip(0, np.pi / 2)) ** 2
        first, second = ((n * each + 1) / (n + 1) for each in (rate, rate**2 + spread * rate * (1 - rate)))
        size = first * (1 - first) * (n + 2) / (second - first**2) - 1
        upper: Numbers = largest * _beta_quantile(first * size, (1 - first) * size, -float(ndtri_exp(log_level)))
        return upper


def _moments(scores: ScoreTally, steps: Positions, part: Part) -> Moments:
    with np.errstate(all="ignore"):
        if part.loss != MISORDERED:
            return scores.curve.moments(part, steps)
    rate = None if scores.ranking is None else scores.ranking.rates(part.subgroup is not None).get(part.subgroup)
    return moments_of(rate, len(steps))


def moments_of(rate: Rate | None, n_steps: int = 1) -> Moments:
    if rate is None:
        return Moments(*np.full((3, n_steps), np.nan))
    losses, counts = np.array([(amount / size, n) for amount, size, n in rate.tallies]).T
    variance = np.average((losses - np.average(losses, weights=counts)) ** 2, weights=counts)
    return Moments(*(np.full(n_steps, float(each)) for each in (rate.n_draws, rate.mean, variance)))


def _beta_quantile(a: Numbers, b: Numbers, deviations: float) -> Numbers:
    """Approximate a beta distribution's quantile at a normal score, by Paulson's cube root of an F ratio."""
    x, y = 1 / (9 * a), 1 / (9 * b)
    below = (1 - y) ** 2 - deviations**2 * y
    root = (
        (1 - x) * (1 - y) + deviations * np.sqrt((1 - x) ** 2 * y + (1 - y) ** 2 * x - deviations**2 * x * y)
    ) / below
    return np.where((below > 0) & (y < 1), a * root**3 / (a * root**3 + b), 1.0)


def _chance_below(bounds: Numbers, limit: float) -> Numbers:
    """Find the chance that each column's bound, which rises with ill luck, is within the limit."""
    n_within, steps = (bounds <= limit).sum(axis=0), np.arange(bounds.shape[1])
    low, high = (n_within - 1).clip(0), n_within.clip(max=len(_LUCK) - 1)
    width = np.maximum(bounds[high, steps] - bounds[low, steps], 1e-300)
    way = (limit - bounds[low, steps]).clip(0, width) / width
    chances: Numbers = ndtr(_LUCK[low] + way * (_LUCK[high] - _LUCK[low]) - tuning.FLATTERY) * (n_within > 0)
    return chances


def least_scale(is_enough: Callable[[float], bool]) -> float | None:
    """Find about how many times as many rows would be enough, or None if a million times would not."""
    return _least(is_enough, 1.0, 1e6)


def _least(is_enough: Callable[[float], bool], low: float, high: float) -> float | None:
    """Bisect on the log scale, to within 1%."""
    if not is_enough(high):
        return None
    while high > 1.01 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high
