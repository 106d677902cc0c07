"""Observed rates of mistakes, and the theorems that bound the true ones and whatever rises with them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

from errbound.claims.group_shares import GroupShares
from errbound.claims.metrics import COST, FRACTIONAL, MISORDERED, Loss, Outcome
from errbound.tails.dirichlet import mean_upper
from errbound.theorems.anytime import ANYTIME_MIXTURE, anytime_error_lower, anytime_error_upper
from errbound.theorems.arithmetic import float_down, float_up
from errbound.theorems.checks import log_level
from errbound.theorems.decisions import AUC_BLOCKS, CHEAP_JUDGE, GRADED_JUDGE, JUDGE_LOG_SHARES
from errbound.theorems.gaps import GROUPED_SHARE
from errbound.theorems.holdout import (
    HOLDOUT_BINOMIAL,
    OCCAM_BINOMIAL,
    holdout_error_lower,
    holdout_error_upper,
)
from errbound.theorems.means import HOLDOUT_GAFFKE, OCCAM_GAFFKE, kl_loss_lower, kl_loss_upper
from errbound.theorems.selection import ANYTIME_MIXTURE_LOSS, BALANCED_KL, CLASS_RATES, equal_log_share

# Losses are rounded up to whole numbers of 1 / LOSS_UNITS, so that a sum is the same however the rows are chunked.
LOSS_UNITS = 2**32
# The two bounds on balanced error are compared at this rate, so that the choice cannot depend on the errors.
_TYPICAL_RATE = Fraction(1, 10)


class Spread(NamedTuple):
    """How many draws had each loss, as (amount, size, draws) for a loss of amount / size, and the losses possible."""

    tallies: tuple[tuple[int, int, int], ...]
    least: int | Fraction = 0
    largest: int | Fraction = 1

    def bound(self, delta: float, log_share: float, *, upper: bool, leaves_one_out: bool = False) -> float:
        """Gaffke's bound on the true mean. The draw that is left out, if any, is the one that favours it most."""
        sign = 1 if upper else -1
        end = float_up(self.largest if upper else -self.least)
        values = [min(end, _quotient_up(sign * amount, size)) for amount, size, _ in self.tallies]
        counts = [n for *_, n in self.tallies]
        if leaves_one_out and counts:
            counts[values.index(min(values))] -= 1
        return sign * mean_upper(values, counts, end, log_level(delta, log_share)) + 0.0

    @property
    def opposite(self) -> "Spread":
        """The same draws, with the sign of each loss changed."""
        return Spread(tuple((-amount, size, n) for amount, size, n in self.tallies), -self.largest, -self.least)

    @property
    def rate(self) -> "Rate":
        """These draws, each taken as one row."""
        by_size: Counter[int] = Counter()
        for amount, size, n in self.tallies:
            by_size[size] += amount * n
        total = sum((Fraction(amount, size) for size, amount in by_size.items()), Fraction(0))
        return Rate.of_rows(total, sum(n for *_, n in self.tallies))._replace(spread=self)

    def moved(self, n_draws: int, deviations: float) -> "Spread":
        """About this many draws like these, if their mean came out so many standard errors higher. For forecasts."""
        n = sum(count for *_, count in self.tallies)
        mean = sum(amount / size * count for amount, size, count in self.tallies) / n
        variance = sum((amount / size - mean) ** 2 * count for amount, size, count in self.tallies) / n
        shift, ends = deviations * math.sqrt(variance / n_draws), [0, *accumulate(count for *_, count in self.tallies)]
        counts = [round(stop * n_draws / n) - round(start * n_draws / n) for start, stop in pairwise(ends)]
        moved: Counter[int] = Counter()
        for (amount, size, _), count in zip(self.tallies, counts, strict=True):
            # Rounded first, since a forecast has no need of thousands of different losses.
            loss = min(max(float(f"{amount / size:.2e}") + shift, self.least), self.largest)
            moved[int(loss * LOSS_UNITS)] += count
        return self._replace(tallies=tuple((amount, LOSS_UNITS, count) for amount, count in moved.items()))


