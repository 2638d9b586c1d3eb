"""Core tables, perspectives, the registry and the log."""

from pathlib import PurePosixPath
from typing import Any

from generator.files.markup import Code, call, ref
from generator.files.nodes import Column, Node
from generator.model.entities import Anchor, Attribute, Feed, Tie, schema_of
from generator.model.spec import spec

INTERVAL = {
    "valid_from": Column("When the interval starts."),
    "valid_to": Column("When it ends, exclusive. Null while it is open."),
}
INSERT_TS = {"insert_ts": Column("The time of the load that brought this value.")}
REGISTRY_COLUMNS = {
    "table_name": "The table.",
    "type": "anchor, attr or tie.",
    "name": "Its name in the sheet.",
    "data_type": "The type of the attribute, or of the anchor's business key.",
    "anchor_name": "Its anchor, or a tie's first.",
    "is_historized": "Whether it keeps intervals.",
    "description": "What it means.",
}
LINK_COLUMNS = {
    "_id": "The id of a key that a link names, or once named.",
    "_bk": "Its business key.",
    "_survivor_id": "The id under which its group is shown.",
    "_survivor_bk": "The business key of that survivor.",
    "_rank": "Its place in the group, in which the survivor is 1. Within a feed, the lowest that has a value gives it.",
    "_revision": "It rises whenever a load touches the group.",
}
LOG_COLUMNS = {
    "name": "The table.",
    "source": "The feed that it loads from.",
    "rows": "How many rows were inserted, updated or deleted.",
    "is_success": "Whether the load succeeded.",
    "exception": "Why it failed. It never quotes a value of a source.",
    "rows_skipped": "On a journal's row, how many source rows had a null in their key.",
    "invocation_id": "The dbt run.",
    "started_at": "When the table's load began.",
    "finished_at": "When it ended.",
}


def described(notes: dict[str, str]) -> dict[str, Column]:
    return {name: Column(note) for name, note in notes.items()}


def bookkeeping_nodes() -> list[Node]:
    folder = PurePosixPath("intermediate")
    registry = "The anchors, attributes and ties of this warehouse."
    return [
        Node("_anchor_model", folder, "registry", call("registry"), registry, "the sheet", described(REGISTRY_COLUMNS)),
        Node(
            "_log",
            folder,
            "log",
            call("load_log"),
            "A row for each table in each run.",
            "dbt runs",
            described(LOG_COLUMNS),
        ),
    ]


def anchor_nodes(anchor: Anchor, pair_views: dict[str, str]) -> list[Node]:
    members = [*map(_attribute, anchor.attributes), *map(_tie, anchor.ties)]
    keys, life, *narrower_lives = _keys_and_lives(anchor)
    tables = [Code(f"ref('{node.name}')") for node in [life, *members]]
    keys.tests.append({"dbt_anchor.intact": {"name": f"{anchor.name}_is_intact", "arguments": {"tables": tables}}})
    pairs = [_pairs_view(tie, pair_views[tie.table]) for tie in anchor.ties if tie.table in pair_views]
    perspectives = [node for access in anchor.audiences for node in _perspectives(anchor, access)]
    links = _links_and_aliases(anchor, anchor.same_as) if anchor.same_as else []
    return [keys, life, *narrower_lives, *members, *links, *perspectives, *pairs]


def access_meta(anchors: list[Anchor], access: str) -> dict[str, Any]:
    """Who may read a model, and the life table that it follows of each anchor that has several."""
    lives = {anchor.name: anchor.life_for(access) for anchor in anchors if anchor.narrower_lives}
    return {name: value for name, value in {"access": access, "lives": lives}.items() if value}


def id_of(anchor: Anchor) -> Column:
    return Column(f"The id of the {anchor.name}: the UUIDv5 of its business key.", anchor.table)


