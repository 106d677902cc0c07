"""The tables that come with errbound, for --example."""

import numpy as np
import polars as pl

from errbound.errors import InputError
from errbound.support.text import quoted, suggestion
from errbound.tables.table import Reading, Table

EXAMPLE_TARGET = "target"
_LOADERS = {"breast-cancer": "load_breast_cancer", "digits": "load_digits", "iris": "load_iris", "wine": "load_wine"}


def example_table(name: str) -> Table:
    if name == "loans":
        return Table(_loans(5000), "the loans example", Reading(format="made up"))
    if name not in _LOADERS:
        raise InputError(f"There is no example {quoted(name)}. {suggestion(name, ['loans', *_LOADERS])}")
    from sklearn import datasets

    data = getattr(datasets, _LOADERS[name])()
    columns = {str(column): values for column, values in zip(data.feature_names, data.data.T, strict=True)}
    columns[EXAMPLE_TARGET] = data.target_names[data.target].tolist()
    return Table(pl.DataFrame(columns), f"the {name} example", Reading(format="scikit-learn's copy"))


def _loans(n_rows: int) -> pl.DataFrame:
    """Make up loans that follow a short rule, but for 2% of them, so that every machine finds the same model."""
    # NumPy keeps this generator's numbers the same from version to version.
    random = np.random.RandomState(0)
    income, debt, late = (
        random.randint(4, 25, n_rows) * 5,
        random.randint(1, 8, n_rows) * 10,
        random.poisson(0.8, n_rows),
    )
    is_bad = ((late > 2) | ((debt > 40) & (income <= 50))) != (random.rand(n_rows) < 0.02)
    home, target = random.choice(["own", "rent", "mortgage"], n_rows), np.where(is_bad, "bad", "good")
    columns = {"income": income, "debt_percent": debt, "late_payments": late, "home": home, EXAMPLE_TARGET: target}
    return pl.DataFrame(columns)
