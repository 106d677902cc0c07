"""Codes in a column of numbers are categories of their own, everywhere that the model goes."""

import warnings

import numpy as np
import polars as pl
import pytest
from by_hand import Reader
from exporting.programs import exported_function

import errbound
from errbound import CertifiedClassifier, InputError
from errbound.tables.specials import heap_note, marked, marks, read_specials, unmarked

SPECIAL = {"months": [-7, -9]}


def credit(n_rows=1500, seed=0):
    """The longer ago a late payment, the safer. -7, for never, is safest of all, and -9, for no record, is not."""
    generator = np.random.default_rng(seed)
    months = np.where(
        generator.random(n_rows) < 0.4, generator.choice([-7, -9], n_rows), generator.integers(0, 80, n_rows)
    )
    is_bad = (months == -9) | ((months >= 0) & (months < 20))
    columns = {"months": months, "income": generator.integers(20, 120, n_rows)}
    return pl.DataFrame({**columns, "status": np.where(is_bad, "bad", "good")})


def fit(rows, models="readable", **options):
    with warnings.catch_warnings(action="ignore"):
        return CertifiedClassifier(models, positive="bad", **options).fit(rows.drop("status"), rows["status"])


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear", "boosting"])
def test_a_direction_is_about_the_scale_alone(family, tmp_path):
    rows, later = credit(), credit(300, 1).with_columns(months=pl.when(pl.int_range(300) > 9).then("months"))
    model = fit(rows, family, special=SPECIAL, decreasing="months")
    assert model.certificate_.n_errors == 0
    model.save(path := tmp_path / "model.json")
    assert errbound.verify(path)
    assert errbound.load(path).special == {"months": [-9, -7]}
    with warnings.catch_warnings(action="ignore"):
        predicted = errbound.load(path).predict(later).tolist()
        assert [model.predict(row)[0] for row in later.to_dicts()] == predicted
    assert predicted[10:] == later["status"][10:].to_list()
    assert list(map(exported_function(model._record), later.to_dicts())) == predicted
    if family != "boosting":
        assert list(map(Reader(model.model_.text).label, later.to_dicts())) == predicted


@pytest.mark.slow
def test_with_the_codes_on_the_scale_the_direction_costs_a_fifth_of_the_rows():
    assert fit(credit(), decreasing="months").certificate_.error_upper > 0.15


def test_each_code_has_a_line_and_is_named_as_a_reason():
    model = fit(credit(), "scorecard", special=SPECIAL)
    assert "exactly -7" in model.model_.text
    assert "exactly -9" in model.model_.text
    assert model.explain([{"months": -9, "income": 50}])[0].reasons == ("months is -9",)


def test_verify_tells_one_code_from_another_and_from_a_blank(run, tmp_path):
    credit().write_csv(table := tmp_path / "credit.csv")
    fitted = run("fit", table, "--target", "status", "--special", "Months=-7,-9", "--out", out := tmp_path / "m.json")
    assert (fitted.code, fitted.err.count("Warning"), fitted.err.count("all but gives the label")) == (0, 1, 1)
    assert run("verify", out, table).code == 0
    for other in (-9, None):
        credit().with_columns(pl.col("months").replace(-7, other)).write_csv(table)
        assert run("verify", out, table).code == 4


def test_a_nan_from_a_file_is_no_code_whatever_its_bits():
    cells = marked(np.append(marks(2), [5.0, -7.0, -0.0]), (-7.0, 0.0))
    np.testing.assert_array_equal(unmarked(cells, (-7.0, 0.0)), [np.nan, np.nan, 5, -7, 0])
    assert np.isnan(cells).tolist() == [True, True, False, True, True]


@pytest.mark.parametrize(
    "given", ["months", "months=", "months=never", "=1", "months=1,,2", "months=nan", {"a": []}, 3]
)
def test_codes_must_be_numbers(given):
    with pytest.raises(InputError, match="--special 'months=-7,-9'"):
        read_specials(given)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"special": {"month": [1]}}, "months"),
        ({"special": {"town": [1]}}, "read as one of categories"),
        ({"special": SPECIAL, "holdout": False}, "Leave one of the two out"),
    ],
)
def test_codes_need_a_column_of_numbers_and_a_holdout(options, message):
    with pytest.raises(InputError, match=message):
        fit(credit(200).with_columns(town=pl.Series(["a", "b"] * 100)), **options)


@pytest.mark.parametrize(
    ("others", "heap", "codes"),
    [
        (np.linspace(-40, 40, 500), [-999] * 20, "-999"),
        (np.arange(500) % 60, [9999] * 20, "9999"),
        (np.arange(500) % 60, [-7, -9] * 20, "-9,-7"),
        (np.arange(500) % 60, [-1] * 200, "-1"),
        (np.arange(500) % 100, [99] * 20, None),
        (np.arange(500) % 9 - 2, [], None),
        (np.arange(500) % 60, [0] * 300, None),
        (np.arange(500) % 3, [-1] * 400, None),
    ],
)
def test_a_heap_apart_from_the_rest_is_pointed_out(others, heap, codes):
    note = heap_note("x", np.append(others, heap).astype(float))
    assert (note is None) if codes is None else f'--special "x={codes}"' in note
