"""Finds an entity, attribute, feed, mart or KPI by a part of its name or description."""

from collections.abc import Iterator

from nicegui import ui

from dbt_anchor.editor.checking import Checked
from dbt_anchor.editor.widgets.view import View, address, text_input

MOST_FOUND = 12
Found = tuple[str, str, str, str]  # a name, what it is, its address and its description


def find(checked: Checked, text: str) -> list[Found]:
    words = text.lower().split()
    found = [item for item in _everything(checked) if all(word in f"{item[0]} {item[3]}".lower() for word in words)]
    found.sort(key=lambda item: (not all(word in item[0].lower() for word in words), len(item[0])))
    return found[:MOST_FOUND] if words else []


def search_box(view: View, label: str) -> ui.input:
    def show() -> None:
        found = find(view.session.checked, box.value or "")
        with results.clear():
            for name, kind, target, _ in found:
                with ui.link(target=target).classes("found"):
                    ui.label(name)
                    ui.label(kind).classes("quiet")
            if box.value and not found:
                ui.label("Nothing has that name.").classes("found quiet")

    def open_first() -> None:
        for _, _, target, _ in find(view.session.checked, box.value or "")[:1]:
            ui.navigate.to(target)

    with ui.element().classes("search"):
        box = text_input(label).on_value_change(show).on("keydown.enter", open_first)
        results = ui.element().classes("results")
    return box


def search_dialog(view: View) -> ui.dialog:
    with ui.dialog().props("position=top transition-duration=0") as dialog, ui.card().classes("search-card"):
        search_box(view, "Search the sheet").props("autofocus")
    return dialog


def _everything(checked: Checked) -> Iterator[Found]:
    for anchor in checked.anchors:
        page = address("/entity", name=anchor.name)
        yield anchor.name, "anchor", page, anchor.row.description
        for item in anchor.attributes:
            yield (
                f"{anchor.name}.{item.row.name}",
                "attribute",
                f"{page}&row={checked.key_of(item.row)}",
                item.row.description,
            )
    for feed in checked.feeds:
        yield feed.full_name, "feed", address("/feed", name=feed.full_name), feed.row.description
    if warehouse := checked.warehouse:
        for knot in warehouse.knots:
            yield knot.name, "knot", address("/sheet", tab="knots", row=checked.key_of(knot.rows[0])), ""
        for mart in warehouse.marts:
            yield mart.row.name, "mart", address("/marts", name=mart.row.name), mart.row.description
        for kpi in (kpi.row for kpi in warehouse.kpis):
            yield kpi.metric_name_en, "KPI", address("/kpis", name=kpi.metric_name_en), kpi.short_description_md
