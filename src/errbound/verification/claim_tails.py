"""Whether saved counts show a claim at a level, by arithmetic that the code which made the claim does not share."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import permutations

from errbound.claims.metrics import METRICS, base_name
from errbound.claims.records import Claim
from errbound.storage.provenance import CountedRate
from errbound.verification.ball_arithmetic import (
    binomial_tail_is_small,
    kl_tail_is_small,
    log_rounded_down,
    mixture_is_small,
)
from errbound.verification.gap_tail import difference_is_shown
from errbound.verification.mean_tail import mean_tail_is_small
from errbound.verification.metric_rules import RULES

# Each kind of draw, in rising order: its loss, how much of it counts, and how many there were.
Draws = list[tuple[Fraction, Fraction, int]]

# Format 1's theorem for groups.
OCCAM_KL = "occam-kl/1"
JUDGE_THEOREMS = ("cheap-judge/1", "graded-judge/1")


def draws_of(rate: CountedRate) -> Draws:
    found: Counter[tuple[Fraction, Fraction]] = Counter()
    for place, (amount, size, n_draws) in enumerate(rate.tallies):
        found[Fraction(amount, size), Fraction(rate.counted[place] if rate.counted else size, size)] += n_draws
    return sorted((*kind, n) for kind, n in (+found).items())


def mean_of(draws: Draws) -> Fraction | None:
    weight = sum(counted * n for _, counted, n in draws)
    return sum((loss * n for loss, _, n in draws), Fraction(0)) / weight if weight else None


def on_mistakes(claim: Claim) -> Fraction:
    return Fraction(claim.bound) if claim.side == "upper" else 1 - Fraction(claim.bound)


def from_0_to_1(claim: Claim, ends: tuple[float, float] | None = None) -> Claim:
    """Put a claim about grades between these `ends`, or about capped errors, on the scale of its counts."""
    if claim.metric in ("mae", "rmse"):
        low, width, power = Fraction(0), Fraction(claim.cap or 0), 2 if claim.metric == "rmse" else 1
    elif ends is not None:
        low, width, power = Fraction(0 if claim.between else ends[0]), Fraction(ends[1]) - Fraction(ends[0]), 1
    else:
        return claim
    if width <= 0 or not math.isfinite(claim.bound) or (power == 2 and claim.bound < 0):
        return replace(claim, bound=-1.0)
    bound = ((Fraction(claim.bound) - low) / width) ** power
    bound = min(bound, Fraction(2))
    limit = claim.limit and float((Fraction(claim.limit) - low) / width) ** power
    return replace(claim, bound=_rounded_down(bound) if claim.side == "upper" else -_rounded_down(-bound), limit=limit)


@dataclass(frozen=True, kw_only=True)
class Terms:
    """All that a claim's arithmetic needs besides its counts. `prevalence` is that of the class `positive`."""

    delta: float
    is_grouped: bool
    leaves_one_out: bool
    largest_cost: Fraction
    n_partitions: int = 1
    anytime: bool = False
    prevalence: float | None = None
    positive: str | None = None

    def largest(self, claim: Claim) -> Fraction:
        return self.largest_cost if claim.metric == "cost" else Fraction(1)

    def are_whole(self, claim: Claim, rates: Sequence[CountedRate]) -> bool:
        """Say whether these counts are of a shape that can be worked with."""
        is_judged = claim.theorem in JUDGE_THEOREMS
        by_flag = self.is_grouped and RULES[base_name(claim.metric)].counts_by_flag
        return (
            0 <= claim.bound < math.inf
            and claim.log_share <= 0
            and (len(rates) == 3 if is_judged else len(rates) > 0)
            and bool(claim.between) == (base_name(claim.metric) != claim.metric)
            and (not claim.between or (len(rates) == 2 * len(claim.between) >= 4 and 0 < (claim.limit or 0) < 1))
            and all(
                len(rate.counted) == len(rate.tallies) * by_flag
                and (rate.bound is None or 0 <= rate.bound < math.inf)
                and all(
                    loss <= counted * (2 if is_judged and rate is rates[2] else self.largest(claim))
                    and 0 < counted <= 1
                    for loss, counted, _ in draws_of(rate)
                )
                for rate in rates
            )
        )

    def confirms(self, claim: Claim, rates: Sequence[CountedRate], log_share: float) -> bool:
        """Say whether these counts show the claim, at delta exp(`log_share`)."""
        most, rule = on_mistakes(claim), RULES[base_name(claim.metric)]
        if most < 0:
            # No rate is so low, and a rule's scale need not rise there.
            return False
        if claim.between:
            return most >= 1 or self._confirms_contrast(claim, rates, log_share)
        if claim.theorem in JUDGE_THEOREMS:
            return self._confirms_judged(claim, rates, log_share)
        if len(rates) == 1:
            return self._is_below(claim, draws_of(rates[0]), _rounded_down(rule.to_share(most)), log_share)
        bounds = [1.0 if rate.bound is None else min(1.0, rate.bound) for rate in rates]
        if self._of_parts(claim, list(map(Fraction, bounds))) <= most:
            each = _shared(log_share, Fraction(1, len(rates)))
            return all(
                self._is_below(claim, draws_of(rate), bound, each) for rate, bound in zip(rates, bounds, strict=True)
            )
        # Otherwise the classes were pooled, which only the mean of many plain rates allows.
        means = [mean_of(draws_of(rate)) for rate in rates]
        if len(rates) == 2 or None in means or not rule.is_the_share or self.is_grouped or self.anytime:
            return False
        n_draws = len(rates) * min(sum(n for *_, n in rate.tallies) for rate in rates)
        mean = sum(filter(None, means), Fraction(0)) / len(rates)
        return kl_tail_is_small(mean, n_draws, _rounded_down(most), self.delta, log_share)

    def _of_parts(self, claim: Claim, bounds: Sequence[Fraction]) -> Fraction:
        """Work out a mean over classes or, with a prevalence, a metric from its misses and its false alarms."""
        rule = RULES[claim.metric]
        if rule.is_over_classes or self.prevalence is None or len(bounds) != 2:
            return sum(map(rule.from_share, bounds), Fraction(0)) / len(bounds)
        own, (missed, alarmed) = Fraction(repr(self.prevalence)), bounds
        own = own if claim.label in (None, self.positive) else 1 - own
        shares = own * (1 - missed), own * missed, (1 - own) * alarmed, (1 - own) * (1 - alarmed)
        kept = [(share, is_wrong) for share, counts, is_wrong in zip(shares, *rule.outcomes, strict=True) if counts]
        total = sum(share for share, _ in kept)
        return (
            rule.from_share(sum((share for share, wrong in kept if wrong), Fraction(0)) / total)
            if total
            else Fraction(1)
        )

    def _is_below(self, claim: Claim, draws: Draws, bound: float, log_share: float, largest: int = 0) -> bool:
        """Say whether some draws show that their true mean is at most the bound."""
        most, level = Fraction(largest) or self.largest(claim), (self.delta, log_share)
        if bound >= most:
            return True
        is_share = self.is_grouped and RULES[base_name(claim.metric)].counts_by_flag
        tallies = sorted((loss - Fraction(bound) * counted * is_share, n) for loss, counted, n in draws)
        if self.leaves_one_out and tallies:
            tallies[0] = tallies[0][0], tallies[0][1] - 1
        total, n_draws = sum((loss * n for loss, n in tallies), Fraction(0)), sum(n for _, n in tallies)
        if is_share:
            return mean_tail_is_small(tallies, 1 - Fraction(bound), 0.0, *level)
        if self.anytime:
            return mixture_is_small(math.ceil(total / most), n_draws, _rounded_down(Fraction(bound) / most), *level)
        if claim.theorem == OCCAM_KL:
            return kl_tail_is_small(total / max(1, n_draws), n_draws, bound, *level)
        if most == 1 and claim.metric != "cost" and all(loss in (0, 1) for loss, _ in tallies):
            return binomial_tail_is_small(int(total), n_draws, bound, *level)
        return mean_tail_is_small(tallies, most, bound, *level)

    def _confirms_judged(self, claim: Claim, rates: Sequence[CountedRate], log_share: float) -> bool:
        most, (trusted, judged, raised) = on_mistakes(claim), map(draws_of, rates)
        alone, of_judge, of_correction = (_shared(log_share, Fraction(part, 100)) for part in (20, 8, 72))
        first, second = rates[1].bound or 0.0, rates[2].bound or 0.0
        # The correction was saved with 1 added, which may have rounded it up.
        second = min(second, _rounded_down(most + 1 - Fraction(first)))
        return self._is_below(claim, trusted, _rounded_down(most), alone) or (
            self._is_below(claim, judged, first, of_judge) and self._is_below(claim, raised, second, of_correction, 2)
        )

    def _confirms_contrast(self, claim: Claim, rates: Sequence[CountedRate], log_share: float) -> bool:
        """Take every ordered pair of subgroups: the first as high as it can be read, and the second as low."""
        size, is_gap = len(claim.between), claim.metric.startswith("gap")
        is_of_rest = not is_gap and METRICS[base_name(claim.metric)].is_complement
        r, g = (1.0, claim.bound) if is_gap else (claim.bound, 0.0)
        strict, lenient = ([draws_of(rate) for rate in part] for part in (rates[:size], rates[size:]))
        pairs = list(permutations(range(size), 2))
        if claim.theorem == "exact-gap/1":
            if self.is_grouped or self.anytime or any(loss % 1 for own in (*strict, *lenient) for loss, *_ in own):
                return False
            highs, lows = (
                [(sum(n for loss, _, n in own if loss != is_of_rest), sum(n for *_, n in own)) for own in part]
                for part in ((lenient, strict) if is_of_rest else (strict, lenient))
            )
            level, ordering = math.log(self.delta) + log_share, 1.0 if is_gap else claim.limit or 1.0
            return all(difference_is_shown(highs[a], lows[b], ordering, r, g, level) for a, b in pairs)
        each = _shared(log_share, Fraction(1, 2 * size * (size + 1) if self.anytime or self.leaves_one_out else 2))
        above = [Fraction(1 if rate.bound is None else rate.bound) for rate in rates[:size]]
        below = [Fraction(rate.bound or 0) for rate in rates[size:]]
        rests = [[(counted - loss, counted, n) for loss, counted, n in own] for own in lenient]
        ends = zip([*strict, *rests], [*above, *(1 - low for low in below)], strict=True)
        if is_of_rest:
            above, below = [1 - low for low in below], [1 - high for high in above]
        return all(Fraction(r) * above[a] - below[b] <= Fraction(g) for a, b in pairs) and all(
            self._is_below(claim, draws, _rounded_down(end), each) for draws, end in ends
        )


def _shared(log_share: float, part: Fraction) -> float:
    return math.nextafter(log_share + log_rounded_down(part), -math.inf)


def _rounded_down(number: Fraction) -> float:
    nearest = float(number)
    return nearest if nearest <= number else math.nextafter(nearest, -math.inf)
