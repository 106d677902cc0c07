"""Fitting to a number: that the intervals hold, what they look like, and every option that goes with them."""

import json

import numpy as np
import polars as pl
import pytest
from samples import homes
from scipy.stats import cauchy, norm, poisson
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks
from trials import DELTA, misses

import errbound
from errbound import CertifiedRegressor, InputError, Study
from errbound.storage.file import checksum

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

HOMES = homes()
X, Y = HOMES.drop("price", "street", "sold"), HOMES["price"]
FIT = ("--target", "price", "--ignore", "street", "--json")


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    HOMES.drop("sold").write_csv("homes.csv")


@pytest.mark.slow
@parametrize_with_checks([CertifiedRegressor()])
def test_scikit_learn_s_contract(estimator, check):
    check(estimator)


def split_conformal(errors):
    return np.sort(np.abs(errors))[int(np.ceil((len(errors) + 1) * 0.9)) - 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("noise", "is_sorted"),
    [(norm, False), (cauchy, False), (norm, True), (poisson(80, -80), False)],
    ids=["normal", "heavy tails", "sorted", "ties"],
)
def test_the_intervals_hold_where_plain_split_conformal_does_not(noise, is_sorted):
    levels = np.arange(5)[:, None]

    def share_inside(lower, upper):
        centres = 100 + 7 * levels[:, 0]
        return (noise.cdf(upper - centres) - noise.cdf(lower - centres - 1e-9)).mean()

    def trial(generator):
        x = generator.integers(5, size=500)
        y = 100 + 7 * x + noise.rvs(size=500, random_state=generator)
        order = np.argsort(y) if is_sorted else np.arange(500)
        model = CertifiedRegressor("linear", DELTA, 2, assume="independent").fit(x[order, None], y[order])
        assert model.certificate_.verdict == "pass"
        reach, centres = split_conformal((y - 100 - 7 * x)[:150]), 100 + 7 * levels[:, 0]
        return share_inside(*model.predict_interval(levels).T) < 0.9, share_inside(
            centres - reach, centres + reach
        ) < 0.9

    misses(trial)


@pytest.mark.slow
def test_they_hold_in_each_subgroup():
    def trial(generator):
        is_hard = generator.random(800) < 0.3
        y = generator.normal(size=800) * (1 + is_hard)
        model = CertifiedRegressor("linear", DELTA, 0).fit(generator.integers(3, size=(800, 1)), y, by=is_hard)
        (lower, upper), reach = model.predict_interval([[0]])[0], split_conformal(y[:240])
        is_false = model.certificate_.verdict == "pass" and norm.cdf(upper / 2) - norm.cdf(lower / 2) < 0.9
        return is_false, 2 * norm.cdf(reach / 2) - 1 < 0.9

    misses(trial, 60)


@pytest.mark.slow
def test_they_hold_for_the_average_new_group():
    def trial(generator):
        groups = np.repeat(np.arange(120), 8)
        y = 0.96 * generator.normal(size=120)[groups] + 0.28 * generator.normal(size=960)
        model = CertifiedRegressor("linear", DELTA, 0).fit(generator.integers(3, size=(960, 1)), y, groups)
        (lower, upper), reach = model.predict_interval([[0]])[0], split_conformal(y[:288])
        assert model.certificate_.verdict == "pass"
        return norm.cdf(upper) - norm.cdf(lower) < 0.9, 2 * norm.cdf(reach) - 1 < 0.9

    misses(trial, 80)


def test_an_estimator_that_learns_by_heart_gains_nothing():
    generator = np.random.default_rng(0)
    x, y = generator.normal(size=(2, 1000))
    model = CertifiedRegressor(KNeighborsRegressor(1)).fit(x[:, None], y)
    lower, upper = model.predict_interval(generator.normal(size=(5000, 1))).T
    assert (norm.cdf(upper) - norm.cdf(lower)).mean() > 0.9


