"""The counts behind claims, in the form that is saved for `verify`."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from errbound.claims.contrasts import Contrast
from errbound.claims.judging import Judgement, rates_of
from errbound.claims.questions import Evidence, Question
from errbound.claims.rates import Method, Rate
from errbound.engine.candidates import Ending
from errbound.models.decision import Decision
from errbound.storage.provenance import CountedRate, Walk, WalkedStep


def walked_places(end: Ending) -> range:
    """Find the unbroken run of steps that passed, and that ends where the walk did."""
    return range(next(place for place in range(end.place, -1, -1) if place - 1 not in end.passed), end.place + 1)


def saved_walk(
    judgement: Judgement,
    end: Ending,
    steps: Sequence[tuple[Decision | None, float]],
    evidence_at: Callable[[int], tuple[Evidence, int]],
) -> Walk:
    """Save the `steps` at the `walked_places`, each a decision and its weight. Their evidence goes by place, from 0."""
    return Walk(
        steps=tuple(
            WalkedStep(
                decision=decision,
                weight=weight,
                rates=tuple(
                    _counted(each, rates_of(each.quantity, *evidence_at(at)), judgement.method, end.passed[place])
                    for each in judgement.questions
                ),
            )
            for at, (place, (decision, weight)) in enumerate(zip(walked_places(end), steps, strict=True))
        ),
        leaves_one_out=judgement.method.leaves_one_out,
    )


def _counted(question: Question, rates: Sequence[Rate], method: Method, log_share: float) -> tuple[CountedRate, ...]:
    """A gap has each subgroup's rate and then its lenient one. A judge adds its own rate, and then the correction."""
    quantity, log_share = question.quantity, log_share + question.log_share

    def saved(rate: Rate, bound: float | None, *, upper: bool = True) -> CountedRate:
        if method.anytime:
            worst = Fraction(method.worst(quantity.loss))
            n_wrong = (math.ceil if upper else math.floor)(rate.total / worst)
            return CountedRate(
                tallies=((0, 1, rate.n_draws - n_wrong), (*worst.as_integer_ratio(), n_wrong)), bound=bound
            )
        counted = () if rate.shares is None else tuple(each[1] for each in rate.shares.tallies)
        return CountedRate(tallies=rate.tallies, bound=bound, counted=counted)

    if isinstance(quantity, Contrast):
        highs, lows = quantity.ends(rates, method, log_share)
        lenient = (saved(rate.lenient, low, upper=False) for rate, low in zip(rates, lows, strict=True))
        return *map(saved, rates, highs), *lenient
    if (judge := rates[0].judge) is not None:
        of_judge, of_correction = judge.bounds(method.delta, log_share, upper=True)
        # One more than each difference, so that none is negative.
        raised = tuple((amount + size, size, n) for amount, size, n in judge.correction.tallies)
        return (
            saved(rates[0], None),
            CountedRate(tallies=judge.every_row.tallies, bound=of_judge),
            CountedRate(tallies=raised, bound=math.nextafter(of_correction + 1, 3)),
        )
    bounds = quantity.part_bounds(rates, method, log_share, upper=True) if len(rates) > 1 else [None]
    return tuple(map(saved, rates, bounds))
