"""Analysts get no restricted value from the editor, whatever its profile may read."""

import asyncio

import pytest

from dbt_anchor.editor import browsing, previews
from generator.api import Refusal
from tests.harness.editor import key_of, session_on
from tests.harness.warehouse import write_sheet


def test_analysts_run_only_what_reads_nothing_restricted(project, monkeypatch):
    write_sheet(
        project,
        attributes="anchor,name,type,access\nclient,name,text,\nclient,income,integer,risk",
        marts="name,anchor,access\nnames,client,\nincomes,client,risk\nsly,client,",
        mappings="mart,column,value\nnames,name,[name]\nincomes,income,[income]\nsly,a,(select max(x) from y)",
    )
    session = session_on(project, is_for_analysts=True)

    async def run(job):
        return "ran"

    monkeypatch.setattr(session.setup.worker, "run", run)
    assert asyncio.run(session.ask(previews.mart, "names")) == "ran"
    assert asyncio.run(session.ask(previews.key_history, "client", "1")) == "ran"
    refused = [(previews.mart, "incomes"), (previews.mart, "sly"), (previews.kpi, "kpi_clients"), (previews.plan,)]
    for job in [*refused, (previews.status, None), (browsing.sample, browsing.Place("src"), "clients")]:
        with pytest.raises(Refusal, match="has restricted values"):
            asyncio.run(session.ask(*job))

    session.put(key_of(session.draft, "marts", name="incomes"), {"access": "public"}, {})
    with pytest.raises(Refusal, match="has restricted values"):
        asyncio.run(session.ask(previews.mart, "incomes"))
    with pytest.raises(Refusal, match="Take back the edits of marts!C3"):
        asyncio.run(session.save())
