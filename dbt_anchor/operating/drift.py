"""How sources' columns have moved away from the sheet."""

from collections.abc import Iterator
from typing import Any

from dbt_anchor.extraction.cells import Cell, cells_of, lost_lines, named_columns, new_columns_line
from dbt_anchor.operating.reports import section
from generator.model.entities import Feed
from generator.model.warehouse import Warehouse


def find_drift(warehouse: Warehouse, report: dict[str, Any]) -> list[dict[str, Any]]:
    """From the macro `source_report`. Another database is not asked: its columns are as `extract` last saw them."""
    found = []
    for feed in (feed for feed in warehouse.feeds if feed.row.kind and "*" not in feed.row.columns):
        new: list[str] = []
        lost: list[str] = []
        if feed.row.connection:
            copy = report["copies"].get(feed.landing, {}).get("landed")
            new = copy["details"]["new_columns"] if copy else []
        elif table := report["tables"].get(feed.full_name):
            new = [name for name in table["now"] if name not in table["before"]]
            lost = lost_lines(
                named_columns(cells_of(feed), [name for name in table["before"] if name not in table["now"]])
            )
        named = named_columns(_cells_on_its_table(feed, warehouse), new)
        new = [name for name in new if name not in named]
        if new or lost:
            found.append(
                {"feed": feed.full_name, "new": new, "lost": lost, "note": new_columns_line(feed, new) if new else ""}
            )
    return found


def drift_lines(drift: list[dict[str, Any]]) -> list[str]:
    lines = []
    for item in drift:
        lines += [f"{item['feed']}: has lost {column}" for column in item["lost"]]
        if item["new"]:
            lines.append(f"{item['feed']}: {item['note']}")
    return section("Sources that have changed:", lines)


def _cells_on_its_table(feed: Feed, warehouse: Warehouse) -> Iterator[Cell]:
    for other in warehouse.feeds:
        if (other.row.connection, other.origin) == (feed.row.connection, feed.origin):
            yield from cells_of(other)
