"""`plan`: how many labelled rows a test set, a comparison or a training set needs."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from errbound.errors import InputError
from errbound.planning.holdout import plan_holdout
from errbound.planning.model_class import ModelClass, class_workings, describe_class, given_names
from errbound.planning.paired import plan_paired
from errbound.planning.results import (
    HoldoutPlan,
    PairedPlan,
    Refusal,
    TheoremRows,
    TrainingPlan,
    as_workings,
    delta_warnings,
)
from errbound.support.arguments import checked_count, checked_delta
from errbound.theorems.catalogue import THEOREMS, find_theorem
from errbound.theorems.class_bound import Case
from errbound.theorems.necessary import AGNOSTIC_SIZES, NOISE_FREE
from errbound.theorems.uniform import default_bound, one_goal, refuse, rows_or_refusal

if TYPE_CHECKING:
    from errbound.classes import HypothesisClass

ROWS_PER_DIMENSION = 10


def _necessary(vc_lower: int, goal: str, value: float, delta: float) -> dict[str, int | str]:
    """Each necessary size. A two-sided gap of G gives an excess error of at most 2G, so it needs what 2G needs."""
    target = 2 * value if goal == "gap" else value
    return {
        size.theorem.id: size.formula(vc_lower, target, delta)
        if size.applies(vc_lower, target, delta)
        else f"needs {size.requirement}"
        for size in ((NOISE_FREE,) if goal == "max_error" else AGNOSTIC_SIZES)
    }


def _listed(outcomes: dict[str, int | str]) -> tuple[TheoremRows, ...]:
    return tuple(
        TheoremRows(theorem=name, side=THEOREMS[name].side, n_rows=rows)
        for name, rows in outcomes.items()
        if isinstance(rows, int)
    )


def plan_training(
    model_class: ModelClass,
    *,
    max_error: float | None,
    gap: float | None,
    excess: float | None,
    allowed_errors: int | None,
    delta: float,
    theorem: str | None,
) -> TrainingPlan:
    """Solve each theorem that suits the class for n. See `plan` for the arguments."""
    k = checked_count(0 if allowed_errors is None else allowed_errors, "allowed_errors")
    goal, value = one_goal(n_errors=k, max_error=max_error, gap=gap, excess=excess)
    delta, complexity, bounds = checked_delta(delta), model_class.complexity, model_class.by_id()
    if theorem is not None:
        headline = find_theorem(theorem, bounds)
    else:
        headline = (model_class.bounds[0] if goal == "max_error" else default_bound(complexity, goal)).theorem.id

    case = Case(complexity, k, 0, math.log(delta))
    sufficient = {name: rows_or_refusal(bound, case, goal, value) for name, bound in bounds.items()}
    n_rows = sufficient[headline]
    if isinstance(n_rows, str):
        raise refuse(headline, n_rows)
    necessary = _necessary(complexity.vc_lower, goal, value, delta)
    values: dict[str, float] = {"n": n_rows, "delta": delta}
    if goal != "gap":
        values |= {"k": k, "r": k / n_rows, "E": value} if goal == "max_error" else {"X": value}
    return TrainingPlan(
        n_rows=n_rows,
        allowed_errors=k if goal == "max_error" else None,
        theorem=headline,
        delta=delta,
        max_error=value if goal == "max_error" else None,
        theorems=_listed(sufficient),
        workings=as_workings(values | class_workings(bounds[headline], replace(case, n=n_rows))),
        warnings=delta_warnings(delta),
        gap=value if goal == "gap" else None,
        excess=value if goal == "excess" else None,
        description=model_class.description,
        necessary=_listed(necessary),
        refused=tuple(
            Refusal(theorem=name, reason=why) for name, why in (sufficient | necessary).items() if isinstance(why, str)
        ),
        rule_of_thumb_rows=ROWS_PER_DIMENSION * complexity.vc_dim if complexity.vc_dim else None,
    )


def plan(
    *,
    max_error: float | None = None,
    expect: float | None = None,
    power: float | None = None,
    allowed_errors: int | None = None,
    n_tried: int | None = None,
    prevalence: float | None = None,
    only_old: float | None = None,
    only_new: float | None = None,
    margin: float | None = None,
    gap: float | None = None,
    excess: float | None = None,
    class_size: int | str | None = None,
    bits: float | None = None,
    vc_dim: int | None = None,
    hypothesis_class: "str | HypothesisClass | None" = None,
    formula: str | None = None,
    dim: int | None = None,
    k: int | None = None,
    delta: float = 0.05,
    theorem: str | None = None,
) -> HoldoutPlan | PairedPlan | TrainingPlan:
    """Say how many labelled rows a test set, a comparison or a training set needs.

    By default it plans a test set, sized to show that true error is at most `max_error`.

    Given `only_old` and `only_new`, it plans the rows on which `compare` shows which of two models is better or, with
    `margin`, that the new one is no worse by more than that.

    Given the class of all the models that the learner could choose, by one of `class_size`, `bits`, `vc_dim` and
    `hypothesis_class`, it plans a training set for one goal: `max_error`, `gap` or `excess`.

    Parameters
    ----------
    max_error : float or None, default=None
        Test set: the true error that a pass must show. Training set: the goal that a model with no training errors, or
        `allowed_errors`, has at most this true error.
    expect : float or None, default=None
        Test set: your guess at the model's true error, below `max_error`. A wrong guess changes the chance of passing,
        never the guarantee.
    power : float or None, default=None
        Test set: the chance that a model whose true error is `expect` passes. Comparison: the chance of showing the
        aim. 0.8 by default.
    allowed_errors : int or None, default=None
        How many errors to plan for, in place of `power`. With neither this nor `expect`, it is 0.
    n_tried : int or None, default=None
        Test set: how many models, all fixed in advance, share it. 1 by default.
    prevalence : float or None, default=None
        Test set: plan for recall on a label that this share of the rows have. The errors are then misses on it.
    only_old : float or None, default=None
        Comparison: your guess at the share of rows on which the old model is wrong and the new one is right.
    only_new : float or None, default=None
        Comparison: your guess at the share of rows on which the new model is wrong and the old one is right.
    margin : float or None, default=None
        Comparison: aim to show that the new model's true error is at most this much above the old one's.
    gap : float or None, default=None
        Training set: the goal that every model's training error is within this distance of its true error.
    excess : float or None, default=None
        Training set: the goal that the model with fewest training errors is within this distance of the best true error
        in the class.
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
    delta : float, default=0.05
        The chance that the guarantee fails.
    theorem : str or None, default=None
        Training set: an id from `errbound.theorems.THEOREMS`. By default the class and the goal pick it.

    Returns
    -------
    HoldoutPlan or PairedPlan or TrainingPlan
        `n_rows` is the size, and `allowed_errors` the most errors that pass. For a test set with `expect`,
        `pass_chance` is the chance of passing. That dips at some larger sizes, and stays at or above `power` from
        `stable_from` rows. With `prevalence`, the test is on `n_positives` rows, and `n_rows` is how many to collect.
        For a comparison, `pass_chance` is the chance of showing the `aim`, by an exact sum if `is_exact`.
        For a training set, `theorems` has each theorem's sufficient size, and `necessary` what any learner needs on the
        hardest distribution.

    Examples
    --------
    >>> from errbound import plan
    >>> test = plan(max_error=0.05, expect=0.03)
    >>> test.n_rows, test.allowed_errors, test.stable_from
    (601, 21, 694)
    >>> plan(max_error=0.1, class_size="3^10").n_rows
    133
    >>> plan(only_old=0.04, only_new=0.02).n_rows
    1244
    """
    test_set = {"expect": expect, "power": power, "n_tried": n_tried, "prevalence": prevalence}
    training_set = {"gap": gap, "excess": excess, "theorem": theorem}
    if paired := given_names({"only_old": only_old, "only_new": only_new, "margin": margin}):
        others = {"max_error": max_error, "allowed_errors": allowed_errors, **test_set, **training_set, "power": None}
        classes = {"class_size": class_size, "bits": bits, "vc_dim": vc_dim, "hypothesis_class": hypothesis_class}
        if stray := given_names({**others, **classes, "formula": formula, "dim": dim, "k": k}):
            raise InputError(
                f"{paired[0]}=... plans a comparison, and {stray[0]}=... belongs to another kind of plan. "
                "Leave one out."
            )
        return plan_paired(only_old=only_old, only_new=only_new, margin=margin, power=power, delta=delta)
    if model_class := describe_class(
        class_size=class_size,
        bits=bits,
        vc_dim=vc_dim,
        hypothesis_class=hypothesis_class,
        formula=formula,
        dim=dim,
        k=k,
    ):
        if stray := given_names(test_set):
            raise InputError(f"{stray[0]}=... plans a test set, and a class plans a training set. Leave one out.")
        return plan_training(
            model_class,
            max_error=max_error,
            gap=gap,
            excess=excess,
            allowed_errors=allowed_errors,
            delta=delta,
            theorem=theorem,
        )
    if stray := given_names(training_set):
        raise InputError(
            f"{stray[0]}=... plans a training set, which needs a class: add class_size=1000, bits=64 or vc_dim=10. "
            "For a single model, use class_size=1."
        )
    if max_error is None:
        raise InputError("Say what you want to show. For a test set, try max_error=0.05 expect=0.03.")
    return plan_holdout(
        max_error=max_error,
        expect=expect,
        power=power,
        allowed_errors=allowed_errors,
        n_tried=1 if n_tried is None else n_tried,
        prevalence=prevalence,
        delta=delta,
    )
