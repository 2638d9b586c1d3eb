"""The changed cells, what `plan` says of them, and saving."""

from functools import partial

from nicegui import ui

from dbt_anchor.editor import previews
from dbt_anchor.editor.checking import RowFault
from dbt_anchor.editor.draft import Rows
from dbt_anchor.editor.pages.frame import fault_list, frame
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.widgets.view import View, address, button, counted, heading, notice
from dbt_anchor.operating.plan import Plan
from generator.api import Edit, Refusal
from generator.sheet.editing import Cells, naming_columns

MOST_LISTED = 200
ANCHOR_RENAMED = (
    "Renaming the anchor {old} makes a new anchor, {new}. If {old} has been built, its attributes' history stays "
    "behind, and {new} starts from what the source still has."
)


def review_page(session: Session) -> None:
    with frame(session, "Review") as view:
        Review(view)


class Review:
    def __init__(self, view: View) -> None:
        self.view, self.session = view, view.session
        session = view.session
        self.planned = -1  # the version of the draft that the plan is of
        with ui.element().classes("line"):
            heading("Review", 1)
            ui.space()
            self.discard = button("Discard all", self._discard).tooltip("Ctrl+Z brings the edits back.")
            self.save = button("Save", self._save, is_main=True)
        self.outcome = ui.element().classes("stack")
        view.live(lambda: list(session.draft.conflicts), self._conflicts)
        view.live(lambda: session.checked.faults, _faults)
        view.live(lambda: (session.draft.changed, session.checked.numbers), lambda state: self._changes(*state))
        with ui.element().classes("line"):
            heading("Plan")
            names, target = session.targets()
            if len(names) > 1 and not session.setup.is_for_analysts:
                choice = ui.select(names, label="Target", value=target if target in names else None)
                choice.on_value_change(lambda event: self._plan(event.value)).props(
                    "outlined dense options-dense"
                ).classes("target")
            button("Run the plan", lambda: self._plan())
            view.live(
                self._is_outdated, lambda is_so: is_so and ui.label("The sheet has changed since.").classes("fault")
            )
        self.plan = ui.element().classes("stack")
        view.watch(self._enable)
        self._enable()
        if session.draft.changed:
            ui.timer(0, self._plan, once=True)

    def _is_outdated(self) -> bool:
        return self.planned not in (-1, self.session.draft.version)

    def _enable(self) -> None:
        draft = self.session.draft
        self.discard.enabled = bool(draft.changed)
        self.save.enabled = not (self.session.checked.faults or draft.conflicts or draft.why_locked("marts"))

    async def _plan(self, target: str | None = None) -> None:
        self.session.target = target or self.session.target
        self.planned = self.session.draft.version
        self.view.refresh()
        await self.view.answer(self.plan, self.session.ask(previews.plan), _plan)

    async def _save(self) -> None:
        session = self.session
        self.save.props("loading")
        self.planned = -1
        self.plan.clear()
        try:
            said = await session.save()
        except (Refusal, OSError) as refusal:
            with self.outcome.clear():
                notice(f"Not saved. Your edits are still here.\n{refusal}", "error")
            return
        finally:
            self.save.props(remove="loading")
        with self.outcome.clear():
            notice("Saved.", "good")
            ui.label(said).classes("code")
            if not session.setup.is_for_analysts:
                ui.label("To load the warehouse, run this in the project's folder:")
                ui.label(_next_commands(session)).classes("code")

    def _discard(self) -> None:
        self._revert(*self.session.draft.changed)

    def _revert(self, *keys: str) -> None:
        with self.view.editing(), self.session.draft.step():
            for key in keys:
                self.session.draft.revert(key)

    def _settle(self, conflict: Edit, keep_mine: bool) -> None:
        with self.view.editing():
            self.session.draft.settle(conflict, keep_mine)

    def _conflicts(self, conflicts: list[Edit]) -> None:
        if conflicts:
            heading("Changed by someone else too")
        for conflict in conflicts[:MOST_LISTED]:
            theirs = self.session.draft.cells(self.session.draft.theirs(conflict) or "")
            with ui.element().classes("notice warning stack"):
                ui.label(f"{conflict.tab}: {_title(conflict)}").classes("strong")
                if not theirs:
                    ui.label("They removed or renamed this row.")
                if not conflict.after:
                    ui.label("You removed this row, and they changed it.")
                for name in self.session.draft.contested(conflict) if conflict.after else []:
                    mine = (conflict.after or {}).get(name, "")
                    ui.label(f'{name}: yours is "{mine}"' + (f', theirs is "{theirs.get(name, "")}"' if theirs else ""))
                with ui.element().classes("line"):
                    button("Keep theirs", partial(self._settle, conflict, False))
                    button("Use mine", partial(self._settle, conflict, True))

    def _changes(self, changed: Rows, numbers: dict[str, int]) -> None:
        heading(f"Unsaved: {counted(len(changed), 'row')}" if changed else "Nothing is unsaved")
        for row in changed.values():
            if row.tab == "anchors" and row.before and row.after and "name" in row.columns:
                notice(ANCHOR_RENAMED.format(old=row.before.get("name"), new=row.after.get("name")))
        if not changed:
            return
        with ui.element().classes("changes").props("tabindex=0"):
            # What was there before matters most, and a draft of many tables must not push it out of sight.
            for key, row in sorted(changed.items(), key=lambda item: item[1].before is None)[:MOST_LISTED]:
                place = f"{row.tab} {numbers.get(key, row.number) or ''}"
                ui.link(place, address("/sheet", tab=row.tab, row=key, column=row.columns[0]))
                ui.label(_title(row)).classes("strong")
                _cells(row)
                ui.button("Revert", on_click=partial(self._revert, key), color="grey-8").props(
                    "flat dense no-caps size=sm"
                )
        if len(changed) > MOST_LISTED:
            ui.label(f"and {counted(len(changed) - MOST_LISTED, 'more row')}, marked in their tabs").classes("quiet")


def _title(row: Edit) -> str:
    cells: Cells = row.after or row.before or {}
    return " · ".join(cells[name] for name in naming_columns(row.tab) if name in cells)


def _cells(row: Edit) -> None:
    with ui.element():
        if not row.before or not row.after:
            cells = row.after or row.before or {}
            ui.label("; ".join(f"{name}: {text}" for name, text in cells.items())).classes(
                "added" if row.after else "removed"
            )
            return
        for name in row.columns:
            with ui.element().classes("line"):
                ui.label(name).classes("quiet")
                ui.label(row.before.get(name, "blank")).classes("removed" if name in row.before else "quiet")
                ui.label("→")
                ui.label(row.after.get(name, "blank")).classes("added" if name in row.after else "quiet")


def _faults(faults: list[RowFault]) -> None:
    if faults:
        heading(f"{counted(len(faults), 'fault')} to mend before saving")
        with ui.element().classes("fault-list"):
            fault_list(faults)


def _plan(plan: Plan) -> None:
    for model, text in plan.refusals:
        notice(f"{model} would be refused.\n{text}", "error")
    *sections, summary = plan.text().split("\n\n")
    notice(summary, "warning" if plan.refusals else "good")
    if rest := "\n\n".join(sections).partition("Refuse:")[0].strip():
        ui.label(rest).classes("code").props("tabindex=0")


def _next_commands(session: Session) -> str:
    target = f" --target {session.target}" if session.target else ""
    lines = [f"export {name}=…  # the address that you typed" for name in session.setup.worker.secrets]
    if any(feed.row.connection for feed in session.checked.feeds):
        lines.append(f"dbt-anchor extract{target}")
    return "\n".join([*lines, f"dbt build{target}"])
