"""`fit` under a limit on a gap, and on people who return."""

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsClassifier
from trials import DELTA, misses

import errbound
from errbound.fitting.fit import fit_table
from errbound.fitting.job import FitRoles, make_job
from errbound.storage.file import save_record
from errbound.tables.split import leading_positions
from errbound.tables.table import Table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")]


def applicants(n_rows, seed):
    """One subgroup has the higher merit, and a hobby hints at who is in it."""
    generator = np.random.default_rng(seed)
    is_first = generator.random(n_rows) < 0.5
    merit, hobby = generator.normal(size=n_rows) + 0.8 * is_first, generator.normal(size=n_rows) + 2 * is_first
    hired = merit + generator.normal(0, 0.4, n_rows) > 0.6
    return pl.DataFrame(
        {"merit": merit.round(2), "hobby": hobby.round(2), "sex": np.where(is_first, "M", "F"), "hired": hired}
    )


@pytest.mark.parametrize(
    ("require", "models"),
    [("gap(flagged)<=0.08", "readable"), ("ratio(flagged)>=0.8", "tree"), ("gap(flagged)<=0.08", "boosting")],
)
def test_it_closes_a_gap_without_reading_the_subgroup(tmp_path, require, models):
    rows, later = applicants(4000, 0), applicants(60_000, 1)
    model = errbound.CertifiedClassifier(models, require=require).fit(rows.drop("hired"), rows["hired"], by="sex")
    flags = later.with_columns(flagged=model.predict(later.select("merit", "hobby")))
    low, high = flags.group_by("sex").agg(pl.mean("flagged"))["flagged"].sort()
    assert model.certificate_.verdict == "pass"
    assert high - low < 0.08 if "gap" in require else low > 0.8 * high
    # Flagging no one errs on 43%, and the model of least error has a gap of 30 points.
    assert (flags["flagged"] != flags["hired"]).mean() < 0.28
    model.save(tmp_path / "model.json")
    assert errbound.verify(tmp_path / "model.json", rows)


def test_explore_forecasts_a_gap_and_a_study_then_judges_it(run_again, tmp_path):
    applicants(3000, 0).write_csv(table := tmp_path / "rows.csv")
    request = (table, "--target", "hired", "--by", "sex", "--models", "linear", "--json", "--require")
    hopeless = run_again("explore", *request, "gap(recall)<=0.01", "--max-error", "0.2").json
    assert hopeless["chance"] < 0.1
    assert run_again("explore", *request, "gap(recall)<=0.15").json["chance"] > 0.7
    assert run_again("fit", *request, "gap(recall)<=0.15", "--report", tmp_path / "page.html").json["verdict"] == "pass"


def test_a_gap_holds_where_the_model_that_just_meets_it_as_observed_does_not():
    later = applicants(100_000, 10**6)
    is_first = (later["sex"] == "M").to_numpy()

    def breaks(flags):
        return abs(flags[is_first].mean() - flags[~is_first].mean()) > 0.15

    def trial(generator):
        rows = applicants(500, int(generator.integers(10**5)))
        model = errbound.CertifiedClassifier("linear", DELTA, max_size=2, require="gap(flagged)<=0.15", n_jobs=1)
        model.fit(rows.drop("hired"), rows["hired"], by="sex")
        own = (rows["sex"] == "M").to_numpy()
        for tilt in np.linspace(0, 1, 101):
            flags = (rows["merit"] - tilt * (rows["hobby"] - 1) > 0.6).to_numpy()
            if flags[own].mean() - flags[~own].mean() <= 0.17:
                break
        naive = (later["merit"] - tilt * (later["hobby"] - 1) > 0.6).to_numpy()
        return bool(model.certificate_) and breaks(model.predict(later.select("merit", "hobby"))), breaks(naive)

    misses(trial, 40)


def visits(n_patients, seed, noise=0.25):
    """Each patient comes most years. Their own `mark` never changes, and nor does whether they are an exception."""
    generator = np.random.default_rng(seed)
    patient, year = np.divmod(np.flatnonzero(generator.random(5 * n_patients) < 0.8), 5)
    risk, mark = generator.normal(size=(2, n_patients)).round(3)[:, patient]
    admitted = (risk > 0.3) ^ (generator.random(n_patients) < noise)[patient]
    return pl.DataFrame({"patient": patient, "year": 2020 + year, "risk": risk, "mark": mark, "admitted": admitted})


