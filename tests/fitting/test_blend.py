"""A blend of the scoring models, as one more candidate."""

import json
from functools import cache

import numpy as np
import polars as pl
import pytest
from exporting.random_models import predictions
from fitting.test_any_model import failures_on_noise
from samples import fitted

import errbound
from errbound.storage.file import checksum, save_record

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")]

FOR_PYTHON = "linear,boosting,forest,blend"


def mixed(n_rows, seed=0, n_labels=2):
    """A sum of many columns, which suits a linear rule, and a wave, which suits trees."""
    generator = np.random.default_rng(seed)
    points = generator.normal(size=(n_rows, 10)).round(2)
    score = points[:, 2:].sum(axis=1) + 4 * np.sin(2 * (points[:, 0] + points[:, 1]))
    labels = np.array(["no", "yes", "top"])[np.searchsorted([0, 4][: n_labels - 1], score)]
    return pl.DataFrame(points).with_columns(repaid=labels)


@cache
def blended(models="any", n_labels=2, n_rows=2500, **options):
    return fitted(mixed(n_rows, n_labels=n_labels), models=models, **options)


def test_it_beats_each_of_its_kinds_and_errs_as_much_on_fresh_rows():
    record, fresh = blended(), mixed(20_000, seed=1)
    error = (np.array(predictions(record, fresh)) != fresh["repaid"].to_numpy()).mean()
    observed, n_judged = record.certificate.n_errors / record.certificate.n_judged, record.certificate.n_judged
    assert (record.model.family, observed) == ("blend", pytest.approx(error, abs=3 * (error / n_judged) ** 0.5))
    for family in ("linear", "forest"):
        assert record.certificate.error_upper < blended(family).certificate.error_upper


def test_it_is_saved_verified_shown_and_calibrated(run, tmp_path):
    save_record(blended(), path := tmp_path / "model.json")
    assert errbound.verify(path, mixed(2500))
    assert "It adds up the scores of" in run("show", path).out
    model, fresh = errbound.load(path), mixed(5000, seed=1)
    assert model.predict(fresh).tolist() == predictions(blended(), fresh)
    assert [model.predict(row)[0] for row in fresh[:20].to_dicts()] == model.predict(fresh[:20]).tolist()
    sureness = model.predict_proba(fresh).max(axis=1).mean()
    assert sureness == pytest.approx((model.predict(fresh) == fresh["repaid"].to_numpy()).mean(), abs=0.04)


@pytest.mark.parametrize("change", [{"weights": [1.0]}, {"members": []}, {"n_labels": 3}, {"weights": None}])
def test_a_damaged_one_is_refused(tmp_path, change):
    save_record(blended(), path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["model"] |= change
    path.write_text(json.dumps({**document, "checksum": checksum(document)}))
    with pytest.raises(errbound.InputError):
        errbound.load(path)


@pytest.mark.parametrize("options", [{}, {"n_labels": 3}, {"abstain": "review", "max_error": 0.05}])
def test_without_a_kernel_machine_it_is_exported_to_python(options):
    # With no kernel machine a blend leads by less, and it takes more rows to show that.
    record, fresh = blended(FOR_PYTHON, n_rows=5000, **options), mixed(300, seed=1)
    exec(errbound.export(record, to="python"), module := {})
    assert (record.model.family, list(map(module["predict"], fresh.to_dicts()))) == (
        "blend",
        predictions(record, fresh),
    )


def test_named_alone_it_brings_its_members_but_for_the_one_that_stores_rows():
    assert fitted(mixed(60), models="blend").settings.families == ("linear", "boosting", "forest", "blend")
    assert "kernel" not in fitted(mixed(60), models="any").settings.families
    assert "kernel" in fitted(mixed(60), models="any,kernel").settings.families
    assert "blend" not in {each.family for each in fitted(mixed(400), models="linear,boosting").candidates}


def test_it_is_not_certified_on_noise():
    assert not failures_on_noise("blend")
