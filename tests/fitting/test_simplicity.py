"""Simple unless complexity earns its place, and the user's pick from the frontier."""

import json
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from samples import fitted

from errbound import verify
from errbound.fitting import judging
from errbound.models.by_column import Sheet
from errbound.search import tuning
from errbound.storage.candidates import JudgedModel, picked
from errbound.storage.file import checksum, save_record


def fading(n_rows, seed=0, weights=(2, 1.2, 0.7, 0.5, 0.3, 0.2, 0, 0)):
    """Each column tells less than the one before."""
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, len(weights))).round(2)
    is_yes = X @ weights + generator.logistic(size=n_rows) > 0
    return pl.DataFrame(X).with_columns(repaid=np.where(is_yes, "yes", "no"))


@pytest.mark.slow
def test_where_validation_cannot_tell_the_smaller_model_wins(monkeypatch):
    def weight_on_the_smallest():
        records = [fitted(fading(1000, seed, (2, *[0] * 9)), models="linear") for seed in range(6)]
        return np.mean([sum(np.exp(each.log_prior) for each in own.candidates if each.size == 1) for own in records])

    charged = weight_on_the_smallest()
    monkeypatch.setattr("errbound.fitting.tuning.PRICE_OF_SIZE", 0)
    assert weight_on_the_smallest() < charged > 0.75


@pytest.mark.slow
def test_complexity_that_earns_its_place_stays():
    assert len(fitted(fading(4000, weights=(2,) * 10)).model.columns) == 10


def most_turns(record):
    sheet = Sheet.of(0, record.form.amounts[record.form.shown[0]], record.wording.columns)
    steps = (np.sign(np.diff([float(line.points.constant) for line in table.lines])) for table in sheet.tables)
    return max(int((np.diff(each) != 0).sum()) for each in steps)


@pytest.mark.slow
def test_a_quirk_does_not_pay_for_a_zigzag_but_a_real_dip_does(monkeypatch):
    generator = np.random.default_rng(0)
    x = generator.integers(100, size=30_000)
    odds = np.abs(x - 50) / 10 - 2.5 + 3.0 * np.isin(x, (31, 42, 57, 66))
    frame = pl.DataFrame({"x": x, "repaid": np.where(odds + generator.logistic(size=len(x)) > 0, "yes", "no")})
    assert most_turns(fitted(frame, models="scorecard")) == 1
    monkeypatch.setattr(tuning, "FURTHER_TURN_COST", 0)
    assert most_turns(fitted(frame, models="scorecard")) > 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked", [{}, {"holdout": False}, {"require": "recall>=0.8"}, {"objective": "f1"}, {"costs": {"yes": 3}}], ids=str
)
def test_within_takes_the_smallest_that_is_near_the_best_and_changes_nothing_else(asked, tmp_path):
    frame = fading(4000)
    best = fitted(frame, within=0, **asked)
    values = [best.standing(each)[1] for each in best.frontier]
    assert len(values) > 1
    assert best.frontier[-1] == best.candidates[best.chosen]
    assert all(first.size < second.size for first, second in pairwise(best.frontier))
    assert values == sorted(set(values), reverse=True)
    for within in (0, values[-2] - values[-1], 0.99):
        record = fitted(frame, within=within, **asked)
        passed = [each for each in best.candidates if each.verdict != "not_shown"]
        near = [each for each in passed if best.standing(each)[1] <= values[-1] + within + 1e-12]
        assert (record.candidates, record.split) == (best.candidates, best.split)
        assert record.candidates[record.chosen] in near
        assert record.model.size == min(each.size for each in near)
        save_record(record, tmp_path / "model.json")
        assert verify(tmp_path / "model.json", frame).verified


@pytest.mark.slow
def test_the_frontier_keeps_enough_weight_for_useful_bounds():
    record = fitted(fading(4000, weights=(2,) * 10))
    for most in (2, 6):
        assert max(each.log_prior for each in record.candidates if 0 < each.size <= most) > np.log(0.005)


