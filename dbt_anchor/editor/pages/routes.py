"""The editor's addresses."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from fastapi import Request
from nicegui import app, ui
from pydantic import BaseModel

from dbt_anchor.editor.pages.browse import browse_page
from dbt_anchor.editor.pages.entity import entity_page
from dbt_anchor.editor.pages.kpis import kpis_page
from dbt_anchor.editor.pages.marts import marts_page
from dbt_anchor.editor.pages.model import model_page
from dbt_anchor.editor.pages.review import review_page
from dbt_anchor.editor.pages.sheet import sheet_page
from dbt_anchor.editor.pages.sources import feed_page, sources_page
from dbt_anchor.editor.session import Setup
from dbt_anchor.editor.suggestions import Typing, suggest
from generator.api import Refusal

# A page's other parameters come from the address.
PAGES: dict[str, Callable[..., None]] = {
    "/": model_page,
    "/entity": entity_page,
    "/sources": sources_page,
    "/feed": feed_page,
    "/browse": browse_page,
    "/marts": marts_page,
    "/kpis": kpis_page,
    "/sheet": sheet_page,
    "/review": review_page,
}
TICK_SECONDS = 0.3


class Typed(BaseModel):
    tab: str
    column: str
    before: str
    after: str
    key: str = ""
    cells: dict[str, str] = {}


def add_routes(setup: Setup) -> None:
    for path, page in PAGES.items():
        _add_page(setup, path, page)

    @app.post("/suggestions")
    async def suggestions(request: Request, typed: Typed) -> dict[str, Any]:
        session = setup.session(request.state.author)
        typing = Typing(
            typed.tab, typed.column, typed.cells or session.draft.cells(typed.key), typed.before, typed.after
        )
        checked, source = await session.check(), []
        if (feed := typing.feed(checked)) and not session.draft.why_locked(typed.tab):
            with suppress(Refusal):  # with no source to ask, the cell is typed by hand
                source = await session.source_columns(feed)
        part, offers = suggest(typing, checked, session.project, source)
        return {"typed": part, "offers": list(map(asdict, offers))}

    async def tick() -> None:
        for session in [session for session in setup.sessions.values() if session.listeners]:
            await session.tick()

    app.timer(TICK_SECONDS, tick)


def _add_page(setup: Setup, path: str, page: Callable[..., None]) -> None:
    names = list(inspect.signature(page).parameters)[1:]

    @ui.page(path, response_timeout=60)
    async def show(request: Request) -> None:
        session = setup.session(request.state.author)
        await session.catch_up()
        session.doubt_faults()
        page(session, **{name: text for name, text in request.query_params.items() if name in names})
