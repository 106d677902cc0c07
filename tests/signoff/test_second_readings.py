"""No result rests on a guess about what a word means, and no page quotes a cell."""

import numpy as np
import polars as pl
import pytest

from errbound import InputError, check, compare


@pytest.mark.parametrize("forms", [("{:03}", "{}"), ("{:04}", "{:03}")])
def test_groups_that_differ_in_zeros_alone(forms):
    rows = {"truth": [0, 1] * 20, "pred": [0, 1] * 20, "group": [form.format(n) for form in forms for n in range(20)]}
    with pytest.raises(InputError, match="may be one group"):
        check(**rows, max_error=0.1)
    assert check(**rows, max_error=0.1, spelling="keep").n_groups == 40


@pytest.mark.parametrize("twins", [("late fee", "late_fee"), ("non-smoker", "nonsmoker")])
@pytest.mark.parametrize("n_named", [80, 120])
def test_twin_labels_that_hide_misses(twins, n_named):
    rows = {"truth": [twins[0]] * n_named + [twins[1]] * 100 + ["x"] * 200, "pred": [twins[0]] * n_named + ["x"] * 300}
    with pytest.raises(InputError, match="may be one class"):
        check(**rows, positive=twins[0], require="recall>=0.9")
    assert check(**rows, positive=twins[0], require="recall>=0.9", spelling="keep")
    assert check(**rows, require="recall[x]>=0.9")


@pytest.mark.parametrize("model", [{"pred": ["ok"] * 200}, {"score": np.linspace(0, 0.4, 200), "threshold": 0.5}])
def test_a_positive_class_that_no_row_has(model):
    with pytest.raises(InputError, match='No row has the label "fraud"'):
        check(truth=["ok"] * 200, **model, positive="fraud", require="fpr<=0.05")
    assert check(truth=["ok"] * 200, **model, positive="fraud", require="fpr<=0.05", spelling="keep")
    assert check(truth=["no"] * 200, pred=["no"] * 200, positive="yes", require="fpr<=0.05")


@pytest.mark.parametrize("wanted", [{"max_error": 0.05}, {}])
def test_case_that_decides(wanted):
    truth, pred = ["mW", "Pa", "kg"] * 100, ["MW", "Pa", "kg"] * 100
    with pytest.raises(InputError, match='"MW" and "mW" may be one label'):
        check(truth=truth, pred=pred, **wanted)
    assert [check(truth=truth, pred=pred, **wanted, spelling=each).n_errors for each in ("merge", "keep")] == [0, 100]
    with pytest.raises(InputError, match="--spelling"):
        compare(truth=truth, pred={"old": truth, "new": pred}, margin=wanted.get("max_error"))


def test_case_that_decides_no_verdict_gets_the_weaker_bound():
    rows = {"truth": ["cat", "dog"] * 200, "pred": ["Cat", "dog"] * 3 + ["cat", "dog"] * 197, "max_error": 0.05}
    assert check(**rows)
    assert check(**rows).error_upper == check(**rows, spelling="keep").error_upper
    assert check(truth=["cat", "dog"] * 50, pred=["CAT", "DOG"] * 50).n_errors == 0
    assert check(truth=["yes", "no"] * 50, pred=["Yes", "no"] * 50).n_errors == 0


def test_subgroups_that_differ_in_case_or_are_all_empty():
    rows = {"truth": [1] * 1020, "pred": [0] * 20 + [1] * 1000, "max_error": 0.05}
    with pytest.raises(InputError, match="one subgroup or two"):
        check(**rows, by=["us"] * 20 + ["US"] * 1000)
    with pytest.raises(InputError, match="no subgroups"):
        check(**rows, by=[None] * 1020)


def test_a_mark_that_decides_a_bound():
    with pytest.raises(InputError, match="--na missing"):
        check(truth=["a", "b", "None"] * 50, pred=["a", "a", "None"] * 50)


@pytest.mark.parametrize("mark", [".a", ".Z", "._", "#NULL!", "#WERT!", "#NV", "Err:502"])
def test_other_programs_marks_are_no_labels(mark):
    found = check(truth=["0", "1", mark] * 40, pred=["0", "0", mark] * 40)
    assert (found.n_errors, found.n_rows, found.n_unlabelled) == (40, 80, 40)
    with pytest.raises(InputError, match="--na missing"):
        check(truth=["a", "b", mark] * 40, pred=["a", "b", mark] * 40)


def test_training_rows_with_no_id_could_hide_a_leak():
    test = pl.DataFrame({"id": [1, 2], "y": [0, 1], "p": [0, 1]})
    with pytest.raises(InputError, match="no ID for 1 row of the training table"):
        check(test, truth="y", pred="p", id="id", train=pl.DataFrame({"id": [7, None]}))


@pytest.mark.parametrize(
    "flags",
    [
        "--errors 1 --rows 90 --seed 3",
        "--errors 1 --rows 90 --spelling keep",
        "--errors 1 --rows 90 --separator ;",
        "--errors 1 --rows 90 --assume independent",
    ],
)
def test_an_option_that_could_do_nothing_is_refused(run, flags):
    assert run("check", *flags.split()).code == 2


@pytest.mark.slow
@pytest.mark.parametrize("command", ["check", "compare", "join"])
def test_no_page_quotes_a_cell(run, tmp_path, command):
    rows = {
        "id": [f"zq-id-{n}" for n in range(300)],
        "y": ["a", "b"] * 150,
        "p": ["zq-stray", "zq-other"] + ["a", "b"] * 149,
        "q": ["a", "b", "zq-third"] * 100,
        "g": [f"zq-group-{n // 2}" for n in range(300)],
        "note": [f"zq-note {n}" for n in range(300)],
    }
    table, answers, page = tmp_path / "rows.csv", tmp_path / "answers.csv", tmp_path / "page.html"
    table.write_text("# zq-title\n" + pl.DataFrame(rows).write_csv())
    pl.DataFrame({"id": ["zq-spare", "ZQ-ID-1", *rows["id"][3:]], "p": [*rows["p"][:2], *rows["p"][3:]]}).write_csv(
        answers
    )
    flags = {
        "check": ["check", "--group", "g"],
        "compare": ["compare", "--pred", "q"],
        "join": ["check", "--predictions", answers, "--id", "id"],
    }[command]
    done = run(flags[0], table, "--truth", "y", "--pred", "p", *flags[1:], "--report", page)
    assert (done.code, "zq-title" in done.err, "zq-other" in done.err) == (0, True, True)
    assert "zq-" not in page.read_text().lower()
    assert "no true label" in page.read_text()
