"""The large families, and users' own estimators."""

import base64
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import fitted, loans
from scipy.stats import binom
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import errbound
from errbound import CertifiedClassifier, InputError
from errbound.search.grid import find_vocabularies
from errbound.search.kernel_machines import learn_kernel_machine
from errbound.search.training import Training
from errbound.storage.file import checksum, save_record
from errbound.tables.rows import parse_labels, parse_rows
from errbound.tables.schema import infer_schema
from errbound.tables.split import leading_positions
from errbound.tables.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")


@pytest.mark.parametrize("labels", [("no", "yes"), ("a", "b", "c")])
def test_a_kernel_machine_predicts_as_scikit_learn_does(labels, monkeypatch):
    made = []
    monkeypatch.setattr("sklearn.svm.SVC", lambda **named: made.append(SVC(**named)) or made[0])
    table = Table(loans(900, labels=labels).drop_nulls("income"))
    schema = infer_schema(table, ["age", "income", "job"], "repaid", "merge")
    rows, first = parse_rows(table, schema), np.arange(300)
    vocabularies = find_vocabularies(rows, 50, for_code=False)
    training = Training.of(rows, parse_labels(table, schema), np.ones(rows.n_rows), len(labels), vocabularies)
    (model,) = learn_kernel_machine(training.take(first), [], penalty=10.0, reach=1.0)
    model.check(schema)
    matrix, predicted = model.inputs.matrix(rows), model.predict(rows)
    likeness = np.exp(-model.gamma * ((matrix[:, None] - matrix[first]) ** 2).sum(axis=2))
    assert (predicted == made[0].predict(likeness)).mean() > 0.995
    assert [model.predict(rows.take(np.array([place])))[0] for place in range(300, 330)] == predicted[300:330].tolist()


@pytest.fixture(scope="module", params=["boosting", "forest", "kernel"])
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    save_record(fitted(loans(120), models=request.param), folder / "model.json")
    return folder / "model.json"


@pytest.mark.slow
def test_a_saved_large_model_predicts_and_verifies(saved):
    assert errbound.verify(saved, loans(120))
    assert (errbound.load(saved).predict(loans(500, seed=1)) == loans(500, seed=1)["repaid"].to_numpy()).mean() > 0.7


@pytest.mark.slow
def test_damaged_arrays_are_refused_or_harmless(saved, tmp_path):
    generator, n_refused = np.random.default_rng(0), 0
    for trial in range(60):
        document = json.loads(saved.read_text())
        field = generator.choice(
            [key for key, value in document["model"].items() if isinstance(value, str) and key != "family"]
        )
        words = np.frombuffer(base64.b64decode(document["model"][field]), "<i4").copy()
        words[generator.integers(len(words))] = generator.choice([-1, 0, 1, 10**6, -(2**31), 2**31 - 1])
        document["model"][field] = base64.b64encode(words.tobytes()[: -(trial % 3) * 2 or None]).decode()
        (tmp_path / "damaged.json").write_text(json.dumps({**document, "checksum": checksum(document)}))
        try:
            assert len(errbound.load(tmp_path / "damaged.json").predict(loans(50))) == 50
        except InputError:
            n_refused += 1
    assert n_refused >= 40


def test_the_output_shows_what_readability_costs(run, tmp_path):
    points = np.random.default_rng(0).normal(size=(280, 4))
    pl.DataFrame(points).with_columns(y=(points**2).sum(axis=1) > 3.4).write_csv(tmp_path / "ball.csv")
    arguments = ("fit", tmp_path / "ball.csv", "--target", "y", "--models", "tree,kernel")
    found = run(*arguments, "--json").json
    assert (found["model"]["family"], found["best_readable"]["family"]) == ("kernel", "tree")
    assert found["error_upper"] < found["best_readable"]["error_upper"]
    assert "the best readable candidate, a decision tree" in run(*arguments).out
    assert max(each["size"] for each in run(*arguments, "--max-size", 5, "--json").json["candidates"]) <= 5
    assert "no code" in run(*arguments, "--no-holdout").err


@pytest.mark.slow
def test_any_is_the_same_on_any_number_of_threads():
    assert fitted(loans(60), models="any", max_size=3000, n_jobs=1) == fitted(
        loans(60), models="any", max_size=3000, n_jobs=2
    )


def failures_on_noise(models, n_trials=25):
    """Whether the bound fails more often than delta allows. It stops once the other trials cannot change that."""
    generator, model = np.random.default_rng(0), CertifiedClassifier(models, delta=0.3)
    failures, most = 0, binom.isf(0.001, n_trials, 0.3)
    while failures <= most < failures + n_trials:
        failures += (
            model.fit(generator.normal(size=(60, 8)), generator.integers(2, size=60)).certificate_.error_upper < 0.5
        )
        n_trials -= 1
    return failures > most


