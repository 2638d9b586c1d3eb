"""The command `add`."""

from typing import Any

import click

from dbt_anchor.cli.options import chosen, connection_options, project_options
from dbt_anchor.connection import Connection
from dbt_anchor.drafting.command import draft_tables, open_catalogue
from dbt_anchor.operating.reports import paragraphs, section
from generator.files.writer import write_all
from generator.generate import read_warehouse
from generator.sheet.values import name
from generator.sheet.writing import with_rows


@click.command("add")
@click.argument("source")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every table of the schema that has a primary key.")
@click.option("--key", metavar="COLUMN[,COLUMN]", help="The key of a table that declares none.")
@click.option("--schema", help="The source's schema. Default: the one that the sheet gives it, or its name.")
@click.option("--database", help="The source's database or project. Default: the target's.")
@click.option("--connection", metavar="NAME", help="Another database, from which `extract` will copy the tables.")
@click.option("--historized", is_flag=True, help="Keep the history of every attribute and tie.")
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
    historized: bool,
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
    catalogue = open_catalogue(
        warehouse, Connection(project, **dbt), source, schema, database, _connection_name(connection)
    )
    parts = [part.strip() for part in key.split(",")] if key else []
    draft = draft_tables(warehouse, project, catalogue, tables, parts, historized)
    if said := paragraphs([section("Guessed:", draft.guesses), draft.notes]):
        click.echo(said + "\n")

    counts = [f"{len(rows)} to {tab}" for tab, rows in draft.rows.items() if rows]
    if not counts:
        click.echo("There is nothing to add.")
        return
    write_all({path.resolve(): content for path, content in with_rows(sheet or project.sheet, draft.rows).items()})
    review = "Read them" if historized else "Mark what should be historized"
    commands = "`dbt-anchor extract` and `dbt-anchor`" if catalogue.place.connection else "`dbt-anchor`"
    click.echo(f"Added rows: {', '.join(counts)}. {review}, then run {commands}.")


def _connection_name(option: str | None) -> str:
    """The option isn't repeated in the error, as it may be an address with a password."""
    try:
        return name(option) if option else ""
    except ValueError:
        raise click.UsageError(
            "--connection takes a name, such as shop, whose address is in DBT_ENV_SECRET_SOURCE_SHOP."
        ) from None
