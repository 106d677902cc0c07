"""How often a table's cells are read from its file."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from errbound.tables import stream
from errbound.tables.parquet import ParquetFile

N_ROWS = 8 * stream.BLOCK_ROWS


@pytest.fixture
def passes(monkeypatch, tmp_path, run):
    generator, n_read, read = np.random.default_rng(0), Counter(), ParquetFile.read
    score = generator.random(N_ROWS)
    columns = {"score": score, "other": generator.random(N_ROWS), "y": generator.random(N_ROWS) < score}

    def counting(file, start, n_rows, names):
        n_read.update(dict.fromkeys(names, n_rows))
        return read(file, start, n_rows, names)

    def measure(names, command, *options):
        pl.DataFrame(columns).select(names).write_parquet(path := tmp_path / "rows.parquet")
        assert run(command, path, *options).code == 0
        return {name: round(n_read[name] / N_ROWS, 1) for name in names}

    # A study reads a fixed number of first and last rows, which is next to nothing of a table of this kind.
    monkeypatch.setattr("errbound.studies.fingerprint._MOST_IN_HEAD", 2000)
    monkeypatch.setattr(ParquetFile, "read", counting)
    return measure


SCORING = (["score", "y"], "check", "--truth", "y", "--score", "score", "--require", "precision>=0.8")
FITTING = (["score", "other", "y"], "fit", "--target", "y", "--models", "tree", "--max-size", "1")


@pytest.mark.parametrize("command", [SCORING, FITTING])
def test_a_table_that_is_small_enough_to_hold_is_read_once(passes, command):
    assert set(passes(*command).values()) == {1}


@pytest.mark.slow
@pytest.mark.parametrize("command", [SCORING, FITTING])
def test_a_larger_one_is_read_twice_after_its_labels_and_its_opening(passes, monkeypatch, command):
    monkeypatch.setattr(stream, "BATCH_CELLS", stream.BLOCK_ROWS)
    monkeypatch.setattr("errbound.tables.seeds.ROWS_IN_SEED", 1000)
    found = passes(*command)
    assert 2 <= found["score"] <= 2.4
    assert 3 <= found["y"] <= 3.4
