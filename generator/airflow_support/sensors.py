"""Waiting for a DAG that has another schedule."""

import datetime as dt
from typing import Any

from .windows import SECOND, last_tick, start_of

FAR_FUTURE = dt.datetime(9000, 1, 1, tzinfo=dt.UTC)


def has_run(upstream: dict[str, str], zone: str, moment: dt.datetime) -> bool:
    """Whether the other DAG has done all that was due by `moment`. Only one of ours has a known `cron`."""
    cron, first_day = upstream.get("cron"), upstream.get("start_date")
    due = last_tick(cron, zone, moment) if cron else moment
    if cron and first_day and last_tick(cron, zone, due - SECOND) < start_of(first_day, zone):
        return True  # its first interval has not ended yet
    success = _latest_run(upstream["dag_id"], FAR_FUTURE, "success")
    if success and (success.data_interval_end or success.logical_date) >= due:
        return True
    latest = None if cron else _latest_run(upstream["dag_id"], moment + SECOND, None)
    return bool(latest and latest.state == "success")


def _latest_run(dag_id: str, before: dt.datetime, state: str | None) -> Any:
    """The task SDK's public methods find another DAG's run only by its exact date or id."""
    from airflow.sdk.execution_time import task_runner
    from airflow.sdk.execution_time.comms import GetPreviousDagRun

    return task_runner.SUPERVISOR_COMMS.send(GetPreviousDagRun(dag_id=dag_id, logical_date=before, state=state)).dag_run
