"""The command line."""

import datetime as dt
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from generator.commands.add import Drafter
from generator.commands.catalogue import read_catalogue
from generator.commands.generate import due_selection, generate, read_warehouse
from generator.commands.init import init
from generator.commands.kpi_history import kpi_history
from generator.commands.warehouse_query import Connection
from generator.faults import Refusal
from generator.files.writer import write_all
from generator.project import Project
from generator.sheet.writing import with_rows

Command = Callable[..., None]
FOLDER = click.Path(file_okay=False, path_type=Path)


def project_options(command: Command) -> Command:
    """These may stand before a subcommand or after it."""

    def remember(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value is not None:
            context.meta[str(option.name)] = value

    shared: dict[str, Any] = {"expose_value": False, "callback": remember}
    sheet_help = "A folder of CSV files, a workbook, or a Google Sheets address. Default: sheet in the project."
    command = click.option("--sheet", metavar="PATH", help=sheet_help, **shared)(command)
    return click.option("--project-dir", type=FOLDER, help="The dbt project. Default: this folder.", **shared)(command)


def connection_options(command: Command) -> Command:
    command = click.option("--target", help="The dbt target to read.")(command)
    return click.option("--profiles-dir", type=FOLDER, help="Where profiles.yml is, as for dbt.")(command)


def chosen() -> tuple[Project, str | None]:
    options = click.get_current_context().meta
    return Project(options.get("project_dir", Path())), options.get("sheet")


@click.group(invoke_without_command=True)
@project_options
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if the files are stale.")
@click.version_option(package_name="dbt-anchor")
def cli(check: bool) -> None:
    """Writes a dbt project from a sheet that describes the warehouse."""
    if click.get_current_context().invoked_subcommand:
        if check:
            raise click.UsageError("--check goes with no command.")
        return
    changes = generate(*chosen(), check=check)
    if check and changes:
        raise Refusal(f"The files are stale. Run the generator to have\n{changes.summary()}")
    click.echo(changes.summary() or "The files are up to date.")


@cli.command("init")
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("--workbook", is_flag=True, help="Make the sheet an .xlsx workbook, not CSV files.")
def init_command(folder: Path, workbook: bool) -> None:
    """Make a project with an empty sheet, or add a sheet to a dbt project."""
    written = init(folder, workbook)
    click.echo(
        f"Wrote {', '.join(dict.fromkeys(name.split('/')[0] for name in written)) or 'nothing new'} in {folder}."
    )
    if not Project(folder).is_vendoring:
        click.echo("If packages.yml lacks the package dbt_anchor, add `- local: vendor/dbt_anchor` to it.")
    click.echo(
        "Next, there: fill in the sheet, or draft it with `dbt-anchor add`. Then run `dbt-anchor` and `dbt build`."
    )


@cli.command("add")
@click.argument("source")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every table of the schema that has a primary key.")
@click.option("--key", metavar="COLUMN[,COLUMN]", help="The key of a table that declares none.")
@click.option("--schema", help="The source's schema. Default: the one that the sheet gives it, or its name.")
@click.option("--database", help="The source's database or project. Default: the target's.")
@project_options
@connection_options
def add_command(
    source: str,
    tables: tuple[str, ...],
    everything: bool,
    key: str | None,
    schema: str | None,
    database: str | None,
    **dbt: Any,
) -> None:
    """Draft sheet rows for a source's tables, from the database's catalogue."""
    if everything == bool(tables):
        raise click.UsageError("Name the tables, or give --all.")
    if key and len(tables) != 1:
        raise click.UsageError("--key goes with one table.")
    project, sheet = chosen()
    warehouse = read_warehouse(project, sheet)
    sibling = next((feed for feed in warehouse.feeds if feed.row.source == source.lower() and not feed.ref), None)
    schema = schema or (sibling.schema if sibling else source)
    database = database or (sibling.row.database if sibling else None)
    drafter = Drafter(warehouse, project, source.lower(), schema, database)
    catalogue = read_catalogue(Connection(project, **dbt), schema, database)
    drafter.draft(catalogue, list(tables), [part.strip() for part in key.split(",")] if key else [])
    counts = [f"{len(rows)} to {tab}" for tab, rows in drafter.drafts.items() if rows]
    if counts:
        write_all(
            {path.resolve(): content for path, content in with_rows(sheet or project.sheet, drafter.drafts).items()}
        )
    summary = f"Added rows: {', '.join(counts)}. Mark what should be historized, then run `dbt-anchor`."
    click.echo("\n".join([*drafter.notes, summary if counts else "There is nothing to add."]))


@cli.command("due")
@click.option("--date", "day", type=click.DateTime(["%Y-%m-%d"]), help="Default: today, in the project's timezone.")
@project_options
def due_command(day: dt.datetime | None) -> None:
    """Print the dbt selection of the marts that are due."""
    project, sheet = chosen()
    click.echo(
        due_selection(read_warehouse(project, sheet), (day or dt.datetime.now(ZoneInfo(project.timezone))).date())
    )


@cli.command("kpi-history")
@click.argument("name")
@project_options
@connection_options
def kpi_history_command(name: str, **dbt: Any) -> None:
    """Show what changed between the versions of a KPI, given by name or id."""
    click.echo(kpi_history(Connection(chosen()[0], **dbt), name))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        cli(prog_name="dbt-anchor")
    except (Refusal, OSError) as refusal:
        click.echo(refusal, err=True)
        sys.exit(1)
