"""Who may read what is left to an engineer."""

from typing import Any

from dbt_anchor.operating.exposure import restricted_reads
from dbt_anchor.sync.fit import Misfit
from generator.faults import Faults
from generator.sheet.lock import edits
from generator.sheet.rows import Records, parse_sheet
from generator.sheet.schema import Place, Sheet


def with_deployed_access(deployed: Records, live: Records) -> tuple[Records, list[str]]:
    """The live rows, but the deployed ones of each mart that has an access in either. Also where those were edited."""
    sheets = [parse_sheet(records, Faults()) for records in (deployed, live)]
    guarded = {row.name for sheet in sheets for row in sheet.marts if row.access}
    old, new = (_rows_of(guarded, sheet) for sheet in sheets)
    records, edited = dict(live), []
    for tab in ("marts", "mappings"):
        kept = [record for record in deployed[tab] if record.at in old]
        if changes := list(edits(kept, [record for record in live[tab] if record.at in new])):
            records[tab] = [record for record in live[tab] if record.at not in new] + kept
            edited += changes
    return records, edited


def _rows_of(marts: set[str], sheet: Sheet) -> set[Place]:
    places = {row.at for row in sheet.marts if row.name in marts}
    return places | {row.at for row in sheet.mappings if marts.intersection(row.mart)}


def refuse_restricted_reads(manifest: Any, edited: set[str]) -> None:
    """Marts with an access keep their deployed cells. No other model that is edited may read what is restricted."""
    problems = {}
    for key, read in restricted_reads(manifest).items():
        node = manifest.nodes[key]
        is_guarded = node.config.meta.get("access") and not node.config.meta.get("holds_kpi")
        if node.name in edited and not is_guarded:
            names = " and ".join(sorted(read))
            problems[node.name] = f"It reads {names}, and what is restricted is left to an engineer."
    if problems:
        raise Misfit(problems)
