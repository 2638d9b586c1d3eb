"""Notes in the models' `meta` who may read what. Builds, `plan` and `sync` go by that."""

from generator.files.nodes import Node
from generator.model.entities import PUBLIC
from generator.model.warehouse import Warehouse


def note_access(nodes: dict[str, Node], warehouse: Warehouse) -> None:
    """Every run has `_log`, so the lists that a run's end needs are there."""
    restricted = [item for anchor in warehouse.anchors for item in anchor.attributes if item.access]
    for attribute in restricted:
        nodes[attribute.table].meta["access"] = attribute.access
    for feed in warehouse.feeds:
        for name in (feed.staging, feed.journal) if feed.accesses else ():
            nodes[name].meta["restricted_to"] = feed.accesses
    nodes["_log"].meta["restricted"] = [
        {"anchor": item.anchor.name, "name": item.column, "column": item.journal_column, "access": item.access}
        for item in restricted
    ]
    nodes["_log"].meta["readers"] = [
        {"role": row.role, "access": [name for name in row.access if name != PUBLIC]} for row in warehouse.sheet.readers
    ]
