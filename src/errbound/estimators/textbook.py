"""The textbook learners as estimators: those with the fewest training errors, the consistent ones, and neighbours.

Each sets `status_` to "consistent", "none_exists" or "gave_up". In the last two cases it warns, falls back to another
member of its class, and certifies that one's real errors.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from errbound.classes import (
    Boxes,
    Circles,
    Conjunctions,
    DecisionLists,
    Halfspaces,
    Hypothesis,
    HypothesisClass,
    Intervals,
    Stumps,
    Thresholds,
)
from errbound.classes.names import resolved
from errbound.classroom.textbook.by_class import learner_for
from errbound.classroom.textbook.exhaustive import best_dichotomy, count_errors, members_of
from errbound.classroom.textbook.halfspaces import DEFAULT_MAX_ROUNDS
from errbound.classroom.textbook.neighbours import NearestNeighbour, condense
from errbound.classroom.textbook.rows import Attempt, Doubles, Flags, Places
from errbound.errors import InputError
from errbound.estimators.certificates import SETTINGS_FIXED, CompressionCertificate
from errbound.estimators.textbook_base import ClassLearner, TextbookClassifier
from errbound.tails.saddle import log_choose_upper
from errbound.theorems.compression import COMPRESSION, compression_error_upper
from errbound.theorems.statement import INDEPENDENT_ROWS

_NO_SCALER = "no scaler or other step before it was fitted to these rows"


class ThresholdClassifier(ClassLearner):
    """Learn the rule x > t on one column that has the fewest training errors, and bound its true error.

    There must be two labels.

    Parameters
    ----------
    feature : int or str, default=0
        The column, by its place from 0 or its name. `hypothesis_` calls it x1.
    two_sided : bool, default=True
        Whether the rule may also be x <= t.
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import ThresholdClassifier
    >>> ages = np.random.default_rng(0).integers(100, size=1000)
    >>> model = ThresholdClassifier().fit(ages.reshape(-1, 1), ages >= 18)
    >>> str(model.hypothesis_), round(model.certificate_.error_upper, 3)
    ('x1 > 17.5', 0.015)
    """

    def __init__(
        self, feature: int | str = 0, *, two_sided: bool = True, positive: object = None, delta: float = 0.05
    ) -> None:
        self.feature, self.two_sided, self.positive, self.delta = feature, two_sided, positive, delta

    def _view(self, points: Doubles) -> Doubles:
        return points[:, [self._column(self.feature)]]

    def _class(self, n_columns: int) -> HypothesisClass:
        return Thresholds(two_sided=self.two_sided)


class IntervalClassifier(ClassLearner):
    """Learn the union of intervals on one column that has the fewest training errors, and bound its true error.

    There must be two labels.

    Parameters
    ----------
    k : int, default=1
        The most intervals.
    feature : int or str, default=0
        The column, by its place from 0 or its name. `hypothesis_` calls it x1.
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import IntervalClassifier
    >>> ages = np.random.default_rng(0).integers(100, size=1000)
    >>> model = IntervalClassifier().fit(ages.reshape(-1, 1), (ages >= 18) & (ages < 65))
    >>> str(model.hypothesis_), round(model.certificate_.error_upper, 3)
    ('17.5 <= x1 <= 64.5', 0.023)
    """

    def __init__(self, k: int = 1, feature: int | str = 0, *, positive: object = None, delta: float = 0.05) -> None:
        self.k, self.feature, self.positive, self.delta = k, feature, positive, delta

    def _view(self, points: Doubles) -> Doubles:
        return points[:, [self._column(self.feature)]]

    def _class(self, n_columns: int) -> HypothesisClass:
        return Intervals(self.k)


class _TwoSided(ClassLearner):
    def __init__(self, *, two_sided: bool = True, positive: object = None, delta: float = 0.05) -> None:
        self.two_sided, self.positive, self.delta = two_sided, positive, delta


class CircleClassifier(_TwoSided):
    """Learn the circle about the origin that has the fewest training errors, and bound its true error.

    There must be two labels. It takes any number of columns, and predicts `positive` inside.

    Parameters
    ----------
    two_sided : bool, default=True
        Whether `positive` may be predicted outside instead.
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import CircleClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2))
    >>> model = CircleClassifier().fit(X, (X**2).sum(axis=1) < 1)
    >>> model.predict([[0, 0.5], [2, 0]]).tolist(), round(model.certificate_.error_upper, 3)
    ([True, False], 0.029)
    """

    def _class(self, n_columns: int) -> HypothesisClass:
        return Circles(n_columns, two_sided=self.two_sided)


class StumpClassifier(_TwoSided):
    """Learn the rule x > t, on any one column, that has the fewest training errors, and bound its true error.

    There must be two labels.

    Parameters
    ----------
    two_sided : bool, default=True
        Whether the rule may also be x <= t.
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import StumpClassifier
    >>> X = np.random.default_rng(0).integers(10, size=(500, 3))
    >>> model = StumpClassifier().fit(X, X[:, 1] < 4)
    >>> str(model.hypothesis_), round(model.certificate_.error_upper, 3)
    ('x2 <= 3.5', 0.031)
    """

    def _class(self, n_columns: int) -> HypothesisClass:
        return Stumps(n_columns, two_sided=self.two_sided)


class HalfplaneClassifier(ClassLearner):
    """Learn the linear classifier on two columns that has the fewest training errors, and bound its true error.

    There must be two labels. On n rows it takes time n^2 log n.

    Parameters
    ----------
    features : pair of int or str, default=(0, 1)
        The two columns, by their places from 0 or their names. `hypothesis_` calls them x1 and x2.
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import HalfplaneClassifier
    >>> X = np.random.default_rng(0).random((200, 2))
    >>> model = HalfplaneClassifier().fit(X, X[:, 0] > X[:, 1])
    >>> model.predict([[0.9, 0.1], [0.1, 0.9]]).tolist(), round(model.certificate_.error_upper, 3)
    ([True, False], 0.096)
    """

    def __init__(self, features: Sequence[int | str] = (0, 1), *, positive: object = None, delta: float = 0.05) -> None:
        self.features, self.positive, self.delta = features, positive, delta

    def _view(self, points: Doubles) -> Doubles:
        if not isinstance(self.features, tuple | list) or len(self.features) != 2:
            raise InputError(f"features must name two columns, such as (0, 1); got {self.features!r}.")
        return points[:, [self._column(feature) for feature in self.features]]

    def _class(self, n_columns: int) -> HypothesisClass:
        return Halfspaces(2)


class ExhaustiveClassifier(ClassLearner):
    """Search a whole class of rules for one with the fewest training errors, and bound its true error.

    There must be two labels. It tries every member, or else every labelling that the class can give the rows, so it
    suits small classes or few rows.

    Parameters
    ----------
    hypothesis_class : str or HypothesisClass, default="stumps"
        Any class that can be enumerated. One of `errbound.classes.NAMES` takes its dimension from the columns.
    k : int or None, default=None
        The setting `k` of a class given by name, as in `errbound.classes.named`.
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    version_space_ : tuple of Hypothesis or None
        All the members that make no errors, where the class lists its members. Otherwise None.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import ExhaustiveClassifier
    >>> X = np.random.default_rng(0).integers(2, size=(100, 3))
    >>> model = ExhaustiveClassifier("parities").fit(X, X[:, 0] ^ X[:, 1])
    >>> [str(member) for member in model.version_space_]
    ['x1 xor x2']
    """

    def __init__(
        self,
        hypothesis_class: str | HypothesisClass = "stumps",
        *,
        k: int | None = None,
        positive: object = None,
        delta: float = 0.05,
    ) -> None:
        self.hypothesis_class, self.k, self.positive, self.delta = hypothesis_class, k, positive, delta

    def _class(self, n_columns: int) -> HypothesisClass:
        return resolved(self.hypothesis_class, n_columns if isinstance(self.hypothesis_class, str) else None, self.k)

    def _learn(self, points: Doubles, labels: Flags) -> Hypothesis:
        self.version_space_: tuple[Hypothesis, ...] | None = None
        if (members := members_of(self.hypothesis_class_)) is None:
            return best_dichotomy(self.hypothesis_class_, points, labels)
        errors = count_errors(self.hypothesis_class_, members, points, labels)
        self.version_space_ = tuple(compress(members, errors == 0))
        return members[int(errors.argmin())]


class _Plain(ClassLearner):
    def __init__(self, *, positive: object = None, delta: float = 0.05) -> None:
        self.positive, self.delta = positive, delta


def _as_bits(points: Doubles) -> Doubles:
    return (points > 0).astype(np.float64)


class ConjunctionClassifier(_Plain):
    """Learn the strictest rule such as "x1 and not x3" that holds on every positive row, and bound its true error.

    There must be two labels. A cell above 0 is true, and any other false.

    Parameters
    ----------
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    status_ : {"consistent", "none_exists"}
        "consistent" if the rule gets every row right. "none_exists" is a proof that no rule of this kind does: `fit`
        then warns, and certifies the real errors of another one, which may not be the fewest.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import ConjunctionClassifier
    >>> X = np.random.default_rng(0).integers(2, size=(500, 4))
    >>> model = ConjunctionClassifier().fit(X, (X[:, 0] == 1) & (X[:, 2] == 0))
    >>> str(model.hypothesis_), round(model.certificate_.error_upper, 3)
    ('x1 and not x3', 0.015)
    """

    def _view(self, points: Doubles) -> Doubles:
        return _as_bits(points)

    def _class(self, n_columns: int) -> HypothesisClass:
        return Conjunctions(n_columns)


class DecisionListClassifier(ClassLearner):
    """Learn a list of if-then rules that gets every row right, by Rivest's greedy method, and bound its true error.

    There must be two labels. A cell above 0 is true, and any other false.

    Parameters
    ----------
    k : int, default=1
        The most literals, which are columns or their negations, that one test joins by "and".
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    status_ : {"consistent", "none_exists"}
        "consistent" if the rule gets every row right. "none_exists" is a proof that no rule of this kind does: `fit`
        then warns, and certifies the real errors of another one, which may not be the fewest.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import DecisionListClassifier
    >>> X = np.random.default_rng(0).integers(2, size=(500, 4))
    >>> model = DecisionListClassifier().fit(X, X[:, 0] | X[:, 1])
    >>> model.status_, model.predict([[0, 1, 0, 0], [0, 0, 1, 1]]).tolist()
    ('consistent', [1, 0])
    """

    def __init__(self, k: int = 1, *, positive: object = None, delta: float = 0.05) -> None:
        self.k, self.positive, self.delta = k, positive, delta

    def _view(self, points: Doubles) -> Doubles:
        return _as_bits(points)

    def _class(self, n_columns: int) -> HypothesisClass:
        return DecisionLists(n_columns, self.k)


class BoxClassifier(_Plain):
    """Learn the tightest box about the positive rows, with sides along the axes, and bound its true error.

    There must be two labels.

    Parameters
    ----------
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    status_ : {"consistent", "none_exists"}
        "consistent" if the rule gets every row right. "none_exists" is a proof that no rule of this kind does: `fit`
        then warns, and certifies the real errors of another one, which may not be the fewest.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import BoxClassifier
    >>> X = np.random.default_rng(0).random((500, 2))
    >>> model = BoxClassifier().fit(X, ((X > 0.2) & (X < 0.8)).all(axis=1))
    >>> model.predict([[0.5, 0.5], [0.5, 0.9]]).tolist(), round(model.certificate_.error_upper, 3)
    ([True, False], 0.071)
    """

    def _class(self, n_columns: int) -> HypothesisClass:
        return Boxes(n_columns)


class HalfspaceClassifier(ClassLearner):
    """Learn a linear classifier that gets every row right, and bound its true error.

    There must be two labels. Linear programs propose the half-space, and their answers are checked exactly.

    Parameters
    ----------
    max_rounds : int, default=100
        The most linear programs in each of the two stages: a search in doubles and then, if that fails, an exact one.
    positive : label or None, default=None
        The label that `hypothesis_` describes. By default it is the later of the two in sorted order.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : TrainingCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    hypothesis_ : Hypothesis
        The rule that says where `positive` is predicted. Print it to read it.
    hypothesis_class_ : HypothesisClass
        All the rules that it was chosen from.
    status_ : {"consistent", "none_exists", "gave_up"}
        "consistent" if the rule gets every row right. "none_exists" is a proof that no half-space does, and "gave_up"
        proves nothing. In those two cases `fit` warns, and certifies the real errors of another half-space, which may
        not be the fewest.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import HalfspaceClassifier
    >>> X = np.random.default_rng(0).random((500, 3))
    >>> model = HalfspaceClassifier().fit(X, X[:, 0] + X[:, 1] > 2 * X[:, 2])
    >>> model.status_, round(model.certificate_.error_upper, 3)
    ('consistent', 0.058)
    """

    def __init__(self, *, max_rounds: int = DEFAULT_MAX_ROUNDS, positive: object = None, delta: float = 0.05) -> None:
        self.max_rounds, self.positive, self.delta = max_rounds, positive, delta

    def _class(self, n_columns: int) -> HypothesisClass:
        return Halfspaces(n_columns)

    def _learn(self, points: Doubles, labels: Flags) -> Hypothesis | Attempt[Any]:
        return learner_for(self.hypothesis_class_, is_noisy=False, max_rounds=self.max_rounds).learn(points, labels)


class CondensedNearestNeighbour(TextbookClassifier):
    """Keep a few rows and predict the label of the nearest, with a bound on true error from how few are kept.

    It takes any number of labels. The kept rows alone rebuild the model, in any order, so the compression bound holds,
    with errors counted on the others. That is why distances are in the columns' own units: a scaler fitted to these
    rows would void it.

    Parameters
    ----------
    max_kept : int or None, default=None
        The most rows to keep, or None for as many as it takes. With noisy labels, a small limit gives a far better
        bound.
    delta : float, default=0.05
        The chance that the bound fails.

    Attributes
    ----------
    certificate_ : CompressionCertificate
        The true error is at most its `error_upper`, with probability 1 - `delta`, if the rows are independent draws
        like the future ones, and no setting, column or earlier step was chosen or fitted on them.
    kept_ : ndarray of int
        The places of the kept rows, from 0.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from errbound.estimators import CondensedNearestNeighbour
    >>> X = np.random.default_rng(0).random((500, 1))
    >>> model = CondensedNearestNeighbour().fit(X, np.where(X[:, 0] > 0.5, "high", "low"))
    >>> model.predict([[0.1], [0.9]]).tolist(), model.certificate_.error_upper < 0.1
    (['low', 'high'], True)
    """

    def __init__(self, max_kept: int | None = None, *, delta: float = 0.05) -> None:
        self.max_kept, self.delta = max_kept, delta

    def _certified(self, points: Doubles, places: Places, delta: float, log_share: float) -> CompressionCertificate:
        self.kept_ = kept = condense(points, places, self.max_kept)
        self._model = NearestNeighbour(points[kept], places[kept])
        n_errors, n_rows = int(np.delete(self._predict(points) != places, kept).sum()), len(points)
        return CompressionCertificate(
            error_upper=compression_error_upper(
                n_errors=n_errors, n_rows=n_rows, n_kept=len(kept), delta=delta, log_share=log_share
            ),
            delta=delta,
            theorem=COMPRESSION.id,
            n_rows=n_rows,
            n_errors=n_errors,
            assumes=(INDEPENDENT_ROWS, SETTINGS_FIXED, _NO_SCALER),
            hypothesis_class=f"nearest neighbour among {len(kept):,} kept rows",
            log_count=log_choose_upper(n_rows, len(kept)),
            log_share=log_share,
            n_kept=len(kept),
        )

    def _predict(self, points: Doubles) -> Places:
        return self._model.predict(points)
