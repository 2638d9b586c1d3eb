"""Batches of text as the input of PostgreSQL's `copy`, in its text format, which the server reads faster than CSV."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from dbt_anchor.extraction.texts import bytes_of

ESCAPES = {b"\\": rb"\\", b"\t": rb"\t", b"\n": rb"\n", b"\r": rb"\r"}  # the backslash first


class CopyInput:
    """The file that psycopg2 reads. It sends each batch whole, and the server stores one while the next is made."""

    def __init__(self, batches: Iterator[pa.RecordBatch], types: list[str | None], last: str | None) -> None:
        """Every row ends with the value `last`."""
        self.batches, self.types, self.last = batches, types, last

    def read(self, size: int) -> bytes:
        batch = next(self.batches, None)
        if batch is None:
            return b""
        values = list(map(_spelled, batch.columns, self.types))
        last = _spelled(pa.array([self.last], pa.string()), "text").fill_null(r"\N")[0].as_py()
        lines = pc.binary_join_element_wise(*values, f"{last}\n", "\t", null_handling="replace", null_replacement=r"\N")
        return bytes_of(lines)


def _spelled(texts: pa.Array, kind: str | None) -> pa.Array:
    if kind == "bytes":
        return pc.binary_join_element_wise(r"\\x", texts, "")
    content = bytes_of(texts)
    for character, escape in ESCAPES.items():
        if character in content:
            texts = pc.replace_substring(texts, character, escape)
    return texts