def test_the_reach_is_the_least_that_the_order_statistic_allows():
    rows = homes(3333)
    certificate = CertifiedRegressor().fit(rows.select("area", "town"), rows["price"] + rows["area"] / 997).certificate_
    assert (certificate.n_judged, 80 <= certificate.n_errors <= 84) == (1000, True)


def test_prices_get_factors_and_narrow_intervals_where_they_are_low():
    model, later = CertifiedRegressor().fit(X, Y), homes(5000, 1)
    assert "Multiply it by one line" in model.model_.text
    assert model.model_.size <= 12
    point, (lower, upper) = model.predict(later), model.predict_interval(later).T
    assert ((lower <= point) & (point <= upper) & (lower % 1 == 0)).all()
    is_inside = (lower <= later["price"].to_numpy()) & (later["price"].to_numpy() <= upper)
    fifths = np.array_split(np.argsort(point), 5)
    assert min(is_inside[rows].mean() for rows in fifths) > 0.86
    assert 2 * (upper - lower)[fifths[0]].mean() < (upper - lower)[fifths[-1]].mean()


def test_counts_get_whole_ends_that_are_never_negative():
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 4, (1000, 1))
    ends = CertifiedRegressor().fit(x, generator.poisson(x[:, 0])).predict_interval(np.arange(-9.0, 9)[:, None])
    assert (ends.min(), (ends % 1).max(), np.diff(ends).min() >= 0) == (0, 0, True)


def test_a_tree_wins_where_columns_act_together():
    generator = np.random.default_rng(0)
    x = generator.integers(10, size=(1000, 2))
    model = CertifiedRegressor().fit(x, 20 * (x > 4).all(axis=1) + generator.normal(size=1000))
    assert (model.model_.family, model.model_.size) == ("tree", 2)
    assert model.explain([[9, 9]])[0].reasons[0].count(" > 4") == 2


@pytest.mark.parametrize("models", ["readable", "boosting"])
def test_a_direction_is_kept_against_the_rows(models):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 10, (800, 2))
    model = CertifiedRegressor(models, increasing="x0", decreasing="x1")
    model.fit(x, 3 * np.sin(x).sum(axis=1) + x[:, 0] - x[:, 1] + generator.normal(size=800))
    grid = model.predict(np.indices((60, 60)).reshape(2, -1).T / 4 - 2).reshape(60, 60)
    assert np.diff(grid, axis=0).min() >= 0 >= np.diff(grid, axis=1).max()
    assert grid.std() > 2


def test_a_code_gets_a_line_of_its_own():
    generator = np.random.default_rng(0)
    x = np.where(generator.random(1000) < 0.2, -9, generator.integers(50, size=1000))
    model = CertifiedRegressor("linear", special={"x0": [-9]}, increasing="x0")
    model.fit(x[:, None], np.where(x < 0, 200, x) + generator.normal(size=1000))
    assert "exactly -9" in model.model_.text
    assert model.predict([[-9], [10]]) == pytest.approx([200, 10], abs=0.5)


OPTIONS = {
    "plain": "",
    "a limit": "--side upper --require inside>=95% --by town",
    "a floor": "--side lower --models tree --max-size 5",
    "errors": "--cap 100000 --require mae<=40000 --require rmse<=50000 --increasing area",
    "a tolerance": "--tolerance 40% --require outside<=15%",
    "groups": "--group street --by town --cap 100000 --require inside>=80% --require mae<=90000",
    "boosting": "--models boosting",
}


