"""New rows for the sheet, under names that are free. What the sheet has from the same source is not added again."""

import re
from dataclasses import dataclass, field

from dbt_anchor.drafting.names import as_sql
from dbt_anchor.importing.keys import Key
from dbt_anchor.importing.names import Names
from dbt_anchor.names import identifier
from generator.model import entities
from generator.model.core import OWN_COLUMNS, SYSTEM_COLUMNS
from generator.model.knots import can_name_a_knot
from generator.model.names import slug
from generator.model.warehouse import Warehouse
from generator.project import Project
from generator.sheet.writing import Drafts

Cells = dict[str, str]


@dataclass
class Anchor:
    name: str
    table: str  # in the source
    columns: Names
    known: entities.Anchor | None  # if the sheet has it already
    roles: Names = field(default_factory=lambda: Names(prefix="other"))
    key: Key = field(default_factory=list)


class Rows:
    def __init__(self, warehouse: Warehouse, project: Project, source: str) -> None:
        self.source = source
        self.drafts: Drafts = {"sources": [], "anchors": [], "attributes": [], "ties": [], "knots": []}
        self.notes: list[str] = []
        self.tables: dict[str, dict[str, None]] = {}  # the source's columns that the new rows read
        self._sibling = next((feed.row for feed in warehouse.feeds if feed.row.source == source and not feed.ref), None)
        self._anchors = {a.name: a for a in warehouse.anchors if any(feed.row.source == source for feed in a.feeds)}
        self._knots = {knot.name for knot in warehouse.knots if self._is_ours(knot)}

        models = " ".join([*project.node_files, *(mart.name for mart in warehouse.marts)])
        anchors = [anchor.name for anchor in warehouse.anchors if anchor.name not in self._anchors]
        knots = [knot.name for knot in warehouse.knots if knot.name not in self._knots]
        feeds = [slug(feed.name) for feed in warehouse.feeds]
        self._anchor_names = Names(anchors + re.findall(r"\b(\w+)_(?:now|history)\b", models), source)
        self._knot_names = Names(knots + re.findall(r"\b(\w+)_values\b", models), source)
        self._feed_names = Names(feeds + re.findall(rf"\bstg_{source}__(\w+)", models), source)
        self._table_names = Names()
        self._attribute_tables: set[str] = set()

    def _is_ours(self, knot: entities.Knot) -> bool:
        """Another source's list may have the same name and other values."""
        return not knot.attributes or any(attribute.anchor.name in self._anchors for attribute in knot.attributes)

    def _note_name(self, what: str, wanted: str, name: str) -> None:
        if name != wanted:
            self.notes.append(f"The {what} {wanted} is called {name}, as that name is taken.")

    def add_knot(self, wanted: str, cells: Cells) -> str:
        if not can_name_a_knot(wanted):
            self._knot_names.taken.add(wanted)
        name = self._knot_names.take(wanted)
        self._note_name("knot", wanted, name)
        if name not in self._knots:
            self.drafts["knots"].append({"name": name} | cells)
        return name

    def name_anchor(self, wanted: str) -> Anchor:
        name = self._anchor_names.take(wanted)
        self._note_name("anchor", wanted, name)
        ours = [f"{name}_id", f"{name}_bk", "id", "bk", *OWN_COLUMNS, *SYSTEM_COLUMNS]
        return Anchor(name, self._table_names.take(wanted), Names(ours, "source"), self._anchors.get(name))

    def add_anchor(self, anchor: Anchor, key: Key, cells: Cells) -> None:
        """One that the sheet has keeps its feed and its key, which the user may have filled in since."""
        if anchor.known:
            feed = anchor.known.feeds[0].row
            columns = [identifier(part.only_column or f"key_{number}") for number, part in enumerate(feed.key, 1)]
            anchor.key, anchor.table = list(zip(columns, anchor.known.row.key_type, strict=True)), feed.table
            return
        anchor.key = key
        key_type = ", ".join(type_ for _, type_ in key)
        row = {"name": anchor.name, "key_type": key_type, "feed": self._add_feed(anchor.table, key)}
        self.drafts["anchors"].append(row | cells)

    def _add_feed(self, table: str, key: Key) -> str:
        name = self._feed_names.take(table)
        row = {"source": self.source, "table": table, "feed": name if name != table else "", "kind": "current"}
        if place := self._sibling:
            row |= {"schema": place.schema_name, "database": place.database, "connection": place.connection}
        self.drafts["sources"].append(row | {"key": self._read(table, [column for column, _ in key])})
        return name

    def _read(self, table: str, columns: list[str]) -> str:
        self.tables.setdefault(table, {}).update(dict.fromkeys(columns))
        return as_sql(columns)

    def name_attribute(self, anchor: Anchor, wanted: str) -> str:
        name = anchor.columns.take(wanted)
        # user.role_name and user_role.name would get one table, and so might a historized name and name_his.
        while (table := f"{anchor.name}_{name}".removesuffix("_his")) in self._attribute_tables:
            name = anchor.columns.take(wanted)
        self._attribute_tables.add(table)
        self._note_name(f"{anchor.name}'s attribute", wanted, name)
        return name

    def add_attribute(self, anchor: Anchor, name: str, cells: Cells) -> None:
        rows = [row for attribute in anchor.known.attributes for row in attribute.rows] if anchor.known else []
        if not any(name in (row.name, row.renamed_from) for row in rows):
            self._read(anchor.table, [name])
            self.drafts["attributes"].append({"anchor": anchor.name, "name": name} | cells)

    def name_role(self, anchor: Anchor, wanted: str) -> str:
        """For the far end of a tie that starts at `anchor`."""
        name = anchor.roles.take(wanted)
        while {f"{name}_id", f"{name}_bk"} & anchor.columns.taken:
            name = anchor.roles.take(wanted)
        anchor.columns.taken |= {f"{name}_id", f"{name}_bk"}
        return name

    def add_tie(self, first: Anchor, second: Anchor, role2: str, cells: Cells, role1: str = "") -> None:
        if first.known and any((tie.second.name, tie.role) == (second.name, role2) for tie in first.known.ties):
            return
        role1 = "" if role1 in (first.name, role2) else role1
        row = {"anchor1": first.name, "anchor2": second.name, "role1": role1}
        row["role2"] = "" if role2 == second.name else role2
        if cells["cardinality"] == "many-to-many":
            table = self._table_names.take(f"{first.name}_{role2}"[:60])
            row["feed"] = self._add_feed(table, key_in_role(first, role1 or first.name) + key_in_role(second, role2))
        else:
            row["value"] = self._read(first.table, [column for column, _ in key_in_role(second, role2)])
        self.drafts["ties"].append(row | cells)


def key_in_role(anchor: Anchor, role: str) -> Key:
    """The columns in which another table is taken to have the anchor's key."""
    return [(f"{role}_{column}", type_) for column, type_ in anchor.key]
