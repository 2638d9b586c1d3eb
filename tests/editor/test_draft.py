"""Unsaved edits: nothing of the author's is lost, and nothing of anyone else's is overwritten."""

import asyncio

import pytest

from dbt_anchor.editor.session import Setup
from generator.api import Project, Refusal, generate
from generator.init import init
from tests.harness.editor import key_of, session_on


def on_disk(project, tab, old, new):
    path = project / f"sheet/{tab}.csv"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_edits_outlast_the_editor_and_are_saved_cell_by_cell(project):
    before = (project / "sheet/attributes.csv").read_text()
    session = session_on(project)
    session.put(key_of(session.draft, "attributes", name="tier"), {"historized": "no"}, {"historized": "yes"})
    with session.draft.step():
        session.draft.add("attributes", {"anchor": "team", "name": "size", "type": "integer"})
        session.draft.remove(key_of(session.draft, "attributes", anchor="team", name="name"))
        session.draft.remove(key_of(session.draft, "mappings", column="team"))
    assert (project / "sheet/attributes.csv").read_text() == before

    again = session_on(project)
    tier = key_of(again.draft, "attributes", name="tier", historized="no")
    asyncio.run(again.save())
    expected = before.replace("level,yes", "level,no").replace("team,name,text,,,\n", "team,size,integer,,,\n")
    assert (project / "sheet/attributes.csv").read_text() == expected
    assert not generate(Project(project), None, check=True)
    assert again.draft.cells(tier)["name"] == "tier"
    assert not session_on(project).draft.changed


def test_undo_takes_back_a_whole_step_and_a_refused_step_leaves_nothing(project):
    session = session_on(project)
    draft, key = session.draft, key_of(session.draft, "anchors", name="team")
    for text in ("A", "A gr", "A group"):
        session.put(key, {"description": text}, {}, is_typing=True)
    with pytest.raises(Refusal, match="changed elsewhere meanwhile"):
        session.put(key, {"description": "From a stale tab"}, {"description": ""})
    with pytest.raises(Refusal, match="at most 50,000 characters"), draft.step():
        draft.put(draft.add("anchors", {"name": "new"}), {"description": "x" * 50_001})
    assert [row.columns for row in draft.changed.values()] == [["description"]]
    assert (draft.undo(), draft.changed, draft.undo()) == (True, {}, False)
    assert (draft.redo(), draft.cells(key)["description"]) == (True, "A group")


@pytest.mark.parametrize(("keep_mine", "kept"), [(True, "mine"), (False, "theirs")])
def test_an_edit_on_disk_is_merged_or_put_to_the_author(project, keep_mine, kept):
    session = session_on(project)
    draft = session.draft
    session.put(key_of(draft, "anchors", name="client"), {"domain": "mine", "description": "Pays"}, {})
    session.put(key_of(draft, "anchors", name="team"), {"description": "A group"}, {})
    on_disk(project, "anchors", "client,integer,clients,sales", "other,text,,\nclient,integer,clients,theirs")
    on_disk(project, "anchors", "integer,teams,staff", "bigint,teams,people")
    with pytest.raises(Refusal, match="Someone else changed the same cells"):
        asyncio.run(session.save())
    assert len(session_on(project).draft.conflicts) == 1
    draft.settle(draft.conflicts[0], keep_mine)
    asyncio.run(session.save())
    assert (project / "sheet/anchors.csv").read_text().splitlines()[1:] == [
        "other,text,,",
        f"client,integer,clients,{kept},Pays",
        "team,bigint,teams,people,A group",
    ]


def test_edits_wait_while_the_sheet_cannot_be_read(project):
    session = session_on(project)
    session.put(key_of(session.draft, "anchors", name="team"), {"domain": "people"}, {})
    on_disk(project, "anchors", "client,", '"client,')
    draft = session_on(project).draft
    assert "not valid CSV" in draft.problem
    on_disk(project, "anchors", '"client,', "client,")
    draft.follow_disk()
    assert (draft.problem, [row.after["domain"] for row in draft.changed.values()]) == ("", ["people"])


def test_a_fault_is_on_its_row_though_rows_above_it_are_gone(project, monkeypatch):
    monkeypatch.setattr("dbt_anchor.editor.session.PAUSE_SECONDS", 0)
    session = session_on(project)
    draft = session.draft
    with draft.step():
        draft.remove(key_of(draft, "mappings", column="client"))
        draft.add("mappings", {})
        early = draft.add("mappings", {"mart": "dim_team", "column": "a", "value": "[nothing]"})
        late = draft.add("tables", {"table": "nowhere", "option": "description", "option_value": "x"})
    asyncio.run(session.tick())
    assert [(fault.place, key) for fault, key in session.checked.faults] == [
        ("mappings!C4", early),
        ("tables!A2", late),
    ]
    session.put(early, {"value": "[name]"}, {})
    assert [key for _, key in asyncio.run(session.check()).faults] == [late]
    with pytest.raises(Refusal, match="Nothing was written"):
        asyncio.run(session.save())


def test_each_analyst_has_a_draft_and_only_the_analysts_tabs(project):
    setup = Setup(project, str(project / "sheet"), is_for_analysts=True)
    ann, bob = setup.session("ann"), setup.session("bob")
    with pytest.raises(Refusal, match="The tab anchors is left to an engineer"):
        ann.put(key_of(ann.draft, "anchors", name="team"), {"domain": "people"}, {})
    with pytest.raises(Refusal, match="The tab sources is left to an engineer"), ann.draft.step():
        ann.draft.add("sources", {"source": "hr", "table": "pay"})
    for session in (ann, bob):
        session.put(key_of(session.draft, "kpis", owner="Ann"), {"owner": session.author}, {})
    asyncio.run(ann.save())
    with pytest.raises(Refusal, match="Someone else changed the same cells"):
        asyncio.run(bob.save())


def test_a_workbook_is_read_and_saved_as_csv_files(tmp_path):
    init(tmp_path, workbook=True)
    session = Setup(tmp_path, str(tmp_path / "sheet.xlsx")).session("")
    with pytest.raises(Refusal, match="open for reading"), session.draft.step():
        session.draft.add("anchors", {"name": "a", "key_type": "text"})
    for taken in ("models", "../outside"):
        with pytest.raises(Refusal, match="must be a new folder inside the project"):
            session.save_as_csv(taken)
    session.save_as_csv("sheet")
    with session.draft.step():
        session.draft.add("anchors", {"name": "a", "key_type": "text"})
    assert "life_a.sql" in asyncio.run(session.save())
    assert not generate(Project(tmp_path), None, check=True)
