"""PostgreSQL's `copy`, read into Arrow with no Python object for any value."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from typing import Any

import pyarrow as pa
import pyarrow.csv

from dbt_anchor.extraction.dialects.base import BATCH_BYTES, Batch


class _Lines:
    """The file to which psycopg2 writes, a row at a time. It passes them on in chunks, and then None."""

    def __init__(self) -> None:
        self.chunks: Queue[bytearray | None] = Queue(maxsize=1)
        self._chunk = bytearray()

    def write(self, row: bytes) -> None:
        self._chunk += row
        if len(self._chunk) >= BATCH_BYTES:
            self._pass_on()

    def fill(self, cursor: Any, statement: bytes) -> None:
        try:
            cursor.copy_expert(statement, self)
            if self._chunk:
                self._pass_on()
        finally:
            self.chunks.put(None)

    def _pass_on(self) -> None:
        self.chunks.put(self._chunk)
        self._chunk = bytearray()


def copied_out(cursor: Any, query: bytes, names: list[str]) -> Generator[Batch]:
    """psycopg2 returns only when the copy is over, so it runs in a thread."""
    lines = _Lines()
    chunks = iter(lines.chunks.get, None)
    with ThreadPoolExecutor(1) as thread:
        filling = thread.submit(lines.fill, cursor, b"copy (%b) to stdout (format csv, encoding 'UTF8')" % query)
        try:
            for chunk in chunks:
                yield _parsed(chunk, names)
        except BaseException:  # the rest is not wanted
            cursor.connection.cancel()
            raise
        finally:
            for _ in chunks:  # the thread may be waiting to pass one on
                pass
        filling.result()


def _parsed(chunk: bytearray, names: list[str]) -> Batch:
    # With no header before it, a first value would lose a byte order mark.
    text = ",".join(names).encode() + b"\n" + chunk
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text)),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return [column.combine_chunks() for column in table.columns]
