"""Writes a DuckDB file anew. Its free blocks keep what they last held, and no statement clears them."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from generator.faults import Refusal


def rewrite_file(path: Path) -> str:
    import duckdb
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager

    DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
    path = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder, closing(duckdb.connect(path)) as database:
            copy = Path(folder, path.name)
            [(name,)] = database.execute("select current_database()").fetchall()
            source, target = _quoted(name, '"'), _quoted(str(copy), "'")
            database.execute(
                f"checkpoint; attach {target} as _copy; copy from database {source} to _copy; detach _copy"
            )
            shutil.copymode(path, copy)
            # While the old file is still locked, so that no other process writes to it in between.
            copy.replace(path)
    except (duckdb.Error, OSError) as error:
        raise Refusal(
            f"{path} could not be written anew, so its bytes may still hold old values. Its tables are as they were. "
            f"Mend this, and run `dbt-anchor compact`:\n{error}"
        ) from None
    return f"Rewrote {path}."


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote
