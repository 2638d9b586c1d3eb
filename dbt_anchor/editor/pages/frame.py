"""What is around every page: the sections, search, undo, the faults and the way to review."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nicegui import ui

from dbt_anchor.editor.checking import RowFault
from dbt_anchor.editor.pages.search import search_dialog
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.widgets.view import View, address, button, counted, heading, notice, text_input
from generator.sheet.schema import Row

HERE = Path(__file__).parent
SECTIONS = {"Model": "/", "Sources": "/sources", "Marts": "/marts", "KPIs": "/kpis", "Sheet": "/sheet"}
MOST_FAULTS = 100
Item = tuple[str, str, bool]  # a label, an address (or "" for a heading), and whether it has a fault


@contextmanager
def frame(
    session: Session, section: str, items: Callable[[], list[Item]] | None = None, chosen: Callable[[], str] = str
) -> Iterator[View]:
    view = View(session)
    ui.page_title(f"{section} · {session.project.root.name} · dbt-anchor")
    ui.colors(primary="#c2412d", negative="#b3261e")
    ui.add_css(HERE / "style.css")
    ui.add_head_html(f"<script>{(HERE / 'keys.js').read_text(encoding='utf-8')}</script>")
    _header(view, section)
    with ui.element().classes("body"):
        if items:
            with ui.element("nav").classes("side").props("aria-label=Contents"):
                view.live(lambda: (items(), chosen()), lambda state: _side(*state))
        with ui.element().classes("page").props("id=main tabindex=-1"):
            _notices(view, section)
            yield view


def _header(view: View, section: str) -> None:
    session = view.session
    search = search_dialog(view)

    def move(step: Callable[[], bool], word: str) -> None:
        with view.editing():
            if not step():
                view.say(f"There is nothing to {word}.")

    actions: dict[str, Callable[[], object]] = {
        "search": search.open,
        "undo": lambda: move(session.draft.undo, "undo"),
        "redo": lambda: move(session.draft.redo, "redo"),
    }
    for name, action in actions.items():
        ui.on(f"key_{name}", action)
    with ui.element("header"):
        ui.link("Skip to the content", "#main").classes("skip")
        ui.label(session.project.root.name).classes("brand")
        with ui.element("nav").classes("line").props("aria-label=Sections"):
            for name, path in SECTIONS.items():
                ui.link(name, path).props("aria-current=page" if name == section else "")
        ui.space()
        for name, keys in (("search", "Ctrl+K"), ("undo", "Ctrl+Z"), ("redo", "Ctrl+Shift+Z")):
            tool = ui.button(icon=name, on_click=actions[name], color="grey-8").props("flat dense")
            tool.props(f"aria-label={name.title()}").tooltip(f"{name.title()} ({keys})")
        with ui.button(color=None).props("flat dense no-caps").classes("faults"):
            view.live(lambda: len(session.checked.faults), _fault_count)
            with ui.menu().classes("fault-menu"):
                view.live(lambda: session.checked.faults, fault_list)
        view.live(lambda: len(session.draft.changed) + len(session.draft.conflicts), _review_link)


def _fault_count(count: int) -> None:
    ui.label(counted(count, "fault") if count else "No faults").classes("fault" if count else "quiet")


def _review_link(count: int) -> None:
    link = ui.link(f"Review {counted(count, 'change')}" if count else "Review", "/review")
    link.classes("review unsaved" if count else "review").props["title"] = "Review and save (Ctrl+S)"


def fault_list(faults: list[RowFault]) -> None:
    if not faults:
        ui.label("The sheet has no faults.").classes("fault-item quiet")
    for fault, key in faults[:MOST_FAULTS]:
        place = address("/sheet", tab=fault.tab, row=key, column=fault.column)
        with (ui.link(target=place) if key else ui.element()).classes("fault-item"):
            ui.label(fault.place).classes("strong")
            ui.label(fault.message + " This is mended in the file itself." * bool(fault.tab and not key))
    if len(faults) > MOST_FAULTS:
        ui.label(f"and {len(faults) - MOST_FAULTS:,} more").classes("fault-item quiet")


def _side(items: list[Item], chosen: str) -> None:
    for label, target, has_fault in items:
        if target:
            link = ui.link(label, target).classes("has-fault" if has_fault else "")
            link.props("aria-current=page" if target == chosen else "")
        else:
            ui.label(label).classes("group")


def _notices(view: View, section: str) -> None:
    session = view.session

    def draw(state: tuple[str, int, bool]) -> None:
        problem, conflicts, is_folder = state
        if problem:
            notice(f"The sheet can't be read. It opens here as soon as it can.\n{problem}", "error")
        if conflicts and section != "Review":
            with notice(f"Someone else changed {counted(conflicts, 'row')} that you have edited. "):
                ui.link("Choose whose edit stays.", "/review")
        if not is_folder:
            _read_only(view)

    view.live(lambda: (session.draft.problem, len(session.draft.conflicts), session.draft.book.is_folder), draw)


def _read_only(view: View) -> None:
    def save() -> None:
        with view.editing():
            folder = view.session.save_as_csv(name.value or "")
            if Path(view.session.project.sheet) == folder:
                ui.navigate.reload()
                return
            with dialog.clear(), ui.card():
                ui.label(f"Saved. For commands to read it too, set the var `sheet: {name.value}` in dbt_project.yml.")
                button("Go on", ui.navigate.reload, is_main=True)
            dialog.props("persistent").open()

    with ui.context.client.content:
        dialog = ui.dialog()
    with ui.element().classes("notice info line"):
        ui.label("A workbook or a Google sheet is open for reading. To edit it here, save it as CSV files.")
        if not view.session.setup.is_for_analysts:
            name = text_input("Folder", "sheet")
            button("Save as CSV files", save)


def row_page(view: View, key: str | None, title: Callable[[], str], place: Callable[[], str], back: str) -> bool:
    """The top of a page about one row. False if the sheet has no such row."""
    draft = view.session.draft
    if not key:
        notice("The sheet has nothing of this name. It may have been renamed or removed.", "info")
        return False

    def draw(state: tuple[str, bool]) -> None:
        name, exists = state
        heading(name or "Unnamed", 1)
        if not exists:
            notice("This row has been removed, or changed elsewhere.", "info")
        elif view.client.has_socket_connection:
            ui.navigate.history.replace(place())

    def remove() -> None:
        with view.editing():
            with draft.step():
                draft.remove(key)
                for other in _parts_of(view.session, key):
                    draft.remove(other)
            ui.navigate.to(back)

    with ui.element().classes("line"):
        view.live(lambda: (title(), bool(draft.cells(key))), draw)
        ui.space()
        if not draft.why_locked(draft.rows[key].tab):
            button("Remove", remove).tooltip("With the rows that are only its own. Ctrl+Z undoes that.")
    return True


def _parts_of(session: Session, key: str) -> list[str]:
    checked = session.checked
    marts = checked.warehouse.marts if checked.warehouse else []
    rows: list[Row] = []
    for anchor in (anchor for anchor in checked.anchors if checked.key_of(anchor.row) == key):
        rows += [row for member in anchor.attributes for row in member.rows]
        rows += [row for member in [*anchor.ties_and_links, *anchor.incoming] for row in member.rows]
    for mart in (mart for mart in marts if checked.key_of(mart.row) == key):
        rows += [mapping for mapping in mart.mappings if len(mapping.mart) == 1]
    return list(dict.fromkeys(map(checked.key_of, rows)))


def key_named(session: Session, tab: str, column: str, name: str) -> str | None:
    rows = session.draft.tab(tab)
    return next((key for key, cells in rows.items() if cells.get(column, "").lower() == name.lower()), None)
