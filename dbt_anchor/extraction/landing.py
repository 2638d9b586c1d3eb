"""Puts a copy in the warehouse, all at once or not at all. The SQL is in the macros; this only carries rows."""

import datetime as dt
import io
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from dbt.adapters.factory import FACTORY
from dbt_common.events.event_manager_client import get_event_manager

from dbt_anchor.extraction.spool import Spool

SINCE = "_copied_since"


class Landing:
    """One feed's landing table. `columns` are pairs of a name and a type, which is None where nothing tells it."""

    def __init__(self, adapter: Any, table: str) -> None:
        self.adapter, self.table = adapter, table
        self.warnings: list[str] = []

    def publish(self, feed: str, columns: list[tuple[str, str | None]], spool: Spool, since: str | None) -> None:
        self._fill(columns, spool, since)
        self.call("finish_copy", feed=feed)

    def call(self, macro: str, **arguments: Any) -> Any:
        return self.adapter.execute_macro(macro, project="dbt_anchor", kwargs={"table": self.table, **arguments})

    @property
    def _handle(self) -> Any:
        return self.adapter.connections.get_thread_connection().handle

    def _fill(self, columns: list[tuple[str, str | None]], spool: Spool, since: str | None) -> None:
        raise NotImplementedError


class PostgreSQL(Landing):
    def _fill(self, columns: list[tuple[str, str | None]], spool: Spool, since: str | None) -> None:
        statement = self.call("write_copy", columns=columns)
        for batch in spool.batches():
            values = [
                pc.binary_join_element_wise("\\x", texts, "") if kind == "bytes" else texts
                for texts, (_, kind) in zip(batch.columns, columns, strict=True)
            ]
            values.append(pa.repeat(pa.scalar(since, pa.string()), batch.num_rows))
            # Arrow quotes every text and no null, which is how `copy` tells an empty text from a null.
            lines, options = io.BytesIO(), pyarrow.csv.WriteOptions(include_header=False)
            pyarrow.csv.write_csv(pa.record_batch(values, [*batch.schema.names, SINCE]), lines, options)
            lines.seek(0)
            self._handle.cursor().copy_expert(statement, lines, size=2**20)


class DuckDB(Landing):
    def _fill(self, columns: list[tuple[str, str | None]], spool: Spool, since: str | None) -> None:
        cursor = self._handle.cursor()
        statement = self.call("write_copy", columns=columns, rows="_copied_rows", since=since)
        stream = pa.RecordBatchReader.from_batches(spool.schema, spool.batches())
        cursor.register("_copied_rows", stream.__arrow_c_stream__())  # given the reader itself, Arrow reads ahead
        cursor.execute(statement)


class BigQuery(Landing):
    def _fill(self, columns: list[tuple[str, str | None]], spool: Spool, since: str | None) -> None:
        from google.cloud import bigquery

        relation = self.call("landing_relation").replace_path(identifier=f"_copying_{uuid.uuid4().hex}")
        fields = [bigquery.SchemaField(f"c{number}", "STRING") for number in range(len(columns))]
        scratch = bigquery.Table(f"{relation.database}.{relation.schema}.{relation.identifier}", fields)
        scratch.expires = dt.datetime.now(dt.UTC) + dt.timedelta(hours=12)  # should the copy be killed
        self._handle.create_table(scratch)
        try:
            if spool.count:
                config = bigquery.LoadJobConfig(source_format="PARQUET")
                self._handle.load_table_from_file(spool.file, scratch, rewind=True, job_config=config).result()
            self.call("write_copy", columns=columns, rows=str(relation), since=since)
        finally:
            self._handle.delete_table(scratch, not_found_ok=True)


@contextmanager
def claimed(engine: str, table: str) -> Iterator[Landing]:
    """Uses the adapter that dbt has just set up, so that every setting of the profile holds. Leaving rolls back."""
    adapter: Any = FACTORY.lookup_adapter(engine)
    landing = {"postgres": PostgreSQL, "duckdb": DuckDB, "bigquery": BigQuery}[engine](adapter, table)

    def hear(event: Any) -> None:
        if event.info.name == "JinjaLogWarning":
            landing.warnings.append(event.data.msg)

    get_event_manager().add_callback(hear)
    try:
        with adapter.connection_named("extract"):
            landing.call("begin_copy")
            yield landing
    finally:
        get_event_manager().callbacks.remove(hear)
