"""A blank, a mark for "missing", a formula with no result or an unknown label helps neither a pass nor a refutation."""

import re
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from errbound import CertifiedClassifier, GuaranteeWarning, InputError, check, compare
from errbound.estimators import StumpClassifier

GOOD = "0\n" * 300


@pytest.mark.parametrize(
    "content",
    [
        "loss\n" + GOOD + '""\n' * 50 + GOOD,
        "loss\n" + GOOD + "\n" * 50 + GOOD,
        "loss\n" + GOOD + "\n" * 50,
        "loss,note\n0,late\n" + "0,\n" * 300 + ",\n" * 50,
        "loss,note\n" + "0,ok\n,\n" * 50,
        "loss,other\n" + "".join(f"0,0.{place}1\n,\n" for place in range(50)),
    ],
    ids=["quoted", "bare", "at the end", "beside empty cells", "beside notes", "beside other scores"],
)
def test_blank_rows_that_may_be_missing_losses_are_refused(run, tmp_path, content):
    (path := tmp_path / "losses.csv").write_text(content)
    outcome = run("check", path, "--loss", "loss", "--max-error", "5%")
    assert (outcome.code, "50 rows with every cell empty" in outcome.err) == (2, True)
    with pytest.raises(InputError, match="Write NA"):
        check(path, loss="loss")


def test_blank_rows_that_cannot_be_rows_are_left_out(tmp_path):
    (path := tmp_path / "losses.csv").write_text("id,loss\na,0\n,\nb,\nc,0.5\n")
    assert (check(path, loss="loss").n_rows, check(path, loss="loss").n_missing) == (3, 1)
    path.write_text("loss\n-\n0\nNA\n0.5\n\n")
    assert (check(path, loss="loss").n_rows, check(path, loss="loss").n_missing) == (4, 2)


def workbook(path, formula_in, *, margin=0, result=0, calculation="auto", edit=lambda xml: xml):
    names = ["x", "truth", "pred", "loss"]
    with xlsxwriter.Workbook(path) as book:
        book.set_calc_mode(calculation)
        sheet = book.add_worksheet()
        sheet.write_row(0, margin, names)
        for row in range(1, 101):
            sheet.write_row(row, margin, [row % 7, row % 2, row % 2, 0.25])
            if formula_in is not None:
                sheet.write_formula(row, margin + names.index(formula_in), "=ROW()/ROW()", None, result)
    with zipfile.ZipFile(path) as archive:
        parts = {name: edit(archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def as_calculated(xml):
    return xml.replace(b' fullCalcOnLoad="1"', b"")


USES = {
    "loss": [["check", "--loss", "loss"], ["fit", "--target", "truth", "--models", "tree"]],
    "truth": [["check", "--truth", "truth", "--pred", "pred"], ["fit", "--target", "truth", "--models", "tree"]],
    "pred": [["compare", "--truth", "truth", "--pred", "x", "--pred", "pred"]],
    "x": [["check", "--loss", "loss", "--by", "x"], ["check", "--loss", "loss", "--group", "x"]],
}


@pytest.mark.slow
@pytest.mark.parametrize("column", USES)
@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"margin": 3},
        {"calculation": "manual"},
        {"edit": lambda xml: as_calculated(xml).replace(b"</f><v>0</v>", b"</f><v/>")},
    ],
    ids=["pandas", "with a margin", "manual calculation", "no result at all"],
)
def test_a_formula_with_no_real_result_is_refused_where_it_is_used(run, tmp_path, column, saved):
    path = workbook(tmp_path / "book.xlsx", column, **saved)
    for command, *options in USES[column]:
        outcome = run(command, path, *options)
        assert (outcome.code, re.search(f'"{column}" .* recalculate and save', outcome.err) is not None) == (2, True)
    unused = ["--truth", "truth", "--pred", "pred"] if column in ("loss", "x") else ["--loss", "loss"]
    assert run("check", path, *unused).code == 0


@pytest.mark.slow
def test_every_other_command_refuses_such_a_formula_too(run, tmp_path):
    clean, stale = workbook(tmp_path / "clean.xlsx", None), workbook(tmp_path / "stale.xlsx", "pred")
    run("fit", clean, "--target", "truth", "--models", "tree", "--out", model := tmp_path / "model.json")
    for line in (
        ["predict", model, stale],
        ["verify", model, stale],
        ["capacity", "halfspaces", "--points", stale],
        ["simulate", "coverage", stale, "--target", "truth"],
        ["check", clean, "--loss", "loss", "--train", stale],
    ):
        assert "never calculated" in run(*line).err
    assert run("fit", stale, "--target", "truth", "--ignore", "pred", "--models", "tree").code == 0


