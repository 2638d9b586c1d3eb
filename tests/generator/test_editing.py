"""The generator's API: faults as data, and edits that lose nothing."""

import random

import pytest

from generator.api import Conflict, Edit, Project, Refusal, edit, generate, read, validate
from generator.sheet.rows import text_rows
from generator.sheet.values import items
from tests.harness.warehouse import write_sheet

ANCHORS = (
    '\ufeffOur entities\r\nName;"Key Type";Notes;description\r\na; text ;"x;y";"one\ntwo"\r\n\r\nb;text;;old\r\nc;text'
)
A, B, C = (
    {"name": name, "key_type": "text"} | more
    for name, more in [("a", {"description": "one\ntwo"}), ("b", {"description": "old"}), ("c", {})]
)


@pytest.fixture
def anchors(project):
    path = project / "sheet/anchors.csv"
    path.write_bytes(ANCHORS.encode())
    return path


def save(project, *edits):
    generate(Project(project), None, edits=edits)


def test_validate_gives_the_faults_of_every_stage_as_data(project):
    write_sheet(
        project,
        anchors="name,key_type,descripton\nclient,integer",
        attributes="anchor,name,type\nclient,seen,timestmp",
        tables="table,option,option_value\nnowhere,description,Shows only in rendering.",
    )
    found = validate(read(str(project / "sheet")), Project(project))
    assert [(fault.place, fault.tab, fault.row, fault.column) for fault in found] == [
        ("anchors!C1", "anchors", 1, None),
        ("attributes!C2", "attributes", 2, "type"),
        ("attributes!2:2 (feed)", "attributes", 2, "feed"),
        ("tables!A2", "tables", 2, "table"),
    ]
    assert found[1].message == 'type "timestmp" is unknown. Did you mean "timestamp"?'


def test_an_edit_changes_only_its_cells(project, anchors):
    save(
        project,
        Edit("anchors", 3, A, A | {"key_type": "uuid"}),
        Edit("anchors", 5, B, None),
        Edit("anchors", 6, C, C | {"description": '=say "hi"; go', "domain": "sales"}),
        Edit("anchors", None, None, {"name": "d", "key_type": "date"}),
    )
    assert anchors.read_bytes().decode() == (
        '\ufeffOur entities\r\nName;"Key Type";Notes;description;domain\r\na; uuid;"x;y";"one\ntwo"\r\n\r\n'
        'c;text;;"\u200b=say ""hi""; go";sales\r\nd;date;;;\r\n'
    )
    assert (project / "models/intermediate/core/life_d.sql").exists()


def test_anothers_edit_is_kept_or_noticed(project, anchors):
    anchors.write_bytes(ANCHORS.replace("b;text;;old", "new;text\r\nb;text;;theirs").encode())
    theirs = anchors.read_bytes()
    for clash in (Edit("anchors", 5, B, B | {"description": "mine"}), Edit("anchors", 5, B, None)):
        with pytest.raises(Conflict, match="anchors!5:5: changed by someone else") as raised:
            save(project, Edit("anchors", 6, C, None), clash)
        assert (raised.value.edits, anchors.read_bytes()) == ([clash], theirs)
    save(project, Edit("anchors", 5, B, B | {"key_type": "uuid"}), Edit("anchors", 6, C, C | {"name": "e"}))
    assert anchors.read_bytes().endswith(b"new;text\r\nb;uuid;;theirs\r\ne;text")


def test_a_save_is_all_or_nothing(project, anchors):
    with pytest.raises(Refusal, match="anchors!B5"):
        save(project, Edit("anchors", 5, B, B | {"key_type": "txt"}))
    (project / "models/intermediate/sales").parent.mkdir(exist_ok=True)
    (project / "models/intermediate/sales").write_text("A file where a folder must go.")
    with pytest.raises(Refusal, match="can't be written"):
        save(project, Edit("anchors", 5, B, B | {"domain": "sales"}))
    assert anchors.read_bytes().decode() == ANCHORS


def test_any_text_is_read_back_as_it_was_written(project, anchors):
    (project / "sheet/kpis.csv").unlink()
    chance, book = random.Random(1), read(str(project / "sheet"))
    for _ in range(200):
        text = "".join(chance.choices(['"', ";", ",", "\n", " ", "=", "é", "\t", "x"], k=6)).strip() or "x"
        rows = text_rows("anchors", book.grid("anchors"))
        number = chance.choice(list(rows))
        after = rows[number] | {"description": text}
        book = edit(book, [Edit("anchors", number, rows[number], after)])
        assert text_rows("anchors", book.grid("anchors")) == rows | {number: after}
    book = edit(book, [Edit("kpis", None, None, {"owner": "Ann"})])
    assert text_rows("kpis", book.grid("kpis")) == {2: {"owner": "Ann"}}


def test_a_list_keeps_what_is_in_quotes():
    assert items("a, '', \" b\",, c ;") == ("a", "", " b", "c")
    assert items("['']") == ("",)
