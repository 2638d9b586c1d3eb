"""A file for each DAG, which holds only its data, and the package that builds DAGs from that."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from generator.files.markup import literal, markdown
from generator.model.dags import EXPIRY_CRON, EXPIRY_DAG, SYNC_DAG, Dag
from generator.model.names import slug
from generator.model.warehouse import Warehouse
from generator.project import DAGS, Project

SUPPORT = "dbt_anchor_airflow"
# Copied as text, like the macros: the generator runs none of it.
SUPPORT_SOURCE = Path(__file__).resolve().parents[2] / "dbt_anchor" / "airflow_support"
LONGEST_OWNER = 200
DAG_FILE = '''"""An Airflow DAG of {kind}."""

import os
import sys

# Airflow puts only the top of its DAGs folder on the path.
sys.path.append(os.path.dirname(os.path.abspath(__file__)))

from {support}.builders import {kind}_dag

dag = {kind}_dag({spec})
'''


def dag_files(warehouse: Warehouse, project: Project) -> dict[PurePosixPath, str]:
    if not warehouse.dags and not project.sync_cron:
        return {}
    support = sorted(SUPPORT_SOURCE.glob("*.py"))
    files = {DAGS / SUPPORT / path.name: path.read_text(encoding="utf-8") for path in support}
    files[DAGS / SUPPORT / ".airflowignore"] = "*.py\n"
    for kind, spec in _specs(warehouse, project):
        text = DAG_FILE.format(kind=kind, support=SUPPORT, spec=literal(spec, depth=0, words=repr))
        files[DAGS / f"dag_{slug(spec['dag_id'])}.py"] = text
    return files


def _specs(warehouse: Warehouse, project: Project) -> Iterator[tuple[str, dict[str, Any]]]:
    zone, sync_cron = project.timezone, project.sync_cron
    for dag in warehouse.dags.values():
        spec = {"dag_id": dag.id, "cron": dag.cron, "timezone": zone} | _particulars(dag, warehouse)
        # Airflow pauses a new DAG by default, and with sync no engineer is there to start it.
        yield dag.kind, spec | ({"starts_paused": False} if sync_cron and not dag.feeds else {})
    if any(attribute.keep_for for anchor in warehouse.anchors for attribute in anchor.attributes):
        about = _about("Runs", {"dbt-anchor expire": "Removes the values that are past their keep_for."}, [], [])
        yield "expiry", {"dag_id": EXPIRY_DAG, "cron": EXPIRY_CRON, "timezone": zone} | about
    if sync_cron:
        about = _about("Runs", {"dbt-anchor sync": "Takes up the sheet's edits of marts and KPIs."}, [], [])
        yield "sync", {"dag_id": SYNC_DAG, "cron": sync_cron, "timezone": zone} | about


def _particulars(dag: Dag, warehouse: Warehouse) -> dict[str, Any]:
    if dag.feeds:
        notes = {feed.full_name: feed.row.description for feed in dag.feeds}
        about = _about("Loads", notes, [f.row.owner for f in dag.feeds], [f.row.source[:100] for f in dag.feeds])
        return about | {"connections": _connections(dag), "models": _feed_models(dag, warehouse)}
    if dag.marts:
        about = _about("Refreshes", {mart.name: mart.row.description for mart in dag.marts}, [], ["marts"])
        return about | {"marts": {mart.name: (mart.row.week_day, mart.row.month_day) for mart in dag.marts}}
    rows = [kpi.row for kpi in dag.kpis]
    notes = {row.metric_name_en: row.short_description_md for row in rows}
    about = _about("Computes", notes, [row.owner for row in rows], [tag for row in rows for tag in row.tags])
    about["documentation"] += "".join(f"\n{row.long_description_md}\n" for row in rows if row.long_description_md)
    return about | {
        "kpis": {kpi.model: str(kpi.row.start_date) for kpi in dag.kpis},
        "sensors": [_upstream(name, warehouse.dags.get(name)) for name in dag.sensors],
        "target": rows[0].pg_environment,
        "environment": rows[0].airflow_environment,
    }


def _about(verb: str, notes: dict[str, str], owners: list[str], tags: list[str]) -> dict[str, Any]:
    only_note = next(iter(notes.values())) if len(notes) == 1 else ""
    return {
        "description": only_note or f"{verb} {', '.join(list(notes)[:10])}{' and more' * (len(notes) > 10)}.",
        "documentation": "".join(
            f"- {markdown(name)}{': ' * bool(note)}{markdown(note)}\n" for name, note in notes.items()
        ),
        "owner": ", ".join(dict.fromkeys(filter(None, owners)))[:LONGEST_OWNER] or "dbt-anchor",
        "tags": list(dict.fromkeys(["dbt-anchor", *tags])),
    }


def _connections(dag: Dag) -> dict[str, list[str]]:
    names = dict.fromkeys(feed.row.connection for feed in dag.feeds if feed.row.connection)
    return {name: [feed.full_name for feed in dag.feeds if feed.row.connection == name] for name in names}


def _upstream(dag_id: str, ours: Dag | None) -> dict[str, str]:
    known = {"cron": ours.cron} if ours else {}
    if ours and ours.kpis:
        known["start_date"] = min(str(kpi.row.start_date) for kpi in ours.kpis)
    return {"dag_id": dag_id} | known


def _feed_models(dag: Dag, warehouse: Warehouse) -> list[str]:
    """The feeds, and all the tables of each anchor that they touch. Those of other feeds are idle."""
    feeds = set(dag.feeds)
    models = ["_log", "_anchor_model", *(f"+{feed.journal if feed.key_types else feed.staging}" for feed in dag.feeds)]
    for anchor in warehouse.anchors:
        ends = [anchor, *(tie.second for tie in anchor.ties)]
        linking = [feed for end in ends if end.same_as for feed in end.same_as.feeds]
        if feeds & {*anchor.feeds, *anchor.keyed_by, *(feed for feed, _ in anchor.named_by), *linking}:
            models += [anchor.same_as.table, anchor.aliases] if anchor.same_as else []
            models += [anchor.table, anchor.life, *(attribute.table for attribute in anchor.attributes)]
            models += [tie.table for tie in anchor.ties]
            models += [anchor.perspective(kind, access) for access in anchor.audiences for kind in ("now", "history")]
            models += [warehouse.pair_views[tie.table] for tie in anchor.ties if tie.table in warehouse.pair_views]
            models += [anchor.wide_table(access) for access in anchor.audiences if anchor.has_wide_table(access)]
            models += anchor.narrower_lives
            models += [attribute.knot.view for attribute in anchor.attributes if attribute.knot]
    models += [knot.view for knot in warehouse.knots if not knot.attributes]  # no other DAG would build them
    return list(dict.fromkeys(models))
