import os
import time

import pytest

from tests.harness.engines import MACHINE_ZONE, BigQuery, DuckDB, Postgres, Trino
from tests.harness.marks import BIGQUERY, TRINO, slow
from tests.harness.shortcuts import take_shortcuts
from tests.harness.warehouse import Warehouse
from tools import bigquery
from tools.postgres import postgres
from tools.trino import trino

os.environ |= {"TZ": MACHINE_ZONE, "PGTZ": MACHINE_ZONE, "DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
for inherited in ("DBT_TARGET", "DBT_PROFILES_DIR", "DBT_PROJECT_DIR", "DBT_SCHEMA"):
    os.environ.pop(inherited, None)
time.tzset()
take_shortcuts()


@pytest.fixture(scope="session")
def server():
    with postgres() as environment:
        yield environment


@pytest.fixture(scope="session")
def trino_server():
    """`python -m tools.trino pytest …` gives all the workers one."""
    if "TRINO_DATA" in os.environ:
        yield dict(os.environ)
        return
    with trino() as environment:
        yield environment


@pytest.fixture(scope="session")
def analyzer():
    with bigquery.analyzer() as check:
        yield check


@pytest.fixture
def big_query(request, tmp_path):
    """A real project if one is given. Otherwise an emulator, every statement to which is then type-checked."""
    if os.environ.get("BIGQUERY_PROJECT"):
        made = BigQuery(None)
        yield made
        made.drop()
        return
    check = request.getfixturevalue("analyzer")
    with bigquery.emulator(tmp_path) as emulator:
        yield BigQuery(emulator)
    # A job that failed was meant to, or has failed the test already.
    jobs = [job for job in emulator.jobs() if job["succeeded"] and not job["sql"].startswith(BigQuery.OWN)]
    rejections = [problem for job in jobs for problem in check(job)]
    assert not rejections, "\n\n".join(rejections[:5])


ON_REQUEST = [engine for engine, switch in [(BIGQUERY, "BIGQUERY_ALL"), (TRINO, "TRINO_ALL")] if os.environ.get(switch)]


@pytest.fixture(params=["duckdb", slow("postgres"), *ON_REQUEST])
def engine(request, tmp_path):
    """The emulator and Trino are slow, so a test runs on them only if it is marked for them, or on request."""
    if request.param == "bigquery":
        yield request.getfixturevalue("big_query")
        return
    if request.param == "trino":
        yield Trino(request.getfixturevalue("trino_server"))
        return
    made = DuckDB(tmp_path) if request.param == "duckdb" else Postgres(request.getfixturevalue("server"))
    yield made
    made.drop()


@pytest.fixture
def warehouse(engine, tmp_path):
    """On each of the test's engines in turn."""
    return Warehouse(engine, tmp_path / "project")


@pytest.fixture
def pg(server, tmp_path):
    engine = Postgres(server)
    yield Warehouse(engine, tmp_path / "project")
    engine.drop()


@pytest.fixture
def lake(trino_server, tmp_path):
    return Warehouse(Trino(trino_server), tmp_path / "project")


@pytest.fixture
def duck(tmp_path):
    return Warehouse(DuckDB(tmp_path), tmp_path / "project")
