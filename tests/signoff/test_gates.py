"""Rows that are no fair sample give no pass, and fair samples go through, whatever else their table holds."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression

import errbound
from errbound import check, compare
from errbound.signoff import other_columns
from errbound.signoff.gates import repeats

ROLES = {"truth": "y", "pred": "p"}


def answers(n_rows, error, seed=0, n_classes=2):
    generator = np.random.default_rng(seed)
    y = generator.integers(n_classes, size=n_rows)
    return pl.DataFrame({"y": y, "p": (y + (generator.random(n_rows) < error)) % n_classes})


def shuffled(rows):
    return rows[np.random.default_rng(0).permutation(rows.height)]


def log(n_wrong, n_questions=100, n_epochs=10):
    """Each question has the same answer in every epoch."""
    rows = answers(n_questions, 0, n_classes=4).with_columns(n=pl.int_range(n_questions))
    rows = rows.with_columns(p=(pl.col("y") + (pl.col("n") < n_wrong)) % 4)
    return shuffled(pl.concat([rows] * n_epochs)).with_columns(ok=pl.col("y") == pl.col("p"))


def flagged_only(seed=0):
    """A model that catches half of a rare class. Its flagged rows were reviewed, and few of the others."""
    generator = np.random.default_rng(seed)
    y = generator.random(8000) < 0.1
    p = generator.random(8000) < np.where(y, 0.5, 0.01)
    rows = pl.DataFrame({"y": y, "p": p, "s": (p + generator.random(8000)) / 2})
    return rows.with_columns(y=pl.when(pl.Series(p | (generator.random(8000) < 0.03))).then("y"))


@pytest.mark.slow
def test_repeated_questions_pass_falsely_no_more_than_delta():
    def chance(**more):
        passing = [k for k in range(10) if check(log(k).rename({"n": "doc_id"}), **ROLES, max_error=0.1, **more)]
        return binom.pmf(passing, 100, 0.101).sum()

    assert 0 < chance() <= 0.05 < 0.3 < chance(assume="independent")


KEYS = {
    "patientID": pl.col("n") + 1,
    "ref": pl.format("AB-{}", pl.col("n") + 1000),
    "body": pl.format("Which of these four is right about topic {}?", "n"),
    "doc": pl.struct(meta=pl.struct(id="n")),
}


@pytest.mark.slow
@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("form", ["jsonl", "parquet", "polars", "pandas"])
def test_any_key_in_any_form_is_seen(tmp_path, key, form):
    rows = log(7).with_columns(KEYS[key].alias(key)).drop("n")
    table = {"polars": rows, "pandas": pd.DataFrame(rows.to_dicts())}.get(form, tmp_path / "rows")
    {"jsonl": rows.write_ndjson, "parquet": rows.write_parquet}.get(form, id)(tmp_path / "rows")
    name = key.replace("doc", "doc.meta.id")
    for roles in (ROLES, {"correct": "ok"}):
        assert f'--group "{name}"' in check(table, **roles, max_error=0.1).void_if[0]
        assert check(table, **roles, max_error=0.1, group=name).verdict == "not_shown"


@pytest.mark.slow
@pytest.mark.parametrize("roles", [ROLES, {"correct": "ok"}])
@pytest.mark.parametrize(("n_wrong", "n_epochs"), [(0, 10), (1, 2)])
def test_repeats_count_though_there_are_no_errors_to_show_them(roles, n_wrong, n_epochs):
    rows = log(n_wrong, n_epochs=n_epochs).rename({"n": "id"})
    assert [check(rows, **roles, max_error=each).verdict for each in (None, 0.025 + n_wrong / 100)] == ["void"] * 2
    both = check(rows, **roles, max_error=0.06)
    assert (both.verdict, both.error_upper) == ("pass", check(rows, **roles, group="id").error_upper)


@pytest.mark.slow
def test_compare_and_coarser_groups_and_an_index():
    rows = log(3).with_columns(new="y", case_id="n", visit_id=pl.int_range(1000))
    assert compare(rows, truth="y", pred=["p", "new"]).verdict == "void"
    assert compare(rows, truth="y", pred=["p", "new"], assume="independent").better == "new"
    assert '"case_id"' in check(rows, **ROLES, group="visit_id").void_if[0]
    assert check(pd.DataFrame(rows.to_dicts()).set_index("case_id"), **ROLES).verdict == "void"


def test_repeats_that_lie_far_apart_in_a_large_file_stay_together(tmp_path, monkeypatch):
    monkeypatch.setattr(repeats, "_MOST_ROWS", 1000)
    monkeypatch.setattr(other_columns, "_NUMBERS_AT_ONCE", 20_000)
    pl.concat([answers(50_001, 0.1).with_row_index("id")] * 2).write_parquet(tmp_path / "rows")
    assert check(tmp_path / "rows", **ROLES).verdict == "void"


def test_columns_that_say_nothing_against_the_rows_stop_nothing():
    generator = np.random.default_rng(1)
    rows = answers(2000, 0.002, n_classes=30).with_columns(
        shop_id=generator.integers(200, size=2000),
        class_id="y",
        meaning=pl.format("a long description of the class numbered {}", "y"),
        tags=pl.concat_list("y", "p"),
        user_id=pl.lit(b"\xff"),
        at=pl.Series([object()] * 2000, dtype=pl.Object),
    )
    assert check(rows, **ROLES) == check(rows.select("y", "p"), **ROLES)


def test_only_what_survives_the_worst_labels_passes():
    rows = flagged_only()
    for wanted in ("recall>=0.9", ()):
        assert "--assume labelled-only" in check(rows, **ROLES, require=wanted).void_if[0]
        assert check(rows, truth="y", score="s", require=wanted).verdict == "void"
    assert check(rows, **ROLES, require="recall>=0.9", assume="labelled-only")
    assert check(rows, truth="y", score="s", require="auc>=0.8").verdict == "void"
    assert check(rows, **ROLES, require="precision>=0.75")
    assert check(rows, truth="y", score="s", threshold=0.5, require="precision>=0.75")


@pytest.mark.slow
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("wanted", ["error<=0.2", "recall[0]>=0.6", "fpr[0]<=0.4", "f1[0]>=0.6", "cost<=0.9"])
def test_a_bound_that_survives_holds_for_every_labelling(n_classes, wanted):
    rows, roles = answers(1000, 0.02, n_classes=n_classes), {**ROLES, "require": wanted, "costs": {"0": 3}}
    is_hidden = (pl.col("p") == 1) & (pl.int_range(1000) % 6 == 0)
    (claim,) = check(rows.with_columns(y=pl.when(~is_hidden).then("y")), **roles).claims
    filled = (rows.with_columns(y=pl.when(is_hidden).then(label).otherwise("y")) for label in range(n_classes))
    assert claim.bound == (max if claim.side == "upper" else min)(
        check(each, **roles).claims[0].bound for each in filled
    )


def test_other_ways_to_pick_the_rows_that_get_a_label():
    hardness = np.random.default_rng(1).random(4000)
    rows = answers(4000, hardness / 5).with_columns(x=hardness, site=pl.Series(hardness > 0.5), new="y")
    easy = rows.with_columns(y=pl.when(pl.col("x") < 0.4).then("y"))
    assert check(easy.drop("x"), **ROLES, by="site", max_error=0.08).verdict == "void"
    assert check(easy.rename({"x": "confidence"}), **ROLES, max_error=0.08).verdict == "void"
    mostly = rows.with_columns(y=pl.when((pl.col("x") < 0.6) | (pl.int_range(4000) % 4 == 0)).then("y"))
    assert '"x"' in check(mostly.drop("site"), **ROLES, max_error=0.09).void_if[0]
    whole = flagged_only().with_row_index("id")
    assert check(whole.drop_nulls().select("id", "y"), predictions=whole, id="id", **ROLES).verdict == "void"


def test_compare_is_held_to_the_worst_labels_too():
    rows = flagged_only().with_columns(never=False)
    assert compare(rows, truth="y", pred=["never", "p"], metric="recall").verdict == "void"
    found = compare(rows, truth="y", pred=["never", "p"])
    whole = compare(rows.fill_null(False), truth="y", pred=["never", "p"])
    assert (found.better, found.difference_lower) == ("p", whole.difference_lower)


def test_labels_that_are_missing_at_random_go_through_and_the_headline_says_so(run, tmp_path):
    is_kept = pl.Series(np.random.default_rng(1).random(2000) < 0.4)
    rows = answers(2000, 0.03).with_columns(new="y", y=pl.when(is_kept).then("y"), status=is_kept)
    rows.write_csv(path := tmp_path / "rows.csv")
    for command, *flags in (["check"], ["check", "--max-error", "6%"], ["compare", "--pred", "new"]):
        done = run(command, path, "--truth", "y", "--pred", "p", *flags)
        assert (done.code, "of rows that get a label" in done.out.splitlines()[0]) == (0, True)


def broken(late=0.3):
    rows = answers(5000, np.repeat([0.02, late], [4500, 500]))
    return rows.with_columns(s=(pl.col("p") + np.random.default_rng(1).random(5000)) / 2, ok=pl.col("y") == pl.col("p"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked",
    [
        ROLES,
        {**ROLES, "max_error": 0.07},
        {**ROLES, "require": "precision>=0.9"},
        {**ROLES, "require": "macro_f1>=0.9"},
        {**ROLES, "costs": {"1": 4}},
        {"correct": "ok"},
        {"truth": "y", "score": "s", "require": "recall>=0.9"},
        {"truth": "y", "score": "s", "require": "auc>=0.9"},
    ],
)
def test_the_latest_rows_can_refute_any_claim(asked):
    assert "--assume unordered" in check(broken(), **asked).void_if[0]
    assert check(broken(), **asked, assume="unordered").verdict == check(shuffled(broken()), **asked).verdict != "void"


def test_the_latest_rows_go_by_a_date_if_there_is_one():
    rows = broken().with_columns(day=pl.lit(datetime.date(2024, 1, 1)) + pl.duration(days=pl.int_range(5000) // 50))
    for each in (rows.reverse(), shuffled(rows).with_columns(pl.col("day").dt.to_string("%d/%m/%Y"))):
        assert 'by "day"' in check(each, **ROLES, max_error=0.07).void_if[0]
    assert (
        compare(rows.with_columns(old=shuffled(rows).select(ok="ok")["ok"]), correct=["old", "ok"], margin=0.02).verdict
        == "void"
    )


def test_latest_rows_that_meet_the_limit_leave_the_limit_alone():
    result = check(broken(0.15), **ROLES, max_error=0.2)
    assert (result.verdict, result.error_upper, result.claims[0].bound) == ("pass", 0.2, 0.2)


@pytest.mark.slow
@pytest.mark.parametrize("order", [["y"], ["p"], ["s"], ["y", "s"]], ids=" ".join)
@pytest.mark.parametrize("descending", [False, True])
def test_a_table_that_was_only_sorted_goes_through(order, descending):
    generator = np.random.default_rng(0)
    y, is_far = generator.random(4000) < 0.1, generator.random(4000) < 0.15
    s = generator.normal(2.5 * y, 0.7 + is_far)
    rows = pl.DataFrame({"y": y, "s": s, "p": s > 1.5, "site": np.where(is_far, "far", "near")})
    ordered = rows.sort(order, descending=descending, maintain_order=True)
    for asked in (ROLES, {**ROLES, "by": "site"}, {"truth": "y", "score": "s", "threshold": 1.5}):
        assert check(ordered, **asked).claims == check(rows, **asked).claims


def test_other_columns_excuse_a_decline_only_if_time_cannot_have_ordered_them():
    rows, place = broken(), np.arange(5000)
    towns = np.array(["Aachen", "Bonn", "Celle", "Dresden", "Essen"])[place // 1000]
    for cells in (np.where(place < 4500, "opus", "zeta"), np.cumsum(rows["s"].to_numpy()), np.roll(towns, 1000)):
        assert check(rows.with_columns(other=cells), **ROLES, max_error=0.07).verdict == "void"
    assert check(rows.with_columns(town=towns), **ROLES, max_error=0.07)
    assert check(rows.with_columns(site=place < 4500), **ROLES, by="site").verdict is None


@pytest.mark.parametrize("key", [pl.col("n"), pl.format("img/{}.png", "n")])
def test_a_key_of_any_name_shows_by_repeating_evenly(key):
    assert '--group "thing"' in check(log(7).with_columns(thing=key).drop("n"), **ROLES, max_error=0.1).void_if[0]


def test_a_key_is_seen_in_the_table_of_predictions_and_in_the_index_of_a_series():
    rows = log(7).rename({"n": "qid"}).with_row_index("id")
    found = check(rows.select("id", "y"), predictions=shuffled(rows).drop("y"), id="id", **ROLES, max_error=0.1)
    indexed = pd.DataFrame(rows.to_dicts()).set_index("qid")
    assert '"qid"' in found.void_if[0]
    assert '"qid"' in check(truth=indexed["y"], pred=indexed["p"], max_error=0.1).void_if[0]


def test_a_model_that_is_not_the_best_gets_no_bound_if_its_errors_cluster(tmp_path):
    rows = log(7).rename({"n": "doc_id"})
    rows = rows.with_columns(new=(pl.col("y") + (pl.int_range(1000) % 40 == 0)) % 4)
    found = check(rows, truth="y", pred=["p", "new"], max_error=0.1)
    assert [(each.verdict, each.error_upper is None) for each in found.candidates] == [("void", True), ("pass", False)]
    assert '"p" gets no bound' in found.warnings[0]
    errbound.write_report(found, tmp_path / "page.html")


def test_categories_and_the_attributes_of_a_few_things_are_no_repeats():
    generator = np.random.default_rng(1)
    kind, town = generator.integers(14, size=3000), generator.integers(300, size=3000)
    rows = answers(3000, 0.01 + 0.008 * kind).with_columns(
        task=np.array(list("abcdefghijklmn"))[kind],
        department=np.char.add("The department of applied subject ", kind.astype(str)),
        lat=generator.random(300)[town],
        lon=generator.random(300)[town],
    )
    assert check(rows, **ROLES, max_error=0.1)


def test_copies_show_beside_a_column_of_marks_too():
    rows = log(7).with_columns((pl.col("n").hash(seed) % 9000).alias(f"x{seed}") + pl.col("y") for seed in range(4))
    rows = rows.sample(800, seed=0).drop("n", "y", "p")
    assert "repeat another row" in check(rows, correct="ok", max_error=0.1).void_if[0]


def test_copies_that_lean_to_a_class_or_make_the_verdict():
    generator = np.random.default_rng(0)
    y = generator.random(3000) < 0.3
    rows = pl.DataFrame({"a": generator.normal(2.5 * y), "b": generator.random(3000), "y": y})
    model = LogisticRegression().fit(rows.drop("y").to_numpy(), y)
    rows = rows.with_columns(p=model.predict(rows.drop("y").to_numpy()))

    def verdicts(table, **asked):
        by_model = check(table.select("a", "b").to_numpy(), truth=table["y"], pred=model, **asked)
        return {by_model.verdict, check(table, **ROLES, train=rows.select("a", "b", "y") * 2, **asked).verdict}

    limit = check(rows, **ROLES).error_upper - 0.002
    padded = shuffled(pl.concat([rows, rows.filter(pl.col("y") == pl.col("p")).head(250)]))
    assert verdicts(shuffled(pl.concat([rows, rows.filter("y").head(500)]))) == {"void"}
    assert verdicts(padded, max_error=limit) == {"void"}
    assert verdicts(padded, max_error=limit, assume="independent") == verdicts(padded, max_error=0.2) == {"pass"}


@pytest.mark.parametrize("model", [{"pred": "p"}, {"score": "s", "threshold": 1.0}], ids=["labels", "scores"])
def test_a_class_that_was_oversampled_shows_in_the_columns_beside_the_predictions(model):
    generator = np.random.default_rng(0)
    y = generator.random(4000) < 0.1
    score = generator.normal(size=4000) + 2 * y
    rows = pl.DataFrame({"y": y, "p": score >= 1, "s": score, "amount": generator.lognormal(size=4000)})
    padded = pl.concat([rows, rows.filter("y")[:300]]).sample(fraction=1, shuffle=True, seed=0)
    asked = {"truth": "y", "require": "precision>=0.42", **model}
    assert check(rows, **asked).verdict == "fail"
    assert check(padded, **asked, assume="independent").verdict == "pass"
    assert 'above all where "y" is "True"' in check(padded.with_row_index("id"), **asked).void_if[0]


def test_labels_that_are_missing_at_random_go_through_where_a_subgroup_has_no_name():
    place = np.arange(6000)
    truth, region = np.where(place % 7, np.where(place % 2, "a", "b"), None), np.array(["n", "s", None])[place % 3]
    result = check(truth=truth.tolist(), pred=np.where(place % 2, "a", "b"), by=region.tolist(), max_error=0.01)
    assert (result.verdict, len(result.claims)) == ("pass", 3)
