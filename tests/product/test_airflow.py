"""The generated DAGs in a real Airflow, against PostgreSQL."""

import json
import os
import shutil

import pytest

from tests.harness.airflow import Deployment
from tests.harness.engines import Postgres
from tests.harness.warehouse import ROOT, Warehouse

pytestmark = pytest.mark.airflow
TEXT = 'it\'s "{{ 1 / 0 }}" $(touch hacked) `touch hacked` notes.md'
CELL = '"' + TEXT.replace('"', '""') + '"'
BOUNDS = "\"select cast('{start_date}' as date) as date, 1 as value union all select cast('{end_date}' as date), 2\""
SNAPSHOT = "\"select cast('{end_date}' as date) as date, count(*) as value from {{ ref('item_now') }}\""


@pytest.fixture(scope="module")
def airflow(server, tmp_path_factory):
    warehouse = Warehouse(Postgres(server), tmp_path_factory.mktemp("project"))
    settings = warehouse.folder / "dbt_project.yml"
    settings.write_text(settings.read_text().replace("timezone: UTC", "timezone: Pacific/Kiritimati"))  # UTC+14
    warehouse.source("items", "id integer", [(1,), (2,)])
    warehouse.sheet(
        sources=f"source,table,kind,key,cron,owner,description\nsrc,items,current,id,0 */6 * * *,{CELL},{CELL}",
        anchors="name,key_type,feed\nitem,integer,items",
        marts="name,source,week_day,launch_order\nmonday,ref('item_now'),Mon,1\nsunday,ref('item_now'),Sun,\nlater,marts.monday,Mon,2",
        kpis=f"""
            kpi_id,metric_name_en,owner,start_date,cron,sensors,tags,short_description_md,airflow_environment,pg_environment,sql_query
            1,bounds,{CELL},2026-01-01,0 0 * * 1,,{CELL},{CELL},,dev,{BOUNDS}
            2,items,me,2026-01-01,30 7 * * *,am_src,,,,,{SNAPSHOT}
            3,theirs,me,2026-01-01,30 7 * * *,other_team,,,,,{SNAPSHOT}
            4,only_live,me,2026-01-01,30 7 * * *,,,,live,,{SNAPSHOT}
            5,manual,me,2026-01-01,30 7 * * *,,,,,,{BOUNDS}
        """,
    )
    warehouse.write("dags/other_team.py", """
        import datetime
        from airflow.sdk import DAG, task
        with DAG("other_team", schedule="0 0 * * *", start_date=datetime.datetime(2026, 1, 1)) as dag:
            task(lambda: None, task_id="work")()
    """)  # fmt: skip
    deployment = Deployment(warehouse, tmp_path_factory.mktemp("airflow")).start()
    deployment.due_at("am_src", "2026-03-01T06:00:00+14:00")
    return deployment


def values(airflow, kpi_id):
    return airflow.warehouse.query(f"select date, value from marts.fct_dm_kpi where kpi_id = {kpi_id} order by 1")


def test_every_dag_loads_cleanly_and_text_stays_text(airflow):
    dags, errors, warnings = airflow.load(ROOT / "dags")
    assert (sorted(dags), errors, warnings) == (
        ["am_jira", "kpi_issues_finished", "kpi_open_issues", "kpi_unestimated_issues", "marts"],
        [],
        {},
    )

    folder = airflow.warehouse.folder / "dags"
    (folder / "dag_broken.py").write_text("import airflow; dag = 1 / 0")
    dags, errors, warnings = airflow.load(folder)
    (folder / "dag_broken.py").unlink()
    assert ([os.path.basename(path) for path in errors], warnings) == (["dag_broken.py"], {})
    assert dags["kpi_bounds"] == [TEXT, TEXT, ["dbt-anchor", TEXT], True, 1, "Pacific/Kiritimati"]
    assert dags["am_src"][:2] == [TEXT, TEXT]
    assert "kpi_only_live" not in dags
    assert "kpi_only_live" in airflow.load(folder, DBT_ANCHOR_ENVIRONMENT="live")[0]


def test_feeds_load_and_the_marts_due_on_the_local_day_refresh(airflow):
    airflow.warehouse.expect("marts.item_now", "item_bk", (1,), (2,))
    airflow.test("marts", "2026-03-01T16:00:00+00:00")  # Sunday in UTC, Monday there
    airflow.warehouse.expect("marts.later", "item_bk", (1,), (2,))
    assert "No mart is due on 2026-03-03" in airflow.test("marts", "2026-03-03T06:00:00+14:00")
    assert airflow.warehouse.query("select to_regclass('marts.sunday')") == [(None,)]


def test_a_window_is_the_local_days_of_the_data_interval(airflow):
    airflow.test("kpi_bounds", "2026-03-09T00:00:00+14:00")
    airflow.test("kpi_bounds", "2026-01-12T00:00:00+14:00")  # the first, which reaches back to start_date
    # The later window starts a week early, which is the default lookback.
    assert values(airflow, 1) == [("2026-01-01", 1), ("2026-01-11", 2), ("2026-02-23", 1), ("2026-03-08", 2)]
    assert airflow.warehouse.query("select owner from marts.dim_kpi where kpi_id = 1") == [(TEXT,)]
    log = (airflow.warehouse.folder / "target/airflow/kpi_bounds/dbt.log").read_text()
    assert log.count("Unable to do partial parsing") == 1
    assert not [*airflow.home.rglob("hacked"), *airflow.warehouse.folder.rglob("hacked")]


