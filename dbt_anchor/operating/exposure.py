"""The models that may carry restricted values to readers who lack the access, found in dbt's manifest.

It goes by tables and not by columns: the times of a table's rows tell as much as its values.
"""

import re
from graphlib import TopologicalSorter
from typing import Any

from generator.model.entities import PUBLIC, schema_of

LOADERS_SCHEMAS = ("staging", "intermediate")


def exposures(manifest: Any) -> list[dict[str, Any]]:
    """Each such `model`, with the `access` that it lacks and the models that it `reads` those values from."""
    found = []
    for key, read in restricted_reads(manifest).items():
        node = manifest.nodes[key]
        schema, is_kpi = node.config.schema, node.config.meta.get("holds_kpi")
        is_private = node.config.materialized == "ephemeral" or (schema in LOADERS_SCHEMAS and not is_kpi)
        lacking = {name: {item for item in access if schema_of(item) != schema} for name, access in read.items()}
        if any(lacking.values()) and not is_private and node.config.meta.get("access") != PUBLIC:
            reads = sorted(name for name, access in lacking.items() if access)
            found.append({"model": node.name, "access": sorted(set().union(*lacking.values())), "reads": reads})
    return sorted(found, key=lambda item: str(item["model"]))


def restricted_reads(manifest: Any) -> dict[str, dict[str, set[str]]]:
    """For each model that reads any, by its id: the access of each restricted thing."""
    nodes = {key: node for key, node in manifest.nodes.items() if node.resource_type in ("model", "seed", "snapshot")}
    known = nodes | dict(manifest.sources)
    holds = {key: _own_access(node.config.meta) for key, node in nodes.items()}
    feeds = set()
    for key, node in nodes.items():
        for source in node.depends_on_nodes if node.config.meta.get("feed") and holds[key] else []:
            holds[source] = holds.get(source, set()) | holds[key]
            feeds.add(source)
    if not any(holds.values()):
        return {}

    # SQL may also name a table with no ref.
    written = {schema_of(name): {name} for access in holds.values() for name in access}
    for key, access in holds.items():
        if access and key in known:
            written[f"{known[key].schema}.{known[key].identifier}".lower()] = access
    reads = {}
    for key in TopologicalSorter({key: node.depends_on_nodes for key, node in nodes.items()}).static_order():
        node = nodes.get(key)
        if not node or _is_checked(node):
            continue
        read = {known[parent].name: holds[parent] for parent in node.depends_on_nodes if holds.get(parent)}
        if key in feeds and node.config.schema == schema_of(""):
            read[node.name] = holds[key]  # it is itself the source of a restricted attribute
        reads[key] = read | {name: written[name] for name in _names_in(node.raw_code) if name in written}
        if node.config.meta.get("access") != PUBLIC and not node.config.meta.get("holds_kpi"):
            holds[key] = holds[key].union(*reads[key].values())
    return {key: read for key, read in reads.items() if read}


def _is_checked(node: Any) -> bool:
    """The loader's own models take only the columns that the generator gives them, and a gate takes none."""
    is_loaders = node.config.meta.get("table_type") or node.config.meta.get("feed")
    return bool(is_loaders and node.config.materialized.startswith("anchor_")) or node.name.startswith("_after_")


def _own_access(meta: dict[str, Any]) -> set[str]:
    return {name for name in [meta.get("access"), *meta.get("restricted_to", [])] if isinstance(name, str)} - {PUBLIC}


def _names_in(sql: str) -> set[str]:
    """Each schema that it names, alone and with its table."""
    pairs = re.findall(r"(?=\b(\w+)\s*\.\s*(\w+))", re.sub(r'["`]', "", sql.lower()))
    return {name for schema, table in pairs for name in (schema, f"{schema}.{table}")}
