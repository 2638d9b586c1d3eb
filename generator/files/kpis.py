"""The KPI registry, a model for each KPI, and the views over them."""

from pathlib import PurePosixPath

from generator.files.core import described
from generator.files.markup import Code, ModelText, call, ref, yaml_text
from generator.files.nodes import Node
from generator.model.kpis import Kpi, KpiIds
from generator.sheet.schema import columns

FOLDER = PurePosixPath("marts", "kpis")
FACT_COLUMNS = {
    "date": "The day, or the day that stands for the week or month.",
    "value": "The KPI's value.",
    "kpi_id": "The KPI, in dim_kpi.",
    "version": "The version of the KPI's definition.",
    "dimensions": "The value of each of the KPI's dimensions, as a JSON object. Null if it has none.",
}
HISTORY_COLUMNS = {
    "computed_at": "When fct_dm_kpi began to show this value. Null if that was before its history was kept.",
    "replaced_at": "When it stopped. Null for the value that it shows now.",
}
VERSION_COLUMNS = {
    "is_actual": "Whether this is the version in the sheet.",
    "created_at": "The time of the load that made this version.",
    "changed_at": "When it was superseded or removed.",
    "digest": "A hash of this version's cells.",
}


def kpi_nodes(kpis: list[Kpi]) -> list[Node]:
    registry = {name: column.note for name, column in columns("kpis").items()} | VERSION_COLUMNS
    registry |= {name: FACT_COLUMNS[name] for name in ("kpi_id", "version")}
    rows = [
        {"kpi_id": kpi.id, **kpi.cells, "digest": kpi.digest, "is_id_in_sheet": kpi.row.kpi_id is not None}
        for kpi in kpis
    ]
    shared = [
        ("dim_kpi", call("kpi_registry", kpis=rows), "Every version of every KPI.", "the sheet", registry),
        (
            "fct_dm_kpi",
            call("kpi_facts", kpis=[ref(kpi.model) for kpi in kpis]),
            "The values of every KPI.",
            "the KPIs' queries",
            FACT_COLUMNS,
        ),
        (
            "fct_dm_kpi_defined",
            call("defined_kpi_facts", facts=ref("fct_dm_kpi")),
            "Each KPI value with the definition that made it.",
            "fct_dm_kpi, dim_kpi",
            FACT_COLUMNS | registry | {"dimensions": FACT_COLUMNS["dimensions"]},
        ),
        (
            "fct_dm_kpi_history",
            call("kpi_history", facts=ref("fct_dm_kpi")),
            "Each value that fct_dm_kpi has shown, and when it did.",
            "the KPIs' queries",
            FACT_COLUMNS | HISTORY_COLUMNS,
        ),
    ]
    nodes = [
        Node(name, FOLDER, "kpi", sql, note, origin, described(notes), location=f"marts.{name}")
        for name, sql, note, origin, notes in shared
    ]
    return nodes + [_kpi(kpi) for kpi in kpis] + [_by_dimensions(kpi, kpi.view) for kpi in kpis if kpi.view]


def lock_file(ids: KpiIds) -> str:
    by_name = dict(sorted(ids.by_name.items(), key=lambda item: item[1]))
    return yaml_text({"highest": ids.highest, "ids": by_name, "removed": sorted(ids.removed)})


def _kpi(kpi: Kpi) -> Node:
    row, text = kpi.row, ModelText()
    query = text.sql("query", row.sql_query)
    lookback = None if row.lookback is None else Code(str(row.lookback))
    sql = text.call(
        "kpi",
        kpi_id=str(kpi.id),
        digest=kpi.digest,
        start_date=str(row.start_date),
        grain=row.grain,
        lookback=lookback,
        dimensions=row.dimensions,
        query=query,
    )
    description = "\n\n".join(filter(None, [row.short_description_md, row.long_description_md]))
    return Node(
        kpi.model,
        FOLDER,
        "kpi",
        sql,
        description or f"The KPI {row.metric_name_en}.",
        row.source or "its sql_query",
        described(FACT_COLUMNS),
        dag_id=kpi.dag_id,
        labels={"owner": row.owner},
    )


def _by_dimensions(kpi: Kpi, name: str) -> Node:
    row = kpi.row
    sql = call("kpi_by_dimensions", kpi=ref(kpi.model), kpi_id=str(kpi.id), dimensions=row.dimensions)
    notes = {"date": FACT_COLUMNS["date"]}
    notes |= {dimension: f"The {dimension} that the value is for, as text." for dimension in row.dimensions}
    notes |= {column: FACT_COLUMNS[column] for column in ("value", "version")}
    description = row.short_description_md or f"The values of the KPI {row.metric_name_en}."
    origin, labels = row.source or kpi.model, {"owner": row.owner}
    return Node(
        name, FOLDER, "kpi", sql, description, origin, described(notes), labels=labels, location=f"marts.{name}"
    )
