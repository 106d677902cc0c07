"""What other estimators do to these rows before, or around, the one that is being fitted."""

import inspect
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from errbound.support.text import listed

_SETTINGS_TRIED = ("param_grid", "param_distributions", "search_spaces")
# These choose the columns, the labels or the features that the estimator inside them is last fitted on.
_CHOOSING_WRAPPERS = ("RFE", "RFECV", "SequentialFeatureSelector", "SelfTrainingClassifier", "StackingClassifier")


def surrounding_causes(estimator: Any, remedy: str) -> list[str]:
    """Find what voids an estimator's guarantee from outside: a step that learns in front, or a search around it.

    `remedy` says where such a step belongs. An estimator is never told what holds it, so its callers are searched.
    """
    frame, holder = inspect.currentframe(), estimator
    steps: list[Any] = []
    searches: list[Any] = []
    wrappers: list[Any] = []
    while (frame := frame and frame.f_back) is not None:
        caller = frame.f_locals.get("self") if frame.f_code.co_name.startswith("fit") else None
        if isinstance(caller, Pipeline) and caller is not holder and _ends_in(caller, holder):
            steps, holder = [step for _, step in caller.steps[:-1] if _learns(step)] + steps, caller
        elif caller is not estimator and any(hasattr(caller, name) for name in _SETTINGS_TRIED):
            searches.append(caller)
        elif type(caller).__name__ in _CHOOSING_WRAPPERS and _is_fed_by(caller, holder):
            wrappers.append(caller)
    causes = []
    if steps:
        causes.append(
            f"In this Pipeline, {listed(type(step).__name__ for step in steps)} was fitted on the rows that judge the "
            f"model. Even without their labels, that can make a bound false. {remedy}"
        )
    if searches:
        causes.append(
            f"{type(searches[0]).__name__} chooses this estimator's settings on the rows that judge it. Fit it alone, "
            "with settings that were fixed beforehand, or use a search that is paid for: SRMSearch, or your own "
            "inside CertifiedClassifier's models=."
        )
    if wrappers:
        causes.append(
            f"{type(wrappers[0]).__name__} made this estimator's input from the rows that judge it, which can make a "
            f"bound false. {remedy}"
        )
    return causes


def _is_fed_by(wrapper: Any, estimator: Any) -> bool:
    """The first level of a stack sees the rows as they are."""
    return getattr(wrapper, "final_estimator_", estimator) is estimator


def _ends_in(pipeline: Any, estimator: Any) -> bool:
    """A search or a wrapper at the end fits a copy of what it holds, so only the kind of estimator is compared."""
    last = pipeline.steps[-1][1]
    held = last.get_params().values() if hasattr(last, "get_params") else ()
    return any(type(each) is type(estimator) for each in (last, *held))


def _learns(step: Any) -> bool:
    if step is None or isinstance(step, str) or type(step).__name__ == "FrozenEstimator":
        return False
    if isinstance(step, Pipeline):
        return any(_learns(each) for _, each in step.steps)
    if isinstance(step, ColumnTransformer):
        return any(_learns(each) for each in (step.remainder, *(part for _, part, _ in step.transformers)))
    return not hasattr(step, "__sklearn_tags__") or bool(get_tags(step).requires_fit)
