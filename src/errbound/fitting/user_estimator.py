"""A user's own estimators as candidates. They learn from proposal rows alone, so their tuning is covered."""

import dis
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from inspect import getclosurevars
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from errbound.breaches.identifiers import left_out_text
from errbound.errors import InputError
from errbound.models.families import OutsideModel
from errbound.models.intervals import OutsideRegressor
from errbound.search.training import Training
from errbound.support.arrays import Codes, Numbers, Positions
from errbound.tables.frames import is_frame
from errbound.tables.rows import Rows
from errbound.tables.schema import Column, Schema
from errbound.tables.table import CallerData

_MOST_OBJECTS_SEARCHED = 100_000
_LIBRARIES = {*sys.stdlib_module_names, "errbound", "numpy", "pandas", "polars", "scipy", "sklearn"} - {"__main__"}
_ROWS_PROBED = 200
_ROWS_PROBED_ALONE = 12


def refuse_unusable(estimator: Any, kind: str) -> None:
    if isinstance(estimator, type):
        raise InputError(f"models takes estimators, not their classes. Write {estimator.__name__}().")
    if not all(hasattr(estimator, method) for method in ("fit", "get_params", "predict")):
        raise InputError(
            f"models takes names such as 'tree,list', or unfitted scikit-learn {kind}s; got {estimator!r}."
        )
    if hasattr(estimator, "__sklearn_tags__") and estimator.__sklearn_tags__().estimator_type not in (None, kind):
        raise InputError(
            f"{type(estimator).__name__} is no {kind}. Classifiers go in a CertifiedClassifier, and regressors in a "
            "CertifiedRegressor."
        )
    for part in _parts(estimator):
        is_frozen = hasattr(part, "__sklearn_clone__") and _unfitted_copy(part) is part
        if is_frozen or any(name.endswith("_") and not name.startswith("__") for name in getattr(part, "__dict__", ())):
            raise InputError(
                f"{type(part).__name__} is already fitted, so it may have seen the rows that would judge it. Pass it "
                "unfitted, with sklearn.base.clone, or certify it on fresh rows with errbound.check."
            )


def _parts(estimator: Any) -> Iterator[Any]:
    """Every estimator that can be reached from this one: through settings, grids, and the user's own code."""
    waiting = [estimator]
    # Holding each object keeps its id from being used again.
    met: dict[int, Any] = {}
    while waiting and len(met) < _MOST_OBJECTS_SEARCHED:
        value = waiting.pop()
        if id(value) not in met and not isinstance(value, ModuleType | str | bytes | Number):
            met[id(value)] = value
            if hasattr(value, "get_params") and not isinstance(value, type):
                yield value
            waiting += _held_by(value)


def _held_by(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, list | tuple | set):
        return list(value)
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    home = getattr(value, "__module__", None)
    if isinstance(home, str) and home.partition(".")[0] in _LIBRARIES:
        is_estimator = hasattr(value, "get_params") and not isinstance(value, type)
        return list(value.get_params(deep=False).values()) if is_estimator else []
    if isinstance(value, FunctionType):
        named = getclosurevars(value).nonlocals, [value.__globals__.get(name) for name in _global_names(value.__code__)]
        return [*named, value.__defaults__, value.__kwdefaults__]
    return [
        type(value),
        *getattr(value, "__dict__", {}).values(),
        *(value.__bases__ if isinstance(value, type) else ()),
    ]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


class NumberedLabels:
    """A fitted `estimator` that knows each label by its place in `classes_`, made to answer with the labels."""

    def __init__(self, estimator: Any, classes: NDArray[Any]) -> None:
        self.estimator, self.classes_ = estimator, classes

    def __getattr__(self, name: str) -> Any:
        """Only what speaks of no label is passed on."""
        if name not in ("predict_proba", "decision_function", "decision_function_shape", "feature_importances_"):
            raise AttributeError(name)
        return getattr(self.estimator, name)

    def __repr__(self) -> str:
        return repr(self.estimator)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.classes_.take(np.asarray(self.estimator.predict(X)).astype(np.intp), mode="clip")


def learn_outside(estimator: Any, target: Column, training: Training, sizes: Sequence[int]) -> list[OutsideModel]:
    originals = training.rows.originals
    assert originals is not None
    model = OutsideModel(_fitted_copy(estimator, originals), target)
    _refuse_if_rows_interact(model, training.rows, training.labels, training.n_labels)
    return [model]


def learn_outside_regressor(estimator: Any, rows: Rows, numbers: Numbers, positions: Positions) -> OutsideRegressor:
    rows = rows.take(positions)
    assert rows.originals is not None
    model = OutsideRegressor(_fitted_copy(estimator, rows.originals, numbers[positions]))
    _refuse_if_rows_interact(model, rows, (numbers[positions] > np.median(numbers)).astype(np.int32), 1)
    return model


