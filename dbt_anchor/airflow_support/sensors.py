"""Waiting for a DAG that has another schedule."""

import datetime as dt
import re
from pathlib import Path
from typing import Any

from .windows import SECOND, last_tick, start_of

# Airflow lets a task list another DAG's runs only by id. An id holds the run's type and the time when it became due.
RUN_ID = re.compile(r"([a-z_]+)__(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{6})?[+-]\d\d:\d\d)(?:_\w+)?")
IDS_IN_A_REQUEST = 40
OWN_TASKS = ["load", "refresh", "compute", "sync"]  # each of our DAGs has one of them


def has_run(task: Any, upstream: dict[str, str], zone: str, moment: dt.datetime, note: Path) -> bool:
    """Whether the other DAG has done all that was due by `moment`. Only one of ours has a known `cron`.

    Listing a DAG's runs fetches all of its past, and counting them doesn't. So `note` keeps the counts at which a
    listing last found nothing, and there is no other until they change.
    """
    dag_id, cron, first_day = upstream["dag_id"], upstream.get("cron"), upstream.get("start_date")
    if cron:
        logical_date = last_tick(cron, zone, moment)
        if first_day:
            logical_date = last_tick(cron, zone, logical_date - SECOND)
            if logical_date < start_of(first_day, zone):
                return True  # its first interval has not ended yet
        if task.get_dr_count(dag_id=dag_id, logical_dates=[logical_date], states=["success"]):
            return True
    runs, successes = task.get_dr_count(dag_id=dag_id), task.get_dr_count(dag_id=dag_id, states=["success"])
    counts = f"{upstream} by {moment}: {successes} of {runs}"
    if note.exists() and note.read_text(encoding="utf-8") == counts:
        return False
    if _has_later_run(task, upstream, zone, moment):
        note.unlink(missing_ok=True)
        return True
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(counts, encoding="utf-8")
    return False


def _has_later_run(task: Any, upstream: dict[str, str], zone: str, moment: dt.datetime) -> bool:
    runs = _run_times(task, upstream)
    if cron := upstream.get("cron"):
        due = last_tick(cron, zone, moment)
    else:
        due = max((time for time in runs.values() if time <= moment), default=moment)
    enough = sorted(run_id for run_id, time in runs.items() if time >= due)
    batches = (enough[start : start + IDS_IN_A_REQUEST] for start in range(0, len(enough), IDS_IN_A_REQUEST))
    return any(task.get_dr_count(dag_id=upstream["dag_id"], run_ids=batch, states=["success"]) for batch in batches)


def _run_times(task: Any, upstream: dict[str, str]) -> dict[str, dt.datetime]:
    states = task.get_task_states(dag_id=upstream["dag_id"], task_ids=OWN_TASKS if upstream.get("cron") else None)
    runs = [found for found in map(RUN_ID.fullmatch, states) if found]
    if upstream.get("start_date"):
        # A KPI's manual run may be for any old interval, whenever it was started.
        runs = [found for found in runs if found[1] in ("scheduled", "backfill")]
    return {found[0]: dt.datetime.fromisoformat(found[2]) for found in runs}