def _quotient_up(amount: int, size: int) -> float:
    nearest = amount / size
    top, bottom = nearest.as_integer_ratio()
    return nearest if top * size >= amount * bottom else math.nextafter(nearest, math.inf)


class Judged(NamedTuple):
    """A model's losses by a cheap judge on `every_row`, and on the trusted rows the true loss less that."""

    every_row: Spread
    correction: Spread

    @classmethod
    def of_counts(cls, n_rows: int, n_differing: int, n_trusted: int, n_up: int, n_down: int) -> "Judged":
        """Count a judge of labels. Of the trusted rows, `n_up` are only truly wrong, and `n_down` only by the judge."""
        correction = Spread(((-1, 1, n_down), (0, 1, n_trusted - n_up - n_down), (1, 1, n_up)), least=-1)
        return cls(Spread(((0, 1, n_rows - n_differing), (1, 1, n_differing))), correction)

    def bounds(self, delta: float, log_share: float, *, upper: bool) -> tuple[float, float]:
        """Bound the judge's mean and the correction. On losses of 0 and 1, Gaffke's bound is the binomial one."""
        first, second = (
            spread.bound(delta, log_share + share, upper=upper)
            for spread, share in zip(self, JUDGE_LOG_SHARES[1:], strict=True)
        )
        return first, second


class Rate(NamedTuple):
    """An observed rate. `total` sums the losses of the draws, which are rows or groups, and `pooled` those of the rows.

    Whatever is in doubt, such as a missing prediction, is against the model here. `if_lenient` is then the rate with
    all of it in the model's favour. There is a `spread` unless every draw's loss must be 0 or 1, or the rate is of
    groups' `shares`.
    """

    n_draws: int
    total: int | Fraction
    n_rows: int
    pooled: int | Fraction
    if_lenient: "Rate | None" = None
    spread: Spread | None = None
    judge: Judged | None = None
    shares: GroupShares | None = None

    @classmethod
    def of_shares(cls, shares: GroupShares) -> "Rate":
        wrong, counted = (sum(each[part] * each[3] for each in shares.tallies) for part in (0, 1))
        return cls(shares.n_draws, shares.mean * shares.n_draws, counted, wrong, shares=shares)

    @classmethod
    def of_rows(cls, total: int | Fraction, n_rows: int) -> "Rate":
        return cls(n_rows, total, n_rows, total)

    @property
    def lenient(self) -> "Rate":
        """The rate that a refutation must rest on."""
        return self.if_lenient or self

    @property
    def tallies(self) -> tuple[tuple[int, int, int], ...]:
        """The draws by their loss, as in `Spread`, whether or not it has one."""
        if self.shares is not None:
            return tuple((wrong, size, n) for wrong, _, size, n in self.shares.tallies)
        n_wrong = int(self.total)
        return self.spread.tallies if self.spread else ((0, 1, self.n_draws - n_wrong), (1, 1, n_wrong))

    @property
    def mean(self) -> Fraction:
        return Fraction(self.total, self.n_draws)


NO_ROWS = Rate.of_rows(0, 0)


