"""One server of each kind for all these tests. Under xdist, the tests of each go to one worker."""

import pytest
from exporting.programs import database

_DIALECTS = ("duckdb", "sqlite", "postgres", "mysql", "spark")


@pytest.fixture(scope="session", params=[pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in _DIALECTS])
def server(request):
    with database(request.param) as opened:
        yield opened
