"""Imports run one way."""

import ast
from graphlib import TopologicalSorter

from dbt_anchor.airflow_support import places
from generator.project import SHEET_LOCK
from tests.harness.warehouse import ROOT


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_generator_imports_no_command_and_no_database():
    foreign = {"dbt_anchor", "dbt", "duckdb", "psycopg2", "sqlalchemy"}
    paths = set(ROOT.glob("generator/**/*.py")) - {ROOT / "generator/__main__.py"}
    assert paths
    assert [(path, name) for path in paths for name in imports(path) if name.split(".")[0] in foreign] == []


def test_no_two_jobs_import_each_other():
    needs = {}
    for path in ROOT.glob("dbt_anchor/**/*.py"):
        job = path.relative_to(ROOT).with_suffix("").parts[1]
        others = {name.split(".")[1] for name in imports(path) if name.startswith("dbt_anchor.")}
        needs.setdefault(job, set()).update(others - {job})
    order = list(TopologicalSorter(needs).static_order())  # raises on a cycle
    assert order[-1] == "cli"


def test_the_dags_look_for_the_lock_that_the_generator_writes():
    assert str(SHEET_LOCK) == places.SHEET_LOCK