@dataclass(frozen=True, kw_only=True)
class Method:
    """Which theorem bounds a rate. It follows from the options, never from whether the losses happen to be whole.

    With `has_prior`, a candidate's share of delta is its weight. The arithmetic is the same, under Occam's name.
    """

    delta: float
    anytime: bool = False
    is_grouped: bool = False
    has_losses: bool = False
    leaves_one_out: bool = False
    has_prior: bool = False
    has_judge: bool = False
    largest_cost: int | Fraction = 1

    def is_fractional(self, loss: Loss) -> bool:
        return self.is_grouped or self.has_losses or loss in FRACTIONAL

    def theorem(self, loss: Loss) -> str:
        is_fractional = self.is_fractional(loss)
        if self.anytime:
            return (ANYTIME_MIXTURE_LOSS if is_fractional else ANYTIME_MIXTURE).id
        if loss == MISORDERED or self.has_judge:
            return (AUC_BLOCKS if not self.has_judge else GRADED_JUDGE if self.has_losses else CHEAP_JUDGE).id
        if self.is_grouped and loss.follows_predictions:
            return GROUPED_SHARE.id
        if self.has_prior:
            return (OCCAM_GAFFKE if is_fractional else OCCAM_BINOMIAL).id
        return (HOLDOUT_GAFFKE if is_fractional else HOLDOUT_BINOMIAL).id

    def worst(self, loss: Loss) -> int | Fraction:
        """The largest loss that a row can have."""
        return self.largest_cost if loss == COST else 1

    def bound(self, rate: Rate, loss: Loss, log_share: float, *, upper: bool) -> float:
        if rate.n_draws <= self.leaves_one_out:
            return float_up(self.worst(loss) * upper)
        assert self.anytime or bool(rate.spread or rate.shares) == self.is_fractional(loss)
        return _bound(self, rate._replace(if_lenient=None), self.worst(loss), log_share, upper)


@lru_cache(maxsize=1024)
def _bound(method: Method, rate: Rate, worst: int | Fraction, log_share: float, upper: bool) -> float:
    """Bound one rate. This is cached, because many candidates have the same count."""
    delta, outward, farther = method.delta, float_up if upper else float_down, max if upper else min
    if rate.judge is not None:
        corrected = sum(map(Fraction, rate.judge.bounds(delta, log_share, upper=upper)), Fraction(0))
        direct = _bound(method, rate._replace(judge=None), worst, log_share + JUDGE_LOG_SHARES[0], upper)
        return (min if upper else max)(direct, min(1.0, max(0.0, outward(corrected))))
    if rate.shares is not None:
        return rate.shares.bound(log_level(delta, log_share), upper=upper, leaves_one_out=method.leaves_one_out)
    if rate.spread is not None and not method.anytime:
        bound = rate.spread.bound(delta, log_share, upper=upper, leaves_one_out=method.leaves_one_out)
        # The blocks of an AUC may be luckier than all the pairs, from which its mean is taken.
        return farther(bound, outward(rate.mean))
    n_errors = (math.ceil if upper else math.floor)(Fraction(rate.total, worst))
    bounds = (
        (anytime_error_lower, anytime_error_upper) if method.anytime else (holdout_error_lower, holdout_error_upper)
    )
    return outward(
        worst * Fraction(bounds[upper](n_errors=n_errors, n_rows=rate.n_draws, delta=delta, log_share=log_share))
    )


class Part(NamedTuple):
    """A rate that can be counted: a loss about a class, in a subgroup or in all the rows, that adds or takes away."""

    loss: Loss
    label: str | None = None
    subgroup: str | None = None
    sign: Literal[1, -1] = 1


