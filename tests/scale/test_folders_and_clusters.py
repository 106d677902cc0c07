"""The same rows give the same result, however they are stored and wherever they are counted."""

import json
import os
import threading
from dataclasses import asdict

import numpy as np
import polars as pl
import pytest
from promises.test_saved_files import FOLDER, FOLDER_2
from samples import loans

from errbound import InputError, check, lab
from errbound.readers.read import open_table
from errbound.support.workers import open_workers
from errbound.tables import stream

distributed = pytest.importorskip("distributed")

N_ROWS = 70_000
FIT = ("--target", "repaid", "--models", "tree", "--max-size", 4, "--ignore", "guess", "--ignore", "other", "--json")
CHECK = ("--truth", "repaid", "--pred", "guess", "--pred", "other", "--json")
SCORING_FIT = "fit --target repaid --models tree --max-size 3 --ignore guess --ignore other --ignore trusted"
SCORED = {
    "gaps": "check --truth repaid --pred guess --by job+other --require gap(flagged)<=0.9 --assume independent",
    "a confidence": "check --truth repaid --pred guess --confidence loss --abstain human --max-error 0.1",
    "a grade": "check --correct age --range 0,100 --by job --by other",
    "a threshold": "check --truth repaid --score score --require recall>=0.8 --by job",
    "a band": "check --truth repaid --score score --abstain review --max-error 5%",
    "groups set aside": "check --truth repaid --score score --cost yes=5 --group family",
    "the AUC": "check --truth repaid --score score --score loss --require auc>=0.6",
    "a judge": "check --truth trusted --pred guess --judge other",
    "losses": "check --loss loss",
    "a model for a requirement": f"{SCORING_FIT} --require recall>=0.7 --by job",
    "a model with a band": f"{SCORING_FIT} --abstain review --max-error 15%",
    "a model for costs, in groups": f"{SCORING_FIT} --cost yes=5 --group family",
    "numbers": "check --truth loss --pred score --cap 1 --require inside>=90% --require mae<=0.9 --by job",
    "a model of a number": "fit --target loss --cap 1 --require mae<=0.9 --ignore trusted --max-size 4 --by job",
    "costs compared": "compare --truth repaid --pred guess --pred other --cost yes=5",
    "losses compared": "compare --loss loss --loss score",
}
ON_THIS_MACHINE = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(stream, "BATCH_CELLS", 1)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A table as one file, and as a folder of uneven files whose names do not sort as text."""
    home, rows = tmp_path_factory.mktemp("stored"), loans(N_ROWS)
    place = pl.int_range(N_ROWS)
    rows = rows.with_columns(
        repaid=pl.when(place % 97 > 0).then("repaid"),
        guess=pl.when(place % 11 > 0).then("repaid").otherwise(pl.lit("no")),
        other=pl.col("repaid").shift(1),
        family=place * 7919 % 20_000,
    )
    rows.write_parquet(home / "all.parquet")
    (home / "parts").mkdir()
    (home / "parts" / "_SUCCESS").touch()
    cuts = [0, 5, 5, 16_384, 20_000, *range(30_000, N_ROWS + 1, 5000)]
    for number, (start, stop) in enumerate(zip(cuts, cuts[1:], strict=False)):  # noqa: RUF007
        part = rows[start:stop].with_columns(pl.col("age").cast(pl.Int64 if number % 2 else pl.Float64))
        part.select(part.columns[:: 1 if number % 3 == 0 else -1]).write_parquet(
            home / "parts" / f"part-{number}.parquet"
        )
    return home


@pytest.mark.slow
@pytest.mark.parametrize("options", [("--ignore", "family"), ("--group", "family"), ("--no-holdout",)])
def test_fit_on_a_folder_is_fit_on_the_table(run, stored, tmp_path, options, monkeypatch):
    in_parts = run("fit", stored / "parts", *FIT, *options, "--out", tmp_path / "model.json").json
    assert run("verify", tmp_path / "model.json", stored / "parts").code == 0
    monkeypatch.setattr(stream, "BATCH_CELLS", 10**9)
    assert run("fit", stored / "all.parquet", *FIT, *options).json == in_parts
    assert run("verify", tmp_path / "model.json", stored / "all.parquet").code == 0


def test_the_proposal_rows_are_capped_and_never_judged(run, stored, tmp_path, monkeypatch):
    monkeypatch.setattr("errbound.fitting.dividing.MOST_TRAINING_ROWS", 500)
    found = run("fit", stored / "parts", *FIT, "--out", tmp_path / "model.json").json
    assert (
        found["n_rows"] - found["n_judged"]
        == json.loads((tmp_path / "model.json").read_text())["split"]["n_proposal"]
        == 500
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", [("check", "--by", "job", "--require", "recall>=0.5"), ("check", "--group", "family"), ("compare",)]
)
def test_counts_on_a_folder_are_those_on_the_table(run, stored, command, monkeypatch):
    in_parts = run(command[0], stored / "parts", *CHECK, *command[1:]).json
    monkeypatch.setattr(stream, "BATCH_CELLS", 10**9)
    assert run(command[0], stored / "all.parquet", *CHECK, *command[1:]).json == in_parts
    assert in_parts["n_rows"] + in_parts["n_unlabelled"] == N_ROWS


def test_folders_may_name_a_column(tmp_path):
    for site, n_wrong in (("north%20east", 1), ("__HIVE_DEFAULT_PARTITION__", 2)):
        (tmp_path / f"site={site}").mkdir()
        pl.DataFrame({"y": [1] * 9, "p": np.arange(9) >= n_wrong}).cast(pl.Int8).write_parquet(
            tmp_path / f"site={site}" / "0.parquet"
        )
    claims = check(tmp_path, truth="y", pred="p", by="site").claims
    assert {claim.subgroup: claim.n_errors for claim in claims} == {"north east": 1, "(empty)": 2}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "more.csv").write_text("y,p\n1,0\n"), "not a Parquet file"),
        (lambda folder: pl.DataFrame({"y": [1]}).write_parquet(folder / "b.parquet"), 'no column "p"'),
        (lambda folder: pl.DataFrame({"y": ["1"], "p": [1]}).write_parquet(folder / "b.parquet"), "one type"),
        (lambda folder: (folder / "b.parquet").write_bytes((folder / "a.parquet").read_bytes()[:-9]), "damaged"),
        (lambda folder: (folder / "b.parquet").symlink_to("a.parquet"), "count twice"),
        (lambda folder: (folder / "_delta_log").mkdir(), "versioned"),
        (lambda folder: (folder / "a.parquet").unlink(), "no Parquet files"),
    ],
)
def test_no_file_is_passed_over_in_silence(tmp_path, spoil, message):
    pl.DataFrame({"y": [1, 0], "p": [1, 0]}).write_parquet(tmp_path / "a.parquet")
    spoil(tmp_path)
    with pytest.raises(InputError, match=message):
        check(tmp_path, truth="y", pred="p")


def test_a_file_that_changes_midway_is_refused(tmp_path):
    loans(50).write_parquet(tmp_path / "a.parquet")
    opened = open_table(tmp_path)
    loans(60).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="changed while"):
        opened.collect()


@pytest.mark.slow
def test_a_cluster_gives_the_local_result_even_if_a_worker_is_lost(run, stored, tmp_path):
    # Defined here, so that it reaches the workers by value.
    class DieOnSecondResult(distributed.WorkerPlugin):
        """Ends one worker's process abruptly, once, while it holds results that nobody has fetched."""

        def __init__(self, marker):
            self.marker, self.n_done = marker, 0

        def transition(self, key, start, finish, **_):
            self.n_done += finish == "memory"
            if self.n_done == 2 and not self.marker.exists():
                self.marker.touch()
                os._exit(1)

    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **ON_THIS_MACHINE) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        address = cluster.scheduler_address
        for number, command in enumerate([("check", stored / "parts", *CHECK), ("fit", stored / "parts", *FIT)]):
            client.register_plugin(DieOnSecondResult(marker := tmp_path / f"lost-{number}"), name="die")
            assert run(*command, "--scheduler", address).json == run(*command).json
            assert marker.exists()
        assert asdict(lab.selection(n_trials=100, scheduler=address)) == asdict(lab.selection(n_trials=100))
        refused = run("check", stored / "parts", "--loss", "age", "--scheduler", address)
        assert (refused.code, "from 0 to 1" in refused.err) == (2, True)


