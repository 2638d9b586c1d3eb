"""Drafts rows for a source's tables. Nothing is printed or written."""

from collections.abc import Sequence

from dbt_anchor.connection import Connection
from dbt_anchor.drafting.catalogue import Catalogue, WarehouseCatalogue
from dbt_anchor.drafting.draft import Draft, Drafter
from dbt_anchor.extraction.command import require_extra
from generator.model.warehouse import Warehouse
from generator.project import Project


def open_catalogue(
    warehouse: Warehouse,
    dbt: Connection,
    source: str,
    schema: str | None = None,
    database: str | None = None,
    connection: str = "",
) -> Catalogue:
    """What is not given is as the sheet has it for the source's other tables."""
    default_schema, source = source, source.lower()
    siblings = [feed.row for feed in warehouse.feeds if feed.row.source == source and not feed.ref]
    if sibling := next((row for row in siblings if connection in ("", row.connection)), None):
        schema, database = schema or sibling.schema_name, database or sibling.database
        connection, default_schema = "" if database else sibling.connection, source
    if not connection:
        return WarehouseCatalogue(dbt, source, schema or default_schema, database)
    require_extra()
    from dbt_anchor.drafting.remote import RemoteCatalogue

    return RemoteCatalogue(dbt, connection, source, schema)


def draft_tables(
    warehouse: Warehouse,
    project: Project,
    catalogue: Catalogue,
    tables: Sequence[str],
    key: Sequence[str] = (),
    historized: bool = False,
) -> Draft:
    """With no `tables`, all that can be drafted. A `key` is that of one table which declares none."""
    found = catalogue.tables(tables)
    drafter = Drafter(warehouse, project, catalogue.place)
    wanted = drafter.choose(found, list(tables), list(key))
    catalogue.measure(wanted)
    drafter.draft(found, drafter.readable(wanted, is_named=bool(tables)))
    return Draft(drafter.drafts, [], drafter.notes)
