"""What happens as one types: offers, new names, and faults for any text."""

import asyncio
import random

import pytest

from dbt_anchor.drafting.catalogue import SourceColumn
from dbt_anchor.editor.checking import check_files
from dbt_anchor.editor.suggestions import Typing, suggest
from generator.api import Refusal
from generator.sheet.schema import TABS, columns
from tests.harness.editor import key_of, session_on


def rename(session, tab, column, new, **cells):
    """Returns the notes, and every cell that now differs from the sheet."""
    notes = session.put(key_of(session.draft, tab, **cells), {column: new}, {})
    assert check_files(asyncio.run(session.check()), session.project).faults == []
    rows = session.draft.changed.values()
    return " ".join(notes), sorted((row.tab, name, row.after.get(name, "")) for row in rows for name in row.columns)


def test_an_attribute_keeps_its_past_its_column_and_its_users(project):
    session = session_on(project)
    notes, cells = rename(session, "attributes", "name", "title", anchor="client", name="name")
    assert cells == [
        ("attributes", "check", "[title] <> [tier]"),
        ("attributes", "name", "title"),
        ("attributes", "renamed_from", "name"),
        ("attributes", "value", "name"),
        ("mappings", "choose", "[client.tier] desc, [client.title]"),
        ("mappings", "value", "[client.title]"),
        ("mappings", "value", "title"),
        ("marts", "where", "[title] <> '[name]'"),
    ]
    assert "The SQL of clients may still read the column name" in notes
    assert ("attributes", "renamed_from", "name") in rename(session, "attributes", "name", "label", name="title")[1]
    assert rename(session, "attributes", "name", "name", name="label")[1] == []


def test_an_anchor_is_renamed_in_rows_paths_and_refs(project):
    session = session_on(project)
    _, cells = rename(session, "anchors", "name", "customer", name="client")
    assert [text.rpartition("from ")[2] for _, _, text in cells if text != "customer"] == [
        "{{ ref('customer_now') }}",
        "[customer.tier] desc, [customer.name]",
        "[customer.name]",
    ]
    for name, why in (("team", "is taken"), ("2 words", "can't be a name")):
        with pytest.raises(Refusal, match=why):
            session.put(key_of(session.draft, "anchors", name="customer"), {"name": name}, {})
    session.draft.undo()
    assert not session.draft.changed


def test_a_feed_and_a_mart_are_renamed_where_they_are_named(project):
    session = session_on(project)
    assert ("anchors", "feed", "squads") in rename(session, "sources", "table", "Squads", table="teams")[1]
    assert ("anchors", "feed", "groups") in rename(session, "sources", "feed", "groups", table="Squads")[1]
    assert ("mappings", "mart", "teams") in rename(session, "marts", "name", "teams", name="dim_team")[1]


@pytest.mark.parametrize(("tab", "column", "before", "typed", "offers"), [
    ("mappings", "value", "1 + [t", "t", ["tier]", "team."]),
    ("mappings", "value", "", "", ["[name]", "[bk]"]),
    ("mappings", "value", "[team.", "", ["name]", "client."]),
    ("mappings", "value", "[tier.", "", ["description]", "position]"]),
    ("kpis", "sql_query", "from {{ ref('dim", "dim", ["dim_client') }}", "client_history') }}"]),
    ("kpis", "sql_query", "select 1 from cl", "cl", ["{{ ref('client_now') }}"]),
    ("kpis", "sql_query", "from {{ ref('dim_client') }} where [", "", ["team]", "valid_from]"]),
    ("attributes", "type", "", "", ["timestamptz", "level"]),
    ("attributes", "value", "lower([Full", "Full", ["Full Name]"]),
    ("sources", "key", "id, ", "", ["[Full Name]"]),
    ("anchors", "feed", "clients, te", "te", ["teams"]),
])  # fmt: skip
def test_offers(project, tab, column, before, typed, offers):
    session = session_on(project)
    typing = Typing(tab, column, {"mart": "dim_client"}, before)
    part, found = suggest(typing, session.checked, session.project, [SourceColumn("Full Name", "text", "")])
    assert part == typed
    assert set(offers) <= {offer.text for offer in found}


def test_any_text_in_any_cell_is_a_fault_or_a_refusal_and_breaks_nothing(project):
    texts = ["", "client", "[", "[team.]", "[a.b.c]", "{{", "'", "''", "yes", "0", "ref('x')", "a, a", "é\n", "level"]
    chance, session = random.Random(3), session_on(project)
    for _ in range(60):
        key = chance.choice(range(len(session.draft.rows)))
        key, row = list(session.draft.rows.items())[key]
        column, text = chance.choice([*(row.after or ()), *columns(row.tab)]), chance.choice(texts)
        try:
            session.put(key, {column: text}, {})
        except Refusal:
            continue
        checked = asyncio.run(session.check())
        assert all(fault.tab in TABS for fault, _ in checked.faults), (row.tab, column, text, checked.faults)
        suggest(Typing(row.tab, column, session.draft.cells(key), text), checked, session.project, [])
        if chance.random() < 0.7:
            session.draft.undo()
