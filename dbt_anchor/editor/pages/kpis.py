"""The KPIs, and one KPI with a preview, its values and its versions."""

import datetime as dt
from collections.abc import Callable
from functools import partial
from zoneinfo import ZoneInfo

from nicegui import ui

from dbt_anchor.editor import previews
from dbt_anchor.editor.pages.adding import NewRows, choice, new_button
from dbt_anchor.editor.pages.frame import Item, frame, key_named, row_page
from dbt_anchor.editor.session import Session
from dbt_anchor.editor.suggestions import models
from dbt_anchor.editor.warehouse import Table
from dbt_anchor.editor.widgets import results
from dbt_anchor.editor.widgets.form import form
from dbt_anchor.editor.widgets.view import View, address, button, heading, notice, text_input
from generator.api import Refusal
from generator.model.kpis import Kpi
from generator.sheet import values
from generator.sheet.editing import Cells

NAME = "metric_name_en"
YEAR = dt.timedelta(days=365)
# What a new KPI starts as: by the day where the table has days, and otherwise a count on the day of each run.
BY_DAY = """select [date], count(*) as [value]
from {table}
where [date] between '{{start_date}}' and '{{end_date}}'
group by [date]"""
SNAPSHOT = "select cast('{{end_date}}' as date) as [date], count(*) as [value]\nfrom {table}"


def kpis_page(session: Session, name: str = "") -> None:
    key = key_named(session, "kpis", NAME, name) if name else None

    def now() -> str:
        return session.draft.cells(key or "").get(NAME, "")

    def place() -> str:
        return address("/kpis", name=now())

    with frame(session, "KPIs", partial(_items, session), place) as view:
        if not name:
            _overview(view)
        elif row_page(view, key, now, place, "/kpis") and key:
            form(view, key, [NAME, "owner", "start_date", "cron", "grain", "sql_query", "short_description_md"])
            _preview(view, key)
            _stored(view, key)


def _items(session: Session) -> list[Item]:
    faults, rows = session.checked.faults_by_row(), session.draft.tab("kpis")
    listed = [(row[NAME], address("/kpis", name=row[NAME]), key in faults) for key, row in rows.items() if NAME in row]
    return [("All KPIs", "/kpis", False), *sorted(listed)]


def _overview(view: View) -> None:
    def draw(rows: list[Cells]) -> None:
        if not rows:
            with ui.element().classes("empty"):
                heading("No KPIs yet")
                ui.label("A KPI is one number for each date, computed on a schedule. Each version of it is kept.")
            return
        with ui.element().classes("listing").style("--columns: 4"):
            for name in ("KPI", "owner", "grain", "description"):
                ui.label(name).classes("head")
            for cells in rows:
                ui.link(cells.get(NAME, ""), address("/kpis", name=cells.get(NAME)))
                ui.label(cells.get("owner", ""))
                ui.label(cells.get("grain", "day"))
                ui.label(cells.get("short_description_md", ""))

    with ui.element().classes("line"):
        heading("KPIs", 1)
        ui.space()
        new_button(view, "kpis", "KPI", "/kpis", partial(_inputs, view.session))
    view.live(lambda: list(view.session.draft.tab("kpis").values()), draw)


def _inputs(session: Session) -> Callable[[str], NewRows]:
    owner = text_input("Who answers for it")
    table = choice("Start from a count of", [name for name, _ in models(session.checked, session.project)])

    def rows(name: str) -> NewRows:
        if not table.value or not (owner.value or "").strip():
            raise ValueError("Say who answers for it, and choose what to count. You can change the query next.")
        marts = session.checked.warehouse.marts if session.checked.warehouse else []
        has_days = any(mart.name == table.value and mart.row.history not in ("none", "period") for mart in marts)
        query = (BY_DAY if has_days else SNAPSHOT).format(table=f"{{{{ ref('{table.value}') }}}}")
        cells = {NAME: name, "owner": owner.value or "", "start_date": str(_today(session)), "cron": "0 7 * * *"}
        return [("kpis", cells | {"sql_query": query})]

    return rows


def _today(session: Session) -> dt.date:
    return dt.datetime.now(ZoneInfo(session.project.timezone)).date()


async def _kpi(session: Session, key: str) -> Kpi:
    checked = await session.check()
    for kpi in checked.warehouse.kpis if checked.warehouse else []:
        if checked.key_of(kpi.row) == key:
            return kpi
    raise Refusal("Mend this KPI's faults first.")


def _preview(view: View, key: str) -> None:
    session = view.session

    async def compute() -> tuple[Kpi, previews.Preview]:
        kpi, today = await _kpi(session, key), _today(session)
        try:
            until = values.day(last.value) if last.value else today
            since = (
                values.day(first.value) if first.value else min(until, max(kpi.row.start_date or until, until - YEAR))
            )
        except ValueError as error:
            raise Refusal(str(error)) from None
        return kpi, await session.ask(previews.kpi, kpi.model, kpi.row.grain, since, until)

    def draw(result: tuple[Kpi, previews.Preview]) -> None:
        kpi, preview = result
        if preview.table:
            _values(preview.table, list(kpi.row.dimensions))
        else:
            notice(preview.problem)
        results.sql(preview.sql)

    with ui.element().classes("line"):
        heading("Preview")
        first, last = (text_input(label).props("type=date stack-label") for label in ("From", "To"))
        button("Run the preview", lambda: view.answer(box, compute(), draw), is_main=True)
        ui.label("With no days: since its start, up to a year.").classes("quiet")
    box = ui.element().classes("stack")


def _values(table: Table, dimensions: list[str]) -> None:
    results.kpi_chart(table, dimensions)
    if table.is_cut:
        ui.label(f"These are the newest {len(table.rows):,} values.").classes("quiet")
    with ui.expansion("Rows").props("dense switch-toggle-side").classes("more"):
        results.rows(Table.of(table.columns, table.rows))


def _stored(view: View, key: str) -> None:
    session = view.session

    async def read() -> tuple[Table, str]:
        kpi = await _kpi(session, key)
        if kpi.id not in session.project.kpi_ids[0].values() and not session.project.sync_cron:
            raise Refusal("This KPI is new. Its values and versions show once it is saved and built.")
        return await session.ask(previews.kpi_values, kpi.id), await session.ask(previews.kpi_versions, kpi.id)

    def draw(result: tuple[Table, str]) -> None:
        table, versions = result
        has_dimensions = "dimensions" in table.columns and any(
            row[table.columns.index("dimensions")] for row in table.rows
        )
        _values(table, ["dimensions"] * has_dimensions)
        heading("Versions")
        results.differences(versions)

    with ui.element().classes("line"):
        heading("In the warehouse")
        button("Refresh", lambda: view.answer(box, read(), draw))
    box = ui.element().classes("stack")
    ui.timer(0, lambda: view.answer(box, read(), draw), once=True)
