"""Starts a PostgreSQL and runs the comparison, or some of the other cases."""

import tempfile
from pathlib import Path

import click

from benchmarks.side_by_side import side_by_side
from tools.postgres import postgres

TUNED = {"shared_buffers": "2GB", "work_mem": "128MB", "maintenance_work_mem": "512MB", "max_wal_size": "16GB"}


@click.command()
@click.option("--rows", default=1_000_000)
@click.option("--default-settings", is_flag=True, help="Leave PostgreSQL's settings as they come.")
def main(rows: int, default_settings: bool) -> None:
    with postgres({} if default_settings else TUNED) as server, tempfile.TemporaryDirectory() as folder:
        side_by_side(Path(folder), server, rows, repeats=3 if rows < 5_000_000 else 1)


main()
