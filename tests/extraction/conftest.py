"""Source databases, each of which is the connection of its own name."""

import sqlite3
import uuid
from contextlib import closing

import pymysql
import pytest
from click.testing import CliRunner
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from pymysql.constants import CLIENT

from dbt_anchor.cli import cli
from generator.faults import Refusal
from tests.harness.engines import Postgres
from tools.mariadb import mariadb


@pytest.fixture(scope="session")
def maria_server():
    with mariadb() as environment:
        yield environment["MYSQL_HOST"], int(environment["MYSQL_TCP_PORT"])


@pytest.fixture
def maria(maria_server, monkeypatch):
    (host, port), database = maria_server, f"test_{uuid.uuid4().hex[:12]}"
    monkeypatch.setenv("DBT_ENV_SECRET_SOURCE_MARIA", f"mariadb://root@{host}:{port}/{database}")
    with pymysql.connect(
        host=host, port=port, user="root", autocommit=True, client_flag=CLIENT.MULTI_STATEMENTS
    ) as link:

        def run(sql):
            with link.cursor() as cursor:
                cursor.execute(sql)

        run(f"create database {database}; use {database}; set sql_mode = '', time_zone = '+03:00'")
        run("set global time_zone = '-08:00'")
        yield run


@pytest.fixture
def postgresql(server, monkeypatch):
    source = Postgres(server)
    address = f"postgresql://postgres@{server['PGHOST']}:{server['PGPORT']}/{source.database}"
    monkeypatch.setenv("DBT_ENV_SECRET_SOURCE_POSTGRESQL", address)
    source.run(f"alter database {source.database} set datestyle = 'german'")
    source.run(f"alter database {source.database} set extra_float_digits = -5")
    yield source.run
    source.drop()


@pytest.fixture
def lite(tmp_path, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_SOURCE_LITE", f"sqlite:///{tmp_path}/lite.db")
    with closing(sqlite3.connect(tmp_path / "lite.db")) as link:
        yield link.executescript


@pytest.fixture
def command():
    """Runs the command line in this process, and gives what it said. With `fails`, it must be refused."""

    def run(warehouse, *arguments, fails=False):
        places = ["--project-dir", str(warehouse.folder), "--profiles-dir", str(warehouse.folder)]
        result = CliRunner().invoke(cli, [*arguments, *places])
        DuckDBConnectionManager.close_all_connections()
        if result.exception and not isinstance(result.exception, Refusal | SystemExit):
            raise result.exception
        said = result.output + str(result.exception or "")
        assert bool(result.exit_code) == fails, said
        return said

    return run
