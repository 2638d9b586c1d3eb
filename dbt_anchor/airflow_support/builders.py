"""The kinds of DAG. Tasks get their arguments by closure, which Airflow never treats as a template."""

import datetime as dt
import os
from typing import Any
from zoneinfo import ZoneInfo

import pendulum
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, get_current_context
from airflow.timetables.interval import CronDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable

from .connections import source_variable
from .dbt import report_failure, run_anchor, run_dbt, work_folder
from .due import is_due
from .sensors import has_run
from .windows import window

Spec = dict[str, Any]


def feeds_dag(spec: Spec) -> DAG:
    def load() -> None:
        run_dbt(f"{spec['dag_id']}/load", ["build", "--exclude-resource-type", "test"], spec["models"])

    def test() -> None:
        run_dbt(f"{spec['dag_id']}/test", ["test"], spec["models"])

    with _dag(spec, CronTriggerTimetable(spec["cron"], timezone=spec["timezone"])) as dag:
        copies = [_extraction(spec["dag_id"], name, feeds) for name, feeds in spec["connections"].items()]
        loading = PythonOperator(task_id="load", python_callable=load, trigger_rule="all_done")
        loading.set_upstream(copies)
        loading.set_downstream(PythonOperator(task_id="test", python_callable=test))
        if copies:
            # The load goes on after a failed copy, and a run fails only if one of its last tasks does.
            EmptyOperator(task_id="all_extracted").set_upstream(copies)
    return dag


def _extraction(dag_id: str, connection: str, feeds: list[str]) -> PythonOperator:
    task_id = f"extract_{connection}"

    def extract() -> None:
        run_anchor(f"{dag_id}/{task_id}", ["extract", *feeds], source_variable(connection))

    return PythonOperator(task_id=task_id, python_callable=extract)


def marts_dag(spec: Spec) -> DAG:
    def refresh() -> None:
        run = get_current_context()["dag_run"]
        day = (run.logical_date or run.run_after).astimezone(ZoneInfo(spec["timezone"])).date()
        due = [name for name, (week_days, month_days) in spec["marts"].items() if is_due(week_days, month_days, day)]
        if due:
            run_dbt(spec["dag_id"], ["build"], due)
        else:
            print(f"No mart is due on {day}.")

    with _dag(spec, CronTriggerTimetable(spec["cron"], timezone=spec["timezone"])) as dag:
        PythonOperator(task_id="refresh", python_callable=refresh)
    return dag


def kpis_dag(spec: Spec) -> DAG | None:
    """None in a deployment that is not the KPIs' `airflow_environment`."""
    if spec["environment"] not in ("", os.environ.get("DBT_ANCHOR_ENVIRONMENT")):
        return None
    first_day = min(spec["kpis"].values())

    def compute() -> None:
        run = get_current_context()["dag_run"]
        models, days = list(spec["kpis"]), None
        if run.logical_date and run.data_interval_start:
            first, last = window(
                spec["cron"], spec["timezone"], first_day, run.data_interval_start, run.data_interval_end
            )
            days = {"DBT_ANCHOR_START_DATE": str(first), "DBT_ANCHOR_END_DATE": str(last), "DBT_ANCHOR_SCHEDULED": "1"}
            models = [model for model, start_date in spec["kpis"].items() if start_date <= str(last)]
        run_dbt(spec["dag_id"], ["build"], ["dim_kpi", *models], days, spec["target"])

    schedule = CronDataIntervalTimetable(spec["cron"], timezone=spec["timezone"])
    with _dag(spec, schedule, first_day, catchup=True) as dag:
        sensors = [_sensor(upstream, spec["timezone"]) for upstream in spec["sensors"]]
        PythonOperator(task_id="compute", python_callable=compute).set_upstream(sensors)
    return dag


def sync_dag(spec: Spec) -> DAG:
    def sync() -> None:
        run_anchor(spec["dag_id"], ["sync"], {})

    with _dag(spec, CronTriggerTimetable(spec["cron"], timezone=spec["timezone"])) as dag:
        # The next run is the retry. The time limit keeps one endless edit from holding back its own mending.
        PythonOperator(task_id="sync", python_callable=sync, retries=0, execution_timeout=dt.timedelta(hours=1))
    return dag


def expiry_dag(spec: Spec) -> DAG:
    def expire() -> None:
        run_anchor(spec["dag_id"], ["expire", "--scheduled"], {})

    with _dag(spec, CronTriggerTimetable(spec["cron"], timezone=spec["timezone"])) as dag:
        PythonOperator(task_id="expire", python_callable=expire)
    return dag


def _sensor(upstream: dict[str, str], zone: str) -> PythonSensor:
    def poke() -> bool:
        context = get_current_context()
        run, task = context["dag_run"], context["ti"]
        note = work_folder(task.dag_id) / task.task_id
        return has_run(task, upstream, zone, run.data_interval_end or run.run_after, note)

    return PythonSensor(
        task_id=f"wait_for_{upstream['dag_id']}",
        python_callable=poke,
        mode="reschedule",
        poke_interval=float(os.environ.get("DBT_ANCHOR_SENSOR_SECONDS", "120")),
        timeout=float(os.environ.get("DBT_ANCHOR_SENSOR_HOURS", "12")) * 3600,
    )


def _dag(spec: Spec, schedule: Any, first_day: str = "2020-01-01", catchup: bool = False) -> DAG:
    start = dt.date.fromisoformat(first_day)
    return DAG(
        spec["dag_id"],
        description=spec["description"],
        doc_md=spec["documentation"],
        tags=spec["tags"],
        schedule=schedule,
        start_date=pendulum.datetime(start.year, start.month, start.day, tz=spec["timezone"]),
        catchup=catchup,
        max_active_runs=1,
        is_paused_upon_creation=spec.get("starts_paused"),
        default_args={
            "owner": spec["owner"],
            "retries": int(os.environ.get("DBT_ANCHOR_RETRIES", "2")),
            "retry_delay": dt.timedelta(minutes=5),
            "on_failure_callback": report_failure,
        },
    )
