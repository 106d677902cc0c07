"""IDs and dates are told from measurements and categories, and clustering from chance."""

import numpy as np
import polars as pl
import pytest

from errbound.breaches.clusters import cluster_by, labels_cluster_by
from errbound.breaches.identifiers import identifier_kind

N = 600
RANDOM = np.random.default_rng(0)
DAYS = np.datetime64("2023-01-01") + RANDOM.integers(700, size=N)


def kind_of(name, values, n_table_rows=2 * N):
    cells = pl.Series(name, values)
    return identifier_kind(cells, cells.cast(pl.Float64).to_numpy() if cells.dtype.is_numeric() else None, n_table_rows)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x0", RANDOM.permutation(2 * N)[:N], "id"),
        ("x0", RANDOM.permutation(np.cumsum(RANDOM.integers(1, 20, N))), "id"),
        ("x0", 1000 * RANDOM.permutation(N), "id"),
        ("CustomerID", RANDOM.integers(10**9, size=N), "id"),
        ("patient_no", RANDOM.integers(5, size=N), "id"),
        ("store id", [f"s{each}" for each in RANDOM.integers(40, size=N)], "id"),
        ("who", [f"P-{each:04}" for each in RANDOM.integers(50, size=N)], "id"),
        ("contact", [f"a{each}@example.org" for each in RANDOM.integers(50, size=N)], "id"),
        ("opened", [int(str(day).replace("-", "")) for day in DAYS], "date"),
        ("created_at", DAYS.astype("datetime64[ms]").astype(np.int64), "date"),
        ("Year", RANDOM.integers(2015, 2025, N), "date"),
        ("accession", RANDOM.permutation(997 * np.arange(2 * N) + RANDOM.integers(900, size=2 * N))[:N], "id"),
        ("ref", np.append(np.arange(N - 5), np.arange(5)), "id"),
        ("SK_ID_CURR", RANDOM.integers(10**9, size=N), "id"),
        ("PATNO", RANDOM.integers(40, size=N), "id"),
        ("subject", RANDOM.integers(8, size=N), "id"),
        ("patient_name", [f"Ann {chr(65 + each)}" for each in RANDOM.integers(20, size=N)], "id"),
        ("device", [f"{each * 2654435761 % 16**8:08x}" for each in RANDOM.integers(1, 50, N)], "id"),
        ("month", [int(str(day)[:7].replace("-", "")) for day in DAYS], "date"),
        ("stamp", [int(str(day).replace("-", "") + "093000") for day in DAYS], "date"),
        ("date", [0] * 9 + [int(str(day).replace("-", "")) for day in DAYS], "date"),
        ("order_date", RANDOM.integers(44_000, 45_000, N), "date"),
        ("fiscal_year", RANDOM.integers(2015, 2025, N), "date"),
        ("quarter", [f"{2020 + each // 4}Q{1 + each % 4}" for each in RANDOM.integers(12, size=N)], "date"),
        ("d", pl.Series(DAYS.astype(str)).cast(pl.Categorical), "date"),
        ("subject", [f"course {chr(65 + each)}" for each in RANDOM.integers(20, size=N)], None),
        ("key", RANDOM.integers(12, size=N), None),
        ("n_unique_ids", RANDOM.integers(30, size=N), None),
        ("price", [f"USD {each}" for each in RANDOM.integers(100, 999, N)], None),
        ("year_built", RANDOM.integers(1950, 2020, N), None),
        ("region_id", RANDOM.integers(4, size=N), None),
        ("customer", RANDOM.choice(["new", "returning"], N), None),
        ("paid", RANDOM.integers(100, size=N), None),
        ("salary", RANDOM.choice(10**6, N, replace=False), None),
        ("revenue", RANDOM.integers(10**9, 2 * 10**9, N), None),
        ("glycemic index", RANDOM.integers(100, size=N), None),
        ("diagnosis", [f"{'EIJK'[each % 4]}{each}" for each in RANDOM.integers(100, 160, N)], None),
    ],
)
def test_a_column_is_told_by_its_name_or_its_values(name, values, kind):
    assert kind_of(name, values) == kind


def test_whole_measurements_are_not_taken_for_keys_by_the_luck_of_having_no_tie():
    generator = np.random.default_rng(1)
    spreads = np.geomspace(30, 30_000, 1000)
    assert not any(kind_of("x", (generator.normal(size=100) * spread).round(), 200) for spread in spreads)
    for spread in np.geomspace(1e4, 1e7, 20):
        assert not kind_of("x", (generator.normal(size=20_000) * spread).round(), 40_000)


@pytest.mark.slow
@pytest.mark.parametrize(("n_groups", "size"), [(8, 5000), (100, 10), (30_000, 2)])
def test_outcomes_that_share_a_cause_cluster(n_groups, size):
    generator, keys = np.random.default_rng(0), np.repeat(np.arange(n_groups), size)
    assert cluster_by(keys, generator.random(len(keys)) < generator.beta(1, 2, n_groups)[keys])


@pytest.mark.parametrize("rate", [0.005, 0.05, 0.5])
def test_independent_outcomes_seldom_do_even_if_they_are_rare(rate):
    generator = np.random.default_rng(0)
    tables = ((generator.integers(200, size=500), generator.random(500) < rate) for _ in range(300))
    assert sum(labels_cluster_by(keys, labels.astype(int)) for keys, labels in tables) <= 1
