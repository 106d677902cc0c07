"""`fit --time` learns from the earlier rows alone, and is judged on the latest."""

import json
import warnings
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from samples import REQUESTS, loans, with_sites
from scipy.stats import binom

import errbound
from errbound.fitting.fit import fit_table
from errbound.fitting.job import FitRoles, make_job
from errbound.storage.file import checksum, save_record
from errbound.tables.table import Table

FIT = ("--target", "repaid", "--time", "day", "--models", "tree")


def dated(n_rows=1000, **options):
    """Ten rows a day, in no order."""
    days = [date(2024, 1, 1) + timedelta(days=int(each) // 10) for each in np.random.default_rng(5).permutation(n_rows)]
    return loans(n_rows, **options).with_columns(day=pl.Series(days))


IS_LATE = pl.col("day") >= date(2024, 3, 11)
FLIPPED = pl.col("repaid").replace({"yes": "no", "no": "yes"})


def by_time(rows, group=None, by=None, **options):
    return fit_table(Table(rows), FitRoles("repaid", group, by=by, time="day"), make_job(**options))


def test_the_latest_rows_judge_and_the_periods_add_up(run, tmp_path):
    dated().write_csv(tmp_path / "rows.csv")
    done = run("fit", tmp_path / "rows.csv", *FIT, "--out", tmp_path / "model.json", "--json")
    late, periods = dated().filter(IS_LATE), done.json["periods"]
    model = errbound.load(tmp_path / "model.json")
    assert (done.json["n_judged"], done.json["warnings"]) == (300, [])
    assert done.json["n_errors"] == (model.predict(late) != late["repaid"].to_numpy()).sum()
    assert done.json["baseline"]["error"] == late["repaid"].value_counts()["count"].min() / 300
    assert [each["is_judged"] for each in periods] == [False] * 7 + [True] * 3
    assert (periods[7]["first"], periods[7]["last"], periods[7]["n_rows"]) == ("2024-03-11", "2024-03-20", 100)
    assert sum(each["n_flagged"] for each in periods) == (model.predict(dated()) == "yes").sum()
    assert "day" not in model.feature_names_in_
    shown = " ".join(run("show", tmp_path / "model.json").out.split())
    assert 'judged on the latest 30.00% of the rows: "day" 2024-03-11 to 2024-04-09' in shown
    assert "2024-03-11 to 2024-03-20 judge 100" in shown
    assert "the future is like that period as a whole" in shown


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"require": "recall>=0.7"}], ids=str)
def test_nothing_in_a_judging_row_bears_on_the_candidates(options):
    rows = dated()
    changed = rows.with_columns(
        repaid=pl.when(IS_LATE).then(FLIPPED).otherwise("repaid"),
        age=pl.when(IS_LATE).then(pl.col("age") * 3.7).otherwise("age"),
        job=pl.when(IS_LATE).then(pl.lit("diver")).otherwise("job"),
    )
    before, after = (by_time(each, models="tree,scorecard", **options) for each in (rows, changed))
    assert (before.schema, before.prior) == (after.schema, after.prior)
    assert [(each.size, each.proposal_error) for each in before.candidates] == [
        (each.size, each.proposal_error) for each in after.candidates
    ]


@pytest.mark.slow
def test_a_change_that_a_random_split_hides_is_in_the_bound():
    rows = dated(2000).with_columns(
        repaid=pl.when(pl.col("day") >= date(2024, 5, 20), pl.col("age") > 60).then(FLIPPED).otherwise("repaid")
    )
    late, record = rows.filter(pl.col("day") >= date(2024, 5, 20)), by_time(rows, models="tree")
    at_random = errbound.CertifiedClassifier("tree").fit(rows.drop("repaid", "day"), rows["repaid"])
    assert at_random.certificate_.error_upper < 1 - at_random.score(late, late["repaid"])
    assert record.certificate.error_upper > 0.3 > 0.1 > record.periods[0].n_errors / record.periods[0].n_rows


