"""Every family gives scores, and a decision turns them into labels that can be saved."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import fitted, loans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

import errbound
from errbound import CertifiedClassifier, InputError
from errbound.models.decision import Band, Cut
from errbound.storage.file import load_record, save_record
from errbound.tables.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

FORMAT_1 = Path(__file__).parents[1] / "promises" / "format-1"
LARGE = [pytest.param(family, marks=pytest.mark.slow) for family in ("boosting", "forest", "kernel")]


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("no", "yes"), ("low", "mid", "top")])
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear", *LARGE])
def test_scores_rank_the_rows_and_the_highest_is_the_label(family, labels):
    record, fresh = fitted(loans(280, labels=labels), models=family), loans(400, seed=1, labels=labels)
    rows = record.parse(Table(fresh))
    scores, predicted = record.model.scores(rows, len(labels)), record.model.predict(rows)
    # A rule's label may differ from its leaf's commonest, and a kernel machine parts tied votes by the labels' order.
    is_highest = np.isclose(scores[np.arange(400), predicted], scores.max(axis=1), rtol=1e-12, atol=1e-12)
    assert is_highest.mean() >= (0.97 if family in ("list", "kernel") else 1)
    assert roc_auc_score(fresh["repaid"] == labels[-1], scores[:, -1] - scores[:, :-1].max(axis=1)) > 0.8
    assert (record.model.scores(rows.take(np.arange(3)), len(labels)) == scores[:3]).all()


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
def test_a_user_s_estimator_gives_its_own_scores(estimator):
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = CertifiedClassifier(estimator).fit(X, np.where(X[:, 0] > 0, 10, 9))
    rows = model._record.parse(model._rows(X).collect())
    labels = np.array(model._record.labels)[model._record.model.scores(rows, 2).argmax(axis=1)]
    assert labels.tolist() == model.predict(X).astype(str).tolist()


def test_a_tree_of_format_1_says_why_it_has_none():
    record = load_record(FORMAT_1 / "tree-list-prior.json")
    with pytest.raises(InputError, match="format 1"):
        record.model.scores(None, 2)


def test_a_decision_is_saved_and_applied_but_not_opened_on_the_old_counts(run, tmp_path):
    frame, path = loans(noise=0.4), tmp_path / "model.json"
    record = replace(fitted(frame, models="linear", within=0), decision=Cut(1, 1.0, Band(0.0, "review")))
    save_record(record, path)
    frame.write_csv(tmp_path / "loans.csv")
    totals = record.model.scores(record.parse(Table(frame)), 2)[:, 1].round(9)
    expected = np.select([totals >= 1, totals >= 0], ["yes", "review"], "no").tolist()
    assert set(expected) == {"yes", "review", "no"}
    saved = load_record(path)
    assert [saved.labels[code] for code in saved.label(saved.parse(Table(frame)))] == expected
    assert run("predict", path, tmp_path / "loans.csv").code == 2
    with pytest.raises(InputError, match="does not hold up"):
        errbound.load(path)
    assert not errbound.verify(path, frame)


@pytest.mark.parametrize("cut", [Cut(2, 0.0), Cut(1, 0.0, Band(0.5, "review")), Cut(1, 0.0, Band(-1.0, "YES"))])
def test_a_senseless_decision_is_refused(cut, tmp_path):
    save_record(replace(fitted(loans(), models="tree"), decision=cut), tmp_path / "model.json")
    with pytest.raises(InputError, match="damaged"):
        load_record(tmp_path / "model.json")
