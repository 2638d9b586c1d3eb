"""Sources, staging views and journals."""

import datetime as dt
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from generator.files.markup import Code, ModelText, call, ref, string, yaml_text
from generator.files.nodes import Column, Node
from generator.model.entities import Feed
from generator.model.names import digest, slug
from generator.model.spec import spec
from generator.project import Project

# Sources don't go through generate_schema_name, so this has its rule.
LANDING_SCHEMA = Code(
    "{{ '' if target.name == 'prod' or target.schema in ('public', 'main') else target.schema ~ '_' }}landing"
)
FOR_VIEWS = " It serves the wide views."
JOURNAL_COLUMNS = {
    "_id": "The UUIDv5 of the key.",
    "_valid_from": "When the statement takes effect.",
    "_valid_to": "When it stops, if the source says so.",
    "_loaded_at": "The time of the load that brought it.",
    "_batch": "That load's number in this journal, from 1.",
    "_is_end": "Whether it says that the key has ended.",
    "_is_withdrawn": "Whether it takes back the statement with the same key and time.",
    "_is_latest": "Whether the next load compares its rows with this one.",
    "_superseded_at": "When the statement that came after it takes effect." + FOR_VIEWS,
    "_slice_from": "In the last of a run of statements with the same historized values, when that began." + FOR_VIEWS,
    "_is_outdated": "True if a later statement may give its key other static values." + FOR_VIEWS,
    "_is_overwriting": "True in the last statement that may have changed its key's static values." + FOR_VIEWS,
    "_changed": "Codes of the columns in which it differs from the statement before it. Null if any may.",
    "_void_reason": "Why it no longer counts, if its load was undone.",
}


@dataclass
class Source:
    """A dbt source: the tables of one system in one schema."""

    name: str
    feed: Feed
    tables: dict[str, Node] = field(default_factory=dict)

    def yaml(self) -> str:
        tables = [{"name": node.name, "identifier": table} | node.properties() for table, node in self.tables.items()]
        source = {
            "name": self.name,
            "description": f"Tables of {self.name}.",
            "database": self.feed.row.database,
        }
        schema = LANDING_SCHEMA if self.feed.row.connection else self.feed.schema
        return yaml_text({"version": 2, "sources": [source | {"schema": schema, "tables": tables}]})


def staging_nodes(feeds: list[Feed], project: Project) -> tuple[list[Node], list[Source]]:
    sources: dict[tuple[str, str, str], Source] = {}
    nodes = []
    for feed in feeds:
        table = ref(feed.ref) if feed.ref else _declare(feed, sources, project)
        nodes.append(_staging(feed, table))
        if feed.key_types:
            nodes.append(_journal(feed))
    return nodes, list(sources.values())


def folder_of(feed: Feed) -> PurePosixPath:
    return PurePosixPath("staging", slug(feed.row.source))


def _declare(feed: Feed, sources: dict[tuple[str, str, str], Source], project: Project) -> Code:
    row = feed.row
    place = (row.source, row.database, "" if row.connection else feed.schema)
    table = feed.landing if row.connection else row.table
    if place not in sources:
        name = slug(row.source) + "_feeds" * project.declares_source(slug(row.source))
        name = _unused(name, {source.name for source in sources.values()}, str(place))
        sources[place] = Source(name, feed)
    source = sources[place]
    if table not in source.tables:
        name = _unused(slug(row.table), {node.name for node in source.tables.values()}, table)
        description = row.description or f"The table {feed.origin}."
        source.tables[table] = Node(
            name,
            folder_of(feed),
            "source",
            None,
            description,
            has_all_columns=False,
            location=f"{feed.schema}.{row.table}",
        )
    node = source.tables[table]
    for attribute in feed.attributes:
        if attribute.value.only_column:
            node.columns.setdefault(attribute.value.only_column, Column(attribute.description))
    for part in filter(None, (part.only_column for part in row.key)):
        node.columns.setdefault(part, Column(f"In the key of the feed {feed.name}."))
    return Code(f"source({string(source.name)}, {string(node.name)})")


def _unused(name: str, taken: set[str], whole: str) -> str:
    return f"{name}_{digest(whole)}" if name in taken else name


