"""Applies the tabs tables and fields to generated models, hand-written ones and source tables."""

from pathlib import PurePosixPath

from generator.faults import Faults, unknown
from generator.files.markup import Code
from generator.files.nodes import Column, Node
from generator.files.own_tests import OWN_TESTS
from generator.project import Project
from generator.sheet.schema import FieldRow, Sheet, TableRow

MOST_LABELS = 61  # BigQuery's 64, less those that are filled in


def annotate(
    nodes: list[Node], source_tables: list[Node], sheet: Sheet, project: Project, faults: Faults
) -> list[Node]:
    """Returns the models to describe: the generated ones, and those hand-written that the sheet says something of."""
    models = {name: Node(name, PurePosixPath(), "hand-written", None, has_all_columns=False) for name in project.models}
    models |= {node.name: node for node in nodes}
    known = {name.lower(): node for name, node in models.items()}
    known |= {f"marts.{name}".lower(): node for name, node in models.items() if _is_mart(node, project)}
    known |= {node.location.lower(): node for node in [*nodes, *source_tables] if node.location}
    places = {row.name: row.at.cell("name") for row in sheet.marts}

    seen: dict[tuple[Node, str], str] = {}
    rows: list[TableRow | FieldRow] = [*sheet.tables, *sheet.fields]
    for row in rows:
        place = row.at.cell("table")
        node = known.get(row.table.lower())
        if not node:
            faults.add(place, unknown("table", row.table, known))
            continue
        places.setdefault(node.name, place)
        subject = _set_option(node, row, faults) if isinstance(row, TableRow) else _set_field(node, row, faults)
        if seen.setdefault((node, subject), place) != place:
            faults.add(place, f"{seen[node, subject]} already gives the {subject} of {node.name}. Remove one.")

    for node in (node for node in nodes if node.kind == "cached" and node.origin in models):
        node.columns = models[node.origin].columns | node.columns
    described = [
        node
        for node in models.values()
        if node.sql or node.description or node.columns or node.labels or node.hooks or node.meta
    ]
    for node in described:
        if node.sql is None and (node.description or node.columns or node.labels):
            node.hooks["post_hook"] = Code("{{ dbt_anchor.describe() }}")
        if node.name in project.described:
            path = project.described[node.name]
            faults.add(places.get(node.name, f"{path} ({node.name})"), _collision(node, path))
    return described


def _collision(node: Node, path: PurePosixPath) -> str:
    if node.sql:
        return (
            f"{node.name} is generated with a YAML entry of its own, and dbt allows only one. Remove its entry from "
            f"{path}: put its tests in {OWN_TESTS}, beside dbt_project.yml, and any descriptions in the tabs tables "
            "and fields."
        )
    return (
        f"{node.name} is described both by the sheet and by {path}, and dbt allows only one. Keep its descriptions "
        f"and launch_order in the sheet and its tests in {OWN_TESTS}, or all in that file."
    )


def _is_mart(node: Node, project: Project) -> bool:
    return "marts" in (project.models[node.name].parts if node.name in project.models else node.folder.parts)


def _set_option(node: Node, row: TableRow, faults: Faults) -> str:
    if row.option == "description":
        node.description = row.option_value
        return "description"
    if not row.option_name:
        faults.add(row.at.cell("option_name"), "a label needs a name, such as creator.")
    node.labels[row.option_name] = row.option_value
    if len(node.labels) > MOST_LABELS:
        faults.add(row.at.cell("option_name"), f"a table has at most {MOST_LABELS} labels.")
    return f"label {row.option_name}"


def _set_field(node: Node, row: FieldRow, faults: Faults) -> str:
    name = row.field if row.field in node.columns or not node.has_all_columns else row.field.lower()
    if node.has_all_columns and name not in node.columns:
        faults.add(row.at.cell("field"), unknown("column", row.field, node.columns))
    node.columns = node.columns | {name: Column(row.description, node.columns.get(name, Column("")).origin)}
    return f"description of {name}"