def _fitted_copy(estimator: Any, rows: CallerData, true_numbers: Numbers | None = None) -> Any:
    """Fitted on the labels as they are or else, as XGBoost needs, on numbers from 0 for those that these rows have."""
    from sklearn import config_context

    labels, causes = rows.labels() if true_numbers is None else true_numbers, list[Exception]()
    classes, numbers = np.unique(labels, return_inverse=True)
    are_numbered = true_numbers is not None or (labels.dtype.kind in "iu" and np.array_equal(labels, numbers))
    groups = _groups_for(estimator, rows)
    for given in [labels] if are_numbered else [labels, numbers]:
        copy = _unfitted_copy(estimator)
        try:
            with config_context(enable_metadata_routing=True if groups else None):
                copy.fit(rows.features(), given, **groups)
        except MemoryError:
            raise
        except Exception as error:
            causes.append(error)
        else:
            return copy if given is labels else NumberedLabels(copy, classes)
    said = "\nWith the labels as numbers from 0: ".join(
        dict.fromkeys(f"{type(cause).__name__}: {cause}" for cause in causes)
    )
    raise InputError(
        f"{type(estimator).__name__} could not be fitted on {len(labels):,} of the proposal rows: {said}\n"
        "It gets the columns just as you gave them. Change its settings, or put the steps that it needs, such as an "
        "encoder or an imputer, in front of it with make_pipeline."
    ) from causes[0]


def _groups_for(estimator: Any, rows: CallerData) -> dict[str, Any]:
    """Give the rows' groups as an argument of `fit`, if some part of the estimator cuts its folds by them."""
    for folds in (getattr(part, "cv", None) for part in _parts(estimator)):
        if (
            folds is not None
            and hasattr(folds, "get_metadata_routing")
            and folds.get_metadata_routing().consumes("split", ["groups"])
        ):
            if rows.groups is None:
                raise InputError(f"{type(folds).__name__} needs groups. Give them as fit(X, y, groups=...).")
            return {"groups": rows.groups[rows.positions]}
    return {}


def _unfitted_copy(estimator: Any) -> Any:
    from sklearn.base import clone

    try:
        return clone(estimator)
    except Exception as error:
        raise InputError(
            f"{type(estimator).__name__} cannot be copied by sklearn.base.clone, and each fit needs a fresh copy: "
            f"{error}\nIf that setting is a list, give a tuple, as in cat_features=('job',). In a class of your own, "
            "let __init__ keep each argument unchanged, under its own name."
        ) from error


def refuse_if_reads_left_out(model: OutsideModel | OutsideRegressor, rows: Rows, schema: Schema) -> None:
    """Ask about IDs and dates that a user's estimator reads. It gets X whole, since it may pick columns by place."""
    assert rows.originals is not None
    n_rows = min(rows.n_rows, _ROWS_PROBED)
    X = rows.originals.take(slice(n_rows)).features()

    def scores(features: Any) -> NDArray[Any]:
        return model.scores(Rows({}, {}, n_rows, CallerData(features, None, np.arange(n_rows))), len(schema.labels))

    for place, column in enumerate(schema.features):
        if column.left_out and not np.allclose(scores(X), scores(_reversed_in(X, place)), equal_nan=True):
            raise InputError(
                f"{type(model.estimator).__name__} reads column {left_out_text({column.name: column.left_out})}, which "
                f"future rows will have new ones of. Drop it from X or, if it is meant to be a feature, say so with "
                f"use={column.name!r}."
            )


def _reversed_in(X: Any, place: int) -> Any:
    """Copy a frame or an array, with one of its columns upside down."""
    if not is_frame(X):
        if X.ndim == 1:
            return X[::-1]
        changed = X.copy()
        changed[:, place] = X[::-1, place]
        return changed
    frame = nw.from_native(X, eager_only=True)
    return frame.with_columns(frame.get_column(frame.columns[place])[::-1]).to_native()


def _refuse_if_rows_interact(model: OutsideModel | OutsideRegressor, rows: Rows, labels: Codes, n_labels: int) -> None:
    """No probe can prove that rows are kept apart, but batch statistics, ranks and coin tosses fail this one."""
    probed = np.arange(min(rows.n_rows, _ROWS_PROBED))
    together = model.predict(rows.take(probed)) if isinstance(model, OutsideModel) else None
    companies = [
        probed[::-1],
        *(probed[labels[probed] == label] for label in np.unique(labels[probed])[:3]),
        *probed[:_ROWS_PROBED_ALONE, None],
    ]
    scores = model.scores(rows.take(probed), n_labels)

    def differs(company: Positions) -> bool:
        # Sums may be taken in another order in other company, which changes the last digits of a score.
        own = rows.take(company)
        are_close = np.allclose(model.scores(own, n_labels), scores[company], rtol=1e-4, atol=1e-5, equal_nan=True)
        return not are_close or (together is not None and bool((model.predict(own) != together[company]).any()))

    if any(map(differs, companies)):
        raise InputError(
            f"{type(model.estimator).__name__} gives a row different labels or scores in different company, so its "
            "errors are "
            "not independent. Make each prediction depend on its own row alone: no batch statistics, and no randomness."
        )
