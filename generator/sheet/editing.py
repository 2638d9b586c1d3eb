"""Edits of a sheet's cells and rows. They change nothing else in its files, and never overwrite another's edit."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from generator.faults import Refusal
from generator.sheet.cells import Book, Grid, as_text, heading
from generator.sheet.csv_text import CsvText, inert
from generator.sheet.readers import csv_grid
from generator.sheet.rows import find_header, text_rows
from generator.sheet.schema import columns

Cells = dict[str, str]  # a row's filled cells, by column
# The cells that say which thing a row is about, where those are not its required ones.
NAMING = {
    "sources": ["source", "table", "feed"],
    "anchors": ["name"],
    "attributes": ["anchor", "name", "feed"],
    "ties": ["anchor1", "anchor2", "role2", "feed"],
    "knots": ["name", "value"],
    "mappings": ["mart", "column"],
    "tables": ["table", "option", "option_name"],
    "fields": ["table", "field"],
    "kpis": ["metric_name_en"],
}


@dataclass(frozen=True)
class Edit:
    """A row as its editor saw it, and as it should be. A new row has no `before`, and a removed one no `after`."""

    tab: str
    number: int | None  # where it was, which only tells equal rows apart
    before: Cells | None
    after: Cells | None

    @property
    def columns(self) -> list[str]:
        if self.before == self.after:
            return []
        before, after = self.before or {}, self.after or {}
        return [name for name in before | after if before.get(name) != after.get(name)]


class Conflict(Refusal):
    def __init__(self, edits: list[Edit]) -> None:
        self.edits = edits
        places = ", ".join(f"{edit.tab}!{edit.number}:{edit.number}" for edit in edits)
        super().__init__(f"{places}: changed by someone else since it was read. Read the sheet, and edit it again.")


def edit(book: Book, edits: Iterable[Edit]) -> Book:
    """The sheet with these edits, in memory. New rows go last."""
    if not book.is_folder:
        raise Refusal(f"{book.location}: only a folder of CSV files can be edited. Save the sheet as one.")
    by_tab: dict[str, list[Edit]] = {}
    for item in edits:
        by_tab.setdefault(item.tab, []).append(item)
    numbers = {tab: find_rows(text_rows(tab, book.grid(tab)), items) for tab, items in by_tab.items()}
    placed = {tab: list(zip(items, numbers[tab], strict=True)) for tab, items in by_tab.items()}
    if lost := [item for pairs in placed.values() for item, number in pairs if item.before and not number]:
        raise Conflict(lost)
    edited = [_edited_grid(book, tab, pairs) for tab, pairs in placed.items()]
    return replace(book, grids=book.grids | {grid.title: grid for grid in edited})


def changed_files(before: Book, after: Book) -> dict[Path, bytes]:
    grids = [grid for title, grid in after.grids.items() if grid and grid != before.grids.get(title)]
    return {grid.path.resolve(): grid.text.encode() for grid in grids if grid.path}


def csv_files(book: Book, folder: Path) -> dict[Path, bytes]:
    """Any sheet's tabs as a folder of CSV files, with their titles and their columns of notes."""
    files = {}
    for tab, grid in book.tabs.items():
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([inert(as_text(cell)) for cell in row] for row in grid.rows)
        files[folder / f"{tab}.csv"] = text.getvalue().encode()
    return files


def find_rows(rows: dict[int, Cells], edits: list[Edit]) -> list[int | None]:
    """Where each edit's row is now: None if it is new, or if another has changed what the edit would."""
    found: list[int | None] = [None] * len(edits)
    free = dict(rows)
    for search in (_in_place, _moved, _changed_elsewhere):
        for index, item in enumerate(edits):
            if item.before and not found[index] and (number := search(item, free)):
                found[index] = number
                del free[number]
    return found


def naming_columns(tab: str) -> list[str]:
    return NAMING.get(tab) or [name for name, column in columns(tab).items() if column.is_required]


def _in_place(item: Edit, rows: dict[int, Cells]) -> int | None:
    return item.number if rows.get(item.number or 0) == item.before else None


def _moved(item: Edit, rows: dict[int, Cells]) -> int | None:
    return next((number for number, cells in rows.items() if cells == item.before), None)


def _changed_elsewhere(item: Edit, rows: dict[int, Cells]) -> int | None:
    """The one row that is still the same thing, and in which only other cells have changed."""
    if item.before is None or item.after is None:
        return None
    same = {name: item.before.get(name) for name in [*naming_columns(item.tab), *item.columns]}
    alike = [number for number, cells in rows.items() if all(cells.get(name) == same[name] for name in same)]
    return alike[0] if len(alike) == 1 else None


def _edited_grid(book: Book, tab: str, edits: list[tuple[Edit, int | None]]) -> Grid:
    grid = book.grid(tab) or csv_grid(Path(book.location, f"{tab}.csv"), "")
    assert grid.path
    text, top = CsvText(grid.text, grid.delimiter or ","), find_header(tab, grid)
    if top is None:
        top, header = text.append(), list(columns(tab))
        text.set(top, dict(enumerate(header)))
    else:
        header = [heading(cell) for cell in grid.rows[top]]
    filled = {name for item, _ in edits for name in item.columns if name in (item.after or {})}
    if strange := filled - columns(tab).keys():
        raise Refusal(f"The tab {tab} has no column {', '.join(sorted(strange))}.")
    if missing := [name for name in columns(tab) if name in filled and name not in header]:
        header += [""] * (max(map(len, grid.rows)) - len(header))
        text.set(top, dict(enumerate(missing, len(header))))
        header += missing
    for item, number in edits:
        if item.after is None and number:
            text.remove(number - 1)
        elif item.after is not None:
            cells = {header.index(name): item.after.get(name, "") for name in item.columns if name in header}
            text.set(number - 1 if number else text.append(len(header)), cells)
    return csv_grid(grid.path, str(text))
