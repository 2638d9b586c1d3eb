"""The command `sync`."""

from typing import Any

import click

from dbt_anchor.cli.options import chosen, connection_options, project_options
from dbt_anchor.connection import Connection
from dbt_anchor.sync.command import sync
from generator.faults import Refusal


@click.command("sync")
@project_options
@connection_options
def sync_command(**dbt: Any) -> None:
    """Take up the sheet's edits of marts, KPIs and descriptions, with no deployment."""
    project, sheet = chosen()
    report = sync(Connection(project, **dbt), sheet)
    for line in report.done:
        click.echo(line)
    if report.left_out:
        raise Refusal("\n".join(report.left_out))
