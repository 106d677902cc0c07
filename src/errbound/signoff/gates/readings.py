"""Second readings of the same rows. What holds under both of two readings holds if either is true, at no more delta."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Generic, NamedTuple

import polars as pl

from errbound.claims.judging import joint_verdict
from errbound.claims.records import Claim
from errbound.errors import InputError
from errbound.signoff.gates.run import Result, Run
from errbound.signoff.results import Candidate, Check, Comparison, Difference
from errbound.tables.stream import Origin
from errbound.tables.words import as_words


class Suspicion(NamedTuple, Generic[Result]):
    """The `cause` voids a result, unless it passes on the `other` reading too, which is described by `how`.

    If it `is_slight`, any conclusion will do that both readings reach.
    """

    cause: str
    other: Callable[[], Result] | None = None
    how: str = ""
    is_slight: bool = False


def settle_words(run: Run[Result]) -> Result:
    """Where a word could be read another way, ask if that would change the verdict or, with none, weaken a bound."""
    result: Result = run.result
    for columns, doubt in run.predictions.doubts():
        origins = {name: Origin(name) for name in run.stream.schema}
        origins |= {name: Origin(name, partial(_respelled, doubt.otherwise)) for name in columns}
        other = run.result
        # Predictions that would match no label, or a requirement that names the word, leave only one reading.
        with suppress(InputError):
            other = run.again(run.stream.adapted(origins, run.stream.reading), run.roles)
        both: Result = weaker(result, other)
        is_settled = conclusion(other) == conclusion(both) == conclusion(result)
        if not is_settled or (result.verdict is None and both != result):
            raise InputError(doubt.question)
        if is_weakened := both != result:
            result = advised(both, "Each bound is the weaker of two, since some words could be read in two ways.")
        # Even where no bound is the weaker for it, a slip of the pen that is counted as an error is worth a word.
        is_slip = (
            all(doubt.otherwise.values()) and len({getattr(each, "n_errors", 0) for each in (run.result, other)}) > 1
        )
        if (is_weakened or is_slip) and doubt.question not in result.warnings:
            result = replace(result, warnings=(*result.warnings, doubt.question))
    return result


def _respelled(otherwise: Mapping[str, str | None], cells: pl.Series) -> pl.Series:
    return as_words(cells).replace(otherwise)


def surviving(result: Result, suspicion: Suspicion[Result]) -> Result | None:
    """What is left of a result under both readings, or None if it is void."""
    if suspicion.other is None or not (suspicion.is_slight or is_confirmed(result)):
        return None
    try:
        other: Result = suspicion.other()
        both = weaker(result, other)
    except InputError:
        return None
    if conclusion(both) != conclusion(result):
        return None
    if both != result:
        both = advised(both, f"Each bound is the weaker of two: as the rows are, and {suspicion.how}.")
    return replace(both, theorems=tuple(dict.fromkeys([*result.theorems, *other.theorems])))


def advised(result: Result, *advice: str) -> Result:
    """With warnings that quote no cell, and so may go on a page."""
    return replace(result, warnings=(*result.warnings, *advice), _advice=(*result._advice, *advice))


def conclusion(result: Result) -> object:
    return (result.verdict or (result.better,)) if isinstance(result, Comparison) else result.verdict


def is_confirmed(result: Result) -> bool:
    return result.verdict == "pass" or (isinstance(result, Comparison) and not result.verdict and bool(result.better))


def weaker(result: Result, other: Result) -> Result:
    """The first result, with only the verdicts that both reach, and the looser of each pair of bounds."""
    if isinstance(result, Comparison):
        others = {each.subgroup: each for each in other.subgroups}
        subgroups = tuple(_wider(each, others.get(each.subgroup, each)) for each in result.subgroups)
        return replace(_wider(result, other), subgroups=subgroups)
    return with_candidates(result, tuple(map(_weaker_candidate, result.candidates, other.candidates)))


def _wider(own: Difference, other: Difference) -> Difference:
    ends: dict[str, Any] = {
        "difference_lower": _looser(min, own.difference_lower, other.difference_lower),
        "difference_upper": _looser(max, own.difference_upper, other.difference_upper),
    }
    better = own.better if own.better == other.better else None
    return replace(own, **ends, better=better, verdict=own.verdict if own.verdict == other.verdict else "not_shown")


def with_candidates(result: Check, candidates: tuple[Candidate, ...]) -> Check:
    best = next(each for each in candidates if each.name == result.best)
    result = replace(result, _is_loosened=result._is_loosened or best not in result.candidates)
    return replace(
        result, candidates=candidates, verdict=best.verdict, claims=best.claims, error_upper=best.error_upper
    )


def _weaker_candidate(own: Candidate, other: Candidate) -> Candidate:
    def subject(claim: Claim) -> object:
        return claim.metric, claim.label, claim.subgroup, claim.by, claim.limit

    others = {subject(claim): claim for claim in other.claims}
    claims = tuple(_weaker_claim(claim, others.get(subject(claim), claim)) for claim in own.claims)
    # A subgroup may be in the other reading alone.
    verdict = joint_verdict(claims) if own.verdict == other.verdict else "not_shown"
    return replace(own, claims=claims, verdict=verdict, error_upper=_looser(max, own.error_upper, other.error_upper))


def _weaker_claim(own: Claim, other: Claim) -> Claim:
    farther, nearer = (max, min) if own.side == "upper" else (min, max)
    own = replace(own, bound=farther(own.bound, other.bound))
    if own.verdict != other.verdict:
        return replace(own, verdict="not_shown", refuting_bound=None)
    return replace(own, refuting_bound=_looser(nearer, own.refuting_bound, other.refuting_bound))


def _looser(pick: Callable[[float, float], float], own: float | None, other: float | None) -> float | None:
    return own if own is None or other is None else pick(own, other)
