"""What a page tells a reader who has not seen the manual, and how it looks on a phone."""

import math
import re
from html import unescape

import numpy as np
import polars as pl
import pytest
from browser import MEASURER, found_by, needs_browser
from samples import fitted, homes, loans, with_sites
from sklearn.linear_model import LogisticRegression

import errbound
from errbound.report.plain_terms import Terms, without_advice
from errbound.report.review import review_of
from errbound.report.terminal import as_text
from errbound.report.view import view_of
from errbound.report.worked_row import worked_row
from errbound.storage.file import load_record

FIT, CHECK = "fit rows.csv --target repaid", "check rows.csv --truth repaid"
NOT_SHOWN = {
    "a fit that is not shown": f"{FIT} --models tree --max-error 1% --anyway",
    "scores that are not shown": f"{CHECK} --score score --positive yes --require recall>=0.99 --require "
    "precision>=0.9",
}
PAGES = {
    **{family: f"{FIT} --models {family} --ignore score --ignore old" for family in ("tree", "list", "scorecard")},
    "a request by subgroup": f"{FIT} --models linear --positive yes --require recall>=0.6 --by site --ignore score",
    "a band": f"{FIT} --models scorecard --abstain review --max-error 12%",
    "a number": "fit homes.csv --target price --numeric --ignore street",
    "a tree for a number": "fit homes.csv --target price --numeric --models tree --ignore street",
    "a check": f"{CHECK} --pred old --by site --max-error 40%",
    "a gap": f"{CHECK} --pred old --positive yes --by site --require gap(recall)<=30%",
    "scores": f"{CHECK} --score score --positive yes --require recall>=0.7",
    "a tolerance": "check homes.csv --truth price --pred guess --tolerance 60% --require inside>=50%",
    "a comparison": "compare rows.csv --truth repaid --pred old --pred new --by site",
    **NOT_SHOWN,
}


def printed(result):
    return as_text(view_of(result))


@pytest.fixture
def page_of(run, tmp_path, monkeypatch):
    """Give the text of a command's page, less its style, its pictures and the command itself."""
    monkeypatch.chdir(tmp_path)
    rows, noise = with_sites(loans(1500)), np.random.default_rng(1).normal(size=(3, 1500))
    is_yes = (rows["repaid"] == "yes").to_numpy()
    old, new = (np.where(is_yes + each > 0.5, "yes", "no") for each in (0.7 * noise[1], 0.4 * noise[2]))
    rows = rows.with_columns(score=is_yes + noise[0] / 2, old=pl.Series(old))
    houses = homes(1500)

    def write(command):
        is_fit = command.startswith("fit")
        rows.with_columns(**{} if is_fit else {"new": pl.Series(new)}).write_csv("rows.csv")
        houses.with_columns(**{} if is_fit else {"guess": 1700 * pl.col("area")}).write_csv("homes.csv")
        outcome = run(*command.split(), "--report", "page.html")
        assert outcome.code == (3 if command in NOT_SHOWN.values() else 0), outcome.err
        body = re.sub(r"<(style|code|title)>.*?</\1>", "", (tmp_path / "page.html").read_text(), flags=re.DOTALL)
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())

    return write


@pytest.mark.slow
@needs_browser
@pytest.mark.parametrize("name", PAGES)
def test_every_page_fits_a_phone_and_a_desktop_and_gives_no_advice(page_of, tmp_path, name):
    assert not re.findall(r"\s--[a-z].{20}", page_of(PAGES[name]))
    found = found_by(MEASURER, tmp_path)
    assert (found["faults"], found["numbers"] > 30) == ([], True)
    # The phone's plot is drawn at about its own width, so its legend is not shrunk.
    assert name == "a fit that is not shown" or found["plots"][0] < 420 < found["plots"][1]


