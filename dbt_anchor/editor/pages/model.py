"""The diagram of the model, or of one domain."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from dbt_anchor.editor import diagram
from dbt_anchor.editor.pages.adding import NewRows, choice, new_button
from dbt_anchor.editor.pages.frame import Item, frame
from dbt_anchor.editor.pages.search import search_box
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.widgets.view import View, address, button, heading
from generator.sheet.types import KEY_TYPES

MOST_IN_ONE_PICTURE = 30
WIDEST_FITTED = 1000  # points: a wider picture scrolls, as it couldn't be read if it were shrunk
LEGEND = (
    "○ static   ◉ with history   A crow's foot is at the end that has many. A rounded box on a dashed line is a knot."
)


def model_page(session: Session, domain: str = "") -> None:
    with frame(session, "Model", partial(model_items, session, domain), lambda: address("/", domain=domain)) as view:
        with ui.element().classes("line"):
            heading(domain or "The model", 1)
            ui.space()
            search_box(view, "Search")
            new_button(view, "anchors", "anchor", "/entity", partial(_anchor_inputs, session, domain))
        view.live(lambda: not session.draft.tab("anchors") and not session.draft.problem, partial(_welcome, session))
        picture(view, lambda: _svg(session, domain), "whole")


def model_items(session: Session, open_domain: str) -> list[Item]:
    """In a large model, only one domain's anchors are listed."""
    faults, rows = session.checked.faults_by_row(), session.draft.tab("anchors")
    members = [*session.draft.tab("attributes").items(), *session.draft.tab("ties").items()]
    faulty = {cells.get("anchor", cells.get("anchor1", "")).lower() for key, cells in members if key in faults}
    domains: dict[str, list[Item]] = {}
    for key, cells in rows.items():
        name = cells.get("name", "").lower()
        item = (f"\u2003{name}", address("/entity", name=name), key in faults or name in faulty)
        domains.setdefault(cells.get("domain", "core").lower(), []).extend([item] * bool(name))
    items: list[Item] = [("The whole model", "/", False)]
    for domain, anchors in sorted(domains.items()):
        is_open = domain == open_domain or len(rows) <= MOST_IN_ONE_PICTURE
        items.append((domain, address("/", domain=domain), not is_open and any(item[2] for item in anchors)))
        items += sorted(anchors) if is_open else []
    return items


def picture(view: View, svg: Callable[[], str], classes: str) -> None:
    def draw(text: str) -> None:
        if text:
            box = ui.html(text, sanitize=False).classes(f"diagram {classes}")  # it holds only checked names
            fits = diagram.width(text) <= WIDEST_FITTED
            box.classes("fitted" if fits else "")
            with ui.element().classes("line"):
                ui.label(LEGEND).classes("quiet legend")
                ui.space()
                ui.switch("Fit", value=fits, on_change=lambda: box.classes(toggle="fitted")).props("dense size=sm")

    view.live(svg, draw)


def _svg(session: Session, domain: str) -> str:
    anchors = [anchor for anchor in session.checked.anchors if domain in ("", anchor.row.domain)]
    if len(anchors) > MOST_IN_ONE_PICTURE and len({anchor.row.domain for anchor in anchors}) > 1:
        return diagram.of_domains(anchors)
    return diagram.of_anchors(anchors) if anchors else ""


def _welcome(session: Session, is_empty: bool) -> None:
    if not is_empty:
        return
    with ui.element().classes("empty"):
        heading("Start from your source's tables")
        ui.label(
            "1. Choose tables. Each becomes an anchor, with its columns as attributes and its foreign keys as ties."
        )
        ui.label("2. Mark the attributes whose history you want to keep.")
        ui.label("3. Add a mart and a KPI, then review and save.")
        if not session.setup.is_for_analysts:
            button("Browse a source", lambda: ui.navigate.to("/browse"), is_main=True)


def _anchor_inputs(session: Session, domain: str) -> Callable[[str], NewRows]:
    key_type = choice("Type of its key", list(KEY_TYPES), "text")
    feed = choice("Feed, if it has one", [feed.full_name for feed in session.checked.feeds])
    return lambda name: [
        ("anchors", {"name": name, "key_type": key_type.value or "", "feed": feed.value or "", "domain": domain})
    ]
