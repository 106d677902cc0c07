"""About how many rows would settle a claim that was not shown, four times in five."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import NormalDist
from typing import Literal

from errbound.claims.contrasts import Contrast
from errbound.claims.judging import make_claim
from errbound.claims.questions import Question
from errbound.claims.rates import Judged, Method, Rate, Spread
from errbound.claims.records import Claim
from errbound.errors import InputError
from errbound.planning.holdout import DEFAULT_POWER, ExactTest, PowerSearch
from errbound.theorems.arithmetic import least_integer
from errbound.theorems.checks import log_level
from errbound.theorems.gaps import EXACT_GAP
from errbound.theorems.holdout import HOLDOUT_BINOMIAL

Ending = Literal["pass", "fail"]

# The normal quantile of DEFAULT_POWER.
UNLUCKY_DEVIATIONS = 0.8416
_GROWTH = 1.02
_MOST_STEPS = round(math.log(1e12) / math.log(_GROWTH))


@dataclass(frozen=True, kw_only=True)
class NextTest:
    """About how many rows would settle the claim at position `claim`, as `outcome`, if what was observed is the truth.

    The size is None where the rows give no hint. With `anytime` it is a total; otherwise the rows must be fresh.
    """

    claim: int
    outcome: Literal["pass", "fail"] | None
    n_rows: int | None
    n_groups: int | None


def about_least_size(is_enough: Callable[[int], bool], guess: int) -> int | None:
    """The least size, to within 2%, or None if a trillion would not do."""
    start = round(math.log(guess) / math.log(_GROWTH))
    steps = least_integer(lambda steps: is_enough(math.ceil(_GROWTH**steps)), 0, _MOST_STEPS, start)
    return None if steps is None else math.ceil(_GROWTH**steps)


def plan_next_test(
    answers: Sequence[tuple[Question, Sequence[Rate], Claim]],
    method: Method,
    everything: Rate,
    *,
    is_walked: bool = False,
) -> NextTest:
    """Passing takes every claim, so the hardest sets the size. Failing takes one, so the easiest does."""
    sizes: dict[Ending | None, dict[int, float]] = {"pass": {}, "fail": {}, None: {}}
    outcomes = [_likely_outcome(claim) for *_, claim in answers]
    if is_walked and "fail" in outcomes:
        return NextTest(claim=outcomes.index("fail"), outcome=None, n_rows=None, n_groups=None)
    answers = [
        _as_refuted(*answer) if outcome == "fail" else answer for answer, outcome in zip(answers, outcomes, strict=True)
    ]
    for position, (question, rates, claim) in enumerate(answers):
        if claim.verdict == "not_shown":
            outcome = outcomes[position] if outcomes[position] == _likely_outcome(claim) else None
            size = outcome and _draws_to_settle(question, rates, claim, method, everything.n_draws)
            sizes[outcome][position] = size or math.inf
    outcome = "fail" if sizes["fail"] else None if sizes[None] else "pass"
    position = (min if outcome == "fail" else max)(sizes[outcome], key=sizes[outcome].__getitem__)
    if math.isinf(n_draws := sizes[outcome][position]):
        return NextTest(claim=position, outcome=None, n_rows=None, n_groups=None)
    question, rates, claim = answers[position]
    if claim.theorem == HOLDOUT_BINOMIAL.id and question.quantity.is_single_rate:
        with suppress(InputError):
            n_draws = _exact_rows(question, rates[0], claim, method) * everything.n_draws / rates[0].n_draws
    return NextTest(
        claim=position,
        outcome=outcome,
        n_rows=math.ceil(n_draws * everything.n_rows / everything.n_draws),
        n_groups=math.ceil(n_draws) if method.is_grouped else None,
    )


def _as_refuted(question: Question, rates: Sequence[Rate], claim: Claim) -> tuple[Question, Sequence[Rate], Claim]:
    """A refutation cannot use doubtful predictions, however many rows there are."""
    lenient = [rate.lenient for rate in rates]
    observed = question.quantity.observed(lenient, complement=claim.side == "lower")
    return question, lenient, replace(claim, observed=observed)


def _likely_outcome(claim: Claim) -> Ending | None:
    if claim.observed is None or claim.limit is None or math.isclose(claim.observed, claim.limit):
        return None
    return "pass" if (claim.observed < claim.limit) == (claim.side == "upper") else "fail"


def _mistake_limit(claim: Claim) -> float:
    limit = claim.limit or 0.0
    return limit if claim.side == "upper" else 1 - limit


def _expected(rate: Rate, claim: Claim) -> float:
    """No mistakes so far does not mean none to come, and real models fail a plan that allows none."""
    return float(rate.mean) or min(0.5 / rate.n_draws, _mistake_limit(claim) / 2)


def _draws_to_settle(question: Question, rates: Sequence[Rate], claim: Claim, method: Method, n_now: int) -> int | None:
    outcome, worst = _likely_outcome(claim), method.worst(question.quantity.loss)
    # A fresh test is of the winner alone. One that goes on still pays for every candidate.
    log_share = claim.log_share if method.anytime else question.log_share
    if isinstance(question.quantity, Contrast):
        return _draws_for_contrast(question.quantity, rates, claim, method, n_now)

    def unlucky(rate: Rate, n_draws: int) -> Rate:
        n = max(1, rate.n_draws * n_draws // n_now)
        deviations = UNLUCKY_DEVIATIONS * (1 if outcome == "pass" else -1)
        if (judge := rate.judge) is not None:
            # The judged rows are so many that nearly all the luck is in the trusted ones.
            every_row = judge.every_row.moved(judge.every_row.rate.n_draws * n // rate.n_draws, 0)
            judge = Judged(every_row, judge.correction.moved(n, deviations))
            return unlucky(rate._replace(judge=None), n_draws)._replace(judge=judge)
        if rate.shares is not None:
            return Rate.of_shares(rate.shares.moved(n, deviations))
        if rate.spread is not None and rate.total:
            return rate.spread.moved(n, deviations).rate
        mean = _expected(rate, claim) / worst if len(rates) == 1 else float(rate.mean)
        n_errors = min(max(round(n * mean + deviations * math.sqrt(n * mean * (1 - mean))), 0), n)
        if rate.spread is not None:
            return Spread(((0, 1, n - n_errors), (*Fraction(worst).as_integer_ratio(), n_errors)), 0, worst).rate
        return Rate.of_rows(n_errors, n)

    def settles(n_draws: int) -> bool:
        return make_claim(question, [unlucky(rate, n_draws) for rate in rates], method, log_share).verdict == outcome

    return about_least_size(settles, n_now)


def _draws_for_contrast(
    contrast: Contrast, rates: Sequence[Rate], claim: Claim, method: Method, n_now: int
) -> int | None:
    """Go by the normal approximation, since the exact test is slow on the sizes that a search would try."""
    import numpy as np

    limit, means, sizes = _mistake_limit(claim), *np.array([(float(each.mean), each.n_draws) for each in rates]).T
    with np.errstate(all="ignore"):
        values, errors = contrast.forecast(means, sizes, limit)
    is_pass = _likely_outcome(claim) == "pass"
    level = method.delta * math.exp(max(-600, claim.log_share)) / (1 if is_pass else len(values))
    # Two bounds at half the level each reach about root 2 times as far, and those for any time half as far again.
    reach = (
        -NormalDist().inv_cdf(level)
        if claim.theorem == EXACT_GAP.id
        else -math.sqrt(2) * NormalDist().inv_cdf(level / 2)
    )
    room = np.nan_to_num((limit - values) / errors, nan=np.inf).min() * (1 if is_pass else -1)
    growth = ((reach * (1.5 if method.anytime else 1) + UNLUCKY_DEVIATIONS) / room) ** 2
    return math.ceil(n_now * growth) if room > 0 and n_now * growth < 1e12 else None


def _exact_rows(question: Question, rate: Rate, claim: Claim, method: Method) -> int:
    """What `plan` would say. To refute a limit on errors is to confirm one on right answers."""
    limit, expect = _mistake_limit(claim), _expected(rate, claim)
    if _likely_outcome(claim) == "fail":
        limit, expect = 1 - limit, 1 - expect
    test = ExactTest(limit, log_level(method.delta, question.log_share))
    return PowerSearch(test, expect, DEFAULT_POWER).least_rows()
