"""What scheduled commands go by."""

import datetime as dt

from dbt_anchor.airflow_support.due import is_due
from dbt_anchor.airflow_support.places import files_in_force
from generator.generate import checked_warehouse, read_lock, read_warehouse
from generator.model.warehouse import Warehouse
from generator.project import Project

# An empty --select would mean every model.
NOTHING = "tag:nothing_is_due"


def running_warehouse(project: Project, sheet: str | None) -> Warehouse:
    """With sync that is the files in force, so that no bad edit stops a scheduled command."""
    if sheet or not project.sync_cron:
        return read_warehouse(project, sheet)
    in_force = Project(files_in_force(project.root))
    return checked_warehouse(read_lock(in_force), in_force)


def due_selection(warehouse: Warehouse, day: dt.date) -> str:
    due = [mart.name for mart in warehouse.marts if is_due(mart.row.week_day, mart.row.month_day, day)]
    return " ".join(due) or NOTHING
