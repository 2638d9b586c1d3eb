"""Runs the emulator with two of its faults mended, and records each job. Arguments: the record's path, then its own."""

import json
import re
import sys
import threading
from typing import Any

import duckdb
from local_bigquery import cli
from local_bigquery.catalog import tables
from local_bigquery.errors import BigQueryError
from local_bigquery.jobs import merge, query

run_job, run_merge = query.execute, merge.run
recording = threading.Lock()


def columns_of_tables_in(sql: str) -> dict[str, list[tuple[str, str]]]:
    found = {}
    names = re.findall(r"`([^`]+)`\.`([^`]+)`\.`([^`]+)`", sql)
    names += [("local", *name) for name in re.findall(r"\bfrom (\w+)\.(\w+)", sql)]
    for project, dataset, table in set(names):
        # Every state table has the same columns.
        if table.startswith("state_") and dataset.endswith("_state"):
            found[f"{project}.{dataset}.{table}"] = [("name", "STRING"), ("revision", "INTEGER"), ("state", "STRING")]
            continue
        try:
            fields = tables.fields(tables.load(project, dataset, table))
        except (BigQueryError, duckdb.Error):
            continue
        found[f"{project}.{dataset}.{table}"] = [(field.name, field.type) for field in fields]
    return found


def execute(cursor: Any, project: str, job_id: str, config: Any, *arguments: Any, **options: Any) -> Any:
    job = {"sql": config.query, "tables": columns_of_tables_in(config.query), "succeeded": False}
    try:
        statistics, children, destination = run_job(cursor, project, job_id, config, *arguments, **options)
        job["succeeded"] = True
    finally:
        with recording, open(sys.argv[1], "a", encoding="utf-8") as record:
            print(json.dumps(job), file=record)
    # dbt reads the destination of a `create table as`, which the emulator leaves empty.
    if statistics.statementType == "CREATE_TABLE_AS_SELECT":
        destination = destination or statistics.ddlTargetTable
    return statistics, children, destination


class MergeCursor:
    """The emulator's merge looks for an open transaction by beginning another, which aborts the first."""

    def __init__(self, cursor: Any) -> None:
        self.cursor = cursor

    def __getattr__(self, name: str) -> Any:
        return getattr(self.cursor, name)

    def execute(self, sql: str, *arguments: Any) -> Any:
        if sql == "BEGIN":
            first, second = (self.cursor.execute("select current_transaction_id()").fetchone() for _ in range(2))
            if first == second:
                raise duckdb.TransactionException("already open")
        return self.cursor.execute(sql, *arguments)


query.execute = execute
merge.run = lambda cursor, *arguments: run_merge(MergeCursor(cursor), *arguments)
cli.main(sys.argv[2:])
