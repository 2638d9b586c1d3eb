"""Drafts rows for a source's tables. Nothing is printed or written."""

from collections.abc import Sequence

from dbt_anchor.connection import Connection
from dbt_anchor.drafting.additions import Additions
from dbt_anchor.drafting.catalogue import Catalogue, WarehouseCatalogue
from dbt_anchor.drafting.choosing import choose, readable
from dbt_anchor.drafting.draft import Drafter
from dbt_anchor.drafting.rows import Draft, RowWriter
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
    writer = RowWriter(warehouse, project, catalogue, catalogue.tables(tables), historized)
    additions, notes = Additions(warehouse, writer), writer.draft.notes
    chosen = choose(writer.found, tables, key, lambda table: bool(additions.feeds_of(table)), notes)
    new = [table for table in chosen if not additions.feeds_of(table)]
    grown = {table: columns for table in chosen if (columns := additions.new_columns(table))}
    catalogue.measure([*new, *grown])
    chosen = readable(chosen, bool(tables), notes)

    Drafter(writer).add_tables([table for table in chosen if table in new])
    for table in chosen:
        if table in grown:
            additions.add(table, grown[table])
        elif tables and table not in new:
            notes.append(f"{table.name} is in the sheet already, with no new column that an anchor could take.")
    if count := sum(bool(row.get("required")) for tab in ("attributes", "ties") for row in writer.draft.rows[tab]):
        writer.draft.guesses.append(f"What the source declares `not null` is `required`: {count} of the rows.")
    return writer.draft