@pytest.mark.slow
def test_models_that_memorise_are_not_certified_on_noise():
    assert not failures_on_noise("kernel")
    assert not failures_on_noise([GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=2)])
    assert not failures_on_noise([DecisionTreeClassifier(), KNeighborsClassifier(1)])


class Spy(ClassifierMixin, BaseEstimator):
    seen = set()  # noqa: RUF012

    def fit(self, X, y):
        Spy.seen |= set(X["row"])
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


def test_an_estimator_learns_from_the_proposal_rows_alone():
    X, y = pd.DataFrame({"row": np.arange(410)}), [None] * 10 + ["a", "b"] * 200
    record = CertifiedClassifier([Spy(), "tree"], random_state=3, use="row").fit(X, y)._record
    assert Spy.seen == set(10 + leading_positions(record.split.ordering_seed, 400, record.split.n_proposal))


@pytest.mark.slow
@pytest.mark.parametrize("convert", [lambda frame: frame, lambda frame: pd.DataFrame(frame.to_dict(as_series=False))])
def test_a_tuned_pipeline_is_certified_in_memory(convert, tmp_path):
    rows = loans(600).drop_nulls()
    steps = make_column_transformer((OneHotEncoder(), ["job"]), (StandardScaler(), ["age", "income"]))
    search = GridSearchCV(
        make_pipeline(steps, LogisticRegression(class_weight={"yes": 1.1})), {"logisticregression__C": [0.1, 10]}
    )
    model = CertifiedClassifier(search).fit(convert(rows[:, :3]), rows["repaid"])
    split = model._record.split
    judged = np.delete(np.arange(len(rows)), leading_positions(split.ordering_seed, len(rows), split.n_proposal))
    predicted = model.predict(convert(rows[judged].select("job", "repaid", "income", "age")))
    assert (predicted != rows["repaid"].to_numpy()[judged]).sum() == model.certificate_.n_errors
    assert (predicted == model.estimator_.predict(convert(rows[judged, :3]))).all()
    assert not hasattr(search, "best_estimator_")
    with pytest.raises(InputError, match="pickle"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


X, Y = np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) % 2
FITTED, SCALER = DecisionTreeClassifier().fit(X, Y), StandardScaler().fit(X)


class Stacker:
    def __init__(self):
        self.models = [FITTED]

    def scores(self, rows):
        return self.models[0].predict_proba(rows)


def test_one_row_does_not_change_how_the_others_reach_an_estimator():
    as_text = FunctionTransformer(lambda rows: rows.astype(str))
    pipeline = make_pipeline(as_text, OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
    model = CertifiedClassifier(pipeline).fit([[place % 2] for place in range(100)], Y)
    assert model.predict([[0], [1], [None]]).tolist()[:2] == model.predict([[0], [1]]).tolist() == [0, 1]


def test_predict_warns_of_categories_that_it_does_not_know():
    model = CertifiedClassifier("tree").fit(pd.DataFrame({"flag": Y > 0}), Y)
    with pytest.warns(errbound.GuaranteeWarning, match="does not know"):
        model.predict(pd.DataFrame({"flag": Y + 2}))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (FITTED, "already fitted"),
        (FrozenEstimator(FITTED), "already fitted"),
        (make_pipeline(FrozenEstimator(SCALER), LogisticRegression()), "already fitted"),
        (make_pipeline(FunctionTransformer(FITTED.predict_proba), LogisticRegression()), "already fitted"),
        (
            GridSearchCV(make_pipeline(LogisticRegression()), {"logisticregression": [FrozenEstimator(FITTED)]}),
            "already fitted",
        ),
        (
            make_pipeline(FunctionTransformer(lambda rows: rows - rows.mean(axis=0)), DecisionTreeClassifier()),
            "own row alone",
        ),
        (DummyClassifier(strategy="uniform"), "own row alone"),
        (
            make_pipeline(FunctionTransformer(lambda rows: FITTED.predict_proba(rows)), LogisticRegression()),
            "already fitted",
        ),
        (
            make_pipeline(FunctionTransformer(lambda rows, old=FITTED: old.apply(rows)), LogisticRegression()),
            "already fitted",
        ),
        (make_pipeline(FunctionTransformer(Stacker().scores), LogisticRegression()), "already fitted"),
        (LinearRegression(), "no classifier"),
        (DecisionTreeClassifier, "not their classes"),
        (StandardScaler(), "unfitted scikit-learn classifiers"),
    ],
)
def test_what_would_void_the_bound_is_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        CertifiedClassifier([estimator]).fit(X, Y)
