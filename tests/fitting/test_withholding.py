"""Where `fit` can see that its result would be unsound, it gives none: it asks, or the verdict is void."""

import json

import numpy as np
import polars as pl
import pytest
from samples import fitted, loans

import errbound
from errbound import CertifiedClassifier, InputError
from errbound.fitting import proposing
from errbound.storage.file import checksum

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")


def frauds(n_rows, seed=0):
    generator = np.random.default_rng(seed)
    y = generator.random(n_rows) < 0.15
    columns = {"a": generator.normal(size=n_rows) + 2 * y, "b": generator.normal(size=n_rows)}
    return pl.DataFrame({**columns, "y": np.where(y, "yes", "no")})


def with_copies(frame, copies):
    return pl.concat([frame, copies]).sample(fraction=1, shuffle=True, seed=0)


OVERSAMPLED = with_copies(frauds(2000), frauds(2000).filter(y="yes")[:200])


@pytest.fixture
def fit(run, tmp_path):
    def fit_rows(frame, *options):
        frame.write_csv(tmp_path / "rows.csv")
        return run("fit", tmp_path / "rows.csv", "--target", "y", "--models", "tree", *options)

    return fit_rows


def test_void_exits_with_3_before_any_search_and_writes_nothing(fit, tmp_path, monkeypatch):
    keys = fit(frauds(300), "--json").json.keys()
    monkeypatch.setattr(proposing, "ListPrior", None)
    outputs = ["--out", tmp_path / "model.json", "--report", tmp_path / "page.html"]
    outcome = fit(OVERSAMPLED, "--max-error", "40%", *outputs)
    assert (outcome.code, outcome.out[:4], "%" in outcome.out) == (3, "VOID", False)
    assert "--assume independent" in " ".join(outcome.out.split())
    found = fit(OVERSAMPLED, *outputs, "--json").json
    assert (found["verdict"], found["error_upper"], found["claims"], found.keys()) == ("void", None, [], keys)
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_a_declared_fact_lets_it_through_and_cannot_be_struck_from_the_file(fit, run, tmp_path):
    path = tmp_path / "model.json"
    assert fit(OVERSAMPLED, "--assume", "independent", "--out", path).code == 0
    assert "declared with --assume independent" in " ".join(run("show", path).out.split())
    assert errbound.verify(path, tmp_path / "rows.csv")
    saved = json.loads(path.read_text())
    saved["certificate"]["assumes"].pop()
    path.write_text(json.dumps({**saved, "checksum": checksum(saved)}))
    assert errbound.verify(path).verdict == "fail"


@pytest.mark.slow
def test_a_void_estimator_predicts_but_has_no_bound_to_show_save_or_export(tmp_path):
    model = CertifiedClassifier("tree", max_error=0.4).fit(OVERSAMPLED.drop("y"), OVERSAMPLED["y"])
    assert (model.certificate_.verdict, bool(model.certificate_), model.frontier_) == ("void", False, ())
    assert {(each.error_upper, each.bound) for each in model.candidates_} == {(None, None)}
    assert model.score(OVERSAMPLED.drop("y"), OVERSAMPLED["y"]) > 0.8
    for hand_over in (
        lambda: model.save(tmp_path / "model.json"),
        lambda: errbound.export(model, to="sql"),
        lambda: errbound.write_report(model, tmp_path / "page.html"),
    ):
        with pytest.raises(InputError, match="void"):
            hand_over()
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_certificate_is_true_only_if_it_passed():
    passed, missed, plain = (fitted(loans(), models="tree", max_error=most).certificate for most in (0.4, 0.001, None))
    assert (bool(passed), bool(passed.claims[0]), bool(missed)) == (True, True, False)
    with pytest.raises(InputError, match="neither true nor false"):
        bool(plain)


@pytest.mark.slow
def test_copies_of_the_easy_rows_cannot_carry_a_pass_or_a_bound():
    """They are under a tenth of the table, and of each class."""
    generator = np.random.default_rng(0)
    x = generator.normal(size=40_000)
    frame = pl.DataFrame({"x": x, "z": x[::-1], "y": (x > 0) ^ (generator.random(len(x)) < 0.3)})
    padded = with_copies(frame, frame.filter((pl.col("x") > 0) == pl.col("y"))[:3900])
    options = {"models": "tree", "max_size": 1}
    assert fitted(padded, "y", max_error=0.29, assume="independent", **options).certificate.verdict == "pass"
    for limit in (0.29, None):
        assert "does not hold up without them" in fitted(padded, "y", max_error=limit, **options).certificate.void_if[0]
    assert fitted(padded, "y", max_error=0.38, **options).certificate.verdict == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_harmless_copies_do_not_cost_a_threshold_its_pass(seed, tmp_path):
    frame = with_copies(frauds(3000, seed), frauds(3000, seed)[:200])
    model = CertifiedClassifier("linear", require="recall>=0.8").fit(frame.drop("y"), frame["y"])
    model.save(tmp_path / "model.json")
    assert errbound.verify(tmp_path / "model.json", frame)