@pytest.mark.slow
@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_it_is_explored_saved_verified_shown_and_checked(run, options):
    options = (*(FIT[:2] + FIT[4:] if "street" in options else FIT), *options.split())
    assert run("explore", "homes.csv", *options).json["chance"] > 0.8
    fitted = run("fit", "homes.csv", *options, "--out", "model.json").json
    verified = run("verify", "model.json", "homes.csv", "--json").json
    assert (fitted["verdict"], verified["claims"]) == ("pass", fitted["claims"]), verified["checks"]
    assert run("show", "model.json", "--json", "--report", "page.html").json["model"] == fitted["model"]
    assert "was fitted on" in run("check", "homes.csv", "--model", "model.json").err
    (later := homes(20_000, 1).drop("sold")).write_csv("later.csv")
    assert run("check", "later.csv", "--model", "model.json", "--json").json["verdict"] == "pass"
    later.with_columns(pl.col("price") * (0.5 if "lower" in options else 2)).write_csv("later.csv")
    assert run("check", "later.csv", "--model", "model.json", "--json").json["verdict"] == "fail"
    model, found = errbound.load("model.json"), run("predict", "model.json", "later.csv", "--json").json
    ends = dict(zip(("lower", "upper"), model.predict_interval(later).T.tolist(), strict=True))
    assert found["predictions"] == model.predict(later).tolist()
    assert all(found.get(name) == (own if np.isfinite(own[0]) else None) for name, own in ends.items())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "needs_table"), [("limit", False), ("counts", False), ("reach", True), ("side", False)]
)
def test_a_forged_file_is_found_out(run, tmp_path, part, needs_table):
    run("fit", "homes.csv", *FIT, "--out", "model.json")
    saved = json.loads((tmp_path / "model.json").read_text())
    if part == "limit":
        saved["certificate"]["claims"][0].update(limit=0.91, bound=0.91)
        saved["settings"]["asked"]["require"][0].update(limit=0.91)
    elif part == "counts":
        saved["walk"]["steps"][0]["rates"][0][0]["tallies"][-1][2] += 5
    else:
        saved["model"].update(above=saved["model"]["above"] * 0.8 if part == "reach" else None)
    (tmp_path / "model.json").write_text(json.dumps(saved | {"checksum": checksum(saved)}))
    assert (run("verify", "model.json").code, run("verify", "model.json", "homes.csv").code) == (
        4 * (not needs_table),
        4,
    )


@pytest.mark.parametrize("groups", [(), ("--group", "street")])
def test_by_time_the_latest_rows_set_the_reach(run, groups):
    HOMES.with_columns(pl.col("price") * (1 + 0.3 * (pl.col("sold") >= 2022))).write_csv("homes.csv")
    options = (*(FIT[:2] + FIT[4:] if groups else FIT), *groups, "--time", "sold", "--out", "model.json")
    fitted = run("fit", "homes.csv", *options).json
    assert sum(each["n_errors"] for each in fitted["periods"] if each["is_judged"]) == fitted["n_errors"]
    assert fitted["bands"][2]["upper"] > 1.5 * fitted["bands"][2]["prediction"]
    assert run("verify", "model.json", "homes.csv").code == 0


def test_too_few_rows_show_nothing_and_cost_no_run(run):
    HOMES.drop("sold")[:200].write_csv("homes.csv")
    done = run("fit", "homes.csv", *FIT, "--numeric", "--require", "inside>=99%")
    assert (done.code, done.json["run"], 400 < done.json["shortfall"]["n_rows"] < 2000) == (3, None, True)


def test_explore_tells_nothing_of_a_sealed_row():
    study = Study(X, Y, random_state=2**40)
    is_open, first = np.isin(np.arange(len(Y)), study.open_rows), study.explore(CertifiedRegressor())
    study._y = pl.Series("price", np.where(is_open, Y, Y * 3 + 1))
    second = study.explore(CertifiedRegressor(), X=X.with_columns(area=np.where(is_open, X["area"], 1)))
    assert (second.model, second.estimates, second.chance) == (first.model, first.estimates, first.chance)
    study._y = Y
    assert (
        study.fit(CertifiedRegressor()).model_.text.split("The interval")[0]
        == first.model.text.split("The interval")[0]
    )


