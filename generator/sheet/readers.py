"""Grids from a folder of CSV files, a workbook, or Google Sheets."""

import csv
import datetime as dt
import io
import os
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from generator.faults import Refusal
from generator.sheet import cells
from generator.sheet.cells import Cell, Grid, heading, refuse_past
from generator.sheet.schema import TABS, columns

DELIMITERS = ",;\t|"
UNCALCULATED = "#UNCALCULATED!"
GOOGLE_ADDRESS = re.compile(r"https://docs\.google\.com/spreadsheets/(?:u/\d+/)?d/([\w-]+).*")


def read_grids(location: str) -> dict[str, Grid | None]:
    """Every tab by its title. Those that are the team's own notes are not read."""
    if found := GOOGLE_ADDRESS.fullmatch(location):
        return _read_google(found[1])
    path = Path(location)
    if path.is_dir():
        return _read_folder(path)
    readers: dict[str, Callable[[Path], dict[str, Grid | None]]] = {".xlsx": _read_xlsx, ".ods": _read_ods}
    if not path.exists() or path.suffix.lower() not in readers:
        raise Refusal(
            f"{location}: {'is no sheet' if path.exists() else 'does not exist'}. Give a folder of CSV files, "
            "an .xlsx or .ods workbook, or a Google Sheets address. `init` makes a new sheet."
        )
    refuse_past(cells.MOST_BYTES, path.stat().st_size, path, "bytes")
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        refuse_past(cells.MOST_UNPACKED_BYTES, unpacked, path, "bytes when unpacked")
        return readers[path.suffix.lower()](path)
    except Refusal:
        raise
    except Exception as error:  # the libraries have no common class for a damaged file
        raise Refusal(f"{path}: can't be read as a workbook ({error}). Save it again, with no password.") from error


def tab_of(title: str) -> str:
    """Google Sheets exports `Warehouse - anchors.csv`, and a browser adds ` (1)` to a second download."""
    file_name = re.fullmatch(r"(?:.* - )?(.*?)(?: \(\d+\))?\.csv", title, re.IGNORECASE)
    return heading(file_name[1] if file_name else title)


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
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refusal(f'{path}: is not UTF-8. Save it again as "CSV UTF-8".')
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
    return Grid(path.name, rows, path, delimiter)


def _read_xlsx(path: Path) -> dict[str, Grid | None]:
    import openpyxl

    book = openpyxl.load_workbook(path)
    results: Any = None
    grids: dict[str, Grid | None] = dict.fromkeys(book.sheetnames)
    for tab in (tab for tab in book.worksheets if tab_of(tab.title) in TABS):
        # Unlike iter_rows, this makes no cell for the blank stretch before a stray formatted one.
        filled = {at: cell for at, cell in tab._cells.items() if cell.value is not None}
        found: dict[tuple[int, int], Cell] = {at: cell.value for at, cell in filled.items()}
        for at in (at for at, cell in filled.items() if cell.data_type == "f"):
            results = results or openpyxl.load_workbook(path, data_only=True)
            result = results[tab.title].cell(*at)
            found[at] = UNCALCULATED if result.value is None and result.data_type == "n" else result.value
        merges = [(area.min_row - 1, area.max_row - 1, area.min_col - 1) for area in tab.merged_cells.ranges]
        grids[tab.title] = Grid(tab.title, _filled_down(_dense(found, f"{path}, tab {tab.title}"), merges), path)
    return grids


def _filled_down(rows: list[list[Cell]], merges: list[tuple[int, int, int]]) -> list[list[Cell]]:
    """A cell merged from a first row to a last, in a column, counts for each of those rows."""
    for first, last, column in merges:
        for row in rows[first + 1 : last + 1] if first < len(rows) and column < len(rows[first]) else []:
            row += [None] * (column + 1 - len(row))
            row[column] = rows[first][column]
    return rows


def _dense(found: dict[tuple[int, int], Cell], place: str) -> list[list[Cell]]:
    height = max((row for row, _ in found), default=0)
    refuse_past(cells.MOST_ROWS, height, place, "rows")
    refuse_past(cells.MOST_COLUMNS, max((column for _, column in found), default=0), place, "columns")
    rows: list[list[Cell]] = [[] for _ in range(height)]
    for (row, column), cell in sorted(found.items()):
        rows[row - 1] += [*[None] * (column - 1 - len(rows[row - 1])), cell]
    return rows


