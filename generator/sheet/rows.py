"""Grids into typed rows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from rapidfuzz.distance import OSA

from generator.faults import Address, Faults
from generator.sheet.cells import (
    LISTS_TAB,
    MOST_CHARACTERS,
    UNCALCULATED,
    Book,
    Cell,
    FormulaError,
    Grid,
    as_text,
    heading,
    letter,
    tab_of,
)
from generator.sheet.readers import read
from generator.sheet.schema import TABS, Column, Place, Row, Sheet, columns

FORMULA_ERROR = re.compile(
    r"#(REF!|N/A|NAME\?|VALUE!|DIV/0!|NULL!|NUM!|ERROR!|SPILL!|CALC!|ССЫЛКА!|Н/Д|ИМЯ\?|ЗНАЧ!|ДЕЛ/0!)|Err:5\d\d"
)
MOST_TITLE_ROWS = 50


@dataclass(frozen=True)
class Record:
    """A row's filled cells by their columns' names, before they are given types."""

    at: Place
    cells: dict[str, Cell]


Records = dict[str, list[Record]]  # by tab


def read_sheet(location: str, faults: Faults) -> Sheet:
    return parse_sheet(read_records(location, faults), faults)


def read_records(location: str, faults: Faults) -> Records:
    return records_of(read(location), faults)


def records_of(book: Book, faults: Faults) -> Records:
    grids = _find_tabs(book, faults)
    return {tab: list(_records(tab, grids[tab], faults)) if tab in grids else [] for tab in TABS}


def parse_sheet(records: Records, faults: Faults) -> Sheet:
    tabs: dict[str, Any] = {}
    for tab in TABS:
        known = columns(tab)
        tabs[tab] = [row for record in records[tab] if (row := _parse(tab, record.at, record.cells, known, faults))]
    return Sheet(**tabs)


def _find_tabs(book: Book, faults: Faults) -> dict[str, Grid]:
    grids: dict[str, Grid] = {}
    for title, grid in book.grids.items():
        tab = tab_of(title)
        if grid and tab in grids:
            faults.add(title, f"this and {grids[tab].title} are both the tab {tab}. Remove one.")
        elif grid:
            grids[tab] = grid
        elif meant := _typo_of(tab, TABS):
            faults.add(title, f'this tab is unknown. Did you mean "{meant}"? If it is a note, give it another name.')
        elif title != LISTS_TAB:
            faults.notes.append(f'the tab "{title}"')
    if not grids:
        # Going on would remove every generated file.
        faults.add(book.location, f"has none of the tabs {', '.join(TABS)}. Is this the right sheet?")
    return grids


def find_header(tab: str, grid: Grid) -> int | None:
    """The row, under any titles, that names the most columns."""
    known = columns(tab)
    counts = [len({heading(cell) for cell in row} & known.keys()) for row in grid.rows[:MOST_TITLE_ROWS]]
    return counts.index(max(counts)) if any(counts) else None


def _typo_of(name: str, known: Iterable[str]) -> str | None:
    return next((other for other in known if OSA.distance(name, other) == 1), None)


def _records(tab: str, grid: Grid, faults: Faults) -> Iterator[Record]:
    known = columns(tab)
    top = find_header(tab, grid)
    if top is None:
        # Even if it is blank: a failed export would otherwise remove all that the tab described.
        advice = f"Put a header on top, or remove the tab if you don't use it. It takes: {', '.join(known)}."
        faults.add(Address(f"{tab}!A1", tab, 1), f"no row names the columns. {advice}")
        return
    header = [heading(cell) for cell in grid.rows[top]]
    positions = _positions(tab, header, top + 1, known, faults)
    faults.notes += [f"{tab}!{column}:{column} (no heading)" for column in _unheaded(header, grid.rows[top + 1 :])]
    letters = {name: letter(index) for name, index in positions.items()}
    missing = [name for name, column in known.items() if column.is_required and name not in positions]
    if missing and not any(_typo_of(name, missing) for name in header if name not in known):
        place = Address(f"{tab}!{top + 1}:{top + 1}", tab, top + 1)
        faults.add(place, f"the header lacks {', '.join(missing)}. Add to it.")

    for number, filled in _filled_rows(grid, top, positions):
        if grid.delimiter and any(as_text(cell) for cell in grid.rows[number - 1][len(header) :]):
            faults.add(
                Address(f"{tab}!{letter(len(header))}{number}", tab, number),
                f'this row has more cells than the header. Put a cell that holds "{grid.delimiter}" in quotes.',
            )
        elif filled:
            yield Record(Place(tab, number, letters), filled)


def text_rows(tab: str, grid: Grid | None) -> dict[int, dict[str, str]]:
    """The filled cells of each row, by its number, whatever faults they have."""
    top = find_header(tab, grid) if grid else None
    if not grid or top is None:
        return {}
    positions = _positions(tab, [heading(cell) for cell in grid.rows[top]], top + 1, columns(tab), Faults())
    rows = _filled_rows(grid, top, positions)
    return {number: {name: as_text(cell) for name, cell in filled.items()} for number, filled in rows if filled}


def _filled_rows(grid: Grid, top: int, positions: dict[str, int]) -> Iterator[tuple[int, dict[str, Cell]]]:
    for number, row in enumerate(grid.rows[top + 1 :], top + 2):
        filled = {name: row[index] for name, index in positions.items() if index < len(row) and as_text(row[index])}
        is_header_again = len(filled) == len(positions) and all(heading(filled[name]) == name for name in filled)
        if not is_header_again:
            yield number, filled


def _unheaded(header: list[str], rows: list[list[Cell]]) -> list[str]:
    blank = [index for index, name in enumerate(header) if not name] + [*range(len(header), max(map(len, [[], *rows])))]
    return [letter(index) for index in blank if any(as_text(row[index]) for row in rows if index < len(row))]


def _positions(tab: str, header: list[str], number: int, known: dict[str, Column], faults: Faults) -> dict[str, int]:
    positions: dict[str, int] = {}
    for index, name in enumerate(header):
        place = Address(f"{tab}!{letter(index)}{number}", tab, number)
        if name in positions:
            faults.add(place, f'the column "{name}" is there twice. Remove one.')
        elif name in known:
            positions[name] = index
        elif meant := _typo_of(name, known):
            faults.add(place, f'column "{name}" is unknown. Did you mean "{meant}"? If it is a note, rename it.')
        elif name:
            faults.notes.append(f'{place} "{name}"')
    return positions


def _parse(tab: str, at: Place, filled: dict[str, Cell], known: dict[str, Column], faults: Faults) -> Row | None:
    broken = {name: problem for name, cell in filled.items() if (problem := _unreadable(cell))}
    try:
        row = TABS[tab].model_validate({**{name: filled[name] for name in filled if name not in broken}, "at": at})
        if not broken:
            return row
    except ValidationError as error:
        for detail in error.errors():
            message = str(detail["ctx"]["error"]) if "ctx" in detail else f"{detail['loc'][0]} is required. Fill it in."
            broken.setdefault(str(detail["loc"][0]), message)
    for name, message in broken.items():
        if name in at.letters:
            faults.add(at.cell(name), message)
    if any(known[name].is_required and not known[name].stand_in for name in broken):
        return None
    mended = {
        name: cell
        for name, cell in (filled | {name: known[name].stand_in for name in broken}).items()
        if cell is not None
    }
    return TABS[tab].model_validate({**mended, "at": at})


def _unreadable(cell: Cell) -> str | None:
    if not isinstance(cell, str):
        return None
    if len(cell) > MOST_CHARACTERS:
        return f"this cell has more than {MOST_CHARACTERS:,} characters, which is the limit. Move its SQL to a model."
    if cell == UNCALCULATED:
        return "this formula has no saved result. Open the workbook in a spreadsheet, and save it."
    if isinstance(cell, FormulaError) or FORMULA_ERROR.fullmatch(cell.strip().partition(" (")[0]):
        return f"this cell shows the formula error {cell.strip()}. Mend the formula, or type its value."
    return None