@pytest.mark.slow
def test_it_opens_with_plain_sentences_then_the_rule_and_ends_with_the_workings(page_of):
    text = page_of(PAGES["a request by subgroup"] + " --assume independent")
    parts = [
        'This model predicts "repaid"',
        'Of future "yes" rows, this model flags at least 60%',
        "at most 5% of samples would lead to a guarantee that is false",
        "The rows are independent, and like the future ones.",
        "The author also declared these: Repeats and copies among the rows are natural.",
        "This was the first attempt on these rows",
        "Predict yes if the total is at least",
        "A made-up row",
        '"site", which names the subgroups',
        "Recall: of the rows",
        "Delta: the chance",
        "The workings",
        "BinInv",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert "weight" not in text.partition("The workings")[2].partition("Candidates")[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", NOT_SHOWN)
def test_a_page_with_no_guarantee_is_no_certificate_and_has_no_workings(page_of, name):
    text = page_of(NOT_SHOWN[name])
    assert "Nothing is guaranteed" in text
    assert not re.findall("certificate|workings|BinInv|holds only if|What is guaranteed", text, re.IGNORECASE)


def test_a_term_is_explained_once_and_never_for_a_users_word():
    terms = Terms()
    assert terms.new_in('a column "recall"') == []
    assert [name for name, _ in terms.new_in([("Recall", "and precision")])] == ["Recall", "Precision"]
    assert terms.new_in("recall") == []


def promised(result):
    return " ".join(review_of(result, view_of(result)).promises)


def test_a_gap_under_abstention_is_promised_only_of_decided_rows():
    truth, sex = ["bad", "good"] * 500, ["f"] * 500 + ["m"] * 500
    pred = ["review"] * 300 + truth[300:]
    asked = {"positive": "bad", "abstain": "review", "by": sex, "require": "gap(recall)<=0.15"}
    assert promised(errbound.check(truth=truth, pred=pred, **asked)).startswith("On future decided rows, this model's")


def test_grades_between_right_and_wrong_are_promised_as_a_mean():
    grades = np.linspace(0.85, 0.99, 300)
    assert "mean loss is at most" in promised(errbound.check(correct=grades))
    assert "mean grade is at least" in promised(errbound.check(correct=grades, require="accuracy>=0.8"))
    assert "of future rows wrong" in promised(errbound.check(correct=grades > 0.86))


def test_one_end_is_promised_as_a_limit():
    truth = np.arange(300.0)
    result = errbound.check(truth=truth, upper=truth + 1, require="inside>=0.9")
    assert "at or under this model's upper limit" in promised(result)
    assert "at or over this model's lower limit" in promised(
        errbound.check(truth=truth, lower=truth - 1, require="inside>=0.9")
    )


@pytest.mark.slow
def test_the_authors_own_estimator_is_not_called_ours_or_a_constant():
    rows = loans(300)
    model = errbound.CertifiedClassifier(LogisticRegression()).fit(rows[["age"]], rows["repaid"])
    assert review_of(model._record, view_of(model._record)).purpose.endswith("cannot show how it works.")


@pytest.mark.slow
def test_the_page_of_a_retest_has_its_warnings_and_none_of_the_cells_that_they_quote(run, tmp_path):
    loans(3000).write_csv(tmp_path / "old.csv")
    new = loans(2000, seed=1).with_columns(pl.col("income") * 1.3, pl.col("job").replace({"cook": "secret"}))
    new.write_csv(tmp_path / "new.csv")
    run("fit", tmp_path / "old.csv", "--target", "repaid", "--models", "tree", "--out", tmp_path / "model.json")
    outcome = run("check", tmp_path / "new.csv", "--model", tmp_path / "model.json", "--report", tmp_path / "page.html")
    page = unescape((tmp_path / "page.html").read_text())
    assert ("secret" in outcome.err, "secret" in page) == (True, False)
    assert 'Column "job" has cells unlike' in page
    assert 'Column "income" has moved' in page


@pytest.mark.slow
def test_no_row_s_own_time_stands_in_for_a_missing_one():
    seconds = np.random.default_rng(0).integers(1_600_000_000, 1_700_000_000, 600)
    frame = pl.DataFrame({"at": pl.from_epoch(pl.Series(seconds)), "y": seconds > 1_630_000_000})
    record = fitted(frame, "y", used=["at"], models="linear")
    assert record.typical.stand_ins["at"] % 86_400 == 0


@pytest.mark.slow
def test_a_worked_spread_is_the_models_own():
    generator = np.random.default_rng(0)
    size = generator.uniform(1, 100, 3000)
    model = errbound.CertifiedRegressor("linear").fit(pl.DataFrame({"size": size}), generator.poisson(size))
    record, row = model._record, worked_row(model._record)
    assert record.regressor.power == 0.5
    cells = {"size": float(row.cells[0][1])}
    ((_, upper),), (point,) = model.predict_interval(cells), model.predict(cells)
    assert point + record.regressor.above * float(row.sums["spread"][-1][1]) == pytest.approx(upper, abs=1)


def test_a_warning_keeps_its_alarm_when_it_loses_its_advice():
    kept = without_advice("It drifts. If so, the latest say most: judge those, as --time does; or not. Else no harm.")
    assert kept == "It drifts. If so, the latest say most. Else no harm."


def test_advice_is_left_out_and_a_users_words_are_kept():
    assert without_advice('"a; --b" drifts. Give --time, or sort it. It may be harmless.') == (
        '"a; --b" drifts. It may be harmless.'
    )


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("no", "yes"), ("low", "middle", "high"), None])
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear"])
def test_the_worked_row_adds_up_and_ends_as_predict_does(tmp_path, family, labels):
    if labels is None:
        rows, family = homes(800).drop("street"), "tree" if family in ("tree", "list") else "linear"
        model = errbound.CertifiedRegressor(family).fit(rows[:, :-1], rows["price"])
    else:
        rows = loans(800, labels=labels)
        model = errbound.CertifiedClassifier(family).fit(rows[:, :-1], rows["repaid"])
    model.save(tmp_path / "model.json")
    row = worked_row(load_record(tmp_path / "model.json"))
    cells = {name: cell if rows[name].dtype == pl.String else float(cell) for name, cell in row.cells}
    (answer,) = model.predict(cells)
    assert f"predicts {answer:.10g}," in row.answer if labels is None else row.answer.endswith(f"answers {answer}.")
    assert row.path or row.sums
    for lines in row.sums.values():
        *amounts, total = (float(amount.removeprefix("x ")) for _, amount in lines)
        assert (math.prod if lines[1][1].startswith("x") else sum)(amounts) == pytest.approx(total, rel=1e-3, abs=1e-9)


