"""A tab as a grid of cells, whatever it was read from."""

import datetime as dt
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from generator.faults import Refusal


class FormulaError(str):
    """What a cell shows when the workbook says that its formula failed."""


Cell = str | int | float | bool | dt.date | dt.time | dt.timedelta | None
Merge = tuple[int, int, int]  # the first row, the last row and the column, counted from 0

LISTS_TAB = "_lists"  # hidden in a new workbook, where it fills the drop-downs
UNCALCULATED = "#UNCALCULATED!"
MOST_BYTES = 20_000_000
MOST_UNPACKED_BYTES = 100_000_000
MOST_ROWS = 50_000
MOST_COLUMNS = 500
MOST_CHARACTERS = 50_000  # in a cell, as in Google Sheets


@dataclass(frozen=True)
class Grid:
    title: str
    rows: list[list[Cell]]
    path: Path | None = None
    delimiter: str | None = None  # set for a CSV file
    text: str = ""  # all of a CSV file, as it is written


@dataclass(frozen=True)
class Book:
    """A sheet as it was read: every tab by its title. Those that are the team's own notes are None."""

    location: str
    grids: dict[str, Grid | None]
    is_folder: bool

    @property
    def tabs(self) -> dict[str, Grid]:
        """Of two with one name, which is a fault, the first."""
        return {tab_of(title): grid for title, grid in reversed(self.grids.items()) if grid}

    def grid(self, tab: str) -> Grid | None:
        return self.tabs.get(tab)


def as_text(cell: Cell) -> str:
    if isinstance(cell, str):
        if cell.isascii() and "\r" not in cell:
            return cell.strip()
        lines = unicodedata.normalize("NFC", cell).replace("\r\n", "\n").replace("\r", "\n")
        return re.sub(r"^[\s\u200b\ufeff]+|(?<![\s\u200b\ufeff])[\s\u200b\ufeff]+$", "", lines)
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00")


def heading(cell: Cell) -> str:
    """A tab's or column's name, without the letter case, spaces and marks that people add."""
    return re.sub(r"[\s_-]+", "_", as_text(cell).lower().strip("*: "))


def tab_of(title: str) -> str:
    """Google Sheets exports `Warehouse - anchors.csv`, and a browser adds ` (1)` to a second download."""
    file_name = re.fullmatch(r"(?:.* - )?(.*?)(?: \(\d+\))?\.csv", title, re.IGNORECASE)
    return heading(file_name[1] if file_name else title)


def filled_down(rows: list[list[Cell]], merges: list[Merge]) -> list[list[Cell]]:
    """A cell merged from a first row to a last, in a column, counts for each of those rows."""
    for first, last, column in merges:
        for row in rows[first + 1 : last + 1] if first < len(rows) and column < len(rows[first]) else []:
            row += [None] * (column + 1 - len(row))
            row[column] = rows[first][column]
    return rows


def letter(index: int) -> str:
    """The spreadsheet's name for a column, counted from 0."""
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def refuse_past(limit: int, size: int, place: object, unit: str) -> None:
    if size > limit:
        raise Refusal(
            f"{place}: has more than {limit:,} {unit}, which is the limit. Remove what the sheet doesn't need."
        )
