"""Ctrl-C is never lost. Inside a thread pool it can leave a lock held, so there it waits for the pool's call."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

import numpy as np
import pytest
from faults.test_faults import program
from samples import fitted, loans

from errbound import capacity
from errbound.storage.file import save_record
from errbound.support import workers


@pytest.fixture
def submitted(monkeypatch):
    """Each submission is interrupted at its start, and is noted here if it still runs to its end."""
    futures, submit = [], ThreadPoolExecutor.submit

    def interrupted_submit(*arguments):
        signal.raise_signal(signal.SIGINT)
        futures.append(submit(*arguments))
        return futures[-1]

    monkeypatch.setattr(ThreadPoolExecutor, "submit", interrupted_submit)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield futures
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_the_vc_search_returns_its_range(submitted):
    result = capacity(matrix=np.random.default_rng(13).random((1024, 64)) < 0.5)
    assert submitted
    assert result.stopped == "interrupted"
    assert result.vc_lower <= 8 <= result.vc_upper


def test_counting_on_threads_stops(submitted, monkeypatch):
    monkeypatch.setattr(workers.os, "cpu_count", lambda: 2)
    with pytest.raises(KeyboardInterrupt), workers.open_workers() as threads:
        list(threads.map(abs, range(100)))
    assert len(submitted) == 1


@pytest.fixture
def usual_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.slow
@pytest.mark.parametrize("instead", [None, SystemError, ValueError], ids=["dropped", "as by Numba", "as bad input"])
@pytest.mark.parametrize("place", ["errbound.fitting.searches.learn_trees", "errbound.fitting.results.sketches_of"])
def test_an_interrupt_that_is_caught_inside_fit_still_ends_it(run, usual_handler, monkeypatch, place, instead):
    real, calls = resolve_name(place), []

    def interrupted(*arguments, **named):
        calls.append(arguments)
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt as error:
            if instead is not None:
                raise instead from error
        return real(*arguments, **named)

    monkeypatch.setattr(place, interrupted)
    with pytest.raises(KeyboardInterrupt):
        fitted(loans(100), models="tree")
    outcome = run("fit", "--example", "iris", "--models", "tree")
    assert (outcome.code, outcome.out, "Error" in outcome.err, len(calls)) == (130, "", False, 2)


def test_a_handler_of_the_callers_own_decides_what_an_interrupt_does(usual_handler):
    heard = []
    signal.signal(signal.SIGINT, own := lambda number, _: heard.append(number))
    with workers.interrupt_kept(), workers.interrupt_deferred():
        signal.raise_signal(signal.SIGINT)
    assert (heard, signal.signal(signal.SIGINT, signal.default_int_handler)) == ([signal.SIGINT], own)


ENDLESS = """
import threading, time, numba, errbound.fitting.searches, errbound.support.files
signal.signal(signal.SIGINT, signal.default_int_handler)

@numba.njit("f8(f8)", nogil=True)
def kernel(number):
    while number < 2:
        number = number * number
    return number

def catching():
    while True:
        try:
            time.sleep(1)
        except BaseException:
            pass

def in_a_thread():
    thread = threading.Thread(target=kernel, args=(0.5,))
    thread.start()
    thread.join()

def learn(*_, **__):
    with errbound.support.files.atomic_writer({out!r}):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        {work}

errbound.fitting.searches.learn_trees = learn
"""


@pytest.mark.slow
@pytest.mark.parametrize("work", ["kernel(0.5)", "catching()", "in_a_thread()"])
def test_the_program_ends_though_the_work_never_would(tmp_path, work):
    before = ENDLESS.format(out=str(tmp_path / "out"), work=work)
    command = program("fit", "--example", "iris", "--models", "tree", before=before)
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr, list(tmp_path.iterdir())) == (130, "", False, [])


STUCK = """
import threading, time, polars
def stuck(*_):
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGTERM)).start()
    {wait}
polars.LazyFrame.sink_parquet = lambda frame, to, real=polars.LazyFrame.sink_parquet, **more: (
    real(frame, to, **more) if more else stuck()
)
"""


@pytest.mark.slow
@pytest.mark.parametrize("wait", ["time.sleep(60)", "signal.signal(signal.SIGTERM, lambda *_: None); time.sleep(60)"])
def test_a_request_to_terminate_leaves_no_hidden_files(tmp_path, wait):
    save_record(fitted(loans(200), models="tree"), model := tmp_path / "model.json")
    loans(50, seed=1).write_csv(rows := tmp_path / "rows.csv")
    command = program("predict", model, rows, "--out", tmp_path / "out.parquet", before=STUCK.format(wait=wait))
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr, set(tmp_path.iterdir())) == (143, "", {model, rows})


def test_no_argument_is_expanded_on_windows(run, monkeypatch):
    monkeypatch.setattr("errbound.cli.app.build_app", lambda _: lambda **given: sys.exit(given["windows_expand_args"]))
    assert run("check", "--positive", "$$").code == 0
