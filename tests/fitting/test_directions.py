"""--increasing, --decreasing and --order: they hold for every input, even where the rows say otherwise."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from by_hand import Reader
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import errbound
from errbound import CertifiedClassifier, GuaranteeWarning, InputError, verify
from errbound.models.branching import Branch, DecisionList, Rule, Tree
from errbound.models.condition import Condition
from errbound.models.monotone import has_monotone_labels
from errbound.storage.file import checksum
from errbound.tables.rows import Rows
from errbound.tables.schema import Column

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

GRADES = ["low", "fair", "good", "top", "elite"]
WAYS = {"increasing": ["debt", "grade"], "decreasing": "income", "order": {"grade": GRADES}}
SWEEPS = {
    "debt": [-1e300, *np.arange(-1, 11, 0.25), 1e300],
    "grade": GRADES,
    "income": [1e300, *np.arange(11, -1, -0.25), -1e300],
}
REQUESTS = [{}, {"require": "recall>=0.7"}, {"abstain": "review", "max_error": 0.2}, {"holdout": False}]


def contrary_rows(seed, n_rows=500):
    """The label follows each column the way that is asked, but with dips and interactions that go against it."""
    generator = np.random.default_rng(seed)
    debt, income = generator.uniform(0, 10, (2, n_rows)).round(1)
    grade, job = generator.integers(5, size=n_rows), generator.choice(["clerk", "cook", "pilot"], n_rows)
    bump, flip = generator.uniform(1, 4), np.where(job == "cook", -1, 1)
    odds = (
        0.5 * (debt - 5) * flip + bump * np.sin(income * 1.3) - 0.4 * (income - 5) + np.array([-2, 1, -1, 0, 2])[grade]
    )
    income[generator.random(n_rows) < 0.1] = np.nan
    frame = pl.DataFrame(
        {"debt": debt, "income": income, "grade": np.array(GRADES)[grade], "job": job}, nan_to_null=True
    )
    return frame, np.where(odds + generator.logistic(size=n_rows) > 0, "bad", "good")


def is_broken(model, X):
    """Whether "bad" ever gets less likely along a sweep, in its label, its score or its probability."""
    others = pl.concat([X.head(30), X.head(5).with_columns(job=None), X.head(5).with_columns(job=pl.lit("new"))])
    for column, values in SWEEPS.items():
        found = model.explain(others.drop(column).join(pl.DataFrame({column: values}), how="cross"), reasons=0)
        side, ranks = 1 if found[0].label == "bad" else -1, {"good": 0, "review": 1, "bad": 2}
        table = np.array([(ranks[each.prediction], side * each.score, side * each.probability) for each in found])
        by_row = table.reshape(others.height, len(values), 3)
        if (by_row[:, 1:] < by_row[:, :-1]).any():
            return True
    return False


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear", "boosting", "forest"])
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6), asked=st.sampled_from(REQUESTS))
def test_no_direction_is_ever_broken(family, seed, asked, tmp_path_factory):
    X, y = contrary_rows(seed)
    asked = {} if "holdout" in asked and family not in ("tree", "list", "scorecard") else asked
    model = CertifiedClassifier(family, positive="bad", **WAYS, **asked).fit(X, y)
    assert not is_broken(model, X)
    if model.certificate_.verdict != "not_shown":
        model.save(path := tmp_path_factory.mktemp("directions") / "model.json")
        result = verify(path, X.with_columns(target=y))
        assert result.verified
        assert ("directions" in [each.name for each in result.checks]) != (family in ("boosting", "forest"))


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear"])
def test_an_unconstrained_twin_breaks_them_and_does_not_verify(family, tmp_path):
    X, y = contrary_rows(0, 3000)
    free = CertifiedClassifier(family, positive="bad", order=WAYS["order"]).fit(X, y)
    held = CertifiedClassifier(family, positive="bad", **WAYS).fit(X, y)
    assert is_broken(free, X)
    # Keeping to them must not be done by learning nothing: guessing errs on about half.
    assert held.certificate_.error_upper < 0.4
    free.save(path := tmp_path / "model.json")
    document = json.loads(path.read_text()) | {"monotone_label": "bad"}
    document["settings"] |= {"increasing": ["debt", "grade"], "decreasing": ["income"]}
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    assert [each.name for each in verify(path).checks if not each.passed] == ["directions"]


COLUMNS = {name: Column(name, "number") for name in "xz"}
TESTS = st.builds(
    Condition,
    st.sampled_from("xz"),
    st.sampled_from(["<=", ">"]),
    st.sampled_from([0.0, 1.0, 2.0]),
    or_missing=st.booleans(),
)
LABELS = st.integers(0, 1)
TREES = st.builds(Tree, st.recursive(LABELS, lambda side: st.builds(Branch, TESTS, side, side), max_leaves=7))
RULES = st.builds(Rule, st.lists(TESTS, min_size=1, max_size=2).map(tuple), LABELS)
LISTS = st.builds(DecisionList, st.lists(RULES, max_size=4).map(tuple), LABELS)


@pytest.mark.slow
@settings(max_examples=400)
@given(model=TREES | LISTS, direction=st.sampled_from([1, -1]))
def test_the_proof_from_structure_agrees_with_trying_every_row(model, direction):
    z, x = np.meshgrid([0, 1, 2, 3, np.nan], [0.0, 1, 2, 3], indexing="ij")
    labels = model.predict(Rows(COLUMNS, {"x": x.ravel(), "z": z.ravel()}, x.size)).reshape(x.shape)
    holds, is_proven = (np.diff(labels) * direction >= 0).all(), has_monotone_labels(model, {"x": direction}, COLUMNS)
    assert holds == is_proven if isinstance(model, Tree) else holds >= is_proven


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--increasing debt --decreasing debt", "cannot be both"),
        ("--increasing dept", 'Did you mean "debt"'),
        ("--increasing y", "is the target"),
        ("--decreasing debt --ignore debt", "is ignored"),
        ("--increasing job", "have no order"),
        ("--increasing debt --models tree,kernel", "kernel machine cannot be held"),
        ("--order grade=low,fair,good", 'holds "elite", "top", which its order lacks'),
        ("--order grade=low,Low", "all different"),
        ("--order grade", "from 2 to 250 levels"),
        ("--order job=a,b --order job=b,a", "two different orders"),
        ("--order job=clerk,cook,pilot --type job=number", "can only be category"),
        ("--within -1%", "0 or more"),
        ("--within 1", "Did you mean 1%"),
    ],
)
def test_a_contradictory_or_impossible_request_is_explained(run, tmp_path, options, message):
    X, y = contrary_rows(0, 200)
    X.with_columns(y=y).write_csv(path := tmp_path / "rows.csv")
    outcome = run("fit", path, "--target", "y", "--positive", "bad", *options.split())
    assert outcome.code == 2
    assert message in outcome.err


def test_directions_need_two_classes_a_positive_one_and_a_model_of_ours():
    X, y = contrary_rows(0, 200)
    for options, labels, message in [
        ({}, y, "with --positive"),
        ({"positive": "cook"}, X["job"], "for two classes"),
        ({"positive": "bad", "models": LogisticRegression()}, y, "cannot be held"),
    ]:
        with pytest.raises(InputError, match=message):
            CertifiedClassifier(increasing="debt", **options).fit(X, labels)


def graded(n_rows=600):
    grade = np.array(GRADES)[np.random.default_rng(0).integers(5, size=n_rows)]
    return grade, np.isin(grade, GRADES[2:]).astype(int)


@pytest.mark.parametrize("door", ["order", "pandas", "polars", "array"])
def test_ordered_categories_give_a_test_on_their_order(door, tmp_path):
    grade, y = graded()
    X, order = {
        "order": (pl.DataFrame({"grade": grade}), {"grade": GRADES}),
        "pandas": (pd.DataFrame({"grade": pd.Categorical(grade, GRADES, ordered=True)}), None),
        "polars": (pl.DataFrame({"grade": pl.Series(grade, dtype=pl.Enum(GRADES))}), None),
        "array": (grade[:, None], {"x0": GRADES}),
    }[door]
    CertifiedClassifier("tree", order=order).fit(X, y).save(tmp_path / "model.json")
    loaded = errbound.load(tmp_path / "model.json")
    assert " is fair or lower: predict 0" in loaded.model_.text
    assert list(loaded.order.values()) == [GRADES]
    assert loaded.predict(X).tolist() == y.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear"])
def test_a_reader_follows_ordered_tests(family):
    X, y = contrary_rows(1, 2000)
    model = CertifiedClassifier(family, order=WAYS["order"]).fit(X, y)
    rows = pl.concat([X.head(80), X.head(30).with_columns(grade=None), X.head(30).with_columns(grade=pl.lit("new"))])
    reader = Reader(model.model_.text)
    assert "grade" in model.model_.text
    assert [reader.label(row) for row in rows.iter_rows(named=True)] == model.predict(rows).tolist()


def test_a_level_that_the_order_lacks_is_refused_whichever_rows_have_it():
    grade, y = graded()
    for place in range(8):
        X = pl.DataFrame({"grade": pl.Series(grade).scatter(place, "stray")})
        with pytest.raises(InputError, match='"stray", which its order lacks'):
            CertifiedClassifier("tree", order={"grade": GRADES}).fit(X, y)


@pytest.mark.parametrize("lowest", [1, 4])
def test_in_new_rows_such_a_level_gets_no_label(lowest):
    grade = graded()[0]
    model = CertifiedClassifier("tree", order={"grade": GRADES})
    model.fit(pl.DataFrame({"grade": grade}), np.isin(grade, GRADES[lowest:]))
    with pytest.warns(GuaranteeWarning, match="stray"):
        assert model.predict(pl.DataFrame({"grade": ["stray", "good"]})).tolist() == [None, lowest == 1]


def test_a_set_is_no_order_but_levels_may_differ_only_in_case():
    levels = ["Aa", "AA", "Aaa", "AAA"]
    X = pd.DataFrame({"rating": pd.Categorical(levels * 50, levels, ordered=True)})
    assert "is AA or lower" in CertifiedClassifier("tree", increasing="rating").fit(X, [0, 0, 1, 1] * 50).model_.text
    with pytest.raises(InputError, match="needs a list"):
        CertifiedClassifier(order={"rating": set(levels)}).fit(X, [0, 0, 1, 1] * 50)


def test_true_is_higher_than_false():
    X, y = pl.DataFrame({"late": [True, True, False] * 60}), [1, 1, 0] * 60
    assert CertifiedClassifier("tree", increasing="late").fit(X, y).predict(X[:3]).tolist() == [1, 1, 0]
    assert CertifiedClassifier("tree", decreasing="late").fit(X, y).model_.size == 0


@pytest.mark.slow
@pytest.mark.parametrize("request_", [(), ("--max-error", "20%")])
def test_a_direction_that_the_rows_go_against_is_named_as_the_cause(run, tmp_path, request_):
    generator = np.random.default_rng(0)
    score = generator.integers(400, 800, 1500)
    is_bad = (600 - score) / 40 + generator.logistic(size=1500) > 0
    pl.DataFrame({"score": score, "y": np.where(is_bad, "bad", "good")}).write_csv(table := tmp_path / "rows.csv")
    command = ("fit", table, "--target", "y", "--positive", "bad", "--models", "tree", *request_)
    outcome = run(*command, "--increasing", "score")
    assert 'The rows go against --increasing "score": where it is higher, "bad" is less common' in outcome.err
    assert "more rows" not in " ".join((outcome.out + outcome.err).split())
    assert "go against" not in run(*command, "--decreasing", "score").err
