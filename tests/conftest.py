import json
from dataclasses import dataclass

import pytest
from hypothesis import settings

from errbound.cli.app import main
from errbound.tables import seeds

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A table with little variety is split by a seed from the operating system, which would make tests unrepeatable.
seeds.DRAWN_SEED = 2**32


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run_again(capsys):
    """Run the command line in this process. An exception that would be a traceback fails the test."""

    def run_errbound(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(int(stopped.value.code or 0), *capsys.readouterr())

    return run_errbound


@pytest.fixture
def run(run_again, tmp_path_factory):
    """The same, but that each command is the first on its table: its study is kept aside, and forgotten."""

    def run_afresh(*arguments):
        (study := tmp_path_factory.getbasetemp() / "first.study.json").unlink(missing_ok=True)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("errbound.studies.finding.study_path", lambda _: study)
            patch.setattr("errbound.studies.finding.studies_near", lambda _: [])
            return run_again(*arguments)

    return run_afresh
