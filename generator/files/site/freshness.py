"""The view that says when each table was last loaded, and the part of a page that asks it."""

from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from generator.files.markup import call, ref
from generator.files.nodes import Column, Node
from generator.files.site.snippets import Snippets
from generator.model.warehouse import Warehouse
from generator.project import Project

VIEW = "_freshness"
COLUMNS = {
    "name": "A mart's or a KPI's model, a feed as source.feed, or an entity stored apart from its feeds.",
    "kind": "mart, kpi, feed or entity.",
    "refreshed_at": "When its last successful load ended, even if nothing had changed. Null if it has had none.",
    "failed_at": "When its last load failed. Null if one has succeeded since.",
}


def freshness_node() -> Node:
    description = "When each mart, KPI and feed was last loaded."
    columns = {name: Column(note) for name, note in COLUMNS.items()}
    sql = call("freshness", log=ref("_log"))
    return Node(VIEW, PurePosixPath("marts"), "freshness", sql, description, "_log", columns, location=f"marts.{VIEW}")


class Freshness:
    def __init__(self, nodes: dict[str, Node], warehouse: Warehouse, project: Project, sql: Snippets) -> None:
        self.sql = sql
        self.reads = cache(lambda name: project.refs.get(name) or (nodes[name].refs if name in nodes else set()))
        # These read every feed that names their keys, though no such feed gives them a value.
        self.key_tables = {anchor.table for anchor in warehouse.anchors}
        self.rows = {feed.journal: feed.full_name for feed in warehouse.feeds}
        self.rows |= {anchor.wide_table(): anchor.wide_table().removeprefix("_wide_") for anchor in warehouse.anchors}
        self.rows |= {mart.name: mart.name for mart in warehouse.marts if not mart.access}
        self.rows |= {kpi.model: kpi.model for kpi in warehouse.kpis}

    def guide(self, model: str) -> Iterator[str]:
        if names := sorted(self.rows[name] for name in self._with_inputs(model) if name in self.rows):
            yield "**Is it fresh?** It is only as fresh as the oldest of these loads."
            yield self.sql.freshness(names)

    def _with_inputs(self, model: str) -> set[str]:
        found, pending = {model}, [model]
        while pending:
            new = self.reads(pending.pop()) - found - self.key_tables
            found |= new
            pending += new
        return found
