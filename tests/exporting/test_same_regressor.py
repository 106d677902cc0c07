"""Each export of a regressor, run by the real thing, gives the point and the ends that `predict` does."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from exporting.programs import exported_function, recalculated
from samples import homes

import errbound

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")]

FEATURES = ("area", "age", "town")
ROWS = (
    pl.concat(
        [
            homes(150, 1).select(FEATURES),
            pl.DataFrame([(None, None, None), (-5, 1e9, "elsewhere")], FEATURES, orient="row"),
        ],
        how="vertical_relaxed",
    )
    .with_row_index("id")
    .cast({"id": pl.Int64})
)
PRICE = pl.col("price")
KINDS = {
    "factors": (PRICE, {"special": {"age": [0]}}),
    "a tree of counts": (PRICE // 50_000, {"models": "tree"}),
    "a sum with an upper limit": (PRICE.log() - 12.3, {"side": "upper"}),
    "a constant": (PRICE / 1e9, {"max_size": 0}),
    "a tolerance": (PRICE / 100, {"tolerance": "50%"}),
    "single precision": ((PRICE // 20_000 / 10).cast(pl.Float32), {}),
    "shifted": ((PRICE - 90_000).clip(0), {"models": "linear"}),
}


@cache
def regressor(kind):
    target, options = KINDS.get(kind, (PRICE, {"models": "any"}))
    return errbound.CertifiedRegressor(**options).fit(homes().select(FEATURES), homes().select(target).to_series())


def assert_same(found, model):
    expected = np.column_stack([model.predict(ROWS), model.predict_interval(ROWS)])
    assert np.array(found, float) == pytest.approx(expected[:, np.isfinite(expected[0])], rel=1e-14, abs=0)


def test_in_a_database(server):
    server.load(ROWS)
    for model in map(regressor, server.some(list(KINDS), 2)):
        query = errbound.export(model, to="sql", dialect=server.dialect, keep="id")
        assert_same([row[1:] for row in sorted(server.rows(query))], model)


def test_the_self_test_passes_and_can_fail(server):
    for model in map(regressor, server.some(list(KINDS), 1)):
        query = errbound.export(model, to="sql", dialect=server.dialect, self_test=True)
        assert server.rows(query)[0][0] == "PASS"
    assert server.rows(query.replace("EXP(", "2 * EXP("))[0][0] == "FAIL"


@pytest.mark.parametrize("kind", [*KINDS, "boosting"])
def test_in_python(kind):
    predict = exported_function(regressor(kind))
    assert_same([list(predict(row).values()) for row in ROWS.to_dicts()], regressor(kind))


def test_in_a_spreadsheet(tmp_path):
    # A row with nothing in it is left blank.
    cells = ROWS.with_columns(pl.col("town").fill_null(" ")).to_dict(as_series=False)
    cells["area"] = [" " if each is None else each for each in cells["area"]]
    books = [(errbound.export(regressor(kind), to="xlsx"), cells) for kind in KINDS]
    for kind, (header, *lines) in zip(KINDS, recalculated(books, tmp_path), strict=True):
        places = [header.index(name) for name in ("prediction", "lower", "upper") if name in header]
        assert_same([[line[place] for place in places] for line in lines[: len(ROWS)]], regressor(kind))
