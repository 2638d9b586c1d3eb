"""The command `import`."""

from pathlib import Path

import click

from dbt_anchor.cli.options import chosen, project_options
from dbt_anchor.importing.command import import_model
from generator.sheet.values import name


@click.command("import")
@click.argument("model", metavar="MODEL.xml", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--source", metavar="NAME", type=name, required=True, help="The system that will feed it, such as crm.")
@project_options
def import_command(model: Path, source: str) -> None:
    """Add the anchors, knots, attributes, ties and nexuses of an Anchor Modeler file to the sheet."""
    project, sheet = chosen()
    click.echo(import_model(model, source, project, sheet or project.sheet))
