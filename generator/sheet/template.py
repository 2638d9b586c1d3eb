"""A new, empty sheet."""

import io
from typing import Any

from generator.sheet.cells import LISTS_TAB, letter
from generator.sheet.schema import TABS, TYPE_NAMES, Column, columns

TEMPLATE_ROWS = 5000
LISTED_ROWS = 1000  # the rows of a tab whose names the drop-downs offer
# The columns of the hidden tab. The last only helps the one before, by counting each knot once.
LISTS = ("anchors", "feeds", "marts", "types", "knots_so_far")
LIST_OF = {
    "sources": {"replaced_by": "feeds"},
    "anchors": {"feed": "feeds"},
    "attributes": {"anchor": "anchors", "type": "types", "feed": "feeds", "replaced_by": "feeds"},
    "ties": {"anchor1": "anchors", "anchor2": "anchors", "feed": "feeds", "replaced_by": "feeds"},
    "marts": {"anchor": "anchors"},
    "mappings": {"mart": "marts"},
}


def empty_csvs() -> dict[str, str]:
    return {f"{tab}.csv": ",".join(columns(tab)) + "\n" for tab in TABS}


def empty_workbook() -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for tab in TABS:
        _add_tab(book, tab)
    _add_lists(book)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def _add_tab(book: Any, tab: str) -> None:
    from openpyxl.comments import Comment
    from openpyxl.styles import Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    sheet = book.create_sheet(tab)
    sheet.freeze_panes = "A2"
    for index, column in enumerate(columns(tab).values()):
        cell = sheet.cell(1, index + 1, column.name)
        cell.font = Font(bold=column.is_required)
        cell.fill = PatternFill("solid", fgColor="DCE6F1")
        cell.comment = Comment(("Required. " if column.is_required else "") + column.note, "dbt-anchor", 160, 320)
        style = sheet.column_dimensions[letter(index)]
        style.width = max(16, len(column.name) + 4)
        style.number_format = "@"  # so that `1,3` stays a list
        if offers := _offers(tab, column):
            menu = DataValidation(type="list", formula1=offers, allow_blank=True)
            menu.add(f"{letter(index)}2:{letter(index)}{TEMPLATE_ROWS}")
            sheet.add_data_validation(menu)


def _offers(tab: str, column: Column) -> str:
    """A drop-down only offers: a cell may still hold a list, or any other text."""
    if name := LIST_OF.get(tab, {}).get(column.name):
        place = letter(LISTS.index(name))
        return f"'{LISTS_TAB}'!${place}$2:${place}${LISTED_ROWS}"
    fixed = ",".join(offer for offer in column.offers if "," not in offer)
    return fixed and f'"{fixed}"'


def _add_lists(book: Any) -> None:
    """Its formulas index whole columns, so that they survive the removal of a row."""
    sheet = book.create_sheet(LISTS_TAB)
    sheet.sheet_state = "hidden"
    sheet.append(LISTS)
    knots, counts = _whole("knots", "name"), letter(LISTS.index("knots_so_far"))
    anchor, mart, knot = (_this_row(tab, "name") for tab in ("anchors", "marts", "knots"))
    feed, table = _this_row("sources", "feed"), _this_row("sources", "table")
    model = f"MID({table},6,LEN({table})-7)"  # of ref('model')
    feed_name = f'LOWER(IF({feed}<>"",{feed},IF(LEFT({table},4)="ref(",{model},{table}&"")))'
    for row in range(2, LISTED_ROWS + 1):
        nth_knot = row - 1 - len(TYPE_NAMES)
        found = f'=IFERROR(INDEX({knots},MATCH({nth_knot},${counts}:${counts},0)),"")'
        type_ = found if nth_knot > 0 else TYPE_NAMES[row - 2]
        count = f'=N({counts}{row - 1})+IF({knot}="",0,IF(MATCH({knot},{knots},0)=ROW(),1,0))'
        sheet.append([f'={anchor}&""', f"={feed_name}", f'={mart}&""', type_, count])


def _whole(tab: str, column: str) -> str:
    place = letter(list(columns(tab)).index(column))
    return f"{tab}!${place}:${place}"


def _this_row(tab: str, column: str) -> str:
    return f"INDEX({_whole(tab, column)},ROW())"
