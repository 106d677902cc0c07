"""Predictions from another table reach the rows with their IDs, and mean there what they meant."""

import numpy as np
import polars as pl
import pytest

from errbound import InputError
from errbound.claims.rates import LOSS_UNITS
from errbound.readers.read import open_table
from errbound.signoff.checking import check_stream
from errbound.signoff.grades import read_losses
from errbound.signoff.job import make_job
from errbound.signoff.joining import join_predictions
from errbound.signoff.roles import CheckRoles
from errbound.support.workers import Workers
from errbound.tables.options import ReadOptions
from errbound.tables.stream import Stream
from errbound.tables.table import Reading, Table


def stream(name, decimal=".", **columns):
    return Stream.of_table(Table(pl.DataFrame(columns), name, Reading(decimal=decimal)))


def join(test_ids, given_ids, **more):
    test = stream("the test", id=test_ids, y=["a"] * len(test_ids))
    answers = stream("the answers", id=given_ids, p=list(range(len(given_ids))))
    rows, _, _, warnings = join_predictions(
        test, answers, CheckRoles(truth="y", candidates=("p",), **{"id": "id", **more})
    )
    return rows.collect().column("p").to_list(), warnings


@pytest.mark.parametrize("seed", range(3))
def test_a_submission_in_any_order_is_judged_by_id(seed, tmp_path):
    ids = np.arange(200)
    pl.DataFrame({"Id": ids, "Moved": ids % 2 == 0, "Deck": ids % 3}).write_parquet(tmp_path / "solution")
    lines = [
        f"{each};{(each % 2 == 0) != (each >= 190 and each < 200)}\n"
        for each in np.random.default_rng(seed).permutation(range(3, 205))
    ]
    (tmp_path / "submission").write_text("Id;Moved\n" + "".join(lines), encoding="utf-16")
    roles = CheckRoles(truth="Moved", candidates=("Moved",), id="Id")
    rows, roles, _, warnings = join_predictions(
        open_table(tmp_path / "solution"), open_table(tmp_path / "submission"), roles
    )
    result = check_stream(rows, make_job(roles), None, Workers())
    assert (result.n_rows, result.n_errors, result.best) == (200, 13, "Moved (predicted)")
    assert rows.column_names == ["Id", "Moved", "Deck", "Moved (predicted)"]
    assert rows.collect().column("Id").to_list() == ids.tolist()
    assert ("nothing for 3 rows" in warnings[0], "Left out 5 rows" in warnings[1], len(warnings)) == (True, True, 2)


def test_ids_match_by_what_they_mean():
    assert join([1, 2], [2.0, 1.0]) == join(["1.0", " 2"], ["2", "1"]) == ([1, 0], [])
    assert join([2**53, 2**53 + 1], [str(2**53 + 1), str(2**53)]) == ([1, 0], [])
    assert join(["007", "7"], ["7", "007"]) == join(["ab", "AB"], ["AB", "ab"], spelling="keep") == ([1, 0], [])
    assert join(["007", "100"], ["7", "100"], spelling="keep")[0] == [None, 1]
    places, (warning,) = join(["ab", "cd"], ["cd", "AB"])
    assert (places, 'the test has "ab", and the answers has "AB"' in warning) == ([1, 0], True)


@pytest.mark.parametrize(
    ("test_ids", "given_ids", "message"),
    [
        ([1, 2], ["1", "2", "1.0"], 'the answers, .* more than one row: "1"'),
        (["ab"], ["ab", "AB"], "--spelling keep"),
        ([1, 1], [1], "the test, .* more than one row"),
        (["1", " "], [1], "no ID for 1 row of the test"),
        ([1], [1.0, float("nan")], "no ID for 1 row of the answers"),
        ([1], ["1", "NA"], "no ID"),
        (["a1"], [1], 'no ID in common .* the test has "a1", and the answers has "1"'),
        (["007", "100"], [7, 100], 'leading zeros: the test has "007", and the answers has "7"'),
        ([2**53], [float(2**53 + 1)], "lost their last digits"),
        ([2**24], np.array([2**24 + 1], dtype=np.float32), "lost their last digits"),
    ],
)
def test_doubtful_ids_are_refused(test_ids, given_ids, message):
    with pytest.raises(InputError, match=message):
        join(test_ids, given_ids)


@pytest.mark.parametrize("column", [None, "p"])
def test_a_join_needs_ids(column):
    with pytest.raises(InputError, match="needs --id"):
        join([1], [1], id=column)


def test_a_new_name_is_no_other_column():
    test, answers = stream("t", id=[1], y=["a"]), stream("p", id=[1], y=["b"], **{"y (predicted)": ["c"]})
    rows, roles, *_ = join_predictions(test, answers, CheckRoles(truth="y", candidates=("y", "y (predicted)"), id="id"))
    assert [rows.collect().column(name).item() for name in (roles.truth, *roles.candidates)] == ["a", "b", "c"]


@pytest.mark.parametrize("own", ".,")
@pytest.mark.parametrize("other", ".,")
def test_losses_mean_the_same_under_either_decimal_mark(own, other, tmp_path):
    def losses(*cells):
        (tmp_path / "p").write_text("id;loss\n" + "".join(f"{place};{cell}\n" for place, cell in enumerate(cells)))
        answers = open_table(tmp_path / "p", ReadOptions(decimal=own, header=True))
        roles = CheckRoles(truth=None, candidates=("loss",), kind="loss", id="id")
        units = read_losses(
            roles, join_predictions(stream("t", other, id=range(len(cells))), answers, roles)[0].collect(), "loss"
        )
        return np.where(units.is_missing, np.nan, units.up / LOSS_UNITS)

    cells = [cell.replace(".", own) for cell in ("0.125", "1.000", "12.5%", "2.5e-1")]
    np.testing.assert_array_equal(losses(*cells, "true", "n.a."), [0.125, 1, 0.125, 0.25, 1, np.nan])
    with pytest.raises(InputError, match="A loss must be"):
        losses("0", "0,5" if own == "." else "0.5")


@pytest.mark.parametrize(
    ("truth", "pred"),
    [(["1", "0"], ["1.0", "0.0"]), (["1,5", "2"], ["1.5", "2"]), (["1.1", "1.2"],) * 2, (["a.b", "c,d"],) * 2],
)
def test_labels_survive_another_decimal_mark(truth, pred):
    roles = CheckRoles(truth="y", candidates=("p",), id="id")
    rows, roles, *_ = join_predictions(stream("t", ",", id=[1, 2], y=truth), stream("p", id=[1, 2], p=pred), roles)
    assert check_stream(rows, make_job(roles), None, Workers()).n_errors == 0
