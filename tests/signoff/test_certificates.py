"""A certificate for someone else's model: saving it, verifying it, showing it, and testing it on new rows."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import errbound
from errbound.storage.file import checksum

LABELS, SCORES, GRADES = "--truth y --pred p", "--truth y --score s", "--correct grade --range 1,5"
KINDS = {
    "error": LABELS,
    "rivals": f"{LABELS} --pred old --tried 5 --max-error 0.3 --require accuracy>=0.6",
    "subgroups": f"{LABELS} --by sex --by site --require recall>=0.6 --require gap(fpr)<=0.2 --require "
    "ratio(recall)>=0.7",
    "no labels": "--pred p --by sex+site --require ratio(flagged)>=0.5 --require flagged>=0.2",
    "groups": f"{LABELS} --group family --by sex --require precision>=0.6 --require gap(npv)<=0.3 --require "
    "macro_f1>=0.5",
    "anytime": f"{LABELS} --anytime --by sex --require recall>=0.6 --require ratio(recall)>=0.6",
    "anytime costs": f"{LABELS} --anytime --cost 1=2.5",
    "prevalence": f"{LABELS} --prevalence 0.2 --require precision>=0.3 --require f1[0]>=0.5 --max-error 0.3",
    "a judge": "--truth trusted --pred p --judge cheap --max-error 0.3",
    "a floor": f"{SCORES} --require recall>=0.8",
    "two floors": f"{SCORES} --require recall>=0.6 --require specificity>=0.6 --require auc>=0.8",
    "a path": f"{SCORES} --score other --require precision>=0.8 --by sex",
    "a band": f"{SCORES} --abstain review --max-error 0.08",
    "costs": f"{SCORES} --cost 1=4",
    "a threshold": f"{SCORES} --threshold 0.5 --require balanced_accuracy>=0.7",
    "the AUC": f"{SCORES} --require auc>=0.8",
    "a confidence": f"{LABELS} --confidence sure --abstain human --max-error 0.08",
    "grades": f"{GRADES} --by sex --require score>=3 --require gap(score)<=0.5",
    "a graded judge": "--correct human --judge grade --range 1,5",
    "words": "--correct status --positive PASS",
    "losses": "--loss s --group family",
}


def results(n_rows, seed):
    generator = np.random.default_rng(seed)
    truth = generator.integers(2, size=n_rows)
    score = 1 / (1 + np.exp(1 - 2 * truth - generator.normal(size=n_rows)))
    is_trusted, pred = generator.random(n_rows) < 0.15, (score > 0.5).astype(int)
    grade = generator.integers(2, 6, n_rows)
    return (
        pl.DataFrame(
            {
                "y": truth,
                "p": pred,
                "s": score,
                "sure": abs(score - 0.5),
                "other": generator.random(n_rows),
                "old": generator.integers(2, size=n_rows),
                "cheap": truth ^ (generator.random(n_rows) < 0.03),
                "sex": generator.choice(["F", "M"], n_rows),
                "site": generator.choice(["north", "south"], n_rows),
                "family": generator.integers(n_rows // 3, size=n_rows),
                "grade": grade,
                "is_trusted": is_trusted,
                "status": np.where(pred == truth, "PASS", "FAIL"),
            }
        )
        .with_columns(
            trusted=pl.when("is_trusted").then("y"), human=pl.when("is_trusted").then(pl.col("grade").clip(3))
        )
        .drop("is_trusted")
    )


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results(2000, 0).write_csv("test.csv")


def saved(run, kind):
    done = run("check", "test.csv", *KINDS[kind].split(), "--out", "cert.json", "--json")
    assert done.code == 0, done.err or done.json["claims"]
    return done.json


def forge(change):
    document = json.loads(Path("cert.json").read_text())
    change(document)
    Path("forged.json").write_text(json.dumps(document | {"checksum": checksum(document)}))
    return "forged.json"


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_verified_shown_and_tested_again(run, kind):
    first = saved(run, kind)
    verified = run("verify", "cert.json", "test.csv", "--json").json
    assert (verified["verified"], verified["claims"]) == (True, first["claims"]), verified["checks"]
    shown = run("show", "cert.json", "--json", "--report", "page.html").json
    assert all(shown[key] == first[key] for key in ("verdict", "claims", "threshold", "assumes", "estimates", "n_rows"))
    assert "Certificate for a model" in Path("page.html").read_text(encoding="utf-8")
    assert "the rows that the certificate was made on" in run("check", "test.csv", "--certificate", "cert.json").err
    results(12_000, 1).write_csv("later.csv")
    later = run("check", "later.csv", "--certificate", "cert.json", "--json").json
    assert (later["threshold"], later["verdict"] in ("pass", "not_shown")) == (first["threshold"], True)
    assert {(each["metric"], each["subgroup"], each["by"]) for each in later["claims"]} == {
        (each["metric"], each["subgroup"], each["by"]) for each in first["claims"]
    }


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_no_claim_can_be_tightened(run, kind):
    for place, claim in enumerate(saved(run, kind)["claims"]):

        def tighten(document, place=place, claim=claim):
            own = document["claims"][place]
            is_limit = claim["bound"] == claim["limit"]
            own["bound"] = claim["observed"] if is_limit else claim["bound"] + (claim["observed"] - claim["bound"]) / 10
            for each in (*document["claims"], *document["asked"]["require"]) if is_limit else ():
                if (each["metric"], each["limit"]) == (claim["metric"], claim["limit"]):
                    each.update({key: own["bound"] for key in ("limit", "bound") if key in each})

        assert run("verify", forge(tighten)).code == 4
        assert "does not hold up" in run("show", "forged.json").err


def test_a_larger_share_of_delta_or_other_counts_are_found_out(run):
    saved(run, "rivals")
    assert run("verify", forge(lambda document: document.update(n_tried=50))).code == 4
    saved(run, "a floor")
    assert run("verify", forge(lambda document: document.update(threshold=0.9))).code == 0
    assert run("verify", "forged.json", "test.csv").code == 4
    assert "unknown field" in run("verify", forge(lambda document: document["claims"][0].update(more=1))).err


def test_a_month_in_which_the_scores_have_moved_fails_and_says_so(run):
    saved(run, "a floor")
    results(2000, 1).select(label="y", risk=pl.col("s") / 2).write_csv("later.csv")
    done = run("check", "later.csv", "--certificate", "cert.json", "--truth", "label", "--score", "risk")
    assert (done.code, 'Column "risk" has moved' in done.err) == (4, True)
    assert "Leave out --threshold" in run("check", "later.csv", "--certificate", "cert.json", "--threshold", "0.1").err


def test_its_own_rows_are_known_among_others_and_in_any_order(run):
    saved(run, "a floor")
    pl.concat([results(2000, 0)[:1200], results(2000, 1)]).sort("s").write_parquet("all.parquet")
    assert "the rows that the certificate was made on" in run("check", "all.parquet", "--certificate", "cert.json").err


def test_a_subgroup_that_is_gone_or_a_new_class_is_no_pass(run):
    saved(run, "subgroups")
    results(9000, 1).filter(site="north").write_csv("later.csv")
    assert run("check", "later.csv", "--certificate", "cert.json", "--json").json["verdict"] == "not_shown"
    results(9000, 1).with_columns(y=pl.col("y") + (pl.col("y") > pl.col("p"))).write_csv("later.csv")
    assert run("check", "later.csv", "--certificate", "cert.json", "--json").json["verdict"] == "void"


def test_only_a_guarantee_is_saved_and_only_over_its_own_kind(run):
    done = run("check", "test.csv", *LABELS.split(), "--max-error", "0.01", "--out", "cert.json")
    assert (done.code, "No certificate was written" in done.err, Path("cert.json").exists()) == (4, True, False)
    rows = results(300, 0)
    errbound.CertifiedClassifier("tree").fit(rows.select("s"), rows["y"]).save("model.json")
    assert "--force" in run("check", "test.csv", *LABELS.split(), "--out", "model.json").err
    assert "--model" in run("check", "test.csv", "--certificate", "model.json").err
    saved(run, "error")
    assert "--force" in run("fit", "test.csv", "--target", "y", "--out", "cert.json").err
    for command in (("predict", "cert.json", "test.csv"), ("export", "cert.json", "--to", "sql")):
        assert "holds no model" in run(*command).err


def test_no_stray_prediction_is_saved(run):
    results(2000, 0).with_columns(
        p=pl.when(pl.int_range(2000) == 7).then(pl.lit("secret")).otherwise(pl.col("p").cast(pl.String))
    ).write_csv("test.csv")
    saved(run, "error")
    assert "secret" not in Path("cert.json").read_text()


def test_in_python():
    rows, later = results(2000, 0), results(20_000, 1)
    first = errbound.check(rows, truth="y", score="s", by="sex+site", require="recall>=0.7", out="cert.json")
    assert errbound.verify("cert.json", rows)
    assert errbound.check(later, certificate="cert.json").threshold == first.threshold
    assert errbound.check(later.drop("s"), score=later["s"].to_numpy(), certificate="cert.json")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"require": "recall>=0.7"}, {"max_error": 0.1, "abstain": -1}], ids=str)
def test_a_users_own_estimator_gets_one_with_no_pickle(run, options):
    rows, later = results(2000, 0), results(20_000, 1)
    model = errbound.CertifiedClassifier(LogisticRegression(), **options).fit(rows.select("s", "other"), rows["y"])
    with pytest.raises(errbound.InputError, match="save_certificate"):
        model.save("cert.json")
    model.save_certificate("cert.json")
    assert errbound.verify("cert.json").claims == model.certificate_.claims
    assert "LogisticRegression" in run("show", "cert.json", "--report", "page.html").out
    answers = model.predict(later.select("s", "other"))
    assert errbound.check(truth=later["y"], pred=answers, certificate="cert.json").verdict == "pass"
    assert errbound.check(truth=later["y"], pred=abs(1 - answers) % 2, certificate="cert.json").verdict == "fail"


def test_an_estimators_own_rows_are_refused():
    rows = results(2000, 0).select("s", "other", "y")
    model = errbound.CertifiedClassifier(LogisticRegression()).fit(rows.drop("y"), rows["y"])
    model.save_certificate("cert.json")
    rows = rows.with_columns(prediction=model.predict(rows.drop("y")))
    rows.sort("s")[:1500].write_csv("part.csv")
    for table in (rows.select("y", "prediction"), "part.csv"):
        with pytest.raises(errbound.InputError, match="the rows that the certificate was made on"):
            errbound.check(table, certificate="cert.json")


def test_a_claim_cannot_be_moved_to_another_class_or_subgroup(run):
    saved(run, "subgroups")

    def swap(document):
        first, second = [each for each in document["claims"] if each["subgroup"]][:2]
        first["subgroup"], second["subgroup"] = second["subgroup"], first["subgroup"]

    assert run("verify", forge(swap), "test.csv").code == 4
    assert run("verify", forge(lambda document: document["claims"][0].update(label="0"))).code == 4


@pytest.mark.parametrize("require", ["recall[refuse]>=0.5", "error<=0.5"])
def test_no_free_answer_is_saved(require):
    answers = [f"secret {at}" if at % 9 or "error" in require else "refuse" for at in range(900)]
    assert errbound.check(truth=answers, pred=answers, require=require, out="cert.json")
    assert errbound.verify("cert.json")
    assert "secret" not in Path("cert.json").read_text()
