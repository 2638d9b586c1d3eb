"""Notes in the models' `meta` who may read what. Builds, `plan` and `sync` go by that."""

from generator.files.nodes import Node
from generator.model.entities import PUBLIC, Attribute
from generator.model.spec import spec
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
        {"anchor": item.anchor.name, "name": item.column, "columns": _columns(item), "access": item.access}
        for item in restricted
    ]
    nodes["_log"].meta["restricted_marts"] = [mart.name for mart in warehouse.marts if mart.access]
    nodes["_log"].meta["readers"] = [
        {"role": row.role, "access": [name for name in row.access if name != PUBLIC]} for row in warehouse.sheet.readers
    ]


def _columns(attribute: Attribute) -> list[str]:
    """Its journals' column, and what that is called until they load under a new name."""
    former = {row.renamed_from for row in attribute.rows if row.renamed_from}
    return [attribute.journal_column, *(spec.attribute_column(attribute.anchor.name, name) for name in sorted(former))]