def unlabelled(frame, where):
    return frame.with_columns(y=pl.when(where).then(None).otherwise("y"))


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--require", "recall>=0.9"]], ids=str)
@pytest.mark.parametrize("where", [pl.col("a") < 0.8, pl.col("b").abs() > 1], ids=["unflagged", "unusual"])
def test_rows_that_were_picked_for_a_label_need_declaring(fit, where, options):
    frame = unlabelled(frauds(4000), where)
    outcome = fit(frame, *options, "--json")
    assert (outcome.code, "--assume labelled-only" in outcome.json["void_if"][0]) == (3, True)
    outcome = fit(frame, *options, "--assume", "labelled-only")
    headline = next(line for line in outcome.out.splitlines() if line.startswith(("PASS", "Guarantee")))
    assert (outcome.code, "of rows that get a label" in headline) == (0, True)


@pytest.mark.slow
def test_labels_that_are_missing_at_random_need_nothing_but_the_words(fit):
    outcome = fit(unlabelled(frauds(4000), pl.int_range(4000) % 3 == 0), "--max-error", "20%")
    assert "PASS: this model gets at most 20% of future rows wrong, of rows that get a label (" in outcome.out


@pytest.mark.slow
def test_a_few_unlike_rows_leave_a_pass_that_survives_their_worst_labels():
    frame = unlabelled(frauds(6000), pl.col("b") > 1.65)
    verdicts = [fitted(frame, "y", models="tree", max_error=most).certificate.verdict for most in (0.135, 0.2)]
    assert verdicts == ["void", "pass"]
    assert fitted(frame, "y", models="tree", max_error=0.135, assume="labelled-only").certificate.verdict == "pass"


WORDS = np.arange(600) % 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("columns", "options", "answer"),
    [
        ({"y": np.array(["high risk", "high_risk", "low"])[WORDS]}, [], ["--spelling", "keep"]),
        ({"y": np.array(["yes", "no", "None"])[WORDS]}, [], ["--na", "class"]),
        (
            {"g": [f"{each // 2:03}" if each % 2 else str(each // 2) for each in range(600)]},
            ["--group", "g"],
            ["--spelling", "keep"],
        ),
        ({"g": np.array(["Co", "CO", "Fe"])[WORDS]}, ["--by", "g"], ["--spelling", "merge"]),
    ],
    ids=["twin labels", "a mark or a class", "groups 007 and 7", "subgroups by case"],
)
def test_words_that_could_be_read_two_ways_are_asked_about(fit, columns, options, answer):
    frame = frauds(600).with_columns(**{name: pl.Series(cells) for name, cells in columns.items()})
    outcome = fit(frame, *options)
    assert (outcome.code, " ".join(answer) in outcome.err) == (2, True)
    assert fit(frame, *options, *answer).code == 0


def test_none_among_grades_is_a_class(fit):
    outcome = fit(frauds(600).with_columns(y=pl.Series(np.array(["none", "mild", "severe"])[WORDS])), "--json")
    assert (outcome.code, outcome.json["n_rows"]) == (0, 600)


@pytest.mark.parametrize("own", ["id", "loaded"])
def test_copies_show_though_each_got_an_id_or_a_date_of_its_own(fit, own):
    place = np.arange(OVERSAMPLED.height)
    cells = {"id": np.maximum(place, 1), "loaded": np.datetime64("2024-01-01") + place % 700}[own]
    assert fit(OVERSAMPLED.with_columns(pl.Series(own, cells))).out.startswith("VOID")


def test_a_class_whose_rows_lie_close_together_is_not_taken_for_an_oversampled_one(fit):
    generator = np.random.default_rng(0)
    y = generator.random(6000) < 0.05
    shapes = generator.integers(2, 14, size=(12, 10))[generator.integers(12, size=6000)]
    tight = shapes + (generator.random((6000, 10)) < 0.22) * generator.choice([-1, 1], (6000, 10))
    cells = np.where(y[:, None], tight, generator.integers(16, size=(6000, 10)))
    assert fit(pl.DataFrame(cells).with_columns(y=y)).code == 0


def test_labels_that_were_chosen_by_an_ignored_column(fit):
    rows = frauds(3000).with_columns(flagged=pl.int_range(3000) % 2 == 0)
    rows = rows.with_columns(y=pl.when("flagged").then("y"), reviewer=pl.when("flagged").then(pl.lit("Ann")))
    assert '"flagged"' in fit(rows, "--ignore", "flagged", "--ignore", "reviewer").out
    assert fit(rows.drop("flagged"), "--ignore", "reviewer").code == 0