def test_a_calculated_formula_is_read(tmp_path):
    assert (
        check(workbook(tmp_path / "book.xlsx", "loss", result=1, edit=as_calculated), loss="loss").observed_error == 1
    )


def test_an_array_formula_fills_all_its_cells_and_a_total_does_no_harm(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["name", "a", "b", "c", "site"])
        for row in range(1, 21):
            sheet.write_row(row, 0, [f"n{row}", None, None, 0.5, "east"])
        sheet.write_array_formula("B2:C21", "{=D2:D21*{1,1}}")
        sheet.write_row(21, 0, ["Total", None, None, "=SUM(D2:D21)"])
    assert check(path, loss="c").n_rows == 20
    with pytest.raises(InputError, match="never calculated"):
        check(path, loss="b")


def with_marks(mark):
    return {"truth": ["yes", "no"] * 70 + [mark] * 60, "pred": ["no", "yes"] * 5 + ["yes", "no"] * 65 + [mark] * 60}


@pytest.mark.slow
@pytest.mark.parametrize("mark", ["NA", "n/a", "?", "NULL", "nan", "#N/A", "#DIV/0!", "\\N", "None", "-"])
def test_a_mark_among_labels_that_are_words_never_decides_unasked(run, tmp_path, mark):
    pl.DataFrame(with_marks(mark)).write_csv(path := tmp_path / "results.csv")
    line = ["check", path, "--truth", "truth", "--pred", "pred", "--max-error", "10%"]
    assert (run(*line).code, "--na missing" in run(*line).err) == (2, True)
    left_out, kept = (run(*line, "--na", meaning, "--json").json for meaning in ("missing", "class"))
    assert [left_out[key] for key in ("verdict", "n_errors", "n_rows", "n_unlabelled")] == ["not_shown", 10, 140, 60]
    assert (kept["verdict"], kept["n_rows"], "taken as a class" in str(kept["warnings"])) == ("pass", 200, False)


@pytest.mark.parametrize("container", [list, lambda cells: pl.Series(cells, dtype=pl.Categorical)])
def test_fit_and_compare_ask_too(container):
    truth, pred = (container(cells) for cells in with_marks("NA").values())
    X = np.random.default_rng(0).random((200, 1))
    with pytest.raises(InputError, match="na='missing'"):
        compare(truth=truth, pred={"a": pred, "b": truth})
    with pytest.raises(InputError, match="na='missing'"):
        CertifiedClassifier("tree").fit(X, truth)
    with pytest.warns(GuaranteeWarning):
        models = [CertifiedClassifier("tree", na=na).fit(X, truth) for na in ("missing", "class")]
    assert [(each.certificate_.n_rows, len(each.classes_)) for each in models] == [(140, 2), (200, 3)]


def test_a_bound_from_training_errors_is_void_with_a_mark():
    X = np.random.default_rng(0).random((200, 1))
    with pytest.warns(GuaranteeWarning, match='void. "nan" in y usually means'):
        StumpClassifier().fit(X, np.where(X[:, 0] > 0.5, "yes", "nan"))


def test_words_that_are_often_classes_stay_so_where_they_decide_nothing():
    grades = ["none", "mild", "severe"] * 100
    assert check(truth=grades, pred=grades, max_error=0.1).n_rows == 300
    assert check(truth=grades, pred=grades, require="recall[none]>=0.9").verdict == "pass"
    assert check(truth=["+", "-"] * 20, pred=["+", "-"] * 20, max_error=0.1).warnings == ()


@pytest.mark.parametrize("role", ["group", "id"])
@pytest.mark.parametrize("mark", ["NA", "None", "-"])
def test_a_mark_is_no_group_and_no_id(role, mark):
    names = [mark, *map(str, range(1, 40))]
    with pytest.raises(InputError, match="--na class"):
        check(loss=[0.0] * 40, **{role: names})
    assert check(loss=[0.0] * 40, **{role: names}, na="class").n_rows == 40
    with pytest.raises(InputError, match="no group"):
        CertifiedClassifier("tree").fit(np.zeros((40, 1)), [0, 1] * 20, groups=names)


