"""One row of a tab as a form, made from the sheet's schema."""

from collections.abc import Sequence

from nicegui import events, ui

from dbt_anchor.editor.renaming import NAMING
from dbt_anchor.editor.widgets.grid import is_sql
from dbt_anchor.editor.widgets.view import View
from generator.sheet.cells import as_text
from generator.sheet.schema import Column, columns

LONG = ("sql_query", "query", "long_description_md")


class FormField(ui.element, component="form_field.js", dependencies=["cell_text.js"]):
    pass


def form(view: View, key: str, first: Sequence[str]) -> None:
    """The `first` columns and those that are filled. The others are folded away."""
    known, cells = columns(view.session.draft.rows[key].tab), view.session.draft.cells(key)
    faults = view.session.checked.faults_by_row().get(key, {})
    shown = list(dict.fromkeys([*first, *(name for name in known if name in faults or known[name].is_required)]))
    with ui.element().classes("form"):
        for name in shown:
            Field(view, key, known[name])
    if others := [name for name in known if name not in shown]:
        filled = [name for name in others if name in cells]
        title = f"More cells{': ' * bool(filled)}{', '.join(filled)}"
        with ui.expansion(title).props("dense switch-toggle-side").classes("more"), ui.element().classes("form"):
            for name in others:
                Field(view, key, known[name])
        view.live(
            lambda: _hidden_faults(view, key, others),
            lambda lines: [ui.label(line).classes("help fault") for line in lines],
        )


def _hidden_faults(view: View, key: str, names: list[str]) -> list[str]:
    faults = view.session.checked.faults_by_row().get(key, {})
    return [f"{name}: {faults[name]}" for name in names if name in faults]


class Field:
    def __init__(self, view: View, key: str, column: Column) -> None:
        self.view, self.session, self.key, self.name = view, view.session, key, column.name
        self.tab = self.session.draft.rows[key].tab
        self.shown = self.session.draft.cells(key).get(self.name, "")
        is_wide = self.name in LONG or "description" in self.name
        with ui.element().classes("field wide" if is_wide else "field") as self.box:
            ui.label(self.name + " *" * column.is_required).classes("field-name").tooltip(column.note)
            self.editor = FormField().on("edit", self._edit)
            self.fault = ui.label().classes("help fault")
            ui.label(column.note).classes("field-note")
        self.editor.classes(" ".join(["sql"] * is_sql(column) + ["long"] * (self.name in LONG)))
        self.editor.props.update(
            text=self.shown,
            label=self.name,
            isSql=is_sql(column),
            isLong=self.name in LONG,
            isName=self.name in NAMING.get(self.tab, ()),
            isLocked=bool(self.session.draft.why_locked(self.tab)),
        )
        self.editor.props["place"] = {"tab": self.tab, "column": self.name, "key": key}
        self.update()
        view.watch(self.update)

    def update(self) -> None:
        draft = self.session.draft
        text = draft.cells(self.key).get(self.name, "")
        if text != self.shown:
            self.shown = text
            self.editor.run_method("show", text)
        self.editor.props["text"] = text  # for a folded field, which is made only when it is opened
        self.fault.text = self.session.checked.faults_by_row().get(self.key, {}).get(self.name, "")
        row = draft.rows.get(self.key)
        marks = {"faulty": bool(self.fault.text), "changed": bool(row and self.name in row.columns)}
        for mark, holds in marks.items():
            self.box.classes(add=mark if holds else "", remove="" if holds else mark)

    def _edit(self, event: events.GenericEventArguments) -> None:
        self.shown = as_text(event.args["text"])
        with self.view.editing():
            notes = self.session.put(self.key, {self.name: self.shown}, {self.name: event.args["was"]}, is_typing=True)
            self.view.say(*notes)
