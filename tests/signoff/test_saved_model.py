"""`check --model` tests a certificate's own claims on new labels."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from promises.test_saved_files import FOLDER
from samples import REQUESTS, fitted, loans, with_sites
from sklearn.linear_model import LogisticRegression

import errbound
from errbound.readers import pieces
from errbound.storage.file import save_record

OWN = with_sites(loans(1500))
NEW = with_sites(loans(6000, seed=1))
FLIPPED = pl.col("repaid").replace({"yes": "no", "no": "yes"})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    @cache
    def path(name="plain"):
        found = tmp_path_factory.mktemp("saved") / "model.json"
        options = {"plain": {}, "by subgroup": {"by": "site"}, **REQUESTS}[name]
        save_record(fitted(OWN, models="scorecard", **options), found)
        return found

    return path


@pytest.fixture
def check(run, tmp_path):
    def on(rows, model, *options):
        rows.write_csv(tmp_path / "new.csv")
        return run("check", tmp_path / "new.csv", "--model", model, *options)

    return on


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plain", "by subgroup", *REQUESTS])
def test_the_claims_are_the_certificates_own(check, saved, name):
    certified = errbound.load(saved(name)).certificate_.claims
    same, worse = (check(rows, saved(name), "--json") for rows in (NEW, NEW.with_columns(FLIPPED)))
    assert [(each["metric"], each["label"], each["subgroup"], each["limit"]) for each in same.json["claims"]] == [
        (each.metric, each.label, each.subgroup, pytest.approx(each.bound, abs=1e-4)) for each in certified
    ]
    assert (same.json["verdict"], same.code) in (("pass", 0), ("not_shown", 3))
    assert (worse.json["verdict"], worse.code) == ("fail", 4)
    assert not same.json["warnings"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("a band", ["--abstain", "review", "--max-error", "12%"]),
        ("costs under a requirement", ["--cost", "no=5", "--require", "recall>=0.6"]),
        ("a floor and a ceiling by subgroup", ["--require", "recall>=0.6", "--require", "fpr<=0.4", "--by", "site"]),
    ],
)
def test_it_is_check_on_the_predictions(run, check, saved, tmp_path, name, flags):
    NEW.with_columns(guess=errbound.load(saved(name)).predict(NEW)).write_csv(tmp_path / "both.csv")
    by_hand = run("check", tmp_path / "both.csv", "--truth", "repaid", "--pred", "guess", *flags, "--json").json
    found = check(NEW, saved(name), "--json").json
    for key in ("verdict", "claims", "confusion", "estimates", "costs", "n_decided"):
        assert found[key] == by_hand[key]


def test_the_auc_is_that_of_the_models_scores(saved):
    model = errbound.load(saved("auc"))
    by_hand = errbound.check(truth=NEW["repaid"], score=[each.score for each in model.explain(NEW)], require="auc>=0.8")
    assert errbound.check(NEW, model=model).claims[0].observed == by_hand.claims[0].observed
    assert errbound.check(NEW, model=saved(), require=["auc>=0.8", "recall>=0.7"]).verdict == "pass"


@pytest.mark.slow
def test_python_gives_what_the_command_does(check, saved, tmp_path, monkeypatch):
    expected = check(NEW.rename({"repaid": "y"}), saved(), "--truth", "y", "--max-error", "20%", "--json").json
    monkeypatch.setattr(pieces, "PIECE_BYTES", 20_000)
    for table, truth in ((tmp_path / "new.csv", "y"), (NEW, None), (NEW.drop("repaid"), NEW["repaid"].to_list())):
        for model in (saved(), errbound.load(saved())):
            found = errbound.check(table, truth=truth, model=model, max_error=0.2)
            assert (found.verdict, found.error_upper, found.claims[0].limit) == ("pass", expected["error_upper"], 0.2)


def test_groups_come_from_the_file(check, tmp_path):
    def families(rows):
        return rows.with_columns(family=pl.int_range(rows.height) // 3)

    save_record(fitted(families(loans(900)), group="family", models="tree"), tmp_path / "model.json")
    assert check(families(NEW), tmp_path / "model.json", "--json").json["n_groups"] == 2000
    assert "give that with --group" in check(NEW, tmp_path / "model.json").err
    renamed = families(NEW).rename({"family": "house"})
    assert check(renamed, tmp_path / "model.json", "--group", "house", "--json").json["n_groups"] == 2000
    assert "--anytime cannot go with --group" in check(families(NEW), tmp_path / "model.json", "--anytime").err


@pytest.mark.slow
@pytest.mark.parametrize("rows", [OWN, pl.concat([OWN, NEW]), pl.concat([NEW, OWN.reverse(), NEW])], ids=len)
@pytest.mark.parametrize("name", ["plain", "by subgroup"])
def test_a_table_with_the_training_rows_is_refused(check, saved, rows, name, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 10_000)
    done = check(rows, saved(name))
    assert done.code == 2
    assert "the rows that the model was fitted on" in done.err


def test_so_is_one_that_starts_with_those_of_a_model_in_format_1(check):
    own = pl.read_csv(FOLDER / "table.csv", infer_schema=False)
    assert "was fitted on" in check(pl.concat([own, own[:50]]), FOLDER / "tree-list-prior.json").err
    assert check(own[50:], FOLDER / "tree-list-prior.json").code in (0, 3)


def test_rows_from_before_the_end_of_a_fit_by_time_void_the_result():
    rows = loans(2000).with_columns(day=pl.int_range(2000) // 10)
    model = errbound.CertifiedClassifier("tree").fit(rows[:1000].drop("repaid"), rows[:1000]["repaid"], time="day")
    fresh = NEW[:2000].with_columns(rows["day"])
    assert "200 rows came no later" in errbound.check(fresh[800:], model=model).void_if[0]
    assert errbound.check(rows[1000:], model=model).void_if == ()


@pytest.mark.slow
def test_a_class_or_a_subgroup_that_is_absent_is_not_taken_as_met(check, saved):
    only_no = NEW.filter(repaid="no")
    for name in ("recall", "balanced accuracy", "auc"):
        assert check(only_no, saved(name), "--json").json["verdict"] == "not_shown"
    assert check(NEW.with_columns(repaid=pl.lit("no")), saved(), "--json").json["verdict"] == "fail"
    for flags in ([], ["--max-error", "30%"]):
        assert check(NEW, saved("by subgroup"), "--max-error", "30%").code == 0
        found = check(NEW.filter(site="north"), saved("by subgroup"), *flags, "--json").json
        assert (found["verdict"], found["error_upper"], found["claims"][1]["n_rows"]) == ("not_shown", 1, 0)


@pytest.mark.parametrize("blank", [[None], [" "], ["NA"], ["unknown"], ["#N/A", "null", None]], ids=str)
def test_subgroups_that_went_blank_do_not_pass_as_one(check, saved, blank):
    rows = NEW.with_columns(site=pl.Series(blank * (NEW.height // len(blank)), dtype=pl.String))
    unlabelled = NEW[:1].with_columns(repaid=pl.lit(None, pl.String))
    result = check(pl.concat([rows, unlabelled]), saved("by subgroup"))
    assert result.code == 2
    assert 'in column "site" the labelled rows are all' in result.err


def test_no_column_of_the_model_stands_in_for_another(check, run, tmp_path):
    def with_twin(rows):
        return rows.with_columns(Repaid=rows["repaid"].shift(1).fill_null("no")).with_columns(
            Repaid=pl.when(pl.int_range(rows.height) % 4 > 0).then("repaid").otherwise("Repaid")
        )

    save_record(fitted(with_twin(loans(900)), models="tree"), model := tmp_path / "model.json")
    assert check(with_twin(NEW), model).code in (0, 3)
    for lost in ("repaid", "Repaid"):
        refused = check(with_twin(NEW).drop(lost), model)
        assert (refused.code, f'column "{lost}"' in refused.err) == (2, True)


def test_headers_in_another_case_hide_no_breach(check, saved, tmp_path):
    rows = loans(2000).with_columns(day=pl.int_range(2000) // 10)
    model = errbound.CertifiedClassifier("tree").fit(rows[:1000].drop("repaid"), rows[:1000]["repaid"], time="day")
    model.save(tmp_path / "timed.json")
    copies = pl.concat([NEW[:500]] * 4)
    for table, path in ((NEW[800:2000].with_columns(rows["day"][800:]), tmp_path / "timed.json"), (copies, saved())):
        own, upper = (check(each, path, "--json").json["void_if"] for each in (table, table.rename(str.upper)))
        assert own == upper != []


def test_labels_are_read_as_they_were_at_fitting(check, tmp_path):
    def marked(rows):
        return rows.with_columns(
            repaid=pl.when(pl.int_range(rows.height) % 10 > 0).then("repaid").otherwise(pl.lit("?"))
        )

    own = marked(loans(900))
    errbound.CertifiedClassifier("tree", na="missing").fit(own.drop("repaid"), own["repaid"]).save(tmp_path / "a.json")
    assert check(marked(NEW), tmp_path / "a.json", "--json").json["n_unlabelled"] == 600
    save_record(fitted(loans(900, labels=(False, True)), models="tree"), tmp_path / "b.json")
    as_digits = NEW.with_columns(repaid=(pl.col("repaid") == "yes").cast(pl.Int8))
    assert check(as_digits, tmp_path / "b.json", "--json").json["observed_error"] < 0.1


def test_it_warns_of_moved_values_and_of_copies(check, saved):
    assert '"income" has moved' in check(NEW.with_columns(pl.col("income") * 1000), saved()).err
    assert "repeat another row" in check(pl.concat([NEW[:500]] * 4), saved(), "--json").json["void_if"][0]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["--model", "--pred"])
def test_a_late_rise_is_void(run, saved, tmp_path, way):
    rows = loans(12_000, seed=4).with_columns(site=pl.lit("north"))
    rows = rows.with_columns(repaid=errbound.load(saved()).predict(rows))
    is_wrong = np.random.default_rng(0).random(12_000) < np.repeat([0.03, 0.3], [11_000, 1000])
    rows = rows.with_columns(guess="repaid", repaid=pl.when(pl.Series(is_wrong)).then(FLIPPED).otherwise("repaid"))
    rows.write_csv(tmp_path / "year.csv")
    flags = ("--truth", "repaid", way, saved() if way == "--model" else "guess", "--max-error", "7%")
    done = run("check", tmp_path / "year.csv", *flags, "--anytime")
    assert (done.code, done.out.startswith("VOID"), "The last " in done.out) == (3, True, True)
    declared = run("check", tmp_path / "year.csv", *flags, "--assume", "unordered")
    assert (declared.code, "drifts" in declared.err) == (0, False)
    rows.tail(1000).write_csv(tmp_path / "month.csv")
    assert run("check", tmp_path / "month.csv", *flags).code == 4


@pytest.mark.parametrize("flags", [["--pred", "job"], ["--cost", "no=2"], ["--abstain", "x"], ["--threshold", "1"]])
def test_what_the_file_settles_cannot_be_given_too(check, saved, flags):
    assert f"Leave out {flags[0]}." in check(NEW, saved(), *flags).err


def test_only_a_certified_model_is_taken():
    X, y = NEW.select("age"), NEW["repaid"]
    for model in (LogisticRegression().fit(X, y), errbound.CertifiedClassifier(LogisticRegression()).fit(X, y)):
        with pytest.raises(errbound.InputError, match="as pred="):
            errbound.check(X, truth=y, model=model)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plain", "recall", "costs", "auc"])
@pytest.mark.parametrize("words", [{"yes": "1", "no": "0"}, {"yes": "repaid"}, {"no": "default"}])
def test_labels_in_other_terms_are_refused(check, saved, name, words):
    done = check(NEW.with_columns(pl.col("repaid").replace(words)), saved(name))
    assert (done.code, "in the model's own terms" in done.err) == (2, True)


@pytest.mark.slow
def test_a_new_class_is_named_and_voids_a_claim_about_classes(check, saved):
    rows = NEW.with_columns(repaid=pl.when(pl.int_range(pl.len()) % 5 > 0).then("repaid").otherwise(pl.lit("paid")))
    plain, recall = (check(rows, saved(name), "--json").json for name in ("plain", "recall"))
    assert (plain["void_if"], '"paid", which the model lacks' in plain["warnings"][0]) == ([], True)
    assert (recall["verdict"], '"paid", which the model lacks' in recall["void_if"][0]) == ("void", True)
    model = errbound.CertifiedClassifier("tree", require="recall[*]>=0.5").fit(OWN.drop("repaid"), OWN["repaid"])
    assert [errbound.check(each, model=model).verdict for each in (NEW, rows)] == ["pass", "void"]


def test_the_models_own_table_is_known_without_its_end_or_its_unused_columns(check, saved):
    assert "was fitted on" in check(OWN.drop("site")[:-1], saved()).err


def test_rows_at_the_last_time_or_with_no_time_are_not_taken_as_later():
    rows = loans(1000).with_columns(day=pl.int_range(1000) // 350)
    model = errbound.CertifiedClassifier("tree").fit(rows.drop("repaid"), rows["repaid"], time="day")
    assert errbound.check(NEW.with_columns(day=2), model=model).void_if
    assert 'no column "day"' in errbound.check(NEW, model=model).warnings[0]


def test_a_row_that_gets_no_label_has_no_prediction_and_no_score(check, saved):
    rows = NEW.with_columns(age=pl.when(pl.int_range(pl.len()) % 3 > 0).then("age").otherwise(pl.lit("old")))
    for name in ("plain", "auc"):
        found = check(rows, saved(name), "--json").json
        assert (found["verdict"], found["n_missing"]) == ("not_shown", 2000)


def test_a_model_that_was_saved_as_void_is_tested_as_any_other(saved):
    record = errbound.load(saved())._record
    void = SimpleNamespace(
        _record=replace(record, certificate=replace(record.certificate, void_if=("rows were copied",)))
    )
    result = errbound.check(NEW, model=void)
    assert (result.verdict, result.claims[0].limit) == (None, None)
    assert errbound.check(NEW, model=void, max_error=0.2)
