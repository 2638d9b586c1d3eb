"""The options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from generator.project import Project

Command = Callable[..., None]
FOLDER = click.Path(file_okay=False, path_type=Path)
OWN_PROCESS = (
    object()
)  # click's `obj` when the command line is the whole program, and no caller has a directory to keep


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
    folder = click.Path(file_okay=False, resolve_path=True, path_type=Path)
    return click.option("--profiles-dir", type=folder, help="Where profiles.yml is, as for dbt.")(command)


def chosen() -> tuple[Project, str | None]:
    context = click.get_current_context()
    project, sheet = Project(context.meta.get("project_dir", Path())), context.meta.get("sheet")
    if context.obj is not OWN_PROCESS or "profiles_dir" not in context.params:
        return project, sheet
    # This command runs dbt, and a profile's relative paths, such as a DuckDB file's, start in the project.
    if sheet and "://" not in sheet:
        sheet = os.path.abspath(sheet)
    os.chdir(project.root)
    context.meta.update(project_dir=Path(), sheet=sheet)
    return Project(Path()), sheet