def _key_columns(anchor: Anchor) -> dict[str, Column]:
    keys = (f"{feed.origin}: {', '.join(part.written for part in feed.row.key)}" for feed in anchor.feeds)
    origin = "; ".join(keys) or "its ties"
    return {anchor.id: id_of(anchor), anchor.bk: Column(f"The business key of the {anchor.name}.", origin)}


def _journals(feeds: list[tuple[Feed, Feed | None]]) -> Code | list[dict[str, Code]]:
    """A table's feeds in the order in which they win, each with the one that replaces it."""
    if len(feeds) == 1 and not feeds[0][1]:
        return ref(feeds[0][0].journal)
    return [
        {"journal": ref(feed.journal)} | ({"replaced_by": ref(successor.journal)} if successor else {})
        for feed, successor in feeds
    ]


def _member_journals(member: Attribute | Tie) -> Code | list[dict[str, Code]]:
    return _journals([(given.feed, given.successor) for given in member.inputs])


def _keys_and_lives(anchor: Anchor) -> list[Node]:
    arguments: dict[str, Any] = {
        "name": anchor.name,
        "key_type": anchor.row.key_type,
        "feed": _journals([(feed, feed.successor) for feed in anchor.feeds]),
        "keyed_by": [ref(feed.journal) for feed in anchor.keyed_by],
        "links": anchor.same_as and ref(anchor.same_as.table),
        "materialized": anchor.row.materialized or None,
    }
    named_by = [(ref(feed.journal), columns) for feed, columns in anchor.named_by]
    feeds = [*anchor.feeds, *anchor.keyed_by, *(feed for feed, _ in anchor.named_by)]
    folder, origin = PurePosixPath("intermediate", anchor.row.domain), ", ".join(dict.fromkeys(f.origin for f in feeds))
    status = {
        "insert_ts": "The time of the load that first named the key.",
        "deleted_ts": "When the key last ended in the anchor's own feeds. Null if it hasn't.",
        "is_inferred": "True while only other feeds than the anchor's own name the key.",
    }
    keys = Node(
        anchor.table,
        folder,
        "anchor",
        call("anchor", **arguments, named_by=named_by),
        anchor.row.description or f"Every {anchor.name} that has ever been named.",
        origin,
        _key_columns(anchor) | described(status),
        dag_id=feeds[0].dag_id if feeds else "",
    )
    variants = {anchor.life: arguments}
    for name, keyed_by in anchor.narrower_lives.items():
        variants[name] = arguments | {"keyed_by": [ref(feed.journal) for feed in keyed_by]}
    lives = [
        Node(
            name,
            folder,
            "life",
            call("life", **given, named_by=None if anchor.feed else named_by),
            f"When each {anchor.name} was living.",
            origin,
            {anchor.id: id_of(anchor)} | INTERVAL,
            dag_id=keys.dag_id,
        )
        for name, given in variants.items()
    ]
    return [keys, *lives]


def _member(member: Attribute | Tie, anchor: Anchor, kind: str, sql: str, columns: dict[str, Column]) -> Node:
    columns = columns | INSERT_TS | (INTERVAL if member.is_historized else {})
    folder = PurePosixPath("intermediate", anchor.row.domain)
    return Node(member.table, folder, kind, sql, member.description, member.origin, columns, dag_id=member.feed.dag_id)


def _attribute(attribute: Attribute) -> Node:
    anchor, row = attribute.anchor, attribute.row
    sql = call(
        "attribute",
        anchor=anchor.name,
        name=row.name,
        type=row.type,
        historized=attribute.is_historized,
        journal=_member_journals(attribute),
        anchors=[ref(anchor.table)],
    )
    columns = {anchor.id: id_of(anchor), attribute.column: Column(attribute.description, attribute.origin)}
    return _member(attribute, anchor, "attr", sql, columns)


