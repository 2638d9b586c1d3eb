"""Drafts sheet rows for a database's tables."""

import re
import unicodedata
from collections.abc import Collection, Container
from dataclasses import dataclass

from generator.commands.catalogue import ForeignKey, SourceTable
from generator.faults import Refusal, unknown
from generator.model.core import OWN_COLUMNS, SYSTEM_COLUMNS
from generator.model.names import digest, slug
from generator.model.warehouse import Warehouse
from generator.project import Project
from generator.sheet.sql import LITERALS
from generator.sheet.writing import Drafts

LATIN = "a,b,v,g,d,e,zh,z,i,y,k,l,m,n,o,p,r,s,t,u,f,kh,ts,ch,sh,shch,,y,,e,yu,ya,e"
CYRILLIC = str.maketrans(dict(zip("абвгдежзийклмнопрстуфхцчшщъыьэюяё", LATIN.split(","), strict=True)))


@dataclass(frozen=True)
class Entity:
    """An anchor, in the sheet or drafted, and the key of the table that it comes from."""

    name: str
    key: list[str]


class Drafter:
    def __init__(self, warehouse: Warehouse, project: Project, source: str, schema: str, database: str | None) -> None:
        self.source, self.schema, self.database = source, schema, database or ""
        self.drafts: Drafts = {"sources": [], "anchors": [], "attributes": [], "ties": []}
        self.notes: list[str] = []
        self.anchor_names = {anchor.name for anchor in warehouse.anchors}
        self.feed_names = {slug(feed.name) for feed in warehouse.feeds}
        # The names from which the generator would make those of the project's own models.
        for model in [*project.node_files, *(mart.name for mart in warehouse.marts)]:
            self.feed_names.add(model.removeprefix(f"stg_{slug(source)}__") if model.startswith("stg_") else "")
            self.anchor_names.update(re.findall(r"^(\w+)_(?:now|history)$", model))
        self.tables: set[str] = set()
        self.tie_names = {(tie.first.name, tie.role) for anchor in warehouse.anchors for tie in anchor.ties}
        self.known = {
            (feed.schema.lower(), feed.row.table) for feed in warehouse.feeds if feed.row.database == self.database
        }
        self.entities = {
            (anchor.feed.schema.lower(), anchor.feed.row.table): Entity(
                anchor.name, [part.only_column or part.written for part in anchor.feed.row.key]
            )
            for anchor in reversed(warehouse.anchors)
            if anchor.feed and anchor.feed.row.database == self.database
        }

    def draft(self, catalogue: dict[str, SourceTable], names: list[str], key: list[str]) -> None:
        """With no `names`, every table that has a key."""
        if not catalogue:
            raise Refusal(
                f'The schema "{self.schema}" has no tables that this profile can see. Check --schema and --target.'
            )
        chosen = [catalogue[name] for name in dict.fromkeys(_match(n, catalogue, "table") for n in names) or catalogue]
        tables = []
        for table in chosen:
            table.key = [_match(part, table.columns, "column") for part in key] or table.key
            if (self.schema.lower(), table.name) in self.known:
                continue
            if table.key:
                tables.append(table)
            elif names:
                raise Refusal(f"{table.name} declares no primary key. Add it alone, with --key COLUMN[,COLUMN].")
            elif not table.is_view:
                self.notes.append(
                    f"{table.name} was left out, as it declares no primary key. Add it alone, with --key."
                )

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
        name = _unused(identifier(table.name), self.anchor_names, identifier(self.source))
        self.anchor_names.add(name)
        self.entities[self.schema.lower(), table.name] = Entity(name, table.key)

    def _add_feed(self, table: SourceTable, key: list[str]) -> str:
        name = _unused(identifier(table.name), self.feed_names, identifier(self.source))
        self.feed_names.add(name)
        self.drafts["sources"].append({
            "source": self.source, "table": table.name, "feed": name * (name != table.name.lower()),
            "schema": self.schema * (self.schema != self.source), "database": self.database,
            "kind": "current", "key": _sql(key), "description": table.comment,
        })  # fmt: skip
        return name

    def _parent(self, foreign: ForeignKey) -> tuple[Entity, list[str]] | None:
        """The anchor that a foreign key points to, and its columns in the order of that anchor's key."""
        entity = self.entities.get((foreign.schema.lower(), foreign.table))
        if not entity or sorted(entity.key) != sorted(foreign.referenced):
            return None
        return entity, [foreign.columns[foreign.referenced.index(part)] for part in entity.key]

    def _add_link(self, table: SourceTable) -> bool:
        ordered = sorted(table.foreign_keys, key=lambda foreign: table.key.index(foreign.columns[0]))
        ends = [end for end in map(self._parent, ordered) if end]
        if len(ends) != 2:
            return False
        (first, first_columns), (second, second_columns) = ends
        feed = self._add_feed(table, first_columns + second_columns)
        role = self._role(first, second, second_columns, feed if first is not second else "", set())
        self._add_tie(first, second, role, {"cardinality": "many-to-many", "feed": feed, "description": table.comment})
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
                    {"cardinality": "many-to-one", "value": _sql(parent[1]), "description": comment},
                )
        for column in (column for column in table.columns.values() if column.name not in used):
            name = _unused(identifier(column.name), taken, "source")
            while f"{entity.name}_{name}" in self.tables:  # as user.role_name and user_role.name would be
                name = _unused(f"source_{name}", taken, "source")
            taken.add(name)
            self.tables.add(f"{entity.name}_{name}")
            self.drafts["attributes"].append({
                "anchor": entity.name, "name": name, "type": column.type,
                "value": _sql([column.name]) * (name != column.name), "description": column.comment,
            })  # fmt: skip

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
        return _unused(
            otherwise if role in busy and otherwise else role, busy, "parent" if first is second else "other"
        )

    def _add_tie(self, first: Entity, second: Entity, role: str, cells: dict[str, str]) -> None:
        self.tie_names.add((first.name, role))
        self.drafts["ties"].append(
            {"anchor1": first.name, "anchor2": second.name, "role2": role * (role != second.name)} | cells
        )


def identifier(text: str) -> str:
    """`OrderDate`, `Order Date` and `Дата` as names that the sheet takes."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", text).lower().translate(CYRILLIC)
    name = re.sub(r"[^a-z0-9]+", "_", unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()).strip(
        "_"
    )
    return name if name[:1].isalpha() else f"n_{name or digest(text)}"


def _unused(name: str, taken: Container[str], prefix: str) -> str:
    candidates = [name, f"{prefix}_{name}", *(f"{prefix}_{name}_{number}" for number in range(2, 1000))]
    return next(candidate for candidate in candidates if candidate not in taken)


def _match(name: str, known: Collection[str], what: str) -> str:
    found = [name] if name in known else [other for other in known if other.lower() == name.lower()]
    if len(found) != 1:
        raise Refusal(unknown(what, name, known))
    return found[0]


def _is_link(table: SourceTable) -> bool:
    linked = sorted(name for foreign in table.foreign_keys for name in foreign.columns)
    return len(table.foreign_keys) == 2 and linked == sorted(table.key) == sorted(table.columns)


def _sql(columns: list[str]) -> str:
    def one(name: str) -> str:
        if re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in LITERALS:
            return name
        if set(name) & set("[]{}"):
            return (
                "{{ dbt_anchor.quoted('"
                + name.replace("\\", "\\\\").replace("'", "\\'").replace("}", "\\x7d")
                + "') }}"
            )
        return f"[{name}]"

    return ", ".join(map(one, columns))
