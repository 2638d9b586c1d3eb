import os
import time

import pytest
from dbt_common.tests import enable_test_caching

from tests.harness.engines import MACHINE_ZONE, BigQuery, DuckDB, Postgres
from tests.harness.warehouse import Warehouse
from tools.postgres import postgres

os.environ |= {"TZ": MACHINE_ZONE, "PGTZ": MACHINE_ZONE, "DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
for inherited in ("DBT_TARGET", "DBT_PROFILES_DIR", "DBT_PROJECT_DIR", "DBT_SCHEMA"):
    os.environ.pop(inherited, None)
time.tzset()
enable_test_caching()


@pytest.fixture(scope="session")
def server():
    with postgres() as environment:
        yield environment


@pytest.fixture(params=["duckdb", "postgres", pytest.param("bigquery", marks=pytest.mark.bigquery)])
def engine(request, tmp_path):
    makers = {"duckdb": lambda: DuckDB(tmp_path), "postgres": lambda: Postgres(request.getfixturevalue("server"))}
    made = (makers | {"bigquery": BigQuery})[request.param]()
    yield made
    made.drop()


@pytest.fixture
def warehouse(engine, tmp_path):
    """On each engine in turn."""
    return Warehouse(engine, tmp_path / "project")


@pytest.fixture
def pg(server, tmp_path):
    engine = Postgres(server)
    yield Warehouse(engine, tmp_path / "project")
    engine.drop()


@pytest.fixture
def duck(tmp_path):
    return Warehouse(DuckDB(tmp_path), tmp_path / "project")
