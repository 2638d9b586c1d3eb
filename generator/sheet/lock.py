"""The sheet's rows as they were when the files were generated, so that `sync` can tell what was edited since."""

import json
from collections.abc import Iterator

from generator.faults import Refusal
from generator.sheet.cells import Cell, as_text
from generator.sheet.rows import Record, Records
from generator.sheet.schema import TABS, Place, columns

LOCK_NAME = "sheet.lock"


def lock_text(records: Records) -> str:
    """A line of JSON for each row, so that a review shows which changed."""
    rows = ([tab, _cells(record)] for tab in TABS for record in records[tab])
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def locked_records(text: str) -> Records:
    records: Records = {tab: [] for tab in TABS}
    try:
        for number, line in enumerate(text.split("\n"), 1):
            if line and not line.startswith("#"):
                tab, cells = json.loads(line)
                known = {name: cell for name, cell in cells.items() if name in columns(tab)}
                records[tab].append(Record(Place(LOCK_NAME, number, {}), known))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refusal(f"{LOCK_NAME} is damaged. Restore it from version control, or run the generator.") from None
    return records


def edits(before: list[Record], after: list[Record]) -> Iterator[str]:
    """Where one tab was edited. Moving a row is no edit."""
    old = {_identity(record): record for record in before}
    new = {_identity(record): record for record in after}
    gone = [_cells(record) for identity, record in old.items() if identity not in new]
    for record in (record for identity, record in new.items() if identity not in old):
        cells = _cells(record)
        closest = max(gone, key=lambda other: len(other.items() & cells.items()), default={})
        changed = [name for name in closest | cells if closest.get(name) != cells.get(name)]
        if closest.items() & cells.items():
            gone.remove(closest)
            yield from map(record.at.cell, changed)
        else:
            yield f"{record.at.cell(next(iter(cells)))} (a new row)"
    yield from (f"the removed row {', '.join(map(str, list(cells.values())[:2]))}" for cells in gone)


def edited_places(before: Records, after: Records) -> set[Place]:
    old = {(tab, _identity(record)) for tab in TABS for record in before[tab]}
    return {record.at for tab in TABS for record in after[tab] if (tab, _identity(record)) not in old}


def _identity(record: Record) -> frozenset[tuple[str, str | float]]:
    return frozenset(_cells(record).items())


def _cells(record: Record) -> dict[str, str | float]:
    def plain(cell: Cell) -> str | float:
        # As text, 1.234 could be thousands.
        return cell if isinstance(cell, float) and not cell.is_integer() else as_text(cell)

    return {name: plain(cell) for name, cell in record.cells.items()}
