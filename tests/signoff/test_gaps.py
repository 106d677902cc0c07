"""Gaps and ratios between subgroups, several ways to part the rows, and the share that is flagged."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom
from trials import DELTA, misses

from errbound import InputError, check, compare


def table(**counts):
    """Positive rows, of which each subgroup has (caught, all), and a few right rejections."""
    rows = [(name, 1, int(at < k)) for name, (k, n) in counts.items() for at in range(n)]
    rows += [(name, 0, 0) for name in counts for _ in range(5)]
    return pl.DataFrame(rows, ["g", "y", "p"], orient="row").sample(fraction=1, shuffle=True, seed=0)


def gap(rows, require="gap(recall)<=0.2", **options):
    return check(rows, **{"truth": "y", "pred": "p", "by": "g"} | options, require=require)


def people(n_rows=3000, seed=0):
    generator = np.random.default_rng(seed)
    truth = generator.integers(2, size=n_rows)
    old, new = (truth ^ (generator.random(n_rows) < chance) for chance in (0.25, 0.1))
    ways = {"sex": generator.choice(["F", "M"], n_rows), "age": generator.choice(["young", "mid", "old"], n_rows)}
    return pl.DataFrame({"y": truth, "p": new, "old": old, "s": new + generator.random(n_rows), **ways})


def test_the_line_is_the_worst_pairs_bound_at_the_whole_of_delta():
    (claim,) = gap(table(a=(160, 200), b=(150, 200), c=(1550, 2000))).claims
    assert (claim.bound, claim.observed, claim.log_share) == (pytest.approx(0.1208, abs=2e-4), pytest.approx(0.05), 0)
    assert [(each.subgroup, each.observed) for each in claim.between] == [("a", 0.8), ("b", 0.75), ("c", 0.775)]


def test_a_ratio_is_of_the_metric_as_it_is_named():
    rows = table(a=(150, 300), b=(98, 200))
    assert gap(rows, "ratio(sensitivity[1])>=0.8").claims[0].bound == pytest.approx(0.832, abs=1e-4)
    rows = table(a=(285, 300), b=(180, 200))
    assert (gap(rows, "ratio(recall)>=0.8").verdict, gap(rows, "ratio(fnr)>=0.8").verdict) == ("pass", "not_shown")


def test_the_three_verdicts():
    rows = table(a=(900, 1000), b=(700, 1000))
    results = [gap(rows, f"gap(recall)<={limit}") for limit in (0.25, 0.21, 0.1)]
    assert [each.verdict for each in results] == ["pass", "not_shown", "fail"]
    assert 0.1 < results[2].claims[0].refuting_bound < 0.2
    assert results[1].next_test.n_rows > 20_000
    assert 0.777 < gap(rows, "ratio(recall)>=0.9").claims[0].refuting_bound < 0.9


@pytest.mark.parametrize("label", [0, None], ids=["no positive", "no label"])
@pytest.mark.parametrize("require", ["gap(recall)<=0.99", "ratio(recall)>=0.01"])
def test_an_empty_subgroup_never_passes(label, require):
    rows = pl.concat(
        [
            pl.DataFrame({"g": "c", "y": pl.Series([label] * 3, dtype=pl.Int64), "p": pl.Series([1] * 3)}),
            table(a=(160, 200), b=(150, 200)),
        ]
    )
    result = gap(rows, require, assume="labelled-only")
    assert (result.verdict, result.claims[0].observed) == ("not_shown", None)


def test_one_subgroup_has_no_gap():
    with pytest.raises(InputError, match="from 2 to 50 subgroups"):
        gap(table(a=(160, 200)))


@pytest.mark.parametrize("require", ["gap(recall)<=0.5", "gap(flagged)<=0.5", "gap(precision)<=0.5"])
def test_missing_predictions_widen_a_gap_whichever_way_they_might_fall(require):
    rows = table(a=(160, 200), b=(150, 200))
    is_lost = pl.int_range(pl.len()) % 10 == 0
    lost = gap(rows.with_columns(p=pl.when(~is_lost).then("p")), require).claims[0].bound
    for name in "ab":
        for given in (pl.col("g") == name, (pl.col("g") == name) == (pl.col("y") == 1)):
            filled = rows.with_columns(p=pl.when(is_lost).then(given.cast(pl.Int64)).otherwise("p"))
            assert gap(filled, require).claims[0].bound <= lost


def test_flagged_counts_rows_that_have_no_label_and_needs_none():
    rows = people()
    whole, some = gap(rows, "ratio(flagged)>=0.8", by="sex"), rows.with_columns(y=pl.when(pl.col("p") == 1).then("y"))
    assert gap(some, "ratio(flagged)>=0.8", by="sex").claims == whole.claims
    bare = gap(rows.drop("y"), "ratio(flagged)>=0.8", by="sex", truth=None)
    assert (bare.claims, bare.observed_error, bare.estimates, bare.n_rows) == (whole.claims, None, (), 3000)
    floor, ceiling = check(pred=rows["p"], require=["flagged>=0.4", "flagged<=0.6"]).claims
    assert floor.bound < floor.observed == pytest.approx(ceiling.observed) == rows["p"].mean()
    with pytest.raises(InputError, match="--truth"):
        gap(rows, by="sex", truth=None)


def test_unlabelled_rows_that_differ_void_a_gap_that_needs_labels():
    rows = people().with_columns(y=pl.when((pl.col("p") == 1) | (pl.int_range(pl.len()) % 3 > 0)).then("y"))
    assert gap(rows, "gap(recall)<=0.9", by="sex").verdict == "void"


def test_a_gap_that_opens_in_the_latest_rows_is_void_but_a_sorted_table_is_not():
    rows = people(8000)
    late = rows.with_columns(p=pl.when((pl.int_range(pl.len()) > 7600) & (pl.col("sex") == "F")).then(0).otherwise("p"))
    assert gap(late.drop("s"), "gap(flagged)<=0.1", by="sex").verdict == "void"
    for order in ("y", "sex", "p", ["sex", "y"]):
        assert gap(rows.sort(order, maintain_order=True), "gap(flagged)<=0.1", by="sex").verdict == "pass"


def test_each_way_of_parting_has_its_share_of_delta():
    rows, options = people(), {"truth": "y", "pred": "p", "require": ["recall>=0.8", "gap(fpr)<=0.1"]}
    both = check(rows, by=["sex", "age"], **options).claims
    apart = [claim for by in ("sex", "age") for claim in check(rows, by=by, delta=0.025, **options).claims]
    assert sorted(each.bound for each in both) == pytest.approx(sorted(each.bound for each in apart))
    assert [each.subgroup or each.by for each in both] == [
        "sex=F",
        "sex=M",
        "age=mid",
        "age=old",
        "age=young",
        "sex",
        "age",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("writer", ["write_csv", "write_parquet", "write_ndjson"])
def test_a_plus_combines_columns_unless_one_has_that_name(run, tmp_path, writer):
    def claims(rows):
        getattr(rows, writer)(tmp_path / "rows")
        found = run("check", tmp_path / "rows", "--truth", "y", "--pred", "p", "--by", "sex+age", "--json").json
        return {each["subgroup"]: each["bound"] for each in found["claims"]}

    rows = people()
    assert claims(rows) == claims(rows.with_columns((pl.col("sex") + " + " + pl.col("age")).alias("sex+age")))
    assert list(claims(rows.with_columns(pl.col("sex").alias("sex+age")))) == ["F", "M"]
    assert list(
        claims(rows.with_columns(age=pl.col("age").replace({"old": None, "mid": "YOUNG"}).str.to_titlecase()))
    ) == [f"{sex} + {age}" for sex in "FM" for age in ("(empty)", "Young")]


def test_a_threshold_is_chosen_to_meet_a_gap():
    rows = people(6000).with_columns(s=pl.col("s") + 0.25 * (pl.col("sex") == "M"))
    result = check(rows, truth="y", score="s", by=["sex", "age"], require="gap(flagged)<=0.1")
    flagged = rows.group_by("sex").agg((pl.col("s") >= result.threshold).mean())["s"]
    assert result.verdict == "pass"
    assert flagged.max() - flagged.min() < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["rows", "groups", "anytime"])
def test_a_gap_is_covered_where_a_bootstrap_of_rows_is_not(kind):
    rates, size = np.array([0.97, 0.87, 0.9]), 6 if kind == "groups" else 1

    def trial(generator):
        by = np.repeat([0, 1, 2], [40, 5, 40])
        by, flagged = by.repeat(size), (generator.random(len(by)) < rates[by]).repeat(size).astype(int)
        more = {"groups": {"group": np.arange(len(by)) // size}, "anytime": {"anytime": True}}.get(kind, {})
        result = check(pred=flagged, by=by, require="gap(flagged)<=0.9", delta=DELTA, assume="unordered", **more)
        sizes = np.bincount(by)
        again = generator.binomial(sizes, np.bincount(by, flagged) / sizes, (200, 3)) / sizes
        return result.claims[0].bound < 0.1, np.quantile(again[:, 0] - again[:, 1], 1 - DELTA) < 0.1

    misses(trial)


@pytest.mark.slow
def test_a_fair_model_is_seldom_refuted_among_many_subgroups():
    def trial(generator):
        by, flagged = np.arange(800) % 8, generator.integers(2, size=800)
        ends = np.argsort(np.bincount(by, flagged))[[0, -1]]
        options, is_end = {"require": "gap(flagged)<=0.001", "delta": DELTA}, np.isin(by, ends)
        return [check(pred=flagged[kept], by=by[kept], **options).verdict == "fail" for kept in (by >= 0, is_end)]

    misses(trial, 60)


def test_a_comparison_must_hold_in_every_subgroup():
    rows = people(6000).drop("s")
    options = {"truth": "y", "pred": ["old", "p"], "by": ["sex", "age"]}
    assert (compare(rows, **options).better, compare(rows, margin=0.01, **options).verdict) == ("p", "pass")
    is_hurt = (pl.col("age") == "old") & (pl.int_range(pl.len()) % 3 == 0)
    hurt = compare(rows.with_columns(p=pl.when(is_hurt).then(1 - pl.col("y")).otherwise("p")), margin=0.01, **options)
    assert (hurt.verdict, hurt.better, hurt.difference_lower > 0) == ("fail", None, True)
    assert [each.subgroup for each in hurt.subgroups if each.better == "old"] == ["age=old"]


@pytest.mark.slow
def test_the_subgroups_of_a_comparison_hold_together():
    def trial(generator):
        truth, by = generator.integers(2, size=900), np.arange(900) % 6
        models = {name: truth ^ (generator.random(900) < 0.3) for name in "ab"}
        result = compare(truth=truth, pred=models, by=by, delta=DELTA, assume="unordered")
        wins, losses = (np.bincount(by, (models[a] == truth) & (models[b] != truth)) for a, b in ("ab", "ba"))
        alone = binom.cdf(np.minimum(wins, losses), wins + losses, 0.5) < DELTA / 2
        return any(each.better for each in result.subgroups), alone.any()

    misses(trial, 40)


@pytest.mark.parametrize("stray", ["Y", "1", "ERROR"])
def test_with_no_labels_a_third_word_is_in_doubt(stray):
    rows = people().with_columns(p=pl.when(old=1).then(pl.lit("yes")).otherwise(pl.lit("no")))
    rows = rows.with_columns(p=pl.when(sex="M", p="no", age="old").then(pl.lit(stray)).otherwise("p"))
    options = {"pred": "p", "positive": "yes", "by": "sex", "require": "gap(flagged)<=0.08"}
    assert [check(rows, **options, spelling=each).verdict for each in (None, "keep")] == ["not_shown", "pass"]


def test_a_certificate_with_no_labels_keeps_to_its_own_classes(tmp_path):
    check(people(), pred="p", by="sex", require="gap(flagged)<=0.08", out=tmp_path / "c.json")
    unfair = people().with_columns(p=pl.col("sex") == "M")
    assert check(unfair, certificate=tmp_path / "c.json").verdict == "fail"
    with pytest.raises(InputError, match="same terms"):
        check(unfair.with_columns(p=pl.col("sex")), certificate=tmp_path / "c.json")


@pytest.mark.parametrize("model", ["pred", "score"])
def test_predictions_with_no_test_row_are_neither_flagged_rows_nor_a_subgroup(model):
    rows = people().with_row_index("id")
    answers = pl.concat([rows.select("id", "p"), rows.select(pl.col("id") + 3000, pl.col("p") * 0)])
    options = {"truth": "y", model: "p", "predictions": answers, "id": "id", "by": "sex", "assume": "labelled-only"}
    options |= {"threshold": 0.5} if model == "score" else {}
    assert check(rows.drop("p"), **options, require="flagged<=0.4").verdict == "fail"
    options |= {"predictions": answers[:3003], "assume": None}
    assert check(rows.drop("p"), **options, require="gap(recall)<=0.1").verdict == "pass"


def test_flagged_is_watched_on_all_rows_and_said_to_be_of_them():
    rows, is_late = people(4000), pl.int_range(4000) >= 3600
    lagging = rows.with_columns(y=pl.when(~is_late).then("y"), p=pl.col("p") | is_late.cast(int))
    assert check(lagging, truth="y", pred="p", require=["flagged<=0.6", "error<=0.3"]).verdict == "void"
    chosen = rows.with_columns(y=pl.when(p=1).then("y"))
    result = check(chosen, truth="y", pred="p", require=["flagged<=0.6", "precision>=0.8"], assume="labelled-only")
    assert (result.verdict, "flagged is of all rows" in result._repr_html_()) == ("pass", True)


def test_the_same_subgroups_cannot_be_counted_twice():
    with pytest.raises(InputError, match="same columns"):
        gap(people(), by=["sex+age", "age+sex"])
