"""A study as an object: trying estimators freely on some rows, and paying for each run on the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from errbound.errors import InputError
from errbound.estimators.certified import CertifiedClassifier
from errbound.estimators.certified_base import CertifiedEstimator
from errbound.fitting.dividing import divide, open_in_study
from errbound.fitting.exploring import Exploration, explore_table
from errbound.fitting.fit import fit_table
from errbound.fitting.job import FitJob, FitRoles
from errbound.fitting.target import ContinuousTargetError, read_target
from errbound.storage.fitted_model import FittedModel
from errbound.studies.file import StudyFile
from errbound.studies.finding import Sought, open_ledger
from errbound.studies.fingerprint import TableInHand
from errbound.studies.ledger import Ledger, Terms
from errbound.support.arguments import checked_count
from errbound.support.files import PathLike
from errbound.support.progress import Progress, silent
from errbound.support.workers import IN_THIS_THREAD
from errbound.tables.frames import collected, frame_labels, is_frame
from errbound.tables.stream import Stream
from errbound.tables.table import Table

Certified = TypeVar("Certified", bound=CertifiedEstimator)


class Study:
    """A record of what has been seen of one table, so that a guarantee survives trying many things.

    Some rows are open: look at them, learn from them and `explore` with them as often as you like. The others are
    sealed, and only `fit` reads them. Each different run of that gets a smaller share of delta, so all their guarantees
    hold together. A study is a record for honest people: it cannot see what you do with `X` and `y` outside it.

    Parameters
    ----------
    X : data frame or array
        The rows, as for `CertifiedClassifier.fit`.
    y : array
        The true labels or numbers.
    path : path, optional
        A file to keep the study in, which the command line can share. With none, it lasts as long as this object, so
        give one in a notebook: running the cell again would forget every run.
    groups, time : array or the name of a column of X, optional
        As for `CertifiedClassifier.fit`. They shape the split, so they belong to the study.
    n_runs : int, optional
        Allow this many runs, with equal shares of delta. By default there is no limit, and the first gets 75%.
    random_state : int, optional
        With the labels, it fixes which rows are open. By default it is the file's, or the first estimator's.

    Attributes
    ----------
    open_rows : array of int
        The positions of the rows that you may look at.

    Examples
    --------
    >>> generator = np.random.default_rng(0)
    >>> X = generator.integers(100, size=(1000, 2))
    >>> y = (X[:, 0] >= 18) ^ (generator.random(1000) < 0.05)
    >>> study = Study(X, y)
    >>> study.explore(CertifiedClassifier("tree", max_error=0.03)).chance < 0.25
    True
    >>> model = study.fit(CertifiedClassifier("tree", max_error=0.12))
    >>> model.certificate_.verdict, model.certificate_.run
    ('pass', Run(number=1, weight=0.75))
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        path: PathLike | None = None,
        *,
        groups: Any = None,
        time: Any = None,
        n_runs: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self._X, self._y = X, y = collected(X), collected(y)
        self._table, self._roles, *_ = CertifiedClassifier(na="missing")._prepared(X, y, groups, None, time)
        # By their values, so that a table with other columns need not have them.
        self._groups, self._time = (
            None if name is None else self._table.column(name) for name in (self._roles.group, self._roles.time)
        )
        self._named = [each for each in (groups, time) if isinstance(each, str)]
        self._seed = None if random_state is None else checked_count(random_state, "random_state", most=2**64 - 1)
        self._n_runs = None if n_runs is None else checked_count(n_runs, "n_runs", least=1, most=10**6)
        self._sought = Sought(TableInHand(Stream.of_table(self._table), self._roles.target), "X", StudyFile(path))
        self._sought.home.read()

    @property
    def open_rows(self) -> NDArray[np.intp]:
        """The positions of the open rows, as for `X.iloc`. If none is open yet, this opens 60% of them."""
        stream = Stream.of_table(self._table)
        with open_ledger([self._sought], Terms(self._seed, self._n_runs), silent) as ledger:
            if ledger.open_rows is None:
                features, seed = self._roles.features(stream), self._seed or 0
                read = partial(
                    read_target, stream.select([*features, *self._roles.beside_features]), self._roles, IN_THIS_THREAD
                )
                try:
                    target = read()
                except ContinuousTargetError:
                    target = read(is_numeric=True)
                seeding, _, draws = divide(target, features, seed, ledger, opens=True)
                open_in_study(ledger, target, np.asarray(draws), seed, seeding)
            rows = np.asarray(ledger.open_rows)
            ledger.save()
            return rows

    def explore(self, estimator: CertifiedEstimator, *, X: Any = None, by: Any = None) -> Exploration:
        """Learn from the open rows, and forecast what `fit` would show. It is free, and the estimator stays as it is.

        Parameters
        ----------
        estimator : CertifiedClassifier or CertifiedRegressor
            The request, and the models to try. Your own pipelines go in its `models`.
        X : data frame or array, optional
            The study's rows, in the same order, with other columns. Fit any step that makes them on the open rows.
        by : array or the name of a column of X, optional
            As for `CertifiedClassifier.fit`.

        Returns
        -------
        Exploration
            The `model`, its `estimates`, the `chance` of a pass, and the limits that are `within_reach`.
        """
        estimator = copy(_checked(estimator))
        table, roles, job, *_ = estimator._prepared(self._rows(X), self._y, self._groups, by, self._time)
        with estimator._progress() as progress, self._ledger(estimator, job, progress) as (ledger, job):
            return explore_table(Stream.of_table(table), roles, job, ledger, progress)

    def fit(self, estimator: Certified, *, X: Any = None, by: Any = None, anyway: bool = False) -> Certified:
        """Learn from the open rows, and spend a run to certify the model on the sealed ones. A repeat is free.

        Parameters
        ----------
        estimator : CertifiedClassifier or CertifiedRegressor
            As for `explore`.
        X : data frame or array, optional
            As for `explore`.
        by : array or the name of a column of X, optional
            As for `explore`.
        anyway : bool, default=False
            Spend a run even on a request that has under one chance in four. Otherwise that is "not_shown", for free.

        Returns
        -------
        CertifiedClassifier or CertifiedRegressor
            The estimator, fitted. Its `certificate_.run` has a `number` and a `weight`, or is None if none was spent.
        """

        def learn(table: Table, roles: FitRoles, job: FitJob, progress: Progress) -> FittedModel:
            with self._ledger(estimator, job, progress) as (ledger, job):
                return fit_table(table, roles, job, progress, ledger=ledger, anyway=anyway)

        return _checked(estimator)._fit(self._rows(X), self._y, self._groups, by, self._time, learn)

    def _rows(self, X: Any) -> Any:
        X = self._X if X is None else collected(X)
        named = [name for name in self._named if is_frame(X) and name in frame_labels(X)]
        return nw.from_native(X).drop(named).to_native() if named else X

    @contextmanager
    def _ledger(
        self, estimator: CertifiedEstimator, job: FitJob, progress: Progress
    ) -> Iterator[tuple[Ledger, FitJob]]:
        """Hold the study. An estimator's seed counts as given only if it is a number other than the default."""
        seed = job.seed if isinstance(estimator.random_state, Integral) and job.seed else self._seed
        with open_ledger(
            [self._sought], Terms(seed, self._n_runs, "unsteered" in job.settings.assume), progress
        ) as ledger:
            yield ledger, replace(job, seed=seed or 0)


def _checked(estimator: Certified) -> Certified:
    if not isinstance(estimator, CertifiedEstimator):
        raise InputError(
            f"A study takes a CertifiedClassifier or a CertifiedRegressor, and got a {type(estimator).__name__}. Put "
            "your own estimator or pipeline inside one, as CertifiedClassifier(models=pipeline)."
        )
    return estimator
