"""`fit` under a limit on a gap, beside fairlearn, and the time that a gap takes. Needs fairlearn and pandas.

python benchmarks/fairness.py SUITE_FOLDER [--seeds 10] [--limit 0.05] [--metric flagged|recall]
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression

import errbound

N_ROWS = 4000


def peer(X, y, sex, rest, metric, limit):
    """Fit fairlearn's reduction on all the rows. Its limit is on each subgroup's distance from the whole."""
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient, TruePositiveRateParity

    columns = pd.get_dummies(pd.concat([X, rest])).astype(float)
    columns = (
        ((columns - columns[: len(X)].mean()) / (columns[: len(X)].std() + 1e-9)).fillna(0).clip(-10, 10).to_numpy()
    )
    share = (sex if metric == "flagged" else sex[y]).value_counts(normalize=True).max()
    parity = DemographicParity if metric == "flagged" else TruePositiveRateParity

    def flags(bound):
        model = ExponentiatedGradient(LogisticRegression(C=0.1, max_iter=300), parity(difference_bound=bound))
        return model.fit(columns[: len(X)], y, sensitive_features=sex).predict(columns[len(X) :], random_state=0)

    # Of two subgroups, the smaller is the gap times the larger's share from the whole.
    return {"fairlearn, at the limit": flags(limit), "fairlearn, at the same gap": flags(limit * share)}


def run(path, seed, metric, limit, has_peer):
    table = pd.read_csv(path).sample(frac=1, random_state=seed).reset_index(drop=True)
    y = table.pop("target")
    y, sex = y == y.value_counts().idxmin(), table.pop("sex")
    own, rest = slice(N_ROWS), slice(N_ROWS, None)
    with warnings.catch_warnings(action="ignore"):
        model = errbound.CertifiedClassifier(require=f"gap({metric})<={limit}", positive=True, n_jobs=1)
        flags = {"errbound": model.fit(table[own], y[own], by=sex[own]).predict(table[rest])}
        flags |= peer(table[own], y[own], sex[own], table[rest], metric, limit) if has_peer else {}
    found = {}
    for name, flagged in flags.items():
        rates = pd.Series(flagged == 1, y[rest].index)[y[rest] | (metric == "flagged")].groupby(sex).mean()
        passed = name != "errbound" or model.certificate_.verdict == "pass"
        found[name] = passed, np.mean((flagged == 1) != y[rest]), rates.max() - rates.min()
    return found


def time_a_gap():
    generator = np.random.default_rng(0)
    for n_rows in (10**5, 10**6):
        by = np.repeat(np.arange(10), n_rows)[generator.permutation(10 * n_rows)]
        truth = generator.integers(2, size=len(by))
        pred = truth ^ (generator.random(len(by)) < 0.1)
        for _ in range(2):
            start = time.perf_counter()
            errbound.check(truth=truth, pred=pred, by=by, require="gap(flagged)<=1%")
        print(f"A gap among ten subgroups of {n_rows:,} rows each: {time.perf_counter() - start:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=0.05)
    parser.add_argument("--metric", choices=["flagged", "recall"], default="flagged")
    parser.add_argument("--alone", action="store_true", help="leave out the peer and the timing")
    options = parser.parse_args()
    if not options.alone:
        time_a_gap()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    settings = options.metric, options.limit, not options.alone
    runs = Parallel(-1)(delayed(run)(options.suite / "adult.csv.gz", seed, *settings) for seed in seeds)
    print("| | Gave a model | With error up to 18% | Error | Gap | Broke the limit |\n|---|--:|--:|--:|--:|--:|")
    for name in runs[0]:
        errors, gaps = np.array([each[name][1:] for each in runs if each[name][0]]).reshape(-1, 2).T
        cells = [f"{each.mean():.1%} ({np.median(each):.1%})" for each in (errors, gaps)]
        print(
            f"| {name} | {len(errors)} | {(errors <= 0.18).sum()} | {' | '.join(cells)} | "
            f"{(gaps > options.limit).sum()} |"
        )


if __name__ == "__main__":
    main()