def on_panel(rows, from_time=None, **options):
    roles = FitRoles("admitted", "patient", time="year", from_time=from_time)
    return fit_table(Table(rows), roles, make_job(**{"models": "tree", "n_jobs": 1} | options))


def learned_from(fitted, rows):
    patients = rows["patient"].unique(maintain_order=True)
    return patients.gather(leading_positions(fitted.split.ordering_seed, len(patients), fitted.split.n_proposal))


@pytest.mark.parametrize("from_time", [None, "2022"])
@pytest.mark.parametrize("options", [{}, {"require": "precision>=0.55"}], ids=str)
def test_a_panel_is_judged_on_the_late_rows_of_other_people(tmp_path, from_time, options):
    rows = visits(900, 0)
    fitted = on_panel(rows, from_time, **options)
    is_known, is_late = (
        pl.col("patient").is_in(learned_from(fitted, rows).implode()),
        pl.col("year") >= fitted.split.time.judged_from,
    )
    judged = rows.filter(~is_known & is_late)
    assert (fitted.split.time.is_panel, fitted.split.time.judged_from) == (True, int(from_time or 2023))
    assert (fitted.certificate.n_judged, fitted.certificate.verdict) == (judged.height, "pass" if options else None)
    assert sum(each.n_groups for each in fitted.certificate.groups) == judged["patient"].n_unique()
    assert "new-groups" in fitted.assumptions
    save_record(fitted, tmp_path / "model.json")
    assert errbound.verify(tmp_path / "model.json", rows)

    def changed(where):
        return on_panel(
            rows.with_columns(risk=pl.when(where).then(-pl.col("mark")).otherwise("risk")), from_time, **options
        )

    unused = changed(is_known == is_late)
    assert (unused.model, unused.certificate) == (fitted.model, fitted.certificate)
    sealed = changed(~is_known)
    assert [each.log_prior for each in sealed.candidates] == [each.log_prior for each in fitted.candidates]


def test_a_panels_bound_covers_new_people_where_a_split_by_time_alone_does_not():
    later = visits(4000, 10**6)

    def trial(generator):
        rows = visits(50, int(generator.integers(10**5)))
        options = {"delta": DELTA, "within": 0, "assume": ["unordered", "independent"]}
        sound = on_panel(rows, **options)
        naive = errbound.CertifiedClassifier(KNeighborsClassifier(1), **options).fit(
            rows.select("risk", "mark"), rows["admitted"], time=rows["year"]
        )
        wrong = np.array(sound.answers)[sound.label(sound.parse(Table(later)))] != later["admitted"].to_numpy()
        error = (naive.predict(later.select("risk", "mark")) != later["admitted"].to_numpy()).mean()
        return wrong.mean() > (sound.certificate.error_upper or 1), error > (naive.certificate_.error_upper or 1)

    misses(trial, 30)


def test_a_study_keeps_its_groups_when_time_is_added(run_again, tmp_path):
    visits(900, 0).write_csv(table := tmp_path / "rows.csv")
    common = (table, "--target", "admitted", "--group", "patient", "--models", "tree", "--json")
    n_open = run_again("explore", *common).json["n_open"]
    assert run_again("explore", *common, "--time", "year").json["n_open"] == n_open
    starts = ((), (), ("--from-time", "2024"))
    runs = [
        run_again("fit", *common, "--time", "year", *each, "--out", tmp_path / "m.json").json["run"] for each in starts
    ]
    assert [each["number"] for each in runs] == [1, 1, 2]
    assert run_again("verify", tmp_path / "m.json", table).code == 0


def test_a_panel_that_has_grown_is_not_judged_on_its_newcomers(run_again, tmp_path):
    rows, table = visits(900, 0), tmp_path / "rows.csv"
    early = rows.filter(pl.col("year") < 2024, pl.col("patient") < 600)
    early.write_csv(table)
    common = ("fit", table, "--target", "admitted", "--group", "patient", "--time", "year", "--models", "tree")
    assert run_again(*common).code == 0
    pl.concat([early, rows.filter(year=2024)]).write_csv(table)
    assert 'New groups of "patient" have joined' in run_again(*common).err
    assert run_again(*common, "--assume", "unsteered").code == 0
