"""Writes a new sheet, and adds rows to one, leaving the rest as it is."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from generator.faults import Faults, Refusal
from generator.sheet.cells import Grid, as_text, heading, letter
from generator.sheet.rows import find_header, find_tabs
from generator.sheet.schema import TABS, columns

Drafts = dict[str, list[dict[str, str]]]
TEMPLATE_ROWS = 5000


def empty_csvs() -> dict[str, str]:
    return {f"{tab}.csv": ",".join(columns(tab)) + "\n" for tab in TABS}


def empty_workbook() -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for tab in TABS:
        _add_tab(book, tab)
    return _saved(book)


def with_rows(location: str, drafts: Drafts) -> dict[Path, bytes]:
    """The new content of each file that the drafted rows change."""
    path = Path(location)
    grids = find_tabs(location, Faults())
    if path.is_dir():
        return dict(_extended_csv(path, tab, grids.get(tab), rows) for tab, rows in drafts.items() if rows)
    if path.suffix.lower() != ".xlsx":
        raise Refusal(f"{location}: rows can be added only to CSV files or an .xlsx workbook. Save a copy as one.")
    import openpyxl

    book = openpyxl.load_workbook(path, rich_text=True)
    for tab, rows in drafts.items():
        grid = grids.get(tab)
        sheet = book[grid.title] if grid else _add_tab(book, tab)
        top, header, added = _header(tab, grid, rows)
        for index, name in enumerate(added, len(header) + 1):
            _put(sheet, top + 1, index, name)
        for number, row in enumerate(rows, max(len(grid.rows) if grid else 0, top + 1) + 1):
            for name in filter(row.get, row):
                _put(sheet, number, [*header, *added].index(name) + 1, row[name])
    return {path: _saved(book)}


def _header(tab: str, grid: Grid | None, rows: list[dict[str, str]]) -> tuple[int, list[str], list[str]]:
    """The header's row, its names, and those that the new rows need after them."""
    top = find_header(tab, grid) if grid else None
    if grid is None or top is None:
        return 0, [], list(columns(tab))
    header = [heading(cell) for cell in grid.rows[top]]
    header += [""] * (max(map(len, grid.rows)) - len(header))
    return top, header, [name for name in columns(tab) if name not in header and any(row.get(name) for row in rows)]


def _extended_csv(folder: Path, tab: str, grid: Grid | None, rows: list[dict[str, str]]) -> tuple[Path, bytes]:
    path = grid.path if grid and grid.path else folder / f"{tab}.csv"
    delimiter = (grid and grid.delimiter) or ","
    top, header, added = _header(tab, grid, rows)
    text = path.read_bytes().decode("utf-8") if header else ""
    ending = "\r\n" if "\r\n" in text else "\n"
    lines = io.StringIO(text, newline="").readlines() or [""]
    if added:
        reader = csv.reader(lines, delimiter=delimiter)
        named = [next(reader) for _ in range(top + 1)][-1]
        gap = [""] * (len(header) - len(named) + bool(header))
        line = lines[reader.line_num - 1]
        lines[reader.line_num - 1] = line.rstrip("\r\n") + delimiter.join([*gap, *added]) + ending
    output = io.StringIO(newline="")
    output.write("".join(lines) + ("" if lines[-1].endswith(("\n", "\r")) else ending))
    writer = csv.writer(output, delimiter=delimiter, lineterminator=ending)
    writer.writerows([_inert(row.get(name, "")) for name in [*header, *added]] for row in rows)
    return path, output.getvalue().encode("utf-8")


def _inert(text: str) -> str:
    """A spreadsheet would run a CSV cell that starts like a formula. Reading drops this space of no width."""
    return "\u200b" + text if re.match(r"[-=+@]", as_text(text)) else text


def _put(sheet: Any, row: int, column: int, text: str) -> Any:
    cell = sheet.cell(row, column, re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text))
    cell.data_type = "s"
    cell.number_format = "@"
    return cell


def _add_tab(book: Any, tab: str) -> Any:
    from openpyxl.comments import Comment
    from openpyxl.styles import Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    sheet = book.create_sheet(tab)
    sheet.freeze_panes = "A2"
    for index, column in enumerate(columns(tab).values()):
        cell = _put(sheet, 1, index + 1, column.name)
        cell.font = Font(bold=column.is_required)
        cell.fill = PatternFill("solid", fgColor="DCE6F1")
        cell.comment = Comment(("Required. " if column.is_required else "") + column.note, "dbt-anchor", 160, 320)
        style = sheet.column_dimensions[letter(index)]
        style.width = max(16, len(column.name) + 4)
        style.number_format = "@"  # so that `1,3` stays a list
        if offers := [offer for offer in column.offers if "," not in offer]:
            menu = DataValidation(type="list", formula1=f'"{",".join(offers)}"', allow_blank=True)
            menu.add(f"{letter(index)}2:{letter(index)}{TEMPLATE_ROWS}")
            sheet.add_data_validation(menu)
    return sheet


def _saved(book: Any) -> bytes:
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()
