"""Polars takes an iterator of columns a thousand at a time, and stacks them. So a wide table must keep its shape."""

import ast
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import errbound
from errbound.readers.read import read_table

N_ROWS, N_COLUMNS = 60, 2000
CELLS = np.random.default_rng(0).integers(1, 99, (N_ROWS, N_COLUMNS)) + 0.5
WIDE = pl.DataFrame(CELLS, [f"c{place}" for place in range(N_COLUMNS)], orient="row")
WRITERS = {
    "Parquet": WIDE.write_parquet,
    "decimal commas": lambda path: WIDE.write_csv(path, separator=";", decimal_comma=True),
    "JSON Lines": WIDE.write_ndjson,
    "a workbook": WIDE.write_excel,
}


@pytest.mark.slow
@pytest.mark.parametrize("form", WRITERS)
def test_a_file_of_thousands_of_columns_is_read_as_it_is(tmp_path, form):
    WRITERS[form](path := tmp_path / "wide.xlsx")
    frame = read_table(path).frame
    assert frame.columns == WIDE.columns
    assert frame.select(pl.all().cast(pl.String).str.replace(",", ".").cast(pl.Float64)).equals(WIDE)


@pytest.mark.slow
def test_an_array_of_thousands_of_columns_is_fitted_on_its_last():
    y = CELLS[:, -1] > 50
    with pytest.warns(errbound.GuaranteeWarning, match="alone all but gives the label"):
        model = errbound.CertifiedClassifier("tree").fit(np.where(np.arange(N_COLUMNS) < N_COLUMNS - 1, 1, CELLS), y)
    assert (model.certificate_.n_rows, "x1999" in model.model_.text) == (N_ROWS, True)


def test_no_frame_is_made_from_an_iterator():
    texts = (path.read_text(encoding="utf-8") for path in Path(errbound.__file__).parent.rglob("*.py"))
    nodes = (node for text in texts if "pl.DataFrame(" in text for node in ast.walk(ast.parse(text)))
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "pl.DataFrame"]
    given = [each for call in calls for each in call.args[:1]]
    assert len(given) > 20
    assert [ast.unparse(each) for each in given if isinstance(each, ast.GeneratorExp)] == []
    assert [text for text in map(ast.unparse, given) if text.startswith(("map(", "filter("))] == []