def test_a_sorted_table_of_numbers_is_not_taken_for_the_one_that_was_split(run_again):
    rows = HOMES.drop("sold").with_columns(pl.col("price") + pl.int_range(pl.len()) / 7919)
    rows.write_csv("homes.csv")
    assert run_again("explore", "homes.csv", *FIT).code == 0
    rows.sort("area").write_csv("homes.csv")
    assert "have been seen before" in run_again("fit", "homes.csv", *FIT).err


def test_the_split_follows_from_the_numbers_themselves():
    seeds = {
        CertifiedRegressor(max_size=0).fit(X, np.random.default_rng(seed).random(len(X)))._record.split.derived_seed
        for seed in range(2)
    }
    assert len(seeds) == 2


def test_copies_and_unlike_blanks_void_it(run):
    pl.concat([HOMES.drop("sold")] * 2).write_csv("twice.csv")
    HOMES.drop("sold").with_columns(price=pl.when(pl.col("area") < 130).then("price")).write_csv("blanks.csv")
    assert [run("fit", name, *FIT).json["verdict"] for name in ("twice.csv", "blanks.csv")] == ["void"] * 2


@pytest.mark.slow
def test_money_and_marks_read_as_in_any_column(run):
    rows, is_blank = HOMES.drop("sold").cast({"age": int}), pl.int_range(pl.len()) % 50 == 0
    rows.with_columns(price=pl.when(~is_blank).then(pl.col("price") + 0.5)).write_csv("homes.csv")
    rows.with_columns(price=pl.when(is_blank).then(pl.lit("NA")).otherwise(pl.format("{},50 €", "price"))).write_csv(
        "eu.csv", separator=";"
    )
    options = ("--models", "linear")
    plain, written = (run("fit", name, *FIT, *options, "--out", "model.json").json for name in ("homes.csv", "eu.csv"))
    assert (written["n_rows"], written["model"]) == (len(rows) * 49 // 50, plain["model"])
    assert run("verify", "model.json", "eu.csv").code == 0


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["cheap", *Y[1:].cast(str)], {}, 'must hold numbers, but it has "cheap"'),
        ([np.inf, *Y[1:]], {}, "infinite"),
        (Y.cast(pl.Duration), {}, "holds durations"),
        ([7] * len(Y), {}, "only the number 7"),
        (Y, {"require": "mae<=5"}, "uncapped mae has no bound"),
        (Y, {"require": "recall>=0.5"}, "not about numbers"),
        (Y, {"require": "gap(inside)<=5%"}, "cannot aim at a gap"),
        (Y, {"side": "left"}, "upper or lower"),
        (Y, {"side": "upper", "tolerance": 3}, "Give one"),
        (Y - Y.mean(), {"tolerance": "10%"}, "always above 0"),
        (Y, {"models": "list"}, "no model family"),
        (Y, {"models": LogisticRegression()}, "is no regressor"),
        (Y, {"models": LinearRegression().fit([[0]], [0])}, "already fitted"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_refused(y, options, message):
    with pytest.raises(InputError, match=message):
        CertifiedRegressor(**options).fit(X, y)


def test_a_users_regressor_gets_intervals_and_a_certificate():
    numbers, later = X.select("area", "age").fill_null(20), homes(20_000, 1).fill_null(20)
    model = CertifiedRegressor(LinearRegression()).fit(numbers, Y)
    model.save_certificate("cert.json")
    assert errbound.verify("cert.json").claims == model.certificate_.claims
    (lower, upper), point = model.predict_interval(later).T, model.predict(later)
    assert point == pytest.approx(model.estimator_.predict(later.select("area", "age")), abs=1)
    assert errbound.check(
        later.select("price").with_columns(prediction=point, lower=lower, upper=upper), certificate="cert.json"
    )

    class Centred(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return (X["area"] - X["area"].mean()).to_numpy()

    with pytest.raises(InputError, match="different company"):
        CertifiedRegressor(Centred()).fit(numbers, Y)


def test_an_unreadable_cell_gets_no_number_and_a_moved_column_is_told(run):
    run("fit", "homes.csv", *FIT, "--out", "model.json")
    homes(500, 1).with_columns(pl.col("area") * 10).write_csv("later.csv")
    assert '"area" has moved' in run("predict", "model.json", "later.csv").err
    later = homes(500, 1).cast({"area": str})
    later.with_columns(later["area"].scatter(0, "large")).write_csv("later.csv")
    assert run("predict", "model.json", "later.csv", "--reasons", 2, "--out", "out.csv").code == 3
    found = pl.read_csv("out.csv")
    assert (found.columns[:3], found.row(0), found["reason_1"][1][-1]) == (
        ["prediction", "lower", "upper"],
        (None,) * 5,
        ")",
    )
    assert run("predict", "model.json", "homes.csv", "--out", "out.csv").code == 0


@pytest.mark.slow
def test_simulate_counts_false_claims():
    result = errbound.lab.coverage(
        HOMES.drop("street", "sold"), target="price", cap=1e5, require="mae<=6e4", delta=0.001, n_trials=4, n_jobs=1
    )
    assert (result.n_failures, result.n_not_shown, 0.9 < result.table[0].true_value < 1) == (0, 0, True)


def test_a_target_in_single_precision_is_inside_by_its_bits_too():
    generator = np.random.default_rng(0)
    x = generator.integers(10, 20, (6000, 1))
    y = ((x[:, 0] + generator.integers(-1, 2, 6000)) / 10).astype(np.float32)
    lower, upper = CertifiedRegressor().fit(x[:1000], y[:1000]).predict_interval(x[1000:]).T
    assert ((lower <= y[1000:]) & (y[1000:] <= upper)).mean() > 0.9


def test_a_tolerance_in_per_cent_is_said_to_be_of_the_truth(run):
    assert 'off by at most 50% of the true "price"' in run("fit", "homes.csv", *FIT[:-1], "--tolerance", "50%").out


@pytest.mark.parametrize("noise", [0, 2])
def test_rounded_targets_that_follow_from_few_values_are_no_copies(run, noise):
    generator = np.random.default_rng(0)
    for name in ("rows.csv", "later.csv"):
        x = generator.integers(300, size=1500)
        pl.DataFrame({"x": x, "y": 2 * x + generator.integers(-noise, noise + 1, 1500)}).write_csv(name)
    assert run("fit", "rows.csv", "--target", "y", "--numeric", "--out", "model.json").code == 0
    assert run("check", "later.csv", "--model", "model.json", "--json").json["verdict"] in ("pass", "not_shown")
    assert errbound.check(pl.read_csv("later.csv").with_columns(p=2 * pl.col("x")), truth="y", pred="p", numeric=True)


def test_a_few_wild_values_do_not_spoil_the_model():
    assert CertifiedRegressor().fit(X, Y.cast(float).scatter(range(6), 1e99)).estimates_["width"] < 150_000


def test_a_study_knows_rows_whose_target_has_changed_too(run_again):
    assert run_again("fit", "homes.csv", *FIT).code == 0
    HOMES.drop("sold").filter(pl.col("price") < 350_000).with_columns(pl.col("price").log()).write_csv("homes.csv")
    assert "have been seen before" in run_again("fit", "homes.csv", *FIT).err


def test_a_target_far_from_0_is_printed_as_a_sum():
    x = np.random.default_rng(0).uniform(0, 10, (2, 1000))
    assert "starts at 101325." in CertifiedRegressor().fit(x[:1].T, 101_325 + 1.2 * x[0] + x[1] / 100).model_.text


def test_odd_cells_together_give_no_vast_interval():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(2000, 6))
    y = np.exp(x.sum(axis=1) / 3 + generator.normal(size=2000) * np.exp(x[:, :3].sum(axis=1) / 2) / 20)
    model = CertifiedRegressor().fit(x, y)
    assert model.predict_interval([[9] * 6]).max() < 3 * model.predict_interval(x).max()
