"""Drafts the new columns of tables that the sheet has."""

from functools import cached_property
from typing import Any

from dbt_anchor.drafting.catalogue import SourceTable
from dbt_anchor.drafting.names import is_audit
from dbt_anchor.drafting.rows import Origin, RowWriter
from dbt_anchor.extraction.cells import cells_of, named_columns
from dbt_anchor.names import looks_secret
from generator.faults import Refusal
from generator.model.entities import Anchor, Feed
from generator.model.warehouse import Warehouse


class Additions:
    def __init__(self, warehouse: Warehouse, writer: RowWriter) -> None:
        self.warehouse, self.writer = warehouse, writer
        self._feeds: dict[tuple[str, str] | None, list[Feed]] = {}
        for feed in warehouse.feeds:
            self._feeds.setdefault(writer.table_of(feed), []).append(feed)

    def feeds_of(self, table: SourceTable) -> list[Feed]:
        return self._feeds.get((self.writer.place.schema.lower(), table.name), [])

    def new_columns(self, table: SourceTable) -> list[str]:
        """Those that no cell names, less those that the warehouse has seen left out."""
        feeds = self.feeds_of(table)
        if not self._target(table):
            return []
        named = named_columns((cell for feed in feeds for cell in cells_of(feed)), table.columns)
        names = [name for name in table.columns if name not in named and name not in table.key]
        names = [name for name in names if not looks_secret(name, table.columns[name].type)]
        if any(feed.row.kind == "history" for feed in feeds):
            names = [name for name in names if not is_audit(name)]
        if not names or not self._report:
            return []
        old = {name for feed in feeds for name in self._old_columns(feed)}
        return [name for name in names if name not in old]

    def add(self, table: SourceTable, columns: list[str]) -> None:
        target = self._target(table)
        assert target
        feed, anchor = target
        is_shared = sum(other.name == feed.name for other in self.warehouse.feeds) > 1
        name = "" if feed is anchor.feed else feed.full_name if is_shared else feed.name
        self.writer.draft.guesses.append(f"{table.name} has new columns, for {anchor.name}: {', '.join(columns)}.")
        self.writer.add_members(self.writer.anchors[anchor.name], Origin(table, name, feed.is_timed_by_source), columns)

    def _target(self, table: SourceTable) -> tuple[Feed, Anchor] | None:
        """A feed that reads the table itself, and the anchor whose key it has: by choice, the table's own."""
        targets = []
        for feed in (feed for feed in self.feeds_of(table) if not feed.row.query):
            anchors = [anchor for anchor in self.warehouse.anchors if feed in anchor.feeds]
            anchors += [item.anchor for item in feed.attributes] + [tie.first for tie in feed.ties]
            targets += [(feed, anchor) for anchor in anchors[:1]]
        return max(targets, key=lambda pair: {p.only_column for p in pair[0].row.key} == set(table.key), default=None)

    def _old_columns(self, feed: Feed) -> list[str]:
        if not feed.row.connection:
            return list(self._report["tables"].get(feed.full_name, {}).get("before", []))
        copy = self._report["copies"].get(feed.landing, {}).get("landed")
        return [n for n in copy["details"]["columns"] if n not in copy["details"]["new_columns"]] if copy else []

    @cached_property
    def _report(self) -> Any:
        try:
            return self.writer.catalogue.dbt.ask("give_source_report")
        except Refusal as failure:
            self.writer.draft.notes.append(f"No new columns were drafted: only the warehouse knows them. {failure}")
            return None
