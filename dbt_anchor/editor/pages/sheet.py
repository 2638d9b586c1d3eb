"""Every tab as a grid."""

from functools import partial

from nicegui import ui

from dbt_anchor.editor.pages.frame import Item, frame
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.widgets.grid import Grid
from dbt_anchor.editor.widgets.view import address, heading, text_input
from generator.sheet.schema import TABS


def sheet_page(session: Session, tab: str = "", row: str = "", column: str = "") -> None:
    tab = tab if tab in TABS else next(iter(TABS))
    with frame(session, "Sheet", partial(_items, session), lambda: address("/sheet", tab=tab)) as view:
        with ui.element().classes("line"):
            heading(tab, 1)
            ui.label(TABS[tab].__doc__ or "").classes("quiet")
        grid = Grid(view, tab, start=(row, column) if row else None)
        with grid.tools:
            ui.space()
            text_input("Filter").on_value_change(lambda event: grid.element.run_method("search", event.value))


def _items(session: Session) -> list[Item]:
    faulty = {fault.tab for fault, _ in session.checked.faults}
    return [(tab, address("/sheet", tab=tab), tab in faulty) for tab in TABS]
