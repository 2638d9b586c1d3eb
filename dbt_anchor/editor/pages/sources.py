"""The feeds, how each stands, and its loads."""

from functools import partial
from typing import Any

from nicegui import ui

from dbt_anchor.editor import previews
from dbt_anchor.editor.pages.frame import Item, frame, row_page
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.widgets import results
from dbt_anchor.editor.widgets.form import form
from dbt_anchor.editor.widgets.view import address, button, heading, notice
from dbt_anchor.operating.drift import drift_lines
from dbt_anchor.operating.status import Status

MOST_LOADS = 120


def sources_page(session: Session) -> None:
    if not session.draft.tab("sources") and not session.draft.why_locked("sources"):
        ui.navigate.to("/browse")

    async def ask() -> None:
        await view.answer(box, session.ask(previews.status, None), partial(_feeds, session))

    with frame(session, "Sources", partial(source_items, session), lambda: "/sources") as view:
        with ui.element().classes("line"):
            heading("Feeds", 1)
            ui.space()
            button("Refresh", ask)
        box = ui.element().classes("stack")
        if session.checked.feeds:
            ui.timer(0, ask, once=True)
        else:
            ui.label("There are no feeds yet.")


def feed_page(session: Session, name: str = "") -> None:
    feed = session.checked.feed(name)
    key = session.checked.key_of(feed.row) if feed else None

    def now() -> str:
        checked = session.checked
        return next((feed.full_name for feed in checked.feeds if checked.key_of(feed.row) == key), name)

    def place() -> str:
        return address("/feed", name=now())

    async def ask() -> None:
        await view.answer(box, session.ask(previews.status, now()), _loads)

    with frame(session, "Sources", partial(source_items, session), place) as view:
        if not row_page(view, key, now, place, "/sources") or not key:
            return
        form(view, key, ["source", "table", "feed", "kind", "key", "valid_from", "description"])
        with ui.element().classes("line"):
            heading("Loads")
            button("Refresh", ask)
        box = ui.element().classes("stack")
        ui.timer(0, ask, once=True)


def source_items(session: Session) -> list[Item]:
    checked, faults = session.checked, session.checked.faults_by_row()
    items: list[Item] = [("All feeds", "/sources", False)]
    if not session.setup.is_for_analysts:
        items.append(("Add tables", "/browse", False))
    for source in sorted({feed.row.source for feed in checked.feeds}):
        items.append((source, "", False))
        feeds = [feed for feed in checked.feeds if feed.row.source == source]
        items += sorted((f.name, address("/feed", name=f.full_name), checked.key_of(f.row) in faults) for f in feeds)
    return items


def _feeds(session: Session, status: Status) -> None:
    found = {feed["feed"]: feed for feed in status.feeds}
    with ui.element().classes("listing").style("--columns: 5"):
        for name in ("feed", "state", "last run (UTC)", "rows", "last new rows (UTC)"):
            ui.label(name).classes("head")
        for name in sorted(feed.full_name for feed in session.checked.feeds):
            feed = found.get(name, {})
            ui.link(name, address("/feed", name=name))
            _state(feed)
            ui.label(results.short_time(feed.get("last_run")))
            ui.label(f"{feed.get('rows', 0):,}")
            ui.label(results.short_time(feed.get("last_load")))


def _state(feed: dict[str, Any]) -> None:
    states = {
        "failed": feed.get("failure"),
        "copy failed": feed.get("has_copy_failed"),
        "stale": feed.get("is_stale"),
        "replaced": feed.get("is_retired"),
        "never run": not feed.get("last_run"),
    }
    state = next((word for word, holds in states.items() if holds), "ok")
    ui.label(state).classes({"ok": "good", "replaced": "quiet", "never run": "quiet"}.get(state, "fault"))


def _loads(status: Status) -> None:
    for feed in status.feeds:
        with ui.element().classes("line"):
            _state(feed)
            ui.label(f"Last run: {results.short_time(feed['last_run'])} UTC" if feed["last_run"] else "").classes(
                "quiet"
            )
    for failure in filter(None, (item["failure"] for item in [*status.copies, *status.feeds])):
        notice(failure, "error")
    if drift := drift_lines(status.drift):
        notice("\n".join(drift))
    if status.loads:
        results.loads_chart(status.loads[-MOST_LOADS:])
    else:
        ui.label("It has no loads yet.").classes("quiet")
