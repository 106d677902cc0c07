"""A void result gives no bound in any form, and only a pass is true."""

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier

import errbound
from errbound import InputError, check, compare

GENERATOR = np.random.default_rng(0)
ROWS = pl.DataFrame({"a": GENERATOR.random(600), "b": GENERATOR.random(600), "y": GENERATOR.integers(2, size=600)})


@pytest.mark.parametrize("wanted", [[], ["--max-error", "5%"]])
def test_a_memorised_test_set_gets_no_bound_and_no_page(run, tmp_path, wanted):
    ROWS.write_csv(train := tmp_path / "train.csv")
    ROWS[:300].with_columns(p="y", q="y").write_csv(test := tmp_path / "test.csv")
    line = ["check", test, "--truth", "y", "--pred", "p", "--pred", "q", "--train", train, *wanted]
    text, found = run(*line, "--explain", "--report", tmp_path / "page.html"), run(*line, "--json").json
    assert (text.code, text.out.startswith("VOID"), "%" in text.out) == (3, True, False)
    assert ((tmp_path / "page.html").exists(), "No page was written" in text.err) == (False, True)
    assert "--assume independent" in found["void_if"][0]
    for each in (found, *found["candidates"]):
        assert (each["verdict"], each["error_upper"], each["claims"], each["threshold"]) == ("void", None, [], None)


def test_in_python_it_is_returned_and_is_false_and_has_no_plot():
    copied = pl.concat([ROWS] * 3).sample(fraction=1, shuffle=True, seed=0)
    X, y = copied.drop("y").to_numpy(), copied["y"]
    old, new = (DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y) for depth in (1, None))
    checked, compared = check(X, truth=y, pred=new, max_error=0.05), compare(X, truth=y, pred=[old, new])
    assert (compared.difference_lower, compared.difference_upper, compared.better) == (None, None, None)
    for result in (checked, compared):
        assert (result.verdict, bool(result)) == ("void", False)
        with pytest.raises(InputError, match="void"):
            errbound.plot(result, Figure().add_subplot())


def test_only_a_pass_is_true():
    assert [bool(check(n_errors=n, n_rows=500, max_error=0.05)) for n in (0, 25, 400)] == [True, False, False]
    models = {"old": [0, 1] * 25, "new": [1] * 50}
    assert compare(truth=[1] * 50, pred=models, margin=0.01)
    assert list(map(bool, check(truth=[1] * 50, pred={"a": [1] * 50, "b": [1, 0] * 25}, max_error=0.2).candidates)) == [
        True,
        False,
    ]
    for result in (check(n_errors=0, n_rows=500), compare(truth=[1] * 50, pred=models)):
        with pytest.raises(InputError, match="neither true nor false"):
            bool(result)
