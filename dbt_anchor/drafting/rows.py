"""Writes a draft's rows, under names that the sheet and the project have free."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from dbt_anchor.drafting.catalogue import Catalogue, ForeignKey, SourceColumn, SourceTable
from dbt_anchor.drafting.knots import Knots, listed_values
from dbt_anchor.drafting.names import as_sql, in_expression, unused
from dbt_anchor.names import identifier, looks_secret
from generator.model.core import OWN_COLUMNS, SYSTEM_COLUMNS
from generator.model.entities import Anchor, Feed
from generator.model.names import slug
from generator.model.warehouse import Warehouse
from generator.project import Project
from generator.sheet.writing import Drafts


@dataclass(frozen=True)
class Draft:
    rows: Drafts
    guesses: list[str] = field(default_factory=list)  # each with its reason
    notes: list[str] = field(default_factory=list)  # what was left out


@dataclass(eq=False)
class Entity:
    """An anchor, in the sheet or drafted, and the key of the table that it comes from."""

    name: str
    key: list[str]
    taken: set[str] = field(default_factory=set)  # the names of its columns
    roles: dict[str, str] = field(default_factory=dict)  # where each of its ties leads

    def __post_init__(self) -> None:
        self.taken |= {f"{self.name}_id", f"{self.name}_bk", "id", "bk", *OWN_COLUMNS, *SYSTEM_COLUMNS}

    def note_tie(self, role: str, second: str) -> None:
        self.roles[role] = second
        self.taken |= {f"{role}_id", f"{role}_bk"}


@dataclass(frozen=True)
class Parent:
    """The anchor that a foreign key points to, and its columns in the order of that anchor's key."""

    entity: Entity
    columns: list[str]
    foreign: ForeignKey


@dataclass(frozen=True)
class Origin:
    """Where an anchor's attributes and ties come from. `feed` is blank for its first own feed."""

    table: SourceTable
    feed: str = ""
    is_dated: bool = False


