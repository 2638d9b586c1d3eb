"""How the feeds and tables stand."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from dbt_anchor.connection import Connection
from dbt_anchor.operating.reports import detailed, paragraphs, section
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

    @property
    def is_well(self) -> bool:
        return not self.failed and not any(feed["failure"] or feed["is_stale"] for feed in self.feeds)

    def text(self) -> str:
        return paragraphs(lines for lines in self._sections() if len(lines) > 1) or "There are no feeds."

    def _sections(self) -> Iterator[list[str]]:
        header = ["feed", "last run (UTC)", "rows", "skipped", "last new rows (UTC)", "state"]
        yield _columns(header, map(_feed_cells, self.feeds))
        yield load_lines(self.loads)
        failures = [(feed["feed"], feed["failure"]) for feed in self.feeds if feed["failure"]]
        failures += [(item["table"], item["failure"]) for item in self.failed]
        yield section("Failed:", (detailed(*failure) for failure in failures))
        yield section("Behind, until the next build:", _behind_lines(self.behind))
        yield section("Left behind, until `prune`:", (item["table"] for item in self.left_behind))


def read_status(connection: Connection, warehouse: Warehouse, feed_name: str | None) -> Status:
    status = Status(**connection.ask("give_status", feed=feed_name))
    limits = {feed.full_name: feed.row.stale_after for feed in warehouse.feeds}
    now = dt.datetime.fromisoformat(status.now)
    for feed in status.feeds:
        limit, last = limits.get(feed["feed"]), feed["last_load"]
        is_overdue = limit is not None and (not last or now - dt.datetime.fromisoformat(last) > limit)
        feed["is_stale"] = is_overdue and not feed["is_retired"]
    return status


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
