"""What the command line remembers of a table, and what each run pays."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import loans

import errbound
from errbound.storage.file import checksum
from errbound.studies.file import StudyFile
from errbound.studies.fingerprint import TableInHand
from errbound.tables.split import unpacked
from errbound.tables.stream import Stream
from errbound.tables.table import Table

N = 800
FRAME = loans(N, noise=0.2).with_columns(noise=np.random.default_rng(1).normal(size=N).round(4))
QUICK = ("--target", "repaid", "--models", "tree", "--max-size", "3", "--jobs", "1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.write_csv("rows.csv")


@pytest.fixture
def fit(run_again):
    return lambda *options, table="rows.csv": run_again("fit", table, *QUICK, *options)


@pytest.fixture
def explore(run_again):
    return lambda *options, table="rows.csv": run_again("explore", table, *QUICK, *options)


@pytest.fixture
def run_of(fit):
    def number_and_weight(*options, **table):
        outcome = fit(*options, "--json", **table)
        assert outcome.code in (0, 3), outcome.err
        return (run := outcome.json["run"]) and (run["number"], pytest.approx(run["weight"]))

    return number_and_weight


def records(name="rows.study.json"):
    (file := StudyFile(name)).read()
    return file.tables


def open_rows(name="rows.study.json", place=0):
    record = records(name)[place]
    return unpacked(record.open_rows, record.fingerprint.n_rows)


def more_rows(n_rows, seed=5):
    return loans(n_rows, seed=seed, noise=0.2).with_columns(
        noise=np.random.default_rng(seed).normal(size=n_rows).round(4)
    )


@pytest.mark.slow
def test_explore_opens_three_fifths_once_and_spends_nothing(explore):
    found = explore("--require", "recall>=0.6", "--json").json
    assert (found["n_open"], found["n_sealed"], found["next_run"]) == (480, 320, {"number": 1, "weight": 0.75})
    before = Path("rows.study.json").read_bytes()
    for options in (("--ignore", "noise"), ("--cost", "no=3"), ("--abstain", "review", "--max-error", "15%")):
        assert explore(*options).out.count("EXPLORED") == 1
    assert Path("rows.study.json").read_bytes() == before
    assert sorted(os.listdir()) == ["rows.csv", "rows.study.json"]
    assert b"pilot" not in before


@pytest.mark.slow
@pytest.mark.parametrize("request_", [(), ("--require", "recall>=0.6"), ("--cost", "no=3")])
def test_fit_judges_the_candidates_that_were_shown(explore, fit, request_):
    shown, judged = explore(*request_, "--json").json, fit(*request_, "--json").json
    assert judged["n_judged"] == shown["n_sealed"]
    assert [(each["size"], each["weight"]) for each in shown["candidates"]] == [
        (each["size"], math.exp(each["log_prior"])) for each in judged["candidates"]
    ]


@pytest.mark.slow
def test_each_different_run_pays_and_those_that_showed_counts_halve_the_rest(run_of):
    weights = [run_of("--max-error", f"{limit}%") for limit in (40, 41, 42, 43)]
    assert weights == [(1, 0.75), (2, 1 / 8), (3, 1 / 24 / 2), (4, 1 / 48 / 4)]


@pytest.mark.slow
def test_runs_that_are_not_shown_halve_nothing(run_of):
    assert [run_of("--max-error", f"{limit}%", "--anyway") for limit in (1, 2, 3)] == [
        (1, 0.75),
        (2, 1 / 8),
        (3, 1 / 24),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "request_", [(), ("--require", "recall>=0.6"), ("--no-holdout",), ("--max-error", "1%", "--anyway")]
)
def test_a_repeat_is_free_and_gives_the_same(fit, request_):
    first = fit(*request_)
    assert "Run        1 " in first.out
    assert fit(*request_) == first
    assert fit(*request_, "--within", "5%", "--json").json["run"]["number"] == 1


@pytest.mark.slow
def test_so_is_one_of_a_first_fit_that_took_its_rows_in_stages(run_again):
    X = np.random.default_rng(1).integers(2, size=(600, 7))
    pl.DataFrame(X).with_columns(y=X.sum(axis=1) > 3).write_csv("clean.csv")
    line = ("fit", "clean.csv", "--target", "y", "--models", "tree,list", "--max-size", "128", "--json")
    first, again = (run_again(*line).json for _ in "ab")
    assert first["n_judged"] < 0.5 * 600
    assert first == again


@pytest.mark.slow
def test_a_hopeless_request_spends_nothing_and_says_what_would_pass(fit, run_of):
    outcome = fit("--max-error", "2%", "--out", "model.json")
    assert (outcome.code, os.path.exists("model.json"), records()[0].runs) == (3, False, ())
    assert all(words in outcome.out for words in ("none was spent", "--anyway", "Obstacle   error <= 2%"))
    (reach,) = fit("--max-error", "2%", "--json").json["shortfall"]["within_reach"]
    assert fit("--max-error", reach["bound"], "--json").json["verdict"] == "pass"


@pytest.mark.slow
def test_what_is_within_reach_is_never_as_strict_as_what_failed(fit):
    for limit in (0.1, 0.12, 0.13, 0.14):
        found = fit("--max-error", limit, "--require", "recall>=0.5", "--anyway", "--json").json
        assert found["verdict"] == "not_shown"
        error, recall = found["shortfall"]["within_reach"]
        assert (error["bound"] > limit, recall["bound"], found["shortfall"]["obstacle"]["metric"]) == (
            True,
            0.5,
            "error",
        )


@pytest.mark.slow
def test_a_request_that_only_needs_rows_is_told_how_many(explore):
    observed = explore("--json").json["estimates"][0]["value"]
    near, far = (explore("--max-error", observed + gap, "--json").json["n_rows_needed"] for gap in (0.01, -0.05))
    assert (near > 5 * N, far) == (True, None)


def test_a_pass_that_is_barely_better_than_guessing_says_so(fit):
    FRAME.select("noise", "repaid").write_csv("noise.csv")
    assert "But it is barely better than guessing." in fit("--require", "recall>=0.8", table="noise.csv").out
    assert "barely" not in fit("--require", "recall>=0.8").out


@pytest.mark.slow
def test_planned_runs_share_delta_equally_and_then_end(fit, run_of):
    assert [run_of("--max-error", "40%", "--runs", "2"), run_of("--max-error", "41%")] == [(1, 0.5), (2, 0.5)]
    assert "has had all of its 2 runs" in fit("--max-error", "42%").err
    assert "before the first run" in fit("--max-error", "40%", "--runs", "3").err
    assert run_of("--max-error", "40%", "--runs", "2") == (1, 0.5)


def test_one_planned_run_gives_what_a_bare_estimator_does(fit):
    bare = errbound.CertifiedClassifier("tree", max_size=3).fit(FRAME.drop("repaid"), FRAME["repaid"])
    assert fit("--runs", "1", "--json").json["error_upper"] == bare.certificate_.error_upper
    os.unlink("rows.study.json")
    assert fit("--json").json["error_upper"] > bare.certificate_.error_upper


@pytest.mark.slow
def test_the_file_the_page_and_the_export_name_the_run_and_verify_checks_its_weight(fit, run_again):
    fit("--max-error", "40%")
    fit("--out", "model.json", "--report", "page.html")
    for text in (
        Path("page.html").read_text(),
        run_again("show", "model.json").out,
        errbound.export("model.json", to="sql"),
    ):
        assert "2 on these rows, with 12.5% of delta" in text
        assert "your one run" not in text
    assert errbound.verify("model.json", "rows.csv")
    saved = json.loads(Path("model.json").read_text())
    for run in ({"number": 2, "weight": 0.01}, {"number": 2, "weight": 0.75}, None):
        forged = {**saved, "certificate": {**saved["certificate"], "run": run}}
        Path("forged.json").write_text(json.dumps(forged | {"checksum": checksum(forged)}))
        assert not errbound.verify("forged.json")


SAME = {
    "a column added": lambda frame: frame.with_columns(twice=2 * pl.col("age")),
    "a column dropped": lambda frame: frame.drop("noise"),
    "columns renamed and moved": lambda frame: frame.select(pl.all().exclude("repaid").name.suffix("_2"), "repaid"),
    "every feature changed": lambda frame: frame.select(pl.col("age", "income") + 1, "repaid"),
    "the target recoded": lambda frame: frame.with_columns(pl.col("repaid") == "no"),
    "another target": lambda frame: frame.with_columns(repaid=pl.col("noise") > 0).drop("noise"),
    "some labels removed": lambda frame: frame.with_columns(pl.when(pl.int_range(N) % 50 > 0).then("repaid")),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", SAME)
@pytest.mark.parametrize("name", ["rows.csv", "renamed.parquet"])
def test_a_changed_table_keeps_its_split_and_its_count(fit, run_of, change, name):
    assert run_of("--max-error", "40%") == (1, 0.75)
    before, frame = open_rows(), SAME[change](FRAME)
    (frame.write_csv if name.endswith("csv") else frame.write_parquet)(name)
    assert run_of("--out", "model.json", table=name) == (2, 1 / 8)
    assert np.array_equal(open_rows(), before)
    assert errbound.load("model.json").certificate_.n_judged == len(
        frame[np.delete(np.arange(N), before)].drop_nulls("repaid")
    )
    assert errbound.verify("model.json", name)


def test_renaming_a_column_makes_no_new_run(run_of):
    run_of()
    FRAME.rename({"age": "aged"}).write_csv("rows.csv")
    assert run_of() == (1, 0.75)


def test_a_table_sorted_by_label_keeps_its_split_too(explore, run_of):
    FRAME.sort("repaid", maintain_order=True).write_csv("rows.csv")
    explore()
    before = open_rows()
    assert run_of("--ignore", "noise", "--out", "model.json") == (1, 0.75)
    assert (np.array_equal(open_rows(), before), bool(errbound.verify("model.json", "rows.csv"))) == (True, True)


def test_appended_rows_join_sealed_ones_that_never_judged(explore, fit):
    explore()
    before = open_rows()
    pl.concat([FRAME, more_rows(200)]).write_csv("rows.csv")
    found = fit("--out", "model.json", "--json").json
    assert (found["n_judged"], found["run"]["number"], open_rows().tolist()) == (520, 1, before.tolist())
    assert errbound.verify("model.json", "rows.csv")


@pytest.mark.slow
def test_after_a_run_only_appended_rows_judge_and_the_runs_start_again(fit, run_of):
    run_of(), run_of("--max-error", "40%")
    pl.concat([FRAME, more_rows(300)]).write_csv("rows.csv")
    found = fit("--out", "model.json", "--json").json
    assert (found["n_judged"], found["run"], len(open_rows())) == (300, {"number": 1, "weight": 0.75}, N)
    assert errbound.verify("model.json", "rows.csv")


def test_new_rows_of_an_open_group_are_open(explore, fit):
    frame = pl.concat([FRAME, more_rows(200)]).with_columns(family=pl.int_range(N + 200) % 400)
    frame.head(N).write_csv("rows.csv")
    explore("--group", "family")
    families = frame["family"].gather(open_rows()).implode()
    frame.write_csv("rows.csv")
    found = fit("--group", "family", "--out", "model.json", "--json").json
    assert found["n_judged"] == (~frame["family"].is_in(families)).sum()
    assert errbound.verify("model.json", "rows.csv")


def test_under_a_new_time_only_the_late_rows_that_are_still_sealed_judge(explore, fit):
    FRAME.with_columns(day=pl.int_range(N)).write_csv("rows.csv")
    explore()
    sealed = np.delete(np.arange(N), open_rows())
    found = fit("--time", "day", "--out", "model.json", "--json").json
    assert found["n_judged"] == (sealed >= 560).sum()
    assert errbound.verify("model.json", "rows.csv")
    # The early rows have now been learned from, so those that are left stand only for the late ones.
    assert "no fair sample" in fit().err


MOVED = {
    "sorted": (lambda frame: frame.sort("age"), ()),
    "filtered": (lambda frame: frame.filter(pl.col("age") > 30), ()),
    "cut short": (lambda frame: frame.head(N - 1), ()),
    "shuffled, less a column": (lambda frame: frame.sample(fraction=1, shuffle=True, seed=0).drop("noise"), ()),
    "reversed and renamed": (
        lambda frame: frame.reverse().rename(lambda name: name if name == "repaid" else f"{name}2"),
        (),
    ),
    "a new seed": (lambda frame: frame, ("--seed", "1")),
    "new groups": (lambda frame: frame.with_columns(family=pl.int_range(N) // 2), ("--group", "family")),
    "no holdout": (lambda frame: frame, ("--no-holdout",)),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", MOVED)
def test_what_would_let_an_open_row_judge_stops_unless_it_is_declared(explore, fit, change):
    explore()
    before, (changed, options) = Path("rows.study.json").read_bytes(), MOVED[change]
    changed(FRAME).write_csv("other.csv")
    outcome = fit(*options, table="other.csv")
    assert (outcome.code, outcome.out, Path("rows.study.json").read_bytes()) == (2, "", before)
    assert all(words in outcome.err for words in ("as they were", "--test", "--assume unsteered"))
    for declared in (("--assume", "unsteered"), ()):
        found = fit(*options, *declared, "--json", table="other.csv").json
        assert (found["run"]["number"], "these rows were seen before" in " ".join(found["assumes"])) == (1, True)


def test_rows_that_were_split_afresh_cannot_go_back_to_judge(explore, fit):
    explore()
    FRAME.reverse().write_csv("other.csv")
    fit("--assume", "unsteered", table="other.csv")
    assert "none is left to judge" in fit().err


def test_a_table_of_few_kinds_of_row_is_known_by_its_name(fit):
    flags = FRAME.select(pl.col("age") > 45, "repaid")
    flags.write_csv("rows.csv")
    fit()
    flags.tail(N - 1).write_csv("rows.csv")
    assert fit().code == 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2, 6))
def test_fresh_rows_have_a_study_of_their_own_whatever_they_share_by_design(run_of, seed):
    def designed(frame):
        place = pl.int_range(N)
        return frame.with_columns(
            id=pl.format("C{}", 1000 + place), day=pl.date(2024, 1, 1) + pl.duration(days=place // 2)
        )

    designed(FRAME).write_csv("rows.csv")
    run_of()
    designed(more_rows(N, seed)).write_csv("rows.csv")
    assert run_of() == (1, 0.75)
    designed(FRAME).write_csv("rows.csv")
    assert run_of("--max-error", "40%") == (2, 1 / 8)


def test_a_stop_that_shows_no_model_opens_nothing(fit, explore):
    assert fit("--positive", "maybe", "--require", "recall>=0.5").code == explore("--by", "nothing").code == 2
    pl.concat([FRAME, *[FRAME.filter(repaid="no")] * 2]).write_csv("rows.csv")
    assert [each("--json").json["verdict"] for each in (fit, explore)] == ["void", "void"]
    assert os.listdir() == ["rows.csv"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["open.csv", "open.parquet", "open.tsv.gz"])
def test_the_open_rows_can_be_written(explore, name):
    assert [explore("--open-rows", name).code for _ in "ab"] == [0, 0]
    written = (
        pl.read_parquet(name) if "parquet" in name else pl.read_csv(name, separator="\t" if "tsv" in name else ",")
    )
    assert written["noise"].cast(pl.Float64).to_list() == FRAME["noise"].gather(open_rows()).to_list()
    Path(name).write_text("mine")
    assert (explore("--open-rows", name).code, Path(name).read_text()) == (2, "mine")


def test_an_example_keeps_no_study_and_opens_three_fifths(run_again):
    line = ("--example", "iris", "--models", "tree", "--json")
    found = run_again("fit", *line).json
    assert (found["run"], found["n_judged"], run_again("explore", *line).json["n_open"]) == (None, 60, 90)
    assert os.listdir() == ["rows.csv"]


def test_a_named_study_is_the_only_one_that_is_read_or_written(fit, run_of):
    assert [run_of("--study", "mine.json", "--max-error", f"{limit}%") for limit in (40, 41)] == [(1, 0.75), (2, 1 / 8)]
    assert sorted(os.listdir()) == ["mine.json", "rows.csv"]
    assert fit("--study", "rows.csv").code == fit("--out", "rows.study.json").code == 2
    assert pl.read_csv("rows.csv").height == N


def test_a_folder_that_cannot_be_written_has_its_study_in_the_current_one(run_of, monkeypatch):
    os.mkdir("locked")
    os.rename("rows.csv", "locked/rows.csv")
    monkeypatch.setattr(os, "access", lambda path, mode: "locked" not in os.fspath(path))
    assert [run_of(*each, table="locked/rows.csv") for each in ((), ("--max-error", "40%"))] == [(1, 0.75), (2, 1 / 8)]
    assert (len(records()), os.listdir("locked")) == (1, ["rows.csv"])


DAMAGE = {
    "emptied": lambda text: "",
    "cut short": lambda text: text[:-50],
    "a run taken out": lambda text: json.dumps(
        json.loads(text, object_hook=lambda part: part | {"runs": []} if "runs" in part else part)
    ),
    "merged with a conflict": lambda text: f"<<<<<<< HEAD\n{text}",
    "another kind of JSON": lambda text: "[1]",
}


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("table", ["rows.csv", "renamed.csv"])
def test_a_damaged_study_stops_every_command_and_is_left_as_it_is(fit, explore, damage, table):
    fit()
    Path("rows.study.json").write_text(text := DAMAGE[damage](Path("rows.study.json").read_text()))
    os.rename("rows.csv", table)
    for outcome in (fit(table=table), explore(table=table)):
        assert (outcome.code, outcome.out, "is damaged" in outcome.err) == (2, "", True)
    assert Path("rows.study.json").read_text() == text


@pytest.mark.slow
def test_a_study_that_cannot_be_written_allows_only_what_is_free(fit, explore, monkeypatch):
    first = fit()
    monkeypatch.setattr(os, "access", lambda path, mode: not os.fspath(path).endswith(".study.json"))
    assert (fit(), explore().code) == (first, 0)
    outcome = fit("--max-error", "40%")
    assert (outcome.code, outcome.out, "read-only" in outcome.err) == (2, "", True)


@pytest.mark.slow
def test_a_run_is_written_down_before_a_sealed_row_is_counted(fit, run_of, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("errbound.fitting.counting.JudgingRows.count", killed)
        assert [fit("--max-error", f"{limit}%").code for limit in (40, 41)] == [130, 130]
    # Nothing says that those two showed no counts.
    assert run_of() == (3, 1 / 24 / 2)


@pytest.mark.slow
def test_processes_that_run_at_once_each_pay(run_again):
    line = [sys.executable, "-m", "errbound", "fit", "-", *QUICK, "--json", "--max-error"]
    with open("rows.csv") as a, open("rows.csv") as b, open("rows.csv") as c:
        running = [
            subprocess.Popen([*line, f"4{place}%"], stdin=rows, stdout=subprocess.PIPE)
            for place, rows in enumerate((a, b, c))
        ]
        found = [json.loads(each.communicate()[0]) for each in running]
    assert sorted(each["run"]["number"] for each in found) == [1, 2, 3]
    assert len({each["n_judged"] for each in found}) == 1
    assert (len(records("stdin.study.json")[0].runs), sorted(os.listdir())) == (3, ["rows.csv", "stdin.study.json"])


@pytest.fixture
def fresh():
    more_rows(400).write_csv("fresh.csv")
    return "--test", "fresh.csv"


@pytest.mark.slow
def test_a_second_table_judges_whole_and_its_runs_are_counted(explore, fit, run_of, fresh):
    assert (lambda found: (found["n_open"], found["n_sealed"]))(explore(*fresh, "--json").json) == (N, 400)
    found = fit(*fresh, "--out", "model.json", "--json").json
    assert (found["n_judged"], found["run"]["number"], found["n_rows"]) == (400, 1, N + 400)
    assert errbound.verify("model.json", "rows.csv", test="fresh.csv")
    with pytest.raises(errbound.InputError, match="the second with --test"):
        errbound.verify("model.json", "rows.csv")
    more_rows(500, seed=6).write_parquet("other.parquet")
    assert run_of(*fresh, table="other.parquet") == (2, 1 / 8)
    assert "none is left to judge" in fit().err


def test_a_second_table_is_the_way_on_for_rows_that_were_sorted(explore, run_of, fresh):
    explore()
    FRAME.sort("age").write_csv("rows.csv")
    assert run_of(*fresh) == (1, 0.75)


def test_a_second_table_must_have_no_open_row(explore, fit, fresh):
    explore(table="fresh.csv")
    assert "have been learned from or shown" in fit(*fresh).err
    assert fit("--test", "rows.csv", "--assume", "independent").code == 2


def test_a_split_made_by_hand_after_exploring_is_refused(explore, fit):
    explore()
    FRAME.head(500).write_csv("train.csv")
    FRAME.tail(300).write_csv("test.csv")
    assert "have been seen before" in fit("--test", "test.csv", table="train.csv").err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "options", "is_refused"),
    [(N - 5, (), True), (N - 5, ("--group", "id"), True), (N, (), False), (0, (), False)],
)
def test_shared_ids_and_groups_are_refused_but_not_row_numbers(fit, fresh, first, options, is_refused):
    FRAME.with_row_index("id").write_csv("rows.csv")
    more_rows(400).with_row_index("id", first).write_csv("fresh.csv")
    outcome = fit(*fresh, *options)
    assert (outcome.code, "shares 5 IDs" in outcome.err) == (2 * is_refused, is_refused)


def test_equal_rows_in_a_second_table_are_void(fit, fresh):
    pl.concat([more_rows(400), FRAME.tail(60)]).write_csv("fresh.csv")
    found = fit(*fresh, "--json").json
    assert (found["verdict"], found["run"]) == ("void", None)
    assert "60 of 460 test rows also occur" in found["void_if"][0]


def test_rows_that_were_opened_by_time_are_no_random_split(explore, fit, run_of):
    assert explore("--time", "noise").code == 0
    assert "without --time the sealed ones would be no fair sample" in fit().err
    assert "by this --time" in fit("--time", "age").err
    FRAME.rename({"noise": "when"}).write_csv("rows.csv")
    assert run_of("--time", "when") == (1, 0.75)


@pytest.mark.slow
@pytest.mark.parametrize("grouping", [(), ("--group", "person")])
def test_rows_that_get_their_labels_later_are_sealed_as_often_as_the_others(explore, fit, grouping):
    whole = FRAME.with_columns(person=pl.int_range(N) // 2) if grouping else FRAME
    whole.with_columns(repaid=pl.when(pl.col("noise") > 0).then("repaid")).write_csv("rows.csv")
    assert explore("--assume", "labelled-only", *grouping).code == 0
    whole.write_csv("rows.csv")
    assert fit(*grouping).code == 0
    is_open = np.isin(np.arange(N), open_rows())
    for is_late in (True, False):
        assert is_open[(FRAME["noise"].to_numpy() <= 0) == is_late].mean() == pytest.approx(0.6, abs=0.08)


def test_joining_two_known_tables_does_not_seal_the_second_again(explore, fit):
    more_rows(400).write_csv("later.csv")
    pl.concat([FRAME, more_rows(400)]).write_csv("all.csv")
    assert (explore().code, explore(table="later.csv").code) == (0, 0)
    assert "seen before" in fit(table="all.csv").err


def test_nor_does_it_give_a_test_table_its_runs_back(fit):
    more_rows(400).write_csv("later.csv")
    pl.concat([FRAME, more_rows(400)]).write_csv("all.csv")
    assert fit("--test", "later.csv").code == 0
    assert "seen before" in fit(table="all.csv").err


def test_naming_another_file_does_not_start_another_study(run_of):
    assert run_of() == (1, 0.75)
    assert run_of("--study", "second.study.json", "--ignore", "age") == (2, 0.125)


COARSE = pl.DataFrame(np.random.default_rng(3).integers(3, size=(N, 4)), list("abcd")).with_columns(FRAME["repaid"])
FINE = pl.DataFrame(np.random.default_rng(3).normal(size=(N, 4)), list("abcd")).with_columns(FRAME["repaid"])
INLIERS = FINE.filter(pl.col("a").abs() < 2.4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FINE, INLIERS.with_columns(pl.col(*"abcd").round(2))),
        (FINE, INLIERS.rename({name: name * 2 for name in "abcd"}).with_columns(e=pl.col("aa") * pl.col("bb"))),
        (FINE, INLIERS.select("b", "repaid")),
        (FINE.sort("repaid"), FINE.sort("repaid").with_columns(pl.col(*"abcd") * 3 + 1)),
        (COARSE, COARSE.sample(fraction=1, shuffle=True, seed=0)),
        (COARSE, COARSE[1:]),
        (COARSE[20:], COARSE),
    ],
)
def test_a_table_is_known_after_the_usual_cleaning(explore, before, after):
    before.write_csv("before.csv")
    after.write_csv("after.csv")
    assert explore(table="before.csv").code == 0
    assert "Many of these rows have been seen before" in explore(table="after.csv").err


@pytest.mark.parametrize("seed", range(10))
def test_fresh_rows_of_the_same_design_are_not_taken_for_old_ones(seed):
    def drawn(own):
        generator = np.random.default_rng([seed, own])
        columns = {
            "weekly": np.arange(3000) % 7 + generator.normal(size=3000) / 5,
            "zigzag": np.arange(3000) % 2 + generator.normal(size=3000) / 3,
            "rare": generator.random(3000) < 0.05,
            "rising": generator.random(3000).cumsum(),
            "y": generator.integers(2, size=3000),
        }
        return TableInHand(Stream.of_table(Table(pl.DataFrame(columns))), "y")

    assert not drawn(1).has_rows_of(drawn(0).fingerprint)


def test_oversampled_rows_do_not_judge(fit):
    COARSE.write_csv("rows.csv")
    assert fit().code == 0
    before = Path("rows.study.json").read_bytes()
    pl.concat([COARSE, COARSE.filter(repaid="no")]).write_csv("rows.csv")
    assert ((outcome := fit()).code, outcome.out.count("oversampled")) == (3, 1)
    assert Path("rows.study.json").read_bytes() == before


@pytest.mark.slow
def test_a_few_more_rows_do_not_unseal_the_others(explore, run_of):
    assert run_of() == (1, 0.75)
    n_open = len(open_rows())
    pl.concat([FRAME, more_rows(3)]).write_csv("rows.csv")
    assert explore("--json").json["n_open"] == n_open
    assert run_of() == (2, 0.125)


@pytest.mark.slow
def test_the_file_of_open_rows_may_be_learned_from(explore, fit, run_of):
    more_rows(400).write_csv("fresh.csv")
    assert explore("--open-rows", "open.csv").code == 0
    assert fit("--test", "fresh.csv", table="open.csv").code == 0
    assert run_of() == (1, 0.75)
    assert len(open_rows()) == 480


def test_nor_do_new_rows_whose_rare_label_has_yet_to_come(fit):
    rare = FINE.with_columns(repaid=pl.when(pl.col("a") > 1).then(pl.lit("no")).otherwise(pl.lit("yes")))
    rare[:400].write_csv("rows.csv")
    assert fit().code == 0
    pl.concat([rare[:400], rare[400:].with_columns(repaid=pl.lit("yes"))]).write_csv("rows.csv")
    assert fit().out.startswith("VOID")


def test_nor_do_old_rows_that_come_again_in_fewer_digits(fit):
    FINE[:600].write_csv("rows.csv")
    assert fit().code == 0
    pl.concat([FINE[:600], FINE[400:].with_columns(pl.col(*"abcd").round(3))]).write_csv("rows.csv")
    assert "seen before" in fit().err


@pytest.mark.slow
def test_a_test_table_may_grow_and_keeps_its_count_of_runs(run_of):
    more_rows(400).write_csv("fresh.csv")
    assert run_of("--test", "fresh.csv") == (1, 0.75)
    pl.concat([more_rows(400), more_rows(300, seed=6)]).write_csv("fresh.csv")
    assert run_of("--test", "fresh.csv") == (2, 0.125)


@pytest.mark.slow
def test_last_months_table_can_repeat_its_run_and_make_no_other(fit, run_of):
    pl.concat([FRAME, more_rows(400)]).write_csv("longer.csv")
    assert [run_of(), run_of(table="longer.csv"), run_of()] == [(1, 0.75)] * 3
    assert "has had all of its 1 run" in fit("--ignore", "age").err


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.15, 0.3, 0.5])
def test_many_fresh_rows_of_many_flags_are_not_taken_for_old_ones(rate):
    flags = pl.DataFrame(np.random.default_rng(0).random((40_000, 30)) < rate)
    first, second, both = (
        TableInHand(Stream.of_table(Table(each)), "column_0") for each in (flags[:20_000], flags[20_000:], flags)
    )
    assert not second.has_rows_of(first.fingerprint)
    assert not both.repeats_rows_before(20_000)
