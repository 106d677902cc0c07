"""The class that holds a fitted scikit-learn model: half-spaces, trees by their leaves, or networks by their bits."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from errbound.estimators.certificates import ONLY_TWO_LABELS, BoundedClass
from errbound.estimators.steps import degree_range, is_expansion, refusal, scaling
from errbound.support.text import counted
from errbound.theorems.class_bound import Complexity
from errbound.theorems.finite import log_size_bits
from errbound.theorems.growth import log_label_choices, log_linear_growth, log_tree_growth
from errbound.theorems.selection import srm_log_share

EXACT_ARITHMETIC = "scores are computed exactly: rounding may change a prediction that lies next to the boundary"

# These hold a vote between each pair of labels. In the others, the highest score wins.
VOTERS = (SVC, NuSVC)
LINEAR_KINDS = (
    *VOTERS,
    LinearDiscriminantAnalysis,
    LinearSVC,
    linear_model.LogisticRegression,
    linear_model.LogisticRegressionCV,
    linear_model.Perceptron,
    linear_model.RidgeClassifier,
    linear_model.RidgeClassifierCV,
    linear_model.SGDClassifier,
    # scikit-learn is about to drop this one.
    getattr(linear_model, "PassiveAggressiveClassifier", linear_model.SGDClassifier),
)

TREE_KINDS = (DecisionTreeClassifier, ExtraTreeClassifier)

NETWORK_KINDS = (MLPClassifier,)


@dataclass(frozen=True)
class LabelCount:
    """A model's number of labels, and whether the model and the rows between them show at most two.

    That there are only two labels is a condition of the certificate. With more, rare ones may be yet to come, so
    nothing is assumed: delta is shared over the number of labels, and the growth bound counts the choice of each.
    """

    count: int
    only_two: bool

    def capacity(
        self,
        description: str,
        log_growth: Callable[[int], float],
        *,
        log_share: float = 0.0,
        assumes: tuple[str, ...] = (),
    ) -> BoundedClass:
        """The class whose growth is `log_growth` once its labels are given."""
        if self.only_two:
            return BoundedClass(description, Complexity(log_growth=log_growth), log_share, (ONLY_TWO_LABELS, *assumes))
        return BoundedClass(
            f"{description} and {self.count:,} labels",
            Complexity(log_growth=lambda n: log_growth(n) + log_label_choices(n, self.count)),
            log_share + srm_log_share(self.count),
            assumes,
        )


def check_linear_settings(model: Any) -> None:
    if type(model) in VOTERS and model.kernel != "linear":
        raise refusal(model, f"with kernel={model.kernel!r} its capacity is infinite or unknown")
    if type(model) in VOTERS and model.break_ties:
        raise refusal(model, "with break_ties=True its label does not follow from half-spaces alone")


def span(steps: list[Any], n_columns: int) -> tuple[int, bool]:
    """A fixed space of functions that holds all the steps' outputs: its terms that vary, and if it has a constant.

    A scaler's shift is fitted, and multiplying shifted columns gives every term of lower degree.
    """
    n_terms, has_constant, degree, is_expanded = n_columns, False, 1, False
    for step in steps:
        if not is_expansion(step):
            has_constant = True
            continue
        lowest, highest = degree_range(step)
        degree *= highest
        if is_expanded:
            n_terms, has_constant = math.comb(n_columns + degree, degree) - 1, True
        else:
            n_terms = sum(
                math.comb(n_columns if step.interaction_only else n_columns + power - 1, power)
                for power in range(1 if has_constant else lowest, highest + 1)
            )
            has_constant |= bool(step.include_bias)
        is_expanded = True
    return n_terms, has_constant


def linear_capacity(steps: list[Any], model: Any, labels: LabelCount) -> BoundedClass:
    if len(model.classes_) < 2:
        raise refusal(model, "it was fitted on one class")
    n_terms, has_intercept = span(steps, int([*steps, model][0].n_features_in_))
    has_intercept |= bool(getattr(model, "fit_intercept", True))
    if not has_intercept and np.any(model.intercept_):
        raise refusal(model, "it has an intercept although fit_intercept=False")
    log_growth = partial(
        log_linear_growth,
        n_weights=n_terms + has_intercept,
        has_intercept=has_intercept,
        n_labels=labels.count,
        by_vote=type(model) in VOTERS,
    )
    description = f"linear classifiers {'in' if has_intercept else 'through the origin in'} {counted(n_terms, 'term')}"
    return labels.capacity(description, log_growth, assumes=(EXACT_ARITHMETIC,))


def check_tree_settings(steps: list[Any], tree: Any) -> None:
    """Refuse a tree whose tests are not thresholds on fixed columns. Scalers and float32 keep order, so they pass."""
    if getattr(tree, "categorical_features", None) is not None:
        raise refusal(tree, "with categorical_features, a test may pick any set of categories and not just a threshold")
    is_scaled = False
    for step in steps:
        if is_expansion(step) and is_scaled:
            raise refusal(tree, "behind a scaler and then PolynomialFeatures, its columns depend on the rows")
        is_scaled |= not is_expansion(step)


def n_needed_leaves(tree: Any) -> int:
    """The leaves that remain once each branch that predicts only one label has become a leaf."""
    left, right = tree.tree_.children_left.tolist(), tree.tree_.children_right.tolist()
    labels = tree.tree_.value[:, 0].argmax(axis=1).tolist()
    n_leaves = [1] * len(left)
    # scikit-learn numbers each node before its children.
    for node in reversed(range(len(left))):
        if (low := left[node]) >= 0:
            high = right[node]
            labels[node] = labels[low]
            is_uniform = n_leaves[low] == n_leaves[high] == 1 and labels[low] == labels[high]
            n_leaves[node] = 1 if is_uniform else n_leaves[low] + n_leaves[high]
    return n_leaves[0]


def tree_capacity(steps: list[Any], tree: Any, labels: LabelCount) -> BoundedClass:
    n_leaves, n_columns = n_needed_leaves(tree), int(tree.n_features_in_)
    description = f"trees with {n_leaves:,} {'leaf' if n_leaves == 1 else 'leaves'} on {counted(n_columns, 'column')}"
    log_growth = partial(log_tree_growth, n_leaves=n_leaves, n_columns=n_columns)
    log_share = srm_log_share(n_leaves)
    if labels.only_two or labels.count < n_leaves:
        return labels.capacity(description, partial(log_growth, n_labels=labels.count), log_share=log_share)
    # With no more leaves than labels, it is cheaper to let each leaf take any label. This class takes the place of
    # the one above in the list, so it has the same share.
    complexity = Complexity(log_growth=lambda n: log_growth(n, n_labels=n + 1))
    return BoundedClass(f"{description} and any labels", complexity, log_share + srm_log_share(labels.count))


def network_capacity(steps: list[Any], network: Any, labels: LabelCount) -> BoundedClass:
    widths = [layer.shape[1] for layer in network.coefs_[:-1]]
    if widths != np.ravel(network.hidden_layer_sizes).tolist():
        raise refusal(network, "its fitted layers are not those of hidden_layer_sizes")
    scalers = [array for step in steps if not is_expansion(step) for array in scaling(step).arrays]
    n_bits = sum(8 * np.asarray(array).nbytes for array in (*network.coefs_, *network.intercepts_, *scalers))
    description, log_size = f"networks stored in {n_bits:,} bits", log_size_bits(n_bits)
    if labels.only_two:
        return BoundedClass(description, Complexity(log_size=log_size), assumes=(ONLY_TWO_LABELS,))
    return labels.capacity(description, lambda _: log_size)
