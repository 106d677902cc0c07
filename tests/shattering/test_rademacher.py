"""Rademacher complexity on the user's points, and the bound that follows."""

import math
import signal
import time
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import binom

from errbound import InputError, capacity
from errbound.classes import Halfspaces, named
from errbound.classroom.shattering import given_points, rademacher
from errbound.classroom.textbook import halfplanes
from errbound.theorems import rademacher_error_upper

GRID = np.random.default_rng(0).integers(-4, 5, (40, 2))


def by_definition(matrix):
    signs = np.array(list(product((-1, 1), repeat=matrix.shape[1])))
    return (signs @ (2 * matrix.T.astype(int) - 1)).max(axis=1).mean() / matrix.shape[1]


@pytest.mark.parametrize(("name", "k"), [("halfspaces", None), ("boxes", None), ("rings", None), ("trees", 3)])
def test_few_points_get_the_definition_with_their_repeats_kept(name, k):
    points = np.vstack([GRID[:7], GRID[:3]])
    found, matrix = (
        capacity(name, k=k, points=points, rademacher=True),
        named(name, dim=2, k=k).dichotomies(points).matrix(),
    )
    assert (found.rademacher, found.rademacher_bound.n_draws) == (pytest.approx(by_definition(matrix)), None)
    assert found.rademacher < capacity(name, k=k, points=GRID[:7], rademacher=True).rademacher
    for given in (matrix, csr_array(matrix), np.where(matrix, 1, -1)):
        assert capacity(matrix=given, rademacher=True).rademacher == found.rademacher


@pytest.mark.parametrize("name", ["thresholds", "intervals", "circles", "stumps", "halfspaces"])
def test_a_learner_finds_what_the_labellings_do_even_among_tenths(name, monkeypatch):
    points = [
        [f"{value}/10" for value in row] for row in (GRID[:, :1] if name in ("thresholds", "intervals") else GRID)
    ]
    listed = capacity(name, points=points, rademacher=True)
    monkeypatch.setattr(given_points, "_LABELS_WORTH_LISTING", 0)
    monkeypatch.setattr(rademacher, "_MOST_DRAWS", 60)
    learned = capacity(name, points=points, rademacher=True)
    monkeypatch.setattr(given_points, "_LABELS_WORTH_LISTING", math.inf)
    assert (learned.dichotomies, learned.rademacher) == (
        None,
        capacity(name, points=points, rademacher=True).rademacher,
    )
    assert learned.rademacher == pytest.approx(listed.rademacher, abs=0.06)


def test_the_sampling_error_is_paid_for(monkeypatch):
    matrix = named("thresholds").dichotomies(range(12)).matrix()
    monkeypatch.setattr(rademacher, "MOST_POINTS_EXACT", 0)
    monkeypatch.setattr(rademacher, "_MOST_DRAWS", 4)
    runs = [capacity(matrix=matrix, rademacher=True, delta=0.4, random_state=seed) for seed in range(200)]
    truth = by_definition(matrix)
    assert sum(run.rademacher < truth for run in runs) > 70
    assert sum(run.rademacher_bound.upper < truth for run in runs) <= binom.isf(0.001, 200, 0.4 * 0.05)


def test_the_gap_is_the_theorems_and_holds_for_the_worst_threshold():
    generator, n_false = np.random.default_rng(0), 0
    for _ in range(10):
        x = np.sort(generator.random(400))
        bound = capacity("thresholds", points=x, rademacher=True, delta=0.3).rademacher_bound
        # Where every label is 0, a threshold's true error is the share of the line above it.
        n_false += ((1 - x) - np.arange(400)[::-1] / 400).max() > bound.gap
    assert n_false <= 3
    assert bound.gap == pytest.approx(
        rademacher_error_upper(n_errors=0, n_rows=400, rademacher=bound.upper, delta=0.285)
    )


def test_a_model_that_refuses_its_boundary_is_counted_as_one_that_cannot():
    strict = capacity("strict-homogeneous-halfspaces", points=[(1, 0), (-1, 0)], rademacher=True)
    assert strict.rademacher == capacity("homogeneous-halfspaces", points=[(1, 0), (-1, 0)], rademacher=True).rademacher


def test_what_is_shown_beside_it_holds_for_that_kind_of_class(run, tmp_path):
    assert capacity("convex-sets", points=GRID[:5], rademacher=True).rademacher_bound.class_gap is None
    twice = np.vstack([np.eye(300)[:2]] * 8)
    bound = capacity(matrix=twice, rademacher=True).rademacher_bound
    assert bound.class_gap == pytest.approx(math.sqrt(math.log(2 * 16 / 0.05) / 600))
    (tmp_path / "points.csv").write_text("x\n" + "\n".join(map(str, range(300))))
    printed = " ".join(run("capacity", "thresholds", "--points", tmp_path / "points.csv", "--rademacher").out.split())
    for part in ("its training error +", "sampling error", "for comparison only", "repeats and all", "fixed before"):
        assert part in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hypothesis_class": "thresholds", "rademacher": True}, "measured on a sample"),
        ({"graph": [(0, 1)], "rademacher": True}, "measured on a sample"),
        ({"hypothesis_class": "thresholds", "points": [1], "delta": 0.1}, "is for the bound"),
        (
            {
                "hypothesis_class": "halfspaces",
                "points": np.arange(9000).reshape(-1, 3) ** 2 % 1009,
                "rademacher": True,
            },
            "limit",
        ),
    ],
)
def test_what_cannot_be_exact_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        capacity(**options)


@pytest.mark.slow
def test_the_time_limit_leaves_fewer_draws_and_pays_for_each_place_where_it_could_stop():
    points = np.random.default_rng(0).integers(10_000, size=(300, 2))
    with pytest.raises(InputError, match="Time ran out"):
        capacity(
            "halfspaces", points=np.vstack([points + 10_000 * at for at in range(16)]), rademacher=True, time_limit=0.1
        )
    start = time.monotonic()
    found = capacity("halfspaces", points=points, rademacher=True, time_limit=1.5)
    bound = found.rademacher_bound
    assert (time.monotonic() - start < 3, found.stopped, bound.n_draws < 333) == (True, "time_limit", True)
    paid = math.sqrt(2 * math.log(20 / 0.05 / 0.05) / (300 * bound.n_draws))
    assert bound.upper == pytest.approx(found.rademacher + paid)


@pytest.mark.slow
@pytest.mark.parametrize("is_sampling", [True, False])
def test_ctrl_c_exits_130_though_compiled_code_disguises_it(run, tmp_path, monkeypatch, is_sampling):
    def interrupted(*_):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise SystemError("returned a result with an exception set") from None

    monkeypatch.setattr(
        *((halfplanes, "_best_about") if is_sampling else (Halfspaces, "_representatives")), interrupted
    )
    # A witness is then found without a listing.
    monkeypatch.setattr(Halfspaces, "shatter", lambda *_: SimpleNamespace(shattered=False))
    (tmp_path / "points.csv").write_text("x,y\n" + "".join(f"{at},{at**2}\n" for at in range(100)))
    done = run("capacity", "halfspaces", "--points", tmp_path / "points.csv", *["--rademacher"] * is_sampling)
    assert (done.code, done.err, "stopped at Ctrl-C" in done.out) == (130, "", not is_sampling)
