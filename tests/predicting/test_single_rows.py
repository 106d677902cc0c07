"""One row, in any container, gets the label, the score and the warnings that a table of it would."""

import math
import warnings
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import loans
from sklearn.linear_model import LogisticRegression

import errbound
from errbound.estimators import certified
from errbound.tables.rows import Rows


def table(n_rows=600):
    generator = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "amount": generator.normal(size=n_rows).round(1),
            "on": generator.integers(2, size=n_rows),
            "kind": generator.choice(["a", "B b", "1", "2.5", "True"], n_rows),
            "flag": generator.random(n_rows) < 0.5,
            "day": [date(2024, 1, 1) + timedelta(days=int(each)) for each in generator.integers(90, size=n_rows)],
            "when": [datetime(2024, 1, 1) + timedelta(hours=int(each)) for each in generator.integers(99, size=n_rows)],
        }
    )


@pytest.fixture(scope="module")
def model():
    rows = table()
    labels = np.random.default_rng(1).random(rows.height) < 0.3 + 0.4 * (rows["amount"].to_numpy() > 0)
    with warnings.catch_warnings(action="ignore"):
        model = errbound.CertifiedClassifier("kernel", use=["day", "when"]).fit(rows, labels)
    assert model._record.model.columns == set(rows.columns)
    return model


ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=-5, minutes=-30))])
BLANKS = st.sampled_from([None, math.nan, pd.NA, pd.NaT, np.float32("nan"), "", " "])
NUMBERS = st.one_of(
    st.floats(),
    st.integers(-(2**70), 2**70),
    st.floats(width=32).map(np.float32),
    st.integers(-9, 9).map(np.int8),
    st.sampled_from(
        [0.4, -0.0, 1, 0, "1.234", "007", "-0", "1,5", "12%", "n/a", True, Decimal("0.4"), np.float16(0.4)]
    ),
)
WORDS = st.sampled_from(["a", " a", "A", "b  B", "B b", "1", "1.0", "new", "nan", "TRUE", 1, 1.0, 2.5, 0, True, False])
DATES = st.one_of(
    st.dates(),
    st.datetimes(timezones=ZONES),
    st.datetimes(datetime(1960, 1, 1), datetime(2030, 1, 1), timezones=ZONES).map(pd.Timestamp),
    st.sampled_from(["2024-02-03", "2024-02-03T04:05:06+01:00", "25/12/24", "01/02/2024", "soon", 20240203]),
)
USUAL = table().row(0, named=True)
ROWS = st.fixed_dictionaries(
    {},
    optional={
        name: st.one_of(own, own, own, BLANKS)
        for name, own in zip(USUAL, (NUMBERS, NUMBERS, WORDS, WORDS, DATES, DATES), strict=True)
    },
).map(lambda changes: USUAL | changes)


def outcome(model, X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            rows, predicted = model._read(X)
        except errbound.InputError as error:
            return str(error).replace("the row", "the table")
    assert isinstance(rows, Rows)
    values = {name: (cells.dtype, repr(cells.tolist())) for name, cells in rows.values.items()}
    return values, predicted.tolist(), [str(each.message) for each in caught]


def containers(row):
    yield row
    yield pd.DataFrame([row])
    for make in (pl.DataFrame, lambda rows: pd.DataFrame(rows).convert_dtypes()):
        try:
            with warnings.catch_warnings(action="ignore"):
                frame = make([row])
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            continue
        yield frame


@pytest.mark.slow
@settings(max_examples=150)
@given(row=ROWS)
def test_the_quick_way_reads_what_a_table_would(model, row):
    for X in containers(row):
        with mock.patch.object(certified, "only_row", return_value=None):
            expected = outcome(model, X)
        assert outcome(model, X) == expected


def test_plain_rows_do_take_the_quick_way(model):
    rows = table(20).with_columns(pl.col("amount").cast(pl.Float32))
    expected = model.predict(rows).tolist()
    frame = pd.DataFrame(rows.to_dicts()).assign(amount=rows["amount"].to_numpy())
    with mock.patch.object(certified, "label_in_memory", side_effect=AssertionError):
        assert [model.predict(row)[0] for row in table(20).to_dicts()] == expected
        assert [model.predict(rows[place])[0] for place in range(20)] == expected
        assert [model.predict(frame.iloc[[place]])[0] for place in range(20)] == expected


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear"])
def test_dicts_get_the_labels_and_the_scores_of_a_frame(family):
    rows, new = loans(500), loans(60, seed=1)
    model = errbound.CertifiedClassifier(family).fit(rows.drop("repaid"), rows["repaid"])
    records = [{**row, "tags": ["unused"]} for row in new.to_dicts()]
    assert model.predict(records).tolist() == model.predict(new).tolist() == [model.predict(row)[0] for row in records]
    assert [model.explain(row)[0] for row in records] == model.explain(new)
    assert np.vstack([model.predict_proba(row) for row in records]).tolist() == model.predict_proba(new).tolist()


def test_one_row_of_an_array_goes_by_place():
    X = np.random.default_rng(0).normal(size=(300, 2)).round(1).astype(np.float32)
    model = errbound.CertifiedClassifier("tree").fit(X, X[:, 1] > np.float32(0.4))
    assert [model.predict(row[None])[0] for row in X] == model.predict(X).tolist()
    assert model.predict([[0, 0.4]]).tolist() == model.predict({"x1": 0.4}).tolist() == [False]
    with pytest.raises(ValueError, match="3 features"):
        model.predict([[0, 0.4, 1]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (
            {name: cell for name, cell in USUAL.items() if name != "amount"},
            'needs the column "amount", which the row lacks',
        ),
        ([USUAL, {"kind": "a"}], 'Row 2 has no key "amount". Give None'),
        ({**USUAL, "amount": [1, 2]}, "A dict is one row"),
        ({}, "needs the columns"),
    ],
)
def test_a_dict_that_is_no_row_is_refused(model, X, message):
    with pytest.raises(errbound.InputError, match=message):
        model.predict(X)


def test_a_supplied_estimator_takes_no_dict():
    X = pd.DataFrame({"x": np.arange(100.0) % 7})
    with pytest.raises(errbound.InputError, match="no dict"):
        errbound.CertifiedClassifier(LogisticRegression()).fit(X, X["x"] > 3).predict({"x": 1.0})
