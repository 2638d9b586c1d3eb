"""The command line."""

import atexit
import datetime as dt
import gc
import io
import sys
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from dbt_anchor.cli.add import add_command
from dbt_anchor.cli.edit import edit_command
from dbt_anchor.cli.extract import extract_command
from dbt_anchor.cli.importing import import_command
from dbt_anchor.cli.options import FOLDER, OWN_PROCESS, chosen, connection_options, project_options
from dbt_anchor.cli.sync import sync_command
from dbt_anchor.cli.warehouse import WAREHOUSE_COMMANDS
from dbt_anchor.connection import Connection
from dbt_anchor.operating.kpi_history import kpi_history
from dbt_anchor.operating.schedule import due_selection, running_warehouse
from generator.faults import Refusal
from generator.generate import generate
from generator.init import init
from generator.project import Project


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
    if changes.notes:
        click.echo(" ".join(f"Taken for notes, and not read: {', '.join(changes.notes)}.".split()))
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


@cli.command("due")
@click.option("--date", "day", type=click.DateTime(["%Y-%m-%d"]), help="Default: today, in the project's timezone.")
@project_options
def due_command(day: dt.datetime | None) -> None:
    """Print the dbt selection of the marts that are due."""
    project, sheet = chosen()
    click.echo(
        due_selection(running_warehouse(project, sheet), (day or dt.datetime.now(ZoneInfo(project.timezone))).date())
    )


@cli.command("kpi-history")
@click.argument("name")
@project_options
@connection_options
def kpi_history_command(name: str, **dbt: Any) -> None:
    """Show what changed between the versions of a KPI, given by name or id."""
    click.echo(kpi_history(Connection(chosen()[0], **dbt), name))


cli.add_command(add_command)
cli.add_command(import_command)
for command in WAREHOUSE_COMMANDS:
    cli.add_command(command)
cli.add_command(extract_command)
cli.add_command(sync_command)
cli.add_command(edit_command)


def main() -> None:
    gc.set_threshold(100_000)  # or Python would search all dbt's objects for cycles again and again
    atexit.register(gc.freeze)  # and once more on leaving
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        cli(prog_name="dbt-anchor", obj=OWN_PROCESS)
    except (Refusal, OSError) as refusal:
        click.echo(refusal, err=True)
        sys.exit(1)
