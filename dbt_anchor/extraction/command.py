"""Copies feeds from other databases into the warehouse."""

import time
from collections.abc import Callable
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

from dbt_anchor.connection import Connection
from generator.faults import Refusal, unknown
from generator.model.entities import Feed
from generator.model.warehouse import Warehouse

PROGRESS_SECONDS = 5
Say = Callable[[str], None]


def require_extra() -> None:
    if not all(map(find_spec, ["sqlalchemy", "pyarrow"])):
        raise Refusal("Reading another database needs the extra `extract`: pip install 'dbt-anchor[extract]'")


def feeds_to_copy(warehouse: Warehouse, names: list[str]) -> list[Feed]:
    """With no `names`, every feed that has a connection."""
    named = list(dict.fromkeys(feed_named(warehouse, name) for name in names))
    for feed in named:
        if not feed.row.connection:
            raise Refusal(f"The feed {feed.full_name} has no `connection`, so there is nothing to copy it from.")
    return named or [feed for feed in warehouse.feeds if feed.row.connection]


def feed_named(warehouse: Warehouse, name: str) -> Feed:
    found = [feed for feed in warehouse.feeds if name.lower() in (feed.name, feed.full_name)]
    if len(found) > 1:
        raise Refusal(f'"{name}" could be {" or ".join(feed.full_name for feed in found)}. Give the source too.')
    if not found:
        raise Refusal(unknown("feed", name, (feed.full_name for feed in warehouse.feeds)))
    return found[0]


def extract(feeds: list[Feed], warehouse: Connection, full_refresh: bool, say: Say) -> list[Feed]:
    """Returns the feeds whose copies failed."""
    require_extra()
    answer = warehouse.ask("give_copy_requests")
    folder, failed = warehouse.project.root.resolve(), []
    with chdir(folder):  # a profile may give DuckDB's file from there
        for feed in feeds:
            request = answer["requests"].get(feed.full_name, {})
            if request.get("is_retired"):
                say(f"{feed.full_name}: skipped, as it has been replaced.")
                continue
            try:
                _copy(feed, answer["engine"], folder, None if full_refresh else request.get("since"), say)
            except Exception as error:  # one feed's failure stops no other
                say(f"{feed.full_name}: FAILED. {str(error).strip()}")
                failed.append(feed)
    return failed


def _copy(feed: Feed, engine: str, folder: Path, since: str | None, say: Say) -> None:
    from dbt_anchor.extraction.copying import copy_feed

    start = last = time.monotonic()

    def progress(count: int) -> None:
        nonlocal last
        if time.monotonic() - last >= PROGRESS_SECONDS:
            last = time.monotonic()
            say(f"{feed.full_name}: read {count:,} rows so far")

    copy = copy_feed(feed, engine, folder, since, progress)
    bound = "" if copy.since is None else f" from {copy.since} on"
    rows = "1 row" if copy.count == 1 else f"{copy.count:,} rows"
    say(f"{feed.full_name}: copied {rows}{bound} in {time.monotonic() - start:.1f} s")
    for note in copy.notes:
        say(f"{feed.full_name}: {note}")
