"""A cluster that is lost midway ends the run with a message, and never with a traceback or a wait without end."""

import gc
import logging
import signal
import subprocess
import sys
import threading
import time

import pytest
from scale.test_folders_and_clusters import ON_THIS_MACHINE

from errbound import InputError
from errbound.lab import trials
from errbound.support import workers

distributed = pytest.importorskip("distributed")

pytestmark = pytest.mark.slow

# The scheduler and its worker share a process of their own, which a test can end or freeze. It imports the
# tasks' code beforehand: a scheduler is silent while it does that, on a busy machine for longer than these tests wait.
CLUSTER = f"""
import sys, distributed, errbound.lab
place = {ON_THIS_MACHINE}
cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **place)
print(cluster.scheduler_address, flush=True)
for n_workers in sys.stdin:
    cluster.scale(int(n_workers))
"""


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 3)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], text=True, **pipes) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()


def scale(cluster, n_workers):
    print(n_workers, file=cluster.stdin, flush=True)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda cluster: cluster.kill(), "was lost: it hung up"),
        (lambda cluster: cluster.send_signal(signal.SIGSTOP), "gave no answer in 3 seconds"),
        (lambda cluster: scale(cluster, 0), "has no workers, and none came in 3 seconds"),
    ],
    ids=["the scheduler ends", "the scheduler freezes", "the last worker leaves"],
)
def test_a_lost_cluster_is_named(run, cluster, monkeypatch, caplog, fault, message):
    real_map, faults = workers.Workers.map, []

    def map_with_fault(self, function, items):
        results = real_map(self, function, items)
        yield next(results)
        faults.append(fault(cluster))
        yield from results
        yield from real_map(self, time.sleep, [0.1] * 600)

    monkeypatch.setattr(workers.Workers, "map", map_with_fault)
    monkeypatch.setattr(logging.getLogger("distributed"), "handlers", [caplog.handler])
    outcome = run("simulate", "hoeffding", "--trials", trials._MOST_CHUNKS, "--scheduler", cluster.address)
    assert (len(faults), outcome.code, outcome.out) == (1, 2, "")
    assert message in outcome.err
    assert "Traceback" not in outcome.err + caplog.text


def test_a_result_that_was_lost_with_its_worker_leaves_no_traceback(cluster, caplog):
    with workers.open_workers(cluster.address) as remote:
        future = remote.submit(abs, 1).future
        future.result()
        scale(cluster, 0)
        while future.done():
            time.sleep(0.01)
        # As when the worker leaves between finishing a task and handing it over.
        with pytest.raises(TimeoutError):
            future.client.sync(lambda: future.client.gather([future], asynchronous=True), callback_timeout=0.1)
    gc.collect()
    assert "Traceback" not in caplog.text


def test_a_worker_that_comes_in_time_finishes_the_work(cluster, monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 60)
    with workers.open_workers(cluster.address) as remote:
        scale(cluster, 0)
        threading.Timer(2, scale, (cluster, 1)).start()
        assert list(remote.map(time.sleep, [0.2] * 8)) == [None] * 8


@pytest.mark.parametrize("kind", [TimeoutError, OSError, InputError])
def test_the_error_of_a_task_is_not_blamed_on_the_cluster(cluster, kind):
    def fail(_):
        raise kind("its own")

    with pytest.raises(kind, match=r"^its own$"), workers.open_workers(cluster.address) as remote:
        list(remote.map(fail, [1]))
