"""dbt, run for a command, leaves its caller alone."""

import sys
from pathlib import Path

import pytest
from dbt.adapters.duckdb.connections import DuckDBConnectionManager

from dbt_anchor.connection import MARK, Connection
from generator.faults import Refusal
from generator.init import init
from generator.project import Project
from tests.harness.warehouse import generator

MACROS = """
{% macro look() %}{{ graph.look() }}{{ print('MARK') }}{% endmacro %}
{% macro fail() %}{{ exceptions.raise_compiler_error('Mend this.') }}{% endmacro %}
"""


def test_the_callers_directory_and_output_stay(tmp_path, monkeypatch, capfd):
    init(tmp_path, workbook=False)
    (tmp_path / "macros/probes.sql").write_text(MACROS.replace("MARK", MARK))
    monkeypatch.setenv("DUCKDB_PATH", str(tmp_path / "warehouse.duckdb"))
    connection, seen = Connection(Project(tmp_path), None, None), []
    events = connection.run("run-operation", "look", shared={"look": lambda: seen.append((Path.cwd(), sys.stdout))})
    with pytest.raises(Refusal, match=r"^Mend this\.$"):
        connection.run("run-operation", "fail")
    DuckDBConnectionManager.close_all_connections()
    assert seen == [(Path.cwd(), sys.stdout)]
    assert MARK in [event.info.msg for event in events]
    assert capfd.readouterr() == ("", "")


def test_the_program_finds_a_relative_file_in_the_project(tmp_path, monkeypatch):
    monkeypatch.delenv("DUCKDB_PATH", raising=False)
    init(tmp_path, workbook=False)
    assert "has no warehouse yet" in generator("status", "--project-dir", tmp_path).stderr
    assert (tmp_path / "warehouse.duckdb").exists()
