"""What is printed is what predicts: a reader of the text alone, in exact arithmetic, gets the same labels."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from by_hand import Reader
from samples import FAMILIES_AND_PRIORS, fitted, loans

from errbound import verify
from errbound.models.additive import Item, LinearRule, Scorecard, Term
from errbound.models.branching import DecisionList, Tree
from errbound.models.condition import Condition, Value, word_text
from errbound.models.decision import Band, Cut
from errbound.models.typical import Typical
from errbound.report.fit import fit_view
from errbound.storage.file import save_record
from errbound.tables.rows import parse_rows
from errbound.tables.schema import Column, Schema
from errbound.tables.table import Table


def edges_of(model):
    caps = (term.value for term in getattr(model, "terms", ()) if term.value)
    edges = [(value.column, cap) for value in caps for cap in (value.at_least, value.at_most)]
    edges += [(test.column, test.threshold) for test in model.conditions()]
    return {(column, edge) for column, edge in edges if edge is not None}


def assert_a_reader_agrees(record, fresh):
    """On these rows, and at each edge and just past it, with each cell missing, and with an unseen category."""
    awkward = [fresh.with_columns(pl.lit(None).alias(column)) for column in record.model.columns]
    awkward += [fresh.with_columns(pl.lit("unheard").alias(name)) for name in fresh.select(pl.col(pl.String)).columns]
    for column, edge in edges_of(record.model):
        awkward += [fresh.head(8).with_columns(pl.lit(x).alias(column)) for x in (edge, np.nextafter(edge, np.inf))]
    frame, reader = pl.concat([fresh, *awkward], how="vertical_relaxed"), Reader(record.model_text)
    predicted = [record.labels[label] for label in record.label(record.parse(Table(frame)))]
    assert [reader.label(row) for row in frame.iter_rows(named=True)] == predicted
    return set(predicted)


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("no", "yes"), ("low", "mid", "top")])
@pytest.mark.parametrize(("family", "holdout"), FAMILIES_AND_PRIORS)
def test_a_reader_gets_the_same_labels(family, holdout, labels):
    record = fitted(loans(1200, labels=labels), models=family, holdout=holdout)
    assert assert_a_reader_agrees(record, loans(60, seed=9)) == set(labels)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear"])
@pytest.mark.parametrize(
    ("labels", "request_"),
    [
        (("no", "yes"), {"positive": "no"}),
        (("no", "yes"), {"require": "recall[no]>=0.8"}),
        (("low", "mid", "top"), {"abstain": "review", "max_error": 0.2}),
    ],
    ids=["the first label's total", "a cut", "a margin"],
)
def test_a_reader_gets_the_same_labels_under_a_request(family, labels, request_):
    record = fitted(loans(900, labels=labels, noise=0.2), models=family, max_size=16, **request_)
    assert assert_a_reader_agrees(record, loans(60, seed=9)) >= set(labels)


def with_model(model):
    return replace(fitted(loans(200), models="tree", max_size=0), model=model, typical=Typical(), positive="yes")


def test_overlapping_tests_become_bands_and_each_category_is_named_once():
    items = (
        Item((Condition("age", ">", 30.0),), 1, 5),
        Item((Condition("age", ">", 40.0), Condition("age", "<=", 50.0)), 1, -2),
        Item((Condition("age", "<=", 60.0, or_missing=True),), 1, 1),
        Item((Condition("job", "in", None, ("cook", "nurse")),), 1, 2),
        Item((Condition("job", "not in", None, ("nurse", "pilot")),), 1, -3),
        Item((Condition("age", ">", 30.0), Condition("job", "missing")), 1, 4),
    )
    record = with_model(Scorecard((0, -4), items))
    assert [" ".join(line.split()) for line in Reader(record.model_text).lines[1:]] == [
        "The total for yes starts at -6. Add one line for each column:",
        "age up to 30, or missing 0",
        "over 30, up to 40 +5",
        "over 40, up to 50 +3",
        "over 50, up to 60 +5",
        "over 60 +4",
        "job nurse +5",
        "pilot, or missing +3",
        "cook +2",
        "clerk, any other 0",
        "Add each of these that holds:",
        "+4 if age > 30 and job is missing",
    ]
    assert_a_reader_agrees(record, loans(60))


def test_capped_numbers_and_steps_on_one_column_add_up_exactly():
    terms = (
        Term(1, 0.1, Value("age", 45.0, at_most=50.1)),
        Term(1, 0.2, Value("age", 45.0, at_least=30.3)),
        Term(1, 1e-7, Value("income", 20.0, at_least=25.0, at_most=25.0)),
        Term(1, -0.7, tests=(Condition("age", ">", 30.3),)),
    )
    record = with_model(LinearRule((0.0, -12.8000025), terms))
    assert "+0.2 * value + 4.31" in record.model_text
    assert assert_a_reader_agrees(record, loans(200)) == {"no", "yes"}


@pytest.mark.parametrize("model", [Scorecard((0, 1), ()), LinearRule((0.0, 0.3), ()), Tree(1), DecisionList((), 1)])
def test_a_constant_is_printed_as_one(model):
    view = fit_view(with_model(model))
    assert (view.model.heading, view.model.text) == ('A constant for "repaid"', "always predict yes")


@pytest.mark.slow
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("family", "holdout"), FAMILIES_AND_PRIORS)
def test_a_missing_cell_in_a_column_that_had_none_takes_a_typical_path(family, holdout, side, tmp_path):
    generator = np.random.default_rng(0)
    age, job = generator.integers(20, 81, 1500), generator.choice(["clerk", "cook", "pilot"], 1500, p=[0.7, 0.15, 0.15])
    is_odd = ((age - 50) * side > 15) | (job == "pilot") if side > 0 else (age < 35) | (job != "clerk")
    frame = pl.DataFrame({"age": age, "job": job, "repaid": np.where(is_odd, "odd", "usual")})
    save_record(record := fitted(frame, models=family, holdout=holdout), tmp_path / "model.json")
    blanks = pl.DataFrame({"age": [None, 50, None, 50 + 29 * side], "job": ["clerk", None, None, None]})
    assert [record.labels[each] for each in record.label(record.parse(Table(blanks)))] == ["usual"] * 3 + ["odd"]
    assert verify(tmp_path / "model.json", frame).verified


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("no", "yes"), ("low", "mid", "top")])
@pytest.mark.parametrize("family", ["tree", "list", "scorecard"])
def test_a_reader_gets_the_same_labels_under_a_cut_and_a_band(family, labels):
    record, frame = fitted(loans(500, labels=labels, noise=0.4), models=family, max_size=8), loans(200, seed=9)
    rows = record.parse(Table(frame))
    scores = record.model.scores(rows, len(labels))
    # Cuts that some rows lie exactly on.
    _, low, *_, high = np.unique(scores[:, 1] - np.delete(scores, 1, axis=1).max(axis=1)).tolist()
    record = replace(record, decision=Cut(1, high, Band(low, "review")))
    predicted = [record.labels[label] for label in record.label(rows)]
    assert [Reader(record.model_text).label(row) for row in frame.iter_rows(named=True)] == predicted
    assert {"review", labels[1]} < set(predicted)


@pytest.mark.parametrize(("x", "y", "label"), [(1.0, 1.0, 0), (1.0, 1.0000000000000002, 1), (-1e308, 1e308, 1)])
def test_a_linear_tie_falls_as_it_does_in_decimals(x, y, label):
    schema = Schema(
        features=(Column("x", "number"), Column("y", "number")), target=Column("t", "category"), spelling="keep"
    )
    rows = parse_rows(Table(pl.DataFrame({"x": [x], "y": [y]})), schema)
    for scale in (1, 1000):
        terms = (Term(1, 0.1 * scale, Value("x", 0)), Term(1, 0.2 * scale, Value("y", 0)))
        assert LinearRule((0.0, -0.3 * scale), terms).predict(rows).tolist() == [label]
        # The first label leads by at least -0.3 just where the second's total is at most 0.3.
        assert LinearRule((0.0, 0.0), terms).decide(rows, Cut(0, -0.3 * scale), 2).tolist() == [label]


def test_thresholds_take_as_few_digits_as_the_rows_allow():
    frame = pl.DataFrame({"x": [17.123456, 18.654321, 21.987654, 23.456789] * 30, "y": ["a", "a", "b", "b"] * 30})
    for family in ("tree", "list", "scorecard"):
        assert [test.threshold for test in fitted(frame, "y", models=family).model.conditions()] == [20]


def test_words_that_could_be_misread_are_quoted():
    assert (
        Condition("a and b", "in", None, ("missing",)).text({"a and b": Column("a and b", "category")})
        == '"a and b" is "missing"'
    )
    assert [word_text(word) for word in ("worst radius", "<=50K", "a, b", "\x1b[2J")] == [
        "worst radius",
        '"<=50K"',
        '"a, b"',
        '"\\x1b[2J"',
    ]


@pytest.mark.parametrize("family", ["tree", "scorecard"])
def test_the_small_print_says_that_times_are_in_utc(family):
    frame = pl.DataFrame({"at": [f"2020-01-01T{hour:02}:00:00-05:00" for hour in range(14)] * 10})
    text = fitted(frame.with_columns(y=pl.col("at") > "2020-01-01T07"), "y", used=["at"], models=family).model_text
    assert "2020-01-01 11:" in text
    assert "in UTC" in text
