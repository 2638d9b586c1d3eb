"""One entity: its neighbours, attributes and ties, and the history of one of its keys."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from dbt_anchor.drafting.catalogue import SourceColumn
from dbt_anchor.drafting.names import as_sql
from dbt_anchor.editor import diagram, previews
from dbt_anchor.editor.pages.frame import frame, key_named, row_page
from dbt_anchor.editor.pages.model import model_items, picture
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.warehouse import Table
from dbt_anchor.editor.widgets import results
from dbt_anchor.editor.widgets.form import form
from dbt_anchor.editor.widgets.grid import Grid
from dbt_anchor.editor.widgets.view import View, address, button, heading, notice, text_input
from dbt_anchor.names import identifier, looks_secret
from generator.model.entities import Anchor, Feed


def entity_page(session: Session, name: str = "", row: str = "") -> None:
    key = key_named(session, "anchors", "name", name)

    def now(column: str = "name") -> str:
        return session.draft.cells(key or "").get(column, "").lower()

    def place() -> str:
        return address("/entity", name=now())

    def anchor() -> Anchor | None:
        return session.checked.anchor(now())

    with frame(session, "Model", lambda: model_items(session, now("domain") or "core"), place) as view:
        if not row_page(view, key, now, place, "/") or not key:
            return
        form(view, key, ["name", "key_type", "feed", "materialized", "domain", "description"])
        picture(view, lambda: diagram.of_anchors([found]) if (found := anchor()) else "", "near")

        heading("Attributes")
        grid = Grid(
            view,
            "attributes",
            keep=lambda cells: cells.get("anchor", "").lower() == now(),
            preset=lambda: {"anchor": now()},
            first=["name", "type", "historized", "feed", "value", "description"],
            start=(row, "name") if row else None,
        )
        if not session.draft.why_locked("attributes"):
            with grid.tools:
                button("Add from the source", partial(_add_columns, view, anchor))

        heading("Ties")
        Grid(
            view,
            "ties",
            keep=lambda cells: now() in (cells.get("anchor1", "").lower(), cells.get("anchor2", "").lower()),
            preset=lambda: {"anchor1": now(), "cardinality": "many-to-one"},
            first=["anchor1", "anchor2", "cardinality", "historized", "value", "feed", "role2"],
        )
        _history(view, anchor)


def _history(view: View, anchor: Callable[[], Anchor | None]) -> None:
    async def look_up(text: str | None = None) -> None:
        key.value = text = text or (key.value or "").strip()
        if not (found := anchor()):
            view.say("Mend this anchor's faults first.", is_bad=True)
        elif text:
            await view.answer(box, view.session.ask(previews.key_history, found.name, text), partial(draw, found, text))
        else:
            await view.answer(box, view.session.ask(previews.some_keys, found.name), offer)

    def offer(table: Table) -> None:
        with ui.element().classes("line"):
            ui.label("Some of its keys:" if table.rows else "It has no keys yet.").classes("quiet")
            for (text,) in table.rows:
                button(text or "", partial(look_up, text))

    def draw(found: Anchor, text: str, table: Table) -> None:
        if table.rows:
            survivor = table.rows[0][table.columns.index(found.bk)]
            if found.same_as and survivor != text:
                notice(f'"{text}" is the same {found.name} as "{survivor}". This is the history of both.', "info")
            results.timeline(table, hidden=[found.id, found.bk])
        else:
            notice(f'No {found.name} with the key "{text}" has a history here. Join the parts of a key with |.', "info")

    heading("History of a key")
    with ui.element().classes("line"):
        key = text_input("Business key").on("keydown.enter", lambda: look_up())
        button("Look up", lambda: look_up())
        ui.label("Leave it blank to be offered some.").classes("quiet")
    box = ui.element().classes("stack")


async def _add_columns(view: View, anchor: Callable[[], Anchor | None]) -> None:
    found, draft = anchor(), view.session.draft
    if not found or not found.feed:
        view.say("Give this anchor a feed first.", is_bad=True)
        return

    def add(boxes: list[tuple[ui.checkbox, SourceColumn]]) -> None:
        with view.editing(), draft.step():
            for column in (column for box, column in boxes if box.value):
                name = identifier(column.name)
                value = "" if name == column.name else as_sql([column.name])
                cells = {"name": name, "type": column.type, "value": value, "description": column.comment}
                draft.add("attributes", {"anchor": found.name} | cells)
        dialog.close()

    def draw(feed: Feed, columns: list[SourceColumn]) -> None:
        cells = [*feed.row.key, *(item.value for item in feed.attributes)]
        cells += [part for tie in feed.ties for part in tie.row.value]
        used = {name.lower() for cell in cells for name in cell.columns}
        free = [column for column in columns if column.name.lower() not in used]
        if not free:
            ui.label("The sheet uses every column of this table.")
            return
        boxes = [(ui.checkbox(_label(column)).props("dense"), column) for column in free]
        button("Add as attributes", lambda: add(boxes), is_main=True)

    with view.client.content, ui.dialog(value=True) as dialog, ui.card().classes("new"):
        heading(f"Other columns of {found.feed.origin}")
        box = ui.element().classes("stack")
        button("Close", dialog.close)
    await view.answer(box, view.session.source_columns(found.feed, afresh=True), partial(draw, found.feed))


def _label(column: SourceColumn) -> str:
    return f"{column.name} ({column.type}{', looks like a secret' * looks_secret(column.name, column.type)})"
