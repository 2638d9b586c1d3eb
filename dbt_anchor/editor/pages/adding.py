"""The dialog that starts a new anchor, mart or KPI."""

from collections.abc import Callable

from nicegui import ui

from dbt_anchor.editor.pages.frame import key_named
from dbt_anchor.editor.widgets.view import View, address, button, heading, text_input
from generator.api import Refusal
from generator.sheet import values
from generator.sheet.editing import Cells

NewRows = list[tuple[str, Cells]]


def new_button(view: View, tab: str, what: str, page: str, more: Callable[[], Callable[[str], NewRows]]) -> None:
    """`more` adds the dialog's other inputs, and returns what makes the rows from a name."""
    session, column = view.session, "metric_name_en" if tab == "kpis" else "name"
    if session.draft.why_locked(tab):
        return

    async def create() -> None:
        try:
            name = (name_input.value or "").strip() if tab == "kpis" else values.name(name_input.value or "")
            if not name or key_named(session, tab, column, name):
                raise ValueError("Give it a name that no other has.")
            with session.draft.step():
                for its_tab, cells in rows_for(name):
                    session.draft.add(its_tab, cells)
        except (ValueError, Refusal) as error:
            problem.text = str(error)
            return
        await session.check()
        ui.navigate.to(address(page, name=name))

    with ui.dialog() as dialog, ui.card().classes("new"):
        heading(f"A new {what}")
        name_input = text_input("Name").props("autofocus").on("keydown.enter", create)
        rows_for = more()
        problem = ui.label().classes("help fault")
        with ui.element().classes("line"):
            button("Add", create, is_main=True)
            button("Cancel", dialog.close)
    button(f"New {what}", dialog.open)


def choice(label: str, options: list[str], value: str | None = None) -> ui.select:
    return ui.select(options, label=label, value=value, with_input=True).props("outlined dense options-dense")
