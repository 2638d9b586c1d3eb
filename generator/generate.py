"""From the sheet to the project's files."""

from collections.abc import Iterable
from dataclasses import replace

from generator.faults import Fault, Faults, Refusal
from generator.files.project_files import Files, project_files
from generator.files.writer import Changes, apply, compare, write_all
from generator.model.warehouse import Warehouse, build_warehouse
from generator.project import SHEET_LOCK, Project, stamp
from generator.sheet.cells import Book
from generator.sheet.editing import Edit, changed_files, edit
from generator.sheet.lock import lock_text, locked_records
from generator.sheet.readers import read
from generator.sheet.rows import Records, parse_sheet, read_records, records_of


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


def validate(book: Book, project: Project) -> list[Fault]:
    """Every fault that would stop the generator. Some show only in rendering, so this renders, and writes nothing."""
    faults = Faults()
    try:
        _rendered(book, project, faults)
    except Refusal as refusal:  # of one of the project's own files
        faults.add("", str(refusal))
    return faults.found


def generate(project: Project, sheet: str | None, check: bool = False, edits: Iterable[Edit] = ()) -> Changes:
    """With `edits`, the sheet's files are written together with the generated ones, or none is."""
    faults, book, edits = Faults(), read(sheet or project.sheet), list(edits)
    edited = edit(book, edits) if edits else book
    files, changes = _rendered(edited, project, faults)
    faults.raise_if_any()
    if check:
        return changes
    if edits and read(book.location) != book:
        raise Refusal(f"{book.location} was changed while it was being saved. Nothing was written. Save again.")
    generated = {project.root / path: files[path].encode() for path in [*changes.added, *changes.changed]}
    write_all(changed_files(book, edited) | generated)
    apply(replace(changes, added=[], changed=[]), files, project)
    return changes


def _rendered(book: Book, project: Project, faults: Faults) -> tuple[Files, Changes]:
    _, files = render(records_of(book, faults), project, faults)
    return files, compare(files, project, faults)