def _staging(feed: Feed, table: Code) -> Node:
    row, text = feed.row, ModelText()
    arguments: dict[str, Any] = {"filter": text.sql("filter", row.filter)}
    columns = {}
    if feed.key_types:
        key = [text.sql(f"key_{number}", part) for number, part in enumerate(row.key, 1)]
        arguments |= {
            "feed": feed.full_name,
            "kind": row.kind,
            "key": list(zip(key, feed.key_types, strict=False)),
            **{name: text.sql(name, getattr(row, name)) for name in ("valid_from", "valid_to", "deleted", "increment")},
            "lookback": _lookback(row.lookback),
            "max_loss": None if row.max_loss is None else Code(str(row.max_loss)),
            "timezone": row.timezone,
            "choose": [(text.sql(f"choose_{n}", cell), order) for n, (cell, order) in enumerate(row.choose, 1)],
            "values": _values(feed, text),
            "points_to": {tie.journal_column: tie.second.name for tie in [*feed.ties, *feed.pairs]},
            "replaced_by": feed.successor and feed.successor.journal,
            "is_landed": bool(row.connection),
        }
        columns = _value_columns(feed) | _control_columns(feed)
    description = row.description or f"The feed {feed.full_name}: {feed.origin}, renamed and cast."
    sql = text.call("stage", table=table, **arguments)
    return Node(
        feed.staging, folder_of(feed), "staging", sql, description, feed.origin, columns, bool(columns), feed.dag_id
    )


def _lookback(lookback: dt.timedelta | float | None) -> dict[str, float] | Code | None:
    if isinstance(lookback, dt.timedelta):
        return {"seconds": lookback.total_seconds()}
    return None if lookback is None else Code(str(lookback))


def _values(feed: Feed, text: ModelText) -> dict[str, dict[str, Any]]:
    values: dict[str, dict[str, Any]] = {}
    for attribute in feed.attributes:
        former = next((row.renamed_from for row in [attribute.row, *attribute.rows] if row.renamed_from), None)
        values[attribute.journal_column] = {
            "sql": text.sql(attribute.journal_column, attribute.value),
            "type": attribute.row.type,
            "historized": attribute.is_historized,
            "renamed_from": former and spec.attribute_column(attribute.anchor.name, former),
            "shared_with": [other.full_name for other in attribute.feeds if other is not feed],
        }
    for tie in feed.ties:
        parts = [text.sql(f"{tie.journal_column}_{number}", part) for number, part in enumerate(tie.row.value, 1)]
        values[tie.journal_column] = {
            "key": list(zip(parts, tie.second.row.key_type, strict=False)),
            "historized": tie.is_historized,
            "shared_with": [other.full_name for other in tie.feeds if other is not feed],
        }
    return {column: {name: cell for name, cell in value.items() if cell} for column, value in values.items()}


def _value_columns(feed: Feed) -> dict[str, Column]:
    keys = zip(feed.key_columns, feed.row.key, strict=False)
    return (
        {name: Column("A part of the business key.", f"{feed.origin}: {part.written}") for name, part in keys}
        | {item.journal_column: Column(item.description, item.origin) for item in feed.attributes}
        | {tie.journal_column: Column(f"The business key of the {tie.role}.", tie.origin) for tie in feed.ties}
    )


def _control_columns(feed: Feed) -> dict[str, Column]:
    row = feed.row
    cells = [
        (name, JOURNAL_COLUMNS[name], cell)
        for name, cell in [("_valid_from", row.valid_from), ("_valid_to", row.valid_to), ("_is_end", row.deleted)]
    ]
    cells.append(("_increment", "What a load starts reading from.", row.increment))
    cells += [(f"_choose_{n}", "Orders the rows that compete.", cell) for n, (cell, _) in enumerate(row.choose, 1)]
    return {name: Column(note, f"{feed.origin}: {cell.written}") for name, note, cell in cells if cell}


def _rank_columns(feed: Feed) -> dict[str, Column]:
    ranks = {name: column for name, column in _control_columns(feed).items() if name not in JOURNAL_COLUMNS}
    ranked_at = Column("The time of the load that last set how it ranks against later rows.")
    return ranks | {"_ranked_at": ranked_at} if ranks and feed.row.kind == "changes" else {}


def _journal(feed: Feed) -> Node:
    whole_key = {"_bk": Column("The key's parts as one text.")} if len(feed.key_types) > 1 else {}
    own = {name: Column(note) for name, note in JOURNAL_COLUMNS.items()} | whole_key
    return Node(
        feed.journal,
        PurePosixPath("intermediate", feed.domain),
        "journal",
        call("journal", staging=ref(feed.staging)),
        f"Everything that the feed {feed.full_name} has ever said. It is the only copy of that past: never drop it.",
        feed.origin,
        own | _value_columns(feed) | _rank_columns(feed),
        dag_id=feed.dag_id,
    )
