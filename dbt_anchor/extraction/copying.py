"""Copies one feed from its connection to its landing table."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from dbt_anchor.extraction.dialects import dialect_of
from dbt_anchor.extraction.landing import SINCE, claimed
from dbt_anchor.extraction.remote import Remote, schemas_to_try
from dbt_anchor.extraction.rows import Rows
from dbt_anchor.extraction.spool import spooled
from generator.faults import Refusal
from generator.model.entities import Feed


@dataclass(frozen=True)
class Copy:
    count: int
    since: str | None
    notes: list[str]


def copy_feed(feed: Feed, engine: str, folder: Path, since: str | None, progress: Callable[[int], None]) -> Copy:
    """With `since`, only the rows from that bound, where the feed allows it."""
    remote = Remote(feed.row.connection, folder)
    increment = feed.row.increment.only_column if feed.row.increment else None
    # Claimed before the source is read, so that of two overlapping copies the later also lands later.
    with claimed(engine, feed.landing) as landing, ExitStack() as stack:
        with remote.connect() as connection:
            rows = Rows(dialect_of(connection), feed.row.query or _table(connection, feed))
            if clash := next(_clashes([column.name for column in rows.columns], engine), None):
                raise Refusal(f"{clash} Rename it, in the feed's `query`.")
            condition = rows.from_bound(increment, since) if increment and since is not None else None
            since = None if condition is None else since
            spool = stack.enter_context(spooled(rows.schema, rows.batches(condition), progress))
            # A partial copy says that it is one in its rows, so it can't be empty.
            if since is not None and not spool.count:
                spool, since = stack.enter_context(spooled(rows.schema, rows.batches(), progress)), None
        landing.publish(feed.full_name, [(column.name, column.type) for column in rows.columns], spool, since)
    notes = [
        f"{column.name} landed as text, as not all of its values fit the type {column.declared}."
        for column in rows.columns
        if column.fell_back_to_text
    ]
    return Copy(spool.count, since, notes + landing.warnings)


def _table(connection: sa.Connection, feed: Feed) -> sa.TableClause:
    schemas = [feed.row.schema_name] if feed.row.schema_name else schemas_to_try(connection, feed.row.source)
    for schema in schemas:
        if sa.inspect(connection).has_table(feed.row.table, schema):
            return sa.table(feed.row.table, schema=schema)
    raise Refusal(
        f'The connection "{feed.row.connection}" shows no table {feed.row.table} in {" or ".join(schemas)}. '
        "Check the feed's `table` and `schema`, and the user's privileges."
    )


def _clashes(names: list[str], engine: str) -> Iterator[str]:
    """Only PostgreSQL tells names apart by their case."""
    for name, count in Counter(name if engine == "postgres" else name.lower() for name in [*names, SINCE]).items():
        if count > 1:
            yield f"The landing table would have two columns called {name}."
