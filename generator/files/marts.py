"""Mapped, cached and scheduled marts, and the gates that order them."""

from pathlib import PurePosixPath

from generator.files.core import INTERVAL, id_of
from generator.files.markup import Code, ModelText, call, literal, ref, string
from generator.files.nodes import Column, Node
from generator.model.entities import Anchor
from generator.model.marts import Mart
from generator.model.names import short

TIME_COLUMNS = {"none": {}, "period": INTERVAL, "daily": {"date": Column("The day at whose end these values held.")}}


def mart_node(mart: Mart) -> Node:
    row, text = mart.row, ModelText()
    node = Node(
        mart.name, PurePosixPath("marts", mart.domain), "hand-written", None, row.description, dag_id=row.dag_id
    )
    node.location, node.has_all_columns = f"{mart.schema}.{mart.table}", bool(mart.anchor)
    waits = f"{{{{ dbt_anchor.after({literal(mart.after, depth=0)}) }}}}"
    if mart.is_hand_written:
        node.hooks = {"pre_hook": Code(waits)} if mart.after else {}
        return node

    text.config(schema=mart.schema, database=row.database, alias=row.alias)
    text.preamble += [waits] if mart.after else []
    if mart.anchor:
        _map(node, mart, mart.anchor, text)
    else:
        node.kind, node.origin = "cached", mart.source_ref or row.source
        node.description = row.description or f"A copy of {node.origin}."
        node.sql = text.call("cached", view=ref(mart.source_ref) if mart.source_ref else _relation(mart.source_parts))
    return node


def gate_node(name: str, waits_for: list[str]) -> Node:
    sql = f'{{{{ config(materialized="ephemeral") }}}}\n{call("after", models=waits_for or ["_log"])}select 1 as done\n'
    description = "Holds back later marts until earlier ones have finished."
    return Node(name, PurePosixPath("marts"), "gate", sql, description, "the sheet's launch_order")


def _relation(parts: list[str]) -> Code:
    database = string(parts[0]) if len(parts) == 3 else "target.database"
    return Code(f"api.Relation.create({database}, {', '.join(map(string, parts[-2:]))})")


def _map(node: Node, mart: Mart, anchor: Anchor, text: ModelText) -> None:
    row = mart.row
    node.kind, node.origin = "mapped", anchor.table
    grain = {"none": "living", "period": "interval of each", "daily": "day of each"}[row.history]
    node.description = row.description or f"A row for each {grain} {anchor.name}."
    node.columns = {anchor.id: id_of(anchor)}
    for mapping in mart.mappings:
        path = mart.paths.get(mapping.value.only_column or "")
        description = mapping.description or (path.description if path else f"Computed as {mapping.value.written}")
        node.columns[short(mapping.column_name)] = Column(description, path.origin if path else mapping.value.written)
    node.columns |= TIME_COLUMNS[row.history]

    def column_of(written: str) -> str:
        return mart.paths[written].name if written in mart.paths else written

    node.sql = text.call(
        "mart",
        anchor=anchor.name,
        history=row.history,
        since=row.since and row.since.isoformat(),
        paths={path.name: [ref(table) for table in path.tables] for path in mart.paths.values()},
        columns={short(m.column_name): text.sql(f"{m.column_name}_value", m.value, column_of) for m in mart.mappings},
        where=text.sql("where", row.where, column_of),
    )
