"""A tab, or some of its rows, as a grid that is made from the sheet's schema."""

from collections.abc import Callable, Sequence
from typing import Any

from nicegui import events, ui
from nicegui.elements import aggrid, codemirror  # noqa: F401  (they register the libraries that ours import)

from dbt_anchor.editor.widgets.view import View, button, counted
from generator.sheet.editing import Cells
from generator.sheet.schema import Column, columns


def is_sql(column: Column) -> bool:
    return column.note.startswith("SQL") or ": SQL" in column.note


class SheetGrid(ui.element, component="sheet_grid.js", dependencies=["cell_text.js"]):
    pass


class Grid:
    """`preset` gives the cells of a new row, and those columns are left out unless `first` names them."""

    def __init__(
        self,
        view: View,
        tab: str,
        keep: Callable[[Cells], bool] | None = None,
        preset: Callable[[], Cells] = dict,
        first: Sequence[str] = (),
        start: tuple[str, str] | None = None,
    ) -> None:
        self.view, self.session, self.tab, self.keep, self.preset = view, view.session, tab, keep, preset
        self.shown, self.place = self._rows(), ("", "")
        self.order: list[str] | None = list(self.shown)
        known, locked = columns(tab), self.session.draft.why_locked(tab)
        self.names = list(dict.fromkeys([*first, *(name for name in known if name not in preset())]))
        with ui.element().classes("line") as self.tools:
            if not locked:
                button("Add a row", lambda: self.element.run_method("goTo"))
                button("Remove rows", lambda: self.element.run_method("removeRows")).tooltip("Ctrl+Delete")
                button("Fill down", lambda: self.element.run_method("fillDown")).tooltip("Ctrl+D")
        self.element = SheetGrid()
        self.element.classes("part" if keep else "whole")
        self.element.props.update(
            tab=tab,
            columns=[self._column(known[name]) for name in self.names],
            rows=list(self.shown.values()),
            preset=preset(),
            isLocked=bool(locked),
            start=start and {"id": start[0], "column": start[1]},
        )
        self.help = ui.label(locked).classes("help").props("role=status tabindex=-1")
        self.element.on("edit", self._edit).on("remove", self._remove).on("place", self._focus)
        self.element.on("leave", js_handler=f"() => getHtmlElement({self.help.id}).focus()")
        self.element.on("overflow", lambda: view.say("That has more columns than fit from here on.", is_bad=True))
        view.watch(self.update)

    def update(self) -> None:
        rows = self._rows()
        differing = [row for key, row in rows.items() if self.shown.get(key) != row]
        order = list(rows) if list(rows) != self.order else None
        self.shown, self.order = rows, list(rows)
        if differing or order is not None:
            self.element.run_method("patch", differing, order)
        if self.element.props["preset"] != self.preset():
            self.element.props["preset"] = self.preset()
        self._explain()

    def _rows(self) -> dict[str, dict[str, Any]]:
        draft, checked = self.session.draft, self.session.checked
        faults, rows = checked.faults_by_row(), {}
        for key, cells in draft.tab(self.tab).items():
            if not self.keep or self.keep(cells):
                row = draft.rows[key]
                rows[key] = {
                    "id": key,
                    "number": checked.numbers.get(key),
                    "cells": cells,
                    "faults": faults.get(key, {}),
                    "changed": [] if row.before == cells else row.columns,
                }
        return rows

    def _column(self, column: Column) -> dict[str, Any]:
        longest = max((len(row["cells"].get(column.name, "")) for row in self.shown.values()), default=0)
        least = 14 if column.is_required or column.name == "value" else len(column.name) + 1
        return {
            "name": column.name,
            "heading": column.name + " *" * column.is_required,
            "note": column.note,
            "width": min(300, 24 + 8 * max(longest, least)),
            "isSql": is_sql(column),
            "isWide": column.name == self.names[-1],
        }

    def _edit(self, event: events.GenericEventArguments) -> None:
        changes, draft = event.args["changes"], self.session.draft
        for change in changes:  # the page shows them already, and must be told if they are refused
            self.shown.pop(change["id"], None)
            self.order = None if change["isNew"] else self.order
        with self.view.editing():
            if len(changes) == 1 and not changes[0]["isNew"]:
                self.view.say(*self.session.put(changes[0]["id"], changes[0]["cells"], changes[0]["was"]))
                return
            with draft.step():
                for change in changes:
                    if change["isNew"]:
                        draft.add(self.tab, self.preset() | change["cells"], change["id"])
                    else:
                        draft.put(change["id"], change["cells"], change["was"])

    def _remove(self, event: events.GenericEventArguments) -> None:
        keys, draft = event.args["ids"], self.session.draft
        with self.view.editing():
            with draft.step():
                for key in keys:
                    draft.remove(key)
            self.view.say(f"Removed {counted(len(keys), 'row')}. Ctrl+Z undoes that.")

    def _focus(self, event: events.GenericEventArguments) -> None:
        self.place = event.args["id"], event.args["column"]
        self._explain()

    def _explain(self) -> None:
        """The line under the grid: the fault of the cell in focus, or else its column's help."""
        key, name = self.place
        if name in columns(self.tab):
            faults = self.shown.get(key, {}).get("faults", {})
            fault = faults.get(name) or faults.get("")
            self.help.text = f"{name}: {fault or columns(self.tab)[name].note}"
            self.help.classes(add="fault" if fault else "", remove="" if fault else "fault")
