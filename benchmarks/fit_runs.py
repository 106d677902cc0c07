"""One run of `fit`, or of a peer as a careful user would run it, on a CSV file with a column `target`."""

import time

import numpy as np
import polars as pl
from scipy.stats import beta
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeClassifier

from errbound.fitting.fit import fit_table
from errbound.fitting.job import FitRoles, make_job
from errbound.readers.read import read_table

OPTIONS = {"readable": {}, "any": {"models": "any"}, "no-holdout": {"holdout": False}}
LEAVES = [2, 4, 8, 16, 32, 64, 128, 512, 2048]
WARMED = set()


def one_hot(path):
    frame = pl.read_csv(path, infer_schema_length=None)
    features = frame.drop("target")
    words = [name for name, kind in features.schema.items() if not kind.is_numeric()]
    return (features.to_dummies(words) if words else features).to_numpy().astype(float), frame["target"].to_numpy()


def by_hand(peer, path, seed):
    """The exact 95% bound on the rows held out, the model's size, and the seconds by the clock and of the processor."""
    X, y = one_hot(path)
    if peer == "cart":
        model = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_leaf_nodes": LEAVES}, cv=5, n_jobs=1)
    elif peer == "boosting":
        model = HistGradientBoostingClassifier(random_state=0)
    else:
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)
        y = np.unique(y.astype(str), return_inverse=True)[1]
    start, busy = time.perf_counter(), time.process_time()
    held_out = 0.4 if peer == "catboost" else 0.25
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=held_out, random_state=seed)
    n_errors = int((model.fit(X_train, y_train).predict(X_test).ravel() != y_test).sum())
    return {
        "bound": float(beta.isf(0.05, n_errors + 1, len(y_test) - n_errors)),
        "size": int(model.best_estimator_.get_n_leaves()) - 1 if peer == "cart" else 0,
        "seconds": time.perf_counter() - start,
        "busy": time.process_time() - busy,
    }


def by_errbound(part, path, seed, n_jobs=1):
    table = read_table(path)
    start, busy = time.perf_counter(), time.process_time()
    record = fit_table(table, FitRoles("target"), make_job(seed=seed, n_jobs=n_jobs, **OPTIONS[part]))
    return {
        "bound": record.certificate.error_upper,
        "size": record.model.size,
        "family": record.model.family,
        "share": record.split.n_proposal / record.certificate.n_rows,
        "guess": record.baseline.error,
        "seconds": time.perf_counter() - start,
        "busy": time.process_time() - busy,
    }


def warm_run(method, path, seed, warm_up):
    """Each process first runs each method once, on a small table, so that no time includes loading."""
    run = by_errbound if method in OPTIONS else by_hand
    if method not in WARMED:
        WARMED.add(method)
        run(method, warm_up, 0)
    return run(method, path, seed)