@pytest.fixture(scope="module")
def scored(stored, tmp_path_factory):
    """With scores that tie and are sometimes missing, losses that seldom tie, and a few trusted labels."""
    home, rows = tmp_path_factory.mktemp("scored"), pl.read_parquet(stored / "all.parquet")
    generator, place = np.random.default_rng(0), pl.int_range(N_ROWS)
    is_yes = (loans(N_ROWS)["repaid"] == "yes").to_numpy()
    score = (0.6 * generator.random(N_ROWS) + 0.4 * is_yes).round(4)
    rows = rows.with_columns(
        score=pl.when(place % 501 > 0).then(pl.Series(score)),
        loss=generator.random(N_ROWS) ** 3,
        trusted=pl.when(pl.Series(generator.random(N_ROWS) < 0.01)).then("repaid"),
    )
    rows.write_csv(home / "all.csv")
    (home / "parts").mkdir()
    for number, part in enumerate(rows.iter_slices(23_000)):
        part.write_parquet(home / "parts" / f"{number}.parquet")
    return home


def result_on(run, table, name, *more):
    command, *options = SCORED[name].split()
    outcome = run(command, table, *options, *more, "--json")
    assert outcome.code == 0, outcome.err
    return outcome.json


@pytest.mark.slow
@pytest.mark.parametrize("name", SCORED)
def test_scores_costs_and_judges_on_a_folder_are_those_on_a_csv_file(run, scored, name, monkeypatch):
    assert len(list(open_table(scored / "parts").batches())) == 5
    in_parts = result_on(run, scored / "parts", name)
    monkeypatch.setattr(stream, "BATCH_CELLS", 10**9)
    assert result_on(run, scored / "all.csv", name) == in_parts


