"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from generator.project import Project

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
