"""The command `extract`."""

from typing import Any

import click

from dbt_anchor.cli.options import chosen, connection_options, project_options
from dbt_anchor.connection import Connection
from dbt_anchor.extraction.command import extract, feeds_to_copy
from dbt_anchor.operating.schedule import running_warehouse
from generator.faults import Refusal


@click.command("extract")
@click.argument("names", metavar="[FEED]...", nargs=-1)
@click.option("--full-refresh", is_flag=True, help="Copy every row, though the feed has an increment.")
@project_options
@connection_options
def extract_command(names: tuple[str, ...], full_refresh: bool, **dbt: Any) -> None:
    """Copy feeds from other databases into the warehouse. Default: all that have a connection."""
    project, sheet = chosen()
    warehouse = running_warehouse(project, sheet)
    feeds = feeds_to_copy(warehouse, list(names))
    if not feeds:
        click.echo("No feed has a connection, so there is nothing to copy.")
    elif failed := extract(feeds, warehouse, Connection(project, **dbt), full_refresh, click.echo):
        raise Refusal(
            f"Not copied: {', '.join(feed.full_name for feed in failed)}. Any earlier copy is still in place."
        )
