"""However a sheet was saved or typed, it gives the same files, or a message that names the cause."""

import csv
import datetime as dt
import io
import os
import shutil
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pytest
import requests

from generator.faults import Refusal
from generator.generate import generate
from generator.project import Project
from generator.sheet.schema import TABS, columns
from generator.sheet.writing import with_rows
from tests.behaviour.test_example import copy_example
from tests.harness.google_sheets import SHEET, google_sheets, redirected
from tests.harness.warehouse import ROOT, generator

CASELESS = {
    "source",
    "feed",
    "kind",
    "anchor",
    "name",
    "key_type",
    "type",
    "cardinality",
    "history",
    "domain",
    "grain",
    "week_day",
    "option",
}


def example_tabs():
    return {tab: list(csv.reader(io.StringIO((ROOT / f"sheet/{tab}.csv").read_text(encoding="utf-8")))) for tab in TABS}


def as_typed(rows, yes="Да", no=""):
    header, *body = rows

    def cell(name, text):
        if name == "historized":
            return yes if text == "yes" else no
        return f" {text.upper() if name in CASELESS and '(' not in text else text}\xa0"

    typed = [[*map(cell, header, row), "заметка"] for row in body]
    titles = [f" {name.replace('_', ' ').title()} " for name in header] + ["Notes"]
    return [["Наше хранилище"], [], titles, *typed[:1], [""] * len(titles), *typed[1:], []]


def as_stored(rows):
    def cell(text):
        if text in ("yes", "no"):
            return text == "yes"
        return (
            float(text)
            if text.isdecimal()
            else dt.datetime.fromisoformat(text)
            if text.startswith("2026-")
            else text or None
        )

    return [list(map(cell, row)) for row in rows]


def save_xlsx(path, tabs):
    book = openpyxl.Workbook()
    for tab, rows in tabs.items():
        sheet = book.create_sheet(f"{tab.title()} ")
        for row in rows:
            sheet.append(row)
    book.save(path)
    return str(path)


@pytest.fixture
def example(tmp_path):
    return copy_example(tmp_path / "example")


def is_same(example, sheet):
    return not generate(Project(example), str(sheet), check=True)


@pytest.mark.parametrize(("delimiter", "encoding", "ending", "yes", "no"), [
    (",", "utf-8-sig", "\r\n", "TRUE", "FALSE"), (";", "utf-8", "\n", "да", "нет"), ("\t", "utf-8", "\r", "x", ""), ("|", "utf-8-sig", "\n", "1", "0"),
])  # fmt: skip
def test_csv_files_as_people_save_them(example, tmp_path, delimiter, encoding, ending, yes, no):
    for tab, rows in example_tabs().items():
        with (tmp_path / f"Склад - {tab.upper()}.csv").open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=csv.QUOTE_ALL).writerows(
                as_typed(rows, yes, no)
            )
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = generator("--project-dir", example, "--sheet", tmp_path, "--check", env=ascii_locale)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("restyle", [as_typed, as_stored])
def test_workbooks_as_people_keep_them(example, tmp_path, restyle):
    assert is_same(
        example, save_xlsx(tmp_path / "book.xlsx", {tab: restyle(rows) for tab, rows in example_tabs().items()})
    )


def test_an_open_document_workbook(example, tmp_path):
    merged = []

    def cell(text):
        if text == "delivery":  # the domain of three anchors is one merged cell
            merged.append(text)
            if len(merged) in (2, 3):
                return "<table:covered-table-cell/>"
        spanned = ' table:number-rows-spanned="3"' * (text == "delivery" and len(merged) == 1)
        lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in text.split("\n"))
        return f'<table:table-cell{spanned} office:value-type="string">{lines}</table:table-cell>'

    tables = "".join(
        f'<table:table table:name="{tab}">{"".join(f"<table:table-row>{row}</table:table-row>" for row in ("".join(map(cell, r)) for r in rows))}</table:table>'
        for tab, rows in example_tabs().items()
    )
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:spreadsheet>{tables}</office:spreadsheet></office:document-content>",
        )
    assert is_same(example, tmp_path / "book.ods")
    with pytest.raises(Refusal, match=r"left as it is.*\n\nIn the tab anchors, at A5:\nnew\t"):
        with_rows(str(tmp_path / "book.ods"), {"anchors": [{"name": "new"}]})