def test_a_manual_run_with_no_date_takes_the_default_window(airflow):
    airflow.python(f"""
        from airflow.dag_processing.dagbag import DagBag
        run = DagBag({str(airflow.warehouse.folder / "dags")!r}).dags["kpi_manual"].test(logical_date=None)
        assert run.logical_date is None and run.state == "success"
    """)
    [(today,)] = airflow.warehouse.query("select (now() at time zone 'Pacific/Kiritimati')::date")
    assert values(airflow, 5) == [("2026-01-01", 1), (today, 2)]


@pytest.mark.parametrize(
    ("kpi_id", "dag_id", "upstream"), [(2, "kpi_items", "am_src"), (3, "kpi_theirs", "other_team")]
)
def test_a_sensor_waits_across_schedules_and_a_failure_calls_back(airflow, kpi_id, dag_id, upstream):
    airflow.test(dag_id, "2026-03-05T07:30:00+14:00", succeeds=False)
    assert dag_id in (airflow.home / "failed").read_text()
    airflow.due_at(upstream, "2026-03-05T06:00:00+14:00", has_logical_date=upstream == "am_src")
    airflow.test(dag_id, "2026-03-05T07:30:00+14:00")
    assert values(airflow, kpi_id) == [("2026-03-05", 2)]


def test_a_sensor_lists_runs_only_when_their_counts_have_changed(airflow):
    pokes = airflow.python(f"""
        import datetime, pathlib, sys, unittest.mock
        sys.path.append({str(ROOT / "dags")!r})
        from dbt_anchor_airflow.sensors import has_run
        runs, task = {{}}, unittest.mock.Mock()
        task.get_task_states.return_value = runs
        task.get_dr_count = lambda dag_id, run_ids=runs, states=("running", "success"): sum(
            runs[run] in states for run in run_ids)
        moment = datetime.datetime.fromisoformat("2026-03-05T07:00+00:00")
        for state in ("running", "running", "running", "success"):
            runs["scheduled__2026-03-05T06:00:00+00:00"] = state
            print(has_run(task, {{"dag_id": "theirs"}}, "UTC", moment, pathlib.Path("note")), end=" ")
        print(task.get_task_states.call_count)
    """)
    assert pokes.splitlines()[-1] == "False False False True 2"


def test_the_last_tick_is_the_schedulers_when_the_clocks_go_back(airflow):
    cases = [("*/20 * * * *", "00:45"), ("*/20 * * * *", "01:45"), ("0 * * * *", "01:00"), ("30 2 * * *", "00:45"), ("30 2 * * *", "01:45")]  # fmt: skip
    ticks = airflow.python(f"""
        import datetime, sys
        sys.path.append({str(ROOT / "dags")!r})
        from dbt_anchor_airflow.windows import last_tick
        times = [(cron, datetime.datetime.fromisoformat(f"2026-10-25T{{time}}+00:00")) for cron, time in {cases}]
        print(*(last_tick(cron, "Europe/Berlin", time).strftime("%dT%H:%M") for cron, time in times))
    """)
    assert ticks.splitlines()[-1] == "25T00:40 25T01:40 25T01:00 24T00:30 25T01:30"


def test_feeds_are_copied_before_the_load_and_a_failed_copy_stops_no_other(airflow, pg, tmp_path):
    password = "p@ss/w:rd%41 x"
    pg.source("remote", "id integer", [(1,), (2,)])
    pg.sheet(
        sources="source,table,feed,schema,connection,kind,key,dag_id\n"
        "shop,remote,,src,shop,current,id,copies\nshop,remote,lost,src,unknown,current,id,copies",
        anchors="name,key_type,feed\nthing,integer,remote\nother,integer,lost",
    )
    profile = pg.engine.profile
    role = f"reader_{profile['dbname']}"
    pg.engine.run(f"create role {role} login password '{password}' in role pg_read_all_data")
    connection = {"conn_type": "postgres", "host": profile["host"], "port": profile["port"], "login": role}
    connection |= {"password": password, "schema": profile["dbname"], "extra": {"sslmode": "disable"}}
    variables = {"AIRFLOW__CORE__DAGS_FOLDER": str(pg.folder / "dags"), "AIRFLOW_CONN_SHOP": json.dumps(connection)}
    deployment = Deployment(pg, tmp_path)
    shutil.copy(airflow.home / "airflow.db", tmp_path)
    log = deployment.test("copies", "2026-03-01T04:00:00+00:00", succeeds=False, **variables)
    pg.expect("marts.thing_now", "thing_bk", (1,), (2,))
    states = dict(deployment.query("select task_id, state from task_instance where dag_id = 'copies'"))
    assert [states[task] for task in ("extract_shop", "extract_unknown", "all_extracted")] == [
        "success",
        "failed",
        "upstream_failed",
    ]
    assert "rd%41" not in log
    assert "rd%2541" not in log
