"""The marts, and one mart with its mappings and a preview."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from dbt_anchor.editor import previews
from dbt_anchor.editor.pages.adding import NewRows, choice, new_button
from dbt_anchor.editor.pages.frame import Item, frame, key_named, row_page
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.widgets import results
from dbt_anchor.editor.widgets.form import form
from dbt_anchor.editor.widgets.grid import Grid
from dbt_anchor.editor.widgets.view import View, address, button, heading, notice
from generator.model.names import short
from generator.sheet.editing import Cells
from generator.sheet.schema import HISTORIES, columns
from generator.sheet.values import items


def marts_page(session: Session, name: str = "") -> None:
    key = key_named(session, "marts", "name", name) if name else None

    def now() -> str:
        return session.draft.cells(key or "").get("name", "").lower()

    def place() -> str:
        return address("/marts", name=now())

    async def preview() -> None:
        await view.answer(box, session.ask(previews.mart, short(now())), _preview)

    with frame(session, "Marts", partial(_items, session), place) as view:
        if not name:
            _overview(view)
        elif row_page(view, key, now, place, "/marts") and key:
            is_cached = "source" in session.draft.cells(key)
            form(view, key, ["name", *(["source"] if is_cached else ["anchor", "history", "where"]), "description"])
            heading("Columns")
            ui.label(
                "In a value, type [ for the anchor's attributes and ties. A cached or hand-written mart has none here."
            ).classes("quiet")
            Grid(
                view,
                "mappings",
                keep=lambda cells: now() in _marts_of(cells),
                preset=lambda: {"mart": now()},
                first=[*_mapping_columns()],
            )
            with ui.element().classes("line"):
                heading("Preview")
                button("Run the preview", preview, is_main=True)
                ui.label("It uses your unsaved edits, and writes nothing.").classes("quiet")
            box = ui.element().classes("stack")


def _mapping_columns() -> list[str]:
    """`mart` comes last, but is shown, as a column may be shared by several."""
    return [*(name for name in columns("mappings") if name != "mart"), "mart"]


def _marts_of(cells: Cells) -> tuple[str, ...]:
    return items(cells.get("mart", "").lower())


def _items(session: Session) -> list[Item]:
    faults = session.checked.faults_by_row()
    faulty = {
        name for key, cells in session.draft.tab("mappings").items() if key in faults for name in _marts_of(cells)
    }
    names = {cells["name"].lower(): key for key, cells in session.draft.tab("marts").items() if "name" in cells}
    listed = [(name, address("/marts", name=name), key in faults or name in faulty) for name, key in names.items()]
    return [("All marts", "/marts", False), *sorted(listed)]


def _overview(view: View) -> None:
    def draw(rows: list[Cells]) -> None:
        if not rows:
            with ui.element().classes("empty"):
                heading("No marts yet")
                ui.label(
                    "A mart is a table for reports: a row for each key of one anchor, with the columns that you choose."
                )
            return
        with ui.element().classes("listing").style("--columns: 4"):
            for name in ("mart", "made from", "history", "description"):
                ui.label(name).classes("head")
            for cells in rows:
                ui.link(cells.get("name", ""), address("/marts", name=cells.get("name")))
                ui.label(cells.get("anchor") or cells.get("source") or "a hand-written model")
                ui.label(cells.get("history", ""))
                ui.label(cells.get("description", ""))

    with ui.element().classes("line"):
        heading("Marts", 1)
        ui.space()
        new_button(view, "marts", "mart", "/marts", partial(_inputs, view.session))
    view.live(lambda: list(view.session.draft.tab("marts").values()), draw)


def _inputs(session: Session) -> Callable[[str], NewRows]:
    names = sorted(anchor.name for anchor in session.checked.anchors)
    anchor = choice("A row for each", names)
    history = choice("History", list(HISTORIES), "none")
    ui.label(columns("marts")["history"].note).classes("quiet")
    starts_full = ui.checkbox("Start with a column for each attribute", value=True).props("dense")

    def rows(name: str) -> NewRows:
        found = session.checked.anchor(anchor.value or "")
        if not found:
            raise ValueError("Choose the anchor." if names else "A mart needs an anchor. Add a source first.")
        paths = {found.bk: "bk"} | {item.row.name: item.row.name for item in found.attributes if starts_full.value}
        mart = {"name": name, "anchor": found.name, "history": history.value or ""}
        mappings = [{"mart": name, "column": column, "value": f"[{path}]"} for column, path in paths.items()]
        return [("marts", mart), *(("mappings", cells) for cells in mappings)]

    return rows


def _preview(preview: previews.Preview) -> None:
    if preview.table:
        results.rows(preview.table)
    else:
        notice(preview.problem)
    results.sql(preview.sql)
