"""From points to risk, and why a row got its label."""

import csv
import io
import re
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from by_hand import Reader
from samples import fitted, loans
from scipy.stats import binomtest

import errbound
from errbound import CertifiedClassifier, InputError
from errbound.models.branching import Branch, Tree
from errbound.models.condition import Condition
from errbound.models.wording import Wording
from errbound.tables.schema import Column
from errbound.tables.split import leading_positions
from errbound.tables.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

FRAME = loans(1500, noise=0.3)
FORMAT_1 = Path(__file__).parents[1] / "promises" / "format-1"


def is_in_band(total, band):
    low, high = re.fullmatch(r"(?:(\S+) (?:to |or more))?(?:under (\S+))?", band).groups()
    return (low is None or total >= Fraction(low)) and (high is None or total < Fraction(high))


@pytest.mark.slow
@pytest.mark.parametrize("asked", [{}, {"positive": "no"}, {"require": "recall>=0.8"}, {"costs": {"no": 2}}], ids=str)
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear"])
def test_the_risk_table_is_what_a_reader_counts_on_the_judging_rows(family, asked):
    record = fitted(FRAME, models=family, max_size=8, **asked)
    proposal = leading_positions(record.split.ordering_seed, FRAME.height, record.split.n_proposal)
    reader, label = Reader(record.model_text), record.risks[0].label
    counts = {each.band: [0, 0] for each in record.risks}
    for row in FRAME[np.delete(np.arange(FRAME.height), proposal)].iter_rows(named=True):
        if family in ("tree", "list"):
            band = next(each for each in counts if each == "no rule holds" or reader.all_pass(each, row))
        else:
            (band,) = [each for each in counts if is_in_band(reader.totals(row)[label], each)]
        counts[band] = np.add(counts[band], [1, row["repaid"] == label]).tolist()
    assert label == asked.get("positive", "yes")
    assert [[each.n_rows, each.n_positive] for each in record.risks] == list(counts.values())
    for each in (each for each in record.risks if each.n_rows):
        assert (each.lower, each.upper) == pytest.approx(binomtest(each.n_positive, each.n_rows).proportion_ci())


def test_a_leaf_is_named_by_no_test_that_a_later_one_implies():
    grade, age = Column("grade", "category", categories=("A", "B", "C")), Column("age", "number")
    is_a, is_b = (Condition("grade", "in", categories=(each,)) for each in "AB")
    ages = Branch(Condition("age", "<=", 60.0), Branch(Condition("age", "<=", 30.0), 0, 1), 0)
    tree = Tree(Branch(is_a, 0, Branch(is_b, ages, 1)))
    wording = Wording(SimpleNamespace(features=(grade, age)), ["no", "yes"], {"grade": "C"})
    assert wording.leaves(tree) == [
        "grade is A",
        "grade is B and age <= 30",
        "grade is B and age <= 60 and (age > 30 or is missing)",
        "grade is B and (age > 60 or is missing)",
        "grade is not A and grade is not B",
    ]


def test_the_bands_come_from_the_proposal_rows(monkeypatch):
    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda seed, sums: seed)
    options = {"models": "linear", "max_size": 1}
    first = fitted(FRAME, **options)
    is_proposal = np.isin(np.arange(FRAME.height), leading_positions(0, FRAME.height, first.split.n_proposal))
    moved = pl.when(pl.Series(is_proposal)).then("age").otherwise(pl.col("age") + 3)
    second = fitted(FRAME.with_columns(age=moved), **options)
    assert first.model == second.model
    assert [each.band for each in first.risks] == [each.band for each in second.risks]
    assert first.risks != second.risks