@dataclass(frozen=True)
class Quantity:
    """A metric's true rate of mistakes: the mean of the `parts` that add, less the mean of any that take away.

    A rate that is counted directly is its own one part, and a mean over classes has a part for each. With a
    `prevalence`, the parts are instead the miss rate and the false alarm rate of the class that is so common.
    """

    loss: Loss
    parts: tuple[Part, ...]
    prevalence: Fraction | None = None

    @property
    def is_single_rate(self) -> bool:
        """Whether it is just the one rate that was counted."""
        return len(self.parts) == 1 and self._is_plain_mean

    @property
    def _is_plain_mean(self) -> bool:
        return self.loss.right_weight == 1 and all(part.sign > 0 for part in self.parts)

    def within(self, subgroup: str | None) -> "Quantity":
        """Return the same quantity, of this subgroup's rows alone."""
        return replace(self, parts=tuple(part._replace(subgroup=subgroup) for part in self.parts))

    def at(self, values: Sequence[Any]) -> Any:
        """The quantity if its parts had these values, or None if it would be a share of nothing. They may be arrays."""
        if self.prevalence is None:
            signs = [part.sign for part in self.parts]
            return sum(
                sign * sum(self.loss.weighted(each) for own, each in zip(signs, values, strict=True) if own == sign) / n
                for sign, n in Counter(signs).items()
            )
        prevalence = self.prevalence if isinstance(values[0], Fraction) else float(self.prevalence)
        shares = {
            Outcome.HIT: prevalence * (1 - values[0]),
            Outcome.MISS: prevalence * values[0],
            Outcome.FALSE_ALARM: (1 - prevalence) * values[1],
            Outcome.REJECTION: (1 - prevalence) * (1 - values[1]),
        }
        wrong, counted = (sum(map(shares.__getitem__, part)) for part in (self.loss.wrong, self.loss.counted))
        return None if isinstance(counted, Fraction) and not counted else self.loss.weighted(wrong / counted)

    def observed(self, rates: Sequence[Rate], *, complement: bool = False) -> float | None:
        if not all(rate.n_draws for rate in rates):
            return None
        if self.is_single_rate:
            total, n = rates[0].total, rates[0].n_draws
            return float((n - total if complement else total) / n)
        value = self.at([rate.mean for rate in rates])
        return None if value is None else float(1 - value if complement else value)

    def bound(self, rates: Sequence[Rate], method: Method, log_share: float, *, upper: bool) -> float:
        """Bound the true quantity. Where a rate is bounded from below, all doubt is in the model's favour."""
        rates = [
            rate if upper == (part.sign > 0) else rate.lenient for part, rate in zip(self.parts, rates, strict=True)
        ]
        if self.is_single_rate:
            return method.bound(rates[0], self.loss, log_share, upper=upper)
        if self._pools_classes(rates, method, log_share):
            return _pooled_bound(rates, method, log_share, upper=upper)
        return self._union_bound(rates, method, log_share, upper=upper)

    def theorems(self, rates: Sequence[Rate], method: Method, log_share: float) -> tuple[str, ...]:
        if len(rates) == 1:
            return (method.theorem(self.loss),)
        is_pooled = self._pools_classes(rates, method, log_share)
        return (BALANCED_KL.id,) if is_pooled else (CLASS_RATES.id, method.theorem(self.loss))

    def _union_bound(self, rates: Sequence[Rate], method: Method, log_share: float, *, upper: bool) -> float:
        value = self.at(list(map(Fraction, self.part_bounds(rates, method, log_share, upper=upper))))
        return float(upper) if value is None else (float_up if upper else float_down)(value)

    def part_bounds(self, rates: Sequence[Rate], method: Method, log_share: float, *, upper: bool) -> list[float]:
        """Bounds on the parts that hold together."""
        each = log_share + equal_log_share(len(rates))
        pairs = zip(self.parts, rates, strict=True)
        return [method.bound(rate, self.loss, each, upper=upper == (part.sign > 0)) for part, rate in pairs]

    def _pools_classes(self, rates: Sequence[Rate], method: Method, log_share: float) -> bool:
        """Say whether to pool the classes, as many of like size gain by. Only their sizes may decide it."""
        if len(rates) <= 2 or method.anytime or method.is_grouped or not self._is_plain_mean:
            return False
        if not all(rate.n_draws for rate in rates):
            return False
        typical = [Rate.of_rows(math.floor(rate.n_draws * _TYPICAL_RATE), rate.n_draws) for rate in rates]
        pooled = _pooled_bound(typical, method, log_share, upper=True)
        return pooled < self._union_bound(typical, method, log_share, upper=True)


def _pooled_bound(rates: Sequence[Rate], method: Method, log_share: float, *, upper: bool) -> float:
    n = min(rate.n_draws for rate in rates) * len(rates)
    mean = (float_up if upper else float_down)(Fraction(sum(rate.mean for rate in rates), len(rates)))
    return (kl_loss_upper if upper else kl_loss_lower)(
        mean_loss=mean, n_rows=n, delta=method.delta, log_share=log_share
    )
