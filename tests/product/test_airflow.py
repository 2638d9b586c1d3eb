"""The generated DAGs in a real Airflow, against PostgreSQL."""

import json
import os
import subprocess
import textwrap

import pytest

from tests.harness.engines import Postgres
from tests.harness.warehouse import DBT, ROOT, Warehouse

pytestmark = pytest.mark.airflow
AIRFLOW = ROOT / ".venv-airflow/bin"
TEXT = 'it\'s "{{ 1 / 0 }}" $(touch hacked) `touch hacked` notes.md'
CELL = '"' + TEXT.replace('"', '""') + '"'
BOUNDS = "\"select cast('{start_date}' as date) as date, 1 as value union all select cast('{end_date}' as date), 2\""
SNAPSHOT = "\"select cast('{end_date}' as date) as date, count(*) as value from {{ ref('item_now') }}\""


class Deployment:
    def __init__(self, warehouse, home):
        self.warehouse, self.home = warehouse, home
        (home / "alerts.py").write_text(
            f"def record(context):\n    open({str(home / 'failed')!r}, 'a').write(context['dag'].dag_id)\n"
        )
        self.environment = os.environ | {
            "PATH": f"{AIRFLOW}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(home),
            "SCARF_ANALYTICS": "false",
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(warehouse.folder / "dags"),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "DBT_ANCHOR_DBT": DBT,
            "DBT_ANCHOR_RETRIES": "0",
            "DBT_ANCHOR_ON_FAILURE": "alerts.record",
            "DBT_ANCHOR_SENSOR_HOURS": "0.0003",
            "DBT_ANCHOR_SENSOR_SECONDS": "1",
        }

    def run(self, program, *arguments, succeeds=True, **variables):
        command = [AIRFLOW / program, *arguments]
        done = subprocess.run(
            command,
            env=self.environment | variables,
            cwd=self.home,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert (done.returncode == 0) == succeeds, (done.stdout + done.stderr)[-6000:]
        return done.stdout

    def python(self, code, **options):
        return self.run("python", "-c", textwrap.dedent(code), **options)

    def test(self, dag_id, date, **options):
        return self.run("airflow", "dags", "test", dag_id, date, **options)

    def load(self, folder, **variables):
        code = f"""
            import json, warnings
            from airflow.dag_processing.dagbag import DagBag
            warnings.simplefilter("always")
            bag = DagBag({str(folder)!r})
            dags = {{
                name: [dag.description, dag.owner, sorted(dag.tags), dag.catchup, dag.max_active_runs, dag.timezone.name]
                for name, dag in bag.dags.items()
            }}
            print(json.dumps([dags, list(bag.import_errors), bag.captured_warnings]))"""
        return json.loads(self.python(code, **variables).splitlines()[-1])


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
    deployment = Deployment(warehouse, tmp_path_factory.mktemp("airflow"))
    deployment.run("airflow", "db", "migrate")
    deployment.run("airflow", "dags", "reserialize")
    deployment.test("am_src", "2026-03-01T06:00:00+14:00")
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
    assert values(airflow, 1) == [("2026-01-01", 1), ("2026-01-11", 2), ("2026-03-02", 1), ("2026-03-08", 2)]
    assert airflow.warehouse.query("select owner from marts.dim_kpi where kpi_id = 1") == [(TEXT,)]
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
    airflow.test(upstream, "2026-03-05T06:00:00+14:00")
    airflow.test(dag_id, "2026-03-05T07:30:00+14:00")
    assert values(airflow, kpi_id) == [("2026-03-05", 2)]
