"""Groups feeds, marts and KPIs into DAGs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from generator.faults import Faults
from generator.model.entities import Feed
from generator.model.kpis import Kpi
from generator.model.marts import Mart
from generator.model.names import Namespace, slug
from generator.model.order import find_cycle

SYNC_DAG = "dbt_anchor_sync"
EXPIRY_DAG, EXPIRY_CRON = "dbt_anchor_expire", "0 2 * * *"
DEFAULT_CRONS = {"feeds": "0 4 * * *", "marts": "0 6 * * *"}


@dataclass(eq=False)
class Dag:
    id: str
    kind: str
    feeds: list[Feed] = field(default_factory=list)
    marts: list[Mart] = field(default_factory=list)
    kpis: list[Kpi] = field(default_factory=list)

    @property
    def members(self) -> Sequence[Feed | Mart | Kpi]:
        return self.feeds or self.marts or self.kpis

    @property
    def cron(self) -> str:
        return next(filter(None, (member.row.cron for member in self.members)), None) or DEFAULT_CRONS[self.kind]

    @property
    def sensors(self) -> list[str]:
        return list(dict.fromkeys(name for kpi in self.kpis for name in kpi.row.sensors))


def build_dags(feeds: list[Feed], marts: list[Mart], kpis: list[Kpi], faults: Faults) -> dict[str, Dag]:
    dags: dict[str, Dag] = {}
    files = Namespace(faults, {SYNC_DAG: "the DAG that runs sync", EXPIRY_DAG: "the DAG that runs expire"})
    members: list[tuple[str, str, Feed | Mart | Kpi]] = [
        *(("feeds", feed.dag_id, feed) for feed in feeds),
        *(("marts", mart.row.dag_id, mart) for mart in marts),
        *(("kpis", kpi.dag_id, kpi) for kpi in kpis),
    ]
    for kind, dag_id, member in members:
        place = member.row.at.cell("dag_id")
        if dag_id not in dags:
            files.take(slug(dag_id), place)
        dag = dags.setdefault(dag_id, Dag(dag_id, kind))
        if dag.kind == kind:
            getattr(dag, kind).append(member)
        else:
            faults.add(place, f'the DAG "{dag_id}" is one of {dag.kind}. Give {kind} a dag_id of their own.')

    for dag in dags.values():
        _check_agreement(dag, faults)
        for kpi in dag.kpis:
            for other in (dags[name].kpis[0].row for name in kpi.row.sensors if name in dags and dags[name].kpis):
                if other.airflow_environment not in ("", kpi.row.airflow_environment):
                    problem = f"{other.metric_name_en} runs only in {other.airflow_environment}"
                    faults.add(kpi.row.at.cell("sensors"), f"{problem}. Give this KPI the same airflow_environment.")
    if cycle := find_cycle({dag.id: set(dag.sensors) for dag in dags.values()}):
        for kpi in (kpi for kpi in kpis if kpi.dag_id in cycle and set(kpi.row.sensors) & set(cycle)):
            faults.add(
                kpi.row.at.cell("sensors"), f"these DAGs wait for each other: {' → '.join(cycle)}. Remove a sensor."
            )
    return dags


def _check_agreement(dag: Dag, faults: Faults) -> None:
    shared = [("cron", member.row, member.row.cron, dag.cron) for member in dag.members if member.row.cron]
    for column in ("pg_environment", "airflow_environment"):
        shared += [(column, kpi.row, getattr(kpi.row, column), getattr(dag.kpis[0].row, column)) for kpi in dag.kpis]
    for column, row, value, agreed in shared:
        if value != agreed:
            message = f'the DAG "{dag.id}" has the {column} "{agreed}" in another row. Agree, or use another dag_id.'
            faults.add(row.at.cell(column), message)
