"""A fixed seed is trusted only on a table that could have come out in very many ways."""

import itertools
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from samples import fitted, loans
from scipy.stats import multinomial

from errbound.tables import seeds

RANDOM = np.random.default_rng(0)
FLAG, LABEL = RANDOM.random(300) < 0.3, RANDOM.random(300) < 0.4
FLAGS = pl.DataFrame({"x": FLAG, "y": LABEL})
FEW = {
    "sorted": FLAGS.sort("y", "x"),
    "in a few blocks": FLAGS.sort(pl.int_range(300) // 100, "y", "x"),
    "periodic": pl.DataFrame({"x": np.arange(300) % 3, "y": np.arange(300) % 2}),
    "sorted, with a row number": FLAGS.sort("y", "x").with_row_index("id"),
    "sorted, with a name": FLAGS.sort("y", "x").with_columns(name=pl.Series([f"r{each}" for each in range(300)])),
}
MANY = {
    "as drawn": FLAGS,
    "sorted by label": loans().sort("repaid", maintain_order=True).rename({"repaid": "y"}),
    "sorted by a measurement": pl.DataFrame({"x": np.sort(RANDOM.random(300)), "y": np.arange(300) > 99}),
}


@pytest.mark.parametrize("name", FEW | MANY)
def test_only_a_table_with_little_variety_gets_a_drawn_seed(name):
    seed = fitted((FEW | MANY)[name], "y", models="tree", max_size=1, seed=5).split.seed
    assert seed == (seeds.DRAWN_SEED if name in FEW else 5)


def test_that_seed_is_printed_and_repeats_the_run(run, tmp_path, monkeypatch):
    FEW["sorted"].write_csv(tmp_path / "rows.csv")
    line = ["fit", tmp_path / "rows.csv", "--target", "y", "--models", "tree"]
    first, seed = run(*line).out, seeds.DRAWN_SEED
    monkeypatch.setattr(seeds, "DRAWN_SEED", seed + 1)
    assert f"--seed {seed} repeats this run" in first
    assert run(*line).out != first == run(*line, "--seed", seed).out


@pytest.mark.slow
def test_each_process_draws_its_own():
    line = [sys.executable, "-c", "from errbound.tables.seeds import DRAWN_SEED; print(DRAWN_SEED)"]
    assert subprocess.check_output(line) != subprocess.check_output(line)


@pytest.mark.slow
def test_over_such_seeds_the_bound_on_a_sorted_table_is_false_no_more_often_than_delta(monkeypatch):
    """The label is a coin that ignores the flag, so no model errs on less than 10%. Samples have exact chances."""
    n_rows, delta, chances, failures = 40, 0.2, [0.9 * 0.97, 0.9 * 0.03, 0.1 * 0.97, 0.1 * 0.03], []
    for seed in range(6):
        monkeypatch.setattr(seeds, "DRAWN_SEED", 2**32 + seed)
        failures.append(0)
        for rest in itertools.product(range(4), range(1, 8), range(2)):
            counts = [n_rows - sum(rest), *rest]
            frame = pl.DataFrame({"x": np.repeat([0, 1, 0, 1], counts), "y": np.repeat([0, 0, 1, 1], counts)})
            record = fitted(frame, "y", models="tree", max_size=1, delta=delta)
            failures[-1] += (record.certificate.error_upper < 0.1) * multinomial.pmf(counts, n_rows, chances)
    assert len(set(failures)) > 1
    assert np.mean(failures) <= delta
