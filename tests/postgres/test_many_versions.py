"""No statement may pair a key's versions with each other. The server's own plans count the rows, so nothing is timed."""

import json
import re

import pytest

from tests.harness.marks import on, slow

KEYS, VERSIONS = 3, 2000
# Pairing one load's versions with another's takes 12 million rows.
MOST_ROWS = 1_500_000
SHEET = {
    "sources": "source,table,feed,kind,key,valid_from\nsrc,jobs,teams,history,id,since\nsrc,jobs,people,changes,id,since",
    "anchors": "name,key_type,feed\nteam,integer,teams\nperson,integer,people",
    "attributes": "anchor,name,type,historized,keep_for\nteam,size,integer,yes,1 year",
    "ties": "anchor1,anchor2,cardinality,historized,value\nperson,team,many-to-one,yes,team",
    "marts": "name,anchor,history\ndim_person,person,none",
    "mappings": "mart,column,value\ndim_person,size,[team.size]",
}
SERVER_LOG = "current_setting('data_directory') || '/../log'"


def add_versions(warehouse, start):
    warehouse.query(f"""
        insert into src.jobs
        select id, timestamp '{start}' + n * interval '1 minute', n % 7, 1 + (id + n) % {KEYS}
        from generate_series(1, {KEYS}) as keys (id), generate_series(1, {VERSIONS}) as numbers (n)""")


def most_rows(node):
    """Of any node of a plan: those that it gave, and those that it tried and dropped."""
    dropped = node.get("Rows Removed by Join Filter", 0) + node.get("Rows Removed by Filter", 0)
    return max([(node["Actual Rows"] + dropped) * node["Actual Loops"], *map(most_rows, node.get("Plans", []))])


@on(slow("postgres"))
@pytest.mark.parametrize("materialized", ["table", "view"])
def test_work_grows_in_step_with_a_keys_versions(warehouse, materialized):
    warehouse.materialize(materialized)
    warehouse.source("jobs", "id integer, since timestamp, size integer, team integer")
    warehouse.sheet(**SHEET)
    add_versions(warehouse, "2020-01-01")
    warehouse.dbt("run")
    [(start,)] = warehouse.query(f"select size from pg_stat_file({SERVER_LOG})")
    explained = {"log_min_duration": 0, "log_analyze": "on", "log_timing": "off", "log_format": "json"}
    settings = {f"auto_explain.{name}": value for name, value in explained.items()}
    for name, value in (settings | {"session_preload_libraries": "auto_explain"}).items():
        warehouse.query(f"alter database {warehouse.engine.database} set {name} = {value}")

    for first_day in ("2020-02-01", "2999-01-01"):
        add_versions(warehouse, first_day)
        warehouse.dbt("run")
    warehouse.expect("marts.team_now", "team_bk size", *((key + 1, VERSIONS % 7) for key in range(KEYS)))
    warehouse.command("expire --yes")

    [(log,)] = warehouse.query(f"select pg_read_file({SERVER_LOG}, {start}, 1000000000)")
    plans = [json.loads(text) for text in re.findall(r"(?s)plan:\n(\t\{\n.*?\n\t\})", log)]
    assert any("_expired" in plan["Query Text"] for plan in plans)
    heavy = {plan["Query Text"][:300]: most_rows(plan["Plan"]) for plan in plans}
    assert {query: rows for query, rows in heavy.items() if rows > MOST_ROWS} == {}
