"""An empty database on each engine, and plain access to it."""

import datetime as dt
import json
import os
import re
import uuid
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import psycopg2

from tools import trino

# Far from UTC, so that any reliance on the machine's or the connection's zone shows.
MACHINE_ZONE = "Pacific/Auckland"


def plain(value):
    """One spelling for a value, whichever engine it came from."""
    if isinstance(value, dt.datetime):
        in_utc = value.astimezone(dt.UTC).replace(tzinfo=None) if value.tzinfo else value
        return str(in_utc).removesuffix(" 00:00:00")
    if isinstance(value, dt.date | uuid.UUID):
        return str(value)
    if isinstance(value, Decimal | float):
        return "NaN" if value != value else int(value) if value == int(value) else float(value)
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else value


class Engine:
    """Tests that share a server's one catalog each give their schemas a `prefix`."""

    prefix = ""
    types = None

    def qualify(self, text):
        return re.sub(r"\b(?<![/'])(src|staging|intermediate|marts|reports)\.(?=[\w\"])", self.prefix + r"\1.", text)

    def literal(self, value, type_):
        text = "null" if value is None else "'" + str(value).replace("'", "''") + "'"
        return f"cast({text} as {type_})"

    def put(self, table, columns, rows):
        """Fills a source table, which is made if need be. `columns` are names and PostgreSQL types."""
        definitions = ", ".join(f'"{name}" {type_}' for name, type_ in columns.items())
        self.run(f"create schema if not exists src; create table if not exists {table} ({definitions})")
        self.run(
            f"delete from {table}" + (f"; insert into {table} values {self.values(columns, rows)}" if rows else "")
        )

    def values(self, columns, rows):
        return ", ".join(f"({', '.join(map(self.literal, row, columns.values()))})" for row in rows)

    def lose_state(self):
        self.run(
            f"drop schema {self.prefix}intermediate_state cascade" if self.prefix else "drop table intermediate._state"
        )

    def drop(self):
        pass


class DuckDB(Engine):
    name = "duckdb"

    def __init__(self, folder):
        self.profile = {"type": "duckdb", "path": str(folder / "warehouse.duckdb")}

    def run(self, sql):
        with closing(duckdb.connect(self.profile["path"])) as connection:
            connection.execute("set timezone = 'UTC'")
            return connection.execute(sql).fetchall()


class Postgres(Engine):
    name = "postgres"

    def __init__(self, server):
        self.server = {"host": server["PGHOST"], "port": int(server["PGPORT"]), "user": server["PGUSER"]}
        self.database = f"test_{uuid.uuid4().hex[:12]}"
        self.profile = {"type": "postgres", **self.server, "password": "", "dbname": self.database, "schema": "public"}
        self.run(f"create database {self.database}", "postgres")

    def connect(self, database=None, **settings):
        connection = psycopg2.connect(**self.server | settings, dbname=database or self.database)
        connection.autocommit = True
        connection.cursor().execute("set timezone = 'UTC'")
        return connection

    def run(self, sql, database=None, **settings):
        with closing(self.connect(database, **settings)) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def drop(self):
        self.run(f"drop database {self.database} with (force)", "postgres")


class Trino(Engine):
    name = "trino"

    def __init__(self, server):
        self.port, self.files = int(server["TRINO_PORT"]), Path(server["TRINO_DATA"], "lake")
        schema = f"test_{uuid.uuid4().hex[:10]}"
        self.prefix = f"{schema}_"
        address = {"host": server["TRINO_HOST"], "port": self.port, "user": server["TRINO_USER"]}
        self.profile = {"type": "trino", "method": "none", **address, "database": "lake", "schema": schema}

    def type(self, type_):
        names = {"text": "varchar", "json": "varchar", "float8": "double", "smallint": "integer", "bytea": "varbinary"}
        names |= {"timestamp": "timestamp(6)", "timestamptz": "timestamp(6) with time zone"}
        return names.get(type_, type_.replace("numeric", "decimal"))

    def literal(self, value, type_):
        spelled = str(value).replace("inf", "Infinity").replace("nan", "NaN") if type_ == "float8" else value
        return super().literal(None if value is None else spelled, self.type(type_))

    def put(self, table, columns, rows):
        names = ", ".join(f'"{name}"' for name in columns)
        values = ", ".join(f"row{self.values(columns, [row])}" for row in rows or [[None] * len(columns)])
        self.run(f"create schema if not exists {self.prefix}src")
        self.run(f"create or replace table {table} ({names}) as values {values}{'' if rows else ' with no data'}")

    def run(self, sql):
        """A test's own SQL is PostgreSQL's, with its types and table functions."""
        sql = re.sub(r"(?<= as )(text|timestamptz)(?=\))", lambda found: self.type(found[0]), sql)
        at_one_time = r"(select * from \1_history where valid_from <= \2 and coalesce(valid_to > \2, true))"
        sql = re.sub(r"(marts\.\w+)_as_of(\((?:[^()]|\((?:[^()]|\(\d\))*\))*\))", at_one_time, sql)
        return [tuple(row) for row in trino.query(self.port, self.qualify(sql))]

    def drop(self):
        """The server's files go with it, which is quicker."""


class BigQuery(Engine):
    """The `emulator`, or else the project BIGQUERY_PROJECT with the key in BIGQUERY_KEYFILE."""

    name = "bigquery"
    OWN = "-- from a test, not from dbt"

    def __init__(self, emulator):
        from google.auth.credentials import AnonymousCredentials
        from google.cloud import bigquery

        self.emulator, endpoint = emulator, emulator and emulator.endpoint
        project, schema = "local" if endpoint else os.environ["BIGQUERY_PROJECT"], f"test_{uuid.uuid4().hex[:10]}"
        self.prefix = f"{schema}_"
        self.profile = {"type": "bigquery", "project": project, "dataset": schema, "job_retries": 0}
        if endpoint:
            self.profile |= {"method": "oauth-secrets", "token": "unused", "api_endpoint": endpoint}
            self.client = bigquery.Client(project, AnonymousCredentials(), client_options={"api_endpoint": endpoint})
        else:
            self.profile |= {"method": "service-account", "keyfile": os.environ["BIGQUERY_KEYFILE"]}
            self.client = bigquery.Client.from_service_account_json(os.environ["BIGQUERY_KEYFILE"], project=project)

    def type(self, type_):
        names = {"text": "string", "uuid": "string", "float8": "float64", "timestamp": "datetime"}
        return (names | {"timestamptz": "timestamp"}).get(type_, type_)

    def literal(self, value, type_):
        text = "null" if value is None else json.dumps(str(value), ensure_ascii=False)
        if type_ == "json" and value is not None:
            return f"parse_json({text})"
        return f"cast({text} as {self.type(type_).partition('(')[0]})"

    def put(self, table, columns, rows):
        definitions = ", ".join(f"`{name}` {self.type(type_)}" for name, type_ in columns.items())
        table = self.qualify(table).replace('"', "`")
        self.client.create_dataset(f"{self.prefix}src", exists_ok=True)
        insert = f"; insert into {table} values {self.values(columns, rows)}" if rows else ""
        self._query(f"create or replace table {table} ({definitions}){insert}")

    def run(self, sql):
        return self._query(self.qualify(sql).replace('"', "`"))

    def _query(self, sql):
        return [tuple(row.values()) for row in self.client.query(f"{self.OWN}\n{sql}", job_retry=None).result()]

    def drop(self):
        for dataset in self.client.list_datasets():
            if dataset.dataset_id.startswith(self.profile["dataset"]):
                self.client.delete_dataset(dataset, delete_contents=True)
