"""`bound`: what training errors say about true error."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

from errbound.errors import InputError
from errbound.planning.model_class import (
    ModelClass,
    class_workings,
    describe_class,
    refuse_several_classes,
    with_power_growth,
)
from errbound.planning.results import Bound, Refusal, TheoremBound, as_workings, delta_warnings
from errbound.support.arguments import checked_count, checked_delta
from errbound.support.text import counted
from errbound.theorems.arithmetic import ratio_up
from errbound.theorems.catalogue import THEOREMS, find_theorem
from errbound.theorems.checks import MOST_ROWS, checked_counts, checked_number, checked_rate, checked_rows
from errbound.theorems.class_bound import Case
from errbound.theorems.compression import CAMPI_GARATTI, COMPRESSION, campi_garatti_error_upper, compression_error_upper
from errbound.theorems.data_dependent import PAC_BAYES_KL, PAC_BAYES_PINSKER, pac_bayes_loss_upper, pinsker_loss_upper
from errbound.theorems.uniform import excursion_chance, refuse

if TYPE_CHECKING:
    from errbound.classes import HypothesisClass


@dataclass(frozen=True, kw_only=True)
class _Findings:
    """Each theorem that suits one kind of input, with its unclipped bound or else the reason why it has none."""

    description: str
    n_errors: float
    n_rows: int
    headline: str
    outcomes: dict[str, float | str]
    values: dict[str, float]
    chances: dict[str, float] = field(default_factory=dict)


def _headline(theorem: str | None, ids: list[str]) -> str:
    return ids[0] if theorem is None else find_theorem(theorem, ids)


def _for_class(
    model_class: ModelClass, n_errors: float, n_rows: int, delta: float, theorem: str | None, gap: float | None
) -> _Findings:
    case = Case(model_class.complexity, *checked_counts(n_errors, n_rows, most=MOST_ROWS), math.log(delta))
    bounds = model_class.by_id()
    headline = _headline(theorem, list(bounds))
    applicable = {name: each for name, each in bounds.items() if not each.refusal(case)}
    return _Findings(
        description=model_class.description,
        n_errors=case.k,
        n_rows=case.n,
        headline=headline,
        outcomes={name: each.refusal(case) or each.unclipped(case) for name, each in bounds.items()},
        values=class_workings(bounds[headline], case) if headline in applicable else {},
        chances={name: excursion_chance(each, case, gap) for name, each in applicable.items()} if gap else {},
    )


def _for_compression(n_kept: int, n_errors: float, n_rows: int, delta: float, theorem: str | None) -> _Findings:
    k, n = checked_counts(n_errors, n_rows)
    s = checked_count(n_kept, "compression", most=n)
    headline = _headline(theorem, [COMPRESSION.id, CAMPI_GARATTI.id])
    tighter: float | str
    if k:
        tighter = "needs a model with no errors on the rows that were not kept"
    elif headline != CAMPI_GARATTI.id:
        tighter = "counts cannot show that its conditions hold; vouch for them with theorem=campi-garatti"
    else:
        tighter = campi_garatti_error_upper(n_rows=n, n_kept=s, delta=delta)
    plain = compression_error_upper(n_errors=k, n_rows=n, n_kept=s, delta=delta)
    return _Findings(
        description=f"a model rebuilt from {counted(s, 'kept row')}, with errors counted on the other {n - s:,}",
        n_errors=k,
        n_rows=n,
        headline=headline,
        outcomes={COMPRESSION.id: plain, CAMPI_GARATTI.id: tighter},
        values={"s": s},
    )


def _for_posterior(kl: float, n_errors: float, n_rows: int, delta: float, theorem: str | None) -> _Findings:
    n, kl = checked_rows(n_rows), checked_number(kl, "kl")
    k = (
        checked_counts(n_errors, n)[0]
        if isinstance(n_errors, Integral)
        else checked_number(n_errors, "n_errors", most=n)
    )
    rate = ratio_up(k, n)
    return _Findings(
        description=f"a model drawn afresh for each prediction, from a posterior {kl:,.15g} nats from its prior",
        n_errors=k,
        n_rows=n,
        headline=_headline(theorem, [PAC_BAYES_KL.id, PAC_BAYES_PINSKER.id]),
        outcomes={
            PAC_BAYES_KL.id: pac_bayes_loss_upper(mean_loss=rate, n_rows=n, kl=kl, delta=delta),
            PAC_BAYES_PINSKER.id: pinsker_loss_upper(mean_loss=rate, n_rows=n, kl=kl, delta=delta),
        },
        values={"KL": kl},
    )


def bound(
    *,
    n_errors: float,
    n_rows: int,
    class_size: int | str | None = None,
    bits: float | None = None,
    vc_dim: int | None = None,
    hypothesis_class: "str | HypothesisClass | None" = None,
    formula: str | None = None,
    dim: int | None = None,
    k: int | None = None,
    compression: int | None = None,
    kl: float | None = None,
    delta: float = 0.05,
    growth: Literal["sauer", "power"] = "sauer",
    theorem: str | None = None,
    gap: float | None = None,
) -> Bound:
    """Bound a model's true error from its errors on the rows that it was trained on.

    The bound pays for the class of all the models that the learner could have chosen. Say how that was limited, in
    exactly one way: `class_size`, `bits`, `vc_dim`, `hypothesis_class`, `formula`, `compression` or `kl`. The limit
    must be fixed before the rows are seen, and the rows must be independent draws like the future ones.

    Parameters
    ----------
    n_errors : int or float
        How many training rows the model gets wrong. It may be fractional only with `kl`.
    n_rows : int
        How many training rows there were.
    class_size : int or str or None, default=None
        The most models in the class, as a number or as text such as "2^(2^10)".
    bits : float or None, default=None
        The bits that a model takes, in a fixed format or a prefix-free code.
    vc_dim : int or None, default=None
        The VC dimension of a class with two labels: the most points that it can label in every possible way.
    hypothesis_class : str or HypothesisClass or None, default=None
        The class itself, or one of `errbound.classes.NAMES`.
    formula : str or None, default=None
        The class of points where this is above 0, such as "x1^2 + x2^2 - t". See `errbound.classes.Formula`.
    dim : int or None, default=None
        For a class given by name: how many features a point has.
    k : int or None, default=None
        For a class given by name: the most intervals, sides, leaves, terms or literals in a test, or the degree.
    compression : int or None, default=None
        How many kept rows a fixed rule rebuilds the model from. Count `n_errors` on the rest.
    kl : float or None, default=None
        For a model drawn afresh for each prediction from a posterior: the nats from a fixed prior to that posterior.
        `n_errors` is then the posterior's exact average.
    delta : float, default=0.05
        The chance that the guarantee fails.
    growth : {"sauer", "power"}, default="sauer"
        "power" bounds the growth function by n^d + 1 for VC dimension d, as many courses do. It is looser.
    theorem : str or None, default=None
        An id from `errbound.theorems.THEOREMS`, with or without its version. By default the way in which the model was
        limited picks it. Choose before seeing any bound.
    gap : float or None, default=None
        If given, each theorem also bounds the chance that a model with these errors has a true error that much higher.
        It does not go with `compression` or `kl`.

    Returns
    -------
    Bound
        The true error is at most `error_upper`, by `theorem`, and `vacuous` says whether that is 1. `theorems` has each
        theorem's bound, for comparison only, and `refused` those that do not apply. `failure_chance` answers `gap`.
        With `kl`, `vote_error_upper` bounds the posterior's weighted vote.

    Examples
    --------
    >>> from errbound import bound
    >>> result = bound(n_errors=500, n_rows=10_000, vc_dim=50)
    >>> result.theorem, round(result.error_upper, 4)
    ('vc-hypergeometric/1', 0.1451)
    """
    asked = dict(locals())
    delta = checked_delta(delta)
    gap = None if gap is None else checked_rate(gap, "gap")
    ways = {"class_size": class_size, "bits": bits, "vc_dim": vc_dim, "hypothesis_class": hypothesis_class}
    refuse_several_classes(ways | {"formula": formula, "compression": compression, "kl": kl})
    model_class = describe_class(
        class_size=class_size,
        bits=bits,
        vc_dim=vc_dim,
        hypothesis_class=hypothesis_class,
        formula=formula,
        dim=dim,
        k=k,
    )
    if growth not in ("sauer", "power"):
        raise InputError(f'growth is "sauer" or "power", got {growth!r}.')
    if growth == "power":
        model_class = with_power_growth(model_class)
    if model_class is not None:
        found = _for_class(model_class, n_errors, n_rows, delta, theorem, gap)
    elif gap is not None:
        raise InputError("The chance of a gap needs a class, such as class_size=1000, bits=64 or vc_dim=10.")
    elif compression is not None:
        found = _for_compression(compression, n_errors, n_rows, delta, theorem)
    elif kl is not None:
        found = _for_posterior(kl, n_errors, n_rows, delta, theorem)
    else:
        checked_counts(n_errors, n_rows)
        raise InputError(
            "Say what the model was chosen from, such as class_size=1000, bits=64, vc_dim=10, "
            "hypothesis_class=intervals, compression=20 or kl=5. "
            "For one model on rows that played no part in making it, use class_size=1."
        )

    if isinstance(unclipped := found.outcomes[found.headline], str):
        raise refuse(found.headline, unclipped)
    error_upper = min(1.0, unclipped)
    counts = {"k": found.n_errors, "n": found.n_rows, "r": found.n_errors / found.n_rows, "delta": delta}
    result = Bound(
        error_upper=error_upper,
        theorem=found.headline,
        vacuous=error_upper >= 1,
        delta=delta,
        n_rows=found.n_rows,
        n_errors=found.n_errors,
        description=found.description,
        gap=gap,
        failure_chance=found.chances.get(found.headline),
        vote_error_upper=None if kl is None else min(1.0, 2 * error_upper),
        theorems=tuple(
            TheoremBound(
                theorem=name,
                side=THEOREMS[name].side,
                error_upper=min(1.0, outcome),
                unclipped=outcome,
                vacuous=outcome >= 1,
                failure_chance=found.chances.get(name),
            )
            for name, outcome in found.outcomes.items()
            if not isinstance(outcome, str)
        ),
        refused=tuple(
            Refusal(theorem=name, reason=why) for name, why in found.outcomes.items() if isinstance(why, str)
        ),
        workings=as_workings(counts | found.values),
        warnings=delta_warnings(delta),
    )
    object.__setattr__(result, "_asked", asked)
    return result


def at_other_size(result: Bound, n_rows: int) -> dict[str, float]:
    """Each theorem's unclipped value at the same rate of errors. Empty where the leading theorem does not apply."""
    n_errors = Fraction(result.n_errors) * n_rows / result.n_rows
    asked: dict[str, Any] = {
        **result._asked,
        "gap": None,
        "n_rows": n_rows,
        "n_errors": round(n_errors) if result.vote_error_upper is None else float(n_errors),
    }
    try:
        return {each.theorem: each.unclipped for each in bound(**asked).theorems}
    except InputError:
        return {}
