"""Previews on real engines: they show unsaved work, and can't write or run for long."""

import asyncio
import datetime as dt

import pytest

from dbt_anchor.editor import browsing, diagram, previews
from generator.api import Refusal
from tests.harness.editor import SHEET, key_of, session_on

MARCH = (dt.date(2026, 3, 1), dt.date(2026, 3, 3))
BY_PERIOD = """select cast('{end_date}' as date) as [date], count(*) as [value] from {{ ref('daily') }}
where [date] between '{start_date}' and '{end_date}'"""


@pytest.mark.slow
def test_previews_show_the_draft_and_change_nothing(warehouse, monkeypatch):
    warehouse.source("clients", "id integer, name text, tier text, team_id integer", [(1, "Ann", "silver", 7)])
    warehouse.source("teams", "id integer, name text, password text", [(7, "North", "hunter2")])
    warehouse.source("twins", "id integer, same integer", [(2, 1)])
    ties = "anchor1,anchor2,cardinality,historized,value,feed\nclient,team,many-to-one,yes,team_id,\n"
    links = {"sources": SHEET["sources"] + "src,twins,current,id\n", "ties": ties + "client,client,same-as,,same,twins"}
    warehouse.sheet(**SHEET | links)
    warehouse.build("2026-03-01")
    session = session_on(warehouse.folder)
    assert "same as" in diagram.of_anchors(session.checked.anchors)
    draft, ask = session.draft, session.ask
    kpi = key_of(draft, "kpis", owner="Ann")

    async def kpi_with(query):
        session.put(kpi, {"sql_query": query}, {})
        return await ask(previews.kpi, "kpi_clients", "day", *MARCH)

    async def use():
        sample = await ask(browsing.sample, browsing.Place("src"), "teams")
        assert sample.rows == [["7", "North", browsing.HIDDEN]]
        history = await ask(previews.key_history, "client", "1")
        assert {"tier": "silver", "team": "7"}.items() <= dict(
            zip(history.columns, history.rows[0], strict=True)
        ).items()
        assert (await ask(previews.key_history, "client", "2")).rows == history.rows
        assert (await ask(previews.key_history, "client", "' or true --")).rows == []
        assert len((await ask(previews.kpi_values, 1)).rows) == 1

        # A KPI on a mart that is not even saved, computed a day at a time.
        with draft.step():
            draft.add("marts", {"name": "daily", "anchor": "client", "history": "daily"})
        assert (await kpi_with(BY_PERIOD)).table.rows == [[f"2026-03-0{day}", "1"] for day in (3, 2, 1)]
        assert "marts.daily" in (await ask(previews.plan)).text()

        with pytest.raises(Refusal, match=r"read.only"):
            await kpi_with("{% do run_query('delete from src.clients; commit') %} select 1")
        monkeypatch.setattr("dbt_anchor.editor.worker.QUERY_SECONDS", 1)
        endless = "with recursive n (i) as (select 1 union all select i from n) select current_date as [date], count(*) as [value] from n"
        with pytest.raises(Refusal, match="more than 1 s,"):
            await kpi_with(endless)

    try:
        asyncio.run(use())
    finally:
        session.setup.worker.stop()
    assert warehouse.query("select count(*) from src.clients") == [(1,)]