def _read_ods(path: Path) -> dict[str, Grid | None]:
    from python_calamine import CalamineWorkbook

    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml").decode()
    book = CalamineWorkbook.from_path(path)
    grids: dict[str, Grid | None] = dict.fromkeys(book.sheet_names)
    for title in (title for title in book.sheet_names if tab_of(title) in TABS):
        tab = book.get_sheet_by_name(title, load_merged_cells=False)
        refuse_past(cells.MOST_ROWS, tab.total_height, f"{path}, tab {title}", "rows")
        rows: list[list[Cell]] = [list(row) for row in tab.to_python(skip_empty_area=False)]
        grids[title] = Grid(title, _filled_down(rows, _ods_merges(content, title)), path)
    return grids


def _ods_merges(content: str, title: str) -> list[tuple[int, int, int]]:
    """The library reports no merges, and gives a formula's error as a blank cell."""

    def count(tag: str, what: str) -> int:
        found = re.search(rf'number-{what}="(\d+)"', tag)
        return int(found[1]) if found else 1

    table = next(
        part for part in content.split("<table:table ")[1:] if f'table:name="{title}"' in part.partition(">")[0]
    )
    merges, row = [], 0
    for row_text in re.split(r"<table:table-row\b", table)[1:]:
        column = 0
        for tag, shown in re.findall(r"<table:(?:covered-)?table-cell\b([^>]*)>(?:\s*<text:p>([^<]*))?", row_text):
            if 'value-type="error"' in tag:
                place = f"{tab_of(title)}!{cells.letter(column)}{row + 1}"
                raise Refusal(
                    f"{place}: this cell shows the formula error {shown}. Mend the formula, or type its value."
                )
            merges.append((row, row + count(tag, "rows-spanned") - 1, column))
            column += count(tag, "columns-repeated")
        row += count(row_text.partition(">")[0], "rows-repeated")
    return merges


def _read_google(key: str) -> dict[str, Grid | None]:
    try:
        import gspread
    except ImportError:
        raise Refusal("Reading Google Sheets needs the extra `sheets`: install dbt-anchor[sheets].") from None
    key_file = os.environ.get("DBT_ANCHOR_GOOGLE_KEY")
    if not key_file:
        raise Refusal(
            "Set DBT_ANCHOR_GOOGLE_KEY to a service account's key file, and share the sheet with that account."
        )
    try:
        client = gspread.service_account(key_file, scopes=["https://www.googleapis.com/auth/spreadsheets.readonly"])
        client.set_timeout(60)
        book = client.open_by_key(key)
        merges = {tab["properties"]["title"]: tab.get("merges", []) for tab in book.fetch_sheet_metadata()["sheets"]}
        grids: dict[str, Grid | None] = dict.fromkeys(merges)
        titles = [title for title in grids if tab_of(title) in TABS]
        ranges = [gspread.utils.absolute_range_name(title) for title in titles]
        shown = book.values_batch_get(ranges)["valueRanges"] if titles else []
        stored = (
            book.values_batch_get(ranges, {"valueRenderOption": "UNFORMATTED_VALUE"})["valueRanges"] if titles else []
        )
    except Exception as error:  # from the file, the sign-in, the network or the API
        raise Refusal(
            f"The Google sheet can't be read ({error!r}). Check the address, the key file, "
            "and that the sheet is shared with the service account."
        ) from error
    for title, texts, values in zip(titles, shown, stored, strict=True):
        areas = [(m.get("startRowIndex", 0), m["endRowIndex"] - 1, m.get("startColumnIndex", 0)) for m in merges[title]]
        pairs = zip(texts.get("values", []), values.get("values", []), strict=False)
        grids[title] = Grid(title, _filled_down([list(map(_google_cell, *pair)) for pair in pairs], areas))
        refuse_past(cells.MOST_ROWS, len(texts.get("values", [])), title, "rows")
    return grids


def _google_cell(shown: str, stored: Cell) -> Cell:
    """A date is stored as a count of days, and shown in the sheet's locale, so it takes both to know one."""
    if type(stored) is int and stored > 366 and not re.fullmatch(r"[\d\s,]+(\.0+)?", shown):
        return dt.date(1899, 12, 30) + dt.timedelta(days=stored)
    return stored
