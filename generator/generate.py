"""From the sheet to the project's files."""

from generator.faults import Faults, Refusal
from generator.files.project_files import Files, project_files
from generator.files.writer import Changes, apply, compare
from generator.model.warehouse import Warehouse, build_warehouse
from generator.project import SHEET_LOCK, Project, stamp
from generator.sheet.lock import lock_text, locked_records
from generator.sheet.rows import Records, parse_sheet, read_records


def read_warehouse(project: Project, sheet: str | None) -> Warehouse:
    faults = Faults()
    return checked_warehouse(read_records(sheet or project.sheet, faults), project, faults)


def checked_warehouse(records: Records, project: Project, faults: Faults | None = None) -> Warehouse:
    faults = faults or Faults()
    warehouse = _warehouse(records, project, faults)
    faults.raise_if_any()
    return warehouse


def read_lock(project: Project) -> Records:
    if SHEET_LOCK not in project.generated:
        raise Refusal(f"{project.root / SHEET_LOCK} is missing. Run the generator, and deploy its files.")
    return locked_records(project.generated[SHEET_LOCK])


def render(records: Records, project: Project, faults: Faults) -> tuple[Warehouse, Files]:
    warehouse = _warehouse(records, project, faults)
    files = project_files(warehouse, project, faults)
    if project.sync_cron:
        files[SHEET_LOCK] = f"# {stamp(SHEET_LOCK)} Do not edit.\n{lock_text(records)}"
    return warehouse, files


def _warehouse(records: Records, project: Project, faults: Faults) -> Warehouse:
    return build_warehouse(parse_sheet(records, faults), project, faults)


def generate(project: Project, sheet: str | None, check: bool = False) -> Changes:
    faults = Faults()
    _, files = render(read_records(sheet or project.sheet, faults), project, faults)
    changes = compare(files, project, faults)
    faults.raise_if_any()
    if not check:
        apply(changes, files, project)
    return changes
