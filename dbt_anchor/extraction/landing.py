"""Puts a copy in the warehouse, all at once or not at all. The SQL is in the macros; this only carries rows."""

import datetime as dt
import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa
from dbt.adapters.factory import FACTORY
from dbt_common.events.event_manager_client import get_event_manager

from dbt_anchor.extraction.copy_in import CopyInput
from dbt_anchor.extraction.records import Record
from dbt_anchor.extraction.spool import Spool
from generator.faults import Refusal

SINCE = "_copied_since"


@dataclass(frozen=True)
class Copy:
    """`columns` are pairs of a name and a type, which is None where nothing tells it."""

    table: str
    columns: list[tuple[str, str | None]]
    spool: Spool
    since: str | None
    record: Record


class Landing:
    """Uses the adapter that dbt has just set up, so that every setting of the profile holds."""

    holds_nul = True
    tells_case = False  # whether two columns' names may differ by their case alone
    not_in_names = ""  # the characters that a column's name can't have

    def __init__(self, adapter: Any) -> None:
        self.adapter = adapter
        self._call_alone("prepare_landing")

    def now(self) -> str:
        return str(self._call_alone("warehouse_time"))

    def note_failure(self, table: str, record: Record) -> None:
        self._call_alone("note_failed_copy", table=table, record=asdict(record))

    def publish(self, copy: Copy, warn: Callable[[str], None]) -> bool:
        """False if a newer copy is in place, and stays. Leaving the connection rolls back."""
        with _warnings_to(warn), self.adapter.connection_named("extract"):
            if not self._call("begin_copy", table=copy.table, started_at=copy.record.started_at):
                return False
            return self._write(copy)

    def _write(self, copy: Copy) -> bool:
        raise NotImplementedError

    def _shape(self, copy: Copy, rows: str | None = None) -> str:
        """Returns the statement that fills the table."""
        arguments = {"columns": copy.columns, "started_at": copy.record.started_at, "rows": rows, "since": copy.since}
        return str(self._call("write_copy", table=copy.table, **arguments))

    def _finish(self, copy: Copy, *statements: str) -> bool:
        return bool(self._call("finish_copy", table=copy.table, record=asdict(copy.record), statements=[*statements]))

    def _call(self, macro: str, **arguments: Any) -> Any:
        return self.adapter.execute_macro(macro, project="dbt_anchor", kwargs=arguments)

    def _call_alone(self, macro: str, **arguments: Any) -> Any:
        with self.adapter.connection_named("extract"):
            return self._call(macro, **arguments)

    @property
    def _handle(self) -> Any:
        return self.adapter.connections.get_thread_connection().handle


class PostgreSQL(Landing):
    holds_nul = False
    tells_case = True

    def _write(self, copy: Copy) -> bool:
        statement = self._shape(copy)
        rows = CopyInput(copy.spool.batches(), [kind for _, kind in copy.columns], copy.since)
        self._handle.cursor().copy_expert(statement, rows)
        return self._finish(copy)


class DuckDB(Landing):
    def _write(self, copy: Copy) -> bool:
        cursor = self._handle.cursor()
        statement = self._shape(copy, "_copied_rows")
        stream = pa.RecordBatchReader.from_batches(copy.spool.schema, copy.spool.batches())
        cursor.register("_copied_rows", stream.__arrow_c_stream__())  # given the reader itself, Arrow reads ahead
        cursor.execute(statement)
        return self._finish(copy)


class BigQuery(Landing):
    not_in_names = '!"$()*,./;?@[\\]^`{}~'

    def _write(self, copy: Copy) -> bool:
        from google.cloud import bigquery

        relation = self._call("landing_relation", table=f"_copying_{uuid.uuid4().hex}")
        fields = [bigquery.SchemaField(f"c{number}", "STRING") for number in range(len(copy.columns))]
        scratch = bigquery.Table(f"{relation.database}.{relation.schema}.{relation.identifier}", fields)
        scratch.expires = dt.datetime.now(dt.UTC) + dt.timedelta(hours=12)  # should the copy be killed
        self._handle.create_table(scratch)
        try:
            if copy.spool.count:
                config = bigquery.LoadJobConfig(source_format="PARQUET")
                self._handle.load_table_from_file(copy.spool.file, scratch, rewind=True, job_config=config).result()
            return self._finish(copy, self._shape(copy, str(relation)))
        finally:
            self._handle.delete_table(scratch, not_found_ok=True)


class Trino(Landing):
    """Rows can reach it only as the text of queries. It reads JSON far faster than a list of values."""

    longest_text = 990_000  # of the million characters that a query may have

    def _write(self, copy: Copy) -> bool:
        scratch = self._call("trino_landing_scratch")
        fields = ", ".join(f"c{number} varchar" for number in range(len(copy.columns)))
        cursor = self._handle.handle.cursor()
        cursor.execute(f"create table {scratch} ({fields})").fetchall()
        try:
            for text in self._json_texts(copy):
                rows = f"cast(json_parse('{text}') as array(row({fields})))"
                cursor.execute(f"insert into {scratch} select * from unnest({rows})").fetchall()
            # Sending takes long, and a newer copy may have landed meanwhile.
            if not self._call("begin_copy", table=copy.table, started_at=copy.record.started_at):
                return False
            self._shape(copy, str(scratch))
            return self._finish(copy)
        finally:
            cursor.execute(f"drop table if exists {scratch}").fetchall()

    def _json_texts(self, copy: Copy) -> Iterator[str]:
        rows: list[str] = []
        length = 0
        room = self.longest_text - 20 * len(copy.columns)
        for batch in copy.spool.batches():
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                row = json.dumps(values, separators=(",", ":")).replace("'", "''")
                if len(row) > room:
                    raise Refusal(
                        f"A row of {copy.table} is longer than a query of Trino may be. Leave its long columns out."
                    )
                if length + len(row) > room:
                    yield f"[{','.join(rows)}]"
                    rows, length = [], 0
                rows.append(row)
                length += len(row) + 1
        if rows:
            yield f"[{','.join(rows)}]"


def open_landing(engine: str) -> Landing:
    landings = {"postgres": PostgreSQL, "duckdb": DuckDB, "bigquery": BigQuery, "trino": Trino}
    return landings[engine](FACTORY.lookup_adapter(engine))


@contextmanager
def _warnings_to(warn: Callable[[str], None]) -> Iterator[None]:
    def hear(event: Any) -> None:
        if event.info.name == "JinjaLogWarning":
            warn(event.data.msg)

    get_event_manager().add_callback(hear)
    try:
        yield
    finally:
        get_event_manager().callbacks.remove(hear)
