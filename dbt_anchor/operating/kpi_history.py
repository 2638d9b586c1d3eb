"""What changed between the versions of a KPI."""

import difflib
from collections.abc import Iterator
from typing import Any

from dbt_anchor.connection import Connection
from generator.faults import Refusal, unknown
from generator.model.names import slug

BOOKKEEPING = ("kpi_id", "version", "is_actual", "created_at", "changed_at", "digest")


def kpi_history(connection: Connection, name: str) -> str:
    rows = connection.ask("give_kpi_versions")
    ids = dict.fromkeys(
        row["kpi_id"] for row in rows if name == row["kpi_id"] or slug(name) == slug(row["metric_name_en"])
    )
    if not ids:
        raise Refusal(unknown("KPI", name, {row["metric_name_en"] for row in rows}))
    return "\n".join(line for number in ids for line in _versions([row for row in rows if row["kpi_id"] == number]))


def _versions(versions: list[dict[str, Any]]) -> Iterator[str]:
    previous: dict[str, Any] = {}
    for row in versions:
        until = "now" if row["changed_at"] is None else row["changed_at"]
        yield f"KPI {row['kpi_id']}, version {row['version']}, from {row['created_at']} until {until}"
        for cell in (cell for cell in row if cell not in BOOKKEEPING and row[cell] != previous.get(cell)):
            old, new = ((version.get(cell) or "").splitlines() for version in (previous, row))
            yield f"  {cell}"
            yield from (f"    {line}" for line in difflib.ndiff(old, new) if not line.startswith("?"))
        previous = row
    if previous["changed_at"] is not None:
        yield f"Removed from the sheet at {previous['changed_at']}"
