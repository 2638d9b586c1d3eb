"""The command `add`."""

from typing import TYPE_CHECKING, Any

import click

from dbt_anchor.cli.options import chosen, connection_options, project_options
from dbt_anchor.connection import Connection
from dbt_anchor.drafting.catalogue import WarehouseCatalogue
from dbt_anchor.drafting.draft import Drafter
from dbt_anchor.extraction.command import require_extra
from generator.files.writer import write_all
from generator.generate import read_warehouse
from generator.sheet.values import name
from generator.sheet.writing import with_rows

if TYPE_CHECKING:
    from dbt_anchor.extraction.catalogue import RemoteCatalogue


@click.command("add")
@click.argument("source")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every table of the schema that has a primary key.")
@click.option("--key", metavar="COLUMN[,COLUMN]", help="The key of a table that declares none.")
@click.option("--schema", help="The source's schema. Default: the one that the sheet gives it, or its name.")
@click.option("--database", help="The source's database or project. Default: the target's.")
@click.option("--connection", metavar="NAME", help="Another database, from which `extract` will copy the tables.")
@project_options
@connection_options
def add_command(
    source: str,
    tables: tuple[str, ...],
    everything: bool,
    key: str | None,
    schema: str | None,
    database: str | None,
    connection: str | None,
    **dbt: Any,
) -> None:
    """Draft sheet rows for a source's tables, from the database's catalogue."""
    if everything == bool(tables):
        raise click.UsageError("Name the tables, or give --all.")
    if key and len(tables) != 1:
        raise click.UsageError("--key goes with one table.")
    if connection and database:
        raise click.UsageError("A connection names its own database. Leave out --database.")
    project, sheet = chosen()
    warehouse = read_warehouse(project, sheet)
    default_schema, source = source, source.lower()
    connection = _connection_name(connection)
    siblings = [feed.row for feed in warehouse.feeds if feed.row.source == source and not feed.ref]
    if sibling := next((row for row in siblings if connection in ("", row.connection)), None):
        schema, database = schema or sibling.schema_name, database or sibling.database
        connection, default_schema = "" if database else sibling.connection, source

    catalogue: WarehouseCatalogue | RemoteCatalogue
    if connection:
        require_extra()
        from dbt_anchor.extraction import catalogue as remote

        catalogue = remote.RemoteCatalogue(connection, project.root, source, schema)
    else:
        catalogue = WarehouseCatalogue(Connection(project, **dbt), source, schema or default_schema, database)
    found = catalogue.tables()
    drafter = Drafter(warehouse, project, catalogue.place)
    wanted = drafter.choose(found, list(tables), [part.strip() for part in key.split(",")] if key else [])
    catalogue.measure(wanted)
    drafter.draft(found, wanted)
    for note in drafter.notes:
        click.echo(note)

    counts = [f"{len(rows)} to {tab}" for tab, rows in drafter.drafts.items() if rows]
    if not counts:
        click.echo("There is nothing to add.")
        return
    write_all({path.resolve(): content for path, content in with_rows(sheet or project.sheet, drafter.drafts).items()})
    commands = "`dbt-anchor extract` and `dbt-anchor`" if connection else "`dbt-anchor`"
    click.echo(f"Added rows: {', '.join(counts)}. Mark what should be historized, then run {commands}.")


def _connection_name(option: str | None) -> str:
    """The option isn't repeated in the error, as it may be an address with a password."""
    try:
        return name(option) if option else ""
    except ValueError:
        raise click.UsageError(
            "--connection takes a name, such as shop, whose address is in DBT_ENV_SECRET_SOURCE_SHOP."
        ) from None