def test_a_class_that_the_sample_lacks_refutes_nothing():
    truth = np.array(["cat", "dog"] * 250)
    pred = np.where(np.arange(500) % 6 == 1, "fox", truth)
    for requirement in ("precision[cat]>=0.9", "specificity[cat]>=0.9"):
        result = check(truth=truth, pred=pred, require=requirement)
        assert (result.verdict, result.next_test.outcome) == ("not_shown", None)


def test_missing_losses_stop_a_pass_and_refute_nothing(run, tmp_path):
    pl.DataFrame({"id": range(1000), "loss": [0.0] * 9 + [None] + [0.0, None] * 495}).write_csv(tmp_path / "a.csv")
    outcome = run("check", tmp_path / "a.csv", "--loss", "loss", "--max-error", "5%")
    assert (outcome.code, "missing or unknown" in " ".join(outcome.out.split())) == (3, True)
    assert check(loss=[1.0, None] * 100, max_error=0.05).verdict == "fail"


OPTIONS = [{}, {"anytime": True}, {"prevalence": 0.2}, {"by": np.arange(120) % 3}, {"group": np.arange(120) // 2}]
ROWS = st.tuples(st.integers(0, 10**6), st.floats(0, 0.8), st.floats(0.02, 0.4), st.sampled_from([None, "?", "dunno"]))


def with_doubts(generator, truth, error, doubt, stand_in):
    """Predictions, and the same with some of them lost."""
    pred = np.where(generator.random(120) < error, 1 - truth, truth).astype(str).astype(object)
    return pred, np.where(generator.random(120) < doubt, stand_in, pred)


@pytest.mark.slow
@settings(max_examples=60)
@given(
    ROWS,
    st.sampled_from(["accuracy", "recall", "specificity", "precision", "npv", "balanced_accuracy"]),
    st.sampled_from([0.3, 0.5, 0.7, 0.9]),
    st.sampled_from(OPTIONS),
)
def test_losing_predictions_only_ever_moves_a_verdict_to_not_shown(rows, metric, limit, options):
    generator, truth = np.random.default_rng(rows[0]), np.arange(120) % 2
    metric = "recall" if "group" in options and metric in ("precision", "npv") else metric
    whole, holed = (
        check(truth=truth, pred=pred, require=f"{metric}>={limit}", **options)
        for pred in with_doubts(generator, truth, *rows[1:])
    )
    for before, after in zip(whole.claims, holed.claims, strict=True):
        assert after.verdict in (before.verdict, "not_shown")
        assert after.bound <= before.bound


@pytest.mark.slow
@settings(max_examples=40)
@given(ROWS, st.sampled_from([None, np.arange(120) // 2]))
def test_losing_predictions_only_ever_widens_a_comparison(rows, group):
    generator, truth = np.random.default_rng(rows[0]), np.arange(120) % 2
    old, new = with_doubts(generator, truth, *rows[1:]), with_doubts(generator, truth, 0.2, *rows[2:])
    whole, holed = (compare(truth=truth, pred={"old": a, "new": b}, group=group) for a, b in zip(old, new, strict=True))
    assert holed.difference_lower <= whole.difference_lower <= whole.difference_upper <= holed.difference_upper


def test_a_rival_s_missing_predictions_win_nothing():
    result = compare(truth=[1] * 500, pred={"old": [1] * 400 + [None] * 100, "new": [1] * 490 + [0] * 10}, margin=0)
    assert (result.better, result.verdict, result.n_errors) == (None, "not_shown", (100, 10))


def test_among_free_answers_a_wrong_one_is_surely_wrong_but_is_no_other_class():
    answers = np.r_[np.arange(100), np.zeros(100, dtype=int)]
    guesses = np.where(np.arange(200) % 2 * (answers > 0), answers + 1000, answers)
    assert check(truth=answers, pred=guesses, max_error=0.1).verdict == "fail"
    assert compare(truth=answers, pred={"old": guesses, "new": answers}).better == "new"
    assert check(truth=answers, pred=guesses, require="precision[0]>=0.9").verdict == "not_shown"


def test_one_mistyped_label_does_not_make_doubtful_predictions_sure():
    truth, pred = ["cat", "dog"] * 50 + ["cat"] * 40 + ["dgo"], ["cat", "dog"] * 50 + ["TIMEOUT"] * 40 + ["dog"]
    assert check(truth=truth, pred=pred, max_error=0.1).verdict == "not_shown"


def test_a_sheet_of_losses_alone_may_hide_its_last_blanks(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["loss", *[0] * 100, *[None] * 100])
    with pytest.raises(InputError, match="ends at its last filled row"):
        check(path, loss="loss")
