"""A small made-up sheet for the editor's tests, and a user at a page of it."""

import asyncio

from playwright.sync_api import expect

from dbt_anchor.editor.session import Session, Setup

SHEET = {
    "sources": "source,table,kind,key\nsrc,clients,current,id\nsrc,teams,current,id\n",
    "anchors": "name,key_type,feed,domain\nclient,integer,clients,sales\nteam,integer,teams,staff\n",
    "attributes": """
        anchor,name,type,historized,check,Notes
        client,tier,level,yes,,ask Ann
        client,name,text,,[name] <> [tier],
        team,name,text,,,
    """,
    "ties": "anchor1,anchor2,cardinality,historized,value\nclient,team,many-to-one,yes,team_id\n",
    "knots": "name,value\nlevel,silver\nlevel,gold\n",
    "marts": "name,anchor,history,where\ndim_client,client,period,[name] <> '[name]'\ndim_team,team,,\n",
    "mappings": """
        mart,column,value,aggregate,choose
        dim_client,client,name,,
        dim_client,team,[team.name],,
        dim_team,best,[client.name],first,"[client.tier] desc, [client.name]"
    """,
    "kpis": """
        metric_name_en,owner,start_date,cron,sql_query
        clients,Ann,2026-03-01,@daily,"select cast('{end_date}' as date) as [date], count(name) as [value] from {{ ref('client_now') }}"
    """,
}


def session_on(folder, **options):
    session = Session(Setup(folder, str(folder / "sheet"), **options))
    asyncio.run(session.check())
    return session


def key_of(draft, tab, **cells):
    [key] = [key for key, row in draft.tab(tab).items() if cells.items() <= row.items()]
    return key


class User:
    """Any request to another host, and any error in the page, is noted in `mishaps`."""

    def __init__(self, browser, address):
        self.origin, self.mishaps = address.partition("/?")[0], []
        self.context = browser.new_context(base_url=self.origin, viewport={"width": 1280, "height": 900})
        self.context.set_default_timeout(60_000)
        self.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.context.on("request", lambda request: request.url.startswith(self.origin) or self.mishaps.append(request))
        self.context.on("weberror", lambda error: self.mishaps.append(error.error))
        self.page = self.context.new_page()
        self.go(address)

    def go(self, address):
        self.page.goto(address)
        self.arrive()

    def arrive(self, heading=None):
        if heading:
            expect(self.page.get_by_role("heading", name=heading, exact=True, level=1)).to_be_visible()
        self.page.wait_for_function("window.did_handshake")

    def follow(self, link, heading):
        self.page.get_by_role("link", name=link).first.click()
        self.arrive(heading)

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def sees(self, text):
        expect(self.page.locator("#app")).to_contain_text(text)

    def cell(self, row, column, grid=0):
        return self.page.locator(".sheet-grid").nth(grid).locator(f'[row-index="{row}"] [col-id="{column}"]')

    def type_in(self, cell, text):
        cell.click()
        self.page.keyboard.type(text)
        self.page.keyboard.press("Tab")

    def pick(self, offer):
        self.page.get_by_role("option", name=offer).first.click()

    def field(self, name):
        return self.page.get_by_role("textbox", name=name, exact=True)

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
