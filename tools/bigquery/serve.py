"""Runs the emulator with some faults mended, and records each job. Arguments: a folder for that, then its own."""

import contextlib
import json
import re
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import shortcuts  # type: ignore[import-not-found]
from local_bigquery import cli
from local_bigquery.catalog import metadata, tables
from local_bigquery.engine import database
from local_bigquery.errors import BigQueryError
from local_bigquery.jobs import merge, query
from local_bigquery.sql import script
from local_bigquery.sql.rules import information_schema

FOLDER = Path(sys.argv[1])
run_job, run_merge, run_statement = query.execute, merge.run, script.Interpreter.sql
load_table, writing = tables.load, database.writing
# SQL that Google takes and the emulator gets wrong. The analyzer still sees the original.
REWRITES = {
    # Its BIGNUMERIC has 20 whole digits, and Google's 38.
    r"cast\('(1e[23]\d)' as bignumeric\)": r"\1",
    # It writes a whole BIGNUMERIC with 18 zeros after the point, and Google with none.
    r"cast\(renamed\.`\w+` as string\)": r"regexp_replace(\g<0>, '[.]0{18}$', '')",
    # Its merge can't pass a named argument.
    r"(parse_json\(c\d+), wide_number_mode => 'round'": r"\1",
    # It doesn't coerce a table function's literal argument.
    r"(_as_of`?\()('[^']+'\))": r"\1timestamp \2",
    # Its TABLE_STORAGE is never behind, so no test has to wait for it.
    r"(?s)interval 30 minute(?=.*TABLE_STORAGE)": "interval 0 minute",
    # It empties a table that is replaced from itself before it reads it.
    r"(?s)(create or replace table (\S+)` \(.*? as )(select \* replace .* from \2`)(?=\n;)": (
        r"create table \2_new` as \3; \1select * from \2_new`; drop table \2_new`"
    ),
}
recording = threading.Lock()
written_at: dict[tuple[str, ...], int] = {}


def columns_of_tables_in(sql: str) -> dict[str, list[dict[str, Any]]]:
    found = {}
    names = re.findall(r"`([^`]+)`\.`([^`]+)`\.`([^`]+)`", sql)
    names += [("local", *name) for name in re.findall(r"\bfrom (\w+)\.(\w+)", sql)]
    for name in set(names):
        # A state table is made by the first script that writes it, and they all have the same columns.
        if name[2].startswith("state_") and name[1].endswith("_state"):
            types = {"name": "STRING", "revision": "INTEGER", "state": "STRING"}
            found[".".join(name)] = [{"name": column, "type": kind} for column, kind in types.items()]
            continue
        with contextlib.suppress(BigQueryError, duckdb.Error):
            found[".".join(name)] = [field.dump() for field in tables.columns(*name)]
    return found


def rewritten(sql: str) -> str:
    for pattern, replacement in REWRITES.items():
        sql = re.sub(pattern, replacement, sql)
    return sql


def execute(cursor: Any, project: str, job_id: str, config: Any, *arguments: Any, **options: Any) -> Any:
    job = {"sql": config.query, "tables": columns_of_tables_in(config.query), "succeeded": False}
    config = config.replace(query=rewritten(config.query))
    try:
        statistics, children, destination = run_job(cursor, project, job_id, config, *arguments, **options)
        job["succeeded"] = True
    finally:
        with recording, (FOLDER / "jobs.jsonl").open("a", encoding="utf-8") as record:
            print(json.dumps(job), file=record)
    # dbt reads the destination of a `create table as`, which the emulator leaves empty.
    if statistics.statementType == "CREATE_TABLE_AS_SELECT":
        destination = destination or statistics.ddlTargetTable
    return statistics, children, destination


def fail_if_asked(statement: str) -> None:
    with recording:
        for path in sorted(FOLDER.glob("error_*.json")):
            pattern, message = json.loads(path.read_text(encoding="utf-8"))
            if re.search(pattern, statement):
                path.unlink()
                raise BigQueryError("invalidQuery", message)


def statement_or_error(interpreter: Any, statement: Any) -> None:
    """Words a conflict as Google does. An error ends the transaction, as the emulator keeps variables in it."""
    try:
        fail_if_asked(statement.text)
        run_statement(interpreter, statement)
    except (BigQueryError, duckdb.Error) as error:
        with contextlib.suppress(duckdb.Error):
            interpreter.cursor.execute("rollback")
        if re.search(r"(?i)\bconflict on\b|write-write conflict|transaction conflict", str(error)):
            raise BigQueryError("invalidQuery", "Transaction is aborted due to concurrent update") from error
        raise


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


@contextlib.contextmanager
def noted_writing(*table: str) -> Iterator[None]:
    with writing(*table):
        yield
    written_at[table] = int(metadata.now())


def table_with_time(*table: str) -> Any:
    """On BigQuery a change of rows moves a table's time of last change too."""
    found = load_table(*table)
    return found.replace(lastModifiedTime=str(max(int(found.lastModifiedTime), written_at.get(table, 0))))


def table_storage(*scope: Any) -> Any:
    """On BigQuery only a change of rows moves a table's time in this view."""
    columns = ["table_schema", "table_name", "storage_last_modified_time TIMESTAMP", "deleted BOOL"]
    rows = [[*table[1:], information_schema._timestamp(str(time)), False] for table, time in written_at.copy().items()]
    return columns, rows


shortcuts.take()
database.FUNCTIONS = [*database.FUNCTIONS, Path(__file__).with_name("functions.sql")]
# It rewrites each macro that this matches. Its own are in upper case, so minding the case spares ours.
database.MACRO = re.compile(database.MACRO.pattern)
query.execute, script.Interpreter.sql = execute, statement_or_error
merge.run = lambda cursor, *arguments: run_merge(MergeCursor(cursor), *arguments)
tables.load, database.writing = table_with_time, noted_writing
information_schema.VIEWS["TABLE_STORAGE"] = table_storage
cli.main(sys.argv[2:])
