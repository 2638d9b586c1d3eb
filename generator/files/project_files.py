"""Every generated file of a project, by its path."""

from pathlib import PurePosixPath

from generator.faults import Faults
from generator.files.access import note_access
from generator.files.annotations import annotate
from generator.files.core import anchor_nodes, bookkeeping_nodes
from generator.files.dags import dag_files
from generator.files.freshness import freshness_file
from generator.files.knots import knot_node
from generator.files.kpis import kpi_nodes, lock_file
from generator.files.marts import gate_node, mart_node
from generator.files.nodes import Node, schema_file
from generator.files.own_tests import add_own_tests
from generator.files.reviews import attribute_files
from generator.files.rules import add_rules
from generator.files.site.columns import explain_columns
from generator.files.site.diagram import diagrams
from generator.files.site.freshness import freshness_node
from generator.files.site.guides import add_guides
from generator.files.site.macros import macro_properties
from generator.files.site.overview import overview
from generator.files.staging import folder_of, staging_nodes
from generator.model.order import order_marts
from generator.model.references import check_sources, referring_cells
from generator.model.spec import MACROS
from generator.model.warehouse import Warehouse
from generator.project import ASSETS, KPI_LOCK, MACRO_DOCS, OWN_MACRO_DOCS, VENDORED, Project, stamp

Files = dict[PurePosixPath, str]
CLONE = """{# dbt's own clone would drop a journal that stood in its way. #}
{% materialization clone, default %}
    {{ return(dbt_anchor.clone_node()) }}
{% endmaterialization %}
"""
CLONE_DOCS = "version: 2\nmacros: [{name: materialization_clone_default, config: {docs: {show: false}}}]\n"
COMMENTS = {".sql": "{{# {} #}}", ".md": "<!-- {} -->", ".svg": "<!-- {} -->"}


def project_files(warehouse: Warehouse, project: Project, faults: Faults) -> Files:
    nodes, sources = staging_nodes(warehouse.feeds, project)
    declared = {f"{source.name}.{table.name}" for source in sources for table in source.tables.values()}
    check_sources(warehouse.sheet, declared, project, faults)
    nodes += [*bookkeeping_nodes(), freshness_node()]
    nodes += [node for anchor in warehouse.anchors for node in anchor_nodes(anchor, warehouse.pair_views)]
    nodes += map(knot_node, warehouse.knots)
    nodes += kpi_nodes(warehouse.kpis) if warehouse.has_kpi_tables else []
    nodes += _ordered_marts(warehouse, nodes, project, faults)
    nodes += add_rules(warehouse.anchors, nodes, faults)
    note_access({node.name: node for node in nodes}, warehouse)
    explain_columns({node.name: node for node in nodes}, warehouse)
    source_tables = [node for source in sources for node in source.tables.values()]
    folders: dict[PurePosixPath, list[Node]] = {}
    described = annotate(nodes, source_tables, warehouse.sheet, project, faults)
    add_own_tests(described, project, faults)
    add_guides(described, warehouse, project)
    for node in described:
        folders.setdefault(node.folder, []).append(node)

    models = project.model_paths[0]
    files: Files = {}
    for folder, members in folders.items():
        base = models / folder
        files |= {base / f"{node.name}.sql": node.sql for node in members if node.sql}
        name = "schema.yml" if base / "schema.yml" not in project.hand_written else "generated_schema.yml"
        files[base / name] = schema_file(members)
    for source in sources:
        files[models / folder_of(source.feed) / f"sources_{source.name}.yml"] = source.yaml()
    if freshness := freshness_file(warehouse.feeds, project, faults):
        files[models / "intermediate" / "feed_freshness.yml"] = freshness
    pictures = diagrams(warehouse.anchors)
    files |= {ASSETS / picture.file: picture.svg for picture in pictures}
    files[models / "anchor_overview.md"] = overview(warehouse, pictures, described, project)
    files |= dag_files(warehouse, project)
    if warehouse.has_kpi_tables:
        files[KPI_LOCK] = lock_file(warehouse.kpi_ids)
    if project.is_vendoring:
        files |= {VENDORED / path: text for path, text in macro_files().items()}
    if project.is_the_package:
        files[OWN_MACRO_DOCS] = macro_files()[MACRO_DOCS]
    else:
        files |= {project.clone_macro: CLONE, project.clone_docs: CLONE_DOCS}
    files |= attribute_files(files, project)
    return {path: _header(path) + text for path, text in files.items()}


def _ordered_marts(warehouse: Warehouse, others: list[Node], project: Project, faults: Faults) -> list[Node]:
    """What a mart must wait for follows from what every model reads, its own SQL included."""
    generated = [node for node in [*others, *map(mart_node, warehouse.marts)] if node.sql]
    refs = project.refs | {node.name: node.refs for node in generated}
    perspectives = [node.name for node in others if node.kind in ("perspective", "pairs", "aliases", "knot")]
    gates = order_marts(warehouse.marts, refs, referring_cells(warehouse.sheet), perspectives, faults)
    return [*map(mart_node, warehouse.marts), *(gate_node(*gate) for gate in gates.items())]


def macro_files() -> Files:
    paths = [MACROS / "dbt_project.yml", *sorted(MACROS.glob("*/*.sql"))]
    files = {PurePosixPath(path.relative_to(MACROS).as_posix()): path.read_text(encoding="utf-8") for path in paths}
    return files | {MACRO_DOCS: macro_properties(files.values())}


def _header(path: PurePosixPath) -> str:
    return COMMENTS.get(path.suffix, "# {}").format(f"{stamp(path)} Do not edit.") + "\n"
