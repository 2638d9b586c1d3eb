"""Drafts sheet rows for a database's tables."""

import re
from dataclasses import dataclass

from dbt_anchor.drafting.catalogue import ForeignKey, Place, SourceColumn, SourceTable
from dbt_anchor.drafting.names import as_sql, is_audit, matching, unused
from dbt_anchor.names import identifier, looks_secret
from generator.faults import Refusal
from generator.model.core import OWN_COLUMNS, SYSTEM_COLUMNS
from generator.model.entities import Feed
from generator.model.names import slug
from generator.model.warehouse import Warehouse
from generator.project import Project
from generator.sheet.writing import Drafts


@dataclass(frozen=True)
class Entity:
    """An anchor, in the sheet or drafted, and the key of the table that it comes from."""

    name: str
    key: list[str]


@dataclass(frozen=True)
class Draft:
    rows: Drafts
    guesses: list[str]
    notes: list[str]


class Drafter:
    def __init__(self, warehouse: Warehouse, project: Project, place: Place) -> None:
        self.place, self.source, self.schema = place, place.source, place.schema
        self.drafts: Drafts = {"sources": [], "anchors": [], "attributes": [], "ties": []}
        self.notes: list[str] = []
        self.anchor_names = {anchor.name for anchor in warehouse.anchors}
        self.feed_names = {slug(feed.name) for feed in warehouse.feeds}
        # The names from which the generator would make those of the project's own models.
        for model in [*project.node_files, *(mart.name for mart in warehouse.marts)]:
            self.feed_names.add(model.removeprefix(f"stg_{slug(self.source)}__") if model.startswith("stg_") else "")
            self.anchor_names.update(re.findall(r"^(\w+)_(?:now|history)$", model))
        self.tables: set[str] = set()
        self.tie_names = {(tie.first.name, tie.role) for anchor in warehouse.anchors for tie in anchor.ties}
        self.known = set(map(self._table_of, warehouse.feeds))
        self.entities = {
            self._table_of(anchor.feed): Entity(
                anchor.name, [part.only_column or part.written for part in anchor.feed.row.key]
            )
            for anchor in reversed(warehouse.anchors)
            if anchor.feed
        }

    def _table_of(self, feed: Feed) -> tuple[str, str] | None:
        """A feed's schema and table, if it reads this database."""
        row = feed.row
        if (row.database, row.connection) != (self.place.database, self.place.connection):
            return None
        return (row.schema_name or self.place.own_schema or row.source).lower(), row.table

    def choose(self, catalogue: dict[str, SourceTable], names: list[str], key: list[str]) -> list[SourceTable]:
        """The tables to draft. With no `names`, all that can be."""
        named = dict.fromkeys(matching(name, catalogue, "table") for name in names)
        tables, left_out = [], {}
        for table in (catalogue[name] for name in named or catalogue):
            table.key = [matching(part, table.columns, "column") for part in key] or table.key
            if (self.schema.lower(), table.name) in self.known:
                self.notes += [f"{table.name} is in the sheet already."] if names else []
            elif table.failure:
                tables.append(table)
            elif names and not table.key:
                raise Refusal(f"{table.name} declares no primary key. Add it alone, with --key COLUMN[,COLUMN].")
            elif not names and (reason := _reason_to_skip(table, catalogue)):
                left_out[table.name] = reason
            else:
                tables.append(table)
        for reason in dict.fromkeys(left_out.values()):
            alike = [name for name in left_out if left_out[name] == reason]
            self.notes.append(f"{', '.join(alike)} {'was' if len(alike) == 1 else 'were'} left out: {reason}")
        return tables

    def readable(self, tables: list[SourceTable], is_named: bool) -> list[SourceTable]:
        for table in (table for table in tables if table.failure):
            if is_named:
                raise Refusal(f"{table.name} can't be read. {table.failure}")
            self.notes.append(f"{table.name} was left out, as it can't be read. {table.failure}")
        return [table for table in tables if not table.failure]

    def draft(self, catalogue: dict[str, SourceTable], tables: list[SourceTable]) -> None:
        parents = {foreign.table for table in catalogue.values() for foreign in table.foreign_keys}
        links = [table for table in tables if table.name not in parents and _is_link(table)]
        entities = [table for table in tables if table not in links]
        for table in entities:
            self._name(table)
        for table in links:
            if not self._add_link(table):
                self._name(table)
                entities.append(table)
        for table in entities:
            self._add_entity(table)

    def _name(self, table: SourceTable) -> None:
        name = unused(identifier(table.name), self.anchor_names, identifier(self.source))
        self.anchor_names.add(name)
        self.entities[self.schema.lower(), table.name] = Entity(name, table.key)

    def _add_feed(self, table: SourceTable, key: list[str]) -> str:
        name = unused(identifier(table.name), self.feed_names, identifier(self.source))
        self.feed_names.add(name)
        implied = self.place.own_schema if self.place.connection else self.source
        self.drafts["sources"].append({
            "source": self.source, "table": table.name, "feed": name * (name != table.name.lower()),
            "schema": self.schema * (self.schema != implied),
            "database": self.place.database, "connection": self.place.connection,
            "kind": "current", "key": as_sql(key), "description": table.comment,
        })  # fmt: skip
        return name

    def _parent(self, foreign: ForeignKey) -> tuple[Entity, list[str]] | None:
        """The anchor that a foreign key points to, and its columns in the order of that anchor's key."""
        entity = self.entities.get((foreign.schema.lower(), foreign.table))
        if not entity or sorted(entity.key) != sorted(foreign.referenced):
            return None
        return entity, [foreign.columns[foreign.referenced.index(part)] for part in entity.key]

    def _add_link(self, table: SourceTable) -> bool:
        ends = [end for end in map(self._parent, _link_ends(table)) if end]
        if len(ends) != 2:
            return False
        (first, first_columns), (second, second_columns) = ends
        feed = self._add_feed(table, first_columns + second_columns)
        role = self._role(first, second, second_columns, feed if first is not second else "", set())
        self._add_tie(first, second, role, {"cardinality": "many-to-many", "feed": feed, "description": table.comment})
        if audit := [name for name in table.columns if name not in table.key]:
            self.notes.append(f"{table.name} became a tie, which has no place for {', '.join(audit)}.")
        return True

    def _add_entity(self, table: SourceTable) -> None:
        entity = self.entities[self.schema.lower(), table.name]
        key_type = ", ".join(table.columns[part].key_type for part in table.key)
        row = {"name": entity.name, "key_type": key_type, "feed": self._add_feed(table, table.key)}
        self.drafts["anchors"].append(row | {"domain": identifier(self.source), "description": table.comment})

        taken = {f"{entity.name}_id", f"{entity.name}_bk", "id", "bk", *OWN_COLUMNS, *SYSTEM_COLUMNS}
        # The parts of a composite key stay attributes too, as its business key is one text.
        used = set(table.key if len(table.key) == 1 else [])
        for foreign in table.foreign_keys:
            if parent := self._parent(foreign):
                role = self._role(entity, parent[0], parent[1], "", taken)
                taken |= {f"{role}_id", f"{role}_bk"}
                used.update(foreign.columns)
                comment = table.columns[foreign.columns[-1]].comment
                self._add_tie(
                    entity,
                    parent[0],
                    role,
                    {"cardinality": "many-to-one", "value": as_sql(parent[1]), "description": comment},
                )
            else:
                self._note_no_tie(table, foreign)
        for column in (column for column in table.columns.values() if column.name not in used):
            if looks_secret(column.name, column.type):
                self._note_secret(table, column)
                continue
            name = unused(identifier(column.name), taken, "source")
            while f"{entity.name}_{name}" in self.tables:  # as user.role_name and user_role.name would be
                name = unused(f"source_{name}", taken, "source")
            taken.add(name)
            self.tables.add(f"{entity.name}_{name}")
            self.drafts["attributes"].append({
                "anchor": entity.name, "name": name, "type": column.type,
                "value": as_sql([column.name]) * (name != column.name), "description": column.comment,
            })  # fmt: skip
            if column.digits:
                self.notes.append(f"{table.name}.{column.name} was sized from its values, as {column.type}.")

    def _note_no_tie(self, table: SourceTable, foreign: ForeignKey) -> None:
        is_near = foreign.schema.lower() == self.schema.lower()
        parent = foreign.table if is_near else f"{foreign.schema}.{foreign.table}"
        if entity := self.entities.get((foreign.schema.lower(), foreign.table)):
            reason = (
                f"it points to {parent} by {', '.join(foreign.referenced)}, and the key of {entity.name} is "
                f"{', '.join(entity.key)}. For a tie, look that key up in a model or a `query`."
            )
        else:
            reason = f"the sheet has no anchor for {parent}. Add that table, and then a row to ties."
        self.notes.append(f"{table.name}.{', '.join(foreign.columns)} became no tie: {reason}")

    def _note_secret(self, table: SourceTable, column: SourceColumn) -> None:
        self.notes.append(f"{table.name}.{column.name} was left out, as it looks like a secret.")

    def _role(self, first: Entity, second: Entity, columns: list[str], otherwise: str, taken: set[str]) -> str:
        """The column's name where it says more than the key that it points to does, as `manager_id` would."""
        said = re.sub(r"_(id|key|code|no|fk)$", "", identifier(columns[-1]))
        is_plain = identifier(columns[-1]) == identifier(second.key[-1]) or said in (
            second.name,
            second.name.rstrip("s"),
        )
        busy = {role for name, role in self.tie_names if name == first.name} | {first.name}
        busy |= {name.removesuffix("_id") for name in taken}
        role = second.name if is_plain else said
        return unused(otherwise if role in busy and otherwise else role, busy, "parent" if first is second else "other")

    def _add_tie(self, first: Entity, second: Entity, role: str, cells: dict[str, str]) -> None:
        self.tie_names.add((first.name, role))
        self.drafts["ties"].append(
            {"anchor1": first.name, "anchor2": second.name, "role2": role * (role != second.name)} | cells
        )


def _reason_to_skip(table: SourceTable, catalogue: dict[str, SourceTable]) -> str | None:
    if table.is_view:
        return "a view has no primary key. Add it alone, with --key."
    ancestor = catalogue.get(table.inherits or "")
    while ancestor and not ancestor.key:
        ancestor = catalogue.get(ancestor.inherits or "")
    if ancestor:
        return f"the feed of {ancestor.name} reads the tables that inherit from it. Name one to add it all the same."
    if not table.key:
        return "no primary key is declared. Add such a table alone, with --key."
    if any(looks_secret(part, table.columns[part].type) for part in table.key):
        return "the key looks like a secret, and marts show keys. Name the table to add it all the same."
    return None


def _link_ends(table: SourceTable) -> list[ForeignKey]:
    ends = [foreign for foreign in table.foreign_keys if set(foreign.columns) <= set(table.key)]
    return sorted(ends, key=lambda foreign: table.key.index(foreign.columns[0]))


def _is_link(table: SourceTable) -> bool:
    ends = _link_ends(table)
    linked = sorted(name for foreign in ends for name in foreign.columns)
    others = [name for name in table.columns if name not in table.key]
    return len(ends) == 2 and linked == sorted(table.key) and all(map(is_audit, others))
