"""Copies feeds from other databases into the warehouse."""

from collections.abc import Callable
from importlib.util import find_spec

from dbt_anchor.connection import Connection, plain_error
from dbt_anchor.extraction.records import Details
from generator.faults import Refusal, unknown
from generator.model.entities import Feed
from generator.model.warehouse import Warehouse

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


def extract(feeds: list[Feed], warehouse: Warehouse, dbt: Connection, full_refresh: bool, say: Say) -> list[Feed]:
    """Returns the feeds whose copies failed."""
    require_extra()
    from dbt_anchor.extraction.copying import Copier, Job
    from dbt_anchor.extraction.landing import open_landing

    answer = dbt.ask("give_copy_requests")
    jobs: dict[str, list[Job]] = {}
    for feed in feeds:
        request = answer["requests"].get(feed.full_name, {})
        if request.get("is_retired"):
            say(f"{feed.full_name}: skipped, as it has been replaced.")
            continue
        landed = answer["copies"].get(feed.landing, {}).get("landed")
        last = Details(**landed["details"]) if landed else None
        # A copy with no record was typed by other rules, and its journal may have to read the next one whole.
        since = request.get("since") if last and not full_refresh else None
        jobs.setdefault(feed.row.connection, []).append(Job(feed, since, last or Details()))
    try:
        copier = Copier(open_landing(answer["engine"]), warehouse.feeds, dbt.project.root.resolve(), say)
    except Exception as error:  # each engine has its own
        raise Refusal(f"The schema for the copies can't be made ready: {plain_error(str(error))}") from None
    for connection, group in jobs.items():
        copier.copy(connection, group)
    return [feed for feed in feeds if feed in copier.failed]