@pytest.mark.parametrize("chances", [[0.0, 0.6], [0.1, 0.2, 0.9], [1.0, 0.0, 0.0, 0.05], [1.0, 1.0, 0.5]], ids=str)
@pytest.mark.parametrize("n_each", [1, 3, 20])
@pytest.mark.parametrize("delta", [0.25, 0.05])
def test_the_binomial_bound_covers_the_average_of_unlike_rows(chances, n_each, delta):
    n_rows, pmf = n_each * len(chances), np.ones(1)
    for chance in chances:
        pmf = np.convolve(pmf, binom.pmf(np.arange(n_each + 1), n_each, chance))
    bounds = np.array([errbound.check(n_errors=k, n_rows=n_rows, delta=delta).error_upper for k in range(n_rows - 1)])
    assert pmf[: n_rows - 1][bounds < np.mean(chances)].sum() <= delta


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"delta": 0.3}, {"require": "recall>=0.6"}, {"group": "family"}], ids=str)
def test_any_other_bound_assumes_that_the_period_is_alike(options):
    rows = dated().with_columns(family=pl.col("day").to_physical() * 10 + pl.int_range(1000) % 5)
    assumes = by_time(rows if "group" in options else rows.drop("family"), models="tree", **options).certificate.assumes
    assert assumes[0].endswith("independent and alike")


@pytest.mark.slow
def test_drift_is_sought_in_the_judged_period_alone():
    def drift(changes_on):
        rows = dated(3000).with_columns(
            repaid=pl.when(pl.col("day") < changes_on).then("repaid").otherwise(pl.lit("no"))
        )
        return [each for each in by_time(rows.sort("repaid"), models="tree").warnings if "drifts" in each]

    assert not drift(date(2024, 6, 1)) + drift(date(2025, 1, 1))
    assert "along the rows of the judged period" in drift(date(2024, 10, 1))[0]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"max_error": 0.3}, {"require": "recall>=0.7", "positive": "yes"}], ids=str)
def test_a_model_that_has_broken_by_the_end_of_the_period_is_void(options):
    rows = dated(3000)
    broken = rows.with_columns(repaid=pl.when(pl.col("day") >= date(2024, 10, 19)).then(FLIPPED).otherwise("repaid"))
    (cause,) = by_time(broken, models="tree", **options).certificate.void_if
    assert 'The latest rows by "day" refute' in cause
    assert by_time(rows, models="tree", **options).certificate.void_if == ()
    assert by_time(broken, models="tree", assume="unordered", **options).certificate.claims


def test_rows_of_one_time_and_of_one_group_stay_on_one_side():
    rows = loans(1000).with_columns(day=pl.Series([2021] * 500 + [2022] * 280 + [2023] * 220))
    assert by_time(rows, models="tree").certificate.n_judged == 220
    # The first 50 families come back at the very end.
    rows = loans(1050).with_columns(day=pl.int_range(1050), family=pl.int_range(1050) % 1000)
    record = by_time(rows, "family", models="tree")
    assert (record.certificate.n_judged, record.split.time.judged_from, record.split.time.last) == (300, 700, 1049)


def test_the_profile_is_of_the_judged_period(tmp_path):
    def rows(seed):
        return dated(2000, seed=seed).with_columns(pl.col("age") + 20 * (pl.col("day") >= date(2024, 5, 20)))

    model = errbound.CertifiedClassifier("tree").fit(rows(0).drop("repaid"), rows(0)["repaid"], time="day")
    with warnings.catch_warnings(action="error"):
        model.predict(rows(1).filter(pl.col("day") >= date(2024, 5, 20)))
    with pytest.warns(errbound.GuaranteeWarning, match="moved"):
        model.predict(rows(1))
    by_values = errbound.CertifiedClassifier("tree").fit(
        rows(0).drop("repaid", "day"), rows(0)["repaid"], time=rows(0)["day"]
    )
    assert (by_values.certificate_, by_values.periods_) == (model.certificate_, model.periods_)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plain", "groups", "a band", "a floor and a ceiling by subgroup", "auc"])
