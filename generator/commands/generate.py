"""From the sheet to the project's files."""

import datetime as dt

from generator.airflow_support.due import is_due
from generator.faults import Faults
from generator.files.project_files import project_files
from generator.files.writer import Changes, apply, compare
from generator.model.warehouse import Warehouse, build_warehouse
from generator.project import Project
from generator.sheet.rows import read_sheet

# An empty --select would mean every model.
NOTHING = "tag:nothing_is_due"


def read_warehouse(project: Project, sheet: str | None) -> Warehouse:
    faults = Faults()
    warehouse = build_warehouse(read_sheet(sheet or project.sheet, faults), project, faults)
    faults.raise_if_any()
    return warehouse


def generate(project: Project, sheet: str | None, check: bool = False) -> Changes:
    faults = Faults()
    warehouse = build_warehouse(read_sheet(sheet or project.sheet, faults), project, faults)
    files = project_files(warehouse, project, faults)
    changes = compare(files, project, faults)
    faults.raise_if_any()
    if not check:
        apply(changes, files, project)
    return changes


def due_selection(warehouse: Warehouse, day: dt.date) -> str:
    due = [mart.name for mart in warehouse.marts if is_due(mart.row.week_day, mart.row.month_day, day)]
    return " ".join(due) or NOTHING
