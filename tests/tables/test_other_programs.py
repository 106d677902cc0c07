"""Marks, dates and times as other programs write them, and messages that name the true cause."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace as amend
from samples import loans

import errbound
from errbound.cli.output import with_flags
from errbound.readers.read import ReadOptions, read_table
from errbound.tables.schema import infer_column
from errbound.tables.table import Table

MOMENTS = [datetime(2022, 10, 16, 8, 44) + timedelta(days=day, minutes=37 * day) for day in range(40)]


def column_of(cells):
    table = Table(pl.DataFrame({"x": cells}))
    return infer_column(table, "x", "merge"), table


@pytest.mark.parametrize("mark", ["#NULL!", "#DIV/0!", "#WERT!", ".a", ".Z", "._", "Err:502"])
def test_marks_leave_a_column_its_kind(mark):
    column, table = column_of(["1.5", mark, mark, "7"] * 10)
    np.testing.assert_equal(column.values(table)[:4], [1.5, np.nan, np.nan, 7])
    assert column_of(["2024-03-01", mark] * 10)[0].kind == "date"
    assert column_of(["red", "blue", mark, "1"] * 10)[0].kind == "category"


def test_a_model_learns_around_marks(run, tmp_path):
    lines = [
        f"{'#NULL!' if i % 3 else f'{i % 40},5'};{'bad' if not i % 3 and i % 40 > 19 else 'good'}" for i in range(600)
    ]
    (path := tmp_path / "rows.csv").write_text("\n".join(["debt;y", *np.random.default_rng(0).permutation(lines)]))
    outcome = run("fit", path, "--target", "y", "--models", "tree", "--assume", "independent")
    assert "Observed   0 errors" in outcome.out
    assert 'counted as missing, such as "#NULL!"' in outcome.err


@pytest.mark.parametrize(
    "form",
    [
        *("%d%b%Y:%H:%M:%S", "%d%b%y:%H:%M", "%d/%b/%Y:%H:%M:%S +0000", "%Y:%m:%d %H:%M:%S", "%Y%m%dT%H%M%SZ"),
        *("%a %b %d %H:%M:%S %Y", "%Y-%m-%d-%H.%M.%S.%f", "%d-%b-%y %I.%M.%S.%f %p", "%d/%m/%Y %H.%M.%S"),
        "%d.%m.%Y %H.%M",
    ],
)
def test_further_forms_of_dates(form):
    column, table = column_of([each.strftime(form).upper() for each in MOMENTS])
    assert column.values(table).tolist() == [(each - datetime(1970, 1, 1)).total_seconds() for each in MOMENTS]
    # As a model that was saved before they were read, and was judged with them missing.
    assert np.isnan(amend(column, more_forms=False).values(table)).all()


@pytest.mark.parametrize("form", ["%H.%M.%S", "%H:%M", "%I:%M %p", "%I:%M:%S%p", "%Hh%M"])
def test_further_forms_of_times(form):
    column, table = column_of([each.strftime(form) for each in MOMENTS])
    assert column.values(table).tolist() == [3600 * each.hour + 60 * each.minute for each in MOMENTS]
    assert np.isnan(amend(column, more_forms=False).values(table)).all()


def test_what_only_looks_like_a_time_is_none():
    assert column_of([f"01.{month:02}.22" for month in range(1, 13)] + ["13.01.22"])[0].kind == "date"
    assert [column_of(cells)[0].kind for cells in (["1.2.10", "3.1.4"], ["18.05"], ["16:9"])] == [
        "category",
        "number",
        "category",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("role", ["--use", "--time"])
def test_such_dates_are_fitted_on_and_verified(run, tmp_path, role):
    days = np.random.default_rng(0).permutation(300)
    at = [(MOMENTS[0] + timedelta(days=int(day))).strftime("%d%b%Y:%H:%M:%S").upper() for day in days]
    is_high = days > 150 if role == "--use" else days % 7 > 3
    pl.DataFrame({"at": at, "x": days % 7, "y": is_high}).write_csv(path := tmp_path / "rows.csv")
    outcome = run(
        "fit", path, "--target", "y", "--models", "tree", role, "at", "--out", model := tmp_path / "m.json", "--json"
    )
    assert outcome.json["error_upper"] < 0.1
    assert run("verify", model, path).code == 0


def test_a_note_above_a_table_with_no_header(run, tmp_path):
    (path := tmp_path / "rows.test").write_text("|1x3 Cross validator\n" + "".join(f"{i}, a, b\n" for i in range(30)))
    table = read_table(path, ReadOptions(header=False))
    assert (table.n_rows, table.reading.title_lines) == (30, 1)
    # Among words, or if it is a number, the line may be a row that was cut short.
    for text in ("note\n" + "a, a, b\n" * 30, "7\n" + "1, a, b\n" * 30):
        path.write_text(text)
        assert "--title-lines" in run("check", path, "--no-header", "--truth", "column 2", "--pred", "column 3").err


@pytest.mark.parametrize(("ids", "is_named"), [(["aB", "Ab", "c"], True), (["aB", "aB", "c"], False)])
def test_ids_that_differ_only_in_case(run, tmp_path, ids, is_named):
    pl.DataFrame({"id": ids, "y": ["u", "v", "u"], "p": ["u", "v", "u"]}).write_csv(path := tmp_path / "rows.csv")
    outcome = run("check", path, "--predictions", path, "--id", "id", "--truth", "y", "--pred", "p")
    assert (outcome.code, "--spelling keep" in outcome.err) == (2, is_named)


@pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")
def test_no_column_of_the_models_is_offered_for_another():
    X = loans().select(home="age", income="income")
    model = errbound.CertifiedClassifier(models="tree").fit(X, X["home"] > 40)
    with pytest.raises(errbound.InputError, match=r'needs the column "home", which the table lacks\. Add it'):
        model.predict(X.drop("home"))
    with pytest.raises(errbound.InputError, match='Did you mean "homes"'):
        model.predict(X.rename({"home": "homes"}))


@pytest.mark.parametrize(
    "message", ['Cannot use "k=3 - n_rows": a power must be whole.', 'No column "max_error".', "The target must vary."]
)
def test_nouns_and_a_users_own_words_become_no_flags(message):
    assert with_flags(f"{message} power must be high.") == f"{message} --power must be high."


def test_python_is_told_which_argument_a_flag_is():
    with pytest.raises(errbound.InputError) as caught:
        errbound.check(truth=[0, 1], pred=[0, 1], id=[7, 7])
    assert caught.value.__notes__ == ["In Python, --group is group=."]


def test_a_feature_that_the_test_table_lacks_may_be_ignored(run, tmp_path):
    loans().write_csv(train := tmp_path / "train.csv")
    loans(seed=1).drop("job").write_csv(test := tmp_path / "test.csv")
    assert "leave it out with --ignore" in run("fit", train, "--test", test, "--target", "repaid").err


def test_a_stray_point_that_costs_an_error_is_named():
    result = errbound.check(
        truth=["good."] + ["good", "bad"] * 50, pred=["good"] + ["good", "bad"] * 50, spelling="merge"
    )
    assert (result.n_errors, sum("may be one class" in each for each in result.warnings)) == (1, 1)


def test_the_largest_scores_overflow_nothing():
    truth = np.random.default_rng(0).integers(2, size=200)
    result = errbound.check(truth=truth, score=(2 * truth - 1) * 1.7e308, abstain="review", max_error=0.1)
    assert (result.verdict, result.n_errors) == ("pass", 0)
