"""Full disks, signals, closed pipes and unwritable folders."""

import json
import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import fitted, loans

import errbound
from errbound.storage.file import checksum, save_record


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    loans(40_000).write_csv(folder / "rows.csv")
    for family in ("tree", "list", "scorecard", "linear"):
        save_record(fitted(loans(200), models=family, max_size=5, holdout=family != "list"), folder / f"{family}.json")
    return folder


def program(*arguments, before=""):
    return [
        sys.executable,
        "-c",
        f"import os, signal\n{before}\nfrom errbound.cli.app import main\nmain()",
        *map(str, arguments),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL),
        (
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            "os.fsync = lambda _: signal.raise_signal(signal.SIGINT)",
            130,
        ),
        ("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))", 2),
    ],
    ids=["a kill", "Ctrl-C", "a full disk"],
)
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_existing_output_survives(home, tmp_path, fault, code, name):
    (out := tmp_path / name).write_text("precious")
    done = subprocess.run(
        program("predict", home / "tree.json", home / "rows.csv", "--out", out, "--force", before=fault),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, out.read_text(), "Traceback" in done.stderr) == (code, "precious", False)


@pytest.mark.slow
def test_a_closed_pipe_causes_no_traceback(home):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        program("predict", home / "tree.json", home / "rows.csv"), stdout=writer, stderr=subprocess.PIPE, text=True
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


def test_with_nowhere_to_cache_kernels_they_are_compiled_afresh(monkeypatch):
    from numba.core import caching

    from errbound.support.compilation import kernel

    def refuse(_):
        raise PermissionError

    def doubled(number):
        return 2 * number

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(doubled)(21) == 42


def leaves(value, path=()):
    inside = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    yield from [path] if path else []
    for key, each in inside:
        yield from leaves(each, (*path, key))


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2**70,
    1e308,
    -0.5,
    0.3,
    "",
    "age",
    "<=",
    "estimator",
    [],
    [[]],
    {},
    {"family": "tree"},
]


@pytest.mark.slow
@pytest.mark.parametrize("family", ["tree", "list", "scorecard", "linear"])
@given(data=st.data())
def test_any_edit_of_a_model_file_is_refused_or_harmless(home, family, data):
    document = part = json.loads((home / f"{family}.json").read_text())
    *way, last = data.draw(st.sampled_from(list(leaves(document))))
    for key in way:
        part = part[key]
    part[last] = data.draw(st.sampled_from(ODD_VALUES))
    (edited := home / f"edited {family}.json").write_text(json.dumps({**document, "checksum": checksum(document)}))
    try:
        verdict = errbound.verify(edited, loans(200))
        predicted = errbound.load(edited).predict(loans(20))
    except errbound.InputError:
        return
    assert len(predicted) == 20
    assert (
        not verdict or verdict.error_upper > document["certificate"]["n_errors"] / document["certificate"]["n_judged"]
    )


def test_a_model_file_that_is_too_deep_is_refused(run, tmp_path):
    (tmp_path / "deep.json").write_text("[" * 100_000)
    assert "200 levels" in run("verify", tmp_path / "deep.json").err
