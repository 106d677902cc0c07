"""Each broken assumption that the rows show is named, and rows that break none raise no alarm."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import loans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import errbound
from errbound import CertifiedClassifier, InputError, SRMSearch, check, compare, training_bound
from errbound.estimators import StumpClassifier

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")


def said(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    return result, " ".join(str(each.message) for each in caught)


def fit(X, y, **options):
    model, text = said(lambda: CertifiedClassifier("tree").fit(X, y, **options))
    return model.certificate_, text


def oversampled(X, generator):
    y = generator.random(len(X)) < 0.04
    rows = generator.permutation(np.r_[np.flatnonzero(~y), generator.choice(np.flatnonzero(y), (~y).sum())])
    return X[rows], y[rows]


def patients(generator, names, n_visits=10, noise=0.0):
    patient = generator.permutation(np.repeat(np.arange(len(names)), n_visits))
    y = (generator.random(len(names)) < 0.4)[patient] ^ (generator.random(len(patient)) < noise)
    return pd.DataFrame({"patient": np.array(names)[patient], "x": generator.normal(size=len(patient))}), y


def tripled_class(generator):
    X, y = generator.normal(size=(1000, 3)), generator.random(1000) < 0.03
    rows = generator.permutation(np.r_[np.arange(1000), np.flatnonzero(y), np.flatnonzero(y)])
    return X[rows], y[rows]


def nearly_doubled_class(generator):
    X, y = generator.normal(size=(3000, 2)), generator.random(3000) < 0.1
    rows = generator.permutation(np.r_[np.arange(3000), np.flatnonzero(y)[:200]])
    return X[rows], y[rows]


def numbered_copies(generator):
    X, y = oversampled(generator.normal(size=(500, 2)), generator)
    return np.column_stack([X, generator.permutation(len(y))]), y


def with_ids(ids):
    def make(generator):
        X, y = oversampled(generator.integers(10, size=(500, 6)), generator)
        return pd.DataFrame(X).add_prefix("c").assign(id=ids(generator.choice(10**6, len(y), replace=False))), y

    return make


VOID = {
    "copies with a random ID": (with_ids(lambda numbers: numbers), "copied"),
    "copies with a text ID": (with_ids(lambda numbers: [f"R{each}" for each in numbers]), "copied"),
    "whole numbers oversampled": (lambda rng: oversampled(rng.integers(18, 180, size=(1000, 4)), rng), "copied"),
    "two columns oversampled": (lambda rng: oversampled(rng.integers(100, size=(1000, 2)), rng), "copied"),
    "categories oversampled": (lambda rng: oversampled(rng.choice([*"abcde"], size=(1000, 9)), rng), "copied"),
    "a table twice": (lambda rng: (np.tile(rng.integers(99, size=(300, 5)), (2, 1)), np.arange(600) % 2), "copied"),
    "a rare class three times": (tripled_class, "copied"),
    "copies with a number each": (numbered_copies, "copied"),
    "a rare class nearly twice": (nearly_doubled_class, "copied"),
}
PATIENTS = {
    "patients by name": (lambda rng: patients(rng, [f"P{each}" for each in range(100)]), '"patient"'),
    "patients by number": (lambda rng: patients(rng, range(60), noise=0.03), '"patient"'),
    "patients whose labels are noisy": (lambda rng: patients(rng, range(60), noise=0.3), '"patient"'),
    "many patients, twice each": (lambda rng: patients(rng, [f"P{each}" for each in range(900)], 2), '"patient"'),
}
NUMBERED = {
    "an ID with gaps": (lambda rng: (np.sort(rng.choice(5000, (600, 1), False), 0), np.arange(600) > 250), '"x0"'),
    "a row number in a frame": (lambda rng: (pl.DataFrame({"id": range(400)}), np.arange(400) > 150), '"id"'),
    "a row number in tens": (lambda rng: (np.arange(0, 4000, 10)[:, None], np.arange(400) > 150), '"x0"'),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", VOID)
def test_fit_says_what_voids_its_guarantee(case):
    make, cause = VOID[case]
    certificate, text = fit(*make(np.random.default_rng(0)))
    assert cause in " ".join(certificate.void_if)
    assert cause in text
    assert "--assume independent" in text
    assert (certificate.verdict, certificate.error_upper, certificate.claims) == ("void", None, ())
    assert "VOID" in certificate._repr_html_()


@pytest.mark.parametrize("case", PATIENTS | NUMBERED)
def test_fit_asks_about_sources_and_about_a_table_of_row_numbers_alone(case):
    make, column = (PATIENTS | NUMBERED)[case]
    with pytest.raises(InputError, match=f"--use {column}"):
        fit(*make(np.random.default_rng(0)))


@pytest.mark.parametrize("case", ["whole numbers oversampled", "patients by number", "a row number in tens"])
@pytest.mark.parametrize(
    "certify",
    [
        lambda X, y: training_bound(DecisionTreeClassifier(max_depth=2).fit(X, y), X, y),
        lambda X, y: SRMSearch(DecisionTreeClassifier(), {"max_depth": [2]}).fit(X, y).certificate_,
        lambda X, y: StumpClassifier().fit(X, y).certificate_,
        lambda X, y: check(X, truth=y, pred=DecisionTreeClassifier().fit(X[:20], y[:20])),
        lambda X, y: compare(X, truth=y, pred=[DecisionTreeClassifier().fit(X[:n], y[:n]) for n in (9, 20)]),
    ],
    ids=["training_bound", "SRMSearch", "textbook", "check", "compare"],
)
def test_so_does_everything_else_that_sees_the_columns(certify, case):
    make, cause = (VOID | PATIENTS | NUMBERED)[case]
    result = certify(*make(np.random.default_rng(0)))
    assert cause in " ".join(result.void_if)
    assert (result.verdict, getattr(result, "error_upper", None), bool(result)) == ("void", None, False)


def test_a_declared_fact_lifts_that_and_is_carried():
    X, y = VOID["whole numbers oversampled"][0](np.random.default_rng(0))
    search = SRMSearch(StumpClassifier(), {"two_sided": [True, False]})
    assert np.isnan(search.fit(X, y).results_["error_upper"]).all()
    assert search.best_estimator_.certificate_.error_upper is None
    for certificate in (
        search.fit(X, y, assume="independent").certificate_,
        StumpClassifier().fit(X, y, assume="independent").certificate_,
        training_bound(DecisionTreeClassifier(max_depth=2).fit(X, y), X, y, assume="independent"),
        CertifiedClassifier("tree", assume="independent").fit(X, y).certificate_,
    ):
        assert 0 < certificate.error_upper < 1
        assert "--assume independent" in " ".join(certificate.assumes)


def test_groups_are_the_remedy_unless_they_are_too_fine():
    X, y = patients(np.random.default_rng(0), [f"P{each}" for each in range(100)])
    assert fit(X, y, groups=X["patient"])[0].void_if == ()
    assert fit(X, y, groups="patient")[0].void_if == ()
    with pytest.raises(InputError, match='--group "patient"'):
        fit(X, y, groups=X["patient"] + (X["x"] > 0).astype(str) + X.index.map(lambda at: str(at % 2)))


def test_a_row_number_that_says_nothing_of_the_label_voids_nothing():
    X, y = np.column_stack([np.arange(400), np.random.default_rng(0).random(400)]), loans()["repaid"].to_numpy()
    assert training_bound(DecisionTreeClassifier(max_depth=2).fit(X, y), X, y).void_if == ()


def leaky_tables(tmp_path, columns, n_copied):
    frame = pl.DataFrame(columns).with_columns(y=np.arange(len(columns)) % 2, pred=np.arange(len(columns)) % 2)
    frame[:1000].write_csv(tmp_path / "train.csv")
    frame[1000 - n_copied :].write_csv(tmp_path / "test.csv")
    return ["check", tmp_path / "test.csv", "--truth", "y", "--pred", "pred", "--train", tmp_path / "train.csv"]


@pytest.mark.parametrize(
    ("columns", "n_copied", "is_void"),
    [
        (lambda rng: rng.normal(size=(1300, 3)), 200, True),
        (lambda rng: rng.normal(size=(1300, 3)), 3, True),
        (lambda rng: rng.integers(2, size=(1300, 14)), 200, True),
        (lambda rng: rng.normal(size=(300, 3))[rng.integers(150, size=1300) * 2 + np.arange(1300) % 2], 0, True),
        (lambda rng: rng.integers(3, size=(1300, 4)), 0, False),
        (lambda rng: rng.integers(2, size=(1300, 14)), 0, False),
    ],
)
def test_a_leak_from_the_training_rows_voids_a_pass_and_natural_repeats_do_not(
    run, tmp_path, columns, n_copied, is_void
):
    line = leaky_tables(tmp_path, columns(np.random.default_rng(0)), n_copied)
    outcome = run(*line, "--max-error", "5%")
    assert (outcome.code, outcome.out.startswith("VOID")) == ((3, True) if is_void else (0, False))
    assert "among the training rows" in " ".join((outcome.out + outcome.err).split())


@pytest.mark.slow
def test_labels_or_errors_that_drift_are_named():
    generator = np.random.default_rng(0)
    x, is_late = generator.normal(size=(3000, 1)), np.arange(3000) >= 2400
    rising = generator.random(3000) < np.where(is_late, 0.3, 0.05)
    assert 'The share of "True" in column "target" drifts' in fit(x, rising)[1]
    assert "in the last 20% of them" in fit(x, rising)[1]
    truth = x[:, 0] > 0
    assert "The model's error drifts" in fit(x, truth ^ rising)[1]
    assert 'The error of "pred" drifts' in check(truth=truth, pred=truth ^ rising[::-1]).warnings[0]
    assert check(truth=truth, pred=truth ^ rising).verdict == "void"
    assert 'The error of "new" drifts' in compare(truth=truth, pred={"old": truth, "new": truth ^ rising}).warnings[0]
    assert 'The loss in "loss" drifts' in check(loss=rising[::-1] * generator.random(3000)).warnings[0]
    assert "drifts" not in fit(x, np.sort(rising))[1] + fit(x, generator.permutation(rising))[1]


def test_drift_is_seen_across_the_batches_of_a_large_table(tmp_path, monkeypatch):
    monkeypatch.setattr("errbound.tables.stream.BATCH_CELLS", 1)
    wrong = np.random.default_rng(0).random(100_000) < np.where(np.arange(100_000) < 50_000, 0.05, 0.02)
    pl.DataFrame({"y": "a", "pred": np.where(wrong, "b", "a")}).write_parquet(tmp_path / "results.parquet")
    assert "50% of them" in " ".join(check(tmp_path / "results.parquet", truth="y", pred="pred").warnings)


def with_hindsight(hindsight):
    generator = np.random.default_rng(0)
    y = generator.random(1000) < 0.3
    return pd.DataFrame({"late": hindsight(y, generator), "x": generator.normal(size=1000)}), y


@pytest.mark.parametrize(
    "hindsight",
    [
        lambda y, rng: np.where(y, rng.choice([*"abcdefgh"], len(y)), None),
        lambda y, rng: np.where(y, rng.random(len(y)), np.nan),
    ],
    ids=["a cause", "an amount or none"],
)
def test_a_column_that_is_filled_in_for_one_class_is_asked_about(hindsight):
    X, y = with_hindsight(hindsight)
    with pytest.raises(InputError, match='--ignore "late"'):
        fit(X, y)
    assert CertifiedClassifier("tree", use="late").fit(X, y).certificate_.n_errors == 0


@pytest.mark.parametrize(
    "hindsight",
    [
        lambda y, rng: np.where(y, rng.lognormal(size=len(y)), 0),
        lambda y, rng: np.where(y ^ (rng.random(len(y)) < 0.01), "closed", "open"),
    ],
    ids=["an amount or zero", "a status"],
)
def test_any_other_column_that_gives_the_label_away_is_named(hindsight):
    certificate, text = fit(*with_hindsight(hindsight))
    assert ('"late" alone all but gives the label' in text, certificate.void_if) == (True, ())


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "columns",
    [
        lambda rng: rng.normal(size=(1500, 4)),
        lambda rng: rng.integers(18, 80, size=(1500, 2)),
        lambda rng: rng.normal(size=(1500, 1)) + 0.6 * rng.normal(size=(1500, 16)) > 0,
        lambda rng: np.hstack([np.eye(3)[rng.integers(3, size=1500)] for _ in range(6)]),
        lambda rng: rng.poisson(0.15, size=(1500, 20)),
        lambda rng: rng.lognormal(size=(1500, 6)) * (rng.random((1500, 1)) > 0.4),
        lambda rng: rng.zipf(1.5, size=(1500, 3)).clip(max=200),
    ],
    ids=["measurements", "whole numbers", "flags that go together", "one-hot", "counts", "idle rows", "skewed"],
)
def test_independent_rows_raise_no_alarm(columns, seed):
    generator = np.random.default_rng(seed)
    X = columns(generator).astype(float)
    y = (X[:, 0] > np.median(X[:, 0])) ^ (generator.random(1500) < 0.1)
    certificate, text = fit(X, y)
    # These are about how good the model is, and not about its rows.
    usual = ("vacuous", "needs more", "all but ignores", "least error asks for", "If that class matters")
    alarms = [each for each in text.split(". ") if each and not any(words in each for words in usual)]
    assert (certificate.void_if, alarms) == ((), [])


@pytest.mark.slow
@pytest.mark.parametrize(("n_values", "n_columns"), [(4, 8), (2, 16)])
def test_rows_of_categories_that_were_entered_twice_void(n_values, n_columns):
    """Any one of these repeats could be chance. That so many come twice, and hardly any three times, cannot."""
    generator = np.random.default_rng(0)
    X = generator.integers(n_values, size=(600, n_columns))
    y = (X[:, 0] == 0) ^ (generator.random(600) < 0.1)
    twice = generator.permutation(np.r_[:600, :300])
    for certify in (CertifiedClassifier("tree"), SRMSearch(DecisionTreeClassifier(), {"max_depth": [1]})):
        assert certify.fit(X, y).certificate_.void_if == ()
        assert "repeat another row exactly" in certify.fit(X[twice], y[twice]).certificate_.void_if[0]


X = np.random.default_rng(0).normal(size=(400, 3))
Y = X[:, 0] + np.random.default_rng(1).normal(size=400) > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("last", "remedy"),
    [
        (CertifiedClassifier("tree"), "models="),
        (make_pipeline(CertifiedClassifier("tree")), "models="),
        (GridSearchCV(CertifiedClassifier("tree"), {"max_size": [1]}, cv=2), "models="),
        (StumpClassifier(), "other rows"),
        (SRMSearch(DecisionTreeClassifier(), {"max_depth": [1]}), "inside SRMSearch"),
    ],
)
def test_a_step_that_is_fitted_in_front_voids(last, remedy):
    def causes(*steps):
        fitted = make_pipeline(*steps, last).fit(X, Y)
        while not hasattr(fitted, "certificate_"):
            fitted = getattr(fitted, "best_estimator_", None) or fitted[-1]
        assert (fitted.certificate_.error_upper is None) == bool(fitted.certificate_.void_if)
        return " ".join(fitted.certificate_.void_if)

    text = causes(StandardScaler(), PCA(2))
    assert ('"StandardScaler", "PCA" was fitted' in text, remedy in text) == (True, True)
    assert "Pipeline" not in causes(
        FunctionTransformer(np.abs), "passthrough", make_column_transformer(("passthrough", [0]))
    )


@pytest.mark.parametrize(
    "search",
    [
        GridSearchCV(CertifiedClassifier("tree"), {"random_state": [0, 1]}, cv=2),
        RandomizedSearchCV(StumpClassifier(), {"two_sided": [True, False]}, n_iter=2, cv=2),
    ],
)
def test_so_does_a_search_around_it_and_the_model_still_predicts(search):
    assert "SearchCV chooses" in search.fit(X, Y).best_estimator_.certificate_.void_if[0]
    assert search.score(X, Y) > 0.6


def test_steps_inside_are_covered_and_steps_before_are_assumed_away():
    model, text = said(lambda: CertifiedClassifier(make_pipeline(PCA(2), LogisticRegression())).fit(X, Y))
    assert "Pipeline" not in text
    for certificate in (model.certificate_, StumpClassifier().fit(X, Y).certificate_):
        assert any("with or without their labels" in each for each in certificate.assumes)


@pytest.mark.parametrize(
    "estimator",
    [
        CertifiedClassifier("tree"),
        CertifiedClassifier(LogisticRegression()),
        make_pipeline(StandardScaler(), CertifiedClassifier("tree")),
        StumpClassifier(),
        SRMSearch(DecisionTreeClassifier(), {"max_depth": [1]}),
    ],
    ids=range(5),
)
def test_a_model_is_not_signed_off_on_its_own_rows(estimator):
    model, order = estimator.fit(X[:300], Y[:300]), np.random.default_rng(0).permutation(300)
    for rows in (
        np.arange(300),
        order,
        np.r_[order, 300:400],
        np.r_[300:400, order],
        order[1:],
        np.r_[order[:100], 300:400],
    ):
        with pytest.raises(InputError, match="was fitted on"):
            check(X[rows], truth=Y[rows], pred=model)
    with pytest.raises(InputError, match="was fitted on"):
        compare(X[:300], truth=Y[:300].astype(int), pred={"old": [0] * 300, "new": model})
    assert check(X[300:], truth=Y[300:], pred=model).n_rows == 100


@pytest.mark.parametrize(("name", "group"), [("tree-list-prior", None), ("tree-groups", "family")])
def test_nor_is_a_model_of_format_1(name, group, request):
    folder = request.config.rootpath / "tests" / "promises" / "format-1"
    table, model = pl.read_csv(folder / "table.csv"), errbound.load(folder / f"{name}.json")
    with pytest.raises(InputError, match="was fitted on"):
        check(table, truth="repaid", pred=model, group=group)


def test_a_fresh_sample_of_a_few_possible_rows_is_not_mistaken_for_them():
    x = np.arange(100)[:, None] % 2
    model = CertifiedClassifier("tree").fit(x, x[:, 0])
    assert check(x[::-1], truth=x[::-1, 0], pred=model).n_errors == 0


def test_predict_warns_of_missing_cells_where_there_were_none_or_few(run, tmp_path):
    frame, fresh = loans(), loans(seed=1)
    (model := CertifiedClassifier("tree").fit(frame[:, :3], frame["repaid"])).save(tmp_path / "model.json")
    assert (
        said(lambda: [model.predict(each) for each in (fresh, fresh.filter(pl.col("income").is_null())[:1])])[1] == ""
    )
    one_gap = fresh.with_columns(fresh["age"].clone().scatter(3, None))
    assert '"age" is missing in 1 of 400 rows, against 0 of' in said(lambda: model.predict(one_gap))[1]
    fresh.with_columns(income=None).write_csv(tmp_path / "new.csv")
    assert '"income" is missing in 400 of 400' in run("predict", tmp_path / "model.json", tmp_path / "new.csv").err


def test_every_grouped_claim_is_of_the_average_group_and_shows_its_pooled_rate(run, tmp_path):
    sizes = np.where(np.arange(400) % 20 == 0, 30, 1)
    group = np.r_[np.repeat(np.arange(400), sizes), np.repeat(np.arange(400), 200)]
    truth = (np.arange(len(group)) < sizes.sum()).astype(int)
    pl.DataFrame({"y": truth, "pred": truth * (sizes[group] == 1), "g": group}).write_csv(table := tmp_path / "a.csv")
    line = ["check", table, "--truth", "y", "--pred", "pred", "--group", "g", "--require", "recall>=0.9"]
    for more in ([], ["--require", "specificity>=0.9"]):
        outcome = run(*line, *more)
        assert (outcome.code, "in the average group" in outcome.out.splitlines()[0]) == (0, True)
        assert "38.78%" in outcome.out
        assert 'Over pooled rows, recall of "1" is about 38.78%' in outcome.err
    assert run(*line, "--json").json["claims"][0]["pooled"] == 380 / 980


def test_a_model_knows_its_own_rows_among_ones_with_no_label():
    y, order = np.where(np.arange(400) % 50, Y.astype(int).astype(str), "?"), np.random.default_rng(0).permutation(400)
    with pytest.raises(InputError, match="was fitted on"):
        check(X[order], truth=y[order], pred=CertifiedClassifier("tree").fit(X, y))


@pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")
def test_a_wrapper_that_makes_the_input_from_the_same_rows_is_void():
    X, y = np.random.default_rng(0).normal(size=(120, 4)), np.arange(120) % 2
    own = CertifiedClassifier([LogisticRegression()])
    stack = StackingClassifier([("first", own)], final_estimator=CertifiedClassifier("tree"), cv=2)
    stack.fit(X, y)
    chosen = RFE(own, n_features_to_select=2, importance_getter="estimator_.coef_").fit(X, y).estimator_
    verdicts = [each.certificate_.verdict for each in (stack.estimators_[0], stack.final_estimator_, chosen)]
    assert verdicts == [None, "void", "void"]
