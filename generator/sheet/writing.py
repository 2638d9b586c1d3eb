"""Adds rows to a sheet and leaves the rest as it is, or else gives them to be pasted."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

from generator.faults import Refusal
from generator.sheet.cells import Grid, as_text, heading, letter
from generator.sheet.csv_text import inert
from generator.sheet.editing import Edit, changed_files, edit
from generator.sheet.readers import read
from generator.sheet.rows import find_header
from generator.sheet.schema import columns

Drafts = dict[str, list[dict[str, str]]]


class RowsToPaste(Refusal):
    """The sheet was left alone. The message holds the rows, and says where they go."""


@dataclass(frozen=True)
class Addition:
    """What one tab gains. Rows and columns are counted from 0."""

    tab: str
    grid: Grid | None
    top: int  # the header's row
    header: list[str]
    new_columns: list[str]
    rows: list[list[str]]

    @property
    def title(self) -> str:
        return self.grid.title if self.grid else self.tab

    @property
    def first_row(self) -> int:
        old_rows = self.grid.rows if self.grid else []
        return max((number for number, row in enumerate(old_rows) if any(map(as_text, row))), default=0) + 1

    def cells(self) -> dict[tuple[int, int], str]:
        headings = {(self.top, column): name for column, name in enumerate(self.new_columns, len(self.header))}
        rows = enumerate(self.rows, self.first_row)
        return headings | {(number, column): text for number, row in rows for column, text in enumerate(row) if text}


def with_rows(location: str, drafts: Drafts) -> dict[Path, bytes]:
    """The new content of each file that the drafted rows change."""
    from generator.sheet.xlsx_edits import CannotKeep, with_cells  # slow to import

    path, book = Path(location), read(location)
    if book.is_folder:
        filled = [(tab, {name: row[name] for name in row if row[name]}) for tab in drafts for row in drafts[tab]]
        return changed_files(book, edit(book, [Edit(tab, None, None, cells) for tab, cells in filled]))
    additions = [_addition(tab, book.grid(tab), rows) for tab, rows in drafts.items() if rows]
    if not path.is_file() or path.suffix.lower() != ".xlsx":
        raise _to_paste(location, "rows are written only to CSV files and .xlsx workbooks", additions)
    try:
        new_tabs = [addition.title for addition in additions if not addition.grid]
        return {path: with_cells(path, new_tabs, {addition.title: addition.cells() for addition in additions})}
    except CannotKeep as reason:
        raise _to_paste(location, str(reason), additions) from None


def _addition(tab: str, grid: Grid | None, drafts: list[dict[str, str]]) -> Addition:
    top = find_header(tab, grid) if grid else None
    header, added = [], list(columns(tab))
    if grid and top is not None:
        header = [heading(cell) for cell in grid.rows[top]]
        header += [""] * (max(map(len, grid.rows)) - len(header))
        added = [name for name in added if name not in header and any(row.get(name) for row in drafts)]
    rows = [[row.get(name, "") for name in [*header, *added]] for row in drafts]
    return Addition(tab, grid, top or 0, header, added, rows)


def _to_paste(location: str, reason: str, additions: list[Addition]) -> RowsToPaste:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    text.write(f"{location} was left as it is, because {reason}. Paste these rows into it.\n")
    for addition in additions:
        if addition.new_columns:
            tab = f"In the tab {addition.title}" if addition.grid else f"In a new tab {addition.title}"
            text.write(f"\n{tab}, at {letter(len(addition.header))}{addition.top + 1}:\n")
            writer.writerow(addition.new_columns)
        text.write(f"\nIn the tab {addition.title}, at A{addition.first_row + 1}:\n")
        writer.writerows(map(inert, row) for row in addition.rows)
    return RowsToPaste(text.getvalue().removesuffix("\n"))