def test_verify_redoes_the_split_in_any_saved_form(tmp_path, name):
    options = {"plain": {}, "groups": {"group": "family"}, **REQUESTS}[name]
    rows = with_sites(dated(2000)).with_columns(
        family=pl.col("day").to_physical() // 3 * 10 + pl.int_range(2000) % 9,
        repaid=pl.when(pl.int_range(2000) % 50 > 0).then("repaid"),
    )
    save_record(by_time(rows, models="scorecard", **options), tmp_path / "model.json")
    rows.write_csv(tmp_path / "rows.csv")
    for table in (rows, tmp_path / "rows.csv"):
        checks = errbound.verify(tmp_path / "model.json", table).checks
        assert [each.name for each in checks if not each.passed] == []
        assert "time" in [each.name for each in checks]
    assert not errbound.verify(tmp_path / "model.json", rows.with_columns(pl.col("day").reverse()))


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda saved: saved["split"]["time"].update(judged_from=0),
        lambda saved: saved["split"].update(hash="values-splitmix64/1"),
        lambda saved: saved["periods"][-1].update(n_errors=0),
        lambda saved: saved["certificate"]["assumes"].pop(1),
    ],
)
def test_verify_notices_a_changed_split(tmp_path, change):
    save_record(by_time(dated(), models="tree"), path := tmp_path / "model.json")
    change(saved := json.loads(path.read_text()))
    path.write_text(json.dumps({**saved, "checksum": checksum(saved)}))
    assert not errbound.verify(path, dated())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("day", "options", "message"),
    [
        (pl.when(pl.int_range(1000) > 2).then("day"), [], "no time for 3 labelled rows"),
        (pl.col("day").cast(pl.String).replace("2024-01-01", "soon"), [], 'such as "soon"'),
        (pl.col("day").dt.to_string("%B"), [], "needs dates or numbers"),
        (pl.col("day").dt.to_string("%m/01/%Y"), [], "--dates"),
        (pl.lit(2024), [], "the same time"),
        (pl.col("day"), ["--no-holdout"], "Give one"),
        (pl.col("day"), ["--by", "day"], "both --time and --by"),
        (pl.col("day"), ["--increasing", "day"], "--time"),
    ],
)
def test_times_that_give_no_split_are_refused(run, tmp_path, day, options, message):
    dated().with_columns(day=day).write_csv(tmp_path / "rows.csv")
    done = run("fit", tmp_path / "rows.csv", *FIT, *options)
    assert done.code == 2
    assert message in done.err


def test_late_rows_of_early_groups_teach_nothing(tmp_path):
    def fit(late_rows):
        rows = pl.concat([loans(1000), late_rows])
        rows = rows.with_columns(day=pl.int_range(1150), family=pl.int_range(1150) % 1000)
        return by_time(rows, "family", models="tree"), rows

    (first, rows), (second, _) = fit(loans(150, seed=1)), fit(loans(150, seed=2).with_columns(job=pl.lit("new")))
    assert (first.model, first.prior, first.schema) == (second.model, second.prior, second.schema)
    assert sum(each.n_rows for each in first.periods) == 1000
    save_record(first, tmp_path / "model.json")
    rows.write_csv(tmp_path / "rows.csv")
    assert errbound.verify(tmp_path / "model.json", tmp_path / "rows.csv").verified


@pytest.mark.slow
@pytest.mark.parametrize("group", [(), ("--group", "family")], ids=["rows", "groups"])
def test_the_judged_period_may_start_where_the_user_says(run, tmp_path, monkeypatch, group):
    monkeypatch.chdir(tmp_path)
    dated().with_columns(family=pl.col("day").dt.ordinal_day() // 2).write_csv("rows.csv")
    start = ("--from-time", "2024-02-19")
    fitted = run(
        "fit", "rows.csv", *FIT, *(group or ("--ignore", "family")), *start, "--out", "model.json", "--json"
    ).json
    assert fitted["n_judged"] == 510
    assert next(each["first"] for each in fitted["periods"] if each["is_judged"]) == "2024-02-19"
    assert run("verify", "model.json", "rows.csv").code == 0
    for given, message in (("2030-01-01", "as late as"), ("2020-01-01", "before"), ("soon", "must be a date")):
        assert message in run("fit", "rows.csv", *FIT, "--from-time", given).err