def test_a_google_sheet(example, tmp_path, monkeypatch):
    with google_sheets({tab: as_stored(rows) for tab, rows in example_tabs().items()}, tmp_path) as google:
        monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", redirected(google.address))
        monkeypatch.delenv("DBT_ANCHOR_GOOGLE_KEY", raising=False)
        with pytest.raises(Refusal, match="Set DBT_ANCHOR_GOOGLE_KEY"):
            is_same(example, SHEET)
        monkeypatch.setenv("DBT_ANCHOR_GOOGLE_KEY", str(google.key_file))
        monkeypatch.setattr("generator.sheet.google.BACKOFF_SECONDS", 0)
        google.busy_for = 3
        assert is_same(example, SHEET)
        # Two reads of the cells could be of two moments.
        assert sum("ranges" in request for request in google.requests) == 1
        with pytest.raises(Refusal, match="In the tab anchors, at A5:\n\u200b=new\t"):
            with_rows(SHEET, {"anchors": [{"name": "=new"}]})
        for status, advice in ((403, "is shared"), (404, "Check the address"), (429, "quota is used up")):
            google.error = {"code": status, "message": "The Sheets API is disabled in this project."}
            with pytest.raises(Refusal, match=f"{status}.*The Sheets API is disabled.*{advice}"):
                is_same(example, SHEET)


@pytest.mark.parametrize(("cell", "message"), [
    (1.3, "turned this list into a number"), (dt.datetime(2026, 3, 1), "turned this list into a number or a date"),
    ("#REF!", "formula error #REF!"), ("=1+1", "formula has no saved result"),
])  # fmt: skip
def test_a_cell_that_the_spreadsheet_has_spoilt(project, tmp_path, cell, message):
    book = save_xlsx(tmp_path / "book.xlsx", {"marts": [["name", "source", "week_day"], ["copy", "a.b", cell]]})
    with pytest.raises(Refusal, match=f"marts!C2: .*{message}"):
        generate(Project(project), book)


@pytest.mark.parametrize(("content", "message"), [
    ("name,key_type,description\na,text,Счёт".encode("cp1251"), "is not UTF-8"),
    ("name,key_type\na,text".encode("utf-16-le"), "is not UTF-8"),
    (b'name,key_type\na,"text\nb,text', "row 2 is not valid CSV"),
    (b"name,key_type\n" + b"\n" * 60_000, "more than 50,000 rows"),
    (b" " * 21_000_000, "more than 20,000,000 bytes"),
    (b"", "anchors!A1: no row names the columns"),
    (b"\xef\xbb\xbf,,\r\n", "anchors!A1: no row names the columns"),
], ids=range(7))  # fmt: skip
def test_a_file_that_cannot_be_read(project, content, message):
    (project / "sheet/anchors.csv").write_bytes(content)
    with pytest.raises(Refusal, match=message):
        generate(Project(project), None)


def test_the_new_workbook_has_help_and_drop_downs_and_takes_text_as_text(tmp_path):
    assert generator("init", tmp_path, "--workbook").returncode == 0
    drafts = {"anchors": [{"name": "a", "key_type": "text", "description": "=1+1"}]}
    (tmp_path / "sheet.xlsx").write_bytes(with_rows(str(tmp_path / "sheet.xlsx"), drafts)[tmp_path / "sheet.xlsx"])
    book = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
    for tab in TABS:
        assert all(
            cell.value == c.name and c.note in cell.comment.text
            for cell, c in zip(book[tab][1], columns(tab).values(), strict=True)
        )
    assert book["sources"].data_validations.dataValidation[0].formula1 == '"current,changes,history"'
    assert (book["anchors"]["F2"].value, book["anchors"]["F2"].data_type) == ("=1+1", "s")
    assert "a_a.sql" in generator("--project-dir", tmp_path).stdout


def test_rows_added_to_a_csv_file_leave_its_bytes_alone(project):
    shutil.rmtree(project / "sheet")
    (project / "sheet").mkdir()
    path = project / "sheet/Book - anchors.csv"
    path.write_bytes('\ufeffTitle\r\nName;"Key Type";Notes\r\nold; text ;"a;b"'.encode())
    added = with_rows(str(project / "sheet"), {"anchors": [{"name": "new", "key_type": "text", "description": "=1+1"}]})
    assert (
        added[path].decode()
        == '\ufeffTitle\r\nName;"Key Type";Notes;description\r\nold; text ;"a;b"\r\nnew;text;;\u200b=1+1\r\n'
    )
    path.write_bytes(added[path])
    generate(Project(project), None)
    assert 'description: "=1+1"' in (project / "models/intermediate/core/schema.yml").read_text()


def test_a_blank_tab_of_a_workbook_is_a_fault(project, tmp_path):
    with pytest.raises(Refusal, match="kpis!A1: no row names the columns"):
        generate(Project(project), save_xlsx(tmp_path / "book.xlsx", {"kpis": []}))


@pytest.mark.parametrize("cell", ["{{" * 400, "{{ " + "(" * 400 + ")" * 400 + " }}", "{% if a %}" * 900], ids=range(3))
def test_jinja_that_is_nested_too_deeply_is_a_fault(project, tmp_path, cell):
    book = save_xlsx(tmp_path / "book.xlsx", {"sources": [["source", "table", "filter"], ["a", "b", cell]]})
    with pytest.raises(Refusal, match="sources!C2: its Jinja is nested too deeply"):
        generate(Project(project), book)