def test_rows_of_one_group_do_not_narrow_an_interval():
    frame = loans(300).with_columns(family=np.arange(300))[np.arange(3000) // 10]
    for each in fitted(frame, group="family", models="tree", max_size=2).risks:
        one_each = binomtest(each.n_positive // 10, each.n_rows // 10).proportion_ci()
        assert (each.lower, each.upper) == pytest.approx(one_each)


@pytest.mark.slow
def test_with_no_holdout_the_intervals_allow_for_having_learned_from_the_rows():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(20_400, 30)).round(2)
    frame = pl.DataFrame(X).with_columns(
        repaid=np.where(X[:, :6].sum(axis=1) > generator.normal(size=len(X)), "yes", "no")
    )
    record, future = fitted(frame[:400], models="tree", holdout=False), frame[400:]
    leaves = record.printed_leaves.leaves(record.parse(Table(future)))
    for leaf, each in enumerate(record.risks):
        assert each.lower <= (future["repaid"].to_numpy()[leaves == leaf] == "yes").mean() <= each.upper
        assert each.upper - each.lower > 1.5 * np.diff(binomtest(each.n_positive, each.n_rows).proportion_ci())[0]


def test_more_than_two_classes_have_no_risk_table():
    assert fitted(loans(200, labels=("a", "b", "c")), models="tree").risks == ()


def planted(n_rows=3000):
    generator = np.random.default_rng(0)
    debt, age = generator.normal(50, 10, (2, n_rows)).round()
    job = generator.choice(["clerk", "cook", "pilot"], n_rows, p=[0.6, 0.2, 0.2])
    odds = (debt - 50) / 4 - (age - 50) / 8 + 3 * (job == "cook") - 2
    y = np.where(odds + generator.logistic(size=n_rows) > 0, "late", "paid")
    return pl.DataFrame({"debt": debt, "age": age, "job": job}), y


@pytest.mark.slow
def test_reasons_are_what_pushed_a_row_most_towards_its_label():
    model = CertifiedClassifier("linear").fit(*planted())
    rows = [
        (80.0, 40.0, "cook"),
        (45.0, 20.0, "cook"),
        (20.0, 70.0, "cook"),
        (90.0, 70.0, "clerk"),
        (None, 80.0, "new"),
    ]
    found = model.explain(X := pl.DataFrame(rows, ["debt", "age", "job"], orient="row"))
    assert [(each.prediction, each.reasons) for each in found[:4]] == [
        ("late", ("debt is 80", "job is cook", "age is 40")),
        ("late", ("age is 20", "job is cook")),
        ("paid", ("debt is 20", "age is 70")),
        ("late", ("debt is 90",)),
    ]
    assert found[4].reasons[0] == "age is 80"
    assert model.explain(X, reasons=1)[0].reasons == ("debt is 80",)
    totals = [Reader(model.model_.text).totals(row)["late"] for row in X.iter_rows(named=True)]
    assert [each.score for each in found] == pytest.approx(totals)
    assert [each.probability for each in found] == pytest.approx(model.predict_proba(X)[:, 0], rel=1e-5)
    assert pl.DataFrame(found).columns == ["prediction", "label", "score", "probability", "reasons"]


@pytest.mark.slow
def test_of_several_labels_a_reason_is_what_beat_the_next_best():
    generator = np.random.default_rng(0)
    X = pl.DataFrame(generator.normal(size=(3000, 3)).round(1), ["a", "b", "c"])
    model = CertifiedClassifier("linear").fit(X, np.array(["x", "y", "z"])[X.to_numpy().argmax(axis=1)])
    found = model.explain(pl.DataFrame({"a": [3.0, 0.1], "b": [0.0, 0.0], "c": [-1.0, 2.5]}), reasons=1)
    assert [(each.prediction, each.label, each.reasons) for each in found] == [
        ("x", "x", ("a is 3",)),
        ("z", "z", ("c is 2.5",)),
    ]


@pytest.mark.parametrize("family", ["tree", "list"])
def test_the_reason_in_a_tree_or_a_list_is_a_path_that_holds(family):
    model = CertifiedClassifier(family, max_size=8).fit(FRAME.drop("repaid"), FRAME["repaid"])
    reader, rows, labels = Reader(model.model_.text), loans(100, seed=3), {}
    for row, each in zip(rows.iter_rows(named=True), model.explain(rows), strict=True):
        (reason,) = each.reasons
        if reason.startswith("not ("):
            assert not any(reader.all_pass(rule, row) for rule in reason[5:-1].split(") and not ("))
        else:
            assert reader.all_pass(reason, row)
        assert labels.setdefault(reason, each.prediction) == each.prediction
    assert len(labels) > 2


@pytest.mark.slow
def test_the_command_gives_what_python_does_and_keeps_text_as_text(run, tmp_path):
    X, y = planted()
    X = X.with_columns(pl.col("job").replace({"cook": '=1+1,"x"\t;'})).rename({"debt": "=debt"})
    model, table = CertifiedClassifier("scorecard").fit(X, y), tmp_path / "rows.csv"
    model.save(path := tmp_path / "model.json")
    X.head(40).write_csv(table)
    outcome = run("predict", path, table, "--scores", "--reasons", 2)
    header, *rows = csv.reader(io.StringIO(outcome.out))
    assert header == ["prediction", "score", "probability", "reason_1", "reason_2"]
    assert [(row[0], float(row[1]), float(row[2]), tuple(filter(None, row[3:]))) for row in rows] == [
        (each.prediction, each.score, each.probability, each.reasons) for each in model.explain(X.head(40), reasons=2)
    ]
    assert not any(cell.startswith("=") for row in rows for cell in row)
    assert 'are for "late"' in outcome.err
    assert run("predict", path, table, "--scores", "--json").json["scores"] == [float(row[1]) for row in rows]


@pytest.mark.slow
def test_a_large_model_gives_scores_and_risks_but_no_reasons():
    X, y = planted(600)
    model = CertifiedClassifier("forest").fit(X, y)
    assert sum(each.n_rows for each in model.risks_) == model.certificate_.n_judged
    assert all((each.score > 0) == (each.prediction == "late") for each in model.explain(X, reasons=0) if each.score)
    with pytest.raises(InputError, match="too many parts"):
        model.explain(X)


def test_format_1_gives_a_rule_but_nothing_that_it_did_not_save(run):
    table = FORMAT_1 / "table.csv"
    assert run("predict", FORMAT_1 / "tree-list-prior.json", table, "--reasons", 1).out.startswith(
        "prediction,reason_1"
    )
    for name, flag in (("tree", "--scores"), ("scorecard", "--reasons=1")):
        outcome = run("predict", FORMAT_1 / f"{name}-list-prior.json", table, flag)
        assert (outcome.code, "format 1" in outcome.err) == (2, True)
    assert errbound.load(FORMAT_1 / "tree-list-prior.json").risks_ == ()


@pytest.mark.slow
@pytest.mark.parametrize("family", ["scorecard", "linear"])
@pytest.mark.parametrize("asked", [{}, {"require": "recall>=0.95"}, {"require": "precision>=0.6"}], ids=str)
def test_every_row_has_a_reason_wherever_the_threshold_is(family, asked, tmp_path):
    generator = np.random.default_rng(0)
    X = pl.DataFrame({"use": generator.integers(100, size=3000), "asks": generator.poisson(2, 3000)})
    y = X["use"].to_numpy() / 25 + X["asks"].to_numpy() / 2 + generator.logistic(size=3000) > 4
    errbound.CertifiedClassifier(family, **asked).fit(X, y).save(path := tmp_path / "model.json")
    assert all(each.reasons for each in errbound.load(path).explain(X, reasons=2))
