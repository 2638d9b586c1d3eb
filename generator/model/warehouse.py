"""A sheet as one checked warehouse."""

from dataclasses import dataclass

from generator.faults import Faults
from generator.model.access import check_access, name_restricted_models
from generator.model.core import Core, name_pair_views
from generator.model.dags import Dag, build_dags
from generator.model.entities import Anchor, Feed, Knot
from generator.model.knots import build_knots, link_knots, with_stored_types
from generator.model.kpi_ids import with_ids_from_names
from generator.model.kpis import Kpi, KpiIds, build_kpis
from generator.model.marts import Mart, build_marts
from generator.model.names import Namespace
from generator.model.references import check_refs
from generator.project import Project
from generator.sheet.schema import Sheet

KPI_MODELS = ("dim_kpi", "fct_dm_kpi", "fct_dm_kpi_defined", "fct_dm_kpi_history")


@dataclass(frozen=True)
class Warehouse:
    sheet: Sheet
    feeds: list[Feed]
    anchors: list[Anchor]
    marts: list[Mart]
    kpis: list[Kpi]
    kpi_ids: KpiIds
    dags: dict[str, Dag]
    knots: list[Knot]
    pair_views: dict[str, str]

    @property
    def has_kpi_tables(self) -> bool:
        """The registry outlives the last KPI, to record its removal."""
        return bool(self.kpi_ids.by_name)


def build_warehouse(sheet: Sheet, project: Project, faults: Faults) -> Warehouse:
    lock = KpiIds(*project.kpi_ids)
    lock = with_ids_from_names(lock, sheet.kpis) if project.sync_cron else lock
    ours = ["_log", "_anchor_model", "_rules", "_freshness", *(KPI_MODELS if sheet.kpis or lock.by_name else ())]
    models = Namespace(faults, {name: str(path) for name, path in project.node_files.items()})
    for name in ours:
        models.take(name, "a model that dbt-anchor adds", "Rename yours.")

    knots = build_knots(sheet.knots, models, faults)
    core = Core(with_stored_types(sheet, knots, faults), models, faults)
    feeds, anchors = list(core.feeds.values()), list(core.anchors.values())
    link_knots(sheet, anchors, knots, faults)
    name_restricted_models(anchors, models)
    marts = build_marts(sheet, core, project, faults)
    check_access(sheet, anchors, marts, faults)
    kpis, kpi_ids = build_kpis(sheet.kpis, lock, models, faults)
    pair_views = name_pair_views(anchors, models)

    functions = {anchor.perspective(kind) for anchor in anchors for kind in ("as_of", "as_known")}
    unused = {
        anchor.wide_table(access)
        for anchor in anchors
        for access in anchor.audiences
        if not anchor.has_wide_table(access)
    }
    check_refs(sheet, models.owners.keys() - functions - unused, project, faults)
    dags = build_dags(feeds, marts, kpis, faults)
    return Warehouse(sheet, feeds, anchors, marts, kpis, kpi_ids, dags, list(knots.values()), pair_views)
