"""Starts a PostgreSQL and runs the comparison or, if any are named, those other cases."""

import tempfile
from pathlib import Path

import click

from benchmarks import data_cases, editor, feature_cases, lake, project_cases
from benchmarks.projects import Contender
from benchmarks.side_by_side import SET_UPS, side_by_side
from tools.postgres import postgres

TUNED = {"shared_buffers": "2GB", "work_mem": "128MB", "maintenance_work_mem": "512MB", "max_wal_size": "16GB"}
OPTIONAL = ["ours", "views", "increment", "two_feeds", "plain"]
CASES = {
    case.__name__: case
    for case in (
        *(
            data_cases.increment,
            data_cases.reads_in_a_rebuild,
            data_cases.many_loads,
            data_cases.one_key,
            data_cases.changing_ties,
        ),
        *(data_cases.marts, data_cases.tpch, project_cases.wide_anchor, project_cases.many_models),
        *(project_cases.many_marts_and_kpis, project_cases.generator, editor.editor),
        *(feature_cases.answers, feature_cases.mending, feature_cases.expiry, feature_cases.same_as),
    )
}


@click.command()
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--rows", default=1_000_000)
@click.option("--every", default=100, help="The daily load changes one row in so many.")
@click.option("--default-settings", is_flag=True, help="Leave PostgreSQL's settings as they come.")
@click.option("--duckdb", is_flag=True, help="Run on DuckDB, where there is no plain dbt contender.")
@click.option("--trino", is_flag=True, help="Run on Trino, once, with tables, with views and as a wide snapshot.")
@click.option("--without", multiple=True, type=click.Choice(OPTIONAL), help="Leave one out.")
@click.option("--views", is_flag=True, help="Run the named cases with the core tables as views.")
@click.option("--once", is_flag=True, help="One run in place of three, as from five million rows.")
def main(
    cases: tuple[str, ...],
    rows: int,
    every: int,
    default_settings: bool,
    duckdb: bool,
    trino: bool,
    without: tuple[str, ...],
    views: bool,
    once: bool,
) -> None:
    if trino:
        with tempfile.TemporaryDirectory() as folder:
            if cases:
                lake.cases_on_trino(Path(folder), cases, views)
            else:
                lake.compare_on_trino(Path(folder), [name for name in SET_UPS if name not in without], rows)
        return
    with postgres({} if default_settings else TUNED) as server, tempfile.TemporaryDirectory() as folder:
        if not cases:
            names = [name for name in SET_UPS if name not in without and not (duckdb and name == "plain")]
            repeats = 1 if once or rows >= 5_000_000 else 3
            side_by_side(Path(folder), None if duckdb else server, names, rows, every, repeats)
        for name in cases:
            project = Contender(Path(folder, name), None if duckdb else server, has_views=views)
            for what, seconds in CASES[name](project, rows):
                print(f"{name}: {what}: {seconds:.3g} s", flush=True)
            project.empty()


main()
