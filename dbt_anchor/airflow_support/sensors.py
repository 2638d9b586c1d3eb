"""Waiting for a DAG that has another schedule."""

import datetime as dt
import re
from typing import Any

from .windows import SECOND, last_tick, start_of

# Airflow lets a task list another DAG's runs only by id. An id holds the run's type and the time when it became due.
RUN_ID = re.compile(r"([a-z_]+)__(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{6})?[+-]\d\d:\d\d)(?:_\w+)?")
IDS_IN_A_REQUEST = 40


def has_run(task: Any, upstream: dict[str, str], zone: str, moment: dt.datetime) -> bool:
    """Whether the other DAG has done all that was due by `moment`. Only one of ours has a known `cron`."""
    dag_id, cron, first_day = upstream["dag_id"], upstream.get("cron"), upstream.get("start_date")
    # A KPI's manual run may be for any old interval, whenever it was started.
    runs = _run_times(task, dag_id, ("scheduled", "backfill") if first_day else ())
    if cron:
        due = last_tick(cron, zone, moment)
    else:
        due = max((time for time in runs.values() if time <= moment), default=moment)
    if cron and first_day:
        start = last_tick(cron, zone, due - SECOND)
        if start < start_of(first_day, zone):
            return True  # its first interval has not ended yet
        # By its logical date, as early releases of Airflow 3 name a run for the start of its interval.
        if task.get_dr_count(dag_id=dag_id, logical_dates=[start], states=["success"]):
            return True
    enough = sorted(run_id for run_id, time in runs.items() if time >= due)
    batches = (enough[start : start + IDS_IN_A_REQUEST] for start in range(0, len(enough), IDS_IN_A_REQUEST))
    return any(task.get_dr_count(dag_id=dag_id, run_ids=batch, states=["success"]) for batch in batches)


def _run_times(task: Any, dag_id: str, only_types: tuple[str, ...]) -> dict[str, dt.datetime]:
    ids = filter(None, map(RUN_ID.fullmatch, task.get_task_states(dag_id=dag_id)))
    return {found[0]: dt.datetime.fromisoformat(found[2]) for found in ids if not only_types or found[1] in only_types}
