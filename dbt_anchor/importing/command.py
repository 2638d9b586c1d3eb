"""Adds a model to the sheet: all of it, or nothing."""

from pathlib import Path

from dbt_anchor.importing.reading import read_model
from dbt_anchor.importing.rows import Rows
from dbt_anchor.importing.translation import Translation
from generator.faults import Faults, Refusal
from generator.files.writer import compare, write_all
from generator.generate import checked_warehouse, render
from generator.project import Project
from generator.sheet.cells import letter
from generator.sheet.rows import Record, Records, read_records
from generator.sheet.schema import Place, columns
from generator.sheet.writing import Drafts, RowsToPaste, with_rows


def import_model(path: Path, source: str, project: Project, location: str) -> str:
    """Returns what to tell the user."""
    model, faults = read_model(path), Faults()
    records = read_records(location, faults)
    rows = Rows(checked_warehouse(records, project, faults), project, source)
    Translation(rows).add(model)
    notes = list(dict.fromkeys([*model.notes, *rows.notes]))
    counts = [f"{len(added)} to {tab}" for tab, added in rows.drafts.items() if added]
    if not counts:
        return "\n".join([*notes, "There is nothing to add."])

    _check(path, records, rows.drafts, project)
    if rows.tables:
        notes += ["", f"A model names no source, so the new rows expect these tables and columns in {source}:"]
        notes += [f"  {table}: {', '.join(names)}" for table, names in rows.tables.items()] + [""]
    try:
        files = with_rows(location, rows.drafts)
    except RowsToPaste as to_paste:
        raise RowsToPaste("\n".join([*notes, str(to_paste)])) from None
    write_all({file.resolve(): content for file, content in files.items()})
    advice = "Where yours differ, fill in `table`, `key` and `value`. Then run `dbt-anchor`."
    return "\n".join([*notes, f"Added rows: {', '.join(counts)}. {advice}"])


def _check(path: Path, records: Records, drafts: Drafts, project: Project) -> None:
    """Renders the sheet with the new rows, in memory, whatever its format is."""
    extended = {tab: list(found) for tab, found in records.items()}
    for tab, added in drafts.items():
        letters = {name: letter(index) for index, name in enumerate(columns(tab))}
        last = max((record.at.number for record in records[tab]), default=1)
        for number, row in enumerate(added, last + 1):
            extended[tab].append(Record(Place(tab, number, letters), {name: row[name] for name in row if row[name]}))
    faults = Faults()
    compare(render(extended, project, faults)[1], project, faults)
    if faults.found:
        cells = {(tab, record.at.number): record.cells for tab in extended for record in extended[tab]}
        lines = [f"{path} would give the sheet these faults, so nothing was written:"]
        for fault in faults.found:
            start = list(cells.get((fault.tab or "", fault.row or 0), {}).values())[:2]
            lines.append(f"{fault} (The row starts {', '.join(map(str, start))}.)" if start else str(fault))
        raise Refusal("\n".join(lines))
