"""The sealed rows have no say until a run is paid for, and the guarantees of all the runs hold together."""

import os

import numpy as np
import polars as pl
import pytest
from samples import loans, with_sites
from scipy.stats import binom

from errbound import CertifiedClassifier, Study
from errbound.studies.file import StudyFile
from errbound.tables.split import unpacked
from errbound.theorems.studies import run_weight

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

N = 900
FRAME = with_sites(loans(N, noise=0.3)).with_columns(family=pl.int_range(N) // 2, day=pl.int_range(N))
STRANGE = loans(N, seed=1, noise=1).select(
    age=pl.col("age") * 1000, income=pl.lit("none"), job=pl.col("job").str.to_uppercase() + "S", site=pl.lit("west")
)
REQUESTS = {
    "explore, plain": "explore --ignore family",
    "explore, by subgroup": "explore --ignore family --require recall>=0.7 --require precision>=0.9 --by site",
    "explore, a band in groups": "explore --group family --abstain review --max-error 10%",
    "explore, by time": "explore --ignore family --time day --objective auc",
    "explore, as JSON": "explore --ignore family --cost no=3 --json",
    "fit, hopeless": "fit --ignore family --max-error 2%",
    "fit, judged": "fit --ignore family --max-error 9% --anyway --report page.html",
    "fit, judged, as JSON": "fit --ignore family --require recall>=0.9 --require precision>=0.95 --anyway --json",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REQUESTS)
@pytest.mark.parametrize("changes_labels", [False, True], ids=["features", "features and labels"])
def test_replacing_the_sealed_rows_changes_no_byte(run_again, tmp_path, monkeypatch, name, changes_labels):
    monkeypatch.chdir(tmp_path)
    if changes_labels:
        monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda seed, sums: seed)
    command, *options = REQUESTS[name].split()

    def printed(frame):
        frame.write_csv("rows.csv")
        outcome = run_again(
            command, "rows.csv", "--target", "repaid", "--models", "tree,linear", "--max-size", "3", *options
        )
        assert outcome.code == (0 if command == "explore" else 3), outcome.err
        (study := StudyFile("rows.study.json")).read()
        os.unlink("rows.study.json")
        warnings = [line for line in outcome.err.splitlines() if line.startswith("Warning")]
        return outcome.out, warnings, [each.read_bytes() for each in tmp_path.glob("*.html")], study.tables[0].open_rows

    first, original = printed(FRAME), FRAME.cast(pl.String)
    is_open = np.isin(np.arange(N), unpacked(first[-1], N))
    labels = pl.Series("repaid", np.random.default_rng(2).choice(["yes", "no", "no"], N))
    strange = original.with_columns(*STRANGE.cast(pl.String), *([labels] if changes_labels else []))
    both = pl.concat([original, strange])
    assert printed(both[np.arange(N) + N * ~is_open]) == first
    assert printed(original.with_columns(pl.col("age").reverse()))[0] != first[0]


def test_the_weights_sum_to_at_most_one_over_every_course_that_a_user_could_take():
    assert sum(run_weight(number, None, 0) for number in range(1, 2000)) < 1
    # After each run that showed counts but the first, there are two ways to go on.
    assert sum(2 ** max(0, number - 2) * run_weight(number, None, number - 1) for number in range(1, 200)) < 1
    assert sum(2 ** max(0, number - 2) * run_weight(number, 7, number - 1) for number in range(1, 8)) == 1


DELTA = 0.2


def is_sound(is_false, n_trials):
    """Whether a user's result is false no more often than a sound one's would be, 999 times in 1,000."""
    most, n_false = binom.isf(0.001, n_trials, DELTA), 0
    for trial in range(n_trials):
        n_false += is_false(np.random.default_rng(trial))
        if not n_false <= most < n_false + n_trials - trial - 1:
            break
    return n_false <= most


def one_column(**request):
    return CertifiedClassifier("tree", DELTA, max_size=1, n_jobs=1, **request)


@pytest.mark.slow
@pytest.mark.parametrize("has_study", [True, False])
def test_a_user_who_reruns_until_it_passes_is_told_the_truth(has_study):
    """Each of ten columns errs on 30.1% of rows, by itself. So any pass of 30% is false."""

    def is_false(generator):
        y = generator.integers(2, size=280)
        X = y[:, None] ^ (generator.random((280, 10)) < 0.301)
        study = Study(X, y)

        def fit(column):
            estimator = one_column(max_error=0.3)
            return study.fit(estimator, X=column, anyway=True) if has_study else estimator.fit(column, y)

        return any(fit(X[:, [place]]).certificate_.verdict == "pass" for place in range(10))

    assert is_sound(is_false, 30) == has_study


@pytest.mark.slow
@pytest.mark.parametrize("has_study", [True, False])
def test_a_user_who_keeps_each_change_that_lowers_the_observed_error_is_told_the_truth(has_study):
    """Each change takes one twentieth of the rows from another column. All err on 30%, so no change is any good."""

    def is_false(generator):
        y = generator.integers(2, size=280)
        X, part = y[:, None] ^ (generator.random((280, 2)) < 0.3), generator.integers(20, size=280)
        study = Study(X, y)

        def certificate(changes):
            column = np.where(np.isin(part, changes), X[:, 1], X[:, 0])[:, None]
            return (study.fit(one_column(), X=column) if has_study else one_column().fit(column, y)).certificate_

        kept, best = [], certificate([])
        for change in range(20):
            if (tried := certificate([*kept, change])).n_errors < best.n_errors:
                kept, best = [*kept, change], tried
        return best.error_upper < 0.3

    assert is_sound(is_false, 16) == has_study