@pytest.mark.slow
def test_scores_costs_and_judges_on_a_cluster_are_the_local_ones(run, scored):
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=True, **ON_THIS_MACHINE) as cluster:
        for name in ("a band", "the AUC", "a judge", "losses", "gaps", "a confidence", "a grade"):
            remote = result_on(run, scored / "parts", name, "--scheduler", cluster.scheduler_address)
            assert remote == result_on(run, scored / "parts", name), name


@pytest.mark.slow
def test_predictions_and_their_warnings_on_a_cluster_are_the_local_ones(run, stored, tmp_path):
    model = FOLDER_2 / "linear-profile.json"
    (moved := tmp_path / "moved").mkdir()
    rows = pl.read_csv(FOLDER / "table.csv").sample(N_ROWS, with_replacement=True, seed=0).with_row_index("id")
    for number, part in enumerate(rows.with_columns(pl.col("income") * 1000).iter_slices(30_000)):
        part.write_parquet(moved / f"{number}.parquet")

    def results(*more):
        done = run("predict", model, moved, "--keep", "id", "--scores", "--out", tmp_path / "out.parquet", *more)
        checked = run("check", moved, "--model", model, "--json", *more)
        return done.err, pl.read_parquet(tmp_path / "out.parquet").to_dict(as_series=False), checked.json

    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **ON_THIS_MACHINE) as cluster:
        remote = results("--scheduler", cluster.scheduler_address)
    assert remote == results()
    assert ('"income" has moved' in remote[0], remote[1]["id"]) == (True, list(range(N_ROWS)))


def test_results_keep_their_order_on_threads():
    second_is_done = threading.Event()

    def slow_first(item):
        second_is_done.wait(5) if item == 0 else second_is_done.set()
        return item

    with open_workers() as workers:
        assert list(workers.map(slow_first, range(20))) == list(range(20))
