"""A source's tables, to look at and to draft, as `add` does."""

import os
from functools import partial

from nicegui import events, ui

from dbt_anchor.drafting.catalogue import SourceTable
from dbt_anchor.editor import browsing
from dbt_anchor.editor.browsing import Place
from dbt_anchor.editor.pages.frame import frame
from dbt_anchor.editor.pages.sources import source_items
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.warehouse import Table
from dbt_anchor.editor.widgets import results
from dbt_anchor.editor.widgets.view import View, button, counted, heading, notice, text_input
from generator.api import Refusal
from generator.sheet import values
from generator.sheet.writing import Drafts

VARIABLE = "DBT_ENV_SECRET_SOURCE_"
PLACES = {"connection": "In another database", "warehouse": "In the warehouse"}
LISTED = ("table", "key", "columns", "note")
NAME_CELL = """<q-td :props="props">
    <button class="as-link" @click="$parent.$emit('peek', props.value)">{{ props.value }}</button>
</q-td>"""
ADDRESS_HELP = (
    "Such as sqlite:///shop.db or postgresql://user:password@host/shop. It is kept only until the editor stops. "
    "Leave it blank if {variable} has it."
)


def browse_page(session: Session) -> None:
    with frame(session, "Sources", partial(source_items, session), lambda: "/browse") as view:
        heading("Browse and add tables", 1)
        if session.setup.is_for_analysts:
            notice("Sources are left to an engineer.", "info")
        else:
            Browser(view)


class Browser:
    def __init__(self, view: View) -> None:
        self.view, self.session = view, view.session
        named = [name.removeprefix(VARIABLE).lower() for name in os.environ if name.startswith(VARIABLE)]
        last = self.session.checked.feeds[-1].row if self.session.checked.feeds else None
        is_remote = bool(last.connection) if last else True
        ui.label("Where are the tables? Nothing is copied or changed by looking.").classes("quiet")
        self.where = ui.toggle(PLACES, value="connection" if is_remote else "warehouse", on_change=self._show_inputs)
        self.where.props("no-caps dense unelevated toggle-color=grey-8").classes("choice")
        with ui.element().classes("line").on("keydown.enter", self._list):
            first = (last.connection or last.source) if last else next(iter(named), "")
            self.source = text_input("Name of the source", first).on_value_change(self._show_inputs)
            self.schema = text_input("Schema (optional)")
            self.database = text_input("Database (optional)")
            self.address = text_input("Address").props("type=password autocomplete=off").classes("grow")
            button("List tables", self._list, is_main=True)
        self.help = ui.label().classes("quiet")
        self.box = ui.element().classes("stack")
        self._show_inputs()

    def _show_inputs(self) -> None:
        is_remote = self.where.value == "connection"
        self.address.visible, self.database.visible = is_remote, not is_remote
        variable = VARIABLE + ((self.source.value or "").strip().upper() or "<NAME>")
        self.help.text = (
            ADDRESS_HELP.format(variable=variable) if is_remote else "The default schema is the source's name."
        )

    async def _list(self) -> None:
        try:
            source = values.name(self.source.value or "")
        except ValueError:
            self.view.say("Give the source a short name, such as shop: Latin letters, digits and _.", is_bad=True)
            return
        schema = (self.schema.value or "").strip()
        place = Place(source, schema, (self.database.value or "").strip())
        if self.where.value == "connection":
            place = Place(source, schema, connection=source)
            if self.address.value:
                self.session.setup.worker.secrets[VARIABLE + source.upper()] = self.address.value
        await self.view.answer(self.box, self.session.ask(browsing.tables, place), partial(Tables, self.view, place))


class Tables:
    def __init__(self, view: View, place: Place, tables: list[SourceTable]) -> None:
        self.view, self.session, self.place = view, view.session, place
        with ui.element().classes("line"):
            heading(counted(len(tables), "table"))
            ui.label("Tick those to draft. A table's name shows its first rows.").classes("quiet")
            ui.space()
            text_input("Filter").on_value_change(self._filter)
        with ui.element().classes("rows"):
            columns = [{"name": name, "field": name, "label": name, "align": "left"} for name in LISTED]
            rows = list(map(self._row, tables))
            self.listing = ui.table(columns=columns, rows=rows, row_key="table", selection="multiple")
        self.listing.props("dense flat hide-bottom").on("peek", self._peek).add_slot("body-cell-table", NAME_CELL)
        with ui.element().classes("line"):
            button("Draft the ticked tables", self._draft, is_main=True)
            self.historized = ui.checkbox("Keep the history of their attributes").props("dense")
            self.key = text_input("Key, if the table declares none").classes("grow")
        self.box = ui.element().classes("stack")

    def _row(self, table: SourceTable) -> dict[str, object]:
        feeds = [feed.row for feed in self.session.checked.feeds]
        is_drafted = any((row.source, row.table) == (self.place.source, table.name) for row in feeds)
        note = table.failure or ("in the sheet" if is_drafted else "a view" * table.is_view)
        return dict(zip(LISTED, [table.name, ", ".join(table.key), len(table.columns) or "", note], strict=True))

    def _filter(self, event: events.ValueChangeEventArguments[str]) -> None:
        self.listing.filter = event.value

    async def _peek(self, event: events.GenericEventArguments) -> None:
        def draw(table: Table) -> None:
            heading(event.args)
            results.rows(table)

        await self.view.answer(self.box, self.session.ask(browsing.sample, self.place, event.args), draw)

    async def _draft(self) -> None:
        names, key = [row["table"] for row in self.listing.selected], list(values.items(self.key.value or ""))
        if not names or (key and len(names) > 1):
            self.view.say("A key goes with one table." if names else "Tick at least one table.", is_bad=True)
        else:
            await self.view.answer(self.box, self._add(names, key), _drafted)

    async def _add(self, names: list[str], key: list[str]) -> tuple[Drafts, list[str]]:
        draft, version = self.session.draft, self.session.draft.version
        drafts, notes = await self.session.ask(browsing.draft, self.place, names, key, bool(self.historized.value))
        if version != draft.version:  # as after a second click, whose rows would be there twice
            raise Refusal("The sheet changed meanwhile. Look at the model, and draft again what it lacks.")
        with draft.step():
            for tab, rows in drafts.items():
                for cells in rows:
                    draft.add(tab, cells)
        await self.session.check()
        return drafts, notes


def _drafted(result: tuple[Drafts, list[str]]) -> None:
    drafts, notes = result
    counts = [f"{len(rows)} to {tab}" for tab, rows in drafts.items() if rows]
    with notice(f"Drafted rows: {', '.join(counts)}. " if counts else "There is nothing to add. ", "good"):
        ui.link("Open the model, and mark what should be historized.", "/")
    for note in notes:
        ui.label(note)
