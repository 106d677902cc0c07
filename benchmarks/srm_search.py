"""Choosing a tree's size by `SRMSearch`, beside 5-fold `GridSearchCV`, on the same 75/25 splits.

python benchmarks/srm_search.py SUITE_FOLDER
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from fit_runs import LEAVES, one_hot
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeClassifier

from errbound import GuaranteeWarning, SRMSearch


def measure(X, y, seed):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=seed)
    tree, grid, figures = DecisionTreeClassifier(random_state=0), {"max_leaf_nodes": LEAVES}, []
    # Once categories are one-hot, natural repeats can look like copies.
    by_bound, declared = SRMSearch(tree, grid), {"assume": "independent"}
    for search, facts in ((by_bound, declared), (GridSearchCV(tree, grid, cv=5), {})):
        start = time.perf_counter()
        search.fit(X_train, y_train, **facts)
        figures += [
            time.perf_counter() - start,
            1 - search.score(X_test, y_test),
            search.best_estimator_.get_n_leaves(),
        ]
    return [*figures, by_bound.certificate_.error_upper]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    warnings.simplefilter("ignore", GuaranteeWarning)
    print("| Set | Bound | Test error | By folds | Leaves | By folds | Time, against folds |\n|---|" + "--:|" * 6)
    for path in sorted(parser.parse_args().suite.glob("*.csv.gz")):
        X, y = one_hot(path)
        runs = [measure(X, y, seed) for seed in range(5 if len(y) < 5000 else 1)]
        seconds, error, leaves, peer_seconds, peer_error, peer_leaves, bound = np.mean(runs, axis=0)
        cells = f"{bound:.1%} | {error:.1%} | {peer_error:.1%} | {leaves:,.0f} | {peer_leaves:,.0f}"
        print(f"| {path.name.removesuffix('.csv.gz')} | {cells} | {seconds / peer_seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