class RowWriter:
    def __init__(
        self,
        warehouse: Warehouse,
        project: Project,
        catalogue: Catalogue,
        found: dict[str, SourceTable],
        historized: bool,
    ) -> None:
        self.catalogue, self.place, self.historized = catalogue, catalogue.place, historized
        self.source, self.found = self.place.source, found
        models = {*project.node_files, *(mart.name for mart in warehouse.marts)}
        self.knots = Knots({knot.name: (knot.type, list(knot.values)) for knot in warehouse.knots}, models)
        self.draft = Draft({"sources": [], "anchors": [], "knots": self.knots.rows, "attributes": [], "ties": []})
        self.anchors = {anchor.name: _entity_of(anchor) for anchor in warehouse.anchors}
        self.anchor_names, self.feed_names = set(self.anchors), {slug(feed.name) for feed in warehouse.feeds}
        # The names from which the generator would make those of the project's own models.
        for model in models:
            self.feed_names.add(model.removeprefix(f"stg_{slug(self.source)}__") if model.startswith("stg_") else "")
            self.anchor_names.update(re.findall(r"^(\w+)_(?:now|history)$", model))
        self.tables = {f"{anchor.name}_{item.row.name}" for anchor in warehouse.anchors for item in anchor.attributes}
        self.entities = {self.table_of(a.feed): self.anchors[a.name] for a in reversed(warehouse.anchors) if a.feed}

    def table_of(self, feed: Feed) -> tuple[str, str] | None:
        """A feed's schema and table, if it reads this database."""
        row = feed.row
        if (row.database, row.connection) != (self.place.database, self.place.connection):
            return None
        return (row.schema_name or self.place.own_schema or row.source).lower(), row.table

    def parent(self, foreign: ForeignKey) -> Parent | None:
        entity = self.entities.get((foreign.schema.lower(), foreign.table))
        if not entity or sorted(entity.key) != sorted(foreign.referenced):
            return None
        return Parent(entity, [foreign.columns[foreign.referenced.index(part)] for part in entity.key], foreign)

    def name_anchor(self, table: SourceTable) -> Entity:
        """Before its rows are written, so that others can point to it."""
        entity = Entity(unused(identifier(table.name), self.anchor_names, identifier(self.source)), table.key)
        self.anchor_names.add(entity.name)
        self.entities[self.place.schema.lower(), table.name] = entity
        return entity

    def add_feed(self, table: SourceTable, key: str, cells: dict[str, str]) -> str:
        name = unused(identifier(table.name), self.feed_names, identifier(self.source))
        self.feed_names.add(name)
        implied = self.place.own_schema if self.place.connection else self.source
        self.draft.rows["sources"].append({
            "source": self.source, "table": table.name, "feed": name * (name != table.name.lower()),
            "schema": self.place.schema * (self.place.schema != implied),
            "database": self.place.database, "connection": self.place.connection,
            "kind": "current", "key": key, "description": table.comment, **cells,
        })  # fmt: skip
        return name

    def add_members(self, entity: Entity, origin: Origin, columns: Iterable[str]) -> None:
        """Ties for the foreign keys that have any of the `columns`, and attributes for the rest."""
        table, wanted, used = origin.table, list(columns), set[str]()
        shared = {"feed": origin.feed, "historized": "yes" if origin.is_dated or self.historized else ""}
        for foreign in (foreign for foreign in table.foreign_keys if set(foreign.columns) & set(wanted)):
            if not (parent := self.parent(foreign)):
                self._note_no_tie(table, foreign)
                continue
            used.update(foreign.columns)
            cells = {"cardinality": "many-to-one", "value": self.key_sql(parent), **shared}
            cells["required"] = _required(origin, [table.columns[name] for name in foreign.columns])
            cells["description"] = table.columns[foreign.columns[-1]].comment
            # A history's only tie can go by its name.
            other_role = origin.feed if len(table.foreign_keys) <= 2 else f"{origin.feed}_{parent.entity.name}"
            self.add_tie(entity, parent, identifier(other_role) if origin.is_dated and origin.feed else "", cells)
        # A lone key is the business key. The parts of a composite one stay attributes, as its business key is one text.
        used.update(table.key if len(table.key) == 1 else [])
        for column in (table.columns[name] for name in wanted if name not in used):
            if looks_secret(column.name, column.type):
                self.draft.notes.append(f"{table.name}.{column.name} was left out, as it looks like a secret.")
            else:
                self._add_attribute(entity, origin, column, shared)

    def _add_attribute(self, entity: Entity, origin: Origin, column: SourceColumn, cells: dict[str, str]) -> None:
        label, kind = f"{origin.table.name}.{column.name}", column.type
        name = unused(
            identifier(column.name), entity.taken, identifier(origin.table.name if origin.is_dated else "source")
        )
        while f"{entity.name}_{name}" in self.tables:  # as user.role_name and user_role.name would be
            name = unused(f"source_{name}", entity.taken, "source")
        entity.taken.add(name)
        self.tables.add(f"{entity.name}_{name}")
        if values := listed_values(origin.table, column):
            kind = self.knots.name_for(column, values, entity.name)
            self.draft.guesses.append(f"{label} is of the knot {kind}, as the source lists its {len(values)} values.")
        if column.digits:
            self.draft.guesses.append(f"{label} was sized from its values, as {column.type}.")
        self.draft.rows["attributes"].append({
            "anchor": entity.name, "name": name, "type": kind, "value": as_sql([column.name]) * (name != column.name),
            "required": _required(origin, [column]), "description": column.comment, **cells,
        })  # fmt: skip

    def add_tie(self, first: Entity, parent: Parent, other_role: str, cells: dict[str, str]) -> None:
        """The role is the column's name where that says more than the key that it points to, as `manager_id` would.
        Failing that it is the anchor's or, if those two are tied already, the `other_role`."""
        second, column = parent.entity, identifier(parent.columns[-1])
        role = re.sub(r"_(id|key|code|no|fk)$", "", column)
        if column == identifier(second.key[-1]) or role in (second.name, second.name.rstrip("s")):
            role = second.name
        busy = {*first.roles, first.name, *(name.removesuffix("_id") for name in first.taken)}
        is_tied_back = role == second.name and first.name in second.roles.values()
        if other_role and first is not second and (role in busy or is_tied_back):
            role = other_role
        role = unused(role, busy, "parent" if first is second else "other")
        first.note_tie(role, second.name)
        row = {"anchor1": first.name, "anchor2": second.name, "role2": role * (role != second.name)}
        self.draft.rows["ties"].append(row | cells)

    def key_sql(self, parent: Parent) -> str:
        """Where a collation lets a foreign key's spelling differ from its parent's, the parent's is looked up."""
        foreign, quoted = parent.foreign, self.catalogue.quoted
        table = self.found.get(foreign.table) if foreign.schema == self.place.schema else None
        theirs = parent.entity.key
        if not table or not any(name in table.columns and table.columns[name].is_collated for name in theirs):
            return as_sql(parent.columns)
        renamed = ", ".join(f"{quoted(name)} as _part_{n}" for n, name in enumerate(theirs))
        tests = " and ".join(f"_part_{n} = {in_expression(name)}" for n, name in enumerate(parent.columns))
        rows = f"(select {renamed} from {self.catalogue.relation(table.name)}) as _parent where {tests}"
        return ", ".join(
            f"coalesce((select _part_{n} from {rows}), {in_expression(name)})" for n, name in enumerate(parent.columns)
        )

    def _note_no_tie(self, table: SourceTable, foreign: ForeignKey) -> None:
        is_near = foreign.schema.lower() == self.place.schema.lower()
        parent = foreign.table if is_near else f"{foreign.schema}.{foreign.table}"
        if entity := self.entities.get((foreign.schema.lower(), foreign.table)):
            reason = (
                f"it points to {parent} by {', '.join(foreign.referenced)}, and the key of {entity.name} is "
                f"{', '.join(entity.key)}. For a tie, look that key up in a model or a `query`."
            )
        else:
            reason = f"the sheet has no anchor for {parent}. Add that table, and then a row to ties."
        self.draft.notes.append(f"{table.name}.{', '.join(foreign.columns)} became no tie: {reason}")


def _entity_of(anchor: Anchor) -> Entity:
    key = [part.only_column or part.written for part in anchor.feed.row.key] if anchor.feed else []
    entity = Entity(anchor.name, key, {attribute.row.name for attribute in anchor.attributes})
    for tie in anchor.ties:
        entity.note_tie(tie.role, tie.second.name)
    return entity


def _required(origin: Origin, columns: list[SourceColumn]) -> str:
    """Another feed than the anchor's own may have no row for a key."""
    return "yes" if not origin.feed and all(column.is_required for column in columns) else ""
