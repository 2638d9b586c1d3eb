"""A copy on its way: whole on the local disk before the warehouse sees any of it."""

import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq


@dataclass(frozen=True)
class Spool:
    file: IO[bytes]  # Parquet, with every column as text
    schema: pa.Schema
    count: int

    def batches(self) -> Iterator[pa.RecordBatch]:
        parquet = pq.ParquetFile(self.file)
        for number in range(parquet.num_row_groups):
            yield from parquet.read_row_group(number, use_threads=False).to_batches()


@contextmanager
def spooled(schema: pa.Schema, batches: Generator[pa.RecordBatch], progress: Callable[[int], None]) -> Iterator[Spool]:
    """The file has no name, so a killed copy leaves none of the source's data behind."""
    with tempfile.TemporaryFile() as file:
        count = 0
        # If writing fails, the source must stop sending before its connection is used again.
        with closing(batches), pq.ParquetWriter(file, schema, use_dictionary=False, write_statistics=False) as writer:
            for batch in batches:
                writer.write_batch(batch)
                count += batch.num_rows
                progress(count)
        yield Spool(file, schema, count)