def _tie(tie: Tie) -> Node:
    cells = {name: getattr(tie.row, name) for name in ("anchor1", "anchor2", "role1", "role2", "cardinality")}
    anchors = [ref(tie.first.table), ref(tie.second.table)]
    sql = call("tie", **cells, historized=tie.is_historized, journal=_member_journals(tie), anchors=anchors)
    node = _member(tie, tie.first, "tie", sql, {tie.first_column: id_of(tie.first), tie.column: id_of(tie.second)})
    if tie.row.cardinality == "one-to-one":
        node.tests.append({"dbt_anchor.one_to_one": {"name": f"{tie.table}_is_one_to_one"}})
    return node


def _links_and_aliases(anchor: Anchor, tie: Tie) -> list[Node]:
    sql = call("same_as", anchor=anchor.name, key_type=anchor.row.key_type, journal=_member_journals(tie))
    folder = PurePosixPath("intermediate", anchor.row.domain)
    links = Node(tie.table, folder, "links", sql, tie.description, tie.origin, described(LINK_COLUMNS))
    links.dag_id = tie.feed.dag_id
    columns = {
        anchor.bk: Column(f"The business key of a {anchor.name} that was merged into another.", tie.origin),
        anchor.id: Column(f"The id of the {anchor.name} under which it is shown.", anchor.table),
    }
    sql = call("aliases_view", anchor=anchor.name, links=ref(tie.table))
    description = f"Each key that is a duplicate of another {anchor.name}, and where to find it."
    folder = PurePosixPath("marts", anchor.row.domain)
    return [links, Node(anchor.aliases, folder, "aliases", sql, description, tie.origin, columns)]


def _pairs_view(tie: Tie, name: str) -> Node:
    ends = {tie.row.role1 or tie.first.name: tie.first, tie.role: tie.second}
    columns = {tie.first_column: id_of(tie.first), tie.column: id_of(tie.second)}
    columns |= {spec.business_key_column(role): _key_columns(anchor)[anchor.bk] for role, anchor in ends.items()}
    sql = call("pairs_view", tie=ref(tie.table), anchors=[ref(end.table) for end in ends.values()], roles=list(ends))
    folder = PurePosixPath("marts", tie.first.row.domain)
    return Node(
        name, folder, "pairs", sql, tie.description, tie.origin, columns | (INTERVAL if tie.is_historized else {})
    )


def _wide_table(anchor: Anchor, access: str, arguments: dict[str, Any], columns: dict[str, Column]) -> Node:
    history = anchor.perspective("history", access)
    description = f"The rows of {history}, stored so that the views of {anchor.name} need no joins."
    folder = PurePosixPath("intermediate", anchor.row.domain)
    sql = call("wide_table", **arguments)
    name, meta = anchor.wide_table(access), access_meta([anchor], access)
    return Node(name, folder, "wide", sql, description, anchor.table, columns | INTERVAL, meta=meta)


def _perspectives(anchor: Anchor, access: str) -> list[Node]:
    """Those of an access have a folder of their own, so that a config of the folder marts grants nothing on them."""
    members = anchor.members(access)
    tables = [ref(member.table) for member in members]
    columns = _key_columns(anchor) | {member.column: Column(member.description, member.origin) for member in members}
    keys = [ref(anchor.table), ref(anchor.life_for(access))]
    arguments: dict[str, Any] = {"anchor": anchor.name, "keys": keys, "tables": tables}
    history = ref(anchor.perspective("history", access))
    wide = _wide_table(anchor, access, arguments, columns) if anchor.has_wide_table(access) else None
    arguments |= {"access": access, "wide": wide and ref(wide.name)}
    about = f" {anchor.row.description}" if anchor.row.description else ""
    views = [
        ("now", f"Each living {anchor.name}, as it is now.", {}),
        ("history", f"Each {anchor.name}, for each interval in which nothing about it changed.", INTERVAL),
    ]
    return ([wide] if wide else []) + [
        Node(
            anchor.perspective(kind, access),
            PurePosixPath(schema_of(access), anchor.row.domain),
            "perspective",
            call(f"{kind}_view", **arguments, history=history if kind == "now" else None),
            note + about,
            anchor.table,
            columns | extra,
            meta=access_meta([anchor], access),
        )
        for kind, note, extra in views
    ]
