"""How the feeds and tables stand."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from dbt_anchor.connection import Connection
from dbt_anchor.operating.drift import drift_lines, find_drift
from dbt_anchor.operating.reports import detailed, paragraphs, section
from generator.model.entities import Feed
from generator.model.warehouse import Warehouse

MOST_NAMES = 5


@dataclass
class Status:
    now: str
    feeds: list[dict[str, Any]]
    loads: list[dict[str, Any]]
    failed: list[dict[str, str]]
    behind: list[dict[str, str]]
    left_behind: list[dict[str, str]]
    copies: list[dict[str, Any]]
    drift: list[dict[str, Any]]

    @property
    def is_well(self) -> bool:
        return not any(self._failures()) and not any(feed["is_stale"] for feed in self.feeds)

    def text(self) -> str:
        return paragraphs(lines for lines in self._sections() if len(lines) > 1) or "There are no feeds."

    def _sections(self) -> Iterator[list[str]]:
        header = ["feed", "last run (UTC)", "rows", "skipped", "last new rows (UTC)", "state"]
        yield _columns(header, map(_feed_cells, self.feeds))
        yield _columns(["copy of", "last copy (UTC)", "rows", "state"], map(_copy_cells, self.copies))
        yield load_lines(self.loads)
        yield section("Failed:", (detailed(*failure) for failure in self._failures()))
        yield drift_lines(self.drift)
        yield section("Behind, until the next build:", _behind_lines(self.behind))
        yield section("Left behind, until `prune`:", (item["table"] for item in self.left_behind))

    def _failures(self) -> Iterator[tuple[str, str]]:
        yield from ((f"the copy of {copy['feed']}", copy["failure"]) for copy in self.copies if copy["failure"])
        yield from ((feed["feed"], feed["failure"]) for feed in self.feeds if feed["failure"])
        yield from ((item["table"], item["failure"]) for item in self.failed)


def read_status(connection: Connection, warehouse: Warehouse, feed_name: str | None) -> Status:
    answer = connection.ask("give_status", feed=feed_name)
    report, only = answer.pop("sources"), answer.pop("only")
    retired = {feed["feed"] for feed in answer["feeds"] if feed["is_retired"]}
    shown = [feed for feed in warehouse.feeds if only in (None, feed.full_name) and feed.full_name not in retired]
    copies = [_copy_status(feed, report["copies"].get(feed.landing, {})) for feed in shown if feed.row.connection]
    drift = [item for item in find_drift(warehouse, report) if only in (None, item["feed"])]
    status = Status(**answer, copies=copies, drift=drift)
    limits = {feed.full_name: feed.row.stale_after for feed in warehouse.feeds}
    now = dt.datetime.fromisoformat(status.now)
    for feed in status.feeds:
        limit, last = limits.get(feed["feed"]), feed["last_load"]
        is_overdue = limit is not None and (not last or now - dt.datetime.fromisoformat(last) > limit)
        feed["is_stale"] = is_overdue and not feed["is_retired"]
        feed["has_copy_failed"] = any(copy["failure"] for copy in copies if copy["feed"] == feed["feed"])
    return status


def _copy_status(feed: Feed, record: dict[str, Any]) -> dict[str, Any]:
    landed, failed = record.get("landed", {}), record.get("failed", {})
    has_failed = failed and failed["started_at"] >= landed.get("started_at", "")
    return {
        "feed": feed.full_name,
        "last_copy": landed.get("started_at"),
        "rows": landed.get("rows", 0),
        "failure": f"At {_time(failed['started_at'])}: {failed['failure']}" if has_failed else None,
    }


def _copy_cells(copy: dict[str, Any]) -> list[Any]:
    state = "ok" if copy["last_copy"] else "none recorded"
    return [copy["feed"], _time(copy["last_copy"]), copy["rows"], "FAILED" if copy["failure"] else state]


def load_lines(loads: list[dict[str, Any]]) -> list[str]:
    rows = (
        [
            load["batch"],
            _time(load["loaded_at"]),
            load["new"],
            load["changed"],
            load["ended"],
            "undone" * load["is_undone"],
        ]
        for load in loads
    )
    return _columns(["load", "load time (UTC)", "keys new", "changed", "ended", ""], rows)


def _behind_lines(behind: list[dict[str, str]]) -> Iterator[str]:
    """One line for each cause, as one failed feed holds up dozens of tables."""
    tables = defaultdict(list)
    for item in behind:
        tables[item["behind"]].append(item["table"])
    for cause, names in tables.items():
        rest = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
        yield f"behind {cause}: {', '.join(names[:MOST_NAMES])}{rest}"


def _feed_cells(feed: dict[str, Any]) -> list[Any]:
    states = {
        "FAILED": feed["failure"],
        "COPY FAILED": feed["has_copy_failed"],
        "STALE": feed["is_stale"],
        "replaced": feed["is_retired"],
        "never run": not feed["last_run"],
    }
    state = ", ".join(word for word, holds in states.items() if holds) or "ok"
    return [feed["feed"], _time(feed["last_run"]), feed["rows"], feed["rows_skipped"], _time(feed["last_load"]), state]


def _time(text: str | None) -> str:
    return text[:19].replace("T", " ") if text else "-"


def _columns(header: list[str], rows: Iterable[list[Any]]) -> list[str]:
    table = [header, *([f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
