"""Rows, SQL, charts and timelines. Each takes data as text, and shows it as text."""

import re
from itertools import groupby
from typing import Any

from nicegui import ui

from dbt_anchor.editor.warehouse import Table
from dbt_anchor.editor.widgets.view import counted, notice

COLORS = ["#c2412d", "#2f6f9f", "#8a8f98", "#3f8f5f", "#b7791f", "#7b5ea7", "#1f8a8a", "#b0487a"]
DAYS = {"formatter": "{yyyy}-{MM}-{dd}", "hideOverlap": True, "padding": [0, 8]}
CHART: dict[str, Any] = {
    "color": COLORS,
    "animation": False,
    "aria": {"enabled": True},
    "tooltip": {"trigger": "axis", "renderMode": "richText"},
    "grid": {"left": 8, "right": 40, "top": 36, "bottom": 8, "containLabel": True},
}


def rows(table: Table) -> None:
    count = counted(len(table.rows), "row")
    ui.label(f"The first {count}" if table.is_cut else count).classes("quiet")
    with ui.element().classes("rows").props("tabindex=0"):
        columns = [
            {"name": f"c{n}", "field": f"c{n}", "label": name, "align": "left"} for n, name in enumerate(table.columns)
        ]
        cells = [{"id": index} | {f"c{n}": text for n, text in enumerate(row)} for index, row in enumerate(table.rows)]
        ui.table(columns=columns, rows=cells).props("dense flat hide-bottom separator=cell")


def sql(text: str) -> None:
    with ui.expansion("SQL").props("dense switch-toggle-side").classes("more"):
        ui.label(text).classes("code").props("tabindex=0")


def differences(text: str) -> None:
    with ui.element().classes("code"):
        for line in text.splitlines():
            mark = {"    +": "added", "    -": "removed"}.get(line[:5], "" if line.startswith(" ") else "strong")
            ui.label(line).classes(mark)


def kpi_chart(table: Table, dimensions: list[str]) -> None:
    """A line for each set of dimensions."""
    names = [name.lower() for name in table.columns]
    lines: dict[str, list[list[str | None]]] = {}
    for row in (dict(zip(names, row, strict=True)) for row in reversed(table.rows)):
        name = ", ".join(row[name] or "null" for name in dimensions if name in row)
        lines.setdefault(name, []).append([(row["date"] or "")[:10], row["value"]])
    if not lines:
        notice("It has no values for these days.", "info")
        return
    series = [
        {"type": "line", "name": name, "data": points, "showSymbol": len(points) < 40}
        for name, points in list(lines.items())[: len(COLORS)]
    ]
    axes = {"xAxis": {"type": "time", "minInterval": 86_400_000, "axisLabel": DAYS}, "yAxis": {"type": "value"}}
    legend = {"show": len(series) > 1, "top": 0, "type": "scroll"}
    ui.echart(CHART | axes | {"legend": legend, "series": series}).classes("chart")
    if len(lines) > len(series):
        ui.label(f"The chart has {len(series)} of the {len(lines)} sets of dimensions.").classes("quiet")


def loads_chart(loads: list[dict[str, Any]]) -> None:
    labels = [f"{short_time(load['loaded_at'])}{' (undone)' * load['is_undone']}" for load in loads]
    series = [
        {
            "type": "bar",
            "stack": "keys",
            "name": f"keys {part}",
            "barMaxWidth": 40,
            "data": [load[part] for load in loads],
        }
        for part in ("new", "changed", "ended")
    ]
    axes = {"xAxis": {"type": "category", "data": labels}, "yAxis": {"type": "value", "minInterval": 1}}
    ui.echart(CHART | axes | {"legend": {"top": 0}, "series": series}).classes("chart")


def timeline(table: Table, hidden: list[str]) -> None:
    """A lane for each column. Every interval is as wide as the next, so that a short one can be read."""
    intervals: list[dict[str, str | None]] = []
    for row in (dict(zip(table.columns, row, strict=True)) for row in reversed(table.rows)):
        if intervals and intervals[-1]["valid_to"] != row["valid_from"]:
            intervals.append({"valid_from": intervals[-1]["valid_to"], "valid_to": row["valid_from"]})
        intervals.append(row)
    if intervals[-1]["valid_to"]:
        intervals.append({"valid_from": intervals[-1]["valid_to"]})
    with ui.element().classes("timeline").props("tabindex=0").style(f"--intervals: {len(intervals)}"):
        ui.label("from").classes("lane")
        for interval in intervals:
            ui.label(short_time(interval["valid_from"])).classes("instant").tooltip(interval["valid_from"] or "")
        for name in (name for name in table.columns if name not in ("valid_from", "valid_to", *hidden)):
            ui.label(name).classes("lane")
            for (is_living, text), run in groupby((name in item, item.get(name)) for item in intervals):
                words = "not living" if not is_living else "null" if text is None else text
                bar = ui.label(words).classes("bar" if text is not None else "bar blank")
                bar.style(f"grid-column: span {len(list(run))}").props["title"] = words
    if table.is_cut:
        ui.label(f"These are its last {len(table.rows)} intervals.").classes("quiet")


def short_time(text: str | None) -> str:
    return re.sub(r" 00:00$", "", (text or "").replace("T", " ")[:16]) or "-"
