"""The command `edit`."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

import click

from dbt_anchor.cli.options import chosen, connection_options, project_options
from generator.faults import Refusal


@click.command("edit")
@click.option("--analysts", is_flag=True, help="Accept edits only of the tabs that sync takes up.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1. Default: a free one.")
@click.option("--public-url", metavar="URL", help="The address of a sign-in proxy in front of the editor.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@project_options
@connection_options
def edit_command(
    analysts: bool, port: int, public_url: str | None, no_browser: bool, profiles_dir: Path | None, target: str | None
) -> None:
    """Edit the sheet in the browser, with previews and a plan."""
    if public_url and not re.fullmatch(r"https?://[\w.-]+(:\d+)?/?", public_url):
        raise click.UsageError(
            "--public-url takes a scheme and a host with no path, such as https://sheet.example.com."
        )
    if not all(map(find_spec, ("nicegui", "pygraphviz", "filelock"))):
        raise Refusal("The editor needs the extra `editor`: install dbt-anchor[editor].")
    from dbt_anchor.editor.server import serve
    from dbt_anchor.editor.session import Setup

    project, sheet = chosen()
    location = sheet or project.sheet
    location = location if "://" in location else os.path.abspath(location)
    setup = Setup(project.root.resolve(), location, profiles_dir, target, analysts)
    serve(setup, port, public_url, not no_browser, click.echo)
