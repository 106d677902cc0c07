"""Signing off predicted numbers and intervals: tolerances, other people's ends, and capped mean errors."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from trials import DELTA, misses

from errbound import InputError, check, compare, verify


def results(n_rows=2000, seed=0):
    generator = np.random.default_rng(seed)
    point = generator.uniform(50, 150, n_rows)
    truth = point + generator.normal(0, 5, n_rows)
    others = {"old": point + generator.normal(0, 5, n_rows), "region": generator.choice(["north", "south"], n_rows)}
    return pl.DataFrame({"y": truth, "p": point, "lo": point - 10, "hi": point + 10, **others})


def of_errors(errors, counts=1, **options):
    errors = np.random.default_rng(0).permutation(np.repeat(np.array(errors, float), counts))
    return check(truth=errors, pred=0 * errors, numeric=True, **options)


@pytest.mark.parametrize(
    ("n_rows", "share", "delta", "allowed"),
    [(28, 0.9, 0.05, None), (29, 0.9, 0.05, 0), (100, 0.9, 0.05, 4), (1000, 0.9, 0.05, 84), (1000, 0.9, 0.0125, 78),
     (500, 0.95, 0.05, 16), (299, 0.99, 0.05, 0)],
)  # fmt: skip
def test_the_least_tolerance_is_an_order_statistic(n_rows, share, delta, allowed):
    result = of_errors(range(n_rows), require=f"inside>={share}", delta=delta)
    assert result.verdict == ("not_shown" if allowed is None else "pass")
    assert result.tolerance == (None if allowed is None else str(n_rows - 1 - allowed))


def test_ties_are_all_inside_or_all_outside():
    assert of_errors([1, 2, 3, 4, 7], [50, 30, 14, 3, 3]).tolerance == "4"


@pytest.mark.parametrize(
    ("truth", "pred", "tolerance", "is_within"),
    [(1.0, 1.1, 0.1, True), (1.0, 1.1000001, 0.1, False), (100, 110, "10%", True), (110, 99, "10%", True),
     (100, 111, "10%", False), (-100, -110, "10%", True), (0, 0, "10%", True), (0, 1e-9, "10%", False)],
)  # fmt: skip
def test_a_tolerance_is_met_as_the_numbers_are_written(truth, pred, tolerance, is_within):
    assert check(truth=[truth] * 3, pred=[pred] * 3, tolerance=tolerance).n_errors == 3 * (not is_within)


def test_the_share_inside_has_the_binomial_bound():
    assert of_errors([0, 9], [372, 28], tolerance=1).claims[0].bound == pytest.approx(0.905284, abs=2e-6)


@pytest.mark.parametrize(
    ("require", "cap", "bound"), [("mae<=19", 20, 2.632886), ("mae<=99", 1000, 31.512194), ("rmse<=19", 20, 5.140949)]
)
def test_capped_means(require, cap, bound):
    (claim,) = of_errors([0, 1, 2, 5, 10, 40], [30, 35, 20, 10, 4, 1], cap=cap, require=require).claims
    assert bound - 1e-6 <= claim.bound <= bound * 1.001


def test_a_generous_cap_costs_even_with_no_error():
    assert of_errors([0], 100, cap=1000).claims[0].bound == pytest.approx(29.51305, rel=1e-4)


def test_the_average_group():
    rows = [
        (group, float(at < n_outside))
        for group, n_outside in enumerate([0] * 48 + [1] * 10 + [2] * 2)
        for at in range(4)
    ]
    rows = pl.DataFrame(rows, ["g", "y"], orient="row").with_columns(p=0.0).sample(fraction=1, shuffle=True, seed=0)
    result = check(rows, truth="y", pred="p", group="g", tolerance=0.5)
    assert result.claims[0].bound == pytest.approx(1 - 0.11332, abs=2e-4)


@pytest.mark.slow
def test_the_tolerance_holds_where_plain_conformal_prediction_does_not():
    def trial(generator):
        errors = np.abs(generator.normal(size=300))
        tolerances = float(of_errors(errors, delta=DELTA).tolerance), np.sort(errors)[int(np.ceil(301 * 0.9)) - 1]
        return [2 * norm.cdf(each) - 1 < 0.9 for each in tolerances]

    misses(trial)


def test_a_blank_or_crossed_interval_is_a_miss_but_refutes_nothing():
    rows = results().with_columns(
        lo=pl.when(pl.int_range(2000) % 4 > 0).then(pl.col("lo") + 99 * (pl.int_range(2000) % 4 == 1))
    )
    result = check(rows, truth="y", lower="lo", upper="hi", require="inside>=90%")
    assert (result.verdict, result.n_missing) == ("not_shown", 1000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--numeric"),
        ({"numeric": True, "require": "mae<=5"}, "uncapped mae has no bound"),
        ({"numeric": True, "require": "recall>=0.5"}, "not about numbers"),
        ({"cap": 5, "require": "mae<=6"}, "under the --cap"),
        ({"tolerance": "a lot"}, "a number or a percentage"),
        ({"tolerance": 1, "lower": "lo"}, "Give one"),
        ({"numeric": True, "truth": "region"}, "must hold numbers"),
        ({"numeric": True, "truth": [np.inf] * 2000}, "infinite"),
    ],
)
def test_what_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        check(results(), **{"truth": "y", "pred": "p"} | options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"pred": "p", "numeric": True, "by": "region"},
        {"pred": ["p", "old"], "tolerance": "15%", "require": "inside>=90%"},
        {"lower": "lo", "upper": "hi", "by": "region", "require": ["inside>=90%", "gap(inside)<=10%"]},
        {"pred": "p", "cap": 30, "require": ["mae<=5", "rmse<=7"]},
    ],
    ids=str,
)
def test_a_certificate_is_verified_and_tested_again(tmp_path, options):
    first = check(results(), truth="y", **options, out=(path := tmp_path / "cert.json"))
    assert verify(path, results()).claims == first.claims
    assert check(results(20_000, 1), certificate=path).verdict == "pass"
    assert check(results(20_000, 1).with_columns(pl.col("y") + 15), certificate=path).verdict == "fail"


@pytest.mark.parametrize("options", [{"cap": 30}, {"tolerance": 5}], ids=str)
def test_compare_finds_the_closer_model(options):
    assert compare(results(), truth="y", pred=["old", "p"], **options).better == "p"


def test_money_reads_as_in_any_column(run, tmp_path):
    rows = results(300).select(pl.col("y", "p").round(2))
    rows.write_csv(tmp_path / "plain.csv")
    rows.select(pl.all().cast(str).str.replace(".", ",", literal=True) + " €").write_csv(
        tmp_path / "eu.csv", separator=";"
    )
    first, second = (
        run("check", tmp_path / name, "--truth", "y", "--pred", "p", "--numeric", "--json").json
        for name in ("plain.csv", "eu.csv")
    )
    assert first["tolerance"] == second["tolerance"] is not None


@pytest.mark.parametrize(
    ("n_rows", "n_copies", "columns"), [(200, 5, ["y", "p"]), (45, 20, ["y", "p", "old", "region"])]
)
def test_copies_void_it(n_rows, n_copies, columns):
    rows = pl.concat([results(n_rows)] * n_copies).select(columns).sample(fraction=1, shuffle=True, seed=0)
    assert check(rows, truth="y", pred="p", numeric=True).verdict == "void"
    assert check(rows.with_row_index("id"), truth="y", pred="p", id="id", numeric=True).verdict == "void"


def test_training_rows_are_known_whatever_became_of_their_target():
    rows = results().drop("lo", "hi")
    train = rows.drop("p").with_columns(pl.col("y").log())
    assert check(rows, truth="y", pred="p", numeric=True, train=train).verdict == "void"


def test_infinite_intervals_are_told_of():
    result = check(results().with_columns(lo=-np.inf), truth="y", lower="lo", upper="hi")
    assert any("infinite" in each for each in result.warnings)


def test_a_margin_on_a_mean_error_is_no_percentage(run, tmp_path):
    results().write_csv(tmp_path / "rows.csv")
    options = "--truth y --pred p --pred old --cap 9 --margin 5%"
    assert "no percentage" in run("compare", tmp_path / "rows.csv", *options.split()).err
