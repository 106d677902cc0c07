"""Small made-up tables that several tests share."""

import numpy as np
import polars as pl

from errbound.fitting.fit import fit_table
from errbound.fitting.job import FitRoles, make_job
from errbound.tables.table import Table


def loans(n_rows=400, seed=0, labels=("no", "yes"), noise=0.05):
    """Numbers, categories and missing cells, with a label that depends on all three."""
    generator = np.random.default_rng(seed)
    age = generator.integers(18, 80, n_rows).astype(float)
    income = generator.lognormal(3, 0.5, n_rows).round(2)
    job = generator.choice(["clerk", "cook", "nurse", "pilot", ""], n_rows)
    income[generator.random(n_rows) < 0.15] = np.nan
    score = (age > 45) + 1.0 * np.isin(job, ["pilot", "nurse", ""]) + np.where(np.isnan(income), 1, income > 25)
    level = np.minimum((score * len(labels) / 3.5).astype(int), len(labels) - 1)
    level = np.where(generator.random(n_rows) < noise, generator.integers(len(labels), size=n_rows), level)
    columns = {"age": age, "income": income, "job": [each or None for each in job], "repaid": np.array(labels)[level]}
    return pl.DataFrame(columns, nan_to_null=True)


def fitted(frame, target="repaid", group=None, by=None, used=(), **options):
    return fit_table(Table(frame), FitRoles(target, group, by=by, used=tuple(used)), make_job(**options))


FAMILIES_AND_PRIORS = [
    *((family, True) for family in ("tree", "list", "scorecard", "linear")),
    *((family, False) for family in ("tree", "list", "scorecard")),
]

# One of each kind, for `loans` with a column `site`.
REQUESTS = {
    "recall": {"require": "recall>=0.8"},
    "precision": {"require": "precision>=0.7"},
    "a floor and a ceiling by subgroup": {"require": ["recall>=0.6", "fpr<=0.4"], "by": "site"},
    "a band": {"abstain": "review", "max_error": 0.12},
    "costs": {"costs": {"no": 5}},
    "costs under a requirement": {"costs": {"no": 5}, "require": "recall>=0.6"},
    "f1": {"objective": "f1"},
    "auc": {"objective": "auc"},
    "balanced accuracy": {"require": "balanced_accuracy>=0.7"},
}


def with_sites(frame):
    return frame.with_columns(site=pl.Series(["north", "south"]).gather(np.arange(frame.height) // 3 % 2))


def homes(n_rows=2000, seed=0):
    """A price is a product of factors, with an error of about a fifth. The street and the year have no say."""
    generator = np.random.default_rng(seed)
    area, age, town = (
        generator.integers(40, 200, n_rows),
        generator.integers(80, size=n_rows),
        generator.integers(3, size=n_rows),
    )
    price = 2000 * area * np.array([1, 1.3, 0.7])[town] * np.exp(generator.normal(-0.005 * age, 0.17))
    return pl.DataFrame(
        {
            "area": area,
            "age": pl.Series(np.where(generator.random(n_rows) < 0.05, np.nan, age), nan_to_null=True),
            "town": np.array(["Ash", "Birch", "Cedar"])[town],
            "street": generator.integers(n_rows // 3, size=n_rows),
            "sold": generator.integers(2015, 2025, n_rows),
            "price": price.round().astype(int),
        }
    )
