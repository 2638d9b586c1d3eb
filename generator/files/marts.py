"""Mapped, cached and scheduled marts, and the gates that order them."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import Any

from generator.files.core import INTERVAL, access_meta, id_of
from generator.files.knots import lookup_call
from generator.files.markup import Code, ModelText, call, literal, ref, string
from generator.files.nodes import Column, Node
from generator.model.entities import Anchor, schema_of
from generator.model.marts import Mart
from generator.model.names import short
from generator.model.paths import Crossing, Path
from generator.sheet.schema import MappingRow


def mart_node(mart: Mart) -> Node:
    row, text = mart.row, ModelText()
    folder = PurePosixPath(schema_of(mart.access), mart.domain)
    node = Node(mart.name, folder, "hand-written", None, row.description, dag_id=row.dag_id)
    node.meta = access_meta(mart.anchors, row.access)
    node.location, node.has_all_columns = f"{mart.schema}.{mart.table}", bool(mart.anchor)
    waits = f"{{{{ dbt_anchor.after({literal(mart.after, depth=0)}) }}}}"
    if mart.is_hand_written:
        node.hooks = {"pre_hook": Code(waits)} if mart.after else {}
        node.config = {"schema": mart.schema} if mart.access else {}
        return node

    text.config(schema=mart.schema, database=row.database, alias=row.alias)
    text.preamble += [waits] if mart.after else []
    if mart.anchor:
        _map(node, mart, mart.anchor, text)
    else:
        node.kind, node.origin = "cached", mart.source_ref or row.source
        if not mart.source_ref:
            node.meta["copies"] = ".".join(mart.source_parts)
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
    grain = {"none": "living", "period": "interval of each"}.get(row.history, f"{mart.calendar} of each")
    node.description = row.description or f"A row for each {grain} {anchor.name}."
    node.columns = {anchor.id: id_of(anchor)}
    node.columns |= {short(mapping.column_name): _described(mart, mapping) for mapping in mart.mappings}
    node.columns |= _time_columns(mart)
    node.sql = text.call(
        "mart",
        anchor=anchor.name,
        keys=[ref(table) for keyed in mart.anchors for table in (keyed.table, keyed.life_for(row.access))],
        history=row.history,
        since=row.since and row.since.isoformat(),
        backdate=row.backdate,
        as_of=text.sql("as_of", row.as_of, _namer(mart.as_of_paths)),
        as_of_paths=_refs(mart.as_of_paths.values()),
        paths=_refs(mart.paths.values()),
        jumps={name: _jump(mart, jump) for jump, name in _jump_names(mart).items()},
        columns={short(mapping.column_name): _column(mart, mapping, text) for mapping in mart.mappings},
        where=text.sql("where", row.where, _namer(mart.paths)),
        is_pure=mart.is_pure,
    )


def _time_columns(mart: Mart) -> dict[str, Column]:
    if mart.calendar:
        day = "The day" if mart.calendar == "day" else f"The last day of the {mart.calendar},"
        return {"date": Column(f"{day} at whose end these values held.")}
    return INTERVAL if mart.row.history == "period" else {}


def _described(mart: Mart, mapping: MappingRow) -> Column:
    written = mapping.value.written
    if mapping.aggregate:
        written = f"{mapping.aggregate} of {written}" + (f" where {mapping.filter.written}" if mapping.filter else "")
    elif path := mart.paths.get(mapping.value.only_column or ""):
        return Column(mapping.description or path.description, path.origin)
    return Column(mapping.description or f"Computed as {written}", written)


def _namer(paths: dict[str, Path]) -> Callable[[str], str | Code]:
    def name(written: str) -> str | Code:
        if written not in paths:
            return written
        path = paths[written]
        return lookup_call(path.name, path.lookup) if path.lookup else path.name

    return name


def _refs(paths: Iterable[Path], skipped: int = 0) -> dict[str, list[Code | str]]:
    refs: dict[str, list[Code | str]] = {}
    for path in paths:
        refs[path.name] = [ref(table) for table in path.tables[skipped:]]
        if path.is_start:
            refs[path.name].append("valid_from")
    return refs


def _jump_names(mart: Mart) -> dict[tuple[Crossing, ...], str]:
    names: dict[tuple[Crossing, ...], str] = {}
    for aggregate in mart.aggregates.values():
        name = "_".join(crossing.role for crossing in aggregate.jump)
        names.setdefault(aggregate.jump, f"{name}__{len(names)}" if name in names.values() else name)
    return names


def _jump(mart: Mart, jump: tuple[Crossing, ...]) -> dict[str, Any]:
    paths = [path for item in mart.aggregates.values() if item.jump == jump for path in item.paths.values()]
    return _given(
        anchor=jump[-1].target.name,
        ties=[ref(crossing.tie.table) for crossing in jump],
        is_reversed=jump[-1].is_reversed,
        paths=_refs((path for path in paths if path.jump), len(jump)),
        owner_paths=_refs((path for path in paths if not path.jump), len(jump) - 1),
    )


def _column(mart: Mart, mapping: MappingRow, text: ModelText) -> Code | dict[str, Any] | None:
    name = mapping.column_name
    if name not in mart.aggregates:
        return text.sql(f"{name}_value", mapping.value, _namer(mart.paths))
    aggregate = mart.aggregates[name]
    namer = _namer(aggregate.paths)
    return _given(
        aggregate=mapping.aggregate,
        over=_jump_names(mart)[aggregate.jump],
        value=text.sql(f"{name}_value", mapping.value, namer),
        filter=text.sql(f"{name}_filter", mapping.filter, namer),
        choose=[(text.sql(f"{name}_choose_{n}", sql, namer), way) for n, (sql, way) in enumerate(mapping.choose, 1)],
    )


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value}
