"""Which engines a test runs on, and in which suite: `@on("duckdb", slow("postgres"), BIGQUERY)`."""

import os

import pytest

BIGQUERY = pytest.param("bigquery", marks=pytest.mark.bigquery)
TRINO = pytest.param("trino", marks=pytest.mark.trino)


def slow(engine):
    return pytest.param(engine, marks=pytest.mark.slow)


def on(*engines):
    """For a test that takes `warehouse`, which is otherwise on DuckDB and, among the slow tests, PostgreSQL."""
    if os.environ.get("TRINO_ALL") and len(engines) > 1 and TRINO not in engines:
        engines = (*engines, TRINO)
    return pytest.mark.parametrize("engine", engines, indirect=True)


everywhere = on(slow("duckdb"), "postgres", BIGQUERY)
with_trino_too = on(slow("duckdb"), "postgres", BIGQUERY, TRINO)
