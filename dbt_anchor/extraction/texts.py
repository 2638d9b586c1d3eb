"""Looks at a batch of texts all at once, which is many times faster than Arrow's search of each."""

import pyarrow as pa


def bytes_of(texts: pa.Array) -> bytes:
    """The texts, end to end. A null may keep the bytes that it had before it was one."""
    _, offsets, content = texts.buffers()
    starts = memoryview(offsets).cast("i")
    return bytes(content[starts[texts.offset] : starts[texts.offset + len(texts)]].to_pybytes())
