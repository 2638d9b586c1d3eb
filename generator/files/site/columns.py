"""Says of the columns that join and identify what an analyst needs to know. The tab fields can still overrule it."""

from generator.files.nodes import Column, Node
from generator.files.site.words import without_brackets
from generator.model.entities import Anchor, Tie
from generator.model.names import short
from generator.model.warehouse import Warehouse

INTERVAL = {
    "valid_from": Column("When this row began to hold. The instant itself is included."),
    "valid_to": Column("When it stopped, the instant itself excluded. Null if it still holds, so don't use between."),
}


def explain_columns(nodes: dict[str, Node], warehouse: Warehouse) -> None:
    for anchor in warehouse.anchors:
        keys = {anchor.id: _id(anchor), anchor.bk: _business_key(anchor)}
        keys |= {tie.column: _reference(tie.second, tie.row.description, tie) for tie in anchor.to_one}
        for view in (anchor.perspective(kind, access) for access in anchor.audiences for kind in ("now", "history")):
            _replace(nodes[view], keys | INTERVAL)
            nodes[view].origin = ", ".join(feed.origin for feed in anchor.feeds) or "its ties"
        for tie in (tie for tie in anchor.ties if tie.is_many_to_many):
            ends = {tie.first_column: _reference(tie.first, "", tie), tie.column: _reference(tie.second, "", tie)}
            ends[short(f"{tie.row.role1 or tie.first.name}_bk")] = _business_key(tie.first)
            ends[short(f"{tie.role}_bk")] = _business_key(tie.second)
            _replace(nodes[warehouse.pair_views.get(tie.table, tie.table)], ends | INTERVAL)
    for mart in warehouse.marts:
        if mart.anchor:
            columns = {mart.anchor.id: _reference(mart.anchor)} | (INTERVAL if mart.row.history == "period" else {})
            for mapping in (mapping for mapping in mart.mappings if not mapping.description and not mapping.aggregate):
                if (mapping.value.only_column or "").lower() in ("bk", mart.anchor.bk):
                    columns[short(mapping.column_name)] = _business_key(mart.anchor)
            _replace(nodes[mart.name], columns)


def _replace(node: Node, columns: dict[str, Column]) -> None:
    node.columns = {name: _plain(columns.get(name, column)) for name, column in node.columns.items()}


def _plain(column: Column) -> Column:
    """A description that the sheet doesn't give quotes the origin."""
    origin = without_brackets(column.origin)
    return Column(column.description.replace(column.origin, origin), origin)


def _id(anchor: Anchor) -> Column:
    note = f"The warehouse's id of the {anchor.name}, for joins. It is a UUID that no source knows."
    return Column(note, f"a hash of {anchor.bk}")


def _business_key(anchor: Anchor) -> Column:
    keys = [
        f"{', '.join(without_brackets(part.written) for part in feed.row.key)} in {feed.origin}"
        for feed in anchor.feeds
    ]
    note = f"The business key: what the source calls this {anchor.name}"
    note += f" ({'; '.join(keys)})." if keys else "."
    note += " Its parts are joined by |." if len(anchor.row.key_type) > 1 else ""
    return Column(note, "; ".join(keys) or "its ties")


def _reference(anchor: Anchor, description: str = "", tie: Tie | None = None) -> Column:
    view = anchor.perspective("now")
    note = f"Join it to {view}.{anchor.id}. It is a UUID, not the source's key, which is {view}.{anchor.bk}."
    origin = f"a hash of the {anchor.name}'s key" + (f", from {tie.origin}" if tie else "")
    return Column(f"{description or f'The {anchor.name}.'} {note}", origin)
