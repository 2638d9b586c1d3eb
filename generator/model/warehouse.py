"""A sheet as one checked warehouse."""

from dataclasses import dataclass

from generator.faults import Faults, unknown
from generator.model.core import Core
from generator.model.dags import Dag, build_dags
from generator.model.entities import Anchor, Feed
from generator.model.kpis import Kpi, KpiIds, build_kpis
from generator.model.marts import Mart, build_marts
from generator.model.names import Namespace, ref_target
from generator.model.order import order_marts
from generator.project import Project
from generator.sheet.schema import Row, Sheet
from generator.sheet.sql import Sql

KPI_MODELS = ("dim_kpi", "fct_dm_kpi", "fct_dm_kpi_defined")


@dataclass(frozen=True)
class Warehouse:
    sheet: Sheet
    feeds: list[Feed]
    anchors: list[Anchor]
    marts: list[Mart]
    gates: dict[str, list[str]]
    kpis: list[Kpi]
    kpi_ids: KpiIds
    dags: dict[str, Dag]

    @property
    def has_kpi_tables(self) -> bool:
        """The registry outlives the last KPI, to record its removal."""
        return bool(self.kpi_ids.by_name)


def build_warehouse(sheet: Sheet, project: Project, faults: Faults) -> Warehouse:
    lock = KpiIds(*project.kpi_ids)
    ours = ["_log", "_anchor_model", *(KPI_MODELS if sheet.kpis or lock.by_name else ())]
    models = Namespace(faults, {name: str(path) for name, path in project.node_files.items()})
    for name in ours:
        models.take(name, "a model that dbt-anchor adds", "Rename yours.")

    core = Core(sheet, models, faults)
    feeds, anchors = list(core.feeds.values()), list(core.anchors.values())
    marts = build_marts(sheet, core, project, faults)
    kpis, kpi_ids = build_kpis(sheet.kpis, lock, models, faults)

    rows: list[Row] = [*sheet.sources, *sheet.attributes, *sheet.ties, *sheet.marts, *sheet.mappings, *sheet.kpis]
    for row in rows:
        _check_refs(row, models, project, faults)
    refs = project.refs | {mart.name: _refs_of(mart) for mart in marts if not mart.is_hand_written}
    perspectives = [anchor.perspective(kind) for anchor in anchors for kind in ("now", "history")]
    gates = order_marts(marts, refs, perspectives, faults)
    return Warehouse(sheet, feeds, anchors, marts, gates, kpis, kpi_ids, build_dags(feeds, marts, kpis, faults))


def _refs_of(mart: Mart) -> set[str]:
    cells = [mart.row.where, *(mapping.value for mapping in mart.mappings)]
    return {name for cell in cells if cell for name in cell.refs} | set(filter(None, [mart.source_ref]))


def _check_refs(row: Row, models: Namespace, project: Project, faults: Faults) -> None:
    """One bad `ref` would stop dbt from building anything at all."""
    for column, value in vars(row).items():
        if isinstance(value, Sql):
            names = value.refs
        elif column in ("table", "source") and row.at.tab != "kpis":
            names = list(filter(None, [ref_target(value)]))
        else:
            continue
        for name in names:
            if name not in models.owners and not project.mentions(name):
                faults.add(row.at.cell(column), unknown("model", name, models.owners))
