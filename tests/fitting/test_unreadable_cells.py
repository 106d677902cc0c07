"""A judging row with a cell that the model cannot read gets no label, and so counts as wrong, in `verify` too."""

import numpy as np
import polars as pl
import pytest
from samples import REQUESTS, loans, with_sites

import errbound
import errbound.verification.recount
from errbound import CertifiedClassifier
from errbound.tables.split import leading_positions

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

N, N_SPOILT = 1500, 25


@pytest.fixture(autouse=True)
def _split_by_position(monkeypatch):
    """So that spoiling the last draws moves no row."""
    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda seed, sums: seed)


def spoilt(frame, places):
    return frame.with_columns(frame["age"].cast(pl.String).scatter(np.sort(places), "forty"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plain", *REQUESTS])
def test_it_counts_against_every_claim(kind, tmp_path):
    request, places = dict(REQUESTS.get(kind, {})), leading_positions(0, N, N)[-N_SPOILT:]
    by = request.pop("by", None)
    frame = spoilt(with_sites(loans(N)) if by else loans(N), places)
    model = CertifiedClassifier("tree", max_size=6, **request).fit(frame.drop("repaid"), frame["repaid"], by=by)
    predicted, judging = model.predict(frame), leading_positions(0, N, N)[model._record.split.n_proposal :]
    assert set(np.flatnonzero([label is None for label in predicted])) == set(places)
    assert np.isnan(model.predict_proba(frame)[places]).all()
    is_wrong = (predicted != frame["repaid"].to_numpy()) & (predicted != "review")
    assert model.certificate_.n_errors == is_wrong[judging].sum() >= N_SPOILT
    model.save(tmp_path / "model.json")
    assert errbound.verify(tmp_path / "model.json", frame)


def test_it_counts_by_period_too(tmp_path):
    frame = spoilt(loans(N), np.arange(N - 400, N, 40)).with_columns(day=pl.int_range(N))
    model = CertifiedClassifier("tree").fit(frame.drop("repaid"), frame["repaid"], time="day")
    model.save(tmp_path / "model.json")
    assert sum(cell.n_rows for cell in model._record.confusion if cell.prediction is None) == 10
    assert errbound.verify(tmp_path / "model.json", frame)


def test_where_the_proposal_rows_had_such_cells_they_are_missing_ones():
    frame = spoilt(loans(N), leading_positions(0, N, 20))
    model = CertifiedClassifier("tree").fit(frame.drop("repaid"), frame["repaid"])
    assert (model.predict(frame) == model.predict(frame.with_columns(pl.col("age").replace("forty", None)))).all()
