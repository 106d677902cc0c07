"""The model families, by the names that users and files know them by. A user's own estimator is one, in memory only."""

from typing import Any

import numpy as np

from errbound.errors import InputError
from errbound.models.additive import LinearRule, Scorecard
from errbound.models.base import BaseModel
from errbound.models.blend import Blend
from errbound.models.branching import DecisionList, Tree
from errbound.models.decision import Decision
from errbound.models.intervals import IntervalModel, OutsideRegressor
from errbound.models.large import Boosting, Forest, KernelMachine
from errbound.support.arrays import Codes, Numbers
from errbound.tables.frames import series_from
from errbound.tables.rows import Rows, as_codes
from errbound.tables.schema import Column, Schema

READABLE_FAMILIES = ("tree", "list", "scorecard", "linear")
LARGE_FAMILIES = ("boosting", "forest", "kernel", "blend")
BLENDED_FAMILIES = ("linear", "boosting", "forest", "kernel")
FAMILY_TITLES = {
    "tree": "decision tree",
    "list": "decision list",
    "scorecard": "scorecard",
    "linear": "linear rule",
    "boosting": "boosted ensemble",
    "forest": "forest",
    "kernel": "kernel machine",
    "blend": "blend",
    "estimator": "supplied estimator",
}
# Keeps the log of a probability of 0 finite, and near enough to the others to be calibrated with them.
_LEAST_CHANCE = 1e-4


class OutsideModel(BaseModel, frozen=True, tag="estimator", eq=False):
    estimator: Any
    target: Column

    def predict(self, rows: Rows) -> Codes:
        assert rows.originals is not None
        predicted = np.asarray(self.estimator.predict(rows.originals.features()))
        if predicted.shape not in ((rows.n_rows,), (rows.n_rows, 1)):
            raise InputError(f"{type(self.estimator).__name__} must predict one label for each row. Use a classifier.")
        # Anything but a known label becomes the first, or it would match a true label that is also unknown.
        return np.maximum(as_codes(series_from(predicted.ravel()), self.target, "keep"), 0)

    def scores(self, rows: Rows, n_labels: int) -> Numbers:
        """Its probabilities or else its decision function. Without one for each class, its own label scores 1."""
        assert rows.originals is not None
        method = getattr(self.estimator, "predict_proba", None) or getattr(self.estimator, "decision_function", None)
        is_by_pairs = getattr(self.estimator, "decision_function_shape", None) == "ovo" and n_labels > 2
        is_by_pairs &= not hasattr(self.estimator, "predict_proba")
        own = np.zeros(0) if method is None else np.asarray(method(rows.originals.features()), dtype=np.float64)
        own = np.column_stack([np.zeros_like(own), own]) if own.ndim == 1 else own
        if is_by_pairs or own.shape != (rows.n_rows, len(getattr(self.estimator, "classes_", ()))):
            return np.eye(n_labels).take(self.predict(rows), axis=0)
        codes = as_codes(series_from(np.asarray(self.estimator.classes_)), self.target, "keep")
        scores = np.full((rows.n_rows, n_labels), -np.inf)
        scores[:, codes[codes >= 0]] = own[:, codes >= 0]
        return scores

    def log_odds(self, rows: Rows, n_labels: int) -> Numbers:
        scores = self.scores(rows, n_labels)
        return np.log(scores.clip(0) + _LEAST_CHANCE) if hasattr(self.estimator, "predict_proba") else scores

    @property
    def size(self) -> int:
        """One estimator: what is inside it is unknown."""
        return 1

    def check(self, schema: Schema) -> None:
        raise ValueError("it names an outside estimator, which no file can hold")

    def form(self, decision: Decision | None, n_labels: int) -> str:
        return repr(self.estimator)


Model = (
    Tree
    | DecisionList
    | Scorecard
    | LinearRule
    | Boosting
    | Forest
    | KernelMachine
    | Blend
    | OutsideModel
    | IntervalModel
)


def outside_part(model: Model) -> OutsideModel | OutsideRegressor | None:
    """Find the user's own estimator in a model, if it has one."""
    part = model.parts[-1] if isinstance(model, IntervalModel) else model
    return part if isinstance(part, OutsideModel | OutsideRegressor) else None