@pytest.mark.slow
def test_judging_in_several_passes_picks_the_same(monkeypatch):
    frame = fading(1200).with_columns(family=np.arange(1200) // 2)
    whole = fitted(frame, group="family", models="linear", within=0.03)
    monkeypatch.setattr(judging, "_MOST_COUNTS", 5000)
    assert fitted(frame, group="family", models="linear", within=0.03) == whole


@pytest.mark.slow
def test_the_output_shows_the_frontier_and_a_file_cannot_hide_the_pick(run, tmp_path):
    fading(1500).write_csv(table := tmp_path / "rows.csv")
    command = ("fit", table, "--target", "repaid", "--models", "tree", "--within", "30%")
    text = " ".join(run(*command, "--explain", "--out", path := tmp_path / "model.json").out.split())
    assert "The frontier" in text
    assert "Any other --within picks from the same candidates, so trying several costs nothing" in text
    result = run(*command, "--json").json
    assert result["error_upper"] <= result["frontier"][-1]["error_upper"] + 0.3
    document = json.loads(path.read_text())
    document["settings"]["within"] = None
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    assert [each.name for each in verify(path).checks if not each.passed] == ["candidates"]


def judged(size, weight, bound):
    figures = {"proposal_error": 0, "n_errors": 0, "error": 0, "penalty": bound, "error_upper": bound}
    return JudgedModel(family="linear", size=size, log_prior=np.log(weight), **figures)


@pytest.mark.parametrize(
    ("bounds", "place"),
    [
        ((0.3, 0.215, 0.205, 0.2), 1),
        ((0.3, 0.23, 0.215, 0.2), 2),
        ((0.3, 0.23, 0.225, 0.2), 3),
        ((0.21, 0.21, 0.2, 0.2), 0),
    ],
)
def test_the_favourite_gives_way_only_to_a_clear_margin_or_a_smaller_model_that_is_as_good(bounds, place):
    candidates = list(map(judged, (1, 4, 9, 30), (0.05, 0.6, 0.15, 0.2), bounds))
    assert picked(candidates, "error", None) == place
    assert picked(candidates, "error", 0) == np.argmin(bounds)


@pytest.mark.slow
@pytest.mark.parametrize("asked", [{}, {"require": "recall>=0.8"}], ids=str)
def test_on_many_rows_a_sure_but_slight_gain_does_not_buy_a_larger_model(asked):
    frame = fading(20_000, weights=(2, 1.5, *[0.09] * 12))
    usual, best = fitted(frame, **asked), fitted(frame, within=0, **asked)
    assert usual.model.size <= 4 < max(each.size for each in best.candidates if each.log_prior > np.log(0.02))
    assert (usual.candidates, usual.split) == (best.candidates, best.split)
    assert np.exp(usual.candidates[usual.chosen].log_prior) > 0.55


def with_twin(n_rows=2000):
    minutes = np.random.default_rng(0).normal(180, 50, n_rows).round(1)
    return minutes, pl.DataFrame({"minutes": minutes, "charge": (minutes * 0.17).round(2)})


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear"])
def test_two_columns_of_one_fact_do_not_both_enter(family):
    minutes, frame = with_twin()
    is_yes = (minutes - 180) / 20 + np.random.default_rng(1).logistic(size=len(frame)) > 0
    frame = frame.with_columns(repaid=np.where(is_yes, "yes", "no"))
    assert len(fitted(frame, models=family, within=0).model.columns) == 1
    assert fitted(frame, models=family, within=0, increasing="minutes").model.columns == {"minutes"}


def test_unless_their_difference_is_what_tells():
    minutes, frame = with_twin()
    extra = np.random.default_rng(1).normal(size=len(frame))
    frame = frame.with_columns(charge=minutes + 5 * extra, repaid=np.where(extra > 0, "yes", "no"))
    assert fitted(frame, models="linear").certificate.error_upper < 0.1
