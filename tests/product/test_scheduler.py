"""From an edit in Google Sheets to a KPI's values, under a running scheduler of the oldest and the newest Airflow."""

import csv
import io
import sys
import textwrap

import pytest

from tests.harness.airflow import NEWEST, OLDEST, Deployment
from tests.harness.google_sheets import SHEET, google_sheets
from tests.product.test_sync import YESTERDAY, deploy, kpi

pytestmark = pytest.mark.airflow
OTHER_TEAM = """
    import datetime
    from airflow.sdk import DAG, Asset, task
    start = {"start_date": datetime.datetime(2026, 1, 1), "is_paused_upon_creation": False}
    with DAG("producer", schedule=None, **start):
        task(lambda: None, task_id="work", outlets=[Asset("files")])()
    with DAG("on_asset", schedule=[Asset("files")], **start):
        task(lambda: None, task_id="work")()
"""


def grid(text):
    return list(csv.reader(io.StringIO(text)))


def program_for(google, path):
    """dbt-anchor, with its requests sent to the stand-in."""
    path.write_text(textwrap.dedent(f"""\
        #!{sys.executable}
        import requests
        from dbt_anchor.cli import main
        from tests.harness.google_sheets import redirected
        requests.adapters.HTTPAdapter.send = redirected({google.address!r})
        main()
    """))  # fmt: skip
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("programs", [OLDEST, NEWEST], ids=["oldest", "newest"])
def test_a_kpi_added_in_google_sheets_runs_on_its_schedule(pg, tmp_path, programs):
    deploy(pg)
    pg.build()
    pg.write("dags/other_team.py", OTHER_TEAM)
    settings = pg.folder / "dbt_project.yml"
    settings.write_text(settings.read_text().replace("vars:\n", f'vars:\n  sheet: "{SHEET}"\n'))
    tabs = {path.stem: grid(path.read_text()) for path in (pg.folder / "sheet").iterdir()}
    airflow = Deployment(pg, tmp_path, programs)

    def trigger(dag_id, run_id):
        airflow.run("airflow", "dags", "trigger", dag_id, "--run-id", run_id)
        return airflow.outcome(dag_id, run_id)

    with google_sheets(tabs, tmp_path) as google:
        airflow.environment |= {
            "DBT_ANCHOR_CLI": program_for(google, tmp_path / "dbt-anchor"),
            "DBT_ANCHOR_GOOGLE_KEY": str(google.key_file),
            "DBT_ANCHOR_SENSOR_HOURS": "1",
            "DBT_ANCHOR_SENSOR_SECONDS": "10",
            "AIRFLOW__CORE__DAGS_FOLDER": str(pg.folder / ".sync/current/dags"),
        }
        airflow.run(airflow.environment["DBT_ANCHOR_CLI"], "sync", "--project-dir", pg.folder)
        airflow.start().run("airflow", "dags", "unpause", "dbt_anchor_sync")
        tabs["marts"] += [["doubled", "item"]]
        tabs["mappings"] += [["doubled", "twice", "[price] * 2"]]
        tabs["kpis"] += [[*grid(kpi("twice", "sum(twice)", "doubled"))[0], "on_asset, kpi_total"]]
        tabs["kpis"][0] += ["sensors"]

        with airflow.running():
            assert trigger("dbt_anchor_sync", "good_edit") == "success"
            airflow.wait_until(lambda: airflow.query("select 1 from task_reschedule"))  # the new KPI's sensor waits
            tabs["mappings"][-1][-1] = "no_such([price])"
            assert trigger("dbt_anchor_sync", "bad_edit") == "failed"
            assert trigger("producer", "files_came") == "success"
            assert airflow.outcome("kpi_twice", "scheduled%") == "success"
            assert airflow.query("select * from import_error") == []

    [log] = tmp_path.glob("logs/*sync/*bad_edit/*/*.log")
    assert "mappings!C3: the SQL of doubled fails" in log.read_text()
    values = pg.query("select date, value from marts.fct_dm_kpi_defined where metric_name_en = 'twice'")
    assert (str(YESTERDAY), 60) in values
