"""Workbooks as Excel and other programs write them: each is read, and adding rows spoils none."""

import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference

from generator.faults import Faults, Refusal
from generator.sheet.rows import read_sheet
from generator.sheet.template import empty_workbook
from generator.sheet.writing import with_rows

ANCHORS = "xl/worksheets/sheet1.xml"
MENU = (
    '<extLst><ext xmlns:x14="http://schemas.microsoft.com/office/spreadsheetml/2009/9/main" uri="{CCE6A557}">'
    '<x14:dataValidation prompt="One&#10;two"><x14:formula1>Notes!A1:A2</x14:formula1></x14:dataValidation></ext></extLst>'
)
STRICT = [
    ("schemas.openxmlformats.org/spreadsheetml/2006/main", "purl.oclc.org/ooxml/spreadsheetml/main"),
    (
        "schemas.openxmlformats.org/officeDocument/2006/relationships",
        "purl.oclc.org/ooxml/officeDocument/relationships",
    ),
]
DRAFTS = {
    "anchors": [{"name": "new", "key_type": "text", "domain": "crm", "description": "=1 <b> _x000D_ \x0b&\nЯ"}],
    "ties": [{"anchor1": "new", "anchor2": "old", "cardinality": "many-to-one"}],
}


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def workbook(folder, *replacements):
    book, path = openpyxl.Workbook(), folder / "book.xlsx"
    book.active.title = "anchors"
    book.active.append(["name", "key_type", "description"])
    book.active.append(["old", "text", "one\ntwo"])
    book.active["B3"].number_format = book.active["A9"].number_format = "@"
    notes, chart = book.create_sheet("Notes"), BarChart()
    notes.append([1, "=A1+1"])
    chart.add_data(Reference(notes, 1, 1, 2, 1))
    notes.add_chart(chart)
    book.save(path)
    texts = parts(path)
    for old, new in replacements:
        assert any(old in text for text in texts.values()), old
        texts = {name: text.replace(old, new) for name, text in texts.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    return path


def read(path):
    faults = Faults()
    sheet = read_sheet(str(path), faults)
    faults.raise_if_any()
    return sheet


@pytest.mark.parametrize("replacements", [
    [], STRICT, [("one\ntwo", "one_x000D_\ntwo")], [("<fill><patternFill/></fill>", "<fill/>")],
    [('<row r="2">', "<row>"), (' r="B2"', "")],
], ids=["plain", "strict", "pasted line break", "empty fill", "no places"])  # fmt: skip
def test_rows_are_added_and_all_else_is_kept(tmp_path, replacements):
    path = workbook(tmp_path, ("</worksheet>", f"{MENU}</worksheet>"), *replacements)
    before = parts(path)
    path.write_bytes(with_rows(str(path), DRAFTS)[path])
    sheet, after = read(path), parts(path)
    assert [(row.at.number, row.name, row.description) for row in sheet.anchors] == [
        (2, "old", "one\ntwo"),
        (3, "new", DRAFTS["anchors"][0]["description"]),
    ]
    assert (sheet.anchors[1].domain, sheet.ties[0].anchor2) == ("crm", "old")
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {ANCHORS, "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "[Content_Types].xml"}
    assert MENU in after[ANCHORS]


@pytest.mark.parametrize(("old", "new", "reason"), [
    ("</sheetData>", '</sheetData><sheetProtection sheet="1"/>', "the tab anchors is protected"),
    ("</sheetData>", '</sheetData><mergeCells><mergeCell ref="A3:B3"/></mergeCells>', "anchors!A3:B3 is merged"),
    ("</sheetData>", "</sheetData><tableParts><tablePart/></tableParts>", "formatted as a table"),
    ('<row r="3">', '<row r="3"><c r="A3" t="str"><f>""</f><v></v></c>', "anchors!A3 holds a formula"),
])  # fmt: skip
def test_rows_that_would_spoil_something_are_given_to_paste(tmp_path, old, new, reason):
    with pytest.raises(Refusal, match=reason) as refusal:
        with_rows(str(workbook(tmp_path, (old, new))), DRAFTS)
    assert "In the tab anchors, at D1:\ndomain\n\nIn the tab anchors, at A3:\nnew\ttext\t" in str(refusal.value)
    assert "In a new tab ties, at A1:\nanchor1\t" in str(refusal.value)


def test_any_error_that_the_workbook_marks_is_a_fault(tmp_path):
    with pytest.raises(Refusal, match="anchors!A3: this cell shows the formula error #BUSY!"):
        read(workbook(tmp_path, ('<row r="3">', '<row r="3"><c r="A3" t="e"><v>#BUSY!</v></c>')))


@pytest.mark.parametrize(("tab", "column", "listed"), [
    ("attributes", "anchor", "anchors!$A:$A"), ("ties", "anchor2", "anchors!$A:$A"), ("marts", "anchor", "anchors!$A:$A"),
    ("anchors", "feed", "sources!$C:$C"), ("attributes", "type", "knots!$A:$A"), ("mappings", "mart", "marts!$A:$A"),
])  # fmt: skip
def test_a_new_workbooks_drop_downs_lead_to_its_own_names(new_workbook, tab, column, listed):
    book = new_workbook
    below = next(f"{cell.column_letter}2" for cell in book[tab][1] if cell.value == column)
    [menu] = [menu for menu in book[tab].data_validations.dataValidation if below in menu.sqref]
    title, cells = menu.formula1.replace("$", "").split("!")
    assert listed in book[title.strip("'")][cells][-1][0].value
    assert not menu.showErrorMessage


@pytest.fixture(scope="module")
def new_workbook(tmp_path_factory):
    path, faults = tmp_path_factory.mktemp("new") / "sheet.xlsx", Faults()
    path.write_bytes(empty_workbook())
    read_sheet(str(path), faults)
    assert (faults.found, faults.notes) == ([], [])
    return openpyxl.load_workbook(path)
