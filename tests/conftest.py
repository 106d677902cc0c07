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
def run(capsys):
    """Run the command line in this process. An exception that would be a traceback fails the test."""

    def run_errbound(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(int(stopped.value.code or 0), *capsys.readouterr())

    return run_errbound