def test_what_was_observed_is_in_the_terms_that_were_asked():
    truth, pred = [0, 1] * 100, [1, 1] * 10 + [0, 1] * 90
    assert "so an accuracy of 95.00%" in printed(errbound.check(truth=truth, pred=pred, require="accuracy>=0.8"))
    grouped = errbound.check(correct=np.equal(truth, pred), group=np.arange(200) // 2, require="accuracy>=0.8")
    assert re.search(r"Observed +an accuracy of 95.00%", printed(grouped))


def test_no_claim_has_more_rows_than_the_table():
    truth = [0, 1, 2] * 100
    text = printed(errbound.check(truth=truth, pred=truth, require=["macro_f1>=0.8", "accuracy>=0.8"]))
    assert re.findall(r"^(?:macro F1|accuracy) +([\d,]+)", text, re.MULTILINE) == ["300", "300"]


def test_a_claim_on_recall_is_set_beside_guessing_in_its_own_terms():
    truth, pred = ["bad"] * 50 + ["good"] * 950, ["bad"] * 145 + ["good"] * 855
    text = " ".join(printed(errbound.check(truth=truth, pred=pred, positive="bad", require="recall>=0.8")).split())
    assert "flagging rows at random would catch 10.00%" in text


@pytest.mark.slow
def test_a_retest_on_a_few_ordinary_rows_says_that_it_is_no_alarm(run, tmp_path):
    for name, rows in {"old": loans(3000), "new": loans(60, seed=1)}.items():
        rows.write_csv(tmp_path / f"{name}.csv")
    model = tmp_path / "model.json"
    run("fit", tmp_path / "old.csv", "--target", "repaid", "--models", "tree", "--max-error", "8%", "--out", model)
    outcome = run("check", tmp_path / "new.csv", "--model", model)
    assert (outcome.code, "do not refute the certificate" in outcome.out) == (3, True)


def test_a_band_with_nothing_in_it_is_called_a_threshold():
    truth = ["bad", "good"] * 500
    result = errbound.check(truth=truth, score=[1, 0] * 500, positive="bad", abstain="review", max_error=0.1)
    assert result.threshold[0] == result.threshold[1]
    assert ("with the threshold" in printed(result), "band" in printed(result).partition("Assumes")[0]) == (True, False)
