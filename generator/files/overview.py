"""The front page of the docs site."""

from collections.abc import Iterable

from generator.files.diagram import Picture
from generator.files.markup import markdown
from generator.model.entities import Anchor
from generator.model.marts import Mart
from generator.model.warehouse import Warehouse
from generator.project import ASSETS, Project
from generator.sheet.values import LAST_DAY, WEEK_DAYS

INTRODUCTION = """# The warehouse

To look at an entity, start with its **now** or **history** view, which join all its tables. In the diagrams a square
is an anchor, a circle an attribute and a diamond a tie. A double outline keeps history.
"""


def overview(warehouse: Warehouse, pictures: list[Picture], project: Project) -> str:
    page = _Page(project.settings.get("name", ""))
    parts = [INTRODUCTION]
    for domain in dict.fromkeys(picture.domain for picture in pictures):
        parts.append(f"## {markdown(domain)}\n")
        for picture in (picture for picture in pictures if picture.domain == domain):
            parts.append(f"![The anchor model of {domain}]({ASSETS / picture.file})\n")
            parts.append(_table(["Entity", "Description", "Views", "Tables"], map(page.entity, picture.anchors)))
    if warehouse.marts:
        marts = sorted(warehouse.marts, key=lambda mart: (mart.row.launch_order is None, mart.row.launch_order or 0))
        rows = (page.refresh(mart, warehouse.dags[mart.row.dag_id].cron) for mart in marts)
        parts += ["## Refresh plan\n", _table(["Mart", "Made from", "Order", "Days", "Cron", "DAG"], rows)]
    if warehouse.kpis:
        cells = [
            (kpi, [kpi.row.short_description_md, kpi.row.owner, kpi.row.grain, kpi.row.cron]) for kpi in warehouse.kpis
        ]
        kpis = (
            [str(kpi.id), page.link(kpi.model, kpi.row.metric_name_en), *map(markdown, texts)] for kpi, texts in cells
        )
        parts += [
            "## KPIs\n",
            f"Their values are in {page.link('fct_dm_kpi')}, and their versions in {page.link('dim_kpi')}.\n",
        ]
        parts.append(_table(["Id", "KPI", "Description", "Owner", "Grain", "Cron"], kpis))
    # dbt allows one front page. A project that has its own can still show this block with doc().
    name = "anchor_overview" if project.has_overview else "__overview__"
    return f"{{% docs {name} %}}\n" + "\n".join(parts) + "{% enddocs %}\n"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


class _Page:
    def __init__(self, project_name: str) -> None:
        self.project_name = project_name

    def link(self, model: str, label: str = "") -> str:
        return f"[{markdown(label or model)}](#!/model/model.{self.project_name}.{model})"

    def entity(self, anchor: Anchor) -> list[str]:
        views = [self.link(anchor.perspective(kind), kind) for kind in ("now", "history")]
        tables = [self.link(attribute.table, attribute.row.name) for attribute in anchor.attributes]
        tables += [self.link(tie.table, f"→ {tie.role}") for tie in anchor.ties]
        return [
            self.link(anchor.table, anchor.name),
            markdown(anchor.row.description),
            ", ".join(views),
            ", ".join(tables),
        ]

    def refresh(self, mart: Mart, cron: str) -> list[str]:
        row = mart.row
        days = [WEEK_DAYS[day - 1][0][:3].title() for day in row.week_day]
        days += ["last day" if day == LAST_DAY else f"day {day}" for day in row.month_day]
        origin = row.anchor or mart.source_ref or row.source or "hand-written SQL"
        order = "" if row.launch_order is None else str(row.launch_order)
        return [self.link(mart.name), *map(markdown, [origin, order, ", ".join(days) or "daily", cron, row.dag_id])]
