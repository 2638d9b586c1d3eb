"""Grids from a folder of CSV files, a workbook, or Google Sheets."""

import csv
import io
import re
from pathlib import Path

from generator.faults import Refusal
from generator.sheet import cells
from generator.sheet.cells import Book, Cell, Grid, heading, refuse_past, tab_of
from generator.sheet.google import read_google
from generator.sheet.schema import TABS, columns

DELIMITERS = ",;\t|"
GOOGLE_ADDRESS = re.compile(r"https://docs\.google\.com/spreadsheets/(?:u/\d+/)?d/([\w-]+).*")


def read(location: str) -> Book:
    return Book(location, _read_grids(location), is_folder="://" not in location and Path(location).is_dir())


def _read_grids(location: str) -> dict[str, Grid | None]:
    if found := GOOGLE_ADDRESS.fullmatch(location):
        return read_google(found[1])
    path = Path(location)
    if path.is_dir():
        return _read_folder(path)
    if not path.exists() or path.suffix.lower() not in (".xlsx", ".ods"):
        raise Refusal(
            f"{location}: {'is no sheet' if path.exists() else 'does not exist'}. Give a folder of CSV files, "
            "an .xlsx or .ods workbook, or a Google Sheets address. `init` makes a new sheet."
        )
    from generator.sheet.workbooks import read_workbook  # slow to import

    return read_workbook(path)


def _read_folder(folder: Path) -> dict[str, Grid | None]:
    paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".csv" and path.name[0] not in ".~"]
    tabs = {tab_of(path.name) for path in paths}
    for path in folder.glob("*.*"):
        tab = tab_of(f"{path.name.partition('.')[0]}.csv")
        if tab in TABS and tab not in tabs:
            raise Refusal(f"{path}: a tab in a folder must be a CSV file. Save it as {tab}.csv, or remove it.")
    return {path.name: _read_csv(path) if tab_of(path.name) in TABS else None for path in paths}


def _read_csv(path: Path) -> Grid:
    refuse_past(cells.MOST_BYTES, path.stat().st_size, path, "bytes")
    try:
        text = path.read_bytes().decode("utf-8")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refusal(f'{path}: is not UTF-8. Save it again as "CSV UTF-8".')
    return csv_grid(path, text)


def csv_grid(path: Path, content: str) -> Grid:
    text = io.StringIO(content.removeprefix("\ufeff"), newline=None).read()
    known = columns(tab_of(path.name))
    top = text.split("\n", 50)[:50]

    def headings_found(delimiter: str) -> int:
        return max(sum(heading(cell.strip(' "')) in known for cell in line.split(delimiter)) for line in top)

    delimiter = max(DELIMITERS, key=headings_found)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[list[Cell]] = []
    try:
        for row in reader:
            rows.append(list(row))
            refuse_past(cells.MOST_ROWS, len(rows), path, "rows")
    except csv.Error as error:
        raise Refusal(
            f"{path}: row {len(rows) + 1} is not valid CSV ({error}). Put a cell that has a quote or a "
            'separator wholly in quotes, and double each " inside it.'
        ) from None
    return Grid(path.name, rows, path, delimiter, content)
