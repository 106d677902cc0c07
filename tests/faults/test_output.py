"""Output that cannot be written whole never ends in success, whichever command writes it."""

import errno
import io
import os
import subprocess
import sys

import pytest
from faults.test_faults import program
from promises.test_saved_files import FOLDER, FOLDER_2

from errbound.support import files

MODEL, TABLE = FOLDER_2 / "tree-plain.json", FOLDER / "table.csv"
COMMANDS = {
    "predict": ("predict", MODEL, TABLE),
    "predict as JSON": ("predict", MODEL, TABLE, "--json"),
    "export": ("export", MODEL, "--to", "python"),
    "show": ("show", MODEL),
    "verify": ("verify", MODEL, TABLE),
    "a failed check": ("check", "--errors", 50, "--rows", 100, "--max-error", "1%"),
    "plan": ("plan", "--max-error", "5%"),
    "help": ("fit", "--help"),
    "version": ("--version",),
}


class Refusing(io.RawIOBase):
    def __init__(self, number):
        self.number = number

    def writable(self):
        return True

    def write(self, content):
        if self.number is None:
            return len(content)
        raise OSError(self.number, os.strerror(self.number))


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize(
    ("number", "code"), [(errno.EINVAL, 141), (errno.EPIPE, 141), (errno.ENOSPC, 2), (errno.EIO, 2), (errno.EBADF, 2)]
)
def test_a_write_that_fails_sets_the_exit_code(run, monkeypatch, name, number, code):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(io.BufferedWriter(raw := Refusing(number))))
        outcome = run(*COMMANDS[name])
        raw.number = None
    assert (outcome.code, "The output is incomplete" in outcome.err) == (code, code == 2)


def test_a_closed_pipe_that_is_named_as_the_output_is_one_too(run, monkeypatch):
    monkeypatch.setattr(files, "open_to_write", lambda *_: Refusing(errno.EINVAL))
    outcome = run(*COMMANDS["predict"], "--out", os.devnull)
    assert (outcome.code, outcome.err) == (141, "")


def test_an_invalid_argument_elsewhere_is_not_taken_for_a_closed_pipe(run, monkeypatch):
    monkeypatch.setattr("errbound.verification.api.open_model", Refusing(errno.EINVAL).write)
    with pytest.raises(OSError, match="Invalid argument"):
        run(*COMMANDS["predict"])


@pytest.mark.slow
@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize("name", ["predict", "export", "help", "version"])
def test_a_short_write_exits_with_2(tmp_path, name, unbuffered):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    environment = {**os.environ, "PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    with (tmp_path / "out").open("wb") as out:
        command = program(*COMMANDS[name], before=limit)
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True, env=environment)
    assert (done.returncode, (tmp_path / "out").stat().st_size) == (2, 10)
    assert done.stderr == "Error: The output is incomplete: File too large. Make room, or send it elsewhere.\n"


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (("predict", MODEL, TABLE, "--out"), "out.csv"),
        (("predict", MODEL, TABLE, "--out"), "out.parquet"),
        (("export", MODEL, "--to", "xlsx", "--out"), "out.xlsx"),
        (("export", MODEL, "--to", "sql", "--out"), "out.sql"),
        (("show", MODEL, "--report"), "out.html"),
        (("fit", TABLE, "--target", "repaid", "--models", "tree", "--use", "joined", "--out"), "out.json"),
        (("simulate", "hoeffding", "--trials", 2, "--plot"), "out.png"),
    ],
)
def test_each_kind_of_file_names_a_full_disk(run, tmp_path, arguments, name):
    (tmp_path / name).symlink_to("/dev/full")
    outcome = run(*arguments, tmp_path / name)
    assert (outcome.code, "No space left" in outcome.err) == (2, True)
